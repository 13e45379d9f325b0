/* A request owns its arguments, and whatever its handler allocates from its arena. It is freed in
 * one place, once its reply is settled and nothing holds it: the host does until it has answered.
 * So a handler has no clean-up. */
#ifndef SERVER_CORE_REQUEST_H
#define SERVER_CORE_REQUEST_H

#include "server/core/peer.h"
#include "server/core/upcall.h"
#include "server/core/wait.h"

struct request;

/* Returns PMIX_SUCCESS if the request has been or will be replied to. Any other status is the
 * reply, PMIX_OPERATION_SUCCEEDED for success. So it can return what its upcall returns. */
typedef pmix_status_t handler_fn(struct request *req);

struct request {
    struct list node;  /* in peer->requests until it is settled */
    struct peer *peer; /* always valid, but it may be closed */
    enum command command;
    uint64_t id;
    uint64_t began;   /* by now_ms */
    bool cannot_wait; /* its caller blocks the server's own thread */

    struct arena arena;
    struct budget budget; /* the arena's */
    union args args;
    struct infos directives; /* those of its arguments, with who has sent them */

    struct wait *wait;    /* or NULL */
    struct upcall upcall; /* its ticket, and then the host's answer */

    bool settled;
    pmix_status_t status; /* once it is settled */

    /* The rest is request.c's. */
    union results results;
    bool has_results;
    char *reason;
    unsigned holds;
    struct timer timer;
    void (*expire)(struct request *req);
    struct task resuming;
    handler_fn *resume;
    handler_fn *on_answer;
};

/* For dispatch.c. */
pmix_status_t request_create(struct peer *peer, enum command command, uint64_t id,
                             struct request **created);
void request_run(struct request *req, handler_fn *handler);

/* The reply's results, zeroed at first, for a handler to fill in. What they point to must last
 * until the reply. */
union results *request_results(struct request *req);
/* Settles it. Later calls do nothing. The request may be freed. */
void request_reply(struct request *req, pmix_status_t status);
/* Gives the reply a line for the peer to print, and returns the status. */
pmix_status_t request_refuse(struct request *req, pmix_status_t status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The `cbdata` for an upcall that the handler is about to return, with a callback of upcall.h.
 * The host's answer becomes the reply. */
void *request_ticket(struct request *req);
/* The same, but `then` handles the answer, unless the request is settled before that. */
void *request_ticket_then(struct request *req, handler_fn *then);
/* Makes the host's status the reply's, with its infos if the command's results are those alone. */
handler_fn request_relay;
/* The host's status, as a handler returns it. */
handler_fn request_relay_status;

/* Runs another handler in a task of its own, where it may make an upcall, unless settled first. */
void request_resume(struct request *req, handler_fn *handler);
/* Replies PMIX_ERR_TIMEOUT after that long. 0 changes nothing. A failure goes to the arena. */
void request_set_timeout(struct request *req, uint64_t ms);
/* The same, but calls `expire` in place of the reply, whatever the request waits for by then. */
pmix_status_t request_on_timeout(struct request *req, uint64_t ms,
                                 void (*expire)(struct request *req));
void request_clear_timeout(struct request *req);

/* Lets request_find give it until it is settled. False if memory is short. */
bool request_index(struct request *req);
/* NULL if the peer has no such request in its index. */
struct request *request_find(const struct peer *peer, uint64_t id);

void request_hold(struct request *req);
void request_release(struct request *req); /* takes NULL */

#endif
