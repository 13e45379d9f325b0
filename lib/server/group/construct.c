/* Constructing a group. The host joins the nodes' parts, and every node draws the same conclusion
 * from their tally.
 *
 * If members are missing and the others asked to be told, their event handlers have a say. The
 * survivors then meet in a second round, which carries what they said. */
#include "server/core/job_refs.h"
#include "server/group/contribution.h"
#include "server/group/grouping.h"
#include "server/modex/modex.h"
#include "server/modules.h"
#include "types/support.h"
#include "wire/msg.h"

#include <stdlib.h>
#include <string.h>

/* Whether what each node has tallied is the same. Not so if the host drops the parts. */
static bool is_shared(const struct collective *round, const struct tally *tally, bool host_carried)
{
    return !round->crosses_nodes || host_carried || tally->has_others;
}

static void meet_again(struct request *req)
{
    request_resume(req, construct_begin);
}

/* The leader hears of missing members, or all do if there is none. */
static void consult(struct request *req, const struct tally *tally)
{
    struct group_call *call = req->state;

    collective_withdraw(req);
    call->on_verdict = meet_again;
    call->options &= ~(unsigned)GROUP_LEADER_LOST;
    call->options |= GROUP_PARTIAL;
    group_call_set_members(req, &tally->members);
    if (tally->flags & GROUP_LEADER_LOST) {
        call->options |= GROUP_ELECTING;
        group_ask(req, &(struct group_event){PMIX_GROUP_LEADER_FAILED, .name = call->name});
    }
    for (size_t i = 0; i < tally->roll.count; i++) {
        if (tally->roll.states[i] != TALLY_PRESENT &&
            (call->options & GROUP_LEADS || !(tally->flags & GROUP_LEADS)))
            group_ask(req, &(struct group_event){PMIX_GROUP_MEMBER_FAILED, call->name,
                                                 .about = &tally->roll.procs[i]});
    }
    if (call->questions == 0)
        meet_again(req);
}

static struct info_array list_results(const struct collective *round, const struct tally *tally,
                                      struct infos from_host)
{
    static const char *const ours[] = {PMIX_GROUP_CONTEXT_ID, PMIX_GROUP_MEMBERSHIP, PMIX_GROUP_ID,
                                       PMIX_GROUP_ENDPT_DATA, PMIX_GROUP_JOB_INFO};
    pmix_data_array_t members = {PMIX_PROC, tally->members.count, tally->members.procs};
    struct info_array results = {0};

    if (tally->has_id)
        info_array_add(&results, PMIX_GROUP_CONTEXT_ID, &tally->context_id, PMIX_SIZE);
    info_array_add(&results, PMIX_GROUP_MEMBERSHIP, &members, PMIX_DATA_ARRAY);
    info_array_add(&results, PMIX_GROUP_ID, round->label, PMIX_STRING);
    for (const pmix_info_t *info = from_host.items; from_host.count--; info++) {
        size_t row = 0;

        while (row < COUNT_OF(ours) && strcmp(info->key, ours[row]) != 0)
            row++;
        if (row == COUNT_OF(ours))
            info_array_copy(&results, (struct infos){info, 1});
    }
    return results;
}

/* With no host to ask, the server's random id keeps this node's numbers apart from others'. */
static void choose_id(const struct collective *round, struct tally *tally, struct infos results)
{
    static size_t last;
    const pmix_value_t *given = infos_find(results, PMIX_GROUP_CONTEXT_ID);
    int64_t number;

    if (given && given->type == PMIX_SIZE)
        tally->context_id = given->data.size;
    else if (value_integer(given, &number))
        tally->context_id = (size_t)number;
    else if (tally->flags & GROUP_ASSIGNS_ID && !round->crosses_nodes)
        tally->context_id = (size_t)(server.id >> 2 | (uint64_t)1 << 62) + ++last;
    else
        return;
    tally->has_id = true;
}

/* The round's scratch holds the news of departures that came while the host had it. */
static void hear_departures(struct collective *round, unsigned stamp)
{
    struct buf heard = round->scratch;
    const struct news *news = (const void *)heard.bytes;

    round->scratch = (struct buf){0}; /* any that fits no member comes back there */
    for (size_t i = 0; i < heard.size / sizeof *news; i++) {
        if (news[i].bits == stamp)
            group_hear(&news[i]);
    }
    buf_free(&heard);
}

static pmix_status_t form(struct collective *round, struct tally *tally, struct infos results,
                          bool shared)
{
    const struct procset *members = &tally->members;
    bool whole = members->count == tally->roll.count && !(tally->flags & GROUP_PARTIAL);
    struct group_event event = {PMIX_GROUP_CONSTRUCT_COMPLETE, round->label, .members = members,
                                .fleeting = true};

    choose_id(round, tally, results);
    event.context_id = tally->has_id ? &tally->context_id : NULL;

    struct info_array fields = list_results(round, tally, results);
    pmix_status_t status = fields.error;
    if (status == PMIX_SUCCESS)
        status = group_add(round->label, members, tally->flags, shared ? tally->stamp : 0,
                           event.context_id);
    if (status == PMIX_SUCCESS) {
        group_raise(&event, members);
        event.code = PMIX_GROUP_CONTEXT_ID_ASSIGNED;
        event.members = NULL;
        if (tally->has_id)
            group_raise(&event, members);
    }
    for (struct request *req;
         status == PMIX_SUCCESS && (req = collective_next_call(round, NULL));) {
        request_results(req)->group = (struct group_results){
            .results = info_array_view(&fields),
            .shares = {tally->shares.buf.bytes, tally->shares.buf.size},
            .jobs = job_refs_of_set(req, &round->set),
        };
        request_reply(req, whole ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS);
    }
    if (status == PMIX_SUCCESS)
        hear_departures(round, tally->stamp);
    info_array_free(&fields);
    return status;
}

static pmix_status_t decide(struct collective *round, struct tally *tally, struct infos results,
                            bool shared)
{
    unsigned flags = tally->flags;
    bool bereaved = tally->members.count < tally->roll.count || flags & GROUP_LEADER_LOST;
    struct group_event event = {PMIX_GROUP_CONSTRUCT_ABORT, .name = round->label};

    if (flags & GROUP_ABORTS) {
        group_raise(&event, &tally->members);
        return PMIX_GROUP_CONSTRUCT_ABORT;
    }
    if (flags & GROUP_ELECTING) {
        event.code = PMIX_GROUP_LEADER_SELECTED;
        event.about = flags & GROUP_LEADS ? &tally->leader : NULL;
        group_raise(&event, &tally->members);
    }
    if (bereaved && shared && (flags & (GROUP_NOTIFIES | GROUP_OPTIONAL)) == GROUP_NOTIFIES) {
        for (struct request *req; (req = collective_next_call(round, NULL));)
            consult(req, tally);
        return PMIX_SUCCESS;
    }
    if (flags & GROUP_INVITED && flags & (GROUP_ELECTING | GROUP_LEADER_LOST) &&
        !(flags & GROUP_LEADS))
        return PMIX_GROUP_LEADER_FAILED;
    return form(round, tally, results, shared);
}

/* PMIX_GROUP_JOB_INFO holds what PMIx_server_collect_job_info has packed. */
static void take_job_info(const struct collective *round, const pmix_value_t *value)
{
    pmix_data_buffer_t buffer = {0};
    pmix_byte_object_t blob;
    size_t nodes;

    if (!value || value->type != PMIX_BYTE_OBJECT ||
        PMIx_Data_embed(&buffer, &value->data.bo) != PMIX_SUCCESS)
        return;
    while (PMIx_Data_unpack(NULL, &buffer, &blob, &(int32_t){1}, PMIX_BYTE_OBJECT) ==
           PMIX_SUCCESS) {
        modex_take_blobs(&round->set, 0, blob.bytes, blob.size, &nodes);
        free(blob.bytes);
    }
    PMIx_Data_buffer_destruct(&buffer);
}

static pmix_status_t conclude(struct collective *round, const struct buf *own,
                              const struct exchange_answer *answer)
{
    struct infos results = answer->results;
    struct tally tally = {0};
    size_t nodes;

    take_job_info(round, infos_find(results, PMIX_GROUP_JOB_INFO));
    if (answer->can_confirm)
        tally.flags = GROUP_CONFIRMS;
    pmix_status_t status = tally_add(&tally, answer->data, answer->size);

    bool shared = is_shared(round, &tally, tally.has_own);
    if (status == PMIX_SUCCESS && !tally.has_own)
        status = tally_add(&tally, own->bytes, own->size);
    if (status == PMIX_SUCCESS)
        status = modex_take_blobs(&round->set, round->hash, tally.blobs.buf.bytes,
                                  tally.blobs.buf.size, &nodes);
    if (status == PMIX_SUCCESS)
        status = modex_publish_set(&round->set);
    if (status == PMIX_SUCCESS)
        status = tally_call_roll(round, &tally, results, shared);
    if (status == PMIX_SUCCESS)
        status = decide(round, &tally, results, shared);
    tally_free(&tally);
    return status;
}

/* A host that has nothing to say of a local group leaves it to us, if we can meet its directives.
 */
static bool host_agrees(const struct collective *round, pmix_status_t status)
{
    if (status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS)
        return true;
    return status == PMIX_ERR_NOT_SUPPORTED && !round->crosses_nodes && round->lead &&
           support_check("PMIx_Group_construct", round->lead->directives) == PMIX_SUCCESS;
}

static void on_answer(struct collective *round, const struct exchange_answer *answer)
{
    pmix_status_t status = host_agrees(round, answer->status) ? round->status : answer->status;

    if (status == PMIX_SUCCESS)
        status = conclude(round, &round->exchange.sent, answer);
    collective_finish(round, status);
}

static void ask_host(struct collective *round)
{
    pmix_info_t ours[3] = {
        {PMIX_GROUP_LOCAL_ONLY, .value = {PMIX_BOOL, .data.flag = !round->crosses_nodes}}};
    size_t count = 1;

    if (round->flags & GROUP_ASSIGNS_ID)
        PMIx_Info_load(&ours[count++], PMIX_GROUP_ASSIGN_CONTEXT_ID, &(bool){true}, PMIX_BOOL);
    if (round->tolerant)
        PMIx_Info_load(&ours[count++], PMIX_GROUP_FT_COLLECTIVE, &(bool){true}, PMIX_BOOL);
    /* A join cannot be tried again, so the others would wait in vain after a voided round. */
    if (round->flags & GROUP_INVITED)
        round->timed = false;
    exchange_begin(round, (struct exchange_request){
                              .route = &exchange_by_construct,
                              .given = collective_directives(round),
                              .ours = {ours, count},
                              .data = part_write(round),
                              .done = on_answer,
                          });
}

static void conclude_alone(struct collective *round)
{
    struct writer part = part_write(round);
    pmix_status_t status = part.error;

    if (status == PMIX_SUCCESS)
        status = conclude(round, &part.buf, &(struct exchange_answer){0});
    buf_free(&part.buf);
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

static const struct collective_kind kind = {"group-construct", group_host_can, .run = run};

void construct_hear(const struct news *news)
{
    size_t cursor = 0;

    for (struct collective *round; (round = collectives_next(&cursor));) {
        struct news kept = {news->kind, round->label, .about = news->about, .bits = news->bits};

        if (round->kind == &kind && collective_has_round(round) &&
            strcmp(round->label, news->name) == 0)
            buf_append(&round->scratch, &kept, sizeof kept);
    }
}

static pmix_status_t join(struct request *req)
{
    const struct group_call *call = req->state;
    struct procset set;

    req->flags = call->options;
    req->key = call->name;
    req->arena.error = procset_copy(&set, call->fetch.set.procs, call->fetch.set.count);
    for (size_t i = 0; i < set.count && !server.host.fence_nb && !server.host.direct_modex; i++) {
        if (!jobs_find(set.procs[i].nspace) && !jobs_departed(set.procs[i].nspace))
            arena_fail(&req->arena, PMIX_ERR_NOT_FOUND); /* a host of one node has no such job */
    }
    return collective_join(req, &kind, call->name, set);
}

pmix_status_t construct_begin(struct request *req)
{
    return group_call_prepare(req, join);
}

/* Optional members have had their time. The host gets as much again. */
static void stop_waiting(struct timer *timer)
{
    struct request *req = CONTAINER_OF(timer, struct request, timer);

    request_set_timeout(req, timeout_ms(req->directives));
    collective_hurry(req);
}

static pmix_status_t on_group_construct(struct request *req)
{
    const struct group_call *call = group_call_read(req);
    uint64_t timeout = timeout_ms(req->directives);

    if (!call)
        return req->arena.error;
    if (timeout && call->options & GROUP_OPTIONAL)
        req->arena.error = timer_start(&req->timer, timeout, stop_waiting);
    return construct_begin(req);
}

const struct module construct_module = {
    .routes = ROUTES({CMD_GROUP_CONSTRUCT, on_group_construct}),
};
