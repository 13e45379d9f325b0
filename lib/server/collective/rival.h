/* Rivals are collectives of different kinds over one set that use the same upcall: a fence, and the
 * exchange that follows a connect. The host tells them apart only by their order, so one may have
 * to wait for the other. connect.c says which. */
#ifndef SERVER_COLLECTIVE_RIVAL_H
#define SERVER_COLLECTIVE_RIVAL_H

#include "server/collective/collective.h"

/* The collective of the named kind and the same set, if it has a round running or due. */
struct collective *collective_rival(const struct collective *collective, const char *kind_name);
/* Has the kind run the round once more when a rival's may have ended. */
void collective_yield(struct collective *collective);
/* Its rivals yield to it until its round ends. */
void collective_put_first(struct collective *collective);
/* Runs the rounds of all that have yielded once more. */
void collectives_wake_yielded(void);

#endif
