/* A participant is one local client in one collective. It has a queue of calls, and at most one
 * call in the round. These functions keep the collective's count of arrivals right. */
#ifndef SERVER_COLLECTIVE_PARTICIPANT_H
#define SERVER_COLLECTIVE_PARTICIPANT_H

#include "server/collective/collective.h"

/* What has become of a participant's call in the round. */
enum call_state {
    CALL_NONE,
    CALL_WAITING,
    CALL_ORPHANED,  /* its member has finalized; it still counts */
    CALL_LOST,      /* its member has died; it counts unless the round is voided */
    CALL_WITHDRAWN, /* the member's next call takes its place */
    CALL_EXPIRED,   /* so it does here, but the round is voided if it can be */
};

struct participant {
    uint64_t serial;       /* its local client's; first, as its key */
    const struct job *job; /* and its job; only compared, since that may have gone */
    struct collective *collective;
    struct list queue; /* the waits of its calls, oldest first */
    size_t orphans;    /* queued calls that still count, though the member has finalized since */
    size_t failures;   /* calls that failed here and that other nodes must hear of */
    size_t behind;     /* rounds that succeeded after its call had timed out */
    bool hurries;      /* its oldest call has asked for collective_hurry */

    enum call_state call_state;
    struct collective_call *call; /* while that is CALL_WAITING */
    unsigned call_flags;          /* which outlast it */
};

/* NULL if the client has never called. */
struct participant *participant_find(const struct collective *collective,
                                     const struct local_client *client);
/* Finds or adds it. NULL if memory is short. The collective frees it. */
struct participant *participant_obtain(struct collective *collective,
                                       const struct local_client *client);

/* Whether it has a call for the next round. It takes NULL. */
bool participant_has_arrived(const struct participant *participant);
/* Of its queue. NULL if that is empty. */
struct collective_call *participant_oldest_call(const struct participant *participant);

/* Queues a new call, or puts it in the round in place of one that has left. */
void participant_add_call(struct participant *participant, struct collective_call *call);
/* Moves the oldest call of a participant that has arrived into the round. */
void participant_take_call(struct participant *participant);
/* The reverse, for whatever is left of the call. */
void participant_return_call(struct participant *participant);

#endif
