/* Each trait stands for a fault that OpenPMIx's own client runs into as well. */
#include "link/openpmix/hosts.h"

#include "openpmix/dialect.h"

#include <stdlib.h>
#include <string.h>

/* The largest default of any release. A rank cannot see the site's own. */
enum {
    SLURM_TREE_WIDTH = 50
};

static bool is_slurms(const char *nspace)
{
    return strncmp(nspace, "slurm.pmix.", strlen("slurm.pmix.")) == 0;
}

/* Slurm sends a fence round a ring if it collects, and otherwise up a tree, which does not wait on
 * fewer nodes than its width. All ranks of a step have the same two variables, and so decide alike.
 */
static bool slurms_tree_may_not_wait(void)
{
    const char *text = getenv("SLURM_STEP_NUM_NODES");

    if (!text || getenv("SLURM_PMIX_FENCE"))
        return false;

    unsigned long nodes = strtoul(text, NULL, 10);
    return nodes > 1 && nodes <= SLURM_TREE_WIDTH;
}

/* Open MPI 4's mpirun numbers its jobs. */
static bool is_ortes(const char *nspace)
{
    return nspace[strspn(nspace, "0123456789")] == '\0';
}

/* PRRTE, which is Open MPI 5's mpirun, ends a name with "@N". */
static bool is_prrtes(const char *nspace)
{
    return strchr(nspace, '@') != NULL;
}

struct host_traits host_traits_of(const char *nspace, uint32_t release)
{
    bool is_3 = release < OPENPMIX_RELEASE(4, 0, 0);
    bool is_5_or_later = release >= OPENPMIX_RELEASE(5, 0, 0);
    bool is_5 = is_5_or_later && release < OPENPMIX_RELEASE(6, 0, 0);

    return (struct host_traits){
        /* Slurm takes any event for an error, and kills the step. */
        .takes_no_events = is_slurms(nspace),
        .takes_only_local_events = is_ortes(nspace) && !is_3,
        /* PRRTE merges the ranks' like messages. Under other hosts 6.1 crashes on them. */
        .logs_streams = is_prrtes(nspace),
        .needs_context_id = is_prrtes(nspace),
        .hangs_in_destruct = is_5 && !is_prrtes(nspace),
        .keeps_old_far_values = is_5_or_later || is_prrtes(nspace),
        .waits_only_to_collect = is_slurms(nspace) && slurms_tree_may_not_wait(),
    };
}

static bool goes_to_a_stream(struct infos data)
{
    return infos_find(data, PMIX_LOG_STDERR) || infos_find(data, PMIX_LOG_STDOUT);
}

bool host_must_be_spared(const struct host_traits *host, const struct link_request *request)
{
    const union args *args = &request->args;

    if (request->command == CMD_LOG)
        return !host->logs_streams && goes_to_a_stream(args->log.data);
    if (request->command != CMD_EVENT_NOTIFY)
        return false;
    if (host->takes_only_local_events)
        return args->event.range != PMIX_RANGE_LOCAL;
    return host->takes_no_events;
}
