/* A job as the command line or PMIx_Spawn describes it, before it has started. */
#ifndef PMIXRUN_CLI_SPEC_H
#define PMIXRUN_CLI_SPEC_H

#include "io/style.h"
#include "util.h"

enum binding {
    BIND_DEFAULT,
    BIND_NONE,
    BIND_HWTHREAD,
    BIND_CORE,
    BIND_PACKAGE,
    BIND_NUMA,
};

struct app {
    char **argv;
    char *program; /* as given; argv[0] may differ */
    char *path;    /* what is run, once it has been found */
    char *wdir;    /* NULL for pmixrun's own */
    char *search;  /* folders to look in before PATH */
    char **env;    /* whole */
    char **psets;
    uint32_t size; /* 0 for one rank on each core */
    struct output_style output;
    bool index_argv, session_wdir, stop_on_exec, stop_in_init;
};

struct spec {
    struct app *apps;
    size_t app_count;
    enum binding binding;
    uint32_t cpus_per_rank;
    uint32_t timeout;       /* seconds, or 0 */
    pmix_rank_t stdin_rank; /* or PMIX_RANK_WILDCARD, or PMIX_RANK_UNDEF for none */
    pmix_proc_t parent;     /* an empty namespace for the first job */
    bool report_bindings, no_oversubscribe, keep_going, stop_in_app;
    /* What the parent wants to be told. */
    bool notify_start, notify_end, notify_exits, notify_failures, silent_success;
};

/* The new application has pmixrun's environment. Earlier pointers to applications go stale. */
struct app *spec_add_app(struct spec *spec);
void spec_free(struct spec *spec);
bool binding_from_name(const char *name, enum binding *binding);

#endif
