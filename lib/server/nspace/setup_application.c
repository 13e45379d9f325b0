/* Setting an application up. The launcher's server gathers directives for its ranks' environment;
 * the host takes them to each node's server; and PMIx_server_setup_fork applies them there. */
#include "server/core/host_call.h"
#include "server/core/job.h"
#include "server/modules.h"
#include "types/info_array.h"
#include "types/support.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

/* The variables that configure each programming model. */
static const struct {
    const char *model, *prefix;
} harvests[] = {
    {"ompi", "OMPI_MCA_"}, {"mpich", "MPIR_CVAR_"}, {"mpich", "MPICH_"},
    {"shmem", "SHMEM_"},   {NULL, "UCX_"},          {NULL, "FI_"},
};

struct setup_result {
    struct task task;
    struct info_array infos;
    pmix_setup_application_cbfunc_t cbfunc;
    void *cbdata;
};

/* One call's directives, which never change once they are in the list. */
struct local_setup {
    struct local_setup *_Atomic next;
    struct local_setup *next_retired;
    pmix_nspace_t nspace;
    struct info_array directives;
};

struct setup_call {
    struct host_call host_call;
    struct local_setup *setup;
    struct info_array attributes;
};

/* setup_fork can take no lock, so it counts itself in, and a setup that has left the list is only
 * freed once there is no reader. */
static struct local_setup *_Atomic setups;
static atomic_uint readers;
static struct local_setup *retired;

static bool is_about_environment(const pmix_info_t *info)
{
    static const char *const keys[] = {PMIX_SET_ENVAR,     PMIX_ADD_ENVAR,    PMIX_UNSET_ENVAR,
                                       PMIX_PREPEND_ENVAR, PMIX_APPEND_ENVAR, PMIX_FIRST_ENVAR};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (PMIx_Check_key(info->key, keys[i]))
            return true;
    }
    return false;
}

static const char *name_in(const pmix_info_t *directive)
{
    const pmix_value_t *value = &directive->value;

    if (value->type == PMIX_STRING && PMIx_Check_key(directive->key, PMIX_UNSET_ENVAR))
        return value->data.string;
    return value->type == PMIX_ENVAR ? value->data.envar.envar : NULL;
}

/* Copies the directives for the environment to one array, and the rest to another if there is one.
 */
static void sort_infos(struct infos infos, struct info_array *directives, struct info_array *rest)
{
    for (size_t i = 0; i < infos.count; i++) {
        const pmix_info_t *info = &infos.items[i];
        const char *name = name_in(info);

        if (!is_about_environment(info)) {
            if (rest)
                info_array_copy(rest, (struct infos){info, 1});
        } else if (name && *name && !strchr(name, '=')) {
            info_array_copy(directives, (struct infos){info, 1});
        } else {
            info_array_fail(directives, PMIX_ERR_BAD_PARAM);
        }
    }
}

static void add_variable(struct info_array *infos, const char *entry)
{
    const char *equals = strchr(entry, '=');
    char *name = equals ? strndup(entry, (size_t)(equals - entry)) : NULL;

    if (name)
        info_array_add(infos, PMIX_SET_ENVAR, &(pmix_envar_t){name, (char *)equals + 1, ':'},
                       PMIX_ENVAR);
    else if (equals)
        info_array_fail(infos, PMIX_ERR_NOMEM);
    free(name);
}

/* A host that names no model that we know gets the variables of all. */
static void harvest(struct info_array *infos, const char *model)
{
    bool known = false;

    for (size_t i = 0; model && i < COUNT_OF(harvests); i++)
        known |= harvests[i].model && strcasestr(model, harvests[i].model);
    for (size_t i = 0; i < COUNT_OF(harvests); i++) {
        if (known && harvests[i].model && !strcasestr(model, harvests[i].model))
            continue;
        for (char **entry = environ; entry && *entry; entry++) {
            if (strncmp(*entry, harvests[i].prefix, strlen(harvests[i].prefix)) == 0)
                add_variable(infos, *entry);
        }
    }
}

/* A security key is the one fabric resource that needs no fabric manager. */
static void allocate_key(struct info_array *infos, struct infos directives)
{
    struct infos fabric = value_infos(infos_find(directives, PMIX_ALLOC_FABRIC));
    struct infos asked = fabric.count ? fabric : directives;
    const char *id = infos_string(asked, PMIX_ALLOC_FABRIC_ID);
    struct info_array allocation = {0};
    char bits[16];
    pmix_byte_object_t key = {bits, sizeof bits};

    info_array_fail(infos, support_check("PMIx_server_setup_application", fabric));
    if (!infos_find(asked, PMIX_ALLOC_FABRIC_SEC_KEY))
        return;
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        info_array_fail(infos, PMIX_ERROR);
    if (id) {
        info_array_add(&allocation, id, "security key", PMIX_STRING);
        info_array_add(&allocation, PMIX_ALLOC_FABRIC_SEC_KEY, &key, PMIX_BYTE_OBJECT);
        info_array_nest(infos, id, &allocation);
    } else {
        info_array_add(infos, PMIX_ALLOC_FABRIC_SEC_KEY, &key, PMIX_BYTE_OBJECT);
    }
}

static void result_free(pmix_status_t unused, void *pointer)
{
    struct setup_result *result = pointer;

    (void)unused;
    info_array_free(&result->infos);
    free(result);
}

static void hand_over(struct task *task)
{
    struct setup_result *done = CONTAINER_OF(task, struct setup_result, task);

    done->cbfunc(PMIX_SUCCESS, done->infos.items, done->infos.count, done->cbdata, result_free,
                 done);
}

pmix_status_t PMIx_server_setup_application(const pmix_nspace_t nspace, pmix_info_t info[],
                                            size_t ninfo, pmix_setup_application_cbfunc_t cbfunc,
                                            void *cbdata)
{
    struct infos directives = {info, ninfo};
    pmix_status_t status = support_check("PMIx_server_setup_application", directives);

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (status != PMIX_SUCCESS || !nspace || !cbfunc)
        return status ? status : PMIX_ERR_BAD_PARAM;

    struct setup_result *result = malloc(sizeof *result);
    if (!result)
        return PMIX_ERR_NOMEM;
    *result = (struct setup_result){.cbfunc = cbfunc, .cbdata = cbdata};

    bool variables = infos_flag(directives, PMIX_SETUP_APP_ENVARS);
    bool others = infos_flag(directives, PMIX_SETUP_APP_NONENVARS);
    bool all = infos_flag(directives, PMIX_SETUP_APP_ALL);
    if (variables || all)
        harvest(&result->infos, infos_string(directives, PMIX_PROGRAMMING_MODEL));
    if (variables || all || !others)
        sort_infos(directives, &result->infos, NULL);
    allocate_key(&result->infos, directives);
    status = result->infos.error;
    if (status == PMIX_SUCCESS)
        status = progress_post(&result->task, hand_over);
    if (status != PMIX_SUCCESS)
        result_free(status, result);
    return status;
}

static void setup_free(struct local_setup *setup)
{
    if (setup)
        info_array_free(&setup->directives);
    free(setup);
}

static pmix_status_t deliver(struct host_call *host_call)
{
    struct setup_call *call = CONTAINER_OF(host_call, struct setup_call, host_call);
    const struct job *job = jobs_find(call->setup->nspace);
    struct local_setup *_Atomic *end = &setups;

    if (!job || !job->registered)
        return PMIX_ERR_NOT_FOUND;
    if (call->attributes.count) {
        pmix_status_t status = PMIx_server_register_nspace(job->name, -1, call->attributes.items,
                                                           call->attributes.count, NULL, NULL);
        if (status != PMIX_OPERATION_SUCCEEDED)
            return status;
    }
    while (*end)
        end = &(*end)->next;
    *end = call->setup;
    call->setup = NULL;
    return PMIX_SUCCESS;
}

static void call_destruct(struct host_call *host_call)
{
    struct setup_call *call = CONTAINER_OF(host_call, struct setup_call, host_call);

    setup_free(call->setup);
    info_array_free(&call->attributes);
}

pmix_status_t PMIx_server_setup_local_support(const pmix_nspace_t nspace, pmix_info_t info[],
                                              size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!nspace || (ninfo && !info))
        return PMIX_ERR_BAD_PARAM;

    struct setup_call *call = calloc(1, sizeof *call);
    struct local_setup *setup = calloc(1, sizeof *setup);
    if (!call || !setup) {
        free(call);
        free(setup);
        return PMIX_ERR_NOMEM;
    }
    call->host_call = (struct host_call){deliver, call_destruct, cbfunc, .cbdata = cbdata};
    call->setup = setup;
    PMIx_Load_nspace(setup->nspace, nspace);
    sort_infos((struct infos){info, ninfo}, &setup->directives, &call->attributes);

    pmix_status_t status =
        setup->directives.error ? setup->directives.error : call->attributes.error;
    if (status == PMIX_SUCCESS)
        return host_call_send(&call->host_call);
    call_destruct(&call->host_call);
    free(call);
    return status;
}

/* The new item and then the list's others, with any copy of the item left out. */
static bool put_first(struct buf *out, const char *item, const char *list, char separator)
{
    bool ok = buf_printf(out, "%s", item);

    for (const char *end; ok && *list; list = *end ? end + 1 : end) {
        size_t length = (size_t)((end = strchrnul(list, separator)) - list);

        if (length != strlen(item) || strncmp(list, item, length) != 0)
            ok = buf_printf(out, "%c%.*s", separator, (int)length, list);
    }
    return ok;
}

static pmix_status_t apply(const pmix_info_t *directive, char ***env)
{
    const char *name = name_in(directive), *key = directive->key;
    char **entry = env_find(*env, name);

    if (PMIx_Check_key(key, PMIX_UNSET_ENVAR)) {
        env_unset(*env, name);
        return PMIX_SUCCESS;
    }
    if (entry && PMIx_Check_key(key, PMIX_ADD_ENVAR))
        return PMIX_SUCCESS;

    const pmix_envar_t *envar = &directive->value.data.envar;
    const char *value = envar->value ? envar->value : "";
    const char *old = entry ? *entry + strlen(name) + 1 : "";
    char separator = envar->separator ? envar->separator : ':';
    struct buf text = {0};
    bool ok;

    if (*old && PMIx_Check_key(key, PMIX_PREPEND_ENVAR))
        ok = buf_printf(&text, "%s%c%s", value, separator, old);
    else if (*old && PMIx_Check_key(key, PMIX_APPEND_ENVAR))
        ok = buf_printf(&text, "%s%c%s", old, separator, value);
    else
        ok = put_first(&text, value, PMIx_Check_key(key, PMIX_FIRST_ENVAR) ? old : "", separator);

    pmix_status_t status = ok ? PMIx_Setenv(name, text.bytes, true, env) : PMIX_ERR_NOMEM;
    buf_free(&text);
    return status;
}

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    pmix_status_t status = PMIX_SUCCESS;

    readers++;
    for (const struct local_setup *setup = setups; setup; setup = setup->next) {
        size_t count = strcmp(setup->nspace, proc->nspace) == 0 ? setup->directives.count : 0;

        for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++)
            status = apply(&setup->directives.items[i], env);
    }
    readers--;
    return status;
}

static void free_retired(void)
{
    while (retired && readers == 0) {
        struct local_setup *setup = retired;

        retired = setup->next_retired;
        setup_free(setup);
    }
}

static void job_removed(struct job *job)
{
    struct local_setup *_Atomic *at = &setups;

    for (struct local_setup *setup; (setup = *at);) {
        if (strcmp(setup->nspace, job->name) == 0) {
            *at = setup->next;
            setup->next_retired = retired;
            retired = setup;
        } else {
            at = &setup->next;
        }
    }
    free_retired();
}

const struct module application_module = {
    .stop = free_retired, .setup_fork = setup_fork, .job_removed = job_removed};
