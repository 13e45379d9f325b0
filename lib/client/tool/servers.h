/* The servers that a tool holds. Calls go to the primary one, and events come from all. */
#ifndef CLIENT_TOOL_SERVERS_H
#define CLIENT_TOOL_SERVERS_H

#include "client/tool/search.h"

/* As search_and_join, for this process and past the servers that it holds. */
pmix_status_t servers_attach(struct attach_request *request, bool primary);
/* Takes over the link that PMIx_Init has made. */
pmix_status_t servers_adopt(void);
/* Tells each that we are leaving. */
void servers_leave(void);

#endif
