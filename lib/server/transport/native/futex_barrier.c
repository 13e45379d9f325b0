#include "server/transport/native/futex_barrier.h"

#include "server/core/job.h"
#include "server/modules.h"
#include "wire/futex_page.h"

#include <assert.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NO_JOBS = 0xc0, /* msgpack's nil */
};

/* A slot is given once: its last holder may have left a ticket there, or may still be running. So a
 * job whose ranks come back gets a new barrier, and the old one goes with its last rank. */
struct futex_barrier {
    struct segment *page;
    uint32_t slot_count;
    uint32_t slots_given;
    unsigned references; /* the job's, and one for each peer that has a slot */
    struct task waking;
};

static void barrier_unref(struct futex_barrier *barrier)
{
    if (!barrier || --barrier->references > 0)
        return;
    progress_cancel(&barrier->waking);
    segment_unref(barrier->page);
    free(barrier);
}

/* NULL if the system cannot make one. */
static struct futex_barrier *barrier_create(uint32_t slot_count)
{
    struct futex_barrier *barrier = calloc(1, sizeof *barrier);

    if (!barrier)
        return NULL;
    barrier->page = segment_share(sizeof(struct futex_page) + slot_count * sizeof(uint64_t));
    if (!barrier->page) {
        free(barrier);
        return NULL;
    }
    barrier->slot_count = slot_count;
    barrier->references = 1;
    return barrier;
}

static void forget_barrier(struct job *job)
{
    barrier_unref(job->futex_barrier);
    job->futex_barrier = NULL;
}

static struct futex_barrier *barrier_with_free_slot(struct job *job)
{
    struct futex_barrier *barrier = job->futex_barrier;

    if (barrier && barrier->slots_given < barrier->slot_count)
        return barrier;
    forget_barrier(job);
    job->futex_barrier = barrier_create(job->local_count);
    return job->futex_barrier;
}

bool barrier_join(struct futex_slot *slot, const struct peer *peer, struct msg *push)
{
    struct job *job = peer->client->job;

    if (slot->barrier || job->local_count < 2)
        return false;
    /* A rank can punch a hole in the page, so that our next look at it waits or even faults. Only
     * those may have one who could stop this process anyway. */
    if (peer->uid != server.uid)
        return false;

    struct futex_barrier *barrier = barrier_with_free_slot(job);
    if (!barrier)
        return false;
    barrier->references++;
    slot->barrier = barrier;
    slot->index = barrier->slots_given++;
    assert(slot->index < barrier->slot_count);

    *push = (struct msg){.command = CMD_FUTEX_BARRIER};
    put_uint(&push->out, slot->index);
    msg_attach(push, barrier->page);
    return true;
}

static void wake_all(struct task *task)
{
    const struct futex_barrier *barrier = CONTAINER_OF(task, struct futex_barrier, waking);
    struct futex_page *page = futex_page_of(barrier->page);

    page->wake_ups++;
    syscall(SYS_futex, &page->wake_ups, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static bool is_bare_success(const struct msg *reply)
{
    const struct buf *fields = &reply->out.buf;

    if (reply->status != PMIX_SUCCESS || reply->reason || reply->segment_count > 0)
        return false;
    return fields->size == 1 && (unsigned char)fields->bytes[0] == NO_JOBS;
}

/* Wakes the rank if it sleeps on this fence. True if it needs nothing from the socket then. */
static bool answer_fence(struct futex_slot *slot, const struct msg *reply)
{
    _Atomic uint64_t *shared = &futex_page_of(slot->barrier->page)->slots[slot->index];
    uint64_t expected = futex_ticket(reply->id, slot->messages);
    uint64_t found = *shared;
    uint64_t outcome = SLOT_BY_SOCKET;

    /* A ticket's upper half names the request. Its lower half differs if a message is unread. */
    if (found >> 32 != expected >> 32)
        return false;
    if (found == expected && is_bare_success(reply))
        outcome = SLOT_SUCCEEDED;
    if (!atomic_compare_exchange_strong(shared, &found, outcome))
        return false; /* the rank has just gone back to its socket */

    progress_post(&slot->barrier->waking, wake_all); /* once, after the round's other replies */
    return outcome == SLOT_SUCCEEDED;
}

bool barrier_delivers(struct futex_slot *slot, const struct msg *msg)
{
    if (slot->barrier && msg->command == CMD_FENCE && answer_fence(slot, msg))
        return true;
    slot->messages++;
    return false;
}

void barrier_leave(struct futex_slot *slot)
{
    barrier_unref(slot->barrier);
    slot->barrier = NULL;
}

const struct module futex_barrier_module = {.job_removed = forget_barrier};
