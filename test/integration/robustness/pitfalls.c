/* Situations in which users of PMIx get hurt, and which no feature's tests cover. */
#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/tools.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* In each round one rank stays away until the others are back, and waiting in the next fence. */
SCENARIO(cycle_at_different_speeds)
{
    for (pmix_rank_t round = 0; round < 8; round++) {
        const char *key = textf("round%u", round);

        CHECK_OK(PMIx_Init(&me, NULL, 0));
        put_string(key, key);
        mark(textf("%s.%u", key, me.rank));
        exchange();
        for (pmix_rank_t rank = 0; rank < 4; rank++) {
            pmix_value_t *value;

            CHECK_OK(PMIx_Get(peer(rank), key, INFOS(FLAG(PMIX_OPTIONAL)), &value));
            PMIx_Value_free(value, 1);
        }
        CHECK_OK(PMIx_Finalize(NULL, 0));
        for (pmix_rank_t rank = 1; round < 7 && me.rank == round % 4 && rank < 4; rank++)
            await_mark(textf("round%u.%u", round + 1, (me.rank + rank) % 4));
    }
}

Test(pitfalls, ranks_cycle_through_init_at_different_speeds)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = cycle_at_different_speeds}});
}

RANK_SCENARIO(wait_in_vain)
{
    static const char *const places[] = {"job0", "unborn"};
    pmix_value_t *value;

    CHECK_OK(PMIx_Commit());
    for (size_t i = 0; i < COUNT(places); i++)
        CHECK_STATUS(
            PMIx_Get(proc_of(places[i], 1), "never", INFOS(INT_INFO(PMIX_TIMEOUT, 1)), &value),
            PMIX_ERR_TIMEOUT);
}

static _Atomic pmix_modex_cbfunc_t late_answer;
static void *_Atomic late_context;

static pmix_status_t fetch_from_unborn_too_late(const pmix_proc_t *proc, const pmix_info_t info[],
                                                size_t ninfo, pmix_modex_cbfunc_t done,
                                                void *context)
{
    if (PMIx_Check_nspace(proc->nspace, "job0"))
        return mock_module.direct_modex(proc, info, ninfo, done, context);
    late_answer = done;
    late_context = context;
    return PMIX_SUCCESS;
}

SCENARIO(answer_a_fetch_too_late)
{
    pmix_server_module_t module = {.direct_modex = fetch_from_unborn_too_late};

    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    await_client(start_client(proc_of("job0", 0), wait_in_vain));
    late_answer(PMIX_ERR_NOT_FOUND, NULL, 0, late_context, NULL, NULL);
    CHECK_OK(PMIx_server_finalize());
}

Test(pitfalls, a_get_times_out_between_fetches_and_inside_one)
{
    RUN_OK("%s", scenario_command(answer_a_fetch_too_late));
}

#define ODD_NODES "r10n02-ib,r2n010,node0,007,r2n9,r2n10,a-1-b,n1,n01,n001"

static void place_on_odd_nodes(const struct job *job, void *list)
{
    char *nodes, *ranks;

    (void)job;
    CHECK_OK(PMIx_generate_regex(ODD_NODES, &nodes));
    CHECK_OK(PMIx_generate_ppn("1;2;0;3;4;5;6;7;8;9", &ranks));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_NODE_MAP, nodes, PMIX_REGEX));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_PROC_MAP, ranks, PMIX_REGEX));
    free(nodes);
    free(ranks);
}

RANK_SCENARIO(read_odd_nodes)
{
    static const char *const hosts[] = {"node0", "r10n02-ib", "r2n010", "007", "r2n9",
                                        "r2n10", "a-1-b",     "n1",     "n01", "n001"};

    CHECK_STR(get_string(peer(PMIX_RANK_WILDCARD), PMIX_NODE_LIST), ODD_NODES);
    for (pmix_rank_t rank = 0; rank < COUNT(hosts); rank++)
        CHECK_STR(get_string(peer(rank), PMIX_HOSTNAME), hosts[rank]);
}

Test(pitfalls, irregular_node_names_reach_the_ranks_in_order)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = read_odd_nodes}}, .own_job_data = true,
                .edit_job_data = place_on_odd_nodes);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(number, lines) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, lines)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

/* From now on, in this thread and those that it starts. */
static void apply(struct sock_filter *filter, unsigned short length)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, filter}) == 0);
}

static void forbid(unsigned call)
{
    struct sock_filter filter[] = {LOAD(nr), SKIP_UNLESS(call, 1), KILL, ALLOW};

    apply(filter, COUNT(filter));
}

static void forbid_ip_sockets(void)
{
    struct sock_filter filter[] = {
        LOAD(nr), SKIP_UNLESS(SYS_socket, 2), LOAD(args[0]), SKIP_UNLESS(AF_UNIX, 1), ALLOW, KILL};

    apply(filter, COUNT(filter));
}

SCENARIO(open_nothing)
{
    forbid(SYS_openat);
    forbid(SYS_getdents64);
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    for (int key = 0; key < 3; key++)
        put_string(textf("key%d", key), textf("%9000u", me.rank));
    exchange();

    forbid(SYS_sendmsg);
    for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
        CHECK(get_string(peer(rank), PMIX_HOSTNAME));
        for (int key = 0; key < 3; key++)
            CHECK_EQ(atoi(get_string(peer(rank), textf("key%d", key))), rank);
    }
    _exit(EXIT_SUCCESS);
}

RANK_SCENARIO(exchange_once)
{
    exchange();
    CHECK_STR(get_string(peer(1), "word"), "far");
}

SCENARIO(serve_without_ip)
{
    forbid_ip_sockets();
    serve_one_client(exchange_once);
}

#if !SANITIZED && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ /* a sanitizer opens files itself */
Test(pitfalls, a_rank_opens_no_file_and_asks_nobody_after_a_collecting_fence)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 6, .scenario = open_nothing}});
}

Test(pitfalls, neither_side_opens_an_ip_socket_but_for_openpmix)
{
    RUN_OK("UVPMIX_SERVE_OPENPMIX=0 %s", scenario_command(serve_without_ip));
}
#endif

enum {
    OPEN_FENCES = 20
};

/* A connect ends with a fence of its own, which the host cannot tell from the program's. */
RANK_SCENARIO(connect_behind_fences)
{
    for (int round = 0; round < 10; round++) {
        struct outcome fenced[OPEN_FENCES] = {0};

        for (size_t i = 0; i < COUNT(fenced); i++)
            CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced[i]));
        CHECK_OK(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0));
        for (size_t i = 0; i < COUNT(fenced); i++)
            CHECK_OK(outcome_await(&fenced[i]));
    }
}

/* Only the connect's collects data. */
static pmix_status_t check_order(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                 size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                                 void *context)
{
    CHECK_EQ(find_info(info, ninfo, PMIX_COLLECT_DATA) != NULL,
             host_calls.fence_nb % (OPEN_FENCES + 1) == OPEN_FENCES);
    return host_module.fence_nb(procs, nprocs, info, ninfo, data, size, done, context);
}

static void watch_fences(pmix_server_module_t *module)
{
    module->fence_nb = check_order;
}

Test(pitfalls, a_connect_does_not_overtake_earlier_fences_of_its_members)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 3, .scenario = connect_behind_fences}},
                .edit_module = watch_fences);
}

/* Its argument is its name. */
SCENARIO(announce)
{
    if (PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, scenario_args[0]),
                                     TEXT_INFO(PMIX_LAUNCHER_RENDEZVOUS_FILE, "contact"),
                                     FLAG(PMIX_SERVER_TOOL_SUPPORT))) == PMIX_ERR_EXISTS)
        exit(3);
    mark(scenario_args[0]);
    await_mark(textf("%s may end", scenario_args[0]));
    CHECK_OK(PMIx_server_finalize());
}

static struct command *start_server(const char *name)
{
    struct command *command = command_start("%s %s", scenario_command(announce), name);

    await_mark(name);
    return command;
}

static void end_server(struct command *command, const char *name)
{
    mark(textf("%s may end", name));
    check_success_at(HERE, command_wait(command));
}

/* Its arguments are the server's name and its socket. */
SCENARIO(reach_by_its_files)
{
    const pmix_info_t ways[] = {
        TEXT_INFO(PMIX_TOOL_ATTACHMENT_FILE, "contact"),
        TEXT_INFO(PMIX_SERVER_URI, textf("unix:%s", scenario_args[1])),
        TEXT_INFO(PMIX_SERVER_NSPACE, scenario_args[0]),
        PID_INFO(await_mark(scenario_args[0])),
    };

    /* With this, a search passes over abstract names. */
    setenv("PMIX_SERVER_TMPDIR", getenv("TMPDIR"), 1);
    for (size_t i = 0; i < COUNT(ways); i++) {
        CHECK_OK(PMIx_tool_init(&me, INFOS(ways[i], FLAG(UVPMIX_TOOL_READ_ONLY))));
        CHECK_STR(query_one(PMIX_SERVER_URI, NULL, 0)->data.string, ways[1].value.data.string);
        CHECK_OK(PMIx_tool_finalize());
    }
}

static void check_reachable(const char *name)
{
    RUN_OK("%s %s $(realpath $TMPDIR/uvpmix.%d.*/socket)", scenario_command(reach_by_its_files),
           name, await_mark(name));
}

Test(pitfalls, a_live_servers_files_are_never_taken)
{
    test_folder();
    command_kill(start_server("dead"));
    EVENTUALLY(!process_lives(await_mark("dead")));

    /* One that is stopped lives too. */
    struct command *first = start_server("first");
    kill(await_mark("first"), SIGSTOP);
    EVENTUALLY(process_stopped(await_mark("first")));
    CHECK_EQ(RUN("%s rival", scenario_command(announce))->status, 3);
    RUN_OK("pmixrun -n 1 true");
    kill(await_mark("first"), SIGCONT);
    check_reachable("first");

    /* A server that ends leaves the file that has taken the place of its own. */
    RUN_OK("mv contact moved");
    struct command *second = start_server("second");
    end_server(first, "first");
    check_reachable("second");
    end_server(second, "second");
    CHECK(access("contact", F_OK) != 0);
}

Test(pitfalls, a_tool_connects_through_a_path_longer_than_a_socket_address)
{
    test_folder();
    for (int i = 0; i < 15; i++)
        setenv("TMPDIR", textf("%s/%0250d", getenv("TMPDIR"), i), 1);
    RUN_OK("mkdir -p $TMPDIR");

    struct command *server = start_server("far");
    check_reachable("far");
    end_server(server, "far");
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

Test(pitfalls, pmi_and_tools_work_with_descriptors_above_1023)
{
    const char *fill = "ulimit -Sn 2000; until ((fd > 1100)); do exec {fd}<&0; done; ";
    const char *rank = textf("%s echo cmd=init pmi_version=1 >&$PMI_FD; head -n1 <&$PMI_FD; "
                             "PMIX_SERVER_TMPDIR=$TMPDIR pmixctl ps --pid $PPID; "
                             "echo cmd=finalize >&$PMI_FD; head -n1 <&$PMI_FD",
                             fill);

    need("2,000 descriptors", "ulimit -Sn 2000");
    const char *out = RUN_OK("%s pmixrun -n 1 bash -c %s", fill, quoted(rank))->out;
    CHECK_EQ(occurrences(out, "rc=0"), 2);
    CHECK_CONTAINS(out, " connected ");
}

SCENARIO(knock_in_vain)
{
    await_mark("full");
    CHECK_STATUS(PMIx_tool_init(&me, INFOS(TEXT_INFO(PMIX_SERVER_URI,
                                                     textf("unix:%s", getenv("UVPMIX_SERVER"))),
                                           INT_INFO(PMIX_TIMEOUT, 1))),
                 PMIX_ERR_TIMEOUT);
}

/* With so low a limit, not even the descriptor that the server holds in reserve is of use. */
SCENARIO(serve_with_no_descriptor)
{
    struct rlimit limit;

    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    pid_t tool = start_client(proc_of("job0", 0), knock_in_vain);
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}) == 0);

    clock_t before = clock();
    mark("full");
    await_client(tool);
    CHECK(clock() - before < CLOCKS_PER_SEC / 10);
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    await_client(start_client(proc_of("job0", 0), exchange_once));
    CHECK_OK(PMIx_server_finalize());
}

Test(pitfalls, a_host_with_no_descriptor_does_not_spin_and_recovers)
{
    RUN_OK("%s", scenario_command(serve_with_no_descriptor));
}
