/* PMI_PORT: a port on 127.0.0.1 for a rank that cannot keep an inherited descriptor. Each port
 * belongs to one rank, so what a program says of itself does not count. Any local user can connect,
 * so the kernel is asked who did, and a connection of another user is closed unread. */
#include "server/pmi/port.h"

#include "base/diag.h"
#include "wire/address.h"
#include "wire/loopback.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ACCEPT_PAUSE_MS = 100
};

static bool is_from_user(struct pmi_port *port, int fd, uid_t wanted)
{
    uid_t uid;

    if (loopback_peer_uid(fd, &uid))
        return uid == wanted || uid == 0;
    if (errno != ENOTCONN && !port->complained) {
        diag("no PMI for rank %u of %s: the kernel does not say who is at its port: %s",
             port->proc.rank, port->proc.nspace, strerror(errno));
        port->complained = true;
    }
    return false;
}

static void end_pause(struct timer *timer)
{
    struct pmi_port *port = CONTAINER_OF(timer, struct pmi_port, pause);

    watch_set(&port->watch, UV_READABLE);
}

static void on_ready(struct watch *watch, int events)
{
    struct pmi_port *port = CONTAINER_OF(watch, struct pmi_port, watch);
    int fd = descriptor_lift(accept4(port->fd, NULL, NULL, SOCK_CLOEXEC));

    (void)events;
    if (fd < 0) {
        /* Out of descriptors, the port stays readable, and the loop would spin. */
        if (errno != EAGAIN &&
            timer_start(&port->pause, ACCEPT_PAUSE_MS, end_pause) == PMIX_SUCCESS)
            watch_set(watch, 0);
        return;
    }

    const struct local_client *client = local_client_find(&port->proc);
    if (client && is_from_user(port, fd, client->uid))
        port->on_accept(client, fd);
    else
        close(fd);
}

struct pmi_port *pmi_port_open(const pmix_proc_t *proc, int listener, pmi_accept_fn *on_accept)
{
    struct pmi_port *port = calloc(1, sizeof *port);

    if (!port || watch_start(&port->watch, listener, on_ready) != PMIX_SUCCESS) {
        free(port);
        close(listener);
        return NULL;
    }
    port->proc = *proc;
    port->on_accept = on_accept;
    port->fd = listener;
    return port;
}

void pmi_port_close(struct pmi_port *port)
{
    if (!port)
        return;
    timer_stop(&port->pause);
    watch_stop(&port->watch);
    close(port->fd);
    free(port);
}
