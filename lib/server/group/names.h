/* A group's name stands in for a namespace, and its ranks for its members. */
#ifndef SERVER_GROUP_NAMES_H
#define SERVER_GROUP_NAMES_H

#include "server/group/registry.h"

/* A member may see its group, and so may whoever may see all the members' jobs. */
bool peer_may_see_group(const struct peer *peer, const struct group *group);
/* The newest of that name that the peer may see, or NULL. */
const struct group *group_in_sight(const struct peer *peer, const char *name);
/* The group that the peer means by the name, or NULL. */
const struct group *group_meant_by(const struct peer *peer, const char *name);

/* Replaces a group's name and rank by the member's own. False if it names no group's member. */
bool group_resolve(const struct peer *peer, pmix_proc_t *proc);
/* The same throughout a request's lists of processes, where the wildcard becomes all members, and
 * its directives. A failure goes to the request's arena. */
void groups_resolve_names(struct request *req);

#endif
