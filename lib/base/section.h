/* A caller's thread can be taken from the library in mid-call: by pthread_cancel, or by a signal
 * handler that finalizes. Code that holds a lock or has a change half made is therefore a critical
 * section. Cancellation waits for its end, and an Init or a Finalize that finds its own thread
 * inside one fails at once, where it would otherwise wait for itself. Sections nest. */
#ifndef BASE_SECTION_H
#define BASE_SECTION_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Under LD_AUDIT any other model has glibc allocate this, and LeakSanitizer then crashes on it. */
extern _Thread_local volatile sig_atomic_t section_depth __attribute__((tls_model("initial-exec")));

struct section {
    int cancel_state; /* the caller's */
    void *python;     /* the caller's thread state, if we have released Python's lock */
};

struct section section_begin(void);
/* For a section that waits for another thread. It also releases Python's lock (python.h), so begin
 * it before taking any of ours. */
struct section section_begin_blocking(void);
void section_end(struct section section);

/* Between these two the thread sleeps with no lock held. Unless an outer section is open, it may be
 * cancelled there, and a signal handler may finalize. */
void section_suspend(const struct section *section);
void section_resume(void);

static inline bool section_is_open(void)
{
    return section_depth > 0;
}

/* A cheap section, for a lock under which there is no cancellation point. */
static inline void section_lock(pthread_mutex_t *lock)
{
    section_depth++;
    pthread_mutex_lock(lock);
}

static inline void section_unlock(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    section_depth--;
}

#endif
