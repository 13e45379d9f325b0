/* The test host: a small resource manager that plays a cluster on one machine. Each node is a
 * process with its own server, named node0, node1 and so on. A hub joins them by socketpairs.
 *
 *     RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = greet}});
 *
 * passes if every rank, node and hook passes. All zeros is a sensible value for each field.
 *
 * The description is copied to processes that run the same program at the same address. So its
 * pointers must lead to functions, string literals or static constants. */
#ifndef SUPPORT_CLUSTER_H
#define SUPPORT_CLUSTER_H

#include "support/scenario.h"

#include <pmix_server.h>
#include <stdatomic.h>

enum {
    MOST_JOBS = 4,
    MOST_NODES = 16,
    ANY_DEATHS = -1
};

struct job {
    pmix_nspace_t name; /* job0, job1 and so on if empty */
    int ranks;
    scenario_fn *scenario;
    const char *command; /* a shell command, in place of a scenario */
    bool cyclic;         /* ranks go round the nodes, and not in blocks */
    int first_node, nodes;
    bool only_where_it_runs; /* the other nodes do not register it */
    uid_t uid;               /* the ranks' user and group, for a test that runs as root */
};

enum registration {
    NSPACE_FIRST,  /* the namespace, all clients, and then the ranks start */
    CLIENTS_FIRST, /* all clients, the namespace, and then the ranks start */
    ONE_BY_ONE,    /* the namespace; each rank starts before the next client is registered */
};

/* All but the first hold up the library's thread until the answer is known, so direct_modex,
 * lookup and spawn, which need that thread, always answer in the first way. */
enum answer_style {
    ANSWER_FROM_THREAD,
    ANSWER_INLINE,
    ANSWER_BY_RETURN, /* inline where the answer carries data */
    ANSWER_BOTH,      /* inline and by the return value */
    ANSWER_TWICE,     /* inline, twice */
};

enum blob_order {
    BLOBS_BY_NODE,
    BLOBS_REVERSED,
    BLOBS_OWN_FIRST, /* so each node sees another order */
};

struct cluster {
    int nodes;
    struct job jobs[MOST_JOBS];
    enum registration registration;
    enum answer_style answers;
    enum blob_order blobs;
    int deaths;               /* how many ranks and nodes must end by SIGKILL, or ANY_DEATHS */
    bool hides_deaths;        /* never calls deregister_client, like Slurm */
    bool sets_up_in_child;    /* calls setup_fork after the fork, like Slurm */
    bool admits_tools;        /* as tool0, tool1 and so on */
    bool own_job_data;        /* `edit_job_data` starts from an empty list */
    bool failing_allocations; /* nodes and ranks may use support/allocation.h */
    long parameter;           /* the test's own */
    double patience; /* cluster_start puts the test's here, for every process of the cluster */

    /* Hooks run on every node, in this order. To delay a step, await a mark before it. A `list`
     * takes PMIx_Info_list_add. */
    void (*edit_module)(pmix_server_module_t *module); /* replace an upcall, or set it to NULL */
    void (*edit_init)(void *list);
    void (*after_init)(void);
    void (*edit_job_data)(const struct job *job, void *list);
    void (*before_client)(const pmix_proc_t *proc);
    void (*before_fork)(const pmix_proc_t *proc, char ***env);
    void (*before_exec)(const pmix_proc_t *proc, char ***env); /* in the child */
    void (*after_fork)(const pmix_proc_t *proc, pid_t pid);
    void (*while_running)(void);                             /* the cluster waits for it */
    void (*rank_ended)(const pmix_proc_t *proc, int status); /* must not block */
    void (*before_finalize)(void);
    void (*after_finalize)(void);
};

/* Each run starts without the marks of the run before. If it hangs, each process says where. */
#define RUN_CLUSTER(...) check_success_at(HERE, cluster_run(&(struct cluster){__VA_ARGS__}))
struct command *cluster_run(const struct cluster *description);
/* The command's status is 0, or 1 after a failure, or what a rank gave to PMIx_Abort. Node N sets
 * the mark "nodeN" once its server is up, and has $TEST_FOLDER/tmp/nodeN as its folder. */
struct command *cluster_start(const struct cluster *description);

/* In hooks and ranks. */
extern struct cluster cluster;
extern int this_node;
int node_of(const struct job *job, pmix_rank_t rank);

/* In hooks: the host's own upcalls, for a replacement to pass a call on, and their counts. */
extern const pmix_server_module_t host_module;
extern struct host_calls {
    atomic_int client_connected, client_finalized, abort, fence_nb, direct_modex, publish, lookup,
        unpublish, spawn, connect, disconnect, notify_event, group, tool_connected;
    atomic_size_t fence_bytes;
} host_calls;

/* In hooks: a job that lives on this node alone and of which the hub knows nothing. Registers it,
 * unless `registered` says that the hook did so itself, clients included. Then runs its ranks,
 * checks that they pass, and deregisters what it registered. */
void host_run_job(const struct job *job, bool registered);

#endif
