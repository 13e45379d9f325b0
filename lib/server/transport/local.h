/* The host's own way in: a transport to a link in this process. Its messages are the native wire's,
 * which is how each side gets a copy of its own. */
#ifndef SERVER_TRANSPORT_LOCAL_H
#define SERVER_TRANSPORT_LOCAL_H

#include "link/link.h"

/* Makes server.host_peer and its link, which is the caller's to close even after a failure. */
pmix_status_t local_transport_open(struct link **link);

#endif
