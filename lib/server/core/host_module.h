/* Copying the host's table of upcalls into `server.host`. Its size depends on the headers that the
 * host was built with, and the API does not pass that, so no more is read than is surely there. */
#ifndef SERVER_CORE_HOST_MODULE_H
#define SERVER_CORE_HOST_MODULE_H

#include "server/core/server.h"

/* Takes NULL. UVPMIX_MODULE_SIZE among the directives states the size. */
void host_module_copy(const pmix_server_module_t *module, struct infos directives);
/* Forgets the upcalls that 3.2 lacks, if the host has turned out since its init to be that old. */
void host_module_review(void);

#endif
