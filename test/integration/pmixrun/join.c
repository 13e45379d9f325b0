/* Jobs of several pmixruns: shared names, Open MPI's ports, connects and their failures. */
#include "support/scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_READ INFO(PMIX_PERSISTENCE, PMIX_PERSIST, persist, PMIX_PERSIST_FIRST_READ)

/* Other tests share names at the same time, so each key has this test's folder in it. */
static const char *own_key(const char *word)
{
    return textf("%s/%s", (char *)keep(getcwd(NULL, 0)), word);
}

static void publish(const char *key, const char *text)
{
    pmix_info_t name = TEXT_INFO("", text);

    PMIx_Load_key(name.key, key);
    CHECK_OK(PMIx_Publish(&name, 1));
}

/* The value, or the name of the error. */
static const char *look_up(const char *key, const pmix_info_t *info, size_t count)
{
    pmix_pdata_t found = {0};

    PMIx_Load_key(found.key, key);

    pmix_status_t status = PMIx_Lookup(&found, 1, info, count);
    if (status != PMIX_SUCCESS)
        return PMIx_Error_string(status);
    return keep(found.value.data.string);
}

static struct command *start(const char *options, scenario_fn *scenario, const char *arguments)
{
    return command_start("exec pmixrun %s %s %s", options, scenario_command(scenario), arguments);
}

static void check_clean(struct command *run)
{
    CHECK_STR(command_wait(run)->err, "");
    CHECK_EQ(run->status, 0);
}

/* Arguments: its job's place, and the number of jobs. */
static size_t find_jobs(pmix_proc_t *all)
{
    int count = atoi(scenario_args[1]);

    if (me.rank == 0)
        publish(own_key(scenario_args[0]), me.nspace);
    for (int i = 0; i < count; i++) {
        const char *nspace = look_up(own_key(textf("%d", i)), INFOS(FLAG(PMIX_WAIT)));

        all[i] = *proc_of(nspace, PMIX_RANK_WILDCARD);
    }
    return (size_t)count;
}

RANK_SCENARIO(connects)
{
    pmix_proc_t all[3];
    size_t count = find_jobs(all);

    put_string("before", me.nspace);
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Connect(all, count, NULL, 0));
    put_string("after", textf("%0100000u", me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Fence(all, count, INFOS(FLAG(PMIX_COLLECT_DATA), INT_INFO(PMIX_TIMEOUT, 100))));
    put_string("uncollected", "fetched");
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Fence(all, count, NULL, 0));
    for (size_t i = 0; i < count; i++) {
        const pmix_proc_t *other = proc_of(all[i].nspace, 1);

        CHECK_EQ(get_number(&all[i], PMIX_JOB_SIZE), 2);
        CHECK_STR(get_string(other, "before"), all[i].nspace);
        CHECK_EQ(atoi(get_string(other, "after")), 1);
        CHECK_STR(get_string(other, "uncollected"), "fetched");
    }
    CHECK_OK(PMIx_Disconnect(all, count, NULL, 0));
}

Test(join, three_pmixruns_connect_exchange_and_disconnect)
{
    struct command *runs[3];

    for (int i = 0; i < 3; i++)
        runs[i] = start("--share-names -n 2", connects, textf("%d 3", i));
    for (int i = 0; i < 3; i++)
        check_clean(runs[i]);
}

/* A third argument says whether the job that dies is the one whose name sorts "first" or "last". */
RANK_SCENARIO(one_side_dies)
{
    pmix_proc_t all[2];
    size_t count = find_jobs(all);
    const char *other = all[1 - atoi(scenario_args[0])].nspace;
    bool is_first = strcmp(me.nspace, other) < 0;
    pmix_info_t *results = NULL;
    size_t result_count = 0;

    CHECK_OK(PMIx_Connect(all, count, NULL, 0));
    CHECK_STATUS(PMIx_Group_construct("both", all, count, NULL, 0, &results, &result_count),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_Fence(all, count, NULL, 0));
    if (is_first == (strcmp(scenario_args[2], "first") == 0)) {
        await_mark(scenario_args[2]);
        die();
    }
    mark(scenario_args[2]);
    CHECK_STATUS(PMIx_Fence(all, count, NULL, 0), PMIX_ERR_PROC_TERM_WO_SYNC);
    puts("survived");
}

Test(join, a_fence_fails_when_the_other_job_dies)
{
    for (int i = 0; i < 2; i++) {
        const char *which = i == 0 ? "first" : "last";
        struct command *a = start("--share-names -n 1", one_side_dies, textf("0 2 %s", which));
        struct command *b = start("--share-names -n 1", one_side_dies, textf("1 2 %s", which));

        CHECK_EQ(command_wait(a)->status + command_wait(b)->status, 137);
        CHECK_STR(textf("%s%s", a->out, b->out), "survived\n");
    }
}

RANK_SCENARIO(connects_to_nobody)
{
    pmix_proc_t all[] = {*peer(PMIX_RANK_WILDCARD), {"run-0-000000@1", PMIX_RANK_WILDCARD}};

    CHECK_STATUS(PMIx_Connect(all, 2, NULL, 0), PMIX_ERR_NOT_FOUND);
}

Test(join, a_job_that_does_not_exist_is_not_waited_for)
{
    RUN_OK("pmixrun -n 1 %s", scenario_command(connects_to_nobody));
}

RANK_SCENARIO(offers)
{
    publish(own_key(scenario_args[0]), "here");
    mark(scenario_args[0]);
    await_mark("done");
}

RANK_SCENARIO(asks)
{
    await_mark(scenario_args[0]);
    puts(look_up(own_key(scenario_args[0]), NULL, 0));
}

/* The other pmixrun has only a moment to say that it withholds the name. */
static void check_withheld(const char *options, const char *word)
{
    struct command *run;

    EVENTUALLY(strstr((run = command_wait(start(options, asks, word)))->err, "--share-names"));
    CHECK_STR(run->out, "PMIX_ERR_NOT_FOUND\n");
}

Test(join, names_are_shared_only_if_both_wish_and_else_it_says_why)
{
    start("-n 1 --share-names", offers, "public");
    start("-n 1", offers, "private");
    CHECK_STR(command_wait(start("-n 1 --share-names", asks, "public"))->out, "here\n");
    check_withheld("-n 1", "public");
    check_withheld("-n 1 --share-names", "private");
    mark("done");
}

/* As Open MPI 4 makes one, from a hash of its job's name. */
static const char *own_port(void)
{
    uint32_t sum = 0;

    for (const char *c = me.nspace; *c; c++) {
        sum += (unsigned char)*c;
        sum += sum << 10;
        sum ^= sum >> 6;
    }
    sum += sum << 3;
    sum ^= sum >> 11;
    sum += sum << 15;
    return textf("%u.0:77", sum & ~0x8000U);
}

static void meet(const char *port, const char *own_side, const char *other_side)
{
    pmix_info_t infos[] = {TEXT_INFO("", own_side), FIRST_READ};

    PMIx_Load_key(infos[0].key, textf("%s:%s", port, own_side));
    CHECK_OK(PMIx_Publish(infos, 2));
    puts(look_up(textf("%s:%s", port, other_side), INFOS(FLAG(PMIX_WAIT))));
}

RANK_SCENARIO(accepts)
{
    write_text("port", own_port());
    mark("open");
    meet(own_port(), "accept", "connect");
    await_mark("done");
}

RANK_SCENARIO(calls_the_port)
{
    await_mark("open");
    meet(read_text("port"), "connect", "accept");
}

Test(join, a_port_needs_no_option_and_a_dead_one_fails_with_the_reason)
{
    struct command *server = start("-n 1", accepts, "");
    struct command *client = start("-n 1", calls_the_port, "");

    check_clean(client);
    CHECK_STR(client->out, "accept\n");
    mark("done");
    check_clean(server);
    CHECK_STR(server->out, "connect\n");

    client = command_wait(start("-n 1", calls_the_port, ""));
    CHECK_STR(client->out, "PMIX_ERR_UNREACH\n");
    CHECK_CONTAINS(client->err, textf("cannot connect to port %s: its job has", read_text("port")));
}
