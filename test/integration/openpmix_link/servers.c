/* Our ranks under a small host on each release of OpenPMIx. */
#include "ranks.h"
#include "support/openpmix.h"
#include "support/outcome.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct command *run_under(enum openpmix release, int count, scenario_fn *body,
                                 const char *arguments)
{
    struct command *run =
        RUN_OK("%s %s %s", openpmix_host(release, count), scenario_command(body), arguments);

    CHECK_EQ(occurrences(run->err, "uvpmix: "), 0);
    return run;
}

static void run_under_each(int count, scenario_fn *body, const char *arguments)
{
    for (enum openpmix release = 0; release < OPENPMIX_COUNT; release++)
        run_under(release, count, body, arguments);
}

Test(servers, exchange_and_abort)
{
    for (enum openpmix release = 0; release < OPENPMIX_COUNT; release++) {
        CHECK_CONTAINS(run_under(release, 3, ranks.exchange, "")->out, "nodes: here here here\n");
        CHECK_CONTAINS(run_under(release, 2, ranks.abort, "")->out, "1 aborts with 7: enough\n");
    }
}

Test(servers, a_key_that_is_put_again_is_read_anew)
{
    run_under_each(3, ranks.put_again, "");
}

Test(servers, names)
{
    run_under_each(2, ranks.names, "");
}

Test(servers, events)
{
    run_under_each(3, ranks.events, "local");
}

Test(servers, groups)
{
    for (enum openpmix release = OPENPMIX_4; release < OPENPMIX_COUNT; release++)
        run_under(release, 3, ranks.groups, "");
}

static long peak_kib(void)
{
    return strtol(strstr(read_text("/proc/self/status"), "VmHWM:") + strlen("VmHWM:"), NULL, 10);
}

/* Its arguments are the count of far nodes, and how much its memory may grow, in KiB. */
SCENARIO(look_at_large_job)
{
    long far_nodes = strtol(scenario_args[0], NULL, 10);
    const char *last_node = textf("far%04ld", far_nodes - 1);
    pmix_rank_t last = (pmix_rank_t)(1 + 64 * far_nodes);
    long before = peak_kib();
    pmix_proc_t local[2];
    pmix_value_t *value;
    pmix_proc_t *procs;
    size_t count;

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_EQ(job_size(), last + 1);
    CHECK_OK(PMIx_Get(&me, PMIX_LOCAL_RANK, INFOS(FLAG(PMIX_OPTIONAL)), &value));
    CHECK(value->type == PMIX_UINT16 && value->data.uint16 == me.rank);
    PMIx_Value_free(value, 1);
    CHECK_STR(get_string(peer(PMIX_RANK_WILDCARD), PMIX_LOCAL_PEERS), "0,1");
    CHECK_EQ(get_number(&me, PMIX_UNIV_SIZE), last + 1);
    CHECK_STR(get_string(peer(last), PMIX_HOSTNAME), last_node);
    CHECK_EQ(get_number(peer(last), PMIX_LOCAL_RANK), 63);
    CHECK_STATUS(PMIx_Get(peer(last + 1), PMIX_HOSTNAME, NULL, 0, &value), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Get(&me, PMIX_CPUSET, NULL, 0, &value), PMIX_ERR_NOT_FOUND);

    put_string("word", "near");
    CHECK_OK(PMIx_Commit());
    local[0] = *peer(0);
    local[1] = *peer(1);
    CHECK_OK(PMIx_Fence(local, 2, NULL, 0));
    CHECK_STR(get_string(peer(1 - me.rank), "word"), "near");
    CHECK(SANITIZED || peak_kib() - before < strtol(scenario_args[1], NULL, 10));

    /* These take the whole job, each in its own way. */
    if (me.rank == 0)
        CHECK_EQ(get_number(peer(last), PMIX_APP_RANK), last);
    CHECK_OK(PMIx_Resolve_peers(last_node, me.nspace, &procs, &count));
    CHECK(count == 64 && procs[63].rank == last);
    PMIx_Proc_free(procs, count);
    CHECK_EQ(get_number(peer(PMIX_RANK_WILDCARD), PMIX_NUM_NODES), far_nodes + 1);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

/* Four times LIMIT_OPENPMIX_WHOLE_RANKS. 3.2 can give such a job only whole. */
Test(servers, a_large_job_is_fetched_as_needed)
{
    setenv("FAR_NODES", "64", 1);
    run_under(OPENPMIX_3, 2, look_at_large_job, "64 16000");
    for (enum openpmix release = OPENPMIX_4; release < OPENPMIX_COUNT; release++)
        run_under(release, 2, look_at_large_job, "64 1500");
}

static pmix_status_t try_get(pmix_rank_t rank, const char *key, const pmix_info_t *infos,
                             size_t count)
{
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(peer(rank), key, infos, count, &value);

    PMIx_Value_free(value, 1);
    return status;
}

/* Rank 1 commits nothing until the server's own two seconds are over. */
RANK_SCENARIO(wait_for_keys)
{
    struct outcome first = {0}, later = {0}, never = {0};

    if (me.rank == 1) {
        await_mark(textf("waited %d", getppid()));
        put_string("first", "here");
        CHECK_OK(PMIx_Commit());
        await_mark(textf("read %d", getppid()));
        put_string("later", "too");
        CHECK_OK(PMIx_Commit());
    }
    if (me.rank == 0) {
        CHECK_OK(PMIx_Get_nb(peer(1), "first", NULL, 0, outcome_value, &first));
        CHECK_OK(PMIx_Get_nb(peer(1), "later", INFOS(FLAG(PMIX_WAIT)), outcome_value, &later));
        CHECK_OK(PMIx_Get_nb(peer(2), "never", NULL, 0, outcome_value, &never));
        CHECK_STATUS(try_get(1, "first", INFOS(INT_INFO(PMIX_TIMEOUT, 3))), PMIX_ERR_TIMEOUT);
        CHECK(first.calls == 0 && later.calls == 0);
        mark(textf("waited %d", getppid()));
        CHECK_OK(outcome_await(&first));
        mark(textf("read %d", getppid()));
        CHECK_OK(outcome_await(&later));
        CHECK_STR(later.text, "too");
        CHECK_STATUS(outcome_await(&never), PMIX_ERR_NOT_FOUND);
    }
    if (me.rank == 2)
        CHECK_OK(PMIx_Commit());
    barrier();
}

/* All four at once, since each takes seconds. */
Test(servers, a_get_waits_as_under_our_own)
{
    struct command *runs[OPENPMIX_COUNT];

    for (enum openpmix release = 0; release < OPENPMIX_COUNT; release++)
        runs[release] =
            command_start("%s %s", openpmix_host(release, 3), scenario_command(wait_for_keys));
    for (enum openpmix release = 0; release < OPENPMIX_COUNT; release++)
        check_success_at(HERE, command_wait(runs[release]));
}

RANK_SCENARIO(read_without_fence)
{
    pmix_value_t *all;

    put_string("word", "old");
    put_string(textf("only %u", me.rank), "mine");
    exchange();
    CHECK_STR(get_string(peer(1), "word"), "old");
    CHECK_OK(PMIx_Get(peer(1), NULL, NULL, 0, &all));

    const pmix_data_array_t *keys = all->data.darray;
    CHECK(find_info(keys->array, keys->size, "only 1"));
    CHECK(find_info(keys->array, keys->size, PMIX_LOCAL_RANK));
    CHECK(!find_info(keys->array, keys->size, "uvpmix.committed"));
    PMIx_Value_free(all, 1);
    if (me.rank == 0) {
        mark(textf("read %d", getppid()));
        await_mark(textf("put %d", getppid()));
        CHECK_STR(get_string(peer(1), "word"), "old");
        CHECK_OK(try_get(1, "word", INFOS(FLAG(PMIX_GET_REFRESH_CACHE))));
        CHECK_STR(get_string(peer(1), "word"), "new");
    } else {
        await_mark(textf("read %d", getppid()));
        put_string("word", "new");
        CHECK_OK(PMIx_Commit());
        mark(textf("put %d", getppid()));
    }
    barrier();
    CHECK_STR(get_string(peer(PMIX_RANK_UNDEF), textf("only %u", 1 - me.rank)), "mine");
    CHECK_STATUS(try_get(PMIX_RANK_UNDEF, "none", NULL, 0), PMIX_ERR_NOT_FOUND);
    barrier();
}

Test(servers, refresh_all_keys_and_any_rank)
{
    run_under_each(2, read_without_fence, "");
}

/* 3.2 hangs up on a frame of more than 16 MiB. */
RANK_SCENARIO(put_much)
{
    enum {
        MIB = 1 << 20
    };
    pmix_value_t bytes = {PMIX_BYTE_OBJECT, .data.bo = {keep(calloc(17, MIB)), (size_t)17 * MIB}};
    pmix_value_t *value;

    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, "huge", &bytes), PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, "name", &(pmix_value_t){.type = PMIX_JOB_STATE}),
                 PMIX_ERR_NOT_SUPPORTED);
    for (int i = 0; i < 4 && me.rank == 0; i++) {
        bytes.data.bo.size = (size_t)(i == 0 ? 15 : 1) * MIB;
        CHECK_OK(PMIx_Put(PMIX_GLOBAL, textf("part %d", i), &bytes));
    }
    exchange();
    CHECK_OK(PMIx_Get(peer(0), "part 0", NULL, 0, &value));
    CHECK_EQ(value->data.bo.size, 15 * MIB);
    PMIx_Value_free(value, 1);
    CHECK_OK(try_get(0, "part 3", NULL, 0));
    barrier();
}

Test(servers, put_refuses_only_what_cannot_be_sent)
{
    run_under(OPENPMIX_3, 2, put_much, "");
}

static void check_upcall(pmix_info_t *results, size_t count, const char *upcall)
{
    CHECK_STR(find_info(results, count, "upcall")->data.string, upcall);
    PMIx_Info_free(results, count);
}

RANK_SCENARIO(use_services)
{
    pmix_query_t queries[] = {{.keys = (char *[]){"upcall", NULL}},
                              {.keys = (char *[]){"upcall", NULL}}};
    pmix_info_t *results;
    size_t count;

    CHECK_OK(PMIx_Query_info(queries, 2, &results, &count));
    CHECK_STR(results[1].key, "upcall");
    check_upcall(results, count, "query");
    CHECK_OK(PMIx_Allocation_request(PMIX_ALLOC_NEW, INFOS(FLAG("more")), &results, &count));
    check_upcall(results, count, "allocate");
    CHECK_OK(PMIx_Job_control(NULL, 0, INFOS(FLAG(PMIX_JOB_CTRL_PAUSE)), &results, &count));
    check_upcall(results, count, "job control");
    CHECK_OK(PMIx_Connect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_OK(PMIx_Disconnect(peer(PMIX_RANK_WILDCARD), 1, NULL, 0));
    CHECK_STATUS(PMIx_Session_control(7, INFOS(FLAG("any")), NULL, NULL), PMIX_ERR_NOT_SUPPORTED);
    PMIx_Heartbeat();
    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "dear diary\n")), NULL, 0));
    barrier();
}

Test(servers, services)
{
    for (enum openpmix release = 0; release < OPENPMIX_COUNT; release++)
        CHECK_CONTAINS(run_under(release, 1, use_services, "")->err, "dear diary\n");
}

/* Rank 1 never comes to the fence. */
RANK_SCENARIO(outlive_server)
{
    struct outcome fence = {0};

    if (me.rank == 1) {
        await_mark("failed");
        return;
    }
    CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);
    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fence));
    CHECK(kill(getppid(), SIGKILL) == 0);
    CHECK_STATUS(outcome_await(&fence), PMIX_ERR_LOST_CONNECTION);
    CHECK_STATUS(try_get(1, "word", NULL, 0), PMIX_ERR_LOST_CONNECTION);
    CHECK_EQ(job_size(), 2);
    mark("failed");
}

Test(servers, a_fence_times_out_and_fails_when_the_server_dies)
{
    struct command *run =
        command_start("%s %s", openpmix_host(OPENPMIX_5, 2), scenario_command(outlive_server));

    await_mark("failed");
    EVENTUALLY(command_all_ended(run));
}

Test(servers, the_trace_shows_the_calls)
{
    struct command *run = RUN_OK("%s env UVPMIX_TRACE=1 %s", openpmix_host(OPENPMIX_6, 2),
                                 scenario_command(ranks.put_again));

    CHECK_CONTAINS(run->err, "word(PMIX_GLOBAL)=PMIX_STRING \"1 in 2\"");
    CHECK_CONTAINS(run->err, "PMIX_SUCCESS job=job value=PMIX_STRING \"1 in 2\"");
    /* Each rank reads three keys of the other in each round. The cache has all but the first. */
    CHECK_EQ(occurrences(run->err, " proc=job:"), 2 * 3);
}
