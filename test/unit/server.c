/* What no real peer can bring about at will: the server's whole budget in use, and tasks in a given
 * order. Peers come through a door that only notes the last reply. */
#include "base/limits.h"
#include "server/collective.h"
#include "support/mock_host.h"

#include <criterion/criterion.h>
#include <unistd.h>

static pmix_status_t last_status;
static uint64_t last_fence;

static void note(struct peer *peer, struct msg *msg)
{
    (void)peer;
    last_status = msg->status;
    msg_free(msg);
}

static void close_nothing(struct peer *peer)
{
    (void)peer;
}

static struct peer *rank_of(const char *nspace)
{
    static const struct door door = {note, close_nothing};
    struct peer *peer = peer_create(&door, sizeof *peer);
    struct msg hello = {.command = CMD_HELLO, .id = 1};
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, 0);
    mock_register(nspace);
    peer->uid = getuid();
    put_hello(&hello.out, ROLE_CLIENT, &proc, (struct infos){0});
    peer_dispatch(peer, &hello);
    return peer;
}

static void on_thread(pmix_status_t (*function)(void *))
{
    cr_assert_eq(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0), PMIX_SUCCESS);
    cr_expect_eq(progress_call(function, NULL), PMIX_SUCCESS);
    cr_assert_eq(PMIx_server_finalize(), PMIX_SUCCESS);
    cr_assert_eq(server.budget.used, 0);
}

static pmix_status_t commit(struct peer *peer)
{
    static const char bulk[1 << 20];
    struct msg request = {.command = CMD_COMMIT, .id = 2};

    put_bool(&request.out, true);
    put_uint(&request.out, 1);
    put_entry(&request.out, &(struct kv_entry){PMIX_GLOBAL, "bulk", bulk, sizeof bulk});
    peer_dispatch(peer, &request);
    return last_status;
}

static pmix_status_t commit_with_and_without_room(void *unused)
{
    size_t others = LIMIT_SERVER_BYTES - (1 << 20);
    struct peer *peer = rank_of("job0");

    (void)unused;
    if (!budget_charge(&server.budget, others) || commit(peer) != PMIX_ERR_OUT_OF_RESOURCE)
        return PMIX_ERROR;
    budget_refund(&server.budget, others);
    return commit(peer);
}

Test(server, refuses_past_its_budget_and_recovers)
{
    on_thread(commit_with_and_without_room);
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
    peer_dispatch(rank_of("job0"), &request);
    PMIx_server_deregister_nspace(procs[1].nspace, NULL, NULL);
    PMIx_server_deregister_nspace(procs[0].nspace, NULL, NULL);
    return last_status;
}

Test(server, resumes_no_request_of_a_job_that_has_gone)
{
    on_thread(remove_both_jobs_of_a_connect);
}

static pmix_status_t begin_a_fence(void *unused)
{
    struct msg request = {.command = CMD_FENCE, .id = 2};

    (void)unused;
    for (int list = 0; list < 3; list++)
        put_uint(&request.out, 0);
    peer_dispatch(rank_of("job0"), &request);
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
