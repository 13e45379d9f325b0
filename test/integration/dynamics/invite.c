/* Groups that a leader invites to. Ranks 0 and 1 are on one node, and ranks 2 and 3 on another. */
#include "support/dynamics.h"

#define ALL peer(PMIX_RANK_WILDCARD)
#define SURVIVORS "job0:0 job0:1 job0:2"

static struct outcome joined;

static void listen_to_all(void)
{
    LISTEN_FOR(PMIX_GROUP_INVITED, PMIX_GROUP_INVITE_ACCEPTED, PMIX_GROUP_INVITE_DECLINED,
               PMIX_GROUP_INVITE_FAILED, PMIX_GROUP_CONSTRUCT_ABORT, PMIX_GROUP_CONSTRUCT_COMPLETE,
               PMIX_GROUP_CONTEXT_ID_ASSIGNED, PMIX_GROUP_LEADER_FAILED, PMIX_GROUP_LEADER_SELECTED,
               PMIX_GROUP_MEMBER_FAILED);
}

static void await_invitation(void)
{
    EVENTUALLY(strstr(journal_text(), "PMIX_GROUP_INVITED g "));
}

/* Each returns the status and the members. */
static const char *text_of(pmix_status_t status, pmix_info_t *results, size_t count)
{
    const pmix_value_t *members = find_info(results, count, PMIX_GROUP_MEMBERSHIP);
    const char *text =
        textf("%s%s", PMIx_Error_string(status), members ? textf(" %s", procs_text(members)) : "");

    PMIx_Info_free(results, count);
    return text;
}

static const char *invite(const pmix_proc_t *procs, size_t nprocs, const pmix_info_t *info,
                          size_t ninfo)
{
    pmix_info_t *results;
    size_t count;
    pmix_status_t status = PMIx_Group_invite("g", procs, nprocs, info, ninfo, &results, &count);

    return text_of(status, results, count);
}

static const char *join(pmix_rank_t leader, pmix_group_opt_t answer, const pmix_info_t *info,
                        size_t ninfo)
{
    pmix_info_t *results;
    size_t count;

    await_invitation();
    pmix_status_t status =
        PMIx_Group_join("g", peer(leader), answer, info, ninfo, &results, &count);
    return text_of(status, results, count);
}

/* Rank 0 invites all, and the others accept. */
static const char *take_part(const pmix_info_t *info, size_t count)
{
    return me.rank ? join(0, PMIX_GROUP_ACCEPT, NULL, 0) : invite(ALL, 1, info, count);
}

static void run(scenario_fn *scenario)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = scenario}});
}

static pmix_status_t accept_at_once(pmix_status_t code, const pmix_proc_t *source,
                                    pmix_info_t *result)
{
    (void)result;
    if (code == PMIX_GROUP_INVITED)
        CHECK_STATUS(
            PMIx_Group_join_nb("g", source, PMIX_GROUP_ACCEPT, NULL, 0, outcome_group, &joined),
            PMIX_SUCCESS);
    return PMIX_EVENT_ACTION_COMPLETE;
}

/* The leader does not list itself, and rank 0 registers only after it has been invited. */
RANK_SCENARIO(accepted)
{
    const char *members = textf("%s:2 %s:3 %s:1 %s:0", me.nspace, me.nspace, me.nspace, me.nspace);

    put_string("word", textf("rank %u", me.rank));
    CHECK_OK(PMIx_Commit());
    if (me.rank == 0)
        await_mark("invited");
    journal.react = accept_at_once;
    listen_to_all();
    if (me.rank == 2)
        CHECK_STATUS(PMIx_Group_invite_nb("g", (pmix_proc_t[]){*peer(3), *peer(1), *peer(0)}, 3,
                                          INFOS(FLAG(PMIX_GROUP_ASSIGN_CONTEXT_ID)), outcome_group,
                                          &joined),
                     PMIX_SUCCESS);
    if (me.rank == 1) {
        await_invitation();
        mark("invited");
    }
    CHECK_OK(outcome_await(&joined));
    CHECK_STR(joined.text, members);
    EVENTUALLY(heard(textf("PMIX_GROUP_CONSTRUCT_COMPLETE g [%s]", members)) &&
               heard("PMIX_GROUP_CONTEXT_ID_ASSIGNED g"));
    CHECK_EQ(heard(textf("PMIX_GROUP_INVITED g %s:2 [%s]", me.nspace, members)), me.rank != 2);
    CHECK_EQ(heard(textf("PMIX_GROUP_INVITE_ACCEPTED g %s:0", me.nspace)), me.rank == 2);
    CHECK_STR(at_hand(proc_of("g", 0), "word"), "rank 2");
    CHECK_STR(at_hand(proc_of("g", 3), "word"), "rank 0");
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

Test(invite, makes_a_group_under_pmixrun)
{
    RUN_OK("pmixrun -n 4 %s", scenario_command(accepted));
}

Test(invite, makes_a_group_across_nodes)
{
    run(accepted);
}

static void start_second_node_late(void)
{
    if (this_node == 1)
        await_mark("passed on");
}

RANK_SCENARIO(invited_before_launch)
{
    listen_to_all();
    if (me.rank == 1) { /* the host delivers in order, and this returns once every node has it */
        await_invitation();
        CHECK_OK(PMIx_Notify_event(PMIX_EXTERNAL_ERR_BASE - 1, NULL, PMIX_RANGE_GLOBAL, NULL, 0,
                                   NULL, NULL));
        mark("passed on");
    }
    CHECK_STR(take_part(NULL, 0), "PMIX_SUCCESS " SURVIVORS " job0:3");
}

Test(invite, reaches_a_node_that_has_yet_to_register_the_job)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = invited_before_launch}},
                .after_init = start_second_node_late);
}

static pmix_status_t invite_another(pmix_status_t code, const pmix_proc_t *source,
                                    pmix_info_t *result)
{
    (void)source, (void)result;
    if (code == PMIX_GROUP_INVITE_DECLINED)
        CHECK_OK(PMIx_Group_invite_nb("g", peer(3), 1, NULL, 0, NULL, NULL));
    return PMIX_EVENT_ACTION_COMPLETE;
}

RANK_SCENARIO(replaced)
{
    journal.react = invite_another;
    listen_to_all();
    if (me.rank == 2)
        CHECK_STR(join(0, PMIX_GROUP_DECLINE, NULL, 0), "PMIX_SUCCESS");
    else
        CHECK_STR(me.rank ? take_part(NULL, 0)
                          : invite((pmix_proc_t[]){*peer(1), *peer(2)}, 2, NULL, 0),
                  "PMIX_ERR_PARTIAL_SUCCESS job0:0 job0:1 job0:3");
    CHECK_EQ(heard("PMIX_GROUP_INVITE_DECLINED g job0:2"), me.rank == 0);
}

Test(invite, replaces_one_who_declines)
{
    run(replaced);
}

/* By the handler's status, or by an event. */
static pmix_status_t give_up(pmix_status_t code, const pmix_proc_t *source, pmix_info_t *result)
{
    (void)source, (void)result;
    if (code != PMIX_GROUP_INVITE_DECLINED)
        return PMIX_EVENT_ACTION_COMPLETE;
    if (cluster.parameter == 0)
        return PMIX_GROUP_CONSTRUCT_ABORT;
    CHECK_OK(PMIx_Notify_event(PMIX_GROUP_CONSTRUCT_ABORT, NULL, PMIX_RANGE_NAMESPACE,
                               INFOS(TEXT_INFO(PMIX_GROUP_ID, "g")), NULL, NULL));
    return PMIX_EVENT_ACTION_COMPLETE;
}

/* Returns once the server has the acceptance. */
static void accept_and_mark(pmix_rank_t leader)
{
    await_invitation();
    CHECK_OK(
        PMIx_Group_join_nb("g", peer(leader), PMIX_GROUP_ACCEPT, NULL, 0, outcome_group, &joined));
    query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0);
    mark(textf("accepted%u", me.rank));
}

RANK_SCENARIO(aborted)
{
    journal.react = give_up;
    listen_to_all();
    if (me.rank == 0) {
        CHECK_STR(take_part(NULL, 0), "PMIX_GROUP_CONSTRUCT_ABORT");
    } else if (me.rank == 3) {
        await_mark("accepted1");
        await_mark("accepted2");
        CHECK_STR(join(0, PMIX_GROUP_DECLINE, NULL, 0), "PMIX_SUCCESS");
    } else {
        accept_and_mark(0);
        CHECK_STATUS(outcome_await(&joined), PMIX_GROUP_CONSTRUCT_ABORT);
    }
    EVENTUALLY(heard("PMIX_GROUP_CONSTRUCT_ABORT g") == 1);
}

Test(invite, is_aborted_by_the_leader)
{
    for (int by_event = 0; by_event < 2; by_event++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = aborted}}, .parameter = by_event);
}

RANK_SCENARIO(unanswered)
{
    bool optional = cluster.parameter;

    listen_to_all();
    barrier();
    if (me.rank == 3) {
        await_mark("over2");
        CHECK_STR(join(0, PMIX_GROUP_ACCEPT, NULL, 0), "PMIX_ERR_NOT_FOUND");
        return;
    }
    CHECK_STR(take_part(INFOS(INT_INFO(PMIX_TIMEOUT, AMPLE_SECONDS),
                              INFO(PMIX_GROUP_OPTIONAL, PMIX_BOOL, flag, optional))),
              optional  ? "PMIX_ERR_PARTIAL_SUCCESS " SURVIVORS
              : me.rank ? "PMIX_GROUP_CONSTRUCT_ABORT"
                        : "PMIX_ERR_TIMEOUT");
    mark(textf("over%u", me.rank));
}

Test(invite, times_out)
{
    run(unanswered);
}

Test(invite, leaves_out_an_optional_member_that_is_late)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = unanswered}}, .parameter = true);
}

RANK_SCENARIO(impatient)
{
    listen_to_all();
    if (me.rank == 3) {
        CHECK_STR(join(0, PMIX_GROUP_ACCEPT, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), "PMIX_ERR_TIMEOUT");
        mark("gave up");
        return;
    }
    if (me.rank == 2)
        await_mark("gave up");
    CHECK_STR(take_part(NULL, 0), "PMIX_ERR_PARTIAL_SUCCESS " SURVIVORS);
}

Test(join, that_times_out_counts_as_declining)
{
    run(impatient);
}

/* The leader's node never says that it has let the invitee go, as in an earlier release. */
static pmix_status_t notify_but_release(pmix_status_t code, const pmix_proc_t *source,
                                        pmix_data_range_t range, pmix_info_t info[], size_t count,
                                        pmix_op_cbfunc_t done, void *context)
{
    static int news;

    if (this_node == 0 && ++news == 2)
        return PMIX_OPERATION_SUCCEEDED;
    return host_module.notify_event(code, source, range, info, count, done, context);
}

static void use_notify_but_release(pmix_server_module_t *module)
{
    module->notify_event = notify_but_release;
}

/* Two acceptances and one refusal. Such a leader would be told of a second refusal too. */
static void count_answers(void)
{
    if (this_node == 1)
        CHECK_EQ(host_calls.notify_event, 3);
}

Test(join, that_times_out_declines_once_to_an_older_leader)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = impatient}},
                .edit_module = use_notify_but_release, .before_finalize = count_answers);
}

/* What the second node's latest news is when the leader's node says who is in. Each value is its
 * place among that node's news, after the answers of ranks 2 and 3 or as the last of them. */
enum {
    DEREGISTERED = 2,
    WITHDRAWN = 3
};

/* Holds up each node's thread until the other has spoken. */
static pmix_status_t notify_across(pmix_status_t code, const pmix_proc_t *source,
                                   pmix_data_range_t range, pmix_info_t info[], size_t count,
                                   pmix_op_cbfunc_t done, void *context)
{
    if (this_node == 0 && host_calls.notify_event == 1) /* it has invited, and now concludes */
        await_mark("held");

    pmix_status_t status =
        host_module.notify_event(code, source, range, info, count, done, context);
    if (this_node == 0 && host_calls.notify_event == 2)
        mark("gathered");
    if (this_node == 1 && host_calls.notify_event == cluster.parameter) {
        mark("held");
        await_mark("gathered");
        if (cluster.parameter == DEREGISTERED)
            PMIx_server_deregister_client(proc_of("job0", 3), NULL, NULL);
    }
    return status;
}

static void use_notify_across(pmix_server_module_t *module)
{
    module->notify_event = notify_across;
}

RANK_SCENARIO(crossed)
{
    bool withdrawn = cluster.parameter == WITHDRAWN;
    const char *all = "PMIX_SUCCESS " SURVIVORS " job0:3";

    listen_to_all();
    if (me.rank == 3) {
        await_mark("accepted1");
        await_mark("accepted2");
    }
    if (me.rank == 1 || me.rank == 2) {
        accept_and_mark(0);
        CHECK_STATUS(outcome_await(&joined), withdrawn ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS);
    } else if (me.rank == 0) {
        CHECK_STR(take_part(INFOS(FLAG(PMIX_GROUP_OPTIONAL))),
                  withdrawn ? all : "PMIX_ERR_PARTIAL_SUCCESS " SURVIVORS);
    } else if (withdrawn) {
        CHECK_STR(join(0, PMIX_GROUP_ACCEPT, INFOS(INT_INFO(PMIX_TIMEOUT, AMPLE_SECONDS))), all);
    } else {
        CHECK_STR(take_part(NULL, 0), "PMIX_ERR_LOST_CONNECTION");
        die();
    }
}

Test(join, that_times_out_as_the_leader_concludes_goes_on)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = crossed}}, .answers = ANSWER_INLINE,
                .edit_module = use_notify_across, .parameter = WITHDRAWN);
}

Test(invite, survives_one_who_is_deregistered_as_it_concludes)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = crossed}}, .answers = ANSWER_INLINE,
                .edit_module = use_notify_across, .parameter = DEREGISTERED, .deaths = 1);
}

/* Rank 3 dies before it is invited, while it waits in its join, or as a member. */
RANK_SCENARIO(invitee_dies)
{
    enum moment when = (enum moment)cluster.parameter;

    listen_to_all();
    if (me.rank == 3 && when == DURING)
        accept_and_mark(0);
    if (me.rank == 3 && when != AFTER)
        die_now();
    if (when == BEFORE || (when == DURING && me.rank == 2))
        await_death(peer(3), 1);
    CHECK_STR(take_part(INFOS(FLAG(PMIX_GROUP_NOTIFY_TERMINATION))),
              when == AFTER ? "PMIX_SUCCESS " SURVIVORS " job0:3"
                            : "PMIX_ERR_PARTIAL_SUCCESS " SURVIVORS);
    if (me.rank == 3)
        die_now();
    CHECK_EQ(heard("PMIX_GROUP_INVITE_FAILED g job0:3"), me.rank == 0 && when != AFTER);
    if (when == AFTER)
        EVENTUALLY(heard("PMIX_GROUP_MEMBER_FAILED g job0:3"));
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

RANK_SCENARIO(needed_invitee_dies)
{
    listen_to_all();
    if (me.rank == 3) {
        await_mark("accepted1");
        await_mark("accepted2");
        die();
    }
    if (me.rank == 0) {
        CHECK_STR(take_part(NULL, 0), "PMIX_ERR_PROC_TERM_WO_SYNC");
        return;
    }
    accept_and_mark(0);
    CHECK_STATUS(outcome_await(&joined), PMIX_GROUP_CONSTRUCT_ABORT);
}

Test(invite, an_invitee_dies)
{
    for (enum moment when = BEFORE; when <= AFTER; when++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = invitee_dies}}, .deaths = 1,
                    .parameter = when);
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = needed_invitee_dies}}, .deaths = 1);
}

static void remove_job1(void)
{
    mark(textf("launched%d", this_node));
    await_mark(this_node == 0 ? "invited" : "dying");
    PMIx_server_deregister_nspace(proc_of("job1", 0)->nspace, NULL, NULL);
    mark(textf("removed%d", this_node));
}

/* The invitation finds job1 gone from its node, before the leader's node hears of its end. */
RANK_SCENARIO(job_ends)
{
    if (strcmp(me.nspace, "job1") == 0)
        die_now();
    listen_to_all();
    await_mark("launched0");
    await_mark("removed1");
    CHECK_OK(PMIx_Group_invite_nb("g", proc_of("job1", 0), 1, NULL, 0, outcome_group, &joined));
    query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0);
    mark("invited");
    CHECK_STATUS(outcome_await(&joined), PMIX_ERR_PROC_TERM_WO_SYNC);
    CHECK_EQ(heard("PMIX_GROUP_INVITE_FAILED g job1:0"), 1);
}

Test(invite, fails_when_an_invitees_job_ends_on_another_node)
{
    RUN_CLUSTER(.nodes = 2, .deaths = 1, .while_running = remove_job1,
                .jobs = {{.ranks = 1, .scenario = job_ends},
                         {.ranks = 1, .scenario = job_ends, .first_node = 1}});
}

static pmix_status_t step_up(pmix_status_t code, const pmix_proc_t *source, pmix_info_t *result)
{
    (void)source;
    if (code == PMIX_GROUP_LEADER_FAILED && me.rank == 1 && cluster.parameter)
        *result = (pmix_info_t)FLAG(PMIX_GROUP_LEADER);
    return PMIX_EVENT_ACTION_COMPLETE;
}

/* Rank 3 leads. Rank 0 joins before it dies, and the others after. */
RANK_SCENARIO(leader_dies)
{
    journal.react = step_up;
    listen_to_all();
    if (me.rank == 3) {
        CHECK_OK(PMIx_Group_invite_nb("g", ALL, 1, NULL, 0, NULL, NULL));
        await_mark("accepted0");
        die_now();
    }
    if (me.rank != 0)
        await_death(peer(3), 1);
    accept_and_mark(3);
    CHECK_STATUS(outcome_await(&joined),
                 cluster.parameter ? PMIX_ERR_PARTIAL_SUCCESS : PMIX_GROUP_LEADER_FAILED);
    CHECK_STR(joined.text, cluster.parameter ? SURVIVORS : "");
    EVENTUALLY(heard("PMIX_GROUP_LEADER_FAILED g") &&
               heard(cluster.parameter ? "PMIX_GROUP_LEADER_SELECTED g job0:1"
                                       : "PMIX_GROUP_LEADER_SELECTED g"));
}

Test(join, goes_on_after_the_leaders_death_if_another_steps_up)
{
    for (int successor = 0; successor < 2; successor++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = leader_dies}}, .deaths = 1,
                    .parameter = successor);
}

/* Rank 3 leads and dies. Rank 2 accepts, and gives up before the others answer. */
RANK_SCENARIO(impatient_orphan)
{
    listen_to_all();
    if (me.rank == 3) {
        CHECK_OK(PMIx_Group_invite_nb("g", ALL, 1, NULL, 0, NULL, NULL));
        die_now();
    }
    if (me.rank == 2) {
        await_death(peer(3), 1);
        CHECK_STR(join(3, PMIX_GROUP_ACCEPT, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), "PMIX_ERR_TIMEOUT");
        mark("gave up");
    } else {
        await_mark("gave up");
        CHECK_STR(join(3, PMIX_GROUP_ACCEPT, NULL, 0), "PMIX_GROUP_CONSTRUCT_ABORT");
    }
    CHECK_OK(PMIx_Fence((pmix_proc_t[]){*peer(0), *peer(1), *peer(2)}, 3, NULL, 0));
}

Test(join, that_times_out_after_the_leaders_death_aborts_the_others)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = impatient_orphan}}, .deaths = 1);
}

/* Each even rank invites the next. The middle invitation ends first, then the newest. */
RANK_SCENARIO(invite_under_one_name)
{
    static const pmix_rank_t joiners[] = {3, 5, 1};
    struct outcome invited = {0};

    for (pmix_rank_t leader = 0; leader < 6; leader += 2) {
        if (me.rank == leader)
            CHECK_OK(
                PMIx_Group_invite_nb("g", peer(leader + 1), 1, NULL, 0, outcome_infos, &invited));
        barrier();
    }
    for (size_t i = 0; i < 3; i++) {
        struct outcome accepted = {0};

        if (me.rank == joiners[i]) {
            CHECK_OK(PMIx_Group_join_nb("g", peer(me.rank - 1), PMIX_GROUP_ACCEPT, NULL, 0,
                                        outcome_infos, &accepted));
            CHECK_OK(outcome_await(&accepted));
        }
        if (me.rank + 1 == joiners[i])
            CHECK_OK(outcome_await(&invited));
        barrier();
    }
}

Test(invite, of_one_name_by_several_leaders_stay_apart)
{
    RUN_OK("pmixrun -n 6 %s", scenario_command(invite_under_one_name));
}
