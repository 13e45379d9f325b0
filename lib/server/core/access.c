#include "server/core/access.h"

#include "server/core/job.h"
#include "server/core/module.h"

#include <string.h>

bool user_sees_all(uid_t uid)
{
    return uid == 0 || uid == server.uid;
}

bool peer_may_see_owned(const struct peer *peer, const char *nspace, uid_t owner)
{
    if (user_sees_all(peer->uid) || peer->uid == owner)
        return true;
    /* The host's daemons serve everybody. */
    if (strcmp(nspace, server.proc.nspace) == 0)
        return true;
    /* A tool may have chosen its own name, so that proves no connection. */
    if (!peer->client)
        return false;
    return strcmp(nspace, peer->proc.nspace) == 0 || modules_have_connected(&peer->proc, nspace);
}

bool peer_may_see(const struct peer *peer, const struct job *job)
{
    return peer_may_see_owned(peer, job->name, job->uid);
}

bool peer_may_see_nspace(const struct peer *peer, const char *nspace)
{
    uid_t owner;

    if (user_sees_all(peer->uid) || !jobs_owner(nspace, &owner))
        return true;
    return peer_may_see_owned(peer, nspace, owner);
}

bool peer_may_name(const struct peer *peer, const char *nspace)
{
    uid_t owner;

    if (user_sees_all(peer->uid) || !jobs_owner(nspace, &owner) || owner == UNKNOWN_USER)
        return true;
    return peer_may_see_owned(peer, nspace, owner);
}

void request_check_access(struct request *req, const pmix_proc_t *procs, size_t count)
{
    if (user_sees_all(req->peer->uid))
        return;
    for (size_t i = 0; i < count && req->arena.error == PMIX_SUCCESS; i++) {
        const char *nspace = procs[i].nspace;

        if (i > 0 && strcmp(nspace, procs[i - 1].nspace) == 0)
            continue;
        if (!peer_may_name(req->peer, nspace))
            req->arena.error =
                request_refuse(req, PMIX_ERR_NO_PERMISSIONS, "%s is another user's job", nspace);
    }
}

bool procset_spans_users(const struct procset *set)
{
    uid_t first = UNKNOWN_USER;

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        uid_t owner;

        if (!jobs_owner(set->procs[i].nspace, &owner) || owner == UNKNOWN_USER)
            continue;
        if (first != UNKNOWN_USER && owner != first)
            return true;
        first = owner;
    }
    return false;
}
