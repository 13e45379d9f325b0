/* What keeps the users of one server apart, beside access.h: each has a budget of its own, and each
 * job a secret of its own. */
#ifndef SERVER_CORE_USER_H
#define SERVER_CORE_USER_H

#include "server/core/server.h"

/* Pays for all that the server holds for the user's processes. It lasts until users_free. If memory
 * is too short to make it, this gives the budget of the server's own user. */
struct budget *user_budget(uid_t uid);
/* That of the first of the processes whose user is known, for what they have in common. */
struct budget *user_budget_of(const pmix_proc_t *procs, size_t count);
/* Once nothing is left to refund: after the progress thread has ended. */
void users_free(void);

/* By which the server proves itself to a job's ranks. It follows from the name and the server's
 * key, so any thread or a forked child may ask, even before the job is registered. */
void job_secret(const char *nspace, char secret[TOKEN_SIZE]);

#endif
