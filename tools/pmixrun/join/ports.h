/* Open MPI's ports, between pmixruns. */
#ifndef PMIXRUN_JOIN_PORTS_H
#define PMIXRUN_JOIN_PORTS_H

#include "host/upcall.h"
#include "join/rpc.h"

bool is_port_key(const char *key);
/* Each returns whether it has taken over the call. */
bool ports_forward_publish(const struct upcall *call);
bool ports_take_lookup(const struct upcall *call);

void on_port_publish(struct rpc_request *request);
void on_port_lookup(struct rpc_request *request);

#endif
