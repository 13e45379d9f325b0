#include "server/transport/futex_barrier.h"

#include "server/core/job.h"
#include "server/handlers.h"

#include <stdlib.h>

/* A seat is given once: its last holder may have left a ticket there, or may still be running. So a
 * job whose ranks come back gets a new bell, and the old one goes with its last rank. */
struct job_bell {
    struct segment *page;
    uint32_t seats, taken;
    unsigned references;
    struct task ringing;
};

static void let_go(struct job_bell **held)
{
    struct job_bell *bell = *held;

    *held = NULL;
    if (!bell || --bell->references > 0)
        return;
    progress_cancel(&bell->ringing);
    segment_unref(bell->page);
    free(bell);
}

/* NULL if the system cannot make one. */
static struct job_bell *with_free_seat(struct job *job)
{
    if (job->bell && job->bell->taken < job->bell->seats)
        return job->bell;
    let_go(&job->bell);

    struct job_bell *bell = calloc(1, sizeof *bell);
    if (!bell || !(bell->page = bell_page_create(job->local_count))) {
        free(bell);
        return NULL;
    }
    bell->seats = job->local_count;
    bell->references = 1;
    return job->bell = bell;
}

void bell_seat(struct peer *peer)
{
    struct job *job = peer->client->job;

    /* A rank can punch a hole in the page, so that our next look at it waits or even faults. Only
     * those may have one who could stop this process anyway. */
    if (peer->job_bell || peer->uid != server.uid || peer_socket(peer) < 0 || job->local_count < 2)
        return;
    struct job_bell *bell = with_free_seat(job);
    if (!bell)
        return;
    bell->references++;
    peer->job_bell = bell;

    struct msg push = bell_offer(&peer->bell, bell->page, bell->taken++);
    peer_deliver(peer, &push);
}

static void ring(struct task *task)
{
    bell_ring(CONTAINER_OF(task, struct job_bell, ringing)->page);
}

bool bell_tells(struct peer *peer, const struct msg *msg)
{
    bool waits;
    bool told = bell_answer(&peer->bell, msg, &waits);

    if (waits)
        progress_post(&peer->job_bell->ringing, ring); /* once, after the round's other replies */
    return told;
}

static void on_job_removed(struct job *job)
{
    let_go(&job->bell);
}

static void on_peer_closed(struct peer *peer)
{
    bell_free(&peer->bell);
    let_go(&peer->job_bell);
}

const struct module bell_module = {
    .peer_closed = on_peer_closed,
    .job_removed = on_job_removed,
};
