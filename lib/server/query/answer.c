/* The keys that the library answers itself: those of the table below, and those of a job's data. */
#include "server/query/answer.h"

#include "server/core/access.h"
#include "server/group/answers.h"
#include "server/nspace/pset.h"
#include "server/query/attributes.h"
#include "server/query/inspect.h"
#include "server/query/waits.h"

#include <string.h>
#include <uvpmix.h>

static answer_fn supported_keys, process_id;

static const struct answer_row {
    const char *key;
    answer_fn *answer;
    bool for_read_only_tools; /* then it must check whose jobs the asker may see */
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

void answer_procs(const struct question *question, const pmix_proc_t *procs, size_t count)
{
    pmix_data_array_t array = {PMIX_PROC, count, (pmix_proc_t *)procs};

    info_array_add(question->results, question->key, &array, PMIX_DATA_ARRAY);
}

void answer_names(const struct question *question, char **names, size_t count)
{
    pmix_data_array_t array = {PMIX_STRING, count, NULL};

    if (count > 0)
        array.array = names;
    info_array_add(question->results, question->key, &array, PMIX_DATA_ARRAY);
}

/* The host is asked too, and the client joins the two lists. */
static pmix_status_t supported_keys(const struct question *question)
{
    static const char answered_by_client[] = PMIX_QUERY_STABLE_ABI_VERSION
        "," PMIX_QUERY_PROVISIONAL_ABI_VERSION "," PMIX_QUERY_AVAIL_SERVERS "," UVPMIX_QUERY_LIMITS;
    struct buf list = {0};
    bool written = buf_printf(&list, "%s", answered_by_client);

    for (size_t i = 0; i < COUNT_OF(rows) && written; i++)
        written = buf_printf(&list, ",%s", rows[i].key);
    if (written)
        info_array_add(question->results, question->key, list.bytes, PMIX_STRING);
    buf_free(&list);
    if (!written)
        return PMIX_ERR_NOMEM;
    return ASK_HOST;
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
    if (infos_flag(qualifiers, PMIX_SESSION_INFO))
        return REALM_SESSION;
    return REALM_DEFAULT;
}

static pmix_status_t from_job_data(const struct question *question)
{
    const struct job *job = jobs_find(question->proc.nspace);
    const struct local_client *client = question->peer->client;
    struct job_query query = {
        .key = question->key,
        .rank = question->proc.rank,
        .self = PMIX_RANK_UNDEF,
        .realm = realm_of(question->qualifiers),
        .hostname = infos_string(question->qualifiers, PMIX_HOSTNAME),
        .nodeid = (uint32_t)infos_integer(question->qualifiers, PMIX_NODEID, JOB_NONE),
        .app = (uint32_t)infos_integer(question->qualifiers, PMIX_APPNUM, JOB_NONE),
        .session = (uint32_t)infos_integer(question->qualifiers, PMIX_SESSION_ID, JOB_NONE),
    };
    pmix_info_t info = {0};

    if (!job || !job->data || !peer_may_see(question->peer, job))
        return ASK_HOST;
    if (client && client->job == job)
        query.self = client->rank;
    if (job_get(job->data, &query, &info.value) != PMIX_SUCCESS)
        return ASK_HOST;
    PMIx_Load_key(info.key, question->key);
    info_array_copy(question->results, (struct infos){&info, 1});
    PMIx_Info_destruct(&info);
    return PMIX_SUCCESS;
}

pmix_status_t answer_question(const struct question *question)
{
    /* Nor is the host asked about a job that is hidden from the peer. */
    if (!peer_may_name(question->peer, question->proc.nspace))
        return PMIX_ERR_NOT_FOUND;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(rows[i].key, question->key) != 0)
            continue;
        if (question->peer->read_only && !rows[i].for_read_only_tools)
            return PMIX_ERR_NO_PERMISSIONS;
        return rows[i].answer(question);
    }
    return from_job_data(question);
}

/* These keys are a job's data if its host has given them. Otherwise the server makes the value. */
static bool answer_default(const struct question *question)
{
    answer_fn *make;

    if (strcmp(question->key, PMIX_SERVER_URI) == 0)
        make = inspect_uri;
    else if (strcmp(question->key, PMIX_PSET_MEMBERS) == 0 && !question->peer->read_only)
        make = pset_members;
    else
        return false;
    if (from_job_data(question) != PMIX_SUCCESS)
        make(question);
    return question->results->count > 0;
}

/* Whether the key is one that only the server can answer, and it has done so. */
static bool answer_live(const struct question *question)
{
    if (group_fact(question) || answer_default(question))
        return true;
    if (strcmp(question->key, PMIX_PSET_NAMES) != 0 && strcmp(question->key, PMIX_GROUP_NAMES) != 0)
        return false;
    answer_question(question);
    return question->results->count > 0;
}

bool reply_live_value(struct request *req, const pmix_proc_t *proc)
{
    struct info_array results = {0};
    struct question question = {req->peer, "", .proc = *proc, .results = &results};

    question.qualifiers = req->args.get.infos;
    if (req->args.get.key)
        question.key = req->args.get.key;
    if (!answer_live(&question))
        return false;

    struct get_results *reply = &request_results(req)->get;
    arena_fail(&req->arena, results.error);
    if (arena_own(&req->arena, PMIX_INFO, results.items, results.count) && results.count)
        reply->value = &results.items[0].value;
    return true;
}
