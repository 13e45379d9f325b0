/* Builds what the bench host passes to PMIx_server_register_nspace. */
#pragma once

#include "job.h"

struct description {
    pmix_info_t *infos;
    size_t count;
};

/* Describes `job` as seen from `node`: by its maps and, if asked, also rank by rank as Slurm does.
 * The server must be initialised. */
struct description describe_job(struct job job, uint32_t node, bool rank_by_rank);

void description_free(struct description *description);
