/* The server's end of the futex barrier, which futex_page.h describes. */
#ifndef WIRE_BELL_H
#define WIRE_BELL_H

#include "wire/msg.h"

/* One end's view of one seat. All zeros is none. */
struct bell {
    struct segment *_Atomic page;
    size_t seat;
    /* Of the connection, from the server. The bell must not overtake one that is still unread. */
    atomic_uint messages;
};

/* NULL if the system cannot make it. */
struct segment *bell_page_create(size_t seats);
/* Gives the bell a seat, and returns the push that tells the rank. */
struct msg bell_offer(struct bell *bell, struct segment *page, size_t seat);
/* For every message to the rank. True if its seat now says it all, so it need not be sent. Sets
 * `*waits` if the rank is asleep there and needs bell_ring, which may serve many at once. */
bool bell_answer(struct bell *bell, const struct msg *msg, bool *waits);
void bell_ring(struct segment *page);

void bell_free(struct bell *bell);

#endif
