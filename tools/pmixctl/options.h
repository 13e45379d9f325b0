/* What the command line says. */
#ifndef PMIXCTL_OPTIONS_H
#define PMIXCTL_OPTIONS_H

#include <pmix_common.h>

struct options {
    bool json;
    bool tag;
    bool full;
    bool all_nodes;
    bool reports;     /* it is one node of another pmixctl's --all-nodes */
    const char *job;  /* or NULL */
    const char *word; /* the key or the signal, or NULL */
    pid_t pid;        /* of a server, or 0 */
    pmix_rank_t rank; /* or the wildcard */
};

extern struct options options;

/* Fills in all but `job` and `word`, and leaves optind at the command. It exits after --help,
 * --version or a mistake. */
void parse_options(int argc, char **argv);
/* -1 unless all of the text is a decimal number up to `most`. */
long long parse_number(const char *text, long long most);

#endif
