/* Putting together and raising the events about groups. */
#include "server/group/notify.h"

#include "server/event/event.h"

#include <stdlib.h>

struct info_array group_event_infos(const struct group_event *event)
{
    struct info_array infos = {0};

    info_array_add(&infos, PMIX_GROUP_ID, event->name, PMIX_STRING);
    if (event->about) {
        info_array_add(&infos, PMIX_EVENT_AFFECTED_PROC, event->about, PMIX_PROC);
        info_array_add(&infos, PMIX_PROCID, event->about, PMIX_PROC);
    }
    if (event->members) {
        pmix_data_array_t members = procs_as_array(*event->members);

        info_array_add(&infos, PMIX_GROUP_MEMBERSHIP, &members, PMIX_DATA_ARRAY);
    }
    if (event->context_id)
        info_array_add(&infos, PMIX_GROUP_CONTEXT_ID, event->context_id, PMIX_SIZE);
    if (event->uncached)
        info_array_add(&infos, PMIX_EVENT_DO_NOT_CACHE, &(bool){true}, PMIX_BOOL);
    info_array_add(&infos, PMIX_EVENT_NON_DEFAULT, &(bool){true}, PMIX_BOOL);
    return infos;
}

void group_raise_infos(const struct group_event *event, pmix_data_range_t range,
                       struct info_array *infos, struct procs audience)
{
    struct procset set; /* the audience's shortest form */

    info_array_fail(infos, procset_copy(&set, audience.items, audience.count));

    pmix_data_array_t targets = {PMIX_PROC, set.count, set.procs};
    info_array_add(infos, PMIX_EVENT_CUSTOM_RANGE, &targets, PMIX_DATA_ARRAY);
    if (infos->error == PMIX_SUCCESS && set.count > 0)
        server_raise(event->code, event->about, range, info_array_view(infos));
    info_array_free(infos);
    free(set.procs);
}

void group_raise(const struct group_event *event, struct procs audience)
{
    struct info_array infos = group_event_infos(event);

    group_raise_infos(event, PMIX_RANGE_LOCAL, &infos, audience);
}
