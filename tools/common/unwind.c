/* Processes are stopped by PTRACE_INTERRUPT, which sends no signal, so neither they nor their
 * parents hear of it. All are asked before any is awaited: ranks that spin would otherwise keep
 * each other off the processors. Nothing here calls wait, since pmixrun is their parent too. */
#include "unwind.h"

#include "libdw.h"
#include "symbols.h"
#include "text.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
    DEEPEST = 256,
    STOP_TIMEOUT_MS = 5000, /* for all of them together */
};

struct tracee {
    struct backtrace *trace;
    bool stopped;
    int signal; /* which it was about to get, and must still */
    Dwarf_Addr addresses[DEEPEST];
    size_t depth;
};

struct tracees {
    struct tracee *items;
    size_t count;
};

static void interrupt(struct backtrace *trace)
{
    if (ptrace(PTRACE_SEIZE, trace->pid, NULL, NULL) == 0 &&
        ptrace(PTRACE_INTERRUPT, trace->pid, NULL, NULL) == 0)
        return;
    if (errno == ESRCH)
        trace->problem = "the process has ended";
    else
        trace->problem = "the kernel forbids tracing it: it has a debugger or other rights, or "
                         "kernel.yama.ptrace_scope is not 0";
}

static void await_stop(struct tracee *tracee, int *ms_left)
{
    siginfo_t cause;

    while (ptrace(PTRACE_GETSIGINFO, tracee->trace->pid, NULL, &cause) != 0) {
        if (*ms_left == 0) {
            tracee->trace->problem = "it does not stop: it is ending, or waits inside the kernel";
            return;
        }
        --*ms_left;
        usleep(1000);
    }
    tracee->stopped = true;
    if (cause.si_code >> 8 != PTRACE_EVENT_STOP)
        tracee->signal = cause.si_signo;
}

static int note_frame(Dwfl_Frame *frame, void *argument)
{
    struct tracee *tracee = argument;
    Dwarf_Addr address;
    bool is_current;

    if (tracee->depth == DEEPEST || !libdw.dwfl_frame_pc(frame, &address, &is_current))
        return DWARF_CB_ABORT;
    if (!is_current)
        address--; /* a return address belongs to whatever follows the call */
    tracee->addresses[tracee->depth++] = address;
    return DWARF_CB_OK;
}

static void read_stack(struct tracee *tracee)
{
    const Dwfl_Callbacks callbacks = {.find_elf = libdw.dwfl_linux_proc_find_elf,
                                      .find_debuginfo = libdw.dwfl_standard_find_debuginfo};
    struct backtrace *trace = tracee->trace;
    Dwfl *process = must(libdw.dwfl_begin(&callbacks));

    /* The walk often ends with an error at the outermost frame, so only the frames count. */
    if (libdw.dwfl_linux_proc_report(process, trace->pid) == 0 &&
        libdw.dwfl_report_end(process, NULL, NULL) == 0 &&
        libdw.dwfl_linux_proc_attach(process, trace->pid, true) == 0)
        libdw.dwfl_getthread_frames(process, trace->pid, note_frame, tracee);
    for (size_t i = 0; i < tracee->depth; i++)
        symbols_add_sites(process, tracee->addresses[i], trace);
    if (tracee->depth == 0)
        trace->problem = "its stack cannot be read";
    libdw.dwfl_end(process);
}

static void resume(const struct tracee *tracee)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ptrace takes the number there */
    ptrace(PTRACE_DETACH, tracee->trace->pid, NULL, (void *)(intptr_t)tracee->signal);
}

static void *trace_all(void *argument)
{
    const struct tracees *all = argument;
    int ms_left = STOP_TIMEOUT_MS;

    for (size_t i = 0; i < all->count; i++)
        interrupt(all->items[i].trace);
    for (size_t i = 0; i < all->count; i++) {
        if (!all->items[i].trace->problem)
            await_stop(&all->items[i], &ms_left);
    }
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].stopped)
            read_stack(&all->items[i]);
    }
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].stopped)
            resume(&all->items[i]);
    }
    return NULL;
}

/* In a thread of its own, whose end lets go of a process that never stopped. */
void unwind_all(struct backtrace *processes, size_t count)
{
    struct tracees all = {must(calloc(count + 1, sizeof *all.items)), count};
    const char *problem = NULL;
    pthread_t tracer;

    for (size_t i = 0; i < count; i++)
        all.items[i].trace = &processes[i];
    if (!libdw_load())
        problem = "elfutils' libdw.so.1 cannot be loaded";
    else if (pthread_create(&tracer, NULL, trace_all, &all) != 0)
        problem = "there is no thread to trace it with";
    else
        pthread_join(tracer, NULL);
    for (size_t i = 0; problem && i < count; i++)
        processes[i].problem = problem;
    free(all.items);
}
