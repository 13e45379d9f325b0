/* Values are folded into runs as they come. Hosts give ranks in order, so a column seldom needs
 * sorting. */
#include "store/builder/columns.h"

#include "store/builder/attributes.h"

#include <stdlib.h>

struct builder_column *column_find(const struct job_builder *builder, const char *key)
{
    return map_get(&builder->column_index, key, strnlen(key, PMIX_MAX_KEYLEN));
}

struct builder_column *column_for(struct job_builder *builder, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct builder_column *column = column_find(builder, key);
    if (column)
        return column;

    column = builder_alloc(builder, 1, sizeof *column + key_size + 1);
    if (!column)
        return NULL;
    memcpy(column->key, key, key_size);
    if (!map_put(&builder->column_index, column->key, key_size, column)) {
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
        free(column);
        return NULL;
    }

    struct job_key name = job_key_of(column->key, key_size);
    column->key_size = key_size;
    column->rule = job_rule_of(&name);
    list_append(&builder->columns, &column->link);
    return column;
}

static struct job_run *last_run(const struct builder_column *column)
{
    if (column->runs.size == 0)
        return NULL;
    return (struct job_run *)(column->runs.bytes + column->runs.size) - 1;
}

/* Adds a run of one rank to the last run, if it is the next rank and has the next value. */
static inline bool extend(struct job_run *last, const struct job_run *run)
{
    uint32_t expected = last->value;

    if (run->ranks.first != last->ranks.first + last->ranks.count || run->ranks.count != 1 ||
        run->type != last->type)
        return false;
    if (run->type != PMIX_UNDEF) {
        if (last->ranks.count == 1)
            last->step = run->value - last->value;
        expected += last->ranks.count * last->step;
    }
    if (run->value != expected)
        return false;
    last->ranks.count++;
    return true;
}

void column_add_run(struct job_builder *builder, struct builder_column *column, struct job_run run)
{
    struct job_run *last = last_run(column);

    if (last && extend(last, &run))
        return;
    if (last && run.ranks.first < last->ranks.first + last->ranks.count)
        column->disordered = true;
    builder_append(builder, &column->runs, &run, sizeof run);
}

/* A value that is the same as the one before shares its bytes. */
static struct job_run encode(struct job_builder *builder, const struct builder_column *column,
                             const pmix_value_t *value)
{
    struct buf *values = &builder->values.buf;
    const struct job_run *last = last_run(column);
    size_t start = values->size;

    put_value(&builder->values, value);
    if (values->size > UINT32_MAX)
        writer_fail(&builder->values, PMIX_ERR_OUT_OF_RESOURCE);
    builder_fail(builder, builder->values.error, column->key, "has a value that cannot be stored");

    size_t size = values->size - start;
    if (last && last->type == PMIX_UNDEF && last->step == size && builder->error == PMIX_SUCCESS &&
        memcmp(values->bytes + last->value, values->bytes + start, size) == 0) {
        values->size = start;
        start = last->value;
    }
    return (struct job_run){.type = PMIX_UNDEF, .value = (uint32_t)start, .step = (uint32_t)size};
}

void column_add(struct job_builder *builder, struct builder_column *column, pmix_rank_t rank,
                const pmix_value_t *value)
{
    struct job_run run = {0};

    run.type = attribute_as_number(column->rule, value, &run.value);
    if (run.type == PMIX_UNDEF)
        run = encode(builder, column, value);
    run.ranks = (struct job_span){rank, 1};
    column_add_run(builder, column, run);
}

void column_sort(struct job_builder *builder, struct builder_column *column)
{
    if (!column->disordered)
        return;

    struct buf old = column->runs;
    const struct job_run *runs = (const struct job_run *)old.bytes;
    uint32_t *latest =
        builder_alloc(builder, builder->highest, sizeof *latest); /* 1 + a run's index */
    if (!latest)
        return;
    for (uint32_t i = 0; i < BUF_COUNT(old, struct job_run); i++) {
        for (uint32_t k = 0; k < runs[i].ranks.count; k++)
            latest[runs[i].ranks.first + k] = i + 1;
    }
    column->runs = (struct buf){0};
    for (uint32_t rank = 0; rank < builder->highest; rank++) {
        if (!latest[rank])
            continue;

        struct job_run run = runs[latest[rank] - 1];
        if (run.type != PMIX_UNDEF) {
            run.value += (rank - run.ranks.first) * run.step;
            run.step = 0;
        }
        run.ranks = (struct job_span){rank, 1};
        column_add_run(builder, column, run);
    }
    free(latest);
    buf_free(&old);
}

void column_drop(struct job_builder *builder, struct builder_column *column)
{
    if (!column)
        return;
    map_remove(&builder->column_index, column->key, column->key_size);
    list_remove(&column->link);
    buf_free(&column->runs);
    free(column);
}

void columns_free(struct job_builder *builder)
{
    struct list_walk walk = columns_walk(builder);

    for (struct builder_column *column; (column = list_walk_next(&walk));)
        column_drop(builder, column);
    map_free(&builder->column_index, NULL);
}
