/* Job data: what a host says of a namespace, folded into one segment. Placement is kept as runs of
 * ranks, and whatever follows from it is computed when asked for. */
#ifndef STORE_JOB_H
#define STORE_JOB_H

#include "store/segment.h"
#include "types/types.h"

/* No node, application or session. */
#define JOB_NONE UINT32_MAX

struct job_source {
    const char *nspace;
    const char *hostname;           /* of this node */
    uint32_t local_count;           /* as the host declared it */
    struct infos infos;             /* in any shape that PMIx_server_register_nspace takes */
    struct infos shared;            /* the same shapes, from the server for all jobs; `infos` win */
    const struct segment *previous; /* an earlier registration that this one adds to, or NULL */
    bool foreign; /* `previous` is another node's, of which only the header has been checked */
};

/* Fills an empty buffer with the segment's bytes. Bad input gets a diagnosis and a status. */
pmix_status_t job_build(const struct job_source *source, struct buf *out);

/* Checks the header of a segment from another process, in constant time. The calls below stay
 * within the bytes of one that passed, whatever those are. */
bool job_segment_valid(const struct segment *job);

enum job_realm {
    REALM_DEFAULT, /* the key's own, by the Standard's rules */
    REALM_SESSION,
    REALM_JOB,
    REALM_APP,
    REALM_NODE,
};

struct job_query {
    const char *key;  /* NULL: a data array of infos, with all that is known of the rank or job */
    pmix_rank_t rank; /* may be PMIX_RANK_WILDCARD or PMIX_RANK_UNDEF */
    pmix_rank_t self; /* the asker's rank if it is in this job, else PMIX_RANK_UNDEF */
    enum job_realm realm;
    const char *hostname;          /* qualifiers: NULL, */
    uint32_t nodeid, app, session; /* or JOB_NONE, if not given */
};

/* With no realm and no qualifier. */
static inline struct job_query job_query_of(const char *key, pmix_rank_t rank, pmix_rank_t asker)
{
    return (struct job_query){key, rank, asker, REALM_DEFAULT, NULL, JOB_NONE, JOB_NONE, JOB_NONE};
}

/* PMIX_ERR_NOT_FOUND, or a value that is the caller's. */
pmix_status_t job_get(const struct segment *job, const struct job_query *query, pmix_value_t *out);

/* Walks the numbers of the job's applications, from a cursor of 0. */
bool job_next_app(const struct segment *job, uint32_t *cursor, uint32_t *app);

/* Placement. Nodes are numbered from 0 in the map's order, whatever ids the host gave them. */
uint32_t job_size(const struct segment *job); /* 0 if unknown */
uint32_t job_node_count(const struct segment *job);
uint32_t job_this_node(const struct segment *job);
uint32_t job_node_of(const struct segment *job, pmix_rank_t rank);
uint32_t job_node_named(const struct segment *job, const char *name); /* aliases count */
const char *job_node_name(const struct segment *job, uint32_t node);
uint32_t job_node_size(const struct segment *job, uint32_t node);
/* The node's ranks, rising, for an index below its size. */
pmix_rank_t job_node_rank(const struct segment *job, uint32_t node, uint32_t index);

#endif
