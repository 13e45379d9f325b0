/* The table of jobs and their ranks. A job that has ended is remembered for a while, here and in
 * the library: its parent may yet read its data, and a tool its process table. */
#include "job/job.h"

#include "cleanup/files.h"
#include "cli/spec.h"
#include "io/input.h"
#include "io/output.h"
#include "job/session.h"

#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    REMEMBERED_JOBS = 32,
};

struct jobs jobs = TAILQ_HEAD_INITIALIZER(jobs);

static void *ranks_by_pid;
static uint32_t alive_count;
static hwloc_bitmap_t node_ranks_in_use;

static void choose_name(struct job *job)
{
    static uint32_t last;

    do {
        last = last % LAST_JOB_NUMBER + 1;
        job->number = last;
        session_name_job(job->number, job->nspace);
    } while (job_find(job->nspace));
}

static void create_ranks(struct job *job)
{
    struct rank *rank = job->ranks;
    int node_rank = -1;

    if (!node_ranks_in_use)
        node_ranks_in_use = must(hwloc_bitmap_alloc());
    for (struct app *app = job->spec.apps; app < job->spec.apps + job->spec.app_count; app++) {
        for (uint32_t i = 0; i < app->size; i++, rank++) {
            node_rank = hwloc_bitmap_next_unset(node_ranks_in_use, node_rank);
            rank->job = job;
            rank->app = app;
            rank->number = (pmix_rank_t)(rank - job->ranks);
            rank->node_rank = (uint16_t)node_rank;
            rank->state = PMIX_PROC_STATE_PREPPED;
        }
    }
}

/* They start over after two billion ranks. */
static void choose_global_ranks(struct job *job)
{
    static pmix_rank_t next;

    if (next > INT32_MAX - job->size)
        next = 0;
    job->first_global = next;
    next += job->size;
}

struct job *job_create(struct spec *spec)
{
    struct job *job = allocate(1, sizeof(*job));

    job->spec = *spec;
    *spec = (struct spec){0};
    choose_name(job);
    job->folder = text_format("%s/%u", session.folder, job->number);
    job->spawned_by_tool = job->spec.parent.nspace[0] && !job_find(job->spec.parent.nspace);
    for (size_t i = 0; i < job->spec.app_count; i++)
        job->size += job->spec.apps[i].size;
    job->ranks = allocate(job->size, sizeof(*job->ranks));
    create_ranks(job);
    choose_global_ranks(job);
    TAILQ_INSERT_TAIL(&jobs, job, link);
    return job;
}

void job_destroy(struct job *job)
{
    PMIx_server_deregister_nspace(job->nspace, ignore_result, NULL);
    TAILQ_REMOVE(&jobs, job, link);
    for (uint32_t i = 0; i < job->size; i++) {
        output_detach(&job->ranks[i]);
        hwloc_bitmap_free(job->ranks[i].cpus);
    }
    remove_tree(job->folder);
    spec_free(&job->spec);
    free(job->folder);
    free(job->ranks);
    free(job);
}

static bool has_running_child(const struct job *parent)
{
    for (const struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link))
        if (job->alive && strcmp(job->spec.parent.nspace, parent->nspace) == 0)
            return true;
    return false;
}

void job_retire(struct job *ended)
{
    struct job *oldest = NULL;
    size_t remembered = 0;

    for (struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link)) {
        if (job->alive)
            continue;
        remembered++;
        if (!oldest && job != ended && !has_running_child(job))
            oldest = job;
    }
    if (oldest && remembered > REMEMBERED_JOBS)
        job_destroy(oldest);
}

struct job *job_find(const char *nspace)
{
    struct job *job = TAILQ_FIRST(&jobs);

    while (job && strcmp(job->nspace, nspace) != 0)
        job = TAILQ_NEXT(job, link);
    return job;
}

struct rank *rank_find(const pmix_proc_t *proc)
{
    struct job *job = job_find(proc->nspace);

    return job && proc->rank < job->size ? &job->ranks[proc->rank] : NULL;
}

pmix_proc_t job_proc(const struct job *job, pmix_rank_t rank)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, job->nspace, rank);
    return proc;
}

char *rank_name(const struct rank *rank)
{
    if (!rank->job->spec.parent.nspace[0])
        return text_format("rank %u (pid %d)", rank->number, (int)rank->pid);
    return text_format("rank %u (pid %d) of job %u", rank->number, (int)rank->pid,
                       rank->job->number);
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct rank *)a)->pid - ((const struct rank *)b)->pid;
}

void rank_started(struct rank *rank, pid_t pid)
{
    rank->pid = pid;
    rank->state = PMIX_PROC_STATE_RUNNING;
    rank->process = PROCESS_RUNNING;
    rank->job->alive++;
    alive_count++;
    hwloc_bitmap_set(node_ranks_in_use, rank->node_rank);
    must(tsearch(rank, &ranks_by_pid, compare_pids));
}

struct rank *rank_with_pid(pid_t pid)
{
    struct rank **found = tfind(&(struct rank){.pid = pid}, &ranks_by_pid, compare_pids);

    return found ? *found : NULL;
}

struct rank *rank_reaped(pid_t pid)
{
    struct rank *rank = rank_with_pid(pid);

    if (!rank)
        return NULL;
    tdelete(rank, &ranks_by_pid, compare_pids);
    rank->process = PROCESS_REAPED;
    alive_count--;
    hwloc_bitmap_clr(node_ranks_in_use, rank->node_rank);
    input_close(rank);
    return rank;
}

void rank_signal(const struct rank *rank, int signal)
{
    if (rank->process != PROCESS_RUNNING)
        return;
    /* The rank may have moved to another group. */
    if (kill(-rank->pid, signal) < 0 || getpgid(rank->pid) != rank->pid)
        kill(rank->pid, signal);
}

void jobs_signal(int signal)
{
    for (const struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link))
        for (uint32_t i = 0; i < job->size; i++)
            rank_signal(&job->ranks[i], signal);
}

uint32_t ranks_alive(void)
{
    return alive_count;
}
