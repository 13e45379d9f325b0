/* Query_info. A key is answered here, or from the cache, or by the server.
 *
 * The results come in two forms, one after the other. First each answer stands at the top level, in
 * the order of the keys: existing programs look there. Then comes the Standard's PMIX_QUERY_RESULTS
 * for each query. */
#include "base/limits.h"
#include "base/map.h"
#include "base/section.h"
#include "client/api/attributes.h"
#include "client/core/call.h"
#include "client/tool/search.h"
#include "progress/progress.h"
#include "types/info_array.h"

#include <dlfcn.h>
#include <pthread.h>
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

/* Only these are cached. Any other answer may change, so it is fetched each time. */
static const char *const steady_keys[] = {
    PMIX_QUERY_SUPPORTED_KEYS, PMIX_QUERY_SPAWN_SUPPORT, PMIX_QUERY_DEBUG_SUPPORT,
    PMIX_QUERY_AUTHORIZATIONS, PMIX_QUERY_QUEUE_LIST,
};

struct part {
    char **keys;
    struct info_array qualifiers, answers;
};

struct query_call {
    struct task task;
    pmix_proc_t server;
    bool has_server;
    pmix_status_t failure; /* why the latest key that has no answer has none */
    pmix_info_cbfunc_t cbfunc;
    void *cbdata;
    size_t count;
    struct part parts[];
};

struct remembered {
    struct writer name;
    pmix_info_t answer;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map cache; /* by name */

static void remembered_free(void *value)
{
    struct remembered *remembered = value;

    if (!remembered)
        return;
    buf_free(&remembered->name.buf);
    PMIx_Info_destruct(&remembered->answer);
    free(remembered);
}

static void clear_cache(void)
{
    section_lock(&lock);
    map_free(&cache, remembered_free);
    section_unlock(&lock);
}

/* Writes what an answer depends on. False for a key that is never cached. */
static bool cache_name(struct writer *name, const struct query_call *call, const struct part *part,
                       const char *key)
{
    size_t row = 0;

    while (row < COUNT_OF(steady_keys) && strcmp(key, steady_keys[row]) != 0)
        row++;
    if (row == COUNT_OF(steady_keys) || !self_ready())
        return false;
    put_uint(name, row);
    put_item(name, PMIX_PROC, &call->server);
    for (size_t i = 0; i < part->qualifiers.count; i++) {
        const pmix_info_t *qualifier = &part->qualifiers.items[i];

        if (strcmp(qualifier->key, PMIX_QUERY_REFRESH_CACHE) != 0)
            put_item(name, PMIX_INFO, qualifier);
    }
    return name->error == PMIX_SUCCESS;
}

static bool recall(const struct query_call *call, struct part *part, const char *key)
{
    const struct remembered *found = NULL;
    struct writer name = {0};

    if (!infos_flag(info_array_view(&part->qualifiers), PMIX_QUERY_REFRESH_CACHE) &&
        cache_name(&name, call, part, key)) {
        section_lock(&lock);
        found = map_get(&cache, name.buf.bytes, name.buf.size);
        if (found)
            info_array_copy(&part->answers, (struct infos){&found->answer, 1});
        section_unlock(&lock);
    }
    buf_free(&name.buf);
    return found;
}

static void remember(const struct query_call *call, const struct part *part,
                     const pmix_info_t *answer)
{
    static struct cleanup cleanup = {.after_thread = clear_cache};
    struct remembered *fresh = calloc(1, sizeof *fresh);

    if (!fresh || !cache_name(&fresh->name, call, part, answer->key) ||
        PMIx_Info_xfer(&fresh->answer, answer) != PMIX_SUCCESS) {
        remembered_free(fresh);
        return;
    }
    self_add_cleanup(&cleanup);
    section_lock(&lock);
    remembered_free(map_remove(&cache, fresh->name.buf.bytes, fresh->name.buf.size));
    if (cache.count >= LIMIT_CACHED_ANSWERS)
        map_free(&cache, remembered_free);
    if (!map_put(&cache, fresh->name.buf.bytes, fresh->name.buf.size, fresh))
        remembered_free(fresh);
    section_unlock(&lock);
}

static bool asks_for_attributes(const struct part *part)
{
    return part->keys && strcmp(part->keys[0], PMIX_QUERY_ATTRIBUTE_SUPPORT) == 0;
}

static void answer_attributes(struct part *part)
{
    struct info_array host = part->answers;

    part->answers = (struct info_array){.error = host.error};
    attributes_describe(part->keys + 1, info_array_view(&part->qualifiers),
                        value_infos(infos_find(info_array_view(&host), part->keys[0])),
                        &part->answers);
    info_array_free(&host);
}

static bool answer_here(const struct query_call *call, struct part *part, const char *key)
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
    /* The server is asked only for what its host has registered. */
    if (asks_for_attributes(part))
        return strcmp(key, PMIX_QUERY_ATTRIBUTE_SUPPORT) != 0 || !call->has_server;
    return recall(call, part, key);
}

static void query_call_free(struct query_call *call)
{
    for (size_t i = 0; call && i < call->count; i++) {
        PMIx_Argv_free(call->parts[i].keys);
        info_array_free(&call->parts[i].qualifiers);
        info_array_free(&call->parts[i].answers);
    }
    free(call);
}

/* Answers what it can, and writes the query with the keys that are left. Returns their number. */
static size_t prepare_part(struct query_call *call, const pmix_query_t *query, struct writer *out)
{
    struct part *part = &call->parts[call->count++];
    size_t count = (size_t)PMIx_Argv_count(query->keys);
    char *left[LIMIT_QUERY_KEYS + 1];
    size_t left_count = 0;

    if (count == 0 || count > LIMIT_QUERY_KEYS || (query->nqual && !query->qualifiers)) {
        writer_fail(out, count > LIMIT_QUERY_KEYS ? PMIX_ERR_OUT_OF_RESOURCE : PMIX_ERR_BAD_PARAM);
        return 0;
    }
    part->keys = PMIx_Argv_copy(query->keys);
    info_array_copy(&part->qualifiers, (struct infos){query->qualifiers, query->nqual});
    if (!part->keys || part->qualifiers.error != PMIX_SUCCESS)
        writer_fail(out, part->keys ? part->qualifiers.error : PMIX_ERR_NOMEM);
    for (size_t i = 0; i < count; i++) {
        if (!answer_here(call, part, query->keys[i]))
            left[left_count++] = query->keys[i];
    }
    left[left_count] = NULL;
    put_item(out, PMIX_QUERY, &(pmix_query_t){left, query->qualifiers, query->nqual});
    return left_count;
}

/* The request is left empty if no key needs the server. NULL after a failure, which it holds. */
static struct query_call *prepare(const pmix_query_t queries[], size_t count, struct msg *request)
{
    bool valid = queries && count && count <= LIMIT_QUERY_KEYS;
    struct query_call *call = valid ? calloc(1, sizeof *call + count * sizeof *call->parts) : NULL;
    struct link *link = self_ready() ? self_link() : NULL;
    uint64_t timeout = 0;
    size_t left = 0;

    *request = (struct msg){.command = CMD_QUERY};
    if (!call)
        writer_fail(&request->out, valid              ? PMIX_ERR_NOMEM
                                   : queries && count ? PMIX_ERR_OUT_OF_RESOURCE
                                                      : PMIX_ERR_BAD_PARAM);
    else if ((call->has_server = link && !link_lost(link)))
        call->server = *link_server(link);
    link_unref(link);
    put_uint(&request->out, count);
    for (size_t i = 0; call && i < count && request->out.error == PMIX_SUCCESS; i++) {
        left += prepare_part(call, &queries[i], &request->out);
        if (!timeout)
            timeout = timeout_ms(info_array_view(&call->parts[i].qualifiers));
    }
    put_uint(&request->out, timeout);
    request->deadline_ms = reply_deadline_ms(timeout);
    if (request->out.error != PMIX_SUCCESS || left == 0)
        buf_free(&request->out.buf);
    if (request->out.error == PMIX_SUCCESS)
        return call;
    query_call_free(call);
    return NULL;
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

static pmix_status_t read_reply(struct query_call *call, const struct msg *reply)
{
    struct reader in = msg_reader(reply);

    while (reply->status == PMIX_SUCCESS && reader_more(&in)) {
        struct part *part = &call->parts[get_bounded(&in, call->count - 1)];
        pmix_status_t status = get_status(&in);
        size_t count;
        pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);

        if (status != PMIX_SUCCESS)
            call->failure = status;
        for (size_t i = 0; i < count; i++) {
            if (!join_key_lists(&part->answers, &infos[i]))
                info_array_copy(&part->answers, (struct infos){&infos[i], 1});
        }
        items_free(PMIX_INFO, infos, count);
    }
    for (const struct part *part = call->parts; part < call->parts + call->count; part++) {
        for (size_t i = 0; i < part->answers.count && part->answers.error == PMIX_SUCCESS; i++)
            remember(call, part, &part->answers.items[i]);
    }
    return reply->status != PMIX_SUCCESS ? reply->status : in.error;
}

static void sort_answers(struct part *part)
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

/* Open MPI 5 takes the names of process sets for a comma list, and the Standard for an array. */
static void add_at_top_level(struct info_array *results, const pmix_info_t *answer)
{
    const pmix_data_array_t *names =
        answer->value.type == PMIX_DATA_ARRAY ? answer->value.data.darray : NULL;
    struct buf list = {0};

    if (strcmp(answer->key, PMIX_QUERY_PSET_NAMES) != 0 || !names || names->type != PMIX_STRING) {
        info_array_copy(results, (struct infos){answer, 1});
        return;
    }
    for (size_t i = 0; i < names->size; i++) {
        const char *name = ((char **)names->array)[i];

        if (name && !buf_printf(&list, "%s%s", list.size ? "," : "", name))
            info_array_fail(results, PMIX_ERR_NOMEM);
    }
    info_array_add(results, answer->key, list.size ? list.bytes : "", PMIX_STRING);
    buf_free(&list);
}

static void add_standard_form(struct info_array *results, struct part *part)
{
    struct info_array nested = {0};

    if (part->qualifiers.count)
        info_array_nest(&nested, PMIX_QUERY_QUALIFIERS, &part->qualifiers);
    info_array_copy(&nested, info_array_view(&part->answers));
    info_array_nest(results, PMIX_QUERY_RESULTS, &nested);
}

/* Consumes the call. The results are empty unless the status is a success, whole or partial. */
static pmix_status_t conclude(struct query_call *call, pmix_status_t status,
                              struct info_array *results)
{
    pmix_status_t failure = call->failure;

    *results = (struct info_array){.error = status};
    for (struct part *part = call->parts; part < call->parts + call->count; part++) {
        if (asks_for_attributes(part))
            answer_attributes(part);
        info_array_fail(results, part->answers.error);
        sort_answers(part);
        for (size_t i = 0; i < part->answers.count; i++)
            add_at_top_level(results, &part->answers.items[i]);
    }
    if (results->count == 0)
        info_array_fail(results, failure != PMIX_SUCCESS && failure != PMIX_ERR_PARTIAL_SUCCESS
                                     ? failure
                                     : PMIX_ERR_NOT_FOUND);
    for (size_t i = 0; i < call->count; i++)
        add_standard_form(results, &call->parts[i]);
    query_call_free(call);

    status = results->error;
    if (status == PMIX_SUCCESS)
        return failure == PMIX_SUCCESS ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS;
    info_array_free(results);
    return status;
}

pmix_status_t PMIx_Query_info(pmix_query_t queries[], size_t nqueries, pmix_info_t **results,
                              size_t *nresults)
{
    struct msg request;
    struct info_array found;
    pmix_status_t status = PMIX_SUCCESS;

    if (!results || !nresults)
        return PMIX_ERR_BAD_PARAM;
    *results = NULL;
    *nresults = 0;

    struct query_call *call = prepare(queries, nqueries, &request);
    if (!call)
        return request.out.error;
    if (request.out.buf.size) {
        struct msg reply;

        client_wait(&request, &reply);
        status = read_reply(call, &reply);
        msg_free(&reply);
    }
    status = conclude(call, status, &found);
    *results = found.items;
    *nresults = found.count;
    return status;
}

static void call_back(struct query_call *call, pmix_status_t status)
{
    pmix_info_cbfunc_t cbfunc = call->cbfunc;
    void *cbdata = call->cbdata;
    struct info_array results;

    status = conclude(call, status, &results);
    client_call_infos(status, results.items, results.count, cbfunc, cbdata);
}

static void finish(const struct completion *completion, struct msg *reply)
{
    call_back(completion->context, read_reply(completion->context, reply));
}

static void finish_here(struct task *task)
{
    call_back(CONTAINER_OF(task, struct query_call, task), PMIX_SUCCESS);
}

/* Open MPI 5.0 takes the address of the number of process sets for the number, and overruns its
 * heap when it makes a group of one. On OpenPMIx it fails to read the number, and keeps to its own
 * sets. So it is not told. */
static bool is_open_mpi_counting_sets(const pmix_query_t *query, pmix_info_cbfunc_t cbfunc)
{
    Dl_info caller;

    return query->keys && query->keys[0] && strcmp(query->keys[0], PMIX_QUERY_NUM_PSETS) == 0 &&
           dladdr((void *)cbfunc, &caller) && caller.dli_fname &&
           strstr(caller.dli_fname, "libmpi.so.40");
}

pmix_status_t PMIx_Query_info_nb(pmix_query_t queries[], size_t nqueries, pmix_info_cbfunc_t cbfunc,
                                 void *cbdata)
{
    struct msg request;

    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct query_call *call = prepare(queries, nqueries, &request);
    if (!call)
        return request.out.error;
    call->cbfunc = cbfunc;
    call->cbdata = cbdata;
    if (nqueries == 1 && is_open_mpi_counting_sets(queries, cbfunc))
        msg_free(&request);

    pmix_status_t status = request.out.buf.size
                               ? client_send(&request, (struct completion){finish, .context = call})
                               : progress_post(&call->task, finish_here);
    if (status != PMIX_SUCCESS)
        query_call_free(call);
    return status;
}
