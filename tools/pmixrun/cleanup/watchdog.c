/* The watchdog is a small process that sleeps on a pipe from pmixrun. If the pipe closes, pmixrun
 * has died, and the watchdog kills what the ranks started and removes the folders that it was told
 * of. */
#include "cleanup/watchdog.h"

#include "cleanup/descendants.h"
#include "cleanup/files.h"
#include "cleanup/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KILL_PAUSE_MICROSECONDS = 2000,
    KILL_ROUNDS = 1000, /* a process that is stuck in the kernel is not waited for */
};

static pid_t watchdog;
static int to_watchdog = -1;

/* Users end a job with pkill, by pmixrun's name or by a word of its command line. The kernel shows
 * that line from main's arguments, which lie end to end. */
static void take_own_name(char **argv)
{
    static const char name[] = "uvpmix-watchdog";
    size_t size = strlen(argv[0]) + 1;

    for (char **word = argv + 1; *word && *word == argv[0] + size; word++)
        size += strlen(*word) + 1;
    memset(argv[0], 0, size);
    snprintf(argv[0], size, "%s", name);
    prctl(PR_SET_NAME, name);
}

/* Steps out of reach of whatever kills pmixrun: its process group, and the mark of a
 * pmixrun further out. Holding pmixrun's descriptors would keep their readers waiting. */
static void detach(int from_pmixrun)
{
    setsid();
    descendants_unmark();
    dup2(from_pmixrun, STDIN_FILENO);
    close(to_watchdog);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
}

/* Each path ends with a NUL. Returns when pmixrun has died. */
static struct buffer read_paths(void)
{
    struct buffer paths = {0};
    char bytes[4096];

    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof(bytes))) != 0;) {
        if (size > 0)
            buffer_append(&paths, bytes, (size_t)size);
    }
    return paths;
}

static void keep_watch(void)
{
    struct buffer paths = read_paths();

    for (int round = 0; round < KILL_ROUNDS && leftovers_kill(); round++)
        usleep(KILL_PAUSE_MICROSECONDS);
    /* A path that was cut short names something else. */
    while (paths.size > 0 && paths.bytes[paths.size - 1] != '\0')
        paths.size--;
    for (size_t at = 0; at < paths.size; at += strlen(paths.bytes + at) + 1)
        remove_tree(paths.bytes + at);
    buffer_free(&paths);
}

void watchdog_start(char **argv, void (*last_duty)(void))
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        die(EXIT_FAILURE, "cannot start the watchdog: %s", strerror(errno));
    to_watchdog = ends[1];

    /* A fork whose child raises no SIGCHLD. wait() passes over such a child, so that ECHILD tells
     * pmixrun at no cost that the ranks have left nobody behind. */
    watchdog = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (watchdog < 0)
        die(EXIT_FAILURE, "cannot start the watchdog: %s", strerror(errno));
    if (watchdog == 0) {
        take_own_name(argv);
        detach(ends[0]);
        keep_watch();
        last_duty();
        _exit(EXIT_SUCCESS);
    }
    close(ends[0]);
}

void watchdog_guard(const char *folder)
{
    if (write(to_watchdog, folder, strlen(folder) + 1) < 0)
        die(EXIT_FAILURE, "cannot reach the watchdog: %s", strerror(errno));
}

void watchdog_dismiss(void)
{
    kill(watchdog, SIGKILL);
    waitpid(watchdog, NULL, __WALL);
    close(to_watchdog);
}
