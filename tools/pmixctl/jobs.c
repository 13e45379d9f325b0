/* Finding the jobs, and choosing among them. */
#include "jobs.h"

#include "common/query.h"
#include "nodes.h"
#include "options.h"
#include "pmixctl.h"

struct job *jobs;
size_t job_count;

/* A server may end at any moment, and that is no failure of a look at all of them. */
static bool has_ended(pmix_status_t status)
{
    return status == PMIX_ERR_UNREACH || status == PMIX_ERR_LOST_CONNECTION;
}

bool job_attach(const struct job *job, bool read_only)
{
    pmix_info_t how[] = {
        {PMIX_SERVER_URI, .value = {PMIX_STRING, .data.string = job->uri}},
        {PMIX_PRIMARY_SERVER, .value = {PMIX_BOOL, .data.flag = true}},
        {UVPMIX_TOOL_READ_ONLY, .value = {PMIX_BOOL, .data.flag = read_only}},
    };
    pmix_status_t status = PMIx_tool_attach_to_server(NULL, NULL, how, COUNT_OF(how));

    if (status == PMIX_ERR_NOT_SUPPORTED && !read_only)
        quit(EXIT_FAILURE,
             "this command needs the host's help; under Slurm, use scancel or sattach");
    if (status != PMIX_SUCCESS && read_only && !has_ended(status))
        complain("cannot attach to the server of pid %d: %s", job->pid, PMIx_Error_string(status));
    return status == PMIX_SUCCESS;
}

void job_detach(const struct job *job)
{
    PMIx_tool_disconnect(&job->server);
}

static void add_job(struct job job, struct attributes attributes)
{
    PMIx_Load_nspace(job.name, attribute_text(attributes, PMIX_NSPACE));
    job.uri = must(strdup(job.uri));
    job.size = attribute_number(attributes, PMIX_JOB_SIZE);
    job.local = attribute_number(attributes, PMIX_LOCAL_SIZE);
    job.left = attribute_number(attributes, UVPMIX_RANKS_LEFT);
    if (attribute_find(attributes, PMIX_USERID))
        job.uid = attribute_number(attributes, PMIX_USERID);
    jobs = must(reallocarray(jobs, job_count + 1, sizeof job));
    jobs[job_count++] = job;
}

static void find_jobs_of(struct attributes server)
{
    struct job model = {.uri = (char *)attribute_text(server, PMIX_SERVER_URI),
                        .pid = (pid_t)attribute_number(server, PMIX_SERVER_PIDINFO),
                        .uid = attribute_number(server, PMIX_USERID)};
    pmix_value_t found;

    PMIx_Load_procid(&model.server, attribute_text(server, PMIX_NSPACE),
                     (pmix_rank_t)attribute_number(server, PMIX_RANK));
    if (!model.server.nspace[0]) {
        complain("the server of pid %d does not answer; it may be stopped", model.pid);
        return;
    }
    if (!job_attach(&model, true))
        return;

    pmix_status_t status = ask(UVPMIX_QUERY_JOBS, NULL, &found);
    if (status != PMIX_SUCCESS && !has_ended(status))
        complain("the server of pid %d lists no jobs: %s", model.pid, PMIx_Error_string(status));
    for (size_t i = 0; i < attributes_of(&found).count; i++)
        add_job(model, attributes_at(attributes_of(&found), i));
    if (status == PMIX_SUCCESS && attributes_of(&found).count == 0)
        add_job(model, (struct attributes){0});
    PMIx_Value_destruct(&found);
    job_detach(&model);
}

static int compare_jobs(const void *left, const void *right)
{
    const struct job *a = left, *b = right;

    if (a->pid != b->pid)
        return a->pid - b->pid;
    return strverscmp(a->name, b->name);
}

void find_jobs(void)
{
    pmix_info_t pid = {PMIX_SERVER_PIDINFO, .value = {PMIX_PID, .data.pid = options.pid}};
    pmix_value_t servers;
    pmix_status_t status = ask(PMIX_QUERY_AVAIL_SERVERS, &pid, &servers);

    if (status != PMIX_SUCCESS)
        quit(EXIT_FAILURE, "cannot search for servers: %s", PMIx_Error_string(status));
    for (size_t i = 0; i < attributes_of(&servers).count; i++)
        find_jobs_of(attributes_at(attributes_of(&servers), i));
    PMIx_Value_destruct(&servers);
    if (job_count)
        qsort(jobs, job_count, sizeof *jobs, compare_jobs);
    else if (options.pid)
        quit(EXIT_FAILURE, "found no server of yours with pid %d", options.pid);
}

void jobs_free(void)
{
    while (job_count)
        free(jobs[--job_count].uri);
    free(jobs);
    jobs = NULL;
}

/* Ways to choose jobs by the word that the user has given, if any. */
typedef bool job_filter_fn(const struct job *job, const char *word);

static bool has_name(const struct job *job, const char *name)
{
    return *name && strcmp(job->name, name) == 0;
}

static bool is_live(const struct job *job, const char *unused)
{
    (void)unused;
    return job->name[0] && (job->left > 0 || job->local == 0);
}

/* A bare number is never the end of a name: it would pick a step of some other Slurm job. */
static bool is_meant_by(const struct job *job, const char *word)
{
    size_t length = strlen(word);
    size_t whole = strlen(job->name);
    long long pid = parse_number(word, INT32_MAX);

    if (pid >= 0)
        return pid == job->pid && is_live(job, NULL);
    return length < whole && job->name[whole - length - 1] == '.' &&
           strcmp(job->name + whole - length, word) == 0;
}

static bool any(job_filter_fn *fits, const char *word)
{
    for (size_t i = 0; i < job_count; i++) {
        if (fits(&jobs[i], word))
            return true;
    }
    return false;
}

bool is_known_job(const char *name)
{
    return any(has_name, name) || any(is_meant_by, name);
}

static job_filter_fn *filter_for(const char *word)
{
    if (!word)
        return is_live;
    if (any(has_name, word))
        return has_name;
    return is_meant_by;
}

void choose_jobs(void)
{
    job_filter_fn *fits = filter_for(options.job);
    size_t kept = 0;

    for (size_t i = 0; i < job_count; i++) {
        if (fits(&jobs[i], options.job) &&
            (!options.reports || is_of_this_allocation(jobs[i].name)))
            jobs[kept++] = jobs[i];
        else
            free(jobs[i].uri);
    }
    job_count = kept;
    if (options.reports)
        return; /* the job may be on other nodes */
    if (kept == 0 && options.job)
        quit(EXIT_FAILURE, "found no job \"%s\" of yours on this machine", options.job);
    if (kept == 0)
        quit(EXIT_FAILURE, "found no job of yours on this machine");
}

const struct job *choose_one_job(bool read_only)
{
    choose_jobs();
    if (job_count > 1)
        quit(EXIT_USAGE, "%zu jobs fit: name one that `pmixctl list` shows, or give --pid",
             job_count);
    if (options.rank != PMIX_RANK_WILDCARD && jobs->size > 0 && options.rank >= jobs->size)
        quit(EXIT_FAILURE, "%s has no rank %u", jobs->name, options.rank);
    if (!job_attach(jobs, read_only))
        quit(EXIT_FAILURE, "cannot reach %s", jobs->name);
    return jobs;
}

pmix_proc_t chosen_ranks(const struct job *job)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, job->name, options.rank);
    return proc;
}
