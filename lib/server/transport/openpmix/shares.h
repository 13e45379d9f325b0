/* What the members of groups have shared as PMIX_GROUP_INFO. Our own clients take that from the
 * reply to their construct. Those of 4.2 and 5.0 ask for it later, even after the destruct, so it
 * is kept here for as long as they are connected. A group's local members have one copy. */
#ifndef SERVER_TRANSPORT_OPENPMIX_SHARES_H
#define SERVER_TRANSPORT_OPENPMIX_SHARES_H

#include "openpmix/codec.h"
#include "wire/messages.h"

/* Those of one client's groups. All zeros is none. */
struct shares {
    struct buf groups; /* of struct shared_group *, oldest first */
};

/* Adds those of a construct. The budget must outlast every member's connection. */
pmix_status_t shares_add(struct shares *shares, const struct group_results *results,
                         struct budget *budget);
/* Whether the process has shared the key that the Get asks for. */
bool shares_answer(const struct shares *shares, const struct get_args *get);
/* Writes that value as a KVAL, if there is one. */
void shares_put(struct openpmix_writer *out, const struct shares *shares,
                const struct get_args *get);
void shares_free(struct shares *shares);

#endif
