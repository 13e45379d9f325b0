/* To a debugger Ctrl-C means "stop the program and show a prompt". A debugger is known by its name,
 * since one that waits at its first prompt traces nothing. It must be in a rank's process group:
 * one that has a terminal of its own, as in `xterm -e gdb`, gets its Ctrl-C from there. */
#include "job/debugger.h"

#include "cleanup/descendants.h"
#include "job/job.h"

#include <signal.h>
#include <string.h>

static bool is_debugger(const char *name)
{
    /* Variants add to these, as in gdb-oneapi and lldb-14. */
    static const char *const debuggers[] = {"gdb", "lldb", "cuda-gdb", "rocgdb"};

    for (size_t i = 0; i < COUNT_OF(debuggers); i++) {
        size_t length = strlen(debuggers[i]);

        if (strncmp(name, debuggers[i], length) != 0)
            continue;
        if (name[length] == '\0' || name[length] == '-')
            return true;
    }
    return false;
}

/* Only the debugger gets the signal. A script around it would die, and take the rank along. */
static void interrupt_if_debugger(const struct descendant *descendant, void *found)
{
    if (descendant->zombie || !is_debugger(descendant->name))
        return;
    if (rank_with_pid(descendant->group) && kill(descendant->pid, SIGINT) == 0)
        *(bool *)found = true;
}

bool debuggers_interrupt(void)
{
    bool found = false;

    descendants_visit(interrupt_if_debugger, &found);
    return found;
}
