/* A lock for what is read all the time and seldom changed. Readers on different processors take
 * different stripes, so they do not fight over one cache line; a writer takes them all. Holding it
 * is a section (section.h), in which a reader must reach no cancellation point. */
#ifndef BASE_READERS_H
#define BASE_READERS_H

#include "base/section.h"

#include <pthread.h>
#include <sched.h>

enum {
    READER_STRIPES = 8
};

struct stripe {
    _Alignas(128) pthread_rwlock_t lock; /* processors fetch cache lines in pairs */
};

struct readers {
    struct stripe stripes[READER_STRIPES];
    struct section writer;
};

/* A waiting writer holds new readers back, or a busy thread could starve it. */
#define READERS_INITIALIZER                                                                        \
    {                                                                                              \
        .stripes = {                                                                               \
            [0 ... READER_STRIPES - 1] = {PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP}       \
        }                                                                                          \
    }

/* Returns the stripe for readers_leave. */
static inline struct stripe *readers_enter(struct readers *readers)
{
    struct stripe *stripe = &readers->stripes[(unsigned)sched_getcpu() % READER_STRIPES];

    section_depth++;
    pthread_rwlock_rdlock(&stripe->lock);
    return stripe;
}

static inline void readers_leave(struct stripe *stripe)
{
    pthread_rwlock_unlock(&stripe->lock);
    section_depth--;
}

static inline void readers_exclude(struct readers *readers)
{
    struct section section = section_begin();

    for (int i = 0; i < READER_STRIPES; i++)
        pthread_rwlock_wrlock(&readers->stripes[i].lock);
    readers->writer = section;
}

static inline void readers_admit(struct readers *readers)
{
    struct section section = readers->writer;

    for (int i = READER_STRIPES; i-- > 0;)
        pthread_rwlock_unlock(&readers->stripes[i].lock);
    section_end(section);
}

#endif
