/* The table of commands, and choosing and running one. */
#include "commands.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

#include <getopt.h>

static const struct command {
    const char *name, *operands;
    void (*run)(void);
    const char *help;
    int words; /* at most */
    bool takes_rank;
} commands[] = {
    {"list", "", run_list, "live servers and their jobs", 0, false},
    {"ps", "[JOB]", run_ps, "ranks, with their pids, states and bindings", 1, true},
    {"why", "[JOB]", run_why, "calls that wait, and the ranks that have not arrived", 1, false},
    {"stack", "[JOB]", run_stack, "the ranks' call stacks, merged", 1, true},
    {"get", "[JOB] [KEY]", run_get, "a key, or all keys, of a job or rank", 2, true},
    {"watch", "[JOB]", run_watch, "events as they come", 1, false},
    {"output", "[JOB]", run_output, "a copy of a job's output as it comes", 1, true},
    {"signal", "[JOB] SIGNAL", run_signal, "send a signal, such as TERM or 9", 2, true},
    {"release", "[JOB]", run_release, "let ranks that are held in PMIx_Init go on", 1, true},
    {"info", "", run_info, "version, limits and supported attributes", 0, false},
};

void print_commands(void)
{
    for (const struct command *at = commands; at < commands + COUNT_OF(commands); at++)
        printf("  %s %-*s %s\n", at->name, 20 - (int)strlen(at->name), at->operands, at->help);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    }
    quit(EXIT_USAGE, "unknown command \"%s\"; see pmixctl --help", name);
}

static void check_usage(const struct command *command, int words)
{
    const char *name = command->name;

    if (words > command->words || (words == 0 && command->run == run_signal))
        quit(EXIT_USAGE, "usage: pmixctl %s %s", name, command->operands);
    if (options.rank != PMIX_RANK_WILDCARD && !command->takes_rank)
        quit(EXIT_USAGE, "%s takes no --rank", name);
    if (options.tag && command->run != run_output)
        quit(EXIT_USAGE, "%s takes no --tag", name);
    if (options.full && command->run != run_stack)
        quit(EXIT_USAGE, "%s takes no --full", name);
    if (options.all_nodes && command->run != run_stack && command->run != run_why)
        quit(EXIT_USAGE, "%s takes no --all-nodes", name);
    if (options.all_nodes && options.pid)
        quit(EXIT_USAGE, "--pid names a server of this machine, and cannot go with --all-nodes");
}

/* A lone word is the job unless the command has another use for it. */
static bool starts_with_job(const struct command *command, char **words, int count)
{
    if (count != 1)
        return count == 2;
    if (command->run == run_get)
        return is_known_job(words[0]);
    return command->words == 1;
}

static bool needs_local_jobs(const struct command *command)
{
    if (options.all_nodes)
        return false;
    return command->run != run_info || options.pid != 0;
}

int main(int argc, char **argv)
{
    pmix_info_t alone = {PMIX_TOOL_DO_NOT_CONNECT, .value = {PMIX_BOOL, .data.flag = true}};

    parse_options(argc, argv);
    if (optind >= argc)
        quit(EXIT_USAGE, "no command given; see pmixctl --help");

    const struct command *command = find_command(argv[optind]);
    char **words = argv + optind + 1;
    int count = argc - optind - 1;
    check_usage(command, count);

    pmix_status_t status = PMIx_tool_init(NULL, &alone, 1);
    if (status != PMIX_SUCCESS)
        quit(EXIT_FAILURE, "cannot start: %s", PMIx_Error_string(status));
    if (needs_local_jobs(command))
        find_jobs();

    if (starts_with_job(command, words, count)) {
        options.job = words[0];
        words++;
    }
    options.word = words[0];
    command->run();
    finish();
}
