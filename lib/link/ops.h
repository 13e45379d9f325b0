/* How to write a kind of link: a table of operations, a struct that begins with `struct link`, and
 * a row in choose.c. singleton.c is the smallest one, and native/ the one with a socket.
 *
 * The generic part numbers the calls, decides which thread reads, keeps deadlines, runs
 * completions, and fails what waits when the server is lost. A kind turns a request into whatever
 * its server needs, and sooner or later calls link_answer with the call's id:
 *
 *   No round trip          `send` answers before it returns.
 *   One                    `send` writes, and `read` answers.
 *   Several                `send` keeps what it needs (args_keep), and `read` writes the next step.
 *   One request at a time  `send` queues the call while another is under way, and `read` starts it.
 *
 * A caller may give up at any time, and only `give_up` is told: the answer is dropped. So a kind
 * needs no timers, and frees what it still holds in `free`.
 *
 * `send` runs on many threads at once, and beside `read`, which runs on one at a time. Both run in
 * a section (base/section.h) with none of the generic part's locks held. A kind guards its own
 * state, but must not hold a lock that `read` takes while it calls link_flush or link_write.
 *
 * Jobs in results are segments, kept alive by the reply's `storage`. Their ids must rise as the
 * link makes them, since the cache ignores a job whose newest segment is older than its own. A
 * reference with an id and no segment means the one in the cache. A request's `cached` ids come in
 * no order. */
#ifndef LINK_OPS_H
#define LINK_OPS_H

#include "link/state.h"

/* A request on its way out. */
struct link_outgoing {
    struct link_request *request; /* borrowed, and checked */
    uint64_t id;
    uint64_t deadline; /* by now_ms(), or 0 */
    bool blocking;
    bool parks; /* `send` sets it if the caller is to call `park`, which it does even on failure */
};

struct link_ops {
    size_t size;        /* of the kind's struct */
    unsigned abilities; /* enum link_ability */

    /* Optional: refuses a request before it costs anything. */
    pmix_status_t (*check)(struct link *link, const struct link_request *request);
    /* Optional: refuses at its Put a value that no commit could carry. */
    pmix_status_t (*check_entry)(struct link *link, const struct kv_entry *entry);
    /* After a failure the call must not be answered. */
    pmix_status_t (*send)(struct link *link, struct link_outgoing *call);
    /* For a link with a socket: takes what has come, and never waits for more. False if the
     * connection has ended or is of no more use. */
    bool (*read)(struct link *link);
    /* Optional, for a kind with its own queue of output: writes what the socket takes, under
     * `send_lock`. PMIX_ERR_WOULD_BLOCK if some is left. */
    pmix_status_t (*flush)(struct link *link);
    /* Optional: waits briefly for an answer that does not come by the socket. It runs outside any
     * section. True if the call has succeeded, and brings nothing. */
    bool (*park)(struct link *link);
    /* Optional: sends a CMD_GIVE_UP under the link's lock, so it must not wait or answer. */
    void (*give_up)(struct link *link, const struct link_outgoing *call);
    /* Optional: frees the kind's own members. */
    void (*free)(struct link *link);
};

/* A zeroed struct of the kind, with one reference. It takes the connected socket, or -1, even if it
 * fails. NULL if memory is short. */
struct link *link_create(const struct link_ops *ops, int fd);

/* These two consume the reply, which must name its command. */
void link_answer(struct link *link, uint64_t id, struct link_reply *reply);
void link_push(struct link *link, struct link_reply *push);
/* Whether anybody would get such a push, so that it is worth decoding. */
bool link_push_is_wanted(enum command command);

/* Appends what the socket has to `input`. PMIX_ERR_WOULD_BLOCK for nothing,
 * PMIX_ERR_LOST_CONNECTION at the end. */
pmix_status_t link_receive(struct link *link, struct buf *input);
/* Queues the bytes, whole or not at all, and flushes. For a kind without a `flush`. */
pmix_status_t link_write(struct link *link, const void *bytes, size_t size, uint64_t deadline);
/* Waits until the socket has taken all that is queued. After PMIX_ERR_TIMEOUT the rest goes ahead
 * of the next request. A write that fails is no error here: the reader finds the end, after the
 * server's last words. */
pmix_status_t link_flush(struct link *link, uint64_t deadline);

#endif
