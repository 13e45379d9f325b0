/* stack: where the ranks are, on this machine or on all nodes. */
#include "commands.h"
#include "common/query.h"
#include "common/stacks.h"
#include "jobs.h"
#include "nodes.h"
#include "options.h"
#include "pmixctl.h"

/* In a node's report, each stack is an array of these. */
#define KEY_JOB "job"
#define KEY_RANKS "ranks"
#define KEY_FRAMES "frames"

static void capture_here(struct stacks *stacks)
{
    choose_jobs();
    for (const struct job *job = jobs; job < jobs + job_count; job++) {
        if (!job_attach(job, true))
            continue;

        pmix_status_t status = stacks_capture(stacks, job->name, job->pid, options.rank);
        if (status != PMIX_SUCCESS)
            complain("cannot list the ranks of %s: %s", job->name, PMIx_Error_string(status));
        job_detach(job);
    }
}

static void report_stack(const struct stack *stack)
{
    char *ranks = NULL;

    hwloc_bitmap_list_asprintf(&ranks, stack->ranks);

    pmix_info_t attributes[] = {
        {KEY_JOB, .value = {PMIX_STRING, .data.string = stack->job}},
        {KEY_RANKS, .value = {PMIX_STRING, .data.string = must(ranks)}},
        {KEY_FRAMES, .value = {PMIX_BYTE_OBJECT, .data.bo = stack->frames}},
    };
    report_add("stack", &(pmix_data_array_t){PMIX_INFO, COUNT_OF(attributes), attributes},
               PMIX_DATA_ARRAY);
    free(ranks);
}

static void take_stack(const pmix_info_t *info, void *stacks)
{
    struct attributes attributes = attributes_of(&info->value);
    const pmix_value_t *frames = attribute_find(attributes, KEY_FRAMES);

    if (!frames || frames->type != PMIX_BYTE_OBJECT || frames->data.bo.size == 0)
        return;

    hwloc_bitmap_t all =
        stacks_ranks_with(stacks, attribute_text(attributes, KEY_JOB), frames->data.bo);
    hwloc_bitmap_t theirs = must(hwloc_bitmap_alloc());
    hwloc_bitmap_list_sscanf(theirs, attribute_text(attributes, KEY_RANKS));
    hwloc_bitmap_or(all, all, theirs);
    hwloc_bitmap_free(theirs);
}

static void show_stacks(struct stacks *stacks)
{
    stacks_print(stacks, options.json, stdout);
    if (stacks->count == 0)
        complain("found no such rank that runs");
    if (stacks_have_gaps(stacks))
        complain("some stacks could not be read");
}

void run_stack(void)
{
    struct stacks stacks = {.full = options.full};

    if (options.all_nodes)
        nodes_gather("stack", take_stack, &stacks);
    else
        capture_here(&stacks);
    if (options.reports) {
        for (size_t i = 0; i < stacks.count; i++)
            report_stack(&stacks.items[i]);
        report_send();
    } else {
        show_stacks(&stacks);
    }
    stacks_free(&stacks);
}
