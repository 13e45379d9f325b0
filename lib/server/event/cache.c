/* The cache of events, within LIMIT_CACHED_EVENTS and LIMIT_CACHED_EVENT_BYTES. */
#include "server/event/cache.h"

#include <assert.h>
#include <stdlib.h>

static struct {
    struct list events; /* oldest first */
    size_t count;
    size_t bytes;
    bool slot_taken[EVENT_CACHE_SLOTS];
    size_t next_slot;
} cache;

static pmix_status_t encode_infos(struct cached_event *cached, const struct event *event)
{
    struct writer out = {0};
    size_t target_count;

    put_items(&out, PMIX_INFO, event->infos.items, event->infos.count);
    cached->infos = out.buf;
    cached->size = out.buf.capacity;
    if (event_targets(event, &target_count))
        cached->size += target_count * sizeof(pmix_proc_t);
    return out.error;
}

pmix_status_t cached_event_create(const struct event *event, uid_t user,
                                  struct cached_event **created)
{
    struct cached_event *cached = calloc(1, sizeof *cached);

    if (!cached)
        return PMIX_ERR_NOMEM;
    cached->slot = cache.next_slot;

    pmix_status_t status = encode_infos(cached, event);
    if (status == PMIX_SUCCESS)
        status = audience_init(&cached->audience, event, user);
    if (status != PMIX_SUCCESS) {
        cached_event_free(cached);
        return status;
    }
    *created = cached;
    return PMIX_SUCCESS;
}

void cached_event_free(struct cached_event *cached)
{
    audience_free(&cached->audience);
    buf_free(&cached->infos);
    free(cached);
}

pmix_status_t cached_event_infos(const struct cached_event *cached, pmix_info_t **infos,
                                 size_t *count)
{
    struct reader in = reader_of(cached->infos.bytes, cached->infos.size);

    in.own_pointers = true;
    *infos = get_items(&in, PMIX_INFO, count);
    return in.error;
}

struct list_walk event_cache_walk(void)
{
    return LIST_WALK(&cache.events, struct cached_event, node);
}

static void evict(struct cached_event *cached)
{
    cache.slot_taken[cached->slot] = false;
    cache.count--;
    cache.bytes -= cached->size;
    list_remove(&cached->node);
    cached_event_free(cached);
}

/* The oldest gives way. But a user who has half of the cache displaces only its own events. */
static struct cached_event *choose_to_evict(uid_t user)
{
    struct cached_event *oldest = LIST_FIRST_ITEM(&cache.events, struct cached_event, node);
    struct cached_event *oldest_own = NULL;
    struct list_walk walk = event_cache_walk();
    size_t count = 0;
    size_t bytes = 0;

    assert(oldest);
    if (oldest->audience.user == user)
        return oldest;
    for (struct cached_event *cached; (cached = list_walk_next(&walk));) {
        if (cached->audience.user != user)
            continue;
        if (!oldest_own)
            oldest_own = cached;
        count++;
        bytes += cached->size;
        if (count > LIMIT_CACHED_EVENTS / 2 || bytes > LIMIT_CACHED_EVENT_BYTES / 2)
            return oldest_own;
    }
    return oldest;
}

void event_cache_add(struct cached_event *cached)
{
    uid_t user = cached->audience.user;

    assert(cached->slot == cache.next_slot && !cache.slot_taken[cached->slot]);
    if (cached->size > LIMIT_CACHED_EVENT_BYTES) {
        cached_event_free(cached);
        return;
    }
    cache.slot_taken[cached->slot] = true;
    cache.count++;
    cache.bytes += cached->size;
    list_append(&cache.events, &cached->node);

    while (cache.count > LIMIT_CACHED_EVENTS || cache.bytes > LIMIT_CACHED_EVENT_BYTES) {
        struct cached_event *evicted = choose_to_evict(user);

        cache.next_slot = evicted->slot; /* which saves a full cache the search below */
        evict(evicted);
    }
    while (cache.slot_taken[cache.next_slot])
        cache.next_slot = (cache.next_slot + 1) % EVENT_CACHE_SLOTS;
}

void event_cache_drop_job(const char *nspace)
{
    struct list_walk walk = event_cache_walk();

    for (struct cached_event *cached; (cached = list_walk_next(&walk));) {
        if (audience_is_within(&cached->audience, nspace))
            evict(cached);
    }
}

void event_cache_clear(void)
{
    struct list_walk walk = event_cache_walk();

    for (struct cached_event *cached; (cached = list_walk_next(&walk));)
        evict(cached);
    assert(cache.count == 0 && cache.bytes == 0);
}
