/* The options that say which programs run, how many ranks each has, and on which hosts. Whether
 * those are this machine is for placement/plan.c to judge. */
#include "cli/counts.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool value_is(const struct parser *parser, const char *word)
{
    return strcasecmp(parser->values[0], word) == 0;
}

void on_size(struct parser *parser)
{
    parser_app(parser)->size = parser_number(parser, 1, MAX_RANKS);
}

void on_soft(struct parser *parser)
{
    parser_app(parser);
    parser->soft = parser->values[0];
}

/* The largest of "FIRST[:LAST[:STEP]]" that is at most `limit`, or 0. A step may go down. */
static uint32_t largest_in_triplet(const struct parser *parser, char *rest, uint32_t limit)
{
    const char *first_text = strsep(&rest, ":");
    const char *last_text = rest ? strsep(&rest, ":") : first_text;
    const char *step_text = rest ? rest + (*rest == '-') : "1";
    uint32_t first, last, step;
    uint32_t largest = 0;

    if (!number_parse(first_text, 0, INT32_MAX, &first) ||
        !number_parse(last_text, 0, INT32_MAX, &last) ||
        !number_parse(step_text, 1, INT32_MAX, &step))
        parser_fail(parser, "takes counts such as 2:10:2,7, not '%s'", parser->soft);
    for (uint32_t count = 1; count <= limit; count++) {
        bool within = (first <= count && count <= last) || (last <= count && count <= first);

        if (within && labs((long)count - (long)first) % step == 0)
            largest = count;
    }
    return largest;
}

void counts_settle_soft(struct parser *parser)
{
    struct app *app = parser_app(parser);
    uint32_t limit = app->size ? app->size : topology_cpus();
    char *rest = parser_keep(text_copy(parser->soft));

    parser->typed = "-soft";
    app->size = 0;
    while (rest) {
        uint32_t size = largest_in_triplet(parser, strsep(&rest, ","), limit);

        if (size > app->size)
            app->size = size;
    }
    if (app->size == 0)
        parser_fail(parser, "allows no count from 1 to %u", limit);
    parser->soft = NULL;
}

void on_wdir(struct parser *parser)
{
    text_replace(&parser_app(parser)->wdir, parser->values[0]);
}

void on_gwdir(struct parser *parser)
{
    text_replace(&parser->all.wdir, parser->values[0]);
}

void on_path(struct parser *parser)
{
    text_replace(&parser_app(parser)->search, parser->values[0]);
}

void on_gpath(struct parser *parser)
{
    text_replace(&parser->all.search, parser->values[0]);
}

void on_pset(struct parser *parser)
{
    const char *name = parser->values[0];

    if (!*name || strchr(name, ',') || strlen(name) > PMIX_MAX_NSLEN)
        parser_fail(parser, "takes a name of 1 to %d bytes with no comma", PMIX_MAX_NSLEN);
    must_succeed(PMIx_Argv_append_unique_nosize(&parser_app(parser)->psets, name));
}

void on_host(struct parser *parser)
{
    parser_check(parser, hosts_add_list(&parser_app(parser)->hosts, parser->values[0]));
}

void on_hosts(struct parser *parser)
{
    parser_check(parser, hosts_add_list(&parser->options.spec.hosts, parser->values[0]));
}

void on_hydra_hostfile(struct parser *parser)
{
    struct hosts *hosts = &parser->options.spec.hosts;
    size_t before = hosts->count;

    parser_check(parser, hosts_add_file(hosts, parser->values[0]));
    if (hosts->count == before)
        parser_check(parser, text_format("%s names no host", parser->values[0]));
}

void on_hostfile(struct parser *parser)
{
    on_hydra_hostfile(parser);
    parser->options.spec.hosts.bare_means_all_cpus = true;
}

void on_default_hostfile(struct parser *parser)
{
    parser->default_hostfile = value_is(parser, "none") ? NULL : parser->values[0];
}

void on_ppn(struct parser *parser)
{
    struct policy *policy = &parser->options.spec.policy;

    /* Intel's words for one rank on each hardware thread, and on each core. */
    if (value_is(parser, "all")) {
        policy->hwthreads_are_cpus = true;
    } else if (!value_is(parser, "allcores")) {
        policy->ranks_per_node = parser_number(parser, 1, MAX_RANKS);
        policy->nodes_repeat = true;
    }
}

void on_universe_size(struct parser *parser)
{
    uint32_t *size = &parser->options.spec.universe_size;

    if (value_is(parser, "system") || value_is(parser, "infinite"))
        *size = 0;
    else
        *size = parser_number(parser, 0, INT32_MAX);
}

void on_launcher(struct parser *parser)
{
    if (value_is(parser, "manual"))
        parser_fail(parser, "manual is not supported: use MPICH's mpiexec");
    parser->options.spec.keep_here = value_is(parser, "fork");
}

void on_rmk(struct parser *parser)
{
    parser->ignore_allocation = value_is(parser, "user");
}

void counts_finish(struct parser *parser)
{
    struct spec *spec = &parser->options.spec;

    if (parser->default_hostfile && spec->hosts.count == 0) {
        parser->typed = "the default host file";
        parser_check(parser, hosts_add_file(&spec->hosts, parser->default_hostfile));
        spec->hosts.bare_means_all_cpus = true;
    }
    if (parser->ignore_allocation)
        return;

    char *problem = allocation_read(&spec->allocation);

    if (problem)
        die(EXIT_FAILURE, "%s; -rmk user ignores it", problem);
}
