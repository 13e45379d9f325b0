/* The command line: options, a program and its arguments, and again after each ":". As in other
 * launchers a long option takes one dash or two, which getopt cannot do across several programs. */
#include "cli/options.h"

#include "cli/spec.h"
#include "job/environment.h"
#include "job/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_GRACE_SECONDS = 5
};

struct parser {
    struct options *options;
    struct spec *spec;
    struct app *app;   /* the one being described */
    struct app shared; /* holds what applies to every application */
    const char *flag;  /* as the user wrote it */
    const char *values[2];
};

static uint32_t number(const struct parser *p, uint32_t least, uint32_t most)
{
    const char *text = p->values[0];
    char *end;

    errno = 0;
    unsigned long value = strtoul(text, &end, 10);

    if (*text < '0' || *text > '9' || *end || errno || value < least || value > most)
        die(EXIT_USAGE, "%s takes a number from %u to %u, not '%s'", p->flag, least, most, text);
    return (uint32_t)value;
}

/* Before the first program a variable is for all of them, as in Open MPI. */
static void export(struct parser *p, const char *name, const char *value, bool everywhere)
{
    if (!*name || strchr(name, '='))
        die(EXIT_USAGE, "%s needs the name of a variable, not '%s'", p->flag, p->values[0]);
    if (everywhere)
        env_set(&p->shared.env, name, value);
    for (size_t i = everywhere ? 0 : p->spec->app_count - 1; i < p->spec->app_count; i++)
        env_set(&p->spec->apps[i].env, name, value);
}

static void on_export(struct parser *p)
{
    char *name = text_copy(p->values[0]);
    char *equals = strchr(name, '=');

    if (equals)
        *equals = '\0';

    const char *value = equals ? equals + 1 : getenv(name);

    if (value || !*name)
        export(p, name, value, p->spec->app_count == 1);
    free(name);
}

static void on_env(struct parser *p)
{
    export(p, p->values[0], p->values[1], false);
}

static void on_genv(struct parser *p)
{
    export(p, p->values[0], p->values[1], true);
}

static void on_mca(struct parser *p)
{
    char *name = text_format("OMPI_MCA_%s", p->values[0]);

    export(p, name, p->values[1], true);
    free(name);
}

static void on_size(struct parser *p)
{
    p->app->size = number(p, 1, MAX_RANKS);
}

static void on_wdir(struct parser *p)
{
    text_replace(&p->app->wdir, p->values[0]);
}

static void on_pset(struct parser *p)
{
    const char *name = p->values[0];

    if (!*name || strchr(name, ',') || strlen(name) > PMIX_MAX_NSLEN)
        die(EXIT_USAGE, "%s takes a name of 1 to %d bytes with no comma", p->flag, PMIX_MAX_NSLEN);
    must_succeed(PMIx_Argv_append_unique_nosize(&p->app->psets, name));
}

static void on_bind_to(struct parser *p)
{
    if (!binding_from_name(p->values[0], &p->spec->binding))
        die(EXIT_USAGE, "%s takes none, hwthread, core, package or numa, not '%s'", p->flag,
            p->values[0]);
}

static void on_cpus_per_rank(struct parser *p)
{
    p->spec->cpus_per_rank = number(p, 1, UINT16_MAX);
}

static void on_report_bindings(struct parser *p)
{
    p->spec->report_bindings = true;
}

static void on_tag_output(struct parser *p)
{
    p->shared.output.tag = true;
}

static void on_timestamp_output(struct parser *p)
{
    p->shared.output.timestamp = true;
}

static void on_merge(struct parser *p)
{
    p->shared.output.merge = true;
}

static void on_stdin(struct parser *p)
{
    if (strcmp(p->values[0], "all") == 0)
        p->spec->stdin_rank = PMIX_RANK_WILDCARD;
    else if (strcmp(p->values[0], "none") == 0)
        p->spec->stdin_rank = PMIX_RANK_UNDEF;
    else
        p->spec->stdin_rank = number(p, 0, MAX_RANKS - 1);
}

static void on_timeout(struct parser *p)
{
    p->options->timeout = number(p, 0, INT32_MAX);
}

static void on_grace(struct parser *p)
{
    p->options->grace = number(p, 0, INT32_MAX);
}

static void on_keep_going(struct parser *p)
{
    p->spec->keep_going = true;
}

static void on_stop_in_init(struct parser *p)
{
    p->shared.stop_in_init = true;
}

static void on_no_redirect(struct parser *p)
{
    p->options->no_redirect = true;
}

static _Noreturn void exit_after_printing(void)
{
    if (fflush(stdout) != 0)
        die(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
    exit(EXIT_SUCCESS);
}

static void on_version(struct parser *p)
{
    (void)p;
    printf("pmixrun %s\n%s\n", UVPMIX_VERSION, PMIx_Get_version());
    exit_after_printing();
}

static void on_help(struct parser *p);

static const struct flag {
    const char *name, *alias;
    const char *values; /* a word for each */
    void (*apply)(struct parser *p);
    const char *help;
} flags[] = {
    {.help = "For the program that follows"},
    {"n", "np", "N", on_size, "start N ranks (default: one for each core)"},
    {"wdir", "wd", "DIR", on_wdir, "run it in DIR"},
    {"x", NULL, "NAME[=VALUE]", on_export, "set a variable (before the first program: for all)"},
    {"env", NULL, "NAME VALUE", on_env, "set a variable"},
    {"pset", NULL, "NAME", on_pset, "put its ranks in the process set NAME"},
    {.help = "For the whole job"},
    {"genv", NULL, "NAME VALUE", on_genv, "set a variable"},
    {"mca", NULL, "KEY VALUE", on_mca, "set an Open MPI parameter"},
    {"bind-to", NULL, "LEVEL", on_bind_to, "none (default), hwthread, core, package or numa"},
    {"cpus-per-rank", NULL, "N", on_cpus_per_rank, "give each rank N cores"},
    {"report-bindings", NULL, NULL, on_report_bindings, "print each rank's CPUs"},
    {"tag-output", NULL, NULL, on_tag_output, "start each line with [job,rank]<stream>:"},
    {"timestamp-output", NULL, NULL, on_timestamp_output, "start each line with the time"},
    {"merge-stderr-to-stdout", NULL, NULL, on_merge, "give each rank one stream for both"},
    {"stdin", NULL, "RANK|all|none", on_stdin, "who gets standard input (default: 0)"},
    {"timeout", NULL, "SECONDS", on_timeout, "then say what the job waits for, and end it"},
    {"grace", NULL, "SECONDS", on_grace, "time to exit after an interrupt (default: 5)"},
    {"keep-going", NULL, NULL, on_keep_going, "let the job outlive a rank that fails"},
    {"stop-in-init", NULL, NULL, on_stop_in_init, "hold the ranks in PMIx_Init for a debugger"},
    {"no-redirect", NULL, NULL, on_no_redirect, "let programs load their own libpmix.so.2"},
    {"oversubscribe", NULL, NULL, NULL, "always allowed"},
    {"allow-run-as-root", NULL, NULL, NULL, "always allowed"},
    {"help", "h", NULL, on_help, "print this"},
    {"version", "V", NULL, on_version, "print the version"},
};

static const char *dashes(const char *name)
{
    return strlen(name) > 2 ? "--" : "-";
}

static void on_help(struct parser *p)
{
    (void)p;
    puts("Usage: pmixrun [OPTION...] PROGRAM [ARG...] [: [OPTION...] PROGRAM [ARG...]]...\n"
         "Runs a PMIx, PMI-1 or PMI-2 job, such as an MPI program, on this machine.");
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (!flag->name) {
            printf("\n%s:\n", flag->help);
            continue;
        }

        int width = printf("  %s%s", dashes(flag->name), flag->name);

        if (flag->alias)
            width += printf(", %s%s", dashes(flag->alias), flag->alias);
        if (flag->values)
            width += printf(" %s", flag->values);
        printf("%*s%s\n", 28 - width, "", flag->help);
    }
    exit_after_printing();
}

static bool is_named(const char *name, const char *word, size_t length)
{
    return name && strlen(name) == length && strncmp(name, word, length) == 0;
}

/* Returns the words that are left. */
static char **parse_flag(struct parser *p, char **words)
{
    const char *word = *words + (words[0][1] == '-' ? 2 : 1);
    size_t length = strcspn(word, "=");
    const struct flag *flag = flags;

    p->flag = *words++;
    while (!is_named(flag->name, word, length) && !is_named(flag->alias, word, length))
        if (++flag == flags + COUNT_OF(flags))
            die(EXIT_USAGE, "unknown option '%s'; see pmixrun --help", p->flag);

    int wanted = flag->values ? 1 + (strchr(flag->values, ' ') != NULL) : 0;
    int given = 0;

    if (word[length] == '=')
        p->values[given++] = word + length + 1;
    if (given > wanted)
        die(EXIT_USAGE, "--%s takes no value", flag->name);
    while (given < wanted && *words)
        p->values[given++] = *words++;
    if (given < wanted)
        die(EXIT_USAGE, "%s needs %s", p->flag, flag->values);
    if (flag->apply)
        flag->apply(p);
    return words;
}

/* Returns the ":" or the NULL that ends the application. */
static char **parse_app(struct parser *p, char **words)
{
    p->app = spec_add_app(p->spec);
    env_merge(&p->app->env, p->shared.env);
    while (*words && **words == '-' && strcmp(*words, "--") != 0)
        words = parse_flag(p, words);
    if (*words && strcmp(*words, "--") == 0)
        words++;

    size_t count = 0;

    while (words[count] && strcmp(words[count], ":") != 0)
        count++;
    if (count == 0)
        die(EXIT_USAGE, "no program to run; see pmixrun --help");
    p->app->program = text_copy(words[0]);
    p->app->argv = allocate(count + 1, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        p->app->argv[i] = text_copy(words[i]);
    return words + count;
}

void options_parse(struct options *options, char **argv)
{
    struct parser p = {.options = options, .spec = &options->spec};

    *options = (struct options){.grace = DEFAULT_GRACE_SECONDS};
    argv = parse_app(&p, argv);
    while (*argv)
        argv = parse_app(&p, argv + 1);
    for (size_t i = 0; i < p.spec->app_count; i++) {
        p.spec->apps[i].output = p.shared.output;
        p.spec->apps[i].stop_in_init = p.shared.stop_in_init;
    }
    PMIx_Argv_free(p.shared.env);
}
