/* Whether a host's name means this machine. */
#ifndef PMIXRUN_PLACEMENT_HERE_H
#define PMIXRUN_PLACEMENT_HERE_H

#include <stdbool.h>

bool host_is_address(const char *name);
/* Judges by the name or the address alone. */
bool host_is_named_here(const char *name);
/* Also asks the resolver about a name, which may be slow. */
bool host_is_here(const char *name);

#endif
