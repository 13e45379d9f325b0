/* The Standard's events about groups. Each server raises them for its own processes. */
#ifndef SERVER_GROUP_NOTIFY_H
#define SERVER_GROUP_NOTIFY_H

#include "event/event.h"
#include "server/core/procset.h"

/* All but its code and name may be left out. It borrows what it points to. */
struct group_event {
    pmix_status_t code;
    const char *name;
    const pmix_proc_t *about; /* also its source */
    const struct procs *members;
    const size_t *context_id;
    bool uncached; /* not for handlers that come later */
};

/* Raises it for those of the audience that are on this node. */
void group_raise(const struct group_event *event, struct procs audience);

/* What group_raise is made of. The caller frees the first's result; the second consumes `infos`. */
struct info_array group_event_infos(const struct group_event *event);
void group_raise_infos(const struct group_event *event, pmix_data_range_t range,
                       struct info_array *infos, struct procs audience);

#endif
