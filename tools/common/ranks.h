/* A job's ranks on this machine: what the server knows of each, and what the kernel knows of its
 * process. */
#ifndef COMMON_RANKS_H
#define COMMON_RANKS_H

#include "text.h"

struct local_rank {
    long long number;
    long long pid; /* -1 if it is not known */
    char state[16];
};

struct local_ranks {
    struct local_rank *items; /* rising; the caller frees them */
    size_t count;
};

/* Asks the server in use, whose host has that pid. After a failure the list is empty. */
pmix_status_t local_ranks_find(const char *job, pid_t host, struct local_ranks *ranks);
/* -1 for a rank that has gone, whose pid may be another process's by now. */
long long local_rank_live_pid(const struct local_rank *rank);
/* What follows "LABEL:" in the process's status, for the caller to free; or NULL. */
char *process_status(long long pid, const char *label);

#endif
