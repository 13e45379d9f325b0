/* A short list, with the least recently used first. */
#include "server/transport/openpmix/encoded.h"

#include "base/limits.h"
#include "openpmix/job.h"
#include "openpmix/values.h"
#include "server/core/server.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KEPT = 32
};

enum content {
    JOB_DATA,
    JOB_DATA_IN_GET,
    VALUES,
};

struct encoding {
    struct list node;
    pmix_nspace_t nspace;
    enum content content;
    uint64_t id; /* of the segment that it is made from */
    struct openpmix_writer out;
    struct buf blobs; /* of struct blob, for VALUES */
};

struct blob {
    pmix_rank_t rank;
    size_t start, end;
};

static struct list kept;
static size_t kept_count;

struct kv_stack job_ref_stack(const struct job_ref *job)
{
    struct kv_stack stack = {.depth = job->depth};

    for (size_t level = 0; level < job->depth; level++)
        stack.segments[level] = job->stack[level].segment;
    return stack;
}

uint64_t job_ref_stack_id(const struct job_ref *job)
{
    return job->depth > 0 ? job->stack[job->depth - 1].id : 0;
}

static void encoding_free(struct encoding *encoding)
{
    list_remove(&encoding->node);
    kept_count--;
    buf_free(&encoding->out.buf);
    buf_free(&encoding->blobs);
    free(encoding);
}

static bool is_small(const struct job_ref *job)
{
    return job_size(job->data.segment) <= LIMIT_OPENPMIX_LISTED_RANKS;
}

static bool is_local(const struct job_ref *job, pmix_rank_t rank)
{
    return job_node_of(job->data.segment, rank) == job_this_node(job->data.segment);
}

bool encoded_job_has_rank(const struct job_ref *job, pmix_rank_t rank)
{
    return is_small(job) || is_local(job, rank);
}

static void encode_job(struct encoding *encoding, const struct job_ref *job)
{
    struct openpmix_job_view view = {
        .hostname = server.hostname,
        .ranks = is_small(job) ? OPENPMIX_ALL_RANKS : OPENPMIX_LOCAL_RANKS,
        .in_get = encoding->content == JOB_DATA_IN_GET,
    };

    openpmix_put_job(&encoding->out, job->data.segment, &view);
}

static size_t blob_count(const struct encoding *encoding)
{
    return encoding->blobs.size / sizeof(struct blob);
}

/* False once there is no more room. */
static bool add_blob(struct encoding *encoding, const struct kv_stack *stack, pmix_rank_t rank)
{
    struct openpmix_writer *out = &encoding->out;
    struct openpmix_writer values = openpmix_writer_of(out->dialect);
    struct blob blob = {.rank = rank, .start = out->buf.size};
    struct kv_record record;
    pmix_proc_t proc;

    if (!kv_stack_record(stack, rank, &record) || record.size == 0)
        return true;
    if (out->buf.size + record.size > LIMIT_OPENPMIX_AHEAD_BYTES)
        return false;

    PMIx_Load_procid(&proc, encoding->nspace, rank);
    openpmix_put_one(&values, PMIX_PROC, &proc);
    openpmix_put_record(&values, record.bytes, record.size);
    openpmix_put_blob(out, &values);
    blob.end = out->buf.size;
    if (!buf_append(&encoding->blobs, &blob, sizeof blob))
        openpmix_writer_fail(out, PMIX_ERR_NOMEM);
    return out->error == PMIX_SUCCESS && blob_count(encoding) < LIMIT_OPENPMIX_LISTED_RANKS;
}

static void encode_values(struct encoding *encoding, const struct job_ref *job)
{
    const struct segment *data = job->data.segment;
    struct kv_stack stack = job_ref_stack(job);
    uint32_t here = job_this_node(data);
    bool has_room = true;

    for (uint32_t i = 0; has_room && i < job_node_size(data, here); i++)
        has_room = add_blob(encoding, &stack, job_node_rank(data, here, i));
    /* In a large job a rank talks to few of the others, and nothing tells which. */
    for (pmix_rank_t rank = 0; has_room && is_small(job) && rank < job_size(data); rank++) {
        if (here == JOB_NONE || !is_local(job, rank))
            has_room = add_blob(encoding, &stack, rank);
    }
}

static bool is_same_dialect(struct openpmix_dialect one, struct openpmix_dialect other)
{
    return one.release == other.release && one.encoding == other.encoding &&
           one.described == other.described;
}

static struct encoding *find(const char *nspace, enum content content,
                             struct openpmix_dialect dialect)
{
    struct list_walk walk = LIST_WALK(&kept, struct encoding, node);

    for (struct encoding *encoding; (encoding = list_walk_next(&walk));) {
        if (encoding->content == content && is_same_dialect(encoding->out.dialect, dialect) &&
            strcmp(encoding->nspace, nspace) == 0)
            return encoding;
    }
    return NULL;
}

/* NULL after an error, which goes to `out`. */
static const struct encoding *obtain(struct openpmix_writer *out, const struct job_ref *job,
                                     enum content content)
{
    uint64_t id = content == VALUES ? job_ref_stack_id(job) : job->data.id;
    struct encoding *encoding = find(job->nspace, content, out->dialect);

    if (encoding && encoding->id == id) {
        list_remove(&encoding->node);
        list_append(&kept, &encoding->node);
        return encoding;
    }
    if (encoding)
        encoding_free(encoding);
    if (kept_count == MOST_KEPT)
        encoding_free(LIST_FIRST_ITEM(&kept, struct encoding, node));

    encoding = calloc(1, sizeof *encoding);
    if (!encoding) {
        openpmix_writer_fail(out, PMIX_ERR_NOMEM);
        return NULL;
    }
    list_append(&kept, &encoding->node);
    kept_count++;
    PMIx_Load_nspace(encoding->nspace, job->nspace);
    encoding->content = content;
    encoding->id = id;
    encoding->out = openpmix_writer_of(out->dialect);
    if (content == VALUES)
        encode_values(encoding, job);
    else
        encode_job(encoding, job);

    if (encoding->out.error == PMIX_SUCCESS)
        return encoding;
    openpmix_writer_fail(out, encoding->out.error);
    encoding_free(encoding);
    return NULL;
}

void encoded_put_job(struct openpmix_writer *out, const struct job_ref *job, bool in_get)
{
    if (!job->data.segment)
        return;

    const struct encoding *encoding = obtain(out, job, in_get ? JOB_DATA_IN_GET : JOB_DATA);
    if (encoding)
        openpmix_put_raw(out, encoding->out.buf.bytes, encoding->out.buf.size);
}

void encoded_put_values(struct openpmix_writer *out, const struct job_ref *job, pmix_rank_t without,
                        pmix_rank_t and_without)
{
    if (!job->data.segment)
        return;

    const struct encoding *encoding = obtain(out, job, VALUES);
    for (size_t i = 0; encoding && i < blob_count(encoding); i++) {
        const struct blob *blob = (const struct blob *)encoding->blobs.bytes + i;

        if (blob->rank != without && blob->rank != and_without)
            openpmix_put_raw(out, encoding->out.buf.bytes + blob->start, blob->end - blob->start);
    }
}

void encoded_forget(const char *nspace)
{
    struct list_walk walk = LIST_WALK(&kept, struct encoding, node);

    for (struct encoding *encoding; (encoding = list_walk_next(&walk));) {
        if (!nspace || strcmp(encoding->nspace, nspace) == 0)
            encoding_free(encoding);
    }
}
