/* Reading the options. */
#include "options.h"

#include "commands.h"
#include "nodes.h"
#include "pmixctl.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>

struct options options = {.rank = PMIX_RANK_WILDCARD};

long long parse_number(const char *text, long long most)
{
    char *end;
    long long number = strtoll(text, &end, 10);

    if (!isdigit((unsigned char)*text) || *end || number > most)
        return -1;
    return number;
}

static _Noreturn void help(void)
{
    puts("Usage: pmixctl COMMAND [OPTION...]\n"
         "Looks into the PMIx jobs on this machine.\n\nCommands:");
    print_commands();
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

/* optopt has the option if that is short or known, and is 0 otherwise. */
static _Noreturn void refuse_option(const char *word)
{
    if (optopt > UCHAR_MAX || optopt == 'h' || optopt == 'V')
        quit(EXIT_USAGE, "%.*s takes no value", (int)strcspn(word, "="), word);
    if (optopt)
        quit(EXIT_USAGE, "unknown option -%c; see pmixctl --help", optopt);
    quit(EXIT_USAGE, "unknown option %s; see pmixctl --help", word);
}

void parse_options(int argc, char **argv)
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
            refuse_option(argv[optind - 1]);
        }
    }
}
