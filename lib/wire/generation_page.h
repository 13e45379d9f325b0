/* The generations let a client see, without asking, that its copy of a job is still the server's.
 * They are counters in shared memory that only the server can write. It raises a job's counter
 * whenever a Get of that job could get a new answer. Jobs may share one, which only costs their
 * readers a request. This layout is part of the protocol. */
#ifndef WIRE_GENERATION_PAGE_H
#define WIRE_GENERATION_PAGE_H

#include "base/hash.h"
#include "store/segment.h"

#include <string.h>

enum {
    GENERATION_COUNT = 512,
    GENERATION_PAGE_SIZE = GENERATION_COUNT * sizeof(uint64_t),
};

static inline _Atomic uint64_t *generation_of(const struct segment *page, const char *nspace)
{
    _Atomic uint64_t *counters = (_Atomic uint64_t *)page->bytes;

    return &counters[hash_bytes(nspace, strlen(nspace), 0) % GENERATION_COUNT];
}

#endif
