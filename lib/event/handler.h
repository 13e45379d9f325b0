/* The process's event handlers, in the order in which they run. Any thread may make one; all else
 * is for the progress thread. */
#ifndef EVENT_HANDLER_H
#define EVENT_HANDLER_H

#include "base/list.h"
#include "event/event.h"

/* A handler sees the events that it missed before any other. */
enum handler_age {
    HANDLER_NEW,
    HANDLER_CATCHING_UP,
    HANDLER_SETTLED
};

struct handler {
    struct list node; /* unlinked once it is deregistered */
    struct list unsettled_node;
    unsigned refs;
    size_t id;
    pmix_notification_fn_t notify;
    struct info_array directives; /* the fields below point into these */
    const char *name, *before, *after;
    const pmix_value_t *object;
    pmix_data_range_t range; /* of the sources that it listens to */
    unsigned place;          /* handlers are sorted by it */
    enum handler_age age;
    bool one_shot;
    size_t code_count; /* 0 for a default handler */
    pmix_status_t codes[];
};

/* The new handler has one reference. */
pmix_status_t handler_create(const pmix_status_t *codes, size_t code_count, struct infos directives,
                             pmix_notification_fn_t notify, struct handler **handler);
void handler_unref(struct handler *handler);

/* Gives it its id, and takes over the reference unless its place is taken. */
pmix_status_t handler_add(struct handler *handler);
void handler_remove(struct handler *handler);
/* Takes it out, and gives the list's reference back to the caller. */
void handler_unlink(struct handler *handler);
struct handler *handler_find(size_t id);
/* For list_walk_next, in order. */
struct list_walk handler_walk(void);
size_t handler_count(void);
/* The same for those that are not settled, in no order. */
struct list_walk handler_walk_unsettled(void);
void handler_set_age(struct handler *handler, enum handler_age age);

bool handler_has_code(const struct handler *handler, pmix_status_t code);
bool handler_wants(const struct handler *handler, const struct event *event);

#endif
