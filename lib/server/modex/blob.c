/* The format of blobs, which knows nothing of jobs. node_data.c fills them and takes them in. */
#include "server/modex/blob.h"

#include "base/diag.h"
#include "server/core/envelope.h"

#include <inttypes.h>
#include <string.h>

/* Formats are even, from 4. What OpenPMIx sends begins with 0 or 2, and must never pass for a blob.
 * Its servers read an odd first byte as a negative count, and can crash on that. */
static const struct envelope_format format = {.version = 4, .earlier = 1};

void blob_begin(struct writer *out, struct blob_header header)
{
    envelope_begin(out, &format, header.node);
    put_uint(out, header.fence);
    put_int(out, header.status);
}

/* Every section has this one shape, which is what lets a reader skip it. */
static void put_section(struct writer *out, enum blob_section kind, const struct kv_record *body)
{
    put_uint(out, kind);
    put_uint(out, body->rank);
    put_uint(out, body->version);
    put_bytes(out, body->bytes, body->size);
}

void blob_put_terms(struct writer *out, struct blob_terms terms, size_t rest)
{
    struct writer basis = {0};

    if (terms.collects)
        put_uint(&basis, terms.basis);
    if (basis.error != PMIX_SUCCESS)
        writer_fail(out, basis.error);
    put_section(out, SECTION_TERMS,
                &(struct kv_record){terms.flags, rest, basis.buf.bytes, .size = basis.buf.size});
    buf_free(&basis.buf);
}

void blob_put_nspace(struct writer *out, const char *nspace)
{
    put_section(out, SECTION_NSPACE,
                &(struct kv_record){.bytes = nspace, .size = strlen(nspace) + 1});
}

void blob_put_record(struct writer *out, const struct kv_record *record)
{
    put_section(out, SECTION_RECORD, record);
}

void blob_put_batch(struct writer *out, const char *bytes, size_t size, size_t inflated_size)
{
    put_section(out, SECTION_BATCH,
                &(struct kv_record){.version = inflated_size, .bytes = bytes, .size = size});
}

void blob_put_job(struct writer *out, const struct segment *job)
{
    put_section(out, SECTION_JOB, &(struct kv_record){.bytes = job->bytes, .size = job->size});
}

void blob_put_owner(struct writer *out, uid_t owner)
{
    put_section(out, SECTION_OWNER, &(struct kv_record){.version = owner});
}

void blob_end(struct writer *out)
{
    put_uint(out, SECTION_END);
    envelope_end(out, &format);
}

static pmix_status_t visit(uint64_t kind, const struct kv_record *body,
                           const struct blob_visitor *visitor, void *context)
{
    if (kind == SECTION_NSPACE) {
        if (body->size < 2 || body->size > sizeof(pmix_nspace_t) ||
            strnlen(body->bytes, body->size) + 1 != body->size)
            return PMIX_ERR_UNPACK_FAILURE;
        return visitor->nspace(context, body->bytes);
    }
    if (kind == SECTION_RECORD)
        return visitor->record(context, body);
    if (kind == SECTION_BATCH)
        return visitor->batch(context, body->bytes, body->size, body->version);
    if (kind == SECTION_JOB)
        return visitor->job(context, body->bytes, body->size);
    if (kind == SECTION_OWNER && visitor->owner)
        visitor->owner(context, (uid_t)body->version);
    return PMIX_SUCCESS;
}

static struct blob_header get_header(const struct envelope *envelope)
{
    struct blob_header header = {.node = envelope->node};

    header.fence = get_uint(envelope->body);
    header.status = get_status(envelope->body);
    return header;
}

static struct kv_record get_body(struct reader *in)
{
    struct kv_record body = {0};

    body.rank = (pmix_rank_t)get_bounded(in, PMIX_RANK_VALID - 1);
    body.version = get_uint(in);
    body.bytes = get_bytes(in, &body.size);
    return body;
}

static void read_blob(struct reader *in, const struct blob_visitor *visitor, void *context)
{
    struct envelope envelope;

    if (!envelope_open(&envelope, in, &format)) {
        if (envelope.version != format.version)
            diag("another node of this job runs OpenPMIx, or a later uvpmix: all must run the same "
                 "library (its data has format %" PRIu64 ", and uvpmix %s writes %" PRIu64 ")",
                 envelope.version, UVPMIX_VERSION, format.version);
        return;
    }

    struct blob_header header = get_header(&envelope);
    if (in->error == PMIX_SUCCESS)
        in->error = visitor->header(context, &header);

    for (uint64_t kind; (kind = get_uint(in)) != SECTION_END;) {
        struct kv_record body = get_body(in);

        if (in->error == PMIX_SUCCESS)
            in->error = visit(kind, &body, visitor, context);
    }
}

pmix_status_t blobs_read(const char *bytes, size_t size, const struct blob_visitor *visitor,
                         void *context)
{
    struct reader in = reader_of(bytes, size);

    while (reader_more(&in))
        read_blob(&in, visitor, context);
    return in.error;
}

void blob_survey_add_collector(struct blob_survey *survey, uint64_t node, uint64_t basis)
{
    if (survey->collectors > 0 && basis != survey->basis)
        survey->bases_differ = true;
    survey->basis = basis;
    survey->collectors++;
    survey->collector_ids += node;
}

/* False if the basis is malformed. */
static bool survey_other_node(struct blob_survey *survey, uint64_t node,
                              const struct kv_record *terms)
{
    struct reader in = reader_of(terms->bytes, terms->size);

    survey->other_nodes++;
    if (reader_more(&in))
        blob_survey_add_collector(survey, node, get_uint(&in));
    return in.error == PMIX_SUCCESS;
}

/* False if the blob is unfit. */
static bool survey_blob(struct reader *in, struct blob_survey *survey)
{
    struct envelope envelope;

    if (!envelope_open(&envelope, in, &format))
        return false;
    if (envelope.version == format.earlier)
        survey->has_format_1 = true;

    struct blob_header header = get_header(&envelope);
    if (header.fence != survey->fence || header.status != PMIX_SUCCESS)
        return false;
    if (get_uint(in) != SECTION_TERMS)
        return false;

    struct kv_record terms = get_body(in);
    if (in->error != PMIX_SUCCESS || terms.version > (uint64_t)(in->end - in->at))
        return false;
    in->at += terms.version;
    survey->terms |= terms.rank;
    if (header.node != survey->node && !survey_other_node(survey, header.node, &terms))
        return false;
    return get_uint(in) == SECTION_END && in->error == PMIX_SUCCESS;
}

void blobs_survey(const char *bytes, size_t size, struct blob_survey *survey)
{
    struct reader in = reader_of(bytes, size);

    while (!survey->unfit && reader_more(&in))
        survey->unfit = !survey_blob(&in, survey);
}
