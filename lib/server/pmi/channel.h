/* PMI-1 and PMI-2 as a transport. A channel is the socket that a rank has inherited, or a
 * connection to its port. It may stay silent for ever, and may serve one program after another.
 *
 * The engine (lib/pmi) cuts its bytes into requests, and each becomes a call (call.h). From each
 * `init` to its `finalize` the channel has a peer (peer.h), which sends the requests that a PMIx
 * client would. */
#ifndef SERVER_PMI_CHANNEL_H
#define SERVER_PMI_CHANNEL_H

#include "pmi/pmi.h"
#include "server/core/job.h"

#include <sys/socket.h>

struct pmi_call;
struct pmi_job;

struct pmi_channel {
    struct pmi_job *job;
    pmix_proc_t proc;
    int fd;
    bool on_port;          /* the socket is a connection to the rank's port */
    struct ucred sender;   /* the kernel's word for who wrote last */
    bool closed;           /* it is freed next, and `job` may be gone */
    bool has_left_barrier; /* its last reply was to one */

    /* call.c's. */
    struct list calls;
    size_t call_count;
    uint64_t last_id;

    /* peer.c's. */
    struct peer *peer; /* or NULL */
    bool followed;     /* the peer's second request has come */
    int pidfd;         /* of the peer's process, while `exit_watch` runs */
    struct watch exit_watch;

    /* hold.c's. */
    struct pmi_call *held; /* its `init`, while that waits for a debugger */
    bool released;         /* a later `init` goes straight on */

    /* linger.c's. */
    struct pmi_call *lingering; /* its barrier or `init`, while that is held back */
    void (*after_lingering)(struct pmi_call *call);

    /* The rest is channel.c's. */
    struct list node;
    struct watch watch;
    struct pmi_engine engine;
    struct buf output;
    struct pmi_request *next; /* waits for the calls before it */
    unsigned complaints;
    bool ended; /* there is no more input */
    struct task task;
};

/* Consumes the descriptor. `input` is what has been read from it already. */
pmix_status_t pmi_channel_open(struct pmi_job *job, pmix_rank_t rank, int fd, struct ucred sender,
                               const struct buf *input);
/* Consumes a connection to the client's port, which becomes its channel's socket. */
void pmi_channel_accept(const struct local_client *client, int fd);
/* Safe anywhere, and more than once. */
void pmi_channel_close(struct pmi_channel *channel);
/* Frees every channel at once, for PMIx_server_finalize. */
void pmi_channels_free(void);

/* Sends the reply to a request whose call is ending, and lets the next request start. */
void pmi_channel_reply(struct pmi_channel *channel, const struct pmi_request *request,
                       const struct pmi_reply *reply);
/* Has the channel go on with its calls, in a task of its own. */
void pmi_channel_wake(struct pmi_channel *channel);

/* One line on standard error that names the rank. */
void pmi_diag(struct pmi_channel *channel, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
