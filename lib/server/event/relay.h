/* Events on their way to other nodes, which the host's notify_event carries. */
#ifndef SERVER_EVENT_RELAY_H
#define SERVER_EVENT_RELAY_H

#include "server/event/audience.h"

/* The id of the server that gave an event to its host. A host may hand it to every server, as
 * Open MPI's does, and ours has delivered it already. */
#define EVENT_ORIGIN "uvpmix.event.origin"

/* Whether the host takes events, and this one is for it or may be for another node. */
bool relay_is_needed(const struct event *event);
/* The event's infos as the host gets them. They are the caller's even after a failure. */
struct info_array relay_infos(const struct event *event, uid_t user);
/* Gives the host a copy of the event, in a task of its own. Its answer is ignored. */
pmix_status_t relay_later(const struct event *event, uid_t user);

#endif
