/* An exchange is a round's trip to the host: one upcall that every node of a collective makes, with
 * directives and perhaps with data, which the host joins and returns to all.
 *
 * An upcall cannot be taken back, so a call may time out while other nodes already count on it.
 * Each node's blob therefore opens with its terms: whether a call has a time limit. If one has, on
 * any node, all make the same upcall once more to say whether a call has timed out. If so the round
 * is void everywhere, and its kind never sees the answer. A round with no time limit takes one
 * trip.
 *
 * Every node must decide alike, so each goes only by what the host returns to all. There is no
 * confirmation if the host returns no blobs, or if one has no terms. */
#ifndef SERVER_COLLECTIVE_EXCHANGE_H
#define SERVER_COLLECTIVE_EXCHANGE_H

#include "server/core/upcall.h"
#include "server/modex/blob.h"

struct collective;

/* One of the host's upcalls. */
struct exchange_route {
    /* Makes it, and returns what the host returns. */
    pmix_status_t (*call)(struct collective *collective, struct infos directives, void *ticket);
    /* If set, the data travels under this key among the directives and the results. */
    const char *data_key;
    /* Turns a blob, which it consumes, into the data. NULL if they are the same. */
    struct writer (*wrap)(struct writer blob);
    /* Reads all nodes' data. NULL if the upcall carries none. */
    void (*survey)(const char *bytes, size_t size, struct blob_survey *survey);
};

extern const struct exchange_route exchange_by_fence, exchange_by_connect, exchange_by_disconnect;

struct exchange_answer {
    pmix_status_t status;
    const char *data; /* all nodes', end to end */
    size_t size;
    struct infos results;
    struct arena arena; /* owns them */
    bool can_confirm;   /* the host has returned terms from every node */
    struct blob_survey survey;
    bool must_repeat; /* the nodes' bases differ (modex/basis.h), so it was not confirmed */
};

/* It borrows the answer. */
typedef void exchange_done_fn(struct collective *collective, const struct exchange_answer *answer);

/* All zeros, except in a collecting fence. */
struct exchange_form {
    bool collects;
    uint64_t basis;
};

struct exchange_request {
    const struct exchange_route *route;
    struct infos given; /* the caller's directives, which must last as long as the round */
    struct infos ours;  /* in place of any with the same keys; their values own nothing */
    struct writer data; /* consumed; its error fails the round */
    exchange_done_fn *done;
    struct exchange_form form; /* as its blob was made */
};

/* All zeros is an idle exchange. */
struct exchange {
    struct buf sent; /* our data, unless the route has handed it to the host */
    struct exchange_form form;

    /* The rest is exchange.c's. */
    const struct exchange_route *route;
    exchange_done_fn *done;
    pmix_info_t *directives; /* their values are borrowed */
    size_t directive_count;
    unsigned terms; /* as the upcall that is out has them */
    struct upcall upcall;
    struct task task;
    struct exchange_answer answer; /* it owns the results */
    struct buf held;               /* a copy of its data, during the confirmation */
    struct buf vote;               /* what the confirmation sends */
};

/* A task's last call. In time it calls `done`, or else finishes or voids the round. */
void exchange_begin(struct collective *collective, struct exchange_request request);
/* This node's blob for the round, around `sections`, which it consumes. Free its `buf`. */
struct writer exchange_blob(const struct collective *collective, struct writer *sections);
struct writer exchange_blob_as(const struct collective *collective, struct exchange_form form,
                               struct writer *sections);
/* Frees what the exchange holds. No upcall may be out. */
void exchange_clear(struct exchange *exchange);

#endif
