/* Members that leave a group, or die while they are in it. */
#ifndef SERVER_GROUP_DEPARTURE_H
#define SERVER_GROUP_DEPARTURE_H

#include "server/group/message.h"
#include "server/group/registry.h"

/* Acts on MESSAGE_LEFT or MESSAGE_DEAD. */
void departure_hear(const struct group_message *message);
/* For a new group, whose local members may have died since they came to its collective. It may
 * remove the group. */
void departures_catch_up(struct group *group);

#endif
