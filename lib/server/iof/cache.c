#include "server/iof/cache.h"

#include "base/limits.h"
#include "base/list.h"
#include "server/core/job.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = 3 /* standard output, standard error, and the rest */
};

struct piece {
    struct list node;
    pmix_rank_t rank;
    pmix_iof_channel_t channel;
    bool complete;
    size_t size;
    char bytes[];
};

struct queue {
    struct list pieces;
    size_t bytes;
};

struct cache {
    struct list node;
    pmix_nspace_t nspace;
    size_t limit; /* of each queue's bytes */
    bool drops_oldest;
    struct queue queues[CHANNELS];
};

static struct list caches; /* oldest first */
static struct map by_name;
static size_t memory; /* of all caches, with their overhead */

static struct piece *piece_at(struct list *node)
{
    return CONTAINER_OF(node, struct piece, node);
}

static void piece_free(struct queue *queue, struct piece *piece)
{
    list_remove(&piece->node);
    queue->bytes -= piece->size;
    memory -= sizeof *piece + piece->size;
    free(piece);
}

static void cache_free(struct cache *cache)
{
    for (struct queue *queue = cache->queues; queue < cache->queues + CHANNELS; queue++) {
        for (struct list *node; (node = list_pop(&queue->pieces));)
            piece_free(queue, piece_at(node));
    }
    map_remove(&by_name, cache->nspace, strlen(cache->nspace));
    list_remove(&cache->node);
    memory -= sizeof *cache;
    free(cache);
}

/* Gives back the memory of the bytes that have been cut from it. */
static void piece_shrink(struct piece *piece)
{
    piece = realloc(piece, sizeof *piece + piece->size);
    if (piece)
        piece->node.prev->next = piece->node.next->prev = &piece->node;
}

/* The end of a stream is never dropped: a reader may be waiting for it. */
static void trim(const struct cache *cache, struct queue *queue)
{
    struct list *node = cache->drops_oldest ? queue->pieces.next : queue->pieces.prev;

    while (queue->bytes > cache->limit) {
        struct piece *piece = piece_at(node);
        size_t excess = queue->bytes - cache->limit;
        size_t cut = excess < piece->size ? excess : piece->size;

        node = cache->drops_oldest ? node->next : node->prev;
        piece->size -= cut;
        queue->bytes -= cut;
        memory -= cut;
        if (cache->drops_oldest)
            memmove(piece->bytes, piece->bytes + cut, piece->size);
        if (piece->size == 0 && !piece->complete)
            piece_free(queue, piece);
        else if (cut)
            piece_shrink(piece);
    }
}

static void configure(struct cache *cache, struct infos directives)
{
    int64_t size = infos_integer(directives, PMIX_IOF_CACHE_SIZE, -1);

    if (size >= 0)
        cache->limit = (size_t)size < LIMIT_IOF_JOB_BYTES ? (size_t)size : LIMIT_IOF_JOB_BYTES;
    if (infos_flag(directives, PMIX_IOF_DROP_OLDEST))
        cache->drops_oldest = true;
    if (infos_flag(directives, PMIX_IOF_DROP_NEWEST))
        cache->drops_oldest = false;
    for (size_t i = 0; i < CHANNELS; i++)
        trim(cache, &cache->queues[i]);
}

static void configure_from_job(struct cache *cache)
{
    pmix_info_t infos[] = {
        {.key = PMIX_IOF_CACHE_SIZE}, {.key = PMIX_IOF_DROP_OLDEST}, {.key = PMIX_IOF_DROP_NEWEST}};
    const struct job *job = jobs_find(cache->nspace);

    for (size_t i = 0; job && i < COUNT_OF(infos); i++) {
        if (job_datum(job, PMIX_RANK_WILDCARD, infos[i].key, &infos[i].value) == PMIX_SUCCESS) {
            configure(cache, (struct infos){&infos[i], 1});
            PMIx_Info_destruct(&infos[i]);
        }
    }
}

/* Past the limit of all, the job that came first loses its cache. */
static struct cache *obtain(const char *nspace)
{
    while (memory > LIMIT_IOF_SERVER_BYTES)
        cache_free(CONTAINER_OF(list_pop(&caches), struct cache, node));

    struct cache *cache = map_get(&by_name, nspace, strlen(nspace));
    if (cache || !(cache = calloc(1, sizeof *cache)))
        return cache;
    PMIx_Load_nspace(cache->nspace, nspace);
    if (!map_put(&by_name, cache->nspace, strlen(cache->nspace), cache)) {
        free(cache);
        return NULL;
    }
    cache->limit = LIMIT_IOF_CACHE_BYTES;
    list_append(&caches, &cache->node);
    memory += sizeof *cache;
    configure_from_job(cache);
    return cache;
}

pmix_status_t iof_cache_add(const struct output *output)
{
    struct cache *cache = obtain(output->source->nspace);

    if (!cache)
        return PMIX_ERR_NOMEM;

    struct queue *queue = &cache->queues[output->channel == PMIX_FWD_STDOUT_CHANNEL   ? 0
                                         : output->channel == PMIX_FWD_STDERR_CHANNEL ? 1
                                                                                      : 2];
    size_t room = cache->limit - (cache->drops_oldest ? 0 : queue->bytes);
    size_t size = output->size < room ? output->size : room;
    if (size == 0 && !output->complete)
        return PMIX_SUCCESS;

    struct piece *piece = malloc(sizeof *piece + size);
    if (!piece)
        return PMIX_ERR_NOMEM;
    *piece = (struct piece){{0}, output->source->rank, output->channel, output->complete, size};
    if (size)
        memcpy(piece->bytes, output->bytes + (cache->drops_oldest ? output->size - size : 0), size);
    list_append(&queue->pieces, &piece->node);
    queue->bytes += size;
    memory += sizeof *piece + size;
    trim(cache, queue);
    return PMIX_SUCCESS;
}

static void offer_queue(struct queue *queue, const char *nspace,
                        bool (*take)(const struct output *, void *), void *context)
{
    pmix_proc_t source;

    PMIx_Load_procid(&source, nspace, 0);
    for (struct list *node = list_first(&queue->pieces), *next; node; node = next) {
        struct piece *piece = piece_at(node);

        next = list_next(&queue->pieces, node);
        source.rank = piece->rank;
        if (take(&(struct output){&source, piece->channel, piece->bytes, piece->size,
                                  piece->complete},
                 context))
            piece_free(queue, piece);
    }
}

void iof_cache_offer(bool (*take)(const struct output *, void *), void *context)
{
    for (struct list *node = list_first(&caches); node; node = list_next(&caches, node)) {
        struct cache *cache = CONTAINER_OF(node, struct cache, node);

        for (size_t i = 0; i < CHANNELS; i++)
            offer_queue(&cache->queues[i], cache->nspace, take, context);
    }
}

void iof_cache_configure(const char *nspace, struct infos directives)
{
    if (!infos_find(directives, PMIX_IOF_CACHE_SIZE) &&
        !infos_find(directives, PMIX_IOF_DROP_OLDEST) &&
        !infos_find(directives, PMIX_IOF_DROP_NEWEST))
        return;

    struct cache *cache = obtain(nspace);
    if (cache)
        configure(cache, directives);
}

void iof_cache_drop(const char *nspace)
{
    struct cache *cache = nspace ? map_get(&by_name, nspace, strlen(nspace)) : NULL;

    if (cache)
        cache_free(cache);
    for (struct list *node; !nspace && (node = list_pop(&caches));)
        cache_free(CONTAINER_OF(node, struct cache, node));
    if (list_empty(&caches))
        map_free(&by_name, NULL);
}
