/* Collectives: gathering the local members of a set, one round at a time.
 *
 * Each local member is a participant, with a queue of its calls on the set. A round takes the first
 * call of every queue, so no round ends short or merges with a later one, and the host sees one at
 * a time for each set. What a round does is up to its kind: a fence, a connect, a group's
 * construct.
 *
 * A call that times out has not happened. If it is still queued, it just leaves. If its round is
 * with the host, the nodes agree to void that round (exchange.h), and the other calls go back to
 * the front of their queues. */
#ifndef SERVER_COLLECTIVE_COLLECTIVE_H
#define SERVER_COLLECTIVE_COLLECTIVE_H

#include "server/collective/exchange.h"
#include "server/core/job.h"
#include "server/core/procset.h"

/* collective.c opens with the transitions. */
enum collective_state {
    COLLECTIVE_GATHERING,  /* it waits for local members */
    COLLECTIVE_RUNNING,    /* the kind has a round, and may have given it to the host */
    COLLECTIVE_CONFIRMING, /* the nodes tell each other whether a call of the round has timed out */
    COLLECTIVE_REPORTING,  /* a round with no calls tells the other nodes of a local failure */
};

struct collective_kind {
    const char *name;
    /* Whether the host has the upcall that crosses nodes. */
    bool (*host_can)(void);
    /* Runs a round in a task of its own, so it may begin an exchange. It must come to
     * collective_finish, unless the exchange voids the round. */
    void (*run)(struct collective *collective);
    /* Writes the fields of one successful reply. Optional. */
    void (*fill)(struct collective *collective, struct request *req);
    /* Not every round can be voided. If one succeeds although a call has timed out, that member is
     * behind the others. With this set, its next call succeeds at once, and so it is in step again.
     */
    bool catches_up;
};

/* A call's flag: go on without members that are gone. Higher bits are the kind's. */
enum {
    COLLECTIVE_TOLERANT = 1
};

/* One member's call. It must last as long as its request, so it lies in the request's arena. */
struct collective_call {
    struct wait wait; /* in its participant's queue, or among the round's calls */
    unsigned flags;

    /* The rest is this folder's. */
    bool timed; /* it has a time limit */
    struct participant *participant;
};

struct collective {
    const struct collective_kind *kind;
    const char *label; /* tells apart collectives of one kind and set; may be "" */
    struct procset set;
    uint64_t hash; /* of those three; the same on every node */
    bool crosses_nodes;
    bool tolerant;
    enum collective_state state;

    /* The round. */
    pmix_status_t status;         /* a failure, if it is reporting */
    unsigned flags;               /* its calls', ORed */
    unsigned lost_flags;          /* of calls whose members died while they waited for it */
    bool timed;                   /* a call had a time limit when it began */
    bool expired;                 /* a call has timed out since */
    bool hurried;                 /* it does not wait for members that have yet to come */
    bool goes_first;              /* its rivals yield to it */
    struct collective_call *lead; /* its request is held for its directives; may be NULL */
    struct list present;          /* the waits of its calls that are not settled */
    struct buf scratch;           /* the kind's; emptied when the round ends */
    struct exchange exchange;

    /* The rest is not for kinds. */
    struct writer key;
    struct map participants; /* by their members' serials */
    size_t arrived;          /* participants with a call queued */
    size_t behind;           /* calls that will succeed at once: see `catches_up` */
    size_t expected;         /* local members */
    size_t absent;           /* those of them that are gone */
    bool counted;            /* `expected` is final */
    bool stale;              /* the three above must be worked out again */
    size_t failures;         /* rounds that have failed here, which other nodes must hear of */
    size_t failures_reported;
    struct collective_call *last_failed; /* its request is held, to lead the report */
    struct task task;
    struct task again;    /* for collective_run_again */
    struct list yielding; /* rival.c's */
};

static inline bool collective_has_round(const struct collective *collective)
{
    return collective->state != COLLECTIVE_GATHERING;
}

/* A handler's last call: makes the call, with its `flags` set, the wait of a member's request.
 * Consumes the set. */
pmix_status_t collective_join(struct collective_call *call, struct request *req,
                              const struct collective_kind *kind, const char *label,
                              struct procset set);
/* The call that the request waits in, or NULL. */
struct collective_call *collective_call_of(const struct request *req);
/* These two do nothing for a request that waits in no collective. */
/* Takes a request out of its collective as if it had never come, without a reply. */
void collective_withdraw(struct request *req);
/* Has the next round begin without the members that have yet to come. */
void collective_hurry(struct request *req);

/* For a kind. */

/* Replies to the round's requests, and ends it. */
void collective_finish(struct collective *collective, pmix_status_t status);
/* Has the kind run the round once more, in a new task. */
void collective_run_again(struct collective *collective);
/* A walk over the round's calls, which gives each `struct collective_call`. */
struct list_walk collective_walk(const struct collective *collective);
/* The lead's, which it owns. Empty if the round has no lead. */
struct infos collective_directives(const struct collective *collective);
/* Whether the member's next call of that kind on the set will succeed at once. */
bool collective_is_behind(const struct local_client *client, const struct collective_kind *kind,
                          const struct procset *set);
/* From now on no such call will. */
void collective_forget_behind(const struct collective_kind *kind, const struct procset *set);

/* For an exchange. */

/* This node is about to say whether the round has `expired`. Its calls get a little longer, so that
 * none times out after that. */
void collective_confirm(struct collective *collective);
/* Ends the round as if it had not begun. */
void collective_void(struct collective *collective);

/* For this folder. */

/* Has a task see whether a round can begin. */
void collective_schedule(struct collective *collective);
/* For kinds that use no label. NULL if there is none. */
struct collective *collective_find(const char *kind_name, const struct procset *set);

/* For those who look on. */

/* Walks the collectives from a cursor of 0 until NULL. */
struct collective *collectives_next(size_t *cursor);
/* The member's oldest call that waits for a round, or NULL if it has not arrived. */
const struct request *collective_arrival(const struct collective *collective,
                                         const struct local_client *client);

#endif
