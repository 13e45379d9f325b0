/* The index of pending gets: by rank in their job, and then by key. So an event costs only the gets
 * that it concerns. */
#ifndef SERVER_MODEX_AWAITED_H
#define SERVER_MODEX_AWAITED_H

#include "server/core/job.h"

/* In job->awaited, until a review finds it without keys. */
struct awaited_rank {
    pmix_proc_t proc;
    struct job *job;                     /* NULL once that has been removed */
    struct map keys;                     /* by name */
    struct list due, unfetched, waiting; /* its gets, by state */
    struct task review;
    struct timer review_delay;

    /* The rest is key_fetch.c's. */
    struct list turns;       /* keys that need a direct modex */
    struct timer interval;   /* runs from the start of the latest one */
    uint64_t interval_ms;    /* its length */
    size_t fetches_out;      /* those that the host has */
    uint64_t fetches_begun;  /* which numbers them, from 1 */
    uint64_t fetch_answered; /* the highest number that has succeeded */
};

/* Lives while it has gets, or the host has its direct modex. */
struct awaited_key {
    struct awaited_rank *rank;
    struct list gets; /* oldest first */

    /* These are key_fetch.c's. */
    struct list turn; /* in rank->turns */
    struct upcall fetch;
    uint64_t fetch_number;
    struct request *lead; /* held while the host has its directives */
    pmix_info_t *infos;   /* what the host has; the values are borrowed */
    bool has_timeout;     /* one is among those */
    bool is_brief;        /* it is the short one that we have added */

    char name[]; /* empty for all keys, and for the job's data */
};

/* `find` gives NULL if there is none. `obtain` adds one then, and gives NULL if memory is short. */
struct awaited_rank *awaited_rank_find(const struct job *job, pmix_rank_t rank);
struct awaited_rank *awaited_rank_obtain(struct job *job, const pmix_proc_t *proc);
struct awaited_key *awaited_key_find(const struct awaited_rank *rank, const char *name);
struct awaited_key *awaited_key_obtain(struct awaited_rank *rank, const char *name);

/* Frees the key if nothing needs it. Its rank stays. */
void awaited_key_tidy(struct awaited_key *key);
/* Cancels its review and its timers. */
void awaited_rank_stop(struct awaited_rank *rank);
/* For a rank without keys. Takes it out of its job, if it has one. */
void awaited_rank_free(struct awaited_rank *rank);

#endif
