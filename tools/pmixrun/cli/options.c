/* Turns the command line into the first job's spec. Options come first. Then the launchers'
 * variables and parameters, which options may have set, fill in what the options left open. */
#include "cli/options.h"

#include "cli/counts.h"
#include "cli/parameters.h"
#include "cli/parser.h"
#include "cli/variables.h"

#include <stdlib.h>

enum {
    DEFAULT_GRACE_SECONDS = 5
};

static void share_among_apps(struct parser *parser)
{
    const struct app *all = &parser->all;
    struct spec *spec = &parser->options.spec;

    for (struct app *app = spec->apps; app < spec->apps + spec->app_count; app++) {
        app->output = all->output;
        app->index_argv = all->index_argv;
        app->session_wdir = all->session_wdir;
        app->stop_on_exec = all->stop_on_exec;
        app->stop_in_init = all->stop_in_init;
        if (!app->wdir)
            text_replace(&app->wdir, all->wdir);
        if (!app->search)
            text_replace(&app->search, all->search);
    }
}

void options_parse(struct options *options, char **argv)
{
    struct parser parser = {.options.grace = DEFAULT_GRACE_SECONDS};

    parser.options.spec.command_line = argv;
    parser_read_words(&parser, argv);
    if (parser.app_is_open || parser.options.spec.app_count == 0)
        die(EXIT_USAGE, "no program to run; see pmixrun --help");

    variables_finish(&parser);
    parameters_obey(&parser);
    counts_finish(&parser);
    share_among_apps(&parser);

    *options = parser.options;
    free(parser.all.wdir);
    free(parser.all.search);
    free(parser.given);
}
