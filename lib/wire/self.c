#include "wire/self.h"

#include "progress/progress.h"
#include "wire/trace.h"

#include <pthread.h>

struct self self;

static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static struct link *current_link;
static struct list cleanups;
static bool prepared, forked;

/* The child has the parent's locks and no thread, so it can only stay out of the way. */
static void after_fork(void)
{
    if (!prepared)
        return;
    forked = true;
    self.role = ROLE_NONE;
    links_abandon();
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

pmix_status_t self_lock(void)
{
    if (forked)
        return PMIX_ERR_INIT;
    if (progress_is_current())
        return pthread_mutex_trylock(&life_lock) == 0 ? PMIX_SUCCESS : PMIX_ERR_WOULD_BLOCK;
    pthread_mutex_lock(&life_lock);
    return PMIX_SUCCESS;
}

void self_unlock(void)
{
    pthread_mutex_unlock(&life_lock);
}

void self_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    prepared = true;
    trace_setup();
    progress_open();
}

void self_begin(enum role role, const pmix_proc_t *proc)
{
    self.proc = *proc;
    self.uses = 1;
    self.role = role;
}

struct link *self_link(void)
{
    pthread_mutex_lock(&state_lock);
    struct link *link = link_ref(current_link);
    pthread_mutex_unlock(&state_lock);
    return link;
}

struct link *self_swap_link(struct link *link)
{
    pthread_mutex_lock(&state_lock);
    struct link *old = current_link;
    current_link = link;
    pthread_mutex_unlock(&state_lock);
    return old;
}

void self_add_cleanup(struct cleanup *cleanup)
{
    pthread_mutex_lock(&state_lock);
    if (list_empty(&cleanup->node))
        list_append(&cleanups, &cleanup->node);
    pthread_mutex_unlock(&state_lock);
}

/* The one after `cleanup`, or the first for NULL. */
static struct cleanup *next_cleanup(const struct cleanup *cleanup)
{
    pthread_mutex_lock(&state_lock);
    struct list *node = list_next(&cleanups, cleanup ? &cleanup->node : &cleanups);
    pthread_mutex_unlock(&state_lock);
    return node ? CONTAINER_OF(node, struct cleanup, node) : NULL;
}

static void close_handles(struct task *task)
{
    (void)task;
    for (struct cleanup *at = next_cleanup(NULL); at; at = next_cleanup(at)) {
        if (at->on_thread)
            at->on_thread();
    }
}

void self_end(void)
{
    static struct task closing;

    self.role = ROLE_NONE;
    self.uses = 0;
    link_close(self_swap_link(NULL));
    if (progress_started())
        progress_post(&closing, close_handles);
    progress_close();
    for (struct cleanup *at = next_cleanup(NULL); at; at = next_cleanup(at)) {
        if (at->after_thread)
            at->after_thread();
    }
    self.is_tool = false;
    self.home = NULL;
    prepared = false;
}
