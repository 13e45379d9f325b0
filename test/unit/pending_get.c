/* The state machine of Gets, under a host whose direct modexes end only when the test says so. Each
 * step runs on the progress thread, and is followed by the tasks that it has led to. */
#include "server/modex/pending_get.h"

#include "server/core/dispatch.h"
#include "server/modex/blob.h"
#include "server/modex/job_fetch.h"

#include <criterion/criterion.h>
#include <pmix.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ASKER = 0,
    NEAR = 1,
    FAR = 2,     /* on another node */
    NO_REPLY = 1 /* no status is positive */
};

enum state {
    ENDED,
    DUE,
    UNFETCHED,
    WAITING
};

/* A request, and what it was told. */
struct call {
    pmix_rank_t rank;
    const char *key;
    struct request *req;
    pmix_status_t status;
};

static struct peer peers[FAR];
static struct call *calls[16]; /* by their messages' ids */
static uint64_t last_id;

static void *tickets[64]; /* of the direct modexes so far */
static _Atomic size_t fetches;

static pmix_status_t direct_modex(const pmix_proc_t *proc, const pmix_info_t infos[], size_t count,
                                  pmix_modex_cbfunc_t cbfunc, void *cbdata)
{
    (void)proc, (void)infos, (void)count, (void)cbfunc;
    if (fetches == COUNT_OF(tickets))
        return PMIX_ERR_OUT_OF_RESOURCE;
    tickets[fetches] = cbdata;
    fetches++;
    return PMIX_SUCCESS;
}

static void note_reply(struct peer *peer, const struct reply *reply)
{
    (void)peer;
    calls[reply->id]->status = reply->status;
}

static pmix_status_t do_nothing(void *unused)
{
    (void)unused;
    return PMIX_SUCCESS;
}

/* The longest chain of tasks is an answer, a review, a resumed request and another review. */
static void settle(void)
{
    for (int i = 0; i < 5; i++)
        progress_call(do_nothing, NULL);
}

static void step(pmix_status_t (*function)(void *), void *argument)
{
    cr_assert_eq(progress_call(function, argument), PMIX_SUCCESS);
    settle();
}

static pmix_status_t make_peers(void *unused)
{
    static const struct transport transport = {.reply = note_reply};

    (void)unused;
    for (pmix_rank_t rank = 0; rank < FAR; rank++) {
        peers[rank] = (struct peer){
            .transport = &transport,
            .role = ROLE_CLIENT,
            .proc = {"job", rank},
            .uid = getuid(),
            .client = job_client(jobs_find("job"), rank),
            .budget.limit = SIZE_MAX,
            .references = 1,
        };
    }
    return PMIX_SUCCESS;
}

static void start(void)
{
    pmix_server_module_t module = {.direct_modex = direct_modex};
    pmix_info_t infos[] = {
        {PMIX_PROC_MAP, .value = {PMIX_STRING, .data.string = "0,1;2"}},
        {PMIX_LOCAL_PEERS, .value = {PMIX_STRING, .data.string = "0,1"}},
    };
    pmix_proc_t proc = {"job", 0};

    cr_assert_eq(PMIx_server_init(&module, NULL, 0), PMIX_SUCCESS);
    cr_assert_eq(PMIx_server_register_nspace(proc.nspace, FAR, infos, COUNT_OF(infos), NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED);
    for (; proc.rank < FAR; proc.rank++)
        PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL);
    step(make_peers, NULL);
}

static pmix_status_t expect_nothing_awaited(void *unused)
{
    size_t cursor = 0;

    (void)unused;
    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (job->awaited.count > 0)
            return PMIX_ERR_EXISTS;
    }
    return PMIX_SUCCESS;
}

static void stop(void)
{
    step(expect_nothing_awaited, NULL);
    cr_assert_eq(peers[ASKER].references, 1, "a request is left");
    cr_assert_eq(PMIx_server_finalize(), PMIX_SUCCESS);
}

TestSuite(pending_get, .init = start, .fini = stop);

static struct request *begin(struct call *call, pmix_rank_t sender, enum command command)
{
    calls[++last_id] = call;
    call->status = NO_REPLY;
    call->req = dispatch_begin(&peers[sender], command, last_id);
    return call->req;
}

/* It is patient, so that no grace runs out on a slow machine. */
static pmix_status_t get(void *argument)
{
    struct call *call = argument;
    struct request *req = begin(call, ASKER, CMD_GET);

    req->args.get =
        (struct get_args){.proc = {"job", call->rank}, .key = call->key, .flags = GET_PATIENT};
    dispatch_run(req);
    return PMIX_SUCCESS;
}

static void commit_part(struct call *call, bool last)
{
    struct kv_entry entry = {PMIX_GLOBAL, call->key, "v", 1};
    struct request *req = begin(call, NEAR, CMD_COMMIT);

    req->args.commit = (struct commit_args){last, {&entry, 1}};
    dispatch_run(req);
}

static pmix_status_t commit(void *key)
{
    struct call call = {.key = key};

    commit_part(&call, true);
    return call.status;
}

static pmix_status_t commit_first_part(void *key)
{
    struct call call = {.key = key};

    commit_part(&call, false);
    return call.status;
}

static pmix_status_t expire(void *call)
{
    request_reply(((struct call *)call)->req, PMIX_ERR_TIMEOUT);
    return PMIX_SUCCESS;
}

static bool has_call(const struct list *gets, const struct call *call)
{
    struct list_walk walk = LIST_WALK(gets, struct pending_get, state_node);

    for (const struct pending_get *pending; (pending = list_walk_next(&walk));) {
        if (pending->req == call->req)
            return true;
    }
    return false;
}

static pmix_status_t find_state(void *argument)
{
    const struct call *call = argument;

    if (call->status != NO_REPLY)
        return ENDED;

    const struct awaited_rank *rank = awaited_rank_find(jobs_find("job"), call->rank);
    if (has_call(&rank->unfetched, call))
        return UNFETCHED;
    if (has_call(&rank->waiting, call))
        return WAITING;
    return DUE;
}

static enum state state_of(struct call *call)
{
    return (enum state)progress_call(find_state, call);
}

static void free_bytes(void *bytes)
{
    free(bytes);
}

/* Answers a direct modex with a commit of the far rank that holds one key. */
static void answer(size_t fetch, uint64_t version, const char *key)
{
    struct writer entries = {0};
    struct writer blob = {0};

    put_entry(&entries, &(struct kv_entry){PMIX_GLOBAL, key, "v", 1});
    blob_begin(&blob, (struct blob_header){.node = server.id + 1});
    blob_put_nspace(&blob, "job");
    blob_put_record(&blob,
                    &(struct kv_record){FAR, version, entries.buf.bytes, .size = entries.buf.size});
    blob_end(&blob);
    buf_free(&entries.buf);
    upcall_modex(PMIX_SUCCESS, blob.buf.bytes, blob.buf.size, tickets[fetch], free_bytes,
                 blob.buf.bytes);
    settle();
}

static void fail(size_t fetch, pmix_status_t status)
{
    upcall_modex(status, NULL, 0, tickets[fetch], NULL, NULL);
    settle();
}

static void await_fetches(size_t count)
{
    while (fetches < count)
        usleep(1000);
    settle();
}

Test(pending_get, waits_for_its_own_key)
{
    struct call call = {NEAR, .key = "wanted"};

    step(get, &call);
    cr_assert_eq(state_of(&call), WAITING);
    step(commit, "other");
    cr_assert_eq(state_of(&call), WAITING);
    step(commit, "wanted");
    cr_assert_eq(call.status, PMIX_SUCCESS);
    cr_assert_eq(fetches, 0);
}

Test(pending_get, waits_for_the_end_of_a_commit_in_parts)
{
    struct call call = {NEAR, .key = "wanted"};

    step(commit, "earlier");
    step(commit_first_part, "wanted");
    step(get, &call);
    cr_assert_eq(state_of(&call), WAITING);
    step(commit, "last");
    cr_assert_eq(call.status, PMIX_SUCCESS);
}

Test(pending_get, of_any_rank_is_woken_by_a_commit)
{
    struct call call = {PMIX_RANK_UNDEF, .key = "wanted"};

    step(commit, "earlier");
    step(get, &call);
    cr_assert_eq(state_of(&call), WAITING);
    step(commit, "wanted");
    cr_assert_eq(call.status, PMIX_SUCCESS);
}

Test(pending_get, is_answered_when_its_rank_goes)
{
    struct call call = {NEAR, .key = "wanted"};

    step(get, &call);
    PMIx_server_deregister_client(&(pmix_proc_t){"job", NEAR}, NULL, NULL);
    settle();
    cr_assert_eq(call.status, PMIX_SUCCESS);
}

Test(pending_get, shares_a_direct_modex_that_outlives_the_first_asker)
{
    struct call first = {FAR, .key = "wanted"};
    struct call second = first;

    step(get, &first);
    step(get, &second);
    cr_assert_eq(state_of(&first), UNFETCHED);
    cr_assert_eq(state_of(&second), UNFETCHED);
    step(expire, &first);
    answer(0, 1, "wanted");
    cr_assert_eq(first.status, PMIX_ERR_TIMEOUT);
    cr_assert_eq(second.status, PMIX_SUCCESS);
    cr_assert_eq(fetches, 1);
}

Test(pending_get, asks_again_while_the_key_is_missing, .timeout = 60)
{
    struct call call = {FAR, .key = "wanted"};

    step(get, &call);
    answer(0, 1, "other");
    await_fetches(2);
    cr_assert_eq(state_of(&call), WAITING);
    answer(1, 2, "wanted");
    cr_assert_eq(call.status, PMIX_SUCCESS);
}

Test(pending_get, is_not_failed_by_a_direct_modex_that_began_before_it, .timeout = 60)
{
    struct call early = {FAR, .key = "wanted"};
    struct call late = early;

    step(get, &early);
    step(get, &late);
    fail(0, PMIX_ERR_UNREACH);
    cr_assert_eq(early.status, PMIX_ERR_UNREACH);
    await_fetches(2);
    cr_assert_eq(state_of(&late), UNFETCHED);
    fail(1, PMIX_ERROR);
    cr_assert_eq(late.status, PMIX_ERR_NOT_FOUND);
}

Test(pending_get, ends_with_its_job_while_the_host_has_its_direct_modex)
{
    struct call call = {FAR, .key = "wanted"};

    step(get, &call);
    PMIx_server_deregister_nspace((pmix_nspace_t){"job"}, NULL, NULL);
    settle();
    cr_assert_eq(call.status, PMIX_ERR_NOT_FOUND);
    answer(0, 1, "wanted");
}

static pmix_status_t after_fetch(struct job_fetch *fetch)
{
    if (fetch->wait.req->wait)
        return PMIX_ERROR;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t begin_job_fetch(struct request *req)
{
    static pmix_proc_t procs[] = {{"a", 0}, {"a", 1}, {"b", 0}, {"job", 0}};
    static struct job_fetch fetch;

    return job_fetch_begin(&fetch, req, (struct procset){procs, COUNT_OF(procs)}, after_fetch);
}

static pmix_status_t fetch_jobs(void *call)
{
    request_run(begin(call, ASKER, CMD_CONNECT), begin_job_fetch);
    return PMIX_SUCCESS;
}

Test(pending_get, fetches_each_missing_job_once_whatever_comes_of_it)
{
    struct call call = {0};

    step(fetch_jobs, &call);
    cr_assert_eq(fetches, 1);
    fail(0, PMIX_ERR_UNREACH);
    cr_assert_eq(fetches, 2);
    cr_assert_eq(call.status, NO_REPLY);
    fail(1, PMIX_ERR_UNREACH);
    cr_assert_eq(fetches, 2);
    cr_assert_eq(call.status, PMIX_SUCCESS);
}

Test(pending_get, fetches_no_further_job_for_a_request_that_has_timed_out)
{
    struct call call = {0};

    step(fetch_jobs, &call);
    step(expire, &call);
    fail(0, PMIX_ERR_UNREACH);
    cr_assert_eq(fetches, 1);
    cr_assert_eq(call.status, PMIX_ERR_TIMEOUT);
}
