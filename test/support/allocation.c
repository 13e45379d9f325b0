/* The linker's --wrap sends calls of `name` to __wrap_name, and of __real_name to the original. */
#include "support/allocation.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static atomic_long remaining;
static atomic_bool failed;

void fail_allocation(long nth)
{
    failed = false;
    remaining = nth;
}

bool allocation_failed(void)
{
    remaining = 0;
    return failed;
}

static bool refused(void)
{
    if (remaining <= 0 || atomic_fetch_sub(&remaining, 1) != 1)
        return false;
    failed = true;
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return refused() ? (failure) : __real_##name arguments;                                    \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t size), (text, size))
WRAP(int, vasprintf, -1, (char **text, const char *format, va_list args), (text, format, args))
WRAP(int, __vasprintf_chk, -1, (char **text, int flag, const char *format, va_list args),
     (text, flag, format, args))

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int length = __wrap_vasprintf(text, format, args);
    va_end(args);
    return length;
}

int __wrap___asprintf_chk(char **text, int flag, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int length = __wrap___vasprintf_chk(text, flag, format, args);
    va_end(args);
    return length;
}
