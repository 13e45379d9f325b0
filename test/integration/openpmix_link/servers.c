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
