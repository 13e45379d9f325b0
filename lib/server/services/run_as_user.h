/* Work on paths that a client has named. It is done with that client's rights, and away from the
 * progress thread, since a file system may be slow. */
#ifndef SERVER_SERVICES_RUN_AS_USER_H
#define SERVER_SERVICES_RUN_AS_USER_H

#include "server/core/peer.h"

#include <sys/types.h>

struct rights {
    uid_t uid;
    gid_t gid;
    gid_t *groups; /* from malloc */
    size_t group_count;
};

/* As the kernel knew them when the peer connected. They are the caller's to free. */
struct rights rights_of(const struct peer *peer);
void rights_free(struct rights *rights);

/* Embedded in what it works on, which must hold still until `done`. */
struct user_task {
    struct rights rights;
    /* May run in a child process. So it makes system calls alone, and of what it writes only
     * `result`, a few bytes, comes back. */
    void (*work)(struct user_task *user_task);
    void *result;
    size_t result_size;
    /* On the progress thread. It may free the task. */
    void (*done)(struct user_task *user_task);
    bool worked; /* false if the rights could not be had, or the time ran out */
    struct task task;
};

/* For the progress thread. Tasks run in order, and Finalize waits for them. After a failure
 * `done` is not called. */
pmix_status_t user_task_start(struct user_task *user_task);
/* Runs the tasks that are left, and ends their thread. For the last Finalize. */
void user_tasks_finish(void);

#endif
