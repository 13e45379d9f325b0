/* What link.c and link_call.c share. A function whose name ends in _locked needs link->lock. */
#ifndef WIRE_LINK_STATE_H
#define WIRE_LINK_STATE_H

#include "base/map.h"
#include "progress/progress.h"
#include "wire/bell.h"
#include "wire/conn.h"
#include "wire/link.h"

#include <pthread.h>

struct link {
    struct list node; /* in open_links */
    atomic_uint references;
    pmix_proc_t server;
    void (*dispatch)(struct msg *request);
    struct conn conn;
    struct bell bell;
    pthread_mutex_t send_lock;

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t changed;
    struct map calls; /* by id */
    uint64_t last_id;
    bool lost, closed;
    bool parting; /* the server is about to hang up, which is no loss */
    bool reading; /* the token */
    bool watched; /* the thread has been asked to read, and holds a reference */
    bool paused;  /* the thread found the token taken, and has stopped watching */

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
    struct later later;
    struct link *link; /* a push's */
    struct task task;
};

/* False once the deadline, if there is one, has passed. */
bool link_await_socket(const struct link *link, short events, uint64_t deadline);
/* Takes the token for one read. It may block until the deadline, or for ever if there is none. */
void link_read_locked(struct link *link, bool may_block, uint64_t deadline);
pmix_status_t link_watch_locked(struct link *link);
/* Brings the thread's handles in line with the link's state. */
void link_tend(struct task *task);
void link_tell_reason(const struct msg *reply);

#endif
