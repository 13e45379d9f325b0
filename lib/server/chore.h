/* Work on paths that a client has named. It is done with that client's rights, and away from the
 * progress thread, since a file system may be slow. */
#ifndef SERVER_CHORE_H
#define SERVER_CHORE_H

#include "server/peer.h"

#include <sys/types.h>

struct rights {
    uid_t uid;
    gid_t gid;
    gid_t *groups; /* from malloc */
    size_t group_count;
};

/* As the kernel knew them when the peer connected. */
struct rights rights_of(const struct peer *peer);

/* Embedded in what it works on, which must hold still until `done`. */
struct chore {
    struct rights rights;
    /* May run in a child process. So it makes system calls alone, and of what it writes only
     * `result`, a few bytes, comes back. */
    void (*work)(struct chore *chore);
    void *result;
    size_t result_size;
    /* On the progress thread. It may free the chore. */
    void (*done)(struct chore *chore);
    bool worked; /* false if the rights could not be had, or the time ran out */
    struct task task;
};

/* For the progress thread. Chores run in order, and Finalize waits for them. After a failure
 * `done` is not called. */
pmix_status_t chore_start(struct chore *chore);

#endif
