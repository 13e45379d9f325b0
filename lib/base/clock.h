/* Timed waits. POSIX's take only the wall clock before glibc 2.30. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <semaphore.h>
#include <stdbool.h>
#include <time.h>

static inline struct timespec wall_clock_after(int ms)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);

    long long nanoseconds = now.tv_nsec + ms * 1000000LL;
    return (struct timespec){.tv_sec = now.tv_sec + nanoseconds / 1000000000,
                             .tv_nsec = nanoseconds % 1000000000};
}

/* For `ms` at most, or with -1 for ever. False if the time is up, or a signal came. */
static inline bool semaphore_wait(sem_t *semaphore, int ms)
{
    if (ms < 0)
        return sem_wait(semaphore) == 0;

    struct timespec until = wall_clock_after(ms);
    return sem_timedwait(semaphore, &until) == 0;
}

#endif
