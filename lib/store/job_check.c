/* Checks a job segment that another process has made: its header before any look-up, and the rest
 * before a build takes it over. */
#include "store/job_keys.h"

const uint32_t job_item_sizes[TABLE_COUNT] = {
    [TABLE_NODES] = sizeof(struct job_node),
    [TABLE_CYCLIC_RUNS] = sizeof(struct job_cyclic_run),
    [TABLE_SHARES] = sizeof(struct job_node_share),
    [TABLE_SHARES_BY_NODE] = sizeof(uint32_t),
    [TABLE_APP_RUNS] = sizeof(struct job_app_run),
    [TABLE_RUNS] = sizeof(struct job_run),
    [TABLE_ATTRIBUTES] = sizeof(struct job_attribute),
    [TABLE_SLOTS] = sizeof(uint32_t),
};

/* No rank is this high. */
static uint32_t rank_bound(const struct job_header *header)
{
    if (header->extent == 0)
        return LIMIT_RANKS;
    return header->extent;
}

static bool table_valid(const struct segment *job, enum job_table table)
{
    const struct job_table_place *place = &job_header(job)->tables[table];

    if (place->offset % sizeof(uint32_t) != 0 || place->item_size % sizeof(uint32_t) != 0)
        return false;
    if (place->item_size < job_item_sizes[table])
        return false;
    return place->offset + (uint64_t)place->count * place->item_size <= job->size;
}

bool job_segment_valid(const struct segment *job)
{
    const struct job_header *header = job_header(job);

    if (job->size < sizeof *header || job->bytes[job->size - 1] != '\0')
        return false;
    if (header->magic != JOB_MAGIC || header->version != JOB_VERSION ||
        header->header_size < sizeof *header)
        return false;
    if (header->size > header->extent || header->extent > LIMIT_RANKS)
        return false;
    if (header->placed > rank_bound(header) || header->node_count > job_count(job, TABLE_NODES))
        return false;
    for (enum job_table table = 0; table < TABLE_COUNT; table++) {
        if (!table_valid(job, table))
            return false;
    }
    return true;
}

static bool value_sound(const struct segment *job, const struct job_run *run)
{
    if (job_is_number(run->type))
        return true;
    return run->type == PMIX_UNDEF && run->step > 0 &&
           (uint64_t)run->value + run->step <= job->size;
}

/* Columns follow one another in their table: `next` is where this one must start. */
static bool column_sound(const struct segment *job, const struct job_attribute *column,
                         uint32_t *next)
{
    uint64_t end = 0;

    if (column->value != *next || strcmp(job_text(job, column->key), PMIX_HOSTNAME) == 0)
        return false;
    for (uint32_t i = 0; i < column->size; i++) {
        const struct job_run *run = job_item(job, TABLE_RUNS, (*next)++);

        if (!run || run->ranks.first < end || !value_sound(job, run))
            return false;
        end = (uint64_t)run->ranks.first + run->ranks.count;
    }
    return end <= LIMIT_RANKS;
}

bool job_segment_sound(const struct segment *job)
{
    const struct job_header *header = job_header(job);
    uint32_t extent = rank_bound(header);
    uint32_t nodes = job_count(job, TABLE_NODES), next_run = 0, placed = 0;
    const struct job_attribute *attribute;

    for (uint32_t i = 0; (attribute = job_item(job, TABLE_ATTRIBUTES, i)); i++) {
        if ((attribute->realm == REALM_NODE && attribute->subject >= nodes) ||
            (attribute->realm == REALM_NAME && attribute->value >= nodes) ||
            (attribute->realm == REALM_COLUMN && !column_sound(job, attribute, &next_run)))
            return false;
    }
    for (uint32_t node = 0; node < job_node_count(job); node++) {
        const struct job_node *item = job_item(job, TABLE_NODES, node);

        for (uint32_t i = 0; i < item->size; i++) {
            if (++placed > header->placed || job_node_rank(job, node, i) >= extent)
                return false;
        }
    }
    return header->this_node < nodes;
}
