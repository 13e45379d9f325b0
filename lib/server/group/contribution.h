/* What nodes tell each other while they construct a group, as PMIX_GROUP_ENDPT_DATA. Each writes a
 * part: who has come, what they share, and their data. */
#ifndef SERVER_GROUP_CONTRIBUTION_H
#define SERVER_GROUP_CONTRIBUTION_H

#include "server/group/grouping.h"

/* The states in a tally's roll. */
enum {
    TALLY_PROPOSED = 1 << 0,
    TALLY_PRESENT = 1 << 1,
};

/* What the parts add up to. */
struct tally {
    unsigned flags, stamp;
    bool has_own, has_others;
    struct buf present; /* of pmix_proc_t */
    pmix_proc_t leader; /* the last of those who claim it, in the order of names */
    struct procset order;
    struct writer shares; /* each a process and its PMIX_GROUP_INFO */
    struct writer blobs;
    struct proc_list roll;
    struct procset members;
    bool has_id;
    size_t context_id;
};

/* The host's `group` upcall, which carries parts. */
extern const struct exchange_route exchange_by_construct, exchange_by_destruct;

/* This node's part in a construct. The caller frees its `buf`. */
struct writer part_write(const struct collective *round);
/* A part that holds nothing but the blob, which it consumes. */
struct writer part_of_blob(struct writer blob);
/* Adds any number of parts. All zeros is an empty tally. */
pmix_status_t tally_add(struct tally *tally, const char *bytes, size_t size);
/* Works out `roll` and `members`, which the host's results may narrow. Unless the tally is `shared`
 * by all nodes, those on other nodes are taken to be present. */
pmix_status_t tally_call_roll(struct collective *round, struct tally *tally, struct infos results,
                              bool shared);
void tally_free(struct tally *tally);

#endif
