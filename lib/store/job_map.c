/* Finds attributes, nodes and ranks in a job's segment. The bytes may be another process's, so each
 * index is checked as it is followed. */
#include "store/job_keys.h"

#include "base/limits.h"

const struct job_attribute *job_attribute(const struct segment *job, uint32_t realm,
                                          uint32_t subject, const struct job_key *key)
{
    uint32_t slots = job_count(job, TABLE_SLOTS);
    uint32_t at = job_first_slot(key, realm, subject, slots);

    for (uint32_t left = slots; left > 0; left--) {
        const uint32_t *slot = job_item(job, TABLE_SLOTS, at);
        if (!slot)
            break;

        const struct job_attribute *attribute = job_item(job, TABLE_ATTRIBUTES, *slot - 1);
        if (!attribute) /* an empty slot holds 0, so its index is past the table */
            break;
        if (attribute->realm == realm && attribute->subject == subject &&
            attribute->key_size == key->size && (uint64_t)attribute->key + key->size <= job->size &&
            memcmp(job->bytes + attribute->key, key->text, key->size) == 0)
            return attribute;
        at = job_next_slot(at, slots);
    }
    return NULL;
}

const void *job_span_of(const struct segment *job, enum job_table table, uint32_t first,
                        uint32_t count, pmix_rank_t rank)
{
    while (count > 0) {
        uint32_t half = count / 2;
        const struct job_span *span = job_item(job, table, first + half);

        if (!span || rank < span->first) {
            count = half;
        } else if (rank - span->first < span->count) {
            return span;
        } else {
            first += half + 1;
            count -= half + 1;
        }
    }
    return NULL;
}

/* `index` is the rank's place in the share. */
static const struct job_node_share *share_of(const struct segment *job, pmix_rank_t rank,
                                             uint32_t *index)
{
    const struct job_cyclic_run *run =
        job_span_of(job, TABLE_CYCLIC_RUNS, 0, job_count(job, TABLE_CYCLIC_RUNS), rank);
    if (!run || run->block == 0 || run->shares == 0)
        return NULL;

    uint32_t offset = rank - run->ranks.first;
    uint32_t turn = offset / run->block;
    *index = turn / run->shares * run->block + offset % run->block;
    return job_item(job, TABLE_SHARES, run->first_share + turn % run->shares);
}

uint32_t job_local_rank(const struct segment *job, pmix_rank_t rank)
{
    uint32_t index = 0;
    const struct job_node_share *share = share_of(job, rank, &index);

    if (!share)
        return JOB_NONE;
    return share->first_local_rank + index;
}

static uint32_t if_of_job(const struct segment *job, uint32_t node)
{
    if (node >= job_node_count(job))
        return JOB_NONE;
    return node;
}

uint32_t job_node_of(const struct segment *job, pmix_rank_t rank)
{
    uint32_t index = 0;
    const struct job_node_share *share = share_of(job, rank, &index);

    if (!share)
        return JOB_NONE;
    return if_of_job(job, share->node);
}

uint32_t job_size(const struct segment *job)
{
    return job_header(job)->size;
}

uint32_t job_node_count(const struct segment *job)
{
    return job_header(job)->node_count;
}

uint32_t job_this_node(const struct segment *job)
{
    return if_of_job(job, job_header(job)->this_node);
}

size_t job_short_name(const char *name)
{
    bool is_address = name[strspn(name, "0123456789.")] == '\0';

    if (is_address)
        return strlen(name);
    return strcspn(name, ".");
}

bool job_fold_name(const char *name, char folded[LIMIT_NODE_NAME + 1])
{
    static const char blanks[] = " \t\r\n";
    const char *start = name + strspn(name, blanks);
    size_t size = strlen(start);

    while (size > 0 && strchr(blanks, start[size - 1]))
        size--;
    if (size > 0 && start[size - 1] == '.')
        size--;
    if (size > LIMIT_NODE_NAME)
        return false;

    /* Not by tolower, which follows the program's locale. */
    for (size_t i = 0; i < size; i++) {
        folded[i] = start[i];
        if (start[i] >= 'A' && start[i] <= 'Z')
            folded[i] = (char)(start[i] - 'A' + 'a');
    }
    folded[size] = '\0';
    return strcmp(name, folded) != 0;
}

static uint32_t node_spelt(const struct segment *job, const char *name)
{
    struct job_key full = job_key_of(name, strlen(name));
    const struct job_attribute *attribute = job_attribute(job, REALM_NAME, 0, &full);

    if (!attribute) {
        struct job_key brief = job_key_of(name, job_short_name(name));

        if (brief.size < full.size)
            attribute = job_attribute(job, REALM_NAME, 0, &brief);
        else
            attribute = job_attribute(job, REALM_SHORT_NAME, 0, &brief);
    }
    if (!attribute)
        return JOB_NONE;
    return attribute->value;
}

uint32_t job_any_node_named(const struct segment *job, const char *name)
{
    char folded[LIMIT_NODE_NAME + 1];
    uint32_t node = node_spelt(job, name);

    if (node == JOB_NONE && job_fold_name(name, folded))
        node = node_spelt(job, folded);
    return node;
}

uint32_t job_node_named(const struct segment *job, const char *name)
{
    if (!name)
        return JOB_NONE;
    return if_of_job(job, job_any_node_named(job, name));
}

uint32_t job_node_with_id(const struct segment *job, uint32_t id)
{
    const struct job_node *node = job_item(job, TABLE_NODES, id);
    if (node && node->id == id)
        return id;

    struct job_key none = job_key_of("", 0);
    const struct job_attribute *attribute = job_attribute(job, REALM_NODEID, id, &none);
    if (!attribute)
        return JOB_NONE;
    return attribute->value;
}

const char *job_node_name(const struct segment *job, uint32_t node)
{
    const struct job_node *item = job_item(job, TABLE_NODES, node);

    if (!item || !item->name)
        return NULL;
    return job_text(job, item->name);
}

uint32_t job_node_size(const struct segment *job, uint32_t node)
{
    const struct job_node *item = job_item(job, TABLE_NODES, node);

    if (!item || item->size > job_header(job)->placed)
        return 0;
    return item->size;
}

/* The index of the node's last share that starts at or below the local rank. */
static uint32_t share_with(const struct segment *job, const struct job_node *node, uint32_t local)
{
    uint32_t found = JOB_NONE;

    for (uint32_t low = 0, high = node->shares; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint32_t *index = job_item(job, TABLE_SHARES_BY_NODE, node->first_share + middle);
        const struct job_node_share *share = NULL;

        if (index)
            share = job_item(job, TABLE_SHARES, *index);
        if (share && share->first_local_rank <= local) {
            found = *index;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

pmix_rank_t job_node_rank(const struct segment *job, uint32_t node, uint32_t index)
{
    const struct job_node *item = job_item(job, TABLE_NODES, node);
    if (!item || index >= item->size)
        return PMIX_RANK_UNDEF;

    uint32_t at = share_with(job, item, index);
    const struct job_node_share *share = job_item(job, TABLE_SHARES, at);
    if (!share)
        return PMIX_RANK_UNDEF;

    const struct job_cyclic_run *run = job_item(job, TABLE_CYCLIC_RUNS, share->run);
    if (!run || run->block == 0)
        return PMIX_RANK_UNDEF;

    index -= share->first_local_rank;
    uint32_t turn = index / run->block * run->shares + (at - run->first_share);
    return run->ranks.first + turn * run->block + index % run->block;
}
