/* The queries by which a tool looks at the server, its jobs and their ranks. <uvpmix.h> gives the
 * shape of each answer. */
#ifndef SERVER_QUERY_INSPECT_H
#define SERVER_QUERY_INSPECT_H

#include "server/query/answer.h"

answer_fn inspect_uri, inspect_jobs, inspect_ranks;

/* Whether the asker may look into the job, which may be NULL. */
bool inspect_may_see(const struct question *question, const struct job *job);
/* The same, and the question names that job or none. */
bool inspect_is_asked_about(const struct question *question, const struct job *job);

#endif
