/* Fills a client's own store. A stock client keeps job data and ranks' values by itself, and gets
 * them only at the end of some replies (openpmix/messages.h). This writes those ends, and remembers
 * enough of what it has written not to repeat the large parts. */
#ifndef SERVER_TRANSPORT_OPENPMIX_CLIENT_STORE_H
#define SERVER_TRANSPORT_OPENPMIX_CLIENT_STORE_H

#include "openpmix/messages.h"
#include "server/core/peer.h"
#include "server/transport/openpmix/shares.h"

enum {
    REMEMBERED_JOBS = 8
};

/* All zeros is a client that has been sent nothing. */
struct client_store {
    uint64_t own_job;                     /* the ids of the job data that it has */
    uint64_t other_jobs[REMEMBERED_JOBS]; /* the latest, as a ring */
    size_t other_job_count;

    bool has_collected; /* by a fence, since it was last sent values ahead of its asking */
    uint64_t ahead_id;  /* of the stack that those came from */
    struct shares shares;
};

/* Follows openpmix_put_reply, for a request that has succeeded. */
void client_store_put(struct client_store *store, struct openpmix_writer *out,
                      const struct peer *peer, const struct openpmix_request *request,
                      const union results *results);
void client_store_free(struct client_store *store);

#endif
