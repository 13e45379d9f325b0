/* The library's one-line diagnoses. Each is one write, so that processes' lines do not mix. */
#include "base/diag.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int write_quietly(int fd, const char *bytes, size_t size)
{
    sigset_t broken_pipe, before;
    int error = 0;

    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    while (size > 0 && !error) {
        ssize_t written = write(fd, bytes, size);

        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    if (error == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void diag(const char *format, ...)
{
    char line[1024] = "uvpmix: ";
    size_t length = strlen(line);
    va_list args;

    va_start(args, format);
    vsnprintf(line + length, sizeof line - length, format, args);
    va_end(args);
    for (; line[length]; length++) {
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7f)
            line[length] = '?';
    }
    line[length++] = '\n';
    write_quietly(STDERR_FILENO, line, length);
}
