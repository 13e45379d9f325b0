/* The program's complaints, its exit status and its end. */
#include "pmixctl.h"

#include "jobs.h"

#include <errno.h>
#include <stdarg.h>

static int exit_status;

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list args)
{
    char line[4096];

    vsnprintf(line, sizeof line, format, args);
    fputs("pmixctl: ", stderr);
    print_plain(stderr, line);
    fputc('\n', stderr);
}

void complain(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    say(format, args);
    va_end(args);
    exit_status = EXIT_FAILURE;
}

void finish(void)
{
    PMIx_tool_finalize();
    jobs_free();
    if (fflush(stdout) != 0 || ferror(stdout))
        complain("cannot write the output: %s", strerror(errno));
    exit(exit_status);
}

void quit(int status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    say(format, args);
    va_end(args);
    exit_status = status;
    finish();
}

void show_table(struct table *table)
{
    table_print(table, stdout);
    if (table->json)
        putchar('\n');
}
