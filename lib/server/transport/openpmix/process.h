/* Which process is at the other end of a TCP connection. The kernel names only the socket's inode,
 * so this looks in /proc for who has that open. */
#ifndef SERVER_TRANSPORT_OPENPMIX_PROCESS_H
#define SERVER_TRANSPORT_OPENPMIX_PROCESS_H

#include "base/buf.h"

#include <sys/types.h>

struct socket_holder {
    pid_t pid;
    gid_t gid;
    struct buf groups; /* of gid_t; the caller frees it */
};

/* False, with the holder untouched, unless a process of that user is seen to have the socket. One
 * in an outer pid namespace, or one that may not be traced, is not. */
bool socket_holder_find(ino_t inode, uid_t uid, struct socket_holder *holder);

#endif
