/* PMI_PORT: a port on 127.0.0.1 for a rank that cannot keep an inherited descriptor. Each port
 * belongs to one rank, so what a program says of itself does not count. Any local user can connect,
 * so the kernel is asked who did, and a connection of another user is closed unread. */
#include "server/pmi/port.h"

#include "base/diag.h"
#include "wire/loopback.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void on_accepted(struct acceptor *acceptor, int fd)
{
    struct pmi_port *port = CONTAINER_OF(acceptor, struct pmi_port, acceptor);
    const struct local_client *client = local_client_find(&port->proc);

    if (client && is_from_user(port, fd, client->uid))
        port->on_accept(client, fd);
    else
        close(fd);
}

struct pmi_port *pmi_port_open(const pmix_proc_t *proc, int listener, pmi_accept_fn *on_accept)
{
    struct pmi_port *port = calloc(1, sizeof *port);

    if (!port) {
        close(listener);
        return NULL;
    }
    port->proc = *proc;
    port->on_accept = on_accept;
    port->acceptor.accepted = on_accepted;
    if (acceptor_start(&port->acceptor, listener) != PMIX_SUCCESS) {
        free(port);
        return NULL;
    }
    return port;
}

void pmi_port_close(struct pmi_port *port)
{
    if (!port)
        return;
    acceptor_stop(&port->acceptor);
    free(port);
}
