/* Invitations. Every node with an invitee keeps the invitation, and reports its processes' answers
 * to the leader's node. Once that has them all it tells the others who is in, and the waiting calls
 * construct the group as any other.
 *
 * If the leader dies first, the nodes report to each other instead, and those who have accepted
 * choose a new leader while they construct. */
#ifndef SERVER_GROUP_INVITATION_H
#define SERVER_GROUP_INVITATION_H

#include "server/group/grouping.h"

/* An invitee's states, which are also the bits of NEWS_ANSWER. */
enum {
    AWAITED = 1 << 0,
    ACCEPTED = 1 << 1,
    DECLINED = 1 << 2,
    FAILED = 1 << 3,
    ANSWERED = ACCEPTED | DECLINED | FAILED,
    WITHOUT_LEADER = 1 << 4, /* the answer was sent to all */
};

struct invitation {
    struct list node;
    pmix_nspace_t name;
    pmix_proc_t leader;
    struct proc_list roll; /* the leader too; it only grows */
    unsigned options;
    struct request *call;  /* the leader's, on its node */
    struct request *payer; /* the same, held for as long as its budget pays for the roll */
    struct list joiners;   /* by their `waiting` */
    bool leaderless, hurried;
    enum news_kind ending; /* what became of the leader's call, for `review` to spread */
    struct task task;
};

/* Both may give NULL. */
struct invitation *invitation_find(const char *name, const pmix_proc_t *leader);
struct invitation *invitation_create(const char *name, const pmix_proc_t *leader, unsigned options);
/* Aborts the calls that still wait. */
void invitation_free(struct invitation *invitation);
/* Takes the next of its waiting calls away from it. NULL if there is none. */
struct request *invitation_release_call(struct invitation *invitation);

/* On the leader's node: invites those of the roll from that index on, here and elsewhere. */
void invitation_announce(struct invitation *invitation, size_t first);
/* For a process of this node. While a leader decides alone, an acceptance can be taken back. */
void invitation_answer(struct invitation *invitation, size_t index, unsigned state);
/* Has a task see whether it can end. */
void invitation_review(struct invitation *invitation);

#endif
