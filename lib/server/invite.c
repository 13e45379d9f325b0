/* Invitations. Every node with an invitee keeps the invitation, and reports its processes' answers
 * to the leader's node. Once that has them all it tells the others who is in, and the waiting calls
 * construct the group as any other.
 *
 * If the leader dies first, the nodes report to each other instead, and those who have accepted
 * choose a new leader while they construct. */
#include "server/grouping.h"
#include "server/handlers.h"

#include <stdlib.h>
#include <string.h>

/* An invitee's states, which are also the bits of NEWS_ANSWER. */
enum {
    AWAITED = 1 << 0,
    ACCEPTED = 1 << 1,
    DECLINED = 1 << 2,
    FAILED = 1 << 3,
    ANSWERED = ACCEPTED | DECLINED | FAILED,
    WITHOUT_LEADER = 1 << 4, /* the answer was sent to all */
};

struct invitation {
    struct list node;
    pmix_nspace_t name;
    pmix_proc_t leader;
    struct roll roll; /* the leader too; it only grows */
    unsigned options;
    struct request *call; /* the leader's, on its node */
    struct list joiners;  /* by their `waiting` */
    bool leaderless, hurried;
    enum news_kind ending; /* what became of the leader's call, for `review` to spread */
    struct task task;
};

static struct list invitations;

static void review(struct task *task);

static struct invitation *invitation_after(const struct invitation *invitation)
{
    struct list *node = list_next(&invitations, invitation ? &invitation->node : &invitations);

    return node ? CONTAINER_OF(node, struct invitation, node) : NULL;
}

static bool same_proc(const pmix_proc_t *one, const pmix_proc_t *other)
{
    return one->rank == other->rank && strcmp(one->nspace, other->nspace) == 0;
}

static struct invitation *find(const char *name, const pmix_proc_t *leader)
{
    struct invitation *invitation = invitation_after(NULL);

    while (invitation &&
           (strcmp(invitation->name, name) != 0 || !same_proc(&invitation->leader, leader)))
        invitation = invitation_after(invitation);
    return invitation;
}

static struct invitation *create(const char *name, const pmix_proc_t *leader, unsigned options)
{
    struct invitation *invitation = malloc(sizeof *invitation);

    if (invitation) {
        *invitation = (struct invitation){.leader = *leader, .options = options};
        PMIx_Load_nspace(invitation->name, name);
        list_append(&invitations, &invitation->node);
    }
    return invitation;
}

/* Takes the next of its waiting calls away from it. NULL if there is none. */
static struct request *release_call(struct invitation *invitation)
{
    struct list *node = invitation->call ? NULL : list_pop(&invitation->joiners);
    struct request *req = node ? CONTAINER_OF(node, struct request, waiting) : invitation->call;

    invitation->call = NULL;
    if (req) {
        req->on_settled = NULL;
        ((struct group_call *)req->state)->questions = 0;
    }
    return req;
}

static void invitation_free(struct invitation *invitation)
{
    for (struct request *req; (req = release_call(invitation));)
        request_reply(req, PMIX_GROUP_CONSTRUCT_ABORT);
    progress_cancel(&invitation->task);
    list_remove(&invitation->node);
    roll_free(&invitation->roll);
    free(invitation);
}

static struct procset everyone(const struct invitation *invitation)
{
    return (struct procset){invitation->roll.procs, invitation->roll.count};
}

static void tell_everyone(const struct invitation *invitation, struct news news)
{
    struct procset all = everyone(invitation);

    news.name = invitation->name;
    news.leader = invitation->leader;
    news_send(&news, &all);
}

/* A job may be running on other nodes before its host has registered it here. */
static enum place place_of(const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (job && (job->registered || job_member(job, proc->rank)))
        return job_place(job, proc->rank);
    return jobs_departed(proc->nspace) ? PLACE_NOWHERE : PLACE_UNKNOWN;
}

static bool any_may_be_here(const struct procset *list)
{
    for (size_t i = 0; i < list->count; i++) {
        enum place place = place_of(&list->procs[i]);

        if (place == PLACE_HERE || place == PLACE_UNKNOWN)
            return true;
    }
    return false;
}

/* Answers */

static void set_answer(struct invitation *invitation, size_t index, unsigned state)
{
    pmix_status_t code = state == ACCEPTED   ? PMIX_GROUP_INVITE_ACCEPTED
                         : state == DECLINED ? PMIX_GROUP_INVITE_DECLINED
                                             : PMIX_GROUP_INVITE_FAILED;

    invitation->roll.states[index] = (unsigned char)state;
    if (invitation->call)
        group_ask(invitation->call, &(struct group_event){code, invitation->name,
                                                          .about = &invitation->roll.procs[index]});
    progress_post(&invitation->task, review);
}

static void report(struct invitation *invitation, size_t index)
{
    struct news news = {NEWS_ANSWER, invitation->name, invitation->leader,
                        invitation->roll.procs[index], .bits = invitation->roll.states[index]};

    news.bits |= invitation->leaderless ? WITHOUT_LEADER : 0;
    if (invitation->leaderless)
        tell_everyone(invitation, news);
    else
        news_send(&news, &(struct procset){&invitation->leader, 1});
}

/* For a process of this node. While a leader decides alone, an acceptance can be taken back. */
static void answer(struct invitation *invitation, size_t index, unsigned state)
{
    if (index < invitation->roll.count &&
        invitation->roll.states[index] & (invitation->leaderless ? AWAITED : AWAITED | ACCEPTED)) {
        set_answer(invitation, index, state);
        report(invitation, index);
    }
}

static void hear_answer(struct invitation *invitation, const struct news *news)
{
    size_t index = roll_find(&invitation->roll, &news->about);
    unsigned state = news->bits & ANSWERED;

    if (index < invitation->roll.count &&
        (state == ACCEPTED || state == DECLINED || state == FAILED) &&
        (news->bits & WITHOUT_LEADER || invitation->call))
        set_answer(invitation, index, state);
}

/* Invites the processes of this node from that index on. The event is kept for those to come. */
static void welcome(struct invitation *invitation, size_t first)
{
    struct roll *roll = &invitation->roll;
    struct procset all = everyone(invitation);
    size_t leader = roll_find(roll, &invitation->leader);
    struct group_event event = {PMIX_GROUP_INVITED, invitation->name, &invitation->leader,
                                .members = &all};
    struct procset invited = {calloc(roll->count - first + 1, sizeof *all.procs), 0};

    if (leader < roll->count)
        roll->states[leader] = ACCEPTED;
    for (size_t i = first; i < roll->count; i++) {
        const struct member *member = members_find(&roll->procs[i]);
        enum place place = place_of(&roll->procs[i]);

        if (i == leader || place == PLACE_ELSEWHERE)
            continue;
        if (place == PLACE_NOWHERE || (member && member_gone(member)) || !invited.procs)
            answer(invitation, i, FAILED);
        else
            invited.procs[invited.count++] = roll->procs[i];
    }
    group_raise(&event, &invited);
    free(invited.procs);
    progress_post(&invitation->task, review);
}

static void hear_invited(struct invitation *invitation, const struct news *news)
{
    if (!invitation && any_may_be_here(&news->list))
        invitation = create(news->name, &news->leader, news->bits);
    if (!invitation)
        return;

    size_t known = invitation->roll.count;
    if (roll_add(&invitation->roll, news->list.procs, news->list.count, AWAITED) == PMIX_SUCCESS) {
        welcome(invitation, known);
    } else {
        invitation->ending = NEWS_ABORTED;
        progress_post(&invitation->task, review);
    }
}

/* Endings */

static void lose_leader(struct invitation *invitation, bool had_answers)
{
    struct roll *roll = &invitation->roll;

    invitation->leaderless = true;
    for (size_t i = 0; i < roll->count; i++) {
        enum place place = place_of(&roll->procs[i]);

        if (same_proc(&roll->procs[i], &invitation->leader))
            roll->states[i] = FAILED;
        else if ((place == PLACE_HERE || place == PLACE_NOWHERE) && roll->states[i] & ANSWERED)
            report(invitation, i);
        else if (had_answers)
            roll->states[i] = AWAITED; /* it may have changed on its way, and comes again */
    }
    progress_post(&invitation->task, review);
}

static void abort_here(struct invitation *invitation)
{
    struct procset all = everyone(invitation);

    group_raise(&(struct group_event){PMIX_GROUP_CONSTRUCT_ABORT, .name = invitation->name}, &all);
    invitation_free(invitation);
}

/* Calls that have gone on to construct the group can no longer complete. */
static void abort_constructs(const struct news *news)
{
    for (size_t i = 0; i < news->list.count; i++) {
        const struct member *member = members_find(&news->list.procs[i]);
        const struct list *requests = member && member->peer ? &member->peer->requests : NULL;

        for (struct list *node = requests ? list_first(requests) : NULL, *next; node; node = next) {
            struct request *req = CONTAINER_OF(node, struct request, node);
            enum command command = req->msg.command;

            next = list_next(requests, node);
            if ((command == CMD_GROUP_INVITE || command == CMD_GROUP_JOIN) &&
                strcmp(((const struct group_call *)req->state)->name, news->name) == 0)
                request_reply(req, PMIX_GROUP_CONSTRUCT_ABORT);
        }
    }
}

/* Frees the invitation. Its calls that are among the members go on to construct the group. */
static void gather(struct invitation *invitation, const struct procset *members, unsigned options)
{
    struct roll chosen = {members->procs, NULL, members->count};
    struct news aborted = {NEWS_ABORTED, invitation->name, invitation->leader, .list = *members};
    size_t awaited = 0;

    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = members_find(&members->procs[i]);

        awaited += member && !member_gone(member);
    }
    for (struct request *req; (req = release_call(invitation));) {
        struct group_call *call = req->state;

        if (roll_find(&chosen, &req->peer->proc) == chosen.count) {
            request_reply(req, PMIX_ERR_TIMEOUT);
            continue;
        }
        call->options = options | (req->msg.command == CMD_GROUP_INVITE ? GROUP_LEADS : 0);
        group_call_set_members(req, members);
        request_resume(req, construct_begin);
        awaited--;
    }
    if (awaited > 0) { /* one has stopped waiting since it accepted */
        news_send(&aborted, members);
        abort_constructs(&aborted);
    }
    invitation_free(invitation);
}

static void conclude(struct invitation *invitation)
{
    unsigned options = invitation->options;
    struct procset members;

    if (roll_select(&invitation->roll, ACCEPTED, &members) != PMIX_SUCCESS) {
        tell_everyone(invitation, (struct news){.kind = NEWS_ABORTED});
        abort_here(invitation);
        return;
    }
    options |= members.count < invitation->roll.count ? GROUP_PARTIAL : 0;
    if (invitation->leaderless)
        options = (options & ~(unsigned)GROUP_OPTIONAL) | COLLECTIVE_TOLERANT | GROUP_NOTIFIES |
                  GROUP_SURVIVES | GROUP_LEADER_LOST;
    else
        tell_everyone(invitation, (struct news){NEWS_GATHERED, .bits = options, .list = members});
    gather(invitation, &members, options);
    free(members.procs);
}

static void review(struct task *task)
{
    struct invitation *invitation = CONTAINER_OF(task, struct invitation, task);
    const struct group_call *call = invitation->call ? invitation->call->state : NULL;
    bool deciding = call && call->questions == 0;
    enum news_kind ending = invitation->ending;

    invitation->ending = 0;
    if (ending)
        tell_everyone(invitation, (struct news){.kind = ending});
    if (ending == NEWS_ABORTED)
        abort_here(invitation);
    else if (ending == NEWS_LEADER_LOST)
        lose_leader(invitation, true);
    else if (deciding && call->options & GROUP_ABORTS)
        request_reply(invitation->call, PMIX_GROUP_CONSTRUCT_ABORT);
    else if (deciding && !(invitation->options & COLLECTIVE_TOLERANT) &&
             roll_count(&invitation->roll, FAILED))
        request_reply(invitation->call, PMIX_ERR_PROC_TERM_WO_SYNC);
    else if ((deciding || invitation->leaderless) &&
             (invitation->hurried || !roll_count(&invitation->roll, AWAITED)))
        conclude(invitation);
}

void invitation_hear(const struct news *news)
{
    struct invitation *invitation = find(news->name, &news->leader);

    if (news->kind == NEWS_INVITED)
        hear_invited(invitation, news);
    else if (news->kind == NEWS_ABORTED && !invitation)
        abort_constructs(news);
    else if (news->kind == NEWS_ABORTED)
        abort_here(invitation);
    else if (news->kind == NEWS_ANSWER && invitation)
        hear_answer(invitation, news);
    else if (news->kind == NEWS_LEADER_LOST && invitation)
        lose_leader(invitation, false);
    else if (news->kind == NEWS_GATHERED && invitation)
        gather(invitation, &news->list, news->bits);
}

bool invitation_cancel(const struct peer *peer, const char *name)
{
    const struct invitation *invitation = find(name, &peer->proc);

    if (!invitation || !invitation->call)
        return false;
    request_reply(invitation->call, PMIX_GROUP_CONSTRUCT_ABORT);
    return true;
}

/* The leader's call */

static void on_leader_settled(struct request *req)
{
    struct invitation *invitation = req->context;

    invitation->call = NULL;
    invitation->hurried = false;
    invitation->ending =
        req->peer->closed && !req->peer->finalized ? NEWS_LEADER_LOST : NEWS_ABORTED;
    progress_post(&invitation->task, review);
}

static void on_verdict(struct request *req)
{
    progress_post(&((struct invitation *)req->context)->task, review);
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
        status = roll_add(&invitation->roll, leader, 1, ACCEPTED);
    if (status == PMIX_SUCCESS)
        status = roll_add(&invitation->roll, call->members.procs, call->members.count, AWAITED);
    if (status != PMIX_SUCCESS) {
        invitation->roll.count = known;
        return status;
    }
    tell_everyone(invitation, (struct news){NEWS_INVITED, .bits = invitation->options,
                                            .list = everyone(invitation)});
    welcome(invitation, known);
    return PMIX_SUCCESS;
}

/* A second call, while the first waits, only adds invitees. */
static pmix_status_t invite(struct request *req)
{
    struct group_call *call = req->state;
    struct invitation *invitation = find(call->name, &req->peer->proc);
    pmix_status_t status;

    req->key = call->name;
    if (invitation) {
        status = invitation->call ? enrol(invitation, call) : PMIX_ERR_EXISTS;
        return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
    }
    invitation = create(call->name, &req->peer->proc,
                        (call->options & ~(unsigned)GROUP_LEADS) | GROUP_INVITED);
    if (!invitation)
        return PMIX_ERR_NOMEM;
    invitation->call = req;
    call->on_verdict = on_verdict;
    req->context = invitation;
    req->on_settled = on_leader_settled;
    status = enrol(invitation, call);
    if (status != PMIX_SUCCESS) {
        release_call(invitation);
        invitation_free(invitation);
    }
    return status;
}

pmix_status_t on_group_invite(struct request *req)
{
    const struct group_call *call = group_call_read(req);
    uint64_t timeout = timeout_ms(req->directives);

    if (!call)
        return req->in.error;
    if (timeout && call->options & GROUP_OPTIONAL)
        req->in.error = timer_start(&req->timer, timeout, stop_waiting);
    return group_call_prepare(req, invite);
}

/* The invitees' calls */

static void on_joiner_settled(struct request *req)
{
    struct invitation *invitation = req->context;

    answer(invitation, roll_find(&invitation->roll, &req->peer->proc),
           req->peer->closed ? FAILED : DECLINED);
}

pmix_status_t on_group_join(struct request *req)
{
    const struct group_call *call = group_call_read(req);
    bool accepts = get_bool(&req->in);

    if (!call || req->in.error != PMIX_SUCCESS)
        return req->in.error;

    struct invitation *invitation = find(call->name, call->members.procs);
    size_t index = invitation ? roll_find(&invitation->roll, &req->peer->proc) : 0;
    if (!invitation || index == invitation->roll.count)
        return PMIX_ERR_NOT_FOUND;
    if (invitation->roll.states[index] != AWAITED)
        return PMIX_ERR_INVALID_OPERATION;
    answer(invitation, index, accepts ? ACCEPTED : DECLINED);
    if (!accepts)
        return PMIX_OPERATION_SUCCEEDED;
    list_append(&invitation->joiners, &req->waiting);
    req->context = invitation;
    req->on_settled = on_joiner_settled;
    return PMIX_SUCCESS;
}

static void on_member_gone(struct member *member)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, member->job->name, member->rank);
    for (struct invitation *invitation = NULL; (invitation = invitation_after(invitation));) {
        if (!same_proc(&proc, &invitation->leader))
            answer(invitation, roll_find(&invitation->roll, &proc), FAILED);
    }
}

/* Even ranks that were never registered have failed now. */
static void on_job_removed(struct job *job)
{
    for (struct invitation *invitation = invitation_after(NULL), *next; invitation;
         invitation = next) {
        struct procset all = everyone(invitation);

        next = invitation_after(invitation);
        for (size_t i = 0; i < all.count; i++) {
            const pmix_proc_t *proc = &all.procs[i];

            if (strcmp(proc->nspace, job->name) == 0 && job_place(job, proc->rank) == PLACE_HERE &&
                !same_proc(proc, &invitation->leader))
                answer(invitation, i, FAILED);
        }
        if (!any_may_be_here(&all) && !invitation->call && !invitation->ending)
            invitation_free(invitation);
    }
}

static void stop(void)
{
    for (struct list *node; (node = list_pop(&invitations));)
        invitation_free(CONTAINER_OF(node, struct invitation, node));
}

const struct chapter invite_chapter = {
    .stop = stop,
    .member_gone = on_member_gone,
    .job_removed = on_job_removed,
};
