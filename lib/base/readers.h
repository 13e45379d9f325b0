/* A lock for what is read all the time and seldom changed. Readers on different processors take
 * different stripes, so they do not fight over one cache line; a writer takes them all. */
#ifndef BASE_READERS_H
#define BASE_READERS_H

#include <pthread.h>
#include <sched.h>

enum {
    READER_STRIPES = 8
};

struct readers {
    struct {
        _Alignas(128) pthread_rwlock_t lock; /* processors fetch cache lines in pairs */
    } stripes[READER_STRIPES];
};

/* A waiting writer holds new readers back, or a busy thread could starve it. */
#define READERS_INITIALIZER                                                                        \
    {                                                                                              \
        {                                                                                          \
            [0 ... READER_STRIPES - 1] = { PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP }     \
        }                                                                                          \
    }

/* Returns the lock to release with pthread_rwlock_unlock. */
static inline pthread_rwlock_t *readers_enter(struct readers *readers)
{
    pthread_rwlock_t *lock = &readers->stripes[(unsigned)sched_getcpu() % READER_STRIPES].lock;

    pthread_rwlock_rdlock(lock);
    return lock;
}

static inline void readers_exclude(struct readers *readers)
{
    for (int i = 0; i < READER_STRIPES; i++)
        pthread_rwlock_wrlock(&readers->stripes[i].lock);
}

static inline void readers_admit(struct readers *readers)
{
    for (int i = READER_STRIPES; i-- > 0;)
        pthread_rwlock_unlock(&readers->stripes[i].lock);
}

#endif
