/* The host's part in a group. */
#ifndef PMIXRUN_HOST_GROUPS_H
#define PMIXRUN_HOST_GROUPS_H

#include "host/upcall.h"

void serve_group(const struct upcall *call);

#endif
