/* Whether ranks get libuvpmix-redirect.so. */
#ifndef SERVER_NSPACE_REDIRECT_H
#define SERVER_NSPACE_REDIRECT_H

#include "server/modules.h"

void redirect_start(struct infos directives);
void redirect_stop(void);
/* Takes no lock, so it is safe in a forked child. */
pmix_status_t redirect_setup_fork(char ***env);

#endif
