/* pmixrun's name service: ranges, persistence, permissions, and lookups that wait. */
#include "support/scenario.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define RANGE(value) INFO(PMIX_RANGE, PMIX_DATA_RANGE, range, value)
#define PERSIST(value) INFO(PMIX_PERSISTENCE, PMIX_PERSIST, persist, value)

/* The value, or the name of the error. */
static const char *look_up(const char *key, const pmix_info_t *info, size_t count)
{
    pmix_pdata_t found = {0};

    PMIx_Load_key(found.key, key);

    pmix_status_t status = PMIx_Lookup(&found, 1, info, count);

    return status == PMIX_SUCCESS ? keep(found.value.data.string) : PMIx_Error_string(status);
}

static bool is_missing(const char *key)
{
    return strcmp(look_up(key, NULL, 0), PMIx_Error_string(PMIX_ERR_NOT_FOUND)) == 0;
}

RANK_SCENARIO(publishes_and_withdraws)
{
    char *keys[] = {"a", NULL};
    pmix_pdata_t both[] = {{.key = "a"}, {.key = "absent"}};

    if (me.rank == 0) {
        CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("a", "1"), TEXT_INFO("b", "2"))));
        CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("c", "3"), TEXT_INFO("a", "again"))),
                     PMIX_ERR_DUPLICATE_KEY);
    }
    barrier();
    CHECK(is_missing("c"));
    CHECK_STATUS(PMIx_Lookup(both, 2, NULL, 0), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK_STR(keep(both[0].value.data.string), "1");
    CHECK(PMIx_Check_procid(&both[0].proc, peer(0)));
    if (me.rank == 1)
        CHECK_STATUS(PMIx_Unpublish(keys, NULL, 0), PMIX_ERR_NOT_FOUND);
    barrier();
    if (me.rank == 0) {
        CHECK_OK(PMIx_Unpublish(keys, NULL, 0));
        CHECK(is_missing("a") && !is_missing("b"));
        CHECK_OK(PMIx_Unpublish(NULL, NULL, 0));
        CHECK(is_missing("b"));
    }
}

Test(names, publish_look_up_and_unpublish)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(publishes_and_withdraws));
}

RANK_SCENARIO(looks_from_another_job)
{
    CHECK_STR(look_up("k", NULL, 0), "session");
    CHECK_STR(look_up("k", INFOS(RANGE(PMIX_RANGE_NAMESPACE))),
              PMIx_Error_string(PMIX_ERR_NOT_FOUND));
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("k", "child"), RANGE(PMIX_RANGE_NAMESPACE))));
    mark("looked");
}

RANK_SCENARIO(publishes_in_ranges)
{
    pmix_app_t app = scenario_app(looks_from_another_job, 1);
    pmix_nspace_t child;

    if (me.rank == 0) {
        CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("k", "session"))));
        CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("k", "job"), RANGE(PMIX_RANGE_NAMESPACE))));
        CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("k", "own"), RANGE(PMIX_RANGE_PROC_LOCAL))));
        CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("k", "x"), RANGE(99))), PMIX_ERR_BAD_PARAM);
        CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, child));
    }
    await_mark("looked");
    CHECK_STR(look_up("k", NULL, 0), me.rank == 0 ? "own" : "job");
    barrier();
}

Test(names, the_narrowest_range_wins)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(publishes_in_ranges));
}

RANK_SCENARIO(publishes_and_leaves)
{
    if (me.rank == 1) {
        await_mark("leave");
        return;
    }
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("proc", "x"), PERSIST(PMIX_PERSIST_PROC))));
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("app", "x"))));
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("once", "x"), PERSIST(PMIX_PERSIST_FIRST_READ))));
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("session", "x"), PERSIST(PMIX_PERSIST_SESSION))));
}

RANK_SCENARIO(watches_names_go)
{
    pmix_app_t app = scenario_app(publishes_and_leaves, 2);
    pmix_nspace_t child;

    CHECK_OK(PMIx_Spawn(NULL, 0, &app, 1, child));
    CHECK_STR(look_up("session", INFOS(FLAG(PMIX_WAIT))), "x");
    EVENTUALLY(is_missing("proc"));
    CHECK(!is_missing("app"));
    mark("leave");
    EVENTUALLY(is_missing("app"));
    CHECK(!is_missing("session"));
    CHECK(!is_missing("once"));
    CHECK(is_missing("once"));
}

Test(names, last_as_long_as_they_were_told)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(watches_names_go));
}

static atomic_int answered_with = -1;

static void on_found(pmix_status_t status, pmix_pdata_t found[], size_t count, void *unused)
{
    (void)status, (void)found, (void)unused;
    answered_with = (int)count;
}

RANK_SCENARIO(waits_for_names)
{
    CHECK_OK(PMIx_Lookup_nb((char *[]){"a", "b", "c", NULL}, INFOS(INT_INFO(PMIX_WAIT, 2)),
                            on_found, NULL));
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("a", "1"))));
    CHECK_STR(look_up("never", INFOS(FLAG(PMIX_WAIT), INT_INFO(PMIX_TIMEOUT, 1))),
              PMIx_Error_string(PMIX_ERR_TIMEOUT));
    CHECK_EQ(answered_with, -1);
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("c", "3"))));
    EVENTUALLY(answered_with == 2);
}

Test(names, a_lookup_waits_for_enough_keys_or_its_timeout)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(waits_for_names));
}

RANK_SCENARIO(publishes_for_users)
{
    uint32_t uid = geteuid() + 1;
    pmix_data_array_t users = {PMIX_UINT32, 1, &uid};
    pmix_info_t list = INFO(PMIX_ACCESS_USERIDS, PMIX_DATA_ARRAY, darray, &users);
    pmix_data_array_t lists = {PMIX_INFO, 1, &list};
    pmix_info_t access = INFO(PMIX_ACCESS_PERMISSIONS, PMIX_DATA_ARRAY, darray, &lists);

    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("theirs", "x"), access)));
    uid = geteuid();
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("mine", "x"), access)));
    CHECK_STR(look_up("mine", NULL, 0), "x");
    CHECK_STR(look_up("theirs", NULL, 0), PMIx_Error_string(PMIX_ERR_NO_PERMISSIONS));
    CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("open", "x"), FLAG(PMIX_ACCESS_PERMISSIONS))),
                 PMIX_ERR_BAD_PARAM);
    CHECK(is_missing("open"));
}

Test(names, permissions_hold)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(publishes_for_users));
}
