/* What a rank registers is removed once the rank is lost or deregistered, or with its job. Its
 * Finalize is too early: an MPI session may come back and make the same files again. */
#include "server/services/cleanup.h"

#include "base/diag.h"
#include "base/limits.h"
#include "server/core/job.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/services/remove_tree.h"
#include "server/services/run_as_user.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What goes at one time, with one user's rights. */
struct batch {
    struct list node;
    struct user_task user_task;
    pmix_rank_t rank;  /* PMIX_RANK_WILDCARD for the job's end */
    struct buf paths;  /* each after a byte of purge flags, and with its NUL */
    struct buf spared; /* a job's batch has those of all its ranks */
    size_t count;
    struct budget budget;
};

struct litter {
    const struct job *job; /* first, as its key */
    struct list batches;
};

/* One request's directives, with their lists split. */
struct wishes {
    struct buf paths, spared; /* as in a batch */
    size_t count;
};

static struct map litters; /* by job */

static struct batch *batch_next(const struct litter *litter, const struct batch *batch)
{
    struct list *node = list_next(&litter->batches, batch ? &batch->node : &litter->batches);

    return node ? CONTAINER_OF(node, struct batch, node) : NULL;
}

static struct batch *batch_find(const struct litter *litter, pmix_rank_t rank, uid_t uid)
{
    struct batch *batch = batch_next(litter, NULL);

    while (batch && (batch->rank != rank || batch->user_task.rights.uid != uid))
        batch = batch_next(litter, batch);
    return batch;
}

static struct batch *batch_for(const struct peer *peer, pmix_rank_t rank)
{
    const struct job *job = peer->client->job;
    struct litter *litter = map_ensure(&litters, &job, sizeof job, sizeof *litter);
    struct batch *batch = litter ? batch_find(litter, rank, peer->uid) : NULL;

    if (batch || !litter || !(batch = calloc(1, sizeof *batch)))
        return batch;
    batch->rank = rank;
    batch->budget = (struct budget){.limit = SIZE_MAX, .parent = user_budget(peer->uid)};
    batch->user_task.rights = rights_of(peer);
    list_append(&litter->batches, &batch->node);
    return batch;
}

static void batch_free(struct batch *batch)
{
    free(batch->user_task.rights.groups);
    buf_free(&batch->paths);
    buf_free(&batch->spared);
    free(batch);
}

static void purge_batch(struct user_task *user_task)
{
    const struct batch *batch = CONTAINER_OF(user_task, struct batch, user_task);
    const char *paths = batch->paths.bytes;

    for (size_t at = 0; at < batch->paths.size; at += strlen(paths + at + 1) + 2)
        purge(paths + at + 1, (unsigned char)paths[at],
              (struct spared){batch->spared.bytes, batch->spared.size});
}

static void on_purged(struct user_task *user_task)
{
    if (!user_task->worked)
        diag("cannot remove the files that a job has left, with the rights of uid %u",
             user_task->rights.uid);
    batch_free(CONTAINER_OF(user_task, struct batch, user_task));
}

/* Without the list of what to spare, nothing may go. */
static void batch_run(const struct litter *litter, struct batch *batch)
{
    const struct batch *shared =
        batch_find(litter, PMIX_RANK_WILDCARD, batch->user_task.rights.uid);
    bool ready = !shared || shared == batch ||
                 buf_append(&batch->spared, shared->spared.bytes, shared->spared.size);

    list_remove(&batch->node);
    budget_refund(&batch->budget, batch->budget.used);
    batch->user_task.work = purge_batch;
    batch->user_task.done = on_purged;
    if (!ready || batch->paths.size == 0 || user_task_start(&batch->user_task) != PMIX_SUCCESS)
        batch_free(batch);
}

/* The batches of one rank, or for the wildcard those of every rank. */
static void run_ranks(const struct litter *litter, pmix_rank_t rank)
{
    for (struct batch *batch = batch_next(litter, NULL), *next; batch; batch = next) {
        next = batch_next(litter, batch);
        if (batch->rank != PMIX_RANK_WILDCARD &&
            (rank == PMIX_RANK_WILDCARD || rank == batch->rank))
            batch_run(litter, batch);
    }
}

static void job_ended(struct job *job)
{
    struct litter *litter = map_remove(&litters, &job, sizeof job);

    if (!litter)
        return;
    run_ranks(litter, PMIX_RANK_WILDCARD);
    for (struct batch *batch; (batch = batch_next(litter, NULL));)
        batch_run(litter, batch);
    free(litter);
}

static void rank_ended(struct local_client *client)
{
    struct job *job = client->job;
    const struct litter *litter = map_get(&litters, &job, sizeof job);
    size_t gone = 0;

    if (!litter)
        return;
    run_ranks(litter, client->rank);
    for (struct list *node = list_first(&job->gone); node; node = list_next(&job->gone, node))
        gone++;
    if (gone >= job->clients.count && gone >= job->local_count)
        job_ended(job);
}

/* `skip` is 1 for a list of paths, whose entries start with their flags. */
static bool lists(const struct buf *list, size_t skip, const char *text)
{
    for (size_t at = skip; at < list->size; at += strlen(list->bytes + at) + 1 + skip) {
        if (strcmp(list->bytes + at, text) == 0)
            return true;
    }
    return false;
}

static bool conflicts(const struct buf *paths, const struct buf *spared)
{
    for (size_t at = 0; at < spared->size; at += strlen(spared->bytes + at) + 1) {
        if (lists(paths, 1, spared->bytes + at))
            return true;
    }
    return false;
}

static bool contains(const char *folder, const char *path)
{
    size_t length = strlen(folder);

    return path && strncmp(folder, path, length) == 0 &&
           (path[length] == '\0' || path[length] == '/' || length == 1);
}

/* Open MPI 4 registers PMIX_TMPDIR, which is the host's and may hold other jobs' files too. */
static bool belongs_to_host(const struct job *job, const char *folder)
{
    bool hosts = contains(folder, server.folder_path);
    pmix_value_t tmpdir;

    if (!hosts && job_datum(job, PMIX_RANK_WILDCARD, PMIX_TMPDIR, &tmpdir) == PMIX_SUCCESS) {
        hosts = tmpdir.type == PMIX_STRING && contains(folder, tmpdir.data.string);
        PMIx_Value_destruct(&tmpdir);
    }
    return hosts;
}

/* With flags of -1, the list is of what to spare. */
static pmix_status_t add_wishes(struct request *req, struct wishes *wishes, const char *list,
                                int flags)
{
    struct buf *to = flags < 0 ? &wishes->spared : &wishes->paths;

    for (const char *end; *list; list = *end ? end + 1 : end) {
        char entry[1 + PATH_MAX] = {(char)flags}, *path = entry + 1;
        size_t length = (size_t)((end = strchrnul(list, ',')) - list);

        while (length > 1 && list[length - 1] == '/')
            length--;
        if (length >= PATH_MAX || (length && flags >= 0 && *list != '/'))
            return request_refuse(req, PMIX_ERR_BAD_PARAM,
                                  "clean-up needs an absolute path, and not %.200s", list);
        memcpy(path, list, length);
        if (length == 0 ||
            (flags > 0 && (flags & PURGE_FOLDER) && belongs_to_host(req->peer->client->job, path)))
            continue;
        if (++wishes->count > LIMIT_CLEANUP_PATHS)
            return PMIX_ERR_OUT_OF_RESOURCE;
        if (!buf_append(to, flags < 0 ? path : entry, length + (flags < 0 ? 1 : 2)))
            return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}

static pmix_status_t read_wishes(struct request *req, struct wishes *wishes)
{
    struct infos all = req->directives;
    int folder = PURGE_FOLDER | (infos_flag(all, PMIX_CLEANUP_RECURSIVE) ? PURGE_RECURSIVE : 0) |
                 (infos_flag(all, PMIX_CLEANUP_EMPTY) ? PURGE_ONLY_EMPTY : 0) |
                 (infos_flag(all, PMIX_CLEANUP_LEAVE_TOPDIR) ? PURGE_LEAVE_TOP : 0);
    const struct {
        const char *key;
        int flags;
    } kinds[] = {
        {PMIX_REGISTER_CLEANUP, 0}, {PMIX_REGISTER_CLEANUP_DIR, folder}, {PMIX_CLEANUP_IGNORE, -1}};
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < all.count; i++) {
        for (size_t kind = 0; status == PMIX_SUCCESS && kind < COUNT_OF(kinds); kind++) {
            const char *list = infos_string((struct infos){&all.items[i], 1}, kinds[kind].key);

            if (list)
                status = add_wishes(req, wishes, list, kinds[kind].flags);
            else if (PMIx_Check_key(all.items[i].key, kinds[kind].key))
                status = PMIX_ERR_BAD_PARAM;
        }
    }
    return status;
}

/* A path that comes again gets the new flags. The room has been reserved. */
static void merge(struct batch *batch, struct buf *to, const struct buf *from, size_t skip)
{
    for (size_t at = skip, size; at < from->size; at += size + skip) {
        size_t old = skip;

        size = strlen(from->bytes + at) + 1;
        while (old < to->size && strcmp(to->bytes + old, from->bytes + at) != 0)
            old += strlen(to->bytes + old) + 1 + skip;
        if (old < to->size) {
            memcpy(to->bytes + old - skip, from->bytes + at - skip, skip);
            budget_refund(&batch->budget, size + skip);
        } else {
            buf_append(to, from->bytes + at - skip, size + skip);
            batch->count++;
        }
    }
}

static pmix_status_t grant(struct batch *own, struct batch *shared, const struct wishes *wishes)
{
    if (conflicts(&wishes->paths, &wishes->spared) || conflicts(&own->paths, &wishes->spared) ||
        conflicts(&wishes->paths, &shared->spared) || conflicts(&shared->paths, &wishes->spared))
        return PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES;
    if (own->count + wishes->count > LIMIT_CLEANUP_PATHS ||
        shared->count + wishes->count > LIMIT_CLEANUP_PATHS)
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (!buf_reserve(&own->paths, wishes->paths.size) ||
        !buf_reserve(&shared->spared, wishes->spared.size))
        return PMIX_ERR_NOMEM;
    if (!budget_charge(&own->budget, wishes->paths.size) ||
        !budget_charge(&shared->budget, wishes->spared.size))
        return PMIX_ERR_OUT_OF_RESOURCE;
    merge(own, &own->paths, &wishes->paths, 1);
    merge(shared, &shared->spared, &wishes->spared, 0);
    return PMIX_SUCCESS;
}

pmix_status_t cleanup_register(struct request *req, const pmix_proc_t *targets, size_t count)
{
    const struct peer *peer = req->peer;
    bool for_itself = count == 1 && targets->rank == peer->proc.rank &&
                      strcmp(targets->nspace, peer->proc.nspace) == 0;
    struct wishes wishes = {0};
    pmix_status_t status = read_wishes(req, &wishes);

    if (status == PMIX_SUCCESS) {
        struct batch *shared = batch_for(peer, PMIX_RANK_WILDCARD);
        struct batch *own = for_itself ? batch_for(peer, peer->proc.rank) : shared;

        status = own && shared ? grant(own, shared, &wishes) : PMIX_ERR_NOMEM;
    }
    buf_free(&wishes.paths);
    buf_free(&wishes.spared);
    return status;
}

static void stop(void)
{
    map_free(&litters, NULL);
}

const struct module cleanup_module = {
    .stop = stop, .client_gone = rank_ended, .job_removed = job_ended};
