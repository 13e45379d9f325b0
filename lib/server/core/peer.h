/* A peer is whoever sends requests: a client, a tool, or the host itself. */
#ifndef SERVER_CORE_PEER_H
#define SERVER_CORE_PEER_H

#include "server/core/server.h"
#include "wire/bell.h"

/* How a peer is reached. */
struct transport {
    /* Consumes a reply or a push. It may call peer_close, but must not dispatch: post a task. */
    void (*deliver)(struct peer *peer, struct msg *msg);
    /* Lets go of all that the transport holds but the peer's own block. */
    void (*close)(struct peer *peer);
};

struct peer {
    struct list node; /* in server.peers */
    const struct transport *transport;
    enum role role; /* ROLE_NONE until it is admitted */
    bool read_only; /* a tool that only the library has admitted: it may look at its own jobs */
    bool greeted, finalized, closed;
    pmix_proc_t proc;
    uid_t uid; /* these three are the kernel's word, never the peer's */
    gid_t gid;
    pid_t pid;
    struct local_client *client; /* NULL unless it is a registered client */
    struct list requests;        /* those that are not settled */
    uint64_t held_since;         /* by now_ms, while it waits in Init for a debugger; else 0 */
    struct budget budget;
    struct bell bell;
    struct job_bell *job_bell; /* bell.c's: the one in which it has its seat, or NULL */
    unsigned references;
    struct task closing;
};

/* A zeroed block of `size` bytes that starts with the peer, so that a transport can keep its own
 * state after it. NULL if memory is short. */
struct peer *peer_create(const struct transport *transport, size_t size);
/* Consumes a request, whose id is not 0. The reply comes through the transport, maybe at once. */
void peer_dispatch(struct peer *peer, struct msg *request);
/* Consumes a reply or a push. Does nothing for a closed peer. */
void peer_deliver(struct peer *peer, struct msg *msg);
/* Safe anywhere, and more than once: it only marks the peer, and a task does the rest. */
void peer_close(struct peer *peer);
void peer_unref(struct peer *peer);
/* The line that tells a peer of PMIX_ERR_NOMEM or PMIX_ERR_OUT_OF_RESOURCE; from malloc, or NULL.
 */
char *shortage_reason(pmix_status_t status);
/* Closes every peer at once, for PMIx_server_finalize. */
void peers_close(void);

/* Takes a socket that was accepted, and serves it. */
void socket_peer_open(int fd);
/* Closes a peer of socket_peer_open but for its socket, which it returns, with the bytes that were
 * read past the last frame. -1 if memory is short. */
int socket_peer_detach(struct peer *peer, struct buf *unread);
/* -1 for a peer that came through another transport. */
int peer_socket(const struct peer *peer);
/* Its uid is that of the rank that it claims, so it may wait for the host as long as that takes. */
void socket_peer_vouch(struct peer *peer);
/* What waits to be written to it. */
size_t peer_backlog(const struct peer *peer);
/* Whether it has read none of that for LIMIT_STALL_SECONDS. */
bool peer_has_stalled(struct peer *peer);
/* Tells the other end of a socket why it is not served, and closes it. The first is logged. */
void socket_refuse(int fd, pmix_status_t status, const char *reason);

#endif
