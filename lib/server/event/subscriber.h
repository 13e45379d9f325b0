/* A subscriber is a peer that has registered for events. */
#ifndef SERVER_EVENT_SUBSCRIBER_H
#define SERVER_EVENT_SUBSCRIBER_H

#include "server/event/audience.h"

/* Pushes the event to each subscriber in its range, and caches it unless it says otherwise. It is
 * for the processes of one user, or of ANY_USER. A host's default handler that kills the job gets
 * it only if it `alarms_host`. */
pmix_status_t subscribers_notify(const struct event *event, uid_t user, bool alarms_host);

#endif
