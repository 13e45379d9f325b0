/* The pmixrun of the first member is a collective's root. Each of the others sends it a
 * contribution, and gets all of them, end to end, in the reply. The library sorts the members, and
 * has one call out at a time for each set, so all agree on the root and on the order of rounds. */
#include "join/rounds.h"

#include "host/upcall.h"
#include "job/job.h"
#include "join/remote_jobs.h"
#include "join/rpc.h"

#include <stdlib.h>
#include <string.h>

#define ROUND_KIND "pmix.pmixrun.kind"
#define ROUND_MEMBERS "pmix.pmixrun.members"
#define ROUND_DATA "pmix.pmixrun.data"

/* At the root. */
struct round {
    TAILQ_ENTRY(round) link;
    int64_t kind;
    pmix_proc_t *members;
    size_t member_count;
    pmix_status_t status;
    struct buffer data;
    struct upcall *own_call; /* NULL until our ranks are in */
    struct rpc_request **requests;
    size_t request_count;
};

static TAILQ_HEAD(, round) rounds = TAILQ_HEAD_INITIALIZER(rounds);

static bool in_one_session(const pmix_proc_t *a, const pmix_proc_t *b)
{
    return strncmp(a->nspace, b->nspace, strcspn(a->nspace, "@") + 1) == 0;
}

static size_t count_other_sessions(const struct round *round)
{
    size_t count = 0;

    for (size_t i = 1; i < round->member_count; i++) {
        if (!in_one_session(&round->members[i - 1], &round->members[i]))
            count++;
    }
    return count;
}

static bool has_ended(const char *nspace)
{
    const struct job *job = job_find(nspace);

    if (job)
        return job->alive == 0;
    return remote_job_state(nspace) == REMOTE_ENDED;
}

static void answer(const struct upcall *call, pmix_status_t status, const pmix_byte_object_t *data)
{
    if (call->code == ROUND_FENCE)
        upcall_answer_modex(call, status, data);
    else
        upcall_answer(call, status);
}

static void round_finish(struct round *round, pmix_status_t status)
{
    pmix_byte_object_t data = {round->data.bytes, round->data.size};

    for (size_t i = 0; i < round->request_count; i++) {
        struct infos results = {0};

        infos_add(&results, ROUND_DATA, &data, PMIX_BYTE_OBJECT);
        rpc_reply(round->requests[i], status, &results);
    }
    if (round->own_call)
        answer(round->own_call, status, &data);
    TAILQ_REMOVE(&rounds, round, link);
    buffer_free(&round->data);
    free(round->own_call);
    free(round->requests);
    free(round->members);
    free(round);
}

static void round_review(struct round *round)
{
    if (round->own_call && round->request_count == count_other_sessions(round)) {
        round_finish(round, round->status);
        return;
    }
    for (size_t i = 0; i < round->member_count; i++) {
        if (has_ended(round->members[i].nspace)) {
            round_finish(round, PMIX_ERR_PROC_TERM_WO_SYNC);
            return;
        }
    }
}

void rounds_review(void)
{
    struct round *next;

    for (struct round *round = TAILQ_FIRST(&rounds); round; round = next) {
        next = TAILQ_NEXT(round, link);
        round_review(round);
    }
}

static bool has_members(const struct round *round, const pmix_proc_t *members, size_t count)
{
    if (round->member_count != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!same_proc(&round->members[i], &members[i]))
            return false;
    }
    return true;
}

static struct round *obtain_round(int64_t kind, const pmix_proc_t *members, size_t count)
{
    struct round *round = TAILQ_FIRST(&rounds);

    while (round && (round->kind != kind || !has_members(round, members, count)))
        round = TAILQ_NEXT(round, link);
    if (round)
        return round;
    round = allocate(1, sizeof(*round));
    round->kind = kind;
    round->members = allocate(count, sizeof(*members));
    memcpy(round->members, members, count * sizeof(*members));
    round->member_count = count;
    TAILQ_INSERT_TAIL(&rounds, round, link);
    return round;
}

/* A node whose member has died says so in a directive. */
static void contribute(struct round *round, const pmix_info_t *local_status,
                       const pmix_byte_object_t *data)
{
    if (local_status && local_status->value.type == PMIX_STATUS && round->status == PMIX_SUCCESS)
        round->status = local_status->value.data.status;
    if (data)
        buffer_append(&round->data, data->bytes, data->size);
    round_review(round);
}

void on_contribute(struct rpc_request *request)
{
    const struct infos *args = &request->args;
    const pmix_data_array_t *array = info_array(infos_find(args, ROUND_MEMBERS));
    int64_t kind;

    if (!info_number(infos_find(args, ROUND_KIND), &kind) || !array || array->type != PMIX_PROC ||
        array->size == 0) {
        rpc_reply(request, PMIX_ERR_BAD_PARAM, NULL);
        return;
    }

    const pmix_proc_t *members = array->array;
    if (!job_find(members[0].nspace)) {
        rpc_reply(request, PMIX_ERR_PROC_TERM_WO_SYNC, NULL);
        return;
    }

    struct round *round = obtain_round(kind, members, array->size);

    round->requests =
        must(reallocarray(round->requests, round->request_count + 1, sizeof(struct rpc_request *)));
    round->requests[round->request_count++] = request;
    contribute(round, infos_find(args, PMIX_LOCAL_COLLECTIVE_STATUS),
               info_bytes(infos_find(args, ROUND_DATA)));
}

static void on_root_replied(pmix_status_t status, const struct infos *results, void *call)
{
    if (status == PMIX_ERR_UNREACH)
        status = PMIX_ERR_PROC_TERM_WO_SYNC;
    answer(call, status, info_bytes(infos_find(results, ROUND_DATA)));
    free(call);
}

static void send_to_root(const struct upcall *call)
{
    const pmix_info_t *local_status = upcall_info(call, PMIX_LOCAL_COLLECTIVE_STATUS);
    pmix_data_array_t members = {PMIX_PROC, call->proc_count, (pmix_proc_t *)call->procs};
    char *root = session_of_job(call->procs[0].nspace);
    struct infos args = {0};

    infos_add(&args, ROUND_KIND, &call->code, PMIX_INT);
    infos_add(&args, ROUND_MEMBERS, &members, PMIX_DATA_ARRAY);
    infos_add(&args, ROUND_DATA, &(pmix_byte_object_t){call->data, call->count}, PMIX_BYTE_OBJECT);
    if (local_status)
        infos_copy(&args, local_status);
    rpc_call(root, RPC_CONTRIBUTE, &args, 0, on_root_replied, upcall_copy(call));
    free(root);
}

static bool knows_all_members(const struct upcall *call)
{
    for (size_t i = 0; i < call->proc_count; i++) {
        const char *nspace = call->procs[i].nspace;

        if (!job_find(nspace) && remote_job_state(nspace) == REMOTE_UNKNOWN)
            return false;
    }
    return call->proc_count > 0;
}

void serve_collective(const struct upcall *call)
{
    if (!knows_all_members(call)) {
        answer(call, PMIX_ERR_NOT_FOUND, NULL);
    } else if (job_find(call->procs[0].nspace)) {
        struct round *round = obtain_round(call->code, call->procs, call->proc_count);

        round->own_call = upcall_copy(call);
        contribute(round, upcall_info(call, PMIX_LOCAL_COLLECTIVE_STATUS),
                   &(pmix_byte_object_t){call->data, call->count});
    } else {
        send_to_root(call);
    }
    free(call->data);
}
