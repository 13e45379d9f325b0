/* What a rank gets from a launcher that offers only PMI-1: Hydra, and pmixrun without its PMIx
 * variables. */
#include "integration/openpmix_link/ranks.h"
#include "support/peers.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define WITHOUT_PMIX "bash -c 'unset ${!PMIX_@}; exec \"$@\"' -"

enum {
    LARGE = 100000
};

static const char *hydra(void)
{
    need_package("MPICH", "command -v mpiexec.mpich");
    isolate_network();
    return "mpiexec.mpich";
}

static void run_under_both(scenario_fn *body)
{
    RUN_OK("pmixrun -n 3 " WITHOUT_PMIX " %s", scenario_command(body));
    RUN_OK("%s -n 3 %s", hydra(), scenario_command(body));
}

Test(pmi_link, exchanges_values)
{
    run_under_both(ranks.exchange);
}

Test(pmi_link, reads_a_key_anew_after_a_fence)
{
    run_under_both(ranks.put_again);
}

Test(pmi_link, has_names)
{
    run_under_both(ranks.names);
}

Test(pmi_link, aborts_the_job)
{
    struct command *run = RUN("%s -n 3 %s", hydra(), scenario_command(ranks.abort));

    CHECK_EQ(run->status, 7);
    CHECK_EQ(RUN("pmixrun -n 3 " WITHOUT_PMIX " %s", scenario_command(ranks.abort))->status, 7);
}

RANK_SCENARIO(trade_any_value)
{
    static char bytes[LARGE];
    pmix_value_t large = {PMIX_BYTE_OBJECT, .data.bo = {bytes, LARGE}};
    pmix_value_t number = {PMIX_DOUBLE, .data.dval = 0.1};
    pmix_value_t *got;

    for (size_t i = 0; i < LARGE; i++)
        bytes[i] = (char)i;
    CHECK_OK(PMIx_Put(PMIX_GLOBAL, "large", &large));
    CHECK_OK(PMIx_Put(PMIX_REMOTE, "far", &number));
    put_string("key = with\nall; sorts", "text = with\nall; sorts");
    put_string(textf("only %u", me.rank), "mine");
    exchange();

    const pmix_proc_t *next = peer((me.rank + 1) % job_size());
    CHECK_OK(PMIx_Get(next, "large", NULL, 0, &got));
    CHECK_EQ(PMIx_Value_compare(got, &large), PMIX_EQUAL);
    PMIx_Value_free(got, 1);
    CHECK_STR(get_string(next, "key = with\nall; sorts"), "text = with\nall; sorts");
    CHECK_STR(get_string(peer(PMIX_RANK_UNDEF), "only 2"), "mine");
    CHECK(PMIx_Get(next, "far", NULL, 0, &got) != PMIX_SUCCESS);
    CHECK_STATUS(PMIx_Get(next, "none", NULL, 0, &got), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Get(proc_of("other", 0), "large", NULL, 0, &got), PMIX_ERR_NOT_FOUND);
    barrier();
}

Test(pmi_link, carries_values_of_any_type_and_size)
{
    run_under_both(trade_any_value);
}

RANK_SCENARIO(ask_for_too_much)
{
    static char text[1000];
    pmix_app_t app = {.cmd = "true", .maxprocs = 1};
    pmix_proc_t all[3] = {*peer(2), *peer(0), *peer(1)};
    pmix_value_t *got;

    memset(text, 'x', sizeof text - 1);
    CHECK_STATUS(PMIx_Get(peer((me.rank + 1) % 3), "early", NULL, 0, &got), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Fence(&me, 1, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Abort(1, "", &me, 1), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Spawn(NULL, 0, &app, 1, (pmix_nspace_t){0}), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Connect(all, 3, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("long", text))), PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_Fence(all, 3, NULL, 0));
}

Test(pmi_link, refuses_at_once_what_pmi_cannot_carry)
{
    run_under_both(ask_for_too_much);
}

RANK_SCENARIO(come_late)
{
    if (me.rank == 0) {
        CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
        mark("gave up");
    }
    await_mark("gave up");
    barrier();
    put_string("word", "late");
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), "late");
}

Test(pmi_link, honours_a_time_limit_and_goes_on)
{
    RUN_OK("%s -n 2 %s", hydra(), scenario_command(come_late));
}

SCENARIO(give_up_and_leave)
{
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    if (me.rank == 0) {
        CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
        put_string("word", "last");
        CHECK_OK(PMIx_Commit());
    } else {
        await_mark("left");
    }
    CHECK_OK(PMIx_Finalize(NULL, 0));
    mark("left");
}

Test(pmi_link, commits_and_finalizes_after_a_fence_that_nobody_else_joins)
{
    RUN_OK("%s -n 2 %s", hydra(), scenario_command(give_up_and_leave));
}

static atomic_bool has_fenced;

static void on_fenced(pmix_status_t status, void *context)
{
    (void)context;
    CHECK_OK(status);
    has_fenced = true;
}

RANK_SCENARIO(look_during_a_fence)
{
    pmix_value_t *got;

    if (me.rank == 1)
        await_mark("looked");
    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, on_fenced, NULL));
    CHECK_STATUS(PMIx_Get(&me, PMIX_CPUSET, NULL, 0, &got), PMIX_ERR_NOT_FOUND);
    mark("looked");
    EVENTUALLY(has_fenced);
}

Test(pmi_link, answers_for_job_data_during_a_fence)
{
    RUN_OK("%s -n 2 %s", hydra(), scenario_command(look_during_a_fence));
}

static atomic_int events_heard;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)info, (void)count, (void)results, (void)result_count;
    events_heard++;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

RANK_SCENARIO(raise_own_event)
{
    pmix_status_t code = PMIX_EXTERNAL_ERR_BASE - 1;

    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL) >= 0);
    CHECK_OK(PMIx_Notify_event(code, NULL, PMIX_RANGE_PROC_LOCAL, NULL, 0, NULL, NULL));
    EVENTUALLY(events_heard == 1);
    CHECK_STATUS(PMIx_Notify_event(code, NULL, PMIX_RANGE_NAMESPACE, NULL, 0, NULL, NULL),
                 PMIX_ERR_NOT_SUPPORTED);
}

Test(pmi_link, has_events_within_the_process)
{
    run_under_both(raise_own_event);
}

RANK_SCENARIO(print_place)
{
    printf("rank %u of %u, app %lld, local %lld of %lld, node %lld of %lld\n", me.rank, job_size(),
           get_number(&me, PMIX_APPNUM), get_number(&me, PMIX_LOCAL_RANK),
           get_number(peer(PMIX_RANK_WILDCARD), PMIX_LOCAL_SIZE), get_number(&me, PMIX_NODEID),
           get_number(peer(PMIX_RANK_WILDCARD), PMIX_NUM_NODES));
}

Test(pmi_link, gives_the_placement)
{
    const char *rank = scenario_command(print_place);
    struct command *run = RUN_OK("%s -n 1 %s : -n 2 %s", hydra(), rank, rank);

    CHECK_CONTAINS(run->out, "rank 0 of 3, app 0, local 0 of 3, node 0 of 1\n");
    CHECK_CONTAINS(run->out, "rank 2 of 3, app 1, local 2 of 3, node 0 of 1\n");
}

RANK_SCENARIO(know_applications)
{
    static const uint32_t apps[] = {0, 0, 1, 2, 2, 2}, leaders[] = {0, 2, 3}, sizes[] = {2, 1, 3};

    CHECK_EQ(get_number(peer(PMIX_RANK_WILDCARD), PMIX_JOB_NUM_APPS), 3);
    for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
        CHECK_EQ(get_number(peer(rank), PMIX_APPNUM), apps[rank]);
        CHECK_EQ(get_number(peer(rank), PMIX_APP_RANK), rank - leaders[apps[rank]]);
        CHECK_EQ(get_number(peer(rank), PMIX_APP_SIZE), sizes[apps[rank]]);
    }
}

Test(pmi_link, gives_every_application)
{
    const char *rank = scenario_command(know_applications);

    RUN_OK("%s -n 2 %s : -n 1 %s : -n 3 %s", hydra(), rank, rank, rank);
}

Test(pmi_link, names_the_nodes)
{
    const char *mpiexec = hydra();

    need_root();
    test_folder();
    write_text("ssh", "#!/bin/sh\n"
                      "shift\n"
                      "node=$1; shift\n"
                      "exec unshare --uts sh -c \"hostname $node; exec $*\"\n");
    mpiexec = textf("chmod +x ssh && %s -localhost localhost -launcher ssh -launcher-exec ./ssh "
                    "-hosts n1:2,n2:1 -n 5",
                    mpiexec);
    CHECK_CONTAINS(RUN_OK("%s %s", mpiexec, scenario_command(ranks.exchange))->out,
                   "nodes: n1 n1 n2 n1 n1\n");
    CHECK_CONTAINS(RUN_OK("%s %s", mpiexec, scenario_command(print_place))->out,
                   "rank 4 of 5, app 0, local 3 of 4, node 0 of 2\n");
}

SCENARIO(be_alone)
{
    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
    CHECK_EQ(job_size(), 1);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(pmi_link, leaves_a_job_of_one_and_a_program_that_says_so_alone)
{
    RUN_OK("%s -n 1 %s", hydra(), scenario_command(be_alone));
    RUN_OK("UVPMIX_PMI_LINK=0 %s -n 2 %s", hydra(), scenario_command(be_alone));
}

Test(pmi_link, yields_to_the_nearest_launcher)
{
    const char *rank = scenario_command(print_place);

    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 %s -n 3 %s", hydra(), rank)->out, "rank 2 of 3,");
    CHECK_CONTAINS(RUN_OK("%s -n 2 pmixrun -n 3 %s", hydra(), rank)->out, "rank 2 of 3,");
}

Test(pmi_link, is_nearest_on_a_node_that_an_inner_launcher_reaches_by_ssh)
{
    const char *mpiexec = hydra();

    test_folder();
    write_text("ssh", "#!/bin/sh\n"
                      "shift 2\n"
                      "exec env -u PMIX_NAMESPACE sh -c \"exec $*\"\n");
    struct command *run = RUN_OK("chmod +x ssh && pmixrun -n 1 %s -localhost localhost -launcher "
                                 "ssh -launcher-exec ./ssh -hosts n1 -n 3 %s",
                                 mpiexec, scenario_command(print_place));
    CHECK_CONTAINS(run->out, "rank 2 of 3,");
}

Test(pmi_link, is_traced)
{
    struct command *run =
        RUN_OK("UVPMIX_TRACE=1 %s -n 2 %s", hydra(), scenario_command(ranks.exchange));

    CHECK_CONTAINS(run->err, "commit");
    CHECK_CONTAINS(run->err, "fence");
}
