/* A job's data while its segment is built. job_build takes it through these steps:
 *
 *   draft_collect   one walk over the host's infos, into facts and columns
 *   draft_place     which nodes there are, and which rank is on which
 *   draft_complete  applications, and defaults for what the host left out
 *   draft_write     the segment's bytes
 *
 * A draft borrows the host's values. It remembers its first error, so steps need not check. */
#ifndef STORE_DRAFT_H
#define STORE_DRAFT_H

#include "base/list.h"
#include "base/map.h"
#include "store/job_keys.h"

/* Of two facts with one name, that of the later origin wins. */
enum origin {
    FROM_US,
    FROM_SHARED,
    FROM_PREVIOUS,
    FROM_HOST
};

/* A subject of JOB_NONE means this node, the only application or the job's session. */
struct fact {
    struct list link;
    pmix_value_t value;
    enum origin origin;
    uint32_t key_size;
    uint32_t realm, subject; /* these and the key are its name in the map */
    char key[];
};

/* One key of many ranks. That of PMIX_HOSTNAME holds indexes into the draft's `hostnames`. */
struct column {
    struct list link;
    struct buf runs; /* of struct job_run, whose offsets are into the draft's `values` */
    bool disordered;
    const struct job_rule *rule;
    size_t key_size;
    char key[];
};

struct node {
    const char *name; /* or NULL */
    uint32_t id;      /* or JOB_NONE */
    uint32_t size;
    uint32_t position; /* its index in the segment */
};

/* A PMIX_NODE_INFO_ARRAY, which waits until the maps have been read. */
struct node_report {
    struct infos infos;
    enum origin origin;
    bool of_app;
};

struct draft {
    const struct job_source *source;
    pmix_status_t error;
    struct job_header header;

    struct list facts, columns;
    struct map fact_index, column_index;
    struct writer values;
    struct buf hostnames; /* of const char * */
    struct buf reports;   /* of struct node_report */
    uint32_t highest;     /* 1 + the highest rank that was mentioned */
    uint32_t described;   /* how many arrays of ranks there were */
    pmix_value_t *kept;   /* the previous segment's values, by the index of their facts */

    struct buf nodes;   /* of struct node */
    struct buf names;   /* the text of the node map */
    uint32_t listed;    /* how many of the first nodes came from a map */
    uint32_t here;      /* this node, or JOB_NONE */
    uint32_t was_here;  /* the same, by the previous registration */
    struct buf node_of; /* of uint32_t: 1 + each rank's node, or 0 */
    struct buf members; /* of struct job_members */
};

#define BUF_COUNT(buf, type) ((uint32_t)((buf).size / sizeof(type)))

void draft_collect(struct draft *draft);
void draft_place(struct draft *draft);
void draft_complete(struct draft *draft);
void draft_write(struct draft *draft, struct buf *out);

/* Keeps the error, and says why unless `reason` is NULL or an error came before. */
void draft_fail(struct draft *draft, pmix_status_t error, const char *subject, const char *reason);
/* Returns whether the draft is still sound. */
bool draft_append(struct draft *draft, struct buf *buf, const void *item, size_t size);
/* As calloc, but a failure is kept. */
void *draft_alloc(struct draft *draft, size_t count, size_t size);
/* An id of a node, an application or a session; `otherwise` if the key holds none. */
uint32_t draft_id_in(struct infos infos, const char *key, uint32_t otherwise);

struct fact *fact_find(const struct draft *draft, uint32_t realm, uint32_t subject,
                       const char *key);
/* `otherwise` unless the fact is there, and an integer from 0 to UINT32_MAX. */
uint32_t fact_number(const struct draft *draft, uint32_t realm, uint32_t subject, const char *key,
                     uint32_t otherwise);
/* An integer is converted to the type that the Standard gives its key. */
void fact_set(struct draft *draft, uint32_t realm, uint32_t subject, const char *key,
              const pmix_value_t *value, enum origin origin);
/* Only if there is no such fact yet, and the number is not JOB_NONE. */
void fact_default(struct draft *draft, uint32_t realm, uint32_t subject, const char *key,
                  uint32_t number);
void fact_drop(struct draft *draft, uint32_t realm, uint32_t subject, const char *key);
/* Gives the realm's facts of JOB_NONE their subject. */
void facts_settle(struct draft *draft, uint32_t realm, uint32_t subject);

struct column *column_find(const struct draft *draft, const char *key);
/* Finds or adds. NULL after an error. */
struct column *column_for(struct draft *draft, const char *key);
void column_add_run(struct draft *draft, struct column *column, struct job_run run);
void column_add(struct draft *draft, struct column *column, pmix_rank_t rank,
                const pmix_value_t *value);
/* Orders the runs by rank. Of two values for one rank, the later wins. */
void column_sort(struct draft *draft, struct column *column);
/* Takes NULL. */
void column_drop(struct draft *draft, struct column *column);

/* Adds the previous segment's facts of nodes, given each node's index now; with NULL, all others.
 */
void draft_recall(struct draft *draft, const uint32_t *nodes);

static inline struct node *draft_node(const struct draft *draft, uint32_t node)
{
    return (struct node *)draft->nodes.bytes + node;
}

/* JOB_NONE if the rank has none. */
static inline uint32_t draft_node_of(const struct draft *draft, pmix_rank_t rank)
{
    return rank < BUF_COUNT(draft->node_of, uint32_t)
               ? ((const uint32_t *)draft->node_of.bytes)[rank] - 1
               : JOB_NONE;
}

/* Nodes, by name and by id. Those that return a node give JOB_NONE for none, and after an error. */
uint32_t node_add(struct draft *draft, const char *name);
uint32_t node_named(const struct draft *draft, const char *name);
uint32_t node_with_id(const struct draft *draft, uint32_t id);
/* Finds or adds the node, and gives it whichever of the two it lacks. */
uint32_t node_for(struct draft *draft, const char *name, uint32_t id);
/* These leave a name or an id with the node that had it first. */
void node_set_name(struct draft *draft, uint32_t node, const char *name, enum origin origin);
void node_set_id(struct draft *draft, uint32_t node, uint32_t id);
/* Gives a node the names in a comma list. For JOB_NONE, returns the node that has one of them. */
uint32_t node_aliases(struct draft *draft, uint32_t node, const pmix_value_t *list,
                      enum origin origin);
/* Gives each node its position, and the job's own an id. */
void nodes_order(struct draft *draft);

#endif
