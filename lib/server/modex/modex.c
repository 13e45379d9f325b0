#include "server/modex/modex.h"

#include "server/core/access.h"
#include "server/core/job_refs.h"
#include "server/modex/blob.h"
#include "server/modex/dmodex.h"
#include "server/modex/get.h"
#include "server/modules.h"

#include <stdlib.h>
#include <string.h>

static pmix_status_t on_commit(struct request *req)
{
    struct local_client *client = req->peer->client;
    struct job *job = client->job;
    bool last = req->args.commit.last;
    size_t count = req->args.commit.entries.count;

    for (size_t i = 0; i < count && req->arena.error == PMIX_SUCCESS; i++) {
        struct kv_entry entry = req->args.commit.entries.items[i];
        bool shared = entry.scope >= PMIX_LOCAL && entry.scope <= PMIX_GLOBAL;

        req->arena.error = shared ? kv_table_set(&client->table, &entry) : PMIX_ERR_BAD_PARAM;
        if (req->arena.error == PMIX_SUCCESS)
            gets_key_committed(client, entry.key);
    }
    if (req->arena.error != PMIX_SUCCESS) {
        client->mid_commit = false;
        gets_job_changed(job);
        return req->arena.error;
    }
    if (!last) {
        client->mid_commit = true;
        return PMIX_OPERATION_SUCCEEDED;
    }
    if (count == 0 && client->version > 0 && !client->mid_commit)
        return PMIX_OPERATION_SUCCEEDED;

    if (list_empty(&client->unpublished_node)) {
        list_append(&job->unpublished, &client->unpublished_node);
        job->outdated |= client->version > 0;
    }
    client->version++;
    request_reply(req, PMIX_SUCCESS);
    gets_commit_ended(client);
    client->mid_commit = false;
    dmodex_rank_changed(client);
    return PMIX_SUCCESS;
}

/* Adds the unpublished members to job->incoming. Their bytes are those of `entries`. */
static pmix_status_t add_local_records(struct job *job, struct writer *entries)
{
    size_t first = job->incoming.size / sizeof(struct kv_record);

    for (struct list *node = list_first(&job->unpublished); node;
         node = list_next(&job->unpublished, node)) {
        const struct local_client *client =
            CONTAINER_OF(node, struct local_client, unpublished_node);
        size_t start = entries->buf.size;

        kv_table_write(&client->table, KV_THIS_NODE, entries);
        struct kv_record record = {client->rank, client->version, NULL, entries->buf.size - start};
        if (!buf_append(&job->incoming, &record, sizeof record))
            return PMIX_ERR_NOMEM;
    }

    /* Only now has the buffer stopped moving. */
    struct kv_record *records = (struct kv_record *)job->incoming.bytes;
    for (size_t i = first, offset = 0; i < job->incoming.size / sizeof *records; i++) {
        records[i].bytes = records[i].size ? entries->buf.bytes + offset : NULL;
        offset += records[i].size;
    }
    return entries->error;
}

pmix_status_t modex_publish(struct job *job)
{
    struct writer entries = {0};
    pmix_status_t status = add_local_records(job, &entries);

    if (status == PMIX_SUCCESS && job->incoming.size)
        status = kv_stack_add(&job->stack, (struct kv_record *)job->incoming.bytes,
                              job->incoming.size / sizeof(struct kv_record));
    buf_free(&job->incoming);
    buf_free(&entries.buf);
    if (status == PMIX_SUCCESS) {
        while (list_pop(&job->unpublished))
            continue;
        job->outdated = false;
    }
    return status;
}

pmix_status_t modex_publish_set(const struct procset *set)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < set->count && status == PMIX_SUCCESS; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (job) {
            status = modex_publish(job);
            gets_job_changed(job);
        }
    }
    return status;
}

/* The data of one job or of all, for PMIx_Resolve_peers and PMIx_Resolve_nodes. */
static pmix_status_t on_jobs(struct request *req)
{
    request_results(req)->jobs = job_refs_named(req, req->args.jobs.nspace);
    return PMIX_OPERATION_SUCCEEDED;
}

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
    blob_put_record(blob, &(struct kv_record){client->rank, client->version, entries.buf.bytes,
                                              entries.buf.size});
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

struct intake {
    const struct procset *set;
    uint64_t fence;
    bool own;        /* the blob at hand is this node's */
    struct job *job; /* NULL while sections are to be passed over */
    size_t other_nodes;
};

static pmix_status_t take_header(void *context, const struct blob_header *header)
{
    struct intake *intake = context;

    intake->own = header->node == server.id;
    intake->job = NULL;
    intake->other_nodes += !intake->own;
    return header->fence == intake->fence ? header->status : PMIX_ERR_COMM_FAILURE;
}

static pmix_status_t take_nspace(void *context, const char *nspace)
{
    struct intake *intake = context;

    intake->job = NULL;
    if (intake->own || !procset_has_nspace(intake->set, nspace) || jobs_departed(nspace))
        return PMIX_SUCCESS;
    intake->job = jobs_obtain(nspace);
    return intake->job ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

static void take_owner(void *context, uid_t owner)
{
    struct job *job = ((struct intake *)context)->job;

    if (job && job->uid == UNKNOWN_USER)
        job->uid = owner;
}

static pmix_status_t take_record(void *context, const struct kv_record *record)
{
    struct job *job = ((struct intake *)context)->job;

    if (!job || job_client(job, record->rank))
        return PMIX_SUCCESS;
    return buf_append(&job->incoming, record, sizeof *record) ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

/* The other node's segment takes that node for "here", so it is built again for this one. */
static pmix_status_t take_job(void *context, const char *bytes, size_t size)
{
    struct job *job = ((struct intake *)context)->job;
    if (!job || job->registered)
        return PMIX_SUCCESS;

    struct segment *theirs = segment_copy(0, bytes, size);
    struct job_source source = {job->name, server.hostname, .previous = theirs, .foreign = true};
    struct buf ours = {0};
    pmix_status_t status = PMIX_ERR_NOMEM;
    if (theirs)
        status = job_segment_valid(theirs) ? job_build(&source, &ours) : PMIX_ERR_UNPACK_FAILURE;
    segment_unref(theirs);

    struct segment *data = status == PMIX_SUCCESS ? segment_seal(&ours) : NULL;
    buf_free(&ours);
    if (!data)
        return status == PMIX_SUCCESS ? PMIX_ERR_NOMEM : status;
    segment_unref(job->data);
    job->data = data;
    return PMIX_SUCCESS;
}

pmix_status_t modex_take_blobs(const struct procset *set, uint64_t fence, const char *bytes,
                               size_t size, size_t *other_nodes)
{
    static const struct blob_visitor visitor = {take_header, take_nspace, take_record, take_job,
                                                take_owner};
    struct intake intake = {.set = set, .fence = fence};
    pmix_status_t status = blobs_read(bytes, size, &visitor, &intake);

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (!job)
            continue;
        if (status == PMIX_SUCCESS && job->incoming.size)
            status = modex_publish(job);
        buf_free(&job->incoming);
        job_tidy(job);
    }
    *other_nodes = intake.other_nodes;
    return status;
}

const struct module modex_module = {
    .routes = ROUTES({CMD_COMMIT, on_commit}, {CMD_JOBS, on_jobs}),
};
