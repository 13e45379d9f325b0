/* PMIx_server_collect_job_info: a blob with the data of some jobs, which the host hands to other
 * nodes' servers as PMIX_GROUP_JOB_INFO. */
#include "server/core/job.h"
#include "server/core/procset.h"
#include "server/modex/blob.h"

#include <stdlib.h>
#include <string.h>

struct job_collection {
    struct procset set;
    struct writer blob;
};

static pmix_status_t collect(void *argument)
{
    struct job_collection *collection = argument;
    const struct procset *set = &collection->set;
    bool found = false;

    blob_begin(&collection->blob, (struct blob_header){.node = server.id});
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const struct job *job = jobs_find(set->procs[i].nspace);

        if (job && job->data) {
            blob_put_nspace(&collection->blob, job->name);
            blob_put_job(&collection->blob, job->data);
            found = true;
        }
    }
    blob_end(&collection->blob);
    if (!found)
        return PMIX_ERR_NOT_FOUND;
    return collection->blob.error;
}

pmix_status_t PMIx_server_collect_job_info(pmix_proc_t *procs, size_t nprocs,
                                           pmix_data_buffer_t *buffer)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!procs || nprocs == 0 || !buffer)
        return PMIX_ERR_BAD_PARAM;

    struct job_collection collection = {.set = {calloc(nprocs, sizeof *procs), nprocs}};
    if (!collection.set.procs)
        return PMIX_ERR_NOMEM;
    memcpy(collection.set.procs, procs, nprocs * sizeof *procs);
    procs_sort(collection.set.procs, nprocs);

    pmix_status_t status = progress_call(collect, &collection);
    pmix_byte_object_t blob = {collection.blob.buf.bytes, collection.blob.buf.size};
    if (status == PMIX_SUCCESS)
        status = PMIx_Data_pack(NULL, buffer, &blob, 1, PMIX_BYTE_OBJECT);
    buf_free(&collection.blob.buf);
    free(collection.set.procs);
    return status;
}
