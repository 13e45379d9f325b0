/* The library's descriptors are close-on-exec, and above 2. */
#ifndef BASE_DESCRIPTOR_H
#define BASE_DESCRIPTOR_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Keeps errno, and returns -1. */
static inline int close_failed(int fd)
{
    int error = errno;

    close(fd);
    errno = error;
    return -1;
}

/* Moves a new descriptor out of 0 to 2, where the program's own output would reach it. */
static inline int descriptor_lift(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    int lifted = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close_failed(fd);
    return lifted;
}

#endif
