/* The transport of our own clients and tools: frames (wire/conn.h) on a Unix socket. */
#ifndef SERVER_TRANSPORT_NATIVE_NATIVE_H
#define SERVER_TRANSPORT_NATIVE_NATIVE_H

#include "server/transport/acceptor.h"

/* Consumes a socket that was accepted, and serves it. */
void native_peer_open(int fd);
refuse_fn native_refuse;

#endif
