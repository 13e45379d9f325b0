/* Get. What the cache can answer never leaves the caller's thread. For the rest, the server brings
 * the cache up to date, and we look again.
 *
 * Only our own job is sure to be the one in the cache. Another may have been dropped from it, or
 * may have ended and left its name to a new one. So a Get of another job always asks the server,
 * which sends nothing that we have already. */
#include "base/section.h"
#include "client/api/group.h"
#include "client/core/call.h"
#include "client/data/cache.h"
#include "progress/progress.h"
#include "types/support.h"

#include <pthread.h>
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
struct aliases {
    pmix_proc_t proc;
    pmix_key_t key;
};

struct get {
    struct lookup lookup;
    unsigned flags;
    uint64_t timeout_ms;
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

static bool read_switch(struct get *get, const pmix_info_t *info)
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

static void read_qualifiers(struct get *get, struct infos directives)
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

static pmix_status_t read_directives(struct get *get, struct infos directives,
                                     struct aliases *aliases)
{
    bool qualified = false;
    const char **key = &get->lookup.query.key;
    pmix_status_t status = support_check("PMIx_Get", directives);

    get->directives = directives;
    for (size_t i = 0; i < directives.count && status == PMIX_SUCCESS; i++)
        qualified |= !read_switch(get, &directives.items[i]);
    if (!qualified)
        return status;
    read_qualifiers(get, directives);
    status = *key ? qualified_key(aliases->key, *key, directives, true) : PMIX_ERR_NOT_FOUND;
    if (status == PMIX_SUCCESS)
        *key = aliases->key;
    return status == PMIX_ERR_NOT_FOUND ? PMIX_SUCCESS : status;
}

/* Every Get asks this, and comparing sizes first spares it two calls. */
static bool is_live(const char *key, size_t size)
{
    return (size == sizeof PMIX_GROUP_NAMES && memcmp(key, PMIX_GROUP_NAMES, size) == 0) ||
           (size == sizeof PMIX_PSET_NAMES && memcmp(key, PMIX_PSET_NAMES, size) == 0);
}

static pmix_status_t prepare(struct get *get, const pmix_proc_t *proc, const char *key,
                             struct infos directives, struct aliases *aliases)
{
    if (!self_ready())
        return PMIX_ERR_INIT;

    size_t key_size = key ? strnlen(key, PMIX_MAX_KEYLEN + 1) + 1 : 0;
    if (key_size > sizeof(pmix_key_t))
        return PMIX_ERR_BAD_PARAM;

    const char *nspace = proc && proc->nspace[0] ? proc->nspace : self.proc.nspace;
    bool own_job = strncmp(nspace, self.proc.nspace, sizeof(pmix_nspace_t)) == 0;
    if (!own_job && !memchr(nspace, '\0', sizeof(pmix_nspace_t)))
        return PMIX_ERR_BAD_PARAM;

    bool live = is_live(key, key_size);
    if (!own_job && group_find_member(proc, &aliases->proc)) {
        live |= strcmp(nspace, aliases->proc.nspace) == 0;
        proc = &aliases->proc;
        nspace = proc->nspace;
        own_job = strcmp(nspace, self.proc.nspace) == 0;
    }
    *get = (struct get){.lookup.nspace = nspace, .flags = live ? GET_LIVE : 0};
    if (!own_job)
        get->flags |= GET_OTHER_JOB;
    get->lookup.query = (struct job_query){
        .key = key && *key ? key : NULL,
        .rank = proc ? proc->rank : self.proc.rank,
        .self = own_job ? self.proc.rank : PMIX_RANK_UNDEF,
        .nodeid = JOB_NONE,
        .app = JOB_NONE,
        .session = JOB_NONE,
    };
    return directives.count ? read_directives(get, directives, aliases) : PMIX_SUCCESS;
}

/* False if the server must be asked. */
static bool answer_here(const struct get *get, pmix_value_t *value, pmix_status_t *status)
{
    const struct job_query *query = &get->lookup.query;
    bool job_known;

    /* The cache cannot tell whether it has all of a rank's keys. */
    if ((get->flags & (GET_REFRESH | GET_LIVE) || (!query->key && !(get->flags & GET_OPTIONAL))) &&
        !client_is_singleton())
        return false;
    /* A host caches only what it has stored. */
    if (get->flags & GET_OTHER_JOB && self.role != ROLE_HOST && !client_is_singleton()) {
        *status = cache_lookup_stored(&get->lookup, value);
        return *status != PMIX_ERR_NOT_FOUND;
    }
    *status = cache_lookup(&get->lookup, value, &job_known);
    if (*status != PMIX_ERR_NOT_FOUND)
        return true;
    /* A host or a tool starts with nothing, so its server's data counts as its own. */
    if (get->flags & GET_OPTIONAL && self.role == ROLE_CLIENT)
        return true;

    bool is_job_data = !query->key || PMIx_Check_reserved_key(query->key) ||
                       query->rank == PMIX_RANK_WILDCARD || query->realm != REALM_DEFAULT;
    return (job_known && is_job_data) || client_is_singleton();
}

static struct msg build_request(const struct get *get)
{
    const struct job_query *query = &get->lookup.query;
    struct msg request = {.command = CMD_GET, .deadline_ms = reply_deadline_ms(get->timeout_ms)};
    unsigned flags = get->flags & GET_WIRE_FLAGS;
    pmix_proc_t proc;

    if (get->flags & GET_OPTIONAL && !(flags & GET_REFRESH))
        flags |= GET_IMMEDIATE;
    PMIx_Load_procid(&proc, get->lookup.nspace,
                     query->realm == REALM_DEFAULT ? query->rank : PMIX_RANK_WILDCARD);
    put_cached_segments(&request.out, &proc, 1);
    put_item(&request.out, PMIX_PROC, &proc);
    put_str(&request.out, query->key);
    put_uint(&request.out, flags);
    put_uint(&request.out, get->timeout_ms);
    if (get->directives.count && !(flags & GET_IMMEDIATE)) /* for the host's direct modex */
        put_items(&request.out, PMIX_INFO, get->directives.items, get->directives.count);
    return request;
}

/* The list of jobs may have a group's member before it, and the value itself after it. */
static pmix_status_t look_again(struct lookup lookup, const struct msg *reply, pmix_value_t *value)
{
    struct reader in = msg_reader(reply);
    const char *first = get_str(&in);
    pmix_proc_t member = {0};

    if (first && !*first) {
        get_item(&in, PMIX_PROC, &member);
        lookup.nspace = member.nspace;
        lookup.query.rank = member.rank;
    } else {
        in = msg_reader(reply);
    }

    pmix_status_t status = cache_update_and_lookup(&in, reply, &lookup, value);
    if (!reader_more(&in))
        return status;
    if (status == PMIX_SUCCESS)
        PMIx_Value_destruct(value);
    get_value(&in, value);
    if (in.error != PMIX_SUCCESS)
        PMIx_Value_destruct(value);
    return in.error;
}

/* If the job or the server has ended, what is at hand is the last word. */
static pmix_status_t fall_back(const struct get *get, pmix_status_t failure, pmix_value_t *value)
{
    bool server_gone = failure == PMIX_ERR_LOST_CONNECTION || failure == PMIX_ERR_UNREACH;
    bool job_known;

    if (get->flags & GET_REFRESH)
        return failure;
    if (failure != PMIX_ERR_NOT_FOUND && !(server_gone && get->flags & GET_OTHER_JOB))
        return failure;

    pmix_status_t status = cache_lookup(&get->lookup, value, &job_known);
    if (status == PMIX_ERR_NOT_FOUND && !(get->flags & GET_OPTIONAL))
        return failure;
    return status;
}

static pmix_status_t read_reply(const struct get *get, const struct msg *reply, pmix_value_t *value)
{
    if (reply->status == PMIX_SUCCESS)
        return look_again(get->lookup, reply, value);
    return fall_back(get, reply->status, value);
}

/* A value lent through PMIX_GET_POINTER_VALUES stays until Finalize. Equal ones share a copy. */
struct loan {
    struct writer encoded;
    pmix_value_t value;
};

static pthread_mutex_t loans_lock = PTHREAD_MUTEX_INITIALIZER;
static struct map loans; /* by their encoding */

static void loan_free(void *value)
{
    struct loan *loan = value;

    buf_free(&loan->encoded.buf);
    PMIx_Value_destruct(&loan->value);
    free(loan);
}

static void recall_loans(void)
{
    section_lock(&loans_lock);
    map_free(&loans, loan_free);
    section_unlock(&loans_lock);
}

/* Consumes the value. NULL if memory is short. */
static pmix_value_t *lend(pmix_value_t *value)
{
    static struct cleanup cleanup = {.after_thread = recall_loans};
    struct loan *loan = calloc(1, sizeof *loan);

    if (!loan) {
        PMIx_Value_destruct(value);
        return NULL;
    }
    loan->value = *value;
    put_value(&loan->encoded, value);
    self_add_cleanup(&cleanup);

    const struct buf *key = &loan->encoded.buf;
    struct loan *lent = NULL;
    section_lock(&loans_lock);
    if (loan->encoded.error == PMIX_SUCCESS) {
        lent = map_get(&loans, key->bytes, key->size);
        if (!lent && map_put(&loans, key->bytes, key->size, loan))
            lent = loan;
    }
    section_unlock(&loans_lock);
    if (lent != loan)
        loan_free(loan);
    return lent ? &lent->value : NULL;
}

/* Consumes the value. */
static pmix_status_t hand_over(unsigned flags, pmix_value_t *value, pmix_value_t **out)
{
    pmix_value_t *held = value;

    if (flags & GET_LENT) {
        held = lend(value);
    } else if (!(flags & GET_STATIC)) {
        held = malloc(sizeof *held);
        if (held)
            *held = *value;
        else
            PMIx_Value_destruct(value);
    }
    if (!held)
        return PMIX_ERR_NOMEM;
    if (flags & GET_STATIC)
        **out = *held;
    else
        *out = held;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[], const pmix_info_t info[],
                       size_t ninfo, pmix_value_t **val)
{
    struct get get;
    struct aliases aliases;
    pmix_value_t value;
    pmix_status_t status = prepare(&get, proc, key, (struct infos){info, ninfo}, &aliases);

    if (status != PMIX_SUCCESS)
        return status;
    if (!val || (get.flags & GET_STATIC && !*val))
        return PMIX_ERR_BAD_PARAM;
    if (!(get.flags & GET_STATIC))
        *val = NULL;

    if (!answer_here(&get, &value, &status)) {
        struct msg request = build_request(&get);
        struct msg reply;

        client_wait(&request, &reply);
        status = read_reply(&get, &reply, &value);
        msg_free(&reply);
    }
    return status == PMIX_SUCCESS ? hand_over(get.flags, &value, val) : status;
}

struct pending_get {
    struct task task;
    struct get get;
    pmix_status_t status;
    pmix_value_t value;
    pmix_value_cbfunc_t cbfunc;
    void *cbdata;
    struct writer strings; /* what `get` points into, once it must outlive the caller's */
};

static void pending_free(struct pending_get *pending)
{
    PMIx_Value_destruct(&pending->value);
    buf_free(&pending->strings.buf);
    free(pending);
}

static void call_back(struct task *task)
{
    struct pending_get *pending = CONTAINER_OF(task, struct pending_get, task);
    pmix_value_t *value = pending->status == PMIX_SUCCESS ? &pending->value : NULL;

    if (value && pending->get.flags & GET_LENT) {
        value = lend(value);
        pending->value = (pmix_value_t){0};
        pending->status = value ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
    }
    pending->cbfunc(pending->status, value, pending->cbdata);
    pending_free(pending);
}

static void finish(const struct completion *completion, struct msg *reply)
{
    struct pending_get *pending = completion->context;

    pending->status = read_reply(&pending->get, reply, &pending->value);
    call_back(&pending->task);
}

static pmix_status_t ask_server(struct pending_get *pending)
{
    struct lookup *lookup = &pending->get.lookup;
    const char **strings[] = {&lookup->nspace, &lookup->query.key, &lookup->query.hostname};

    for (size_t i = 0; i < COUNT_OF(strings); i++)
        put_str(&pending->strings, *strings[i]);
    if (pending->strings.error != PMIX_SUCCESS)
        return pending->strings.error;

    struct msg request = build_request(&pending->get);
    struct reader in = reader_of(pending->strings.buf.bytes, pending->strings.buf.size);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = get_str(&in);

    pmix_status_t status = client_send(&request, (struct completion){finish, .context = pending});
    if (status == PMIX_SUCCESS)
        return status;
    pending->status = fall_back(&pending->get, status, &pending->value);
    if (pending->status == status)
        return status;
    return progress_post(&pending->task, call_back);
}

pmix_status_t PMIx_Get_nb(const pmix_proc_t *proc, const char key[], const pmix_info_t info[],
                          size_t ninfo, pmix_value_cbfunc_t cbfunc, void *cbdata)
{
    struct get get;
    struct aliases aliases;
    pmix_status_t status = prepare(&get, proc, key, (struct infos){info, ninfo}, &aliases);

    if (status != PMIX_SUCCESS)
        return status;
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;
    if (get.flags & GET_STATIC)
        return PMIX_ERR_NOT_SUPPORTED; /* there is no storage to fill */

    struct pending_get *pending = malloc(sizeof *pending);
    if (!pending)
        return PMIX_ERR_NOMEM;
    *pending = (struct pending_get){.get = get, .cbfunc = cbfunc, .cbdata = cbdata};
    if (answer_here(&get, &pending->value, &pending->status))
        status = progress_post(&pending->task, call_back);
    else
        status = ask_server(pending);
    if (status != PMIX_SUCCESS)
        pending_free(pending);
    return status;
}
