/* Subscriptions, and withdrawing them from the host. One lasts while a peer has it, or the host
 * still believes so. */
#include "server/event/subscription.h"

#include "server/core/upcall.h"

#include <assert.h>
#include <stdlib.h>

/* Codes on their way to the host's deregister_events. */
struct withdrawal {
    struct upcall upcall;
    pmix_status_t codes[];
};

static struct map subscriptions; /* by code */
static struct list ended;
static struct task withdrawing;

static void free_if_unused(struct subscription *subscription)
{
    if (subscription->references > 0 || subscription->host_told)
        return;
    assert(list_empty(&subscription->ended_node));
    free(map_remove(&subscriptions, &subscription->code, sizeof subscription->code));
}

static void withdrawal_free(struct upcall *upcall)
{
    free(CONTAINER_OF(upcall, struct withdrawal, upcall));
}

static void withdraw_ended(struct task *task)
{
    struct withdrawal *call = calloc(1, sizeof *call + subscriptions.count * sizeof *call->codes);
    struct subscription *subscription;
    size_t count = 0;

    (void)task;
    if (!call)
        return; /* they go with the next that ends */
    while ((subscription = LIST_POP_ITEM(&ended, struct subscription, ended_node))) {
        call->codes[count++] = subscription->code;
        subscription->host_told = false;
        free_if_unused(subscription);
    }
    if (count == 0 || !server.host.deregister_events) {
        free(call);
        return;
    }

    void *ticket = upcall_begin(&call->upcall, withdrawal_free);
    upcall_returned(ticket, server.host.deregister_events(call->codes, count, upcall_op, ticket));
}

struct subscription *subscription_join(struct peer *peer, pmix_status_t code)
{
    struct subscription *subscription =
        map_ensure(&subscriptions, &code, sizeof code, sizeof *subscription);

    if (!subscription)
        return NULL;
    if (!budget_charge(&peer->budget, sizeof *subscription)) {
        free_if_unused(subscription);
        return NULL;
    }
    subscription->references++;
    if (peer->role != ROLE_HOST) {
        subscription->peers++;
        list_remove(&subscription->ended_node);
    }
    return subscription;
}

void subscription_leave(struct subscription *subscription, struct peer *peer)
{
    assert(subscription->references > 0);
    budget_refund(&peer->budget, sizeof *subscription);
    subscription->references--;
    if (peer->role != ROLE_HOST) {
        subscription->peers--;
        if (subscription->peers == 0 && subscription->host_told) {
            list_append(&ended, &subscription->ended_node);
            progress_post(&withdrawing, withdraw_ended);
        }
    }
    free_if_unused(subscription);
}

/* The host passes down all other events unasked. */
static bool must_be_asked_for(pmix_status_t code)
{
    return PMIX_SYSTEM_EVENT(code) || code > 0 || code < PMIX_EXTERNAL_ERR_BASE;
}

bool subscription_claim_telling_host(struct subscription *subscription)
{
    if (subscription->host_told || !must_be_asked_for(subscription->code))
        return false;
    subscription->host_told = true;
    return true;
}

void subscriptions_stop(void)
{
    progress_cancel(&withdrawing);
    ended = (struct list){0};
    map_free(&subscriptions, free);
}
