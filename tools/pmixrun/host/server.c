/* Starts the PMIx server, and holds its module table. Every function here up to that table runs on
 * the library's thread, and only hands its arguments to the main thread.
 *
 * The library completes by itself the collectives of our own jobs, and serves logs, monitors and
 * credentials. Fence, connect and direct modex come here only for jobs of another pmixrun. */
#include "host/server.h"

#include "host/control.h"
#include "host/groups.h"
#include "host/publish.h"
#include "host/queries.h"
#include "host/spawn.h"
#include "host/tools.h"
#include "host/upcall.h"
#include "io/input.h"
#include "job/environment.h"
#include "job/job.h"
#include "job/session.h"
#include "join/remote_jobs.h"
#include "join/rounds.h"
#include "placement/topology.h"

#include <libgen.h>
#include <stdlib.h>
#include <uvpmix.h>

/* News that needs no answer: the client goes on without waiting for the main thread. */
static pmix_status_t tell(void (*serve)(const struct upcall *), const pmix_proc_t *proc)
{
    upcall_post(&(struct upcall){.serve = serve, .caller = *proc});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_info_t info[],
                                  size_t count, pmix_op_cbfunc_t done, void *cbdata)
{
    (void)object, (void)info, (void)count;
    return upcall_post(&(struct upcall){
        .serve = serve_connected, .caller = *proc, .done.op = done, .cbdata = cbdata});
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *cbdata)
{
    (void)object, (void)done, (void)cbdata;
    return tell(serve_finalized, proc);
}

static void on_gone(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                    size_t count, pmix_info_t *results, size_t result_count,
                    pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    const pmix_proc_t *affected = info_proc(info_find(info, count, PMIX_EVENT_AFFECTED_PROC));

    (void)id, (void)results, (void)result_count;
    if (!affected)
        affected = source;
    if (code == PMIX_ERR_LOST_CONNECTION)
        tell(serve_lost, affected);
    else
        tell(serve_tool_gone, affected);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

static void on_ready(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t *results, size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    const char *given = info_text(info_find(info, count, PMIX_BREAKPOINT));
    char *breakpoint = text_copy(given ? given : "");

    (void)id, (void)code, (void)results, (void)result_count;
    if (upcall_post(&(struct upcall){
            .serve = serve_ready, .caller = *source, .message = breakpoint}) != PMIX_SUCCESS)
        free(breakpoint);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status,
                              const char message[], pmix_proc_t procs[], size_t proc_count,
                              pmix_op_cbfunc_t done, void *cbdata)
{
    (void)object;
    return upcall_post(&(struct upcall){.serve = serve_abort,
                                        .caller = *proc,
                                        .code = status,
                                        .message = message,
                                        .procs = procs,
                                        .proc_count = proc_count,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                pmix_op_cbfunc_t done, void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_publish,
                                        .infos_have_data = true,
                                        .caller = *proc,
                                        .info = info,
                                        .info_count = count,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t count, pmix_lookup_cbfunc_t done, void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_lookup,
                                        .caller = *proc,
                                        .keys = keys,
                                        .info = info,
                                        .info_count = count,
                                        .done.lookup = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                                  size_t count, pmix_op_cbfunc_t done, void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_unpublish,
                                        .caller = *proc,
                                        .keys = keys,
                                        .info = info,
                                        .info_count = count,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_spawn(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                              const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done,
                              void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_spawn,
                                        .slow = true,
                                        .caller = *proc,
                                        .info = info,
                                        .info_count = count,
                                        .apps = apps,
                                        .count = app_count,
                                        .done.spawn = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                              pmix_info_cbfunc_t done, void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_query,
                                        .caller = *proc,
                                        .queries = queries,
                                        .count = count,
                                        .done.info = done,
                                        .cbdata = cbdata});
}

static void on_tool(pmix_info_t *info, size_t count, pmix_tool_connection_cbfunc_t done,
                    void *cbdata)
{
    pmix_status_t status = upcall_post(&(struct upcall){.serve = serve_tool,
                                                        .info = info,
                                                        .info_count = count,
                                                        .done.tool = done,
                                                        .cbdata = cbdata});

    if (status != PMIX_SUCCESS)
        done(status, NULL, cbdata);
}

static pmix_status_t on_job_control(const pmix_proc_t *proc, const pmix_proc_t targets[],
                                    size_t target_count, const pmix_info_t info[], size_t count,
                                    pmix_info_cbfunc_t done, void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_job_control,
                                        .caller = *proc,
                                        .procs = targets,
                                        .proc_count = target_count,
                                        .info = info,
                                        .info_count = count,
                                        .done.info = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_pull(const pmix_proc_t procs[], size_t proc_count, const pmix_info_t info[],
                             size_t count, pmix_iof_channel_t channels, pmix_op_cbfunc_t done,
                             void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_pull,
                                        .procs = procs,
                                        .proc_count = proc_count,
                                        .info = info,
                                        .info_count = count,
                                        .code = channels,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_stdin(const pmix_proc_t *source, const pmix_proc_t targets[],
                              size_t target_count, const pmix_info_t info[], size_t count,
                              const pmix_byte_object_t *payload, pmix_op_cbfunc_t done,
                              void *cbdata)
{
    (void)source;
    return upcall_post(&(struct upcall){.serve = serve_stdin,
                                        .procs = targets,
                                        .proc_count = target_count,
                                        .info = info,
                                        .info_count = count,
                                        .payload = payload,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

// NOLINTNEXTLINE(readability-non-const-parameter): the module table fixes the type
static pmix_status_t on_group(pmix_group_operation_t operation, char name[],
                              const pmix_proc_t procs[], size_t proc_count,
                              const pmix_info_t info[], size_t count, pmix_info_cbfunc_t done,
                              void *cbdata)
{
    (void)name;
    return upcall_post(&(struct upcall){.serve = serve_group,
                                        .code = (int)operation,
                                        .procs = procs,
                                        .proc_count = proc_count,
                                        .info = info,
                                        .info_count = count,
                                        .done.info = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t proc_count,
                              const pmix_info_t info[], size_t count, char *data, size_t size,
                              pmix_modex_cbfunc_t done, void *cbdata)
{
    pmix_status_t status = upcall_post(&(struct upcall){.serve = serve_collective,
                                                        .code = ROUND_FENCE,
                                                        .procs = procs,
                                                        .proc_count = proc_count,
                                                        .info = info,
                                                        .info_count = count,
                                                        .data = data,
                                                        .count = size,
                                                        .done.modex = done,
                                                        .cbdata = cbdata});

    if (status != PMIX_SUCCESS)
        free(data);
    return status;
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t proc_count,
                                const pmix_info_t info[], size_t count, pmix_op_cbfunc_t done,
                                void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_collective,
                                        .code = ROUND_CONNECT,
                                        .procs = procs,
                                        .proc_count = proc_count,
                                        .info = info,
                                        .info_count = count,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_disconnect(const pmix_proc_t procs[], size_t proc_count,
                                   const pmix_info_t info[], size_t count, pmix_op_cbfunc_t done,
                                   void *cbdata)
{
    return upcall_post(&(struct upcall){.serve = serve_collective,
                                        .code = ROUND_DISCONNECT,
                                        .procs = procs,
                                        .proc_count = proc_count,
                                        .info = info,
                                        .info_count = count,
                                        .done.op = done,
                                        .cbdata = cbdata});
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t count, pmix_modex_cbfunc_t done, void *cbdata)
{
    (void)info, (void)count;
    return upcall_post(&(struct upcall){
        .serve = serve_dmodex, .caller = *proc, .done.modex = done, .cbdata = cbdata});
}

static pmix_server_module_t module = {
    .client_connected2 = on_connected,
    .client_finalized = on_finalized,
    .abort = on_abort,
    .fence_nb = on_fence,
    .direct_modex = on_direct_modex,
    .publish = on_publish,
    .lookup = on_lookup,
    .unpublish = on_unpublish,
    .spawn = on_spawn,
    .connect = on_connect,
    .disconnect = on_disconnect,
    .query = on_query,
    .tool_connected = on_tool,
    .job_control = on_job_control,
    .iof_pull = on_pull,
    .push_stdin = on_stdin,
    .group = on_group,
};

static pmix_status_t register_attributes(void)
{
    char **keys = spawn_directives();
    pmix_status_t status = PMIx_Register_attributes("spawn", keys);

    PMIx_Argv_free(keys);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_Register_attributes("job_control", (char **)job_control_directives);
}

/* Without a callback, a registration returns the handler's id. */
static pmix_status_t register_handlers(void)
{
    pmix_status_t gone[] = {PMIX_ERR_LOST_CONNECTION, PMIX_EVENT_PROC_TERMINATED};
    pmix_status_t ready = PMIX_READY_FOR_DEBUG;
    pmix_info_t own_events = {.key = PMIX_RANGE,
                              .value = {PMIX_DATA_RANGE, .data.range = PMIX_RANGE_RM}};
    pmix_status_t id =
        PMIx_Register_event_handler(gone, COUNT_OF(gone), &own_events, 1, on_gone, NULL, NULL);

    if (id < 0)
        return id;
    id = PMIx_Register_event_handler(&ready, 1, NULL, 0, on_ready, NULL, NULL);
    if (id < 0)
        return id;
    return PMIX_SUCCESS;
}

/* The library names its socket to each rank. The folder around it must go if pmixrun is killed. */
static void guard_server_folder(void)
{
    pmix_proc_t self;
    char **env = NULL;

    PMIx_Load_procid(&self, session.name, 0);
    must_succeed(PMIx_server_setup_fork(&self, &env));

    char *socket = text_copy(env_get(env, "UVPMIX_SERVER"));

    session_guard_server(dirname(socket));
    free(socket);
    PMIx_Argv_free(env);
}

void server_start(const struct options *options)
{
    struct infos infos = {0};
    pmix_topology_t topology = {.source = "hwloc", .topology = topology_if_discovered()};
    pmix_rank_t rank = 0;
    bool redirect = options->redirect == REDIRECT_ALWAYS;
    bool yes = true;

    upcalls_open();
    infos_add(&infos, PMIX_SERVER_NSPACE, session.name, PMIX_STRING);
    infos_add(&infos, PMIX_SERVER_RANK, &rank, PMIX_PROC_RANK);
    infos_add(&infos, PMIX_HOSTNAME, session.hostname, PMIX_STRING);
    infos_add(&infos, PMIX_SERVER_TMPDIR, session.server_tmpdir, PMIX_STRING);
    infos_add(&infos, PMIX_SERVER_TOOL_SUPPORT, &yes, PMIX_BOOL);
    if (options->redirect != REDIRECT_BY_SEARCH)
        infos_add(&infos, UVPMIX_REDIRECT, &redirect, PMIX_BOOL);
    infos_add(&infos, UVPMIX_PMI_PORT, &options->pmi_port, PMIX_BOOL);
    /* Otherwise the library would discover it again, to describe the ranks' bindings. */
    if (topology.topology)
        infos_add(&infos, PMIX_TOPOLOGY2, &topology, PMIX_TOPO);

    pmix_status_t status = PMIx_server_init(&module, infos.items, infos.count);

    infos_free(&infos);
    if (status == PMIX_SUCCESS)
        status = register_handlers();
    if (status == PMIX_SUCCESS)
        status = register_attributes();
    if (status != PMIX_SUCCESS)
        die(EXIT_FAILURE, "cannot start the PMIx server: %s", PMIx_Error_string(status));
    guard_server_folder();
}

void server_stop(void)
{
    upcalls_close();
    names_close();
    while (!TAILQ_EMPTY(&jobs))
        job_destroy(TAILQ_FIRST(&jobs));
    PMIx_server_finalize();
}
