/* The state machine of collectives, with a kind whose rounds end only when the test says so. Each
 * step runs on the progress thread, and is followed by the tasks that it has posted. */
#include "server/collective/collective.h"

#include "support/mock_host.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RANKS = 2,
    NO_REPLY = 1 /* no status is positive */
};

static struct peer peers[RANKS];
static struct collective *collective; /* as of its last round */
static int rounds;

/* A call, and what it was told. */
struct call {
    pmix_rank_t rank;
    struct request *req;
    pmix_status_t status;
};

static struct call *calls[8]; /* by their messages' ids */
static uint32_t last_id;

static void note_reply(struct peer *peer, const struct reply *reply)
{
    (void)peer;
    calls[reply->id]->status = reply->status;
}

static bool host_cannot(void)
{
    return false;
}

static void run(struct collective *running)
{
    collective = running;
    rounds++;
}

static const struct collective_kind kind = {"test", host_cannot, run, .catches_up = true};

static pmix_status_t do_nothing(void *unused)
{
    (void)unused;
    return PMIX_SUCCESS;
}

static void step(pmix_status_t (*function)(void *), void *argument)
{
    cr_assert_eq(progress_call(function, argument), PMIX_SUCCESS);
    progress_call(do_nothing, NULL);
}

static pmix_status_t make_peers(void *unused)
{
    static const struct transport transport = {.reply = note_reply};

    (void)unused;
    for (pmix_rank_t rank = 0; rank < RANKS; rank++) {
        peers[rank] = (struct peer){.transport = &transport, .references = 1};
        peers[rank].client = job_client(jobs_find("job"), rank);
    }
    return PMIX_SUCCESS;
}

static void start(void)
{
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = RANKS}};
    pmix_proc_t proc = {"job", 0};

    cr_assert_eq(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0), PMIX_SUCCESS);
    PMIx_server_register_nspace(proc.nspace, RANKS, &size, 1, NULL, NULL);
    for (; proc.rank < RANKS; proc.rank++)
        PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL);
    step(make_peers, NULL);
}

static pmix_status_t expect_no_collective(void *unused)
{
    (void)unused;
    return collectives_next(&(size_t){0}) ? PMIX_ERR_EXISTS : PMIX_SUCCESS;
}

static void stop(void)
{
    step(expect_no_collective, NULL);
    cr_assert_eq(PMIx_server_finalize(), PMIX_SUCCESS);
}

TestSuite(collective, .init = start, .fini = stop);

static pmix_status_t join(void *argument)
{
    struct call *call = argument;
    struct request *req = calloc(1, sizeof *req);
    struct procset set;

    if (!req)
        return PMIX_ERR_NOMEM;
    req->peer = &peers[call->rank];
    req->peer->references++;
    req->holds = 1;
    req->command = CMD_FENCE;
    req->id = ++last_id;
    procset_copy(&set, &(pmix_proc_t){"job", PMIX_RANK_WILDCARD}, 1);
    calls[last_id] = call;
    call->req = req;
    call->status = NO_REPLY;

    struct collective_call *waiting = arena_alloc(&req->arena, 1, sizeof *waiting);
    pmix_status_t status = collective_join(waiting, req, &kind, "", set);
    if (status != PMIX_SUCCESS)
        request_reply(req, status);
    return PMIX_SUCCESS;
}

static pmix_status_t expire(void *call)
{
    request_reply(((struct call *)call)->req, PMIX_ERR_TIMEOUT);
    return PMIX_SUCCESS;
}

static pmix_status_t finish(void *unused)
{
    (void)unused;
    collective_finish(collective, PMIX_SUCCESS);
    return PMIX_SUCCESS;
}

static pmix_status_t confirm(void *unused)
{
    (void)unused;
    collective_confirm(collective);
    return PMIX_SUCCESS;
}

static pmix_status_t void_round(void *unused)
{
    (void)unused;
    collective_void(collective);
    return PMIX_SUCCESS;
}

Test(collective, takes_one_call_of_each_participant_for_a_round)
{
    struct call first = {0}, second = {0}, other = {.rank = 1};

    step(join, &first);
    step(join, &second);
    cr_assert_eq(rounds, 0);
    step(join, &other);
    cr_assert_eq(collective->state, COLLECTIVE_RUNNING);
    step(finish, NULL);
    cr_assert_eq(collective->state, COLLECTIVE_GATHERING);
    cr_assert_eq(first.status, PMIX_SUCCESS);
    cr_assert_eq(other.status, PMIX_SUCCESS);
    cr_assert_eq(second.status, NO_REPLY);
    step(expire, &second);
}

Test(collective, forgets_a_call_that_times_out_in_its_queue)
{
    struct call early = {0}, late = {.rank = 1};

    step(join, &early);
    step(expire, &early);
    step(join, &late);
    cr_assert_eq(rounds, 0);
    step(expire, &late);
}

Test(collective, puts_the_calls_of_a_void_round_before_later_ones)
{
    struct call impatient = {0}, first = {.rank = 1}, second = {.rank = 1};

    step(join, &impatient);
    step(join, &first);
    step(join, &second);
    step(expire, &impatient);
    cr_assert(collective->expired);
    step(confirm, NULL);
    cr_assert_eq(collective->state, COLLECTIVE_CONFIRMING);
    step(void_round, NULL);
    cr_assert_eq(collective->state, COLLECTIVE_GATHERING);
    cr_assert_eq(first.status, NO_REPLY);

    step(join, &impatient);
    cr_assert_eq(rounds, 2);
    cr_assert_not(collective->expired);
    step(finish, NULL);
    cr_assert_eq(first.status, PMIX_SUCCESS);
    cr_assert_eq(second.status, NO_REPLY);
    step(expire, &second);
}

static pmix_status_t finalize(void *argument)
{
    struct call *call = argument;

    peers[call->rank].finalized = true;
    peers[call->rank].closed = true;
    request_reply(call->req, PMIX_ERR_LOST_CONNECTION);
    return PMIX_SUCCESS;
}

Test(collective, still_counts_a_member_that_finalized_during_a_void_round)
{
    struct call leaving = {0}, staying = {.rank = 1};

    step(join, &leaving);
    step(join, &staying);
    step(finalize, &leaving);
    step(void_round, NULL);
    cr_assert_eq(rounds, 2);
    step(finish, NULL);
    cr_assert_eq(staying.status, PMIX_SUCCESS);
}

Test(collective, lets_a_member_catch_up_with_a_round_that_was_not_voided)
{
    struct call impatient = {0}, other = {.rank = 1};

    step(join, &impatient);
    step(join, &other);
    step(expire, &impatient);
    step(finish, NULL);
    step(join, &impatient);
    cr_assert_eq(impatient.status, PMIX_SUCCESS);
    cr_assert_eq(rounds, 1);
}

Test(collective, catches_up_with_a_call_that_is_queued_already)
{
    struct call impatient = {0}, next = {0}, other = {.rank = 1};

    step(join, &impatient);
    step(join, &next);
    step(join, &other);
    step(expire, &impatient);
    step(finish, NULL);
    cr_assert_eq(next.status, PMIX_SUCCESS);
}
