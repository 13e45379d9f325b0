/* What a tool's Init needs of I/O forwarding. */
#ifndef CLIENT_API_IOF_PULL_H
#define CLIENT_API_IOF_PULL_H

#include "types/types.h"

/* PMIX_IOF_LOCAL_OUTPUT among Init's directives holds for every pull that does not say. */
void iof_set_defaults(struct infos directives);

#endif
