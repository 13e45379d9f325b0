/* What a rank registers is removed once the rank is lost or deregistered, or with its job. Its
 * Finalize is too early: an MPI session may come back and make the same files again.
 *
 * A job has a clean-up list for each rank that has registered paths for its own end, and one for
 * the job's end. That one also has what any of the ranks wants ignored. */
#include "server/services/cleanup.h"

#include "base/diag.h"
#include "base/limits.h"
#include "server/core/job.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/services/cleanup_directives.h"
#include "server/services/remove_tree.h"
#include "server/services/run_as_user.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* What is removed at one time, with one user's rights. */
struct cleanup_list {
    struct list node;
    pmix_rank_t rank; /* PMIX_RANK_WILDCARD for the job's end */
    struct cleanup_paths paths;
    struct budget budget;
    struct user_task removal;
};

struct job_cleanup {
    const struct job *job; /* first, as its key */
    struct list lists;
};

static struct map job_cleanups; /* by job */

static struct cleanup_list *find_list(const struct job_cleanup *cleanup, pmix_rank_t rank,
                                      uid_t uid)
{
    struct list_walk walk = LIST_WALK(&cleanup->lists, struct cleanup_list, node);

    for (struct cleanup_list *list; (list = list_walk_next(&walk));) {
        if (list->rank == rank && list->removal.rights.uid == uid)
            return list;
    }
    return NULL;
}

/* Finds or adds it. NULL if memory is short. */
static struct cleanup_list *obtain_list(const struct peer *peer, pmix_rank_t rank)
{
    const struct job *job = peer->client->job;
    struct job_cleanup *cleanup = map_ensure(&job_cleanups, &job, sizeof job, sizeof *cleanup);

    if (!cleanup)
        return NULL;

    struct cleanup_list *list = find_list(cleanup, rank, peer->uid);
    if (list)
        return list;
    list = calloc(1, sizeof *list);
    if (!list)
        return NULL;
    list->rank = rank;
    list->budget = (struct budget){.limit = SIZE_MAX, .parent = user_budget(peer->uid)};
    list->removal.rights = rights_of(peer);
    list_append(&cleanup->lists, &list->node);
    return list;
}

static void cleanup_list_free(struct cleanup_list *list)
{
    rights_free(&list->removal.rights);
    cleanup_paths_free(&list->paths);
    free(list);
}

static void remove_paths(struct user_task *removal)
{
    const struct cleanup_list *list = CONTAINER_OF(removal, struct cleanup_list, removal);
    struct path_entry entry;

    for (size_t cursor = 0; path_list_next(&list->paths.removed, &cursor, &entry);)
        remove_tree(entry.path, entry.flags, &list->paths.ignored);
}

static void on_removed(struct user_task *removal)
{
    if (!removal->worked)
        diag("cannot remove the files that a job has left, with the rights of uid %u",
             removal->rights.uid);
    cleanup_list_free(CONTAINER_OF(removal, struct cleanup_list, removal));
}

/* Gives a rank's list its own copy of what is to be ignored, since another thread will read it. */
static bool copy_ignored(const struct job_cleanup *cleanup, struct cleanup_list *list)
{
    if (list->rank == PMIX_RANK_WILDCARD)
        return true;

    const struct cleanup_list *jobs =
        find_list(cleanup, PMIX_RANK_WILDCARD, list->removal.rights.uid);
    return !jobs || path_list_add_all(&list->paths.ignored, &jobs->paths.ignored);
}

/* Consumes the list. */
static void start_removal(const struct job_cleanup *cleanup, struct cleanup_list *list)
{
    list_remove(&list->node);
    budget_refund(&list->budget, list->budget.used);
    list->removal.work = remove_paths;
    list->removal.done = on_removed;

    /* Without the list of what to ignore, nothing may go. */
    if (list->paths.removed.count == 0 || !copy_ignored(cleanup, list) ||
        user_task_start(&list->removal) != PMIX_SUCCESS)
        cleanup_list_free(list);
}

/* The lists of one rank, or for the wildcard those of every rank. */
static void clean_up_ranks(const struct job_cleanup *cleanup, pmix_rank_t rank)
{
    struct list_walk walk = LIST_WALK(&cleanup->lists, struct cleanup_list, node);

    for (struct cleanup_list *list; (list = list_walk_next(&walk));) {
        if (list->rank == PMIX_RANK_WILDCARD)
            continue;
        if (rank == PMIX_RANK_WILDCARD || rank == list->rank)
            start_removal(cleanup, list);
    }
}

static void clean_up_job(struct job *job)
{
    struct job_cleanup *cleanup = map_remove(&job_cleanups, &job, sizeof job);

    if (!cleanup)
        return;
    /* The ranks' lists go first, since they copy from the job's. */
    clean_up_ranks(cleanup, PMIX_RANK_WILDCARD);
    for (struct cleanup_list *list;
         (list = LIST_POP_ITEM(&cleanup->lists, struct cleanup_list, node));)
        start_removal(cleanup, list);
    free(cleanup);
}

static bool all_clients_are_gone(const struct job *job)
{
    struct list_walk walk = LIST_WALK(&job->gone, struct local_client, gone_node);
    size_t gone = 0;

    while (list_walk_next(&walk))
        gone++;
    return gone >= job->clients.count && gone >= job->local_count;
}

static void client_gone(struct local_client *client)
{
    struct job *job = client->job;
    const struct job_cleanup *cleanup = map_get(&job_cleanups, &job, sizeof job);

    if (!cleanup)
        return;
    clean_up_ranks(cleanup, client->rank);
    if (all_clients_are_gone(job))
        clean_up_job(job);
}

/* Whether a path would be both removed and ignored. */
static bool conflicts(const struct cleanup_paths *added, const struct cleanup_paths *own,
                      const struct cleanup_paths *jobs)
{
    return path_lists_overlap(&added->removed, &added->ignored) ||
           path_lists_overlap(&added->removed, &jobs->ignored) ||
           path_lists_overlap(&own->removed, &added->ignored) ||
           path_lists_overlap(&jobs->removed, &added->ignored);
}

static bool has_room(const struct cleanup_list *list, const struct cleanup_paths *added)
{
    return cleanup_paths_count(&list->paths) + cleanup_paths_count(added) <= LIMIT_CLEANUP_PATHS;
}

/* Adds all of the paths or none. For the wildcard, `own` and `jobs` are one list. */
static pmix_status_t add_paths(const struct peer *peer, pmix_rank_t rank,
                               const struct cleanup_paths *added)
{
    struct cleanup_list *jobs = obtain_list(peer, PMIX_RANK_WILDCARD);
    struct cleanup_list *own = obtain_list(peer, rank);

    if (!own || !jobs)
        return PMIX_ERR_NOMEM;
    if (conflicts(added, &own->paths, &jobs->paths))
        return PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES;
    if (!has_room(own, added) || !has_room(jobs, added))
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (!path_list_reserve(&own->paths.removed, &added->removed) ||
        !path_list_reserve(&jobs->paths.ignored, &added->ignored))
        return PMIX_ERR_NOMEM;
    if (!budget_charge(&own->budget, added->removed.entries.size) ||
        !budget_charge(&jobs->budget, added->ignored.entries.size))
        return PMIX_ERR_OUT_OF_RESOURCE;

    budget_refund(&own->budget, path_list_merge(&own->paths.removed, &added->removed));
    budget_refund(&jobs->budget, path_list_merge(&jobs->paths.ignored, &added->ignored));
    return PMIX_SUCCESS;
}

static bool is_only_target(const pmix_proc_t *proc, struct procs targets)
{
    return targets.count == 1 && targets.items->rank == proc->rank &&
           strcmp(targets.items->nspace, proc->nspace) == 0;
}

pmix_status_t cleanup_register(struct request *req, struct procs targets)
{
    const struct peer *peer = req->peer;
    pmix_rank_t rank = PMIX_RANK_WILDCARD;
    struct cleanup_paths added = {0};

    assert(peer->client);
    if (is_only_target(&peer->proc, targets))
        rank = peer->proc.rank;

    pmix_status_t status = cleanup_paths_read(&added, req);
    if (status == PMIX_SUCCESS)
        status = add_paths(peer, rank, &added);
    cleanup_paths_free(&added);
    return status;
}

static void stop(void)
{
    map_free(&job_cleanups, NULL);
}

const struct module cleanup_module = {
    .stop = stop,
    .on_thread = user_tasks_finish,
    .client_gone = client_gone,
    .job_removed = clean_up_job,
};
