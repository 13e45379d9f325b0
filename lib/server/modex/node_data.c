/* A node sends the records of its own ranks, and its jobs' data to nodes that may lack that. The
 * records that it receives go into a job's stack together, and only if every blob was good. */
#include "server/modex/node_data.h"

#include "server/core/access.h"
#include "server/core/generations.h"
#include "server/modex/batch.h"
#include "server/modex/blob.h"
#include "server/modex/commit.h"

void modex_begin_job(struct writer *blob, const struct job *job)
{
    blob_put_nspace(blob, job->name);
    /* The jobs of root and of the servers' user are seen only by those who see all. */
    if (job->uid != UNKNOWN_USER && !user_sees_all(job->uid))
        blob_put_owner(blob, job->uid);
}

void modex_put_client(struct writer *blob, const struct local_client *client)
{
    struct writer entries = {0};

    if (client->version == 0)
        return;
    kv_table_write(&client->table, KV_OTHER_NODES, &entries);
    if (entries.error != PMIX_SUCCESS)
        writer_fail(blob, entries.error);

    struct kv_record record = {client->rank, client->version, entries.buf.bytes,
                               .size = entries.buf.size};
    blob_put_record(blob, &record);
    buf_free(&entries.buf);
}

void modex_put_set(struct writer *blob, const struct procset *set, bool with_jobs)
{
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const struct job *job = jobs_find(set->procs[i].nspace);
        size_t cursor = 0;

        if (!job || !job->clients.count)
            continue;
        modex_begin_job(blob, job);
        if (with_jobs && job->data)
            blob_put_job(blob, job->data);
        for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
            if (procset_has(set, job->name, client->rank))
                modex_put_client(blob, client);
        }
    }
}

/* The state of reading the blobs of one exchange. */
struct blob_intake {
    const struct procset *set;
    uint64_t fence;
    bool own;        /* the blob at hand is this node's */
    struct job *job; /* NULL while sections are to be passed over */
    size_t other_nodes;
    struct arena arena; /* what batches' records point into */
};

static pmix_status_t take_header(void *context, const struct blob_header *header)
{
    struct blob_intake *intake = context;

    intake->own = header->node == server.id;
    intake->job = NULL;
    if (!intake->own)
        intake->other_nodes++;
    if (header->fence != intake->fence)
        return PMIX_ERR_COMM_FAILURE;
    return header->status;
}

static pmix_status_t take_nspace(void *context, const char *nspace)
{
    struct blob_intake *intake = context;

    intake->job = NULL;
    if (intake->own || !procset_has_nspace(intake->set, nspace) || jobs_departed(nspace))
        return PMIX_SUCCESS;
    intake->job = jobs_obtain(nspace);
    if (!intake->job)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static void take_owner(void *context, uid_t owner)
{
    struct job *job = ((struct blob_intake *)context)->job;

    if (job && job->uid == UNKNOWN_USER)
        job->uid = owner;
}

static pmix_status_t take_record(void *context, const struct kv_record *record)
{
    struct job *job = ((struct blob_intake *)context)->job;

    if (!job || job_client(job, record->rank))
        return PMIX_SUCCESS;
    if (!buf_append(&job->incoming, record, sizeof *record))
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t take_batched(void *context, const struct kv_record *record, uint64_t base)
{
    struct job *job = ((struct blob_intake *)context)->job;
    struct kv_record held;

    if (base == 0)
        return take_record(context, record);
    if (job_client(job, record->rank))
        return PMIX_SUCCESS;
    /* Only a node that does not collect can lack the base, and that one is promised nothing. */
    if (!kv_stack_record(&job->stack, record->rank, &held) || held.version < base)
        return PMIX_SUCCESS;
    if (!buf_append(&job->incoming_amendments, record, sizeof *record))
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t take_batch(void *context, const char *bytes, size_t size,
                                uint64_t inflated_size)
{
    struct blob_intake *intake = context;

    if (!intake->job)
        return PMIX_SUCCESS;
    return batch_read(bytes, size, inflated_size, &intake->arena, take_batched, intake);
}

/* The other node's segment takes that node for "here", so it is built again for this one. */
static pmix_status_t rebuild_for_this_node(const struct job *job, const char *bytes, size_t size,
                                           struct buf *ours)
{
    struct segment *theirs = segment_copy(0, bytes, size);
    struct job_source source = {job->name, server.hostname, .previous = theirs, .foreign = true};
    pmix_status_t status = PMIX_ERR_UNPACK_FAILURE;

    if (!theirs)
        return PMIX_ERR_NOMEM;
    if (job_segment_valid(theirs))
        status = job_build(&source, ours);
    segment_unref(theirs);
    return status;
}

static pmix_status_t take_job(void *context, const char *bytes, size_t size)
{
    struct job *job = ((struct blob_intake *)context)->job;
    struct buf ours = {0};

    if (!job || job->registered)
        return PMIX_SUCCESS;

    pmix_status_t status = rebuild_for_this_node(job, bytes, size, &ours);
    if (status != PMIX_SUCCESS) {
        buf_free(&ours);
        return status;
    }

    struct segment *data = segment_seal(&ours);
    buf_free(&ours);
    if (!data)
        return PMIX_ERR_NOMEM;
    segment_unref(job->data);
    job->data = data;
    generations_advance(job->name);
    return PMIX_SUCCESS;
}

pmix_status_t modex_take_blobs(const struct procset *set, uint64_t fence, const char *bytes,
                               size_t size, size_t *other_nodes)
{
    static const struct blob_visitor visitor = {take_header, take_nspace, take_record,
                                                take_job,    take_owner,  take_batch};
    struct blob_intake intake = {.set = set, .fence = fence};
    pmix_status_t status = blobs_read(bytes, size, &visitor, &intake);

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (!job)
            continue;
        if (status == PMIX_SUCCESS && (job->incoming.size || job->incoming_amendments.size)) {
            status = modex_publish(job);
            generations_advance(job->name);
        }
        buf_free(&job->incoming);
        buf_free(&job->incoming_amendments);
        job_tidy(job);
    }
    arena_free(&intake.arena);
    *other_nodes = intake.other_nodes;
    return status;
}
