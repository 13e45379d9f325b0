/* The collective that makes a group. */
#ifndef SERVER_GROUP_CONSTRUCT_H
#define SERVER_GROUP_CONSTRUCT_H

#include "server/group/call.h"
#include "server/group/message.h"

/* Enters the call, with its members and options as they are now. */
group_step_fn construct_begin;
/* Keeps word of a departure that may have overtaken the host's answer to a construct. */
void construct_keep_departure(const struct group_message *message);

#endif
