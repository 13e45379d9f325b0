/* Constructing a group. Each node writes a part: who has come, what they share, and their data. The
 * host joins the parts as PMIX_GROUP_ENDPT_DATA, and every node draws the same conclusion.
 *
 * If members are missing and the others asked to be told, their event handlers have a say. The
 * survivors then meet in a second round, which carries what they said. */
#include "server/blob.h"
#include "server/grouping.h"
#include "server/handlers.h"
#include "server/modex.h"
#include "types/support.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    PART_VERSION = 1,
    PROPOSED = 1 << 6, /* states in a tally's roll */
    PRESENT = 1 << 7,
};

/* What the parts add up to. */
struct tally {
    unsigned flags, stamp;
    bool has_own, has_others;
    struct buf present; /* of pmix_proc_t */
    pmix_proc_t leader; /* the last of those who claim it, in the order of names */
    struct procset order;
    struct writer shares; /* each a process and its PMIX_GROUP_INFO */
    struct writer blobs;
    struct roll roll;
    struct procset members;
    bool has_id;
    size_t context_id;
};

/* The `state` of a round. */
struct part {
    struct buf departures; /* of struct news, heard while the host has the round */
    size_t size;
    char bytes[];
};

static struct request *present_after(struct collective *round, const struct request *req)
{
    struct list *node = list_next(&round->present, req ? &req->waiting : &round->present);

    return node ? CONTAINER_OF(node, struct request, waiting) : NULL;
}

/* Members may list each other in different orders. That of the set's first process holds. */
static bool gives_order(const struct collective *round, const pmix_proc_t *proc)
{
    const pmix_proc_t *first = round->set.procs;

    return proc->rank == (first->rank == PMIX_RANK_WILDCARD ? 0 : first->rank) &&
           strcmp(proc->nspace, first->nspace) == 0;
}

static void put_notes(struct writer *out, struct collective *round)
{
    for (const struct request *req = NULL; (req = present_after(round, req));) {
        const struct group_call *call = req->state;
        struct infos shared = value_infos(infos_find(req->directives, PMIX_GROUP_INFO));
        struct writer share = {0};

        if (shared.count)
            put_items(&share, PMIX_INFO, shared.items, shared.count);
        if (share.error != PMIX_SUCCESS)
            writer_fail(out, share.error);
        put_item(out, PMIX_PROC, &req->peer->proc);
        put_uint(out, req->flags);
        put_bytes(out, share.buf.bytes, share.buf.size);
        put_items(out, PMIX_PROC, call->members.procs,
                  gives_order(round, &req->peer->proc) ? call->members.count : 0);
        buf_free(&share.buf);
    }
}

/* NULL if memory is short. A later release adds its fields inside the bytes of the body. */
static struct part *write_part(struct collective *round)
{
    static unsigned rounds;
    struct writer blob = {0}, notes = {0}, body = {0}, out = {0};

    blob_begin(&blob, (struct blob_header){server.id, round->hash, round->status});
    if (round->crosses_nodes && round->status == PMIX_SUCCESS)
        modex_put_set(&blob, &round->set, !server.host.direct_modex);
    blob_end(&blob);
    put_notes(&notes, round);
    put_uint(&body, server.id);
    put_uint(&body, round->lost_flags & GROUP_LEADS ? GROUP_LEADER_LOST : 0);
    put_bytes(&body, blob.buf.bytes, blob.buf.size);
    put_bytes(&body, notes.buf.bytes, notes.buf.size);
    put_uint(&body, (unsigned)(server.id + ++rounds));
    put_uint(&out, PART_VERSION);
    put_bytes(&out, body.buf.bytes, body.buf.size);

    bool written = !blob.error && !notes.error && !body.error && !out.error;
    struct part *part = written ? malloc(sizeof *part + out.buf.size) : NULL;
    if (part) {
        *part = (struct part){.size = out.buf.size};
        memcpy(part->bytes, out.buf.bytes, part->size);
    }
    buf_free(&blob.buf);
    buf_free(&notes.buf);
    buf_free(&body.buf);
    buf_free(&out.buf);
    return part;
}

static struct reader get_section(struct reader *in)
{
    size_t size;
    const char *bytes = get_bytes(in, &size);

    return reader_of(bytes, size);
}

static void read_note(struct tally *tally, struct reader *in)
{
    pmix_proc_t proc = {0};
    struct procset order;
    size_t size;

    get_item(in, PMIX_PROC, &proc);
    unsigned flags = (unsigned)get_bounded(in, UINT_MAX);
    const char *share = get_bytes(in, &size);
    order.procs = get_items(in, PMIX_PROC, &order.count);

    int by_name = strcmp(proc.nspace, tally->leader.nspace);
    if (flags & GROUP_LEADS && (by_name > 0 || (by_name == 0 && proc.rank > tally->leader.rank)))
        tally->leader = proc;
    tally->flags |= flags;
    if (!buf_append(&tally->present, &proc, sizeof proc))
        reader_fail(in, PMIX_ERR_NOMEM);
    if (size) {
        put_item(&tally->shares, PMIX_PROC, &proc);
        put_raw(&tally->shares, share, size);
    }
    if (order.count) {
        free(tally->order.procs);
        tally->order = order;
    }
}

static pmix_status_t read_parts(struct tally *tally, const char *bytes, size_t size)
{
    struct reader in = reader_of(bytes, size);

    while (reader_more(&in)) {
        if (get_uint(&in) != PART_VERSION)
            return PMIX_ERR_UNPACK_FAILURE;

        struct reader body = get_section(&in);
        bool own = get_uint(&body) == server.id;
        tally->has_own |= own;
        tally->has_others |= !own;
        tally->flags |= (unsigned)get_bounded(&body, UINT_MAX);

        struct reader blob = get_section(&body);
        struct reader notes = get_section(&body);
        tally->stamp += (unsigned)get_bounded(&body, UINT_MAX);
        put_raw(&tally->blobs, blob.at, (size_t)(blob.end - blob.at));
        while (reader_more(&notes))
            read_note(tally, &notes);
        if (body.error != PMIX_SUCCESS || notes.error != PMIX_SUCCESS)
            return body.error != PMIX_SUCCESS ? body.error : notes.error;
    }
    if (in.error != PMIX_SUCCESS)
        return in.error;
    return tally->blobs.error != PMIX_SUCCESS ? tally->blobs.error : tally->shares.error;
}

/* Whether what each node has tallied is the same. Not so if the host drops the parts. */
static bool is_shared(const struct collective *round, const struct tally *tally, bool host_carried)
{
    return !round->crosses_nodes || host_carried || tally->has_others;
}

/* Marks who is present. The host may have narrowed the membership further. */
static pmix_status_t call_roll(struct collective *round, struct tally *tally, struct infos results,
                               bool shared)
{
    const struct group_call *lead = round->lead ? round->lead->state : NULL;
    const struct procset *order = tally->order.count ? &tally->order
                                  : lead             ? &lead->members
                                                     : &round->set;
    struct procset present = {(pmix_proc_t *)tally->present.bytes,
                              tally->present.size / sizeof(pmix_proc_t)};
    struct procset allowed;
    size_t count;
    const pmix_proc_t *procs = value_procs(infos_find(results, PMIX_GROUP_MEMBERSHIP), &count);
    pmix_status_t status = procset_copy(&allowed, procs, count);

    tally->present = (struct buf){0};
    if (status == PMIX_SUCCESS)
        status = procset_normalize(&present);
    if (status == PMIX_SUCCESS)
        status = roll_add(&tally->roll, order->procs, order->count, PROPOSED);
    for (size_t i = 0; i < tally->roll.count && status == PMIX_SUCCESS; i++) {
        const pmix_proc_t *proc = &tally->roll.procs[i];
        bool came = procset_has(&present, proc->nspace, proc->rank) ||
                    (!shared && !members_find(proc) && !jobs_departed(proc->nspace));

        if (came && (!count || procset_has(&allowed, proc->nspace, proc->rank)))
            tally->roll.states[i] = PRESENT;
    }
    free(present.procs);
    free(allowed.procs);
    return status == PMIX_SUCCESS ? roll_select(&tally->roll, PRESENT, &tally->members) : status;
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
        if (tally->roll.states[i] != PRESENT &&
            (call->options & GROUP_LEADS || !(tally->flags & GROUP_LEADS)))
            group_ask(req, &(struct group_event){PMIX_GROUP_MEMBER_FAILED, call->name,
                                                 .about = &tally->roll.procs[i]});
    }
    if (call->questions == 0)
        meet_again(req);
}

/* The reply's first fields: the results, and what the members share. */
static void put_results(struct writer *out, const struct collective *round,
                        const struct tally *tally, struct infos from_host)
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
    if (results.error != PMIX_SUCCESS)
        writer_fail(out, results.error);
    put_items(out, PMIX_INFO, results.items, results.count);
    put_bytes(out, tally->shares.buf.bytes, tally->shares.buf.size);
    info_array_free(&results);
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

static void hear_departures(const struct collective *round, unsigned stamp)
{
    struct part *part = round->state;
    struct buf heard = part->departures;
    const struct news *news = (const void *)heard.bytes;

    part->departures = (struct buf){0}; /* any that fits no member comes back there */
    for (size_t i = 0; i < heard.size / sizeof *news; i++) {
        if (news[i].bits == stamp)
            group_hear(&news[i]);
    }
    buf_free(&heard);
}

static pmix_status_t form(struct collective *round, struct tally *tally, struct infos results)
{
    const struct procset *members = &tally->members;
    bool whole = members->count == tally->roll.count && !(tally->flags & GROUP_PARTIAL);
    struct group_event event = {PMIX_GROUP_CONSTRUCT_COMPLETE, round->label, .members = members,
                                .fleeting = true};
    struct writer fields = {0};
    struct roll roll = {0};

    choose_id(round, tally, results);
    event.context_id = tally->has_id ? &tally->context_id : NULL;
    put_results(&fields, round, tally, results);
    pmix_status_t status = fields.error;
    if (status == PMIX_SUCCESS)
        status = roll_add(&roll, members->procs, members->count, GROUP_MEMBER);
    if (status == PMIX_SUCCESS)
        status = group_add(round->label, &roll, tally->flags, tally->stamp, event.context_id);
    if (status == PMIX_SUCCESS) {
        group_raise(&event, members);
        event.code = PMIX_GROUP_CONTEXT_ID_ASSIGNED;
        event.members = NULL;
        if (tally->has_id)
            group_raise(&event, members);
    }
    for (struct request *req; status == PMIX_SUCCESS && (req = present_after(round, NULL));) {
        put_raw(&req->reply.out, fields.buf.bytes, fields.buf.size);
        reply_put_jobs(req, &round->set);
        request_reply(req, whole ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS);
    }
    if (status == PMIX_SUCCESS)
        hear_departures(round, tally->stamp);
    roll_free(&roll);
    buf_free(&fields.buf);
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
        for (struct request *req; (req = present_after(round, NULL));)
            consult(req, tally);
        return PMIX_SUCCESS;
    }
    if (flags & GROUP_INVITED && flags & (GROUP_ELECTING | GROUP_LEADER_LOST) &&
        !(flags & GROUP_LEADS))
        return PMIX_GROUP_LEADER_FAILED;
    return form(round, tally, results);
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

static pmix_status_t conclude(struct collective *round, struct infos results)
{
    const struct part *own = round->state;
    const pmix_value_t *data = infos_find(results, PMIX_GROUP_ENDPT_DATA);
    struct tally tally = {0};
    pmix_status_t status = PMIX_SUCCESS;
    size_t nodes;

    take_job_info(round, infos_find(results, PMIX_GROUP_JOB_INFO));
    if (data && data->type == PMIX_BYTE_OBJECT)
        status = read_parts(&tally, data->data.bo.bytes, data->data.bo.size);

    bool shared = is_shared(round, &tally, tally.has_own);
    if (status == PMIX_SUCCESS && !tally.has_own)
        status = read_parts(&tally, own->bytes, own->size);
    if (status == PMIX_SUCCESS)
        status = modex_take_blobs(&round->set, round->hash, tally.blobs.buf.bytes,
                                  tally.blobs.buf.size, &nodes);
    if (status == PMIX_SUCCESS)
        status = modex_publish_set(&round->set);
    if (status == PMIX_SUCCESS)
        status = call_roll(round, &tally, results, shared);
    if (status == PMIX_SUCCESS)
        status = decide(round, &tally, results, shared);
    buf_free(&tally.present);
    buf_free(&tally.shares.buf);
    buf_free(&tally.blobs.buf);
    free(tally.order.procs);
    free(tally.members.procs);
    roll_free(&tally.roll);
    return status;
}

static void on_answer(struct upcall *answer)
{
    struct collective *round = CONTAINER_OF(answer, struct collective, upcall);
    struct reader in = reader_of(answer->results.buf.bytes, answer->results.buf.size);
    pmix_status_t status = answer->status;
    size_t count = 0;
    pmix_info_t *results = reader_more(&in) ? get_items(&in, PMIX_INFO, &count) : NULL;

    if (status == PMIX_SUCCESS || status == PMIX_ERR_PARTIAL_SUCCESS ||
        (status == PMIX_ERR_NOT_SUPPORTED && !round->crosses_nodes && round->lead &&
         support_check("PMIx_Group_construct", round->lead->directives) == PMIX_SUCCESS))
        status = in.error != PMIX_SUCCESS ? in.error : round->status;
    if (status == PMIX_SUCCESS)
        status = conclude(round, (struct infos){results, count});
    items_free(PMIX_INFO, results, count);
    buf_free(&((struct part *)round->state)->departures);
    collective_finish(round, status, NULL);
}

static void ask_host(struct collective *round, struct part *part)
{
    pmix_info_t ours[4] = {
        {PMIX_GROUP_LOCAL_ONLY, .value = {PMIX_BOOL, .data.flag = !round->crosses_nodes}}};
    size_t count = 1;

    if (round->crosses_nodes)
        ours[count++] =
            (pmix_info_t){PMIX_GROUP_ENDPT_DATA,
                          .value = {PMIX_BYTE_OBJECT, .data.bo = {part->bytes, part->size}}};
    if (round->flags & GROUP_ASSIGNS_ID)
        PMIx_Info_load(&ours[count++], PMIX_GROUP_ASSIGN_CONTEXT_ID, &(bool){true}, PMIX_BOOL);
    if (round->tolerant)
        PMIx_Info_load(&ours[count++], PMIX_GROUP_FT_COLLECTIVE, &(bool){true}, PMIX_BOOL);
    group_ask_host(round, PMIX_GROUP_CONSTRUCT, (struct infos){ours, count}, on_answer);
}

static void run(struct collective *round)
{
    /* Its members have stopped waiting for these latecomers, and made the group. */
    if (round->hurried && group_overlaps(round->label, &round->set))
        collective_finish(round, PMIX_ERR_TIMEOUT, NULL);
    else if (!(round->state = write_part(round)))
        collective_finish(round, PMIX_ERR_NOMEM, NULL);
    else if (server.host.group)
        ask_host(round, round->state);
    else
        collective_finish(round, conclude(round, (struct infos){0}), NULL);
}

static const struct collective_kind kind = {"group-construct", group_host_can, run, NULL};

void construct_hear(const struct news *news)
{
    size_t cursor = 0;

    for (struct collective *round; (round = collectives_next(&cursor));) {
        struct part *part = round->kind == &kind ? round->state : NULL;
        struct news kept = {news->kind, round->label, .about = news->about, .bits = news->bits};

        if (part && strcmp(round->label, news->name) == 0)
            buf_append(&part->departures, &kept, sizeof kept);
    }
}

static pmix_status_t join(struct request *req)
{
    const struct group_call *call = req->state;
    struct procset set;

    req->flags = call->options;
    req->key = call->name;
    req->in.error = procset_copy(&set, call->fetch.set.procs, call->fetch.set.count);
    for (size_t i = 0; i < set.count && !server.host.fence_nb && !server.host.direct_modex; i++) {
        if (!jobs_find(set.procs[i].nspace) && !jobs_departed(set.procs[i].nspace))
            reader_fail(&req->in, PMIX_ERR_NOT_FOUND); /* a host of one node has no such job */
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

pmix_status_t on_group_construct(struct request *req)
{
    const struct group_call *call = group_call_read(req);
    uint64_t timeout = timeout_ms(req->directives);

    if (!call)
        return req->in.error;
    if (timeout && call->options & GROUP_OPTIONAL)
        req->in.error = timer_start(&req->timer, timeout, stop_waiting);
    return construct_begin(req);
}
