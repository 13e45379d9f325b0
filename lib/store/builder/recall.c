/* A later registration adds to an earlier one. Only what the host gave is taken over: defaults are
 * worked out again. */
#include "store/builder/recall.h"

#include "store/builder/attributes.h"
#include "store/builder/columns.h"
#include "store/builder/nodes.h"

#include <stdlib.h>

static void recall_column(struct job_builder *builder, const struct job_attribute *attribute)
{
    const struct segment *previous = builder->source->previous;
    struct builder_column *column = column_for(builder, job_text(previous, attribute->key));

    for (uint32_t i = 0; column && i < attribute->size; i++) {
        struct job_run run =
            *(const struct job_run *)job_item(previous, TABLE_RUNS, attribute->value + i);

        if (run.type == PMIX_UNDEF) {
            builder_append(builder, &builder->values.buf, previous->bytes + run.value, run.step);
            run.value = (uint32_t)(builder->values.buf.size - run.step);
        }
        if (run.ranks.first + run.ranks.count > builder->highest)
            builder->highest = run.ranks.first + run.ranks.count;
        column_add_run(builder, column, run);
    }
}

/* Sets the previous segment's attribute with that index, for its subject as that is known now. */
static void recall_attribute(struct job_builder *builder, uint32_t index, uint32_t subject)
{
    const struct segment *previous = builder->source->previous;
    const struct job_attribute *old = job_item(previous, TABLE_ATTRIBUTES, index);
    pmix_value_t *value = &builder->kept[index];

    builder_fail(builder, job_value(previous, old->type, old->value, old->size, value), NULL, NULL);
    attribute_set(builder, old->realm, subject, job_text(previous, old->key), value, FROM_PREVIOUS);
}

void recall_job(struct job_builder *builder)
{
    const struct segment *previous = builder->source->previous;

    if (!previous)
        return;

    uint32_t count = job_count(previous, TABLE_ATTRIBUTES);
    builder->kept = builder_alloc(builder, count, sizeof *builder->kept);
    for (uint32_t i = 0; i < count && builder->error == PMIX_SUCCESS; i++) {
        const struct job_attribute *old = job_item(previous, TABLE_ATTRIBUTES, i);

        if (old->realm == REALM_COLUMN)
            recall_column(builder, old);
        else if (old->given && old->realm < REALM_COLUMN && old->realm != REALM_NODE)
            recall_attribute(builder, i, old->subject);
    }
}

static void recall_attributes_of_nodes(struct job_builder *builder, const uint32_t *nodes)
{
    const struct segment *previous = builder->source->previous;
    uint32_t count = job_count(previous, TABLE_ATTRIBUTES);

    for (uint32_t i = 0; i < count && builder->error == PMIX_SUCCESS; i++) {
        const struct job_attribute *old = job_item(previous, TABLE_ATTRIBUTES, i);

        if (!old->given)
            continue;
        if (old->realm == REALM_NAME)
            node_set_name(builder, nodes[old->value], job_text(previous, old->key), FROM_PREVIOUS);
        else if (old->realm == REALM_NODE)
            recall_attribute(builder, i, nodes[old->subject]);
    }
}

/* With `remapped`, a new node map may have listed the node already. Returns its index now. */
static uint32_t recall_node(struct job_builder *builder, uint32_t index, bool remapped)
{
    const struct segment *previous = builder->source->previous;
    const struct job_node *old = job_item(previous, TABLE_NODES, index);
    const char *name = job_node_name(previous, index);
    struct job_key none = job_key_of("", 0);
    uint32_t given_id = JOB_NONE;
    uint32_t node;

    if (job_attribute(previous, REALM_NODEID, old->id, &none))
        given_id = old->id;
    if (!remapped)
        node = node_add(builder, name);
    else if (name)
        node = node_for(builder, name, given_id);
    else
        node = node_for(builder, NULL, old->id);
    node_set_id(builder, node, given_id);
    return node;
}

uint32_t *recall_nodes(struct job_builder *builder)
{
    const struct segment *previous = builder->source->previous;
    bool remapped = builder->listed > 0;

    if (!previous)
        return NULL;

    uint32_t count = job_count(previous, TABLE_NODES);
    uint32_t *nodes = builder_alloc(builder, count, sizeof *nodes);
    if (!nodes)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = recall_node(builder, i, remapped);
    if (builder->error != PMIX_SUCCESS) {
        free(nodes);
        return NULL;
    }
    if (!remapped && job_header(previous)->all_nodes) {
        builder->listed = job_node_count(previous);
        builder->header.all_nodes = true;
    }
    if (!builder->source->foreign)
        builder->was_here = nodes[job_header(previous)->this_node];
    recall_attributes_of_nodes(builder, nodes);
    return nodes;
}
