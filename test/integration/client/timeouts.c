/* A collective call that times out has not happened, whichever ranks and nodes have a time limit.
 */
#include "support/cluster.h"
#include "support/dynamics.h"
#include "support/outcome.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum operation {
    FENCE,
    CONNECT,
    CONSTRUCT,
    DESTRUCT,
};

#define WHOLE_JOB peer(PMIX_RANK_WILDCARD), 1

static void begin(struct outcome *outcome, int seconds)
{
    pmix_info_t infos[] = {FLAG(PMIX_COLLECT_DATA), INT_INFO(PMIX_TIMEOUT, seconds)};

    switch ((enum operation)cluster.parameter) {
    case FENCE:
        CHECK_OK(PMIx_Fence_nb(WHOLE_JOB, infos, 2, outcome_op, outcome));
        break;
    case CONNECT:
        CHECK_OK(PMIx_Connect_nb(WHOLE_JOB, &infos[1], 1, outcome_op, outcome));
        break;
    case CONSTRUCT:
        CHECK_OK(PMIx_Group_construct_nb("g", WHOLE_JOB, &infos[1], 1, outcome_group, outcome));
        break;
    case DESTRUCT:
        CHECK_OK(PMIx_Group_destruct_nb("g", &infos[1], 1, outcome_op, outcome));
        break;
    }
}

static pmix_status_t call(int seconds)
{
    struct outcome outcome = {0};

    begin(&outcome, seconds);
    return outcome_await(&outcome);
}

static void construct_untimed(void)
{
    struct outcome made = {0};

    CHECK_OK(PMIx_Group_construct_nb("g", WHOLE_JOB, NULL, 0, outcome_group, &made));
    CHECK_OK(outcome_await(&made));
}

static void commit_version(const char *version)
{
    put_string("version", version);
    CHECK_OK(PMIx_Commit());
}

/* Only rank 0 has a time limit. Its neighbour waits with it, and the other ranks come too late. */
RANK_SCENARIO(retry_after_the_others_have_come)
{
    struct outcome outcome = {0};

    commit_version("old");
    if (cluster.parameter == DESTRUCT)
        construct_untimed();
    if (me.rank == 0) {
        await_mark("waiting");
        CHECK_STATUS(call(1), PMIX_ERR_TIMEOUT);
        mark("timed out");
        await_mark("voided");
        commit_version("new");
        mark("retrying");
    } else if (me.rank > 1) {
        await_mark("timed out");
    }
    begin(&outcome, 0);
    query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0); /* the server has the call now */
    mark("waiting");
    CHECK_OK(outcome_await(&outcome));
    CHECK(marked("retrying"));
    if (cluster.parameter != DESTRUCT)
        CHECK_STR(at_hand(peer(0), "version"), "new");
    barrier();
}

/* The last node's upcalls are the round, its confirmation, and the next round. */
static void await_next_round(void)
{
    if (this_node != cluster.nodes - 1)
        return;
    if (cluster.parameter == FENCE)
        EVENTUALLY(host_calls.fence_nb >= 3);
    else if (cluster.parameter == CONNECT)
        EVENTUALLY(host_calls.connect >= 2);
    else
        EVENTUALLY(host_calls.group >= (cluster.parameter == DESTRUCT ? 4 : 3));
    mark("voided");
}

static void run_retry(enum operation operation)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = retry_after_the_others_have_come}},
                .parameter = operation, .blobs = BLOBS_OWN_FIRST,
                .while_running = await_next_round);
}

Test(timeout, voids_a_fence_on_every_node)
{
    run_retry(FENCE);
}

Test(timeout, voids_a_connect_on_every_node)
{
    run_retry(CONNECT);
}

Test(timeout, voids_a_construct_on_every_node)
{
    run_retry(CONSTRUCT);
}

Test(timeout, voids_a_destruct_on_every_node)
{
    run_retry(DESTRUCT);
}

/* Rank 1 waits already, so the call that rank 0 has given up on would complete the round. */
RANK_SCENARIO(give_up_on_a_stopped_server)
{
    struct outcome outcome = {0};

    commit_version("old");
    if (me.rank == 0) {
        await_mark("waiting");
        CHECK_EQ(kill(getppid(), SIGSTOP), 0);
        EVENTUALLY(process_stopped(getppid()));
        if (cluster.parameter == FENCE)
            CHECK_STATUS(PMIx_Fence(WHOLE_JOB, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
        else
            CHECK_STATUS(call(1), PMIX_ERR_TIMEOUT);
        CHECK_EQ(kill(getppid(), SIGCONT), 0);
        query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0);
        commit_version("new");
    }
    begin(&outcome, 0);
    query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0); /* the server has the call now */
    mark("waiting");
    CHECK_OK(outcome_await(&outcome));
    CHECK_STR(at_hand(peer(0), "version"), "new");
    barrier();
}

Test(timeout, voids_a_blocking_fence_that_a_stopped_server_reads_late)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = give_up_on_a_stopped_server}},
                .parameter = FENCE);
}

Test(timeout, voids_a_construct_that_a_stopped_server_reads_late)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = give_up_on_a_stopped_server}},
                .parameter = CONSTRUCT);
}

RANK_SCENARIO(retry_before_the_others_come)
{
    struct outcome retry = {0};

    commit_version("old");
    if (me.rank == 0) {
        CHECK_STATUS(call(1), PMIX_ERR_TIMEOUT);
        commit_version("new");
        begin(&retry, 0);
        query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0); /* the server has the retry now */
        mark("retrying");
        CHECK_OK(outcome_await(&retry));
    } else {
        await_mark("retrying");
        CHECK_OK(call(0));
    }
    CHECK_STR(at_hand(peer(0), "version"), "new");
}

Test(timeout, leaves_no_old_value_in_a_retried_fence)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = retry_before_the_others_come}});
}

RANK_SCENARIO(be_on_time)
{
    commit_version("only");
    CHECK_OK(call(0));
    CHECK_OK(call(me.rank == 1 ? 600 : 0));
    CHECK_STR(at_hand(peer(0), "version"), "only");
}

static void three_fences_went_up(void)
{
    CHECK_EQ(host_calls.fence_nb, 3);
}

Test(timeout, costs_a_second_upcall_only_where_a_rank_has_one)
{
    for (int style = ANSWER_FROM_THREAD; style <= ANSWER_INLINE; style++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = be_on_time}},
                    .answers = (enum answer_style)style, .before_finalize = three_fences_went_up);
}

/* A host that honours PMIX_TIMEOUT, without the wait. */
static pmix_status_t time_out_at_once(const pmix_proc_t procs[], size_t count,
                                      const pmix_info_t info[], size_t ninfo, char *data,
                                      size_t size, pmix_modex_cbfunc_t done, void *context)
{
    const pmix_value_t *limit = find_info(info, ninfo, PMIX_TIMEOUT);

    if (!limit || limit->data.integer == 0)
        return host_module.fence_nb(procs, count, info, ninfo, data, size, done, context);
    free(data);
    return PMIX_ERR_TIMEOUT;
}

static void use_impatient_host(pmix_server_module_t *module)
{
    module->fence_nb = time_out_at_once;
}

RANK_SCENARIO(outlast_a_neighbour)
{
    if (me.rank == 1) {
        CHECK_STATUS(call(600), PMIX_ERR_TIMEOUT);
        mark("timed out");
    }
    CHECK_OK(call(0));
    CHECK(marked("timed out"));
}

Test(timeout, of_the_host_spares_calls_that_have_none)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = outlast_a_neighbour}},
                .edit_module = use_impatient_host);
}

/* Like Flux in a fence that does not collect. */
static pmix_status_t drop_blob(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                               size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                               void *context)
{
    (void)size;
    return host_module.fence_nb(procs, count, info, ninfo, data, 0, done, context);
}

static void use_host_without_blobs(pmix_server_module_t *module)
{
    module->fence_nb = drop_blob;
}

static void retry_when_the_other_has_passed(pmix_status_t (*meet)(const pmix_proc_t *, size_t,
                                                                  const pmix_info_t *, size_t))
{
    if (me.rank == 0) {
        CHECK_STATUS(meet(WHOLE_JOB, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
        mark("timed out");
        await_mark("passed");
    }
    await_mark("timed out");
    CHECK_OK(meet(WHOLE_JOB, NULL, 0));
    mark("passed");
}

RANK_SCENARIO(fall_behind_in_a_fence)
{
    retry_when_the_other_has_passed(PMIx_Fence);
    mark(textf("last fence %u", me.rank));
    barrier();
    CHECK(marked(textf("last fence %u", 1 - me.rank)));
}

Test(timeout, keeps_ranks_in_step_if_the_host_returns_no_blobs)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = fall_behind_in_a_fence}},
                .edit_module = use_host_without_blobs);
}

RANK_SCENARIO(fall_behind_in_a_disconnect)
{
    CHECK_OK(PMIx_Connect(WHOLE_JOB, NULL, 0));
    retry_when_the_other_has_passed(PMIx_Disconnect);
    CHECK_STATUS(PMIx_Disconnect(WHOLE_JOB, NULL, 0), PMIX_ERR_INVALID_OPERATION);
    barrier();
}

Test(timeout, of_a_disconnect_lets_its_retry_succeed)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = fall_behind_in_a_disconnect}});
}

static struct {
    pmix_info_cbfunc_t done;
    void *context;
} late;

static pmix_status_t answer_first_late(pmix_group_operation_t operation, char name[],
                                       const pmix_proc_t procs[], size_t count,
                                       const pmix_info_t info[], size_t ninfo,
                                       pmix_info_cbfunc_t done, void *context)
{
    if (late.done)
        return host_module.group(operation, name, procs, count, info, ninfo, done, context);
    late.done = done;
    late.context = context;
    host_calls.group++;
    return PMIX_SUCCESS;
}

static void use_slow_host(pmix_server_module_t *module)
{
    module->group = answer_first_late;
}

static void answer_after_the_timeout(void)
{
    await_mark("timed out");
    EVENTUALLY(host_calls.group == 1);
    late.done(PMIX_SUCCESS, NULL, 0, late.context, NULL, NULL);
    mark("voided");
}

Test(timeout, voids_a_construct_on_one_node)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = retry_after_the_others_have_come}},
                .parameter = CONSTRUCT, .edit_module = use_slow_host,
                .while_running = answer_after_the_timeout);
}
