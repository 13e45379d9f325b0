/* Descendants may leave their process group, their session and their environment, and without
 * privileges there is no cgroup to hold them. So each rank carries a mark that all of them inherit:
 * a random number as the soft RLIMIT_LOCKS, a limit that Linux has not enforced since 2.4. */
#include "cleanup/descendants.h"

#include "util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static struct rlimit mark;

void descendants_init(uint64_t unique)
{
    const rlim_t quarter = RLIM_INFINITY / 4;

    /* Far above any real limit, and below RLIM_INFINITY. */
    mark.rlim_cur = (quarter + 1) | (unique & quarter);
    mark.rlim_max = RLIM_INFINITY;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        die(EXIT_FAILURE, "cannot adopt the ranks' orphans: %s", strerror(errno));
}

void descendants_mark(void)
{
    setrlimit(RLIMIT_LOCKS, &mark);
}

void descendants_unmark(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_LOCKS, &limit) < 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_LOCKS, &limit);
}

static bool is_marked(pid_t pid)
{
    struct rlimit limit;

    return prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur == mark.rlim_cur;
}

/* The file starts "PID (NAME) STATE", and the name may hold parentheses itself. */
static struct descendant describe(pid_t pid)
{
    struct descendant descendant = {.pid = pid, .group = getpgid(pid), .zombie = true};
    char path[32];
    char text[128] = "";

    snprintf(path, sizeof(path), "/proc/%d/stat", (int)pid);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return descendant;

    ssize_t size = read(fd, text, sizeof(text) - 1);
    close(fd);

    const char *start = strchr(text, '(');
    const char *end = strrchr(text, ')');
    if (size <= 0 || !start || !end)
        return descendant;
    snprintf(descendant.name, sizeof(descendant.name), "%.*s", (int)(end - start - 1), start + 1);
    descendant.zombie = strncmp(end, ") Z", 3) == 0;
    return descendant;
}

void descendants_visit(descendant_fn *visit, void *context)
{
    DIR *processes = opendir("/proc");

    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        if (pid <= 0 || !is_marked(pid))
            continue;

        struct descendant descendant = describe(pid);
        visit(&descendant, context);
    }
    closedir(processes);
}
