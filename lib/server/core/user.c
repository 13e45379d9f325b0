#include "server/core/user.h"

#include "base/limits.h"
#include "base/siphash.h"
#include "server/core/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct user {
    uid_t uid; /* first, as its key */
    struct budget budget;
};

static struct map users; /* by uid */

struct budget *user_budget(uid_t uid)
{
    if (uid == server.uid)
        return &server.budget;

    struct user *user = map_ensure(&users, &uid, sizeof uid, sizeof *user);
    if (!user)
        return &server.budget;
    user->budget.limit = LIMIT_USER_BYTES;
    return &user->budget;
}

struct budget *user_budget_of(const pmix_proc_t *procs, size_t count)
{
    uid_t owner;

    for (size_t i = 0; i < count; i++) {
        if (jobs_owner(procs[i].nspace, &owner) && owner != UNKNOWN_USER)
            return user_budget(owner);
    }
    return &server.budget;
}

void users_free(void)
{
    map_free(&users, free);
}

void job_secret(const char *nspace, char secret[TOKEN_SIZE])
{
    size_t length = strnlen(nspace, PMIX_MAX_NSLEN);

    snprintf(secret, TOKEN_SIZE, "%016" PRIx64 "%016" PRIx64,
             siphash(server.secret_keys[0], nspace, length),
             siphash(server.secret_keys[1], nspace, length));
}
