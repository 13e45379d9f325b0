/* A link's life. Calls are accepted in the first two states.
 *
 *   State    Event                      What happens                        Next
 *   OPEN     link_expect_end                                                PARTING
 *   OPEN     the connection ends        pending calls fail                  LOST
 *   PARTING  the connection ends        pending calls fail                  ENDED
 *   LOST     the thread tends the link  CMD_LOST is pushed                  ENDED
 *   LOST     link_expect_end                                                ENDED
 *   any      link_close                 pending calls fail                  CLOSED
 *
 * The memory lasts until the last reference goes, whatever the state. */
#include "link/ops.h"

#include "link/call.h"
#include "link/reader.h"
#include "wire/generation_page.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t all_links_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list all_links;

struct link *link_create(const struct link_ops *ops, int fd)
{
    assert(ops->size >= sizeof(struct link));
    assert((fd >= 0) == (ops->read != NULL));

    struct link *link = calloc(1, ops->size);
    if (!link) {
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    link->ops = ops;
    link->references = 1;
    link->fd = fd;
    pthread_mutex_init(&link->send_lock, NULL);
    pthread_mutex_init(&link->lock, NULL);

    section_lock(&all_links_lock);
    list_append(&all_links, &link->node);
    section_unlock(&all_links_lock);
    return link;
}

struct link *link_ref(struct link *link)
{
    if (link)
        link->references++;
    return link;
}

static void link_free(struct link *link)
{
    assert(link->watching == WATCHING_NOT);

    pthread_mutex_lock(&all_links_lock);
    list_remove(&link->node);
    pthread_mutex_unlock(&all_links_lock);

    if (link->ops->free)
        link->ops->free(link);
    if (link->fd >= 0)
        close(link->fd);
    buf_free(&link->output);
    free(link->watch.spare);
    map_free(&link->calls, NULL);
    pthread_mutex_destroy(&link->lock);
    pthread_mutex_destroy(&link->send_lock);
    free(link);
}

void link_unref(struct link *link)
{
    if (!link || --link->references > 0)
        return;

    struct section section = section_begin();
    link_free(link);
    section_end(section);
}

void links_abandon(void)
{
    if (pthread_mutex_trylock(&all_links_lock) != 0)
        return; /* the fork caught the list in mid-change */

    struct list_walk walk = LIST_WALK(&all_links, struct link, node);
    for (struct link *link; (link = list_walk_next(&walk));) {
        if (link->fd >= 0)
            close(link->fd);
        link->fd = -1;
    }
    pthread_mutex_unlock(&all_links_lock);
}

bool link_can(const struct link *link, enum link_ability ability)
{
    return link && link->ops->abilities & ability;
}

pmix_status_t link_check_entry(struct link *link, const struct kv_entry *entry)
{
    if (!link || !link->ops->check_entry)
        return PMIX_SUCCESS;
    return link->ops->check_entry(link, entry);
}

uint64_t link_generation(const struct link *link, const char *nspace)
{
    if (!link || !link->generations)
        return 0;

    const struct segment *page = link->generations;
    return page->id + *generation_of(page, nspace);
}

pmix_proc_t *link_server(struct link *link)
{
    return &link->server;
}

bool link_lost(struct link *link)
{
    section_lock(&link->lock);
    bool is_up = link_is_up_locked(link);
    section_unlock(&link->lock);
    return !is_up;
}

void link_break_locked(struct link *link)
{
    if (!link_is_up_locked(link))
        return;
    if (link->state == LINK_PARTING)
        link->state = LINK_ENDED;
    else
        link->state = LINK_LOST;

    if (link->fd >= 0)
        shutdown(link->fd, SHUT_RDWR); /* wakes whoever reads or writes */
    calls_fail_all_locked(link);
    reader_nudge_locked(link);
}

void link_expect_end(struct link *link)
{
    section_lock(&link->lock);
    if (link->state == LINK_OPEN)
        link->state = LINK_PARTING;
    else if (link->state == LINK_LOST)
        link->state = LINK_ENDED;
    section_unlock(&link->lock);
}

void link_close(struct link *link)
{
    if (!link)
        return;
    section_lock(&link->lock);
    link_break_locked(link);
    link->state = LINK_CLOSED;
    section_unlock(&link->lock);
    link_unref(link);
}
