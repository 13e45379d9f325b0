/* What one node tells others of its jobs and ranks, into blobs (blob.h) and out of them. */
#ifndef SERVER_MODEX_NODE_DATA_H
#define SERVER_MODEX_NODE_DATA_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* Begins a blob's sections about the job. */
void modex_begin_job(struct writer *blob, const struct job *job);
/* Appends the client's record, as other nodes may see it, to a blob. */
void modex_put_client(struct writer *blob, const struct local_client *client);
/* The same for the set's local clients, and the data of their jobs if that is asked for. */
void modex_put_set(struct writer *blob, const struct procset *set, bool with_jobs);

/* Stores what blobs from other nodes hold about the set's namespaces, together with what local
 * ranks have committed, and counts the nodes that sent them. A blob of another fence, or one that
 * carries a failure, fails the call. */
pmix_status_t modex_take_blobs(const struct procset *set, uint64_t fence, const char *bytes,
                               size_t size, size_t *other_nodes);

#endif
