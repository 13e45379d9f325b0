/* Query_info. A key is answered here, or by the server.
 *
 * The results are one info for each answer, in the order of the keys, and no more: programs written
 * for OpenPMIx test their count. So the Standard's PMIX_QUERY_RESULTS is not made. */
#include "base/limits.h"
#include "client/api/attributes.h"
#include "client/core/call.h"
#include "client/tool/search.h"
#include "progress/defer.h"
#include "types/info_array.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

#define ABI_VERSION "1.0"

/* What a process answers itself, even before Init. */
static const struct {
    const char *key, *text;
} constants[] = {
    {PMIX_QUERY_STABLE_ABI_VERSION, ABI_VERSION},
    {PMIX_QUERY_PROVISIONAL_ABI_VERSION, ABI_VERSION},
};

/* One query of a call. */
struct query_part {
    char **keys;
    struct info_array qualifiers;
    struct info_array answers;
};

struct query_call {
    struct arena arena; /* owns what the request needs */
    bool has_server;
    bool needs_server;
    pmix_status_t failure; /* why the latest key that has no answer has none */
    pmix_info_cbfunc_t cbfunc;
    void *cbdata;
    size_t count;
    struct query_part parts[];
};

static bool asks_for_attributes(const struct query_part *part)
{
    return part->keys && strcmp(part->keys[0], PMIX_QUERY_ATTRIBUTE_SUPPORT) == 0;
}

static void answer_attributes(struct query_part *part)
{
    struct info_array host = part->answers;

    part->answers = (struct info_array){.error = host.error};
    attributes_describe(part->keys + 1, info_array_view(&part->qualifiers),
                        value_infos(infos_find(info_array_view(&host), part->keys[0])),
                        &part->answers);
    info_array_free(&host);
}

static bool answer_here(const struct query_call *call, struct query_part *part, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (strcmp(key, constants[i].key) == 0) {
            info_array_add(&part->answers, key, constants[i].text, PMIX_STRING);
            return true;
        }
    }
    if (strcmp(key, PMIX_QUERY_AVAIL_SERVERS) == 0) {
        search_list(info_array_view(&part->qualifiers), &part->answers);
        return true;
    }
    if (strcmp(key, UVPMIX_QUERY_LIMITS) == 0) {
        limits_describe(&part->answers);
        return true;
    }
    if (!asks_for_attributes(part))
        return false;
    /* The other keys name functions. The server is asked only for what its host has registered. */
    if (strcmp(key, PMIX_QUERY_ATTRIBUTE_SUPPORT) != 0)
        return true;
    return !call->has_server;
}

static void query_call_free(struct query_call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        info_array_free(&call->parts[i].qualifiers);
        info_array_free(&call->parts[i].answers);
    }
    arena_free(&call->arena);
    free(call);
}

/* Answers what it can, and fills `rest` with the query of the keys that are left. */
static pmix_status_t add_part(struct query_call *call, const pmix_query_t *query,
                              pmix_query_t *rest)
{
    struct query_part *part = &call->parts[call->count++];
    size_t key_count = (size_t)PMIx_Argv_count(query->keys);
    size_t left = 0;

    if (key_count > LIMIT_QUERY_KEYS)
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (key_count == 0 || (query->nqual > 0 && !query->qualifiers))
        return PMIX_ERR_BAD_PARAM;

    *rest = *query;
    rest->keys = arena_alloc(&call->arena, key_count + 1, sizeof *rest->keys);
    part->keys = arena_argv(&call->arena, query->keys);
    info_array_copy(&part->qualifiers, (struct infos){query->qualifiers, query->nqual});
    arena_fail(&call->arena, part->qualifiers.error);
    if (call->arena.error != PMIX_SUCCESS)
        return call->arena.error;

    for (size_t i = 0; i < key_count; i++) {
        if (!answer_here(call, part, part->keys[i]))
            rest->keys[left++] = part->keys[i];
    }
    if (left > 0)
        call->needs_server = true;
    return PMIX_SUCCESS;
}

static bool has_server(void)
{
    if (!self_ready())
        return false;

    struct link *link = self_link();
    bool is_there = link_can(link, LINK_SERVICES) && !link_lost(link);
    link_unref(link);
    return is_there;
}

static pmix_status_t add_parts(struct query_call *call, struct queries queries,
                               struct link_request *request)
{
    struct query_args *args = &request->args.query;
    pmix_query_t *rest = arena_alloc(&call->arena, queries.count, sizeof *rest);

    if (!rest)
        return call->arena.error;
    for (size_t i = 0; i < queries.count; i++) {
        pmix_status_t status = add_part(call, &queries.items[i], &rest[i]);

        if (status != PMIX_SUCCESS)
            return status;
        if (args->timeout_ms == 0)
            args->timeout_ms = timeout_ms(info_array_view(&call->parts[i].qualifiers));
    }
    args->queries = (struct queries){rest, queries.count};
    request->deadline_ms = reply_deadline_ms(args->timeout_ms);
    return PMIX_SUCCESS;
}

/* NULL after a failure, which the request then holds. */
static struct query_call *prepare(struct queries queries, struct link_request *request)
{
    *request = (struct link_request){.command = CMD_QUERY};
    if (!queries.items || queries.count == 0)
        request->error = PMIX_ERR_BAD_PARAM;
    else if (queries.count > LIMIT_QUERY_KEYS)
        request->error = PMIX_ERR_OUT_OF_RESOURCE;
    if (request->error != PMIX_SUCCESS)
        return NULL;

    struct query_call *call = calloc(1, sizeof *call + queries.count * sizeof *call->parts);
    if (!call) {
        request->error = PMIX_ERR_NOMEM;
        return NULL;
    }
    call->has_server = has_server();
    request->error = add_parts(call, queries, request);
    if (request->error != PMIX_SUCCESS) {
        query_call_free(call);
        return NULL;
    }
    return call;
}

/* The library and the host each list the keys that they support. */
static bool join_key_lists(struct info_array *answers, const pmix_info_t *more)
{
    pmix_value_t *list = (pmix_value_t *)infos_find(info_array_view(answers), more->key);
    const char *text = infos_string((struct infos){more, 1}, PMIX_QUERY_SUPPORTED_KEYS);

    if (!text || !list || list->type != PMIX_STRING)
        return false;

    char **keys = PMIx_Argv_split(list->data.string, ',');
    char **others = PMIx_Argv_split(text, ',');
    for (char **key = others; key && *key; key++)
        info_array_fail(answers, PMIx_Argv_append_unique_nosize(&keys, *key));
    free(list->data.string);
    list->data.string = PMIx_Argv_join(keys, ',');
    if (!list->data.string)
        info_array_fail(answers, PMIX_ERR_NOMEM);
    PMIx_Argv_free(keys);
    PMIx_Argv_free(others);
    return true;
}

static pmix_status_t read_reply(struct query_call *call, const struct link_reply *reply)
{
    struct query_answers answers = reply->results.answers;

    if (reply->status != PMIX_SUCCESS)
        return reply->status;
    for (size_t i = 0; i < answers.count; i++) {
        const struct query_answer *answer = &answers.items[i];

        if (answer->query >= call->count)
            return PMIX_ERR_UNPACK_FAILURE;
        if (answer->status != PMIX_SUCCESS)
            call->failure = answer->status;

        struct info_array *gathered = &call->parts[answer->query].answers;
        for (size_t j = 0; j < answer->infos.count; j++) {
            const pmix_info_t *info = &answer->infos.items[j];

            if (!join_key_lists(gathered, info))
                info_array_copy(gathered, (struct infos){info, 1});
        }
    }
    return PMIX_SUCCESS;
}

static void sort_answers(struct query_part *part)
{
    pmix_info_t *answers = part->answers.items;
    size_t sorted = 0;

    for (char **key = part->keys; *key; key++) {
        size_t at = sorted;

        while (at < part->answers.count && strcmp(answers[at].key, *key) != 0)
            at++;
        if (at == part->answers.count)
            continue;

        pmix_info_t found = answers[at];
        answers[at] = answers[sorted];
        answers[sorted++] = found;
    }
}

static bool is_array_of_set_names(const pmix_info_t *answer)
{
    const pmix_value_t *value = &answer->value;

    if (strcmp(answer->key, PMIX_QUERY_PSET_NAMES) != 0 || value->type != PMIX_DATA_ARRAY)
        return false;
    return value->data.darray && value->data.darray->type == PMIX_STRING;
}

/* Open MPI 5 takes the names of process sets for a comma list, and the Standard for an array. */
static void add_result(struct info_array *results, const pmix_info_t *answer)
{
    if (!is_array_of_set_names(answer)) {
        info_array_copy(results, (struct infos){answer, 1});
        return;
    }

    const pmix_data_array_t *array = answer->value.data.darray;
    char *const *names = array->array;
    const char *separator = "";
    struct buf list = {0};
    bool ok = buf_printf(&list, "%s", "");
    for (size_t i = 0; i < array->size && ok; i++) {
        if (!names[i])
            continue;
        ok = buf_printf(&list, "%s%s", separator, names[i]);
        separator = ",";
    }
    if (!ok)
        info_array_fail(results, PMIX_ERR_NOMEM);
    info_array_add(results, answer->key, list.bytes, PMIX_STRING);
    buf_free(&list);
}

/* Consumes the call. The results are empty unless the status is a success, whole or partial. */
static pmix_status_t conclude(struct query_call *call, pmix_status_t status,
                              struct info_array *results)
{
    pmix_status_t failure = call->failure;

    *results = (struct info_array){.error = status};
    for (struct query_part *part = call->parts; part < call->parts + call->count; part++) {
        if (asks_for_attributes(part))
            answer_attributes(part);
        info_array_fail(results, part->answers.error);
        sort_answers(part);
        for (size_t i = 0; i < part->answers.count; i++)
            add_result(results, &part->answers.items[i]);
    }
    if (results->count == 0) {
        if (failure != PMIX_ERR_PARTIAL_SUCCESS)
            info_array_fail(results, failure);
        info_array_fail(results, PMIX_ERR_NOT_FOUND);
    }
    query_call_free(call);

    status = results->error;
    if (status != PMIX_SUCCESS) {
        info_array_free(results);
        return status;
    }
    if (failure != PMIX_SUCCESS)
        return PMIX_ERR_PARTIAL_SUCCESS;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Query_info(pmix_query_t queries[], size_t nqueries, pmix_info_t **results,
                              size_t *nresults)
{
    struct link_request request;
    struct info_array found;
    pmix_status_t status = PMIX_SUCCESS;

    if (!results || !nresults)
        return PMIX_ERR_BAD_PARAM;
    *results = NULL;
    *nresults = 0;

    struct query_call *call = prepare((struct queries){queries, nqueries}, &request);
    if (!call)
        return request.error;
    if (call->needs_server) {
        struct link_reply reply;

        client_wait(&request, &reply);
        status = read_reply(call, &reply);
        link_reply_free(&reply);
    }
    status = conclude(call, status, &found);
    *results = found.items;
    *nresults = found.count;
    return status;
}

/* Open MPI 5.0 asks so, and gives PMIx_Value_unload a zeroed size_t for its pointer. It would take
 * the address that we allocate for the number of sets, and later overrun its heap. If the unload
 * fails, as on OpenPMIx, it keeps to its own sets. */
static bool counts_sets_like_open_mpi(const struct query_call *call)
{
    const struct query_part *part = &call->parts[0];

    if (call->count != 1 || part->keys[1] || strcmp(part->keys[0], PMIX_QUERY_NUM_PSETS) != 0)
        return false;
    return infos_flag(info_array_view(&part->qualifiers), PMIX_QUERY_REFRESH_CACHE);
}

static void call_back(struct query_call *call, pmix_status_t status)
{
    pmix_info_cbfunc_t cbfunc = call->cbfunc;
    void *cbdata = call->cbdata;
    bool is_guarded = counts_sets_like_open_mpi(call);
    const pmix_value_t *guarded = NULL;
    struct info_array results;

    status = conclude(call, status, &results);
    if (is_guarded && results.count > 0)
        guarded = &results.items[0].value;

    const pmix_value_t *outer = value_require_storage(guarded);
    client_call_infos(status, results.items, results.count, cbfunc, cbdata);
    value_require_storage(outer);
}

static void finish(const struct completion *completion, const struct link_reply *reply)
{
    call_back(completion->context, read_reply(completion->context, reply));
}

static void finish_here(void *argument)
{
    call_back(*(struct query_call **)argument, PMIX_SUCCESS);
}

pmix_status_t PMIx_Query_info_nb(pmix_query_t queries[], size_t nqueries, pmix_info_cbfunc_t cbfunc,
                                 void *cbdata)
{
    struct link_request request;

    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct query_call *call = prepare((struct queries){queries, nqueries}, &request);
    if (!call)
        return request.error;
    call->cbfunc = cbfunc;
    call->cbdata = cbdata;

    pmix_status_t status;
    if (call->needs_server)
        status = client_send(&request, (struct completion){finish, .context = call});
    else
        status = progress_defer(finish_here, &call, sizeof(struct query_call *));
    if (status != PMIX_SUCCESS)
        query_call_free(call);
    return status;
}
