/* The description of a job that has not started yet, from the command line or from PMIx_Spawn. */
#include "cli/spec.h"

#include <stdlib.h>
#include <strings.h>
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
    }
    free(spec->apps);
    *spec = (struct spec){0};
}

bool binding_from_name(const char *name, enum binding *binding)
{
    static const struct {
        const char *name;
        enum binding binding;
    } names[] = {
        {"none", BIND_NONE},       {"hwthread", BIND_HWTHREAD}, {"core", BIND_CORE},
        {"package", BIND_PACKAGE}, {"socket", BIND_PACKAGE},    {"numa", BIND_NUMA},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i].name) == 0) {
            *binding = names[i].binding;
            return true;
        }
    }
    return false;
}
