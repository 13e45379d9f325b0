/* A subscription is the interest that this server's peers, together, have in one event code. The
 * host is told of the first such interest, and of the end of the last. */
#ifndef SERVER_EVENT_SUBSCRIPTION_H
#define SERVER_EVENT_SUBSCRIPTION_H

#include "server/core/peer.h"

struct subscription {
    pmix_status_t code; /* first, as its key */

    /* The rest is subscription.c's. */
    size_t references;
    size_t peers; /* those but the host, which need not be told what it has asked for itself */
    bool host_told;
    struct list ended_node; /* while the host is yet to hear that `peers` has fallen to 0 */
};

/* Adds the peer, at the cost of its budget, until subscription_leave. NULL if there is no room. */
struct subscription *subscription_join(struct peer *peer, pmix_status_t code);
/* It may be freed. The host's deregister_events follows in a task of its own. */
void subscription_leave(struct subscription *subscription, struct peer *peer);
/* True if the caller must now pass the code to the host's register_events. */
bool subscription_claim_telling_host(struct subscription *subscription);
/* Frees them all, and tells the host nothing. */
void subscriptions_stop(void);

#endif
