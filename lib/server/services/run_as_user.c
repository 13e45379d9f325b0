/* One more thread, started at the first task, does them in turn. For a client of another user it
 * makes a child process that gives up the host's identity for good. A thread's own setfsuid would
 * not do: Slurm calls seteuid at any time, which resets it. */
#include "server/services/run_as_user.h"

#include "base/diag.h"
#include "base/limits.h"
#include "base/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 1 << 20,
    POLL_MS = 100,
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct list queue;
    bool running, stopping;
    pthread_t thread;
} runner = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

struct user_child {
    struct user_task *user_task;
    int pipe[2];
};

struct rights rights_of(const struct peer *peer)
{
    struct rights rights = {peer->uid, peer->gid, NULL, 0};

    if (peer->transport->list_groups)
        rights.groups = peer->transport->list_groups(peer, &rights.group_count);
    return rights;
}

void rights_free(struct rights *rights)
{
    free(rights->groups);
}

/* The real and saved ids count too, since the effective one of a root host may be on loan. A host
 * that is not root cannot change its groups, and a client of its user could ptrace it anyway. */
static bool are_own(const struct rights *rights)
{
    uid_t real, effective, saved;

    if (getresuid(&real, &effective, &saved) != 0)
        return false;
    if (real != rights->uid || effective != real || saved != real)
        return false;
    return real != 0 || getegid() == rights->gid;
}

/* Where these exist, the plain calls cut an id to 16 bits, and user 65536 would become root. */
#ifdef SYS_setresuid32
#define WIDE(call) SYS_##call##32
#else
#define WIDE(call) SYS_##call
#endif

/* Bare system calls: the C library's would try to reach the parent's threads. */
static bool become(const struct rights *rights)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(WIDE(setresuid), -1, 0, -1); /* back from a loan, if there is one */
    if (syscall(WIDE(setgroups), rights->group_count, rights->groups) != 0)
        return false;
    if (syscall(WIDE(setresgid), rights->gid, rights->gid, rights->gid) != 0)
        return false;
    if (syscall(WIDE(setresuid), rights->uid, rights->uid, rights->uid) != 0)
        return false;
    /* It has a copy of the host's memory, which the user must not read. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0)
        return false;
    return rights->uid == 0 || syscall(SYS_capset, &header, none) == 0;
}

/* The host's sockets and pipes must close when the host closes them. */
static void close_all_above(int kept)
{
    if (syscall(SYS_close_range, kept + 1, ~0U, 0) == 0)
        return;
    for (long fd = sysconf(_SC_OPEN_MAX); fd > kept; fd--)
        close((int)fd);
}

static int child_main(void *argument)
{
    const struct user_child *child = argument;
    struct user_task *user_task = child->user_task;

    if (dup2(child->pipe[1], 0) != 0)
        return EXIT_FAILURE;
    close_all_above(0);
    if (!become(&user_task->rights))
        return EXIT_FAILURE;
    user_task->work(user_task);
    if (user_task->result_size && write(0, user_task->result, user_task->result_size) < 0)
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

/* The child is the user's now, who may stop it. The pipe's end only says when to look: another
 * fork of the host's may hold it open. */
static bool await_child(pid_t pid, int pipe, uint64_t deadline)
{
    int status = 0;

    while (now_ms() < deadline) {
        int options = (int)(__WCLONE | WUNTRACED);

        if (poll(&(struct pollfd){.fd = pipe}, 1, POLL_MS) <= 0)
            options |= WNOHANG;

        pid_t changed = waitpid(pid, &status, options);
        if (changed < 0 && errno != EINTR)
            return false;
        if (changed == pid && WIFSTOPPED(status))
            break;
        if (changed == pid)
            return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
    }
    kill(pid, SIGKILL);
    while (waitpid(pid, NULL, (int)__WCLONE) < 0 && errno == EINTR)
        continue;
    return false;
}

static bool read_result(struct user_task *user_task, int pipe)
{
    ssize_t size = read(pipe, user_task->result, user_task->result_size);

    return size == (ssize_t)user_task->result_size;
}

/* With clone and no exit signal, the host's fork handlers do not run, it gets no SIGCHLD, and its
 * own wait() never sees the child. */
static bool work_in_child(struct user_task *user_task)
{
    struct user_child child = {.user_task = user_task};
    char *stack = malloc(STACK_BYTES);
    bool worked = false;

    if (stack && pipe2(child.pipe, O_CLOEXEC | O_NONBLOCK) == 0) {
        uint64_t deadline = now_ms() + LIMIT_RUN_AS_USER_SECONDS * 1000;
        pid_t pid = clone(child_main, stack + STACK_BYTES, 0, &child);

        close(child.pipe[1]);
        if (pid > 0 && await_child(pid, child.pipe[0], deadline))
            worked = read_result(user_task, child.pipe[0]);
        close(child.pipe[0]);
    }
    free(stack);
    return worked;
}

static void on_done(struct task *task)
{
    struct user_task *user_task = CONTAINER_OF(task, struct user_task, task);

    user_task->done(user_task);
}

/* Waits for one. NULL once the runner is to stop, and none is left. */
static struct user_task *next_user_task(void)
{
    pthread_mutex_lock(&runner.lock);
    while (list_empty(&runner.queue) && !runner.stopping)
        pthread_cond_wait(&runner.changed, &runner.lock);

    struct user_task *user_task = LIST_POP_ITEM(&runner.queue, struct user_task, task.node);
    pthread_mutex_unlock(&runner.lock);
    return user_task;
}

static void *runner_main(void *unused)
{
    for (struct user_task *user_task; (user_task = next_user_task());) {
        if (are_own(&user_task->rights)) {
            user_task->work(user_task);
            user_task->worked = true;
        } else {
            user_task->worked = work_in_child(user_task);
        }
        progress_post(&user_task->task, on_done);
    }
    return unused;
}

void user_tasks_finish(void)
{
    if (!runner.running)
        return;
    pthread_mutex_lock(&runner.lock);
    runner.stopping = true;
    pthread_cond_signal(&runner.changed);
    pthread_mutex_unlock(&runner.lock);
    pthread_join(runner.thread, NULL);
    runner.running = false;
    runner.stopping = false;
}

pmix_status_t user_task_start(struct user_task *user_task)
{
    if (!runner.running) {
        /* It inherits the progress thread's mask, which blocks every signal. */
        int error = pthread_create(&runner.thread, NULL, runner_main, NULL);

        if (error) {
            diag("cannot start a thread for a client's files: %s", strerror(error));
            return PMIX_ERR_OUT_OF_RESOURCE;
        }
        runner.running = true;
    }
    pthread_mutex_lock(&runner.lock);
    list_append(&runner.queue, &user_task->task.node);
    pthread_cond_signal(&runner.changed);
    pthread_mutex_unlock(&runner.lock);
    return PMIX_SUCCESS;
}
