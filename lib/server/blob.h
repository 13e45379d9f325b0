/* A blob is what one node gives the host for others, in a fence or a direct modex. Hosts join blobs
 * end to end in any order, so each delimits itself, and names its version, node and fence. */
#ifndef SERVER_BLOB_H
#define SERVER_BLOB_H

#include "store/kv.h"

#include <sys/types.h>

struct blob_header {
    uint64_t node;  /* the server's random id */
    uint64_t fence; /* a hash of the fence's members; 0 in a direct modex */
    pmix_status_t status;
};

/* A reader passes over kinds that it does not know. */
enum section {
    SECTION_END = 0,
    SECTION_NSPACE = 1, /* what the sections after it are about */
    SECTION_RECORD = 2,
    SECTION_JOB = 3,   /* a job's segment */
    SECTION_OWNER = 4, /* the uid of a job's user */
};

void blob_begin(struct writer *out, struct blob_header header);
void blob_put_nspace(struct writer *out, const char *nspace);
void blob_put_record(struct writer *out, const struct kv_record *record);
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
};

/* Reads any number of blobs. What the visitor is given points into `bytes`. */
pmix_status_t blobs_read(const char *bytes, size_t size, const struct blob_visitor *visitor,
                         void *context);

#endif
