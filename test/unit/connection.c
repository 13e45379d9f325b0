/* Whom a connection lets its members see, as its jobs come and go. */
#include "server/collective/connection.h"

#include "server/core/access.h"
#include "support/mock_host.h"

#include <criterion/criterion.h>

enum {
    JOBS = 3,
    FIRST_USER = 4321,
};

static pmix_proc_t jobs[JOBS] = {
    {"a", PMIX_RANK_WILDCARD},
    {"b", PMIX_RANK_WILDCARD},
    {"c", PMIX_RANK_WILDCARD},
};

/* Each job that is registered has a user of its own. */
static void register_job(const char *nspace)
{
    static uid_t next_user = FIRST_USER;
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = 1}};
    pmix_proc_t rank;

    PMIx_Load_procid(&rank, nspace, 0);
    PMIx_server_register_nspace(rank.nspace, 1, &size, 1, NULL, NULL);
    PMIx_server_register_client(&rank, next_user, next_user, NULL, NULL, NULL);
    next_user++;
}

static pmix_status_t connect_all(void *unused)
{
    (void)unused;
    return connection_add(&(struct procset){jobs, JOBS});
}

static pmix_status_t disconnect_all(void *unused)
{
    (void)unused;
    return connection_remove(&(struct procset){jobs, JOBS});
}

static pmix_status_t look(void *argument)
{
    const char **names = argument;
    const struct job *own = jobs_find(names[0]);
    struct peer peer = {.uid = own->uid, .client = job_client(own, 0)};

    PMIx_Load_procid(&peer.proc, own->name, 0);
    return peer_may_see(&peer, jobs_find(names[1])) ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS;
}

static bool sees(const char *nspace, const char *other)
{
    return progress_call(look, (const char *[]){nspace, other}) == PMIX_SUCCESS;
}

static void replace_last_job(void)
{
    PMIx_server_deregister_nspace(jobs[JOBS - 1].nspace, NULL, NULL);
    register_job(jobs[JOBS - 1].nspace);
}

static void start(void)
{
    cr_assert_eq(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0), PMIX_SUCCESS);
    for (size_t i = 0; i < JOBS; i++)
        register_job(jobs[i].nspace);
    cr_assert_not(sees("c", "a"));
    cr_assert_eq(progress_call(connect_all, NULL), PMIX_SUCCESS);
    cr_assert(sees("c", "a"));
}

static void stop(void)
{
    cr_assert_eq(PMIx_server_finalize(), PMIX_SUCCESS);
}

TestSuite(connection, .init = start, .fini = stop);

Test(connection, does_not_pass_to_a_job_that_reuses_a_name)
{
    replace_last_job();
    cr_assert_not(sees("c", "a"));
    cr_assert_not(sees("a", "c"));
    cr_assert(sees("a", "b"));
}

Test(connection, takes_in_such_a_job_when_it_is_made_again)
{
    replace_last_job();
    cr_assert_eq(progress_call(connect_all, NULL), PMIX_SUCCESS);
    cr_assert(sees("c", "a"));
    cr_assert_eq(progress_call(disconnect_all, NULL), PMIX_SUCCESS);
    cr_assert_not(sees("c", "a"));
    cr_assert_not(sees("a", "b"));
}

Test(connection, leaves_out_a_job_that_was_removed_while_it_was_being_made)
{
    cr_assert_eq(progress_call(disconnect_all, NULL), PMIX_SUCCESS);
    PMIx_server_deregister_nspace(jobs[JOBS - 1].nspace, NULL, NULL);
    cr_assert_eq(progress_call(connect_all, NULL), PMIX_SUCCESS);
    register_job(jobs[JOBS - 1].nspace);
    cr_assert_not(sees("c", "a"));
    cr_assert(sees("a", "b"));
}
