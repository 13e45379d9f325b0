/* The generic part of a link. A kind may read `fd` and `server`, and take `send_lock`. The rest is
 * for the files of this folder, where a function whose name ends in _locked needs `lock`. */
#ifndef LINK_STATE_H
#define LINK_STATE_H

#include "base/map.h"
#include "base/section.h"
#include "link/link.h"
#include "progress/progress.h"

#include <pthread.h>
#include <semaphore.h>

/* link.c has the transitions. */
enum link_state {
    LINK_OPEN,
    LINK_PARTING,
    LINK_LOST,
    LINK_ENDED,
    LINK_CLOSED,
};

/* The progress thread's part in reading. reader.c has the transitions. */
enum link_watching {
    WATCHING_NOT,
    WATCHING_ACTIVE,
    WATCHING_PAUSED,
};

struct link {
    const struct link_ops *ops;
    struct list node; /* among all links */
    atomic_uint references;
    pmix_proc_t server;
    int fd;                              /* or -1 */
    struct segment *_Atomic generations; /* a kind that has them sets this once, and frees it */

    pthread_mutex_t send_lock; /* guards the queue of output, and is never held while waiting */
    struct buf output;         /* that queue, unless the kind has its own */

    pthread_mutex_t lock; /* guards this group */
    enum link_state state;
    enum link_watching watching;
    struct map calls;     /* those that await their replies, by id */
    struct list sleepers; /* blocking calls that wait for the token, or for their reply */
    uint64_t last_id;
    bool token_taken;
    pthread_t token_holder;

    /* The progress thread's. */
    struct task tend;
    struct watch watch;
    struct timer sweep;
};

static inline bool link_is_up_locked(const struct link *link)
{
    return link->state == LINK_OPEN || link->state == LINK_PARTING;
}

/* The connection has ended: fails every pending call, and all later ones. */
void link_break_locked(struct link *link);

#endif
