/* The data of the process's own job while that is too large to fetch whole: one key of the job at a
 * time, or all keys of one rank. */
#ifndef LINK_OPENPMIX_FACTS_H
#define LINK_OPENPMIX_FACTS_H

#include "link/openpmix/pending.h"

/* Asks for that key of the wildcard, or for all of a rank's. */
pmix_status_t facts_ask(struct pending_call *call, pmix_rank_t rank, const char *key,
                        reply_fn *take);
/* Keeps what the reply to that has. One that brings nothing is no failure. */
pmix_status_t facts_read(struct openpmix_link *link, pmix_rank_t rank, struct openpmix_reader *in);
/* 0 if unknown. */
uint32_t facts_job_size(const struct openpmix_link *link);
void facts_free(struct openpmix_link *link);

/* Answers a Get of job data. It goes on with `otherwise` if it has not found the key, or has had to
 * fetch the job whole. */
pmix_status_t facts_get(struct pending_call *call, step_fn *otherwise);

#endif
