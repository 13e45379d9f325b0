/* PMIX_EXTERNAL_PROGRESS. Each test calls PMIx_Progress only when the descriptor says so, and
 * hangs if that stays silent while there is work. */
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/scenario.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>
#include <uvpmix.h>

enum {
    CALLERS = 4,
    CALLS = 200,
    CODE = PMIX_EXTERNAL_ERR_BASE - 1
};

static const pmix_info_t external = {
    PMIX_EXTERNAL_PROGRESS, PMIX_INFO_REQD, {PMIX_BOOL, .data.flag = true}};

/* Runs the library if it has work. False if it has none, or if `other` is readable or has hung up.
 */
static bool turn(int other, int ms)
{
    struct pollfd fds[] = {{.events = POLLIN}, {.fd = other, .events = POLLIN}};

    CHECK_OK(uvpmix_progress_fd(&fds[0].fd));
    if (poll(fds, 2, ms) == 0 || fds[1].revents)
        return false;
    PMIx_Progress();
    return true;
}

static pmix_status_t run_until(struct outcome *outcome)
{
    while (outcome->calls == 0)
        turn(-1, -1);
    return outcome->status;
}

static void check_comes_to_rest(void)
{
    for (int turns = 0; turn(-1, 0); turns++)
        CHECK(turns < 100);
}

static void start_server(void)
{
    pmix_info_t directive = external;

    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, &directive, 1));
    CHECK_OK(mock_register("job0"));
}

RANK_SCENARIO(use_the_server)
{
    pmix_value_t *value;

    put_string("word", "near");
    exchange();
    CHECK_STR(get_string(peer(1), "word"), "far");
    CHECK_STATUS(PMIx_Get(proc_of("job0", 1), "none", INFOS(FLAG(PMIX_IMMEDIATE)), &value),
                 PMIX_ERR_NOT_FOUND);
}

SCENARIO(serve_without_a_thread)
{
    int threads = count_threads(getpid());
    int alive[2];
    pmix_value_t *value;

    start_server();
    CHECK_EQ(pipe(alive), 0);
    pid_t client = start_client(proc_of("job0", 0), use_the_server);
    close(alive[1]);
    while (turn(alive[0], -1))
        continue;
    await_client(client);
    CHECK_STR(get_string(proc_of("job0", 0), "word"), "near");
    check_comes_to_rest();
    CHECK_EQ(count_threads(getpid()), threads);
    CHECK_OK(PMIx_server_finalize());

    /* Only a timer ends these, in either form. */
    struct outcome outcome = {0};
    start_server();
    CHECK_OK(PMIx_Get_nb(proc_of("job0", 0), "word", INFOS(INT_INFO(PMIX_TIMEOUT, 1)),
                         outcome_value, &outcome));
    CHECK_STATUS(run_until(&outcome), PMIX_ERR_TIMEOUT);
    CHECK_STATUS(PMIx_Get(proc_of("job0", 0), "word", INFOS(INT_INFO(PMIX_TIMEOUT, 1)), &value),
                 PMIX_ERR_TIMEOUT);
    CHECK_OK(PMIx_server_finalize());
}

Test(external_progress, a_server_runs_on_its_hosts_thread)
{
    RUN_OK("%s", scenario_command(serve_without_a_thread));
}

static void *call_often(void *name)
{
    for (int i = 0; i < CALLS; i++) {
        CHECK_OK(mock_register(name));
        CHECK_EQ(get_number(proc_of(name, PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 2);
        PMIx_server_deregister_nspace(name, NULL, NULL);
        PMIx_Progress();
    }
    return NULL;
}

SCENARIO(call_from_many_threads)
{
    static char names[CALLERS][2] = {"a", "b", "c", "d"};
    pthread_t callers[CALLERS];

    start_server();
    for (int i = 0; i < CALLERS; i++)
        CHECK_EQ(pthread_create(&callers[i], NULL, call_often, names[i]), 0);
    for (int i = 0; i < CALLERS; i++)
        CHECK_EQ(pthread_join(callers[i], NULL), 0);
    CHECK_OK(PMIx_server_finalize());
}

Test(external_progress, blocking_calls_of_many_threads_take_turns)
{
    RUN_OK("%s", scenario_command(call_from_many_threads));
}

static struct outcome heard;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    PMIx_Progress(); /* does nothing here */
    CHECK_STATUS(PMIx_Finalize(NULL, 0), PMIX_ERR_WOULD_BLOCK);
    outcome_op(code, &heard);
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

SCENARIO(be_a_rank_without_a_thread)
{
    int threads = count_threads(getpid());
    pmix_info_t directive = external;
    pmix_status_t code = CODE;
    struct outcome fenced = {0};

    CHECK_OK(PMIx_Init(&me, &directive, 1));
    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL) >= 0);
    put_string("word", textf("from %u", me.rank));
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), textf("from %u", 1 - me.rank));

    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced));
    CHECK_EQ(fenced.calls, 0);
    CHECK_OK(run_until(&fenced));

    if (me.rank == 0)
        CHECK_OK(PMIx_Notify_event(CODE, &me, PMIX_RANGE_NAMESPACE, NULL, 0, NULL, NULL));
    else
        CHECK_STATUS(run_until(&heard), CODE);
    CHECK_OK(PMIx_Group_construct("all", peer(PMIX_RANK_WILDCARD), 1, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_Group_destruct("all", NULL, 0));
    check_comes_to_rest();
    CHECK_EQ(count_threads(getpid()), threads);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(external_progress, a_rank_gets_its_callbacks_on_its_own_thread)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(be_a_rank_without_a_thread));
}

SCENARIO(change_between_the_two_ways)
{
    pmix_info_t directive = external;
    int fd;

    CHECK_STATUS(uvpmix_progress_fd(NULL), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(uvpmix_progress_fd(&fd), PMIX_ERR_INIT);
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_STATUS(uvpmix_progress_fd(&fd), PMIX_ERR_INVALID_OPERATION);
    CHECK_EQ(fd, -1);
    CHECK_STATUS(PMIx_server_init(NULL, &directive, 1), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Init(NULL, &directive, 1), PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_server_finalize());

    int descriptors = count_descriptors(getpid());
    start_server();
    CHECK_OK(PMIx_Init(NULL, &directive, 1));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_OK(PMIx_server_finalize());
    CHECK_EQ(count_descriptors(getpid()), descriptors);
    serve_one_client(use_the_server);
}

Test(external_progress, holds_for_the_whole_process_until_the_last_finalize)
{
    RUN_OK("%s", scenario_command(change_between_the_two_ways));
}
