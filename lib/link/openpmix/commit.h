/* What this rank puts. */
#ifndef LINK_OPENPMIX_COMMIT_H
#define LINK_OPENPMIX_COMMIT_H

#include "link/openpmix/pending.h"

/* Among the values of every rank of ours that has committed. */
#define KEY_COMMITTED "uvpmix.committed"

/* The link's `check_entry`. It needs no lock. */
pmix_status_t commit_check_entry(struct link *link, const struct kv_entry *entry);
/* The first step of CMD_COMMIT. */
pmix_status_t commit_begin(struct pending_call *call);
/* Commits nothing, unless the rank has committed. Their servers let a Get of a rank wait until it
 * has, which must not outlast a fence with that rank, or its end. */
pmix_status_t commit_at_least_once(struct openpmix_link *link);

#endif
