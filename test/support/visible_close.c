/* Linked into pmixrun under ThreadSanitizer. libuv closes descriptors by a bare system call, which
 * the sanitizer does not see, so it takes the next user of the number for a race with the last.
 * This turns that system call into close(), and passes all others on. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_ARGUMENTS = 6
};

static long (*real_syscall)(long number, ...);

__attribute__((constructor)) static void find_real_syscall(void)
{
    real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
}

long syscall(long number, ...)
{
    long args[MOST_ARGUMENTS];
    va_list list;

    va_start(list, number);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        args[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_close)
        return close((int)args[0]);
    if (!real_syscall)
        find_real_syscall(); /* another library's constructor came first */
    return real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
