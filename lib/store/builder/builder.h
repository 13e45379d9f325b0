/* A job's data while its segment is built. job_build takes it through these steps:
 *
 *   builder_collect   one walk over the host's infos, into attributes and columns
 *   builder_place     which nodes there are, and which rank is on which
 *   builder_complete  applications, and defaults for what the host left out
 *   builder_write     the segment's bytes
 *
 * A builder borrows the host's values. It remembers its first error, so steps need not check. */
#ifndef STORE_BUILDER_BUILDER_H
#define STORE_BUILDER_BUILDER_H

#include "base/list.h"
#include "base/map.h"
#include "store/job_keys.h"

/* Of two attributes with one name, that of the later origin wins. */
enum attribute_origin {
    FROM_US,
    FROM_SHARED,
    FROM_PREVIOUS,
    FROM_HOST
};

/* A subject of JOB_NONE means this node, the only application or the job's session. */
struct builder_attribute {
    struct list link;
    pmix_value_t value;
    enum attribute_origin origin;
    uint32_t key_size;
    uint32_t realm, subject; /* these and the key are its name in the map */
    char key[];
};

/* One key of many ranks. That of PMIX_HOSTNAME holds indexes into the builder's `hostnames`. */
struct builder_column {
    struct list link;
    struct buf runs; /* of struct job_run, whose offsets are into the builder's `values` */
    bool disordered;
    const struct job_rule *rule;
    size_t key_size;
    char key[];
};

struct builder_node {
    const char *name; /* or NULL */
    uint32_t id;      /* or JOB_NONE */
    uint32_t size;
    uint32_t position; /* its index in the segment */
};

/* A PMIX_NODE_INFO_ARRAY, which waits until the maps have been read. */
struct node_report {
    struct infos infos;
    enum attribute_origin origin;
    bool of_app;
};

struct job_builder {
    const struct job_source *source;
    pmix_status_t error;
    struct job_header header;

    struct list attributes, columns;
    struct map attribute_index, column_index;
    struct writer values;
    struct buf hostnames; /* of const char * */
    struct buf reports;   /* of struct node_report */
    uint32_t highest;     /* 1 + the highest rank that was mentioned */
    uint32_t described;   /* how many arrays of ranks there were */
    pmix_value_t *kept;   /* the previous segment's values, by the index of their attributes */

    struct buf nodes;    /* of struct builder_node */
    struct buf names;    /* the text of the node map */
    uint32_t listed;     /* how many of the first nodes came from a map */
    uint32_t here;       /* this node, or JOB_NONE */
    uint32_t was_here;   /* the same, by the previous registration */
    struct buf node_of;  /* of uint32_t: 1 + each rank's node, or 0 */
    struct buf app_runs; /* of struct job_app_run */
};

#define BUF_COUNT(buf, type) ((uint32_t)((buf).size / sizeof(type)))

void builder_collect(struct job_builder *builder);
void builder_place(struct job_builder *builder);
void builder_complete(struct job_builder *builder);
void builder_write(struct job_builder *builder, struct buf *out);

/* Keeps the error, and says why unless `reason` is NULL or an error came before. */
void builder_fail(struct job_builder *builder, pmix_status_t error, const char *subject,
                  const char *reason);
/* Returns whether the builder is still sound. */
bool builder_append(struct job_builder *builder, struct buf *buf, const void *item, size_t size);
/* As calloc, but a failure is kept. */
void *builder_alloc(struct job_builder *builder, size_t count, size_t size);
/* An id of a node, an application or a session; `otherwise` if the key holds none. */
uint32_t builder_id_in(struct infos infos, const char *key, uint32_t otherwise);

struct builder_attribute *attribute_find(const struct job_builder *builder, uint32_t realm,
                                         uint32_t subject, const char *key);
/* `otherwise` unless the attribute is there, and an integer from 0 to UINT32_MAX. */
uint32_t attribute_number(const struct job_builder *builder, uint32_t realm, uint32_t subject,
                          const char *key, uint32_t otherwise);
/* An integer is converted to the type that the Standard gives its key. */
void attribute_set(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key,
                   const pmix_value_t *value, enum attribute_origin origin);
/* Only if there is no such attribute yet, and the number is not JOB_NONE. */
void attribute_default(struct job_builder *builder, uint32_t realm, uint32_t subject,
                       const char *key, uint32_t number);
void attribute_drop(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key);
/* Gives the realm's attributes of JOB_NONE their subject. */
void attributes_settle(struct job_builder *builder, uint32_t realm, uint32_t subject);

struct builder_column *column_find(const struct job_builder *builder, const char *key);
/* Finds or adds. NULL after an error. */
struct builder_column *column_for(struct job_builder *builder, const char *key);
void column_add_run(struct job_builder *builder, struct builder_column *column, struct job_run run);
void column_add(struct job_builder *builder, struct builder_column *column, pmix_rank_t rank,
                const pmix_value_t *value);
/* Orders the runs by rank. Of two values for one rank, the later wins. */
void column_sort(struct job_builder *builder, struct builder_column *column);
/* Takes NULL. */
void column_drop(struct job_builder *builder, struct builder_column *column);

/* Adds the previous segment's attributes of nodes, given each node's index now; with NULL, all
 * others.
 */
void builder_recall(struct job_builder *builder, const uint32_t *nodes);

static inline struct builder_node *builder_node(const struct job_builder *builder, uint32_t node)
{
    return (struct builder_node *)builder->nodes.bytes + node;
}

/* JOB_NONE if the rank has none. */
static inline uint32_t builder_node_of(const struct job_builder *builder, pmix_rank_t rank)
{
    return rank < BUF_COUNT(builder->node_of, uint32_t)
               ? ((const uint32_t *)builder->node_of.bytes)[rank] - 1
               : JOB_NONE;
}

/* Nodes, by name and by id. Those that return a node give JOB_NONE for none, and after an error. */
uint32_t node_add(struct job_builder *builder, const char *name);
uint32_t node_named(const struct job_builder *builder, const char *name);
uint32_t node_with_id(const struct job_builder *builder, uint32_t id);
/* Finds or adds the node, and gives it whichever of the two it lacks. */
uint32_t node_for(struct job_builder *builder, const char *name, uint32_t id);
/* These leave a name or an id with the node that had it first. */
void node_set_name(struct job_builder *builder, uint32_t node, const char *name,
                   enum attribute_origin origin);
void node_set_id(struct job_builder *builder, uint32_t node, uint32_t id);
/* Gives a node the names in a comma list. For JOB_NONE, returns the node that has one of them. */
uint32_t node_aliases(struct job_builder *builder, uint32_t node, const pmix_value_t *list,
                      enum attribute_origin origin);
/* Gives each node its position, and the job's own an id. */
void nodes_order(struct job_builder *builder);

#endif
