/* The life cycle: counted parts, and callers that are cancelled or interrupted in mid-call. */
#include "support/cluster.h"
#include "support/mock_host.h"

#include <pmix_tool.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Parts */

static void trade_words(void)
{
    put_string("word", textf("from %u", me.rank));
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), textf("from %u", 1 - me.rank));
}

SCENARIO(commit_as_a_launcher)
{
    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_LAUNCHER))));
    trade_words();

    /* Even while its other calls go to its own server. */
    pmix_proc_t *servers;
    size_t count;
    CHECK_OK(PMIx_tool_get_servers(&servers, &count));
    CHECK_OK(PMIx_tool_set_server(&me, NULL, 0));
    put_string("later", "too");
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_tool_set_server(keep(servers), NULL, 0));
    CHECK_OK(PMIx_Fence(NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA))));
    CHECK_STR(get_string(peer(1 - me.rank), "later"), "too");
    CHECK_OK(PMIx_tool_finalize());
}

Test(life, a_rank_that_is_a_launcher_still_commits)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(commit_as_a_launcher));
}

RANK_SCENARIO(be_an_inner_rank)
{
    CHECK_STR(me.nspace, "job0");
    CHECK_EQ(job_size(), 2);
}

RANK_SCENARIO(host_as_a_rank)
{
    pmix_server_module_t module = mock_module;

    CHECK_STATUS(PMIx_server_init(&module, INFOS(TEXT_INFO(PMIX_SERVER_TMPDIR, "missing"))),
                 PMIX_ERR_NOT_FOUND);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(PMIx_server_init(&module, NULL, 0));
        CHECK_OK(mock_register("job0"));
        await_client(start_client(proc_of("job0", 0), be_an_inner_rank));
        trade_words();
        CHECK_OK(PMIx_server_finalize());
        CHECK_STATUS(mock_register("job0"), PMIX_ERR_INIT);
        CHECK_STATUS(PMIx_server_finalize(), PMIX_ERR_INIT);
        barrier();
    }
}

Test(life, a_rank_hosts_a_server_of_its_own_twice)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(host_as_a_rank));
}

SCENARIO(finalize_in_the_order_of_init)
{
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_ERR_INIT);
    CHECK_OK(PMIx_Init(NULL, NULL, 0));
    CHECK_OK(PMIx_tool_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_finalize());
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK(PMIx_Initialized());
    CHECK_OK(PMIx_tool_finalize());
    CHECK(!PMIx_Initialized());

    CHECK_OK(PMIx_tool_init(NULL, INFOS(FLAG(PMIX_TOOL_DO_NOT_CONNECT))));
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_finalize());
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_tool_finalize());
    CHECK_OK(mock_register("job0"));
    CHECK_OK(PMIx_server_finalize());
    CHECK(!PMIx_Initialized());
}

Test(life, the_last_finalize_of_any_kind_ends_the_process)
{
    RUN_OK("%s", scenario_command(finalize_in_the_order_of_init));
}

static pthread_barrier_t both_ready;

static void *finalize_as_a_client(void *unused)
{
    pthread_barrier_wait(&both_ready);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    return unused;
}

SCENARIO(finalize_from_two_threads)
{
    pthread_barrier_init(&both_ready, NULL, 2);
    for (int round = 0; round < 300; round++) {
        pthread_t other;

        CHECK_OK(PMIx_tool_init(NULL, INFOS(FLAG(PMIX_TOOL_DO_NOT_CONNECT))));
        CHECK_OK(PMIx_Init(NULL, NULL, 0));
        CHECK_EQ(pthread_create(&other, NULL, finalize_as_a_client, NULL), 0);
        pthread_barrier_wait(&both_ready);
        CHECK_OK(PMIx_tool_finalize());
        pthread_join(other, NULL);
        CHECK(!PMIx_Initialized());
    }
}

Test(life, a_tools_and_a_clients_finalize_may_race)
{
    RUN_OK("%s", scenario_command(finalize_from_two_threads));
}

/* Order of a host's calls */

static atomic_int callbacks;

static void count_callback(pmix_status_t status, void *unused)
{
    (void)unused;
    CHECK_OK(status);
    callbacks++;
}

static pmix_status_t reorder_in_an_upcall(const pmix_proc_t *proc, void *object,
                                          pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    (void)proc, (void)object, (void)cbfunc, (void)cbdata;
    PMIx_server_deregister_nspace(proc_of("renewed", 0)->nspace, count_callback, NULL);
    CHECK_OK(mock_register("renewed"));
    CHECK_OK(PMIx_server_register_nspace(proc_of("dropped", 0)->nspace, 1,
                                         INFOS(INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, 1)),
                                         count_callback, NULL));
    PMIx_server_deregister_nspace(proc_of("dropped", 0)->nspace, NULL, NULL);
    CHECK_EQ(callbacks, 0); /* the upcall may hold a lock that they take */
    return PMIX_OPERATION_SUCCEEDED;
}

static bool is_registered(const char *nspace)
{
    pmix_value_t *size;

    if (PMIx_Get(proc_of(nspace, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE, INFOS(FLAG(PMIX_IMMEDIATE)),
                 &size) != PMIX_SUCCESS)
        return false;
    PMIX_VALUE_RELEASE(size);
    return true;
}

SCENARIO(host_that_mixes_forms)
{
    pmix_server_module_t module = {.client_finalized = reorder_in_an_upcall};

    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    CHECK_OK(mock_register("renewed"));
    await_client(start_client(proc_of("job0", 0), be_an_inner_rank));
    EVENTUALLY(callbacks == 2);
    CHECK(is_registered("renewed"));
    CHECK(!is_registered("dropped"));
    CHECK_OK(PMIx_server_finalize());
}

Test(life, a_blocking_call_in_an_upcall_overtakes_no_queued_one)
{
    RUN_OK("%s", scenario_command(host_that_mixes_forms));
}

/* Interrupted callers */

struct waiter {
    pthread_t thread;
    _Atomic pid_t id;
    pmix_status_t status;
};

/* For a name that nobody publishes. */
static void *wait_for_ever(void *argument)
{
    struct waiter *waiter = argument;
    pmix_pdata_t wanted = {.key = "never"};

    waiter->id = gettid();
    waiter->status = PMIx_Lookup(&wanted, 1, INFOS(INT_INFO(PMIX_WAIT, 0)));
    return NULL;
}

static bool waits_for_a_reply(pid_t thread)
{
    char line[256] = "";
    FILE *file = fopen(textf("/proc/self/task/%d/syscall", thread), "r");

    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);

    /* A semaphore's wait is told from a lock's by its second argument, the operation. */
    enum {
        FUTEX_OPERATION_MASK = 0x7f,
        WAIT_BITSET = 9
    };
    char *rest;
    long number = strtol(line, &rest, 10);
    unsigned long first = strtoul(rest, &rest, 16);
    unsigned long second = strtoul(rest, &rest, 16);
    if (number == SYS_futex)
        return (second & FUTEX_OPERATION_MASK) == WAIT_BITSET;
    return first != 0 && second == 1; /* poll, of one descriptor */
}

/* The first reads the link, and the others sleep behind it. */
static void start_waiters(struct waiter waiters[], int count)
{
    for (int i = 0; i < count; i++) {
        CHECK_EQ(pthread_create(&waiters[i].thread, NULL, wait_for_ever, &waiters[i]), 0);
        EVENTUALLY(waiters[i].id && waits_for_a_reply(waiters[i].id));
    }
}

static void cancel(pthread_t thread)
{
    void *result;

    pthread_cancel(thread);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED);
}

static void *call_without_end(void *calls)
{
    for (;;) {
        put_string("word", "none yet");
        CHECK_OK(PMIx_Commit());
        CHECK_OK(PMIx_Fence(&me, 1, NULL, 0));
        (*(atomic_int *)calls)++;
    }
    return NULL;
}

SCENARIO(cancel_callers)
{
    static struct waiter waiters[3];
    static atomic_int calls;
    int descriptors = count_descriptors(getpid());

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    start_waiters(waiters, 3);
    cancel(waiters[1].thread);
    cancel(waiters[0].thread);
    barrier();
    cancel(waiters[2].thread);
    for (int round = 0; round < 20; round++) {
        pthread_t busy;

        calls = 0;

        CHECK_EQ(pthread_create(&busy, NULL, call_without_end, &calls), 0);
        EVENTUALLY(calls > 0);
        cancel(busy);
    }
    trade_words();
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_EQ(count_descriptors(getpid()), descriptors);
}

Test(life, a_cancelled_call_blocks_no_later_one)
{
    /* ThreadSanitizer no longer sees the locks of a thread that is cancelled in poll. */
    RUN_OK("TSAN_OPTIONS=$TSAN_OPTIONS:report_bugs=0 pmixrun -n 2 %s",
           scenario_command(cancel_callers));
}

static _Atomic pmix_status_t handlers_status = PMIX_ERROR;

static void finalize_in_a_handler(int signal_number)
{
    (void)signal_number;
    handlers_status = PMIx_Finalize(NULL, 0);
}

static void handle_signal(void (*handler)(int))
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
}

SCENARIO(interrupt_a_waiter)
{
    static struct waiter waiters[2];

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    handle_signal(finalize_in_a_handler);
    start_waiters(waiters, 2);
    pthread_kill(waiters[me.rank].thread, SIGUSR1);
    for (int i = 0; i < 2; i++) {
        pthread_join(waiters[i].thread, NULL);
        CHECK(waiters[i].status < PMIX_SUCCESS);
    }
    CHECK_OK(handlers_status);
    CHECK(!PMIx_Initialized());
}

/* Finalize allocates, which ThreadSanitizer reports of any signal handler. */
#define IN_HANDLERS "TSAN_OPTIONS=$TSAN_OPTIONS:report_signal_unsafe=0 "

Test(life, a_signal_handler_finalizes_under_a_reading_or_a_sleeping_call)
{
    RUN_OK(IN_HANDLERS "pmixrun -n 2 %s", scenario_command(interrupt_a_waiter));
}

static void finalize_at_exit(void)
{
    _exit(PMIx_Finalize(NULL, 0) != PMIX_SUCCESS);
}

static void exit_in_a_handler(int signal_number)
{
    exit(signal_number);
}

SCENARIO(exit_under_a_waiter)
{
    static struct waiter waiter;

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    atexit(finalize_at_exit);
    handle_signal(exit_in_a_handler);
    start_waiters(&waiter, 1);
    pthread_kill(waiter.thread, SIGUSR1);
    pthread_join(waiter.thread, NULL);
    FAIL("the process has not ended");
}

Test(life, a_signal_handler_exits_through_finalize)
{
    RUN_OK(IN_HANDLERS "pmixrun -n 1 %s", scenario_command(exit_under_a_waiter));
}

static void *commit(void *argument)
{
    struct waiter *waiter = argument;

    waiter->id = gettid();
    waiter->status = PMIx_Commit();
    return NULL;
}

RANK_SCENARIO(interrupt_a_commit)
{
    static struct waiter waiter;
    pid_t launcher = getppid();
    sigset_t resumed;

    sigemptyset(&resumed);
    sigaddset(&resumed, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &resumed, NULL);
    handle_signal(finalize_in_a_handler);
    kill(launcher, SIGSTOP);
    EVENTUALLY(process_stopped(launcher));
    CHECK_EQ(pthread_create(&waiter.thread, NULL, commit, &waiter), 0);
    EVENTUALLY(waiter.id && waits_for_a_reply(waiter.id));
    pthread_kill(waiter.thread, SIGUSR1);
    EVENTUALLY(handlers_status == PMIX_ERR_WOULD_BLOCK);
    kill(launcher, SIGCONT);
    pthread_join(waiter.thread, NULL);
    CHECK_OK(waiter.status);

    /* pmixrun passes SIGCONT on. If it came during our exit, it could cancel the stop that
     * LeakSanitizer then waits for. */
    CHECK_EQ(sigwait(&resumed, &(int){0}), 0);
}

Test(life, finalize_fails_at_once_where_it_would_wait_for_the_call_that_it_interrupted)
{
    RUN_OK(IN_HANDLERS "pmixrun -n 1 %s", scenario_command(interrupt_a_commit));
}
