/* The handlers of PMIx_Group_invite and PMIx_Group_join: their checks and their time limits. What
 * becomes of the calls is up to invitation.c. */
#include "server/group/invitation.h"
#include "server/modules.h"
#include "wire/msg.h"

/* The invitation that the request waits in, or NULL. */
static struct invitation *invitation_of(const struct request *req)
{
    const struct group_call *call = group_call_of(req);

    if (!call)
        return NULL;
    return call->invitation;
}

/* A job that is only being asked for is in the table too, with nothing in it. */
static bool is_known(const char *nspace)
{
    const struct job *job = jobs_find(nspace);

    return job && (job->registered || job->data || job->clients.count);
}

/* Invitees on other nodes need the host to carry both messages and contributions. */
static pmix_status_t check_reach(const struct procset *set)
{
    if (server.host.notify_event && server.host.group)
        return PMIX_SUCCESS;
    for (size_t i = 0; i < set->count; i++) {
        const pmix_proc_t *proc = &set->procs[i];

        if (procs_are_local((struct procs){proc, 1}))
            continue;
        if (!is_known(proc->nspace))
            return PMIX_ERR_NOT_FOUND;
        return PMIX_ERR_NOT_SUPPORTED;
    }
    return PMIX_SUCCESS;
}

static pmix_status_t invite(struct group_call *call)
{
    struct invitation *invitation = invitation_find(call->name, &call->req->peer->proc);
    const struct procset *set = &call->fetch.set;
    pmix_status_t status = check_reach(set);

    if (status != PMIX_SUCCESS)
        return status;
    if (!invitation)
        return invitation_begin(call, set);

    /* A second call, while the first waits, only adds invitees. */
    status = invitation_extend(invitation, call, set);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIX_OPERATION_SUCCEEDED;
}

/* Optional members have had their time. The construction gets as much again. */
static void stop_waiting(struct request *req)
{
    struct invitation *invitation = invitation_of(req);

    request_set_timeout(req, timeout_ms(req->directives));
    if (invitation)
        invitation_hurry(invitation);
}

static pmix_status_t on_group_invite(struct request *req)
{
    struct group_call *call;
    pmix_status_t status = group_call_read(req, &call);

    if (status == PMIX_SUCCESS && call->options & GROUP_OPTIONAL)
        status = request_on_timeout(req, timeout_ms(req->directives), stop_waiting);
    if (status != PMIX_SUCCESS)
        return status;
    return group_call_fetch_jobs(call, invite);
}

/* A leader on another node may have counted the invitee in by now, so the join waits for that
 * node's word, for as long again. */
static void give_up_join(struct request *req)
{
    const struct invitation *invitation = invitation_of(req);

    if (!invitation || invitation->state != INVITATION_FOLLOWING) {
        request_reply(req, PMIX_ERR_TIMEOUT);
        return;
    }
    request_set_timeout(req, timeout_ms(req->directives));
    invitation_retract(group_call_of(req));
}

static pmix_status_t on_group_join(struct request *req)
{
    struct group_call *call;
    pmix_status_t status = group_call_read(req, &call);

    if (status == PMIX_SUCCESS)
        status = request_on_timeout(req, timeout_ms(req->directives), give_up_join);
    if (status != PMIX_SUCCESS)
        return status;

    const pmix_proc_t *leader = &call->members.items[0];
    struct invitation *invitation = invitation_find(call->name, leader);
    if (!invitation)
        return PMIX_ERR_NOT_FOUND;
    return invitation_join(invitation, call, req->args.group.accepts);
}

const struct module invite_module = {
    .routes = ROUTES({CMD_GROUP_INVITE, on_group_invite}, {CMD_GROUP_JOIN, on_group_join}),
};
