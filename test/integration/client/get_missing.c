/* Gets that the cache cannot answer: how long they wait, what the host hears of them, and jobs that
 * have left the cache or given up their names. */
#include "../../lib/base/limits.h"
#include "../../lib/base/list.h"

#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRED(name, kind, member, content)                                                      \
    {                                                                                              \
        .key = {name}, .flags = PMIX_INFO_REQD, .value = {                                         \
            .type = (kind),                                                                        \
            .data.member = (content)                                                               \
        }                                                                                          \
    }

static void ask(pmix_rank_t rank, const char *key, struct outcome *outcome)
{
    CHECK_OK(PMIx_Get_nb(peer(rank), key, NULL, 0, outcome_value, outcome));
}

static void commit_string(const char *key, const char *text)
{
    put_string(key, text);
    CHECK_OK(PMIx_Commit());
}

static void check_arrives(struct outcome *outcome, const char *text)
{
    CHECK_OK(outcome_await(outcome));
    CHECK_STR(outcome->text, text);
}

/* In these, ranks 0 and 1 are on one node, and 2 and 3 on another. */
RANK_SCENARIO(read_a_later_commit)
{
    struct outcome near = {0}, far = {0}, any = {0};

    put_string("first", "1");
    exchange();
    if (me.rank == 0) {
        ask(1, "second", &near);
        ask(2, "second", &far);
        ask(PMIX_RANK_UNDEF, "second", &any);
    }
    barrier();
    if (me.rank > 0)
        commit_string("second", "2");
    if (me.rank == 0) {
        check_arrives(&near, "2");
        check_arrives(&far, "2");
        check_arrives(&any, "2");
    }
    barrier();
}

Test(get_missing, waits_for_a_later_commit)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = read_a_later_commit}});
}

RANK_SCENARIO(give_up_after_a_fence)
{
    static const pmix_rank_t ranks[] = {1, 2, 3, PMIX_RANK_UNDEF};
    struct outcome got[COUNT_OF(ranks)] = {0};

    if (me.rank == 3)
        commit_string("first", "1");
    barrier();
    if (me.rank == 0) {
        double began = seconds_now();

        for (size_t i = 0; i < COUNT_OF(ranks); i++)
            ask(ranks[i], "never", &got[i]);
        EVENTUALLY(got[0].calls || got[1].calls || got[2].calls || got[3].calls);
        CHECK(seconds_now() - began >= LIMIT_LATER_COMMIT_SECONDS - 0.1);
        for (size_t i = 0; i < COUNT_OF(ranks); i++)
            CHECK_STATUS(outcome_await(&got[i]), PMIX_ERR_NOT_FOUND);
    }
    barrier();
}

Test(get_missing, ends_for_ranks_that_have_fenced_whether_or_not_they_committed)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = give_up_after_a_fence}});
}

/* Rank 0 fences with rank 3, and rank 1 with rank 2. */
RANK_SCENARIO(outwait_a_grace)
{
    struct outcome near = {0}, far = {0}, any = {0}, partner = {0};

    if (me.rank == 0) {
        ask(1, "word", &near);
        ask(2, "word", &far);
        ask(PMIX_RANK_UNDEF, "word", &any);
        ask(3, "word", &partner);
    }
    CHECK_OK(PMIx_Fence((pmix_proc_t[]){me, *peer(3 - me.rank)}, 2, NULL, 0));
    if (me.rank == 0) {
        CHECK_STATUS(outcome_await(&partner), PMIX_ERR_NOT_FOUND);
        CHECK_EQ(near.calls + far.calls + any.calls, 0);
        mark("waited");
        check_arrives(&near, "late");
        check_arrives(&far, "late");
        check_arrives(&any, "late");
    } else {
        await_mark("waited");
        commit_string("word", "late");
    }
    barrier();
}

Test(get_missing, waits_on_for_ranks_that_have_fenced_only_with_others)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = outwait_a_grace}});
}

/* Those that come second end first, so they have had no grace. */
RANK_SCENARIO(probe_as_open_mpi)
{
    struct outcome plain = {0}, near = {0}, far = {0};

    exchange();
    if (me.rank == 0) {
        ask(1, "word", &plain);
        ask(1, "btl.tcp.5.0", &near);
        ask(2, "btl.tcp.5.0", &far);
        CHECK_STATUS(outcome_await(&near), PMIX_ERR_NOT_FOUND);
        CHECK_STATUS(outcome_await(&far), PMIX_ERR_NOT_FOUND);
    }
    barrier();
    if (me.rank == 1)
        commit_string("word", "in time");
    if (me.rank == 0)
        check_arrives(&plain, "in time");
    barrier();
}

Test(get_missing, does_not_wait_for_a_transport_that_open_mpi_lacks)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = probe_as_open_mpi}});
}

RANK_SCENARIO(await_many_keys)
{
    enum {
        KEYS = 600
    };
    struct outcome *got = keep(calloc(KEYS, sizeof *got));

    for (int i = 0; me.rank == 0 && i < KEYS; i++)
        CHECK_OK(PMIx_Get_nb(peer(1), textf("key%d", i), INFOS(FLAG(PMIX_WAIT)), outcome_value,
                             &got[i]));
    barrier();
    for (int i = 0; me.rank == 1 && i < KEYS - 1; i++)
        commit_string(textf("key%d", i), textf("%d", i));
    for (int i = 0; me.rank == 0 && i < KEYS - 1; i++)
        check_arrives(&got[i], textf("%d", i));
    barrier();
    if (me.rank == 1)
        commit_string(textf("key%d", KEYS - 1), "last");
    else
        check_arrives(&got[KEYS - 1], "last");
    barrier();
}

Test(get_missing, answers_each_of_many_while_others_still_wait)
{
    for (int nodes = 1; nodes <= 2; nodes++)
        RUN_CLUSTER(.nodes = nodes, .jobs = {{.ranks = 2, .scenario = await_many_keys}});
}

static void serve(pmix_server_module_t *module, scenario_fn *client)
{
    CHECK_OK(PMIx_server_init(module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    await_client(start_client(proc_of("job0", 0), client));
    CHECK_OK(PMIx_server_finalize());
}

static pmix_info_directives_t flags_of(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++) {
        if (PMIx_Check_key(info[i].key, key))
            return info[i].flags & (PMIX_INFO_REQD | PMIX_INFO_REQD_PROCESSED);
    }
    FAIL("the host was not given %s", key);
}

enum {
    HANDLED = PMIX_INFO_REQD | PMIX_INFO_REQD_PROCESSED
};

/* It holds a request back until the key exists, as the Standard allows. */
static pmix_status_t fetch_required_key(const pmix_proc_t *proc, const pmix_info_t info[],
                                        size_t count, pmix_modex_cbfunc_t done, void *context)
{
    const char *key = find_info(info, count, PMIX_REQUIRED_KEY)->data.string;

    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, getuid());
    if (strcmp(key, "held") == 0) {
        mark("held");
        return PMIX_SUCCESS;
    }
    if (strcmp(key, "never") == 0) {
        CHECK_EQ(find_info(info, count, PMIX_TIMEOUT)->data.integer, LIMIT_LATER_COMMIT_SECONDS);
        return PMIX_ERR_TIMEOUT;
    }
    CHECK_STR(key, "word");
    CHECK_STR(find_info(info, count, "route")->data.string, "fast");
    CHECK_EQ(find_info(info, count, PMIX_TIMEOUT)->data.integer, 60);
    CHECK_EQ(flags_of(info, count, PMIX_TIMEOUT), HANDLED);
    return mock_module.direct_modex(proc, info, count, done, context);
}

RANK_SCENARIO(direct_a_get)
{
    static struct outcome held;
    pmix_value_t *value;

    CHECK_OK(PMIx_Get_nb(peer(1), "held", INFOS(FLAG(PMIX_WAIT)), outcome_value, &held));
    await_mark("held");
    CHECK_OK(PMIx_Get(peer(1), "word",
                      INFOS(TEXT_INFO("route", "fast"), INFO(PMIX_USERID, PMIX_UINT32, uint32, 7),
                            REQUIRED(PMIX_TIMEOUT, PMIX_INT, integer, 60)),
                      &value));
    CHECK_STR(value->data.string, "far");
    PMIx_Value_free(value, 1);
    CHECK_STATUS(PMIx_Get(peer(1), "never", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
}

SCENARIO(hear_a_gets_directives)
{
    serve(&(pmix_server_module_t){.direct_modex = fetch_required_key}, direct_a_get);
}

Test(get_missing, gives_the_host_its_key_and_directives)
{
    RUN_OK("%s", scenario_command(hear_a_gets_directives));
}

static pmix_status_t hold_required_key(const pmix_proc_t *proc, const pmix_info_t info[],
                                       size_t count, pmix_modex_cbfunc_t done, void *context)
{
    if (find_info(info, count, PMIX_REQUIRED_KEY))
        return PMIX_SUCCESS;
    return mock_module.direct_modex(proc, info, count, done, context);
}

RANK_SCENARIO(get_what_the_host_holds_back)
{
    pmix_value_t *value;

    CHECK_STATUS(PMIx_Get(peer(1), "never", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
}

SCENARIO(hold_every_required_key)
{
    serve(&(pmix_server_module_t){.direct_modex = hold_required_key}, get_what_the_host_holds_back);
}

Test(get_missing, ends_though_the_host_holds_its_request_past_the_commit)
{
    RUN_OK("%s", scenario_command(hold_every_required_key));
}

static atomic_int upcalls_checked;

static pmix_status_t check_marks(const pmix_info_t info[], size_t count, const char *handled)
{
    CHECK_EQ(flags_of(info, count, handled), HANDLED);
    CHECK_EQ(flags_of(info, count, "custom"), PMIX_INFO_REQD);
    upcalls_checked++;
    return PMIX_ERR_NO_PERMISSIONS;
}

static pmix_status_t check_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                   pmix_op_cbfunc_t done, void *context)
{
    (void)proc, (void)done, (void)context;
    return check_marks(info, count, PMIX_TIMEOUT);
}

static pmix_status_t check_spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t count,
                                 const pmix_app_t apps[], size_t app_count,
                                 pmix_spawn_cbfunc_t done, void *context)
{
    (void)parent, (void)apps, (void)app_count, (void)done, (void)context;
    return check_marks(info, count, PMIX_IOF_DROP_OLDEST);
}

static pmix_status_t check_fence(const pmix_proc_t procs[], size_t proc_count,
                                 const pmix_info_t info[], size_t count, char *data, size_t size,
                                 pmix_modex_cbfunc_t done, void *context)
{
    (void)procs, (void)proc_count, (void)size, (void)done, (void)context;
    free(data);
    return check_marks(info, count, PMIX_COLLECT_GENERATED_JOB_INFO);
}

static pmix_status_t check_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                                 pmix_info_cbfunc_t done, void *context)
{
    (void)proc, (void)count, (void)done, (void)context;
    return check_marks(queries->qualifiers, queries->nqual, PMIX_TIMEOUT);
}

RANK_SCENARIO(require_directives)
{
    pmix_info_t infos[] = {
        REQUIRED("custom", PMIX_BOOL, flag, true),
        REQUIRED(PMIX_IOF_DROP_OLDEST, PMIX_BOOL, flag, true),
        REQUIRED(PMIX_COLLECT_GENERATED_JOB_INFO, PMIX_BOOL, flag, true),
        REQUIRED(PMIX_TIMEOUT, PMIX_INT, integer, 60),
    };
    pmix_app_t app = scenario_app(require_directives, 1);
    pmix_query_t query = {(char *[]){"question", NULL}, infos, COUNT_OF(infos)};
    pmix_nspace_t child;
    pmix_info_t *results;
    size_t count;

    CHECK_STATUS(PMIx_Publish(infos, COUNT_OF(infos)), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Spawn(infos, COUNT_OF(infos), &app, 1, child), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Fence(NULL, 0, infos, COUNT_OF(infos) - 1), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Query_info(&query, 1, &results, &count), PMIX_ERR_NO_PERMISSIONS);
}

SCENARIO(see_what_was_processed)
{
    pmix_server_module_t module = {.publish = check_publish,
                                   .spawn = check_spawn,
                                   .fence_nb = check_fence,
                                   .query = check_query};

    serve(&module, require_directives);
    CHECK_EQ(upcalls_checked, 4);
}

Test(required_directives, are_marked_if_the_library_has_handled_them)
{
    RUN_OK("%s", scenario_command(see_what_was_processed));
}

static const char *optional_string(const pmix_proc_t *proc, const char *key)
{
    pmix_value_t *value;

    CHECK_OK(PMIx_Get(proc, key, INFOS(FLAG(PMIX_OPTIONAL)), &value));
    const char *text = textf("%s", value->data.string);
    PMIx_Value_free(value, 1);
    return text;
}

RANK_SCENARIO(crowd_out_a_job)
{
    for (int i = 0; i <= LIMIT_CACHED_JOBS; i++)
        CHECK_STR(get_string(proc_of(textf("other%d", i), 1), "word"), "far");
    CHECK_STR(optional_string(proc_of("other0", 1), "word"), "far");
}

SCENARIO(serve_many_jobs)
{
    serve_one_client(crowd_out_a_job);
}

Test(other_jobs, answer_an_optional_get_after_they_have_left_the_cache)
{
    RUN_OK("%s", scenario_command(serve_many_jobs));
}

static void check_node_of_reused(const char *node)
{
    char *nodes;

    CHECK_OK(PMIx_Resolve_nodes(proc_of("reused", 0)->nspace, &nodes));
    CHECK_STR(keep(nodes), node);
    CHECK_STR(optional_string(proc_of("reused", 0), PMIX_HOSTNAME), node);
    CHECK_STR(get_string(proc_of("reused", 0), PMIX_HOSTNAME), node);
}

RANK_SCENARIO(follow_a_name)
{
    check_node_of_reused("old");
    mark("read old");
    await_mark("ended");
    check_node_of_reused("old");
    mark("read ended");
    await_mark("registered");
    check_node_of_reused("new");
}

static void register_reused(const char *node)
{
    CHECK_OK(PMIx_server_register_nspace(
        proc_of("reused", 0)->nspace, 0,
        INFOS(TEXT_INFO(PMIX_NODE_MAP, node), TEXT_INFO(PMIX_PROC_MAP, "0")), NULL, NULL));
}

SCENARIO(reuse_a_name)
{
    CHECK_OK(PMIx_server_init(&(pmix_server_module_t){0}, NULL, 0));
    CHECK_OK(mock_register("job0"));
    register_reused("old");

    pid_t client = start_client(proc_of("job0", 0), follow_a_name);
    await_mark("read old");
    PMIx_server_deregister_nspace(proc_of("reused", 0)->nspace, NULL, NULL);
    mark("ended");
    await_mark("read ended");
    register_reused("new");
    mark("registered");
    await_client(client);
    CHECK_OK(PMIx_server_finalize());
}

Test(other_jobs, give_way_to_a_new_job_of_their_name)
{
    RUN_OK("%s", scenario_command(reuse_a_name));
}

/* Enough times for the generations to come, and for the copy to be known as current. */
static void read_often(const char *word)
{
    for (int i = 0; i < 5; i++)
        CHECK_STR(get_string(proc_of("job1", 0), "word"), word);
}

RANK_SCENARIO(read_each_word)
{
    read_often("first");

    /* A server that is stopped cannot be what answers. */
    CHECK(kill(getppid(), SIGSTOP) == 0);
    EVENTUALLY(process_stopped(getppid()));
    read_often("first");
    CHECK(kill(getppid(), SIGCONT) == 0);

    mark("read first");
    await_mark("wrote second");
    read_often("second");
    mark("read second");
    await_mark("replaced");
    read_often("third");
}

RANK_SCENARIO(write_two_words)
{
    commit_string("word", "first");
    await_mark("read first");
    commit_string("word", "second");
    mark("wrote second");
}

RANK_SCENARIO(write_a_third_word)
{
    commit_string("word", "third");
}

SCENARIO(serve_a_reader_and_writers)
{
    const pmix_proc_t *writer = proc_of("job1", 0);

    CHECK_OK(PMIx_server_init(&(pmix_server_module_t){0}, NULL, 0));
    CHECK_OK(mock_register("job0"));
    CHECK_OK(mock_register("job1"));

    pid_t reader = start_client(proc_of("job0", 0), read_each_word);
    await_client(start_client(writer, write_two_words));
    await_mark("read second");
    PMIx_server_deregister_nspace(writer->nspace, NULL, NULL);
    CHECK_OK(mock_register("job1"));

    pid_t successor = start_client(writer, write_a_third_word);
    mark("replaced");
    await_client(successor);
    await_client(reader);
    CHECK_OK(PMIx_server_finalize());
}

Test(other_jobs, are_read_again_without_the_server_until_they_change)
{
    RUN_OK("%s", scenario_command(serve_a_reader_and_writers));
}
