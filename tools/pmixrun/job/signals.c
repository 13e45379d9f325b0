/* Signals to pmixrun. They are blocked and read from a descriptor, so no handler can run in a
 * child between vfork and exec. Ranks have process groups of their own, and so get a terminal's
 * signals once, from here. */
#include "job/signals.h"

#include "job/job.h"
#include "job/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <uv.h>

static sigset_t original_mask;
static uv_poll_t watcher;
static int signal_fd;
static bool interrupted;

static void act_on(int signal)
{
    switch (signal) {
    case SIGCHLD:
        supervisor_reap();
        break;
    case SIGINT:
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        interrupted |= signal == SIGINT;
        supervisor_interrupt(signal);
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
