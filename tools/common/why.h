/* What jobs are waiting for, as `pmixctl why` and `pmixrun --timeout` show it. These calls block.
 */
#ifndef COMMON_WHY_H
#define COMMON_WHY_H

#include "query.h"
#include "table.h"

struct why {
    struct table table;
    struct text notes; /* sentences to follow the table */
};

void why_begin(struct why *why, bool json);
/* Adds what the server in use says of one job, or of all for NULL. */
pmix_status_t why_add(struct why *why, const char *nspace);
/* Adds one UVPMIX_WAIT_ARRAY. */
void why_add_wait(struct why *why, struct attributes wait);
void why_end(struct why *why, FILE *out);

/* The three together, for all jobs. */
pmix_status_t why_print(FILE *out);

#endif
