/* Preloaded, it gives a launcher 16 CPUs to bind to, whatever the machine has. Nothing is bound:
 * the CPUs that a process was to get are written to the file $BINDINGS/PID. It allocates nothing,
 * since it may run between vfork and exec. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CPUS = 16
};

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    (void)pid;
    CPU_ZERO_S(size, set);
    for (int cpu = 0; cpu < CPUS; cpu++)
        CPU_SET_S(cpu, size, set);
    return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set)
{
    char path[4096];
    char picture[CPUS + 1];

    for (int cpu = 0; cpu < CPUS; cpu++)
        picture[cpu] = CPU_ISSET_S(cpu, size, set) ? 'B' : '.';
    picture[CPUS] = '\n';
    snprintf(path, sizeof(path), "%s/%d", getenv("BINDINGS"), pid ? pid : getpid());

    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ssize_t written = write(fd, picture, sizeof(picture));

    close(fd);
    return written < 0 ? -1 : 0;
}
