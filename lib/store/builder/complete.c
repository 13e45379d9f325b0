/* Works out the job's size and its applications, and adds the defaults that are cheaper to store
 * than to derive. */
#include "store/builder/complete.h"

#include "base/limits.h"
#include "store/builder/attributes.h"
#include "store/builder/columns.h"
#include "store/builder/nodes.h"

#include <stdlib.h>

#define COUNTED "counted" /* a scratch key: an application's ranks so far */

static struct job_app_run *app_run_at(const struct job_builder *builder, uint32_t index)
{
    return (struct job_app_run *)builder->app_runs.bytes + index;
}

static uint32_t app_run_count(const struct job_builder *builder)
{
    return BUF_COUNT(builder->app_runs, struct job_app_run);
}

static void add_app_run(struct job_builder *builder, uint32_t app, uint32_t first, uint32_t count)
{
    struct job_app_run run = {{first, count}, app, 0};

    if (count == 0)
        return;
    if (app_run_count(builder) > 0) {
        struct job_app_run *last = app_run_at(builder, app_run_count(builder) - 1);

        if (last->app == app && last->ranks.first + last->ranks.count == first) {
            last->ranks.count += count;
            return;
        }
    }
    builder_append(builder, &builder->app_runs, &run, sizeof run);
}

static int by_app(const void *left, const void *right)
{
    const struct job_app_run *a = left, *b = right;

    return (a->app > b->app) - (a->app < b->app);
}

static int by_rank(const void *left, const void *right)
{
    const struct job_app_run *a = left, *b = right;

    return (a->ranks.first > b->ranks.first) - (a->ranks.first < b->ranks.first);
}

/* An application starts at its leader, or else where the one before it ends. Returns the end. */
static uint32_t app_runs_from_arrays(struct job_builder *builder)
{
    uint64_t next = 0, end = 0;

    struct list_walk walk = attributes_walk(builder);
    for (const struct builder_attribute *attribute; (attribute = list_walk_next(&walk));) {
        if (attribute->realm == REALM_APP && attribute->subject != JOB_NONE &&
            strcmp(attribute->key, PMIX_APP_SIZE) == 0)
            add_app_run(builder, attribute->subject, 0,
                        attribute_number(builder, REALM_APP, attribute->subject, PMIX_APP_SIZE, 0));
    }
    if (builder->app_runs.size == 0)
        return 0;
    qsort(builder->app_runs.bytes, app_run_count(builder), sizeof(struct job_app_run), by_app);
    for (uint32_t i = 0; i < app_run_count(builder); i++) {
        struct job_app_run *run = app_run_at(builder, i);

        run->ranks.first =
            attribute_number(builder, REALM_APP, run->app, PMIX_APPLDR, (uint32_t)next);
        next = (uint64_t)run->ranks.first + run->ranks.count;
        if (next > end)
            end = next;
    }
    if (end > LIMIT_RANKS)
        builder_fail(builder, PMIX_ERR_OUT_OF_RESOURCE, PMIX_APP_SIZE,
                     "is past the limit on ranks");
    qsort(builder->app_runs.bytes, app_run_count(builder), sizeof(struct job_app_run), by_rank);
    return (uint32_t)end;
}

static uint32_t ranks_in(const struct builder_column *column)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < column_run_count(column); i++)
        count += column_run(column, i)->ranks.count;
    return count;
}

/* Returns whether they are of more than one application. */
static bool app_runs_from_column(struct job_builder *builder, const struct builder_column *column)
{
    builder->app_runs.size = 0;
    for (uint32_t i = 0; i < column_run_count(column); i++) {
        const struct job_run *run = column_run(column, i);

        if (run->type == PMIX_UNDEF)
            continue;
        if (run->step == 0) {
            add_app_run(builder, run->value, run->ranks.first, run->ranks.count);
            continue;
        }
        for (uint32_t k = 0; k < run->ranks.count; k++)
            add_app_run(builder, run->value + k * run->step, run->ranks.first + k, 1);
    }
    for (uint32_t i = 1; i < app_run_count(builder); i++) {
        if (app_run_at(builder, i)->app != app_run_at(builder, 0)->app)
            return true;
    }
    return false;
}

static void find_app_runs(struct job_builder *builder)
{
    const struct builder_column *column = column_find(builder, PMIX_APPNUM);
    uint32_t extent = builder->header.extent;
    uint32_t app = attribute_number(builder, REALM_JOB, 0, PMIX_APPNUM, 0);

    if (column && (builder->app_runs.size == 0 || ranks_in(column) >= extent)) {
        if (app_runs_from_column(builder, column))
            return;
        if (builder->app_runs.size > 0)
            app = app_run_at(builder, 0)->app;
        builder->app_runs.size = 0;
    }
    if (builder->app_runs.size > 0)
        return;
    if (extent == 0)
        extent = LIMIT_RANKS; /* whatever its size turns out to be */
    add_app_run(builder, app, 0, extent);
    if (!column)
        attributes_settle(builder, REALM_APP, app);
}

/* PMIX_MAX_PROCS and PMIX_NUM_SLOTS are two names for one number, which is returned. */
static uint32_t default_slots(struct job_builder *builder, uint32_t realm, uint32_t subject,
                              uint32_t size)
{
    size = attribute_number(builder, realm, subject, PMIX_NUM_SLOTS, size);
    size = attribute_number(builder, realm, subject, PMIX_MAX_PROCS, size);
    attribute_default(builder, realm, subject, PMIX_MAX_PROCS, size);
    attribute_default(builder, realm, subject, PMIX_NUM_SLOTS, size);
    return size;
}

static void complete_apps(struct job_builder *builder)
{
    uint32_t apps = 0;

    /* Outside any array, mpirun gives each application's size in turn, and Slurm the local size. */
    attribute_drop(builder, REALM_APP, JOB_NONE, PMIX_APP_SIZE);
    attribute_drop(builder, REALM_APP, JOB_NONE, PMIX_APPLDR);
    for (uint32_t i = 0; builder->header.size > 0 && i < app_run_count(builder); i++) {
        struct job_app_run *run = app_run_at(builder, i);

        run->first_app_rank = attribute_number(builder, REALM_SCRATCH, run->app, COUNTED, 0);
        pmix_value_t counted = job_number(PMIX_UINT32, run->first_app_rank + run->ranks.count);
        attribute_set(builder, REALM_SCRATCH, run->app, COUNTED, &counted, FROM_US);
    }
    for (uint32_t i = 0; builder->header.size > 0 && i < app_run_count(builder); i++) {
        const struct job_app_run *run = app_run_at(builder, i);
        uint32_t app = run->app;

        if (run->first_app_rank > 0)
            continue;
        apps++;
        attribute_default(builder, REALM_APP, app, PMIX_APPNUM, app);
        attribute_default(builder, REALM_APP, app, PMIX_APPLDR, run->ranks.first);
        attribute_default(builder, REALM_APP, app, PMIX_APP_SIZE,
                          attribute_number(builder, REALM_SCRATCH, app, COUNTED, 0));
        default_slots(builder, REALM_APP, app,
                      attribute_number(builder, REALM_APP, app, PMIX_APP_SIZE, 0));
    }
    if (apps > 0)
        attribute_default(builder, REALM_JOB, 0, PMIX_JOB_NUM_APPS, apps);
}

static void find_size(struct job_builder *builder, uint32_t end_of_apps)
{
    struct job_header *header = &builder->header;
    uint32_t highest = BUF_COUNT(builder->node_of, uint32_t);
    uint32_t guess = end_of_apps;

    if (builder->highest > highest)
        highest = builder->highest;

    /* The highest rank tells the size only if the host has mentioned every rank below it. */
    bool gapless = header->placed == highest || builder->described >= highest;
    if (gapless && highest > guess)
        guess = highest;
    header->size = attribute_number(builder, REALM_JOB, 0, PMIX_JOB_SIZE, guess);
    header->extent = header->size;
    if (header->size == 0)
        return;
    if (highest > header->size)
        header->extent = highest;
    if (header->placed >= header->size)
        header->all_nodes = true;
}

static uint32_t first_global_rank(const struct job_builder *builder)
{
    const struct builder_column *column = column_find(builder, PMIX_GLOBAL_RANK);

    if (!column || column_run_count(column) == 0)
        return 0;

    const struct job_run *run = column_run(column, 0);
    if (run->type == PMIX_UNDEF || run->value < run->ranks.first)
        return 0;
    return run->value - run->ranks.first;
}

/* A node's leader follows from placement. Its sizes are kept where the host says otherwise. */
static void drop_local_sizes(struct job_builder *builder)
{
    static const char *const keys[] = {PMIX_LOCAL_SIZE, PMIX_NODE_SIZE};

    for (uint32_t i = 0; i < builder_node_count(builder); i++) {
        uint32_t size = builder_node(builder, i)->size;

        if (size == 0 || (i != builder->here && builder->reports.size == 0))
            continue;
        for (size_t k = 0; k < COUNT_OF(keys); k++) {
            if (attribute_number(builder, REALM_NODE, i, keys[k], 0) == size)
                attribute_drop(builder, REALM_NODE, i, keys[k]);
        }
        attribute_drop(builder, REALM_NODE, i, PMIX_LOCALLDR);
    }
}

void builder_complete(struct job_builder *builder)
{
    uint32_t session = builder->header.session, local_count = builder->source->local_count;

    find_size(builder, app_runs_from_arrays(builder));
    find_app_runs(builder);
    complete_apps(builder);
    drop_local_sizes(builder);

    uint32_t size = builder->header.size;
    if (size == 0)
        size = JOB_NONE; /* which sets no default */

    uint32_t slots = default_slots(builder, REALM_JOB, 0, size);
    slots = attribute_number(builder, REALM_SESSION, session, PMIX_UNIV_SIZE, slots);
    attribute_default(builder, REALM_SESSION, session, PMIX_UNIV_SIZE,
                      default_slots(builder, REALM_SESSION, session, slots));
    attribute_default(builder, REALM_JOB, 0, PMIX_JOB_SIZE, size);
    if (size != JOB_NONE)
        attribute_default(builder, REALM_JOB, 0, PMIX_NPROC_OFFSET, first_global_rank(builder));
    if (builder_node(builder, builder->here)->size == 0 && local_count > 0) {
        attribute_default(builder, REALM_NODE, builder->here, PMIX_LOCAL_SIZE, local_count);
        attribute_default(
            builder, REALM_NODE, builder->here, PMIX_NODE_SIZE,
            attribute_number(builder, REALM_NODE, builder->here, PMIX_LOCAL_SIZE, local_count));
    }
}
