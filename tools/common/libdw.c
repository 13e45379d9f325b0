/* Fills the table of libdw's functions. */
#include "libdw.h"

#include <dlfcn.h>

#define ROW_OF(name) {#name, (void **)&libdw.name},

struct libdw libdw;

bool libdw_load(void)
{
    static const struct {
        const char *name;
        void **function;
    } rows[] = {LIBDW_FUNCTIONS(ROW_OF)};
    void *library = dlopen("libdw.so.1", RTLD_LAZY);

    for (size_t i = 0; library && i < sizeof rows / sizeof *rows; i++) {
        *rows[i].function = dlsym(library, rows[i].name);
        if (!*rows[i].function)
            return false;
    }
    return library != NULL;
}
