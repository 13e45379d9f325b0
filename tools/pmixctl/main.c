/* The command line. */
#include "nodes.h"
#include "pmixctl.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>

struct options options = {.rank = PMIX_RANK_WILDCARD};

static int exit_status;

static const struct command {
    const char *name, *operands;
    void (*run)(void);
    const char *help;
    int words; /* at most */
    bool takes_rank;
} commands[] = {
    {"list", "", list, "live servers and their jobs", 0, false},
    {"ps", "[JOB]", ps, "ranks, with their pids, states and bindings", 1, true},
    {"why", "[JOB]", why, "calls that wait, and the ranks that have not arrived", 1, false},
    {"stack", "[JOB]", stack, "the ranks' call stacks, merged", 1, true},
    {"get", "[JOB] [KEY]", get, "a key, or all keys, of a job or rank", 2, true},
    {"watch", "[JOB]", watch, "events as they come", 1, false},
    {"output", "[JOB]", output, "a copy of a job's output as it comes", 1, true},
    {"signal", "[JOB] SIGNAL", send_signal, "send a signal, such as TERM or 9", 2, true},
    {"release", "[JOB]", release, "let ranks that are held in PMIx_Init go on", 1, true},
    {"info", "", info, "version, limits and supported attributes", 0, false},
};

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

static _Noreturn void finish(void)
{
    PMIx_tool_finalize();
    survey_free();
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

long long parse_number(const char *text, long long most)
{
    char *end;
    long long number = strtoll(text, &end, 10);

    return isdigit((unsigned char)*text) && !*end && number <= most ? number : -1;
}

void show(struct table *table)
{
    table_print(table, stdout);
    fputs(table->json ? "\n" : "", stdout);
}

static _Noreturn void help(void)
{
    puts("Usage: pmixctl COMMAND [OPTION...]\n"
         "Looks into the PMIx jobs on this machine.\n\nCommands:");
    for (const struct command *at = commands; at < commands + COUNT_OF(commands); at++)
        printf("  %s %-*s %s\n", at->name, 20 - (int)strlen(at->name), at->operands, at->help);
    puts("\nJOB is a job's name, the end of it after a dot (Slurm's JOB.STEP), or its server's "
         "pid.\n"
         "\nOptions:\n"
         "  -r, --rank RANK       only this rank\n"
         "  -p, --pid PID         only the server with this pid\n"
         "      --all-nodes       why or stack on every node of this Slurm allocation\n"
         "      --full            whole stacks, also inside MPI\n"
         "      --json            print JSON\n"
         "      --tag             start each line of output with its source\n"
         "  -h, --help            print this\n"
         "  -V, --version         print the version");
    finish();
}

static long long number_option(const char *what, long long least, long long most)
{
    long long number = parse_number(optarg, most);

    if (number < least)
        quit(EXIT_USAGE, "\"%s\" is not a %s", optarg, what);
    return number;
}

static void parse_options(int argc, char **argv)
{
    enum {
        OPTION_JSON = UCHAR_MAX + 1,
        OPTION_TAG,
        OPTION_FULL,
        OPTION_ALL_NODES,
        OPTION_REPORT,
    };
    static const struct option known[] = {
        {"rank", required_argument, NULL, 'r'},
        {"pid", required_argument, NULL, 'p'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"tag", no_argument, NULL, OPTION_TAG},
        {"full", no_argument, NULL, OPTION_FULL},
        {"all-nodes", no_argument, NULL, OPTION_ALL_NODES},
        {REPORT_OPTION, no_argument, NULL, OPTION_REPORT},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };

    for (int option; (option = getopt_long(argc, argv, ":r:p:hV", known, NULL)) != -1;) {
        switch (option) {
        case 'r':
            options.rank = (pmix_rank_t)number_option("rank", 0, PMIX_RANK_VALID - 1);
            break;
        case 'p':
            options.pid = (pid_t)number_option("pid", 1, INT_MAX);
            break;
        case OPTION_JSON:
            options.json = true;
            break;
        case OPTION_TAG:
            options.tag = true;
            break;
        case OPTION_FULL:
            options.full = true;
            break;
        case OPTION_ALL_NODES:
            options.all_nodes = true;
            break;
        case OPTION_REPORT:
            options.reports = true;
            break;
        case 'h':
            help();
        case 'V':
            puts("pmixctl (uvpmix) " UVPMIX_VERSION);
            finish();
        case ':':
            quit(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        default:
            if (optopt > UCHAR_MAX || optopt == 'h' || optopt == 'V')
                quit(EXIT_USAGE, "%.*s takes no value", (int)strcspn(argv[optind - 1], "="),
                     argv[optind - 1]);
            quit(EXIT_USAGE, "unknown option %s; see pmixctl --help",
                 optopt ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
        }
    }
}

static const struct command *find_command(const char *name, int words)
{
    const struct command *command = commands;

    if (!name)
        quit(EXIT_USAGE, "no command given; see pmixctl --help");
    while (strcmp(command->name, name) != 0) {
        if (++command == commands + COUNT_OF(commands))
            quit(EXIT_USAGE, "unknown command \"%s\"; see pmixctl --help", name);
    }
    if (words > command->words || (words == 0 && command->run == send_signal))
        quit(EXIT_USAGE, "usage: pmixctl %s %s", name, command->operands);
    if (options.rank != PMIX_RANK_WILDCARD && !command->takes_rank)
        quit(EXIT_USAGE, "%s takes no --rank", name);
    if (options.tag && command->run != output)
        quit(EXIT_USAGE, "%s takes no --tag", name);
    if (options.full && command->run != stack)
        quit(EXIT_USAGE, "%s takes no --full", name);
    if (options.all_nodes && command->run != stack && command->run != why)
        quit(EXIT_USAGE, "%s takes no --all-nodes", name);
    if (options.all_nodes && options.pid)
        quit(EXIT_USAGE, "--pid names a server of this machine, and cannot go with --all-nodes");
    return command;
}

int main(int argc, char **argv)
{
    pmix_info_t alone = {PMIX_TOOL_DO_NOT_CONNECT, .value = {PMIX_BOOL, .data.flag = true}};

    parse_options(argc, argv);

    int count = argc - optind - 1;
    const struct command *command = find_command(count >= 0 ? argv[optind] : NULL, count);
    char **words = argv + optind + 1;
    pmix_status_t status = PMIx_tool_init(NULL, &alone, 1);
    if (status != PMIX_SUCCESS)
        quit(EXIT_FAILURE, "cannot start: %s", PMIx_Error_string(status));
    if (!options.all_nodes && (command->run != info || options.pid))
        survey();

    /* A lone word is the job unless the command has another use for it. */
    if (count == 2 || (count == 1 && command->words == 1) ||
        (count == 1 && command->run == get && is_known_job(words[0])))
        options.job = *words++;
    options.word = *words;
    command->run();
    finish();
}
