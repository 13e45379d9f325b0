#include "server/group/contribution.h"

#include "server/modex/blob.h"
#include "server/modex/modex.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    PART_VERSION = 1
};

/* Members may list each other in different orders. That of the set's first process holds. */
static bool gives_order(const struct collective *round, const pmix_proc_t *proc)
{
    const pmix_proc_t *first = round->set.procs;

    return proc->rank == (first->rank == PMIX_RANK_WILDCARD ? 0 : first->rank) &&
           strcmp(proc->nspace, first->nspace) == 0;
}

static void put_notes(struct writer *out, const struct collective *round)
{
    for (const struct request *req = NULL; (req = collective_next_call(round, req));) {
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

/* Consumes `section`. */
static void put_section(struct writer *out, struct writer *section)
{
    if (section->error != PMIX_SUCCESS)
        writer_fail(out, section->error);
    put_bytes(out, section->buf.bytes, section->buf.size);
    buf_free(&section->buf);
}

/* Consumes both writers. A later release adds its fields inside the bytes of the body. */
static struct writer make_part(unsigned flags, struct writer blob, struct writer notes)
{
    static unsigned rounds;
    struct writer body = {0};
    struct writer part = {0};

    put_uint(&body, server.id);
    put_uint(&body, flags);
    put_section(&body, &blob);
    put_section(&body, &notes);
    put_uint(&body, (unsigned)(server.id + ++rounds));
    put_uint(&part, PART_VERSION);
    put_section(&part, &body);
    return part;
}

struct writer part_write(const struct collective *round)
{
    unsigned flags = round->lost_flags & GROUP_LEADS ? GROUP_LEADER_LOST : 0;
    struct writer sections = {0};
    struct writer notes = {0};

    if (round->crosses_nodes && round->status == PMIX_SUCCESS)
        modex_put_set(&sections, &round->set, !server.host.direct_modex);
    put_notes(&notes, round);
    return make_part(flags, exchange_blob(round, &sections), notes);
}

struct writer part_of_blob(struct writer blob)
{
    return make_part(0, blob, (struct writer){0});
}

static struct reader get_section(struct reader *in)
{
    size_t size;
    const char *bytes = get_bytes(in, &size);

    return reader_of(bytes, size);
}

static void survey_parts(const char *bytes, size_t size, struct blob_survey *survey)
{
    struct reader in = reader_of(bytes, size);

    while (!survey->unfit && reader_more(&in)) {
        uint64_t version = get_uint(&in);
        struct reader body = get_section(&in);
        size_t blob_size;

        get_uint(&body); /* the node */
        get_uint(&body); /* its flags */
        const char *blob = get_bytes(&body, &blob_size);
        if (version == PART_VERSION && body.error == PMIX_SUCCESS)
            blobs_survey(blob, blob_size, survey);
        else
            survey->unfit = true;
    }
}

static pmix_status_t call_group(pmix_group_operation_t operation, const struct collective *round,
                                struct infos directives, void *ticket)
{
    return server.host.group(operation, (char *)round->label, round->set.procs, round->set.count,
                             directives.items, directives.count, upcall_infos, ticket);
}

static pmix_status_t call_construct(struct collective *round, struct infos directives, void *ticket)
{
    return call_group(PMIX_GROUP_CONSTRUCT, round, directives, ticket);
}

static pmix_status_t call_destruct(struct collective *round, struct infos directives, void *ticket)
{
    return call_group(PMIX_GROUP_DESTRUCT, round, directives, ticket);
}

const struct exchange_route exchange_by_construct = {
    .call = call_construct,
    .data_key = PMIX_GROUP_ENDPT_DATA,
    .wrap = part_of_blob,
    .survey = survey_parts,
};

const struct exchange_route exchange_by_destruct = {
    .call = call_destruct,
    .data_key = PMIX_GROUP_ENDPT_DATA,
    .wrap = part_of_blob,
    .survey = survey_parts,
};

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

pmix_status_t tally_add(struct tally *tally, const char *bytes, size_t size)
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

pmix_status_t tally_call_roll(struct collective *round, struct tally *tally, struct infos results,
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
        status = proc_list_add(&tally->roll, order->procs, order->count, TALLY_PROPOSED);
    for (size_t i = 0; i < tally->roll.count && status == PMIX_SUCCESS; i++) {
        const pmix_proc_t *proc = &tally->roll.procs[i];
        bool came = procset_has(&present, proc->nspace, proc->rank) ||
                    (!shared && !local_client_find(proc) && !jobs_departed(proc->nspace));

        if (came && (!count || procset_has(&allowed, proc->nspace, proc->rank)))
            tally->roll.states[i] = TALLY_PRESENT;
    }
    free(present.procs);
    free(allowed.procs);
    return status == PMIX_SUCCESS ? proc_list_select(&tally->roll, TALLY_PRESENT, &tally->members)
                                  : status;
}

void tally_free(struct tally *tally)
{
    buf_free(&tally->present);
    buf_free(&tally->shares.buf);
    buf_free(&tally->blobs.buf);
    free(tally->order.procs);
    free(tally->members.procs);
    proc_list_free(&tally->roll);
}
