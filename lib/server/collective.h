/* Collectives: gathering the local members of a set, one round at a time.
 *
 * Each member's calls on a set queue up in its seat. A round takes the first call of every seat, so
 * no round ends short or merges with a later one, and the host sees one at a time for each set. A
 * call that times out has not happened: the member's next call takes its place. */
#ifndef SERVER_COLLECTIVE_H
#define SERVER_COLLECTIVE_H

#include "server/jobs.h"
#include "server/procset.h"

struct collective;

struct collective_kind {
    const char *name;
    /* Whether the host has the upcall that crosses nodes. */
    bool (*host_can)(void);
    /* Runs a round in a task of its own, so it may make an upcall with `upcall`. It must come to
     * collective_finish. If `status` is a failure, the local members have been told already, and
     * the round is only there to tell the other nodes. */
    void (*run)(struct collective *collective);
    /* Writes the fields of one successful reply. Optional. */
    void (*fill)(struct collective *collective, struct request *req);
};

/* A request's flag: go on without members that are gone. Higher bits are the kind's. */
enum {
    COLLECTIVE_TOLERANT = 1
};

struct collective {
    const struct collective_kind *kind;
    const char *label; /* tells apart collectives of one kind and set; may be "" */
    struct procset set;
    uint64_t hash; /* of those three; the same on every node */
    bool crosses_nodes;

    /* The round that is running. */
    bool running;
    pmix_status_t status;
    unsigned flags;      /* its requests', ORed */
    unsigned lost_flags; /* of requests whose members died while they waited for it */
    bool hurried;
    bool goes_first;      /* its rivals yield to it */
    struct request *lead; /* held for its directives; may be NULL */
    struct list present;  /* its requests that still wait, by their `waiting` */
    struct upcall upcall;
    void *state; /* the kind's; freed with free() when the round ends */

    /* The rest is collective.c's. */
    struct writer key;
    struct map seats;
    size_t seated;   /* seats with a call queued */
    size_t expected; /* local members */
    size_t absent;   /* those of them that are gone */
    bool counted;    /* `expected` is final */
    bool stale;      /* the three above must be worked out again */
    bool tolerant;
    size_t failures, failures_told;
    struct request *last_failed;
    struct task task, again;
    struct list yielding;
};

/* A handler's last call: enters a member's request, with `flags` set. Consumes the set. */
pmix_status_t collective_join(struct request *req, const struct collective_kind *kind,
                              const char *label, struct procset set);
/* Replies to the round's requests, with a line for the user if `reason` is not NULL. */
void collective_finish(struct collective *collective, pmix_status_t status, const char *reason);
/* For the round's upcall: the lead's directives, `ours` in place of any with the same keys, and the
 * round's status if that is a failure. The lead owns the list. Empty if memory is short. */
struct infos collective_directives(struct collective *collective, struct infos ours);
/* Takes a request out of its collective as if it had never come, without a reply. */
void collective_withdraw(struct request *req);
/* Has the next round begin without the members that have yet to come. */
void collective_hurry(struct request *req);
/* Has the kind run the round once more, in a new task. */
void collective_run_again(struct collective *collective);

/* Whether the request waits in one. */
bool collective_has(const struct request *req);
/* The collective of the named kind and the same set, if it has a round running or due. */
struct collective *collective_rival(const struct collective *collective, const char *kind_name);
/* Has the kind run the round once more when a rival's may have ended. */
void collective_yield(struct collective *collective);
void collective_put_first(struct collective *collective);

/* Walks the collectives from a cursor of 0 until NULL. */
struct collective *collectives_next(size_t *cursor);
/* The member's oldest call that waits for a round, or NULL if it has not arrived. */
const struct request *collective_arrival(const struct collective *collective,
                                         const struct member *member);

#endif
