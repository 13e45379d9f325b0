/* The events lie encoded, as stored values do, since an info as a struct takes over 500 bytes. */
#include "event/backlog.h"

#include "base/limits.h"
#include "base/list.h"

#include <stdlib.h>

struct backlog_entry {
    struct list node;
    struct event event; /* without its infos */
    struct buf infos;
};

static struct {
    struct list entries;
    size_t count;
    size_t bytes;
} backlog;

static void drop(struct backlog_entry *entry)
{
    backlog.count--;
    backlog.bytes -= entry->infos.size;
    list_remove(&entry->node);
    buf_free(&entry->infos);
    free(entry);
}

static void drop_oldest(void)
{
    drop(LIST_POP_ITEM(&backlog.entries, struct backlog_entry, node));
}

void backlog_add(const struct event *event)
{
    struct backlog_entry *entry = malloc(sizeof *entry);
    struct writer infos = {0};

    put_items(&infos, PMIX_INFO, event->infos.items, event->infos.count);
    if (!entry || infos.error != PMIX_SUCCESS || infos.buf.size > LIMIT_CACHED_EVENT_BYTES) {
        buf_free(&infos.buf);
        free(entry);
        return;
    }
    *entry = (struct backlog_entry){.event = *event, .infos = infos.buf};
    entry->event.infos = (struct infos){0};
    list_append(&backlog.entries, &entry->node);
    backlog.count++;
    backlog.bytes += entry->infos.size;
    while (backlog.count > LIMIT_CACHED_EVENTS || backlog.bytes > LIMIT_CACHED_EVENT_BYTES)
        drop_oldest();
}

static bool offer(const struct backlog_entry *entry, bool (*take)(const struct event *event))
{
    struct reader in = reader_of(entry->infos.bytes, entry->infos.size);
    struct event event = entry->event;

    in.own_pointers = true; /* another process's were NULL when they came */

    pmix_info_t *infos = get_items(&in, PMIX_INFO, &event.infos.count);
    event.infos.items = infos;

    bool is_taken = in.error == PMIX_SUCCESS && take(&event);
    items_free(PMIX_INFO, infos, event.infos.count);
    return is_taken;
}

void backlog_offer(bool (*take)(const struct event *event))
{
    struct list_walk walk = LIST_WALK(&backlog.entries, struct backlog_entry, node);

    for (struct backlog_entry *entry; (entry = list_walk_next(&walk));) {
        if (offer(entry, take))
            drop(entry);
    }
}

void backlog_clear(void)
{
    while (backlog.count > 0)
        drop_oldest();
}
