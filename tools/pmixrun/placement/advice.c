/* Writes the command that runs a job on several nodes, for the line with which pmixrun refuses it.
 * Slurm and Flux start MPI programs themselves. Elsewhere that is left to the MPI's own mpiexec,
 * for which the command line was written. */
#include "placement/advice.h"

#include "words.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct engine {
    const char *command;
    const char *ranks_per_node;
    const char *cpus_per_rank;
    const char *wdir;
    const char *hosts;
};

static const struct engine srun = {
    .command = "srun --mpi=pmix",
    .ranks_per_node = "--ntasks-per-node=",
    .cpus_per_rank = "--cpus-per-task=",
    .wdir = "--chdir=",
    .hosts = "--nodelist=",
};

/* Flux does not take tasks for each node together with their total. */
static const struct engine flux_run = {
    .command = "flux run",
    .cpus_per_rank = "--cores-per-task=",
    .wdir = "--cwd=",
    .hosts = "--requires=host:",
};

static void print_hosts(FILE *out, const char *option, const struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        const char *name = hosts->items[i].name;

        if (i == 0)
            fprintf(out, " %s%s", option, name);
        else if (strcmp(name, hosts->items[i - 1].name) != 0)
            fprintf(out, ",%s", name);
    }
}

static bool is_inherited(const char *entry)
{
    for (char **own = environ; own && *own; own++)
        if (strcmp(*own, entry) == 0)
            return true;
    return false;
}

/* With the variables that options have set. */
static void print_program(FILE *out, const struct app *app)
{
    bool any = false;

    for (char **entry = app->env; entry && *entry; entry++) {
        if (is_inherited(*entry))
            continue;
        if (!any)
            fputs(" env", out);
        any = true;
        word_print_quoted(out, *entry);
    }
    for (char **word = app->argv; *word; word++)
        word_print_quoted(out, *word);
}

static void print_engine_command(FILE *out, const struct engine *engine, const struct spec *spec,
                                 uint32_t size)
{
    const struct policy *policy = &spec->policy;
    const struct app *app = &spec->apps[0];

    fprintf(out, "%s -n %u", engine->command, size);
    if (policy->ranks_per_node && engine->ranks_per_node)
        fprintf(out, " %s%u", engine->ranks_per_node, policy->ranks_per_node);
    if (policy->cpus_per_rank)
        fprintf(out, " %s%u", engine->cpus_per_rank, policy->cpus_per_rank);
    if (engine == &srun && policy->across_nodes)
        fputs(" --distribution=cyclic", out);
    if (spec->app_count > 1) {
        fputs(" --multi-prog FILE", out);
        return;
    }
    print_hosts(out, engine->hosts, app->hosts.count ? &app->hosts : &spec->hosts);
    if (app->wdir) {
        char *option = text_format("%s%s", engine->wdir, app->wdir);

        word_print_quoted(out, option);
        free(option);
    }
    print_program(out, app);
}

char *advice_command(const struct spec *spec, uint32_t size)
{
    struct text text;
    FILE *out = text_open(&text);

    if (spec->allocation.manager == MANAGER_SLURM) {
        print_engine_command(out, &srun, spec, size);
    } else if (spec->allocation.manager == MANAGER_FLUX && spec->app_count == 1) {
        print_engine_command(out, &flux_run, spec, size);
    } else {
        fputs("mpiexec", out);
        for (char **word = spec->command_line; *word; word++)
            word_print_quoted(out, *word);
    }
    return text_close(&text);
}
