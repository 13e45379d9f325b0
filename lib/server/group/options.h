/* The options of a call on a group, which become its flags in the collective and then the group's
 * own. Other nodes are told of them, so the values are part of the protocol. */
#ifndef SERVER_GROUP_OPTIONS_H
#define SERVER_GROUP_OPTIONS_H

#include "server/collective/collective.h"

enum {
    GROUP_ASSIGNS_ID = COLLECTIVE_TOLERANT << 1,
    GROUP_NOTIFIES = COLLECTIVE_TOLERANT << 2, /* members are told of those that fail */
    GROUP_OPTIONAL = COLLECTIVE_TOLERANT << 3, /* it is made of those who come in time */
    GROUP_SURVIVES = COLLECTIVE_TOLERANT << 4, /* it goes on without members that fail later */
    GROUP_INVITED = COLLECTIVE_TOLERANT << 5,
    GROUP_PARTIAL = COLLECTIVE_TOLERANT << 6, /* somebody has been left out already */
    GROUP_LEADS = COLLECTIVE_TOLERANT << 7,
    GROUP_LEADER_LOST = COLLECTIVE_TOLERANT << 8,
    GROUP_ELECTING = COLLECTIVE_TOLERANT << 9, /* the members have been asked for a new leader */
    GROUP_ABORTS = COLLECTIVE_TOLERANT << 10,
    GROUP_CONFIRMS = COLLECTIVE_TOLERANT << 11, /* all its nodes can void a round: exchange.h */
};

#endif
