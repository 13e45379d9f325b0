/* Moving a participant's calls between its queue and the round. */
#include "server/collective/participant.h"

#include <assert.h>

struct participant *participant_find(const struct collective *collective,
                                     const struct local_client *client)
{
    return map_get(&collective->participants, &client->serial, sizeof client->serial);
}

struct participant *participant_obtain(struct collective *collective,
                                       const struct local_client *client)
{
    struct participant *participant = map_ensure(&collective->participants, &client->serial,
                                                 sizeof client->serial, sizeof *participant);

    if (participant) {
        participant->job = client->job;
        participant->collective = collective;
    }
    return participant;
}

bool participant_has_arrived(const struct participant *participant)
{
    return participant && (participant->orphans || !list_empty(&participant->queue));
}

struct collective_call *participant_oldest_call(const struct participant *participant)
{
    return LIST_FIRST_ITEM(&participant->queue, struct collective_call, wait.node);
}

static void enter_round(struct participant *participant, struct collective_call *call)
{
    assert(collective_has_round(participant->collective));
    list_remove(&call->wait.node);
    list_append(&participant->collective->present, &call->wait.node);
    participant->call_state = CALL_WAITING;
    participant->call = call;
    participant->call_flags = call->flags;
}

static bool has_vacancy(const struct participant *participant)
{
    return participant->call_state == CALL_WITHDRAWN || participant->call_state == CALL_EXPIRED;
}

void participant_add_call(struct participant *participant, struct collective_call *call)
{
    call->participant = participant;
    if (participant_has_arrived(participant)) {
        list_append(&participant->queue, &call->wait.node);
    } else if (has_vacancy(participant)) {
        enter_round(participant, call);
    } else {
        list_append(&participant->queue, &call->wait.node);
        participant->collective->arrived++;
    }
}

void participant_take_call(struct participant *participant)
{
    struct collective *collective = participant->collective;

    assert(participant_has_arrived(participant) && collective->arrived > 0);
    if (participant->orphans) {
        participant->orphans--;
        participant->call_state = CALL_ORPHANED;
        collective->stale = true; /* if it has gone since, it is absent from now on */
    } else {
        enter_round(participant, participant_oldest_call(participant));
    }
    if (!participant_has_arrived(participant))
        collective->arrived--;
}

static void queue_first(struct participant *participant, struct collective_call *call)
{
    struct list *first = list_first(&participant->queue);

    list_remove(&call->wait.node);
    if (first)
        list_append(first, &call->wait.node); /* which puts it before that one */
    else
        list_append(&participant->queue, &call->wait.node);
}

void participant_return_call(struct participant *participant)
{
    struct collective *collective = participant->collective;
    bool had_arrived = participant_has_arrived(participant);

    if (participant->call_state == CALL_WAITING)
        queue_first(participant, participant->call);
    else if (participant->call_state == CALL_ORPHANED)
        participant->orphans++;
    else if (participant->call_state == CALL_LOST)
        collective->lost_flags |= participant->call_flags;
    if (!had_arrived && participant_has_arrived(participant))
        collective->arrived++;
}
