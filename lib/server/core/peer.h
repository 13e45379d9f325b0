/* A peer is whoever sends requests: a client, a tool, or the host itself. */
#ifndef SERVER_CORE_PEER_H
#define SERVER_CORE_PEER_H

#include "server/core/server.h"
#include "server/core/transport.h"

struct peer {
    struct list node; /* in server.peers */
    const struct transport *transport;
    enum role role;    /* ROLE_NONE until it is admitted */
    bool read_only;    /* a tool that only the library has admitted: it may look at its own jobs */
    bool greeted;      /* it has sent its first request */
    bool finalized;    /* so its end is no loss */
    bool closed;       /* nothing more goes to it or comes from it; a task does the rest */
    uint64_t protocol; /* the newest that both speak */
    pmix_proc_t proc;
    uid_t uid; /* these three are the kernel's word, never the peer's */
    gid_t gid;
    pid_t pid;
    struct local_client *client; /* NULL unless it is a registered client */
    struct list requests;        /* those that are not settled */
    struct map indexed;          /* some of those, by id: see request_index */
    uint64_t held_since;         /* by now_ms, while it waits in Init for a debugger; else 0 */
    struct budget budget;

    /* admission.c's, while it is unauthenticated. */
    struct list admission_node;
    uint64_t admission_deadline;

    /* peer.c's. */
    unsigned references;
    struct task closing;
};

/* Whether the server has LIMIT_CLIENTS peers, so that a transport must refuse the next. */
bool peers_are_full(void);
/* A zeroed block of `size` bytes that starts with the peer, so that a transport can keep its own
 * state after it. NULL if memory is short. */
struct peer *peer_create(const struct transport *transport, size_t size);
/* These two do nothing for a closed peer. */
void peer_reply(struct peer *peer, const struct reply *reply);
void peer_push(struct peer *peer, enum command command, const union results *results);
/* Safe anywhere, and more than once: it only marks the peer, and a task does the rest. */
void peer_close(struct peer *peer);
/* The same, for a fault. The host's log gets a line, unless the peer is unauthenticated. */
void peer_drop(struct peer *peer, const char *why);
void peer_unref(struct peer *peer);
/* Closes a peer whose hello has been refused. */
void peer_turn_away(struct peer *peer);
/* The line that tells a peer of PMIX_ERR_NOMEM or PMIX_ERR_OUT_OF_RESOURCE. */
const char *shortage_reason(pmix_status_t status);
/* Closes every peer at once, for PMIx_server_finalize. */
void peers_close(void);

/* As in struct transport, with the answer for one that lacks the operation. */
size_t peer_backlog(const struct peer *peer);
bool peer_has_stalled(struct peer *peer);
bool peer_has_hung_up(const struct peer *peer);

#endif
