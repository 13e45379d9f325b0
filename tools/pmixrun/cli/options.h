/* The command line. */
#ifndef PMIXRUN_CLI_OPTIONS_H
#define PMIXRUN_CLI_OPTIONS_H

#include "cli/spec.h"

struct options {
    struct spec spec;
    uint32_t timeout, grace; /* seconds */
    enum verbosity verbosity;
    bool no_redirect;
};

/* Exits after --help, --version or a mistake. */
void options_parse(struct options *options, char **argv);

#endif
