/* Whom an event is for: by its range, and by the rules between users. */
#ifndef SERVER_EVENT_AUDIENCE_H
#define SERVER_EVENT_AUDIENCE_H

#include "event/event.h"
#include "server/core/peer.h"

/* In place of a user: whoever may see the job that the event tells of. */
#define ANY_USER ((uid_t)-1)

/* All that it takes to say whom an event is for. It outlasts the event's infos, and its job. */
struct event_audience {
    struct event head;         /* of its infos it has only `targets` */
    struct info_array targets; /* its PMIX_EVENT_CUSTOM_RANGE, if it has one */
    uid_t user;                /* whom it is for, or ANY_USER */
    pmix_nspace_t subject;     /* the job that it tells of, or empty */
    uid_t owner;               /* of that job */
};

/* Whom an event is for that this user has sent. What root says is not kept to its own processes. */
uid_t user_addressed_by(uid_t sender);

/* The audience is the caller's to free even after a failure. */
pmix_status_t audience_init(struct event_audience *audience, const struct event *event, uid_t user);
void audience_free(struct event_audience *audience);

bool audience_includes(const struct event_audience *audience, const struct peer *peer);
/* Whether it is addressed to processes of that job and no others. */
bool audience_is_within(const struct event_audience *audience, const char *nspace);
/* Whether it may have more processes than that many. */
bool audience_may_exceed(const struct event_audience *audience, size_t count);

#endif
