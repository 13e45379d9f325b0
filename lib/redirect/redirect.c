/* libuvpmix-redirect.so: named in LD_AUDIT, it makes a program load the libpmix.so.2 that lies
 * beside it, in place of the one that an RPATH or an absolute path leads to. See rtld-audit(7).
 *
 * Every process that inherits the variable loads this module, into a namespace of its own. So it
 * uses no C library, which would be loaded a second time. */
#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>

static const char module_name[] = "libuvpmix-redirect.so";
static const char library_name[] = "libpmix.so.2";

/* Empty while nothing is to be redirected. */
static char library_path[PATH_MAX];

/* What follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if (*text != *prefix)
            return NULL;
    }
    return text;
}

/* The last part of a path that ends at `end` or at the string's end. */
static const char *file_name(const char *path, char end)
{
    const char *name = path;

    for (; *path && *path != end; path++) {
        if (*path == '/')
            name = path + 1;
    }
    return name;
}

static void set_library_path(const char *folder, size_t length)
{
    if (length == 0 || length + sizeof library_name > sizeof library_path)
        return;
    for (size_t i = 0; i < length + sizeof library_name; i++)
        library_path[i] = i < length ? folder[i] : library_name[i - length];
}

static void find_own_entry(const char *list)
{
    while (*list && !library_path[0]) {
        const char *name = file_name(list, ':'), *rest = after(name, module_name);

        if (rest && (*rest == ':' || *rest == '\0'))
            set_library_path(list, (size_t)(name - list));
        while (*list && *list++ != ':')
            continue;
    }
}

/* glibc passes a constructor the arguments of main. */
__attribute__((constructor)) static void find_own_folder(int argc, char **argv, char **env)
{
    (void)argc, (void)argv;
    for (; env && *env; env++) {
        const char *list = after(*env, "LD_AUDIT=");

        if (list)
            find_own_entry(list);
    }
}

unsigned int la_version(unsigned int version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

static bool is_libpmix(const char *name)
{
    const char *rest = after(name, "libpmix.so");

    if (rest && *rest)
        rest = after(rest, ".2");
    return rest && !*rest;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    if (flag != LA_SER_ORIG)
        return (char *)name;
    /* Open MPI 5's launcher is built on OpenPMIx's internals, and brings its own server. */
    if (after(file_name(name, '\0'), "libprrte.so"))
        library_path[0] = '\0';
    /* Paths count too, since that is how Slurm's plugin opens the library. */
    return library_path[0] && is_libpmix(file_name(name, '\0')) ? library_path : (char *)name;
}
