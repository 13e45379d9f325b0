/* The query command. It goes through its queries in order. The library answers what keys it can
 * (answer.c), and the host is asked once for the rest of each query. The reply is a run of parts: a
 * query's index, a status and infos. */
#include "base/limits.h"
#include "server/core/processed.h"
#include "server/group/names.h"
#include "server/modules.h"
#include "server/query/answer.h"
#include "types/support.h"
#include "wire/msg.h"

#include <assert.h>
#include <string.h>

/* In the request's arena. It is the request's wait from first to last. */
struct query_run {
    struct wait wait;
    size_t next;        /* the index after that of the query at hand */
    pmix_query_t rest;  /* what the host is asked of that query; it owns nothing */
    pmix_proc_t member; /* whom it names by a group's rank; else without a namespace */

    struct query_answer *parts; /* with room for as many as there can be */
    size_t part_count;
    size_t part_bytes;
};

static const struct wait_ops run_ops = {0};

static handler_fn on_host_answer;

static struct infos qualifiers_of(const pmix_query_t *query)
{
    return (struct infos){query->qualifiers, query->nqual};
}

static pmix_status_t refuse_as_too_large(struct query_run *run)
{
    pmix_status_t status = PMIX_ERR_OUT_OF_RESOURCE;

    return request_refuse(run->wait.req, status, "%s", shortage_reason(status));
}

/* Copies the results into a part of the reply. */
static pmix_status_t add_part(struct query_run *run, pmix_status_t status, struct infos results)
{
    struct arena *arena = &run->wait.req->arena;

    run->part_bytes += items_size(PMIX_INFO, results.items, results.count);
    if (run->part_bytes > LIMIT_REQUEST_BYTES)
        return refuse_as_too_large(run);
    results.items = arena_copy(arena, PMIX_INFO, results.items, results.count);
    run->parts[run->part_count++] = (struct query_answer){run->next - 1, status, results};
    return arena->error;
}

/* Sets the question's process from its qualifiers. */
static pmix_status_t read_subject(struct question *question)
{
    struct infos qualifiers = question->qualifiers;
    const char *nspace = infos_string(qualifiers, PMIX_NSPACE);
    pmix_rank_t rank = (pmix_rank_t)infos_integer(qualifiers, PMIX_RANK, PMIX_RANK_WILDCARD);
    size_t count;
    const pmix_proc_t *proc = value_procs(infos_find(qualifiers, PMIX_PROCID), &count);

    question->names_job = count > 0 || nspace;
    if (count > 0) {
        if (nspace || infos_find(qualifiers, PMIX_RANK))
            return PMIX_ERR_BAD_PARAM;
        question->proc = *proc;
        return PMIX_SUCCESS;
    }
    if (!nspace)
        nspace = question->peer->proc.nspace;
    PMIx_Load_procid(&question->proc, nspace, rank);
    return PMIX_SUCCESS;
}

/* Adds a part for what the library has to say of the key, if anything. */
static pmix_status_t answer_key(struct query_run *run, struct question question, bool *for_host)
{
    struct info_array results = {0};
    pmix_status_t outcome = PMIX_ERR_NOT_FOUND;
    pmix_status_t status = PMIX_SUCCESS;

    question.results = &results;
    if (*question.key)
        outcome = answer_question(&question);
    *for_host = outcome == ASK_HOST;
    if (!*for_host)
        info_array_fail(&results, support_check("PMIx_Query_info", question.qualifiers));

    if (results.error != PMIX_SUCCESS)
        status = add_part(run, results.error, (struct infos){0});
    else if (results.count > 0)
        status = add_part(run, PMIX_SUCCESS, info_array_view(&results));
    else if (!*for_host)
        status = add_part(run, outcome, (struct infos){0});
    info_array_free(&results);
    return status;
}

/* Answers what the library can, and lists the other keys in `rest`. */
static pmix_status_t answer_query(struct query_run *run, const pmix_query_t *query)
{
    struct request *req = run->wait.req;
    struct question question = {req->peer, .qualifiers = qualifiers_of(query)};
    size_t count = (size_t)PMIx_Argv_count(query->keys);
    size_t left = 0;

    run->rest = (pmix_query_t){.keys = arena_alloc(&req->arena, count + 1, sizeof(char *))};
    if (!run->rest.keys)
        return req->arena.error;
    if (count > LIMIT_QUERY_KEYS)
        return refuse_as_too_large(run);

    pmix_status_t status = read_subject(&question);
    if (status != PMIX_SUCCESS)
        return status;
    run->member = (pmix_proc_t){0};
    if (group_resolve(req->peer, &question.proc))
        run->member = question.proc;

    for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        bool for_host;

        question.key = query->keys[i];
        status = answer_key(run, question, &for_host);
        if (for_host)
            run->rest.keys[left++] = query->keys[i];
    }
    return status;
}

static pmix_status_t add_host_part(struct query_run *run, pmix_status_t status,
                                   struct infos results)
{
    char **keys = run->rest.keys;

    if (results.count > 0)
        return add_part(run, status, results);
    /* A host that cannot list its own keys has not failed the caller, who has ours. */
    if (!keys[1] && strcmp(keys[0], PMIX_QUERY_SUPPORTED_KEYS) == 0)
        return PMIX_SUCCESS;
    if (status == PMIX_SUCCESS)
        status = PMIX_ERR_NOT_FOUND;
    return add_part(run, status, results);
}

/* The query's qualifiers, with who asks, and with the process that a group's rank stands for. */
static struct infos host_qualifiers(struct query_run *run, struct infos given)
{
    struct request *req = run->wait.req;
    pmix_proc_t *member = &run->member;
    pmix_info_t ours[4] = {
        {PMIX_USERID, .value = {PMIX_UINT32, .data.uint32 = req->peer->uid}},
        {PMIX_GRPID, .value = {PMIX_UINT32, .data.uint32 = req->peer->gid}},
    };
    size_t count = 2;

    if (member->nspace[0] && infos_find(given, PMIX_PROCID)) {
        ours[count++] = (pmix_info_t){PMIX_PROCID, .value = {PMIX_PROC, .data.proc = member}};
    } else if (member->nspace[0]) {
        pmix_value_t nspace = {PMIX_STRING, .data.string = member->nspace};
        pmix_value_t rank = {PMIX_PROC_RANK, .data.rank = member->rank};

        ours[count++] = (pmix_info_t){PMIX_NSPACE, .value = nspace};
        ours[count++] = (pmix_info_t){PMIX_RANK, .value = rank};
    }
    return arena_overlay(&req->arena, given, (struct infos){ours, count});
}

static pmix_status_t ask_host(struct query_run *run, const pmix_query_t *query)
{
    struct request *req = run->wait.req;
    struct infos qualifiers = host_qualifiers(run, qualifiers_of(query));
    pmix_query_t *rest = &run->rest;

    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    rest->qualifiers = (pmix_info_t *)qualifiers.items;
    rest->nqual = qualifiers.count;
    mark_processed(CMD_QUERY, rest->qualifiers, rest->nqual);
    return server.host.query(&req->peer->proc, rest, 1, upcall_infos,
                             request_ticket_then(req, on_host_answer));
}

/* A handler's last call. */
static pmix_status_t answer_remaining(struct query_run *run)
{
    struct request *req = run->wait.req;
    struct queries queries = req->args.query.queries;

    while (run->next < queries.count) {
        const pmix_query_t *query = &queries.items[run->next++];
        pmix_status_t status = answer_query(run, query);

        if (status != PMIX_SUCCESS)
            return status;
        if (!run->rest.keys[0])
            continue;
        if (!server.host.query)
            status = add_host_part(run, PMIX_ERR_NOT_SUPPORTED, (struct infos){0});
        else if (req->peer->read_only || infos_flag(qualifiers_of(query), PMIX_QUERY_LOCAL_ONLY))
            status = add_host_part(run, PMIX_ERR_NOT_FOUND, (struct infos){0});
        else
            return ask_host(run, query);
        if (status != PMIX_SUCCESS)
            return status;
    }
    request_results(req)->answers = (struct query_answers){run->parts, run->part_count};
    return PMIX_OPERATION_SUCCEEDED;
}

static bool requires_any(const pmix_query_t *query)
{
    for (size_t i = 0; i < query->nqual; i++) {
        if (query->qualifiers[i].flags & PMIX_INFO_REQD)
            return true;
    }
    return false;
}

/* A host may wrap its results as the Standard has the library do, and echo the qualifiers. */
static struct infos unwrap(struct infos results)
{
    const pmix_value_t *wrapped = infos_find(results, PMIX_QUERY_RESULTS);

    if (wrapped)
        results = value_infos(wrapped);
    if (results.count == 0)
        return results;

    const pmix_info_t *first = &results.items[0];
    if (strcmp(first->key, PMIX_QUERY_QUALIFIERS) == 0 && first->value.type == PMIX_DATA_ARRAY)
        return (struct infos){results.items + 1, results.count - 1};
    return results;
}

static pmix_status_t on_host_answer(struct request *req)
{
    assert(wait_of(req, &run_ops));
    struct query_run *run = CONTAINER_OF(req->wait, struct query_run, wait);
    struct infos results = unwrap(upcall_given_infos(&req->upcall));
    pmix_status_t outcome = req->upcall.status;

    /* To the Standard, a key that is not supported is one that was not found. A required qualifier
     * is another matter. */
    if (outcome == PMIX_ERR_NOT_SUPPORTED && !requires_any(&run->rest))
        outcome = PMIX_ERR_NOT_FOUND;
    if (outcome != PMIX_SUCCESS && outcome != PMIX_ERR_PARTIAL_SUCCESS)
        results.count = 0;

    pmix_status_t status = add_host_part(run, outcome, results);
    if (status != PMIX_SUCCESS)
        return status;
    return answer_remaining(run);
}

/* One for each key, and one from the host for each query. */
static size_t most_parts(struct queries queries)
{
    size_t count = queries.count;

    for (size_t i = 0; i < queries.count; i++)
        count += (size_t)PMIx_Argv_count(queries.items[i].keys);
    return count;
}

static pmix_status_t on_query(struct request *req)
{
    const struct query_args *args = &req->args.query;
    struct query_run *run = arena_alloc(&req->arena, 1, sizeof *run);

    if (!run)
        return req->arena.error;
    if (args->timeout_ms > LONGEST_TIMEOUT_MS)
        return PMIX_ERR_UNPACK_FAILURE;
    run->parts = arena_alloc(&req->arena, most_parts(args->queries), sizeof *run->parts);
    request_set_timeout(req, args->timeout_ms);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    wait_begin(&run->wait, &run_ops, req);
    return answer_remaining(run);
}

const struct module query_module = {
    .routes = ROUTES({CMD_QUERY, on_query}),
};
