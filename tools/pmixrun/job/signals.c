/* Signals to pmixrun. They are blocked and read from a descriptor, so no handler can run in a
 * child between vfork and exec. Ranks have process groups of their own, and so get a terminal's
 * signals once, from here. */
#include "job/signals.h"

#include "io/sink.h"
#include "job/debugger.h"
#include "job/job.h"
#include "job/loop.h"
#include "job/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <uv.h>

enum {
    DOUBLE_CTRL_C_MILLISECONDS = 1000,
};

static sigset_t original_mask;
static uv_poll_t watcher;
static int signal_fd;
static bool interrupted;

/* It is for a debugger if a rank has one, unless it comes twice in a row. */
static void on_ctrl_c(void)
{
    static uint64_t debugged_at;
    uint64_t now = uv_now(uv_default_loop());
    bool doubled = debugged_at && now - debugged_at < DOUBLE_CTRL_C_MILLISECONDS;

    if (doubled || supervisor_ending() || !debuggers_interrupt()) {
        interrupted = true;
        loop_interrupt(SIGINT);
        return;
    }
    if (!debugged_at)
        say_at(VERBOSITY_NORMAL, "interrupted the debugger; Ctrl-C twice in a second ends the job");
    debugged_at = now;
}

static void act_on(int signal)
{
    switch (signal) {
    case SIGCHLD:
        loop_reap();
        break;
    case SIGINT:
        on_ctrl_c();
        break;
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        loop_interrupt(signal);
        break;
    case SIGTSTP:
        jobs_signal(SIGTSTP);
        raise(SIGSTOP);
        break;
    default:
        jobs_signal(signal);
    }
}

static void on_readable(uv_poll_t *handle, int status, int events)
{
    struct signalfd_siginfo info;

    (void)handle;
    (void)status;
    (void)events;
    while (read(signal_fd, &info, sizeof(info)) == sizeof(info))
        act_on((int)info.ssi_signo);
}

void signals_start(void)
{
    static const int wanted[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                 SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT};
    uv_loop_t *loop = uv_default_loop();
    sigset_t set;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        struct sigaction action;

        /* What nohup or a shell has ignored stays ignored. */
        if (sigaction(wanted[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, wanted[i]);
    }
    signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!loop || signal_fd < 0 || uv_poll_init(loop, &watcher, signal_fd) < 0)
        die(EXIT_FAILURE, "cannot watch for signals: %s", strerror(errno));
    uv_poll_start(&watcher, UV_READABLE, on_readable);

    /* With these blocked, read() and write() fail instead. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigaddset(&set, SIGTTIN);
    sigprocmask(SIG_BLOCK, &set, &original_mask);
}

void signals_restore(void)
{
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

void signals_finish(void)
{
    sigset_t set;

    if (!interrupted)
        return;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    raise(SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}
