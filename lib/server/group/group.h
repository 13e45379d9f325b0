/* Groups, as the rest of the server sees them. A node knows those that have a member on it. */
#ifndef SERVER_GROUP_GROUP_H
#define SERVER_GROUP_GROUP_H

#include "event/event.h"
#include "server/query/query.h"

/* Replaces a group's name and rank by the member's own. False if it names no group's member. */
bool group_resolve(const struct peer *peer, pmix_proc_t *proc);
/* The same throughout a request's lists of processes, where the wildcard becomes all members, and
 * its directives. */
void groups_resolve_names(struct request *req);

/* Adds what a Get of a group's wildcard finds. False if no group has that name. */
bool group_fact(const struct question *question);
answer_fn group_count, group_names, group_membership, groups_of_proc;

/* Takes an event that is part of the making of groups, and gives the reply for its sender.
 * PMIX_SUCCESS for any other event. */
pmix_status_t groups_intercept(const struct peer *peer, const struct event *event);

#endif
