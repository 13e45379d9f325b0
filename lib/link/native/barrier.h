/* A rank's end of the futex barrier, which wire/futex_page.h describes. */
#ifndef LINK_NATIVE_BARRIER_H
#define LINK_NATIVE_BARRIER_H

#include "link/message.h"

/* All zeros is a rank that has no slot yet. */
struct barrier_slot {
    struct segment *_Atomic page;
    size_t index;
    atomic_uint messages; /* read from the socket, ever */
    atomic_uint barriers; /* begun, ever */
    atomic_bool in_use;
};

/* Whether it is a fence of the whole job that collects nothing. */
bool request_is_barrier(const struct link_request *request);
/* True for the one barrier that is to ask for a slot, once that is worth its cost. */
bool barrier_count_one(struct barrier_slot *slot);
/* Takes the slot that a push offers, if it is sound. */
void barrier_adopt(struct barrier_slot *slot, const struct msg *push);
/* Call it before the request is sent. If it is true, barrier_await must follow, sent or not. */
bool barrier_enter(struct barrier_slot *slot, uint64_t id);
/* True if the request has succeeded with nothing new. Otherwise its reply comes by the socket. */
bool barrier_await(struct barrier_slot *slot);
void barrier_free(struct barrier_slot *slot);

#endif
