/* The operations of a link to an OpenPMIx server. */
#ifndef LINK_OPENPMIX_LINK_H
#define LINK_OPENPMIX_LINK_H

#include "link/link.h"
#include "openpmix/dialect.h"

struct openpmix_contact {
    struct openpmix_dialect dialect;
    pmix_proc_t self;
    pmix_proc_t server;
    const char *hostname; /* as the server calls this node */
};

/* Takes the connected socket, even if it fails. The first call must be CMD_HELLO, and end before
 * the next. NULL if memory is short. */
struct link *openpmix_link_open(int fd, const struct openpmix_contact *contact);
/* After a hello that has lost the connection: whether a line has given the cause. */
bool openpmix_link_has_told_failure(struct link *link);

#endif
