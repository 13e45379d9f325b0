/* The columns of a builder: for each key, the ranks' own values. */
#ifndef STORE_BUILDER_COLUMNS_H
#define STORE_BUILDER_COLUMNS_H

#include "store/builder/builder.h"

/* One key of many ranks. That of PMIX_HOSTNAME holds indexes into the builder's `hostnames`. */
struct builder_column {
    struct list link;
    struct buf runs; /* of struct job_run, whose offsets are into the builder's `values` */
    bool disordered;
    const struct job_rule *rule;
    size_t key_size;
    char key[];
};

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
void columns_free(struct job_builder *builder);

static inline struct list_walk columns_walk(const struct job_builder *builder)
{
    return LIST_WALK(&builder->columns, struct builder_column, link);
}

static inline uint32_t column_run_count(const struct builder_column *column)
{
    return BUF_COUNT(column->runs, struct job_run);
}

static inline const struct job_run *column_run(const struct builder_column *column, uint32_t index)
{
    return (const struct job_run *)column->runs.bytes + index;
}

struct column_cursor {
    uint32_t run, offset;
    uint32_t rank, value; /* the cell at hand */
};

/* Walks the integers of a column, which may be NULL, from a cursor of all zeros. */
static inline bool column_next_cell(const struct builder_column *column, struct column_cursor *at)
{
    if (!column)
        return false;
    while (at->run < column_run_count(column)) {
        const struct job_run *run = column_run(column, at->run);

        if (run->type != PMIX_UNDEF && at->offset < run->ranks.count) {
            at->rank = run->ranks.first + at->offset;
            at->value = run->value + at->offset * run->step;
            at->offset++;
            return true;
        }
        at->run++;
        at->offset = 0;
    }
    return false;
}

#endif
