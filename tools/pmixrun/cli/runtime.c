/* The options on a job's streams and its life, with Open MPI 5's three lists of keywords: --output,
 * --display and --runtime-options. */
#include "cli/runtime.h"

#include "cli/table.h"

#include <string.h>
#include <strings.h>

void on_prefix_pattern(struct parser *parser)
{
    parser->all.output.prefix = parser->values[0];
}

void on_prepend_rank(struct parser *parser)
{
    parser->all.output.prefix = "[%r] ";
}

static void write_files(struct parser *parser, enum output_file_form form, const char *name)
{
    struct output_style *output = &parser->all.output;

    if (!name || !*name)
        parser_fail(parser, "needs a name for the files");
    output->stdout_file = (struct output_file){form, name};
    output->stderr_file = (struct output_file){form, name};
}

/* "DIR[:nojobid,nocopy]" */
void on_output_filename(struct parser *parser)
{
    enum output_file_form form = OUTPUT_FILE_JOB_FOLDERS;
    char *rest = parser_keep(text_copy(parser->values[0]));
    const char *folder = strsep(&rest, ":");

    while (rest) {
        const char *modifier = strsep(&rest, ":,");

        if (strcasecmp(modifier, "nocopy") == 0)
            parser->all.output.files_only = true;
        else if (strcasecmp(modifier, "nojobid") == 0)
            form = OUTPUT_FILE_RANK_FOLDERS;
        else
            parser_fail(parser, "takes the modifiers nocopy and nojobid, not '%s'", modifier);
    }
    write_files(parser, form, folder);
}

void on_outfile_pattern(struct parser *parser)
{
    parser->all.output.stdout_file = (struct output_file){OUTPUT_FILE_PATTERN, parser->values[0]};
    parser->all.output.files_only = true;
}

void on_errfile_pattern(struct parser *parser)
{
    parser->all.output.stderr_file = (struct output_file){OUTPUT_FILE_PATTERN, parser->values[0]};
    parser->all.output.files_only = true;
}

static const struct output_keyword {
    const char *name;
    const char *option; /* that it stands for */
    const char *prefix;
    enum output_file_form form;
    bool files_only;
} output_keywords[] = {
    {.name = "tag", .option = "tag-output"},
    {.name = "tag-detailed", .prefix = "[%j,%r][%h]<%c>: "},
    {.name = "tag-fullname", .prefix = "[%n,%r]<%c>: "},
    {.name = "rank", .prefix = "[%r]<%c>: "},
    {.name = "timestamp", .option = "timestamp-output"},
    {.name = "merge-stderr-to-stdout", .option = "merge-stderr-to-stdout"},
    {.name = "directory", .form = OUTPUT_FILE_NSPACE_FOLDERS},
    {.name = "filename", .form = OUTPUT_FILE_NSPACE_NAMES},
    {.name = "nocopy", .files_only = true},
    {.name = "copy"},
    {.name = "raw"}, /* text with no newline is passed on promptly anyway */
};

void on_output(struct parser *parser)
{
    char *rest = parser_keep(text_copy(parser->values[0]));

    while (rest) {
        char *value = strsep(&rest, ",:");
        const char *name = strsep(&value, "=");
        const struct output_keyword *keyword = KEYWORD_FIND(name, output_keywords);

        if (!*name)
            continue;
        if (!keyword)
            parser_fail(parser,
                        "takes tag, tag-detailed, tag-fullname, rank, timestamp, merge, dir=DIR, "
                        "file=NAME and nocopy, not '%s'",
                        name);
        if (keyword->option)
            parser_apply(parser, keyword->option, NULL, NULL);
        if (keyword->prefix)
            parser->all.output.prefix = keyword->prefix;
        if (keyword->form != OUTPUT_FILE_NONE)
            write_files(parser, keyword->form, value);
        if (keyword->files_only)
            parser->all.output.files_only = true;
    }
}

void on_stdin(struct parser *parser)
{
    pmix_rank_t *reader = &parser->options.spec.stdin_rank;

    if (strcasecmp(parser->values[0], "all") == 0)
        *reader = PMIX_RANK_WILDCARD;
    else if (strcasecmp(parser->values[0], "none") == 0)
        *reader = PMIX_RANK_UNDEF;
    else
        *reader = parser_number(parser, 0, MAX_RANKS - 1);
}

void on_quiet(struct parser *parser)
{
    parser->options.verbosity = VERBOSITY_QUIET;
}

void on_verbose(struct parser *parser)
{
    parser->options.verbosity = VERBOSITY_VERBOSE;
}

/* "[[[DAYS:]HOURS:]MINUTES:]SECONDS", or Hydra's -1 for no limit. */
void on_timeout(struct parser *parser)
{
    static const uint32_t unit_seconds[] = {1, 60, 60 * 60, 24 * 60 * 60};
    char *text = parser_keep(text_copy(parser->values[0]));
    uint64_t seconds = 0;
    bool valid = true;

    if (strcmp(text, "-1") == 0)
        text = NULL;
    for (size_t unit = 0; text && valid; unit++) {
        char *colon = strrchr(text, ':');
        uint32_t count;

        valid = unit < COUNT_OF(unit_seconds) &&
                number_parse(colon ? colon + 1 : text, 0, INT32_MAX, &count);
        if (valid)
            seconds += (uint64_t)count * unit_seconds[unit];
        if (colon)
            *colon = '\0';
        else
            text = NULL;
    }
    if (!valid || seconds > INT32_MAX)
        parser_fail(parser, "takes whole seconds, or HOURS:MINUTES:SECONDS, not '%s'",
                    parser->values[0]);
    parser->options.timeout = (uint32_t)seconds;
}

void on_grace(struct parser *parser)
{
    parser->options.grace = parser_number(parser, 0, INT32_MAX);
}

void on_redirect(struct parser *parser)
{
    parser->options.redirect = REDIRECT_ALWAYS;
}

void on_no_redirect(struct parser *parser)
{
    parser->options.redirect = REDIRECT_NEVER;
}

void on_report_pid(struct parser *parser)
{
    parser->options.pid_file = parser->values[0];
}

void on_with_ft(struct parser *parser)
{
    if (!word_is_true(parser->values[0]))
        return;
    parser_apply(parser, "gmca", "mpi_ft_enable", "1");
    parser_apply(parser, "keep-going", NULL, NULL);
}

struct list_keyword {
    const char *name;
    const char *option;   /* that it stands for, or NULL if it changes nothing */
    const char *if_false; /* likewise, with "=false" */
};

static void apply_keywords(struct parser *parser, const struct list_keyword *keywords, size_t count)
{
    char *rest = parser_keep(text_copy(parser->values[0]));

    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        const struct list_keyword *keyword = keyword_find(name, keywords, count, sizeof(*keywords));

        if (!keyword)
            parser_fail(parser, "%s is not supported: see pmixrun --help for what is", name);

        const char *option = keyword->option;
        bool takes_value = option && table_find(option, strlen(option))->values;

        if (takes_value && !value)
            parser_fail(parser, "%s needs a value", name);
        if (!takes_value && value && !word_is_true(value))
            option = keyword->if_false;
        if (option)
            parser_apply(parser, option, value, NULL);
    }
}

void on_display(struct parser *parser)
{
    static const struct list_keyword keywords[] = {
        {"allocation", "display-allocation", NULL},
        {"bindings", "report-bindings", NULL},
        {"map", "display-map", NULL},
        {"map-devel", "display-map", NULL},
    };

    apply_keywords(parser, keywords, COUNT_OF(keywords));
}

void on_runtime_options(struct parser *parser)
{
    static const struct list_keyword keywords[] = {
        {"donotlaunch", "do-not-launch", NULL},
        {"error-nonzero-status", NULL, "keep-going"},
        {"abort-nonzero-status", NULL, "keep-going"},
        {"recoverable", "keep-going", NULL},
        {"stop-on-exec", "stop-on-exec", NULL},
        {"stop-in-init", "stop-in-init", NULL},
        {"stop-in-app", "stop-in-app", NULL},
        {"timeout", "timeout", NULL},
        {"aggregate-help-messages", NULL, NULL},
        {"fwd-environment", NULL, NULL},
        {"get-stack-traces", NULL, NULL},
        {"notifyerrors", NULL, NULL},
        {"report-state-on-timeout", NULL, NULL},
        {"show-progress", NULL, NULL},
        {"spawn-timeout", NULL, NULL},
    };

    apply_keywords(parser, keywords, COUNT_OF(keywords));
}
