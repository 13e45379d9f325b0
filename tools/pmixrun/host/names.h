/* The table of published names. */
#ifndef PMIXRUN_HOST_NAMES_H
#define PMIXRUN_HOST_NAMES_H

#include "util.h"

#include <sys/queue.h>

struct name {
    TAILQ_ENTRY(name) link;
    const char *key;
    pmix_data_range_t range;
    pmix_proc_t publisher;
    pmix_persistence_t persistence;
    pmix_value_t value;
    struct infos access; /* lists of users and groups; empty for anyone */
};

/* Who looks for a name. */
struct name_reader {
    const pmix_proc_t *proc;
    pmix_data_range_t range; /* in which the publisher must be */
    int64_t uid;
    int64_t gid;
};

/* Adds a name with no value yet. NULL if the range has that key already. */
struct name *name_add(const char *key, pmix_data_range_t range, const pmix_proc_t *publisher);
void name_remove(struct name *name);
/* The one that was added last, or NULL. */
struct name *names_newest(void);
/* Removes those that were added after `kept`, which may be NULL. */
void names_roll_back(const struct name *kept);

/* The narrowest that the reader may see, or NULL. Sets `*forbidden` if it has passed over one. */
struct name *names_find(const char *key, const struct name_reader *reader, bool *forbidden);
/* Removes the publisher's names with that key, or with any for NULL, in that range, or in any for
 * PMIX_RANGE_UNDEF. Returns whether there was one. */
bool names_withdraw(const char *key, pmix_data_range_t range, const pmix_proc_t *publisher);
/* Removes the names that last no longer than the process, or than its whole application. */
void names_expire(const pmix_proc_t *gone, bool whole_application);

#endif
