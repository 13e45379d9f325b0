/* Names that other pmixruns have published. */
#ifndef PMIXRUN_JOIN_SHARED_NAMES_H
#define PMIXRUN_JOIN_SHARED_NAMES_H

#include "host/upcall.h"
#include "join/rpc.h"

void shared_names_init(bool share);
/* Starts a lookup whose directives have been checked, with help from others if it needs any. */
void shared_names_look_up(const struct upcall *call);
void on_find_names(struct rpc_request *request);

#endif
