/* One key of a query, and how a feature answers it. answer.c has the table of such keys. */
#ifndef SERVER_QUERY_ANSWER_H
#define SERVER_QUERY_ANSWER_H

#include "server/core/job.h"
#include "types/info_array.h"

/* One key of one query. */
struct question {
    const struct peer *peer;
    const char *key;
    struct infos qualifiers;
    pmix_proc_t proc; /* whom they name: by default the peer's namespace, and the wildcard */
    bool names_job;   /* they give the namespace */
    struct info_array *results;
};

enum {
    ASK_HOST = 1 /* no status has this value */
};

/* Adds what it finds to the results. ASK_HOST leaves the key to the host. */
typedef pmix_status_t answer_fn(const struct question *question);

/* For any key. */
answer_fn answer_question;

/* Adds the processes as a data array under the question's key. */
void answer_procs(const struct question *question, const pmix_proc_t *procs, size_t count);
void answer_names(const struct question *question, char **names, size_t count);

/* For a Get of what only the server knows: a group's attributes, or a process's sets and groups.
 * True if it has written the reply. */
bool reply_live_value(struct request *req, const pmix_proc_t *proc);

#endif
