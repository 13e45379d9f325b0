/* The owner of awaited ranks and keys. It knows nothing of what makes a get wait. */
#include "server/modex/awaited.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct awaited_rank *awaited_rank_find(const struct job *job, pmix_rank_t rank)
{
    return map_get(&job->awaited, &rank, sizeof rank);
}

struct awaited_rank *awaited_rank_obtain(struct job *job, const pmix_proc_t *proc)
{
    struct awaited_rank *rank = awaited_rank_find(job, proc->rank);

    if (rank)
        return rank;
    rank = calloc(1, sizeof *rank);
    if (!rank)
        return NULL;
    rank->job = job;
    rank->proc = *proc;
    if (!map_put(&job->awaited, &rank->proc.rank, sizeof proc->rank, rank)) {
        free(rank);
        return NULL;
    }
    return rank;
}

struct awaited_key *awaited_key_find(const struct awaited_rank *rank, const char *name)
{
    return map_get(&rank->keys, name, strlen(name));
}

struct awaited_key *awaited_key_obtain(struct awaited_rank *rank, const char *name)
{
    struct awaited_key *key = awaited_key_find(rank, name);
    size_t size = strlen(name);

    if (key)
        return key;
    key = calloc(1, sizeof *key + size + 1);
    if (!key)
        return NULL;
    key->rank = rank;
    memcpy(key->name, name, size + 1);
    if (!map_put(&rank->keys, key->name, size, key)) {
        free(key);
        return NULL;
    }
    return key;
}

void awaited_key_tidy(struct awaited_key *key)
{
    if (!list_empty(&key->gets) || key->lead)
        return;
    map_remove(&key->rank->keys, key->name, strlen(key->name));
    list_remove(&key->turn);
    free(key);
}

void awaited_rank_stop(struct awaited_rank *rank)
{
    progress_cancel(&rank->review);
    timer_stop(&rank->review_delay);
    timer_stop(&rank->interval);
}

void awaited_rank_free(struct awaited_rank *rank)
{
    assert(rank->keys.count == 0 && rank->fetches_out == 0);
    assert(list_empty(&rank->due) && list_empty(&rank->unfetched) && list_empty(&rank->waiting));
    if (rank->job)
        map_remove(&rank->job->awaited, &rank->proc.rank, sizeof rank->proc.rank);
    awaited_rank_stop(rank);
    map_free(&rank->keys, NULL);
    free(rank);
}
