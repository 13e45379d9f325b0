/* What no real peer can bring about at will: a server at its limits, and tasks in a given
 * order. Peers come through a transport that only notes the last reply, and PMI ranks by a socket.
 */
#include "base/limits.h"
#include "server/collective/collective.h"
#include "server/collective/connection.h"
#include "server/core/user.h"
#include "server/pmi/job.h"
#include "server/transport/native/native.h"
#include "support/mock_host.h"
#include "support/native_peer.h"
#include "wire/conn.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uvpmix.h>

static void cap_memory_and_time(void)
{
    cr_assert_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}), 0);
    cr_assert(SANITIZED || setrlimit(RLIMIT_DATA, &(struct rlimit){128 << 20, 128 << 20}) == 0);
}

TestSuite(server, .init = cap_memory_and_time);

static pmix_status_t last_status;
static uint64_t last_fence;

static void deliver(struct peer *peer, struct msg *msg)
{
    (void)peer;
    last_status = msg->status;
    msg_free(msg);
}

static void close_nothing(struct peer *peer)
{
    (void)peer;
}

static const struct transport transport = {
    .reply = deliver_reply, .push = deliver_push, .close = close_nothing};

static struct peer *greet(enum role role, const pmix_proc_t *proc, struct infos infos)
{
    struct peer *peer = peer_create(&transport, sizeof *peer);
    struct msg hello = {.command = CMD_HELLO, .id = 1};

    peer->uid = getuid();
    put_hello(&hello.out, role, proc, infos);
    submit(peer, &hello);
    return peer;
}

static struct peer *rank_of(const char *nspace)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, 0);
    mock_register(nspace);
    return greet(ROLE_CLIENT, &proc, (struct infos){0});
}

static pmix_status_t is_refusal_after(size_t granted, size_t limit)
{
    return last_status == PMIX_ERR_OUT_OF_RESOURCE && granted == limit ? PMIX_SUCCESS : PMIX_ERROR;
}

/* With no socket, so that no tool that searches the machine comes in. */
static void start_server(void)
{
    pmix_info_t mode = {PMIX_SOCKET_MODE, .value = {PMIX_UINT32, .data.uint32 = 0700}};

    cr_assert_eq(PMIx_server_init((pmix_server_module_t *)&mock_module, &mode, 1), PMIX_SUCCESS);
    unlink(server.socket_path);
}

static void stop_server(void)
{
    cr_assert_eq(PMIx_server_finalize(), PMIX_SUCCESS);
    cr_assert_eq(server.budget.used, 0);
}

static void on_thread(pmix_status_t (*function)(void *))
{
    start_server();
    cr_expect_eq(progress_call(function, NULL), PMIX_SUCCESS);
    stop_server();
}

static pmix_status_t commit(struct peer *peer)
{
    static const char bulk[1 << 20];
    struct msg request = {.command = CMD_COMMIT, .id = 2};

    put_bool(&request.out, true);
    put_uint(&request.out, 1);
    put_entry(&request.out, &(struct kv_entry){PMIX_GLOBAL, "bulk", bulk, sizeof bulk});
    submit(peer, &request);
    return last_status;
}

static bool is_refused_near(size_t limit, struct budget *budget, struct peer *peer)
{
    size_t others = limit - (1 << 20);

    if (!budget_charge(budget, others) || commit(peer) != PMIX_ERR_OUT_OF_RESOURCE)
        return false;
    budget_refund(budget, others);
    return true;
}

static pmix_status_t commit_with_and_without_room(void *unused)
{
    struct peer *peer = rank_of("job0");

    (void)unused;
    if (!is_refused_near(LIMIT_USER_BYTES, &server.budget, peer) ||
        !is_refused_near(LIMIT_PEER_BYTES, &peer->client->budget, peer))
        return PMIX_ERROR;
    return commit(peer);
}

Test(server, refuses_past_its_budget_and_recovers)
{
    on_thread(commit_with_and_without_room);
}

static struct peer *rank_of_user(const char *nspace, uid_t uid)
{
    struct peer *peer = peer_create(&transport, sizeof *peer);
    struct msg hello = {.command = CMD_HELLO, .id = 1};
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, 0);
    mock_register(nspace);
    PMIx_server_register_client(&proc, uid, uid, NULL, NULL, NULL);
    peer->uid = uid;
    put_hello(&hello.out, ROLE_CLIENT, &proc, (struct infos){0});
    submit(peer, &hello);
    return peer;
}

static pmix_status_t commit_beside_a_greedy_user(void *unused)
{
    uid_t greedy = getuid() + 1;
    struct peer *first = rank_of_user("job0", greedy);
    struct peer *second = rank_of_user("job1", greedy + 1);
    struct budget *budget = user_budget(greedy);
    size_t rest = LIMIT_USER_BYTES - budget->used;

    (void)unused;
    if (!budget_charge(budget, rest) || commit(first) != PMIX_ERR_OUT_OF_RESOURCE)
        return PMIX_ERROR;
    rank_of_user("job2", greedy);
    if (last_status != PMIX_ERR_OUT_OF_RESOURCE)
        return PMIX_ERROR;

    pmix_status_t status = commit(second);
    budget_refund(budget, rest);
    return status;
}

Test(server, keeps_a_budget_for_each_user)
{
    on_thread(commit_beside_a_greedy_user);
}

static pmix_status_t connect_with_and_without_room(void *unused)
{
    const pmix_proc_t *parent = &rank_of("job0")->proc;
    size_t before = server.budget.used;

    (void)unused;
    server.budget.limit = before;
    connect_family(parent, "first");
    bool refused = server.budget.used == before;
    server.budget.limit = LIMIT_USER_BYTES;
    connect_family(parent, "second");
    return refused && server.budget.used > before ? PMIX_SUCCESS : PMIX_ERROR;
}

Test(server, charges_its_budget_for_connections)
{
    on_thread(connect_with_and_without_room);
}

static pmix_status_t wait_for_an_unknown_job(void *unused)
{
    struct msg request = {.command = CMD_GET, .id = 2};

    (void)unused;
    server.host.direct_modex = NULL;
    put_items(&request.out, PMIX_UINT64, NULL, 0);
    put_item(&request.out, PMIX_PROC, &(pmix_proc_t){"unborn", 0});
    put_str(&request.out, "never");
    put_uint(&request.out, GET_PATIENT);
    put_uint(&request.out, 1);
    submit(rank_of("job0"), &request);
    return server.jobs.count == 2 ? PMIX_SUCCESS : PMIX_ERROR;
}

static pmix_status_t has_only_its_job(void *unused)
{
    (void)unused;
    return server.jobs.count == 1 && server.budget.used == 0 ? PMIX_SUCCESS : PMIX_ERROR;
}

Test(server, keeps_nothing_of_a_get_that_timed_out, .timeout = 60)
{
    start_server();
    cr_assert_eq(progress_call(wait_for_an_unknown_job, NULL), PMIX_SUCCESS);
    while (progress_call(has_only_its_job, NULL) != PMIX_SUCCESS)
        usleep(1000);
    cr_assert_eq(last_status, PMIX_ERR_TIMEOUT);
    PMIx_server_finalize();
}

static pmix_status_t issue_to_too_many(void *unused)
{
    struct peer *peer = rank_of("job0");

    (void)unused;
    for (peer->gid = 0; last_status == PMIX_SUCCESS; peer->gid++) {
        struct msg request = {.command = CMD_GET_CREDENTIAL, .id = 2};

        put_items(&request.out, PMIX_INFO, NULL, 0);
        submit(peer, &request);
    }
    return is_refusal_after(peer->gid - 1, LIMIT_CREDENTIALS);
}

Test(server, refuses_credentials_past_the_limit)
{
    on_thread(issue_to_too_many);
}

static pmix_status_t admit_too_many_read_only_tools(void *unused)
{
    pmix_info_t looks = {UVPMIX_TOOL_READ_ONLY, .value = {PMIX_BOOL, .data.flag = true}};
    size_t tried = 0;

    (void)unused;
    for (; last_status == PMIX_SUCCESS; tried++)
        greet(ROLE_TOOL, &(pmix_proc_t){0}, (struct infos){&looks, 1});
    return is_refusal_after(tried - 1, LIMIT_READ_ONLY_TOOLS);
}

Test(server, refuses_read_only_tools_past_the_limit)
{
    on_thread(admit_too_many_read_only_tools);
}

static struct peer *last_peer;

static pmix_status_t fill_with_peers(void *unused)
{
    (void)unused;
    while (server.peer_count < LIMIT_CLIENTS)
        last_peer = peer_create(&transport, sizeof(struct peer));
    return PMIX_SUCCESS;
}

/* Under pmixrun a rank may speak both PMIx and PMI. */
static pmix_status_t fill_a_node(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < 2 * (size_t)LIMIT_LOCAL_RANKS; i++)
        peer_create(&transport, sizeof(struct peer));
    return server.peer_count + LIMIT_READ_ONLY_TOOLS + LIMIT_UNAUTHENTICATED_PEERS < LIMIT_CLIENTS
               ? PMIX_SUCCESS
               : PMIX_ERROR;
}

Test(server, has_room_for_the_host_and_tools_beside_a_full_node)
{
    on_thread(fill_a_node);
}

static pmix_status_t connect_one_too_many(void *unused)
{
    struct conn conn = {.frame_limit = LIMIT_HELLO_BYTES};
    struct msg refusal = {0};
    int ends[2];

    fill_with_peers(unused);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return PMIX_ERROR;
    native_peer_open(ends[0]);
    conn.fd = ends[1];
    conn_fill(&conn);
    conn_next(&conn, &refusal);
    last_status = refusal.reason && strstr(refusal.reason, "limit") ? refusal.status : PMIX_ERROR;
    msg_free(&refusal);
    conn_free(&conn);
    return is_refusal_after(server.peer_count, LIMIT_CLIENTS);
}

static pmix_status_t connect_two_too_many(void *unused)
{
    pmix_status_t status = connect_one_too_many(unused);

    return status == PMIX_SUCCESS ? connect_one_too_many(unused) : status;
}

Test(server, refuses_connections_past_the_limit_and_says_so_once, .init = cr_redirect_stderr)
{
    on_thread(connect_two_too_many);
    cr_assert_stderr_eq_str(
        "uvpmix: refusing connections: the server has its limit of connections\n");
}

static int open_pmi_channel(void)
{
    char **env = NULL;
    int fd;

    cr_assert_eq(mock_register("job0"), PMIX_SUCCESS);
    cr_assert_eq(uvpmix_server_setup_pmi(&(pmix_proc_t){"job0", 0}, &env, &fd), PMIX_SUCCESS);
    PMIx_Argv_free(env);
    return fd;
}

/* A short reply comes in one piece. */
static void expect_reply(int fd, const char *request, const char *part)
{
    char reply[256] = "";

    cr_assert_gt(send(fd, request, strlen(request), MSG_NOSIGNAL), 0);
    cr_assert_gt(recv(fd, reply, sizeof reply - 1, 0), 0);
    cr_assert(strstr(reply, part), "%s gave %s", request, reply);
}

static pmix_status_t close_last_peer(void *unused)
{
    (void)unused;
    peer_close(last_peer);
    return PMIX_SUCCESS;
}

static pmix_status_t has_room_for_one_peer(void *unused)
{
    (void)unused;
    return server.peer_count == LIMIT_CLIENTS - 1 ? PMIX_SUCCESS : PMIX_ERROR;
}

Test(server, refuses_a_pmi_init_past_the_limit_of_connections_and_recovers, .timeout = 60,
     .init = cr_redirect_stderr)
{
    start_server();

    int fd = open_pmi_channel();
    progress_call(fill_with_peers, NULL);
    expect_reply(fd, "cmd=init pmi_version=1\n", "rc=1 msg=PMIX_ERR_OUT_OF_RESOURCE\n");
    progress_call(close_last_peer, NULL);
    cr_assert_eq(progress_call(has_room_for_one_peer, NULL), PMIX_SUCCESS);
    expect_reply(fd, "cmd=init pmi_version=1\n", "rc=0");
    expect_reply(fd, "cmd=barrier_in\n", "rc=0");
    close(fd);
    stop_server();
    cr_assert_stderr_eq_str("uvpmix: PMI rank 0 of job0: refused \"init\": the server has no room "
                            "for another client\n");
}

static size_t taken;

static struct budget *attributes_budget(void)
{
    return &pmi_job_find(jobs_find("job0"))->budget;
}

static pmix_status_t fill_with_attributes(void *unused)
{
    (void)unused;
    taken = LIMIT_PEER_BYTES - attributes_budget()->used;
    return budget_charge(attributes_budget(), taken) && server.budget.used >= LIMIT_PEER_BYTES
               ? PMIX_SUCCESS
               : PMIX_ERROR;
}

static pmix_status_t make_room_for_attributes(void *unused)
{
    (void)unused;
    budget_refund(attributes_budget(), taken);
    return PMIX_SUCCESS;
}

Test(server, refuses_a_pmi_node_attribute_past_its_budget_and_recovers, .timeout = 60)
{
    static const char put[] = "35    cmd=info-putnodeattr;key=b;value=2;";
    static const char get[] = "27    cmd=info-getnodeattr;key=b;";

    start_server();

    int fd = open_pmi_channel();
    expect_reply(fd, "cmd=init pmi_version=2\n", "rc=0");
    expect_reply(fd, "35    cmd=info-putnodeattr;key=a;value=1;", "rc=0;");
    cr_assert_eq(progress_call(fill_with_attributes, NULL), PMIX_SUCCESS);
    expect_reply(fd, put, "rc=1;errmsg=PMIX_ERR_OUT_OF_RESOURCE;");
    expect_reply(fd, get, "rc=0;found=FALSE;");
    expect_reply(fd, "27    cmd=info-getnodeattr;key=a;", "value=1;");
    progress_call(make_room_for_attributes, NULL);
    expect_reply(fd, put, "rc=0;");
    expect_reply(fd, get, "value=2;");
    close(fd);
    stop_server();
}

/* The Connect waits for the other job's data. That job's end lets it go on, in a later task. */
static pmix_status_t remove_both_jobs_of_a_connect(void *unused)
{
    pmix_proc_t procs[] = {{"job0", 0}, {"job1", 0}};
    struct msg request = {.command = CMD_CONNECT, .id = 2};

    (void)unused;
    put_items(&request.out, PMIX_UINT64, NULL, 0);
    put_items(&request.out, PMIX_PROC, procs, COUNT_OF(procs));
    put_items(&request.out, PMIX_INFO, NULL, 0);
    submit(rank_of("job0"), &request);
    PMIx_server_deregister_nspace(procs[1].nspace, NULL, NULL);
    PMIx_server_deregister_nspace(procs[0].nspace, NULL, NULL);
    return last_status;
}

Test(server, resumes_no_request_of_a_job_that_has_gone)
{
    on_thread(remove_both_jobs_of_a_connect);
}

/* A peer may use an id twice. */
static pmix_status_t settle_indexed_requests(void *unused)
{
    struct peer *peer = rank_of("job0");
    struct request *first, *twin, *other;

    (void)unused;
    cr_assert_eq(request_create(peer, CMD_FENCE, 2, &first), PMIX_SUCCESS);
    cr_assert_eq(request_create(peer, CMD_FENCE, 2, &twin), PMIX_SUCCESS);
    cr_assert_eq(request_create(peer, CMD_FENCE, 3, &other), PMIX_SUCCESS);
    cr_assert(request_index(first) && request_index(twin) && request_index(other));
    request_reply(first, PMIX_ERR_TIMEOUT);
    cr_assert_eq(request_find(peer, 2), twin);
    request_reply(twin, PMIX_ERR_TIMEOUT);
    cr_assert_null(request_find(peer, 2));
    cr_assert_eq(request_find(peer, 3), other);
    return PMIX_SUCCESS;
}

Test(server, finds_an_indexed_request_until_it_is_settled)
{
    on_thread(settle_indexed_requests);
}

static pmix_status_t begin_a_fence(void *unused)
{
    struct msg request = {.command = CMD_FENCE, .id = 2};

    (void)unused;
    for (int list = 0; list < 3; list++)
        put_uint(&request.out, 0);
    submit(rank_of("job0"), &request);
    last_fence = collectives_next(&(size_t){0})->hash;
    return PMIX_SUCCESS;
}

/* By this two nodes know that their blobs are of the same fence, whatever their releases. */
Test(server, names_a_fence_as_format_1_does)
{
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        cr_skip_test("the hash is that of a little-endian machine");
    on_thread(begin_a_fence);
    cr_assert_eq(last_fence, 0xe01fd536d859a86dU);
}
