/* Query_info and its cache, and process sets. */
#include "support/dynamics.h"
#include "support/outcome.h"

#include <unistd.h>
#include <uvpmix.h>

Test(query, gives_the_abi_version_before_init)
{
    CHECK_STR(query_text(PMIX_QUERY_STABLE_ABI_VERSION, NULL, 0), "1.0");
    CHECK_STR(query_text(PMIX_QUERY_PROVISIONAL_ABI_VERSION, NULL, 0), "1.0");
    CHECK_STR(query_text(PMIX_QUERY_NAMESPACES, NULL, 0), "PMIX_ERR_INIT");
}

/* It answers a key with how often it has been asked anything. */
static pmix_status_t counting_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                                    pmix_info_cbfunc_t done, void *context)
{
    static int calls;
    pmix_info_t answers[4];
    pmix_data_array_t found = {PMIX_INFO, 0, answers};
    const char *text = textf("%d", ++calls);
    char **key = queries->keys;

    CHECK_STR(proc->nspace, "job0");
    CHECK_EQ(count, 1);
    CHECK_EQ(find_info(queries->qualifiers, queries->nqual, PMIX_USERID)->data.uint32, getuid());
    if (strcmp(*key, "silent") == 0)
        return PMIX_SUCCESS;
    for (; *key; key++) {
        answers[found.size] = (pmix_info_t)TEXT_INFO("", text);
        PMIx_Load_key(answers[found.size].key, *key);
        found.size += strcmp(*key, "unknown") != 0;
    }
    if (found.size == 0)
        return PMIX_ERR_NOT_SUPPORTED;

    /* Every other answer has the Standard's form. */
    pmix_info_t nested = INFO(PMIX_QUERY_RESULTS, PMIX_DATA_ARRAY, darray, &found);
    done(found.size == (size_t)(key - queries->keys) ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS,
         calls % 2 ? answers : &nested, calls % 2 ? found.size : 1, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void use_counting_query(pmix_server_module_t *module)
{
    module->query = counting_query;
}

static void run_with_host(scenario_fn *scenario)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = scenario}}, .edit_module = use_counting_query);
}

RANK_SCENARIO(ask_again)
{
    static const char *const keys[] = {PMIX_QUERY_SPAWN_SUPPORT, PMIX_QUERY_QUEUE_LIST,
                                       PMIX_QUERY_NAMESPACES, PMIX_QUERY_PROC_TABLE, "site.key"};

    for (int i = 0; i < 10; i++)
        CHECK_STR(query_text(keys[i / 2], NULL, 0), textf("%d", 1 + i));
    CHECK_STR(query_text(PMIX_QUERY_SPAWN_SUPPORT, INFOS(FLAG(PMIX_QUERY_REFRESH_CACHE))), "11");
    CHECK_CONTAINS(query_text(PMIX_QUERY_SUPPORTED_KEYS, NULL, 0), PMIX_QUERY_NUM_PSETS ",");
    CHECK_CONTAINS(query_text(PMIX_QUERY_SUPPORTED_KEYS, NULL, 0), ",13");
}

Test(query, fetches_every_answer_anew)
{
    run_with_host(ask_again);
}

/* Like "a=1 {b=2}", where the braces are a data array of infos. */
static const char *shape(const pmix_info_t *infos, size_t count)
{
    const char *text = "";

    for (size_t i = 0; i < count; i++) {
        const pmix_data_array_t *inner =
            infos[i].value.type == PMIX_DATA_ARRAY ? infos[i].value.data.darray : NULL;

        text = textf("%s%s%s=%s", text, i ? " " : "", infos[i].key,
                     inner && inner->type == PMIX_INFO
                         ? textf("{%s}", shape(inner->array, inner->size))
                         : value_text(&infos[i].value));
    }
    return text;
}

static void outcome_shape(pmix_status_t status, pmix_info_t *results, size_t count, void *outcome,
                          pmix_release_cbfunc_t release, void *release_data)
{
    ((struct outcome *)outcome)->text = shape(results, count);
    release(release_data);
    outcome_op(status, outcome);
}

static const char *ask_later(pmix_query_t *queries, size_t count, pmix_status_t expected)
{
    struct outcome outcome = {0};

    CHECK_STATUS(PMIx_Query_info_nb(queries, count, outcome_shape, &outcome), PMIX_SUCCESS);
    CHECK_STATUS(outcome_await(&outcome), expected);
    return outcome.text;
}

RANK_SCENARIO(shapes)
{
    pmix_query_t queries[] = {
        {(char *[]){"a", PMIX_JOB_SIZE, PMIX_QUERY_STABLE_ABI_VERSION, NULL}, NULL, 0},
        {(char *[]){"unknown", "b", NULL}, INFOS(TEXT_INFO("which", "this"))},
    };

    CHECK_STR(ask_later(queries, 2, PMIX_ERR_PARTIAL_SUCCESS),
              "a=1 pmix.job.size=1 pmix.qry.stabiver=1.0 b=2");
    queries[0].keys += 2;
    CHECK_STR(ask_later(queries, 1, PMIX_SUCCESS), "pmix.qry.stabiver=1.0");
    queries[1].keys[1] = NULL;
    CHECK_STR(ask_later(queries + 1, 1, PMIX_ERR_NOT_FOUND), "");
    CHECK_STR(query_text("a", INFOS(FLAG(PMIX_QUERY_LOCAL_ONLY))), "PMIX_ERR_NOT_FOUND");
    CHECK_STR(query_text(PMIX_HOSTNAME, INFOS(INT_INFO(PMIX_RANK, 0))), "node0");
    CHECK_STR(query_text("silent", INFOS(INT_INFO(PMIX_TIMEOUT, 1))), "PMIX_ERR_TIMEOUT");
    CHECK_STR(
        query_text("a", INFOS(INT_INFO(PMIX_RANK, 0), INFO(PMIX_PROCID, PMIX_PROC, proc, &me))),
        "PMIX_ERR_BAD_PARAM");
    CHECK_STR(query_text(NULL, NULL, 0), "PMIX_ERR_BAD_PARAM");
    CHECK_STATUS(PMIx_Query_info_nb(queries, 0, outcome_shape, NULL), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Query_info_nb(queries, 1, NULL, NULL), PMIX_ERR_BAD_PARAM);
}

Test(query, gives_one_result_for_each_key_in_order)
{
    run_with_host(shapes);
}

RANK_SCENARIO(hostless)
{
    pmix_query_t query = {(char *[]){PMIX_PROC_PID, NULL},
                          INFOS(INFO(PMIX_PROCID, PMIX_PROC, proc, &me))};
    pmix_info_t required = {"site.qualifier", .flags = PMIX_INFO_REQD};
    pmix_info_t *results;
    size_t count;

    CHECK_STR(query_text(PMIX_TIME_REMAINING, NULL, 0), "PMIX_ERR_NOT_SUPPORTED");
    CHECK_CONTAINS(query_text(PMIX_QUERY_SUPPORTED_KEYS, NULL, 0), PMIX_QUERY_GROUP_NAMES);
    CHECK_CONTAINS(query_text(PMIX_QUERY_SUPPORTED_KEYS, NULL, 0), UVPMIX_QUERY_LIMITS);
    CHECK_STR(query_text(PMIX_QUERY_NUM_PSETS, NULL, 0), "0");
    CHECK_STR(query_text(PMIX_QUERY_PSET_NAMES, NULL, 0), "");
    CHECK_STR(query_text(PMIX_QUERY_PSET_NAMES, &required, 1), "PMIX_ERR_NOT_SUPPORTED");
    CHECK_OK(PMIx_Query_info(&query, 1, &results, &count));
    CHECK_EQ(results[0].value.data.pid, getpid());
    PMIx_Info_free(results, count);
}

Test(query, needs_no_host_for_the_librarys_keys)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = hostless}});
}

static void unload_count(pmix_status_t status, pmix_info_t *infos, size_t count, void *outcome,
                         pmix_release_cbfunc_t release, void *release_data)
{
    size_t sets = 7;
    void *data = &sets;
    size_t size;

    CHECK(status == PMIX_SUCCESS && count > 0);
    CHECK_OK(PMIx_Value_unload(&infos[0].value, &data, &size));
    CHECK_EQ(sets, 0);
    data = NULL;
    status = PMIx_Value_unload(&infos[0].value, &data, &size);
    free(data);
    release(release_data);
    outcome_op(status, outcome);
}

RANK_SCENARIO(count_sets_with_no_storage)
{
    pmix_query_t query = {.keys = (char *[]){PMIX_QUERY_NUM_PSETS, NULL}};
    pmix_info_t refresh = FLAG(PMIX_QUERY_REFRESH_CACHE);
    struct outcome plain = {0}, like_open_mpi = {0};

    CHECK_OK(PMIx_Query_info_nb(&query, 1, unload_count, &plain));
    CHECK_OK(outcome_await(&plain));
    query.qualifiers = &refresh;
    query.nqual = 1;
    CHECK_OK(PMIx_Query_info_nb(&query, 1, unload_count, &like_open_mpi));
    CHECK_STATUS(outcome_await(&like_open_mpi), PMIX_ERR_BAD_PARAM);
}

Test(query, only_open_mpis_count_of_sets_needs_storage)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = count_sets_with_no_storage}});
}

static const char *members_of(const char *name)
{
    return query_text(PMIX_QUERY_PSET_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_PSET_NAME, name)));
}

RANK_SCENARIO(launched)
{
    pmix_query_t query = {(char *[]){PMIX_QUERY_PSET_NAMES, NULL}, NULL, 0};

    CHECK_STR(query_text(PMIX_QUERY_NUM_PSETS, NULL, 0), "3");
    CHECK_STR(ask_later(&query, 1, PMIX_SUCCESS), "pmix.qry.psets=ice,ocean,wet");
    CHECK_STR(members_of("ocean"), textf("%s:0 %s:1", me.nspace, me.nspace));
    CHECK_STR(members_of("ice"), textf("%s:2", me.nspace));
    CHECK_STR(members_of("land"), "PMIX_ERR_NOT_FOUND");
    CHECK_STR(query_text(PMIX_QUERY_PSET_MEMBERSHIP, NULL, 0), "PMIX_ERR_BAD_PARAM");
    CHECK_STR(get_text(peer(1), PMIX_PSET_NAMES, NULL, 0), "ocean wet");
    CHECK_STR(get_text(peer(2), PMIX_PSET_NAME, NULL, 0), "ice");
    CHECK_STR(get_text(peer(3), PMIX_PSET_NAMES, NULL, 0), "PMIX_ERR_NOT_FOUND");
    CHECK_STR(query_text(PMIX_QUERY_NAMESPACES, NULL, 0), me.nspace);
}

Test(process_sets, come_from_the_launch)
{
    const char *program = scenario_command(launched);

    RUN_OK("pmixrun -n 2 --pset ocean --pset wet %s : -n 1 --pset ice %s : -n 1 %s", program,
           program, program);
}

static void define_and_delete(void)
{
    pmix_proc_t members[] = {*proc_of("job0", 3), *proc_of("job0", 0)};

    await_mark(textf("asked%d", this_node * 2));
    CHECK_STATUS(PMIx_server_define_process_set(members, 2, "edge"), PMIX_SUCCESS);
    CHECK_STATUS(PMIx_server_define_process_set(members, 2, "edge"), PMIX_ERR_EXISTS);
    CHECK_STATUS(PMIx_server_define_process_set(members, 2, "job0"), PMIX_ERR_EXISTS);
    CHECK_STATUS(PMIx_server_define_process_set(members, 2, "a,b"), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_server_define_process_set(NULL, 0, "none"), PMIX_ERR_BAD_PARAM);
    CHECK_STR(members_of("edge"), "job0:3 job0:0");
    await_mark(textf("seen%d", this_node * 2));
    CHECK_STATUS(PMIx_server_delete_process_set("edge"), PMIX_SUCCESS);
    CHECK_STATUS(PMIx_server_delete_process_set("edge"), PMIX_ERR_NOT_FOUND);
}

/* A member of the set, rank 3, dies before it is defined, while it stands, or afterwards. */
RANK_SCENARIO(defined)
{
    LISTEN_FOR(PMIX_PROCESS_SET_DEFINE, PMIX_PROCESS_SET_DELETE);
    if (me.rank == 1)
        return;
    if (me.rank == 3) {
        if (cluster.parameter != BEFORE)
            EVENTUALLY(occurrences(journal_text(), "\n") >= cluster.parameter);
        die_now();
    }
    if (cluster.parameter == BEFORE)
        await_death(peer(3), 1);
    CHECK_STR(query_text(PMIX_QUERY_NUM_PSETS, NULL, 0), "0");
    mark(textf("asked%u", me.rank));
    EVENTUALLY(heard("PMIX_PROCESS_SET_DEFINE edge [job0:3 job0:0]"));
    if (cluster.parameter == DURING)
        await_death(peer(3), 1);
    CHECK_STR(query_text(PMIX_QUERY_NUM_PSETS, NULL, 0), "1");
    CHECK_STR(members_of("edge"), "job0:3 job0:0");
    CHECK_STR(get_text(&me, PMIX_PSET_NAMES, NULL, 0), me.rank ? "PMIX_ERR_NOT_FOUND" : "edge");
    mark(textf("seen%u", me.rank));
    EVENTUALLY(heard("PMIX_PROCESS_SET_DELETE edge"));
    CHECK_STR(members_of("edge"), "PMIX_ERR_NOT_FOUND");
}

Test(process_sets, are_defined_and_deleted_by_the_host)
{
    for (enum moment when = BEFORE; when <= AFTER; when++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = defined}}, .deaths = 1,
                    .while_running = define_and_delete, .parameter = when);
}
