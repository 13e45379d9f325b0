/* The nodes of a draft. Hosts speak of one node by its short name, its full name, an alias or its
 * id, in any letter case, and all of these must meet. */
#include "store/draft.h"

#include "base/limits.h"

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

static uint32_t node_spelt(const struct draft *draft, const char *name)
{
    char brief[LIMIT_NODE_NAME + 1];
    uint32_t node = fact_number(draft, REALM_NAME, 0, name, JOB_NONE);

    if (node != JOB_NONE)
        return node;
    return shorten(name, brief) ? fact_number(draft, REALM_NAME, 0, brief, JOB_NONE)
                                : fact_number(draft, REALM_SHORT_NAME, 0, name, JOB_NONE);
}

uint32_t node_named(const struct draft *draft, const char *name)
{
    char folded[LIMIT_NODE_NAME + 1];

    if (!name)
        return JOB_NONE;

    uint32_t node = node_spelt(draft, name);
    if (node == JOB_NONE && job_fold_name(name, folded))
        node = node_spelt(draft, folded);
    return node;
}

uint32_t node_with_id(const struct draft *draft, uint32_t id)
{
    bool is_index = id < draft->listed && draft_node(draft, id)->id == JOB_NONE;

    return fact_number(draft, REALM_NODEID, id, "", is_index ? id : JOB_NONE);
}

static void add_spelling(struct draft *draft, uint32_t node, const char *name, enum origin origin)
{
    char brief[LIMIT_NODE_NAME + 1];
    pmix_value_t index = job_number(PMIX_UINT32, node);

    if (strlen(name) > LIMIT_NODE_NAME)
        draft_fail(draft, PMIX_ERR_OUT_OF_RESOURCE, "a node's name", "is past the limit on length");
    if (!fact_find(draft, REALM_NAME, 0, name))
        fact_set(draft, REALM_NAME, 0, name, &index, origin);
    if (shorten(name, brief))
        fact_default(draft, REALM_SHORT_NAME, 0, brief, node);
}

static void add_name(struct draft *draft, uint32_t node, const char *name, enum origin origin)
{
    char folded[LIMIT_NODE_NAME + 1];

    add_spelling(draft, node, name, origin);
    if (job_fold_name(name, folded))
        add_spelling(draft, node, folded, FROM_US);
}

void node_set_name(struct draft *draft, uint32_t node, const char *name, enum origin origin)
{
    if (node == JOB_NONE || !name || !*name)
        return;
    if (!draft_node(draft, node)->name)
        draft_node(draft, node)->name = name;
    add_name(draft, node, name, origin);
}

void node_set_id(struct draft *draft, uint32_t node, uint32_t id)
{
    if (node == JOB_NONE || id == JOB_NONE || draft_node(draft, node)->id != JOB_NONE ||
        fact_find(draft, REALM_NODEID, id, ""))
        return;
    draft_node(draft, node)->id = id;
    fact_default(draft, REALM_NODEID, id, "", node);
}

uint32_t node_add(struct draft *draft, const char *name)
{
    uint32_t node = BUF_COUNT(draft->nodes, struct node);

    if (node == LIMIT_NODES)
        draft_fail(draft, PMIX_ERR_OUT_OF_RESOURCE, "the job", "is past the limit on nodes");
    if (!draft_append(draft, &draft->nodes, &(struct node){.id = JOB_NONE}, sizeof(struct node)))
        return JOB_NONE;
    node_set_name(draft, node, name, FROM_US);
    return node;
}

uint32_t node_for(struct draft *draft, const char *name, uint32_t id)
{
    uint32_t node = node_named(draft, name);

    if (node == JOB_NONE) {
        node = node_with_id(draft, id);
        if (node == JOB_NONE || (name && draft_node(draft, node)->name))
            node = node_add(draft, NULL);
        node_set_name(draft, node, name, FROM_US);
    }
    node_set_id(draft, node, id);
    return node;
}

uint32_t node_aliases(struct draft *draft, uint32_t node, const pmix_value_t *list,
                      enum origin origin)
{
    const char *at = list && list->type == PMIX_STRING ? list->data.string : NULL;

    while (at && *at) {
        char name[LIMIT_NODE_NAME + 1];
        size_t size = strcspn(at, ",");

        if (size > 0 && size < sizeof name) {
            snprintf(name, sizeof name, "%.*s", (int)size, at);
            if (node != JOB_NONE)
                add_name(draft, node, name, origin);
            else if (node_named(draft, name) != JOB_NONE)
                return node_named(draft, name);
        }
        at += size + (at[size] == ',');
    }
    return node;
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* A node's index is its id, unless the host gave that to another. */
static void number_nodes(struct draft *draft)
{
    uint32_t spare = draft->header.node_count;

    for (uint32_t i = 0; i < BUF_COUNT(draft->nodes, struct node) && !draft->error; i++) {
        struct node *node = draft_node(draft, i);

        if (node->id != JOB_NONE || node->position >= draft->header.node_count)
            continue;
        if (!fact_find(draft, REALM_NODEID, node->position, ""))
            node->id = node->position;
        while (node->id == JOB_NONE)
            node_set_id(draft, i, spare++);
    }
}

/* First the map's nodes, then others that have ranks, by id, and then the rest. */
void nodes_order(struct draft *draft)
{
    uint32_t count = BUF_COUNT(draft->nodes, struct node), next = 0;
    struct buf others = {0};

    for (uint32_t i = 0; i < count; i++) {
        uint64_t id_and_index = (uint64_t)draft_node(draft, i)->id << 32 | i;

        if (i < draft->listed)
            draft_node(draft, i)->position = next++;
        else if (draft_node(draft, i)->size > 0)
            draft_append(draft, &others, &id_and_index, sizeof id_and_index);
    }
    if (others.size > 0)
        qsort(others.bytes, BUF_COUNT(others, uint64_t), sizeof(uint64_t), compare_numbers);
    for (uint32_t i = 0; i < BUF_COUNT(others, uint64_t); i++)
        draft_node(draft, (uint32_t)((uint64_t *)others.bytes)[i])->position = next++;
    buf_free(&others);
    draft->header.node_count = next;
    for (uint32_t i = draft->listed; i < count; i++) {
        if (draft_node(draft, i)->size == 0)
            draft_node(draft, i)->position = next++;
    }
    number_nodes(draft);
}
