/* What the other nodes of a set have of this node's ranks, so that a collecting fence sends only
 * the rest.
 *
 * Each node remembers the last collecting round of the set that it has taken in. That is its basis,
 * and has a name that those nodes work out alike. A blob names its basis, and leaves out what its
 * node had sent by then. So if all name the same one, none lacks anything. If they differ, as after
 * a round that failed on one node, all see that in the blobs, forget theirs, and repeat the round.
 * So a node may forget at any time, and a round that is void or fails needs no care. */
#ifndef SERVER_MODEX_BASIS_H
#define SERVER_MODEX_BASIS_H

#include "server/core/procset.h"
#include "server/modex/blob.h"

/* A local rank's version, as a round has sent it. */
struct sent_version {
    uint64_t client; /* its serial */
    uint64_t version;
};

struct basis {
    uint64_t name; /* 0 if there is none, and then no versions either */
    const struct sent_version *versions;
    size_t count;
};

/* `fence` is the collective's hash. The versions are lent until the next call of any of these. */
struct basis basis_find(const struct procset *set, uint64_t fence);
/* After a collecting round has been taken in. It takes `versions`, a list of sent_version. */
void basis_advance(const struct procset *set, const struct blob_survey *survey,
                   struct buf *versions);
void basis_forget(uint64_t fence);
void basis_forget_all(void);

#endif
