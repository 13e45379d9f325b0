/* What link.c and link_call.c share. A function whose name ends in _locked needs link->lock. */
#ifndef LINK_STATE_H
#define LINK_STATE_H

#include "base/map.h"
#include "base/section.h"
#include "link/link.h"
#include "progress/progress.h"
#include "wire/bell.h"
#include "wire/conn.h"

#include <pthread.h>
#include <semaphore.h>

struct link {
    struct list node; /* in open_links */
    atomic_uint references;
    pmix_proc_t server;
    void (*dispatch)(struct msg *request);
    struct conn conn;
    struct bell bell;
    pthread_mutex_t send_lock;
    atomic_bool thread_is_sending; /* the progress thread holds that lock, or waits for it */

    pthread_mutex_t lock; /* guards this group */
    struct map calls;     /* by id */
    struct list sleepers; /* blocking calls that wait for the token, or for their reply */
    uint64_t last_id;
    bool lost, closed;
    bool parting;     /* the server is about to hang up, which is no loss */
    bool reading;     /* the token is taken */
    pthread_t reader; /* by this thread */
    bool watched;     /* the thread has been asked to read, and holds a reference */
    bool paused;      /* the thread found the token taken, and has stopped watching */

    struct task tend;
    struct watch watch;
    struct timer sweep;
    bool loss_told;
};

/* A request that awaits its reply, or a push on its way to the progress thread. */
struct call {
    uint64_t id, deadline;
    struct msg msg;
    bool blocking, answered;
    bool at_bell;
    struct completion completion;
    struct link *link; /* a push's */
    struct task task;

    /* A blocking call's. A condition variable would not do: a signal handler that interrupts a wait
     * for one cannot wake the other waiters. */
    struct list sleeper;
    sem_t woken;
};

/* False once the deadline, if there is one, has passed. */
bool link_await_socket(const struct link *link, short events, uint64_t deadline);
void link_take_token_locked(struct link *link);
void link_release_token_locked(struct link *link);
/* For the token's holder, without the lock: routes what has come, and never blocks. False if the
 * connection has ended. */
bool link_read(struct link *link);
/* The same while the token is free: takes it, and lets go of the lock, for that long. */
void link_read_once_locked(struct link *link);
/* Fails every pending call, and all later ones. */
void link_break_locked(struct link *link);
pmix_status_t link_watch_locked(struct link *link);
/* Brings the thread's handles in line with the link's state. */
void link_tend(struct task *task);
void link_tell_reason(const struct msg *reply);

#endif
