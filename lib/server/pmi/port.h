/* A loopback port on which one rank's programs reach PMI. */
#ifndef SERVER_PMI_PORT_H
#define SERVER_PMI_PORT_H

#include "server/core/job.h"
#include "server/transport/acceptor.h"

/* Consumes the descriptor, a connection from the rank's user or from root. */
typedef void pmi_accept_fn(const struct local_client *client, int fd);

struct pmi_port {
    pmix_proc_t proc;

    /* The rest is port.c's. */
    pmi_accept_fn *on_accept;
    struct acceptor acceptor;
    bool complained;
};

/* Consumes `listener`, which loopback_listen has made. NULL if memory is short. */
struct pmi_port *pmi_port_open(const pmix_proc_t *proc, int listener, pmi_accept_fn *on_accept);
/* Takes NULL. Connections that it has handed on stay open. */
void pmi_port_close(struct pmi_port *port);

#endif
