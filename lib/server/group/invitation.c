#include "server/group/invitation.h"

#include "server/core/user.h"
#include "server/modules.h"

#include <stdlib.h>
#include <string.h>

static struct list invitations;

static void review(struct task *task);

void invitation_review(struct invitation *invitation)
{
    progress_post(&invitation->task, review);
}

static struct invitation *invitation_after(const struct invitation *invitation)
{
    struct list *node = list_next(&invitations, invitation ? &invitation->node : &invitations);

    return node ? CONTAINER_OF(node, struct invitation, node) : NULL;
}

static bool same_proc(const pmix_proc_t *one, const pmix_proc_t *other)
{
    return one->rank == other->rank && strcmp(one->nspace, other->nspace) == 0;
}

struct invitation *invitation_find(const char *name, const pmix_proc_t *leader)
{
    struct invitation *invitation = invitation_after(NULL);

    while (invitation &&
           (strcmp(invitation->name, name) != 0 || !same_proc(&invitation->leader, leader)))
        invitation = invitation_after(invitation);
    return invitation;
}

struct invitation *invitation_create(const char *name, const pmix_proc_t *leader, unsigned options)
{
    struct invitation *invitation = malloc(sizeof *invitation);

    if (invitation) {
        *invitation = (struct invitation){
            .leader = *leader, .roll.budget = user_budget_of(leader, 1), .options = options};
        PMIx_Load_nspace(invitation->name, name);
        list_append(&invitations, &invitation->node);
    }
    return invitation;
}

struct request *invitation_release_call(struct invitation *invitation)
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

void invitation_free(struct invitation *invitation)
{
    for (struct request *req; (req = invitation_release_call(invitation));)
        request_reply(req, PMIX_GROUP_CONSTRUCT_ABORT);
    progress_cancel(&invitation->task);
    list_remove(&invitation->node);
    proc_list_free(&invitation->roll);
    request_release(invitation->payer);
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

    if (job && (job->registered || job_client(job, proc->rank)))
        return job_place(job, proc->rank);
    return jobs_departed(proc->nspace) ? PLACE_NOWHERE : PLACE_UNKNOWN;
}

static bool any_at(const struct procset *list, enum place place)
{
    for (size_t i = 0; i < list->count; i++) {
        if (place_of(&list->procs[i]) == place)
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
    invitation_review(invitation);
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

void invitation_answer(struct invitation *invitation, size_t index, unsigned state)
{
    if (index < invitation->roll.count &&
        invitation->roll.states[index] & (invitation->leaderless ? AWAITED : AWAITED | ACCEPTED)) {
        set_answer(invitation, index, state);
        report(invitation, index);
    }
}

static void hear_answer(struct invitation *invitation, const struct news *news)
{
    size_t index = proc_list_find(&invitation->roll, &news->about);
    unsigned state = news->bits & ANSWERED;

    if (index == invitation->roll.count || state == invitation->roll.states[index] ||
        (state != ACCEPTED && state != DECLINED && state != FAILED) ||
        !(news->bits & WITHOUT_LEADER || invitation->call))
        return;
    if (invitation->call && invitation->roll.states[index] == ACCEPTED && state == DECLINED)
        news_send(&(struct news){NEWS_RELEASED, invitation->name, invitation->leader,
                                 .about = news->about},
                  &(struct procset){&invitation->roll.procs[index], 1});
    set_answer(invitation, index, state);
}

static void hear_released(struct invitation *invitation, const pmix_proc_t *invitee)
{
    const struct list *joiners = &invitation->joiners;

    for (struct list *node = list_first(joiners); node; node = list_next(joiners, node)) {
        struct request *req = CONTAINER_OF(node, struct request, waiting);

        if (same_proc(&req->peer->proc, invitee)) {
            request_reply(req, PMIX_ERR_TIMEOUT);
            return;
        }
    }
}

/* Invites the processes of this node from that index on. The event is kept for those to come. */
static void welcome(struct invitation *invitation, size_t first)
{
    struct proc_list *roll = &invitation->roll;
    struct procset all = everyone(invitation);
    size_t leader = proc_list_find(roll, &invitation->leader);
    struct group_event event = {PMIX_GROUP_INVITED, invitation->name, &invitation->leader,
                                .members = &all};
    struct procset invited = {calloc(roll->count - first + 1, sizeof *all.procs), 0};

    if (leader < roll->count)
        roll->states[leader] = ACCEPTED;
    for (size_t i = first; i < roll->count; i++) {
        const struct local_client *client = local_client_find(&roll->procs[i]);
        enum place place = place_of(&roll->procs[i]);

        if (i == leader || place == PLACE_ELSEWHERE)
            continue;
        if (place == PLACE_NOWHERE || (client && local_client_gone(client)) || !invited.procs)
            invitation_answer(invitation, i, FAILED);
        else
            invited.procs[invited.count++] = roll->procs[i];
    }
    group_raise(&event, &invited);
    free(invited.procs);
    invitation_review(invitation);
}

void invitation_announce(struct invitation *invitation, size_t first)
{
    tell_everyone(invitation, (struct news){NEWS_INVITED, .bits = invitation->options,
                                            .list = everyone(invitation)});
    welcome(invitation, first);
}

static void hear_invited(struct invitation *invitation, const struct news *news)
{
    if (!invitation && (any_at(&news->list, PLACE_HERE) || any_at(&news->list, PLACE_UNKNOWN)))
        invitation = invitation_create(news->name, &news->leader, news->bits);
    if (!invitation)
        return;

    size_t known = invitation->roll.count;
    if (proc_list_add(&invitation->roll, news->list.procs, news->list.count, AWAITED) ==
        PMIX_SUCCESS) {
        welcome(invitation, known);
    } else {
        invitation->ending = NEWS_ABORTED;
        invitation_review(invitation);
    }
}

/* Endings */

static void lose_leader(struct invitation *invitation, bool had_answers)
{
    struct proc_list *roll = &invitation->roll;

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
    invitation_review(invitation);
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
        const struct local_client *client = local_client_find(&news->list.procs[i]);
        const struct list *requests = client && client->peer ? &client->peer->requests : NULL;

        for (struct list *node = requests ? list_first(requests) : NULL, *next; node; node = next) {
            struct request *req = CONTAINER_OF(node, struct request, node);
            enum command command = req->command;

            next = list_next(requests, node);
            if ((command == CMD_GROUP_INVITE || command == CMD_GROUP_JOIN) &&
                strcmp(((const struct group_call *)req->state)->name, news->name) == 0) {
                collective_withdraw(req);
                request_reply(req, PMIX_GROUP_CONSTRUCT_ABORT);
            }
        }
    }
}

static bool lives_here(const pmix_proc_t *proc)
{
    const struct local_client *client = local_client_find(proc);

    return client && !local_client_gone(client);
}

/* Frees the invitation. Its calls that are among the members go on to construct the group. */
static void gather(struct invitation *invitation, const struct procset *members, unsigned options)
{
    struct proc_list chosen = {members->procs, .count = members->count};
    struct news aborted = {NEWS_ABORTED, invitation->name, invitation->leader, .list = *members};
    size_t awaited = 0;

    for (size_t i = 0; i < members->count; i++)
        awaited += lives_here(&members->procs[i]);
    for (struct request *req; (req = invitation_release_call(invitation));) {
        struct group_call *call = req->state;

        if (proc_list_find(&chosen, &req->peer->proc) == chosen.count) {
            request_reply(req, PMIX_ERR_TIMEOUT);
            continue;
        }
        call->options = options | (req->command == CMD_GROUP_INVITE ? GROUP_LEADS : 0);
        group_call_set_members(req, members);
        request_resume(req, construct_begin);
        awaited -= lives_here(&req->peer->proc); /* a call can outlast its process by a task */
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

    if (proc_list_select(&invitation->roll, ACCEPTED, &members) != PMIX_SUCCESS) {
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
             proc_list_count(&invitation->roll, FAILED))
        request_reply(invitation->call, PMIX_ERR_PROC_TERM_WO_SYNC);
    else if ((deciding || invitation->leaderless) &&
             (invitation->hurried || !proc_list_count(&invitation->roll, AWAITED)))
        conclude(invitation);
}

void invitation_hear(const struct news *news)
{
    struct invitation *invitation = invitation_find(news->name, &news->leader);

    if (news->kind == NEWS_INVITED)
        hear_invited(invitation, news);
    else if (news->kind == NEWS_ABORTED && !invitation)
        abort_constructs(news);
    else if (news->kind == NEWS_ABORTED)
        abort_here(invitation);
    else if (news->kind == NEWS_ANSWER && invitation)
        hear_answer(invitation, news);
    else if (news->kind == NEWS_RELEASED && invitation)
        hear_released(invitation, &news->about);
    else if (news->kind == NEWS_LEADER_LOST && invitation)
        lose_leader(invitation, false);
    else if (news->kind == NEWS_GATHERED && invitation)
        gather(invitation, &news->list, news->bits);
}

static void on_client_gone(struct local_client *client)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, client->job->name, client->rank);
    for (struct invitation *invitation = NULL; (invitation = invitation_after(invitation));) {
        if (!same_proc(&proc, &invitation->leader))
            invitation_answer(invitation, proc_list_find(&invitation->roll, &proc), FAILED);
    }
}

/* Even ranks that were never registered have failed now. A leader's node does not wait to hear that
 * of another job's ranks elsewhere: their nodes may have removed it before the invitation came. */
static void on_job_removed(struct job *job)
{
    for (struct invitation *invitation = invitation_after(NULL), *next; invitation;
         invitation = next) {
        struct procset all = everyone(invitation);
        bool anywhere = invitation->call && strcmp(invitation->leader.nspace, job->name) != 0;

        next = invitation_after(invitation);
        for (size_t i = 0; i < all.count; i++) {
            const pmix_proc_t *proc = &all.procs[i];

            if (strcmp(proc->nspace, job->name) == 0 && !same_proc(proc, &invitation->leader) &&
                (anywhere || job_place(job, proc->rank) == PLACE_HERE))
                invitation_answer(invitation, i, FAILED);
        }
        /* A job that is unknown here may never come, and only a leader would end the wait. */
        if (!invitation->call && !invitation->ending && !any_at(&all, PLACE_HERE) &&
            (invitation->leaderless || !any_at(&all, PLACE_UNKNOWN)))
            invitation_free(invitation);
    }
}

static void stop(void)
{
    for (struct list *node; (node = list_pop(&invitations));)
        invitation_free(CONTAINER_OF(node, struct invitation, node));
}

const struct module invitation_module = {
    .stop = stop,
    .client_gone = on_client_gone,
    .job_removed = on_job_removed,
};
