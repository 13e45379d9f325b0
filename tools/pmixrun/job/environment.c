/* The ranks' environment: pmixrun's own and the user's settings, then what Open MPI needs from a
 * launcher, the variables that wrapper scripts read, and last the library's, for PMIx and PMI. */
#include "job/environment.h"

#include "host/registration.h"
#include "job/job.h"
#include "job/library_path.h"
#include "job/session.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

static char **find(char **env, const char *name)
{
    size_t length = strlen(name);

    for (; env && *env; env++)
        if (strncmp(*env, name, length) == 0 && (*env)[length] == '=')
            return env;
    return NULL;
}

const char *env_get(char **env, const char *name)
{
    char **entry = find(env, name);

    return entry ? *entry + strlen(name) + 1 : NULL;
}

void env_set(char ***env, const char *name, const char *value)
{
    must_succeed(PMIx_Setenv(name, value, true, env));
}

void env_unset(char ***env, const char *name)
{
    for (char **entry; (entry = find(*env, name));) {
        free(*entry);
        for (; *entry; entry++)
            entry[0] = entry[1];
    }
}

void env_unset_prefixed(char **env, const char *prefix)
{
    char **kept = env;

    if (!env)
        return;
    for (; *env; env++) {
        if (strncmp(*env, prefix, strlen(prefix)) == 0)
            free(*env);
        else
            *kept++ = *env;
    }
    *kept = NULL;
}

void env_merge(char ***env, char **more)
{
    for (; more && *more; more++) {
        char *name = text_copy(*more);
        char *equals = strchr(name, '=');

        if (equals && equals != name) {
            *equals = '\0';
            env_set(env, name, equals + 1);
        }
        free(name);
    }
}

static void set_default(char ***env, const char *name, const char *value)
{
    if (!env_get(*env, name))
        env_set(env, name, value);
}

static void set_number(char ***env, const char *name, uint32_t number)
{
    char text[16];

    snprintf(text, sizeof(text), "%u", number);
    env_set(env, name, text);
}

static bool only_loopback(void)
{
    struct ifaddrs *all;
    bool only = true;

    if (getifaddrs(&all) < 0)
        return false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET && one->ifa_flags & IFF_UP &&
            !(one->ifa_flags & IFF_LOOPBACK))
            only = false;
    freeifaddrs(all);
    return only;
}

static void set_for_open_mpi(const struct job *job, char ***env)
{
    static const char *const shm_users[] = {
        "OMPI_MCA_btl_vader_backing_directory",
        "OMPI_MCA_btl_sm_backing_directory",
        "OMPI_MCA_osc_sm_backing_directory",
        "OMPI_MCA_osc_rdma_backing_directory",
    };

    /* Without it each rank of Open MPI 4 runs as a job of its own. */
    set_default(env, "OMPI_MCA_schizo", "ompi");
    if (job->oversubscribed)
        set_default(env, "OMPI_MCA_mpi_oversubscribe", "1");
    for (size_t i = 0; session.shm_folder && i < COUNT_OF(shm_users); i++)
        set_default(env, shm_users[i], session.shm_folder);
    /* Jobs reach each other by TCP, which passes over loopback unless it is told. */
    if (!env_get(*env, "OMPI_MCA_btl_tcp_if_exclude") && only_loopback())
        set_default(env, "OMPI_MCA_btl_tcp_if_include", "lo");
    set_number(env, "OMPI_UNIVERSE_SIZE", job_universe_size(job));
    set_number(env, "OMPI_NUM_APP_CTX", (uint32_t)job->spec.app_count);
}

void environment_for_app(const struct job *job, struct app *app)
{
    static const char *const sizes[] = {"PMIXRUN_SIZE", "OMPI_COMM_WORLD_SIZE",
                                        "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"};

    library_path_add(&app->env);
    set_for_open_mpi(job, &app->env);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        set_number(&app->env, sizes[i], job->size);
    if (app->wdir)
        env_set(&app->env, "PWD", app->wdir);
}

pmix_status_t environment_for_rank(const struct rank *rank, char ***env, int *pmi_fd)
{
    static const char *const numbers[] = {"PMIXRUN_RANK", "OMPI_COMM_WORLD_RANK",
                                          "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"};
    pmix_proc_t proc = job_proc(rank->job, rank->number);

    *pmi_fd = -1;
    *env = must(PMIx_Argv_copy(rank->app->env));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        set_number(env, numbers[i], rank->number);
    set_number(env, "OMPI_COMM_WORLD_NODE_RANK", rank->node_rank);

    pmix_status_t status = PMIx_server_setup_fork(&proc, env);

    if (status != PMIX_SUCCESS)
        return status;
    return uvpmix_server_setup_pmi(&proc, env, pmi_fd);
}
