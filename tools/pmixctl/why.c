/* why: what the ranks wait for, on this machine or on all nodes.
 *
 * A node knows only which of its own ranks have come to a collective. With every node's word, those
 * that have not arrived are the members that wait nowhere. */
#include "common/why.h"
#include "nodes.h"
#include "pmixctl.h"

#include <hwloc.h>

struct job_ranks {
    pmix_nspace_t job;
    hwloc_bitmap_t ranks;
};

/* Ranks of any jobs. All zeros is none. */
struct rank_set {
    struct job_ranks *items;
    size_t count;
};

/* One call, on all the nodes that have it. */
struct merged_wait {
    char *call, *key;
    double seconds;
    bool on_host;
    struct rank_set waiting;
    struct rank_set awaited; /* a collective's members, or the rank that owes a key */
};

struct merged_waits {
    struct merged_wait *items;
    size_t count;
};

static hwloc_bitmap_t ranks_of(const struct rank_set *set, const char *job)
{
    for (size_t i = 0; i < set->count; i++) {
        if (strcmp(set->items[i].job, job) == 0)
            return set->items[i].ranks;
    }
    return NULL;
}

static hwloc_bitmap_t obtain_ranks(struct rank_set *set, const char *job)
{
    if (ranks_of(set, job))
        return ranks_of(set, job);
    set->items = must(reallocarray(set->items, set->count + 1, sizeof *set->items));

    struct job_ranks *added = &set->items[set->count++];
    PMIx_Load_nspace(added->job, job);
    added->ranks = must(hwloc_bitmap_alloc());
    return added->ranks;
}

static void set_free(struct rank_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        hwloc_bitmap_free(set->items[i].ranks);
    free(set->items);
}

static bool sets_equal(const struct rank_set *a, const struct rank_set *b)
{
    for (size_t i = 0; i < a->count; i++) {
        hwloc_bitmap_t other = ranks_of(b, a->items[i].job);

        if (!other || !hwloc_bitmap_isequal(a->items[i].ranks, other))
            return false;
    }
    return a->count == b->count;
}

/* A node that has no rank of a job names it whole, as "*". */
static void set_add(struct rank_set *set, const pmix_value_t *value, const struct rank_set *whole)
{
    struct facts listed = facts_of(value);
    hwloc_bitmap_t more = must(hwloc_bitmap_alloc());

    for (size_t i = 0; i < listed.count; i++) {
        const char *job = listed.items[i].key;
        hwloc_bitmap_t ranks = obtain_ranks(set, job);

        if (strcmp(fact_text(listed, job), "*") != 0)
            hwloc_bitmap_list_sscanf(more, fact_text(listed, job));
        else if (ranks_of(whole, job))
            hwloc_bitmap_copy(more, ranks_of(whole, job));
        else
            hwloc_bitmap_fill(more);
        hwloc_bitmap_or(ranks, ranks, more);
    }
    hwloc_bitmap_free(more);
}

/* As UVPMIX_QUERY_WAITING gives a set, less the ranks in `except`. The caller destructs it. */
static pmix_info_t set_describe(const char *key, const struct rank_set *set,
                                const struct rank_set *except)
{
    void *list = must(PMIx_Info_list_start());
    pmix_data_array_t array = {.type = PMIX_INFO};
    pmix_info_t info = {0};

    for (size_t i = 0; i < set->count; i++) {
        const struct job_ranks *job = &set->items[i];
        char *text = NULL;

        if (except && ranks_of(except, job->job))
            hwloc_bitmap_andnot(job->ranks, job->ranks, ranks_of(except, job->job));
        hwloc_bitmap_list_asprintf(&text, job->ranks);
        if (hwloc_bitmap_isfull(job->ranks))
            PMIx_Info_list_add(list, job->job, "*", PMIX_STRING);
        else if (!hwloc_bitmap_iszero(job->ranks))
            PMIx_Info_list_add(list, job->job, must(text), PMIX_STRING);
        free(text);
    }
    PMIx_Info_list_convert(list, &array);
    PMIx_Info_list_release(list);
    PMIx_Info_load(&info, key, &array, PMIX_DATA_ARRAY);
    PMIx_Data_array_destruct(&array);
    return info;
}

/* Consumes `awaited`. */
static struct merged_wait *obtain_wait(struct merged_waits *waits, struct facts facts,
                                       struct rank_set *awaited)
{
    const char *call = fact_text(facts, UVPMIX_WAIT_CALL);
    const char *key = fact_text(facts, UVPMIX_WAIT_KEY);

    for (size_t i = 0; i < waits->count; i++) {
        struct merged_wait *wait = &waits->items[i];

        if (strcmp(wait->call, call) == 0 && strcmp(wait->key, key) == 0 &&
            sets_equal(&wait->awaited, awaited)) {
            set_free(awaited);
            return wait;
        }
    }
    waits->items = must(reallocarray(waits->items, waits->count + 1, sizeof *waits->items));
    waits->items[waits->count] = (struct merged_wait){must(strdup(call)), must(strdup(key)),
                                                      .on_host = true, .awaited = *awaited};
    return &waits->items[waits->count++];
}

static void merge_wait(struct merged_waits *waits, struct facts facts, const struct rank_set *whole)
{
    const pmix_value_t *seconds = fact(facts, UVPMIX_WAIT_SECONDS);
    const pmix_value_t *on_host = fact(facts, UVPMIX_WAIT_ON_HOST);
    struct rank_set awaited = {0};

    set_add(&awaited, fact(facts, UVPMIX_WAIT_MISSING), whole);
    set_add(&awaited, fact(facts, UVPMIX_WAIT_ELSEWHERE), whole);
    if (fact(facts, UVPMIX_WAIT_ELSEWHERE))
        set_add(&awaited, fact(facts, UVPMIX_WAIT_RANKS), whole);

    struct merged_wait *wait = obtain_wait(waits, facts, &awaited);
    set_add(&wait->waiting, fact(facts, UVPMIX_WAIT_RANKS), whole);
    if (seconds && seconds->type == PMIX_DOUBLE && seconds->data.dval > wait->seconds)
        wait->seconds = seconds->data.dval;
    if (!on_host || on_host->type != PMIX_BOOL || !on_host->data.flag)
        wait->on_host = false;
}

/* Consumes the wait. */
static void show_merged(struct why *report, struct merged_wait *wait)
{
    bool is_get = strcmp(wait->call, "get") == 0; /* whose debtor may wait in one itself */
    pmix_info_t facts[] = {
        set_describe(UVPMIX_WAIT_RANKS, &wait->waiting, NULL),
        set_describe(UVPMIX_WAIT_MISSING, &wait->awaited, is_get ? NULL : &wait->waiting),
        {UVPMIX_WAIT_CALL, .value = {PMIX_STRING, .data.string = wait->call}},
        {UVPMIX_WAIT_KEY, .value = {PMIX_STRING, .data.string = wait->key}},
        {UVPMIX_WAIT_SECONDS, .value = {PMIX_DOUBLE, .data.dval = wait->seconds}},
        {UVPMIX_WAIT_ON_HOST, .value = {PMIX_BOOL, .data.flag = wait->on_host}},
    };

    why_add_wait(report, (struct facts){facts, COUNT_OF(facts)});
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        PMIx_Info_destruct(&facts[i]);
    set_free(&wait->waiting);
    set_free(&wait->awaited);
}

/* What the nodes have said. The waits are kept until every job's size is known. */
struct node_reports {
    struct rank_set whole;
    pmix_value_t *waits;
    size_t count;
};

static void take_answer(const pmix_info_t *info, void *context)
{
    struct node_reports *reports = context;
    struct facts list = facts_of(&info->value);

    for (size_t i = 0; i < list.count; i++) {
        struct facts facts = facts_of(&list.items[i].value);
        long long size = fact_number(facts, PMIX_JOB_SIZE);

        if (size > 0) {
            hwloc_bitmap_set_range(obtain_ranks(&reports->whole, fact_text(facts, PMIX_NSPACE)), 0,
                                   (int)size - 1);
        } else if (fact(facts, UVPMIX_WAIT_CALL)) {
            reports->waits =
                must(reallocarray(reports->waits, reports->count + 1, sizeof *reports->waits));
            PMIx_Value_xfer(&reports->waits[reports->count++], &list.items[i].value);
        }
    }
}

static void add_all_nodes(struct why *report)
{
    struct node_reports reports = {0};
    struct merged_waits waits = {0};

    nodes_gather("why", take_answer, &reports);
    for (size_t i = 0; i < reports.count; i++)
        merge_wait(&waits, facts_of(&reports.waits[i]), &reports.whole);
    for (size_t i = 0; i < waits.count; i++)
        show_merged(report, &waits.items[i]);
    if (reports.whole.count == 0)
        complain("found no job of yours in this allocation");
    else if (waits.count == 0)
        fputs("No rank waits in a PMIx or PMI call: try pmixctl stack.\n", report->notes.out);
    PMIx_Value_free(reports.waits, reports.count);
    set_free(&reports.whole);
    free(waits.items);
}

static pmix_status_t report_answer(const char *key, const char *nspace)
{
    pmix_value_t answer;
    pmix_status_t status = ask_about(key, nspace, &answer);

    if (status == PMIX_SUCCESS && answer.type == PMIX_DATA_ARRAY)
        report_add(key, answer.data.darray, PMIX_DATA_ARRAY);
    PMIx_Value_destruct(&answer);
    return status;
}

static pmix_status_t ask_server(struct why *report, const char *nspace)
{
    if (!options.reports)
        return why_add(report, nspace);

    pmix_status_t status = report_answer(UVPMIX_QUERY_JOBS, nspace);
    if (status != PMIX_SUCCESS)
        return status;
    return report_answer(UVPMIX_QUERY_WAITING, nspace);
}

static void add_this_node(struct why *report)
{
    for (const struct job *job = jobs; job < jobs + job_count; job++) {
        /* Asked once, a server tells once of a collective that spans its jobs. */
        bool was_asked = !options.job && job > jobs && strcmp(job[-1].uri, job->uri) == 0;

        if (was_asked || !visit(job, true))
            continue;

        pmix_status_t status = ask_server(report, options.job ? job->name : NULL);
        if (status != PMIX_SUCCESS)
            complain("cannot ask the server of pid %d: %s", job->pid, PMIx_Error_string(status));
        leave(job);
    }
}

void why(void)
{
    struct why report;

    if (!options.all_nodes)
        choose_jobs();
    why_begin(&report, options.json);
    if (options.all_nodes)
        add_all_nodes(&report);
    else
        add_this_node(&report);
    why_end(&report, stdout);
    if (options.reports)
        report_send();
}
