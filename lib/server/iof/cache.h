/* Output that nobody has asked for yet, kept within bounds for the first who does. */
#ifndef SERVER_IOF_CACHE_H
#define SERVER_IOF_CACHE_H

#include "types/types.h"

/* A piece of one process's output. It borrows all that it points to. */
struct iof_output {
    const pmix_proc_t *source;
    pmix_iof_channel_t channel;
    const char *bytes;
    size_t size;
    bool complete; /* the stream ends here */
};

pmix_status_t iof_cache_add(const struct iof_output *output);
/* Offers all that is kept, each stream in order, and drops what `take` accepts. */
void iof_cache_offer(bool (*take)(const struct iof_output *, void *), void *context);
/* Applies PMIX_IOF_CACHE_SIZE and PMIX_IOF_DROP_*, if they are there, to a job's channels. */
void iof_cache_configure(const char *nspace, struct infos directives);
void iof_cache_drop(const char *nspace);
void iof_cache_clear(void);

#endif
