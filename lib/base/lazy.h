/* Libraries that are loaded when they are first called. Many ranks need neither hwloc nor libuv,
 * and loading those, with what they load in turn, costs more than all of Init. It also means that a
 * program with an hwloc of its own keeps it.
 *
 * A function that is not forwarded this way is linked as usual, and brings its library in at once.
 */
#ifndef BASE_LAZY_H
#define BASE_LAZY_H

#include <stdatomic.h>
#include <stddef.h>

struct lazy_library {
    const char *soname;
    /* Optional: one of its functions. A program that exports this has a copy of its own, perhaps of
     * another layout, and the library is then kept from calling into that. It also bypasses the
     * program's malloc then, so this suits only a library whose memory nobody else frees. */
    const char *isolate_from;
    void *_Atomic handle;
};

/* NULL, with a diagnosis, if it cannot be had. A later call tries again. */
void *lazy_resolve(struct lazy_library *library, const char *name, void *_Atomic *cached);

static inline void *lazy_symbol(struct lazy_library *library, const char *name,
                                void *_Atomic *cached)
{
    void *symbol = atomic_load_explicit(cached, memory_order_acquire);

    return symbol ? symbol : lazy_resolve(library, name, cached);
}

/* Defines a function of the file's `library`, which gives `failure` if that cannot be loaded. */
#define LAZY(type, name, parameters, arguments, failure)                                           \
    type name parameters                                                                           \
    {                                                                                              \
        static void *_Atomic cached;                                                               \
        __typeof__(name) *real = (__typeof__(name) *)lazy_symbol(&library, #name, &cached);        \
                                                                                                   \
        return real ? real arguments : (type)(failure);                                            \
    }

#endif
