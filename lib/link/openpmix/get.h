/* A Get that the cache could not answer. */
#ifndef LINK_OPENPMIX_GET_H
#define LINK_OPENPMIX_GET_H

#include "link/openpmix/jobs.h"

/* The first step of CMD_GET. */
pmix_status_t get_begin(struct pending_call *call);

/* Reads the blobs of a reply, and appends the entries of those under that name. False if there is
 * none, and after an error. */
bool get_read_record(struct openpmix_reader *in, const char *nspace, pmix_rank_t rank,
                     struct writer *record);
/* Keeps what a reply has of the call's process. PMIX_ERR_NOT_FOUND if that is nothing. */
pmix_status_t get_read_values(struct pending_call *call, struct known_job *job,
                              struct openpmix_reader *in);
/* Makes the entry's value the result. */
pmix_status_t get_give_entry(struct pending_call *call, const struct kv_entry *entry);

#endif
