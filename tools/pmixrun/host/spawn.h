/* PMIx_Spawn. */
#ifndef PMIXRUN_HOST_SPAWN_H
#define PMIXRUN_HOST_SPAWN_H

#include "host/upcall.h"

void serve_spawn(const struct upcall *call);
/* The directives that spawn honours. The caller frees the list. */
char **spawn_directives(void);

#endif
