/* A peer that never reads, never speaks or dies harms only itself. wire.c has those that speak
 * amiss. */
#include "../../lib/base/limits.h"

#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/raw.h"

#include <pmix_tool.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1
};

static char chunk[1 << 20];

RANK_SCENARIO(ignore_events)
{
    pmix_info_t bulk = {"bulk", .value = {PMIX_BYTE_OBJECT, .data.bo = {chunk, sizeof chunk}}};

    if (me.rank == 0) {
        CHECK(PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1, NULL, 0, pass_over_event, NULL,
                                          NULL) >= 0);
        CHECK_OK(PMIx_Commit()); /* so the server knows of the handler */
        mark("listening");
        await_mark("sent");
        CHECK_STATUS(PMIx_Commit(), PMIX_ERR_LOST_CONNECTION);
        return;
    }
    pid_t deaf = await_mark("listening");
    kill(deaf, SIGSTOP);
    for (size_t sent = 0; sent < 2 * LIMIT_QUEUED_BYTES; sent += sizeof chunk) {
        struct outcome told = {0};

        CHECK_OK(PMIx_Notify_event(NEWS, &me, PMIX_RANGE_LOCAL, &bulk, 1, outcome_op, &told));
        CHECK_OK(outcome_await(&told));
    }
    mark("sent");
    kill(deaf, SIGCONT);
    CHECK_OK(PMIx_Fence(&me, 1, NULL, 0));
}

static void cap_above_the_queue(void)
{
    cap_memory_and_time(3 * LIMIT_QUEUED_BYTES >> 20);
}

Test(a_peer, that_never_reads_its_events_is_dropped_alone)
{
    CHECK_CONTAINS(RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = ignore_events}},
                               .after_init = cap_above_the_queue)
                       ->err,
                   "it does not read what is sent to it");
}

RANK_SCENARIO(ignore_output)
{
    CHECK(PMIx_IOF_pull(peer(1), 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, pass_over_output, NULL,
                        NULL) >= 0);
    raise(SIGSTOP);
    CHECK_STATUS(PMIx_Commit(), PMIX_ERR_LOST_CONNECTION);
}

SCENARIO(forward_much_output)
{
    int status;

    cap_above_the_queue();
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    pid_t deaf = start_client(proc_of("job0", 0), ignore_output);
    CHECK(waitpid(deaf, &status, WUNTRACED) == deaf && WIFSTOPPED(status));

    double began = seconds_now();
    for (size_t sent = 0; sent < 4 * LIMIT_QUEUED_BYTES; sent += sizeof chunk) {
        struct outcome taken = {0};

        CHECK_OK(PMIx_server_IOF_deliver(proc_of("job0", 1), PMIX_FWD_STDOUT_CHANNEL,
                                         &(pmix_byte_object_t){chunk, sizeof chunk}, NULL, 0,
                                         outcome_op, &taken));
        CHECK_OK(outcome_await(&taken));
    }
    /* The reader holds the host up once, and not for each delivery. */
    CHECK(seconds_now() - began > LIMIT_STALL_SECONDS - 0.1);
    CHECK(seconds_now() - began < 20 * LIMIT_STALL_SECONDS);
    kill(deaf, SIGCONT);
    await_client(deaf);
    CHECK_OK(PMIx_server_finalize());
}

Test(a_peer, that_never_reads_its_output_is_dropped_and_the_host_goes_on)
{
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(forward_much_output))->err, "it does not read");
}

SCENARIO(keep_silent)
{
    double began = seconds_now();
    int silent = dial();

    close(greet());
    /* A server that had waited for it would have closed it first. */
    CHECK_EQ(poll(&(struct pollfd){silent, POLLIN, 0}, 1, 0), 0);
    if (!long_run())
        return;
    await_close(silent);
    CHECK(seconds_now() - began > LIMIT_HELLO_SECONDS - 1);
}

SCENARIO(serve_the_silent)
{
    serve_one_client(keep_silent);
}

Test(a_peer, that_never_speaks_holds_nobody_up_and_in_a_long_run_meets_its_deadline)
{
    RUN_OK("%s", scenario_command(serve_the_silent));
}

/* Each reply brings a new segment, which stays open in the server until it is sent. */
SCENARIO(pin_segments)
{
    static char commit[100000] = "\x04\x02\x00\xc0\xc3\x01\x03\xa2k\0\xc6\x00\x01\x00\x00";
    int fd = greet(), most = 0;

    while (send_frame(fd, commit, sizeof commit) && send_frame(fd, BYTES(GET_AT_ONCE))) {
        int open = count_descriptors(getppid());

        most = open > most ? open : most;
        CHECK(most < LIMIT_QUEUED_SEGMENTS + 32);
    }
    CHECK(most > LIMIT_QUEUED_SEGMENTS / 2);
}

SCENARIO(serve_a_hoarder)
{
    cap_above_the_queue();
    serve_one_client(pin_segments);
}

Test(a_peer, that_never_reads_cannot_use_up_the_servers_descriptors)
{
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(serve_a_hoarder))->err, "it does not read");
}

/* To the server, a process that is killed is a connection that ends after some byte. */
SCENARIO(die_after_each_byte)
{
    static const struct {
        const char *body;
        uint32_t size;
    } life[] = {
        {BYTES(HELLO)}, {BYTES(COMMIT)}, {BYTES(COLLECT)}, {BYTES(GET_AT_ONCE)}, {BYTES(FINALIZE)}};
    char bytes[256], *end = bytes;
    int descriptors = count_descriptors(getppid());

    for (size_t i = 0; i < sizeof life / sizeof *life; i++)
        end = mempcpy(mempcpy(end, &life[i].size, 4), life[i].body, life[i].size);
    for (size_t cut = 0; bytes + cut <= end; cut++) {
        int fd = dial();

        CHECK(send_bytes(fd, bytes, cut));
        close(fd);
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        exchange();
        CHECK_STR(get_string(peer(1), "word"), "far");
        CHECK_OK(PMIx_Finalize(NULL, 0));
    }
    EVENTUALLY(count_descriptors(getppid()) <= descriptors);
}

SCENARIO(serve_the_dying)
{
    serve_one_client(die_after_each_byte);
}

Test(a_peer, that_dies_after_any_byte_leaves_nothing_behind)
{
    RUN_OK("%s", scenario_command(serve_the_dying));
}
