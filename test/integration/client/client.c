/* A client's life: Init, Finalize and Abort, alone and under a server, and as a guest in someone
 * else's process. */
#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void exchange_words(const char *word)
{
    put_string("word", textf("%s %u", word, me.rank));
    exchange();
    for (pmix_rank_t rank = 0; rank < job_size(); rank++)
        CHECK_STR(get_string(peer(rank), "word"), textf("%s %u", word, rank));
}

SCENARIO(call_before_init)
{
    pmix_value_t value = {.type = PMIX_INT}, *got;
    char *nodes;

    CHECK(!PMIx_Initialized());
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, "key", &value), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Commit(), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Get(NULL, "key", NULL, 0, &got), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, NULL), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("key", "value"))), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Resolve_nodes(NULL, &nodes), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Abort(1, NULL, NULL, 0), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_ERR_INIT);
    CHECK_STATUS(PMIx_server_finalize(), PMIX_ERR_INIT);
}

Test(client, refuses_calls_before_init)
{
    RUN_OK("%s", scenario_command(call_before_init));
}

SCENARIO(live_alone)
{
    struct outcome fenced = {0}, got = {0};
    pmix_value_t *value;
    pmix_proc_t *procs;
    size_t count;
    char *nodes;

    CHECK_STATUS(PMIx_Init(&me, NULL, 0), PMIX_ERR_UNREACH);
    CHECK(PMIx_Initialized());
    CHECK_OK(PMIx_Init(NULL, NULL, 0));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_EQ(job_size(), 1);
    CHECK_EQ(get_number(&me, PMIX_LOCAL_RANK), 0);
    exchange_words("alone");
    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced));
    CHECK_OK(PMIx_Get_nb(&me, "word", NULL, 0, outcome_value, &got));
    PMIx_Progress();
    CHECK_OK(outcome_await(&fenced));
    CHECK_OK(outcome_await(&got));
    CHECK_STATUS(PMIx_Get(&me, "missing", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Fence(NULL, 0, &(pmix_info_t){"pmix.unheard.of", .flags = PMIX_INFO_REQD}, 1),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Fence(proc_of("other", 0), 1, NULL, 0), PMIX_ERR_UNREACH);
    CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("key", "value"))), PMIX_ERR_UNREACH);
    CHECK_OK(PMIx_Resolve_peers(NULL, NULL, &procs, &count));
    CHECK_EQ(count, 1);
    PMIx_Proc_free(procs, count);
    CHECK_OK(PMIx_Resolve_nodes(me.nspace, &nodes));
    CHECK_STR(keep(nodes), get_string(&me, PMIX_HOSTNAME));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK(!PMIx_Initialized());
}

Test(client, works_as_a_singleton)
{
    CHECK_STR(RUN_OK("%s", scenario_command(live_alone))->err, "");
}

/* Rank 0 is never more than one round ahead, and is often finalized when another rank fences. */
SCENARIO(cycle)
{
    int descriptors = 0, mappings = 0;

    for (int round = 0; round < 30; round++) {
        struct outcome fenced = {0};

        CHECK_OK(PMIx_Init(&me, NULL, 0));
        put_string("bulk", textf("%9000d", round));
        exchange_words(textf("round %d", round));
        CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced));
        CHECK_OK(outcome_await(&fenced));
        CHECK_OK(PMIx_Finalize(INFOS(FLAG(PMIX_EMBED_BARRIER))));
        if (round == 1) {
            descriptors = count_descriptors(getpid());
            mappings = count_mappings(getpid());
        }
    }
    CHECK_EQ(count_descriptors(getpid()), descriptors);
    CHECK(SANITIZED || count_mappings(getpid()) <= mappings);
    EVENTUALLY(SANITIZED || count_threads(getpid()) == 1);
}

Test(client, cycles_through_init_and_finalize_and_keeps_nothing)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = cycle}});
}

RANK_SCENARIO(stay_single_threaded)
{
    exchange_words("plain");
    CHECK(SANITIZED || count_threads(getpid()) == 1);
    CHECK_EQ(occurrences(read_text("/proc/self/maps"), "libuv.so"), 0);
    CHECK_EQ(occurrences(read_text("/proc/self/maps"), "libhwloc.so"), 0);
}

Test(client, starts_no_thread_and_loads_nothing_for_blocking_calls)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(stay_single_threaded));
}

RANK_SCENARIO(lack_libuv)
{
    pmix_info_t limit = {PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = 600}};
    struct outcome outcome = {0};

    CHECK_STATUS(PMIx_Fence_nb(NULL, 0, &limit, 1, outcome_op, &outcome), PMIX_SUCCESS);
    CHECK_OK(outcome_await(&outcome));
    CHECK_STATUS(PMIx_server_init(NULL, NULL, 0), PMIX_ERR_OUT_OF_RESOURCE);
    barrier();
}

Test(client, needs_libuv_only_to_serve_and_says_so_in_one_line)
{
    struct command *run = RUN_OK("touch libuv.so.1; pmixrun -n 1 env LD_LIBRARY_PATH=\"$PWD\" %s",
                                 scenario_command(lack_libuv));

    CHECK_CONTAINS(run->err, "uvpmix: cannot load libuv.so.1");
    CHECK_EQ(occurrences(run->err, "\n"), 1);
}

Test(client, ignores_the_names_of_plugins)
{
    CHECK_STR(RUN_OK("PMIX_MCA_psec=munge PMIX_MCA_gds=ds21 PMIX_SECURITY_MODE=native "
                     "pmixrun -n 2 %s",
                     scenario_command(stay_single_threaded))
                  ->err,
              "");
}

SCENARIO(expect_refusal)
{
    CHECK_STATUS(PMIx_Init(NULL, NULL, 0), PMIx_Error_code(scenario_args[0]));
    CHECK(!PMIx_Initialized());
}

static void check_refusal(const char *settings, const char *status, const char *line)
{
    struct command *run = RUN_OK("%s %s %s", settings, scenario_command(expect_refusal), status);

    CHECK_CONTAINS(run->err, line);
    CHECK_EQ(occurrences(run->err, "\n"), 1);
}

Test(client, says_in_one_line_why_init_fails)
{
    check_refusal("PMIX_NAMESPACE=a PMIX_RANK=0 PMIX_SERVER_URI41=x", "PMIX_ERR_BAD_PARAM",
                  "PMIX_SERVER_URI41 is no address");
    check_refusal("PMIX_NAMESPACE=a PMIX_RANK=0 UVPMIX_SERVER=/no/where", "PMIX_ERR_INIT",
                  "cannot connect to the server at /no/where: No such file or directory");
    check_refusal("PMIX_NAMESPACE=a PMIX_RANK=x UVPMIX_SERVER=/no/where", "PMIX_ERR_BAD_PARAM",
                  "PMIX_RANK");
    check_refusal("pmixrun -n 1 env PMIX_RANK=7", "PMIX_ERR_NOT_FOUND",
                  "has no rank 7 on this node");
}

RANK_SCENARIO(have_children)
{
    char **argv = scenario_argv(expect_refusal);
    int descriptors = count_descriptors(getpid());
    pid_t child = fork();

    if (child == 0) {
        bool refused = PMIx_Init(NULL, NULL, 0) == PMIX_ERR_INIT &&
                       PMIx_Fence(NULL, 0, NULL, 0) == PMIX_ERR_INIT &&
                       PMIx_Finalize(NULL, 0) == PMIX_ERR_INIT;
        _exit(!refused || count_descriptors(getpid()) != descriptors - 1);
    }
    await_client(child);

    child = fork();
    if (child == 0) {
        execl(argv[0], argv[0], argv[1], argv[2], "PMIX_ERR_EXISTS", NULL);
        _exit(1);
    }
    await_client(child);
    exchange_words("undisturbed");
}

Test(client, is_not_disturbed_by_its_children)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = have_children}});
}

enum {
    MANY_DESCRIPTORS = 1100
};

SCENARIO(use_odd_descriptors)
{
    struct rlimit limit;
    struct outcome fenced = {0};

    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    int last = 0;
    while (last < MANY_DESCRIPTORS && last >= 0)
        last = dup(STDERR_FILENO);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced));
    CHECK_OK(outcome_await(&fenced));
    exchange_words(textf("%5000s", "wide"));
    CHECK(fcntl(STDIN_FILENO, F_GETFD) < 0 && fcntl(STDOUT_FILENO, F_GETFD) < 0);
    for (int fd = last + 1; fd < last + 20; fd++)
        CHECK(fcntl(fd, F_GETFD) != 0); /* closed, or close-on-exec */
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(client, uses_high_descriptors_and_leaves_the_standard_ones_alone)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = use_odd_descriptors}});
}

RANK_SCENARIO(run_out_of_descriptors)
{
    struct rlimit limit, none = {0};
    pmix_value_t *value;

    /* So wide that the barrier does not bring it. */
    put_string("word", textf("%900000s", "wide"));
    CHECK_OK(PMIx_Commit());
    barrier();
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    none.rlim_max = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &none) == 0);
    CHECK_STATUS(PMIx_Get(peer(!me.rank), "word", NULL, 0, &value), PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_STATUS(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, NULL), PMIX_ERR_OUT_OF_RESOURCE);
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK_CONTAINS(get_string(peer(!me.rank), "word"), "wide");
    barrier();
}

Test(client, recovers_from_running_out_of_descriptors)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = run_out_of_descriptors}});
}

static void block_in_callback(pmix_status_t status, void *outcome)
{
    exchange_words("nested");
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_ERR_WOULD_BLOCK);
    outcome_op(status, outcome);
}

static atomic_bool main_thread_done;

static void hold_up_the_thread(pmix_status_t status, void *outcome)
{
    outcome_op(status, outcome);
    EVENTUALLY(main_thread_done);
}

RANK_SCENARIO(call_from_callbacks)
{
    struct outcome nested = {0}, holding = {0};

    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, block_in_callback, &nested));
    CHECK_OK(outcome_await(&nested));
    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, hold_up_the_thread, &holding));
    CHECK_OK(outcome_await(&holding));
    exchange_words("beside");
    main_thread_done = true;
}

Test(client, blocks_inside_and_beside_a_callback)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = call_from_callbacks}});
}

static void *hammer(void *name)
{
    for (int i = 0; i < 100; i++) {
        struct outcome got = {0};
        pmix_value_t *value;

        put_string(name, textf("%d", i));
        CHECK_OK(PMIx_Commit());
        CHECK_OK(PMIx_Get_nb(peer(!me.rank), "word", INFOS(FLAG(PMIX_GET_REFRESH_CACHE)),
                             outcome_value, &got));
        CHECK_OK(PMIx_Get(peer(!me.rank), "word", INFOS(FLAG(PMIX_GET_REFRESH_CACHE)), &value));
        CHECK_OK(outcome_await(&got));
        CHECK_STR(got.text, value->data.string);
        PMIx_Value_free(value, 1);
    }
    return NULL;
}

RANK_SCENARIO(call_from_threads)
{
    pthread_t threads[4];

    exchange_words("threads");
    for (int i = 0; i < 4; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, hammer, textf("key%d", i)), 0);
    for (int i = 0; i < 4; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    exchange();
    CHECK_STR(get_string(peer(!me.rank), "key3"), "99");
}

Test(client, is_called_from_many_threads)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = call_from_threads}});
}

SCENARIO(outlive_the_server)
{
    struct outcome pending = {0};
    pmix_value_t *value;

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(PMIx_Get_nb(&me, "never", INFOS(INT_INFO(PMIX_TIMEOUT, 0)), outcome_value, &pending));
    CHECK_EQ(kill(await_mark("host"), SIGKILL), 0);
    CHECK_STATUS(outcome_await(&pending), PMIX_ERR_LOST_CONNECTION);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_LOST_CONNECTION);
    CHECK_STATUS(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, NULL), PMIX_ERR_LOST_CONNECTION);
    CHECK_STATUS(PMIx_Get(&me, "never", NULL, 0, &value), PMIX_ERR_LOST_CONNECTION);
    CHECK_STATUS(PMIx_Abort(1, "gone", NULL, 0), PMIX_ERR_LOST_CONNECTION);
    CHECK_EQ(job_size(), 1);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    mark("survived");
}

static atomic_int committer;

static void *commit_much(void *unused)
{
    put_string("much", textf("%4000000d", 0));
    committer = gettid();
    CHECK_OK(PMIx_Commit());
    return unused;
}

SCENARIO(stop_the_server)
{
    pthread_t writer;
    struct outcome pending = {0};
    pmix_value_t *value;

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    pid_t host = await_mark("host");
    CHECK_EQ(kill(host, SIGSTOP), 0);
    EVENTUALLY(process_stopped(host));
    CHECK_OK(PMIx_Get_nb(&me, "never", INFOS(INT_INFO(PMIX_TIMEOUT, 1)), outcome_value, &pending));
    CHECK_STATUS(PMIx_Get(&me, "never", INFOS(INT_INFO(PMIX_TIMEOUT, 1)), &value),
                 PMIX_ERR_TIMEOUT);
    CHECK_STATUS(outcome_await(&pending), PMIX_ERR_TIMEOUT);
    CHECK_STATUS(PMIx_Abort(1, "anyone?", NULL, 0), PMIX_ERR_TIMEOUT);

    /* The same behind a thread that is stuck in mid-frame. */
    CHECK_EQ(pthread_create(&writer, NULL, commit_much, NULL), 0);
    EVENTUALLY(committer &&
               occurrences(read_text(textf("/proc/self/task/%d/status", committer)), "(sleeping)"));
    CHECK_STATUS(PMIx_Get(peer(0), "never", INFOS(INT_INFO(PMIX_TIMEOUT, 1)), &value),
                 PMIX_ERR_TIMEOUT);
    CHECK_EQ(kill(host, SIGCONT), 0);
    CHECK_EQ(pthread_join(writer, NULL), 0);
    barrier();
    CHECK_OK(PMIx_Finalize(NULL, 0));
    mark("survived");
}

/* A bare host, since the test host takes its ranks with it when it dies. */
SCENARIO(host_one_rank)
{
    pmix_proc_t proc = {"lone", 0};
    scenario_fn *rank = *scenario_args[0] == 'k' ? outlive_the_server : stop_the_server;

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_register_nspace(
        proc.nspace, 1, INFOS(INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, 1)), NULL, NULL));
    CHECK_OK(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL));
    mark("host");
    await_client(start_client(&proc, rank));
    CHECK_OK(PMIx_server_finalize());
}

Test(client, fails_at_once_when_the_server_dies_and_the_next_server_starts)
{
    CHECK_EQ(RUN("%s kill", scenario_command(host_one_rank))->status, 128 + SIGKILL);
    await_mark("survived");
    CHECK_EQ(count_entries(getenv("TMPDIR")), 1);
    RUN_OK("pmixrun -n 2 %s", scenario_command(stay_single_threaded));
}

Test(client, keeps_its_deadlines_when_the_server_is_stopped)
{
    RUN_OK("%s stop", scenario_command(host_one_rank));
    CHECK(marked("survived"));
}

RANK_SCENARIO(require_the_unknown)
{
    pmix_info_t unknown = FLAG("pmix.unheard.of");
    pmix_value_t *value;

    CHECK_OK(PMIx_Fence(NULL, 0, &unknown, 1));
    unknown.flags = PMIX_INFO_REQD;
    CHECK_STATUS(PMIx_Init(NULL, &unknown, 1), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Get(&me, PMIX_RANK, &unknown, 1, &value), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Fence(NULL, 0, &unknown, 1), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Finalize(&unknown, 1), PMIX_ERR_NOT_SUPPORTED);
}

Test(client, refuses_a_required_directive_that_it_does_not_honour)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = require_the_unknown}});
}

Test(client, needs_no_network)
{
    need("root, to make a network namespace", "unshare --net true");
    RUN_OK("unshare --net pmixrun -n 2 %s", scenario_command(stay_single_threaded));
    RUN_OK("pmixrun -n 2 unshare --net %s", scenario_command(stay_single_threaded));
}

Test(client, needs_no_sight_of_the_servers_folder)
{
    RUN_OK("pmixrun -n 2 env UVPMIX_SERVER=/not/mounted %s",
           scenario_command(stay_single_threaded));
}

Test(client, connects_through_a_path_longer_than_a_socket_address)
{
    RUN_OK("mkdir -p $TMPDIR/%0200d && TMPDIR=$TMPDIR/%0200d pmixrun -n 2 "
           "env -u UVPMIX_SERVER_ABSTRACT %s",
           0, 0, scenario_command(stay_single_threaded));
}

RANK_SCENARIO(greet)
{
    exchange_words("greeting");
}

Test(client, is_judged_by_the_kernels_uid_in_a_user_namespace)
{
    need("root, and user namespaces",
         "setpriv --reuid=4321 --regid=4321 --clear-groups unshare --map-user=77 true");
    setenv("GREET", scenario_command(greet), 1);
    setenv("REFUSED", scenario_command(expect_refusal), 1);
    RUN_CLUSTER(.jobs = {
                    {.ranks = 2, .uid = 4321, .command = "eval unshare --map-user=77 $GREET"}});
    RUN_CLUSTER(.jobs = {{.ranks = 1,
                          .uid = 4321,
                          .command = "eval UVPMIX_SERVER_SECRET=wrong unshare --map-user=77 "
                                     "$REFUSED PMIX_ERR_INVALID_CRED"}});
}

Test(client, is_refused_a_rank_of_another_user)
{
    need("root", "setpriv --reuid=4321 true");
    /* In a coverage build, that user needs somewhere to write its counts. */
    check_refusal("pmixrun -n 1 env GCOV_PREFIX=$TMPDIR setpriv --reuid=4321",
                  "PMIX_ERR_NO_PERMISSIONS", "belongs to uid 0, and this process has uid 4321");
}
