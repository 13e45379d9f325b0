/* Events that are kept for peers that subscribe late. Each has a slot, so that a subscriber can
 * remember with one bit whether it has had it. */
#ifndef SERVER_EVENT_CACHE_H
#define SERVER_EVENT_CACHE_H

#include "base/limits.h"
#include "server/event/audience.h"

/* One more than are kept: the slot for the next event is always empty, so its bits can be written
 * before it is known whether the event will be kept. */
enum {
    EVENT_CACHE_SLOTS = LIMIT_CACHED_EVENTS + 1
};

struct cached_event {
    struct event_audience audience;
    bool alarms_host; /* it is for a host's default handler even if that ends the job */
    size_t slot;

    /* The rest is cache.c's. */
    struct buf infos; /* encoded, which takes a small part of their room */
    size_t size;
    struct list node;
};

/* Makes one that has the next slot, and is not in the cache yet. The caller then passes it to
 * event_cache_add or cached_event_free, before it makes another. */
pmix_status_t cached_event_create(const struct event *event, uid_t user,
                                  struct cached_event **created);
void cached_event_free(struct cached_event *cached);
/* The infos are the caller's, for items_free, even after a failure. */
pmix_status_t cached_event_infos(const struct cached_event *cached, pmix_info_t **infos,
                                 size_t *count);

/* Consumes the event. Older ones make room for it, unless it is too large to keep. */
void event_cache_add(struct cached_event *cached);
/* Over the cached events, oldest first. */
struct list_walk event_cache_walk(void);
/* Drops the events that are only for that job. */
void event_cache_drop_job(const char *nspace);
void event_cache_clear(void);

#endif
