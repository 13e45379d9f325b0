/* Which peers listen for which events, and what is kept for those that begin to listen late. */
#ifndef SERVER_EVENT_SUBSCRIBER_H
#define SERVER_EVENT_SUBSCRIBER_H

#include "event/event.h"

#include <sys/types.h>

#define ANY_USER ((uid_t)-1)

/* Pushes the event to each listener in its range, and keeps it unless it says otherwise. It is for
 * the processes of one user, or of ANY_USER who may see the job that it tells of. A host's default
 * handler that kills the job gets it only if it may `alarm_host`. */
pmix_status_t listeners_tell(const struct event *event, uid_t user, bool alarm_host);

#endif
