/* The futex barrier ends a barrier with one wake-up for all of a job's local ranks, in place of a
 * reply to each. It is shared memory with a slot for each rank. A rank puts a ticket in its slot,
 * sends its request, and sleeps. Whichever side then changes the ticket first decides how the reply
 * comes, so a rank can always go back to its socket, and does so if the wait is long.
 *
 * Every rank of the job can write all of it. The server reads nothing there but to compare it. This
 * layout is part of the protocol. */
#ifndef WIRE_FUTEX_PAGE_H
#define WIRE_FUTEX_PAGE_H

#include "store/segment.h"

struct futex_page {
    _Atomic uint32_t wake_ups; /* the futex */
    _Alignas(64) _Atomic uint64_t slots[];
};

/* What a slot holds when it has no ticket. */
enum {
    SLOT_BY_SOCKET = 0,
    SLOT_SUCCEEDED = 1,
};

static inline struct futex_page *futex_page_of(const struct segment *segment)
{
    return (struct futex_page *)segment->bytes;
}

/* `messages` counts those from the server: the futex must not overtake one that is still unread. */
static inline uint64_t futex_ticket(uint64_t request_id, uint32_t messages)
{
    return (uint64_t)1 << 63 | request_id << 32 | messages;
}

#endif
