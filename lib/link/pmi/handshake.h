/* PMIx_Init over PMI-1: greeting the launcher, and learning the job's name and placement. */
#ifndef LINK_PMI_HANDSHAKE_H
#define LINK_PMI_HANDSHAKE_H

#include "link/choose.h"

/* Takes the socket, and is otherwise as link_join. */
pmix_status_t pmi_link_open(int fd, pmix_rank_t rank, uint32_t size,
                            struct link_admission *admission);

#endif
