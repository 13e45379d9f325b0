/* Job data, between a job's segment and the KVALs that OpenPMIx sends. Its clients derive nothing
 * from maps, so each node and each rank that they are to know of is spelled out. */
#ifndef OPENPMIX_JOB_H
#define OPENPMIX_JOB_H

#include "openpmix/codec.h"
#include "store/job.h"

/* Each costs every client some 100 bytes to receive, and 2 KiB to keep. */
enum openpmix_ranks {
    OPENPMIX_NO_RANKS,
    OPENPMIX_LOCAL_RANKS,
    OPENPMIX_ALL_RANKS, /* and all nodes: otherwise only this one */
};

struct openpmix_job_view {
    const char *hostname; /* of this node, as the client has it in PMIX_HOSTNAME */
    enum openpmix_ranks ranks;
    bool in_get; /* for the reply to a Get, in which a rank's keys have another shape */
};

/* Writes KVAL..., less the values that the peer cannot be sent. The bytes depend on the writer's
 * dialect, its release included, and on the view alone, so clients can share them. */
void openpmix_put_job(struct openpmix_writer *out, const struct segment *job,
                      const struct openpmix_job_view *view);
/* Writes one rank's keys as KVAL..., for the blob under its name in the reply to a Get. */
void openpmix_put_rank_keys(struct openpmix_writer *out, const struct segment *job,
                            pmix_rank_t rank);

/* Reads KVAL... to the end, as the infos that job_build takes. They are for items_free; NULL and a
 * count of 0 after an error. Each key of each rank takes an info of 552 bytes. */
pmix_info_t *openpmix_get_job(struct openpmix_reader *in, size_t *count);
/* The same, but it stops after `most` KVALs. */
pmix_info_t *openpmix_get_job_part(struct openpmix_reader *in, size_t most, size_t *count);

#endif
