/* PMIX_INFO_REQD_PROCESSED, by which a host knows that it need not refuse a required directive. */
#ifndef SERVER_CORE_PROCESSED_H
#define SERVER_CORE_PROCESSED_H

#include "types/types.h"
#include "wire/commands.h"

/* Sets the flag on each required directive of the command that the library has handled. */
void mark_processed(enum command command, pmix_info_t *infos, size_t count);

#endif
