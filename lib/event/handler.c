/* The order of handlers, and their filters. One list holds them all: the first, those for one
 * code, those for several, the default ones, and the last. */
#include "event/handler.h"

#include "base/limits.h"
#include "base/map.h"
#include "runtime/membership.h"
#include "runtime/self.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A handler's place is its category's and its position's, added up. */
enum position {
    POSITION_FIRST,
    POSITION_ANY,
    POSITION_LAST,
    POSITIONS
};
enum category {
    CATEGORY_FIRST = 0,
    CATEGORY_SINGLE = POSITIONS,
    CATEGORY_MULTIPLE = 2 * POSITIONS,
    CATEGORY_DEFAULT = 3 * POSITIONS,
    CATEGORY_LAST = 4 * POSITIONS,
};
enum {
    PLACES = CATEGORY_LAST + POSITIONS
};

static struct list handlers;
static struct list unsettled;
static struct map by_id;
static struct handler *first_in_place[PLACES];
static size_t naming_count; /* of handlers that name a neighbour */

struct list_walk handler_walk(void)
{
    return LIST_WALK(&handlers, struct handler, node);
}

size_t handler_count(void)
{
    return by_id.count;
}

struct handler *handler_find(size_t id)
{
    return map_get(&by_id, &id, sizeof id);
}

struct list_walk handler_walk_unsettled(void)
{
    return LIST_WALK(&unsettled, struct handler, unsettled_node);
}

void handler_set_age(struct handler *handler, enum handler_age age)
{
    handler->age = age;
    if (age == HANDLER_SETTLED)
        list_remove(&handler->unsettled_node);
}

static enum category category_for(size_t code_count)
{
    if (code_count == 0)
        return CATEGORY_DEFAULT;
    if (code_count == 1)
        return CATEGORY_SINGLE;
    return CATEGORY_MULTIPLE;
}

static unsigned place_for(struct infos directives, size_t code_count)
{
    unsigned category = category_for(code_count);

    if (infos_flag(directives, PMIX_EVENT_HDLR_FIRST))
        return CATEGORY_FIRST + POSITION_FIRST;
    if (infos_flag(directives, PMIX_EVENT_HDLR_LAST))
        return CATEGORY_LAST + POSITION_LAST;
    if (infos_flag(directives, PMIX_EVENT_HDLR_FIRST_IN_CATEGORY))
        return category + POSITION_FIRST;
    if (infos_flag(directives, PMIX_EVENT_HDLR_LAST_IN_CATEGORY))
        return category + POSITION_LAST;
    return category + POSITION_ANY;
}

static pmix_status_t read_directives(struct handler *handler)
{
    struct infos directives = info_array_view(&handler->directives);
    int64_t range = infos_integer(directives, PMIX_RANGE, PMIX_RANGE_UNDEF);
    size_t count;

    handler->name = infos_string(directives, PMIX_EVENT_HDLR_NAME);
    handler->before = infos_string(directives, PMIX_EVENT_HDLR_BEFORE);
    handler->after = infos_string(directives, PMIX_EVENT_HDLR_AFTER);
    handler->object = infos_find(directives, PMIX_EVENT_RETURN_OBJECT);
    handler->one_shot = infos_flag(directives, PMIX_EVENT_ONESHOT);
    handler->place = place_for(directives, handler->code_count);
    if (value_procs(infos_find(directives, PMIX_EVENT_CUSTOM_RANGE), &count))
        range = PMIX_RANGE_CUSTOM;
    else if (range < 0 || range > PMIX_RANGE_PROC_LOCAL || range == PMIX_RANGE_CUSTOM)
        return PMIX_ERR_BAD_PARAM;
    handler->range = (pmix_data_range_t)range;
    return PMIX_SUCCESS;
}

pmix_status_t handler_create(const pmix_status_t *codes, size_t code_count, struct infos directives,
                             pmix_notification_fn_t notify, struct handler **handler)
{
    if (!notify || (!directives.items && directives.count))
        return PMIX_ERR_BAD_PARAM;
    if (!codes)
        code_count = 0;
    if (code_count > LIMIT_EVENT_CODES)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct handler *made = malloc(sizeof *made + code_count * sizeof *codes);
    if (!made)
        return PMIX_ERR_NOMEM;
    *made = (struct handler){.refs = 1, .notify = notify, .code_count = code_count};
    if (code_count)
        memcpy(made->codes, codes, code_count * sizeof *codes);
    info_array_copy(&made->directives, directives);

    pmix_status_t status = made->directives.error;
    if (status == PMIX_SUCCESS)
        status = read_directives(made);
    if (status == PMIX_SUCCESS)
        *handler = made;
    else
        handler_unref(made);
    return status;
}

void handler_unref(struct handler *handler)
{
    if (--handler->refs > 0)
        return;
    info_array_free(&handler->directives);
    free(handler);
}

static bool is_named(const struct handler *handler, const char *name)
{
    return name && handler->name && strcmp(handler->name, name) == 0;
}

/* Whichever of the two asked for it. */
static bool must_precede(const struct handler *one, const struct handler *other)
{
    return is_named(other, one->before) || is_named(one, other->after);
}

/* Only one handler has a first or a last position, and none can ask to be beyond it. */
static bool is_shut_out(const struct handler *handler, const struct handler *other)
{
    if (handler->place == other->place)
        return handler->place % POSITIONS != POSITION_ANY;
    if (other->place < handler->place)
        return other->place % POSITIONS == POSITION_FIRST && is_named(other, handler->before);
    return other->place % POSITIONS == POSITION_LAST && is_named(other, handler->after);
}

static bool names_a_neighbour(const struct handler *handler)
{
    return handler->before || handler->after;
}

/* The node that the new handler goes before if no name says otherwise. */
static struct list *usual_successor(const struct handler *handler)
{
    unsigned place = handler->place;

    if (infos_flag(info_array_view(&handler->directives), PMIX_EVENT_HDLR_APPEND))
        place++;
    for (; place < PLACES; place++) {
        if (first_in_place[place])
            return &first_in_place[place]->node;
    }
    return &handlers;
}

static struct list *successor_by_names(const struct handler *handler)
{
    struct list_walk walk = handler_walk();
    struct list *after = NULL;  /* follows the last handler that must precede it */
    struct list *before = NULL; /* is the first handler that it must precede */

    for (struct handler *other; (other = list_walk_next(&walk));) {
        if (is_shut_out(handler, other))
            return NULL;
        if (other->place != handler->place)
            continue;
        if (must_precede(other, handler))
            after = other->node.next;
        if (must_precede(handler, other) && !before)
            before = &other->node;
    }
    if (after)
        return after;
    if (before)
        return before;
    return usual_successor(handler);
}

/* The node that the new handler goes before, or NULL if it cannot be added. */
static struct list *find_successor(const struct handler *handler)
{
    const struct handler *first = first_in_place[handler->place];

    if (first && is_shut_out(handler, first))
        return NULL;
    if (names_a_neighbour(handler) || (handler->name && naming_count > 0))
        return successor_by_names(handler);
    return usual_successor(handler);
}

/* A blocking registration returns the id as a status, so ids stay below INT_MAX. */
static size_t unused_id(void)
{
    static uint64_t issued;
    size_t id;

    do
        id = issued++ % INT_MAX;
    while (issued > INT_MAX && handler_find(id));
    return id;
}

pmix_status_t handler_add(struct handler *handler)
{
    struct list *successor = find_successor(handler);

    if (!successor)
        return PMIX_ERR_EVENT_REGISTRATION;
    handler->id = unused_id();
    if (!map_put(&by_id, &handler->id, sizeof handler->id, handler))
        return PMIX_ERR_NOMEM;

    struct handler **first = &first_in_place[handler->place];
    if (!*first || successor == &(*first)->node)
        *first = handler;
    if (names_a_neighbour(handler))
        naming_count++;
    list_append(successor, &handler->node);
    list_append(&unsettled, &handler->unsettled_node);
    return PMIX_SUCCESS;
}

/* NULL for the last of its place. */
static struct handler *next_in_place(const struct handler *handler)
{
    struct handler *next =
        list_item(list_next(&handlers, &handler->node), offsetof(struct handler, node));

    if (!next || next->place != handler->place)
        return NULL;
    return next;
}

void handler_unlink(struct handler *handler)
{
    if (first_in_place[handler->place] == handler)
        first_in_place[handler->place] = next_in_place(handler);
    if (names_a_neighbour(handler))
        naming_count--;
    list_remove(&handler->node);
    list_remove(&handler->unsettled_node);
    map_remove(&by_id, &handler->id, sizeof handler->id);
    if (by_id.count == 0)
        map_free(&by_id, NULL);
}

void handler_remove(struct handler *handler)
{
    handler_unlink(handler);
    handler_unref(handler);
}

bool handler_has_code(const struct handler *handler, pmix_status_t code)
{
    for (size_t i = 0; i < handler->code_count; i++) {
        if (handler->codes[i] == code)
            return true;
    }
    return false;
}

/* Groups' names count on either side: no server has replaced those in the process's own events. */
static bool filter_passes(const pmix_proc_t *filter, size_t filter_count, const pmix_proc_t *procs,
                          size_t count)
{
    if (procs_overlap(filter, filter_count, procs, count))
        return true;
    for (size_t i = 0; i < filter_count; i++) {
        for (size_t j = 0; j < count; j++) {
            if (group_takes_in(&filter[i], &procs[j]) || group_takes_in(&procs[j], &filter[i]))
                return true;
        }
    }
    return false;
}

static bool listens_to_source(const struct handler *handler, const struct event *event)
{
    const pmix_proc_t *sources;
    size_t count;

    switch (handler->range) {
    case PMIX_RANGE_RM:
        return event->flags & EVENT_FROM_HOST;
    case PMIX_RANGE_LOCAL:
        return event->flags & EVENT_FROM_NODE;
    case PMIX_RANGE_NAMESPACE:
        return strcmp(event->source.nspace, self.proc.nspace) == 0;
    case PMIX_RANGE_PROC_LOCAL:
        return procs_overlap(&event->source, 1, &self.proc, 1);
    case PMIX_RANGE_CUSTOM:
        sources = value_procs(
            infos_find(info_array_view(&handler->directives), PMIX_EVENT_CUSTOM_RANGE), &count);
        return filter_passes(sources, count, &event->source, 1);
    default:
        return true;
    }
}

static const pmix_proc_t *affected_in(struct infos infos, size_t *count)
{
    const pmix_value_t *value = infos_find(infos, PMIX_EVENT_AFFECTED_PROCS);

    if (!value)
        value = infos_find(infos, PMIX_EVENT_AFFECTED_PROC);
    return value_procs(value, count);
}

static bool cares_for_affected(const struct handler *handler, const struct event *event)
{
    size_t watched_count;
    const pmix_proc_t *watched = affected_in(info_array_view(&handler->directives), &watched_count);

    if (!watched)
        return true;

    size_t count;
    const pmix_proc_t *affected = affected_in(event->infos, &count);
    if (!affected) /* an event that names nobody is taken to be about its source */
        return filter_passes(watched, watched_count, &event->source, 1);
    return filter_passes(watched, watched_count, affected, count);
}

static bool wants_code(const struct handler *handler, const struct event *event)
{
    if (handler->code_count == 0)
        return !(event->flags & EVENT_NON_DEFAULT);
    return handler_has_code(handler, event->code);
}

bool handler_wants(const struct handler *handler, const struct event *event)
{
    return wants_code(handler, event) && listens_to_source(handler, event) &&
           cares_for_affected(handler, event);
}
