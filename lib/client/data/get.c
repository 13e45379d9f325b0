/* Get. What the cache can answer never leaves the caller's thread. For the rest, the server brings
 * the cache up to date, and we look again.
 *
 * Only our own job is sure to be the one in the cache. Another may have been dropped from it, or
 * may have ended and left its name to a new one. So a Get of another job asks the server, which
 * sends nothing that we have already, unless the job's generation shows that nothing has changed.
 */
#include "client/data/get.h"

#include "client/core/call.h"
#include "client/data/cache.h"
#include "client/data/loan.h"
#include "client/data/own_keys.h"
#include "progress/defer.h"
#include "runtime/membership.h"
#include "store/qualified.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

/* Flags that stay in the client, above those of the wire. */
enum {
    GET_WIRE_FLAGS = GET_IMMEDIATE | GET_REFRESH | GET_PATIENT,
    GET_OPTIONAL = 1 << 8,
    GET_STATIC = 1 << 9,
    GET_LENT = 1 << 10,
    GET_LIVE = 1 << 11, /* only the server knows */
    GET_OTHER_JOB = 1 << 12,
};

/* Room for what a Get looks up in place of the caller's names. */
struct get_aliases {
    pmix_proc_t proc;
    pmix_key_t key;
};

struct get_call {
    struct cache_query lookup;
    unsigned flags;
    uint64_t timeout_ms;
    uint64_t generation;     /* another job's at the server as the Get began, or 0 */
    struct infos directives; /* the caller's, so only until the call returns */
};

static const struct {
    char key[24];
    unsigned flag;
    enum job_realm realm;
} switches[] = {
    {PMIX_OPTIONAL, GET_OPTIONAL, REALM_DEFAULT},
    {PMIX_IMMEDIATE, GET_IMMEDIATE, REALM_DEFAULT},
    {PMIX_GET_REFRESH_CACHE, GET_REFRESH, REALM_DEFAULT},
    {PMIX_GET_STATIC_VALUES, GET_STATIC, REALM_DEFAULT},
    {PMIX_GET_POINTER_VALUES, GET_LENT, REALM_DEFAULT},
    {PMIX_SESSION_INFO, 0, REALM_SESSION},
    {PMIX_JOB_INFO, 0, REALM_JOB},
    {PMIX_APP_INFO, 0, REALM_APP},
    {PMIX_NODE_INFO, 0, REALM_NODE},
};

static bool read_switch(struct get_call *get, const pmix_info_t *info)
{
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (strcmp(info->key, switches[i].key) != 0)
            continue;
        if (PMIx_Info_true(info) == PMIX_BOOL_TRUE) {
            get->flags |= switches[i].flag;
            if (switches[i].realm != REALM_DEFAULT)
                get->lookup.query.realm = switches[i].realm;
        }
        return true;
    }
    return false;
}

static void read_qualifiers(struct get_call *get, struct infos directives)
{
    struct job_query *query = &get->lookup.query;

    query->hostname = infos_string(directives, PMIX_HOSTNAME);
    query->nodeid = (uint32_t)infos_integer(directives, PMIX_NODEID, JOB_NONE);
    query->app = (uint32_t)infos_integer(directives, PMIX_APPNUM, JOB_NONE);
    query->session = (uint32_t)infos_integer(directives, PMIX_SESSION_ID, JOB_NONE);
    get->lookup.scope = (pmix_scope_t)infos_integer(directives, PMIX_DATA_SCOPE, PMIX_SCOPE_UNDEF);
    get->timeout_ms = timeout_ms(directives);
    if (infos_find(directives, PMIX_TIMEOUT) || infos_find(directives, PMIX_WAIT))
        get->flags |= GET_PATIENT;
}

static pmix_status_t read_directives(struct get_call *get, struct infos directives,
                                     struct get_aliases *aliases)
{
    struct job_query *query = &get->lookup.query;
    bool has_qualifiers = false;
    pmix_status_t status = support_check("PMIx_Get", directives);

    if (status != PMIX_SUCCESS)
        return status;
    get->directives = directives;
    for (size_t i = 0; i < directives.count; i++) {
        if (!read_switch(get, &directives.items[i]))
            has_qualifiers = true;
    }
    if (!has_qualifiers)
        return PMIX_SUCCESS;
    read_qualifiers(get, directives);
    if (!query->key)
        return PMIX_SUCCESS;

    status = qualified_key(aliases->key, query->key, directives, true);
    if (status == PMIX_ERR_NOT_FOUND) /* none is marked as a qualifier of the value */
        return PMIX_SUCCESS;
    if (status == PMIX_SUCCESS)
        query->key = aliases->key;
    return status;
}

/* Every Get asks this, and comparing sizes first spares it two calls. */
static bool is_live(const char *key, size_t size)
{
    return (size == sizeof PMIX_GROUP_NAMES && memcmp(key, PMIX_GROUP_NAMES, size) == 0) ||
           (size == sizeof PMIX_PSET_NAMES && memcmp(key, PMIX_PSET_NAMES, size) == 0);
}

/* For a process of another job, or of a group: a group's rank stands for its member. */
static pmix_status_t aim_elsewhere(struct get_call *get, const pmix_proc_t *proc,
                                   struct get_aliases *aliases)
{
    if (!memchr(proc->nspace, '\0', sizeof(pmix_nspace_t)))
        return PMIX_ERR_BAD_PARAM;
    if (group_find_member(proc, &aliases->proc)) {
        if (strcmp(proc->nspace, aliases->proc.nspace) == 0) /* it names no one member */
            get->flags |= GET_LIVE;
        proc = &aliases->proc;
    }
    get->lookup.nspace = proc->nspace;
    get->lookup.query.rank = proc->rank;
    if (strcmp(proc->nspace, self.proc.nspace) != 0) {
        get->flags |= GET_OTHER_JOB;
        get->lookup.query.self = PMIX_RANK_UNDEF;
    }
    return PMIX_SUCCESS;
}

static bool is_in_own_job(const pmix_proc_t *proc)
{
    return !proc->nspace[0] || strncmp(proc->nspace, self.proc.nspace, sizeof(pmix_nspace_t)) == 0;
}

static pmix_status_t prepare(struct get_call *get, const pmix_proc_t *proc, const char *key,
                             struct infos directives, struct get_aliases *aliases)
{
    if (!self_ready())
        return PMIX_ERR_INIT;

    /* Member by member: gcc clears a struct this large by an instruction that is slow to start. */
    get->flags = 0;
    get->timeout_ms = 0;
    get->directives = (struct infos){0};
    get->lookup.nspace = self.proc.nspace;
    get->lookup.scope = PMIX_SCOPE_UNDEF;
    get->generation = 0;
    get->lookup.query = (struct job_query){
        .rank = self.proc.rank,
        .self = self.proc.rank,
        .nodeid = JOB_NONE,
        .app = JOB_NONE,
        .session = JOB_NONE,
    };
    if (key && *key) {
        size_t size = strnlen(key, PMIX_MAX_KEYLEN + 1) + 1;

        if (size > sizeof(pmix_key_t))
            return PMIX_ERR_BAD_PARAM;
        if (is_live(key, size))
            get->flags |= GET_LIVE;
        get->lookup.query.key = key;
    }
    if (proc) {
        get->lookup.query.rank = proc->rank;
        if (!is_in_own_job(proc) && aim_elsewhere(get, proc, aliases) != PMIX_SUCCESS)
            return PMIX_ERR_BAD_PARAM;
    }
    if (directives.count == 0)
        return PMIX_SUCCESS;
    return read_directives(get, directives, aliases);
}

static bool cache_is_all_there_is(void)
{
    return self_link_lacks(LINK_FETCHES);
}

static bool must_skip_cache(const struct get_call *get)
{
    if (get->flags & (GET_REFRESH | GET_LIVE))
        return true;
    /* The cache cannot tell whether it has all of a rank's keys. */
    return !get->lookup.query.key && !(get->flags & GET_OPTIONAL);
}

static bool names_no_rank(const struct job_query *query)
{
    return query->rank == PMIX_RANK_WILDCARD || query->realm != REALM_DEFAULT;
}

static bool asks_for_job_data(const struct job_query *query)
{
    if (!query->key || PMIx_Check_reserved_key(query->key))
        return true;
    return names_no_rank(query);
}

/* It is read before any request, so a change that the reply misses is sure to raise it. */
static void read_generation(struct get_call *get)
{
    struct link *link = self_link();

    get->generation = link_generation(link, get->lookup.nspace);
    link_unref(link);
}

/* False if the server must be asked. */
static bool answer_here(struct get_call *get, pmix_value_t *value, pmix_status_t *status)
{
    bool job_known;

    if (must_skip_cache(get) && !cache_is_all_there_is())
        return false;
    /* A host caches only what it has stored. */
    if (get->flags & GET_OTHER_JOB && self.role != ROLE_HOST && !cache_is_all_there_is()) {
        read_generation(get);
        *status = cache_lookup_current(&get->lookup, get->generation, value);
        return *status != PMIX_ERR_NOT_FOUND;
    }

    *status = cache_lookup(&get->lookup, value, &job_known);
    if (*status == PMIX_ERR_NOT_FOUND && !(get->flags & GET_OTHER_JOB))
        *status = own_key_get(&get->lookup.query, value);
    if (*status != PMIX_ERR_NOT_FOUND)
        return true;
    if (self_link_can(LINK_PIECEMEAL))
        return job_known && names_no_rank(&get->lookup.query);
    if (server_makes_key(get->lookup.query.key))
        return cache_is_all_there_is();
    /* A host or a tool starts with nothing, so its server's data counts as its own. */
    if (get->flags & GET_OPTIONAL && self.role == ROLE_CLIENT)
        return true;
    /* A job's data comes whole. */
    if (job_known && asks_for_job_data(&get->lookup.query))
        return true;
    return cache_is_all_there_is();
}

static void build_request(struct link_request *request, const struct get_call *get)
{
    const struct job_query *query = &get->lookup.query;
    struct get_args *args = &request->args.get;

    *request = (struct link_request){.command = CMD_GET};
    request->deadline_ms = reply_deadline_ms(get->timeout_ms);

    PMIx_Load_procid(&args->proc, get->lookup.nspace, query->rank);
    if (query->realm != REALM_DEFAULT)
        args->proc.rank = PMIX_RANK_WILDCARD;
    args->cached = cache_list_segments((struct procs){&args->proc, 1}, &request->owned);
    args->key = query->key;
    args->timeout_ms = get->timeout_ms;
    args->flags = get->flags & GET_WIRE_FLAGS;
    if (get->flags & GET_OPTIONAL && !(get->flags & GET_REFRESH))
        args->flags |= GET_IMMEDIATE;
    /* For the host's direct modex, or for a link that has to tell what is asked of a job. */
    if (!(args->flags & GET_IMMEDIATE) || self_link_can(LINK_PIECEMEAL) ||
        server_makes_key(query->key))
        args->infos = get->directives;
}

static pmix_status_t look_again(const struct get_call *get, const struct get_results *results,
                                pmix_value_t *value)
{
    struct cache_query lookup = get->lookup;
    uint64_t generation = get->generation;

    if (results->value) {
        pmix_status_t status = cache_update(results->jobs);

        if (status != PMIX_SUCCESS)
            return status;
        return PMIx_Value_xfer(value, results->value);
    }
    if (results->member.nspace[0]) {
        lookup.nspace = results->member.nspace;
        lookup.query.rank = results->member.rank;
        generation = 0; /* it was that of the group's name */
    }
    return cache_update_and_lookup(results->jobs, generation, &lookup, value);
}

/* If the job or the server has ended, what is at hand is the last word. */
static pmix_status_t fall_back(const struct get_call *get, pmix_status_t failure,
                               pmix_value_t *value)
{
    bool server_is_gone = failure == PMIX_ERR_LOST_CONNECTION || failure == PMIX_ERR_UNREACH;
    bool cache_was_skipped = get->flags & GET_OTHER_JOB;
    bool job_known;

    if (get->flags & GET_REFRESH)
        return failure;
    if (failure != PMIX_ERR_NOT_FOUND && !(server_is_gone && cache_was_skipped))
        return failure;

    pmix_status_t status = cache_lookup(&get->lookup, value, &job_known);
    if (status == PMIX_ERR_NOT_FOUND && !(get->flags & GET_OPTIONAL))
        return failure;
    return status;
}

static pmix_status_t read_reply(const struct get_call *get, const struct link_reply *reply,
                                pmix_value_t *value)
{
    if (reply->status == PMIX_SUCCESS)
        return look_again(get, &reply->results.get, value);
    return fall_back(get, reply->status, value);
}

static pmix_status_t ask_and_wait(const struct get_call *get, pmix_value_t *value)
{
    struct link_request request;
    struct link_reply reply;

    build_request(&request, get);
    client_wait(&request, &reply);

    pmix_status_t status = read_reply(get, &reply, value);
    link_reply_free(&reply);
    return status;
}

/* Consumes the value. NULL if memory is short. */
static pmix_value_t *move_to_heap(pmix_value_t *value)
{
    pmix_value_t *moved = malloc(sizeof *moved);

    if (moved)
        *moved = *value;
    else
        PMIx_Value_destruct(value);
    return moved;
}

/* Consumes the value. */
static pmix_status_t hand_over(unsigned flags, pmix_value_t *value, pmix_value_t **out)
{
    if (flags & GET_LENT)
        value = loan_value(value);
    else if (!(flags & GET_STATIC))
        value = move_to_heap(value);
    if (!value)
        return PMIX_ERR_NOMEM;

    if (flags & GET_STATIC)
        **out = *value;
    else
        *out = value;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[], const pmix_info_t info[],
                       size_t ninfo, pmix_value_t **val)
{
    struct get_call get;
    struct get_aliases aliases;
    pmix_value_t value;
    pmix_status_t status = prepare(&get, proc, key, (struct infos){info, ninfo}, &aliases);

    if (status != PMIX_SUCCESS)
        return status;
    if (!val || (get.flags & GET_STATIC && !*val))
        return PMIX_ERR_BAD_PARAM;
    if (!(get.flags & GET_STATIC))
        *val = NULL;

    if (!answer_here(&get, &value, &status))
        status = ask_and_wait(&get, &value);
    if (status != PMIX_SUCCESS)
        return status;
    return hand_over(get.flags, &value, val);
}

pmix_value_t *client_own_value(pmix_rank_t rank, const char *key)
{
    pmix_info_t optional = {PMIX_OPTIONAL, .value = {PMIX_BOOL, .data.flag = true}};
    pmix_value_t *value = NULL;

    if (self.role == ROLE_CLIENT)
        PMIx_Get(&(pmix_proc_t){.rank = rank}, key, &optional, 1, &value);
    return value;
}

/* The outcome of a non-blocking Get, and who is to have it. */
struct get_outcome {
    pmix_status_t status;
    pmix_value_t value; /* if it has succeeded */
    bool is_lent;
    pmix_value_cbfunc_t cbfunc;
    void *cbdata;
};

/* A non-blocking Get of a peer's value that is in the cache. The thread that will free the value
 * also reads it: handing it over would cost more than finding it again. */
struct cached_get {
    struct get_call get;
    struct get_outcome outcome;
    pmix_key_t key; /* last, so that only the bytes in use are passed on */
};

/* A non-blocking Get that awaits the server. */
struct sent_get {
    struct get_call get;
    struct arena strings; /* that `get` points to */
    struct get_outcome outcome;
};

static void call_back(void *argument)
{
    struct get_outcome *outcome = argument;
    pmix_value_t *value = &outcome->value;

    if (outcome->status != PMIX_SUCCESS) {
        outcome->cbfunc(outcome->status, NULL, outcome->cbdata);
        return;
    }
    if (!outcome->is_lent) {
        outcome->cbfunc(PMIX_SUCCESS, value, outcome->cbdata);
        PMIx_Value_destruct(value);
        return;
    }
    value = loan_value(value);
    if (!value)
        outcome->status = PMIX_ERR_NOMEM;
    outcome->cbfunc(outcome->status, value, outcome->cbdata);
}

static pmix_status_t defer_call_back(struct get_outcome *outcome)
{
    pmix_status_t status = progress_defer(call_back, outcome, sizeof *outcome);

    if (status != PMIX_SUCCESS && outcome->status == PMIX_SUCCESS)
        PMIx_Value_destruct(&outcome->value);
    return status;
}

static void sent_get_free(struct sent_get *sent)
{
    arena_free(&sent->strings);
    free(sent);
}

static void finish(const struct completion *completion, const struct link_reply *reply)
{
    struct sent_get *sent = completion->context;

    sent->outcome.status = read_reply(&sent->get, reply, &sent->outcome.value);
    call_back(&sent->outcome);
    sent_get_free(sent);
}

static pmix_status_t ask(const struct get_call *get, const struct get_outcome *outcome)
{
    struct sent_get *sent = malloc(sizeof *sent);
    struct link_request request;

    if (!sent)
        return PMIX_ERR_NOMEM;
    *sent = (struct sent_get){.get = *get, .outcome = *outcome};

    struct cache_query *lookup = &sent->get.lookup;
    lookup->nspace = arena_text(&sent->strings, lookup->nspace);
    lookup->query.key = arena_text(&sent->strings, lookup->query.key);
    lookup->query.hostname = arena_text(&sent->strings, lookup->query.hostname);

    build_request(&request, get);
    link_request_fail(&request, sent->strings.error);

    pmix_status_t status = client_send(&request, (struct completion){finish, .context = sent});
    if (status != PMIX_SUCCESS)
        sent_get_free(sent);
    return status;
}

static pmix_status_t answer_or_ask(struct get_call *get, struct get_outcome *outcome)
{
    if (answer_here(get, &outcome->value, &outcome->status))
        return defer_call_back(outcome);

    pmix_status_t status = ask(get, outcome);
    if (status == PMIX_SUCCESS)
        return status;
    outcome->status = fall_back(get, status, &outcome->value);
    if (outcome->status == status)
        return status;
    return defer_call_back(outcome);
}

/* Of the caller's strings, only the key may have to be kept. Its own values are read at once, or a
 * Put after the call could overtake it. */
static bool can_read_later(const struct get_call *get)
{
    const struct job_query *query = &get->lookup.query;

    if (!query->key || query->hostname || must_skip_cache(get))
        return false;
    if (query->rank == query->self || query->rank == PMIX_RANK_UNDEF)
        return false;
    return get->lookup.nspace == self.proc.nspace && cache_has_committed(&get->lookup);
}

static void read_and_call_back(void *argument)
{
    struct cached_get *cached = argument;
    struct get_outcome *outcome = &cached->outcome;
    bool job_known;

    cached->get.lookup.query.key = cached->key;
    outcome->status = cache_lookup(&cached->get.lookup, &outcome->value, &job_known);
    if (outcome->status == PMIX_ERR_NOT_FOUND) { /* the cache has dropped it meanwhile */
        outcome->status = answer_or_ask(&cached->get, outcome);
        if (outcome->status == PMIX_SUCCESS)
            return;
    }
    call_back(outcome);
}

static pmix_status_t read_later(const struct get_call *get, const struct get_outcome *outcome)
{
    size_t key_size = strlen(get->lookup.query.key) + 1;
    struct cached_get cached;

    cached.get = *get;
    cached.get.directives = (struct infos){0};
    cached.outcome = *outcome;
    memcpy(cached.key, get->lookup.query.key, key_size);
    return progress_defer(read_and_call_back, &cached, offsetof(struct cached_get, key) + key_size);
}

pmix_status_t PMIx_Get_nb(const pmix_proc_t *proc, const char key[], const pmix_info_t info[],
                          size_t ninfo, pmix_value_cbfunc_t cbfunc, void *cbdata)
{
    struct get_call get;
    struct get_aliases aliases;
    struct get_outcome outcome = {.cbfunc = cbfunc, .cbdata = cbdata};
    pmix_status_t status = prepare(&get, proc, key, (struct infos){info, ninfo}, &aliases);

    if (status != PMIX_SUCCESS)
        return status;
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;
    if (get.flags & GET_STATIC)
        return PMIX_ERR_NOT_SUPPORTED; /* there is no storage to fill */

    outcome.is_lent = get.flags & GET_LENT;
    if (can_read_later(&get))
        return read_later(&get, &outcome);
    return answer_or_ask(&get, &outcome);
}
