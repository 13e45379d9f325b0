/* Loading a library, and finding a function in it, at the first call. */
#include "base/lazy.h"

#include "base/diag.h"

#include <dlfcn.h>

/* RTLD_NOW, so that a copy which the program loads later captures no call either. */
static void *load(const struct lazy_library *library)
{
    if (!library->isolate_from)
        return dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!dlsym(RTLD_DEFAULT, library->isolate_from))
        return dlopen(library->soname, RTLD_NOW | RTLD_LOCAL);
    /* The same as dlopen, which in a program with a sanitizer aborts at this flag. */
    return dlmopen(LM_ID_BASE, library->soname, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
}

void *lazy_resolve(struct lazy_library *library, const char *name, void *_Atomic *cached)
{
    void *handle = library->handle;

    /* It is never closed: objects of it may be in the program's hands. */
    if (!handle) {
        handle = load(library);
        library->handle = handle;
    }

    void *symbol = NULL;
    if (handle)
        symbol = dlsym(handle, name);
    if (symbol)
        *cached = symbol;
    else
        diag("cannot load %s: %s", library->soname, dlerror());
    return symbol;
}
