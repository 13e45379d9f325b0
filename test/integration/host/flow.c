/* A burst of events or output slows its sender, and a receiver that reads gets all of it. */
#include "../../lib/base/limits.h"
#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"

#include <pmix_tool.h>
#include <unistd.h>

enum {
    NEWS = -9000,
    GO = -9001,
    PIECE = 64 << 10,
    SLACK = 4 * LIMIT_BACKLOG_BYTES / PIECE, /* more than can be on the way */
    /* More than a queue may hold. Under a sanitizer, which is slow, enough to hold the sender. */
    BURST = SANITIZED ? 2 * SLACK : LIMIT_QUEUED_BYTES / PIECE * 5 / 4,
    WORK_MICROSECONDS = 500,
};

static char piece[PIECE];
static atomic_int heard;

static void work_on_piece(void)
{
    usleep(WORK_MICROSECONDS);
    if (++heard == BURST - SLACK)
        mark("nearly all heard");
}

static void hear_slowly(size_t id, pmix_status_t code, const pmix_proc_t *source,
                        pmix_info_t info[], size_t count, pmix_info_t results[],
                        size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                        void *context)
{
    work_on_piece();
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

static void listen_for(pmix_status_t code, pmix_notification_fn_t handler)
{
    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, handler, NULL, NULL) >= 0);
    CHECK_OK(PMIx_Commit()); /* so the server knows of the handler */
}

static void check_sent(pmix_status_t status, void *unused)
{
    (void)unused;
    CHECK_OK(status);
}

static void send_burst(pmix_op_cbfunc_t sent)
{
    pmix_info_t bulk = {"bulk", .value = {PMIX_BYTE_OBJECT, .data.bo = {piece, sizeof piece}}};

    for (int i = 0; i < BURST; i++)
        CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_LOCAL, &bulk, 1, sent, NULL));
}

static void send_at_the_listeners_pace(pmix_op_cbfunc_t sent)
{
    await_mark("listening");
    send_burst(sent);
    CHECK(marked("nearly all heard"));
}

RANK_SCENARIO(listen_slowly)
{
    listen_for(NEWS, hear_slowly);
    mark("listening");
    EVENTUALLY(heard == BURST);
    CHECK_OK(PMIx_Commit());
}

RANK_SCENARIO(send_as_rank)
{
    send_at_the_listeners_pace(check_sent);
}

Test(a_burst, of_a_ranks_events_slows_the_rank)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = listen_slowly},
                         {.ranks = 1, .scenario = send_as_rank}});
}

SCENARIO(send_as_tool)
{
    pid_t server = await_mark("node0");

    CHECK_OK(PMIx_tool_init(
        &me, INFOS(INFO(PMIX_SERVER_PIDINFO, PMIX_PID, pid, server),
                   TEXT_INFO(PMIX_SERVER_TMPDIR, textf("%s/tmp/node0", test_folder())))));
    send_at_the_listeners_pace(check_sent);
    CHECK_OK(PMIx_tool_finalize());
    mark("tool is done");
}

static void await_tool(void)
{
    await_mark("tool is done");
}

Test(a_burst, of_a_tools_events_slows_the_tool)
{
    struct command *run =
        cluster_start(&(struct cluster){.jobs = {{.ranks = 1, .scenario = listen_slowly}},
                                        .admits_tools = true,
                                        .while_running = await_tool});

    RUN_OK("%s", scenario_command(send_as_tool));
    check_success_at(HERE, command_wait(run));
}

static void send_as_host(void)
{
    send_at_the_listeners_pace(NULL);
}

Test(a_burst, of_the_hosts_events_slows_the_host)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = listen_slowly}}, .while_running = send_as_host);
}

static void send_from_handler(size_t id, pmix_status_t code, const pmix_proc_t *source,
                              pmix_info_t info[], size_t count, pmix_info_t results[],
                              size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                              void *context)
{
    send_burst(cluster.parameter ? NULL : check_sent);
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

/* The thread that should read is the one that sends. */
RANK_SCENARIO(flood_each_other)
{
    listen_for(NEWS, hear_slowly);
    listen_for(GO, send_from_handler);
    barrier();
    CHECK_OK(PMIx_Notify_event(GO, NULL, PMIX_RANGE_PROC_LOCAL, NULL, 0, NULL, NULL));
    EVENTUALLY(heard == 2 * BURST);
    barrier();
}

Test(a_burst, between_handlers_that_send_to_each_other_arrives)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = flood_each_other}});
}

static void send_on_the_servers_thread(void)
{
    CHECK(PMIx_Register_event_handler(&(pmix_status_t){GO}, 1, NULL, 0, send_from_handler, NULL,
                                      NULL) >= 0);
    await_mark("listening");
    CHECK_OK(PMIx_Notify_event(GO, NULL, PMIX_RANGE_PROC_LOCAL, NULL, 0, NULL, NULL));
}

Test(a_burst, of_blocking_calls_in_a_hosts_handler_is_queued_whole)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = listen_slowly}}, .parameter = true,
                .while_running = send_on_the_servers_thread);
}

static void read_slowly(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                        pmix_byte_object_t *payload, pmix_info_t info[], size_t ninfo)
{
    (void)id, (void)channel, (void)source, (void)info, (void)ninfo;
    CHECK_EQ(payload->size, PIECE);
    work_on_piece();
}

RANK_SCENARIO(pull_slowly)
{
    CHECK(PMIx_IOF_pull(peer(1), 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, read_slowly, NULL, NULL) >=
          0);
    mark("listening");
    EVENTUALLY(heard == BURST);
}

SCENARIO(forward_burst)
{
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    CHECK_OK(mock_register("job0"));

    pid_t reader = start_client(proc_of("job0", 0), pull_slowly);
    await_mark("listening");
    for (int i = 0; i < BURST; i++)
        CHECK_OK(PMIx_server_IOF_deliver(proc_of("job0", 1), PMIX_FWD_STDOUT_CHANNEL,
                                         &(pmix_byte_object_t){piece, sizeof piece}, NULL, 0, NULL,
                                         NULL));
    CHECK(marked("nearly all heard"));
    await_client(reader);
    CHECK_OK(PMIx_server_finalize());
}

Test(a_burst, of_output_slows_the_host)
{
    RUN_OK("%s", scenario_command(forward_burst));
}
