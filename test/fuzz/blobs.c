/* Any bytes as what the host brings from other nodes, in a fence and in a direct modex. What is
 * taken in must be fit to hand to clients. */
#include "fuzz.h"
#include "server/modex/blob.h"
#include "server/modex/node_data.h"

#include <string.h>

enum {
    FENCE = 5
};

static void check(const struct job *job)
{
    struct kv_record record;
    struct kv_entry entry, found;
    pmix_value_t value;

    REQUIRE(job->incoming.size == 0 && job->incoming_amendments.size == 0);
    REQUIRE(!job->data || job_segment_valid(job->data));
    for (size_t i = 0; i < job->stack.depth; i++)
        REQUIRE(kv_segment_valid(job->stack.segments[i]));
    for (pmix_rank_t rank = 0; rank < 4; rank++) {
        if (job_datum(job, rank, PMIX_HOSTNAME, &value) == PMIX_SUCCESS)
            PMIx_Value_destruct(&value);
        if (!kv_stack_record(&job->stack, rank, &record))
            continue;
        REQUIRE(!job_client(job, rank)); /* another node has no say about our ranks */

        struct reader in = reader_of(record.bytes, record.size);
        while (get_entry(&in, &entry))
            REQUIRE(kv_stack_find(&job->stack, rank, entry.key, &found));
        REQUIRE(in.error == PMIX_SUCCESS);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pmix_proc_t procs[] = {{"job0", PMIX_RANK_WILDCARD}, {"job1", PMIX_RANK_WILDCARD}};
    struct procset set = {procs, COUNT_OF(procs)};
    size_t nodes, cursor = 0;

    server.id += 2; /* forgets which jobs have departed */
    server.id |= 1ULL << 60;
    strcpy(server.hostname, "node0");
    REQUIRE(local_client_register(jobs_obtain("job0"), 0, 0, 0));
    blobs_survey((const char *)data, size, &(struct blob_survey){.fence = FENCE});
    for (int round = 0; round < 2; round++) /* an amendment needs a record from an earlier one */
        modex_take_blobs(&set, FENCE, (const char *)data, size, &nodes);
    modex_take_blobs(&set, 0, (const char *)data, size, &nodes);
    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        REQUIRE(procset_has_nspace(&set, job->name));
        check(job);
    }
    jobs_remove_all();
    return 0;
}
