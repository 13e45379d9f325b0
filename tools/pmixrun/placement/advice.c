/* Writes the command that runs a job on several nodes, for the line with which pmixrun refuses it.
 * Slurm and Flux start MPI programs themselves. Elsewhere that is left to the MPI's own mpiexec,
 * for which the command line was written. */
#include "placement/advice.h"

#include "words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct engine {
    const char *command;
    const char *ranks_per_node;
    const char *node_count; /* for one that lacks the above, and spreads its tasks evenly */
    const char *cpus_per_rank;
    const char *wdir;
    const char *hosts;
    const char *label;
    const char *rank; /* the variable that holds a task's */
};

static const struct engine srun = {
    .command = "srun --mpi=pmix",
    .ranks_per_node = "--ntasks-per-node=",
    .cpus_per_rank = "--cpus-per-task=",
    .wdir = "--chdir=",
    .hosts = "--nodelist=",
    .label = "--label",
    .rank = "SLURM_PROCID",
};

/* Open MPI 5 runs each rank alone unless Flux's PMIx is on, and MPICH 5 must then be kept to PMI.
 * Flux does not take tasks for each node together with their total. */
static const struct engine flux_run = {
    .command = "flux run -o pmi=simple,pmix --env=MPIR_CVAR_PMI_VERSION=1",
    .node_count = "--nodes=",
    .cpus_per_rank = "--cores-per-task=",
    .wdir = "--cwd=",
    .hosts = "--requires=host:",
    .label = "--label-io",
    .rank = "FLUX_TASK_RANK",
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
    if (app->search) {
        char *path = text_format("PATH=%s:", app->search);

        fputs(" env", out);
        word_print_quoted(out, path);
        fputs("\"$PATH\"", out);
        free(path);
    }
    for (char **word = app->argv; *word; word++)
        word_print_quoted(out, *word);
}

/* srun's --multi-prog needs a file, and Flux has no such option. So a shell picks the program. */
static void print_programs(FILE *out, const struct engine *engine, const struct spec *spec)
{
    struct text text;
    FILE *script = text_open(&text);
    uint32_t ranks = 0;

    for (size_t i = 0; i < spec->app_count; i++) {
        const struct app *app = &spec->apps[i];

        ranks += app->size;
        if (i + 1 == spec->app_count)
            fputs("else", script);
        else
            fprintf(script, "%s [ $%s -lt %u ]; then", i == 0 ? "if" : "elif", engine->rank, ranks);
        if (app->wdir) {
            fputs(" cd", script);
            word_print_quoted(script, app->wdir);
            fputs(" &&", script);
        }
        fputs(" exec", script);
        print_program(script, app);
        fputs("; ", script);
    }
    fputs("fi", script);

    char *whole = text_close(&text);

    fputs(" sh -c", out);
    word_print_quoted(out, whole);
    free(whole);
}

/* What srun has no name for is left to the cluster's default. */
static void print_srun_placement(FILE *out, const struct policy *policy)
{
    static const char *const bindings[LEVEL_NODE + 1] = {
        [LEVEL_HWTHREAD] = "threads",
        [LEVEL_CORE] = "cores",
        [LEVEL_NUMA] = "ldoms",
        [LEVEL_PACKAGE] = "sockets",
    };

    if (policy->across_nodes)
        fputs(" --distribution=cyclic", out);
    if (bindings[policy->bind_level])
        fprintf(out, " --cpu-bind=%s", bindings[policy->bind_level]);
}

static void print_engine_command(FILE *out, const struct engine *engine, const struct spec *spec,
                                 uint32_t size, uint64_t per_node)
{
    const struct policy *policy = &spec->policy;
    const struct app *app = &spec->apps[0];

    fprintf(out, "%s -n %u", engine->command, size);
    if (per_node && engine->ranks_per_node)
        fprintf(out, " %s%" PRIu64, engine->ranks_per_node, per_node);
    if (per_node && engine->node_count)
        fprintf(out, " %s%" PRIu64, engine->node_count, (size + per_node - 1) / per_node);
    if (policy->cpus_per_rank)
        fprintf(out, " %s%u", engine->cpus_per_rank, policy->cpus_per_rank);
    if (engine == &srun)
        print_srun_placement(out, policy);
    if (app->output.tag || app->output.prefix)
        fprintf(out, " %s", engine->label);
    if (spec->app_count > 1) {
        print_hosts(out, engine->hosts, &spec->hosts);
        print_programs(out, engine, spec);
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

char *advice_command(const struct spec *spec, uint32_t size, uint64_t per_node)
{
    struct text text;
    FILE *out = text_open(&text);

    if (spec->allocation.manager == MANAGER_SLURM) {
        print_engine_command(out, &srun, spec, size, per_node);
    } else if (spec->allocation.manager == MANAGER_FLUX) {
        print_engine_command(out, &flux_run, spec, size, per_node);
    } else {
        fputs("mpiexec", out);
        for (char **word = spec->command_line; *word; word++)
            word_print_quoted(out, *word);
    }
    return text_close(&text);
}
