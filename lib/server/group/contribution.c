/* Writing and reading contributions. The body of one is the node's flags, its blob, a note for each
 * of its members' calls, and its share of the group's stamp. */
#include "server/group/contribution.h"

#include "server/core/envelope.h"
#include "server/group/call.h"
#include "server/modex/blob.h"
#include "server/modex/node_data.h"

#include <limits.h>
#include <string.h>

static const struct envelope_format format = {.version = 1, .sized = true};

/* Members may list each other in different orders. That of the set's first process holds. */
static bool gives_order(const struct collective *round, const pmix_proc_t *proc)
{
    pmix_proc_t first = round->set.procs[0];

    if (first.rank == PMIX_RANK_WILDCARD)
        first.rank = 0;
    return proc_equals(proc, &first);
}

static void put_note(struct writer *out, const struct collective *round,
                     const struct group_call *call)
{
    const pmix_proc_t *proc = &call->req->peer->proc;
    struct infos shared = value_infos(infos_find(call->req->directives, PMIX_GROUP_INFO));
    struct writer share = {0};
    struct procs order = {0};

    if (shared.count > 0)
        put_items(&share, PMIX_INFO, shared.items, shared.count);
    if (gives_order(round, proc))
        order = call->members;
    put_item(out, PMIX_PROC, proc);
    put_uint(out, call->collective.flags);
    put_nested(out, &share);
    put_items(out, PMIX_PROC, order.items, order.count);
}

/* Consumes both writers. */
static struct writer assemble(unsigned flags, struct writer blob, struct writer notes)
{
    static unsigned rounds;
    struct writer out = {0};

    rounds++;
    envelope_begin(&out, &format, server.id);
    put_uint(&out, flags);
    put_nested(&out, &blob);
    put_nested(&out, &notes);
    put_uint(&out, (unsigned)(server.id + rounds));
    envelope_end(&out, &format);
    return out;
}

struct writer contribution_write(const struct collective *round)
{
    struct list_walk walk = collective_walk(round);
    struct writer sections = {0};
    struct writer notes = {0};
    unsigned flags = 0;

    if (round->lost_flags & GROUP_LEADS)
        flags = GROUP_LEADER_LOST;
    if (round->crosses_nodes && round->status == PMIX_SUCCESS)
        modex_put_set(&sections, &round->set, !server.host.direct_modex);
    for (const struct collective_call *call; (call = list_walk_next(&walk));)
        put_note(&notes, round, group_call_in(call));
    return assemble(flags, exchange_blob(round, &sections), notes);
}

struct writer contribution_of_blob(struct writer blob)
{
    return assemble(0, blob, (struct writer){0});
}

/* False if the contribution is damaged. */
static bool survey_one(struct reader *in, struct blob_survey *survey)
{
    struct envelope envelope;
    size_t size;

    if (!envelope_open(&envelope, in, &format))
        return false;
    get_uint(envelope.body); /* the node's flags */

    const char *blob = get_bytes(envelope.body, &size);
    if (envelope.body->error != PMIX_SUCCESS)
        return false;
    blobs_survey(blob, size, survey);
    return true;
}

void contributions_survey(const char *bytes, size_t size, struct blob_survey *survey)
{
    struct reader in = reader_of(bytes, size);

    while (!survey->unfit && reader_more(&in)) {
        if (!survey_one(&in, survey))
            survey->unfit = true;
    }
}

static bool sorts_after(const pmix_proc_t *proc, const pmix_proc_t *other)
{
    int by_name = strcmp(proc->nspace, other->nspace);

    if (by_name != 0)
        return by_name > 0;
    return proc->rank > other->rank;
}

static void add_note(struct contributions *sum, struct reader *in)
{
    pmix_proc_t proc = {0};
    struct procs order;
    size_t share_size;

    get_item(in, PMIX_PROC, &proc);
    unsigned flags = (unsigned)get_bounded(in, UINT_MAX);
    const char *share = get_bytes(in, &share_size);
    order.items = get_items(in, PMIX_PROC, &order.count);

    sum->flags |= flags;
    if (flags & GROUP_LEADS && sorts_after(&proc, &sum->leader))
        sum->leader = proc;
    if (!buf_append(&sum->present, &proc, sizeof proc))
        reader_fail(in, PMIX_ERR_NOMEM);
    if (share_size > 0) {
        put_item(&sum->shares, PMIX_PROC, &proc);
        put_raw(&sum->shares, share, share_size);
    }
    if (order.count > 0) {
        procs_free(sum->order);
        sum->order = order;
    }
}

static pmix_status_t add_one(struct contributions *sum, struct reader *in)
{
    struct envelope envelope;
    size_t blob_size;

    if (!envelope_open(&envelope, in, &format))
        return in->error;
    if (envelope.node == server.id)
        sum->has_own = true;
    else
        sum->has_others = true;

    struct reader *body = envelope.body;
    sum->flags |= (unsigned)get_bounded(body, UINT_MAX);
    const char *blob = get_bytes(body, &blob_size);
    struct reader notes = get_nested(body);
    sum->stamp += (unsigned)get_bounded(body, UINT_MAX);
    if (body->error != PMIX_SUCCESS)
        return body->error;

    put_raw(&sum->blobs, blob, blob_size);
    while (reader_more(&notes))
        add_note(sum, &notes);
    return notes.error;
}

pmix_status_t contributions_add(struct contributions *sum, const char *bytes, size_t size)
{
    struct reader in = reader_of(bytes, size);

    while (reader_more(&in)) {
        pmix_status_t status = add_one(sum, &in);

        if (status != PMIX_SUCCESS)
            return status;
    }
    if (sum->blobs.error != PMIX_SUCCESS)
        return sum->blobs.error;
    return sum->shares.error;
}

void contributions_free(struct contributions *sum)
{
    buf_free(&sum->present);
    buf_free(&sum->shares.buf);
    buf_free(&sum->blobs.buf);
    procs_free(sum->order);
}
