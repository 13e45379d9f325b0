#include "server/tally.h"

#include "server/blob.h"
#include "server/modex.h"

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

/* A later release adds its fields inside the bytes of the body. */
struct part *part_write(struct collective *round)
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
        status = roll_add(&tally->roll, order->procs, order->count, TALLY_PROPOSED);
    for (size_t i = 0; i < tally->roll.count && status == PMIX_SUCCESS; i++) {
        const pmix_proc_t *proc = &tally->roll.procs[i];
        bool came = procset_has(&present, proc->nspace, proc->rank) ||
                    (!shared && !members_find(proc) && !jobs_departed(proc->nspace));

        if (came && (!count || procset_has(&allowed, proc->nspace, proc->rank)))
            tally->roll.states[i] = TALLY_PRESENT;
    }
    free(present.procs);
    free(allowed.procs);
    return status == PMIX_SUCCESS ? roll_select(&tally->roll, TALLY_PRESENT, &tally->members)
                                  : status;
}

void tally_free(struct tally *tally)
{
    buf_free(&tally->present);
    buf_free(&tally->shares.buf);
    buf_free(&tally->blobs.buf);
    free(tally->order.procs);
    free(tally->members.procs);
    roll_free(&tally->roll);
}
