/* Joining jobs of two or more pmixruns of one user, as MPI_Comm_connect does. To the library, each
 * other pmixrun is another node. */
#ifndef PMIXRUN_JOIN_JOIN_H
#define PMIXRUN_JOIN_JOIN_H

#include "job/job.h"

void join_start(bool share_names);
/* Tells the other pmixruns that wait for this job. */
void join_job_done(const struct job *job);

#endif
