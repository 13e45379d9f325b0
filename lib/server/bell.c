#include "server/bell.h"

#include "server/handlers.h"
#include "server/jobs.h"

#include <stdlib.h>

struct job_bell {
    struct segment *page;
    uint32_t seats, taken;
    uid_t uid; /* ranks can write each other's seats, so all who have one are this user */
    struct task ringing;
};

static struct job_bell *obtain(struct job *job)
{
    if (job->bell)
        return job->bell;

    struct job_bell *bell = calloc(1, sizeof *bell);
    if (!bell || !(bell->page = bell_page_create(job->local_count))) {
        free(bell);
        return NULL;
    }
    bell->seats = job->local_count;
    return job->bell = bell;
}

void bell_seat(struct peer *peer)
{
    struct member *member = peer->member;

    if (peer->bell.page || peer_socket(peer) < 0 || member->job->local_count < 2)
        return;
    struct job_bell *bell = obtain(member->job);
    if (bell && !bell->taken)
        bell->uid = peer->uid;
    if (!bell || peer->uid != bell->uid)
        return;
    if (!member->bell_seat && bell->taken < bell->seats)
        member->bell_seat = ++bell->taken;
    if (member->bell_seat) {
        struct msg push = bell_offer(&peer->bell, bell->page, member->bell_seat - 1);

        peer_deliver(peer, &push);
    }
}

static void ring(struct task *task)
{
    bell_ring(CONTAINER_OF(task, struct job_bell, ringing)->page);
}

bool bell_tells(struct peer *peer, const struct msg *msg)
{
    bool waits;
    bool told = bell_answer(&peer->bell, msg, &waits);
    struct job_bell *bell = waits && peer->member ? peer->member->job->bell : NULL;

    if (bell)
        progress_post(&bell->ringing, ring); /* once, after the round's other replies */
    return told;
}

static void on_job_removed(struct job *job)
{
    if (!job->bell)
        return;
    progress_cancel(&job->bell->ringing);
    bell_ring(job->bell->page);
    segment_unref(job->bell->page);
    free(job->bell);
    job->bell = NULL;
}

static void on_peer_closed(struct peer *peer)
{
    bell_free(&peer->bell);
}

const struct chapter bell_chapter = {
    .peer_closed = on_peer_closed,
    .job_removed = on_job_removed,
};
