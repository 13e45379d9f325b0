/* PMIx_server_setup_application: the launcher's server gathers directives for its ranks'
 * environment. The host takes them to each node's server: see local_support.c. */
#include "server/core/server.h"
#include "server/nspace/envar.h"
#include "types/support.h"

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

/* It lives until the host releases the infos. */
struct setup_result {
    struct task task;
    struct info_array infos;
    pmix_setup_application_cbfunc_t cbfunc;
    void *cbdata;
};

static void add_variable(struct info_array *infos, const char *entry)
{
    const char *equals = strchr(entry, '=');

    if (!equals)
        return;

    pmix_envar_t envar = {strndup(entry, (size_t)(equals - entry)), (char *)equals + 1, ':'};
    if (envar.envar)
        info_array_add(infos, PMIX_SET_ENVAR, &envar, PMIX_ENVAR);
    else
        info_array_fail(infos, PMIX_ERR_NOMEM);
    free(envar.envar);
}

/* A host that names no model that we know gets the variables of all. */
static void harvest(struct info_array *infos, const char *model)
{
    bool known = false;

    for (size_t i = 0; model && i < COUNT_OF(harvests); i++) {
        if (harvests[i].model && strcasestr(model, harvests[i].model))
            known = true;
    }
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
    struct infos asked = directives;
    struct info_array allocation = {0};
    char bits[16];
    pmix_byte_object_t key = {bits, sizeof bits};

    info_array_fail(infos, support_check("PMIx_server_setup_application", fabric));
    if (fabric.count > 0)
        asked = fabric;
    if (!infos_find(asked, PMIX_ALLOC_FABRIC_SEC_KEY))
        return;
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        info_array_fail(infos, PMIX_ERROR);

    const char *id = infos_string(asked, PMIX_ALLOC_FABRIC_ID);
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
    if (status != PMIX_SUCCESS)
        return status;
    if (!nspace || !cbfunc)
        return PMIX_ERR_BAD_PARAM;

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
        envar_directives_sort(directives, &result->infos, NULL);
    allocate_key(&result->infos, directives);
    status = result->infos.error;
    if (status == PMIX_SUCCESS)
        status = progress_post(&result->task, hand_over);
    if (status != PMIX_SUCCESS)
        result_free(status, result);
    return status;
}
