/* Starts one process. vfork copies no page tables, so a start costs the same however large
 * pmixrun has grown; posix_spawn and uv_spawn cannot bind the child or tie its life to ours. */
#include "job/process.h"

#include "cleanup/descendants.h"
#include "job/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct failure {
    const char *step;
    int error;
};

/* All that the child needs, made beforehand: it shares our memory and must not allocate. */
struct child {
    const struct process *process;
    cpu_set_t *cpus;
    size_t cpus_size;
    pid_t parent;
    int report_fd; /* or -1 */
    volatile struct failure reported;
};

static struct rlimit original_files, files;

/* Valgrind and the sanitizers make vfork a fork. So a child also reports through a pipe, until one
 * has shown that it shares our memory. */
static atomic_bool memory_is_shared;

void process_prepare(size_t descriptors)
{
    getrlimit(RLIMIT_NOFILE, &original_files);
    files = (struct rlimit){original_files.rlim_max, original_files.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &files) < 0)
        files = original_files;
    /* No job fits in so few, and libuv aborts if it runs out while it starts. */
    if (files.rlim_cur < SPARE_DESCRIPTORS)
        die(EXIT_FAILURE, "cannot run with %zu descriptors: raise ulimit -Hn",
            (size_t)files.rlim_cur);

    /* Once there are threads, each doubling of the kernel's descriptor table waits out an RCU
     * grace period of many milliseconds. Growing it now is free. */
    if (descriptors >= files.rlim_cur)
        descriptors = files.rlim_cur - 1;
    close_if_open(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, (int)descriptors));
}

size_t process_descriptor_limit(void)
{
    return files.rlim_cur;
}

/* Returns only on failure, with the step that failed. */
static const char *exec_child(const struct child *child)
{
    const struct process *process = child->process;

    descendants_mark();
    errno = ESRCH; /* if pmixrun has gone */
    if (setpgid(0, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != child->parent)
        return "start";
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (process->stdio[fd] >= 0 && dup2(process->stdio[fd], fd) < 0)
            return "connect";
    if (process->inherited_fd >= 0 && fcntl(process->inherited_fd, F_SETFD, 0) < 0)
        return "connect";
    if (process->wdir && chdir(process->wdir) < 0)
        return "enter the folder of";
    if (child->cpus && sched_setaffinity(0, child->cpus_size, child->cpus) < 0)
        return "bind";
    if (process->stop_on_exec && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        return "stop";
    setrlimit(RLIMIT_NOFILE, &original_files);
    signals_restore();
    execve(process->path, process->argv, process->env);
    return NULL;
}

static _Noreturn void run_child(struct child *child)
{
    memory_is_shared = true;

    struct failure failure = {.step = exec_child(child)};

    failure.error = errno;
    child->reported = failure;
    _exit(write(child->report_fd, &failure, sizeof(failure)) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

static __attribute__((noinline)) pid_t fork_child(struct child *child)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();

    if (pid == 0)
        run_child(child);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    return pid;
}

static void convert_cpus(struct child *child, hwloc_const_bitmap_t cpus)
{
    int count = hwloc_bitmap_last(cpus) + 1;

    child->cpus_size = CPU_ALLOC_SIZE(count);
    child->cpus = allocate(1, child->cpus_size);
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
        CPU_SET_S(cpu, child->cpus_size, child->cpus);
}

/* A traced child traps after exec. Leave it stopped and untraced, for a debugger to attach. */
static void leave_stopped(pid_t pid)
{
    siginfo_t info;

    if (waitid(P_PID, (id_t)pid, &info, WSTOPPED | WEXITED | WNOWAIT) == 0)
        ptrace(PTRACE_DETACH, pid, NULL, (long)SIGSTOP);
}

/* The child has exec'd or exited by now, unless vfork is a fork: then the pipe tells. */
static struct failure await_exec(const struct child *child, int report_fd)
{
    struct failure failure;

    if (!memory_is_shared && read(report_fd, &failure, sizeof(failure)) > 0)
        return failure;
    return child->reported;
}

void process_start(struct process *process)
{
    struct child child = {.process = process, .parent = getpid()};
    struct failure failure = {.step = "start"};
    int report[] = {-1, -1};

    if (!memory_is_shared && pipe2(report, O_CLOEXEC) < 0) {
        process->error = errno;
        process->step = failure.step;
        return;
    }
    child.report_fd = report[1];
    if (process->cpus)
        convert_cpus(&child, process->cpus);

    process->pid = fork_child(&child);
    if (process->pid < 0)
        failure.error = errno;
    close_if_open(report[1]);
    if (process->pid > 0) {
        failure = await_exec(&child, report[0]);
        if (failure.error)
            waitpid(process->pid, NULL, 0);
        else if (process->stop_on_exec)
            leave_stopped(process->pid);
    }
    close_if_open(report[0]);
    free(child.cpus);
    process->error = failure.error;
    process->step = failure.step;
}
