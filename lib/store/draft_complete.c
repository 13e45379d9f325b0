/* Works out the job's size and its applications, and adds the defaults that are cheaper to store
 * than to derive. */
#include "store/draft.h"

#include "base/limits.h"

#include <stdlib.h>

#define COUNTED "counted" /* a scratch key: an application's ranks so far */

static struct job_members *members_at(const struct draft *draft, uint32_t index)
{
    return (struct job_members *)draft->members.bytes + index;
}

static uint32_t members_count(const struct draft *draft)
{
    return BUF_COUNT(draft->members, struct job_members);
}

static void add_members(struct draft *draft, uint32_t app, uint32_t first, uint32_t count)
{
    struct job_members members = {{first, count}, app, 0};
    struct job_members *last =
        draft->members.size ? members_at(draft, members_count(draft) - 1) : NULL;

    if (count == 0)
        return;
    if (last && last->app == app && last->ranks.first + last->ranks.count == first)
        last->ranks.count += count;
    else
        draft_append(draft, &draft->members, &members, sizeof members);
}

static int by_app(const void *left, const void *right)
{
    const struct job_members *a = left, *b = right;

    return (a->app > b->app) - (a->app < b->app);
}

static int by_rank(const void *left, const void *right)
{
    const struct job_members *a = left, *b = right;

    return (a->ranks.first > b->ranks.first) - (a->ranks.first < b->ranks.first);
}

/* An application starts at its leader, or else where the one before it ends. Returns the end. */
static uint32_t members_from_arrays(struct draft *draft)
{
    uint64_t next = 0, end = 0;

    for (struct list *at = list_first(&draft->facts); at; at = list_next(&draft->facts, at)) {
        const struct fact *fact = CONTAINER_OF(at, struct fact, link);

        if (fact->realm == REALM_APP && fact->subject != JOB_NONE &&
            strcmp(fact->key, PMIX_APP_SIZE) == 0)
            add_members(draft, fact->subject, 0,
                        fact_number(draft, REALM_APP, fact->subject, PMIX_APP_SIZE, 0));
    }
    if (draft->members.size == 0)
        return 0;
    qsort(draft->members.bytes, members_count(draft), sizeof(struct job_members), by_app);
    for (uint32_t i = 0; i < members_count(draft); i++) {
        struct job_members *members = members_at(draft, i);

        members->ranks.first =
            fact_number(draft, REALM_APP, members->app, PMIX_APPLDR, (uint32_t)next);
        next = (uint64_t)members->ranks.first + members->ranks.count;
        end = next > end ? next : end;
    }
    if (end > LIMIT_RANKS)
        draft_fail(draft, PMIX_ERR_OUT_OF_RESOURCE, PMIX_APP_SIZE, "is past the limit on ranks");
    qsort(draft->members.bytes, members_count(draft), sizeof(struct job_members), by_rank);
    return (uint32_t)end;
}

static uint32_t ranks_in(const struct column *column)
{
    uint32_t count = 0;

    for (uint32_t i = 0; column && i < BUF_COUNT(column->runs, struct job_run); i++)
        count += ((const struct job_run *)column->runs.bytes)[i].ranks.count;
    return count;
}

/* Returns whether they are of more than one application. */
static bool members_from_column(struct draft *draft, const struct column *column)
{
    bool several = false;

    draft->members.size = 0;
    for (uint32_t i = 0; i < BUF_COUNT(column->runs, struct job_run); i++) {
        const struct job_run *run = (const struct job_run *)column->runs.bytes + i;
        uint32_t together = run->step ? 1 : run->ranks.count;

        for (uint32_t k = 0; run->type != PMIX_UNDEF && k < run->ranks.count; k += together)
            add_members(draft, run->value + k * run->step, run->ranks.first + k, together);
    }
    for (uint32_t i = 1; i < members_count(draft); i++)
        several |= members_at(draft, i)->app != members_at(draft, 0)->app;
    return several;
}

static void find_members(struct draft *draft)
{
    const struct column *column = column_find(draft, PMIX_APPNUM);
    uint32_t extent = draft->header.extent;
    uint32_t app = fact_number(draft, REALM_JOB, 0, PMIX_APPNUM, 0);

    if (column && (draft->members.size == 0 || ranks_in(column) >= extent)) {
        if (members_from_column(draft, column))
            return;
        app = draft->members.size ? members_at(draft, 0)->app : app;
        draft->members.size = 0;
    }
    if (draft->members.size > 0)
        return;
    add_members(draft, app, 0, extent ? extent : LIMIT_RANKS);
    if (!column)
        facts_settle(draft, REALM_APP, app);
}

/* PMIX_MAX_PROCS and PMIX_NUM_SLOTS are two names for one number, which is returned. */
static uint32_t default_slots(struct draft *draft, uint32_t realm, uint32_t subject, uint32_t size)
{
    size = fact_number(draft, realm, subject, PMIX_NUM_SLOTS, size);
    size = fact_number(draft, realm, subject, PMIX_MAX_PROCS, size);
    fact_default(draft, realm, subject, PMIX_MAX_PROCS, size);
    fact_default(draft, realm, subject, PMIX_NUM_SLOTS, size);
    return size;
}

static void complete_apps(struct draft *draft)
{
    uint32_t apps = 0;

    /* Outside any array, mpirun gives each application's size in turn, and Slurm the local size. */
    fact_drop(draft, REALM_APP, JOB_NONE, PMIX_APP_SIZE);
    fact_drop(draft, REALM_APP, JOB_NONE, PMIX_APPLDR);
    for (uint32_t i = 0; draft->header.size > 0 && i < members_count(draft); i++) {
        struct job_members *members = members_at(draft, i);

        members->first_app_rank = fact_number(draft, REALM_SCRATCH, members->app, COUNTED, 0);
        pmix_value_t counted =
            job_number(PMIX_UINT32, members->first_app_rank + members->ranks.count);
        fact_set(draft, REALM_SCRATCH, members->app, COUNTED, &counted, FROM_US);
    }
    for (uint32_t i = 0; draft->header.size > 0 && i < members_count(draft); i++) {
        const struct job_members *members = members_at(draft, i);
        uint32_t app = members->app;

        if (members->first_app_rank > 0)
            continue;
        apps++;
        fact_default(draft, REALM_APP, app, PMIX_APPNUM, app);
        fact_default(draft, REALM_APP, app, PMIX_APPLDR, members->ranks.first);
        fact_default(draft, REALM_APP, app, PMIX_APP_SIZE,
                     fact_number(draft, REALM_SCRATCH, app, COUNTED, 0));
        default_slots(draft, REALM_APP, app, fact_number(draft, REALM_APP, app, PMIX_APP_SIZE, 0));
    }
    fact_default(draft, REALM_JOB, 0, PMIX_JOB_NUM_APPS, apps ? apps : JOB_NONE);
}

static void find_size(struct draft *draft, uint32_t end_of_apps)
{
    struct job_header *header = &draft->header;
    uint32_t highest = BUF_COUNT(draft->node_of, uint32_t);

    highest = draft->highest > highest ? draft->highest : highest;
    bool gapless = header->placed == highest || draft->described >= highest;
    uint32_t guess = end_of_apps >= highest || !gapless ? end_of_apps : highest;
    header->size = fact_number(draft, REALM_JOB, 0, PMIX_JOB_SIZE, guess);
    header->extent = header->size && highest > header->size ? highest : header->size;
    header->all_nodes |= header->size > 0 && header->placed >= header->size;
}

static uint32_t first_global_rank(const struct draft *draft)
{
    const struct column *column = column_find(draft, PMIX_GLOBAL_RANK);
    const struct job_run *run = column ? (const struct job_run *)column->runs.bytes : NULL;

    return run && run->type != PMIX_UNDEF && run->value >= run->ranks.first
               ? run->value - run->ranks.first
               : 0;
}

/* A node's leader follows from placement. Its sizes are kept where the host says otherwise. */
static void drop_local_sizes(struct draft *draft)
{
    static const char *const keys[] = {PMIX_LOCAL_SIZE, PMIX_NODE_SIZE};

    for (uint32_t i = 0; i < BUF_COUNT(draft->nodes, struct node); i++) {
        uint32_t size = draft_node(draft, i)->size;

        if (size == 0 || (i != draft->here && draft->reports.size == 0))
            continue;
        for (size_t k = 0; k < COUNT_OF(keys); k++) {
            if (fact_number(draft, REALM_NODE, i, keys[k], 0) == size)
                fact_drop(draft, REALM_NODE, i, keys[k]);
        }
        fact_drop(draft, REALM_NODE, i, PMIX_LOCALLDR);
    }
}

void draft_complete(struct draft *draft)
{
    uint32_t session = draft->header.session, local_count = draft->source->local_count;

    find_size(draft, members_from_arrays(draft));
    find_members(draft);
    complete_apps(draft);
    drop_local_sizes(draft);

    uint32_t size = draft->header.size ? draft->header.size : JOB_NONE;
    uint32_t slots = default_slots(draft, REALM_JOB, 0, size);
    slots = fact_number(draft, REALM_SESSION, session, PMIX_UNIV_SIZE, slots);
    fact_default(draft, REALM_SESSION, session, PMIX_UNIV_SIZE,
                 default_slots(draft, REALM_SESSION, session, slots));
    fact_default(draft, REALM_JOB, 0, PMIX_JOB_SIZE, size);
    if (size != JOB_NONE)
        fact_default(draft, REALM_JOB, 0, PMIX_NPROC_OFFSET, first_global_rank(draft));
    if (draft_node(draft, draft->here)->size == 0 && local_count > 0) {
        fact_default(draft, REALM_NODE, draft->here, PMIX_LOCAL_SIZE, local_count);
        fact_default(draft, REALM_NODE, draft->here, PMIX_NODE_SIZE,
                     fact_number(draft, REALM_NODE, draft->here, PMIX_LOCAL_SIZE, local_count));
    }
}
