/* --all-nodes: srun starts this program on each node of the allocation, and each sends back a
 * report, which is a run of packed infos. */
#ifndef PMIXCTL_NODES_H
#define PMIXCTL_NODES_H

#include <pmix.h>

/* The word on the command line that makes a pmixctl one of those. */
#define REPORT_OPTION "report-to-srun"

/* Runs the command on every node, and passes each info of each report to `take`. */
void nodes_gather(const char *command, void (*take)(const pmix_info_t *info, void *context),
                  void *context);

/* On a node: adds an info to the report. The arguments are those of PMIx_Info_load. */
void report_add(const char *key, const void *data, pmix_data_type_t type);
void report_send(void);
/* False for a step of another Slurm job. */
bool is_of_this_allocation(const char *job);

#endif
