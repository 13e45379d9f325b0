/* What the parts of the test host share: the messages between nodes and hub, and a node's parts. */
#ifndef SUPPORT_HUB_H
#define SUPPORT_HUB_H

#include "base/list.h"
#include "support/cluster.h"

#include <pthread.h>

enum message_kind {
    /* Collectives: the hub waits for each node that has a member, and then answers them all. */
    MESSAGE_FENCE,
    MESSAGE_CONNECT,
    MESSAGE_DISCONNECT,
    MESSAGE_CONSTRUCT,
    MESSAGE_DESTRUCT,
    MESSAGE_HEARD, /* of all nodes, after a broadcast */
    /* Broadcasts: the hub passes them to every node, the sender too. */
    MESSAGE_EVENT,
    MESSAGE_PUBLISH,
    MESSAGE_UNPUBLISH,
    MESSAGE_SPAWN,
    /* The rest. */
    MESSAGE_FETCH,  /* to the node of procs[0] */
    MESSAGE_ANSWER, /* to `node`, for its `call` */
    MESSAGE_ENDED,  /* procs[0] ended with the wait status `number` */
    MESSAGE_ABORT,
    MESSAGE_IDLE,
    MESSAGE_QUIT,
};

struct message {
    enum message_kind kind;
    int node;           /* where the call was made */
    unsigned long call; /* 0 if no upcall waits for the answer */
    pmix_status_t status;
    long number;
    pmix_nspace_t name;
    size_t nprocs, size;
    const pmix_proc_t *procs;
    const char *data;
    struct list link;
};

enum {
    HUB_FD = 3
};

/* One block from malloc, or NULL at the end of the stream. */
struct message *message_read(int fd);
/* The job that a MESSAGE_SPAWN starts. */
struct job spawned_job(const struct message *spawn);
/* The command line of a node. */
char **node_argv(void);

/* node.c */
void tell_hub(struct message message);
/* Tells the hub that this node has dealt with a broadcast. */
void acknowledge(const struct message *broadcast);

/* upcalls.c: what the service thread does with a message from the hub. */
void on_answer(const struct message *answer);
void on_fetch(const struct message *fetch);
void on_event(const struct message *event);
void on_publish(const struct message *publish);
void on_unpublish(const struct message *unpublish);
/* Items that an upcall packed into a message. The array is from calloc. */
void *unpack_items(const struct message *message, pmix_data_type_t type, size_t item_size,
                   size_t *count);
/* Checks that the library gave back all that it was lent. */
void check_releases(void);

/* launch.c */
void launch_job(const struct job *job, const struct message *spawn);
void reap_ranks(void);
void deregister_jobs(void);

#endif
