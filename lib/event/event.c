/* The ranges of events, and their encoding. */
#include "event/event.h"

#include <limits.h>
#include <string.h>

static bool same_nspace(const pmix_proc_t *one, const pmix_proc_t *other)
{
    return strncmp(one->nspace, other->nspace, PMIX_MAX_NSLEN) == 0;
}

bool procs_overlap(const pmix_proc_t *some, size_t count, const pmix_proc_t *others,
                   size_t other_count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < other_count; j++) {
            if ((some[i].rank == others[j].rank || some[i].rank == PMIX_RANK_WILDCARD ||
                 others[j].rank == PMIX_RANK_WILDCARD) &&
                same_nspace(&some[i], &others[j]))
                return true;
        }
    }
    return false;
}

unsigned event_flags(const struct event *event)
{
    return event->flags |
           (infos_flag(event->infos, PMIX_EVENT_NON_DEFAULT) ? EVENT_NON_DEFAULT : 0) |
           (infos_flag(event->infos, PMIX_EVENT_DO_NOT_CACHE) ? EVENT_NO_CACHE : 0);
}

const pmix_proc_t *event_targets(const struct event *event, size_t *count)
{
    return value_procs(infos_find(event->infos, PMIX_EVENT_CUSTOM_RANGE), count);
}

pmix_status_t event_check(const struct event *event)
{
    size_t count;

    if (event->range > PMIX_RANGE_PROC_LOCAL || (!event->infos.items && event->infos.count) ||
        (event->range == PMIX_RANGE_CUSTOM && !event_targets(event, &count)))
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

void put_event_head(struct writer *out, const struct event *event)
{
    put_int(out, event->code);
    put_item(out, PMIX_PROC, &event->source);
    put_uint(out, event->range);
    put_uint(out, event_flags(event));
}

void get_event_head(struct reader *in, struct event *event)
{
    *event = (struct event){.code = get_status(in)};
    get_item(in, PMIX_PROC, &event->source);
    event->range = (pmix_data_range_t)get_bounded(in, UINT8_MAX);
    event->flags = (unsigned)get_bounded(in, UINT_MAX);
}
