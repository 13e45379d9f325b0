/* A launcher need not let a key be put twice, so each commit has keys of its own:
 * uvpmix-RANK-COMMIT-PIECE. Its bytes are a format, their count, and its entries. Piece 0 is put
 * last, so a commit that can be seen is whole.
 *
 * A reader asks for a rank's commits in turn until one is missing. After a barrier it no longer
 * trusts that, and asks once more before it uses what it has. */
#include "link/pmi/values.h"

#include "base/limits.h"
#include "store/job.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

#define KEY_FORMAT "kvsname=%s key=uvpmix-%" PRIu32 "-%" PRIu64 "-%zu"

enum {
    COMMIT_FORMAT = 1
};

struct pmi_peer_values {
    pmix_rank_t rank; /* first, as its key */
    struct kv_table table;
    uint64_t commits;
    uint64_t current_for; /* one more than the link's barriers, while it is in the stack */
};

static struct segment_ref attach(struct link_reply *reply, struct segment *segment)
{
    msg_attach(&reply->storage, segment);
    arena_fail(&reply->arena, reply->storage.out.error);
    return (struct segment_ref){segment->id, segment};
}

struct job_refs pmi_link_job_refs(const struct pmi_link *pmi, struct link_reply *reply)
{
    struct job_ref *job = arena_alloc(&reply->arena, 1, sizeof *job);

    if (!job)
        return (struct job_refs){0};
    job->nspace = arena_text(&reply->arena, pmi->name.nspace);
    job->data = attach(reply, pmi->data);
    job->depth = pmi->stack.depth;
    for (size_t level = 0; level < job->depth; level++)
        job->stack[level] = attach(reply, pmi->stack.segments[level]);
    return (struct job_refs){job, reply->arena.error == PMIX_SUCCESS};
}

pmix_status_t pmi_link_jobs(struct pmi_link *pmi, struct pmi_link_call *call,
                            const struct pmi_line *reply)
{
    const char *nspace = call->args.jobs.nspace;

    (void)reply;
    if (!*nspace || strcmp(nspace, pmi->name.nspace) == 0)
        call->reply.results.jobs = pmi_link_job_refs(pmi, &call->reply);
    return call->reply.arena.error;
}

/* Moves the commit's entries into the call's bytes, and sets `index` to the number of pieces. */
static pmix_status_t seal_commit(struct pmi_link *pmi, struct pmi_link_call *call)
{
    struct writer sealed = {0};

    put_uint(&sealed, COMMIT_FORMAT);
    put_uint(&sealed, pmi->commit.buf.size);
    put_raw(&sealed, pmi->commit.buf.bytes, pmi->commit.buf.size);
    writer_fail(&sealed, pmi->commit.error);
    buf_free(&pmi->commit.buf);
    pmi->commit = (struct writer){0};
    call->bytes = sealed.buf;
    call->index = (sealed.buf.size + PMI_TEXT_BYTES - 1) / PMI_TEXT_BYTES;
    return sealed.error;
}

static pmix_status_t put_piece(struct pmi_link *pmi, struct pmi_link_call *call)
{
    size_t start = --call->index * PMI_TEXT_BYTES;
    size_t size = call->bytes.size - start;

    if (size > PMI_TEXT_BYTES)
        size = PMI_TEXT_BYTES;

    bool written = buf_printf(call->output, "cmd=put " KEY_FORMAT " value=", pmi->name.nspace,
                              pmi->name.rank, pmi->commits, call->index) &&
                   pmi_text_encode(call->output, call->bytes.bytes + start, size);
    return pmi_link_ask(pmi, call, written, "put_result");
}

pmix_status_t pmi_link_commit(struct pmi_link *pmi, struct pmi_link_call *call,
                              const struct pmi_line *reply)
{
    const struct commit_args *args = &call->args.commit;

    if (reply && !pmi_line_succeeded(reply)) {
        call->reply.reason = strdup("the launcher has refused to store a value");
        return PMIX_ERR_OUT_OF_RESOURCE;
    }
    if (reply && call->index == 0) {
        pmi->commits++;
        return PMIX_SUCCESS;
    }
    if (reply)
        return put_piece(pmi, call);

    for (size_t i = 0; i < args->entries.count; i++)
        put_entry(&pmi->commit, &args->entries.items[i]);
    if (pmi->commit.error == PMIX_SUCCESS && (!args->last || pmi->commit.buf.size == 0))
        return PMIX_SUCCESS;

    pmix_status_t status = seal_commit(pmi, call);
    if (status != PMIX_SUCCESS)
        return status;
    return put_piece(pmi, call);
}

/* The cache takes a job only if it has a newer segment, so the data is copied. */
static pmix_status_t empty_the_cache(struct pmi_link *pmi, struct pmi_link_call *call)
{
    if (pmi->stack.depth > 0) {
        struct buf copy = {0};
        struct segment *data = NULL;

        if (buf_append(&copy, pmi->data->bytes, pmi->data->size))
            data = segment_keep(&copy);
        if (!data)
            return PMIX_ERR_NOMEM;
        segment_unref(pmi->data);
        pmi->data = data;
        kv_stack_free(&pmi->stack);
    }
    call->reply.results.jobs = pmi_link_job_refs(pmi, &call->reply);
    return call->reply.arena.error;
}

/* A barrier cannot be left, so one that has timed out serves the caller's next fence. */
pmix_status_t pmi_link_fence(struct pmi_link *pmi, struct pmi_link_call *call,
                             const struct pmi_line *reply)
{
    bool is_late = call->deadline && now_ms() >= call->deadline;

    if (!reply && is_late)
        return PMIX_ERR_TIMEOUT;
    if (!reply && pmi->in_barrier) {
        pmi->in_barrier = false;
        pmi->awaited = "barrier_out";
        return PMI_ASKED;
    }
    if (!reply && pmi->unclaimed == 0)
        return pmi_link_ask(pmi, call, buf_printf(call->output, "cmd=barrier_in"), "barrier_out");
    if (reply && !pmi_line_succeeded(reply))
        return PMIX_ERR_COMM_FAILURE;
    if (is_late) {
        pmi->unclaimed++;
        return PMIX_ERR_TIMEOUT;
    }
    if (!reply)
        pmi->unclaimed--;
    pmi->barriers++;
    return empty_the_cache(pmi, call);
}

static pmix_status_t ask_for_piece(struct pmi_link *pmi, struct pmi_link_call *call,
                                   const struct pmi_peer_values *peer)
{
    bool written = buf_printf(call->output, "cmd=get " KEY_FORMAT, pmi->name.nspace, peer->rank,
                              peer->commits, call->bytes.size / PMI_TEXT_BYTES);

    return pmi_link_ask(pmi, call, written, "get_result");
}

/* Adds a piece to the call's bytes, and those to the peer's table once they are a whole commit. */
static pmix_status_t take_piece(struct pmi_link_call *call, struct pmi_peer_values *peer,
                                const char *text)
{
    struct kv_entry entry;

    if (!pmi_text_decode(&call->bytes, text))
        return PMIX_ERR_UNPACK_FAILURE;

    struct reader in = reader_of(call->bytes.bytes, call->bytes.size);
    uint64_t format = get_uint(&in);
    uint64_t size = get_bounded(&in, LIMIT_PEER_BYTES);
    size_t has = (size_t)(in.end - in.at);
    if (in.error != PMIX_SUCCESS || format != COMMIT_FORMAT || has > size)
        return PMIX_ERR_UNPACK_FAILURE;
    if (has < size)
        return strlen(text) == PMI_TEXT_CHARACTERS ? PMIX_SUCCESS : PMIX_ERR_UNPACK_FAILURE;

    while (get_entry(&in, &entry))
        reader_fail(&in, kv_table_set(&peer->table, &entry));
    if (in.error != PMIX_SUCCESS)
        return in.error;
    peer->commits++;
    call->bytes.size = 0;
    return PMIX_SUCCESS;
}

static pmix_status_t show_peer(struct pmi_link *pmi, struct pmi_peer_values *peer)
{
    bool is_local = job_node_of(pmi->data, peer->rank) == job_this_node(pmi->data);
    struct writer entries = {0};

    kv_table_write(&peer->table, is_local ? KV_THIS_NODE : KV_OTHER_NODES, &entries);

    struct kv_record record = {peer->rank, ++pmi->records, entries.buf.bytes,
                               .size = entries.buf.size};
    pmix_status_t status = entries.error;

    pmi->stack.on_heap = true;
    if (status == PMIX_SUCCESS && record.size > 0)
        status = kv_stack_add(&pmi->stack, &record, 1);
    if (status == PMIX_SUCCESS)
        peer->current_for = pmi->barriers + 1;
    buf_free(&entries.buf);
    return status;
}

static bool is_current(const struct pmi_link *pmi, const struct pmi_peer_values *peer,
                       const struct get_args *args)
{
    return peer && peer->current_for == pmi->barriers + 1 && !(args->flags & GET_REFRESH);
}

/* A step of bringing one rank up to date. */
static pmix_status_t fetch(struct pmi_link *pmi, struct pmi_link_call *call, pmix_rank_t rank,
                           const struct pmi_line *reply)
{
    struct pmi_peer_values *peer = map_ensure(&pmi->peers, &rank, sizeof rank, sizeof *peer);

    if (!peer)
        return PMIX_ERR_NOMEM;
    if (!reply && is_current(pmi, peer, &call->args.get))
        return PMIX_SUCCESS;
    if (!reply)
        return ask_for_piece(pmi, call, peer);
    if (!pmi_line_succeeded(reply)) {
        call->bytes.size = 0;
        return show_peer(pmi, peer);
    }

    pmix_status_t status = take_piece(call, peer, pmi_line_field(reply, "value"));
    if (status == PMIX_SUCCESS)
        return ask_for_piece(pmi, call, peer);
    if (status != PMIX_ERR_NOMEM)
        call->reply.reason = strdup("the launcher has returned a damaged value");
    return status;
}

static bool has_key(const struct pmi_link *pmi, const struct get_args *args)
{
    return args->key &&
           kv_stack_find(&pmi->stack, args->proc.rank, args->key, &(struct kv_entry){0});
}

/* With no rank named, `index` goes through them until one has the key. */
static pmix_status_t fetch_any(struct pmi_link *pmi, struct pmi_link_call *call,
                               const struct pmi_line *reply)
{
    for (; call->index < pmi->size; call->index++, reply = NULL) {
        if (!reply && has_key(pmi, &call->args.get))
            break;

        pmix_status_t status = fetch(pmi, call, (pmix_rank_t)call->index, reply);
        if (status != PMIX_SUCCESS)
            return status;
    }
    return PMIX_SUCCESS;
}

/* A launcher says at once that a key is missing, and has no way to wait for it. */
static bool would_wait(const struct pmi_link *pmi, const struct get_args *args)
{
    if (!args->key || args->flags & GET_IMMEDIATE || has_key(pmi, args))
        return false;
    return pmi->barriers == 0 && args->proc.rank != pmi->name.rank;
}

static bool may_have_been_put(const char *key)
{
    return !key || !PMIx_Check_reserved_key(key);
}

bool pmi_link_can_answer(const struct pmi_link *pmi, const struct pmi_link_call *call)
{
    const struct get_args *args = &call->args.get;

    if (call->reply.command != CMD_GET)
        return call->reply.command == CMD_JOBS;
    if (strcmp(args->proc.nspace, pmi->name.nspace) != 0 || !may_have_been_put(args->key))
        return true;
    return is_current(pmi, map_get(&pmi->peers, &args->proc.rank, sizeof args->proc.rank), args);
}

pmix_status_t pmi_link_get(struct pmi_link *pmi, struct pmi_link_call *call,
                           const struct pmi_line *reply)
{
    const struct get_args *args = &call->args.get;
    pmix_rank_t rank = args->proc.rank;
    bool is_put = may_have_been_put(args->key);
    pmix_status_t status = PMIX_SUCCESS;

    if (strcmp(args->proc.nspace, pmi->name.nspace) != 0)
        return PMIX_ERR_NOT_FOUND;
    if (is_put && rank == PMIX_RANK_UNDEF && args->key)
        status = fetch_any(pmi, call, reply);
    else if (is_put && rank < pmi->size)
        status = fetch(pmi, call, rank, reply);
    else
        is_put = false;
    if (status != PMIX_SUCCESS)
        return status;
    if (is_put && would_wait(pmi, args)) {
        call->reply.reason = strdup("under PMI-1, a peer's value can be read only after a fence");
        return PMIX_ERR_NOT_SUPPORTED;
    }
    call->reply.results.get.jobs = pmi_link_job_refs(pmi, &call->reply);
    return call->reply.arena.error;
}

static void peer_free(void *peer)
{
    kv_table_free(&((struct pmi_peer_values *)peer)->table);
    free(peer);
}

void pmi_link_forget_values(struct pmi_link *pmi)
{
    map_free(&pmi->peers, peer_free);
    kv_stack_free(&pmi->stack);
    buf_free(&pmi->commit.buf);
}
