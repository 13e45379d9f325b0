/* The state machine of invitations. One begins as LEADING on the leader's node, and as FOLLOWING on
 * the others. The table has its transitions, and it ends, and is freed, in one of two ways:
 *
 *   gathered  Those who have accepted go on to construct the group. LEADING and LEADERLESS come to
 *             this once nobody is awaited, HURRIED at once, and FOLLOWING by MESSAGE_GATHERED.
 *   aborted   The waiting calls fail. CALLED_OFF comes to this, and the others by MESSAGE_ABORTED.
 *
 * An invitee goes from AWAITED to ACCEPTED, DECLINED or FAILED. While one leader decides, it may
 * go on from ACCEPTED to either of the others. Without a leader an answer is final, since some
 * node may have acted on it.
 *
 * What happens on this node only changes states. `review`, in a task of its own, acts on them. */
#include "server/group/invitation.h"

#include "server/core/user.h"
#include "server/group/construct.h"
#include "server/modules.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum invitation_event {
    TIME_IS_UP,    /* the time limit for optional invitees has passed */
    CALL_ENDED,    /* the leader's call has timed out or failed, or the leader has aborted it */
    CALLER_DIED,   /* the leader has died while its call waited */
    LOSS_IS_KNOWN, /* this node has told the others so, or has been told */
};

static const struct {
    enum invitation_state from;
    enum invitation_event by;
    enum invitation_state to;
} transitions[] = {
    {INVITATION_LEADING, TIME_IS_UP, INVITATION_HURRIED},
    {INVITATION_LEADING, CALL_ENDED, INVITATION_CALLED_OFF},
    {INVITATION_LEADING, CALLER_DIED, INVITATION_LEADER_DIED},
    {INVITATION_HURRIED, CALL_ENDED, INVITATION_CALLED_OFF},
    {INVITATION_HURRIED, CALLER_DIED, INVITATION_LEADER_DIED},
    {INVITATION_LEADER_DIED, LOSS_IS_KNOWN, INVITATION_LEADERLESS},
    {INVITATION_FOLLOWING, LOSS_IS_KNOWN, INVITATION_LEADERLESS},
};

static struct list invitations;
static struct map newest_by_name;

static void review(struct task *task);

static void schedule_review(struct invitation *invitation)
{
    progress_post(&invitation->review, review);
}

static void change_state(struct invitation *invitation, enum invitation_event by)
{
    for (size_t i = 0; i < COUNT_OF(transitions); i++) {
        if (transitions[i].from == invitation->state && transitions[i].by == by) {
            invitation->state = transitions[i].to;
            schedule_review(invitation);
            return;
        }
    }
    assert(!"the invitation's state has no such transition");
}

static bool is_leaderless(const struct invitation *invitation)
{
    return invitation->state == INVITATION_LEADERLESS;
}

static struct invitation *newest_named(const char *name)
{
    return map_get(&newest_by_name, name, strlen(name));
}

static bool make_newest(struct invitation *invitation)
{
    return map_put(&newest_by_name, invitation->name, strlen(invitation->name), invitation);
}

static void unlink_name(struct invitation *invitation)
{
    struct invitation *newer = newest_named(invitation->name);

    if (newer != invitation) {
        while (newer->namesake != invitation)
            newer = newer->namesake;
        newer->namesake = invitation->namesake;
    } else if (invitation->namesake) {
        make_newest(invitation->namesake); /* a replacement cannot fail */
    } else {
        map_remove(&newest_by_name, invitation->name, strlen(invitation->name));
    }
}

struct invitation *invitation_find(const char *name, const pmix_proc_t *leader)
{
    struct invitation *invitation = newest_named(name);

    while (invitation && !proc_equals(&invitation->leader, leader))
        invitation = invitation->namesake;
    return invitation;
}

static struct invitation *create(const char *name, const pmix_proc_t *leader, unsigned options,
                                 enum invitation_state state)
{
    struct invitation *invitation = calloc(1, sizeof *invitation);

    if (!invitation)
        return NULL;
    PMIx_Load_nspace(invitation->name, name);
    invitation->namesake = newest_named(invitation->name);
    if (!make_newest(invitation)) {
        free(invitation);
        return NULL;
    }
    invitation->leader = *leader;
    invitation->state = state;
    invitation->options = options;
    invitation->invitees.budget = user_budget_of(leader, 1);
    list_append(&invitations, &invitation->node);
    return invitation;
}

/* Takes the next waiting call out of an invitation that is about to be freed, or gives NULL. */
static struct group_call *take_call(struct invitation *invitation)
{
    struct group_call *call = invitation->leader_call;

    invitation->leader_call = NULL;
    if (!call)
        call = LIST_FIRST_ITEM(&invitation->joins, struct group_call, wait.node);
    if (call) {
        wait_end(&call->wait);
        call->invitation = NULL;
    }
    return call;
}

/* Aborts the calls that still wait. */
static void destroy(struct invitation *invitation)
{
    for (const struct group_call *call; (call = take_call(invitation));)
        request_reply(call->req, PMIX_GROUP_CONSTRUCT_ABORT);
    progress_cancel(&invitation->review);
    list_remove(&invitation->node);
    unlink_name(invitation);
    proc_list_free(&invitation->invitees);
    request_release(invitation->payer);
    free(invitation);
}

/* For procs_free. If memory is short it is empty, and so nobody is told. */
static struct procs list_everyone(const struct invitation *invitation)
{
    struct procs everyone;

    proc_list_select(&invitation->invitees, ANY_STATE, &everyone);
    return everyone;
}

static void tell(const struct invitation *invitation, struct group_message message,
                 struct procs audience)
{
    message.name = invitation->name;
    message.leader = invitation->leader;
    group_message_send(&message, audience);
}

static void tell_everyone(const struct invitation *invitation, struct group_message message)
{
    struct procs everyone = list_everyone(invitation);

    tell(invitation, message, everyone);
    procs_free(everyone);
}

/* A job may be running on other nodes before its host has registered it here. */
static enum place place_of(const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (job && (job->registered || job_client(job, proc->rank)))
        return job_place(job, proc->rank);
    if (jobs_departed(proc->nspace))
        return PLACE_NOWHERE;
    return PLACE_UNKNOWN;
}

/* Answers */

static pmix_status_t event_for(unsigned answer)
{
    switch (answer) {
    case INVITEE_ACCEPTED:
        return PMIX_GROUP_INVITE_ACCEPTED;
    case INVITEE_DECLINED:
        return PMIX_GROUP_INVITE_DECLINED;
    default:
        return PMIX_GROUP_INVITE_FAILED;
    }
}

static void record_answer(struct invitation *invitation, size_t index, unsigned answer)
{
    pmix_proc_t invitee = proc_list_at(&invitation->invitees, index);
    struct group_event event = {event_for(answer), invitation->name, .about = &invitee};

    invitation->invitees.states[index] = (unsigned char)answer;
    if (invitation->leader_call)
        group_call_ask(invitation->leader_call, &event);
    schedule_review(invitation);
}

static void report_answer(const struct invitation *invitation, size_t index)
{
    struct group_message message = {
        .kind = MESSAGE_ANSWER,
        .about = proc_list_at(&invitation->invitees, index),
        .bits = invitation->invitees.states[index],
    };

    if (is_leaderless(invitation)) {
        message.bits |= ANSWER_TO_ALL;
        tell_everyone(invitation, message);
    } else {
        tell(invitation, message, (struct procs){&invitation->leader, 1});
    }
}

/* For an invitee that this node speaks for. An answer that comes too late is dropped. */
static void answer_at(struct invitation *invitation, size_t index, enum invitee_state answer)
{
    unsigned may_change = INVITEE_AWAITED;

    if (!is_leaderless(invitation))
        may_change |= INVITEE_ACCEPTED;
    if (invitation->invitees.states[index] & may_change) {
        record_answer(invitation, index, answer);
        report_answer(invitation, index);
    }
}

static void answer_for(struct invitation *invitation, const pmix_proc_t *invitee,
                       enum invitee_state answer)
{
    size_t index;

    if (proc_list_find(&invitation->invitees, invitee, &index))
        answer_at(invitation, index, answer);
}

static bool can_never_answer(const pmix_proc_t *proc)
{
    const struct local_client *client = local_client_find(proc);

    if (client && local_client_gone(client))
        return true;
    return place_of(proc) == PLACE_NOWHERE;
}

/* Invites the processes of this node from that index on. The event is kept for those to come. */
static void invite_local(struct invitation *invitation, size_t first)
{
    struct proc_list *invitees = &invitation->invitees;
    struct procs everyone = list_everyone(invitation);
    pmix_proc_t *invited = calloc(proc_list_size(invitees) - first + 1, sizeof *invited);
    bool has_room = everyone.items && invited;
    size_t count = 0;
    size_t leader;

    if (proc_list_find(invitees, &invitation->leader, &leader))
        invitees->states[leader] = INVITEE_ACCEPTED;
    for (size_t i = first; i < proc_list_size(invitees); i++) {
        pmix_proc_t proc = proc_list_at(invitees, i);

        if (i == leader || place_of(&proc) == PLACE_ELSEWHERE)
            continue;
        if (!has_room || can_never_answer(&proc))
            answer_at(invitation, i, INVITEE_FAILED);
        else
            invited[count++] = proc;
    }

    struct group_event event = {PMIX_GROUP_INVITED, invitation->name, &invitation->leader,
                                .members = &everyone};
    group_raise(&event, (struct procs){invited, count});
    free(invited);
    procs_free(everyone);
    schedule_review(invitation);
}

/* Endings */

/* Each node tells all the others what its own invitees have answered so far. */
static void lose_leader(struct invitation *invitation)
{
    struct proc_list *invitees = &invitation->invitees;
    bool was_leading = invitation->state == INVITATION_LEADER_DIED;

    change_state(invitation, LOSS_IS_KNOWN);
    for (size_t i = 0; i < proc_list_size(invitees); i++) {
        pmix_proc_t proc = proc_list_at(invitees, i);
        enum place place = place_of(&proc);
        bool is_ours = place == PLACE_HERE || place == PLACE_NOWHERE;

        if (proc_equals(&proc, &invitation->leader))
            invitees->states[i] = INVITEE_FAILED;
        else if (is_ours && invitees->states[i] & INVITEE_ANSWERED)
            report_answer(invitation, i);
        else if (was_leading)
            invitees->states[i] = INVITEE_AWAITED; /* it may have changed, and comes again */
    }
}

static void abort_here(struct invitation *invitation)
{
    struct group_event event = {PMIX_GROUP_CONSTRUCT_ABORT, .name = invitation->name};
    struct procs everyone = list_everyone(invitation);

    group_raise(&event, everyone);
    procs_free(everyone);
    destroy(invitation);
}

static void abort_everywhere(struct invitation *invitation)
{
    tell_everyone(invitation, (struct group_message){.kind = MESSAGE_ABORTED});
    abort_here(invitation);
}

static void abort_calls_of(const struct peer *peer, const char *name)
{
    struct list_walk walk = LIST_WALK(&peer->requests, struct request, node);

    for (struct request *req; (req = list_walk_next(&walk));) {
        if (req->command != CMD_GROUP_INVITE && req->command != CMD_GROUP_JOIN)
            continue;
        if (strcmp(req->args.group.group, name) == 0) {
            collective_withdraw(req);
            request_reply(req, PMIX_GROUP_CONSTRUCT_ABORT);
        }
    }
}

/* Calls that have gone on to construct the group can no longer complete. */
static void abort_constructs(const char *name, struct procs members)
{
    for (size_t i = 0; i < members.count; i++) {
        const struct local_client *client = local_client_find(&members.items[i]);

        if (client && client->peer)
            abort_calls_of(client->peer, name);
    }
}

static bool lives_here(const pmix_proc_t *proc)
{
    const struct local_client *client = local_client_find(proc);

    return client && !local_client_gone(client);
}

static bool is_among(struct procs members, const pmix_proc_t *proc)
{
    for (size_t i = 0; i < members.count; i++) {
        if (proc_equals(&members.items[i], proc))
            return true;
    }
    return false;
}

/* Frees the invitation. Its calls that are among the members go on to construct the group. */
static void gather(struct invitation *invitation, struct procs members, unsigned options)
{
    size_t without_call = 0;

    for (size_t i = 0; i < members.count; i++) {
        if (lives_here(&members.items[i]))
            without_call++;
    }
    for (struct group_call *call; (call = take_call(invitation));) {
        const pmix_proc_t *caller = &call->req->peer->proc;

        if (!is_among(members, caller)) {
            request_reply(call->req, PMIX_ERR_TIMEOUT);
            continue;
        }
        call->options = options;
        if (call->req->command == CMD_GROUP_INVITE)
            call->options |= GROUP_LEADS;
        group_call_set_members(call, members);
        group_call_resume(call, construct_begin);
        if (lives_here(caller)) /* a call can outlast its process by a task */
            without_call--;
    }
    /* A member has stopped waiting since it accepted, so the construct would never complete. */
    if (without_call > 0) {
        tell(invitation, (struct group_message){.kind = MESSAGE_ABORTED, .list = members}, members);
        abort_constructs(invitation->name, members);
    }
    destroy(invitation);
}

static void conclude(struct invitation *invitation)
{
    unsigned options = invitation->options;
    struct procs members;

    if (proc_list_select(&invitation->invitees, INVITEE_ACCEPTED, &members) != PMIX_SUCCESS) {
        abort_everywhere(invitation);
        return;
    }
    if (members.count < proc_list_size(&invitation->invitees))
        options |= GROUP_PARTIAL;
    if (is_leaderless(invitation)) {
        /* These make the construct ask its members for a new leader. */
        options &= ~(unsigned)GROUP_OPTIONAL;
        options |= COLLECTIVE_TOLERANT | GROUP_NOTIFIES | GROUP_SURVIVES | GROUP_LEADER_LOST;
    } else {
        struct group_message gathered = {MESSAGE_GATHERED, .bits = options, .list = members};

        tell_everyone(invitation, gathered);
    }
    gather(invitation, members, options);
    procs_free(members);
}

static bool has_invitee(const struct invitation *invitation, enum invitee_state state)
{
    return proc_list_has_state(&invitation->invitees, state);
}

static void decide_as_leader(struct invitation *invitation)
{
    const struct group_call *call = invitation->leader_call;
    bool is_tolerant = invitation->options & COLLECTIVE_TOLERANT;

    assert(call);
    if (call->questions > 0)
        return; /* its handlers may yet abort it, or invite others */
    if (call->options & GROUP_ABORTS)
        request_reply(call->req, PMIX_GROUP_CONSTRUCT_ABORT);
    else if (!is_tolerant && has_invitee(invitation, INVITEE_FAILED))
        request_reply(call->req, PMIX_ERR_PROC_TERM_WO_SYNC);
    else if (invitation->state == INVITATION_HURRIED || !has_invitee(invitation, INVITEE_AWAITED))
        conclude(invitation);
}

static void review(struct task *task)
{
    struct invitation *invitation = CONTAINER_OF(task, struct invitation, review);

    switch (invitation->state) {
    case INVITATION_LEADING:
    case INVITATION_HURRIED:
        decide_as_leader(invitation);
        break;
    case INVITATION_CALLED_OFF:
        abort_everywhere(invitation);
        break;
    case INVITATION_LEADER_DIED:
        tell_everyone(invitation, (struct group_message){.kind = MESSAGE_LEADER_LOST});
        lose_leader(invitation);
        break;
    case INVITATION_LEADERLESS:
        if (!has_invitee(invitation, INVITEE_AWAITED))
            conclude(invitation);
        break;
    case INVITATION_FOLLOWING:
        break;
    }
}

/* The leader's calls */

static void on_leader_settled(struct group_call *call)
{
    struct invitation *invitation = call->invitation;
    const struct peer *leader = call->req->peer;

    invitation->leader_call = NULL;
    if (leader->closed && !leader->finalized)
        change_state(invitation, CALLER_DIED);
    else
        change_state(invitation, CALL_ENDED);
}

static void on_leader_verdict(struct group_call *call)
{
    schedule_review(call->invitation);
}

static const struct group_stage leading = {
    .cancel = on_leader_settled,
    .on_verdict = on_leader_verdict,
};

/* The leader is the group's first member, unless it has listed itself. */
static pmix_status_t add_invitees(struct invitation *invitation, const struct group_call *call,
                                  const struct procset *set)
{
    const pmix_proc_t *leader = &invitation->leader;
    size_t known = proc_list_size(&invitation->invitees);
    pmix_status_t status = PMIX_SUCCESS;

    if (!procset_has(set, leader->nspace, leader->rank))
        status = proc_list_add(&invitation->invitees, (struct procs){leader, 1}, INVITEE_ACCEPTED);
    if (status == PMIX_SUCCESS)
        status = proc_list_add(&invitation->invitees, call->members, INVITEE_AWAITED);
    if (status != PMIX_SUCCESS)
        return status;

    struct group_message message = {MESSAGE_INVITED, .bits = invitation->options};
    message.list = list_everyone(invitation);
    if (!message.list.items) {
        proc_ranges_truncate(&invitation->invitees.procs, known);
        return PMIX_ERR_NOMEM;
    }
    tell(invitation, message, message.list);
    procs_free(message.list);
    invite_local(invitation, known);
    return PMIX_SUCCESS;
}

pmix_status_t invitation_begin(struct group_call *call, const struct procset *set)
{
    struct request *req = call->req;
    unsigned options = (call->options & ~(unsigned)GROUP_LEADS) | GROUP_INVITED;
    struct invitation *invitation =
        create(call->name, &req->peer->proc, options, INVITATION_LEADING);

    if (!invitation)
        return PMIX_ERR_NOMEM;
    request_hold(req);
    invitation->payer = req;
    invitation->invitees.budget = &req->budget;
    invitation->leader_call = call;
    call->invitation = invitation;
    group_call_wait(call, &leading);

    pmix_status_t status = add_invitees(invitation, call, set);
    if (status != PMIX_SUCCESS) {
        take_call(invitation); /* so that its reply is this status */
        destroy(invitation);
    }
    return status;
}

pmix_status_t invitation_extend(struct invitation *invitation, const struct group_call *call,
                                const struct procset *set)
{
    if (!invitation->leader_call)
        return PMIX_ERR_EXISTS;
    return add_invitees(invitation, call, set);
}

void invitation_hurry(struct invitation *invitation)
{
    change_state(invitation, TIME_IS_UP);
}

bool invitation_cancel(const char *name, const pmix_proc_t *leader)
{
    const struct invitation *invitation = invitation_find(name, leader);

    if (!invitation || !invitation->leader_call)
        return false;
    request_reply(invitation->leader_call->req, PMIX_GROUP_CONSTRUCT_ABORT);
    return true;
}

/* The invitees' calls */

static void on_join_settled(struct group_call *call)
{
    const struct peer *invitee = call->req->peer;

    if (invitee->closed)
        answer_for(call->invitation, &invitee->proc, INVITEE_FAILED);
    else
        answer_for(call->invitation, &invitee->proc, INVITEE_DECLINED);
}

static const struct group_stage joining = {.cancel = on_join_settled};

pmix_status_t invitation_join(struct invitation *invitation, struct group_call *call, bool accepts)
{
    size_t index;

    if (!proc_list_find(&invitation->invitees, &call->req->peer->proc, &index))
        return PMIX_ERR_NOT_FOUND;
    if (invitation->invitees.states[index] != INVITEE_AWAITED)
        return PMIX_ERR_INVALID_OPERATION;
    if (!accepts) {
        answer_at(invitation, index, INVITEE_DECLINED);
        return PMIX_OPERATION_SUCCEEDED;
    }
    answer_at(invitation, index, INVITEE_ACCEPTED);
    call->invitation = invitation;
    group_call_wait(call, &joining);
    list_append(&invitation->joins, &call->wait.node);
    return PMIX_SUCCESS;
}

void invitation_retract(struct group_call *call)
{
    answer_for(call->invitation, &call->req->peer->proc, INVITEE_DECLINED);
}

/* Other nodes' messages */

static bool may_be_here(struct procs procs)
{
    for (size_t i = 0; i < procs.count; i++) {
        enum place place = place_of(&procs.items[i]);

        if (place == PLACE_HERE || place == PLACE_UNKNOWN)
            return true;
    }
    return false;
}

static void hear_invited(struct invitation *invitation, const struct group_message *message)
{
    if (!invitation && may_be_here(message->list))
        invitation = create(message->name, &message->leader, message->bits, INVITATION_FOLLOWING);
    if (!invitation)
        return;

    size_t known = proc_list_size(&invitation->invitees);
    if (proc_list_add(&invitation->invitees, message->list, INVITEE_AWAITED) == PMIX_SUCCESS)
        invite_local(invitation, known);
    else
        abort_everywhere(invitation);
}

static void hear_answer(struct invitation *invitation, const struct group_message *message)
{
    unsigned answer = message->bits & INVITEE_ANSWERED;
    size_t index;

    if (answer != INVITEE_ACCEPTED && answer != INVITEE_DECLINED && answer != INVITEE_FAILED)
        return;
    if (!invitation->leader_call && !(message->bits & ANSWER_TO_ALL))
        return; /* it was meant for a leader, and will come again */
    if (!proc_list_find(&invitation->invitees, &message->about, &index))
        return;

    unsigned before = invitation->invitees.states[index];
    if (answer == before)
        return;
    if (invitation->leader_call && before == INVITEE_ACCEPTED && answer == INVITEE_DECLINED) {
        struct group_message released = {MESSAGE_RELEASED, .about = message->about};

        tell(invitation, released, (struct procs){&message->about, 1});
    }
    record_answer(invitation, index, answer);
}

static void hear_released(const struct invitation *invitation, const pmix_proc_t *invitee)
{
    struct list_walk walk = LIST_WALK(&invitation->joins, struct group_call, wait.node);

    for (const struct group_call *call; (call = list_walk_next(&walk));) {
        if (proc_equals(&call->req->peer->proc, invitee)) {
            request_reply(call->req, PMIX_ERR_TIMEOUT);
            return;
        }
    }
}

void invitation_hear(const struct group_message *message)
{
    struct invitation *invitation = invitation_find(message->name, &message->leader);

    if (message->kind == MESSAGE_INVITED) {
        hear_invited(invitation, message);
        return;
    }
    if (!invitation) {
        if (message->kind == MESSAGE_ABORTED)
            abort_constructs(message->name, message->list);
        return;
    }
    switch (message->kind) {
    case MESSAGE_ANSWER:
        hear_answer(invitation, message);
        break;
    case MESSAGE_RELEASED:
        hear_released(invitation, &message->about);
        break;
    case MESSAGE_LEADER_LOST:
        if (invitation->state == INVITATION_FOLLOWING)
            lose_leader(invitation);
        break;
    case MESSAGE_GATHERED:
        gather(invitation, message->list, message->bits);
        break;
    case MESSAGE_ABORTED:
        abort_here(invitation);
        break;
    default:
        break; /* a later release's */
    }
}

/* Processes and jobs that go */

static void on_client_gone(struct local_client *client)
{
    struct list_walk walk = LIST_WALK(&invitations, struct invitation, node);
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, client->job->name, client->rank);
    for (struct invitation *invitation; (invitation = list_walk_next(&walk));) {
        if (!proc_equals(&proc, &invitation->leader))
            answer_for(invitation, &proc, INVITEE_FAILED);
    }
}

/* Even ranks that were never registered have failed now. A leader's node does not wait to hear that
 * of another job's ranks elsewhere: their nodes may have removed it before the invitation came. */
static void fail_invitees_of(struct invitation *invitation, const struct job *job)
{
    bool anywhere = invitation->leader_call && strcmp(invitation->leader.nspace, job->name) != 0;

    for (size_t i = 0; i < proc_list_size(&invitation->invitees); i++) {
        pmix_proc_t proc = proc_list_at(&invitation->invitees, i);

        if (strcmp(proc.nspace, job->name) != 0 || proc_equals(&proc, &invitation->leader))
            continue;
        if (anywhere || job_place(job, proc.rank) == PLACE_HERE)
            answer_at(invitation, i, INVITEE_FAILED);
    }
}

static bool concerns_this_node(const struct invitation *invitation)
{
    if (invitation->state != INVITATION_FOLLOWING && !is_leaderless(invitation))
        return true;
    for (size_t i = 0; i < proc_list_size(&invitation->invitees); i++) {
        pmix_proc_t proc = proc_list_at(&invitation->invitees, i);
        enum place place = place_of(&proc);

        if (place == PLACE_HERE)
            return true;
        /* A job that is unknown here may never come, and only a leader would end that wait. */
        if (place == PLACE_UNKNOWN && !is_leaderless(invitation))
            return true;
    }
    return false;
}

static void on_job_removed(struct job *job)
{
    struct list_walk walk = LIST_WALK(&invitations, struct invitation, node);

    for (struct invitation *invitation; (invitation = list_walk_next(&walk));) {
        fail_invitees_of(invitation, job);
        if (!concerns_this_node(invitation))
            destroy(invitation);
    }
}

static void stop(void)
{
    while (!list_empty(&invitations))
        destroy(LIST_POP_ITEM(&invitations, struct invitation, node));
    map_free(&newest_by_name, NULL);
}

const struct module invitation_module = {
    .stop = stop,
    .client_gone = on_client_gone,
    .job_removed = on_job_removed,
};
