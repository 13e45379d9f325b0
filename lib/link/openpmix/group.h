/* The groups that this process is in. Under OpenPMIx, it is the clients that know their members. */
#ifndef LINK_OPENPMIX_GROUP_H
#define LINK_OPENPMIX_GROUP_H

#include "link/openpmix/pending.h"

/* The first steps of their commands. */
pmix_status_t group_begin_construct(struct pending_call *call);
pmix_status_t group_begin_destruct(struct pending_call *call);
void known_groups_free(struct openpmix_link *link);

/* Replaces the list by one in the call's arena, in which members stand for a group's name. */
pmix_status_t group_spell_out(struct pending_call *call, struct procs *procs);

/* Whether a Get is of a group's own keys, or of the groups that the caller is in. */
bool group_has_answer(const struct pending_call *call);
pmix_status_t group_answer_get(struct pending_call *call);

#endif
