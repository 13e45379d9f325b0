#include "server/core/flow.h"

#include "base/limits.h"

/* Holds are rare and a full queue outlasts this, so looking is simpler than being told. */
enum {
    REVIEW_MS = 2
};

static struct list holds;
static struct timer review_timer;
static struct peer *congested; /* fed since flow_begin; peers are freed only in later tasks */

void flow_begin(void)
{
    congested = NULL;
}

/* The last one will do: if another is slower, the sender's next message finds it congested. */
void flow_note_congestion(struct peer *receiver)
{
    congested = receiver;
}

bool hold_is_waiting(const struct hold *hold)
{
    return hold->receiver != NULL;
}

void hold_cancel(struct hold *hold)
{
    if (!hold->receiver)
        return;
    list_remove(&hold->node);
    peer_unref(hold->receiver);
    hold->receiver = NULL;
}

static void release_sender(struct hold *hold)
{
    hold_cancel(hold);
    hold->release(hold);
}

static bool is_over(const struct hold *hold)
{
    if (peer_backlog(hold->receiver) <= LIMIT_BACKLOG_BYTES)
        return true;
    return now_ms() >= hold->deadline || peer_has_stalled(hold->receiver);
}

static void review(struct timer *timer)
{
    bool can_wait = timer_start(timer, REVIEW_MS, review) == PMIX_SUCCESS;
    struct list waiting = {0};

    list_move(&waiting, &holds);
    for (struct hold *hold; (hold = LIST_POP_ITEM(&waiting, struct hold, node));) {
        if (can_wait && !is_over(hold))
            list_append(&holds, &hold->node);
        else
            release_sender(hold);
    }
    if (list_empty(&holds))
        timer_stop(timer);
}

bool flow_hold(struct hold *hold, void (*release)(struct hold *))
{
    if (!congested || hold_is_waiting(hold))
        return false;
    if (!review_timer.handle && timer_start(&review_timer, REVIEW_MS, review) != PMIX_SUCCESS)
        return false;
    hold->receiver = congested;
    hold->receiver->references++;
    hold->deadline = now_ms() + (uint64_t)LIMIT_STALL_SECONDS * 1000;
    hold->release = release;
    list_append(&holds, &hold->node);
    return true;
}

void flow_stop(void)
{
    for (struct hold *hold; (hold = LIST_FIRST_ITEM(&holds, struct hold, node));)
        release_sender(hold);
    timer_stop(&review_timer);
}
