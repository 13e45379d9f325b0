/* PMI-1 and PMI-2 as further transports to the server.
 *
 * A channel is the socket that a rank has inherited, or a connection to its port. It may stay
 * silent for ever, and may serve one program after another. From each `init` to its `finalize` it
 * has a peer, which sends the requests that a PMIx client would. A call is one PMI request on its
 * way to its reply. */
#ifndef SERVER_PMI_PMI_H
#define SERVER_PMI_PMI_H

#include "pmi/pmi.h"
#include "server/core/job.h"

#include <sys/socket.h>

/* What PMI adds to a job, from its first channel on. */
struct pmi_job {
    struct job *job;
    struct map channels; /* by rank */
    struct map ports;    /* likewise, if the host has asked for them */
    struct budget budget;
    struct kv_table preput;     /* from the spawn that made the job */
    struct kv_table attributes; /* of this node */
    struct list waiting;        /* requests for attributes that are still to be put */
    bool mapped;
    char mapping[PMI_MAPPING_BYTES]; /* empty if there is none */
    char *topology_path;
};

struct pmi_channel {
    struct pmi_job *job;
    pmix_proc_t proc;
    struct peer *peer;
    struct ucred sender;   /* the kernel's word for who wrote last */
    struct pmi_call *held; /* its `init`, while that waits for a debugger */
    bool released;         /* a later `init` goes straight on */

    /* The rest is pmi_channel.c's. */
    struct list node;
    int fd;
    struct watch watch;
    int pidfd; /* of the peer's process, while `exit_watch` runs */
    struct watch exit_watch;
    struct pmi_engine engine;
    struct buf output;
    struct pmi_request *next; /* waits for the calls before it */
    struct list calls;
    size_t call_count;
    uint64_t last_id;
    unsigned complaints;
    bool on_port;  /* the socket is a connection to the rank's port */
    bool followed; /* the peer's second request has come */
    bool ended;    /* there is no more input */
    bool closed;   /* it is freed next, and `job` may be gone */
    struct task task;
};

struct pmi_call;

/* Each of these must come to pmi_finish, which frees the call, or to pmi_send or pmi_resume. */
typedef void pmi_handler_fn(struct pmi_call *call);
/* This one runs inside the server's delivery, so it may not send. */
typedef void pmi_reply_fn(struct pmi_call *call, const struct reply *reply);

struct pmi_call {
    struct list node;
    struct pmi_channel *channel;
    struct pmi_request *request;
    uint64_t id; /* of the message that it waits for */
    pmi_reply_fn *on_reply;
    pmi_handler_fn *resume;
    pmix_status_t status; /* these two are its handler's */
    pmix_rank_t cursor;
};

/* pmi_channel.c. Opening consumes the descriptor; `input` is what has been read from it already. */
pmix_status_t pmi_channel_open(struct pmi_job *job, pmix_rank_t rank, int fd, struct ucred sender,
                               const struct buf *input);
/* Consumes a connection to the client's port, which becomes its channel's socket. */
void pmi_channel_accept(const struct local_client *client, int fd);
/* Safe anywhere, and more than once. */
void pmi_channel_close(struct pmi_channel *channel);
void pmi_channels_free(void);
/* The first gives the channel a new peer, and the second closes it. */
pmix_status_t pmi_channel_attach(struct pmi_channel *channel);
void pmi_channel_detach(struct pmi_channel *channel);
/* One line on standard error that names the rank. */
void pmi_diag(struct pmi_channel *channel, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Copies the arguments. The reply may come at once. */
void pmi_send(struct pmi_call *call, enum command command, const union args *args,
              pmi_reply_fn *on_reply);
/* Runs the handler later, where it may send. */
void pmi_resume(struct pmi_call *call, pmi_handler_fn *handler);
void pmi_finish(struct pmi_call *call, struct pmi_reply reply);
/* Finishes with no fields, or with the status as the error. */
void pmi_finish_status(struct pmi_call *call, pmix_status_t status);
pmi_reply_fn pmi_relay_status;

/* setup.c */
handler_fn on_pmi_hello;

/* pmi_commands.c */
pmi_handler_fn pmi_handle;

/* pmi_keys.c */
pmi_handler_fn pmi_put, pmi_fence, pmi_ring, pmi_get, pmi_connect, pmi_put_node, pmi_get_node;
pmix_status_t pmi_table_set(struct kv_table *table, const char *key, const char *text);
/* Fails the waits for node attributes, if nobody is left to put them. */
void pmi_review_waits(struct pmi_job *job);

/* pmi_job.c. NULL if memory is short. */
struct pmi_job *pmi_job_obtain(struct job *job);
struct pmi_job *pmi_job_find(const struct job *job);
void pmi_job_close_port(struct pmi_job *job, pmix_rank_t rank);
/* A number from the job's data, as it is for the channel's rank. */
int pmi_job_number(const struct pmi_channel *channel, const char *key, int otherwise);
int pmi_job_universe(const struct pmi_channel *channel);
/* Gives false unless the job was spawned. */
bool pmi_job_parent(const struct pmi_channel *channel, pmix_nspace_t parent);
/* What the server itself has to say under that key, borrowed, or NULL. */
const char *pmi_job_attribute(const struct pmi_channel *channel, const char *key);

/* pmi_spawn.c. What a spawn puts for the new job travels in its ranks' environment, which is the
 * one thing that every host hands on. */
pmi_handler_fn pmi_spawn;
/* Moves those variables out of the environment. */
pmix_status_t pmi_take_preput(char **env, char ***preput);
pmix_status_t pmi_store_preput(struct pmi_job *job, char *const *preput);

#endif
