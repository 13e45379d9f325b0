/* Open MPI's port is "JOBID.RANK:TAG", and the two sides meet by publishing and looking up keys
 * that start with it. Those keys are kept by the pmixrun whose job has opened the port. The job id
 * is a hash of the job's name, so that pmixrun is found without asking any. MPICH's ports need no
 * help: they hold a network address. */
#include "join/ports.h"

#include "host/lookup.h"
#include "host/publish.h"
#include "host/upcall.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/session.h"
#include "join/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* For a port whose job is unknown. An Open MPI that hashes in some new way can still spawn. */
    UNKNOWN_PORT_SECONDS = 3,
};

/* A lookup whose answer comes by way of this file. */
struct port_lookup {
    struct upcall call;
    struct infos directives;
};

/* A lookup from another pmixrun. */
struct remote_lookup {
    struct rpc_request *request;
    char *keys[2];
};

/* Bob Jenkins's one-at-a-time hash. */
static uint32_t hash(const char *text)
{
    uint32_t sum = 0;

    for (; *text; text++) {
        sum += (unsigned char)*text;
        sum += sum << 10;
        sum ^= sum >> 6;
    }
    sum += sum << 3;
    sum ^= sum >> 11;
    return sum + (sum << 15);
}

static uint32_t id_in_open_mpi_4(const char *nspace)
{
    return hash(nspace) & ~UINT32_C(0x8000);
}

/* The lower half of the id is the job's number. */
static uint32_t id_family_in_open_mpi_5(const char *session_name)
{
    uint32_t sum = hash(session_name);

    return (sum >> 16) ^ (sum & 0xffff);
}

static bool read_job_id(const char *key, uint32_t *id)
{
    int length = 0;

    if (sscanf(key, "%*10[0-9].%*10[0-9]:%*10[0-9]:%n", &length) < 0 || length == 0)
        return false;
    *id = (uint32_t)strtoul(key, NULL, 10);
    return true;
}

bool is_port_key(const char *key)
{
    uint32_t id;

    return read_job_id(key, &id);
}

static bool is_running_here(uint32_t id)
{
    uint32_t family = id_family_in_open_mpi_5(session.name);

    for (const struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link)) {
        if (job->alive == 0)
            continue;
        if (id == id_in_open_mpi_4(job->nspace) || id == (family << 16 | job->number))
            return true;
    }
    return false;
}

static bool is_job_of(uint32_t id, const char *session_name, uint32_t number)
{
    pmix_nspace_t nspace;

    if (id == (id_family_in_open_mpi_5(session_name) << 16 | number))
        return true;
    snprintf(nspace, sizeof(nspace), "%s@%u", session_name, number);
    return id == id_in_open_mpi_4(nspace);
}

/* The session, which the caller frees, or NULL. Low numbers are by far the likeliest. */
static char *find_owner(uint32_t id)
{
    char **sessions = rpc_sessions();
    char *owner = NULL;

    for (uint32_t number = 1; sessions && !owner && number <= LAST_JOB_NUMBER; number++) {
        for (char **name = sessions; *name && !owner; name++) {
            if (is_job_of(id, *name, number))
                owner = text_copy(*name);
        }
    }
    PMIx_Argv_free(sessions);
    return owner;
}

static void say_port_is_dead(const char *key)
{
    const char *tag = strchr(key, ':') + 1;

    say("cannot connect to port %.*s: its job has ended, or runs under no pmixrun of this user on "
        "this machine",
        (int)(strchr(tag, ':') - key), key);
}

static struct infos args_of(const struct upcall *call)
{
    struct infos args = {0};

    infos_add(&args, PMIX_PROCID, &call->caller, PMIX_PROC);
    for (size_t i = 0; i < call->info_count; i++)
        infos_copy(&args, &call->info[i]);
    return args;
}

/* NULL unless there is exactly one. */
static const char *only_data_key(const pmix_info_t *info, size_t count)
{
    const char *key = NULL;

    for (size_t i = 0; i < count; i++) {
        if (is_reserved(info[i].key))
            continue;
        if (key)
            return NULL;
        key = info[i].key;
    }
    return key;
}

static void on_published(pmix_status_t status, const struct infos *results, void *context)
{
    struct upcall *call = context;

    (void)results;
    if (status == PMIX_ERR_UNREACH)
        say_port_is_dead(only_data_key(call->info, call->info_count));
    upcall_answer(call, status);
    free(call);
}

bool ports_forward_publish(const struct upcall *call)
{
    const char *key = only_data_key(call->info, call->info_count);
    uint32_t id;

    if (!key || !read_job_id(key, &id) || is_running_here(id))
        return false;

    char *owner = find_owner(id);
    if (!owner)
        return false;

    struct infos args = args_of(call);
    rpc_call(owner, RPC_PORT_PUBLISH, &args, 0, on_published, upcall_copy(call));
    free(owner);
    return true;
}

static void finish_lookup(pmix_status_t status, pmix_pdata_t found[], size_t count, void *context)
{
    struct port_lookup *lookup = context;

    if (status == PMIX_ERR_UNREACH)
        say_port_is_dead(lookup->call.keys[0]);
    lookup->call.done.lookup(status, found, count, lookup->call.cbdata);
    infos_free(&lookup->directives);
    free(lookup);
}

static void on_owner_replied(pmix_status_t status, const struct infos *results, void *context)
{
    struct port_lookup *lookup = context;
    const char *key = lookup->call.keys[0];
    const pmix_proc_t *publisher = info_proc(infos_find(results, PMIX_PROCID));
    const pmix_info_t *name = infos_find(results, key);

    if (status == PMIX_SUCCESS && (!publisher || !name))
        status = PMIX_ERR_UNPACK_FAILURE;
    if (status != PMIX_SUCCESS) {
        finish_lookup(status, NULL, 0, lookup);
        return;
    }

    pmix_pdata_t found = {.proc = *publisher, .value = name->value};

    PMIx_Load_key(found.key, key);
    finish_lookup(status, &found, 1, lookup);
}

static void on_waited(pmix_status_t status, pmix_pdata_t found[], size_t count, void *lookup)
{
    if (status == PMIX_ERR_TIMEOUT)
        status = PMIX_ERR_UNREACH;
    finish_lookup(status, found, count, lookup);
}

/* Open MPI would wait for ten minutes. Of two directives with one key, the first counts. */
static void wait_briefly(struct port_lookup *lookup)
{
    struct upcall brief = lookup->call;

    infos_add(&lookup->directives, PMIX_TIMEOUT, &(int){UNKNOWN_PORT_SECONDS}, PMIX_INT);
    for (size_t i = 0; i < brief.info_count; i++)
        infos_copy(&lookup->directives, &brief.info[i]);
    brief.info = lookup->directives.items;
    brief.info_count = lookup->directives.count;
    brief.done.lookup = on_waited;
    brief.cbdata = lookup;
    lookup_start(&brief);
}

bool ports_take_lookup(const struct upcall *call)
{
    const char *key = call->keys[0];
    uint32_t id;

    if (!key || call->keys[1] || !read_job_id(key, &id))
        return false;

    char *owner = is_running_here(id) ? NULL : find_owner(id);
    bool connects = strcmp(strrchr(key, ':'), ":accept") == 0;

    if (!owner && (is_running_here(id) || !connects)) {
        lookup_start(call);
        return true;
    }

    struct port_lookup *lookup = allocate(1, sizeof(*lookup));

    lookup->call = *call;
    if (!owner) {
        wait_briefly(lookup);
        return true;
    }

    struct infos args = args_of(call);
    infos_add(&args, PMIX_REQUIRED_KEY, key, PMIX_STRING);
    rpc_call(owner, RPC_PORT_LOOKUP, &args, 0, on_owner_replied, lookup);
    free(owner);
    return true;
}

/* Returns false, and replies, unless the key is of a port that is open here. */
static bool read_request(struct rpc_request *request, const char *key, struct upcall *call)
{
    const pmix_proc_t *caller = info_proc(infos_find(&request->args, PMIX_PROCID));
    uint32_t id;

    if (!caller || !key || !read_job_id(key, &id) || !is_running_here(id)) {
        rpc_reply(request, PMIX_ERR_UNREACH, NULL);
        return false;
    }
    *call = (struct upcall){
        .caller = *caller,
        .info = request->args.items,
        .info_count = request->args.count,
    };
    return true;
}

static void reply_with_status(pmix_status_t status, void *request)
{
    rpc_reply(request, status, NULL);
}

void on_port_publish(struct rpc_request *request)
{
    struct upcall call;

    if (!read_request(request, only_data_key(request->args.items, request->args.count), &call))
        return;
    call.done.op = reply_with_status;
    call.cbdata = request;
    serve_publish(&call);
}

static void reply_with_name(pmix_status_t status, pmix_pdata_t found[], size_t count, void *context)
{
    struct remote_lookup *lookup = context;
    struct infos results = {0};

    if (count > 0) {
        infos_add(&results, PMIX_PROCID, &found->proc, PMIX_PROC);
        infos_add_value(&results, found->key, &found->value);
    }
    rpc_reply(lookup->request, status, &results);
    free(lookup);
}

/* Its lookup would take a key that the next to connect needs. */
static void on_caller_gone(struct rpc_request *request)
{
    pmix_proc_t caller = *info_proc(infos_find(&request->args, PMIX_PROCID));

    lookups_cancel(&caller);
}

void on_port_lookup(struct rpc_request *request)
{
    const char *key = info_text(infos_find(&request->args, PMIX_REQUIRED_KEY));
    struct upcall call;

    if (!read_request(request, key, &call))
        return;

    struct remote_lookup *lookup = allocate(1, sizeof(*lookup));

    lookup->request = request;
    lookup->keys[0] = (char *)key;
    request->on_hangup = on_caller_gone;
    call.keys = lookup->keys;
    call.done.lookup = reply_with_name;
    call.cbdata = lookup;
    lookup_start(&call);
}
