/* PMI-1 and PMI-2 on the wire, with ranks that write the protocols themselves. */
#include "../../lib/base/limits.h"

#include "support/allocation.h"
#include "support/cluster.h"
#include "support/peers.h"
#include "support/raw.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uvpmix.h>

#define PMI_HOOKS .before_fork = set_up, .before_exec = hand_down, .after_fork = let_go

static _Thread_local int ranks_end;

static void set_up(const pmix_proc_t *proc, char ***env)
{
    CHECK_OK(uvpmix_server_setup_pmi(proc, env, &ranks_end));
    CHECK_EQ(fcntl(ranks_end, F_GETFD), FD_CLOEXEC);
}

static void hand_down(const pmix_proc_t *proc, char ***env)
{
    (void)proc, (void)env;
    CHECK(fcntl(ranks_end, F_SETFD, 0) == 0);
}

static void let_go(const pmix_proc_t *proc, pid_t pid)
{
    (void)proc, (void)pid;
    close(ranks_end);
}

/* The client. */

static int fd, rank, size, version;
static const char *job;

static void send_raw(const char *bytes)
{
    CHECK_EQ(send(fd, bytes, strlen(bytes), MSG_NOSIGNAL), strlen(bytes));
}

static void tell(const char *text)
{
    send_raw(version == 2 ? textf("%-6zu%s", strlen(text), text) : textf("%s\n", text));
}

/* The next reply without its framing, or "closed". */
static const char *hear(void)
{
    char text[4096] = "";

    if (version == 2) {
        if (recv(fd, text, 6, MSG_WAITALL) != 6)
            return "closed";
        int length = atoi(text);
        CHECK(length >= 6 && length < (int)sizeof text);
        CHECK_EQ(recv(fd, text, length, MSG_WAITALL), length);
        return textf("%s", text);
    }
    for (size_t length = 0; recv(fd, text + length, 1, 0) == 1; length++) {
        if (text[length] == '\n')
            return textf("%.*s", (int)length, text);
        CHECK(length < sizeof text - 2);
    }
    return "closed";
}

static const char *request(const char *text)
{
    tell(text);
    return hear();
}

static void find_descriptor(void)
{
    CHECK(getenv("PMI_FD") && getenv("PMI_RANK") && getenv("PMI_SIZE"));
    fd = atoi(getenv("PMI_FD"));
    rank = atoi(getenv("PMI_RANK"));
    size = atoi(getenv("PMI_SIZE"));
    job = getenv("PMI_JOBID");
    CHECK_EQ(fcntl(fd, F_GETFL) & O_NONBLOCK, 0);
}

static void init(int wanted)
{
    find_descriptor();
    version = 1;
    CHECK_CONTAINS(request(textf("cmd=init pmi_version=%d pmi_subversion=%d", wanted, wanted == 1)),
                   textf("cmd=response_to_init rc=0 pmi_version=%d", wanted));
    version = wanted;
}

/* A request in either protocol that must succeed. */
static void command(const char *pmi1, const char *pmi2)
{
    CHECK_CONTAINS(request(version == 1 ? pmi1 : pmi2), "rc=0");
}

static void finalize(void)
{
    command("cmd=finalize", "cmd=finalize;");
}

static void fence(void)
{
    command("cmd=barrier_in", "cmd=kvs-fence;");
}

static void put(const char *key, const char *value)
{
    command(textf("cmd=put kvsname=%s key=%s value=%s", job, key, value),
            textf("cmd=kvs-put;key=%s;value=%s;", key, value));
}

/* The text after the name, to the reply's end; "missing" if it is not there. */
static const char *last_field(const char *reply, const char *name)
{
    const char *found = strstr(reply, name);

    if (!found)
        return "missing";
    found += strlen(name);
    return textf("%.*s", (int)strlen(found) - (version == 2), found);
}

static const char *get(const char *key)
{
    return last_field(request(version == 1 ? textf("cmd=get kvsname=%s key=%s", job, key)
                                           : textf("cmd=kvs-get;jobid=;srcid=-1;key=%s;", key)),
                      "value=");
}

static const char *job_attribute(const char *key)
{
    if (version == 1)
        return get(key);
    return last_field(request(textf("cmd=info-getjobattr;key=%s;", key)), "value=");
}

static const char *node_attribute(const char *key, const char *wait)
{
    return last_field(request(textf("cmd=info-getnodeattr;key=%s;wait=%s;", key, wait)), "value=");
}

/* Across nodes. */

static void check_keys(void)
{
    for (int round = 0; round < 12; round++) {
        put(textf("key-%d", rank), textf("%d-%d", round, rank));
        CHECK_STR(get(textf("key-%d", rank)), textf("%d-%d", round, rank));
        if (rank == round % size)
            put("shared", textf("%d", round));
        mark(textf("round %d, rank %d", round, rank));
        fence();
        for (int other = 0; other < size; other++) {
            CHECK(marked(textf("round %d, rank %d", round, other)));
            CHECK_STR(get(textf("key-%d", other)), textf("%d-%d", round, other));
        }
        CHECK_STR(get("shared"), textf("%d", round));
        CHECK_STR(get("never-put"), "missing");
        fence();
    }
}

/* The parameter is the version, or 0 for both. */
SCENARIO(keys)
{
    find_descriptor();
    init(cluster.parameter ? (int)cluster.parameter : 1 + rank % 2);
    CHECK_STR(job_attribute("PMI_process_mapping"),
              cluster.jobs[0].cyclic ? "(vector,(0,3,1))" : "(vector,(0,3,2))");
    check_keys();
    finalize();
}

Test(nodes, share_keys_after_a_barrier)
{
    for (long protocol = 0; protocol <= 2; protocol++)
        RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = keys, .cyclic = protocol == 1}},
                    .parameter = protocol, PMI_HOOKS);
}

Test(nodes, need_no_call_from_a_host_that_sets_up_in_the_child)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = keys}}, .sets_up_in_child = true,
                .hides_deaths = true, .answers = ANSWER_INLINE, .registration = ONE_BY_ONE);
}

SCENARIO(ring_and_attributes)
{
    int node = this_node;

    init(2);
    CHECK_STR(request("cmd=fullinit;pmirank=99;"),
              textf("cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=%d;size=6;"
                    "appnum=0;",
                    rank));
    for (int round = 0; round < 10; round++)
        CHECK_STR(request(textf("cmd=ring;ring-count=1;ring-left=L%d.%d;ring-right=R%d.%d;", round,
                                rank, round, rank)),
                  textf("cmd=ring-response;rc=0;ring-count=%d;ring-left=R%d.%d;ring-right=L%d.%d;",
                        rank, round, (rank + 5) % 6, round, (rank + 1) % 6));

    /* Ranks 0 to 2 are on three nodes. Each asks before its neighbour puts. */
    if (rank < 3) {
        tell("cmd=info-getnodeattr;key=segment;wait=TRUE;");
        mark(textf("asked on %d", node));
        CHECK_STR(last_field(hear(), "value="), textf("of node %d", node));
    } else {
        await_mark(textf("asked on %d", node));
        command(NULL, textf("cmd=info-putnodeattr;key=segment;value=of node %d;", node));
        command(NULL, textf("cmd=info-putnodeattr;key=only-%d;value=here;", node));
    }
    fence();
    for (int other = 0; other < 3; other++)
        CHECK_STR(node_attribute(textf("only-%d", other), "FALSE"),
                  other == node ? "here" : "missing");
    CHECK_STR(get("segment"), "missing");
    finalize();
}

Test(nodes, form_a_ring_and_keep_their_attributes_apart)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = ring_and_attributes, .cyclic = true}},
                PMI_HOOKS);
}

SCENARIO(either_transport)
{
    find_descriptor();
    if (rank % 2 == 0) {
        close(fd);
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        put_string(textf("key-%d", rank), "from\nPMIx rc=1");
        CHECK_OK(PMIx_Put(PMIX_GLOBAL, "number", &(pmix_value_t){PMIX_INT, .data.integer = 1}));
        exchange();
        CHECK_STR(get_string(peer(3), "key-3"), "from PMI");
        CHECK_OK(PMIx_Finalize(NULL, 0));
        return;
    }
    init(rank == 1 ? 1 : 2);
    put(textf("key-%d", rank), "from PMI");
    fence();
    if (version == 1) {
        CHECK_STR(request("cmd=get key=key-2"),
                  "cmd=get_result rc=1 msg=the_protocol_cannot_carry_this_value");
    } else {
        CHECK_STR(get("key-0"), "from\nPMIx rc=1");
        CHECK_STR(get("key-1"), "from PMI");
        CHECK_CONTAINS(request("cmd=kvs-get;key=number;"), "rc=1;");
    }
    finalize();
}

Test(nodes, join_pmix_and_pmi_ranks_in_one_job)
{
    struct command *run =
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = either_transport}}, PMI_HOOKS);

    CHECK_STR(run->err, "uvpmix: PMI rank 1 of job0: refused \"get\": PMI-1 cannot carry the value "
                        "\"from?PMIx rc=1\"\n");
}

SCENARIO(visitor)
{
    init(2);
    await_mark("owned");
    command(NULL, "cmd=job-connect;jobid=job0;");
    CHECK_CONTAINS(request("cmd=kvs-get;jobid=job0;srcid=-1;key=key-1;"), "value=value-1;");
    CHECK_CONTAINS(request("cmd=kvs-get;jobid=job0;srcid=0;key=key-0;"), "value=value-0;");
    CHECK_CONTAINS(request("cmd=kvs-get;jobid=job0;srcid=-1;key=other;"), "rc=0;found=FALSE;");
    CHECK_CONTAINS(request("cmd=kvs-get;jobid=unknown;srcid=-1;key=key-0;"), "rc=0;found=FALSE;");
    CHECK_CONTAINS(request("cmd=name-lookup;name=pmix.range;"), "value=mine;");
    command(NULL, "cmd=job-disconnect;jobid=job0;");
    mark("visited");
    finalize();
}

SCENARIO(owner)
{
    init(1);
    put(textf("key-%d", rank), textf("value-%d", rank));
    fence();
    if (rank == 0) {
        command("cmd=publish_name service=pmix.range port=mine", NULL);
        mark("owned");
    }
    await_mark("visited");
    finalize();
}

Test(nodes, show_the_keys_and_names_of_a_job_that_runs_elsewhere)
{
    RUN_CLUSTER(.nodes = 2, PMI_HOOKS,
                .jobs = {{.ranks = 2, .scenario = owner, .nodes = 1},
                         {.ranks = 1, .scenario = visitor, .first_node = 1, .nodes = 1}});
}

SCENARIO(spawned)
{
    init(1);
    CHECK_STR(getenv("PMI_SPAWNED"), "1");
    CHECK(!getenv("UVPMIX_PREPUT_KEY_0") && !getenv("UVPMIX_PREPUT_VALUE_0"));
    CHECK_STR(get("a=b"), "c=d");
    CHECK_STR(keep(getcwd(NULL, 0)), textf("%s/inner", scenario_args[0]));
    CHECK_STR(request("cmd=get_appnum"), "cmd=appnum rc=0 appnum=0");
    init(2);
    CHECK_STR(last_field(request("cmd=fullinit;"), "spawner-jobid="), get("parent"));
    fence();
    mark(textf("child %d of %d", rank, size));
    finalize();
}

static const char *spawn(const char *program, char **argv, const char *folder)
{
    return request(
        textf("mcmd=spawn\nnprocs=2\nexecname=%s\ntotspawns=1\nspawnssofar=1\nargcnt=3\n"
              "arg1=%s\narg2=%s\narg3=%s\npreput_num=2\npreput_key_0=a=b\npreput_val_0=c=d\n"
              "preput_key_1=parent\npreput_val_1=%s\n"
              "info_num=1\ninfo_key_0=wdir\ninfo_val_0=inner\nendcmd",
              program, argv[1], argv[2], folder, job));
}

SCENARIO(spawner)
{
    char **argv = scenario_argv(spawned);

    init(1);
    CHECK(!getenv("PMI_SPAWNED"));
    CHECK(mkdir("outer", 0700) == 0 && mkdir("outer/inner", 0700) == 0 && chdir("outer") == 0);
    const char *folder = keep(getcwd(NULL, 0));
    CHECK_CONTAINS(spawn("/no/such/program", argv, folder), "cmd=spawn_result rc=1");
    CHECK_STR(spawn(argv[0], argv, folder), "cmd=spawn_result rc=0");
    await_mark("child 0 of 2");
    await_mark("child 1 of 2");
    finalize();
}

Test(nodes, get_a_spawns_keys_and_folder_from_any_host)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 1, .scenario = spawner}}, PMI_HOOKS);
    RUN_OK("rm -r outer");
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 1, .scenario = spawner}}, .sets_up_in_child = true);
}

static void put_too_much(const pmix_proc_t *proc, char ***env)
{
    CHECK_OK(PMIx_Setenv("UVPMIX_PREPUT_KEY_0", "k", true, env));
    CHECK_OK(PMIx_Setenv("UVPMIX_PREPUT_VALUE_0", textf("%016384d", 0), true, env));
    CHECK_OK(PMIx_server_setup_fork(proc, env));
}

Test(nodes, say_so_if_a_child_cannot_bring_all_the_keys)
{
    CHECK_STR(RUN_CLUSTER(.jobs = {{.ranks = 1, .command = "test -z \"$PMI_FD\""}},
                          .before_exec = put_too_much)
                  ->err,
              "uvpmix: no PMI for rank 0 of job0: its parent's keys take more than 16384 bytes\n");
}

Test(nodes, get_them_from_pmixrun)
{
    RUN_OK("PMI_SPAWNED=1 pmixrun -n 1 %s", scenario_command(spawner));
}

static pmix_status_t check_apps(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t cbfunc,
                                void *cbdata)
{
    static const char *const hints[][2] = {
        {PMIX_PREFIX, "/opt"}, {PMIX_HOST, "a"}, {PMIX_HOST, "a,b"}, {PMIX_HOSTFILE, "list"}};

    (void)proc, (void)info, (void)ninfo, (void)cbfunc, (void)cbdata;
    CHECK_EQ(napps, 2);
    CHECK_EQ(apps[0].ninfo, 4);
    for (size_t i = 0; i < 4; i++) {
        CHECK_STR(apps[0].info[i].key, hints[i][0]);
        CHECK_STR(apps[0].info[i].value.data.string, hints[i][1]);
    }
    for (size_t i = 0; i < napps; i++) {
        CHECK_STR(apps[i].cwd, "/");
        CHECK_EQ(PMIx_Argv_count(apps[i].env), 2);
        CHECK_STR(apps[i].env[1], "UVPMIX_PREPUT_VALUE_0=v");
    }
    return PMIX_ERR_JOB_CANCELED;
}

static void inspect_spawns(pmix_server_module_t *module)
{
    module->spawn = check_apps;
}

/* As in a script, the process that sent the init is gone. */
SCENARIO(spawn_with_hints)
{
    pid_t child = fork();

    if (child == 0) {
        init(2);
        _exit(0);
    }
    await_client(child);
    find_descriptor();
    version = 2;
    CHECK(chdir("/") == 0);
    CHECK_CONTAINS(request("cmd=spawn;ncmds=2;preputcount=1;ppkey0=k;ppval0=v;subcmd=a;maxprocs=1;"
                           "infokeycount=5;infokey0=path;infoval0=/opt;infokey1=host;infoval1=a;"
                           "infokey2=hosts;infoval2=a,b;infokey3=other;infoval3=x;"
                           "infokey4=hostfile;infoval4=list;subcmd=b;maxprocs=1;"),
                   "rc=1;errmsg=PMIX_ERR_JOB_CANCELED;");
    finalize();
}

Test(nodes, get_a_spawns_hints_and_the_folder_of_its_sender)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = spawn_with_hints}}, .edit_module = inspect_spawns,
                PMI_HOOKS);
}

/* A rank's life. */

SCENARIO(again_and_again)
{
    for (int round = 0; round < 6; round++) {
        init(1 + round % 2);
        init(1 + round % 2);
        put(textf("key-%d", rank), textf("%d", round));
        fence();
        CHECK_STR(get(textf("key-%d", 1 - rank)), textf("%d", round));
        fence();
        finalize();
    }
}

static void each_init_reached_the_host(void)
{
    CHECK_EQ(host_calls.client_connected, 6);
    CHECK_EQ(host_calls.client_finalized, 6);
}

Test(life, may_begin_again_on_the_same_socket)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = again_and_again}}, PMI_HOOKS,
                .before_finalize = each_init_reached_the_host);
}

/* Rank 1 stands for an MPICH that is slow to end its session. */
SCENARIO(outrun_a_rank)
{
    init(1);
    fence();
    if (rank == 0) {
        double began = seconds_now();

        init(1);
        CHECK(seconds_now() - began > 0.9);
        mark("begun again");
    }
    await_mark("begun again");
    finalize();
}

Test(life, waits_a_second_to_begin_again_for_a_rank_that_is_silent_since_its_barrier)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = outrun_a_rank}}, PMI_HOOKS);
}

SCENARIO(outlive_rank_0)
{
    init(2);
    fence();
    if (rank == 0)
        die();
    CHECK_CONTAINS(request("cmd=kvs-fence;"), "rc=1;");
    if (rank == 1)
        CHECK_CONTAINS(request("cmd=info-getnodeattr;key=k;wait=TRUE;"), "rc=1;");
    finalize();
}

Test(life, a_death_fails_what_waits_for_the_rank)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = outlive_rank_0}}, .deaths = 1,
                PMI_HOOKS);
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = outlive_rank_0}}, .deaths = 1,
                .hides_deaths = true, .sets_up_in_child = true);
}

SCENARIO(leave_unannounced)
{
    init(1);
    if (rank == 0)
        pause();
}

Test(life, ends_the_job_under_pmixrun_if_it_ends_without_finalize)
{
    struct command *run = RUN("pmixrun -n 2 %s", scenario_command(leave_unannounced));

    CHECK_EQ(run->status, 1);
    CHECK_CONTAINS(run->err, "pmixrun: rank 1 (pid ");
    CHECK_EQ(occurrences(run->err, "\n"), 1);
}

SCENARIO(get_stuck)
{
    find_descriptor();
    init(rank == 0 ? 1 : 2);
    if (rank == 0)
        tell("cmd=barrier_in");
    if (rank == 1)
        tell("cmd=info-getnodeattr;key=segment;wait=TRUE;");
    mark(textf("rank %d", rank));
    pause();
}

/* The output with one space between its columns. */
static const char *pmixctl(const char *words, pid_t server)
{
    return RUN_OK("set -o pipefail; pmixctl %s --pid %d | tr -s ' '", words, server)->out;
}

Test(life, shows_in_pmixctl)
{
    pid_t server = command_start("pmixrun -n 3 %s", scenario_command(get_stuck))->pid;

    for (int i = 0; i < 3; i++)
        await_mark(textf("rank %d", i));
    for (int i = 0; i < 3; i++)
        CHECK_CONTAINS(pmixctl("ps", server), textf(" %d %d ", i, await_mark(textf("rank %d", i))));
    EVENTUALLY(strstr(pmixctl("why", server), " fence ") &&
               strstr(pmixctl("why", server), " node-attribute "));

    const char *why = pmixctl("why", server);
    CHECK_CONTAINS(why, " 0 1-2 ");
    CHECK_CONTAINS(why, " segment\n");
}

SCENARIO(die_in_a_wrapper)
{
    init(1);
    fence();
    die();
}

Test(life, ends_with_its_process_though_a_wrapper_holds_the_socket)
{
    if (syscall(SYS_pidfd_open, getpid(), 0) < 0)
        cr_skip_test("needs pidfd_open");

    struct command *run =
        RUN("pmixrun -n 1 sh -c %s",
            quoted(textf("%s; exec sleep 1000", scenario_command(die_in_a_wrapper))));
    CHECK_EQ(run->status, 1);
    CHECK_CONTAINS(run->err, "closed its connection without calling Finalize");
}

Test(life, may_be_lived_by_a_script_with_a_process_for_each_request)
{
    const char *script = "for line in 'init pmi_version=1' get_appnum barrier_in finalize; do "
                         "(echo cmd=$line >&$PMI_FD; read -ru $PMI_FD reply; echo $reply) done";

    CHECK_EQ(occurrences(RUN_OK("pmixrun -n 2 bash -c %s", quoted(script))->out, "rc=0"), 8);
}

SCENARIO(abort_in_a_barrier)
{
    init(1);
    if (rank == 1)
        send_raw("cmd=barrier_in\ncmd=abort exitcode=9 message=no more\n");
    pause();
}

Test(life, an_abort_overtakes_a_barrier)
{
    struct command *run = RUN("pmixrun -n 2 %s", scenario_command(abort_in_a_barrier));

    CHECK_EQ(run->status, 9);
    CHECK_CONTAINS(run->err, "aborted with status 9: no more\n");
}

/* As libpmi2 does. */
SCENARIO(abort_and_exit)
{
    init(2);
    tell(textf("cmd=abort;isworld=%s;msg=a;;b;", scenario_args[0]));
    _exit(0);
}

Test(life, an_abort_counts_though_the_rank_does_not_wait)
{
    for (int i = 0; i < 10; i++) {
        struct command *run =
            RUN("pmixrun -n 1 %s %s", scenario_command(abort_and_exit), i % 2 ? "TRUE" : "FALSE");

        CHECK_EQ(run->status, 1);
        CHECK_CONTAINS(run->err, "aborted with status 1: a;b\n");
    }
}

static pmix_status_t refuse_abort(const pmix_proc_t *proc, void *object, int status,
                                  const char message[], pmix_proc_t procs[], size_t count,
                                  pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    (void)object, (void)status, (void)message, (void)cbfunc, (void)cbdata;
    CHECK_EQ(count, proc->rank == 2);
    CHECK(count == 0 || procs[0].rank == 2);
    return PMIX_ERR_NO_PERMISSIONS;
}

static void refuse_aborts(pmix_server_module_t *module)
{
    module->abort = refuse_abort;
}

SCENARIO(abort_in_vain)
{
    static const char *const scopes[] = {"", "isworld=TRUE;", "isworld=FALSE;"};

    init(2);
    CHECK_STR(request(textf("cmd=abort;%s", scopes[rank])), "closed");
}

Test(life, an_abort_names_its_scope_and_closes_if_the_host_refuses)
{
    struct command *run = RUN_CLUSTER(.jobs = {{.ranks = 3, .scenario = abort_in_vain}},
                                      .edit_module = refuse_aborts, PMI_HOOKS);

    CHECK_EQ(occurrences(run->err, "the host did not act on its abort"), 3);
}

SCENARIO(in_order_or_by_thread)
{
    init(1);
    send_raw("cmd=put key=k value=v\ncmd=barrier_in\ncmd=get key=k\n");
    CHECK_STR(hear(), "cmd=put_result rc=0");
    CHECK_STR(hear(), "cmd=barrier_out rc=0");
    CHECK_STR(hear(), "cmd=get_result rc=0 value=v");
    init(2);
    tell("cmd=info-getnodeattr;thrid=a;key=k;wait=TRUE;");
    CHECK_STR(request("cmd=info-putnodeattr;thrid=b;key=k;value=v;"),
              "cmd=info-putnodeattr-response;thrid=b;rc=0;");
    CHECK_STR(hear(), "cmd=info-getnodeattr-response;thrid=a;rc=0;found=TRUE;value=v;");
    finalize();
}

Test(life, replies_keep_their_order_unless_threads_are_named)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = in_order_or_by_thread}}, PMI_HOOKS);
}

SCENARIO(one_transport_at_a_time)
{
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    find_descriptor();
    version = 1;
    CHECK_CONTAINS(request("cmd=init pmi_version=1"), "rc=1");
    barrier();
    CHECK_OK(PMIx_Finalize(NULL, 0));
    init(1);
    finalize();
}

Test(life, uses_one_transport_at_a_time)
{
    struct command *run = RUN_OK("pmixrun -n 1 %s", scenario_command(one_transport_at_a_time));

    CHECK_CONTAINS(run->err, "is in use by pid");
}

SCENARIO(as_its_user)
{
    init(1);
    finalize();
}

SCENARIO(as_another_user)
{
    find_descriptor();
    version = 1;
    CHECK(setresuid(65534, 65534, 0) == 0);
    CHECK_CONTAINS(request("cmd=init pmi_version=1"), "rc=1");
    CHECK_STR(request("cmd=barrier_in"), "closed");
    CHECK(setresuid(0, 0, 0) == 0);
}

Test(life, belongs_to_the_registered_user)
{
    need_root();
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = as_its_user, .uid = 65534}}, PMI_HOOKS);
    CHECK_CONTAINS(RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = as_another_user}}, PMI_HOOKS)->err,
                   "belongs to uid 0, and this process has uid 65534");
}

/* Asks for the channel of rank 0 as a forked child does, with the first request right behind. */
static const char *claim_channel(void)
{
    static const char hello[] = "\x00\x01\x00\xc0\xa7uvpmix\0\x01\x01\xa1\0\x04\xa5job0\0\x00\x00";
    static const char line[] = "cmd=init pmi_version=1\n";
    char bytes[4 + sizeof hello + sizeof line] = {sizeof hello - 1};

    memcpy(bytes + 4, hello, sizeof hello);
    memcpy(bytes + 3 + sizeof hello, line, sizeof line);
    fd = dial();
    version = 1;
    CHECK(send_bytes(fd, bytes, sizeof bytes - 2));
    return hear();
}

SCENARIO(claim_in_turn)
{
    CHECK(seteuid(65534) == 0);
    CHECK_STR(claim_channel(), "closed");
    CHECK(seteuid(0) == 0);
    CHECK_CONTAINS(claim_channel(), "rc=0");

    int first = fd;
    CHECK_STR(claim_channel(), "closed");
    fd = first;
    finalize();
}

Test(life, has_a_channel_that_nobody_else_can_claim)
{
    need_root();
    CHECK_STR(RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = claim_in_turn}})->err,
              "uvpmix: no PMI for rank 0 of job0: it is in use\n");
}

/* Its first request is there before the server has seen the hello. */
SCENARIO(claim_at_once)
{
    CHECK_CONTAINS(claim_channel(), "rc=0");
    finalize();
}

static void claim_as_root(const pmix_proc_t *proc, char ***env)
{
    (void)env;
    await_client(start_client(proc, claim_at_once));
}

Test(life, may_have_its_channel_opened_by_root)
{
    need_root();
    RUN_CLUSTER(.jobs = {{.ranks = 1, .command = "true", .uid = 65534}},
                .before_fork = claim_as_root);
}

SCENARIO(bring_faulty_keys)
{
    /* A flag in place of the array, an array of flags, and one that holds a NULL string. */
    static const struct {
        const char *bytes;
        size_t size;
    } values[] = {
        {BYTES("\x01\xc3")}, {BYTES("\x27\xc3\x01\x01\xc3")}, {BYTES("\x27\xc3\x03\x01\xc0")}};
    static const char start[] = "\x00\x01\x00\xc0\xa7uvpmix\0\x01\x01\xa1\0\x04\xa5job0\0\x00"
                                "\x01\xaeuvpmix.preput\0\x00";

    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        char hello[sizeof start + 8];
        struct frame reply;

        memcpy(mempcpy(hello, start, sizeof start - 1), values[i].bytes, values[i].size);
        fd = dial();
        CHECK(send_frame(fd, hello, sizeof start - 1 + values[i].size));
        CHECK(read_frame(fd, &reply));
        CHECK_EQ((signed char)reply.bytes[2], PMIX_ERR_BAD_PARAM);
        await_close(fd);
    }
    CHECK_CONTAINS(claim_channel(), "rc=0");
    finalize();
}

Test(life, is_not_begun_by_a_hello_with_faulty_keys)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = bring_faulty_keys}});
}

static void widen_universe(const struct job *described, void *list)
{
    (void)described;
    CHECK_OK(PMIx_Info_list_add(list, PMIX_UNIV_SIZE, &(uint32_t){77}, PMIX_UINT32));
}

SCENARIO(ask_for_the_universe)
{
    init(1);
    CHECK_STR(request("cmd=get_universe_size"), "cmd=universe_size rc=0 size=77");
    init(2);
    CHECK_STR(job_attribute("universeSize"), "77");
    finalize();
}

Test(life, learns_the_size_of_the_universe)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = ask_for_the_universe}},
                .edit_job_data = widen_universe, PMI_HOOKS);
}

SCENARIO(read_topology)
{
    init(1);
    const char *path = get("PMI_hwloc_xmlfile");
    CHECK_CONTAINS(read_text(path), "<topology");
    printf("%s", path);
    finalize();
}

Test(life, finds_the_topology_in_a_file_that_goes_with_the_job)
{
    CHECK(access(RUN_OK("pmixrun -n 1 %s", scenario_command(read_topology))->out, F_OK) != 0);
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

/* Bad input. */

static const struct {
    int version;
    const char *bytes, *reply, *line;
} faults[] = {
    {0, "GET / HTTP/1.0\r\n", "closed", "a message does not start with a command"},
    {0, "cmd=barrier_in\n", "closed", "\"barrier_in\" came without an init for PMI-1"},
    {1, "cmd=\033[2J\n", "closed", "\"?[2J\": no such command"},
    {1, "cmd=put key=k\n", "cmd=put_result rc=1 msg=value_is_missing", "value is missing"},
    {2, "999999", "closed", "a message is longer than 65536 bytes"},
    {2, "10    cmd=dance;", "cmd=dance-response;rc=1;errmsg=no such command;", "no such command"},
};

/* Another job on the same server goes on afterwards. */
SCENARIO(bystander)
{
    init(2);
    await_mark("done");
    check_keys();
    finalize();
}

SCENARIO(faulty)
{
    find_descriptor();
    if (faults[cluster.parameter].version)
        init(faults[cluster.parameter].version);
    send_raw(faults[cluster.parameter].bytes);
    CHECK_STR(hear(), faults[cluster.parameter].reply);
    if (strcmp(faults[cluster.parameter].reply, "closed") != 0)
        finalize();
    mark("done");
}

static void cap(void)
{
    cap_memory_and_time(128);
}

static struct command *run_beside_a_bystander(scenario_fn *body, long parameter)
{
    return RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = body},
                                {.ranks = 2, .scenario = bystander}},
                       .parameter = parameter, .after_init = cap, PMI_HOOKS);
}

Test(faults, get_an_error_or_a_close_and_one_line)
{
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct command *run = run_beside_a_bystander(faulty, (long)i);

        CHECK_CONTAINS(run->err, "uvpmix: PMI rank 0 of job0: ");
        CHECK_CONTAINS(run->err, textf(": %s\n", faults[i].line));
        CHECK_EQ(occurrences(run->err, "\n"), 1);
    }
}

/* Writes the same bytes until the server closes, and reads nothing. */
SCENARIO(flood)
{
    static const char *const pieces[] = {"cmd=get_maxes\n", "cmd=put"};
    char bytes[14 * 1000];

    init(1);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = pieces[cluster.parameter][i % strlen(pieces[cluster.parameter])];
    while (send(fd, bytes, sizeof bytes, MSG_NOSIGNAL) > 0)
        continue;
    mark("done");
}

Test(faults, without_end_are_cut_off)
{
    CHECK_CONTAINS(run_beside_a_bystander(flood, 0)->err, "too many requests wait for their turn");
    CHECK_CONTAINS(run_beside_a_bystander(flood, 1)->err, "a message is longer than 65536 bytes");
}

SCENARIO(slow_reader)
{
    init(1);
    put("k", textf("%01000d", 0));
    for (int i = 0; i < 1000; i++)
        send_raw("cmd=get key=k\n");
    for (int i = 0; i < 1000; i++) {
        char reply[sizeof "cmd=get_result rc=0 value=" + 1000];

        CHECK_EQ(recv(fd, reply, sizeof reply, MSG_WAITALL), sizeof reply);
        CHECK(reply[0] == 'c' && reply[sizeof reply - 1] == '\n');
    }
    for (int i = 0; i < 100; i++)
        CHECK_CONTAINS(request("cmd=get key="), "rc=1");
    finalize();
    mark("done");
}

Test(faults, fill_neither_the_socket_nor_the_log)
{
    CHECK_EQ(occurrences(run_beside_a_bystander(slow_reader, 0)->err, "\n"), LIMIT_PMI_COMPLAINTS);
}

static const char *spawn_with_keys(int keys, int programs)
{
    for (int program = 1; program <= programs; program++) {
        send_raw(textf("mcmd=spawn\nnprocs=1\nexecname=a\ntotspawns=%d\n", programs));
        send_raw(textf("spawnssofar=%d\npreput_num=%d\n", program, program == 1 ? keys : 0));
        for (int key = 0; program == 1 && key < keys; key++)
            send_raw(
                textf("preput_key_%d=%d\npreput_val_%d=%0*d\n", key, key, key, LIMIT_PMI_VALUE, 0));
        send_raw("endcmd\n");
    }
    return hear();
}

SCENARIO(ask_for_too_much)
{
    static const struct {
        const char *start;
        int limit;
    } fields[] = {
        {"cmd=get key=k kvsname=", LIMIT_PMI_JOB},
        {"cmd=put value=v key=", LIMIT_PMI_KEY},
        {"cmd=put key=k value=", LIMIT_PMI_VALUE},
        {"cmd=publish_name port=p service=", LIMIT_PMI_NAME},
    };
    int too_many = LIMIT_PMI_APPS_BYTES / LIMIT_PMI_PREPUT / LIMIT_PMI_VALUE;

    init(1);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        int limit = fields[i].limit;

        CHECK(!strstr(request(textf("%s%0*d", fields[i].start, limit, 0)), "limit"));
        CHECK_CONTAINS(request(textf("%s%0*d", fields[i].start, limit + 1, 0)),
                       textf("_has_%d_bytes_and_the_limit_is_%d", limit + 1, limit));
    }
    CHECK_CONTAINS(spawn_with_keys(LIMIT_PMI_PREPUT, 2), "msg=PMIX_ERR_JOB_CANCELED");
    CHECK_CONTAINS(spawn_with_keys(LIMIT_PMI_PREPUT + 1, 1), "msg=the_new_job_has_more_than");
    CHECK_CONTAINS(spawn_with_keys(LIMIT_PMI_PREPUT, too_many), "msg=PMIX_ERR_OUT_OF_RESOURCE");
    CHECK_CONTAINS(spawn_with_keys(LIMIT_PMI_PREPUT, 100 * too_many),
                   "msg=PMIX_ERR_OUT_OF_RESOURCE");

    const char *line = textf("a=%01000d\n", 0);
    send_raw("mcmd=spawn\n");
    for (size_t sent = 0; sent < LIMIT_PMI_SPAWN_BYTES; sent += strlen(line))
        send(fd, line, strlen(line), MSG_NOSIGNAL);
    CHECK_STR(hear(), "closed");
}

static pmix_status_t cancel_spawn(const pmix_proc_t *proc, const pmix_info_t info[], size_t ninfo,
                                  const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t cbfunc,
                                  void *cbdata)
{
    (void)proc, (void)info, (void)ninfo, (void)apps, (void)napps, (void)cbfunc, (void)cbdata;
    return PMIX_ERR_JOB_CANCELED;
}

static void cancel_spawns(pmix_server_module_t *module)
{
    module->spawn = cancel_spawn;
}

Test(faults, past_a_limit_get_an_error_or_a_close)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = ask_for_too_much}}, .after_init = cap,
                .edit_module = cancel_spawns, PMI_HOOKS);
}

SCENARIO(wait_in_too_many_threads)
{
    init(2);
    if (rank == 1) {
        await_mark("sent");
        command(NULL, "cmd=info-putnodeattr;key=k;value=v;");
        finalize();
        return;
    }
    for (int i = 0; i < LIMIT_PMI_REQUESTS; i++) {
        CHECK_CONTAINS(request("cmd=job-getid;thrid=quick;"), "thrid=quick;rc=0;");
        tell(textf("cmd=info-getnodeattr;thrid=%d;key=k;wait=TRUE;", i));
    }
    tell("cmd=job-getid;thrid=late;");
    mark("sent");
    for (int i = 0; i < LIMIT_PMI_REQUESTS; i++)
        CHECK_CONTAINS(hear(), "value=v;");
    CHECK_CONTAINS(hear(), "thrid=late;rc=0;");
    finalize();
}

Test(faults, past_the_limit_of_open_requests_wait_their_turn)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = wait_in_too_many_threads}}, .after_init = cap,
                PMI_HOOKS);
}

SCENARIO(send_a_descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){"cmd=get_maxes\n", 14},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    int ends[2];

    init(1);
    CHECK(pipe(ends) == 0);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &ends[1], sizeof(int));
    CHECK_EQ(sendmsg(fd, &header, 0), 14);
    close(ends[1]);
    CHECK_CONTAINS(hear(), "rc=0");
    CHECK_EQ(read(ends[0], control, 1), 0);
    finalize();
}

Test(faults, leave_no_descriptor_in_the_server)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = send_a_descriptor}}, PMI_HOOKS);
}

/* The host's call. */

static const pmix_proc_t lone = {"lone", 0};

static void ignore(pmix_status_t status, void *unused)
{
    (void)status, (void)unused;
}

/* Without waiting for either call. */
static void register_lone(uint32_t ranks)
{
    CHECK_OK(PMIx_server_register_nspace(
        lone.nspace, 1, INFOS(INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, ranks)), ignore, NULL));
    CHECK_OK(PMIx_server_register_client(&lone, getuid(), getgid(), NULL, ignore, NULL));
}

SCENARIO(host_calls_it)
{
    char **env = PMIx_Argv_split("PMI_SPAWNED=1 MPIR_CVAR_PMI_VERSION=2 PMI_FD=0", ' ');

    CHECK_STATUS(uvpmix_server_setup_pmi(&lone, &env, &fd), PMIX_ERR_INIT);
    CHECK_OK(PMIx_server_init(&(pmix_server_module_t){0}, NULL, 0));
    int descriptors = count_descriptors(getpid());
    CHECK_STATUS(uvpmix_server_setup_pmi(NULL, &env, &fd), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(uvpmix_server_setup_pmi(&lone, NULL, &fd), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(uvpmix_server_setup_pmi(&lone, &env, NULL), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(uvpmix_server_setup_pmi(&lone, &env, &fd), PMIX_ERR_NOT_FOUND);
    CHECK_EQ(fd, -1);

    version = 1;
    for (uint32_t ranks = 1; ranks <= 200; ranks++) {
        register_lone(ranks);
        CHECK_STATUS(uvpmix_server_setup_pmi(proc_of("lone", ranks), &env, &fd),
                     PMIX_ERR_NOT_FOUND);
        CHECK_OK(uvpmix_server_setup_pmi(&lone, &env, &fd));
        CHECK_STR(keep(PMIx_Argv_join(env, ' ')),
                  textf("MPIR_CVAR_PMI_VERSION=2 PMI_FD=%d PMI_JOBID=lone PMI_RANK=0 PMI_SIZE=%u",
                        fd, ranks));
        if (ranks % 2) {
            CHECK_CONTAINS(request("cmd=init pmi_version=1"), "rc=0");
            CHECK_STR(request("cmd=lookup_name service=s"),
                      "cmd=lookup_result rc=1 msg=PMIX_ERR_NOT_SUPPORTED");
        }
        PMIx_server_deregister_nspace(lone.nspace, ignore, NULL);
        CHECK_STR(hear(), "closed");
        close(fd);
    }
    EVENTUALLY(count_descriptors(getpid()) == descriptors);

    register_lone(1);
    CHECK_OK(uvpmix_server_setup_pmi(&lone, &env, &fd));
    CHECK_OK(PMIx_server_finalize());
    CHECK_STR(hear(), "closed");
    PMIx_Argv_free(env);
}

Test(setup, follows_the_hosts_calls_and_leaves_nothing_open)
{
    CHECK_STR(RUN_OK("%s", scenario_command(host_calls_it))->err, "");
}

static void converse(void)
{
    static const char *const requests[] = {
        "cmd=init pmi_version=2\n",
        "26    cmd=kvs-put;key=k;value=v;",
        "14    cmd=kvs-fence;",
        "18    cmd=kvs-get;key=k;",
        "34    cmd=ring;ring-left=l;ring-right=r;",
        "35    cmd=info-putnodeattr;key=k;value=v;",
        "72    cmd=spawn;ncmds=1;preputcount=1;ppkey0=k;ppval0=v;subcmd=/no;maxprocs=1;",
        "13    cmd=finalize;",
    };

    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        version = i ? 2 : 1;
        send(fd, requests[i], strlen(requests[i]), MSG_NOSIGNAL);
        const char *reply = hear();
        CHECK(strstr(reply, "rc=") || strcmp(reply, "closed") == 0);
    }
}

static void fail_each_allocation(void)
{
    for (long n = 1;; n++) {
        char **env = NULL;

        register_lone(1);
        CHECK_OK(PMIx_server_register_client(&lone, getuid(), getgid(), NULL, NULL, NULL));
        fail_allocation(n);
        if (uvpmix_server_setup_pmi(&lone, &env, &fd) == PMIX_SUCCESS) {
            converse();
            close(fd);
        }
        bool failed = allocation_failed();
        PMIx_Argv_free(env);
        PMIx_server_deregister_nspace(lone.nspace, NULL, NULL);
        if (!failed)
            break;
    }
}

static void keep_to_this_node(pmix_server_module_t *module)
{
    *module = (pmix_server_module_t){0};
}

Test(setup, answers_or_closes_whichever_allocation_fails)
{
    RUN_CLUSTER(.failing_allocations = true, .edit_module = keep_to_this_node,
                .after_init = fail_each_allocation);
}
