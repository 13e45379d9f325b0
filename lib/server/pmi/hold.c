/* PMIX_DEBUG_STOP_IN_INIT for a PMI rank. A PMIx client holds itself. A PMI client cannot, so the
 * reply to its `init` is kept back until PMIX_DEBUGGER_RELEASE reaches its peer. */
#include "server/pmi/hold.h"

#include "server/event/event.h"
#include "server/pmi/job.h"

#include <pmix.h>

bool pmi_must_hold(const struct pmi_channel *channel)
{
    pmix_rank_t rank = channel->proc.rank;
    struct job_query query = job_query_of(PMIX_DEBUG_STOP_IN_INIT, rank, rank);
    pmix_value_t value;

    if (channel->released)
        return false;
    if (job_get(channel->job->job->data, &query, &value) != PMIX_SUCCESS)
        return false;

    bool named = value_names_proc(&value, &channel->proc);
    PMIx_Value_destruct(&value);
    return named;
}

static void end_hold(struct pmi_channel *channel, pmix_status_t status)
{
    struct pmi_call *init = channel->held;

    channel->held = NULL;
    channel->peer->held_since = 0;
    pmi_finish_status(init, status);
}

static void on_subscribed(struct pmi_call *init, const struct reply *reply)
{
    if (reply->status != PMIX_SUCCESS)
        end_hold(init->channel, reply->status);
}

void pmi_hold(struct pmi_call *init)
{
    struct pmi_channel *channel = init->channel;
    const pmix_info_t ready[] = {
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
        {PMIX_BREAKPOINT, .value = {PMIX_STRING, .data.string = (char[]){"pmix-init"}}},
    };
    pmix_status_t release = PMIX_DEBUGGER_RELEASE;
    union args args = {.subscription.codes = {&release, 1}};

    channel->held = init;
    channel->peer->held_since = now_ms();
    server_raise_for(channel->peer, PMIX_READY_FOR_DEBUG, PMIX_RANGE_RM,
                     (struct infos){ready, COUNT_OF(ready)});

    /* The server keeps a release that came earlier, and delivers it now. */
    pmi_send(init, CMD_EVENT_REGISTER, &args, on_subscribed);
}

void pmi_release(struct pmi_channel *channel)
{
    if (!channel->held)
        return;
    channel->released = true;
    end_hold(channel, PMIX_SUCCESS);
}
