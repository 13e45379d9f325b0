/* A blob is what one node gives the host for others, in a fence or a direct modex. Hosts join blobs
 * end to end in any order, so each delimits itself, and names its version, node and fence. */
#ifndef SERVER_MODEX_BLOB_H
#define SERVER_MODEX_BLOB_H

#include "store/kv.h"

#include <sys/types.h>

struct blob_header {
    uint64_t node;  /* the server's random id */
    uint64_t fence; /* a hash of the fence's members; 0 in a direct modex */
    pmix_status_t status;
};

/* A reader passes over kinds that it does not know. */
enum blob_section {
    SECTION_END = 0,
    SECTION_NSPACE = 1, /* what the sections after it are about */
    SECTION_RECORD = 2,
    SECTION_JOB = 3,   /* a job's segment */
    SECTION_OWNER = 4, /* the uid of a job's user */
    SECTION_TERMS = 5, /* first in a collective's blob: see exchange.h */
    SECTION_BATCH = 6, /* see batch.h */
};

/* What a node says of its round. */
enum {
    TERMS_TIMED = 1 << 0,   /* a call has a time limit */
    TERMS_EXPIRED = 1 << 1, /* a call has timed out */
};

struct blob_terms {
    unsigned flags;
    bool collects; /* it is a collecting fence's, and so has a basis */
    uint64_t basis;
};

void blob_begin(struct writer *out, struct blob_header header);
/* `rest` is the size of the sections that follow, so that a survey can step over them. */
void blob_put_terms(struct writer *out, struct blob_terms terms, size_t rest);
void blob_put_nspace(struct writer *out, const char *nspace);
void blob_put_record(struct writer *out, const struct kv_record *record);
/* `inflated_size` is 0 unless the bytes are deflated. */
void blob_put_batch(struct writer *out, const char *bytes, size_t size, size_t inflated_size);
void blob_put_job(struct writer *out, const struct segment *job);
void blob_put_owner(struct writer *out, uid_t owner);
void blob_end(struct writer *out);

/* Takes what a section holds. Any status but success ends the reading. */
struct blob_visitor {
    pmix_status_t (*header)(void *context, const struct blob_header *header);
    pmix_status_t (*nspace)(void *context, const char *nspace);
    pmix_status_t (*record)(void *context, const struct kv_record *record);
    pmix_status_t (*job)(void *context, const char *bytes, size_t size);
    void (*owner)(void *context, uid_t owner); /* optional */
    pmix_status_t (*batch)(void *context, const char *bytes, size_t size, uint64_t inflated_size);
};

/* Reads any number of blobs. What the visitor is given points into `bytes`. */
pmix_status_t blobs_read(const char *bytes, size_t size, const struct blob_visitor *visitor,
                         void *context);

/* What the blobs of one collective say of their terms. Set the first two, and zero the rest. */
struct blob_survey {
    uint64_t node, fence; /* our own */
    size_t other_nodes;
    unsigned terms;    /* ORed */
    bool unfit;        /* a blob is damaged, has no terms, has failed or is of another collective */
    bool has_format_1; /* its node cannot read our blob */

    /* Of the nodes that collect. This node counts only by blob_survey_add_collector. */
    size_t collectors;
    uint64_t collector_ids; /* their sum */
    uint64_t basis;
    bool bases_differ;
};

void blob_survey_add_collector(struct blob_survey *survey, uint64_t node, uint64_t basis);

/* Adds any number of blobs. Its cost does not grow with what they hold. */
void blobs_survey(const char *bytes, size_t size, struct blob_survey *survey);

#endif
