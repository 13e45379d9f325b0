/* Queries. Each key is answered by the table below, or from a job's data, or else by the host,
 * which is asked once for each query. The reply is a run of parts: a query's index, a status and
 * infos. */
#include "server/query/query.h"

#include "base/limits.h"
#include "server/core/access.h"
#include "server/core/processed.h"
#include "server/group/group.h"
#include "server/modex/modex.h"
#include "server/modules.h"
#include "server/nspace/pset.h"
#include "server/query/inspect.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

static handler_fn on_answer;
static answer_fn supported_keys, process_id;

static const struct row {
    const char *key;
    answer_fn *answer;
    bool for_guests; /* then it must check peer_may_see */
} rows[] = {
    {PMIX_QUERY_SUPPORTED_KEYS, supported_keys, true},
    {PMIX_PROC_PID, process_id, true},
    {PMIX_SERVER_URI, inspect_uri, true},
    {PMIX_QUERY_ATTRIBUTE_SUPPORT, inspect_attributes, true},
    {UVPMIX_QUERY_JOBS, inspect_jobs, true},
    {UVPMIX_QUERY_RANKS, inspect_ranks, true},
    {UVPMIX_QUERY_WAITING, inspect_waiting, true},
    {PMIX_QUERY_NUM_PSETS, pset_count, false},
    {PMIX_QUERY_PSET_NAMES, pset_names, false},
    {PMIX_QUERY_PSET_MEMBERSHIP, pset_membership, false},
    {PMIX_PSET_NAMES, psets_of_proc, false},
    {PMIX_QUERY_NUM_GROUPS, group_count, false},
    {PMIX_QUERY_GROUP_NAMES, group_names, false},
    {PMIX_QUERY_GROUP_MEMBERSHIP, group_membership, false},
    {PMIX_GROUP_NAMES, groups_of_proc, false},
};

struct inquiry {
    const pmix_query_t *queries;
    size_t count, next;
    struct query_answer *answers;
    size_t answer_count;
    size_t answer_bytes;
    pmix_query_t rest;  /* what the host is asked of the query at hand; it owns nothing */
    pmix_proc_t member; /* whom it names by a group's rank; else without a namespace */
};

void answer_procs(const struct question *question, const pmix_proc_t *procs, size_t count)
{
    pmix_data_array_t array = {PMIX_PROC, count, (pmix_proc_t *)procs};

    info_array_add(question->results, question->key, &array, PMIX_DATA_ARRAY);
}

void answer_names(const struct question *question, char **names, size_t count)
{
    pmix_data_array_t array = {PMIX_STRING, count, count ? names : NULL};

    info_array_add(question->results, question->key, &array, PMIX_DATA_ARRAY);
}

/* The host is asked too, and the client joins the two lists. */
static pmix_status_t supported_keys(const struct question *question)
{
    struct buf list = {0};
    bool written = buf_printf(&list, "%s",
                              PMIX_QUERY_STABLE_ABI_VERSION "," PMIX_QUERY_PROVISIONAL_ABI_VERSION
                                                            "," PMIX_QUERY_AVAIL_SERVERS
                                                            "," UVPMIX_QUERY_LIMITS);

    for (size_t i = 0; i < COUNT_OF(rows) && written; i++)
        written = buf_printf(&list, ",%s", rows[i].key);
    if (written)
        info_array_add(question->results, question->key, list.bytes, PMIX_STRING);
    buf_free(&list);
    return written ? ASK_HOST : PMIX_ERR_NOMEM;
}

static pmix_status_t process_id(const struct question *question)
{
    const struct local_client *client = local_client_find(&question->proc);

    if (!client || !client->pid || !peer_may_see(question->peer, client->job))
        return ASK_HOST;
    info_array_add(question->results, question->key, &client->pid, PMIX_PID);
    return PMIX_SUCCESS;
}

static enum job_realm realm_of(struct infos qualifiers)
{
    if (infos_flag(qualifiers, PMIX_NODE_INFO))
        return REALM_NODE;
    if (infos_flag(qualifiers, PMIX_APP_INFO))
        return REALM_APP;
    if (infos_flag(qualifiers, PMIX_JOB_INFO))
        return REALM_JOB;
    return infos_flag(qualifiers, PMIX_SESSION_INFO) ? REALM_SESSION : REALM_DEFAULT;
}

static pmix_status_t from_job_data(const struct question *question)
{
    const struct job *job = jobs_find(question->proc.nspace);
    const struct local_client *client = question->peer->client;
    struct job_query query = {
        .key = question->key,
        .rank = question->proc.rank,
        .self = client && client->job == job ? client->rank : PMIX_RANK_UNDEF,
        .realm = realm_of(question->qualifiers),
        .hostname = infos_string(question->qualifiers, PMIX_HOSTNAME),
        .nodeid = (uint32_t)infos_integer(question->qualifiers, PMIX_NODEID, JOB_NONE),
        .app = (uint32_t)infos_integer(question->qualifiers, PMIX_APPNUM, JOB_NONE),
        .session = (uint32_t)infos_integer(question->qualifiers, PMIX_SESSION_ID, JOB_NONE),
    };
    pmix_info_t info = {0};

    if (!job || !job->data || !peer_may_see(question->peer, job) ||
        job_get(job->data, &query, &info.value) != PMIX_SUCCESS)
        return ASK_HOST;
    PMIx_Load_key(info.key, question->key);
    info_array_copy(question->results, (struct infos){&info, 1});
    PMIx_Info_destruct(&info);
    return PMIX_SUCCESS;
}

static pmix_status_t answer(const struct question *question)
{
    /* Nor is the host asked about a job that is hidden from the peer. */
    if (!peer_may_name(question->peer, question->proc.nspace))
        return PMIX_ERR_NOT_FOUND;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (strcmp(row->key, question->key) == 0)
            return question->peer->read_only && !row->for_guests ? PMIX_ERR_NO_PERMISSIONS
                                                                 : row->answer(question);
    }
    return from_job_data(question);
}

bool reply_live_value(struct request *req, const pmix_proc_t *proc)
{
    struct info_array results = {0};
    const char *key = req->args.get.key;
    struct question question = {req->peer, key ? key : "", .proc = *proc, .results = &results};
    bool is_group = group_fact(&question);

    if (!is_group &&
        (strcmp(question.key, PMIX_PSET_NAMES) == 0 || strcmp(question.key, PMIX_GROUP_NAMES) == 0))
        answer(&question);
    if (!is_group && !results.count)
        return false;

    struct get_results *reply = &request_results(req)->get;
    arena_fail(&req->arena, results.error);
    if (arena_own(&req->arena, PMIX_INFO, results.items, results.count) && results.count)
        reply->value = &results.items[0].value;
    return true;
}

static pmix_status_t read_subject(struct question *question, pmix_proc_t *member)
{
    struct infos qualifiers = question->qualifiers;
    const char *nspace = infos_string(qualifiers, PMIX_NSPACE);
    size_t count;
    const pmix_proc_t *proc = value_procs(infos_find(qualifiers, PMIX_PROCID), &count);

    if (count && (nspace || infos_find(qualifiers, PMIX_RANK)))
        return PMIX_ERR_BAD_PARAM;
    question->names_job = count || nspace;
    PMIx_Load_procid(&question->proc, nspace ? nspace : question->peer->proc.nspace,
                     (pmix_rank_t)infos_integer(qualifiers, PMIX_RANK, PMIX_RANK_WILDCARD));
    if (count)
        question->proc = *proc;
    *member = group_resolve(question->peer, &question->proc) ? question->proc : (pmix_proc_t){0};
    return PMIX_SUCCESS;
}

static void put_part(struct request *req, pmix_status_t status, struct infos results)
{
    struct inquiry *inquiry = req->state;

    inquiry->answer_bytes += items_size(PMIX_INFO, results.items, results.count);
    if (inquiry->answer_bytes > LIMIT_REQUEST_BYTES)
        arena_fail(&req->arena, PMIX_ERR_OUT_OF_RESOURCE);
    results.items = arena_copy(&req->arena, PMIX_INFO, results.items, results.count);
    inquiry->answers[inquiry->answer_count++] =
        (struct query_answer){inquiry->next - 1, status, results};
}

/* Answers what the library can, and lists the other keys in `rest`. */
static void answer_query(struct request *req, const pmix_query_t *query)
{
    struct inquiry *inquiry = req->state;
    pmix_query_t *rest = &inquiry->rest;
    struct question question = {req->peer, .qualifiers = {query->qualifiers, query->nqual}};
    size_t count = (size_t)PMIx_Argv_count(query->keys);
    size_t left = 0;

    *rest = (pmix_query_t){.keys = arena_alloc(&req->arena, count + 1, sizeof(char *))};
    if (req->arena.error == PMIX_SUCCESS)
        req->arena.error = count > LIMIT_QUERY_KEYS ? PMIX_ERR_OUT_OF_RESOURCE
                                                    : read_subject(&question, &inquiry->member);
    for (size_t i = 0; i < count && req->arena.error == PMIX_SUCCESS; i++) {
        struct info_array results = {0};

        question.key = query->keys[i];
        question.results = &results;
        pmix_status_t status = *question.key ? answer(&question) : PMIX_ERR_NOT_FOUND;
        if (status == ASK_HOST)
            rest->keys[left++] = query->keys[i];
        else
            info_array_fail(&results, support_check("PMIx_Query_info", question.qualifiers));
        if (results.error != PMIX_SUCCESS)
            put_part(req, results.error, (struct infos){0});
        else if (status != ASK_HOST || results.count)
            put_part(req, results.count ? PMIX_SUCCESS : status, info_array_view(&results));
        info_array_free(&results);
    }
}

/* A host that cannot list its own keys has not failed the caller, who has ours. */
static void put_host_part(struct request *req, pmix_status_t status, struct infos results)
{
    char **keys = ((const struct inquiry *)req->state)->rest.keys;

    if (results.count || keys[1] || strcmp(keys[0], PMIX_QUERY_SUPPORTED_KEYS) != 0)
        put_part(req, status == PMIX_SUCCESS && !results.count ? PMIX_ERR_NOT_FOUND : status,
                 results);
}

static pmix_status_t ask_host(struct request *req, const pmix_query_t *query)
{
    struct inquiry *inquiry = req->state;
    pmix_query_t *rest = &inquiry->rest;
    pmix_proc_t *member = &inquiry->member;
    struct infos qualifiers = {query->qualifiers, query->nqual};
    pmix_info_t ours[] = {
        {PMIX_USERID, .value = {PMIX_UINT32, .data.uint32 = req->peer->uid}},
        {PMIX_GRPID, .value = {PMIX_UINT32, .data.uint32 = req->peer->gid}},
        {PMIX_NSPACE, .value = {PMIX_STRING, .data.string = member->nspace}},
        {PMIX_RANK, .value = {PMIX_PROC_RANK, .data.rank = member->rank}},
    };
    size_t count = member->nspace[0] ? 4 : 2;

    if (member->nspace[0] && infos_find(qualifiers, PMIX_PROCID)) {
        ours[2] = (pmix_info_t){PMIX_PROCID, .value = {PMIX_PROC, .data.proc = member}};
        count = 3;
    }
    qualifiers = arena_overlay(&req->arena, qualifiers, (struct infos){ours, count});
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    rest->qualifiers = (pmix_info_t *)qualifiers.items;
    rest->nqual = qualifiers.count;
    mark_processed(CMD_QUERY, rest->qualifiers, rest->nqual);
    return server.host.query(&req->peer->proc, rest, 1, upcall_infos,
                             request_ticket_then(req, on_answer));
}

static pmix_status_t answer_remaining(struct request *req)
{
    struct inquiry *inquiry = req->state;

    while (inquiry->next < inquiry->count && req->arena.error == PMIX_SUCCESS) {
        const pmix_query_t *query = &inquiry->queries[inquiry->next++];

        answer_query(req, query);
        if (req->arena.error != PMIX_SUCCESS || !inquiry->rest.keys[0])
            continue;
        if (server.host.query && !req->peer->read_only &&
            !infos_flag((struct infos){query->qualifiers, query->nqual}, PMIX_QUERY_LOCAL_ONLY))
            return ask_host(req, query);
        put_host_part(req, server.host.query ? PMIX_ERR_NOT_FOUND : PMIX_ERR_NOT_SUPPORTED,
                      (struct infos){0});
    }
    request_results(req)->answers = (struct query_answers){inquiry->answers, inquiry->answer_count};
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

static pmix_status_t on_answer(struct request *req)
{
    pmix_status_t status = req->upcall.status;
    struct infos results = upcall_given_infos(&req->upcall);

    if (infos_find(results, PMIX_QUERY_RESULTS))
        results = value_infos(infos_find(results, PMIX_QUERY_RESULTS));
    if (results.count && strcmp(results.items[0].key, PMIX_QUERY_QUALIFIERS) == 0 &&
        results.items[0].value.type == PMIX_DATA_ARRAY)
        results = (struct infos){results.items + 1, results.count - 1};
    /* To the Standard, a key that is not supported is one that was not found. A required qualifier
     * is another matter. */
    if (status == PMIX_ERR_NOT_SUPPORTED && !requires_any(&((struct inquiry *)req->state)->rest))
        status = PMIX_ERR_NOT_FOUND;
    if (status != PMIX_SUCCESS && status != PMIX_ERR_PARTIAL_SUCCESS)
        results.count = 0;
    put_host_part(req, status, results);
    return answer_remaining(req);
}

static pmix_status_t on_query(struct request *req)
{
    struct inquiry *inquiry = arena_alloc(&req->arena, 1, sizeof *inquiry);

    if (!inquiry)
        return req->arena.error;
    if (req->args.query.timeout_ms > LONGEST_TIMEOUT_MS)
        return PMIX_ERR_UNPACK_FAILURE;
    inquiry->queries = req->args.query.queries.items;
    inquiry->count = req->args.query.queries.count;

    size_t most_answers = inquiry->count; /* one from the host for each, and one for each key */
    for (size_t i = 0; i < inquiry->count; i++)
        most_answers += (size_t)PMIx_Argv_count(inquiry->queries[i].keys);
    inquiry->answers = arena_alloc(&req->arena, most_answers, sizeof *inquiry->answers);
    request_set_timeout(req, req->args.query.timeout_ms);
    req->state = inquiry;
    return answer_remaining(req);
}

const struct module query_module = {
    .routes = ROUTES({CMD_QUERY, on_query}),
};
