/* The description of a job that has not started yet, from the command line or from PMIx_Spawn. */
#include "cli/spec.h"

#include <stdlib.h>
#include <unistd.h>

struct app *spec_add_app(struct spec *spec)
{
    spec->apps = must(reallocarray(spec->apps, spec->app_count + 1, sizeof(*spec->apps)));

    struct app *app = &spec->apps[spec->app_count++];

    *app = (struct app){0};
    if (environ && environ[0])
        app->env = must(PMIx_Argv_copy(environ));
    return app;
}

static void plan_free(struct plan *plan)
{
    for (uint32_t i = 0; plan->cpus && i < plan->size; i++)
        hwloc_bitmap_free(plan->cpus[i]);
    free(plan->cpus);
    free(plan->warning);
}

void spec_free(struct spec *spec)
{
    for (size_t i = 0; i < spec->app_count; i++) {
        struct app *app = &spec->apps[i];

        PMIx_Argv_free(app->argv);
        PMIx_Argv_free(app->env);
        PMIx_Argv_free(app->psets);
        free(app->program);
        free(app->path);
        free(app->wdir);
        free(app->search);
        hosts_free(&app->hosts);
    }
    hosts_free(&spec->hosts);
    hosts_free(&spec->allocation.hosts);
    policy_free(&spec->policy);
    plan_free(&spec->plan);
    free(spec->apps);
    *spec = (struct spec){0};
}
