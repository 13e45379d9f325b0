/* What the user has asked of the ranks' places, as --map-by, --rank-by and --bind-to say it. */
#ifndef PMIXRUN_PLACEMENT_POLICY_H
#define PMIXRUN_PLACEMENT_POLICY_H

#include "placement/topology.h"

enum ranking {
    RANKING_AS_MAPPED,
    RANKING_FILL,    /* all ranks of one object, and then those of the next */
    RANKING_IN_TURN, /* one rank of each object, and then around again */
};

/* Who wrote a list of each rank's CPUs, which decides how it is read. */
enum list_form {
    LIST_RANK_FILE, /* lstopo's logical numbers; every rank must be listed */
    LIST_HYDRA,     /* the kernel's numbers; further ranks are not bound */
    LIST_INTEL,     /* the kernel's numbers; further ranks start over */
};

struct listed_rank {
    char *cpus; /* NULL for a rank that a rank file leaves out */
    char *host; /* or NULL */
};

/* All zeros asks for nothing. A count of 0 is one that was not given. */
struct policy {
    enum level map_level;
    uint32_t map_width;        /* objects that count as one */
    uint32_t ranks_per_object; /* of the map's level */
    uint32_t ranks_per_node;
    bool nodes_repeat; /* ranks beyond those for each node start over at the first, as in Hydra */
    bool across_nodes; /* ranks go to the nodes in turn */
    bool no_oversubscribe;

    enum ranking ranking;
    enum level rank_level; /* unset for the map's */

    enum level bind_level;
    uint32_t bind_width; /* objects for each rank */
    uint32_t cpus_per_rank;
    bool hwthreads_are_cpus;
    bool equal_shares; /* the ranks of an object divide it among them */

    char *cpu_list; /* the job keeps to these CPUs */
    bool ordered;   /* and each rank takes the next of them */

    struct listed_rank *listed;
    uint32_t listed_count;
    enum list_form list_form;
};

/* Each adds to the policy, and returns NULL or a problem for the caller to free. */
char *policy_map_by(struct policy *policy, const char *text);
char *policy_rank_by(struct policy *policy, const char *text);
char *policy_bind_to(struct policy *policy, const char *text);
char *policy_cpu_list(struct policy *policy, const char *text);

/* The entry for a rank, which is added if need be. */
struct listed_rank *policy_list_rank(struct policy *policy, uint32_t rank);
/* Whether anything says where ranks are bound, or that they are not. */
bool policy_decides_binding(const struct policy *policy);
/* What counts as one CPU: a core or a hardware thread. */
enum level policy_cpu_level(const struct policy *policy);
void policy_free(struct policy *policy);

#endif
