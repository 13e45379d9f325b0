/* Constructing a group. The host joins the nodes' contributions, and every node acts on the same
 * outcome.
 *
 * If members are missing and the others asked to be told, their event handlers have a say. The
 * survivors then meet in a second round, which carries what they said. */
#include "server/group/construct.h"

#include "server/core/job_refs.h"
#include "server/group/departure.h"
#include "server/group/outcome.h"
#include "server/group/upcall.h"
#include "server/modules.h"
#include "types/support.h"
#include "wire/msg.h"

#include <stdlib.h>
#include <string.h>

/* Asking the survivors */

static void meet_again(struct group_call *call)
{
    group_call_resume(call, construct_begin);
}

static const struct group_stage consulting = {.on_verdict = meet_again};

static void ask_about_absent(struct group_call *call, const struct proc_list *proposed)
{
    for (size_t i = 0; i < proc_list_size(proposed); i++) {
        pmix_proc_t proc = proc_list_at(proposed, i);
        struct group_event event = {PMIX_GROUP_MEMBER_FAILED, call->name, .about = &proc};

        if (proposed->states[i] == PROPOSED_ABSENT)
            group_call_ask(call, &event);
    }
}

static void consult(struct group_call *call, const struct construct_outcome *outcome)
{
    bool has_leader = outcome->sum.flags & GROUP_LEADS;

    collective_withdraw(call->req);
    group_call_wait(call, &consulting);
    call->options &= ~(unsigned)GROUP_LEADER_LOST;
    call->options |= GROUP_PARTIAL;
    group_call_set_members(call, outcome->members);
    if (outcome->sum.flags & GROUP_LEADER_LOST) {
        call->options |= GROUP_ELECTING;
        group_call_ask(call, &(struct group_event){PMIX_GROUP_LEADER_FAILED, .name = call->name});
    }
    /* The leader hears of missing members, or all do if there is none. */
    if (call->options & GROUP_LEADS || !has_leader)
        ask_about_absent(call, &outcome->proposed);
    if (call->questions == 0)
        meet_again(call);
}

/* Making the group */

static bool lacks_members(const struct construct_outcome *outcome)
{
    return outcome->members.count < proc_list_size(&outcome->proposed);
}

static pmix_status_t add_group(const char *name, const struct construct_outcome *outcome)
{
    struct group *group;
    pmix_status_t status = group_add(name, outcome->members, &group);

    if (status != PMIX_SUCCESS)
        return status;
    group->options = outcome->sum.flags;
    group->has_id = outcome->has_id;
    group->context_id = outcome->context_id;
    if (outcome->is_shared)
        group->stamp = outcome->sum.stamp;
    departures_catch_up(group);
    return PMIX_SUCCESS;
}

static void announce(const char *name, const struct construct_outcome *outcome)
{
    struct group_event event = {PMIX_GROUP_CONSTRUCT_COMPLETE, name, .members = &outcome->members,
                                .uncached = true};

    if (outcome->has_id)
        event.context_id = &outcome->context_id;
    group_raise(&event, outcome->members);
    if (outcome->has_id) {
        event.code = PMIX_GROUP_CONTEXT_ID_ASSIGNED;
        event.members = NULL;
        group_raise(&event, outcome->members);
    }
}

static void reply_to_all(struct collective *round, const struct construct_outcome *outcome,
                         struct infos results)
{
    const struct buf *shares = &outcome->sum.shares.buf;
    struct list_walk walk = collective_walk(round);
    pmix_status_t status = PMIX_SUCCESS;

    if (lacks_members(outcome) || outcome->sum.flags & GROUP_PARTIAL)
        status = PMIX_ERR_PARTIAL_SUCCESS;
    for (const struct collective_call *call; (call = list_walk_next(&walk));) {
        struct request *req = call->wait.req;

        request_results(req)->group = (struct group_results){
            .results = results,
            .shares = {shares->bytes, shares->size},
            .jobs = job_refs_of_set(req, &round->set),
        };
        request_reply(req, status);
    }
}

/* The round's scratch holds the messages of departures that came while the host had it. */
static void replay_departures(struct collective *round, unsigned stamp)
{
    struct buf kept = round->scratch;
    const struct group_message *messages = (const void *)kept.bytes;

    round->scratch = (struct buf){0}; /* any that fits no member comes back there */
    for (size_t i = 0; i < kept.size / sizeof *messages; i++) {
        if (messages[i].bits == stamp)
            departure_hear(&messages[i]);
    }
    buf_free(&kept);
}

static pmix_status_t make_group(struct collective *round, struct construct_outcome *outcome)
{
    outcome_choose_id(outcome, round);

    struct info_array results = outcome_results(outcome, round->label);
    pmix_status_t status = results.error;
    if (status == PMIX_SUCCESS)
        status = add_group(round->label, outcome);
    if (status == PMIX_SUCCESS) {
        announce(round->label, outcome);
        reply_to_all(round, outcome, info_array_view(&results));
        replay_departures(round, outcome->sum.stamp);
    }
    info_array_free(&results);
    return status;
}

/* A round */

static bool must_consult(const struct construct_outcome *outcome)
{
    unsigned flags = outcome->sum.flags;

    if (!(flags & GROUP_NOTIFIES) || flags & GROUP_OPTIONAL)
        return false;
    if (!outcome->is_shared)
        return false; /* the other nodes would not come to a second round */
    return lacks_members(outcome) || flags & GROUP_LEADER_LOST;
}

static pmix_status_t decide(struct collective *round, struct construct_outcome *outcome)
{
    unsigned flags = outcome->sum.flags;
    bool has_leader = flags & GROUP_LEADS;
    bool had_leader = flags & (GROUP_ELECTING | GROUP_LEADER_LOST);

    if (flags & GROUP_ABORTS) {
        struct group_event aborted = {PMIX_GROUP_CONSTRUCT_ABORT, .name = round->label};

        group_raise(&aborted, outcome->members);
        return PMIX_GROUP_CONSTRUCT_ABORT;
    }
    if (flags & GROUP_ELECTING) {
        struct group_event selected = {PMIX_GROUP_LEADER_SELECTED, .name = round->label};

        if (has_leader)
            selected.about = &outcome->sum.leader;
        group_raise(&selected, outcome->members);
    }
    if (must_consult(outcome)) {
        struct list_walk walk = collective_walk(round);

        for (const struct collective_call *call; (call = list_walk_next(&walk));)
            consult(group_call_in(call), outcome);
        return PMIX_SUCCESS;
    }
    if (flags & GROUP_INVITED && had_leader && !has_leader)
        return PMIX_GROUP_LEADER_FAILED;
    return make_group(round, outcome);
}

static pmix_status_t conclude(struct collective *round, const struct buf *own,
                              const struct exchange_answer *answer)
{
    struct construct_outcome outcome;
    pmix_status_t status = outcome_read(&outcome, round, own, answer);

    if (status == PMIX_SUCCESS)
        status = decide(round, &outcome);
    outcome_free(&outcome);
    return status;
}

static bool host_agrees(const struct collective *round, pmix_status_t status)
{
    if (status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS)
        return true;
    if (status != PMIX_ERR_NOT_SUPPORTED || round->crosses_nodes || !round->lead)
        return false;
    /* It has left a local group to us, so its directives must be ones that we can meet. */
    return support_check("PMIx_Group_construct", collective_directives(round)) == PMIX_SUCCESS;
}

static void on_answer(struct collective *round, const struct exchange_answer *answer)
{
    pmix_status_t status = answer->status;

    if (host_agrees(round, status))
        status = round->status;
    if (status == PMIX_SUCCESS)
        status = conclude(round, &round->exchange.sent, answer);
    collective_finish(round, status);
}

static void ask_host(struct collective *round)
{
    pmix_info_t ours[3] = {
        {PMIX_GROUP_LOCAL_ONLY, .value = {PMIX_BOOL, .data.flag = !round->crosses_nodes}},
    };
    size_t count = 1;

    if (round->flags & GROUP_ASSIGNS_ID)
        PMIx_Info_load(&ours[count++], PMIX_GROUP_ASSIGN_CONTEXT_ID, &(bool){true}, PMIX_BOOL);
    if (round->tolerant)
        PMIx_Info_load(&ours[count++], PMIX_GROUP_FT_COLLECTIVE, &(bool){true}, PMIX_BOOL);
    /* A join cannot be tried again, so the others would wait in vain after a voided round. */
    if (round->flags & GROUP_INVITED)
        round->timed = false;

    struct exchange_request request = {
        .route = &exchange_by_construct,
        .given = collective_directives(round),
        .ours = {ours, count},
        .data = contribution_write(round),
        .done = on_answer,
    };
    exchange_begin(round, request);
}

static void conclude_alone(struct collective *round)
{
    struct writer own = contribution_write(round);
    pmix_status_t status = own.error;

    if (status == PMIX_SUCCESS)
        status = conclude(round, &own.buf, &(struct exchange_answer){0});
    buf_free(&own.buf);
    collective_finish(round, status);
}

static void run(struct collective *round)
{
    /* Its members have stopped waiting for these latecomers, and made the group. */
    if (round->hurried && group_overlaps(round->label, &round->set))
        collective_finish(round, PMIX_ERR_TIMEOUT);
    else if (server.host.group)
        ask_host(round);
    else
        conclude_alone(round);
}

static const struct collective_kind construct_kind = {
    .name = "group-construct",
    .host_can = group_host_can,
    .run = run,
};

void construct_keep_departure(const struct group_message *message)
{
    size_t cursor = 0;

    for (struct collective *round; (round = collectives_next(&cursor));) {
        if (round->kind != &construct_kind || !collective_has_round(round))
            continue;
        if (strcmp(round->label, message->name) != 0)
            continue;

        struct group_message kept = {message->kind, round->label, .about = message->about,
                                     .bits = message->bits};
        buf_append(&round->scratch, &kept, sizeof kept);
    }
}

/* A call */

/* Under a host of one node, a job that is not known here does not exist. */
static pmix_status_t check_jobs_exist(const struct procset *set)
{
    if (server.host.fence_nb || server.host.direct_modex)
        return PMIX_SUCCESS;
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const char *nspace = set->procs[i].nspace;

        if (!jobs_find(nspace) && !jobs_departed(nspace))
            return PMIX_ERR_NOT_FOUND;
    }
    return PMIX_SUCCESS;
}

static pmix_status_t join(struct group_call *call)
{
    struct procset set;

    /* Now that the jobs' sizes are known, it takes the form that other nodes give it. */
    pmix_status_t status = procset_copy(&set, call->fetch.set.procs, call->fetch.set.count);
    if (status == PMIX_SUCCESS)
        status = check_jobs_exist(&set);
    if (status != PMIX_SUCCESS) {
        free(set.procs);
        return status;
    }
    call->collective.flags = call->options;
    return collective_join(&call->collective, call->req, &construct_kind, call->name, set);
}

pmix_status_t construct_begin(struct group_call *call)
{
    return group_call_fetch_jobs(call, join);
}

/* Optional members have had their time. The host gets as much again. */
static void stop_waiting(struct request *req)
{
    request_set_timeout(req, timeout_ms(req->directives));
    collective_hurry(req);
}

static pmix_status_t on_group_construct(struct request *req)
{
    struct group_call *call;
    pmix_status_t status = group_call_read(req, &call);

    if (status == PMIX_SUCCESS && call->options & GROUP_OPTIONAL)
        status = request_on_timeout(req, timeout_ms(req->directives), stop_waiting);
    if (status != PMIX_SUCCESS)
        return status;
    return construct_begin(call);
}

const struct module construct_module = {
    .routes = ROUTES({CMD_GROUP_CONSTRUCT, on_group_construct}),
};
