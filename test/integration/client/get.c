/* Put, Commit and Get: scopes, directives, waiting, and direct modex. */
#include "support/cluster.h"
#include "support/outcome.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_status_t try_get(pmix_rank_t rank, const char *key, const pmix_info_t *info,
                             size_t count)
{
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(peer(rank), key, info, count, &value);

    CHECK((status == PMIX_SUCCESS) == (value != NULL));
    PMIx_Value_free(value, 1);
    return status;
}

static const char *get_with(const pmix_proc_t *proc, const char *key, const pmix_info_t *info,
                            size_t count)
{
    pmix_value_t *value;

    CHECK_OK(PMIx_Get(proc, key, info, count, &value));
    const char *text = value->type == PMIX_STRING ? textf("%s", value->data.string)
                                                  : textf("%u", value->data.uint32);
    PMIx_Value_free(value, 1);
    return text;
}

static void commit_string(const char *key, const char *text)
{
    put_string(key, text);
    CHECK_OK(PMIx_Commit());
}

static void share(void)
{
    CHECK_OK(PMIx_Commit());
    CHECK_OK(
        PMIx_Fence(NULL, 0, INFOS(INFO(PMIX_COLLECT_DATA, PMIX_BOOL, flag, cluster.parameter))));
}

/* Ranks 0 and 1 are on one node, and 2 and 3 on another. */
RANK_SCENARIO(respect_scopes)
{
    pmix_value_t value = {.type = PMIX_INT};
    pmix_rank_t near = me.rank ^ 1, far = me.rank ^ 2;

    CHECK_OK(PMIx_Put(PMIX_LOCAL, "local", &value));
    CHECK_OK(PMIx_Put(PMIX_REMOTE, "remote", &value));
    CHECK_OK(PMIx_Put(PMIX_GLOBAL, "global", &value));
    CHECK_OK(PMIx_Put(PMIX_INTERNAL, "internal", &value));
    share();
    CHECK_OK(try_get(near, "local", NULL, 0));
    CHECK_STATUS(try_get(far, "local", NULL, 0), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(try_get(near, "remote", NULL, 0), PMIX_ERR_EXISTS_OUTSIDE_SCOPE);
    CHECK_OK(try_get(far, "remote", NULL, 0));
    CHECK_OK(try_get(near, "global", NULL, 0));
    CHECK_OK(try_get(far, "global", NULL, 0));
    CHECK_OK(try_get(me.rank, "internal", NULL, 0));
    CHECK_STATUS(try_get(near, "internal", NULL, 0), PMIX_ERR_NOT_FOUND);
    CHECK_OK(try_get(near, "local", INFOS(INFO(PMIX_DATA_SCOPE, PMIX_SCOPE, scope, PMIX_LOCAL))));
    CHECK_STATUS(
        try_get(near, "local", INFOS(INFO(PMIX_DATA_SCOPE, PMIX_SCOPE, scope, PMIX_REMOTE))),
        PMIX_ERR_NOT_FOUND);
    barrier();
}

Test(get, respects_scopes)
{
    for (long collect = 0; collect <= 1; collect++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = respect_scopes}},
                    .parameter = collect);
}

static void put_for(pmix_scope_t scope, const char *key, const char *text)
{
    CHECK_OK(PMIx_Put(scope, key, &(pmix_value_t){PMIX_STRING, .data.string = (char *)text}));
}

RANK_SCENARIO(put_for_each_side)
{
    const pmix_proc_t *near = peer(me.rank ^ 1), *far = peer(me.rank ^ 2);

    put_for(PMIX_REMOTE, "address", "network");
    put_for(PMIX_LOCAL, "address", "memory");
    put_for(PMIX_LOCAL, "reversed", "memory");
    put_for(PMIX_REMOTE, "reversed", "network");
    exchange();
    CHECK_STR(get_string(near, "address"), "memory");
    CHECK_STR(get_string(far, "address"), "network");
    CHECK_STR(get_string(near, "reversed"), "memory");
    CHECK_STR(get_string(far, "reversed"), "network");
    barrier();
    put_for(PMIX_GLOBAL, "address", "both");
    exchange();
    CHECK_STR(get_string(near, "address"), "both");
    CHECK_STR(get_string(far, "address"), "both");
    barrier();
}

Test(get, keeps_a_local_and_a_remote_value_of_one_key)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = put_for_each_side}});
}

RANK_SCENARIO(send_large_values)
{
    enum {
        SIZE = 5 << 20
    };
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {keep(malloc(SIZE)), SIZE}}, *got;

    for (int i = 0; i < 3; i++) {
        memset(value.data.bo.bytes, i + (int)me.rank, SIZE);
        CHECK_OK(PMIx_Put(PMIX_GLOBAL, textf("%d", i), &value));
    }
    exchange();
    for (int i = 0; i < 3; i++) {
        memset(value.data.bo.bytes, i + !me.rank, SIZE);
        CHECK_OK(PMIx_Get(peer(!me.rank), textf("%d", i), INFOS(FLAG(PMIX_OPTIONAL)), &got));
        CHECK_EQ(PMIx_Value_compare(&value, got), PMIX_EQUAL);
        PMIx_Value_free(got, 1);
    }
}

Test(get, returns_a_commit_that_went_in_parts)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = send_large_values}});
}

Test(get, works_where_no_segment_can_be_made)
{
    RUN_OK("ulimit -f 1024; pmixrun -n 2 %s", scenario_command(send_large_values));
}

RANK_SCENARIO(put_again)
{
    pmix_rank_t near = me.rank ^ 1, far = me.rank ^ 2;

    for (int round = 0; round < 3; round++) {
        put_string("word", textf("%d", round));
        exchange();
        CHECK_STR(get_string(peer(near), "word"), textf("%d", round));
        CHECK_STR(get_string(peer(far), "word"), textf("%d", round));
        barrier();
    }
    commit_string("word", "quiet");
    barrier();
    CHECK_STR(get_string(peer(near), "word"), "quiet");
    CHECK_STR(get_with(peer(far), "word", INFOS(FLAG(PMIX_GET_REFRESH_CACHE))), "quiet");
    barrier();
}

Test(get, returns_the_new_value_of_a_key_that_was_put_again)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = put_again}});
}

RANK_SCENARIO(miss)
{
    if (me.rank > 0) {
        await_mark("missed");
        commit_string("word", "late");
        barrier();
        barrier();
        return;
    }

    struct outcome timed[3] = {0};
    for (pmix_rank_t rank = 1; rank < 3; rank++) {
        CHECK_STATUS(try_get(rank, "word", INFOS(FLAG(PMIX_OPTIONAL))), PMIX_ERR_NOT_FOUND);
        CHECK_STATUS(try_get(rank, "word", INFOS(FLAG(PMIX_IMMEDIATE))), PMIX_ERR_NOT_FOUND);
        CHECK_STATUS(try_get(rank, PMIX_CPUSET, NULL, 0), PMIX_ERR_NOT_FOUND);
    }
    CHECK_STATUS(try_get(PMIX_RANK_WILDCARD, "word", NULL, 0), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(try_get(99, "word", NULL, 0), PMIX_ERR_NOT_FOUND);
    for (pmix_rank_t i = 0; i < 3; i++)
        CHECK_OK(PMIx_Get_nb(peer(i ? i : PMIX_RANK_UNDEF), "word",
                             INFOS(INT_INFO(PMIX_TIMEOUT, 1)), outcome_value, &timed[i]));
    for (int i = 0; i < 3; i++)
        CHECK_STATUS(outcome_await(&timed[i]), PMIX_ERR_TIMEOUT);

    mark("missed");
    for (pmix_rank_t rank = 1; rank < 3; rank++) {
        CHECK_STR(get_string(peer(rank), "word"), "late");
        CHECK_STATUS(try_get(rank, "other", NULL, 0), PMIX_ERR_NOT_FOUND);
    }
    barrier();
    barrier();
}

Test(get, fails_at_once_or_in_time_for_a_key_that_does_not_come)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = miss}});
}

RANK_SCENARIO(wait_for_a_second_commit)
{
    struct outcome got[4] = {0};

    commit_string("first", "1");
    exchange();
    for (pmix_rank_t i = 0; me.rank == 0 && i < 4; i++)
        CHECK_OK(PMIx_Get_nb(peer(i ? i : PMIX_RANK_UNDEF), i ? "second" : "unique",
                             INFOS(INT_INFO(PMIX_TIMEOUT, 0)), outcome_value, &got[i]));
    barrier();
    if (me.rank == 1)
        put_string("unique", "2");
    commit_string("second", "2");
    for (int i = 0; me.rank == 0 && i < 4; i++) {
        CHECK_OK(outcome_await(&got[i]));
        CHECK_STR(got[i].text, "2");
    }
    exchange();
    CHECK_STR(get_string(peer(PMIX_RANK_UNDEF), "unique"), "2");
}

Test(get, waits_for_a_later_commit_when_told_how_long)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = wait_for_a_second_commit}});
}

enum {
    MANY_GETS = 500
};

static void wait_for_the_asking(pmix_status_t status, pmix_value_t *value, void *outcome)
{
    await_mark(textf("asked%u", me.rank));
    outcome_value(status, value, outcome);
}

/* The first callback holds the thread, so the others come after the call's names have changed. */
RANK_SCENARIO(get_many_at_once)
{
    static struct outcome first, got[MANY_GETS];
    pmix_key_t key;

    put_string("word0", textf("0 of %u", me.rank));
    put_string("word1", textf("1 of %u", me.rank));
    exchange();
    CHECK_OK(PMIx_Get_nb(peer(0), "word0", NULL, 0, wait_for_the_asking, &first));
    for (unsigned i = 0; i < MANY_GETS; i++) {
        PMIx_Load_key(key, textf("word%u", i % 2));
        CHECK_OK(PMIx_Get_nb(peer(i % 3), key, NULL, 0, outcome_value, &got[i]));
    }
    PMIx_Load_key(key, "other");
    put_string("word0", "too late");
    mark(textf("asked%u", me.rank));
    for (unsigned i = 0; i < MANY_GETS; i++) {
        CHECK_OK(outcome_await(&got[i]));
        CHECK_STR(got[i].text, textf("%u of %u", i % 2, i % 3));
    }
}

Test(get, answers_many_calls_in_flight_each_with_its_own_value)
{
    RUN_OK("pmixrun -n 3 %s", scenario_command(get_many_at_once));
}

RANK_SCENARIO(wait_for_the_dying)
{
    struct outcome got[4] = {0};

    if (me.rank > 0) {
        await_mark("asked");
        die();
    }
    for (pmix_rank_t rank = 1; rank < 4; rank++)
        CHECK_OK(PMIx_Get_nb(peer(rank), "word", NULL, 0, outcome_value, &got[rank]));
    CHECK_OK(PMIx_Commit()); /* the server has the requests by now */
    mark("asked");
    for (pmix_rank_t rank = 1; rank < 4; rank++) {
        CHECK_STATUS(outcome_await(&got[rank]), PMIX_ERR_NOT_FOUND);
        CHECK_STATUS(try_get(rank, "word", NULL, 0), PMIX_ERR_NOT_FOUND);
    }
}

Test(get, fails_when_the_rank_that_owes_the_key_dies)
{
    for (int hidden = 0; hidden <= 1; hidden++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = wait_for_the_dying}}, .deaths = 3,
                    .hides_deaths = hidden);
}

RANK_SCENARIO(ask_together)
{
    struct outcome got = {0};

    if (me.rank == 3) {
        for (int rank = 0; rank < 2; rank++)
            await_mark(textf("asked%d", rank));
        put_string("other", "too");
        commit_string("word", "far");
    } else if (me.rank < 2) {
        CHECK_OK(PMIx_Get_nb(peer(3), "word", NULL, 0, outcome_value, &got));
        CHECK_OK(PMIx_Commit());
        mark(textf("asked%u", me.rank));
        CHECK_OK(outcome_await(&got));
        CHECK_STR(got.text, "far");
        CHECK_STR(get_with(peer(3), "other", INFOS(FLAG(PMIX_OPTIONAL))), "too");
    }
    barrier();
}

static void one_fetch(void)
{
    CHECK_EQ(host_calls.direct_modex, this_node == 0);
}

Test(get, shares_one_direct_modex_for_all_keys_and_askers)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = ask_together}},
                .before_finalize = one_fetch);
}

RANK_SCENARIO(read_a_foreign_job)
{
    if (strcmp(me.nspace, "job1") == 0) {
        commit_string("word", "foreign");
        await_mark("read");
        return;
    }
    mark("asking");
    CHECK_STR(get_string(proc_of("job1", 1), "word"), "foreign");
    CHECK_EQ(get_number(proc_of("job1", PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 2);
    CHECK_STR(get_string(proc_of("job1", 1), PMIX_HOSTNAME), "node1");
    mark("read");
}

static void register_late(const struct job *job, void *list)
{
    (void)list;
    if (strcmp(job->name, "job1") == 0)
        await_mark("asking");
}

Test(get, reads_a_job_that_only_another_node_registers_and_late)
{
    RUN_CLUSTER(.nodes = 2, .edit_job_data = register_late,
                .jobs = {{.ranks = 1, .scenario = read_a_foreign_job, .nodes = 1},
                         {.ranks = 2,
                          .scenario = read_a_foreign_job,
                          .first_node = 1,
                          .nodes = 1,
                          .only_where_it_runs = true}});
}

RANK_SCENARIO(take_values_in_every_way)
{
    pmix_value_t storage, *value = &storage, *again = NULL;
    struct outcome got = {0};

    put_string("word", "mine");
    CHECK_OK(PMIx_Get(NULL, "word", INFOS(FLAG(PMIX_GET_STATIC_VALUES)), &value));
    CHECK(value == &storage);
    CHECK_STR(storage.data.string, "mine");
    PMIx_Value_destruct(&storage);
    CHECK_STATUS(PMIx_Get(NULL, "word", INFOS(FLAG(PMIX_GET_STATIC_VALUES)), &again),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(
        PMIx_Get_nb(NULL, "word", INFOS(FLAG(PMIX_GET_STATIC_VALUES)), outcome_value, &got),
        PMIX_ERR_NOT_SUPPORTED);

    CHECK_OK(PMIx_Get(NULL, "word", INFOS(FLAG(PMIX_GET_POINTER_VALUES)), &value));
    CHECK_OK(PMIx_Get(NULL, "word", INFOS(FLAG(PMIX_GET_POINTER_VALUES)), &again));
    CHECK(value == again);
    put_string("word", "changed");
    CHECK_OK(PMIx_Get_nb(NULL, "word", INFOS(FLAG(PMIX_GET_POINTER_VALUES)), outcome_value, &got));
    CHECK_OK(outcome_await(&got));
    CHECK_STR(got.text, "changed");
    CHECK_STR(value->data.string, "mine");

    CHECK_STATUS(PMIx_Get(NULL, textf("%512s", ""), NULL, 0, &value), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, textf("%512s", ""), &storage), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Put(PMIX_SCOPE_UNDEF, "word", &storage), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, "word", NULL), PMIX_ERR_BAD_PARAM);
}

Test(get, fills_lends_and_checks_its_arguments)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = take_values_in_every_way}});
}

RANK_SCENARIO(store_and_list)
{
    pmix_value_t locality = {PMIX_UINT16, .data.uint16 = 7}, *all;

    CHECK_OK(PMIx_Store_internal(peer(!me.rank), PMIX_LOCALITY, &locality));
    put_string(PMIX_CPUSET, "reserved");
    put_string("word", "listed");
    exchange();
    CHECK_EQ(get_number(peer(!me.rank), PMIX_LOCALITY), 7);
    CHECK_STATUS(try_get(me.rank, PMIX_LOCALITY, NULL, 0), PMIX_ERR_NOT_FOUND);
    CHECK_STR(get_string(peer(!me.rank), PMIX_CPUSET), "reserved");

    CHECK_OK(PMIx_Get(peer(!me.rank), NULL, NULL, 0, &all));
    const pmix_data_array_t *infos = all->data.darray;
    CHECK_STR(find_info(infos->array, infos->size, "word")->data.string, "listed");
    CHECK(find_info(infos->array, infos->size, PMIX_LOCALITY));
    CHECK(find_info(infos->array, infos->size, PMIX_LOCAL_RANK));
    PMIx_Value_free(all, 1);
}

Test(get, returns_what_was_stored_and_all_of_a_rank)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = store_and_list}});
}

RANK_SCENARIO(ask_each_realm)
{
    const pmix_proc_t *job = peer(PMIX_RANK_WILDCARD);
    pmix_proc_t *procs;
    size_t count;
    char *nodes;

    if (strcmp(me.nspace, "job0") != 0)
        return;
    CHECK_STR(get_with(job, PMIX_NUM_NODES, INFOS(FLAG(PMIX_JOB_INFO))), "2");
    CHECK_STR(get_with(job, PMIX_NUM_NODES, INFOS(FLAG(PMIX_SESSION_INFO))), "40");
    CHECK_STR(get_with(NULL, PMIX_APP_SIZE, INFOS(FLAG(PMIX_APP_INFO), INT_INFO(PMIX_APPNUM, 0))),
              "3");
    CHECK_STR(get_with(job, PMIX_LOCAL_PEERS,
                       INFOS(FLAG(PMIX_NODE_INFO), TEXT_INFO(PMIX_HOSTNAME, "node1"))),
              "1");
    CHECK_STR(get_with(NULL, PMIX_HOSTNAME, INFOS(FLAG(PMIX_NODE_INFO), INT_INFO(PMIX_NODEID, 1))),
              "node1");

    CHECK_OK(PMIx_Resolve_nodes(me.nspace, &nodes));
    CHECK_STR(keep(nodes), "node0,node1");
    CHECK_OK(PMIx_Resolve_peers("node0", me.nspace, &procs, &count));
    CHECK(count == 2 && procs[0].rank == 0 && procs[1].rank == 2);
    PMIx_Proc_free(procs, count);
    CHECK_OK(PMIx_Resolve_peers("elsewhere", me.nspace, &procs, &count));
    CHECK(count == 0 && !procs);
    CHECK_STATUS(PMIx_Resolve_nodes(proc_of("unknown", 0)->nspace, &nodes), PMIX_ERR_NOT_FOUND);
    CHECK_OK(PMIx_Resolve_peers("node1", NULL, &procs, &count));
    CHECK_EQ(count, 2);
    PMIx_Proc_free(procs, count);
    CHECK_OK(PMIx_Resolve_nodes(NULL, &nodes));
    CHECK_EQ(occurrences(keep(nodes), "node"), 2);
}

static void describe_the_session(const struct job *job, void *list)
{
    pmix_info_t facts[] = {INFO(PMIX_SESSION_ID, PMIX_UINT32, uint32, 5),
                           INFO(PMIX_NUM_NODES, PMIX_UINT32, uint32, 40)};

    (void)job;
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SESSION_INFO_ARRAY,
                                &(pmix_data_array_t){PMIX_INFO, 2, facts}, PMIX_DATA_ARRAY));
}

Test(get, answers_in_every_realm_and_resolves_nodes_and_peers)
{
    RUN_CLUSTER(.nodes = 2, .edit_job_data = describe_the_session,
                .jobs = {{"earlier", .ranks = 2, .scenario = ask_each_realm},
                         {"job0", .ranks = 3, .scenario = ask_each_realm, .cyclic = true}});
}

static void found_names(pmix_status_t status, pmix_pdata_t data[], size_t count, void *outcome)
{
    ((struct outcome *)outcome)->text = count ? textf("%s", data[0].value.data.string) : NULL;
    outcome_op(status, outcome);
}

RANK_SCENARIO(trade_names_without_blocking)
{
    struct outcome published = {0}, found = {0}, unpublished = {0}, missing = {0};
    pmix_pdata_t both[] = {{.key = "window"}, {.key = "door"}};
    char *keys[] = {"door", NULL};

    CHECK_OK(PMIx_Lookup_nb(keys, INFOS(FLAG(PMIX_WAIT)), found_names, &found));
    CHECK_OK(PMIx_Publish_nb(INFOS(TEXT_INFO("door", "green")), outcome_op, &published));
    CHECK_OK(outcome_await(&published));
    CHECK_OK(outcome_await(&found));
    CHECK_STR(found.text, "green");
    CHECK_STATUS(PMIx_Lookup(both, 2, NULL, 0), PMIX_ERR_PARTIAL_SUCCESS);
    CHECK_EQ(both[0].value.type, PMIX_UNDEF);
    CHECK_STR(keep(both[1].value.data.string), "green");
    CHECK_OK(PMIx_Unpublish_nb(keys, NULL, 0, outcome_op, &unpublished));
    CHECK_OK(outcome_await(&unpublished));
    CHECK_OK(PMIx_Lookup_nb(keys, NULL, 0, found_names, &missing));
    CHECK_STATUS(outcome_await(&missing), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Lookup_nb(NULL, NULL, 0, found_names, NULL), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Lookup(both, 1, INFOS(FLAG(PMIX_WAIT), INT_INFO(PMIX_TIMEOUT, 1))),
                 PMIX_ERR_TIMEOUT);
}

Test(lookup, works_without_blocking_in_part_and_in_time)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(trade_names_without_blocking));
}
