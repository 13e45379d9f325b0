/* TCP on IPv4 loopback, for peers that know no Unix socket. Any local user can reach such a port,
 * and TCP carries no credentials, so ask loopback_peer_uid before believing a byte. */
#ifndef WIRE_LOOPBACK_H
#define WIRE_LOOPBACK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Each returns a close-on-exec descriptor above 2 with TCP_NODELAY set, or -1 and errno. */

/* Listens on 127.0.0.1, at a port that the kernel picks. The socket does not block, and those that
 * are accepted from it inherit TCP_NODELAY. */
int loopback_listen(uint16_t *port);
/* `address` is in host order, as INADDR_LOOPBACK is. One outside 127.0.0.0/8 gives EADDRNOTAVAIL.
 * The socket blocks. */
int loopback_connect(uint32_t address, uint16_t port);

/* Who made the socket at the other end, by the kernel's word. Otherwise false, and errno is:
 *
 *   ENOTCONN    the other end has closed or reset the connection
 *   ENOENT      it has vanished, or the kernel was built without INET_DIAG
 *   EOVERFLOW   our user namespace has no number for that user
 *   another     the kernel will not say, as under gVisor or a seccomp filter
 *
 * Until a server has accepted a connection, its end has no owner. So a client asks once it has
 * read the server's first bytes; before that, it can ask who owns the listening socket. */
bool loopback_peer_uid(int fd, uid_t *uid);
/* The same, and that socket's inode, as /proc shows it. */
bool loopback_peer_socket(int fd, uid_t *uid, ino_t *inode);
/* The owner of the socket that listens at the address which `fd` is connected to. */
bool loopback_listener_uid(int fd, uid_t *uid);

/* Acknowledges what has been read, at once. A peer without TCP_NODELAY would hold its next write
 * for 40 ms, so call this after each message that gets no prompt answer. */
void loopback_acknowledge(int fd);

#endif
