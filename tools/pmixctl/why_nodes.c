/* A node knows only which of its own ranks have come to a collective. With every node's word, those
 * that have not arrived are the members that wait nowhere. */
#include "why_nodes.h"

#include "nodes.h"
#include "pmixctl.h"
#include "rank_set.h"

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

/* Consumes `awaited`. */
static struct merged_wait *obtain_wait(struct merged_waits *waits, struct attributes attributes,
                                       struct rank_set *awaited)
{
    const char *call = attribute_text(attributes, UVPMIX_WAIT_CALL);
    const char *key = attribute_text(attributes, UVPMIX_WAIT_KEY);

    for (size_t i = 0; i < waits->count; i++) {
        struct merged_wait *wait = &waits->items[i];

        if (strcmp(wait->call, call) == 0 && strcmp(wait->key, key) == 0 &&
            rank_sets_equal(&wait->awaited, awaited)) {
            rank_set_free(awaited);
            return wait;
        }
    }
    waits->items = must(reallocarray(waits->items, waits->count + 1, sizeof *waits->items));
    waits->items[waits->count] = (struct merged_wait){must(strdup(call)), must(strdup(key)),
                                                      .on_host = true, .awaited = *awaited};
    return &waits->items[waits->count++];
}

static void merge_wait(struct merged_waits *waits, struct attributes attributes,
                       const struct rank_set *whole)
{
    const pmix_value_t *seconds = attribute_find(attributes, UVPMIX_WAIT_SECONDS);
    const pmix_value_t *on_host = attribute_find(attributes, UVPMIX_WAIT_ON_HOST);
    struct rank_set awaited = {0};

    rank_set_add(&awaited, attribute_find(attributes, UVPMIX_WAIT_MISSING), whole);
    rank_set_add(&awaited, attribute_find(attributes, UVPMIX_WAIT_ELSEWHERE), whole);
    if (attribute_find(attributes, UVPMIX_WAIT_ELSEWHERE))
        rank_set_add(&awaited, attribute_find(attributes, UVPMIX_WAIT_RANKS), whole);

    struct merged_wait *wait = obtain_wait(waits, attributes, &awaited);
    rank_set_add(&wait->waiting, attribute_find(attributes, UVPMIX_WAIT_RANKS), whole);
    if (seconds && seconds->type == PMIX_DOUBLE && seconds->data.dval > wait->seconds)
        wait->seconds = seconds->data.dval;
    if (!on_host || on_host->type != PMIX_BOOL || !on_host->data.flag)
        wait->on_host = false;
}

/* Consumes the wait. */
static void show_merged(struct why *report, struct merged_wait *wait)
{
    /* A rank that owes a key may well wait in a Get itself. */
    if (strcmp(wait->call, "get") != 0)
        rank_set_subtract(&wait->awaited, &wait->waiting);

    pmix_info_t attributes[] = {
        rank_set_describe(UVPMIX_WAIT_RANKS, &wait->waiting),
        rank_set_describe(UVPMIX_WAIT_MISSING, &wait->awaited),
        {UVPMIX_WAIT_CALL, .value = {PMIX_STRING, .data.string = wait->call}},
        {UVPMIX_WAIT_KEY, .value = {PMIX_STRING, .data.string = wait->key}},
        {UVPMIX_WAIT_SECONDS, .value = {PMIX_DOUBLE, .data.dval = wait->seconds}},
        {UVPMIX_WAIT_ON_HOST, .value = {PMIX_BOOL, .data.flag = wait->on_host}},
    };

    why_add_wait(report, (struct attributes){attributes, COUNT_OF(attributes)});
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        PMIx_Info_destruct(&attributes[i]);
    rank_set_free(&wait->waiting);
    rank_set_free(&wait->awaited);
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
    struct attributes list = attributes_of(&info->value);

    for (size_t i = 0; i < list.count; i++) {
        struct attributes attributes = attributes_at(list, i);
        long long size = attribute_number(attributes, PMIX_JOB_SIZE);

        if (size > 0) {
            hwloc_bitmap_set_range(
                rank_set_obtain(&reports->whole, attribute_text(attributes, PMIX_NSPACE)), 0,
                (int)size - 1);
        } else if (attribute_find(attributes, UVPMIX_WAIT_CALL)) {
            reports->waits =
                must(reallocarray(reports->waits, reports->count + 1, sizeof *reports->waits));
            PMIx_Value_xfer(&reports->waits[reports->count++], &list.items[i].value);
        }
    }
}

void why_add_all_nodes(struct why *report)
{
    struct node_reports reports = {0};
    struct merged_waits waits = {0};

    nodes_gather("why", take_answer, &reports);
    for (size_t i = 0; i < reports.count; i++)
        merge_wait(&waits, attributes_of(&reports.waits[i]), &reports.whole);
    for (size_t i = 0; i < waits.count; i++)
        show_merged(report, &waits.items[i]);
    if (reports.whole.count == 0)
        complain("found no job of yours in this allocation");
    else if (waits.count == 0)
        fputs("No rank waits in a PMIx or PMI call: try pmixctl stack.\n", report->notes.out);
    PMIx_Value_free(reports.waits, reports.count);
    rank_set_free(&reports.whole);
    free(waits.items);
}
