/* What nodes tell each other while they construct a group, as PMIX_GROUP_ENDPT_DATA. Each writes a
 * contribution: who has come, what they share, and their data. The host joins them end to end. */
#ifndef SERVER_GROUP_CONTRIBUTION_H
#define SERVER_GROUP_CONTRIBUTION_H

#include "server/collective/collective.h"

/* What the contributions add up to. All zeros is none. */
struct contributions {
    unsigned flags; /* the nodes' and their calls', ORed */
    unsigned stamp; /* the sum of a number from each node */
    bool has_own;
    bool has_others;
    struct buf present;   /* of pmix_proc_t: the members that have come */
    pmix_proc_t leader;   /* the last of those who claim it, in the order of names */
    struct procs order;   /* of the members, if one has given it */
    struct writer shares; /* each a process and its PMIX_GROUP_INFO */
    struct writer blobs;
};

/* This node's contribution to a construct. The caller frees its `buf`. */
struct writer contribution_write(const struct collective *round);
/* One that holds nothing but the blob, which it consumes. */
struct writer contribution_of_blob(struct writer blob);

/* Adds any number of contributions. */
pmix_status_t contributions_add(struct contributions *sum, const char *bytes, size_t size);
void contributions_free(struct contributions *sum);
/* As blobs_survey, for the blobs inside contributions. */
void contributions_survey(const char *bytes, size_t size, struct blob_survey *survey);

#endif
