/* The cache of output. Each job has a queue for each channel, with a limit on its bytes past which
 * it drops the newest or the oldest. The end of a stream is never dropped: a reader may be waiting
 * for it. */
#include "server/iof/cache.h"

#include "base/limits.h"
#include "base/list.h"
#include "server/core/job.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    QUEUE_STDOUT,
    QUEUE_STDERR,
    QUEUE_OTHER,
    QUEUE_COUNT,
};

struct iof_piece {
    struct list node;
    pmix_rank_t rank;
    pmix_iof_channel_t channel;
    bool complete;
    size_t size;
    char bytes[];
};

/* One user's caches. It goes with the last of them. */
struct iof_share {
    uid_t uid;          /* first, as its key */
    struct list caches; /* oldest first */
    size_t memory;      /* with their overhead */
};

struct iof_queue {
    struct iof_share *share;
    struct list pieces; /* oldest first */
    size_t bytes;
};

struct iof_cache {
    struct list node, share_node;
    struct iof_share *share;
    pmix_nspace_t nspace;
    size_t limit; /* of each queue's bytes */
    bool drops_oldest;
    struct iof_queue queues[QUEUE_COUNT];
};

static const char *const setting_keys[] = {PMIX_IOF_CACHE_SIZE, PMIX_IOF_DROP_OLDEST,
                                           PMIX_IOF_DROP_NEWEST};

static struct list caches; /* oldest first */
static struct map by_name;
static struct map shares; /* by uid */

static void piece_free(struct iof_queue *queue, struct iof_piece *piece)
{
    list_remove(&piece->node);
    queue->bytes -= piece->size;
    queue->share->memory -= sizeof *piece + piece->size;
    free(piece);
}

static void share_tidy(struct iof_share *share)
{
    if (!list_empty(&share->caches))
        return;
    assert(share->memory == 0);
    free(map_remove(&shares, &share->uid, sizeof share->uid));
    if (shares.count == 0)
        map_free(&shares, NULL);
}

static void cache_free(struct iof_cache *cache)
{
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        struct iof_queue *queue = &cache->queues[i];
        struct iof_piece *piece;

        while ((piece = LIST_POP_ITEM(&queue->pieces, struct iof_piece, node)))
            piece_free(queue, piece);
    }
    map_remove(&by_name, cache->nspace, strlen(cache->nspace));
    list_remove(&cache->node);
    list_remove(&cache->share_node);
    cache->share->memory -= sizeof *cache;
    share_tidy(cache->share);
    free(cache);
}

/* Gives back the memory of the bytes that have been cut from it, which may move it. */
static void piece_shrink(struct iof_piece *piece)
{
    piece = realloc(piece, sizeof *piece + piece->size);
    if (!piece)
        return;
    piece->node.prev->next = &piece->node;
    piece->node.next->prev = &piece->node;
}

/* Cuts as much of the queue's excess from the piece as that has. It may be freed or moved. */
static void piece_cut(const struct iof_cache *cache, struct iof_queue *queue,
                      struct iof_piece *piece)
{
    size_t cut = MIN(queue->bytes - cache->limit, piece->size);

    piece->size -= cut;
    queue->bytes -= cut;
    queue->share->memory -= cut;
    if (cache->drops_oldest)
        memmove(piece->bytes, piece->bytes + cut, piece->size);
    if (piece->size == 0 && !piece->complete)
        piece_free(queue, piece);
    else if (cut > 0)
        piece_shrink(piece);
}

/* A step from the end of a queue at which the cache drops bytes. */
static struct list *next_to_cut(const struct iof_cache *cache, const struct list *node)
{
    if (cache->drops_oldest)
        return node->next;
    return node->prev;
}

static void trim(const struct iof_cache *cache, struct iof_queue *queue)
{
    struct list *node = next_to_cut(cache, &queue->pieces);

    while (queue->bytes > cache->limit) {
        struct iof_piece *piece = CONTAINER_OF(node, struct iof_piece, node);

        assert(node != &queue->pieces);
        node = next_to_cut(cache, node);
        piece_cut(cache, queue, piece);
    }
}

static void configure(struct iof_cache *cache, struct infos directives)
{
    int64_t size = infos_integer(directives, PMIX_IOF_CACHE_SIZE, -1);

    if (size >= 0)
        cache->limit = MIN((size_t)size, LIMIT_IOF_JOB_BYTES);
    if (infos_flag(directives, PMIX_IOF_DROP_OLDEST))
        cache->drops_oldest = true;
    if (infos_flag(directives, PMIX_IOF_DROP_NEWEST))
        cache->drops_oldest = false;
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        trim(cache, &cache->queues[i]);
}

static void configure_from_job(struct iof_cache *cache)
{
    const struct job *job = jobs_find(cache->nspace);

    if (!job)
        return;
    for (size_t i = 0; i < COUNT_OF(setting_keys); i++) {
        pmix_info_t setting = {0};

        if (job_datum(job, PMIX_RANK_WILDCARD, setting_keys[i], &setting.value) != PMIX_SUCCESS)
            continue;
        PMIx_Load_key(setting.key, setting_keys[i]);
        configure(cache, (struct infos){&setting, 1});
        PMIx_Info_destruct(&setting);
    }
}

static struct iof_cache *cache_create(const char *nspace, uid_t owner)
{
    struct iof_share *share = map_ensure(&shares, &owner, sizeof owner, sizeof *share);

    if (!share)
        return NULL;

    struct iof_cache *cache = calloc(1, sizeof *cache);
    if (cache)
        PMIx_Load_nspace(cache->nspace, nspace);
    if (!cache || !map_put(&by_name, cache->nspace, strlen(cache->nspace), cache)) {
        free(cache);
        share_tidy(share);
        return NULL;
    }
    cache->share = share;
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        cache->queues[i].share = share;
    list_append(&share->caches, &cache->share_node);
    cache->limit = LIMIT_IOF_CACHE_BYTES;
    list_append(&caches, &cache->node);
    share->memory += sizeof *cache;
    configure_from_job(cache);
    return cache;
}

/* Past a user's limit, that user's job which came first loses its cache. */
static void make_room(uid_t owner)
{
    for (struct iof_share *share; (share = map_get(&shares, &owner, sizeof owner));) {
        if (share->memory <= LIMIT_IOF_SERVER_BYTES)
            return;
        cache_free(LIST_POP_ITEM(&share->caches, struct iof_cache, share_node));
    }
}

/* Finds or adds it. A cache stays with the user whom its job had when it was made. */
static struct iof_cache *obtain(const char *nspace)
{
    struct iof_cache *cache = map_get(&by_name, nspace, strlen(nspace));
    uid_t owner;

    if (cache)
        owner = cache->share->uid;
    else
        jobs_owner(nspace, &owner);
    make_room(owner);

    cache = map_get(&by_name, nspace, strlen(nspace));
    if (cache)
        return cache;
    return cache_create(nspace, owner);
}

static struct iof_queue *queue_for(struct iof_cache *cache, pmix_iof_channel_t channel)
{
    if (channel == PMIX_FWD_STDOUT_CHANNEL)
        return &cache->queues[QUEUE_STDOUT];
    if (channel == PMIX_FWD_STDERR_CHANNEL)
        return &cache->queues[QUEUE_STDERR];
    return &cache->queues[QUEUE_OTHER];
}

pmix_status_t iof_cache_add(const struct iof_output *output)
{
    struct iof_cache *cache = obtain(output->source->nspace);
    size_t skipped = 0;
    size_t size;

    if (!cache)
        return PMIX_ERR_NOMEM;

    /* Only the part that will stay is copied. */
    struct iof_queue *queue = queue_for(cache, output->channel);
    if (cache->drops_oldest) {
        size = MIN(output->size, cache->limit);
        skipped = output->size - size;
    } else {
        size = MIN(output->size, cache->limit - queue->bytes);
    }
    if (size == 0 && !output->complete)
        return PMIX_SUCCESS;

    struct iof_piece *piece = malloc(sizeof *piece + size);
    if (!piece)
        return PMIX_ERR_NOMEM;
    *piece = (struct iof_piece){
        .rank = output->source->rank,
        .channel = output->channel,
        .complete = output->complete,
        .size = size,
    };
    if (size > 0)
        memcpy(piece->bytes, output->bytes + skipped, size);
    list_append(&queue->pieces, &piece->node);
    queue->bytes += size;
    queue->share->memory += sizeof *piece + size;
    trim(cache, queue);
    return PMIX_SUCCESS;
}

static void offer_queue(struct iof_queue *queue, const char *nspace,
                        bool (*take)(const struct iof_output *, void *), void *context)
{
    struct list_walk walk = LIST_WALK(&queue->pieces, struct iof_piece, node);
    pmix_proc_t source;

    PMIx_Load_procid(&source, nspace, 0);
    for (struct iof_piece *piece; (piece = list_walk_next(&walk));) {
        struct iof_output output = {&source, piece->channel, piece->bytes, piece->size,
                                    piece->complete};

        source.rank = piece->rank;
        if (take(&output, context))
            piece_free(queue, piece);
    }
}

void iof_cache_offer(bool (*take)(const struct iof_output *, void *), void *context)
{
    struct list_walk walk = LIST_WALK(&caches, struct iof_cache, node);

    for (struct iof_cache *cache; (cache = list_walk_next(&walk));) {
        for (size_t i = 0; i < QUEUE_COUNT; i++)
            offer_queue(&cache->queues[i], cache->nspace, take, context);
    }
}

static bool has_setting(struct infos directives)
{
    for (size_t i = 0; i < COUNT_OF(setting_keys); i++) {
        if (infos_find(directives, setting_keys[i]))
            return true;
    }
    return false;
}

void iof_cache_configure(const char *nspace, struct infos directives)
{
    if (!has_setting(directives))
        return;

    struct iof_cache *cache = obtain(nspace);
    if (cache)
        configure(cache, directives);
}

void iof_cache_drop(const char *nspace)
{
    struct iof_cache *cache = map_get(&by_name, nspace, strlen(nspace));

    if (cache)
        cache_free(cache);
    if (list_empty(&caches))
        map_free(&by_name, NULL);
}

void iof_cache_clear(void)
{
    struct iof_cache *cache;

    while ((cache = LIST_POP_ITEM(&caches, struct iof_cache, node)))
        cache_free(cache);
    map_free(&by_name, NULL);
    assert(shares.count == 0);
}
