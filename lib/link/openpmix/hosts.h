/* What the program around an OpenPMIx server cannot take, and where it needs help. */
#ifndef LINK_OPENPMIX_HOSTS_H
#define LINK_OPENPMIX_HOSTS_H

#include "link/message.h"

struct host_traits {
    bool takes_no_events;
    bool takes_only_local_events;
    bool logs_streams;          /* otherwise the rank writes to its own standard output and error */
    bool needs_context_id;      /* or a construct does not wait for the other nodes */
    bool hangs_in_destruct;     /* of a group */
    bool keeps_old_far_values;  /* even after a fence that has collected new ones */
    bool waits_only_to_collect; /* a fence that collects nothing ends before other nodes arrive */
};

/* A host is known by how it names its jobs. */
struct host_traits host_traits_of(const char *nspace, uint32_t release);
/* Whether the request would kill or hang the host. */
bool host_must_be_spared(const struct host_traits *host, const struct link_request *request);

#endif
