/* Joining and leaving a server, for ranks and tools alike. */
#ifndef CLIENT_CORE_SESSION_H
#define CLIENT_CORE_SESSION_H

#include "link/native/connect.h"

/* Takes the link that the environment offers, and makes the process a rank. */
pmix_status_t client_join(void);
/* As native_connect. The link becomes the caller's, and the handshake's name the one given. */
pmix_status_t client_connect(const char *address, struct native_handshake *handshake,
                             struct link **link);
/* Tells the server that this process is leaving. */
pmix_status_t client_disconnect(struct link *link);

#endif
