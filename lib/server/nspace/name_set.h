/* A set of names, each held once as a copy. It remembers its first error. */
#ifndef SERVER_NSPACE_NAME_SET_H
#define SERVER_NSPACE_NAME_SET_H

#include "base/map.h"

#include <pmix_common.h>

/* All zeros is empty. */
struct name_set {
    struct map copies; /* each is its own key and value */
    pmix_status_t error;
};

bool name_set_has(const struct name_set *names, const char *name);
/* Passes over NULL. */
void name_set_add(struct name_set *names, const char *name);
void name_set_free(struct name_set *names);

#endif
