/* Prints the table of options: for people as --help, and for programs as --list-options. The
 * completion reads the latter, and reference.py writes the manuals' lists from it. */
#include "cli/help.h"

#include "cli/parameters.h"
#include "cli/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 30
};

static _Noreturn void exit_after_printing(void)
{
    if (fflush(stdout) != 0)
        die(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
    exit(EXIT_SUCCESS);
}

static void print_help_line(const struct option_row *row)
{
    int width = printf("  ");

    for (const char *c = row->names; *c; c++)
        width += *c == ' ' ? printf(", ") : printf("%c", *c);
    if (row->values)
        width += printf(" %s", row->values);
    if (width >= HELP_COLUMN - 1)
        printf("\n%*s%s\n", HELP_COLUMN, "", row->help);
    else
        printf("%*s%s\n", HELP_COLUMN - width, "", row->help);
}

void on_help(struct parser *parser)
{
    (void)parser;
    puts("Usage: pmixrun [OPTION...] PROGRAM [ARG...] [: [OPTION...] PROGRAM [ARG...]]...\n"
         "Runs a PMIx, PMI-1 or PMI-2 job, such as an MPI program, on this machine.");
    for (const struct option_group *group = option_groups; group->rows; group++) {
        if (!group->in_help)
            continue;
        printf("\n%s:\n", group->title);
        for (size_t i = 0; i < group->count; i++)
            print_help_line(&group->rows[i]);
    }
    puts("\nOther launchers' options are understood too: see --list-options.");
    exit_after_printing();
}

/* "--map-by ppr:%s:node" is shown with the name of the value. */
static void print_meaning(const struct option_row *row)
{
    const char *hole = strstr(row->means, "%s");

    if (hole)
        printf("%.*s%s%s", (int)(hole - row->means), row->means, row->values, hole + 2);
    else
        fputs(row->means, stdout);
}

void on_list_options(struct parser *parser)
{
    (void)parser;
    for (const struct option_group *group = option_groups; group->rows; group++) {
        for (const struct option_row *row = group->rows; row < group->rows + group->count; row++) {
            printf("%s\t%s\t%s\t%s\t", group->title, row->names, row->values ? row->values : "",
                   row->from);
            if (row->help)
                fputs(row->help, stdout);
            else if (row->instead)
                fputs(row->instead, stdout);
            else if (row->means)
                print_meaning(row);
            putchar('\n');
        }
    }
    parameters_list();
    exit_after_printing();
}

void on_version(struct parser *parser)
{
    (void)parser;
    printf("pmixrun %s\n%s\n", UVPMIX_VERSION, PMIx_Get_version());
    exit_after_printing();
}
