/* PMIx_Spawn: reads the applications and their directives into a spec, and launches it. A job's
 * directives hold for each application, whose own come after them. An unknown directive is passed
 * over unless it is marked as required. */
#include "host/spawn.h"

#include "cli/spec.h"
#include "host/events.h"
#include "io/sink.h"
#include "job/environment.h"
#include "job/job.h"
#include "job/launch.h"
#include "job/loop.h"
#include "placement/hosts.h"
#include "placement/policy.h"

#include <stdlib.h>
#include <string.h>

/* Where a directive's value goes: a field of the spec, or of the application. */
struct directive {
    const char *key;
    bool (*read)(void *field, const pmix_info_t *info); /* false for a bad value */
    bool of_app;
    size_t offset;
};

#define JOB(field) false, offsetof(struct spec, field)
#define APP(field) true, offsetof(struct app, field)

static bool read_flag(void *field, const pmix_info_t *info)
{
    *(bool *)field = info_true(info);
    return true;
}

static bool read_count(void *field, const pmix_info_t *info)
{
    int64_t number;

    if (!info_number(info, &number) || number < 0 || number > UINT32_MAX)
        return false;
    *(uint32_t *)field = (uint32_t)number;
    return true;
}

static bool read_text(void *field, const pmix_info_t *info)
{
    text_replace(field, info_text(info));
    return info_text(info) != NULL;
}

static bool read_pset(void *field, const pmix_info_t *info)
{
    const char *name = info_text(info);

    return name && *name && PMIx_Argv_append_unique_nosize(field, name) == PMIX_SUCCESS;
}

/* Consumes the problem, if there is one. */
static bool has_none(char *problem)
{
    bool none = problem == NULL;

    free(problem);
    return none;
}

static bool read_map(void *field, const pmix_info_t *info)
{
    return info_text(info) && has_none(policy_map_by(field, info_text(info)));
}

static bool read_ranking(void *field, const pmix_info_t *info)
{
    return info_text(info) && has_none(policy_rank_by(field, info_text(info)));
}

static bool read_binding(void *field, const pmix_info_t *info)
{
    return info_text(info) && has_none(policy_bind_to(field, info_text(info)));
}

/* Programs give a rank, as the Standard says, or a bool for rank 0. */
static bool read_stdin(void *field, const pmix_info_t *info)
{
    if (info->value.type != PMIX_BOOL && info->value.type != PMIX_UNDEF)
        return read_count(field, info);
    *(pmix_rank_t *)field = info_true(info) ? 0 : PMIX_RANK_UNDEF;
    return true;
}

static bool read_forwarding(void *field, const pmix_info_t *info)
{
    *(bool *)field |= info_true(info);
    return true;
}

/* An application's own hosts replace the job's. */
static bool read_hosts(void *field, const pmix_info_t *info)
{
    hosts_free(field);
    return info_text(info) && has_none(hosts_add_list(field, info_text(info)));
}

static bool read_hostfile(void *field, const pmix_info_t *info)
{
    hosts_free(field);
    return info_text(info) && has_none(hosts_add_file(field, info_text(info)));
}

static bool unset_variable(void *field, const pmix_info_t *info)
{
    if (info_text(info))
        env_unset(field, info_text(info));
    return info_text(info) != NULL;
}

/* `list` without its entries that equal `entry`, and with `entry` in front. */
static char *put_first(const char *list, const char *entry, char separator)
{
    char **entries = PMIx_Argv_split(list, separator);
    char *result = text_copy(entry);

    for (char **other = entries; other && *other; other++) {
        char *shorter = result;

        if (strcmp(*other, entry) == 0)
            continue;
        result = text_format("%s%c%s", shorter, separator, *other);
        free(shorter);
    }
    PMIx_Argv_free(entries);
    return result;
}

static char *combine(const char *how, const char *old, const pmix_envar_t *variable)
{
    const char *value = variable->value ? variable->value : "";
    char separator = ':';

    if (variable->separator)
        separator = variable->separator;
    if (old && strcmp(how, PMIX_ADD_ENVAR) == 0)
        return text_copy(old);
    if (!old || !*old || strcmp(how, PMIX_SET_ENVAR) == 0)
        return text_copy(value);
    if (strcmp(how, PMIX_PREPEND_ENVAR) == 0)
        return text_format("%s%c%s", value, separator, old);
    if (strcmp(how, PMIX_APPEND_ENVAR) == 0)
        return text_format("%s%c%s", old, separator, value);
    return put_first(old, value, separator);
}

static bool change_variable(void *field, const pmix_info_t *info)
{
    const pmix_envar_t *variable = &info->value.data.envar;
    char ***env = field;

    if (info->value.type != PMIX_ENVAR || !variable->envar || !*variable->envar ||
        strchr(variable->envar, '='))
        return false;

    char *value = combine(info->key, env_get(*env, variable->envar), variable);

    env_set(env, variable->envar, value);
    free(value);
    return true;
}

static bool read_job_events(void *field, const pmix_info_t *info)
{
    struct spec *spec = field;

    spec->notify_start = info_true(info);
    spec->notify_end |= spec->notify_start;
    return true;
}

static bool read_target(void *field, const pmix_info_t *info)
{
    const pmix_proc_t *target = info_proc(info);

    if (target)
        *(pmix_proc_t *)field = *target;
    return target && target->nspace[0];
}

/* The older form of PMIX_DEBUG_TARGET, which gives a namespace. */
static bool read_target_job(void *field, const pmix_info_t *info)
{
    const char *nspace = info_text(info);

    PMIx_Load_procid(field, nspace, PMIX_RANK_WILDCARD);
    return nspace && *nspace;
}

static const struct directive directives[] = {
    {PMIX_WDIR, read_text, APP(wdir)},
    {PMIX_SET_SESSION_CWD, read_flag, APP(session_wdir)},
    {PMIX_PREFIX, read_text, APP(search)},
    {PMIX_PSET_NAME, read_pset, APP(psets)},
    {PMIX_INDEX_ARGV, read_flag, APP(index_argv)},
    {PMIX_SET_ENVAR, change_variable, APP(env)},
    {PMIX_ADD_ENVAR, change_variable, APP(env)},
    {PMIX_PREPEND_ENVAR, change_variable, APP(env)},
    {PMIX_APPEND_ENVAR, change_variable, APP(env)},
    {PMIX_FIRST_ENVAR, change_variable, APP(env)},
    {PMIX_UNSET_ENVAR, unset_variable, APP(env)},
    {PMIX_TAG_OUTPUT, read_flag, APP(output.tag)},
    {PMIX_IOF_TAG_OUTPUT, read_flag, APP(output.tag)},
    {PMIX_TIMESTAMP_OUTPUT, read_flag, APP(output.timestamp)},
    {PMIX_IOF_TIMESTAMP_OUTPUT, read_flag, APP(output.timestamp)},
    {PMIX_MERGE_STDERR_STDOUT, read_flag, APP(output.merge)},
    {PMIX_IOF_MERGE_STDERR_STDOUT, read_flag, APP(output.merge)},
    {PMIX_FWD_STDOUT, read_forwarding, APP(output.for_tool)},
    {PMIX_FWD_STDERR, read_forwarding, APP(output.for_tool)},
    {PMIX_DEBUG_STOP_ON_EXEC, read_flag, APP(stop_on_exec)},
    {PMIX_DEBUG_STOP_IN_INIT, read_flag, APP(stop_in_init)},
    {PMIX_DEBUG_STOP_IN_APP, read_flag, JOB(stop_in_app)},
    {PMIX_DEBUG_TARGET, read_target, JOB(debug_target)},
    {PMIX_DEBUG_JOB, read_target_job, JOB(debug_target)},
    {PMIX_DEBUGGER_DAEMONS, read_flag, APP(is_daemon)},
    {PMIX_DEBUG_DAEMONS_PER_PROC, read_count, APP(daemons_per_rank)},
    {PMIX_DEBUG_DAEMONS_PER_NODE, read_count, APP(daemons_per_node)},
    {PMIX_FWD_STDIN, read_stdin, JOB(stdin_rank)},
    {PMIX_STDIN_TGT, read_stdin, JOB(stdin_rank)},
    {PMIX_HOST, read_hosts, APP(hosts)},
    {PMIX_HOSTFILE, read_hostfile, APP(hosts)},
    {PMIX_MAPBY, read_map, JOB(policy)},
    {PMIX_RANKBY, read_ranking, JOB(policy)},
    {PMIX_BINDTO, read_binding, JOB(policy)},
    {PMIX_CPUS_PER_PROC, read_count, JOB(policy.cpus_per_rank)},
    {PMIX_REPORT_BINDINGS, read_flag, JOB(report_bindings)},
    {PMIX_NO_OVERSUBSCRIBE, read_flag, JOB(policy.no_oversubscribe)},
    {PMIX_JOB_RECOVERABLE, read_flag, JOB(keep_going)},
    {PMIX_JOB_TIMEOUT, read_count, JOB(timeout)},
    {PMIX_NOTIFY_COMPLETION, read_flag, JOB(notify_end)},
    {PMIX_NOTIFY_PROC_TERMINATION, read_flag, JOB(notify_exits)},
    {PMIX_NOTIFY_PROC_ABNORMAL_TERMINATION, read_flag, JOB(notify_failures)},
    {PMIX_EVENT_SILENT_TERMINATION, read_flag, JOB(silent_success)},
    {.key = PMIX_NOTIFY_JOB_EVENTS, .read = read_job_events},
    /* These hold with nothing to do: files are here, a launch waits for nothing, every job speaks
     * all protocols, and none ends with its parent. */
    {.key = PMIX_PRELOAD_BIN},
    {.key = PMIX_PRELOAD_FILES},
    {.key = PMIX_TIMEOUT},
    {.key = PMIX_SPAWN_TIMEOUT},
    {.key = PMIX_PERSONALITY},
    {.key = PMIX_NOHUP},
};

char **spawn_directives(void)
{
    char **keys = NULL;

    for (size_t i = 0; i < COUNT_OF(directives); i++)
        must_succeed(PMIx_Argv_append_nosize(&keys, directives[i].key));
    return keys;
}

static pmix_status_t apply(struct spec *spec, struct app *app, const pmix_info_t *info)
{
    for (const struct directive *d = directives; d < directives + COUNT_OF(directives); d++) {
        if (strcmp(d->key, info->key) != 0)
            continue;

        char *owner = d->of_app ? (char *)app : (char *)spec;

        if (!d->read || d->read(owner + d->offset, info))
            return PMIX_SUCCESS;
        say("cannot spawn %s: unusable value for %s", app->program, info->key);
        return PMIX_ERR_BAD_PARAM;
    }
    if (!PMIX_INFO_IS_REQUIRED(info))
        return PMIX_SUCCESS;
    say("cannot spawn %s: the required directive %s is not supported", app->program, info->key);
    return PMIX_ERR_NOT_SUPPORTED;
}

/* A child starts from its parent's variables and folder, and its output looks the same. */
static void inherit(struct app *app, const struct rank *parent)
{
    PMIx_Argv_free(app->env);
    app->env = parent->app->env ? must(PMIx_Argv_copy(parent->app->env)) : NULL;
    /* These are how the parent finds its own parent, by PMI and in Open MPI. */
    env_unset_prefixed(app->env, "UVPMIX_PREPUT_");
    env_unset(&app->env, "OMPI_PARENT_PORT");
    text_replace(&app->wdir, parent->app->wdir);
    app->output = parent->app->output;
}

/* The library has checked the application, and given it both a command and arguments. */
static pmix_status_t add_app(struct spec *spec, const pmix_app_t *wanted, const struct upcall *call)
{
    const struct rank *parent = rank_find(&call->caller);
    struct app *app = spec_add_app(spec);
    pmix_status_t status = PMIX_SUCCESS;

    app->program = text_copy(wanted->cmd);
    app->argv = must(PMIx_Argv_copy(wanted->argv));
    app->size = (uint32_t)wanted->maxprocs;
    if (parent)
        inherit(app, parent);
    if (wanted->cwd && *wanted->cwd)
        text_replace(&app->wdir, wanted->cwd);
    env_merge(&app->env, wanted->env);
    for (size_t i = 0; i < call->info_count && status == PMIX_SUCCESS; i++)
        status = apply(spec, app, &call->info[i]);
    for (size_t i = 0; i < wanted->ninfo && status == PMIX_SUCCESS; i++)
        status = apply(spec, app, &wanted->info[i]);
    return status;
}

/* A debugger's daemons number one for each rank of their target, unless the spawn says otherwise.
 * Those that are spawned with their application have no target, and keep their count. */
static pmix_status_t count_daemons(struct app *app, const pmix_proc_t *target)
{
    if (!app->is_daemon || !target->nspace[0])
        return PMIX_SUCCESS;

    const struct job *job = job_find(target->nspace);
    if (!job || (target->rank != PMIX_RANK_WILDCARD && target->rank >= job->size)) {
        say("cannot spawn %s: its PMIX_DEBUG_TARGET does not run here", app->program);
        return PMIX_ERR_NOT_FOUND;
    }

    uint64_t ranks = target->rank == PMIX_RANK_WILDCARD ? job->size : 1;
    uint64_t count = app->size;
    if (app->daemons_per_node)
        count = app->daemons_per_node;
    else if (app->daemons_per_rank)
        count = app->daemons_per_rank * ranks;
    else if (count == 0)
        count = ranks;
    if (count > MAX_RANKS)
        return PMIX_ERR_BAD_PARAM;
    app->size = (uint32_t)count;
    return PMIX_SUCCESS;
}

static pmix_status_t spawn(const struct upcall *call, struct job **job)
{
    const struct rank *parent = rank_find(&call->caller);
    struct spec spec = {
        .parent = call->caller,
        .stdin_rank = PMIX_RANK_UNDEF,
        .keep_going = parent && parent->job->spec.keep_going,
        .notify_end = !parent, /* a tool always hears */
    };
    pmix_status_t status = PMIX_SUCCESS;

    if (!loop_takes_jobs() || (parent && parent->settled))
        return PMIX_ERR_JOB_CANCELED;
    if (call->count == 0 || call->count > MAX_RANKS)
        return PMIX_ERR_BAD_PARAM;
    if (parent) {
        spec.universe_size = parent->job->spec.universe_size;
        spec.slots = parent->job->spec.slots;
    }
    for (size_t i = 0; i < call->count && status == PMIX_SUCCESS; i++)
        status = add_app(&spec, &call->apps[i], call);
    for (size_t i = 0; i < spec.app_count && status == PMIX_SUCCESS; i++)
        status = count_daemons(&spec.apps[i], &spec.debug_target);
    if (status == PMIX_SUCCESS)
        return launch(&spec, job);
    spec_free(&spec);
    return status;
}

void serve_spawn(const struct upcall *call)
{
    struct job *job = NULL;
    pmix_nspace_t none = "";
    pmix_status_t status = spawn(call, &job);

    call->done.spawn(status, job ? job->nspace : none, call->cbdata);
    if (job)
        announce_start(job);
}
