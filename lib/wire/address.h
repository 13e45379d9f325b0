/* Where a server listens. An address is the path of a socket file, of any length, or "@" and an
 * abstract name. The calls take no lock and allocate nothing, so a forked child may use them. */
#ifndef WIRE_ADDRESS_H
#define WIRE_ADDRESS_H

#include "base/descriptor.h"

#include <pmix_common.h>
#include <sys/socket.h>

/* Each returns a close-on-exec descriptor above 2, or -1 and errno. */
int address_connect(const char *address);
/* A path is taken relative to the open `folder`. The socket does not block. */
int address_listen(int folder, const char *address);

/* Whether something listens there, and who. It never waits. False and errno if not. */
bool address_probe(const char *address, struct ucred *owner);

/* The status that fits a system call's failure. */
pmix_status_t status_of_errno(int error);

#endif
