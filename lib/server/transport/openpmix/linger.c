#include "server/transport/openpmix/linger.h"

#include "base/limits.h"
#include "progress/progress.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct refused {
    struct list node;
    int fd;
    struct watch watch;
    struct timer deadline;
};

static struct list lingering; /* oldest first */
static size_t lingering_count;

static void hang_up(int fd)
{
    /* A child that the host has forked may still hold the descriptor. */
    shutdown(fd, SHUT_RDWR);
    close(fd);
}

static void refused_free(struct refused *refused)
{
    list_remove(&refused->node);
    lingering_count--;
    watch_stop(&refused->watch);
    timer_stop(&refused->deadline);
    hang_up(refused->fd);
    free(refused);
}

static void on_readable(struct watch *watch, int events)
{
    (void)events;
    refused_free(CONTAINER_OF(watch, struct refused, watch));
}

static void on_deadline(struct timer *timer)
{
    refused_free(CONTAINER_OF(timer, struct refused, deadline));
}

void linger_begin(int fd)
{
    struct refused *refused = calloc(1, sizeof *refused);

    if (!refused) {
        hang_up(fd);
        return;
    }
    if (lingering_count == LIMIT_UNAUTHENTICATED_PEERS)
        refused_free(LIST_POP_ITEM(&lingering, struct refused, node));
    refused->fd = fd;
    list_append(&lingering, &refused->node);
    lingering_count++;

    pmix_status_t status = watch_start(&refused->watch, fd, on_readable);
    if (status == PMIX_SUCCESS)
        status = timer_start(&refused->deadline, (uint64_t)LIMIT_HELLO_SECONDS * 1000, on_deadline);
    if (status != PMIX_SUCCESS)
        refused_free(refused);
}

void linger_stop(void)
{
    for (struct refused *refused; (refused = LIST_POP_ITEM(&lingering, struct refused, node));)
        refused_free(refused);
}
