/* The queries that only the host can answer. */
#ifndef PMIXRUN_HOST_QUERIES_H
#define PMIXRUN_HOST_QUERIES_H

#include "host/upcall.h"

void serve_query(const struct upcall *call);

#endif
