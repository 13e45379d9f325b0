/* A local client is a rank that the host has registered on this node. It stays, with what it has
 * committed, for as long as its job, and has a peer while a process is connected in its name.
 *
 *   State                       Event                       Next
 *   any, without a peer         the host registers it       EXPECTED
 *   EXPECTED, FINALIZED, LOST   a peer is attached          CONNECTED
 *   CONNECTED                   the peer closes             FINALIZED if it has, else LOST
 *
 * It is gone while it is lost or deregistered, and the modules hear of that once. */
#ifndef SERVER_CORE_LOCAL_CLIENT_H
#define SERVER_CORE_LOCAL_CLIENT_H

#include "server/core/peer.h"
#include "store/kv.h"

enum local_client_state {
    CLIENT_EXPECTED,
    CLIENT_CONNECTED,
    CLIENT_FINALIZED, /* it may come back, and still counts */
    CLIENT_LOST,      /* it went without finalizing */
};

/* modex/journal.c's. */
struct journal {
    uint64_t since; /* it has all changes after this version; 0 if it is not being kept */
    struct map by_key;
    struct list by_age; /* oldest first */
};

struct local_client {
    pmix_rank_t rank; /* first, as its key in the job's map */
    struct job *job;
    uint64_t serial; /* never used again */
    uid_t uid;
    gid_t gid;
    pid_t pid; /* of its latest connection, or 0 */
    void *host_object;
    enum local_client_state state;
    bool deregistered;
    struct peer *peer; /* or NULL */
    struct list gone_node;

    struct kv_table table;
    struct budget budget;
    uint64_t version; /* 0 until it commits */
    bool mid_commit;  /* the table has the first parts of a large commit */
    struct list unpublished_node;

    /* modex/changes.c's. */
    bool amends;             /* it is next published as an amendment */
    struct kv_table changes; /* that amendment */
    size_t displaced;        /* the bytes of values put again since it was published whole */

    struct journal journal;
};

/* NULL if it is not registered. */
struct local_client *local_client_find(const pmix_proc_t *proc);
/* Adds the client, or renews one that is there. NULL if memory is short. */
struct local_client *local_client_register(struct job *job, pmix_rank_t rank, uid_t uid, gid_t gid);
void local_client_deregister(struct local_client *client);
void local_client_attach(struct local_client *client, struct peer *peer);
/* Parts it from its peer. If that has not finalized, the client is lost. */
void local_client_detach(struct local_client *client);
/* For each entry of a job's map, when the job ends. It closes the client's peer. */
void local_client_free(void *entry);

static inline bool local_client_gone(const struct local_client *client)
{
    return client->deregistered || client->state == CLIENT_LOST;
}

#endif
