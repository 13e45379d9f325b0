#include "server/transport/native/futex_barrier.h"

#include "server/core/job.h"
#include "server/modules.h"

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

bool barrier_admit(struct barrier_place *place, const struct peer *peer, struct msg *push)
{
    struct job *job = peer->client->job;

    /* A rank can punch a hole in the page, so that our next look at it waits or even faults. Only
     * those may have one who could stop this process anyway. */
    if (place->job_bell || peer->uid != server.uid || job->local_count < 2)
        return false;
    struct job_bell *bell = with_free_seat(job);
    if (!bell)
        return false;
    bell->references++;
    place->job_bell = bell;
    *push = bell_offer(&place->bell, bell->page, bell->taken++);
    return true;
}

static void ring(struct task *task)
{
    bell_ring(CONTAINER_OF(task, struct job_bell, ringing)->page);
}

bool barrier_tells(struct barrier_place *place, const struct msg *msg)
{
    bool waits;
    bool told = bell_answer(&place->bell, msg, &waits);

    if (waits)
        progress_post(&place->job_bell->ringing, ring); /* once, after the round's other replies */
    return told;
}

static void on_job_removed(struct job *job)
{
    let_go(&job->bell);
}

void barrier_leave(struct barrier_place *place)
{
    bell_free(&place->bell);
    let_go(&place->job_bell);
}

const struct module bell_module = {
    .job_removed = on_job_removed,
};
