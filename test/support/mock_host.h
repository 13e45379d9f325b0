/* A host that needs no other process: it grants every request inside the upcall, and touches
 * nothing. It also plays a second node, which has rank 1 of every job. That rank has put "far" as
 * "word". */
#ifndef SUPPORT_MOCK_HOST_H
#define SUPPORT_MOCK_HOST_H

#include <pmix_server.h>

extern const pmix_server_module_t mock_module;

/* Registers a job of two ranks, and rank 0 as a client of our own uid. */
pmix_status_t mock_register(const char *nspace);

#endif
