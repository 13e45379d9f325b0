/* A request's way from its transport to its handler. What holds for every command is done here,
 * by the table of commands: who may send it, whom it may name, and what its directives say. */
#ifndef SERVER_CORE_DISPATCH_H
#define SERVER_CORE_DISPATCH_H

#include "server/core/request.h"

/* A request for a transport to fill in: its `args`, with all that they point to in its `arena`.
 * NULL if the peer is closed for sending it out of turn, or has been told that there is no room. */
struct request *dispatch_begin(struct peer *peer, enum command command, uint64_t id);
/* Runs its handler, or replies with its arena's error. The reply may come at once. */
void dispatch_run(struct request *req);
/* The two together, for arguments that are only borrowed. */
void dispatch_copy(struct peer *peer, enum command command, uint64_t id, const union args *args);

/* Makes the infos the request's `directives`, with the kernel's PMIX_USERID and PMIX_GRPID in place
 * of any that the peer has claimed, and starts the clock for a PMIX_TIMEOUT among them. */
void dispatch_take_directives(struct request *req, struct infos infos);

#endif
