/* The collective that ends a group. */
#ifndef SERVER_GROUP_DESTRUCT_H
#define SERVER_GROUP_DESTRUCT_H

#include "server/group/registry.h"

/* Destructs that wait for a member that has left begin again without it. */
void destructs_restart(const struct group *group);

#endif
