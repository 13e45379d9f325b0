/* Running out of memory and disk. Each allocation on the main paths fails in turn: the call says so
 * or works all the same, nothing hangs, and the next try works. AddressSanitizer finds the leaks.
 */
#include "support/allocation.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/scenario.h"

#include <pmix_tool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uvpmix.h>

#define FAILING "LD_LIBRARY_PATH='" BUILD_DIR "/test/support' "

enum {
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1,
};

static bool is_shortage(pmix_status_t status)
{
    return status == PMIX_ERR_NOMEM || status == PMIX_ERR_OUT_OF_RESOURCE;
}

static pmix_status_t put_text(const char *key, size_t size)
{
    pmix_value_t value = {PMIX_STRING, .data.string = calloc(1, size + 1)};

    memset(value.data.string, 'x', size);
    pmix_status_t status = PMIx_Put(PMIX_GLOBAL, key, &value);
    free(value.data.string);
    return status;
}

static pmix_status_t put(void)
{
    return put_text("word", 100000);
}

static pmix_status_t collect(void)
{
    return PMIx_Fence(NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA)));
}

static pmix_status_t fence_later(void)
{
    struct outcome fenced = {0};
    pmix_status_t status =
        PMIx_Fence_nb(&me, 1, INFOS(INT_INFO(PMIX_TIMEOUT, 600)), outcome_op, &fenced);

    return status == PMIX_SUCCESS ? outcome_await(&fenced) : status;
}

static pmix_status_t get_far_later(void)
{
    struct outcome got = {0};
    pmix_status_t status = PMIx_Get_nb(peer(1), "word", NULL, 0, outcome_value, &got);

    if (status == PMIX_SUCCESS && (status = outcome_await(&got)) == PMIX_SUCCESS)
        CHECK_STR(got.text, "far");
    return status;
}

static pmix_status_t get_far_anew(void)
{
    pmix_value_t *value;
    pmix_status_t status = PMIx_Get(peer(1), "word", INFOS(FLAG(PMIX_GET_REFRESH_CACHE)), &value);

    if (status == PMIX_SUCCESS)
        CHECK_STR(value->data.string, "far");
    PMIx_Value_free(value, 1);
    return status;
}

static pmix_status_t get_all(void)
{
    pmix_value_t *all;
    pmix_status_t status = PMIx_Get(&me, NULL, INFOS(FLAG(PMIX_GET_POINTER_VALUES)), &all);

    if (status == PMIX_SUCCESS)
        CHECK(find_info(all->data.darray->array, all->data.darray->size, "word"));
    return status;
}

static pmix_status_t publish(void)
{
    return PMIx_Publish(INFOS(TEXT_INFO("door", "red")));
}

static pmix_status_t look_up(void)
{
    pmix_pdata_t door = {.key = "door"};
    pmix_status_t status = PMIx_Lookup(&door, 1, NULL, 0);

    if (status == PMIX_SUCCESS)
        CHECK_STR(door.value.data.string, "found");
    PMIx_Value_destruct(&door.value);
    return status;
}

static void on_news(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                    size_t count, pmix_info_t results[], size_t result_count,
                    pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)results, (void)result_count;
    CHECK_STR(find_info(info, count, "news")->data.string, "good");
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static pmix_status_t listen_for_news(void)
{
    pmix_status_t id =
        PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1, NULL, 0, on_news, NULL, NULL);

    return id < 0 ? id : PMIX_SUCCESS;
}

static pmix_status_t notify(void)
{
    struct outcome told = {0};
    pmix_status_t status = PMIx_Notify_event(
        NEWS, &me, PMIX_RANGE_NAMESPACE,
        INFOS(TEXT_INFO("news", "good"), FLAG(PMIX_EVENT_DO_NOT_CACHE)), outcome_op, &told);

    return status == PMIX_SUCCESS ? outcome_await(&told) : status;
}

static pmix_status_t connect_job(void)
{
    return PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0);
}

static pmix_status_t disconnect_job(void)
{
    return PMIx_Disconnect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0);
}

static pmix_status_t spawn(void)
{
    pmix_app_t app = {.cmd = "true", .argv = (char *[]){"true", NULL}, .maxprocs = 1};
    pmix_nspace_t child;
    pmix_status_t status = PMIx_Spawn(NULL, 0, &app, 1, child);

    if (status == PMIX_SUCCESS)
        CHECK_STR(child, "spawned");
    return status;
}

static pmix_status_t query(void)
{
    pmix_query_t question = {.keys = (char *[]){"question", NULL}};
    pmix_info_t *results = NULL;
    size_t count = 0;
    pmix_status_t status = PMIx_Query_info(&question, 1, &results, &count);

    if (status == PMIX_SUCCESS)
        CHECK_STR(find_info(results, count, "question")->data.string, "answer");
    PMIx_Info_free(results, count);
    return status;
}

static int groups;

static pmix_status_t form_group(void)
{
    pmix_info_t *results = NULL;
    size_t count = 0;
    pmix_status_t status = PMIx_Group_construct(
        textf("group%d", ++groups), peer(PMIX_RANK_WILDCARD), 1, NULL, 0, &results, &count);

    PMIx_Info_free(results, count);
    return status;
}

static pmix_status_t end_group(void)
{
    return PMIx_Group_destruct(textf("group%d", groups), NULL, 0);
}

static pmix_status_t pull_output(void)
{
    pmix_status_t id =
        PMIx_IOF_pull(&me, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, pass_over_output, NULL, NULL);

    return id < 0 ? id : PMIX_SUCCESS;
}

#define CALL(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

static const struct {
    const char *name;
    pmix_status_t (*run)(void);
} calls[] = {
    CALL(put),
    CALL(PMIx_Commit),
    CALL(get_far_later),
    CALL(collect),
    CALL(fence_later),
    CALL(get_far_anew),
    CALL(get_all),
    CALL(publish),
    CALL(look_up),
    CALL(listen_for_news),
    CALL(notify),
    CALL(connect_job),
    CALL(disconnect_job),
    CALL(spawn),
    CALL(query),
    CALL(form_group),
    CALL(end_group),
    CALL(pull_output),
};

/* A process with no memory for the least of messages loses its connection, and starts anew. */
static pmix_status_t live_a_life(void)
{
    pmix_status_t status = PMIx_Init(&me, NULL, 0);
    bool refused = status != PMIX_SUCCESS;

    if (refused && !is_shortage(status))
        FAIL("Init gave %s", PMIx_Error_string(status));
    if (refused)
        return status;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        status = calls[i].run();
        if (is_shortage(status)) {
            refused = true;
            status = calls[i].run();
            /* If only the reply was lost, there is nothing left to end. */
            if (calls[i].run == disconnect_job && status == PMIX_ERR_INVALID_OPERATION)
                continue;
            if (calls[i].run == end_group && status == PMIX_ERR_NOT_FOUND)
                continue;
        }
        if (status == PMIX_ERR_LOST_CONNECTION)
            break;
        if (status != PMIX_SUCCESS)
            FAIL("%s gave %s", calls[i].name, PMIx_Error_string(status));
    }
    CHECK_OK(PMIx_Finalize(NULL, 0));
    return refused || status != PMIX_SUCCESS ? PMIX_ERR_NOMEM : PMIX_SUCCESS;
}

/* Runs the attempt with each allocation failing in turn, and after each failure with none. */
static void fail_each(pmix_status_t (*attempt)(void), long at_least)
{
    const char *name = reporter;
    long refusals = 0, nth = 0;
    bool failed;

    do {
        reporter = textf("%s, allocation %ld", name, ++nth);
        fail_allocation(nth);
        pmix_status_t status = attempt();
        failed = allocation_failed();
        if (status == PMIX_SUCCESS)
            continue;
        if (!failed || !is_shortage(status))
            FAIL("it gave %s", PMIx_Error_string(status));
        refusals++;
        CHECK_OK(attempt());
    } while (failed);
    printf("%ld of %ld allocations were needed\n", refusals, nth - 1);
    CHECK(refusals >= at_least);
}

SCENARIO(starve_a_client)
{
    CHECK_OK(live_a_life());
    int descriptors = count_descriptors(getpid());
    fail_each(live_a_life, 50);
    CHECK_EQ(count_descriptors(getpid()), descriptors);
}

SCENARIO(serve_a_starving_client)
{
    serve_one_client(starve_a_client);
}

static void run_failing(scenario_fn *scenario)
{
    patience *= 3;
    cr_log_info("%s", RUN_OK(FAILING "%s", scenario_command(scenario))->out);
}

Test(memory, fails_in_a_client)
{
    run_failing(serve_a_starving_client);
}

static pmix_status_t look_in(void)
{
    pmix_value_t *size = NULL;
    pmix_status_t status = PMIx_tool_init(
        &me, INFOS(FLAG(UVPMIX_TOOL_READ_ONLY),
                   TEXT_INFO(PMIX_SERVER_URI, textf("unix:%s", getenv("UVPMIX_SERVER")))));

    if (status != PMIX_SUCCESS)
        return status;
    status = PMIx_Get(proc_of("job0", PMIX_RANK_WILDCARD), PMIX_JOB_SIZE, NULL, 0, &size);
    CHECK(status != PMIX_SUCCESS || size->data.uint32 == 2);
    PMIx_Value_free(size, 1);
    CHECK_OK(PMIx_tool_finalize());
    return status;
}

SCENARIO(starve_a_tool)
{
    unsetenv("PMIX_NAMESPACE");
    unsetenv("PMIX_RANK");
    CHECK_OK(look_in());
    int descriptors = count_descriptors(getpid());
    fail_each(look_in, 10);
    CHECK_EQ(count_descriptors(getpid()), descriptors);
}

SCENARIO(serve_a_starving_tool)
{
    serve_one_client(starve_a_tool);
}

Test(memory, fails_in_a_tool)
{
    run_failing(serve_a_starving_tool);
}

/* Lives a life each time that it is asked to, and tells how it went. */
SCENARIO(live_on_demand)
{
    for (char go; read(STDIN_FILENO, &go, 1) == 1;) {
        pmix_status_t status = live_a_life();

        CHECK_EQ(write(STDIN_FILENO, &status, sizeof status), sizeof status);
    }
}

static int to_client;

static pmix_status_t run_a_job(void)
{
    static const pmix_nspace_t name = "job";
    pmix_status_t status = mock_register(name);

    if (status == PMIX_SUCCESS) {
        CHECK_EQ(write(to_client, "", 1), 1);
        CHECK_EQ(read(to_client, &status, sizeof status), sizeof status);
    }
    PMIx_server_deregister_nspace(name, NULL, NULL);
    return status;
}

static atomic_int failures_told;

static pmix_status_t count_failures(const pmix_proc_t procs[], size_t nprocs,
                                    const pmix_info_t info[], size_t ninfo, char *data, size_t size,
                                    pmix_modex_cbfunc_t done, void *context)
{
    failures_told += find_info(info, ninfo, PMIX_LOCAL_COLLECTIVE_STATUS) != NULL;
    return mock_module.fence_nb(procs, nprocs, info, ninfo, data, size, done, context);
}

SCENARIO(starve_a_server)
{
    pmix_server_module_t module = mock_module;
    int ends[2];

    module.fence_nb = count_failures;
    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    dup2(ends[1], STDIN_FILENO);
    pid_t client = start_client(proc_of("job", 0), live_on_demand);
    to_client = ends[0];
    dup2(to_client, STDIN_FILENO);
    close(ends[1]);

    int descriptors = count_descriptors(getpid());
    fail_each(run_a_job, 100);
    CHECK(failures_told > 0); /* other nodes hear of a fence that had no room for its blob */
    EVENTUALLY(count_descriptors(getpid()) == descriptors);
    shutdown(to_client, SHUT_WR);
    await_client(client);
    CHECK_OK(PMIx_server_finalize());
}

Test(memory, fails_in_a_server)
{
    run_failing(starve_a_server);
}

static void on_blob(pmix_status_t status, char *blob, size_t size, void *outcome)
{
    CHECK(status != PMIX_SUCCESS || (blob && size));
    outcome_op(status, outcome);
}

static pmix_status_t prepare_a_job(void)
{
    const pmix_proc_t *job = proc_of("job", PMIX_RANK_WILDCARD);
    struct outcome blob = {0};
    pmix_value_t *size = NULL;
    char **env = NULL;
    pmix_status_t status = mock_register(job->nspace);

    if (status == PMIX_SUCCESS)
        status = PMIx_server_setup_fork(proc_of(job->nspace, 0), &env);
    if (status == PMIX_SUCCESS)
        status = PMIx_Get(job, PMIX_JOB_SIZE, NULL, 0, &size);
    if (status == PMIX_SUCCESS)
        status = PMIx_server_dmodex_request(job, on_blob, &blob);
    if (status == PMIX_SUCCESS)
        status = outcome_await(&blob);
    PMIx_Value_free(size, 1);
    PMIx_Argv_free(env);
    return status;
}

static pmix_status_t host_for_a_moment(void)
{
    pmix_status_t status = PMIx_server_init(NULL, INFOS(FLAG(PMIX_SERVER_TOOL_SUPPORT)));

    if (status == PMIX_SUCCESS) {
        status = prepare_a_job();
        CHECK_OK(PMIx_server_finalize());
    }
    CHECK(!PMIx_Initialized());
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
    return status;
}

SCENARIO(starve_a_host)
{
    CHECK_OK(host_for_a_moment());
    int descriptors = count_descriptors(getpid());
    fail_each(host_for_a_moment, 30);
    CHECK_EQ(count_descriptors(getpid()), descriptors);
}

Test(memory, fails_in_a_hosts_own_calls)
{
    run_failing(starve_a_host);
}

RANK_SCENARIO(ask_too_much)
{
    CHECK_OK(put_text("word", 200 << 20));
    CHECK_STATUS(PMIx_Commit(), PMIX_ERR_NOMEM);
    CHECK_OK(put());
    exchange();
    CHECK_STR(get_string(peer(1), "word"), "far");
}

SCENARIO(serve_with_little_memory)
{
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    pid_t client = start_client(proc_of("job", 0), ask_too_much);
    CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){100 << 20, 100 << 20}) == 0);
    CHECK_OK(mock_register("job"));
    await_client(client);
    CHECK_OK(PMIx_server_finalize());
}

#if !SANITIZED /* a sanitizer cannot run under the limit */
Test(memory, that_runs_out_in_a_server_is_told_to_the_client_which_goes_on)
{
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(serve_with_little_memory))->err,
                   "the server is out of memory");
}
#endif

RANK_SCENARIO(exchange_much)
{
    CHECK_OK(put_text("word", 1 << 20));
    exchange();
}

/* Frees the disk a file at a time, so that it runs out at each thing that the server makes. */
SCENARIO(start_on_a_full_disk)
{
    const char *folder = getenv("TMPDIR");
    int files = count_entries(folder), refusals = 0;
    pmix_status_t status;

    while ((status = PMIx_server_init((pmix_server_module_t *)&mock_module,
                                      INFOS(FLAG(PMIX_SERVER_TOOL_SUPPORT)))) != PMIX_SUCCESS) {
        CHECK_STATUS(status, PMIX_ERR_OUT_OF_RESOURCE);
        CHECK_EQ(count_entries(folder), files);
        CHECK(unlink(textf("%s/%d", folder, files--)) == 0);
        refusals++;
    }
    CHECK(refusals >= 2);
    CHECK_OK(mock_register("job"));
    await_client(start_client(proc_of("job", 0), exchange_much));
    CHECK_OK(PMIx_server_finalize());
}

Test(disk, that_is_full_stops_a_server_with_the_reason_and_no_job)
{
    static const char private_disk[] =
        "unshare -rm sh -c 'mount -t tmpfs -o size=64k,nr_inodes=16 none \"$TMPDIR\" && %s'";

    if (RUN(private_disk, "true")->status != 0)
        cr_skip_test("needs a mount namespace");
    setenv("HOST", scenario_command(start_on_a_full_disk), 1);
    CHECK_CONTAINS(
        RUN_OK(private_disk, "for i in $(seq 15); do echo >$TMPDIR/$i; done; eval $HOST")->err,
        "No space left on device");
}
