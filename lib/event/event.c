/* The ranges of events, and copying them. */
#include "event/event.h"

#include "types/table.h"

#include <string.h>

static bool same_nspace(const pmix_proc_t *one, const pmix_proc_t *other)
{
    return strncmp(one->nspace, other->nspace, PMIX_MAX_NSLEN) == 0;
}

static bool ranks_overlap(pmix_rank_t one, pmix_rank_t other)
{
    return one == other || one == PMIX_RANK_WILDCARD || other == PMIX_RANK_WILDCARD;
}

bool procs_overlap(const pmix_proc_t *some, size_t count, const pmix_proc_t *others,
                   size_t other_count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < other_count; j++) {
            if (ranks_overlap(some[i].rank, others[j].rank) && same_nspace(&some[i], &others[j]))
                return true;
        }
    }
    return false;
}

unsigned event_flags(const struct event *event)
{
    unsigned flags = event->flags;

    if (infos_flag(event->infos, PMIX_EVENT_NON_DEFAULT))
        flags |= EVENT_NON_DEFAULT;
    if (infos_flag(event->infos, PMIX_EVENT_DO_NOT_CACHE))
        flags |= EVENT_NO_CACHE;
    return flags;
}

pmix_status_t event_copy_infos(struct event *event)
{
    struct infos borrowed = event->infos;
    void *copy = NULL;
    pmix_status_t status = items_copy(type_of(PMIX_INFO), &copy, borrowed.items, borrowed.count);

    event->infos = (struct infos){0};
    if (status == PMIX_SUCCESS)
        event->infos = (struct infos){copy, borrowed.count};
    return status;
}

void event_free_infos(struct event *event)
{
    items_free(PMIX_INFO, (void *)event->infos.items, event->infos.count);
    event->infos = (struct infos){0};
}

const pmix_proc_t *event_targets(const struct event *event, size_t *count)
{
    return value_procs(infos_find(event->infos, PMIX_EVENT_CUSTOM_RANGE), count);
}

pmix_status_t event_check(const struct event *event)
{
    size_t count;

    if (event->range > PMIX_RANGE_PROC_LOCAL)
        return PMIX_ERR_BAD_PARAM;
    if (event->infos.count > 0 && !event->infos.items)
        return PMIX_ERR_BAD_PARAM;
    if (event->range == PMIX_RANGE_CUSTOM && !event_targets(event, &count))
        return PMIX_ERR_BAD_PARAM;
    return PMIX_SUCCESS;
}

bool event_reaches(const struct event *event, const pmix_proc_t *proc, bool is_host)
{
    size_t count;
    const pmix_proc_t *targets = event_targets(event, &count);

    if (event->range == PMIX_RANGE_RM || event->range == PMIX_RANGE_PROC_LOCAL)
        return is_host;
    /* Whatever the range says: a host that relays an event may give it another. */
    if (targets)
        return procs_overlap(targets, count, proc, 1);
    return event->range != PMIX_RANGE_NAMESPACE || same_nspace(&event->source, proc);
}
