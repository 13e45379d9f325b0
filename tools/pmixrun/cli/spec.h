/* A job as the command line or PMIx_Spawn describes it, before it has started. */
#ifndef PMIXRUN_CLI_SPEC_H
#define PMIXRUN_CLI_SPEC_H

#include "io/style.h"
#include "placement/allocation.h"
#include "placement/policy.h"
#include "util.h"

/* Local and node ranks have 16 bits. */
#define MAX_RANKS 65535

struct app {
    char **argv;
    char *program; /* as given; argv[0] may differ */
    char *path;    /* what is run, once it has been found */
    char *wdir;    /* NULL for pmixrun's own */
    char *search;  /* folders to look in before PATH */
    char **env;    /* whole */
    char **psets;
    uint32_t size;      /* 0 for the default, until there is a plan */
    struct hosts hosts; /* empty for the job's */
    struct output_style output;
    bool index_argv, session_wdir, stop_on_exec, stop_in_init;
    bool is_daemon; /* a debugger's */
    uint32_t daemons_per_rank, daemons_per_node;
};

/* What plan_make has settled. */
struct plan {
    uint32_t size;        /* 0 until then */
    hwloc_bitmap_t *cpus; /* for each rank, NULL if it is not bound; or NULL if none is */
    char *warning;        /* or NULL */
};

struct spec {
    struct app *apps;
    size_t app_count;

    struct hosts hosts;
    struct allocation allocation;
    bool keep_here; /* whichever hosts are named */
    struct policy policy;
    struct plan plan;
    uint32_t universe_size; /* as the user gave it, or 0 */
    uint32_t slots;         /* that hosts or the allocation give this machine, or 0 */
    char **command_line;    /* borrowed; NULL for a spawn */

    uint32_t timeout;         /* seconds, or 0 */
    pmix_rank_t stdin_rank;   /* or PMIX_RANK_WILDCARD, or PMIX_RANK_UNDEF for none */
    pmix_proc_t parent;       /* an empty namespace for the first job */
    pmix_proc_t debug_target; /* what a debugger's daemons are for, or an empty namespace */
    bool report_bindings, keep_going, stop_in_app;
    /* What the parent wants to be told. */
    bool notify_start, notify_end, notify_exits, notify_failures, silent_success;
};

/* The new application has pmixrun's environment. Earlier pointers to applications go stale. */
struct app *spec_add_app(struct spec *spec);
void spec_free(struct spec *spec);

#endif
