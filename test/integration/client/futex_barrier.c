/* Barriers that end by the futex. Whether a given one does depends on the machine's load, so each
 * test runs many, and what it checks must hold both ways. */
#include "support/dynamics.h"
#include "support/peers.h"
#include "support/raw.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ROUNDS = 100,
    EVENT = PMIX_EXTERNAL_ERR_BASE - 1
};

/* Segments are mapped privately, so this finds only the futex's page. */
static bool has_futex_page(void)
{
    for (char *line = strtok(read_text("/proc/self/maps"), "\n"); line; line = strtok(NULL, "\n")) {
        if (strstr(line, "rw-s") && strstr(line, "memfd:uvpmix"))
            return true;
    }
    return false;
}

static void get_futex_page(void)
{
    barrier();
    CHECK(!has_futex_page());
    barrier();
    CHECK(has_futex_page());
}

SCENARIO(come_and_go)
{
    for (int life = 0; life < 4; life++) {
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        get_futex_page();
        barrier();
        CHECK_OK(PMIx_Finalize(NULL, 0));
        CHECK(!has_futex_page());
    }
}

Test(futex_barrier, comes_with_the_second_barrier_and_goes_with_finalize)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = come_and_go}});
}

RANK_SCENARIO(do_without)
{
    for (int round = 0; round < 4; round++)
        barrier();
    CHECK(!has_futex_page());
}

Test(futex_barrier, is_not_shared_with_another_user)
{
    need_root();
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = do_without, .uid = 65534}});
}

RANK_SCENARIO(put_again_and_again)
{
    get_futex_page();
    for (int round = 0; round < ROUNDS; round++) {
        put_string("word", textf("%d", round));
        CHECK_OK(PMIx_Commit());
        barrier();
        CHECK_STR(get_string(peer(1 - me.rank), "word"), textf("%d", round));
        barrier();
    }
}

Test(futex_barrier, leaves_a_reply_with_new_data_to_the_socket)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(put_again_and_again));
}

static atomic_int events;

static void count_event(size_t id, pmix_status_t code, const pmix_proc_t *source,
                        pmix_info_t info[], size_t count, pmix_info_t results[],
                        size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                        void *context)
{
    events++;
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

RANK_SCENARIO(notify_before_each_barrier)
{
    get_futex_page();
    for (int round = 1; round <= ROUNDS; round++) {
        pmix_status_t id = PMIx_Register_event_handler(&(pmix_status_t){EVENT}, 1, NULL, 0,
                                                       count_event, NULL, NULL);

        CHECK(id >= 0);
        barrier();
        if (me.rank == 0)
            CHECK_OK(PMIx_Notify_event(EVENT, NULL, PMIX_RANGE_NAMESPACE,
                                       INFOS(FLAG(PMIX_EVENT_DO_NOT_CACHE)), NULL, NULL));
        barrier();
        CHECK_OK(PMIx_Deregister_event_handler((size_t)id, NULL, NULL));
        CHECK(me.rank == 0 || events == round);
    }
}

Test(futex_barrier, does_not_overtake_an_event)
{
    RUN_OK("pmixrun -n 4 %s", scenario_command(notify_before_each_barrier));
}

static void *run_barriers(void *unused)
{
    for (int round = 0; round < ROUNDS; round++)
        barrier();
    return unused;
}

RANK_SCENARIO(share_the_slot)
{
    pthread_t other;

    get_futex_page();
    CHECK_EQ(pthread_create(&other, NULL, run_barriers, NULL), 0);
    run_barriers(NULL);
    CHECK_EQ(pthread_join(other, NULL), 0);
}

Test(futex_barrier, serves_two_threads_of_a_rank)
{
    RUN_OK("pmixrun -n 3 %s", scenario_command(share_the_slot));
}

RANK_SCENARIO(wait_long_and_lose_a_member)
{
    get_futex_page();
    if (me.rank == 0) {
        CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
        mark("timed out");
    }
    await_mark("timed out");
    barrier();
    if (me.rank == 2)
        die();
    for (int again = 0; again < 3; again++)
        CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_PROC_TERM_WO_SYNC);
}

Test(futex_barrier, reports_a_timeout_and_a_death)
{
    RUN_CLUSTER(.jobs = {{.ranks = 3, .scenario = wait_long_and_lose_a_member}}, .deaths = 1);
}

RANK_SCENARIO(outlive_the_server)
{
    get_futex_page();
    mark(textf("has_slot%u", me.rank));
    if (me.rank == 1) {
        await_mark("has_slot0");
        pid_t host = getppid();
        CHECK_EQ(kill(host, SIGKILL), 0);
        EVENTUALLY(!process_lives(host));
    }
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_LOST_CONNECTION);
    mark(textf("survived%u", me.rank));
    _exit(0);
}

/* A bare host, since the test host takes its ranks with it when it dies. */
SCENARIO(host_until_killed)
{
    pmix_proc_t proc = {"job0", 0};
    pid_t client = 0;

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_OK(PMIx_server_register_nspace(
        proc.nspace, 2, INFOS(INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, 2)), NULL, NULL));
    for (; proc.rank < 2; proc.rank++) {
        CHECK_OK(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL));
        client = start_client(&proc, outlive_the_server);
    }
    await_client(client);
}

Test(futex_barrier, does_not_hide_the_servers_death)
{
    CHECK_EQ(RUN("%s", scenario_command(host_until_killed))->status, 128 + SIGKILL);
    await_mark("survived0");
    await_mark("survived1");
}

static int receive_descriptor(int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)];
    struct iovec byte = {(char[1]){0}, 1};
    struct msghdr header = {.msg_iov = &byte,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    int received;

    CHECK(recvmsg(fd, &header, MSG_PEEK | MSG_CMSG_CLOEXEC) == 1 && CMSG_FIRSTHDR(&header));
    memcpy(&received, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof received);
    return received;
}

/* A barrier whose request names the job's data, so that its reply has nothing new. */
static void send_barrier(int fd, char id, const char segment_id[9])
{
    char request[] = "\x06?\x00\xc0\x01?????????\x00\x00";

    request[1] = id;
    memcpy(request + 5, segment_id, 9);
    CHECK(send_frame(fd, BYTES(request)));
}

/* Rank 0 pins the barrier's frames and layout, which later releases must still serve. */
SCENARIO(sit_by_hand)
{
    struct frame data, frame;

    if (strcmp(getenv("PMIX_RANK"), "1") == 0) {
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        for (int round = 0; round < 6; round++)
            CHECK_OK(PMIx_Fence(NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA))));
        CHECK_OK(PMIx_Finalize(NULL, 0));
        return;
    }
    int fd = dial();
    CHECK(send_frame(fd, BYTES(HELLO)) && read_frame(fd, &data) && read_frame(fd, &frame));
    CHECK(send_frame(fd, BYTES("\x06\x02\x00\xc0\x00\x00\x00\xc3")));
    int file = receive_descriptor(fd);
    _Atomic uint64_t *page = mmap(NULL, 80, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(page != MAP_FAILED && ftruncate(file, 0) < 0);
    CHECK(read_frame(fd, &frame) && memcmp(frame.bytes + frame.size - 4, "\x50\xc4\0\xc3", 4) == 0);
    CHECK(read_frame(fd, &frame) && memcmp(frame.bytes, BYTES("\x28\x00\x00\xc0\x00")) == 0);
    do
        CHECK(read_frame(fd, &frame));
    while (frame.bytes[0] != 6);

    page[8] = 0x8000000300000003;
    send_barrier(fd, 3, data.bytes + 4);
    EVENTUALLY(page[8] == 1 && page[0] == 1);

    page[8] = 0x8000000400000002; /* as if one message were unread */
    send_barrier(fd, 4, data.bytes + 4);
    CHECK(read_frame(fd, &frame) && memcmp(frame.bytes, BYTES("\x06\x04\x00\xc0\xc0")) == 0);
    EVENTUALLY(page[8] == 0 && page[0] == 2);
    ask(fd, BYTES(FINALIZE), BYTES("\x02\x05\x00\xc0"), &frame);
    await_close(fd);

    /* The rank's next life has another slot, so a ticket that this one leaves takes no reply. */
    page[8] = 0x8000000300000003;
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(PMIx_Commit());
    for (int round = 0; round < 3; round++)
        barrier();
    CHECK(page[8] == 0x8000000300000003);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(futex_barrier, keeps_its_format_and_gives_no_slot_twice)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = sit_by_hand}});
}
