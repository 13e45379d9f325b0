/* The command line. */
#ifndef PMIXRUN_CLI_OPTIONS_H
#define PMIXRUN_CLI_OPTIONS_H

#include "cli/spec.h"

/* Which programs are made to load our library. */
enum redirect {
    REDIRECT_BY_SEARCH, /* those that search for one; all, with UVPMIX_REDIRECT=1 */
    REDIRECT_ALWAYS,
    REDIRECT_NEVER,
};

struct options {
    struct spec spec;
    uint32_t timeout, grace; /* seconds */
    enum verbosity verbosity;
    enum redirect redirect;
    bool pmi_port;
    bool share_names;
    bool display_map, display_allocation, do_not_launch;
    const char *pid_file; /* "-" for standard output, "+" for standard error, or NULL */
};

/* Exits after --help, --version or a mistake. Call topology_open first. */
void options_parse(struct options *options, char **argv);

#endif
