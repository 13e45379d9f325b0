/* Slurm's table of work-arounds, and the small ones: what it must not be asked, containers, and the
 * trace's log. Fences are in slurm_fence.c, and lost ranks in slurm_loss.c. */
#include "server/hosts/slurm.h"

#include "base/diag.h"
#include "base/limits.h"
#include "server/core/job.h"
#include "server/hosts/slurm_fence.h"
#include "server/hosts/slurm_loss.h"
#include "server/hosts/slurm_relay.h"
#include "wire/address.h"
#include "wire/environment.h"
#include "wire/trace.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRACE_LOG "uvpmix-trace.log"

static const struct job *step; /* a slurmstepd serves one */

bool slurm_names_job(const char *nspace)
{
    static const char prefix[] = "slurm.pmix.";

    return strncmp(nspace, prefix, strlen(prefix)) == 0;
}

/* Across nodes Slurm can fence only a whole step. Anything else hangs. */
static const char *refuse_fence(const struct procset *set)
{
    for (size_t i = 0; step && i < set->count; i++) {
        const pmix_proc_t *proc = &set->procs[i];

        if (strcmp(proc->nspace, step->name) != 0)
            return "Slurm cannot fence with another job step";
        if (proc->rank != PMIX_RANK_WILDCARD && job_place(step, proc->rank) == PLACE_ELSEWHERE)
            return "Slurm cannot fence a subset of ranks across nodes: fence the whole job";
    }
    return NULL;
}

/* A direct modex for anything but a real rank of the step crashes slurmstepd. */
static bool forbids_modex(const pmix_proc_t *proc)
{
    return step && (strcmp(proc->nspace, step->name) != 0 || proc->rank >= job_rank_count(step));
}

/* A node on OpenPMIx sends what we cannot read, or nothing if the fence collects no data. Its ranks
 * would wait for ours for good, and Open MPI 4 does not even stop at the fence's error. So Slurm is
 * told to end the step, as for a lost rank. */
static pmix_status_t check_fence(const struct procset *set, pmix_status_t status,
                                 size_t other_nodes)
{
    uint32_t nodes = step && step->data ? job_node_count(step->data) : 0;

    if (status == PMIX_SUCCESS && other_nodes > 0 && other_nodes + 1 < nodes) {
        diag("another node of this job runs OpenPMIx: all must run the same library (%zu of %u "
             "nodes took part in a fence)",
             other_nodes + 1, nodes);
        status = PMIX_ERR_UNPACK_FAILURE;
    }
    if (status == PMIX_ERR_UNPACK_FAILURE)
        slurm_loss_take(&set->procs[0]);
    return status;
}

/* After PMIx_server_init, slurmstepd sets its own PMIX_SERVER_TMPDIR to what the task will see. In
 * an OCI container that is where the spool folder is mounted, and the step's folder lies below. */
static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    const char *seen = getenv("PMIX_SERVER_TMPDIR");
    char *path;

    if (!seen || !*seen || !slurm_names_job(proc->nspace))
        return PMIX_SUCCESS;

    const char *step_folder = strrchr(server.tmpdir, '/');
    size_t step_length = strlen(step_folder);
    size_t length = strlen(seen);
    while (length > 0 && seen[length - 1] == '/')
        length--;
    if (length >= step_length && memcmp(seen + length - step_length, step_folder, step_length) == 0)
        length -= step_length; /* it names the step's folder itself */

    const char *below_spool = server.socket_path + (step_folder - server.tmpdir);
    if (asprintf(&path, "%.*s%s", (int)length, seen, below_spool) < 0)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = contact_export(&(struct server_contact){.path = path}, env);
    free(path);
    return status;
}

/* The step's own folder is its user's, so the log lies in the one above, slurmd's spool folder,
 * provided that the user cannot write there. */
static bool is_safe_from_user(int spool_fd)
{
    struct stat spool;
    struct stat own;

    if (fstat(spool_fd, &spool) != 0 || lstat(server.tmpdir, &own) != 0)
        return false;
    if (spool.st_mode & (S_IWGRP | S_IWOTH))
        return false;
    return spool.st_uid == 0 || spool.st_uid != own.st_uid;
}

/* -1 if it cannot be opened, or is not safe. */
static int open_spool_folder(void)
{
    char *path = strndup(server.tmpdir, (size_t)(strrchr(server.tmpdir, '/') - server.tmpdir));

    if (!path)
        return -1;

    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    if (fd >= 0 && !is_safe_from_user(fd)) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool must_set_aside(const struct stat *log)
{
    if (log->st_size > LIMIT_TRACE_LOG_BYTES)
        return true;
    /* Writing to anything but a plain file of our own could harm another. */
    return !S_ISREG(log->st_mode) || log->st_uid != server.uid || log->st_nlink != 1;
}

/* Of a job's variables, Slurm passes the server only PMIX_DEBUG, and it discards standard error.
 * Any user can set that, so the log is root's alone, and all steps share its bound. */
static void trace_if_asked(void)
{
    const char *setting = getenv("PMIX_DEBUG");
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    struct stat log;

    if (!setting || !*setting || strcmp(setting, "0") == 0)
        return;

    int spool = open_spool_folder();
    if (spool < 0)
        return;
    if (fstatat(spool, TRACE_LOG, &log, AT_SYMLINK_NOFOLLOW) == 0 && must_set_aside(&log))
        renameat(spool, TRACE_LOG, spool, TRACE_LOG ".old");
    trace_to_log(descriptor_lift(openat(spool, TRACE_LOG, flags, 0600)));
    close(spool);
}

static void on_job_changed(struct job *job)
{
    if (!job->registered || !slurm_names_job(job->name))
        return;
    if (!step)
        trace_if_asked();
    step = job;
}

static void on_job_removed(struct job *job)
{
    if (job == step) {
        trace_to_log(-1);
        step = NULL;
    }
}

static void stop(void)
{
    slurm_relay_stop();
    slurm_fence_stop();
    slurm_loss_stop();
}

const struct quirks slurm_quirks = {
    .default_handler_kills = true,
    .pmi_port_for_one_task = true,
    .refuse_fence = refuse_fence,
    .forbids_modex = forbids_modex,
    .take_dmodex_request = slurm_relay_take_request,
    .take_lost_rank = slurm_loss_take,
    .check_fence = check_fence,
    .fence_nb = slurm_fence_nb,
    .direct_modex = slurm_relay_direct_modex,
    .setup_fork = setup_fork,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
    .stop = stop,
};
