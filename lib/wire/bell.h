/* The bell ends a barrier with one wake-up for all of a job's local ranks, in place of a reply to
 * each. It is shared memory with a seat for each rank. A rank puts a ticket on its seat, sends its
 * request, and sleeps. Whichever side then changes the ticket first decides how the reply comes, so
 * a rank can always go back to its socket, and does so if the wait is long.
 *
 * Every rank of the job can write all of it. The server reads nothing there but to compare it. */
#ifndef WIRE_BELL_H
#define WIRE_BELL_H

#include "wire/msg.h"

/* One end's view of one seat. All zeros is none. */
struct bell {
    struct segment *_Atomic page;
    size_t seat;
    /* Of the connection, from the server. The bell must not overtake one that is still unread. */
    atomic_uint messages;
    atomic_bool in_use;
    atomic_uint barriers;
};

/* The server's end. */

/* NULL if the system cannot make it. */
struct segment *bell_page_create(size_t seats);
/* Gives the bell a seat, and returns the push that tells the rank. */
struct msg bell_offer(struct bell *bell, struct segment *page, size_t seat);
/* For every message to the rank. True if its seat now says it all, so it need not be sent. Sets
 * `*waits` if the rank is asleep there and needs bell_ring, which may serve many at once. */
bool bell_answer(struct bell *bell, const struct msg *msg, bool *waits);
void bell_ring(struct segment *page);

/* The rank's end. */

/* Adds the last field of a barrier's request, which asks for a seat once that is worth its cost. */
void bell_ask(struct bell *bell, struct msg *request);
/* Takes the seat of a CMD_BELL, if it is sound. */
void bell_adopt(struct bell *bell, const struct msg *push);
/* Call it before the request is sent. If it is true, bell_await must follow, sent or not. */
bool bell_sit(struct bell *bell, uint64_t id);
/* True if the request has succeeded with nothing new. Otherwise its reply comes by the socket. */
bool bell_await(struct bell *bell);

void bell_free(struct bell *bell);

#endif
