/* The link to a server of ours in another process: native frames on a Unix socket. */
#ifndef LINK_NATIVE_NATIVE_H
#define LINK_NATIVE_NATIVE_H

#include "link/link.h"

/* Takes the connected socket, even if it fails. NULL if memory is short. */
struct link *native_open(int fd);

#endif
