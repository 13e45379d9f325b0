/* signal and release, which the host must allow. */
#include "commands.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

#include <signal.h>

static int signal_named(const char *word)
{
    static const struct {
        const char *name;
        int number;
    } names[] = {
        {"HUP", SIGHUP},   {"INT", SIGINT},   {"QUIT", SIGQUIT},   {"ILL", SIGILL},
        {"TRAP", SIGTRAP}, {"ABRT", SIGABRT}, {"BUS", SIGBUS},     {"FPE", SIGFPE},
        {"KILL", SIGKILL}, {"USR1", SIGUSR1}, {"SEGV", SIGSEGV},   {"USR2", SIGUSR2},
        {"PIPE", SIGPIPE}, {"ALRM", SIGALRM}, {"TERM", SIGTERM},   {"CHLD", SIGCHLD},
        {"CONT", SIGCONT}, {"STOP", SIGSTOP}, {"TSTP", SIGTSTP},   {"URG", SIGURG},
        {"XCPU", SIGXCPU}, {"PROF", SIGPROF}, {"WINCH", SIGWINCH}, {"SYS", SIGSYS},
    };
    const char *name = word;

    if (strncasecmp(word, "SIG", strlen("SIG")) == 0)
        name += strlen("SIG");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i].name) == 0)
            return names[i].number;
    }
    return (int)parse_number(word, NSIG - 1);
}

/* The host may end with the job that it was asked to end, before its answer is out. */
static bool was_done(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_ERR_LOST_CONNECTION;
}

void run_signal(void)
{
    int number = signal_named(options.word);
    pmix_info_t order = {PMIX_JOB_CTRL_SIGNAL, PMIX_INFO_REQD, {PMIX_INT, .data.integer = number}};

    if (number < 0)
        quit(EXIT_USAGE, "\"%s\" is not a signal", options.word);

    const struct job *job = choose_one_job(false);
    pmix_proc_t ranks = chosen_ranks(job);
    pmix_status_t status = PMIx_Job_control(&ranks, 1, &order, 1, NULL, NULL);
    if (!was_done(status))
        complain("cannot signal %s: %s", job->name, PMIx_Error_string(status));
}

void run_release(void)
{
    const struct job *job = choose_one_job(false);
    pmix_proc_t ranks = chosen_ranks(job);
    pmix_info_t infos[] = {
        {PMIX_EVENT_CUSTOM_RANGE, .value = {PMIX_PROC, .data.proc = &ranks}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
    };
    pmix_status_t status = PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, NULL, PMIX_RANGE_CUSTOM, infos,
                                             COUNT_OF(infos), NULL, NULL);

    if (!was_done(status))
        complain("cannot release %s: %s", job->name, PMIx_Error_string(status));
}
