/* The nodes of a builder, by name and by id. */
#ifndef STORE_BUILDER_NODES_H
#define STORE_BUILDER_NODES_H

#include "store/builder/builder.h"

struct builder_node {
    const char *name; /* or NULL */
    uint32_t id;      /* or JOB_NONE */
    uint32_t size;
    uint32_t position; /* its index in the segment */
};

static inline uint32_t builder_node_count(const struct job_builder *builder)
{
    return BUF_COUNT(builder->nodes, struct builder_node);
}

static inline struct builder_node *builder_node(const struct job_builder *builder, uint32_t node)
{
    return (struct builder_node *)builder->nodes.bytes + node;
}

/* JOB_NONE if the rank has none. */
static inline uint32_t builder_node_of(const struct job_builder *builder, pmix_rank_t rank)
{
    if (rank >= BUF_COUNT(builder->node_of, uint32_t))
        return JOB_NONE;
    return ((const uint32_t *)builder->node_of.bytes)[rank] - 1; /* 0 wraps to JOB_NONE */
}

/* Those that return a node give JOB_NONE for none, and after an error. */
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
