/* Spawn, Connect and Disconnect, on one server and across two. */
#include "support/dynamics.h"

#include <stdlib.h>
#include <unistd.h>

static pmix_proc_t parent_of_mine(void)
{
    pmix_value_t *value;

    CHECK_OK(PMIx_Get(&me, PMIX_PARENT_ID, NULL, 0, &value));
    pmix_proc_t parent = *value->data.proc;
    PMIx_Value_free(value, 1);
    return parent;
}

static void outcome_spawn(pmix_status_t status, pmix_nspace_t nspace, void *outcome)
{
    ((struct outcome *)outcome)->text = textf("%s", nspace);
    outcome_op(status, outcome);
}

RANK_SCENARIO(child)
{
    pmix_proc_t family[] = {parent_of_mine(), *peer(PMIX_RANK_WILDCARD)};

    CHECK_STR(at_hand(proc_of(family[0].nspace, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), "1");
    CHECK_EQ(get_number(&me, PMIX_APPNUM), me.rank > 0);
    CHECK_STR(getenv("ROLE"), me.rank ? "worker" : "chief");
    if (me.rank)
        CHECK_STR(keep(getcwd(NULL, 0)), "/");
    put_string("word", textf("child %u", me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Connect(family, 2, NULL, 0));
    CHECK_STR(at_hand(&family[0], "word"), "parent");
    CHECK_OK(PMIx_Disconnect(family, 2, NULL, 0));
}

RANK_SCENARIO(parent)
{
    pmix_app_t apps[] = {scenario_app(child, 1), scenario_app(child, 2)};
    struct outcome spawned = {0};
    pmix_proc_t family[] = {{.rank = PMIX_RANK_WILDCARD}, me};

    apps[0].env = (char *[]){"ROLE=chief", NULL};
    apps[1].env = (char *[]){"ROLE=worker", NULL};
    apps[1].cwd = "/";
    put_string("word", "parent");
    CHECK_OK(PMIx_Commit());
    for (int round = 0; round < 2; round++) {
        if (round == 0) {
            CHECK_OK(PMIx_Spawn(NULL, 0, apps, 2, family[0].nspace));
        } else {
            CHECK_STATUS(PMIx_Spawn_nb(NULL, 0, apps, 2, outcome_spawn, &spawned), PMIX_SUCCESS);
            CHECK_OK(outcome_await(&spawned));
            PMIx_Load_nspace(family[0].nspace, spawned.text);
        }
        CHECK_STR(at_hand(&family[0], PMIX_JOB_SIZE), "3");
        CHECK_OK(PMIx_Connect(family, 2, NULL, 0));
        for (pmix_rank_t rank = 0; rank < 3; rank++)
            CHECK_STR(at_hand(proc_of(family[0].nspace, rank), "word"), textf("child %u", rank));
        CHECK_OK(PMIx_Disconnect(family, 2, NULL, 0));
        CHECK_STATUS(PMIx_Disconnect(family, 2, NULL, 0), PMIX_ERR_INVALID_OPERATION);
    }
}

Test(spawn, parent_and_children_read_each_others_data)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(parent));
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 1, .scenario = parent}});
}

/* It claims to start the job that runs on the other node alone. */
static pmix_status_t spawn_elsewhere(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t count, const pmix_app_t apps[], size_t napps,
                                     pmix_spawn_cbfunc_t done, void *context)
{
    pmix_nspace_t name = "job1";

    CHECK(PMIx_Check_procid(find_info(info, count, PMIX_PARENT_ID)->data.proc, proc));
    CHECK(find_info(info, count, PMIX_SPAWNED)->data.flag);
    CHECK(find_info(info, count, PMIX_REQUESTOR_IS_CLIENT)->data.flag);
    CHECK(!find_info(info, count, PMIX_REQUESTOR_IS_TOOL)->data.flag);
    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, getuid());
    CHECK_EQ(napps, 1);
    CHECK_STR(apps[0].argv[0], apps[0].cmd);
    if (strcmp(apps[0].cmd, "slow") != 0)
        done(PMIX_SUCCESS, name, context);
    return PMIX_SUCCESS;
}

static void use_spawn_elsewhere(pmix_server_module_t *module)
{
    module->spawn = spawn_elsewhere;
}

RANK_SCENARIO(distant_parent)
{
    pmix_proc_t job = {.rank = PMIX_RANK_WILDCARD};

    CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_REQUESTOR_IS_TOOL)), &(pmix_app_t){"x", .maxprocs = 2}, 1,
                        job.nspace));
    CHECK_STR(at_hand(&job, PMIX_JOB_SIZE), "2");
    CHECK_STATUS(PMIx_Spawn(INFOS(INT_INFO(PMIX_SPAWN_TIMEOUT, 1)),
                            &(pmix_app_t){.argv = (char *[]){"slow", NULL}}, 1, NULL),
                 PMIX_ERR_TIMEOUT);
    mark("done");
}

RANK_SCENARIO(bystander)
{
    await_mark("done");
}

Test(spawn, fetches_a_job_that_this_node_does_not_know)
{
    RUN_CLUSTER(.nodes = 2, .edit_module = use_spawn_elsewhere,
                .jobs = {{.ranks = 1, .scenario = distant_parent},
                         {.ranks = 2,
                          .scenario = bystander,
                          .first_node = 1,
                          .only_where_it_runs = true}});
}

static pmix_spawn_cbfunc_t late_done;
static void *_Atomic late_context;

static pmix_status_t spawn_late(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t done,
                                void *context)
{
    (void)proc, (void)info, (void)count, (void)apps, (void)napps;
    late_done = done;
    late_context = context;
    return PMIX_SUCCESS;
}

static pmix_status_t note_kill(const pmix_proc_t *proc, const pmix_proc_t targets[], size_t count,
                               const pmix_info_t info[], size_t ninfo, pmix_info_cbfunc_t done,
                               void *context)
{
    (void)done, (void)context;
    CHECK_STR(proc->nspace, "job0");
    CHECK(count == 1 && targets->rank == PMIX_RANK_WILDCARD);
    CHECK(find_info(info, ninfo, PMIX_JOB_CTRL_KILL)->data.flag);
    CHECK_EQ(find_info(info, ninfo, PMIX_USERID)->data.uint32, getuid());
    mark(textf("killed %s", targets->nspace));
    return PMIX_OPERATION_SUCCEEDED;
}

static void use_spawn_late(pmix_server_module_t *module)
{
    module->spawn = spawn_late;
    module->job_control = note_kill;
}

static void answer_late(void)
{
    await_mark("gave up");
    EVENTUALLY(late_context);
    late_done(PMIX_SUCCESS, (pmix_nspace_t){"late"}, late_context);
}

RANK_SCENARIO(impatient_parent)
{
    CHECK_STATUS(PMIx_Spawn(INFOS(INT_INFO(PMIX_SPAWN_TIMEOUT, 1)),
                            &(pmix_app_t){"x", .maxprocs = 1}, 1, NULL),
                 PMIX_ERR_TIMEOUT);
    mark("gave up");
    await_mark("killed late");
}

Test(spawn, a_job_that_starts_after_the_timeout_is_killed)
{
    RUN_CLUSTER(.edit_module = use_spawn_late, .while_running = answer_late,
                .jobs = {{.ranks = 1, .scenario = impatient_parent}});
}

/* It refuses the job, once it has seen that each app has the arguments that its `cwd` spells. */
static pmix_status_t check_arguments(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t count, const pmix_app_t apps[], size_t napps,
                                     pmix_spawn_cbfunc_t done, void *context)
{
    (void)proc, (void)info, (void)count, (void)done, (void)context;
    for (size_t i = 0; i < napps; i++)
        CHECK_STR(keep(PMIx_Argv_join(apps[i].argv, ' ')), apps[i].cwd);
    return PMIX_ERR_JOB_CANCELED;
}

static void use_check_arguments(pmix_server_module_t *module)
{
    module->spawn = check_arguments;
}

RANK_SCENARIO(parent_with_arguments)
{
    pmix_app_t apps[] = {
        {"/bin/app", (char *[]){"/bin/app", "x", NULL}, .cwd = "/bin/app x"}, /* as Open MPI */
        {"/bin/app", (char *[]){"x", "y", NULL}, .cwd = "/bin/app x y"},      /* as MPICH */
        {"/bin/app", (char *[]){"app", "x", NULL}, .cwd = "app x"},
        {"app", (char *[]){"/other/app", NULL}, .cwd = "/other/app"},
        {"app", (char *[]){"app.txt", NULL}, .cwd = "app app.txt"},
        {"app", (char *[]){NULL}, .cwd = "app"},
        {NULL, (char *[]){"app", "x", NULL}, .cwd = "app x"},
    };

    CHECK_STATUS(PMIx_Spawn(NULL, 0, apps, sizeof apps / sizeof *apps, NULL),
                 PMIX_ERR_JOB_CANCELED);
}

Test(spawn, arguments_may_leave_out_the_command)
{
    RUN_CLUSTER(.nodes = 1, .edit_module = use_check_arguments,
                .jobs = {{.ranks = 1, .scenario = parent_with_arguments}});
}

RANK_SCENARIO(failing_parent)
{
    pmix_app_t apps[] = {{"sleep", (char *[]){"sleep", "1000", NULL}, .maxprocs = 1},
                         {"/no/such/program", .maxprocs = 1}};
    pmix_nspace_t name = "untouched";
    struct outcome spawned = {0};

    CHECK_STATUS(PMIx_Spawn(NULL, 0, apps, 2, name), PMIX_ERR_JOB_EXE_NOT_FOUND);
    CHECK_STR(name, "");
    CHECK_OK(PMIx_Spawn_nb(NULL, 0, apps, 2, outcome_spawn, &spawned));
    CHECK_STATUS(outcome_await(&spawned), PMIX_ERR_JOB_EXE_NOT_FOUND);
    CHECK_STATUS(PMIx_Spawn(NULL, 0, apps, 0, name), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Spawn(NULL, 0, NULL, 1, name), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Spawn(NULL, 0, &(pmix_app_t){.maxprocs = 1}, 1, name),
                 PMIX_ERR_JOB_NO_EXE_SPECIFIED);
}

/* pmixrun would wait for the sleeper, had it started. */
Test(spawn, a_failure_leaves_no_process_and_says_why)
{
    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 %s", scenario_command(failing_parent))->err,
                   "/no/such/program");
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 1, .scenario = failing_parent}});
}

RANK_SCENARIO(in_a_set)
{
    LISTEN_FOR(PMIX_PROCESS_SET_DEFINE);
    EVENTUALLY(heard(textf("PMIX_PROCESS_SET_DEFINE helpers [%s:*]", me.nspace)));
}

RANK_SCENARIO(parent_in_a_set)
{
    pmix_app_t app = scenario_app(in_a_set, 2);
    pmix_nspace_t child;

    if (me.rank != 0)
        return;
    LISTEN_FOR(PMIX_PROCESS_SET_DEFINE, PMIX_PROCESS_SET_DELETE);
    app.info = &(pmix_info_t)TEXT_INFO(PMIX_PSET_NAME, "helpers");
    app.ninfo = 1;
    CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, child));
    EVENTUALLY(heard("PMIX_PROCESS_SET_DELETE helpers"));
    CHECK_STR(journal_text(), textf("PMIX_PROCESS_SET_DEFINE air [%s:1 %s:2]\n"
                                    "PMIX_PROCESS_SET_DEFINE helpers [%s:*]\n"
                                    "PMIX_PROCESS_SET_DELETE helpers\n",
                                    me.nspace, me.nspace, child));
}

Test(spawn, raises_the_events_of_its_process_sets)
{
    const char *program = scenario_command(parent_in_a_set);

    RUN_OK("pmixrun -n 1 %s : -n 2 --pset air %s", program, program);
}

RANK_SCENARIO(doomed_child)
{
    if (me.rank == 0)
        die();
}

RANK_SCENARIO(bereaved_parent)
{
    pmix_app_t app = scenario_app(doomed_child, 2);
    pmix_nspace_t name;

    LISTEN_FOR(PMIX_ERR_PROC_TERM_WO_SYNC);
    CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, name));
    EVENTUALLY(heard(textf("PMIX_ERR_PROC_TERM_WO_SYNC %s:0", name)));
}

Test(spawn, the_parent_hears_of_a_childs_death_on_another_node)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 1, .scenario = bereaved_parent}}, .deaths = 1);
}

RANK_SCENARIO(orphan)
{
    pmix_proc_t parent = parent_of_mine();

    LISTEN_FOR(PMIX_ERR_PROC_TERM_WO_SYNC);
    mark("born");
    await_death(&parent, 0);
    CHECK_STR(at_hand(proc_of(parent.nspace, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), "2");
    if (cluster.parameter == AFTER)
        EVENTUALLY(heard("PMIX_ERR_PROC_TERM_WO_SYNC job0:0"));
}

/* Rank 0 dies; if that is before the spawn, rank 1 makes it. */
RANK_SCENARIO(mortal_parent)
{
    pmix_app_t app = scenario_app(cluster.parameter == BEFORE ? bystander : orphan, 1);

    if (me.rank == 1 && cluster.parameter == BEFORE) {
        await_death(peer(0), 0);
        CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, NULL));
        mark("done");
    }
    if (me.rank == 1)
        return;
    if (cluster.parameter == DURING)
        CHECK_OK(PMIx_Spawn_nb(NULL, 0, &app, 1, NULL, NULL));
    if (cluster.parameter == AFTER) {
        CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, NULL));
        await_mark("born");
    }
    die_now();
}

Test(spawn, a_rank_of_the_parent_job_dies)
{
    for (enum moment when = BEFORE; when <= AFTER; when++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = mortal_parent}}, .deaths = 1,
                    .parameter = when);
}

/* Each side lists every rank, its own first, as Open MPI 4 does. */
RANK_SCENARIO(meet)
{
    const char *other = strcmp(me.nspace, "job0") == 0 ? "job1" : "job0";
    pmix_proc_t all[] = {*peer(1), *peer(0), *proc_of(other, 0), *proc_of(other, 1)};
    struct outcome connected = {0}, parted = {0};

    CHECK_STATUS(PMIx_Disconnect(all, 4, NULL, 0), PMIX_ERR_INVALID_OPERATION);
    CHECK_STATUS(PMIx_Connect(all, 0, NULL, 0), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Connect(all + 2, 2, NULL, 0), PMIX_ERR_BAD_PARAM);
    if (me.rank == 0) { /* the other never commits */
        put_string("word", me.nspace);
        CHECK_OK(PMIx_Commit());
    }
    CHECK_STATUS(PMIx_Connect_nb(all, 4, NULL, 0, outcome_op, &connected), PMIX_SUCCESS);
    CHECK_OK(outcome_await(&connected));
    CHECK_STR(at_hand(proc_of(other, 0), "word"), other);
    CHECK_STR(at_hand(proc_of(other, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), "2");
    CHECK_STATUS(PMIx_Disconnect_nb(all, 4, NULL, 0, outcome_op, &parted), PMIX_SUCCESS);
    CHECK_OK(outcome_await(&parted));
}

static void count_upcalls(void)
{
    CHECK_EQ(host_calls.connect, cluster.nodes - 1);
    CHECK_EQ(host_calls.disconnect, cluster.nodes - 1);
    CHECK_EQ(host_calls.fence_nb, cluster.nodes - 1);
}

Test(connect, needs_no_host_on_one_node)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = meet}, {.ranks = 2, .scenario = meet}},
                .before_finalize = count_upcalls);
}

Test(connect, brings_the_data_of_a_job_that_only_another_node_knows)
{
    RUN_CLUSTER(.nodes = 2, .before_finalize = count_upcalls,
                .jobs = {
                    {.ranks = 2, .scenario = meet, .nodes = 1, .only_where_it_runs = true},
                    {.ranks = 2, .scenario = meet, .first_node = 1, .only_where_it_runs = true}});
}

Test(connect, takes_the_hosts_answer_in_any_style)
{
    for (enum answer_style style = ANSWER_INLINE; style <= ANSWER_TWICE; style++)
        RUN_CLUSTER(.nodes = 2, .answers = style, .before_finalize = count_upcalls,
                    .jobs = {{.ranks = 2, .scenario = meet}, {.ranks = 2, .scenario = meet}});
}

/* The first node's fence is with the host before the connect's, and the second's comes after. */
RANK_SCENARIO(crossed)
{
    struct outcome fenced = {0};

    put_string("word", textf("rank %u", me.rank));
    CHECK_OK(PMIx_Commit());
    if (this_node == 0)
        CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced));
    CHECK_OK(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_STR(at_hand(peer(3 - me.rank), "word"), textf("rank %u", 3 - me.rank));
    CHECK_OK(this_node == 0 ? outcome_await(&fenced) : PMIx_Fence(NULL, 0, NULL, 0));
}

static void count_crossed_fences(void)
{
    CHECK_EQ(host_calls.fence_nb, 3);
}

Test(connect, and_a_fence_that_crosses_it_both_succeed)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = crossed}},
                .before_finalize = count_crossed_fences);
}

static void without_upcalls(pmix_server_module_t *module)
{
    module->connect = NULL;
    module->spawn = NULL;
}

RANK_SCENARIO(unsupported)
{
    CHECK_STATUS(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Spawn(NULL, 0, &(pmix_app_t){"true", .maxprocs = 1}, 1, NULL),
                 PMIX_ERR_NOT_SUPPORTED);
}

Test(connect, is_refused_across_nodes_without_the_upcall)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = unsupported}},
                .edit_module = without_upcalls);
}

RANK_SCENARIO(tardy)
{
    if (me.rank == 0) {
        CHECK_STATUS(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, INFOS(INT_INFO(PMIX_TIMEOUT, 1))),
                     PMIX_ERR_TIMEOUT);
        mark("timed out");
    }
    await_mark("timed out");
    CHECK_OK(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0));
}

Test(connect, times_out_and_can_be_tried_again)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = tardy}});
}

/* Both jobs have a rank on each node. job1:1 dies, and job0:1, beside it, calls only afterwards. */
static void part_with_death(bool disconnects)
{
    pmix_proc_t both[] = {*proc_of("job0", PMIX_RANK_WILDCARD),
                          *proc_of("job1", PMIX_RANK_WILDCARD)};
    bool victim = PMIx_Check_procid(&me, proc_of("job1", 1));
    enum moment when = (enum moment)cluster.parameter;

    if (me.rank == 0 && strcmp(me.nspace, "job1") == 0)
        listen_for(NULL, 0); /* like Open MPI's, which aborts */
    else
        LISTEN_FOR(PMIX_ERR_PROC_TERM_WO_SYNC);
    if (disconnects) {
        CHECK_OK(PMIx_Connect(both, 2, NULL, 0));
        CHECK_OK(PMIx_Fence(both, 2, NULL, 0));
    }
    if (victim && when == DURING)
        CHECK_OK(
            (disconnects ? PMIx_Disconnect_nb : PMIx_Connect_nb)(both, 2, NULL, 0, NULL, NULL));
    if (victim && when != AFTER)
        die_now();
    if (when == BEFORE || (when == DURING && me.rank == 1))
        await_death(proc_of("job1", 1), 1);
    CHECK_STATUS((disconnects ? PMIx_Disconnect : PMIx_Connect)(both, 2, NULL, 0),
                 when == AFTER ? PMIX_SUCCESS : PMIX_ERR_PROC_TERM_WO_SYNC);
    if (victim)
        die_now();
    await_death(proc_of("job1", 1), 1);

    /* Only those who were connected at the time hear of it, and no default handler does. */
    bool told = disconnects != (when == AFTER) && strcmp(me.nspace, "job0") == 0;
    pmix_proc_t rest[] = {both[0], *proc_of("job1", 0)};
    if (told)
        EVENTUALLY(heard("PMIX_ERR_PROC_TERM_WO_SYNC job1:1"));
    CHECK_OK(PMIx_Fence(rest, 2, NULL, 0));
    CHECK_STR(journal_text(), told ? "PMIX_ERR_PROC_TERM_WO_SYNC job1:1\n" : "");
}

RANK_SCENARIO(connect_with_death)
{
    part_with_death(false);
}

RANK_SCENARIO(disconnect_with_death)
{
    part_with_death(true);
}

static void run_with_death(scenario_fn *scenario)
{
    for (enum moment when = BEFORE; when <= AFTER; when++)
        RUN_CLUSTER(.nodes = 2, .deaths = 1, .parameter = when,
                    .jobs = {{.ranks = 2, .scenario = scenario},
                             {.ranks = 2, .scenario = scenario}});
}

Test(connect, a_member_dies)
{
    run_with_death(connect_with_death);
}

/* The connect's last step is with the host from the second node, and waits on the first. */
static pmix_status_t fence_after_death(const pmix_proc_t procs[], size_t count,
                                       const pmix_info_t info[], size_t ninfo, char *data,
                                       size_t size, pmix_modex_cbfunc_t done, void *context)
{
    if (this_node == 0)
        await_mark("dead");

    pmix_status_t status =
        host_module.fence_nb(procs, count, info, ninfo, data, size, done, context);
    mark("exchanging");
    return status;
}

static void use_fence_after_death(pmix_server_module_t *module)
{
    module->fence_nb = fence_after_death;
}

RANK_SCENARIO(dies_while_the_host_connects)
{
    struct outcome connected = {0};

    LISTEN_FOR(PMIX_ERR_PROC_TERM_WO_SYNC);
    CHECK_OK(PMIx_Connect_nb(peer(PMIX_RANK_WILDCARD), 1, NULL, 0, outcome_op, &connected));
    await_mark("exchanging");
    if (me.rank == 3)
        die_now();
    if (me.rank == 2) {
        await_death(peer(3), 1);
        mark("dead");
    }
    CHECK_OK(outcome_await(&connected));
    EVENTUALLY(heard("PMIX_ERR_PROC_TERM_WO_SYNC job0:3") == 1);
}

Test(connect, tells_of_a_member_that_died_while_the_host_had_it)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = dies_while_the_host_connects}},
                .edit_module = use_fence_after_death, .deaths = 1);
}

Test(disconnect, a_member_dies)
{
    run_with_death(disconnect_with_death);
}
