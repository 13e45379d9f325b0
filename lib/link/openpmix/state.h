/* The link to an OpenPMIx server (docs/openpmix-servers.md). One lock guards all of it, but for the
 * queue of frames, which has the link's `send_lock`. Every function in this folder that takes the
 * link or a pending call needs that one lock, unless its header says otherwise. */
#ifndef LINK_OPENPMIX_STATE_H
#define LINK_OPENPMIX_STATE_H

#include "base/limits.h"
#include "link/openpmix/hosts.h"
#include "link/ops.h"
#include "openpmix/messages.h"

struct openpmix_link {
    struct link link;

    /* These are set before the hello, and never change. */
    struct openpmix_dialect dialect;
    struct host_traits host;
    pmix_proc_t self;
    char hostname[LIMIT_NODE_NAME + 1]; /* as the server calls this node */

    struct list frames; /* to be written */
    struct buf input;   /* belongs to whoever reads */

    pthread_mutex_t lock;
    bool is_admitted; /* the server has answered the hello */
    uint32_t index;   /* from that answer */
    uint32_t last_tag;
    struct map pending; /* calls that await a reply, by its tag */

    struct map jobs;       /* of struct known_job, by name */
    struct list others;    /* those but our own, least lately used first */
    struct map facts;      /* of our own job while it has no data, by rank */
    struct map groups;     /* of struct known_group, by name */
    struct map pulls;      /* the server's ids of pulled output, by ours */
    uint64_t last_version; /* of a record */
    bool has_committed;
    bool has_told_failure; /* a line has said why the connection is of no use */
};

static inline bool release_is_before(const struct openpmix_link *link, unsigned major)
{
    return link->dialect.release < OPENPMIX_RELEASE(major, 0, 0);
}

#endif
