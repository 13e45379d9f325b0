/* Kills the ranks' descendants, and keeps their names so that the user learns what was cut short.
 */
#include "cleanup/leftovers.h"

#include "cleanup/descendants.h"
#include "io/sink.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAMED_AT_MOST = 8,
};

static struct descendant named[NAMED_AT_MOST];
static size_t named_count;
static bool more;

/* One that is slow to die is seen in several rounds. */
static void remember(const struct descendant *descendant)
{
    for (size_t i = 0; i < named_count; i++) {
        if (named[i].pid == descendant->pid)
            return;
    }
    if (named_count < NAMED_AT_MOST)
        named[named_count++] = *descendant;
    else
        more = true;
}

static void kill_one(const struct descendant *descendant, void *found)
{
    if (kill(descendant->pid, SIGKILL) < 0 || descendant->zombie)
        return;
    remember(descendant);
    *(bool *)found = true;
}

bool leftovers_kill(void)
{
    bool found = false;

    descendants_visit(kill_one, &found);
    return found;
}

void leftovers_report(void)
{
    if (named_count == 0)
        return;

    struct text list;
    FILE *out = text_open(&list);

    for (size_t i = 0; i < named_count; i++) {
        if (i > 0)
            fputs(", ", out);
        fprintf(out, "%s (pid %d)", named[i].name, (int)named[i].pid);
    }
    if (more)
        fputs(" and others", out);

    char *names = text_close(&list);
    say_at(VERBOSITY_NORMAL, "killed what the ranks had left running: %s", names);
    free(names);
}
