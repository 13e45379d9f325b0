/* A caller takes a reference to the link under the lock, so a link may be swapped or closed while
 * calls on it are under way. */
#include "runtime/self.h"

#include "base/section.h"
#include "progress/progress.h"

struct self self;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next four */
static struct link *current_link;
static struct link *rank_link;
static bool is_rank;
static struct list cleanups;

static enum role role_locked(void)
{
    bool calls_go_home = self.is_server && current_link == self.home;

    if (is_rank && !calls_go_home)
        return ROLE_CLIENT;
    if (self.is_server)
        return ROLE_HOST;
    return ROLE_TOOL;
}

void self_become_rank(const pmix_proc_t *proc, struct link *link)
{
    self.proc = *proc;
    section_lock(&lock);
    is_rank = true;
    current_link = link;
    rank_link = link_ref(link);
    self.role = role_locked();
    section_unlock(&lock);
}

void self_become_tool(const pmix_proc_t *proc)
{
    self.proc = *proc;
    self.role = ROLE_TOOL;
}

void self_set_server(bool is_server)
{
    section_lock(&lock);
    self.is_server = is_server;
    self.role = role_locked();
    section_unlock(&lock);
}

struct link *self_link(void)
{
    section_lock(&lock);
    struct link *link = link_ref(current_link);
    section_unlock(&lock);
    return link;
}

struct link *self_rank_link(void)
{
    section_lock(&lock);
    struct link *link = link_ref(rank_link);
    section_unlock(&lock);
    return link;
}

struct link *self_swap_link(struct link *link)
{
    section_lock(&lock);
    struct link *old = current_link;
    current_link = link;
    if (self_ready())
        self.role = role_locked();
    section_unlock(&lock);
    return old;
}

bool self_link_lacks(enum link_ability ability)
{
    section_lock(&lock);
    bool lacks = current_link && !link_can(current_link, ability);
    section_unlock(&lock);
    return lacks;
}

bool self_link_can(enum link_ability ability)
{
    section_lock(&lock);
    bool can = link_can(current_link, ability);
    section_unlock(&lock);
    return can;
}

bool self_is_connected(void)
{
    if (!self_ready())
        return false;

    struct link *link = self_link();
    bool connected = link_can(link, LINK_REMOTE) && !link_lost(link);
    link_unref(link);
    return connected;
}

void self_add_cleanup(struct cleanup *cleanup)
{
    section_lock(&lock);
    if (list_empty(&cleanup->node))
        list_append(&cleanups, &cleanup->node);
    section_unlock(&lock);
}

/* The one after `cleanup`, or the first for NULL. */
static struct cleanup *next_cleanup(const struct cleanup *cleanup)
{
    const struct list *node = &cleanups;

    if (cleanup)
        node = &cleanup->node;
    section_lock(&lock);
    node = list_next(&cleanups, node);
    section_unlock(&lock);
    return list_item(node, offsetof(struct cleanup, node));
}

static void close_handles(struct task *task)
{
    (void)task;
    for (struct cleanup *at = next_cleanup(NULL); at; at = next_cleanup(at)) {
        if (at->on_thread)
            at->on_thread();
    }
}

void self_close(void)
{
    static struct task closing;

    section_lock(&lock);
    struct link *was_current = current_link;
    struct link *was_ranks = rank_link;
    current_link = NULL;
    rank_link = NULL;
    is_rank = false;
    self.is_server = false;
    self.role = ROLE_NONE;
    section_unlock(&lock);

    link_close(was_current);
    link_close(was_ranks);
    if (progress_started())
        progress_post(&closing, close_handles);
}

void self_clear(void)
{
    for (struct cleanup *at = next_cleanup(NULL); at; at = next_cleanup(at)) {
        if (at->after_thread)
            at->after_thread();
    }
    self.is_tool = false;
}
