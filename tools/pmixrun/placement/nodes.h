/* What a list of hosts or an allocation leaves to this machine. */
#ifndef PMIXRUN_PLACEMENT_NODES_H
#define PMIXRUN_PLACEMENT_NODES_H

#include "cli/spec.h"

struct nodes {
    uint32_t count;       /* 0 if there is neither a list nor an allocation */
    uint64_t slots;       /* on all of them */
    uint64_t slots_here;  /* that ranks fill before any goes elsewhere */
    uint64_t limit_here;  /* from max_slots, or 0 */
    const char *other;    /* the first node that is not this machine, or NULL; borrowed */
    enum manager manager; /* if they are an allocation's */
};

/* Those of an application: its own hosts, or else the job's, or else the allocation's. A node with
 * a slot for each CPU has `cpu_slots(spec)` of them. */
struct nodes nodes_of(const struct spec *spec, const struct app *app,
                      uint32_t (*cpu_slots)(const struct spec *spec));

#endif
