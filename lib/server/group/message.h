/* Group messages: what one server tells others of departures and invitations. They travel through
 * the host, in events of a code that no handler gets. */
#ifndef SERVER_GROUP_MESSAGE_H
#define SERVER_GROUP_MESSAGE_H

#include "event/event.h"
#include "server/core/procset.h"

/* The key, the code and the kinds' values are part of the protocol. */
#define GROUP_MESSAGE_KEY "uvpmix.group.news"

enum {
    GROUP_MESSAGE_CODE = -2718 /* far from the Standard's codes, and above those of programs */
};

enum group_message_kind {
    MESSAGE_LEFT = 1,        /* `about` has left the group whose stamp is `bits` */
    MESSAGE_DEAD = 2,        /* the same for one that has died */
    MESSAGE_INVITED = 3,     /* `list` is invited, with the options in `bits` */
    MESSAGE_ANSWER = 4,      /* the invitee `about` is now in the state in `bits` */
    MESSAGE_LEADER_LOST = 5, /* the leader has died */
    MESSAGE_GATHERED = 6,    /* `list` is to construct the group, with the options in `bits` */
    MESSAGE_ABORTED = 7,     /* the invitation is off; `list` may have begun to construct */
    MESSAGE_RELEASED = 8,    /* the leader has let `about` take back its acceptance */
};

/* It borrows all that it points to. */
struct group_message {
    enum group_message_kind kind;
    const char *name;
    pmix_proc_t leader; /* of an invitation */
    pmix_proc_t about;
    unsigned bits;
    struct procs list;
};

/* Sends it to the other nodes that have a process of the audience. */
void group_message_send(const struct group_message *message, struct procs audience);

/* Takes an event that is part of the making of groups, and gives the reply for its sender.
 * PMIX_SUCCESS for any other event. */
pmix_status_t groups_intercept(const struct peer *peer, const struct event *event);

#endif
