/* Hosts speak of one node by its short name, its full name, an alias or its
 * id, in any letter case, and all of these must meet. */
#include "store/builder/nodes.h"

#include "base/limits.h"
#include "store/builder/attributes.h"

#include <stdio.h>
#include <stdlib.h>

/* Returns whether the name has a domain, and only then fills `brief`. */
static bool shorten(const char *name, char brief[LIMIT_NODE_NAME + 1])
{
    size_t size = job_short_name(name);

    if (!name[size] || size > LIMIT_NODE_NAME)
        return false;
    memcpy(brief, name, size);
    brief[size] = '\0';
    return true;
}

static uint32_t node_spelt(const struct job_builder *builder, const char *name)
{
    char brief[LIMIT_NODE_NAME + 1];
    uint32_t node = attribute_number(builder, REALM_NAME, 0, name, JOB_NONE);

    if (node != JOB_NONE)
        return node;
    if (shorten(name, brief))
        return attribute_number(builder, REALM_NAME, 0, brief, JOB_NONE);
    return attribute_number(builder, REALM_SHORT_NAME, 0, name, JOB_NONE);
}

uint32_t node_named(const struct job_builder *builder, const char *name)
{
    char folded[LIMIT_NODE_NAME + 1];

    if (!name)
        return JOB_NONE;

    uint32_t node = node_spelt(builder, name);
    if (node == JOB_NONE && job_fold_name(name, folded))
        node = node_spelt(builder, folded);
    return node;
}

uint32_t node_with_id(const struct job_builder *builder, uint32_t id)
{
    uint32_t node = JOB_NONE;

    /* A node of the map that has no id of its own goes by its index. */
    if (id < builder->listed && builder_node(builder, id)->id == JOB_NONE)
        node = id;
    return attribute_number(builder, REALM_NODEID, id, "", node);
}

static void add_spelling(struct job_builder *builder, uint32_t node, const char *name,
                         enum attribute_origin origin)
{
    char brief[LIMIT_NODE_NAME + 1];
    pmix_value_t index = job_number(PMIX_UINT32, node);

    if (strlen(name) > LIMIT_NODE_NAME)
        builder_fail(builder, PMIX_ERR_OUT_OF_RESOURCE, "a node's name",
                     "is past the limit on length");
    if (!attribute_find(builder, REALM_NAME, 0, name))
        attribute_set(builder, REALM_NAME, 0, name, &index, origin);
    if (shorten(name, brief))
        attribute_default(builder, REALM_SHORT_NAME, 0, brief, node);
}

static void add_name(struct job_builder *builder, uint32_t node, const char *name,
                     enum attribute_origin origin)
{
    char folded[LIMIT_NODE_NAME + 1];

    add_spelling(builder, node, name, origin);
    if (job_fold_name(name, folded))
        add_spelling(builder, node, folded, FROM_US);
}

void node_set_name(struct job_builder *builder, uint32_t node, const char *name,
                   enum attribute_origin origin)
{
    if (node == JOB_NONE || !name || !*name)
        return;
    if (!builder_node(builder, node)->name)
        builder_node(builder, node)->name = name;
    add_name(builder, node, name, origin);
}

void node_set_id(struct job_builder *builder, uint32_t node, uint32_t id)
{
    if (node == JOB_NONE || id == JOB_NONE || builder_node(builder, node)->id != JOB_NONE ||
        attribute_find(builder, REALM_NODEID, id, ""))
        return;
    builder_node(builder, node)->id = id;
    attribute_default(builder, REALM_NODEID, id, "", node);
}

uint32_t node_add(struct job_builder *builder, const char *name)
{
    uint32_t node = builder_node_count(builder);

    if (node == LIMIT_NODES)
        builder_fail(builder, PMIX_ERR_OUT_OF_RESOURCE, "the job", "is past the limit on nodes");
    if (!builder_append(builder, &builder->nodes, &(struct builder_node){.id = JOB_NONE},
                        sizeof(struct builder_node)))
        return JOB_NONE;
    node_set_name(builder, node, name, FROM_US);
    return node;
}

uint32_t node_for(struct job_builder *builder, const char *name, uint32_t id)
{
    uint32_t node = node_named(builder, name);

    if (node == JOB_NONE) {
        node = node_with_id(builder, id);
        if (node == JOB_NONE || (name && builder_node(builder, node)->name))
            node = node_add(builder, NULL);
        node_set_name(builder, node, name, FROM_US);
    }
    node_set_id(builder, node, id);
    return node;
}

uint32_t node_aliases(struct job_builder *builder, uint32_t node, const pmix_value_t *list,
                      enum attribute_origin origin)
{
    if (!list || list->type != PMIX_STRING || !list->data.string)
        return node;
    for (const char *at = list->data.string; *at;) {
        char name[LIMIT_NODE_NAME + 1];
        size_t size = strcspn(at, ",");

        if (size > 0 && size < sizeof name) {
            snprintf(name, sizeof name, "%.*s", (int)size, at);
            if (node != JOB_NONE)
                add_name(builder, node, name, origin);
            else if (node_named(builder, name) != JOB_NONE)
                return node_named(builder, name);
        }
        at += size;
        if (*at == ',')
            at++;
    }
    return node;
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* A node's index is its id, unless the host gave that to another. */
static void number_nodes(struct job_builder *builder)
{
    uint32_t spare = builder->header.node_count;

    for (uint32_t i = 0; i < builder_node_count(builder) && !builder->error; i++) {
        struct builder_node *node = builder_node(builder, i);

        if (node->id != JOB_NONE || node->position >= builder->header.node_count)
            continue;
        if (!attribute_find(builder, REALM_NODEID, node->position, ""))
            node->id = node->position;
        while (node->id == JOB_NONE)
            node_set_id(builder, i, spare++);
    }
}

/* First the map's nodes, then others that have ranks, by id, and then the rest. */
void nodes_order(struct job_builder *builder)
{
    uint32_t count = builder_node_count(builder), next = 0;
    struct buf others = {0};

    for (uint32_t i = 0; i < count; i++) {
        uint64_t id_and_index = (uint64_t)builder_node(builder, i)->id << 32 | i;

        if (i < builder->listed)
            builder_node(builder, i)->position = next++;
        else if (builder_node(builder, i)->size > 0)
            builder_append(builder, &others, &id_and_index, sizeof id_and_index);
    }
    if (others.size > 0)
        qsort(others.bytes, BUF_COUNT(others, uint64_t), sizeof(uint64_t), compare_numbers);
    for (uint32_t i = 0; i < BUF_COUNT(others, uint64_t); i++)
        builder_node(builder, (uint32_t)((uint64_t *)others.bytes)[i])->position = next++;
    buf_free(&others);
    builder->header.node_count = next;
    for (uint32_t i = builder->listed; i < count; i++) {
        if (builder_node(builder, i)->size == 0)
            builder_node(builder, i)->position = next++;
    }
    number_nodes(builder);
}
