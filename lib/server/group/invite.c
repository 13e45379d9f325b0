/* The calls of an invitation's leader and of its invitees. */
#include "server/group/invitation.h"
#include "server/modules.h"
#include "wire/msg.h"

/* The leader's call */

static void on_leader_settled(struct request *req)
{
    struct invitation *invitation = req->context;

    invitation->call = NULL;
    invitation->hurried = false;
    invitation->ending =
        req->peer->closed && !req->peer->finalized ? NEWS_LEADER_LOST : NEWS_ABORTED;
    invitation_review(invitation);
}

static void on_verdict(struct request *req)
{
    invitation_review(req->context);
}

/* Optional members have had their time. The construction gets as much again. */
static void stop_waiting(struct timer *timer)
{
    struct request *req = CONTAINER_OF(timer, struct request, timer);

    request_set_timeout(req, timeout_ms(req->directives));
    if (req->on_settled == on_leader_settled) {
        ((struct invitation *)req->context)->hurried = true;
        on_verdict(req);
    }
}

static pmix_status_t check_reach(const struct procset *set)
{
    for (size_t i = 0; i < set->count && (!server.host.notify_event || !server.host.group); i++) {
        if (!procset_is_local(&(struct procset){&set->procs[i], 1}))
            return jobs_find(set->procs[i].nspace) ? PMIX_ERR_NOT_SUPPORTED : PMIX_ERR_NOT_FOUND;
    }
    return PMIX_SUCCESS;
}

/* The leader is the group's first member, unless it has listed itself. */
static pmix_status_t enrol(struct invitation *invitation, const struct group_call *call)
{
    const pmix_proc_t *leader = &invitation->leader;
    size_t known = invitation->roll.count;
    pmix_status_t status = check_reach(&call->fetch.set);

    if (status == PMIX_SUCCESS && !procset_has(&call->fetch.set, leader->nspace, leader->rank))
        status = proc_list_add(&invitation->roll, leader, 1, ACCEPTED);
    if (status == PMIX_SUCCESS)
        status =
            proc_list_add(&invitation->roll, call->members.procs, call->members.count, AWAITED);
    if (status != PMIX_SUCCESS) {
        invitation->roll.count = known;
        return status;
    }
    invitation_announce(invitation, known);
    return PMIX_SUCCESS;
}

/* A second call, while the first waits, only adds invitees. */
static pmix_status_t invite(struct request *req)
{
    struct group_call *call = req->state;
    struct invitation *invitation = invitation_find(call->name, &req->peer->proc);
    pmix_status_t status;

    req->key = call->name;
    if (invitation) {
        status = invitation->call ? enrol(invitation, call) : PMIX_ERR_EXISTS;
        return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
    }
    invitation = invitation_create(call->name, &req->peer->proc,
                                   (call->options & ~(unsigned)GROUP_LEADS) | GROUP_INVITED);
    if (!invitation)
        return PMIX_ERR_NOMEM;
    invitation->call = invitation->payer = req;
    invitation->roll.budget = &req->budget;
    request_hold(req);
    call->on_verdict = on_verdict;
    req->context = invitation;
    req->on_settled = on_leader_settled;
    status = enrol(invitation, call);
    if (status != PMIX_SUCCESS) {
        invitation_release_call(invitation);
        invitation_free(invitation);
    }
    return status;
}

static pmix_status_t on_group_invite(struct request *req)
{
    const struct group_call *call = group_call_read(req);
    uint64_t timeout = timeout_ms(req->directives);

    if (!call)
        return req->arena.error;
    if (timeout && call->options & GROUP_OPTIONAL)
        req->arena.error = timer_start(&req->timer, timeout, stop_waiting);
    return group_call_prepare(req, invite);
}

bool invitation_cancel(const struct peer *peer, const char *name)
{
    const struct invitation *invitation = invitation_find(name, &peer->proc);

    if (!invitation || !invitation->call)
        return false;
    request_reply(invitation->call, PMIX_GROUP_CONSTRUCT_ABORT);
    return true;
}

/* The invitees' calls */

static void on_joiner_settled(struct request *req)
{
    struct invitation *invitation = req->context;

    invitation_answer(invitation, proc_list_find(&invitation->roll, &req->peer->proc),
                      req->peer->closed ? FAILED : DECLINED);
}

/* A leader on another node may have counted it in by now, so the join waits for that node's word,
 * for as long again. */
static void withdraw(struct timer *timer)
{
    struct request *req = CONTAINER_OF(timer, struct request, timer);
    struct invitation *invitation = req->on_settled == on_joiner_settled ? req->context : NULL;

    if (!invitation || invitation->call || invitation->leaderless) {
        request_reply(req, PMIX_ERR_TIMEOUT);
        return;
    }
    request_set_timeout(req, timeout_ms(req->directives));
    invitation_answer(invitation, proc_list_find(&invitation->roll, &req->peer->proc), DECLINED);
}

static pmix_status_t on_group_join(struct request *req)
{
    const struct group_call *call = group_call_read(req);
    bool accepts = req->args.group.accepts;
    uint64_t timeout = timeout_ms(req->directives);

    if (timeout && req->arena.error == PMIX_SUCCESS)
        req->arena.error = timer_start(&req->timer, timeout, withdraw);
    if (!call || req->arena.error != PMIX_SUCCESS)
        return req->arena.error;

    struct invitation *invitation = invitation_find(call->name, call->members.procs);
    size_t index = invitation ? proc_list_find(&invitation->roll, &req->peer->proc) : 0;
    if (!invitation || index == invitation->roll.count)
        return PMIX_ERR_NOT_FOUND;
    if (invitation->roll.states[index] != AWAITED)
        return PMIX_ERR_INVALID_OPERATION;
    invitation_answer(invitation, index, accepts ? ACCEPTED : DECLINED);
    if (!accepts)
        return PMIX_OPERATION_SUCCEEDED;
    list_append(&invitation->joiners, &req->waiting);
    req->context = invitation;
    req->on_settled = on_joiner_settled;
    return PMIX_SUCCESS;
}

const struct module invite_module = {
    .routes = ROUTES({CMD_GROUP_INVITE, on_group_invite}, {CMD_GROUP_JOIN, on_group_join}),
};
