/* On a server that several users share, each sees its own jobs and those that the host has
 * connected it with. Root sees all. */
#include "../../lib/base/limits.h"
#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <fcntl.h>
#include <pmix_tool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

enum {
    ALICE = 4321,
    BOB = 4322,
    NEWS = -9000,
    LAST_NEWS = -9001,
};

static const pmix_proc_t *alices_job(void)
{
    return proc_of("alices", PMIX_RANK_WILDCARD);
}

static pmix_status_t try_get(const pmix_proc_t *proc, const char *key)
{
    pmix_value_t *value;
    pmix_status_t status = PMIx_Get(proc, key, NULL, 0, &value);

    if (status == PMIX_SUCCESS)
        PMIx_Value_free(value, 1);
    return status;
}

static size_t count_local_peers(const char *nspace)
{
    pmix_proc_t *procs = NULL;
    size_t count = 0;

    PMIx_Resolve_peers(NULL, proc_of(nspace, 0)->nspace, &procs, &count);
    free(procs);
    return count;
}

/* How many items the answer has, or the number that it is. -1 if there is none. */
static long long query_size(const char *key, pmix_info_t qualifiers[], size_t count)
{
    pmix_query_t query = {(char *[]){(char *)key, NULL}, qualifiers, count};
    pmix_info_t *results = NULL;
    size_t result_count = 0;
    long long size = -1;

    if (PMIx_Query_info(&query, 1, &results, &result_count) != PMIX_SUCCESS)
        return size;

    const pmix_value_t *value = find_info(results, result_count, key);
    if (!value) {
        const pmix_data_array_t *nested = results->value.data.darray;

        value = find_info(nested->array, nested->size, key);
    }
    if (value->type == PMIX_DATA_ARRAY)
        size = (long long)value->data.darray->size;
    else if (value->type == PMIX_STRING)
        size = occurrences(value->data.string, ",") + (*value->data.string != '\0');
    else
        CHECK_OK(PMIx_Value_get_number(value, &size, PMIX_INT64));
    PMIx_Info_free(results, result_count);
    return size;
}

RANK_SCENARIO(keep_things)
{
    pmix_info_t *results;
    size_t count;

    put_string("word", "private");
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Group_construct("team", &me, 1, NULL, 0, &results, &count));
    PMIx_Info_free(results, count);
    mark(textf("secret %s", getenv("UVPMIX_SERVER_SECRET")));
    mark("kept");
    for (int i = 0; i < 3; i++)
        await_mark(textf("looked %d", i));
}

RANK_SCENARIO(look)
{
    bool sees = getuid() != BOB;
    pmix_status_t expected = sees ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;

    await_mark("kept");
    CHECK(!marked(textf("secret %s", getenv("UVPMIX_SERVER_SECRET"))));
    CHECK_STATUS(try_get(proc_of("alices", 0), "word"), expected);
    CHECK_STATUS(try_get(alices_job(), PMIX_JOB_SIZE), expected);
    if (cluster.nodes == 1) {
        CHECK_EQ(count_local_peers("alices"), sees);
        CHECK_EQ(count_local_peers(NULL), getuid() == 0 ? 4 : 1 + sees);
        CHECK_STATUS(try_get(proc_of("team", 0), "word"), expected);
        CHECK_EQ(query_size(PMIX_QUERY_NUM_GROUPS, NULL, 0), sees);
        CHECK_EQ(query_size(PMIX_QUERY_GROUP_NAMES, NULL, 0), sees);
        CHECK_EQ(query_size(PMIX_QUERY_NUM_PSETS, NULL, 0), sees ? 2 : 0);
        CHECK_EQ(query_size(PMIX_QUERY_PSET_NAMES, NULL, 0), sees ? 2 : 0);
        CHECK_EQ(query_size(PMIX_JOB_SIZE, INFOS(TEXT_INFO(PMIX_NSPACE, "alices"))), sees ? 1 : -1);
        CHECK_EQ(query_size(PMIX_QUERY_GROUP_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_GROUP_ID, "team"))),
                 sees ? 1 : -1);
        for (const char *const *set = (const char *[]){"ocean", "chosen", NULL}; *set; set++)
            CHECK_EQ(query_size(PMIX_QUERY_PSET_MEMBERSHIP, INFOS(TEXT_INFO(PMIX_PSET_NAME, *set))),
                     sees ? 1 : -1);
    }
    mark(textf("looked %s", me.nspace));
    for (int i = 0; i < 3; i++)
        await_mark(textf("looked %d", i));
}

static void name_alices_set(const struct job *job, void *list)
{
    if (strcmp(job->name, "alices") == 0)
        CHECK_OK(PMIx_Info_list_add(list, PMIX_PSET_NAMES, "ocean", PMIX_STRING));
}

static void define_alices_set(const pmix_proc_t *proc, char ***env)
{
    (void)env;
    if (strcmp(proc->nspace, "alices") == 0)
        CHECK_OK(PMIx_server_define_process_set(proc, 1, "chosen"));
}

Test(users, see_only_their_own_jobs_groups_and_sets)
{
    need_root();
    RUN_CLUSTER(.nodes = 1,
                .jobs = {{"alices", .ranks = 1, .scenario = keep_things, .uid = ALICE},
                         {"0", .ranks = 1, .scenario = look, .uid = ALICE},
                         {"1", .ranks = 1, .scenario = look, .uid = BOB},
                         {"2", .ranks = 1, .scenario = look}},
                .edit_job_data = name_alices_set, .before_fork = define_alices_set);
}

Test(users, see_only_their_own_jobs_on_other_nodes)
{
    need_root();
    RUN_CLUSTER(.nodes = 2,
                .jobs = {
                    {"alices", .ranks = 1, .scenario = keep_things, .nodes = 1,
                     .only_where_it_runs = true, .uid = ALICE},
                    {"0", .ranks = 1, .scenario = look, .first_node = 1, .nodes = 1, .uid = ALICE},
                    {"1", .ranks = 1, .scenario = look, .first_node = 1, .nodes = 1, .uid = BOB},
                    {"2", .ranks = 1, .scenario = look, .first_node = 1, .nodes = 1}});
}

RANK_SCENARIO(stand_by)
{
    put_string("word", "private");
    CHECK_OK(PMIx_Commit());
    mark("standing by");
    await_mark("done");
}

RANK_SCENARIO(meddle)
{
    pmix_proc_t both[] = {me, *alices_job()};
    pmix_info_t *results = NULL;
    size_t count = 0;

    await_mark("standing by");
    CHECK_STATUS(PMIx_Fence(both, 2, NULL, 0), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Group_construct("team", both, 2, NULL, 0, &results, &count),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Group_invite("team", &both[1], 1, NULL, 0, &results, &count),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Abort(1, "stop", &both[1], 1), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Job_control(&both[1], 1, INFOS(FLAG(PMIX_JOB_CTRL_KILL)), &results, &count),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(
        PMIx_IOF_pull(&both[1], 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, pass_over_output, NULL, NULL),
        PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Notify_event(NEWS, &both[1], PMIX_RANGE_RM, NULL, 0, NULL, NULL),
                 PMIX_ERR_NO_PERMISSIONS);
    mark("done");
}

Test(users, cannot_act_on_each_others_jobs)
{
    need_root();
    CHECK_CONTAINS(RUN_CLUSTER(.jobs = {{"alices", .ranks = 1, .scenario = stand_by, .uid = ALICE},
                                        {"bobs", .ranks = 1, .scenario = meddle, .uid = BOB}})
                       ->err,
                   "alices is another user's job");
}

static atomic_int news_count;
static atomic_bool has_last;

static void count_news(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                       size_t count, pmix_info_t results[], size_t result_count,
                       pmix_event_notification_cbfunc_fn_t done, void *context)
{
    if (code == LAST_NEWS)
        has_last = true;
    else
        news_count++;
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

static void listen_for_news(void)
{
    pmix_status_t codes[] = {NEWS, LAST_NEWS, PMIX_PROCESS_SET_DEFINE};

    CHECK(PMIx_Register_event_handler(codes, 3, NULL, 0, count_news, NULL, NULL) >= 0);
}

static void count_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                         pmix_byte_object_t *payload, pmix_info_t info[], size_t ninfo)
{
    (void)id, (void)channel, (void)source, (void)payload, (void)info, (void)ninfo;
    news_count++;
}

/* Rank 0 is there as things happen, and rank 1 has them from the cache. */
RANK_SCENARIO(hear_news)
{
    if (me.rank == 1)
        await_mark("told");
    listen_for_news();
    if (me.rank == 0) {
        CHECK(PMIx_IOF_pull(NULL, 0, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, count_output, NULL, NULL) >=
              0);
        mark(textf("%s listens", me.nspace));
    }
    EVENTUALLY(has_last);
    if (getuid() == BOB)
        CHECK_EQ(news_count, 0);
    else
        CHECK_EQ(news_count, me.rank == 0 ? 4 : 3);
}

static void tell_of_alices_job(void)
{
    pmix_proc_t *rank = (pmix_proc_t *)proc_of("alices", 0);

    await_mark("alices listens");
    await_mark("bobs listens");
    CHECK_OK(PMIx_Notify_event(NEWS, rank, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_LOCAL,
                               INFOS(INFO(PMIX_EVENT_AFFECTED_PROC, PMIX_PROC, proc, rank)), NULL,
                               NULL));
    CHECK_OK(PMIx_server_IOF_deliver(rank, PMIX_FWD_STDOUT_CHANNEL,
                                     &(pmix_byte_object_t){"line\n", 5}, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_Notify_event(LAST_NEWS, NULL, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    mark("told");
}

static pmix_status_t grant_pull(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                size_t ninfo, pmix_iof_channel_t channels, pmix_op_cbfunc_t cbfunc,
                                void *cbdata)
{
    (void)procs, (void)nprocs, (void)info, (void)ninfo, (void)channels, (void)cbfunc, (void)cbdata;
    return PMIX_OPERATION_SUCCEEDED;
}

static void grant_pulls(pmix_server_module_t *module)
{
    module->iof_pull = grant_pull;
}

Test(users, get_no_events_or_output_of_each_others_jobs)
{
    need_root();
    RUN_CLUSTER(.jobs = {{"alices", .ranks = 2, .scenario = hear_news, .uid = ALICE},
                         {"bobs", .ranks = 2, .scenario = hear_news, .uid = BOB}},
                .edit_module = grant_pulls, .edit_job_data = name_alices_set,
                .while_running = tell_of_alices_job);
}

RANK_SCENARIO(listen_after_a_flood)
{
    CHECK_OK(PMIx_Notify_event(LAST_NEWS, NULL, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    mark("told");
    await_mark("flooded");
    listen_for_news();
    EVENTUALLY(has_last);
    CHECK_EQ(news_count, 0);
}

RANK_SCENARIO(flood)
{
    await_mark("told");
    for (int i = 0; i < 2 * LIMIT_CACHED_EVENTS; i++)
        CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    mark("flooded");
}

Test(users, cannot_flush_each_others_events_from_the_cache)
{
    need_root();
    RUN_CLUSTER(.jobs = {{"alices", .ranks = 1, .scenario = listen_after_a_flood, .uid = ALICE},
                         {"bobs", .ranks = 1, .scenario = flood, .uid = BOB}});
}

RANK_SCENARIO(connect_with_other)
{
    pmix_proc_t both[] = {*proc_of("alices", 0), *proc_of("bobs", 0)};
    const pmix_proc_t *other = &both[getuid() == ALICE];
    pmix_status_t verdict = (pmix_status_t)cluster.parameter;

    put_string("word", "shared");
    CHECK_OK(PMIx_Commit());
    listen_for_news();
    mark(me.nspace);
    await_mark(other->nspace);
    CHECK_STATUS(try_get(other, "word"), PMIX_ERR_NOT_FOUND);
    mark(textf("%s has looked", me.nspace));
    await_mark(textf("%s has looked", other->nspace));
    CHECK_STATUS(PMIx_Connect(both, 2, NULL, 0), verdict);
    if (verdict != PMIX_SUCCESS) {
        CHECK_STATUS(try_get(other, "word"), PMIX_ERR_NOT_FOUND);
        return;
    }
    CHECK_STR(get_string(other, "word"), "shared");
    CHECK_OK(PMIx_Fence(both, 2, NULL, 0));
    CHECK_OK(PMIx_Notify_event(NEWS, NULL, PMIX_RANGE_GLOBAL, NULL, 0, NULL, NULL));
    EVENTUALLY(news_count == 2);
    CHECK_OK(PMIx_Disconnect(both, 2, NULL, 0));
    CHECK_STATUS(PMIx_Fence(both, 2, NULL, 0), PMIX_ERR_NO_PERMISSIONS);
}

static void check_host_was_asked(void)
{
    CHECK(host_calls.connect > 0);
}

static void drop_connect(pmix_server_module_t *module)
{
    module->connect = NULL;
}

Test(users, see_each_other_once_the_host_has_connected_them)
{
    need_root();
    for (int nodes = 1; nodes <= 2; nodes++)
        RUN_CLUSTER(.nodes = nodes,
                    .jobs = {{"alices", .ranks = 1, .scenario = connect_with_other, .nodes = 1,
                              .uid = ALICE},
                             {"bobs", .ranks = 1, .scenario = connect_with_other,
                              .first_node = nodes - 1, .nodes = 1, .uid = BOB}},
                    .before_finalize = check_host_was_asked);
}

Test(users, cannot_connect_without_the_host)
{
    need_root();
    RUN_CLUSTER(.jobs = {{"alices", .ranks = 1, .scenario = connect_with_other, .uid = ALICE},
                         {"bobs", .ranks = 1, .scenario = connect_with_other, .uid = BOB}},
                .parameter = PMIX_ERR_NO_PERMISSIONS, .edit_module = drop_connect);
}

static int pmi_descriptor;

static void offer_pmi(const pmix_proc_t *proc, char ***env)
{
    CHECK_OK(uvpmix_server_setup_pmi(proc, env, &pmi_descriptor));
}

static void hand_down_pmi(const pmix_proc_t *proc, char ***env)
{
    (void)proc, (void)env;
    CHECK(fcntl(pmi_descriptor, F_SETFD, 0) == 0);
}

static void close_pmi(const pmix_proc_t *proc, pid_t pid)
{
    (void)proc, (void)pid;
    close(pmi_descriptor);
}

static const char *ask_pmi(const char *line)
{
    const char *number = getenv("PMI_FD");
    char reply[256] = "";

    CHECK(number);
    CHECK(dprintf(atoi(number), "%s\n", line) > 0);
    CHECK(read(atoi(number), reply, sizeof reply - 1) > 0);
    return textf("%s", reply);
}

RANK_SCENARIO(share_with_job)
{
    put_string("word", "private");
    exchange();
    mark("shared");
    await_mark(textf("%d has read", ALICE));
    await_mark(textf("%d has read", BOB));
}

SCENARIO(read_by_pmi)
{
    await_mark("shared");
    CHECK_CONTAINS(ask_pmi("cmd=init pmi_version=1 pmi_subversion=1"), "rc=0");
    CHECK_EQ(occurrences(ask_pmi("cmd=get kvsname=alices key=word"), "private"), getuid() == ALICE);
    CHECK_CONTAINS(ask_pmi("cmd=finalize"), "rc=0");
    mark(textf("%d has read", getuid()));
}

Test(users, read_only_their_own_keys_through_pmi)
{
    need_root();
    RUN_CLUSTER(.jobs = {{"alices", .ranks = 1, .scenario = share_with_job, .uid = ALICE},
                         {"second", .ranks = 1, .scenario = read_by_pmi, .uid = ALICE},
                         {"bobs", .ranks = 1, .scenario = read_by_pmi, .uid = BOB}},
                .before_fork = offer_pmi, .before_exec = hand_down_pmi, .after_fork = close_pmi);
}
