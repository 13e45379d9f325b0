/* A whole PMIx host over several nodes. Processes play the nodes, and socket pairs the network.
 * Each node (node.c) runs a server and its ranks. The head (head.c) has no server: it joins the
 * nodes' fences, routes their messages (message.c), and decides when the job ends.
 *
 *     cc -D_GNU_SOURCE -pthread *.c -o cluster $(pkg-config --cflags --libs pmix)
 *     ./cluster 3 2 ./client
 */
#ifndef CLUSTER_H
#define CLUSTER_H

#include <pmix_server.h>
#include <stdint.h>

enum {
    MOST_NODES = 64,
    MOST_RANKS_PER_NODE = 64,
};

/* Set before the nodes start. Ranks are placed in blocks. */
extern struct job {
    pmix_nspace_t name;
    int nodes;
    int ranks_per_node;
    bool keep_going; /* after a rank has failed or a node has died */
    char **argv;
} job;

static inline int node_of(pmix_rank_t rank)
{
    return (int)rank / job.ranks_per_node;
}

enum kind {
    FENCE,      /* to the head: the members' ranks, and then the node's blob */
    GET,        /* by the head to the node of `proc` */
    ANSWER,     /* to a FENCE or a GET: a status and blobs */
    EVENT,      /* by the head to every other node: the code, `proc` as source, and packed infos */
    ABORT,      /* to the head: the job's exit status */
    RANK_ENDED, /* to the head: `proc`, and its exit status */
    NODE_DOWN,  /* from the head */
};

struct message {
    enum kind kind;
    int node;     /* that has asked, or died */
    void *ticket; /* means something on that node alone */
    int status;
    pmix_proc_t proc;
    pmix_data_range_t range;
    size_t members; /* ranks at the start of the body */
    size_t size;
    char *body;
};

/* Any thread may send. A failure is left for the reader to find, as the end of the stream. */
void message_send(int socket, const struct message *message);
/* False at the end of the stream. Otherwise the body is the caller's to free. */
bool message_receive(int socket, struct message *message);

/* Exits if an allocation has failed. */
void *must(void *memory);

/* Both return an exit status. */
int run_node(int number, int socket, const char *folder);
int run_head(const int sockets[]);

#endif
