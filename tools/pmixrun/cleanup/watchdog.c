/* Leaves no process and no file behind. The watchdog is a small process that sleeps on a pipe from
 * pmixrun. If the pipe closes, pmixrun has died, and the watchdog kills what the ranks started and
 * removes the folders that it was told of.
 *
 * Descendants may leave their process group, their session and their environment, and without
 * privileges there is no cgroup to hold them. So each rank carries a mark that all of them inherit:
 * a random number as the soft RLIMIT_LOCKS, a limit that Linux has not enforced since 2.4. */
#include "cleanup/watchdog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SWEEP_PAUSE_MICROSECONDS = 2000,
    SWEEP_ROUNDS = 1000, /* a process that is stuck in the kernel is not waited for */
    OPEN_FOLDERS = 16,
};

static struct rlimit mark;
static pid_t watchdog;
static int to_watchdog = -1;

/* A rank may leave a folder that its owner cannot empty. Opening it up calls for another walk. */
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    struct stat opened;

    (void)where;
    return remove(path) < 0 && (kind == FTW_DP || kind == FTW_DNR) &&
           (status->st_mode & S_IRWXU) != S_IRWXU && chmod(path, S_IRWXU) == 0 &&
           lstat(path, &opened) == 0 && opened.st_mode != status->st_mode;
}

void remove_tree(const char *path)
{
    if (rmdir(path) == 0 || errno == ENOENT)
        return;
    while (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) > 0)
        continue;
}

void watchdog_mark(void)
{
    setrlimit(RLIMIT_LOCKS, &mark);
}

static bool is_running(pid_t pid)
{
    char text[128];

    snprintf(text, sizeof(text), "/proc/%d/stat", (int)pid);

    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

    close_if_open(fd);
    text[size > 0 ? size : 0] = '\0';

    const char *name_end = strrchr(text, ')');

    return name_end && strncmp(name_end, ") Z", 3) != 0;
}

/* Returns whether any was still running, and so may have forked meanwhile. */
static bool sweep(void)
{
    DIR *processes = opendir("/proc");
    bool found = false;

    if (!processes)
        return false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct rlimit limit;

        if (pid > 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 &&
            limit.rlim_cur == mark.rlim_cur) {
            found |= is_running(pid);
            kill(pid, SIGKILL);
        }
    }
    closedir(processes);
    return found;
}

void watchdog_kill_marked(void)
{
    for (int round = 0; round < SWEEP_ROUNDS && sweep(); round++)
        usleep(SWEEP_PAUSE_MICROSECONDS);
}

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
    struct rlimit limit;

    setsid();
    if (getrlimit(RLIMIT_LOCKS, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_LOCKS, &limit);
    }
    dup2(from_pmixrun, STDIN_FILENO);
    close(to_watchdog);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
}

static void keep_watch(void)
{
    struct buffer paths = {0};
    char bytes[4096];

    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof(bytes))) != 0;)
        if (size > 0)
            buffer_append(&paths, bytes, (size_t)size);
    watchdog_kill_marked();
    /* A path that was cut short has no NUL, and names something else. */
    for (size_t at = 0; at < paths.size && memchr(paths.bytes + at, '\0', paths.size - at);
         at += strlen(paths.bytes + at) + 1)
        remove_tree(paths.bytes + at);
    buffer_free(&paths);
}

void watchdog_start(char **argv, uint64_t unique, void (*last_duty)(void))
{
    int ends[2];

    /* Far above any real limit, and below RLIM_INFINITY. */
    mark = (struct rlimit){(RLIM_INFINITY / 4 + 1) | (unique & RLIM_INFINITY / 4), RLIM_INFINITY};
    if (pipe2(ends, O_CLOEXEC) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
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
