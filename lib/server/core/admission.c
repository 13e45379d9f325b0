#include "server/core/admission.h"

#include "base/limits.h"
#include "server/core/request.h"

#include <assert.h>

static struct list unauthenticated; /* oldest first, and so in the order of their deadlines */
static size_t unauthenticated_count;
static struct timer deadline_timer;

static struct peer *oldest_peer(void)
{
    return LIST_FIRST_ITEM(&unauthenticated, struct peer, admission_node);
}

static void turn_away(struct peer *peer, pmix_status_t status)
{
    struct request *hello = LIST_FIRST_ITEM(&peer->requests, struct request, node);

    if (hello) {
        request_refuse(hello, status, "the host has not admitted this process");
        request_reply(hello, status);
    }
    peer_close(peer);
}

/* The timer is left running when a peer is admitted, so a job's ranks share one start of it. */
static void expire(struct timer *timer)
{
    uint64_t now = now_ms();

    for (struct peer *peer; (peer = oldest_peer());) {
        if (peer->admission_deadline > now) {
            timer_start(timer, peer->admission_deadline - now, expire);
            return;
        }
        turn_away(peer, PMIX_ERR_TIMEOUT);
    }
}

void admission_begin(struct peer *peer)
{
    assert(peer->role == ROLE_NONE && !peer->closed);
    if (unauthenticated_count == LIMIT_UNAUTHENTICATED_PEERS)
        turn_away(oldest_peer(), PMIX_ERR_OUT_OF_RESOURCE);

    peer->admission_deadline = now_ms() + (uint64_t)LIMIT_HELLO_SECONDS * 1000;
    list_append(&unauthenticated, &peer->admission_node);
    unauthenticated_count++;
    if (!deadline_timer.handle)
        expire(&deadline_timer);
}

void admission_end(struct peer *peer)
{
    if (list_empty(&peer->admission_node))
        return;
    list_remove(&peer->admission_node);
    unauthenticated_count--;
}

void admission_stop(void)
{
    assert(unauthenticated_count == 0);
    timer_stop(&deadline_timer);
}
