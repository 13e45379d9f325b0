/* Our rank under a made-up OpenPMIx server, which the test plays frame by frame. */
#include "fake_server.h"
#include "support/outcome.h"
#include "support/peers.h"
#include "support/scenario.h"
#include "wire/loopback.h"

#include <pmix_tool.h>
#include <poll.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAME "PMIX_NAMESPACE=job PMIX_RANK=0 PMIX_HOSTNAME=here"

static struct fake_server server = {
    .dialect = {.release = OPENPMIX_RELEASE(5, 0, 8), .encoding = OPENPMIX_V41},
    .job_size = 2,
};

static int listen_for_rank(const char **settings)
{
    uint16_t port;
    int fd = loopback_listen(&port);

    CHECK(fd >= 0);
    *settings = textf(NAME " PMIX_VERSION=5.0.8 PMIX_SERVER_URI41='s.0;tcp4://127.0.0.1:%u'", port);
    return fd;
}

/* Starts the rank, and reads its hello. */
static struct command *start_rank(scenario_fn *body, const char *arguments)
{
    const char *settings;

    isolate_network();

    int fd = listen_for_rank(&settings);
    struct command *rank = command_start("%s %s %s", settings, scenario_command(body), arguments);
    CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)patience * 1000) == 1);
    server.fd = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
    CHECK(fake_read_hello(&server));
    close(fd);
    return rank;
}

static void reply_well(struct fake_exchange *exchange)
{
    CHECK(fake_send_frame(&server, exchange->tag, exchange->reply.bytes, exchange->reply.size));
    buf_free(&exchange->reply);
}

/* Serves well until that request comes, and leaves it unanswered. */
static struct fake_exchange serve_until(enum openpmix_command command)
{
    struct fake_exchange exchange;

    for (;;) {
        CHECK(fake_read_request(&server, &exchange));
        if (exchange.command == command)
            break;
        reply_well(&exchange);
    }
    keep(exchange.reply.bytes);
    return exchange;
}

static struct command *serve_to_the_end(struct command *rank)
{
    struct fake_exchange exchange;

    while (fake_read_request(&server, &exchange))
        reply_well(&exchange);
    close(server.fd);
    return check_success_at(HERE, command_wait(rank));
}

static void check_one_line(struct command *rank, const char *line)
{
    check_success_at(HERE, command_wait(rank));
    CHECK_CONTAINS(rank->err, line);
    CHECK_EQ(occurrences(rank->err, "\n"), 1);
}

SCENARIO(fail_init)
{
    CHECK_STR(PMIx_Error_string(PMIx_Init(&me, NULL, 0)), scenario_args[0]);
}

static void check_refusal(const char *settings, const char *status, const char *line)
{
    check_one_line(command_start("%s %s %s", settings, scenario_command(fail_init), status), line);
}

Test(bad_server, an_environment_that_leads_nowhere)
{
    const char *settings;

    isolate_network();
    close(listen_for_rank(&settings));
    check_refusal(settings, "PMIX_ERR_INIT", "cannot connect to the OpenPMIx server at port ");
    check_refusal(textf("%s PMIX_SECURITY_MODE=munge", settings), "PMIX_ERR_NOT_SUPPORTED",
                  "wants the security mode munge");
    check_refusal(NAME " PMIX_SERVER_URI21=x", "PMIX_ERR_NOT_SUPPORTED", "needs release 3.2");
    /* A launcher further out has left the later variable. */
    check_refusal(textf("%s PMIX_VERSION=3.2.5 PMIX_SERVER_URI3=inner", settings),
                  "PMIX_ERR_BAD_PARAM", "PMIX_SERVER_URI3 is no address");
}

/* In a network that has nothing but loopback. */
Test(bad_server, only_loopback_and_only_our_user_or_root)
{
    const char *settings;

    need_root();
    isolate_network();
    check_refusal(NAME " PMIX_SERVER_URI41='s.0;tcp4://192.0.2.1:9'", "PMIX_ERR_INIT",
                  "not on the loopback interface");

    setfsuid(12345); /* a socket belongs to this uid */
    int fd = listen_for_rank(&settings);
    setfsuid(0);
    check_refusal(settings, "PMIX_ERR_INVALID_CRED", "the server runs as uid 12345");
    server.fd = accept(fd, NULL, NULL);
    CHECK(!fake_read_hello(&server));
}

Test(bad_server, that_refuses_the_hello)
{
    struct command *rank = start_rank(fail_init, "PMIX_ERR_INIT");

    close(server.fd);
    check_one_line(rank, "has hung up on rank 0 of job");

    rank = start_rank(fail_init, "PMIX_ERR_INIT");
    CHECK(fake_answer_hello(&server, PMIX_ERR_INVALID_CRED));
    check_one_line(rank, "has refused rank 0 of job: PMIX_ERR_INVALID_CRED");
}

Test(bad_server, that_speaks_another_protocol)
{
    static const char text[] = "\0\0\0\0\0\0\0\0HTTP/1.1 400 Bad Request\r\n\r\n";
    struct command *rank = start_rank(fail_init, "PMIX_ERR_INIT");

    CHECK(fake_send_bytes(&server, text, sizeof text));
    check_one_line(rank, "has sent bytes that are no reply");
}

Test(bad_server, whose_job_data_is_cut_short)
{
    struct command *rank = start_rank(fail_init, "PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER");

    CHECK(fake_answer_hello(&server, PMIX_SUCCESS));

    struct fake_exchange job = serve_until(OPENPMIX_JOB_DATA);
    CHECK(fake_send_frame(&server, job.tag, job.reply.bytes, job.reply.size - 3));
    check_one_line(rank, "cannot read the OpenPMIx server's reply to a hello");
}

RANK_SCENARIO(get_twice)
{
    pmix_value_t *value;

    barrier();
    CHECK_STATUS(PMIx_Get(peer(1), "word", NULL, 0, &value),
                 PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    CHECK_STR(get_string(peer(1), "word"), "hello");
}

Test(bad_server, whose_bad_reply_fails_one_call)
{
    struct command *rank = start_rank(get_twice, "");

    CHECK(fake_answer_hello(&server, PMIX_SUCCESS));

    struct fake_exchange fence = serve_until(OPENPMIX_FENCE);
    CHECK(fake_send_frame(&server, fence.tag, fence.reply.bytes, fence.reply.size));

    struct fake_exchange get = serve_until(OPENPMIX_GET);
    CHECK(fake_send_frame(&server, get.tag, get.reply.bytes, get.reply.size - 3));
    check_one_line(serve_to_the_end(rank), "cannot read the OpenPMIx server's reply to a get");
}

RANK_SCENARIO(miss_a_key)
{
    pmix_value_t *value;

    barrier();
    CHECK_STATUS(PMIx_Get(peer(1), "word", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
}

Test(bad_server, whose_host_implements_no_fetch_has_no_key)
{
    struct command *rank = start_rank(miss_a_key, "");
    struct openpmix_writer reply = openpmix_writer_of(server.dialect);

    CHECK(fake_answer_hello(&server, PMIX_SUCCESS));

    struct fake_exchange fence = serve_until(OPENPMIX_FENCE);
    CHECK(fake_send_frame(&server, fence.tag, fence.reply.bytes, fence.reply.size));

    openpmix_put_status(&reply, PMIX_ERR_NOT_IMPLEMENTED);
    for (struct fake_exchange next; fake_read_request(&server, &next);) {
        if (next.command != OPENPMIX_GET) {
            reply_well(&next);
            continue;
        }
        CHECK(fake_send_frame(&server, next.tag, reply.buf.bytes, reply.buf.size));
        buf_free(&next.reply);
    }
    buf_free(&reply.buf);
    serve_to_the_end(rank);
}

static atomic_int pushes_heard;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)results, (void)result_count;
    CHECK_STR(source->nspace, "server");
    CHECK_STR(find_info(info, count, "word")->data.string, "hello");
    pushes_heard++;
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                      pmix_byte_object_t *payload, pmix_info_t info[], size_t count)
{
    (void)id, (void)channel, (void)source, (void)info, (void)count;
    CHECK(payload->size == 5 && memcmp(payload->bytes, "hello", 5) == 0);
    pushes_heard++;
}

RANK_SCENARIO(take_pushes)
{
    CHECK(PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL) >= 0);
    CHECK_EQ(PMIx_IOF_pull(&me, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, on_output, NULL, NULL), 0);
    barrier();
    EVENTUALLY(pushes_heard == 2);
    CHECK_OK(PMIx_IOF_deregister(0, NULL, 0, NULL, NULL));
}

Test(bad_server, whose_bad_event_is_dropped)
{
    struct command *rank = start_rank(take_pushes, "");
    struct buf event = fake_push(&server, OPENPMIX_TAG_EVENT);
    struct buf output = fake_push(&server, OPENPMIX_TAG_OUTPUT);

    CHECK(fake_answer_hello(&server, PMIX_SUCCESS));

    struct fake_exchange fence = serve_until(OPENPMIX_FENCE);
    CHECK(fake_send_frame(&server, OPENPMIX_TAG_EVENT, event.bytes, event.size / 2));
    CHECK(fake_send_frame(&server, OPENPMIX_TAG_EVENT, event.bytes, event.size));
    CHECK(fake_send_frame(&server, OPENPMIX_TAG_OUTPUT, output.bytes, output.size));
    CHECK(fake_send_frame(&server, fence.tag, fence.reply.bytes, fence.reply.size));
    check_one_line(serve_to_the_end(rank), "cannot read the OpenPMIx server's event");
    buf_free(&event);
    buf_free(&output);
}

RANK_SCENARIO(spawn_and_connect)
{
    pmix_proc_t both[] = {*peer(PMIX_RANK_WILDCARD), *proc_of("child", PMIX_RANK_WILDCARD)};
    pmix_nspace_t child;
    char *nodes;

    CHECK_STATUS(PMIx_Spawn(NULL, 0, &(pmix_app_t){.maxprocs = 1}, 1, child), PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Spawn(NULL, 0, &(pmix_app_t){.cmd = "true", .maxprocs = 1}, 1, child));
    CHECK_STR(child, "child");
    CHECK_OK(PMIx_Connect(both, 2, NULL, 0));
    CHECK_STR(get_string(proc_of("child", 1), PMIX_HOSTNAME), "there");
    CHECK_OK(PMIx_Resolve_nodes(NULL, &nodes));
    CHECK_STR(keep(nodes), "here,there");
    /* More than are kept. */
    for (int i = 0; i < 300; i++)
        CHECK_STR(get_string(proc_of(textf("stranger %d", i % 290), 1), "word"), "hello");
}

Test(bad_server, that_behaves_brings_other_jobs)
{
    struct command *rank = start_rank(spawn_and_connect, "");

    CHECK(fake_answer_hello(&server, PMIX_SUCCESS));
    CHECK_STR(serve_to_the_end(rank)->err, "");
}
