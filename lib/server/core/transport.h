/* A transport is how a peer is reached. It turns the peer's bytes into typed requests (dispatch.h),
 * and typed results into its own bytes. No other code asks which transport a peer has. */
#ifndef SERVER_CORE_TRANSPORT_H
#define SERVER_CORE_TRANSPORT_H

#include "wire/fields.h"

struct peer;

/* All of it is borrowed for the call that it is passed to. */
struct reply {
    enum command command;
    uint64_t id;
    pmix_status_t status;
    const char *reason;           /* a line for the user, or NULL */
    const union args *args;       /* NULL if there was no room for the request */
    const union results *results; /* NULL for a status alone */
};

/* `reply` and `push` may call peer_close, but must not dispatch a request: post a task. */
struct transport {
    void (*reply)(struct peer *peer, const struct reply *reply);
    void (*push)(struct peer *peer, enum command command, const union results *results);
    /* Lets go of all that the transport holds but the peer's own block. */
    void (*close)(struct peer *peer);

    /* The rest is optional. */

    /* The bytes that wait to be written to the peer. */
    size_t (*backlog)(const struct peer *peer);
    /* Whether it has read none of those for LIMIT_STALL_SECONDS. */
    bool (*has_stalled)(struct peer *peer);
    /* Whether its process has closed the connection, though what it sent may be yet to read. */
    bool (*has_hung_up)(const struct peer *peer);
    /* Finds the pid, the gid and the groups, where that is too costly to do for every caller. It is
     * called once the peer is known to be a rank. */
    void (*find_process)(struct peer *peer);
    /* Its supplementary groups, by the kernel's word. From malloc, or NULL. */
    gid_t *(*list_groups)(const struct peer *peer, size_t *count);
};

#endif
