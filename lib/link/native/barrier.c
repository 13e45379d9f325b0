/* A rank puts a ticket in its slot, sleeps on the futex, and takes back whatever the slot holds. */
#include "link/native/barrier.h"

#include "progress/progress.h"
#include "wire/futex_page.h"
#include "wire/native.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Only the socket tells of the server's death, so this is also how late that may be seen. */
    LONGEST_SLEEP_MS = 50,
    FIRST_WORTHY_BARRIER = 2, /* many programs have just one, before they finalize */
};

static _Atomic uint64_t *word_of(const struct barrier_slot *slot)
{
    return &futex_page_of(slot->page)->slots[slot->index];
}

bool request_is_barrier(const struct link_request *request)
{
    const struct collective_args *fence = &request->args.collective;

    if (request->command != CMD_FENCE || fence->procs.count > 1)
        return false;
    if (fence->procs.count == 1 && fence->procs.items->rank != PMIX_RANK_WILDCARD)
        return false;
    return !infos_flag(fence->infos, PMIX_COLLECT_DATA);
}

bool barrier_count_one(struct barrier_slot *slot)
{
    return ++slot->barriers == FIRST_WORTHY_BARRIER;
}

static bool page_has_slot(const struct segment *page, uint64_t index)
{
    if (!page->shared || page->read_only || page->size <= sizeof(struct futex_page))
        return false;
    return index < (page->size - sizeof(struct futex_page)) / sizeof(uint64_t);
}

void barrier_adopt(struct barrier_slot *slot, const struct msg *push)
{
    struct arena arena = {0};
    union results offer;

    if (slot->page || push->status != PMIX_SUCCESS)
        return;
    if (push->out.buf.size == 0 || push->segment_count != 1)
        return;

    msg_get_results(push, &offer, &arena, false);
    if (arena.error == PMIX_SUCCESS && page_has_slot(push->segments[0], offer.slot)) {
        slot->index = offer.slot;
        slot->page = segment_ref(push->segments[0]);
    }
    arena_free(&arena);
}

bool barrier_enter(struct barrier_slot *slot, uint64_t id)
{
    if (!slot->page)
        return false;
    if (atomic_exchange(&slot->in_use, true))
        return false; /* another thread is in a barrier */
    *word_of(slot) = futex_ticket(id, slot->messages);
    return true;
}

bool barrier_await(struct barrier_slot *slot)
{
    _Atomic uint32_t *futex = &futex_page_of(slot->page)->wake_ups;
    uint64_t now = now_ms();
    uint64_t end = now + LONGEST_SLEEP_MS;

    while (now < end) {
        /* Read before the slot, so that a wake-up in between ends the sleep at once. */
        uint32_t seen = *futex;
        struct timespec left = {.tv_nsec = (long)(end - now) * 1000000};

        if (*word_of(slot) <= SLOT_SUCCEEDED)
            break;
        syscall(SYS_futex, futex, FUTEX_WAIT, seen, &left, NULL, 0);
        now = now_ms();
    }

    uint64_t outcome = atomic_exchange(word_of(slot), SLOT_BY_SOCKET);
    slot->in_use = false;
    return outcome == SLOT_SUCCEEDED;
}

void barrier_free(struct barrier_slot *slot)
{
    segment_unref(slot->page);
}
