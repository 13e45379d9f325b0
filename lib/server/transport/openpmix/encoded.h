/* What many of a node's clients are sent alike, encoded once for each dialect. Both kinds are made
 * from segments, which never change, so they are kept by the segments' ids. */
#ifndef SERVER_TRANSPORT_OPENPMIX_ENCODED_H
#define SERVER_TRANSPORT_OPENPMIX_ENCODED_H

#include "openpmix/codec.h"
#include "wire/messages.h"

/* Writes the job's data as KVAL..., if it has any. `in_get` is as in openpmix/job.h. */
void encoded_put_job(struct openpmix_writer *out, const struct job_ref *job, bool in_get);
/* Whether that has the rank's own keys. In a large job it has only those of this node's ranks. */
bool encoded_job_has_rank(const struct job_ref *job, pmix_rank_t rank);

/* Writes {PROC, KVAL...}... with what ranks have put: this node's first, and then others', up to
 * LIMIT_OPENPMIX_AHEAD_BYTES. It leaves out the two ranks given. */
void encoded_put_values(struct openpmix_writer *out, const struct job_ref *job, pmix_rank_t without,
                        pmix_rank_t and_without);

/* Frees what is kept of that job, or with NULL of all. */
void encoded_forget(const char *nspace);

/* The job's stack, which borrows its segments. */
struct kv_stack job_ref_stack(const struct job_ref *job);
/* Changes whenever the stack does. 0 while that is empty. */
uint64_t job_ref_stack_id(const struct job_ref *job);

#endif
