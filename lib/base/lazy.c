#include "base/lazy.h"

#include "base/diag.h"

#include <dlfcn.h>

void *lazy_resolve(struct lazy_library *library, const char *name, void *_Atomic *cached)
{
    void *handle = library->handle;

    /* It is never closed: objects of it may be in the program's hands. */
    if (!handle)
        library->handle = handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);

    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (symbol)
        *cached = symbol;
    else
        diag("cannot load %s: %s", library->soname, dlerror());
    return symbol;
}
