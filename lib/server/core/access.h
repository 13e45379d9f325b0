/* Who may see a job, on a server that several users share. Every module asks here.
 *
 * A process sees the jobs of its own user, and a rank also those that the host has connected it
 * with, by a spawn or a connect. Root and the server's own user see all. A job whose owner is not
 * known is nobody's own. To a peer that may not see it, a job does not exist; a call that would act
 * on it gets PMIX_ERR_NO_PERMISSIONS. */
#ifndef SERVER_CORE_ACCESS_H
#define SERVER_CORE_ACCESS_H

#include "server/core/procset.h"

/* Root and the server's own user. */
bool user_sees_all(uid_t uid);

/* Whether anything of the job may be sent to the peer. */
bool peer_may_see(const struct peer *peer, const struct job *job);
/* The same by name, for a job that may have ended. True for a name that is no job's here, such as a
 * tool's or a daemon's. */
bool peer_may_see_nspace(const struct peer *peer, const char *nspace);
/* The same for one who has noted the owner, and may outlive the job. */
bool peer_may_see_owned(const struct peer *peer, const char *nspace, uid_t owner);

/* Whether the peer may name the job in a request: false only if it is known to be hidden. The owner
 * of a job on other nodes may come only with its data, so the reply needs peer_may_see still. */
bool peer_may_name(const struct peer *peer, const char *nspace);
/* Fails the request, through the request's arena, unless its peer may name each of the processes.
 */
void request_check_access(struct request *req, const pmix_proc_t *procs, size_t count);

/* Whether jobs of different users are in the set. Only the host may connect those. */
bool procset_spans_users(const struct procset *set);

#endif
