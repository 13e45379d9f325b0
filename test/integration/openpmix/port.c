/* The port for clients on OpenPMIx: whom it lets in, what bad bytes do, and what replies hold. */
#include "base/limits.h"
#include "base/list.h"
#include "raw_rank.h"
#include "support/cluster.h"
#include "support/peers.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uvpmix.h>

enum {
    TAG = OPENPMIX_FIRST_TAG,
    OTHER_USER = 4321,
    LOW_WORD = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0, /* of a system call's argument */
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1,
};

static const union args nothing;

static void finalize(int fd)
{
    raw_call(fd, OPENPMIX_FINALIZE, &nothing);
    raw_await_close(fd);
}

static void commit_key(int fd, const char *key, const char *text)
{
    struct writer value = {0};

    put_value(&value, &(pmix_value_t){PMIX_STRING, .data.string = (char *)text});

    struct kv_entry entry = {PMIX_GLOBAL, key, value.buf.bytes, value.buf.size};
    raw_call(fd, OPENPMIX_COMMIT, &(union args){.commit = {true, {&entry, 1}}});
    buf_free(&value.buf);
}

static void commit_text(int fd, const char *text)
{
    commit_key(fd, "word", text);
}

static void fence(int fd, bool collects)
{
    pmix_info_t collect = INFO(PMIX_COLLECT_DATA, PMIX_BOOL, flag, collects);

    raw_call(fd, OPENPMIX_FENCE, &(union args){.collective.infos = {&collect, 1}});
}

/* The ranks that the reply to a Get has values of, as in "2 1 3". */
static const char *ranks_in_get(int fd, pmix_rank_t rank)
{
    union args args = {.get = {.proc = raw_name(), .key = "word"}};
    const char *ranks = NULL;

    args.get.proc.rank = rank;
    for (struct openpmix_reader reply = raw_call(fd, OPENPMIX_GET, &args); openpmix_more(&reply);) {
        struct openpmix_reader blob = openpmix_open_blob(&reply);
        pmix_proc_t proc;

        openpmix_get_one(&blob, PMIX_PROC, &proc);
        CHECK_OK(blob.error);
        ranks = ranks ? textf("%s %u", ranks, proc.rank) : textf("%u", proc.rank);
    }
    return ranks;
}

/* Who gets in. */

static void check_refused(pmix_proc_t proc, uid_t claimed, pmix_status_t status)
{
    int fd = raw_dial();

    CHECK_STATUS(raw_hello(fd, proc, claimed), status);
    raw_request(fd, TAG, OPENPMIX_JOB_DATA, &nothing); /* as 5.0 does */
    raw_await_close(fd);
}

SCENARIO(pose_as_root)
{
    CHECK_EQ(seteuid(OTHER_USER), 0);
    check_refused(raw_name(), 0, PMIX_ERR_NO_PERMISSIONS);
    check_refused(raw_name(), OTHER_USER, PMIX_ERR_NO_PERMISSIONS);
    CHECK_EQ(seteuid(0), 0);

    int fd = raw_dial();
    CHECK_OK(raw_hello(fd, raw_name(), OTHER_USER));
    finalize(fd);
}

Test(port, goes_by_the_kernels_word_for_the_user)
{
    need_root();
    CHECK_EQ(occurrences(RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = pose_as_root}})->err,
                         "refused a client on OpenPMIx, of uid 4321: rank 0 of job0 belongs to "
                         "uid 0, and this process has uid 4321\n"),
             2);
}

SCENARIO(be_kept_out)
{
    check_refused(raw_name(), getuid(), PMIX_ERR_NO_PERMISSIONS);
}

static void make_socket_private(void *list)
{
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SOCKET_MODE, &(uint32_t){0700}, PMIX_UINT32));
}

Test(port, is_no_way_round_the_sockets_mode)
{
    need_root();
    CHECK_CONTAINS(RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = be_kept_out, .uid = OTHER_USER}},
                               .edit_init = make_socket_private)
                       ->err,
                   "the host keeps other users off its socket");
}

/* As a container's filter may. It holds for the server's thread too, which starts later. */
static void forbid_family(void *unused)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + LOW_WORD),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)cluster.parameter, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(steps), steps};

    (void)unused;
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

Test(port, lets_nobody_in_where_the_kernel_cannot_say)
{
    CHECK_CONTAINS(RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = be_kept_out}},
                               .edit_init = forbid_family, .parameter = AF_NETLINK)
                       ->err,
                   "refused a client on OpenPMIx: the kernel cannot tell whose its socket is: ");
}

/* The kind of client follows the credential. */
static void check_tool_refused(void)
{
    struct openpmix_writer hello = openpmix_writer_of(raw_dialect);
    pmix_proc_t name = raw_name();
    int fd = raw_dial();

    openpmix_hello_write(&hello, &name, 0, 0);
    hello.buf.bytes[OPENPMIX_HEADER_SIZE + sizeof "native" + 3 * sizeof(uint32_t)] = 3;
    raw_send(fd, &hello);
    CHECK_STATUS(raw_answer(fd), PMIX_ERR_NOT_SUPPORTED);
    raw_request(fd, TAG, OPENPMIX_JOB_DATA, &nothing);
    raw_await_close(fd);
}

SCENARIO(knock_in_vain)
{
    int fd = raw_greet();

    check_tool_refused();
    check_refused(raw_name(), getuid(), PMIX_ERR_EXISTS);
    for (int i = 0; i < LIMIT_OPENPMIX_COMPLAINTS; i++)
        check_refused(*proc_of("job0", 7), getuid(), PMIX_ERR_NOT_FOUND);
    finalize(fd);
}

Test(port, says_why_it_refuses_but_not_for_ever)
{
    const char *err = RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = knock_in_vain}})->err;

    CHECK_CONTAINS(err, ": it is a tool\n");
    CHECK_CONTAINS(err, ": rank 0 of job0 is in use by pid ");
    CHECK_CONTAINS(err, ": job0 has no rank 7 on this node\n");
    CHECK_EQ(occurrences(err, "refused a client"), LIMIT_OPENPMIX_COMPLAINTS);
}

SCENARIO(crowd_the_port)
{
    int idle[LIMIT_UNAUTHENTICATED_PEERS + 1];

    for (size_t i = 0; i < COUNT_OF(idle); i++)
        idle[i] = raw_dial();
    raw_await_close(idle[0]);
    finalize(raw_greet());
}

Test(port, has_the_limits_for_unauthenticated_peers)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = crowd_the_port}});
}

SCENARIO(be_refused_and_stay)
{
    int refused[LIMIT_UNAUTHENTICATED_PEERS + 1];
    char byte;

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        refused[i] = raw_dial();
        CHECK_STATUS(raw_hello(refused[i], *proc_of("job0", 7), 0), PMIX_ERR_NOT_FOUND);
    }
    raw_await_close(refused[0]);
    CHECK_EQ(recv(refused[1], &byte, 1, MSG_DONTWAIT), -1);
    finalize(raw_greet());
}

Test(port, awaits_a_refused_clients_request_but_not_too_many)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = be_refused_and_stay}});
}

static pmix_status_t check_process(const pmix_proc_t *proc, void *object, pmix_info_t info[],
                                   size_t count, pmix_op_cbfunc_t done, void *context)
{
    (void)object, (void)done, (void)context;
    CHECK_EQ(find_info(info, count, PMIX_PROC_PID)->data.pid,
             await_mark(textf("rank%u", proc->rank)));
    return PMIX_OPERATION_SUCCEEDED;
}

static void check_processes(pmix_server_module_t *module)
{
    module->client_connected2 = check_process;
}

/* So that the ranks' sockets have the same descriptor, but for the last. */
SCENARIO(be_found)
{
    if (raw_name().rank == 3)
        CHECK(dup(STDERR_FILENO) >= 0);
    mark(textf("rank%u", raw_name().rank));

    int fd = raw_greet();
    fence(fd, false);
    finalize(fd);
}

Test(port, finds_each_ranks_process)
{
    RUN_CLUSTER(.jobs = {{.ranks = 4, .scenario = be_found}}, .edit_module = check_processes);
}

SCENARIO(come_before_the_job)
{
    int early = raw_dial();

    mark("rank0");
    raw_send_hello(early, *proc_of("late", 0), getuid());
    finalize(raw_greet()); /* so the server has read that hello */
    mark("waiting");
    CHECK_OK(raw_answer(early));
    finalize(early);
}

static void register_when_awaited(void)
{
    const pmix_proc_t *rank = proc_of("late", 0);
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = 1}};

    await_mark("waiting");
    CHECK_STATUS(PMIx_server_register_nspace(rank->nspace, 1, &size, 1, NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED);
    CHECK_STATUS(PMIx_server_register_client(rank, OTHER_USER, OTHER_USER, NULL, NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED);
}

Test(port, finds_the_process_of_a_rank_that_comes_before_its_job)
{
    need_root();
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = come_before_the_job, .uid = OTHER_USER}},
                .edit_module = check_processes, .while_running = register_when_awaited);
}

/* Turning it off. */

RANK_SCENARIO(see_no_port)
{
    CHECK(!getenv("PMIX_SERVER_URI41") && !getenv("PMIX_MCA_gds"));
    barrier();
}

static void serve_openpmix(void *list)
{
    bool serves = cluster.parameter;

    CHECK_OK(PMIx_Info_list_add(list, UVPMIX_SERVE_OPENPMIX, &serves, PMIX_BOOL));
}

Test(port, is_turned_off_by_the_host_or_its_administrator)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = see_no_port}}, .edit_init = serve_openpmix);
    setenv("UVPMIX_SERVE_OPENPMIX", "0", 1);
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = see_no_port}}, .edit_init = serve_openpmix,
                .parameter = true);
}

RANK_SCENARIO(meet)
{
    barrier();
}

Test(port, is_not_needed_without_loopback)
{
    need_root();
    CHECK_STR(RUN_OK("unshare --net pmixrun -n 2 %s", scenario_command(meet))->err, "");
}

Test(port, is_not_needed_without_ip)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = see_no_port}}, .edit_init = forbid_family,
                .parameter = AF_INET);
}

SCENARIO(see_one_address)
{
    static const char *const others[] = {"PMIX_SERVER_URI61", "PMIX_SERVER_URI51",
                                         "PMIX_SERVER_URI3", "PMIX_SERVER_URI2"};

    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK_STR(getenv(others[i]), getenv("PMIX_SERVER_URI41"));
    finalize(raw_greet());
}

Test(port, overrides_an_outer_launchers_addresses_even_after_the_fork)
{
    setenv("PMIX_SERVER_URI61", "outer", 1);
    setenv("PMIX_SERVER_URI3", "outer", 1);
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = see_one_address}}, .sets_up_in_child = true);
}

/* Bad bytes. */

static void send_body(int fd, uint32_t tag, const char *body, size_t size)
{
    struct openpmix_writer frame = openpmix_frame_start(raw_dialect);

    openpmix_put_raw(&frame, body, size);
    raw_send_frame(fd, tag, &frame);
}

static pmix_status_t status_of_body(int fd, const char *body, size_t size)
{
    send_body(fd, TAG, body, size);

    struct openpmix_reader reply = raw_frame(fd, TAG);
    return openpmix_get_status(&reply);
}

static void send_no_hello(void)
{
    int fd = raw_dial();

    send_body(fd, TAG, "\x02\x05", 2);
    raw_await_close(fd);
}

static void send_bad_bodies(void)
{
    int fd = raw_greet();

    CHECK_STATUS(status_of_body(fd, "\x02\x63", 2), PMIX_ERR_NOT_SUPPORTED);
    CHECK(status_of_body(fd, "\x02\x03", 2) != PMIX_SUCCESS);
    CHECK(status_of_body(fd, "\x02\x03\x02\xff\xff\xff\x7f\xfe\xff\xff\x7f", 11) != PMIX_SUCCESS);
    finalize(fd);
}

static void send_bad_frames(void)
{
    union args get = {.get = {.proc = *proc_of("job1", 0), .key = "never", .timeout_ms = 900000}};
    char header[OPENPMIX_HEADER_SIZE];
    int fd = raw_greet();

    send_body(fd, OPENPMIX_TAG_EVENT, "\x02\x05", 2);
    raw_await_close(fd);

    fd = raw_greet();
    send_body(fd, TAG, "", 0);
    raw_await_close(fd);

    fd = raw_greet();
    raw_request(fd, TAG, OPENPMIX_GET, &get);
    raw_request(fd, TAG, OPENPMIX_GET, &get);
    raw_await_close(fd);

    fd = raw_greet();
    openpmix_header_write(header, (struct openpmix_header){0, TAG, LIMIT_REQUEST_BYTES + 1});
    CHECK_EQ(write(fd, header, sizeof header), sizeof header);
    raw_await_close(fd);
}

SCENARIO(misbehave)
{
    send_no_hello();
    send_bad_bodies();
    send_bad_frames();
    mark("done");
}

RANK_SCENARIO(stand_by)
{
    await_mark("done");
    put_string("word", "well");
    exchange();
    CHECK_STR(get_string(peer(1 - me.rank), "word"), "well");
}

Test(port, bad_bytes_harm_only_their_sender)
{
    const char *err = RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = misbehave},
                                           {.ranks = 2, .scenario = stand_by}})
                          ->err;

    CHECK_EQ(occurrences(err, "dropped job0:0"), 4);
}

SCENARIO(send_a_byte_at_a_time)
{
    struct openpmix_writer out = openpmix_writer_of(raw_dialect);
    pmix_proc_t name = raw_name();
    int fd = raw_dial();

    openpmix_hello_write(&out, &name, 0, 0);
    for (size_t i = 0; i < out.buf.size; i++)
        CHECK_EQ(write(fd, out.buf.bytes + i, 1), 1);
    buf_free(&out.buf);
    CHECK_OK(raw_answer(fd));
    finalize(fd);
}

Test(port, takes_a_hello_in_pieces)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = send_a_byte_at_a_time}});
}

/* What replies hold. */

SCENARIO(count_values_sent_ahead)
{
    size_t size = (size_t)cluster.parameter;
    char *text = memset(keep(calloc(1, size + 1)), 'x', size);
    bool looks = raw_name().rank == 3;
    int fd = raw_greet();

    raw_call(fd, OPENPMIX_JOB_DATA, &nothing);
    commit_text(fd, text);
    fence(fd, false);
    if (looks)
        CHECK_STR(ranks_in_get(fd, 4), "4");
    fence(fd, true);
    if (looks) {
        CHECK_STR(ranks_in_get(fd, 1), size < 100 ? "1 4 5 0 2" : "1 4");
        CHECK_STR(ranks_in_get(fd, 2), "2");
    }
    fence(fd, true);
    if (looks)
        CHECK_STR(ranks_in_get(fd, 0), "0"); /* nothing is new */
    fence(fd, false);
    finalize(fd);
}

Test(port, the_first_get_after_a_collecting_fence_brings_others_up_to_a_bound)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 6, .scenario = count_values_sent_ahead}},
                .parameter = 10);
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 6, .scenario = count_values_sent_ahead}},
                .parameter = LIMIT_OPENPMIX_AHEAD_BYTES * 2 / 5);
}

/* Its ranks from 2 on are on a node that has no server. */
static void describe_large_job(const struct job *job, void *list)
{
    (void)job;
    CHECK_OK(PMIx_Info_list_add(list, PMIX_NODE_MAP, "node0,far", PMIX_STRING));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_PROC_MAP, textf("0-1;2-%ld", cluster.parameter - 1),
                                PMIX_STRING));
}

static int count_key(struct openpmix_reader *in, const char *wanted)
{
    pmix_value_t value;
    int count = 0;

    for (const char *key; (key = openpmix_get_kval(in, &value));) {
        count += strcmp(key, wanted) == 0;
        PMIx_Value_destruct(&value);
    }
    CHECK_OK(in->error);
    return count;
}

/* The first key is so long that the stack does not join an amendment with it unasked. */
SCENARIO(get_amended_values)
{
    union args other = {.get = {.proc = *proc_of("job0", 1 - raw_name().rank), .key = "word"}};
    int fd = raw_greet();

    raw_call(fd, OPENPMIX_JOB_DATA, &nothing);
    commit_text(fd, textf("%4000s", "first"));
    fence(fd, true);
    for (int round = 0; round < 3; round++) {
        commit_key(fd, textf("key%d", round), "later");
        fence(fd, true);

        struct openpmix_reader reply = raw_call(fd, OPENPMIX_GET, &other);
        struct openpmix_reader blob = openpmix_open_blob(&reply);
        pmix_proc_t proc;

        openpmix_get_one(&blob, PMIX_PROC, &proc);
        CHECK_EQ(proc.rank, other.get.proc.rank);

        struct openpmix_reader again = blob;
        CHECK_EQ(count_key(&blob, "word"), 1);
        CHECK_EQ(count_key(&again, textf("key%d", round)), 1);
    }
    fence(fd, false);
    finalize(fd);
}

Test(port, a_get_has_both_old_and_new_keys_of_another_nodes_rank)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = get_amended_values}});
}

SCENARIO(count_listed_ranks)
{
    bool is_large = cluster.parameter > LIMIT_OPENPMIX_LISTED_RANKS;
    union args far = {.get = {.proc = *proc_of("job0", 1000), .key = PMIX_LOCAL_RANK}};
    int fd = raw_greet();
    struct openpmix_reader reply = raw_call(fd, OPENPMIX_JOB_DATA, &nothing);

    CHECK_STR(openpmix_get_string(&reply), "job0");
    CHECK_EQ(count_key(&reply, PMIX_PROC_BLOB), is_large ? 2 : cluster.parameter);

    reply = raw_call(fd, OPENPMIX_GET, &far);

    struct openpmix_reader blob = openpmix_open_blob(&reply);
    openpmix_get_one(&blob, PMIX_PROC, &(pmix_proc_t){0});
    CHECK_EQ(count_key(&blob, PMIX_HOSTNAME), is_large);
    finalize(fd);
}

Test(port, a_large_jobs_data_holds_only_the_local_ranks)
{
    for (long size = LIMIT_OPENPMIX_LISTED_RANKS; size <= LIMIT_OPENPMIX_LISTED_RANKS + 1; size++)
        RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = count_listed_ranks}}, .own_job_data = true,
                    .edit_job_data = describe_large_job, .parameter = size);
}

static void notify(int fd)
{
    raw_call(fd, OPENPMIX_NOTIFY,
             &(union args){.event = {.code = NEWS, .range = PMIX_RANGE_NAMESPACE}});
}

SCENARIO(register_late)
{
    union args news = {.subscription.codes = {&(pmix_status_t){NEWS}, 1}};
    int fd = raw_greet();

    if (raw_name().rank == 0)
        notify(fd);
    fence(fd, false);
    raw_call(fd, OPENPMIX_REGISTER_EVENTS, &news);
    if (raw_name().rank == 1)
        raw_frame(fd, OPENPMIX_TAG_EVENT);
    raw_request(fd, TAG + 1, OPENPMIX_DEREGISTER_EVENTS, &news);
    finalize(fd);
}

/* A frame out of its place fails the next raw_call. */
Test(port, a_kept_event_follows_the_registration_and_never_returns_to_its_sender)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = register_late}});
}

SCENARIO(greet_and_leave)
{
    int fd = raw_greet();

    fence(fd, true);
    finalize(fd);
}

Test(port, shows_in_the_trace)
{
    const char *err =
        RUN_OK("UVPMIX_TRACE=1 pmixrun -n 1 %s", scenario_command(greet_and_leave))->err;

    CHECK_CONTAINS(err, "OpenPMIx");
    CHECK_EQ(occurrences(err, " fence"), 2);
    CHECK_CONTAINS(err, PMIX_COLLECT_DATA);
}
