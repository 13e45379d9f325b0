/* A request owns all that is decoded from it. It is freed in one place, once its reply is settled
 * and nothing holds it: the host does until it has answered. So a handler has no clean-up. */
#ifndef SERVER_CORE_REQUEST_H
#define SERVER_CORE_REQUEST_H

#include "server/core/peer.h"
#include "server/core/upcall.h"

struct request;

/* Returns PMIX_SUCCESS if the request has been or will be replied to. Any other status is the
 * reply, PMIX_OPERATION_SUCCEEDED for success. So it can return what its upcall returns. */
typedef pmix_status_t handler_fn(struct request *req);

struct request {
    struct list node;  /* in peer->requests until it is settled */
    struct peer *peer; /* always valid, but it may be closed */
    struct msg msg;
    struct reader in;        /* over the fields of `msg`; check `in.error` once, after the last */
    struct infos directives; /* what request_get_directives read */
    struct msg reply;        /* write its fields to `reply.out` */
    uint64_t began;          /* by now_ms */
    bool settled;

    /* For whoever makes it wait. It leaves that list when it is settled, however that comes. */
    struct list waiting;
    void (*on_settled)(struct request *req); /* `reply.status` tells how */
    void *context;
    unsigned flags;
    const char *key; /* what it waits for, if that is a key */

    /* If set, this handles the host's answer in `upcall`, unless the request is settled by then.
     * Otherwise the answer's status and results are the reply. */
    handler_fn *on_answer;
    struct upcall upcall;

    void *state;           /* its handler's, from request_alloc */
    handler_fn *after_get; /* if set, get_await resumes with this in place of a reply */

    const uint64_t *holdings; /* ids of the segments that the peer has, rising */
    size_t holding_count;

    unsigned holds;
    struct budget budget;
    struct owned *owned;
    struct timer timer;
    struct task resuming;
    handler_fn *resume;
};

/* Settles it, with the fields written so far. Later calls do nothing. The request may be freed. */
void request_reply(struct request *req, pmix_status_t status);
/* Gives the reply a line for the peer to print, and returns the status. */
pmix_status_t request_refuse(struct request *req, pmix_status_t status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The `cbdata` for an upcall that the handler is about to return, with a callback of upcall.h. */
void *request_ticket(struct request *req);
/* The usual `on_answer`: the host's status and results become the reply. */
handler_fn request_relay;
/* Runs another handler in a task of its own, where it may make an upcall, unless settled first. */
void request_resume(struct request *req, handler_fn *handler);
/* Replies PMIX_ERR_TIMEOUT after that long. 0 is never. A failure goes to `in.error`. */
void request_set_timeout(struct request *req, uint64_t ms);

void request_hold(struct request *req);
void request_release(struct request *req); /* takes NULL */

/* Fields. The request owns what these return. */
void *request_get_items(struct request *req, pmix_data_type_t type, size_t *count);
char **request_get_argv(struct request *req);
/* Infos that may go to the host, with the kernel's PMIX_USERID and PMIX_GRPID in place of any that
 * the peer has claimed. Starts the clock for a PMIX_TIMEOUT among them. */
struct infos request_get_directives(struct request *req);
/* The list that put_holdings wrote. reply_put_job leaves those segments out. */
void request_get_holdings(struct request *req);
bool request_peer_holds(const struct request *req, const struct segment *segment);
/* Hands an array from malloc to the request, for items_free. On failure it is freed at once, NULL
 * is returned, and `in.error` is set. */
void *request_own(struct request *req, pmix_data_type_t type, void *items, size_t count);
/* Zeroed memory that the request owns. NULL for a count of 0, and if `in.error` is set. */
void *request_alloc(struct request *req, size_t count, size_t size);
/* A list that borrows `infos`, and has `ours` in place of any with the same keys. */
struct infos request_overlay(struct request *req, struct infos infos, struct infos ours);

#endif
