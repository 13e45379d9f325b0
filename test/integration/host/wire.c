/* The wire, byte by byte. The literal frames pin protocol 1, which every later release must still
 * serve. The rest shows that a peer that misbehaves harms only itself. */
#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/raw.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

SCENARIO(speak_protocol_one)
{
    struct frame reply;

    if (strcmp(getenv("PMIX_RANK"), "1") == 0) {
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        exchange();
        CHECK_STR(get_string(peer(0), "word"), "old");
        CHECK_OK(PMIx_Finalize(NULL, 0));
        return;
    }
    int fd = greet();
    ask(fd, BYTES(COMMIT), BYTES("\x04\x02\x00\xc0"), &reply);
    CHECK_EQ(ask(fd, BYTES(COLLECT), BYTES("\x06\x03\x00\xc0\xa5job0\0"), &reply), 2);
    ask(fd, BYTES(GET_AT_ONCE "\x00\xa6later\0"), BYTES("\x05\x04\x00\xc0\xa5job0\0"), &reply);
    ask(fd, BYTES("\x7f\x09\x00\xc0"), BYTES("\x7f\x09\xd0\xd1"), &reply);
    CHECK(holds(&reply, BYTES("does not know this request")));
    ask(fd, BYTES(FINALIZE), BYTES("\x02\x05\x00\xc0"), &reply);
    await_close(fd);
}

Test(wire, serves_the_frames_of_protocol_one_and_survives_later_ones)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = speak_protocol_one}});
}

#define SELF "\xa5job0\0\x00"
#define ONLY_SELF "\x01" SELF
#define WHOLE_JOB "\x01\xa5job0\0\xfe"
#define KEYS "\x02\xa2k\0"
#define ONE_INFO "\x01\xa2k\0\x00\x03\xa2v\0"
#define NONE_CACHED "\x00"
#define DONE "\x00\xc0"
#define GROUP "\x03\xafpmix.grp.ctxid\0\x00\x04\x01\xaepmix.grp.mbrs\0\x00\x27\xc3\x16" ONLY_SELF
#define NO_UPCALL "\xd0\xd1\xc0"

/* Each command's fields, and how its reply goes on after the id, under the mock host. */
static const struct {
    char command;
    const char *fields;
    size_t size;
    const char *reply;
    size_t reply_size;
} requests[] = {
    {3, BYTES("\x05\xa4why\0" ONLY_SELF), BYTES(NO_UPCALL)},
    {7, BYTES("\xa5job0\0"), BYTES(DONE "\xa5job0\0")},
    {8, BYTES(ONE_INFO), BYTES(DONE)},
    {9, BYTES(KEYS ONE_INFO), BYTES(DONE ONLY_SELF "\xa2k\0\x03\xa6\x66ound\0")},
    {10, BYTES(KEYS ONE_INFO), BYTES(DONE)},
    {11, BYTES("\xc2\x01\x7b" ONE_INFO), BYTES(DONE)},
    {12, BYTES("\xc2\x01\x7b"), BYTES(DONE)},
    {13, BYTES("\x7b" SELF "\x03\x08" ONE_INFO), BYTES(DONE)},
    {15, BYTES(ONE_INFO "\x01\xa2x\0" KEYS "\x00\xc0\x01" ONE_INFO), BYTES(DONE "\xa8spawned\0")},
    {16, BYTES(NONE_CACHED WHOLE_JOB ONE_INFO), BYTES(DONE "\xa5job0\0")},
    {17, BYTES(WHOLE_JOB ONE_INFO), BYTES(DONE)},
    {18, BYTES(NONE_CACHED "\xa2g\0" ONLY_SELF "\xc2" ONE_INFO), BYTES(DONE GROUP)},
    {19, BYTES("\xa2g\0" ONE_INFO), BYTES(DONE)},
    {20, BYTES(NONE_CACHED "\xa2h\0" ONLY_SELF "\xc2" ONE_INFO), BYTES(DONE GROUP)},
    {21, BYTES(NONE_CACHED "\xa2i\0\x01\xa5job0\0\x01\xc2" ONE_INFO "\xc2"), BYTES("\xd0\xd2")},
    {22, BYTES("\xa2h\0" ONE_INFO), BYTES(DONE)},
    {23, BYTES("\x01" KEYS ONE_INFO "\x00"),
     BYTES(DONE "\x00\x00\x01\xa2k\0\x00\x03\xa7\x61nswer\0")},
    {24, BYTES(ONLY_SELF ONE_INFO), BYTES(NO_UPCALL)},
    {25, BYTES("\x01" ONE_INFO), BYTES(NO_UPCALL)},
    {26, BYTES("\x07" ONE_INFO), BYTES(NO_UPCALL)},
    {27, BYTES(ONE_INFO "\x7b" ONE_INFO), BYTES(NO_UPCALL)},
    {28, BYTES(ONE_INFO ONE_INFO), BYTES(NO_UPCALL)},
    {29, BYTES(ONE_INFO), BYTES(DONE "\xc4")},
    {30, BYTES("\x01\xc4\x02no" ONE_INFO), BYTES("\xf4")},
    {31, BYTES("\x00" ONE_INFO), BYTES(NO_UPCALL)},
    {32, BYTES("\x09" ONLY_SELF "\x02" ONE_INFO), BYTES(DONE)},
    {33, BYTES("\x09"), BYTES(DONE)},
    {34, BYTES(ONLY_SELF "\xc4\x02in" ONE_INFO), BYTES(NO_UPCALL)},
    {39, BYTES("\xc2"), BYTES(DONE)},
};

static bool is_answered_as_pinned(int fd, size_t row, size_t size)
{
    char request[128] = {requests[row].command, 9, 0, '\xc0'}; /* the id is 9 */
    struct frame reply;

    memcpy(request + 4, requests[row].fields, size);
    ask(fd, request, 4 + size, request, 2, &reply);
    return reply.size >= 2 + requests[row].reply_size &&
           memcmp(reply.bytes + 2, requests[row].reply, requests[row].reply_size) == 0;
}

/* That a request fails without its last byte shows that the server reads all of it. */
SCENARIO(send_each_request)
{
    int fd = greet();

    for (size_t row = 0; row < sizeof requests / sizeof *requests; row++) {
        if (is_answered_as_pinned(fd, row, requests[row].size - 1) ||
            !is_answered_as_pinned(fd, row, requests[row].size))
            FAIL("command %d has changed", requests[row].command);
    }
}

SCENARIO(serve_each_request)
{
    serve_one_client(send_each_request);
}

Test(wire, serves_the_other_requests_of_protocol_one)
{
    RUN_OK("%s", scenario_command(serve_each_request));
}

static void expect_frame(int fd, const char *start, size_t size)
{
    struct frame frame;

    CHECK(read_frame(fd, &frame) && frame.size >= size && memcmp(frame.bytes, start, size) == 0);
}

SCENARIO(await_each_push)
{
    struct frame reply;
    int fd = greet();

    ask(fd, BYTES("\x0b\x09\x00\xc0\xc2\x01\x7b\x00"), BYTES("\x0b\x09" DONE), &reply);
    ask(fd, BYTES("\x20\x09\x00\xc0\x05" ONLY_SELF "\x02\x00"), BYTES("\x20\x09" DONE), &reply);
    mark("listening");
    expect_frame(fd, BYTES("\x0e\x00" DONE "\x7b" SELF "\x02\x03" ONE_INFO));
    mark("notified");
    expect_frame(fd, BYTES("\x23\x00" DONE "\x05" SELF "\x02\xc4\x02hi\xc2"));

    /* The leader is asked about an invitee that has gone, and gives up. */
    CHECK(
        send_frame(fd, BYTES("\x14\x09\x00\xc0" NONE_CACHED "\xa2g\0\x01\xa5gone\0\x00\xc3\x00")));
    expect_frame(fd, BYTES("\x26\x00" DONE "\x09\xd1\xff\x5d\xa5gone\0\x00\x07\x07"));
    ask(fd, BYTES("\x26\x0a\x00\xc0\x09\xc3\xc2"), BYTES("\x26\x0a" DONE), &reply);
    expect_frame(fd, BYTES("\x14\x09\xd1\xff\x5b"));
}

SCENARIO(send_each_push)
{
    const pmix_proc_t *rank = proc_of("job0", 0);

    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    CHECK_OK(mock_register("gone"));
    PMIx_server_deregister_client(proc_of("gone", 0), NULL, NULL);
    pid_t client = start_client(rank, await_each_push);
    await_mark("listening");
    CHECK_OK(
        PMIx_Notify_event(123, rank, PMIX_RANGE_LOCAL, INFOS(TEXT_INFO("k", "v")), NULL, NULL));
    await_mark("notified");
    CHECK_OK(PMIx_server_IOF_deliver(rank, PMIX_FWD_STDOUT_CHANNEL,
                                     &(pmix_byte_object_t){(char *)"hi", 2}, NULL, 0, NULL, NULL));
    await_client(client);
    CHECK_OK(PMIx_server_finalize());
}

Test(wire, sends_the_pushes_of_protocol_one)
{
    RUN_OK("%s", scenario_command(send_each_push));
}

SCENARIO(meet_a_later_server)
{
    CHECK_STATUS(PMIx_Init(NULL, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
}

Test(wire, offers_protocols_two_and_one_and_prints_a_refusal)
{
    static const char start[] = "\x00\x01\x00\xc0\xa7uvpmix\0\x02\x01";
    const char *name = textf("@%s", test_folder());
    socklen_t size;
    struct sockaddr_un address = address_of(name, &size);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct frame hello;

    CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    struct command *client = command_start("PMIX_NAMESPACE=job0 PMIX_RANK=3 UVPMIX_SERVER=%s %s",
                                           name, scenario_command(meet_a_later_server));
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    CHECK(read_frame(fd, &hello) && memcmp(hello.bytes, BYTES(start)) == 0);
    CHECK(holds(&hello, BYTES("\0\x01\xa5job0\0\x03\x00")));
    CHECK(send_frame(fd, BYTES("\x00\x01\xd0\xd1\xa9too\x1b old\0")));
    CHECK_EQ(command_wait(client)->status, 0);
    CHECK_STR(client->err, "uvpmix: too? old\n");
}

/* After the mischief, the same process must be served as a proper client. */
static void behave(void)
{
    pmix_status_t status;

    EVENTUALLY((status = PMIx_Init(&me, NULL, 0)) != PMIX_ERR_EXISTS);
    CHECK_OK(status);
    barrier();
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

static void expect_refusal(const char *hello, size_t size, const char *reason)
{
    struct frame reply;
    int fd = dial();

    ask(fd, hello, size, BYTES("\x00\x01"), &reply);
    CHECK(reply.bytes[2] != 0 && holds(&reply, reason, strlen(reason)));
    await_close(fd);
}

static void expect_close(int fd, const char *bytes, size_t size)
{
    CHECK(send_bytes(fd, bytes, size));
    await_close(fd);
}

SCENARIO(greet_badly)
{
    expect_refusal(BYTES(HELLO_FROM("\x09\x08", "\x00")),
                   "has uvpmix 0.1.0 (protocol 8 to 9), and the server has uvpmix ");
    expect_refusal(BYTES(HELLO_FROM("\x01\x01", "\x07")), "job0 has no rank 7");
    expect_refusal(BYTES("\x00\x01\x00\xc0\xa6other\0"), "not uvpmix's");
    expect_close(dial(), BYTES("GET / HTTP/1.0\r\n\r\n"));
    expect_close(dial(), BYTES("\x00\x00\x01\x00"));
    expect_close(dial(), BYTES("\x04\x00\x00\x00" FINALIZE));
    expect_close(dial(), BYTES("\x05\x00\x00\x00\xdd\xff\xff\xff\xff"));

    int holder = greet();
    expect_refusal(BYTES(HELLO), "is in use by pid");
    CHECK(send_frame(holder, BYTES(HELLO)));
    await_close(holder);
    behave();
}

Test(wire, refuses_a_bad_hello_with_the_reason)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = greet_badly}});
}

SCENARIO(ask_badly)
{
    struct frame reply;
    int fd = greet();

    /* Cut short; a count beyond the frame; a private scope; a value of no type. */
    ask(fd, BYTES("\x05\x04\x00\xc0\x00\xa5job0\0"), BYTES("\x05\x04\xd0\xce"), &reply);
    ask(fd, BYTES("\x08\x04\x00\xc0\xce\x7f\xff\xff\xff"), BYTES("\x08\x04\xec"), &reply);
    ask(fd, BYTES("\x04\x02\x00\xc0\xc3\x01\x04\xa2k\0\xc4\x00"), BYTES("\x04\x02\xe5"), &reply);
    ask(fd, BYTES("\x08\x04\x00\xc0\x01\xa2k\0\x00\x7e"), BYTES("\x08\x04\xf0"), &reply);
    expect_close(fd, BYTES("\xff\xff\xff\x7f"));
    expect_close(greet(), BYTES("\x07\x00\x00\x00\x01\x00\x00\xc0\x01\x00\xc0"));
    behave();
}

Test(wire, answers_a_bad_request_with_a_status_and_drops_a_bad_frame)
{
    struct command *run =
        cluster_run(&(struct cluster){.jobs = {{.ranks = 1, .scenario = ask_badly}}});

    check_success_at(HERE, run);
    CHECK_CONTAINS(run->err, "there is no room for its frame");
    CHECK_CONTAINS(run->err, "it sent a malformed frame");
}

static void send_descriptor(int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec byte = {(char[]){1}, 1};
    struct msghdr header = {.msg_iov = &byte,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    int ends[2];

    CHECK(pipe(ends) == 0);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &ends[1], sizeof fd);
    CHECK(sendmsg(fd, &header, MSG_NOSIGNAL) == 1);
    close(ends[1]);
    CHECK(read(ends[0], control, 1) == 0); /* so the server has not kept it */
}

SCENARIO(keep_silent)
{
    int oldest = dial();

    for (int i = 0; i < 400; i++)
        CHECK(i % 2 ? dial() >= 0 : send_bytes(dial(), BYTES("\x20\x00\x00\x00\x00")));
    await_close(oldest);
    send_descriptor(dial());
    behave();
}

Test(wire, serves_a_client_among_peers_that_never_speak_or_stop_in_mid_frame)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = keep_silent}});
}

SCENARIO(flood_and_never_read)
{
    if (strcmp(getenv("PMIX_NAMESPACE"), "job1") == 0) {
        await_mark("flooding");
        behave();
        mark("served");
        return;
    }

    static const char request[] = "\x16\x00\x00\x00" GET_AT_ONCE "\xc0\xc0";
    static char batch[1000][sizeof request - 1];
    int fd = greet();
    for (size_t i = 0; i < 1000; i++)
        memcpy(batch[i], request, sizeof batch[i]);
    for (int i = 0; i < 2000 && send_bytes(fd, batch, sizeof batch); i++)
        mark("flooding");
    await_mark("served");
    CHECK(!send_bytes(fd, batch, sizeof batch));
}

static void check_memory(void)
{
    const char *peak = strstr(read_text("/proc/self/status"), "VmHWM:");

    CHECK(SANITIZED || atol(peak + strlen("VmHWM:")) < 256L * 1024);
}

Test(wire, drops_a_peer_that_floods_and_never_reads)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = flood_and_never_read},
                         {.ranks = 1, .scenario = flood_and_never_read}},
                .before_finalize = check_memory);
}
