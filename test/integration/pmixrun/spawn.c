/* What clients and tools ask of pmixrun: spawn and its directives, process tables and other
 * queries, process sets, job control, and forwarded streams. */
#include "support/scenario.h"

#include <pmix_tool.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENVAR(key, name, text) INFO(key, PMIX_ENVAR, envar, ((pmix_envar_t){name, text, ':'}))

static pmix_nspace_t child;

static pmix_status_t spawn_shell(const char *script, int ranks, pmix_info_t *info, size_t count)
{
    pmix_app_t app = {
        .cmd = "sh", .argv = (char *[]){"sh", "-c", (char *)script, NULL}, .maxprocs = ranks};

    return PMIx_Spawn(info, count, &app, 1, child);
}

/* The answer lives until the next question. */
static const pmix_value_t *ask(const char *key, pmix_info_t *qualifiers, size_t qualifier_count)
{
    static pmix_info_t *results;
    static size_t count;
    pmix_query_t query = {(char *[]){(char *)key, NULL}, qualifiers, qualifier_count};

    PMIx_Info_free(results, count);
    CHECK_OK(PMIx_Query_info(&query, 1, &results, &count));
    CHECK(find_info(results, count, key));
    return find_info(results, count, key);
}

static const pmix_proc_info_t *row(const char *nspace, pmix_rank_t rank)
{
    const pmix_data_array_t *table =
        ask(PMIX_QUERY_PROC_TABLE, INFOS(TEXT_INFO(PMIX_NSPACE, nspace)))->data.darray;

    CHECK(table->type == PMIX_PROC_INFO && rank < table->size);
    return (const pmix_proc_info_t *)table->array + rank;
}

static pmix_status_t control(const pmix_proc_t *target, pmix_info_t *info, size_t count)
{
    pmix_info_t *results = NULL;
    size_t result_count = 0;
    pmix_status_t status = PMIx_Job_control(target, 1, info, count, &results, &result_count);

    PMIx_Info_free(results, result_count);
    return status;
}

static sem_t job_ended;
static atomic_int job_status, exit_code, exits, starts;

static void on_news(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                    size_t count, pmix_info_t *results, size_t result_count,
                    pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    const pmix_value_t *status = find_info(info, count, PMIX_EXIT_CODE);

    (void)id, (void)source, (void)results, (void)result_count;
    starts += code == PMIX_EVENT_JOB_START;
    exits += code == PMIX_EVENT_PROC_TERMINATED;
    if (code == PMIX_EVENT_JOB_END) {
        exit_code = status ? status->data.integer : 0;
        job_status = find_info(info, count, PMIX_JOB_TERM_STATUS)->data.status;
        sem_post(&job_ended);
    }
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

static void listen_for_news(void)
{
    pmix_status_t codes[] = {PMIX_EVENT_JOB_START, PMIX_EVENT_PROC_TERMINATED, PMIX_EVENT_JOB_END};

    sem_init(&job_ended, 0, 0);
    CHECK(PMIx_Register_event_handler(codes, 3, NULL, 0, on_news, NULL, NULL) >= 0);
}

static pmix_status_t await_end(void)
{
    CHECK(sem_wait(&job_ended) == 0);
    return job_status;
}

RANK_SCENARIO(spawns_with_directives)
{
    pmix_info_t first[] = {TEXT_INFO(PMIX_WDIR, "/"), ENVAR(PMIX_SET_ENVAR, "A", "own"),
                           FLAG(PMIX_INDEX_ARGV)};
    char *argv[] = {"sh", "-c", "echo $0 $PWD $A $B $C $D ${E-unset} $F $G $H", NULL};
    pmix_app_t apps[] = {
        {.cmd = "sh", .argv = argv, .maxprocs = 1, .info = first, .ninfo = 3},
        {.cmd = "sh", .argv = argv, .maxprocs = 1, .cwd = "/usr", .env = (char *[]){"H=h", NULL}},
    };

    CHECK_OK(
        PMIx_Spawn(INFOS(ENVAR(PMIX_SET_ENVAR, "A", "set"), ENVAR(PMIX_ADD_ENVAR, "B", "no"),
                         ENVAR(PMIX_PREPEND_ENVAR, "C", "pre"),
                         ENVAR(PMIX_APPEND_ENVAR, "D", "post"), TEXT_INFO(PMIX_UNSET_ENVAR, "E"),
                         ENVAR(PMIX_FIRST_ENVAR, "F", "2"), FLAG(PMIX_TAG_OUTPUT),
                         TEXT_INFO(PMIX_HOST, "localhost:4"), FLAG("unknown.but.optional")),
                   apps, 2, child));
}

Test(spawn, directives_and_a_child_that_outlives_its_parent)
{
    CHECK_STR(RUN_OK("A=a B=b C=c D=d E=e F=1:2:3 pmixrun -x G=g -n 1 %s | sort",
                     scenario_command(spawns_with_directives))
                  ->out,
              "[2,0]<stdout>: sh-0 / own b pre:c d:post unset 2:1:3 g\n"
              "[2,1]<stdout>: sh /usr set b pre:c d:post unset 2:1:3 g h\n");
}

RANK_SCENARIO(is_placed)
{
    const pmix_proc_t *job = peer(PMIX_RANK_WILDCARD);
    pmix_value_t *spawned;

    CHECK_STR(keep(getcwd(NULL, 0)), get_string(job, PMIX_NSDIR));
    CHECK_CONTAINS(get_string(&me, PMIX_LOCALITY_STRING), "CR");
    CHECK_STR(get_string(&me, PMIX_PSET_NAME), "helpers");
    CHECK_OK(PMIx_Get(&me, PMIX_SPAWNED, NULL, 0, &spawned));
    CHECK(((pmix_value_t *)keep(spawned))->data.flag);
    fputs("placed\n", stderr);
}

RANK_SCENARIO(places_a_child)
{
    pmix_app_t app = scenario_app(is_placed, 1);
    char *folder = textf("%s", app.cmd);

    app.cmd = strrchr(folder, '/');
    *app.cmd++ = '\0';
    CHECK_OK(PMIx_Spawn(INFOS(TEXT_INFO(PMIX_PREFIX, folder), FLAG(PMIX_SET_SESSION_CWD),
                              TEXT_INFO(PMIX_BINDTO, "core"), TEXT_INFO(PMIX_PSET_NAME, "helpers"),
                              FLAG(PMIX_MERGE_STDERR_STDOUT), FLAG(PMIX_REPORT_BINDINGS)),
                        &app, 1, child));
    CHECK_STATUS(
        spawn_shell("", (int)sysconf(_SC_NPROCESSORS_ONLN), INFOS(FLAG(PMIX_NO_OVERSUBSCRIBE))),
        PMIX_ERR_JOB_INSUFFICIENT_RESOURCES);
}

Test(spawn, placement)
{
    struct command *run = RUN_OK("pmixrun -n 1 %s", scenario_command(places_a_child));

    CHECK_STR(run->out, "placed\n");
    CHECK_CONTAINS(run->err, " of job 2 is bound to CPUs ");
}

RANK_SCENARIO(spawns_in_vain)
{
    pmix_info_t required = FLAG(PMIX_JOB_CONTINUOUS);
    pmix_app_t apps[] = {
        {.cmd = "sleep", .argv = (char *[]){"sleep", "600", NULL}, .maxprocs = 2},
        {.cmd = "./missing", .maxprocs = 2},
    };

    CHECK_STATUS(PMIx_Spawn(NULL, 0, apps, 2, child), PMIX_ERR_JOB_EXE_NOT_FOUND);
    apps[1].cmd = "./garbage";
    CHECK_STATUS(PMIx_Spawn(NULL, 0, apps, 2, child), PMIX_ERR_JOB_APP_NOT_EXECUTABLE);
    CHECK_STATUS(spawn_shell("", 1, INFOS(TEXT_INFO(PMIX_WDIR, "/no/where"))),
                 PMIX_ERR_JOB_WDIR_NOT_FOUND);
    CHECK_STATUS(spawn_shell("", 1, INFOS(INT_INFO(PMIX_WDIR, 1))), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(spawn_shell("", 1, INFOS(TEXT_INFO(PMIX_HOST, "elsewhere"))),
                 PMIX_ERR_JOB_FAILED_TO_MAP);
    CHECK_STATUS(spawn_shell("", 1 << 20, NULL, 0), PMIX_ERR_JOB_INSUFFICIENT_RESOURCES);
    PMIX_INFO_REQUIRED(&required);
    CHECK_STATUS(spawn_shell("", 1, &required, 1), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STR(ask(PMIX_QUERY_NAMESPACES, NULL, 0)->data.string, me.nspace);

    /* The watchdog and this rank. */
    const char *children = textf("/proc/%d/task/%d/children", getppid(), getppid());

    CHECK(access(children, R_OK) != 0 || occurrences(read_text(children), " ") == 2);
}

Test(spawn, a_failure_says_why_and_leaves_nothing)
{
    struct command *run = RUN_OK("echo text >garbage; chmod +x garbage; pmixrun -n 1 %s",
                                 scenario_command(spawns_in_vain));

    CHECK_EQ(occurrences(run->err, "pmixrun: cannot "), 7);
}

RANK_SCENARIO(spawns_a_failure)
{
    CHECK_OK(spawn_shell("exit 6", 1, NULL, 0));
    await_mark("never");
}

Test(spawn, a_failed_child_ends_a_parent_that_does_not_listen)
{
    struct command *run = RUN("pmixrun -n 1 %s", scenario_command(spawns_a_failure));

    CHECK_EQ(run->status, 6);
    CHECK_CONTAINS(run->err, ") of job 2 exited with status 6\n");
}

RANK_SCENARIO(hears_of_children)
{
    listen_for_news();
    CHECK_OK(spawn_shell("", 2,
                         INFOS(FLAG(PMIX_NOTIFY_JOB_EVENTS), FLAG(PMIX_NOTIFY_PROC_TERMINATION))));
    CHECK_OK(await_end());
    CHECK(starts == 1 && exits == 2);

    CHECK_OK(spawn_shell("", 1,
                         INFOS(FLAG(PMIX_NOTIFY_COMPLETION), FLAG(PMIX_EVENT_SILENT_TERMINATION),
                               FLAG(PMIX_NOTIFY_PROC_ABNORMAL_TERMINATION))));
    EVENTUALLY(row(child, 0)->state == PMIX_PROC_STATE_TERMINATED);
    CHECK_OK(spawn_shell(
        "[ $PMIX_RANK = 1 ] && exit 6; sleep 600", 2,
        INFOS(FLAG(PMIX_NOTIFY_COMPLETION), FLAG(PMIX_NOTIFY_PROC_ABNORMAL_TERMINATION))));
    CHECK_STATUS(await_end(), PMIX_ERR_JOB_NON_ZERO_TERM);
    CHECK_EQ(exit_code, 6);
    CHECK_EQ(exits, 4);
    CHECK_EQ(row(child, 0)->state, PMIX_PROC_STATE_KILLED_BY_CMD);
    CHECK_EQ(row(child, 1)->state, PMIX_PROC_STATE_TERM_NON_ZERO);

    CHECK_OK(spawn_shell("sleep 600", 1,
                         INFOS(FLAG(PMIX_NOTIFY_COMPLETION), INT_INFO(PMIX_JOB_TIMEOUT, 1))));
    CHECK_STATUS(await_end(), PMIX_ERR_TIMEOUT);
    CHECK_STATUS(ask(PMIX_QUERY_JOB_STATUS, INFOS(TEXT_INFO(PMIX_NSPACE, child)))->data.status,
                 PMIX_ERR_TIMEOUT);
}

Test(spawn, a_parent_that_listens_hears_and_lives)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(hears_of_children));
}

RANK_SCENARIO(shares_a_word)
{
    put_string("word", "hello");
    exchange();
}

/* One child in ten is a client, which costs the launcher a connection and data. */
static void spawn_in_turn(int count)
{
    pmix_app_t plain = {.cmd = "true", .maxprocs = 1}, client = scenario_app(shares_a_word, 1);

    while (count--) {
        CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_NOTIFY_COMPLETION)), count % 10 ? &plain : &client, 1,
                            child));
        CHECK_OK(await_end());
    }
}

RANK_SCENARIO(spawns_many)
{
    pid_t launcher = getppid();

    listen_for_news();
    spawn_in_turn(SANITIZED ? 50 : 600);

    long kib = private_kib(launcher);
    int descriptors = count_descriptors(launcher);
    int mappings = count_mappings(launcher);

    spawn_in_turn(long_run() ? 10000 : SANITIZED ? 50 : 1000);
    EVENTUALLY(count_descriptors(launcher) <= descriptors);
    CHECK(SANITIZED || private_kib(launcher) <= kib + 64);
    CHECK(SANITIZED || count_mappings(launcher) <= mappings + 4);
    CHECK(count_entries(get_string(peer(PMIX_RANK_WILDCARD), PMIX_TMPDIR)) < 40);
}

Test(spawn, many_leave_memory_and_descriptors_flat)
{
    patience *= 10;
    /* The C library's cache of free blocks takes thousands of spawns to fill. */
    RUN_OK("GLIBC_TUNABLES=glibc.malloc.tcache_count=0 pmixrun -n 1 %s",
           scenario_command(spawns_many));
}

RANK_SCENARIO(ends_four_ways)
{
    await_mark("looked");
    if (me.rank == 1)
        die();
    if (me.rank == 2)
        _exit(3);
}

RANK_SCENARIO(aborts)
{
    PMIx_Abort(7, NULL, NULL, 0);
    _exit(0);
}

RANK_SCENARIO(reads_process_tables)
{
    pmix_app_t apps[] = {scenario_app(ends_four_ways, 3), {.cmd = "cat", .maxprocs = 1}};
    char host[256];

    listen_for_news();
    gethostname(host, sizeof(host));
    CHECK_EQ(row(me.nspace, 0)->pid, getpid());
    CHECK_STR(row(me.nspace, 0)->hostname, host);
    CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_NOTIFY_COMPLETION), FLAG(PMIX_JOB_RECOVERABLE),
                              INT_INFO(PMIX_STDIN_TGT, 3)),
                        apps, 2, child));
    CHECK_STR(ask(PMIX_QUERY_NAMESPACES, NULL, 0)->data.string, textf("%s,%s", me.nspace, child));
    CHECK_EQ(ask(PMIX_QUERY_NAMESPACE_INFO, NULL, 0)->data.darray->size, 2);
    EVENTUALLY(row(child, 0)->state == PMIX_PROC_STATE_CONNECTED);
    CHECK_EQ(row(child, 3)->state, PMIX_PROC_STATE_RUNNING);
    CHECK_CONTAINS(row(child, 3)->executable_name, "/cat");
    mark("looked");
    CHECK_OK(control(proc_of(child, 3), INFOS(FLAG(PMIX_JOB_CTRL_KILL))));
    await_end();
    CHECK_EQ(row(child, 0)->state, PMIX_PROC_STATE_TERMINATED);
    CHECK_EQ(row(child, 1)->state, PMIX_PROC_STATE_ABORTED_BY_SIG);
    CHECK_EQ(row(child, 1)->exit_code, 137);
    CHECK_EQ(row(child, 2)->state, PMIX_PROC_STATE_TERM_WO_SYNC);
    CHECK_EQ(row(child, 2)->exit_code, 3);
    CHECK_EQ(row(child, 3)->state, PMIX_PROC_STATE_KILLED_BY_CMD);
    CHECK_STR(ask(PMIX_QUERY_NAMESPACES, NULL, 0)->data.string, me.nspace);

    apps[0] = scenario_app(aborts, 1);
    CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_NOTIFY_COMPLETION)), apps, 1, child));
    CHECK_STATUS(await_end(), PMIX_ERR_JOB_ABORTED);
    CHECK_EQ(row(child, 0)->state, PMIX_PROC_STATE_CALLED_ABORT);
    CHECK_EQ(row(child, 0)->exit_code, 7);
}

Test(queries, process_tables_follow_each_rank)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(reads_process_tables));
}

RANK_SCENARIO(asks_about_the_launcher)
{
    uint32_t left = ask(PMIX_TIME_REMAINING, NULL, 0)->data.uint32;
    const pmix_data_array_t *usage = ask(PMIX_QUERY_MEMORY_USAGE, NULL, 0)->data.darray;

    CHECK(left > 500 && left <= 600);
    CHECK(find_info(usage->array, usage->size, PMIX_CLIENT_AVG_MEMORY)->data.fval > 0.1F);
    CHECK_CONTAINS(ask(PMIX_QUERY_SPAWN_SUPPORT, NULL, 0)->data.string, PMIX_WDIR);
    CHECK_CONTAINS(ask(PMIX_QUERY_DEBUG_SUPPORT, NULL, 0)->data.string, PMIX_DEBUG_STOP_IN_INIT);
}

Test(queries, time_memory_and_support)
{
    RUN_OK("pmixrun -n 1 --timeout 600 %s", scenario_command(asks_about_the_launcher));
}

static size_t members(const char *pset)
{
    const pmix_data_array_t *procs =
        ask(PMIX_QUERY_PSET_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_PSET_NAME, pset)))->data.darray;

    return procs->size;
}

RANK_SCENARIO(knows_its_sets)
{
    CHECK_EQ(ask(PMIX_QUERY_NUM_PSETS, NULL, 0)->data.size, 3);
    CHECK_EQ(members("ocean"), 1);
    CHECK_EQ(members("air"), 2);
    CHECK_EQ(members("wet"), 3);
    barrier();
}

Test(queries, process_sets_from_the_command_line)
{
    const char *rank = scenario_command(knows_its_sets);

    RUN_OK("pmixrun -n 1 --pset ocean --pset wet %s : -n 2 --pset air --pset wet %s : -n 1 %s",
           rank, rank, rank);
}

RANK_SCENARIO(controls_a_child)
{
    CHECK_OK(spawn_shell("trap 'touch got' USR1; touch ready; while :; do sleep 0.05; done", 1,
                         INFOS(FLAG(PMIX_DEBUG_STOP_ON_EXEC))));

    const pmix_proc_t *all = proc_of(child, PMIX_RANK_WILDCARD);
    pid_t pid = row(child, 0)->pid;

    EVENTUALLY(process_stopped(pid));
    CHECK(access("ready", F_OK) != 0);
    CHECK_OK(control(all, INFOS(FLAG(PMIX_JOB_CTRL_RESUME))));
    EVENTUALLY(access("ready", F_OK) == 0);
    CHECK_OK(control(all, INFOS(INT_INFO(PMIX_JOB_CTRL_SIGNAL, SIGUSR1))));
    EVENTUALLY(access("got", F_OK) == 0);
    CHECK_STATUS(control(all, INFOS(INT_INFO(PMIX_JOB_CTRL_SIGNAL, 999))), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(control(proc_of(child, 1), INFOS(FLAG(PMIX_JOB_CTRL_KILL))), PMIX_ERR_NOT_FOUND);
    CHECK_OK(control(all, INFOS(FLAG(PMIX_JOB_CTRL_TERMINATE))));
    EVENTUALLY(!process_lives(pid));

    CHECK_OK(spawn_shell("exec sleep 600", 1, NULL, 0));
    pid = row(child, 0)->pid;
    CHECK_OK(control(proc_of(child, 0), INFOS(FLAG(PMIX_JOB_CTRL_PAUSE))));
    EVENTUALLY(process_stopped(pid));
    CHECK_OK(PMIx_Abort(1, NULL, (pmix_proc_t *)proc_of(child, 0), 1));
    EVENTUALLY(!process_lives(pid));
}

Test(control, a_parent_stops_signals_and_ends_its_child)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(controls_a_child));
}

/* Returns the namespace of the one job. */
static const char *attach(void)
{
    pid_t pid = (pid_t)strtol(scenario_args[0], NULL, 10);

    CHECK_OK(PMIx_tool_init(&me, INFOS(INFO(PMIX_SERVER_PIDINFO, PMIX_PID, pid, pid))));
    return textf("%s", ask(PMIX_QUERY_NAMESPACES, NULL, 0)->data.string);
}

static atomic_size_t pulled_bytes;

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                      pmix_byte_object_t *payload, pmix_info_t info[], size_t count)
{
    (void)id, (void)channel, (void)source, (void)info, (void)count;
    pulled_bytes += payload ? payload->size : 0;
}

SCENARIO(talks_to_a_rank)
{
    const pmix_proc_t *rank = proc_of(attach(), 0);
    pmix_byte_object_t line = {"for the tool\n", 13};

    CHECK(PMIx_IOF_pull(rank, 1, INFOS(FLAG(PMIX_IOF_REDIRECT)), PMIX_FWD_STDOUT_CHANNEL, on_output,
                        NULL, NULL) >= 0);
    CHECK_OK(PMIx_IOF_push(rank, 1, &line, NULL, 0, NULL, NULL));
    EVENTUALLY(pulled_bytes == line.size);
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, push_input_and_borrow_output)
{
    struct command *run =
        command_start("mkfifo input; exec pmixrun -n 1 sh -c 'echo ready; exec cat' <>input");

    EVENTUALLY(command_printed(run, "ready"));
    RUN_OK("%s %d", scenario_command(talks_to_a_rank), (int)run->pid);
    EVENTUALLY(RUN_OK("echo back >input") && command_printed(run, "back"));
    CHECK(!command_printed(run, "for the tool"));
    kill(run->pid, SIGTERM);
    command_wait(run);
}

SCENARIO(spawns_and_reads)
{
    attach();
    listen_for_news();
    CHECK_OK(spawn_shell("head -c 5000 /dev/zero; exit 3", 1, INFOS(FLAG(PMIX_FWD_STDOUT))));
    CHECK_STATUS(await_end(), PMIX_ERR_JOB_NON_ZERO_TERM);
    CHECK(PMIx_IOF_pull(proc_of(child, 0), 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, on_output, NULL,
                        NULL) >= 0);
    EVENTUALLY(pulled_bytes == 5000);
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, a_tools_job_keeps_its_output_and_fails_alone)
{
    struct command *run = command_start(
        "exec pmixrun -n 1 sh -c 'echo ready; until [ -e done ]; do sleep 0.05; done'");

    EVENTUALLY(command_printed(run, "ready"));
    RUN_OK("%s %d && touch done", scenario_command(spawns_and_reads), (int)run->pid);
    CHECK_EQ(command_wait(run)->status, 0);
}

RANK_SCENARIO(gets_past_init)
{
    mark("past");
}

SCENARIO(releases_a_job)
{
    const char *job = attach();

    EVENTUALLY(row(job, 1)->state == PMIX_PROC_STATE_CONNECTED);
    CHECK(!marked("past"));
    /* pmixrun may be gone before it answers. */
    PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, &me, PMIX_RANGE_SESSION, NULL, 0, NULL, NULL);
    await_mark("past");
    PMIx_tool_finalize();
}

Test(tools, release_a_job_held_in_init)
{
    struct command *run =
        command_start("exec pmixrun --stop-in-init -n 2 %s", scenario_command(gets_past_init));

    EVENTUALLY(command_printed(run, "is held in PMIx_Init"));
    RUN_OK("%s %d", scenario_command(releases_a_job), (int)run->pid);
    CHECK_EQ(command_wait(run)->status, 0);
}

#define PMI_INIT_SCRIPT                                                                            \
    "echo cmd=init pmi_version=1 pmi_subversion=1 >&$PMI_FD; read -r reply <&$PMI_FD; "

Test(tools, release_a_pmi_job_held_in_init)
{
    const char *round = PMI_INIT_SCRIPT "echo $reply; echo cmd=finalize >&$PMI_FD; read <&$PMI_FD;";
    struct command *run =
        command_start("exec pmixrun --stop-in-init -n 2 bash -c '%s %s'", round, round);

    EVENTUALLY(occurrences(RUN("pmixctl why --pid %d", (int)run->pid)->out, "debugger") > 0);
    CHECK(!command_printed(run, "response_to_init"));
    RUN_OK("pmixctl release --pid %d", (int)run->pid);
    CHECK_EQ(command_wait(run)->status, 0);
    CHECK_EQ(occurrences(run->out, "response_to_init rc=0"), 4);
}

RANK_SCENARIO(spawns_a_grandchild)
{
    CHECK_OK(spawn_shell("exec bash -c '" PMI_INIT_SCRIPT
                         "echo cmd=get kvsname=$PMI_JOBID key=port >&$PMI_FD; head -1 <&$PMI_FD; "
                         "echo cmd=finalize >&$PMI_FD; read <&$PMI_FD; echo :$OMPI_PARENT_PORT:'",
                         1, NULL, 0));
}

RANK_SCENARIO(spawns_with_keys)
{
    pmix_app_t app = scenario_app(spawns_a_grandchild, 1);

    app.env = (char *[]){"UVPMIX_PREPUT_KEY_0=port", "UVPMIX_PREPUT_VALUE_0=secret",
                         "OMPI_PARENT_PORT=secret", NULL};
    CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, child));
}

Test(spawn, what_names_a_parent_does_not_reach_grandchildren)
{
    const char *out = RUN_OK("pmixrun -n 1 %s", scenario_command(spawns_with_keys))->out;

    CHECK_CONTAINS(out, "cmd=get_result");
    CHECK_EQ(occurrences(out, "secret"), 0);
}

RANK_SCENARIO(shows_its_place)
{
    long long node_rank = get_number(&me, PMIX_NODE_RANK);

    CHECK_EQ(strtol(getenv("OMPI_COMM_WORLD_NODE_RANK"), NULL, 10), node_rank);
    printf("%lld,%lld,%lld,%lld\n", node_rank, get_number(&me, PMIX_LOCAL_RANK),
           get_number(&me, PMIX_GLOBAL_RANK), get_number(peer(PMIX_RANK_WILDCARD), PMIX_NODE_SIZE));
}

RANK_SCENARIO(spawns_twice)
{
    pmix_app_t app = scenario_app(shows_its_place, 2);

    listen_for_news();
    for (int i = 0; i < 2; i++) {
        CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_NOTIFY_COMPLETION)), &app, 1, child));
        CHECK_OK(await_end());
    }
}

Test(spawn, node_ranks_are_those_that_no_running_rank_has)
{
    CHECK_STR(RUN_OK("pmixrun -n 1 %s | sort | xargs", scenario_command(spawns_twice))->out,
              "1,0,1,3 1,0,3,3 2,1,2,3 2,1,4,3\n");
}

static sem_t spawn_slots;

static void on_spawned(pmix_status_t status, pmix_nspace_t nspace, void *unused)
{
    (void)nspace, (void)unused;
    CHECK_OK(status);
    sem_post(&spawn_slots);
}

RANK_SCENARIO(keeps_spawns_in_flight)
{
    const int in_flight = 24;
    pmix_app_t app = {.cmd = "true", .argv = (char *[]){"true", NULL}, .maxprocs = 1};

    sem_init(&spawn_slots, 0, in_flight);
    for (int i = 0; i < 400; i++) {
        CHECK(sem_wait(&spawn_slots) == 0);
        CHECK_OK(PMIx_Spawn_nb(NULL, 0, &app, 1, on_spawned, NULL));
    }
    for (int i = 0; i < in_flight; i++)
        CHECK(sem_wait(&spawn_slots) == 0);
}

Test(spawn, ended_jobs_are_reaped_while_more_are_asked_for)
{
    RUN_OK("ulimit -n 400; pmixrun -n 1 %s", scenario_command(keeps_spawns_in_flight));
}

SCENARIO(publishes_as_a_tool)
{
    attach();
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("service", "here"))));
    CHECK_OK(PMIx_tool_finalize());
}

Test(tools, take_their_names_along)
{
    struct command *run = command_start("exec pmixrun -n 1 sh -c 'echo ready; exec sleep 600'");

    EVENTUALLY(command_printed(run, "ready"));
    for (int i = 0; i < 2; i++)
        RUN_OK("%s %d", scenario_command(publishes_as_a_tool), (int)run->pid);
}
