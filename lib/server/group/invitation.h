/* Invitations. Every node with an invitee keeps the invitation, and reports its processes' answers
 * to the leader's node. Once that has them all it tells the others who is in, and the waiting calls
 * construct the group as any other.
 *
 * If the leader dies first, the nodes report to each other instead, and those who have accepted
 * choose a new leader while they construct. */
#ifndef SERVER_GROUP_INVITATION_H
#define SERVER_GROUP_INVITATION_H

#include "server/core/proc_list.h"
#include "server/group/call.h"
#include "server/group/message.h"

/* invitation.c opens with the transitions. */
enum invitation_state {
    INVITATION_LEADING,     /* the leader's call waits here, for every answer */
    INVITATION_HURRIED,     /* it waits here, but its optional invitees have had their time */
    INVITATION_CALLED_OFF,  /* that call has ended, and the other nodes have yet to be told */
    INVITATION_LEADER_DIED, /* the same, but it has ended by the leader's death */
    INVITATION_FOLLOWING,   /* the leader is on another node, which decides */
    INVITATION_LEADERLESS,  /* every node waits for every answer, and decides alike */
};

/* An invitee's states. The values are part of the protocol, as the bits of MESSAGE_ANSWER. */
enum invitee_state {
    INVITEE_AWAITED = 1 << 0,
    INVITEE_ACCEPTED = 1 << 1,
    INVITEE_DECLINED = 1 << 2,
    INVITEE_FAILED = 1 << 3,
};

enum {
    INVITEE_ANSWERED = INVITEE_ACCEPTED | INVITEE_DECLINED | INVITEE_FAILED,
    ANSWER_TO_ALL = 1 << 4, /* in the message: its sender knows that the leader is lost */
};

struct invitation {
    struct list node;
    pmix_nspace_t name;
    pmix_proc_t leader;
    struct invitation *namesake; /* an older one of that name, by another leader */
    enum invitation_state state;
    unsigned options;
    struct proc_list invitees;      /* the leader too; it only grows */
    struct group_call *leader_call; /* while it is leading or hurried */
    struct request *payer;          /* that call's, held while its budget pays for the invitees */
    struct list joins;              /* the waits of local invitees that have accepted */
    struct task review;
};

/* NULL if there is none. */
struct invitation *invitation_find(const char *name, const pmix_proc_t *leader);

/* For the leader's calls. `set` is the call's members in canonical form. */

/* Invites the call's members. If this succeeds, the call waits in a new invitation. */
pmix_status_t invitation_begin(struct group_call *call, const struct procset *set);
/* Invites more. PMIX_ERR_EXISTS unless the leader's first call still waits. */
pmix_status_t invitation_extend(struct invitation *invitation, const struct group_call *call,
                                const struct procset *set);
/* The group is to be made of those who have accepted by now. */
void invitation_hurry(struct invitation *invitation);
/* Aborts it. False unless that leader's call waits here. */
bool invitation_cancel(const char *name, const pmix_proc_t *leader);

/* For the invitees' calls. */

/* A join's last call. One that accepts waits in the invitation. */
pmix_status_t invitation_join(struct invitation *invitation, struct group_call *call, bool accepts);
/* Asks the leader's node to let a waiting join take back its acceptance. */
void invitation_retract(struct group_call *call);

/* Acts on another node's message. */
void invitation_hear(const struct group_message *message);

#endif
