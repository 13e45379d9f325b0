/* Groups that are constructed by all their members: names, data, leaving and destruction. */
#include "support/dynamics.h"

#include <pmix_tool.h>
#include <stdlib.h>

#define ALL peer(PMIX_RANK_WILDCARD)
#define EVERYONE "job0:0 job0:1 job0:2 job0:3"
#define SURVIVORS "job0:0 job0:1 job0:2"

struct made {
    pmix_status_t status;
    const char *members;
    size_t id;
};

static struct made construct(const char *name, const pmix_proc_t *procs, size_t count,
                             const pmix_info_t *info, size_t ninfo)
{
    pmix_info_t *results;
    size_t found;
    struct made made = {PMIx_Group_construct(name, procs, count, info, ninfo, &results, &found), "",
                        0};
    const pmix_value_t *id = find_info(results, found, PMIX_GROUP_CONTEXT_ID);

    if (found)
        made.members = procs_text(find_info(results, found, PMIX_GROUP_MEMBERSHIP));
    made.id = id ? id->data.size : 0;
    PMIx_Info_free(results, found);
    return made;
}

static const char *local_id(pmix_rank_t rank, size_t context_id)
{
    pmix_info_t qualifier = INFO(PMIX_GROUP_CONTEXT_ID, PMIX_SIZE, size, context_id);

    PMIX_INFO_SET_QUALIFIER(&qualifier);
    return get_text(peer(rank), PMIX_GROUP_LOCAL_CID, INFOS(qualifier, FLAG(PMIX_OPTIONAL)));
}

/* As Open MPI 5 makes a communicator. */
static size_t make_context(size_t local)
{
    pmix_info_t mine = INFO(PMIX_GROUP_LOCAL_CID, PMIX_SIZE, size, local + me.rank);
    pmix_data_array_t shared = {PMIX_INFO, 1, &mine};
    struct made made = construct("tag", ALL, 1,
                                 INFOS(FLAG(PMIX_GROUP_ASSIGN_CONTEXT_ID),
                                       INFO(PMIX_GROUP_INFO, PMIX_DATA_ARRAY, darray, &shared)));

    CHECK_OK(made.status);
    CHECK_STR(get_text(proc_of("tag", PMIX_RANK_WILDCARD), PMIX_GROUP_CONTEXT_ID, NULL, 0),
              textf("%zu", made.id));
    CHECK_OK(PMIx_Group_destruct("tag", NULL, 0));
    return made.id;
}

RANK_SCENARIO(contexts)
{
    size_t first = make_context(100), second = make_context(200);

    CHECK(first && second && first != second);
    put_string("ids", textf("%zu %zu", first, second));
    exchange();
    for (pmix_rank_t rank = 0; rank < 4; rank++) {
        CHECK_STR(get_string(peer(rank), "ids"), textf("%zu %zu", first, second));
        CHECK_STR(local_id(rank, first), textf("%u", 100 + rank));
        CHECK_STR(local_id(rank, second), textf("%u", 200 + rank));
        CHECK_STR(local_id(rank, first + second), "PMIX_ERR_NOT_FOUND");
    }
    CHECK_STR(query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0), "0");
}

static void without_group(pmix_server_module_t *module)
{
    module->group = NULL;
}

static void count_upcalls(void)
{
    CHECK_EQ(host_calls.group, 4);
}

Test(groups, get_context_ids_and_share_what_members_bring)
{
    RUN_OK("pmixrun -n 4 %s", scenario_command(contexts));
    RUN_CLUSTER(.jobs = {{.ranks = 4, .scenario = contexts}}, .edit_module = without_group);
    RUN_CLUSTER(.jobs = {{.ranks = 4, .scenario = contexts}}, .before_finalize = count_upcalls);
    for (enum answer_style style = ANSWER_FROM_THREAD; style <= ANSWER_TWICE; style++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = contexts}}, .answers = style,
                    .blobs = BLOBS_OWN_FIRST, .before_finalize = count_upcalls);
}

static void put_qualified(const char *text, const char *colour, int size)
{
    pmix_info_t infos[] = {TEXT_INFO("shirt", text), TEXT_INFO("colour", colour),
                           INT_INFO("size", size)};
    pmix_data_array_t array = {PMIX_INFO, 3, infos};

    CHECK_OK(PMIx_Put(PMIX_GLOBAL, PMIX_QUALIFIED_VALUE,
                      &(pmix_value_t){PMIX_DATA_ARRAY, .data.darray = &array}));
}

static const char *get_qualified(const char *colour, size_t size)
{
    pmix_info_t infos[] = {INFO("size", PMIX_SIZE, size, size), TEXT_INFO("colour", colour)};

    infos[0].flags = infos[1].flags = PMIX_INFO_QUALIFIER;
    return get_text(peer(1 - me.rank), "shirt", infos, 2);
}

RANK_SCENARIO(qualified)
{
    put_string("shirt", "plain");
    put_qualified("small red", "red", 1);
    put_qualified("large red", "red", 2);
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, PMIX_QUALIFIED_VALUE, &(pmix_value_t){.type = PMIX_BOOL}),
                 PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Commit());
    CHECK_STR(get_qualified("red", 2), "large red");
    CHECK_STR(get_qualified("red", 1), "small red");
    CHECK_STR(get_qualified("blue", 1), "PMIX_ERR_NOT_FOUND");
    CHECK_STR(get_string(peer(1 - me.rank), "shirt"), "plain");
}

Test(groups, qualified_values_stand_side_by_side)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = qualified}});
}

static void check_names_in_tool_calls(pmix_proc_t *member)
{
    CHECK_STR(query_text("who", INFOS(INFO(PMIX_PROCID, PMIX_PROC, proc, member))), "job1:1");
    CHECK_STR(query_text("who", INFOS(TEXT_INFO(PMIX_NSPACE, member->nspace),
                                      INFO(PMIX_RANK, PMIX_PROC_RANK, rank, 2))),
              "job0:1");
    CHECK_OK(PMIx_IOF_push(member, 1, &(pmix_byte_object_t){"x", 1}, NULL, 0, NULL, NULL));
    CHECK(PMIx_IOF_pull(member, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, NULL, NULL, NULL) >= 0);
}

static void check_names_in_calls(void)
{
    const pmix_proc_t *team = proc_of("team", PMIX_RANK_WILDCARD);
    pmix_proc_t *member = (pmix_proc_t *)proc_of("team", 1);
    pmix_info_t range = INFO(PMIX_EVENT_CUSTOM_RANGE, PMIX_PROC, proc, (pmix_proc_t *)team);

    put_string("later", textf("%s:%u", me.nspace, me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Fence(team, 1, INFOS(FLAG(PMIX_COLLECT_DATA))));
    CHECK_STR(at_hand(proc_of("team", 1), "later"), "job1:1");
    if (PMIx_Check_procid(&me, proc_of("job0", 1))) {
        CHECK_OK(PMIx_Notify_event(-4000, NULL, PMIX_RANGE_CUSTOM, &range, 1, NULL, NULL));
        CHECK_OK(PMIx_Job_control(member, 1,
                                  INFOS(FLAG(PMIX_JOB_CTRL_PAUSE),
                                        INFO(PMIX_PROCID, PMIX_PROC, proc, member),
                                        INFO("data", PMIX_PROC, proc, member)),
                                  NULL, NULL));
        CHECK_OK(PMIx_Abort(1, NULL, member, 1));
        check_names_in_tool_calls(member);
    } else {
        EVENTUALLY(*journal_text());
    }
    CHECK_STATUS(PMIx_Fence(proc_of("team", 3), 1, NULL, 0), PMIX_ERR_BAD_PARAM);
}

/* Its ranks are job1:0, job1:1 and job0:1. The first of them by name gives that order. */
RANK_SCENARIO(named)
{
    pmix_proc_t order[] = {*proc_of("job1", PMIX_RANK_WILDCARD), *proc_of("job0", 1)};
    pmix_proc_t other_order[] = {order[1], *proc_of("job1", 1), *proc_of("job1", 0), order[1]};
    struct outcome made = {0}, ended = {0};

    if (PMIx_Check_procid(&me, proc_of("job0", 0))) {
        await_mark("made");
        CHECK_STR(get_string(proc_of("team", 1), "word"), "job1:1");
        CHECK_STR(get_text(&me, PMIX_GROUP_NAMES, NULL, 0), "PMIX_ERR_NOT_FOUND");
        CHECK_STATUS(PMIx_Group_destruct("team", NULL, 0), PMIX_ERR_NOT_FOUND);
        mark("looked");
        return;
    }
    LISTEN_FOR(-4000);
    put_string("word", textf("%s:%u", me.nspace, me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_STATUS(PMIx_Group_construct_nb("team", this_node ? other_order : order, this_node ? 4 : 2,
                                         NULL, 0, outcome_group, &made),
                 PMIX_SUCCESS);
    CHECK_OK(outcome_await(&made));
    CHECK_STR(made.text, "job1:0 job1:1 job0:1");
    if (this_node == 0)
        mark("made");
    CHECK_STR(at_hand(proc_of("team", 0), "word"), "job1:0");
    CHECK_STR(at_hand(proc_of("team", 2), "word"), "job0:1");
    CHECK_STR(at_hand(proc_of("team", 2), PMIX_HOSTNAME), "node0");
    CHECK_STR(at_hand(proc_of("team", 3), "word"), "PMIX_ERR_NOT_FOUND");
    CHECK_STR(at_hand(proc_of("team", PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), "3");
    CHECK_STR(get_text(&me, PMIX_GROUP_NAMES, NULL, 0), "team");
    CHECK_STR(query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0), "1");
    CHECK_STR(query_text(PMIX_QUERY_GROUP_NAMES, NULL, 0), "team");
    CHECK_STR(query_text(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "team"))),
              made.text);
    CHECK_STATUS(construct("team", &me, 1, NULL, 0).status, PMIX_ERR_EXISTS);
    check_names_in_calls();
    await_mark("looked");
    CHECK_STATUS(PMIx_Group_destruct_nb("team", NULL, 0, outcome_op, &ended), PMIX_SUCCESS);
    CHECK_OK(outcome_await(&ended));
    CHECK_STR(query_text(PMIX_QUERY_GROUP_NAMES, NULL, 0), "");
    CHECK_STR(query_text(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "team"))),
              "PMIX_ERR_NOT_FOUND");
}

static pmix_status_t check_target(const pmix_proc_t procs[], size_t count)
{
    CHECK_EQ(count, 1);
    CHECK_STR(textf("%s:%u", procs->nspace, procs->rank), "job1:1");
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t note_abort(const pmix_proc_t *proc, void *object, int status, const char *text,
                                pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t done,
                                void *context)
{
    (void)proc, (void)object, (void)status, (void)text, (void)done, (void)context;
    return check_target(procs, count);
}

static pmix_status_t note_control(const pmix_proc_t *proc, const pmix_proc_t procs[], size_t count,
                                  const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done,
                                  void *context)
{
    (void)proc, (void)done, (void)context;
    check_target(find_info(info, ninfo, PMIX_PROCID)->data.proc, 1);
    CHECK_STR(find_info(info, ninfo, "data")->data.proc->nspace, "team");
    return check_target(procs, count);
}

static pmix_status_t note_push(const pmix_proc_t *source, const pmix_proc_t procs[], size_t count,
                               const pmix_info_t info[], size_t ninfo,
                               const pmix_byte_object_t *bytes, pmix_op_cbfunc_t done,
                               void *context)
{
    (void)source, (void)info, (void)ninfo, (void)bytes, (void)done, (void)context;
    return check_target(procs, count);
}

static pmix_status_t note_pull(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                               size_t ninfo, pmix_iof_channel_t channels, pmix_op_cbfunc_t done,
                               void *context)
{
    (void)info, (void)ninfo, (void)channels, (void)done, (void)context;
    return check_target(procs, count);
}

/* It answers "who" with the process that the qualifiers name. */
static pmix_status_t name_subject(pmix_proc_t *asker, pmix_query_t *query, size_t count,
                                  pmix_info_cbfunc_t done, void *context)
{
    const pmix_value_t *id = find_info(query->qualifiers, query->nqual, PMIX_PROCID);

    (void)asker, (void)count;
    if (strcmp(query->keys[0], "who") != 0)
        return PMIX_ERR_NOT_FOUND;

    const pmix_proc_t *proc =
        id ? id->data.proc
           : proc_of(find_info(query->qualifiers, query->nqual, PMIX_NSPACE)->data.string,
                     find_info(query->qualifiers, query->nqual, PMIX_RANK)->data.rank);
    const char *name = textf("%s:%u", proc->nspace, proc->rank);
    done(PMIX_SUCCESS, INFOS(TEXT_INFO("who", name)), context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void note_targets(pmix_server_module_t *module)
{
    module->push_stdin = note_push;
    module->iof_pull = note_pull;
    module->query = name_subject;
    module->abort = note_abort;
    module->job_control = note_control;
}

Test(groups, name_their_members_in_any_call)
{
    RUN_CLUSTER(.nodes = 2, .edit_module = note_targets,
                .jobs = {
                    {.ranks = 2, .scenario = named, .nodes = 1, .only_where_it_runs = true},
                    {.ranks = 2, .scenario = named, .first_node = 1, .only_where_it_runs = true}});
}

static void filter(pmix_status_t code, const char *key, const pmix_proc_t *proc)
{
    pmix_info_t info = {0};

    CHECK_OK(PMIx_Info_load(&info, key, proc, PMIX_PROC));
    CHECK(PMIx_Register_event_handler(&code, 1, &info, 1, write_journal, NULL, NULL) >= 0);
    PMIx_Info_destruct(&info);
}

static void notify_about(pmix_status_t code, const pmix_proc_t *proc, pmix_data_range_t range)
{
    CHECK_OK(PMIx_Notify_event(
        code, proc, range,
        INFOS(INFO(PMIX_EVENT_AFFECTED_PROC, PMIX_PROC, proc, (pmix_proc_t *)proc)), NULL, NULL));
}

/* The group is ranks 3 and 0, in that order, and rank 0 listens from before it is made. */
RANK_SCENARIO(filtered)
{
    if (me.rank == 0) {
        filter(PMIX_ERR_PROC_RESTART, PMIX_EVENT_AFFECTED_PROC, proc_of("g", 0));
        filter(PMIX_ERR_PROC_MIGRATE, PMIX_EVENT_CUSTOM_RANGE, proc_of("g", PMIX_RANK_WILDCARD));
        filter(PMIX_ERR_PROC_CHECKPOINT, PMIX_EVENT_AFFECTED_PROC, peer(3));
    }
    if (me.rank == 0 || me.rank == 3)
        CHECK_OK(construct("g", (pmix_proc_t[]){*peer(3), *peer(0)}, 2, NULL, 0).status);
    barrier();
    for (pmix_rank_t rank = 0; me.rank == 3 && rank < 4; rank++) {
        notify_about(PMIX_ERR_PROC_RESTART, peer(rank), PMIX_RANGE_GLOBAL);
        notify_about(PMIX_ERR_PROC_MIGRATE, rank == 3 ? proc_of("g", 0) : peer(rank),
                     PMIX_RANGE_GLOBAL);
    }
    if (me.rank != 0)
        return;
    EVENTUALLY(heard("PMIX_ERR_PROC_MIGRATE job0:3"));
    notify_about(PMIX_ERR_PROC_CHECKPOINT, proc_of("g", 1), PMIX_RANGE_PROC_LOCAL);
    notify_about(PMIX_ERR_PROC_CHECKPOINT, proc_of("g", 0), PMIX_RANGE_PROC_LOCAL);
    EVENTUALLY(heard("PMIX_ERR_PROC_CHECKPOINT g:0"));
    CHECK_STR(journal_text(), "PMIX_ERR_PROC_MIGRATE job0:0\n"
                              "PMIX_ERR_PROC_RESTART job0:3\n"
                              "PMIX_ERR_PROC_MIGRATE job0:3\n"
                              "PMIX_ERR_PROC_CHECKPOINT g:0\n");
}

Test(groups, name_their_members_in_a_handlers_filters)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = filtered}});
}

RANK_SCENARIO(namesakes)
{
    pmix_proc_t pair[] = {*peer(me.rank % 2), *peer(me.rank % 2 + 2)};

    put_string("rank", textf("%u", me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_OK(construct("pair", pair, 2, NULL, 0).status);
    barrier();
    CHECK_STR(at_hand(proc_of("pair", 1), "rank"), textf("%u", pair[1].rank));
    CHECK_OK(PMIx_Fence(proc_of("pair", PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_OK(PMIx_Group_destruct("pair", NULL, 0));
}

Test(groups, may_share_a_name_if_they_share_no_member)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = namesakes}});
}

RANK_SCENARIO(namesake_job)
{
    barrier();
    CHECK_EQ(get_number(peer(PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 2);
}

/* pmixrun numbers its jobs, so this is the name of the next. */
RANK_SCENARIO(squatter)
{
    const char *name = textf("%.*s2", (int)strlen(me.nspace) - 1, me.nspace);
    pmix_app_t app = scenario_app(namesake_job, 2);
    pmix_nspace_t child;

    CHECK_OK(construct(name, &me, 1, NULL, 0).status);
    LISTEN_FOR(PMIX_EVENT_JOB_END);
    CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_NOTIFY_COMPLETION)), &app, 1, child));
    CHECK_STR(child, name);
    EVENTUALLY(*journal_text());
    CHECK_OK(PMIx_Group_destruct(name, NULL, 0));
}

Test(groups, do_not_hide_a_later_job_of_the_same_name)
{
    CHECK_STR(RUN_OK("pmixrun -n 1 %s", scenario_command(squatter))->err, "");
}

RANK_SCENARIO(mistaken)
{
    const char *too_long = textf("%0*d", PMIX_MAX_NSLEN + 1, 0);
    pmix_proc_t stranger[] = {me, *proc_of("nobody", 0)};

    CHECK_STATUS(construct(NULL, &me, 1, NULL, 0).status, PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(construct(too_long, &me, 1, NULL, 0).status, PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(construct("g", NULL, 0, NULL, 0).status, PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(construct("g", peer(1 - me.rank), 1, NULL, 0).status, PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(construct("g", stranger, 2, NULL, 0).status, PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(construct(me.nspace, &me, 1, NULL, 0).status, PMIX_ERR_EXISTS);
    CHECK_STATUS(construct("g", &me, 1, INFOS(INT_INFO(PMIX_GROUP_BOOTSTRAP, 2))).status,
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Group_leave("g", NULL, 0), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Group_destruct("", NULL, 0), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Group_join("g", peer(0), PMIX_GROUP_ACCEPT, NULL, 0, NULL, NULL),
                 PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Group_invite("g", stranger, 2, NULL, 0, NULL, NULL), PMIX_ERR_NOT_FOUND);
    CHECK_OK(construct(too_long + 1, ALL, 1, NULL, 0).status);
}

RANK_SCENARIO(unsupported)
{
    CHECK_STATUS(construct("g", ALL, 1, NULL, 0).status, PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Group_invite("g", ALL, 1, NULL, 0, NULL, NULL), PMIX_ERR_NOT_SUPPORTED);
}

Test(groups, refuse_what_cannot_be)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(mistaken));
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = unsupported}},
                .edit_module = without_group);
}

/* Rank 2 is waiting in the destruct by the time that rank 3 leaves. */
RANK_SCENARIO(leavers)
{
    struct outcome done = {0};

    LISTEN_FOR(PMIX_GROUP_LEFT, PMIX_GROUP_MEMBERSHIP_UPDATE, PMIX_GROUP_CONSTRUCT_COMPLETE);
    CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
    EVENTUALLY(heard("PMIX_GROUP_CONSTRUCT_COMPLETE g [" EVERYONE "]"));
    if (me.rank == 1) {
        CHECK_OK(PMIx_Group_leave("g", NULL, 0));
        return;
    }
    EVENTUALLY(heard("PMIX_GROUP_LEFT g job0:1") &&
               heard("PMIX_GROUP_MEMBERSHIP_UPDATE g [job0:0 job0:2 job0:3]"));
    CHECK_OK(PMIx_Fence(proc_of("g", PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_STR(get_text(proc_of("g", 2), PMIX_HOSTNAME, NULL, 0), "node1");
    if (me.rank == 3) {
        await_mark("waiting");
        CHECK_STATUS(PMIx_Group_leave_nb("g", NULL, 0, outcome_op, &done), PMIX_SUCCESS);
    } else {
        if (me.rank == 0)
            EVENTUALLY(heard("PMIX_GROUP_LEFT g job0:3"));
        CHECK_OK(PMIx_Group_destruct_nb("g", NULL, 0, outcome_op, &done));
        if (me.rank == 2 && *query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0))
            mark("waiting");
    }
    CHECK_OK(outcome_await(&done));
}

Test(groups, go_on_without_those_who_leave)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = leavers}});
}

static pmix_status_t drop_parts(pmix_group_operation_t operation, char name[],
                                const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                size_t ninfo, pmix_info_cbfunc_t done, void *context)
{
    (void)info, (void)ninfo;
    return host_module.group(operation, name, procs, count, NULL, 0, done, context);
}

static void use_drop_parts(pmix_server_module_t *module)
{
    module->group = drop_parts;
}

RANK_SCENARIO(lone_leaver)
{
    LISTEN_FOR(PMIX_GROUP_LEFT);
    CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
    barrier();
    if (me.rank == 0)
        CHECK_OK(PMIx_Group_leave("g", NULL, 0));
    else
        EVENTUALLY(heard("PMIX_GROUP_LEFT g job0:0"));
}

Test(leave, is_heard_under_a_host_that_returns_no_parts)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = lone_leaver}},
                .edit_module = use_drop_parts);
}

static void without_events(pmix_server_module_t *module)
{
    module->notify_event = NULL;
}

RANK_SCENARIO(unheard_leaver)
{
    CHECK_OK(construct("own", &me, 1, NULL, 0).status);
    CHECK_OK(PMIx_Group_leave("own", NULL, 0));
    CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
    CHECK_STATUS(PMIx_Group_leave("g", NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

Test(leave, is_refused_if_other_nodes_cannot_be_told)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = unheard_leaver}},
                .edit_module = without_events);
}

/* Node 1's host keeps the answer to a construct back until a later event has been heard there. */
static struct {
    pmix_info_cbfunc_t done;
    void *context;
    pmix_info_t data;
    atomic_bool ready;
} held;

static void hold_answer(pmix_status_t status, pmix_info_t *results, size_t count, void *context,
                        pmix_release_cbfunc_t release, void *release_data)
{
    CHECK_OK(status);
    CHECK_EQ(count, 1);
    CHECK_OK(PMIx_Info_xfer(&held.data, results));
    held.context = context;
    release(release_data);
    held.ready = true;
}

static pmix_status_t slow_group(pmix_group_operation_t operation, char name[],
                                const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                size_t ninfo, pmix_info_cbfunc_t done, void *context)
{
    if (this_node == 1 && operation == PMIX_GROUP_CONSTRUCT && strcmp(name, "g") == 0 &&
        !held.done) {
        held.done = done;
        done = hold_answer;
    }
    return host_module.group(operation, name, procs, count, info, ninfo, done, context);
}

static void use_slow_group(pmix_server_module_t *module)
{
    module->group = slow_group;
}

static void answer_late(void)
{
    if (this_node == 0)
        return;
    await_mark("overtaken");
    EVENTUALLY(held.ready);
    held.done(PMIX_SUCCESS, &held.data, 1, held.context, NULL, NULL);
    PMIx_Info_destruct(&held.data);
}

RANK_SCENARIO(hasty_leaver)
{
    struct outcome made = {0};

    if (me.rank == 0) {
        CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
        CHECK_OK(PMIx_Group_leave("g", NULL, 0));
        CHECK_OK(PMIx_Notify_event(-4000, NULL, PMIX_RANGE_NAMESPACE, NULL, 0, NULL, NULL));
        return;
    }
    LISTEN_FOR(-4000, PMIX_GROUP_LEFT);
    CHECK_OK(PMIx_Group_construct_nb("g", ALL, 1, NULL, 0, outcome_group, &made));
    EVENTUALLY(*journal_text());
    mark("overtaken");
    CHECK_OK(outcome_await(&made));
    CHECK_STR(query_text(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "g"))),
              "job0:1");
    EVENTUALLY(heard("PMIX_GROUP_LEFT g job0:0"));
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

Test(leave, reaches_a_node_that_is_still_constructing)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = hasty_leaver}},
                .edit_module = use_slow_group, .while_running = answer_late);
}

/* Word of one round's departures may arrive during the next. */
RANK_SCENARIO(restless)
{
    for (int round = 0; round < 20; round++) {
        CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
        CHECK_STR(query_text(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "g"))),
                  "job0:0 job0:1");
        barrier();
        CHECK_OK(PMIx_Group_leave("g", NULL, 0));
    }
}

Test(leave, does_not_count_for_a_later_group_of_the_same_name)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = restless}});
}

/* The first node's host keeps the word of a departure back until the name is in use again. */
static struct {
    pmix_status_t code;
    const pmix_proc_t *source;
    pmix_info_t *info;
    size_t count;
    pmix_op_cbfunc_t done;
    void *context;
    atomic_bool ready;
} word;

static pmix_status_t hold_word(pmix_status_t code, const pmix_proc_t *source,
                               pmix_data_range_t range, pmix_info_t info[], size_t count,
                               pmix_op_cbfunc_t done, void *context)
{
    if (this_node == 1 || word.ready)
        return host_module.notify_event(code, source, range, info, count, done, context);
    word.code = code;
    word.source = source;
    word.info = info;
    word.count = count;
    word.done = done;
    word.context = context;
    word.ready = true;
    return PMIX_SUCCESS;
}

static void use_hold_word(pmix_server_module_t *module)
{
    module->notify_event = hold_word;
}

static void send_word_late(void)
{
    if (this_node == 1)
        return;
    await_mark("made again");
    EVENTUALLY(word.ready);
    CHECK_OK(host_module.notify_event(word.code, word.source, PMIX_RANGE_CUSTOM, word.info,
                                      word.count, word.done, word.context));
    mark("sent");
}

RANK_SCENARIO(returning)
{
    LISTEN_FOR(-4000);
    CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
    CHECK_OK(me.rank == 0 ? PMIx_Group_leave("g", NULL, 0) : PMIX_SUCCESS);
    barrier();
    CHECK_OK(me.rank == 1 ? PMIx_Group_leave("g", NULL, 0) : PMIX_SUCCESS);
    CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
    if (me.rank == 0) {
        await_mark("sent");
        CHECK_OK(PMIx_Notify_event(-4000, NULL, PMIX_RANGE_NAMESPACE, NULL, 0, NULL, NULL));
    } else {
        mark("made again");
        EVENTUALLY(*journal_text());
    }
    CHECK_STR(query_text(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "g"))),
              "job0:0 job0:1");
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

Test(leave, does_not_count_for_a_group_that_was_made_before_word_came)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = returning}},
                .edit_module = use_hold_word, .while_running = send_word_late);
}

/* Rank 3 dies at the test's moment. Rank 2, on its node, calls only afterwards. */
static struct made construct_with_death(const pmix_info_t *info, size_t count)
{
    enum moment when = (enum moment)cluster.parameter;

    if (me.rank == 3 && when == DURING)
        CHECK_OK(PMIx_Group_construct_nb("g", ALL, 1, info, count, NULL, NULL));
    if (me.rank == 3 && when != AFTER)
        die_now();
    if (when == BEFORE || (when == DURING && me.rank == 2))
        await_death(peer(3), 1);

    struct made made = construct("g", ALL, 1, info, count);
    if (when == AFTER) {
        CHECK_OK(made.status);
        if (me.rank == 3)
            die_now();
        await_death(peer(3), 1);
    }
    return made;
}

static void run_with_death(scenario_fn *scenario, enum moment first, enum moment last)
{
    for (enum moment when = first; when <= last; when++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = scenario}}, .deaths = 1,
                    .parameter = when);
}

RANK_SCENARIO(strict)
{
    struct made made = construct_with_death(NULL, 0);

    if (cluster.parameter == AFTER) {
        CHECK_STATUS(PMIx_Group_destruct("g", NULL, 0), PMIX_ERR_PROC_TERM_WO_SYNC);
        CHECK_OK(PMIx_Group_leave("g", NULL, 0));
    } else {
        CHECK_STATUS(made.status, PMIX_ERR_PROC_TERM_WO_SYNC);
        CHECK_STR(query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0), "0");
    }
}

Test(construct, fails_when_a_member_dies)
{
    run_with_death(strict, BEFORE, AFTER);
}

RANK_SCENARIO(optional)
{
    LISTEN_FOR(PMIX_GROUP_MEMBER_FAILED);

    struct made made = construct_with_death(INFOS(FLAG(PMIX_GROUP_OPTIONAL)));
    CHECK_STATUS(made.status, PMIX_ERR_PARTIAL_SUCCESS);
    CHECK_STR(made.members, SURVIVORS);
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
    CHECK_STR(journal_text(), "");
}

Test(construct, goes_on_without_an_optional_member)
{
    run_with_death(optional, BEFORE, DURING);
}

RANK_SCENARIO(notified)
{
    LISTEN_FOR(PMIX_GROUP_MEMBER_FAILED);

    struct made made = construct_with_death(INFOS(FLAG(PMIX_GROUP_NOTIFY_TERMINATION)));
    if (cluster.parameter != AFTER) {
        CHECK_STATUS(made.status, PMIX_ERR_PARTIAL_SUCCESS);
        CHECK_STR(made.members, SURVIVORS);
    }
    EVENTUALLY(heard("PMIX_GROUP_MEMBER_FAILED g job0:3") == 1);
    CHECK_OK(PMIx_Fence(proc_of("g", PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

Test(construct, tells_the_survivors_who_has_died)
{
    run_with_death(notified, BEFORE, AFTER);
}

static pmix_status_t give_up(pmix_status_t code, const pmix_proc_t *source, pmix_info_t *result)
{
    (void)source, (void)result;
    return code == PMIX_GROUP_MEMBER_FAILED ? PMIX_GROUP_CONSTRUCT_ABORT : PMIX_SUCCESS;
}

RANK_SCENARIO(aborted)
{
    journal.react = give_up;
    LISTEN_FOR(PMIX_GROUP_MEMBER_FAILED, PMIX_GROUP_CONSTRUCT_ABORT);
    CHECK_STATUS(construct_with_death(INFOS(FLAG(PMIX_GROUP_NOTIFY_TERMINATION),
                                            INFO(PMIX_GROUP_LEADER, PMIX_BOOL, flag, me.rank == 0)))
                     .status,
                 PMIX_GROUP_CONSTRUCT_ABORT);
    EVENTUALLY(heard("PMIX_GROUP_CONSTRUCT_ABORT g"));
    CHECK_EQ(heard("PMIX_GROUP_MEMBER_FAILED g job0:3"), me.rank == 0);
}

Test(construct, is_aborted_by_the_leaders_handler)
{
    run_with_death(aborted, BEFORE, BEFORE);
}

static pmix_status_t step_up(pmix_status_t code, const pmix_proc_t *source, pmix_info_t *result)
{
    (void)source;
    if (code == PMIX_GROUP_LEADER_FAILED && me.rank == 1)
        *result = (pmix_info_t)FLAG(PMIX_GROUP_LEADER);
    return PMIX_EVENT_ACTION_COMPLETE;
}

RANK_SCENARIO(election)
{
    journal.react = step_up;
    LISTEN_FOR(PMIX_GROUP_LEADER_FAILED, PMIX_GROUP_LEADER_SELECTED);
    CHECK_STR(construct_with_death(INFOS(FLAG(PMIX_GROUP_NOTIFY_TERMINATION),
                                         INFO(PMIX_GROUP_LEADER, PMIX_BOOL, flag, me.rank == 3)))
                  .members,
              SURVIVORS);
    EVENTUALLY(heard("PMIX_GROUP_LEADER_FAILED g") && heard("PMIX_GROUP_LEADER_SELECTED g job0:1"));
}

Test(construct, chooses_a_new_leader)
{
    run_with_death(election, DURING, DURING);
}

RANK_SCENARIO(latecomer)
{
    if (me.rank == 3) {
        await_mark("made");
        return;
    }
    if (me.rank == 2)
        CHECK_STATUS(construct("h", ALL, 1, INFOS(INT_INFO(PMIX_TIMEOUT, 1))).status,
                     PMIX_ERR_TIMEOUT);
    CHECK_OK(PMIx_Fence((pmix_proc_t[]){*peer(0), *peer(1), *peer(2)}, 3, NULL, 0));

    struct made made = construct(
        "g", ALL, 1, INFOS(FLAG(PMIX_GROUP_OPTIONAL), INT_INFO(PMIX_TIMEOUT, AMPLE_SECONDS)));
    CHECK_STATUS(made.status, PMIX_ERR_PARTIAL_SUCCESS);
    CHECK_STR(made.members, SURVIVORS);
    mark("made");
}

Test(construct, stops_waiting_at_its_timeout)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = latecomer}});
}

/* Returns once the server has made the upcall, which takes a task after the request. */
static void begin_destruct(struct outcome *ended)
{
    CHECK_OK(PMIx_Group_destruct_nb("g", NULL, 0, outcome_op, ended));
    for (int i = 0; i < 2; i++)
        query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0);
}

RANK_SCENARIO(forsaken)
{
    for (int round = 0; round < 2; round++) {
        struct outcome ended = {0};

        CHECK_OK(construct("g", ALL, 1, NULL, 0).status);
        if (me.rank == 0) {
            begin_destruct(&ended);
            mark(textf("began%d", round));
            CHECK_OK(outcome_await(&ended));
        } else {
            await_mark(textf("began%d", round));
            CHECK_OK((round ? PMIx_Group_destruct : PMIx_Group_leave)("g", NULL, 0));
        }
    }
}

Test(destruct, that_a_leaver_has_cut_short_does_not_hold_up_the_next)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = forsaken}});
}

static void destruct_with_death(const pmix_info_t *info, size_t count)
{
    enum moment when = (enum moment)cluster.parameter;

    CHECK_OK(construct("g", ALL, 1, info, count).status);
    barrier();
    if (me.rank == 3 && when == DURING)
        CHECK_OK(PMIx_Group_destruct_nb("g", NULL, 0, NULL, NULL));
    if (me.rank == 3 && when != AFTER)
        die_now();
    if (when == BEFORE || (when == DURING && me.rank == 2))
        await_death(peer(3), 1);
    CHECK_STATUS(PMIx_Group_destruct("g", NULL, 0),
                 when == AFTER || count ? PMIX_SUCCESS : PMIX_ERR_PROC_TERM_WO_SYNC);
    if (me.rank == 3)
        die_now();
}

RANK_SCENARIO(strict_destruct)
{
    destruct_with_death(NULL, 0);
}

RANK_SCENARIO(tolerant_destruct)
{
    destruct_with_death(INFOS(FLAG(PMIX_GROUP_FT_COLLECTIVE)));
}

Test(destruct, fails_when_a_member_dies_unless_the_group_is_fault_tolerant)
{
    run_with_death(strict_destruct, BEFORE, AFTER);
    run_with_death(tolerant_destruct, BEFORE, AFTER);
}

static void remove_job1(void)
{
    await_mark("waiting");
    await_mark("dying");
    PMIx_server_deregister_nspace(proc_of("job1", 0)->nspace, NULL, NULL);
    mark("removed");
}

/* The host deregisters the dead job1 between the calls of job0's two ranks. */
RANK_SCENARIO(outlives_a_job)
{
    pmix_proc_t all[] = {*proc_of("job0", PMIX_RANK_WILDCARD), *proc_of("job1", 0)};
    pmix_info_t tolerant = FLAG(PMIX_GROUP_FT_COLLECTIVE);
    bool destructs = cluster.parameter;
    struct outcome done = {0};

    if (destructs)
        CHECK_OK(construct("g", all, 2, &tolerant, 1).status);
    if (strcmp(me.nspace, "job1") == 0)
        die_now();
    await_death(&all[1], -1);
    if (me.rank == 1)
        await_mark("removed");
    CHECK_OK(destructs ? PMIx_Group_destruct_nb("g", NULL, 0, outcome_op, &done)
                       : PMIx_Group_construct_nb("g", all, 2, &tolerant, 1, outcome_group, &done));
    query_text(PMIX_QUERY_NUM_GROUPS, NULL, 0);
    mark("waiting");
    CHECK_STATUS(outcome_await(&done), destructs ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS);
    if (!destructs)
        CHECK_STR(done.text, "job0:0 job0:1");
}

Test(groups, that_are_fault_tolerant_outlive_a_members_job)
{
    for (int destructs = 0; destructs < 2; destructs++)
        RUN_CLUSTER(.deaths = 1, .while_running = remove_job1, .parameter = destructs,
                    .jobs = {{.ranks = 2, .scenario = outlives_a_job},
                             {.ranks = 1, .scenario = outlives_a_job}});
}

/* Rank 3 dies before rank 0 leaves, while it is itself leaving, or afterwards. */
RANK_SCENARIO(leave_with_death)
{
    enum moment when = (enum moment)cluster.parameter;

    LISTEN_FOR(PMIX_GROUP_LEFT, PMIX_GROUP_MEMBER_FAILED);
    CHECK_OK(construct("g", ALL, 1, INFOS(FLAG(PMIX_GROUP_NOTIFY_TERMINATION))).status);
    barrier();
    if (me.rank == 3) {
        if (when == DURING)
            CHECK_OK(PMIx_Group_leave_nb("g", NULL, 0, NULL, NULL));
        if (when == AFTER)
            EVENTUALLY(heard("PMIX_GROUP_LEFT g job0:0"));
        die_now();
    }
    if (me.rank == 0) {
        if (when == BEFORE)
            await_death(peer(3), 1);
        CHECK_OK(PMIx_Group_leave("g", NULL, 0));
        return;
    }
    EVENTUALLY(
        heard("PMIX_GROUP_LEFT g job0:0") &&
        heard(when == DURING ? "PMIX_GROUP_LEFT g job0:3" : "PMIX_GROUP_MEMBER_FAILED g job0:3"));
    CHECK_STR(query_text(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "g"))),
              "job0:1 job0:2");
    CHECK_OK(PMIx_Group_destruct("g", NULL, 0));
}

Test(leave, a_member_dies)
{
    run_with_death(leave_with_death, BEFORE, AFTER);
}

/* A host that carries no data. The other node's job data comes as PMIX_GROUP_JOB_INFO, by a file.
 */
static pmix_status_t group_by_file(pmix_group_operation_t operation, char name[],
                                   const pmix_proc_t procs[], size_t count,
                                   const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done,
                                   void *context)
{
    pmix_data_buffer_t buffer = {0};
    pmix_info_t result = {PMIX_GROUP_JOB_INFO, .value.type = PMIX_BYTE_OBJECT};
    FILE *file = fopen(textf("jobs%d", this_node), "we");
    static char bytes[1 << 16];

    (void)operation, (void)name, (void)info, (void)ninfo;
    CHECK_STATUS(PMIx_server_collect_job_info((pmix_proc_t *)proc_of("nobody", 0), 1, &buffer),
                 PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_server_collect_job_info((pmix_proc_t *)procs, count, &buffer), PMIX_SUCCESS);
    CHECK(file && fwrite(buffer.base_ptr, buffer.bytes_used, 1, file) == 1 && fclose(file) == 0);
    PMIx_Data_buffer_destruct(&buffer);
    mark(textf("written%d", this_node));
    await_mark(textf("written%d", 1 - this_node));
    file = fopen(textf("jobs%d", 1 - this_node), "re");
    CHECK(file);
    result.value.data.bo = (pmix_byte_object_t){bytes, fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    done(PMIX_SUCCESS, &result, 1, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void use_group_by_file(pmix_server_module_t *module)
{
    module->group = group_by_file;
    module->direct_modex = NULL;
}

RANK_SCENARIO(strangers)
{
    pmix_proc_t both[] = {*proc_of("job0", PMIX_RANK_WILDCARD),
                          *proc_of("job1", PMIX_RANK_WILDCARD)};
    struct made made = construct("g", both, 2, NULL, 0);

    CHECK_OK(made.status);
    CHECK_STR(made.members, "job0:0 job1:0 job1:1");
    CHECK_STR(at_hand(proc_of("g", 0), PMIX_HOSTNAME), "node0");
    CHECK_STR(at_hand(proc_of("g", 2), PMIX_HOSTNAME), "node1");
}

Test(groups, take_the_job_data_that_a_host_has_collected)
{
    RUN_CLUSTER(
            .nodes = 2, .edit_module = use_group_by_file,
            .jobs = {
                {.ranks = 1, .scenario = strangers, .nodes = 1, .only_where_it_runs = true},
                {.ranks = 2, .scenario = strangers, .first_node = 1, .only_where_it_runs = true}});
}
