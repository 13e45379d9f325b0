/* Whether the way in which a rank has ended is a failure, and which. */
#ifndef PMIXRUN_JOB_VERDICT_H
#define PMIXRUN_JOB_VERDICT_H

#include "job/job.h"

struct verdict {
    pmix_proc_state_t state;
    pmix_status_t job_status; /* PMIX_SUCCESS if the rank has not failed */
    bool ends_others;
    char cause[128]; /* of a failure, to follow the rank's name */
};

/* Of a rank that has been reaped, as a shell would give it unless an abort has set it. */
int verdict_exit_code(const struct rank *rank);
/* On a rank that has been reaped, and has its exit code. It may change from success to failure
 * when another rank of the job calls Init. */
struct verdict verdict_on_exit(const struct rank *rank);
/* On a rank whose connection has broken and whose process lives on. */
struct verdict verdict_on_loss(void);

#endif
