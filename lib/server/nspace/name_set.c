/* The map owns the copies. */
#include "server/nspace/name_set.h"

#include <stdlib.h>
#include <string.h>

bool name_set_has(const struct name_set *names, const char *name)
{
    return map_get(&names->copies, name, strlen(name));
}

void name_set_add(struct name_set *names, const char *name)
{
    if (!name || name_set_has(names, name))
        return;

    char *copy = strdup(name);
    if (!copy || !map_put(&names->copies, copy, strlen(copy), copy)) {
        free(copy);
        names->error = PMIX_ERR_NOMEM;
    }
}

void name_set_free(struct name_set *names)
{
    map_free(&names->copies, free);
}
