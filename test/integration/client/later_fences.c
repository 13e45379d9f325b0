/* A collecting fence sends only what the other nodes lack, and yet leaves every node with all. */
#include "support/cluster.h"

#include <stdlib.h>
#include <string.h>

enum {
    BALLAST_BYTES = 4 << 10,
    SMALL_BLOB_BYTES = 160,
    MOST_UPCALLS = 16,
};

/* What a fence has brought, with no direct modex. NULL if that has no such key. */
static const char *at_hand(const pmix_proc_t *proc, const char *key)
{
    pmix_value_t *value;

    if (PMIx_Get(proc, key, INFOS(FLAG(PMIX_OPTIONAL)), &value) != PMIX_SUCCESS)
        return NULL;

    const char *text = textf("%s", value->data.string);
    PMIx_Value_free(value, 1);
    return text;
}

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

/* It differs by rank, so that it is not deflated. */
static const char *ballast_of(pmix_rank_t rank)
{
    static char text[BALLAST_BYTES];
    uint32_t state = rank;

    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = (char)(1 + next_random(&state) % 255);
    return text;
}

static void commit_string(const char *key, const char *text)
{
    put_string(key, text);
    CHECK_OK(PMIx_Commit());
}

static void check_all_have(const char *key, const char *text)
{
    for (pmix_rank_t rank = 0; rank < job_size(); rank++) {
        CHECK_STR(at_hand(peer(rank), key), text);
        CHECK_STR(at_hand(peer(rank), "ballast"), ballast_of(rank));
    }
}

/* The sizes of this node's blobs. */
static size_t sent[MOST_UPCALLS];
static atomic_int upcalls;

static void note_blob(size_t size)
{
    CHECK(upcalls < MOST_UPCALLS);
    sent[upcalls] = size;
    upcalls++;
}

/* `sizes` has a letter for each upcall: W if it sent the ballast, and s if it was small. */
static void check_sizes(const char *sizes)
{
    char found[MOST_UPCALLS + 1] = "";

    for (int i = 0; i < upcalls; i++) {
        found[i] = '?';
        if (sent[i] > BALLAST_BYTES)
            found[i] = 'W';
        if (sent[i] < SMALL_BLOB_BYTES)
            found[i] = 's';
    }
    CHECK_STR(found, sizes);
    CHECK_EQ(host_calls.direct_modex, 0);
}

static int count_in(const char *bytes, size_t size, const char *word)
{
    int count = 0;

    for (size_t i = 0; i + strlen(word) <= size; i++)
        count += memcmp(bytes + i, word, strlen(word)) == 0;
    return count;
}

static pmix_status_t measure(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                             size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                             void *context)
{
    CHECK(count_in(data, size, "ballast") <= 1);
    note_blob(size);
    return host_module.fence_nb(procs, nprocs, info, ninfo, data, size, done, context);
}

static void measure_blobs(pmix_server_module_t *module)
{
    module->fence_nb = measure;
}

RANK_SCENARIO(add_keys)
{
    put_string("ballast", ballast_of(me.rank));
    exchange();
    put_string("second", "2");
    exchange();
    check_all_have("second", "2");
    barrier();
    exchange();
    put_string("third", "3");
    exchange();
    check_all_have("second", "2");
    check_all_have("third", "3");
}

static void only_the_first_was_whole(void)
{
    check_sizes("Wssss");
}

Test(later_fence, sends_only_what_is_new_and_each_name_once)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 9, .scenario = add_keys, .cyclic = true}},
                .blobs = BLOBS_OWN_FIRST, .edit_module = measure_blobs,
                .before_finalize = only_the_first_was_whole);
}

static pmix_modex_cbfunc_t library_callback;

static void fail_instead(pmix_status_t status, const char *data, size_t size, void *context,
                         pmix_release_cbfunc_t release, void *release_context)
{
    (void)status, (void)data, (void)size;
    library_callback(PMIX_ERR_UNREACH, NULL, 0, context, release, release_context);
}

static pmix_status_t fail_second_on_node_1(const pmix_proc_t procs[], size_t nprocs,
                                           const pmix_info_t info[], size_t ninfo, char *data,
                                           size_t size, pmix_modex_cbfunc_t done, void *context)
{
    if (this_node == 1 && upcalls == 1) {
        library_callback = done;
        done = fail_instead;
    }
    return measure(procs, nprocs, info, ninfo, data, size, done, context);
}

static void fail_one_node(pmix_server_module_t *module)
{
    module->fence_nb = fail_second_on_node_1;
}

/* The parameter is the third fence's time limit. */
RANK_SCENARIO(go_on_after_a_failure)
{
    put_string("ballast", ballast_of(me.rank));
    exchange();
    commit_string("second", "2");
    CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA))),
                 this_node == 1 ? PMIX_ERR_UNREACH : PMIX_SUCCESS);
    commit_string("third", "3");
    CHECK_OK(PMIx_Fence(
        NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA), INT_INFO(PMIX_TIMEOUT, (int)cluster.parameter))));
    check_all_have("second", "2");
    check_all_have("third", "3");
    put_string("fourth", "4");
    exchange();
    check_all_have("fourth", "4");
}

static void the_third_was_repeated(void)
{
    if (cluster.parameter)
        check_sizes("WssWss"); /* only the repetition is confirmed */
    else
        check_sizes("WssWs");
}

Test(later_fence, is_repeated_whole_after_one_that_failed_on_one_node)
{
    for (long seconds = 0; seconds <= 500; seconds += 500)
        RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = go_on_after_a_failure}},
                    .parameter = seconds, .edit_module = fail_one_node,
                    .before_finalize = the_third_was_repeated);
}

/* Rank 0's blob has left when it gives up, so its second key goes in a round that is void. */
RANK_SCENARIO(retry_a_later_fence)
{
    put_string("ballast", ballast_of(me.rank));
    exchange();
    commit_string("second", "2");
    if (me.rank == 0) {
        CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(FLAG(PMIX_COLLECT_DATA), INT_INFO(PMIX_TIMEOUT, 1))),
                     PMIX_ERR_TIMEOUT);
        mark("timed out");
    }
    await_mark("timed out");
    put_string("third", "3");
    exchange();
    check_all_have("second", "2");
    check_all_have("third", "3");
}

static void none_but_the_first_was_whole(void)
{
    for (int i = 1; i < upcalls; i++)
        CHECK(sent[i] < SMALL_BLOB_BYTES);
}

Test(later_fence, sends_again_what_a_void_round_had)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = retry_a_later_fence}},
                .edit_module = measure_blobs, .before_finalize = none_but_the_first_was_whole);
}

/* The format is followed by the node, the fence and the status, each a number of msgpack. */
static size_t header_size(const unsigned char *blob)
{
    size_t size = 1;

    for (int field = 0; field < 3; field++) {
        unsigned char first = blob[size++];

        if (first >= 0xcc)
            size += 1U << (first - 0xcc);
    }
    return size;
}

/* Node 1 sends blobs as release 0.1 would for ranks that have put nothing. */
static pmix_status_t play_old_node(const pmix_proc_t procs[], size_t nprocs,
                                   const pmix_info_t info[], size_t ninfo, char *data, size_t size,
                                   pmix_modex_cbfunc_t done, void *context)
{
    if (this_node == 1) {
        data[0] = 1;
        size = header_size((unsigned char *)data);
        data[size++] = 0;
    }
    return host_module.fence_nb(procs, nprocs, info, ninfo, data, size, done, context);
}

static void have_old_node(pmix_server_module_t *module)
{
    module->fence_nb = play_old_node;
}

RANK_SCENARIO(exchange_once)
{
    exchange();
}

Test(later_fence, names_a_node_of_release_0_1)
{
    struct command *run =
        cluster_run(&(struct cluster){.nodes = 2,
                                      .jobs = {{.ranks = 4, .scenario = exchange_once}},
                                      .edit_module = have_old_node});

    check_success_at(HERE, run);
    CHECK_CONTAINS(run->err, "another node of this job runs uvpmix 0.1");
}

RANK_SCENARIO(fence_two_jobs)
{
    const pmix_proc_t both[] = {{"job0", PMIX_RANK_WILDCARD}, {"job1", PMIX_RANK_WILDCARD}};

    put_string("ballast", ballast_of(me.rank));
    exchange(); /* which the other job's nodes do not see */
    CHECK_OK(PMIx_Connect(both, 2, NULL, 0));
    for (int round = 0; round < 3; round++) {
        commit_string(textf("key%d", round), me.nspace);
        CHECK_OK(PMIx_Fence(both, 2, INFOS(FLAG(PMIX_COLLECT_DATA))));
        for (pmix_rank_t i = 0; i < 8; i++) {
            const pmix_proc_t *proc = proc_of(both[i / 4].nspace, i % 4);

            CHECK_STR(at_hand(proc, textf("key%d", round)), proc->nspace);
            CHECK_STR(at_hand(proc, "ballast"), ballast_of(proc->rank));
        }
    }
    CHECK_OK(PMIx_Disconnect(both, 2, NULL, 0));
}

Test(later_fence, serves_jobs_that_are_connected_later)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {
                                {.ranks = 4,
                                 .scenario = fence_two_jobs,
                                 .nodes = 2,
                                 .only_where_it_runs = true},
                                {.ranks = 4,
                                 .scenario = fence_two_jobs,
                                 .first_node = 1,
                                 .nodes = 2,
                                 .only_where_it_runs = true},
                            });
}

/* A random mix of all that can come between two fences. Every rank draws the same numbers, and so
 * knows what each has put. */
enum {
    NODES = 3,
    RANKS = 6,
    KEYS = 6,
    STEPS = 200,
};

static uint32_t dice;
static struct {
    int shown; /* the number that other nodes see, or 0 */
    bool is_global;
} model[RANKS][KEYS];

static uint32_t draw(uint32_t choices)
{
    return next_random(&dice) % choices;
}

static void put_at_random(pmix_rank_t rank, int number)
{
    static const pmix_scope_t scopes[] = {PMIX_GLOBAL, PMIX_GLOBAL, PMIX_REMOTE, PMIX_LOCAL};
    pmix_scope_t scope = scopes[draw(4)];
    uint32_t key = draw(KEYS);

    if (scope != PMIX_LOCAL)
        model[rank][key].shown = number;
    else if (model[rank][key].is_global)
        model[rank][key].shown = 0;
    model[rank][key].is_global = scope == PMIX_GLOBAL;
    if (rank != me.rank)
        return;

    pmix_value_t value = {PMIX_STRING, .data.string = (char *)textf("%d", number)};
    CHECK_OK(PMIx_Put(scope, textf("key%u", key), &value));
    CHECK_OK(PMIx_Commit());
}

static void fetch_at_random(void)
{
    pmix_rank_t reader = draw(RANKS);
    pmix_rank_t owner = draw(RANKS);
    pmix_value_t *value;

    if (reader != me.rank)
        return;
    CHECK_OK(PMIx_Get(peer(owner), "anchor", INFOS(FLAG(PMIX_GET_REFRESH_CACHE)), &value));
    PMIx_Value_free(value, 1);
}

static void check_against_model(pmix_rank_t rank)
{
    for (int key = 0; key < KEYS; key++) {
        const char *text = at_hand(peer(rank), textf("key%d", key));
        long found = 0;

        if (text)
            found = strtol(text, NULL, 10);
        CHECK_EQ(found, model[rank][key].shown);
    }
    CHECK_STR(at_hand(peer(rank), "anchor"), "here");
}

static void fence_at_random(void)
{
    static const unsigned sets[] = {077, 077, 077, 017, 074, 025}; /* a bit for each rank */
    unsigned set = sets[draw(sizeof sets / sizeof *sets)];
    int idle_node = (int)draw(4 * NODES); /* if there is such a node, it does not collect */
    bool collects = idle_node != this_node;
    int seconds = 500 * (draw(4) == 0);
    pmix_proc_t members[RANKS];
    size_t count = 0;

    if (!(set & 1U << me.rank))
        return;
    for (pmix_rank_t rank = 0; rank < RANKS; rank++) {
        if (set & 1U << rank)
            members[count++] = *peer(rank);
    }
    CHECK_OK(PMIx_Fence(members, count,
                        INFOS(INFO(PMIX_COLLECT_DATA, PMIX_BOOL, flag, collects),
                              INT_INFO(PMIX_TIMEOUT, seconds))));
    for (size_t i = 0; collects && i < count; i++) {
        int node = node_of(&cluster.jobs[0], members[i].rank);

        if (node != this_node && node != idle_node)
            check_against_model(members[i].rank);
    }
}

RANK_SCENARIO(mix_everything)
{
    dice = (uint32_t)cluster.parameter;
    commit_string("anchor", "here");
    barrier();
    for (int step = 1; step <= STEPS; step++) {
        put_at_random(draw(RANKS), 3 * step);
        put_at_random(draw(RANKS), 3 * step + 1);
        fetch_at_random();
        put_at_random(draw(RANKS), 3 * step + 2);
        fence_at_random();
        barrier();
    }
}

Test(later_fence, agrees_with_a_model_whatever_has_come_between)
{
    for (long seed = 1; seed <= 3; seed++)
        RUN_CLUSTER(.nodes = NODES, .jobs = {{.ranks = RANKS, .scenario = mix_everything}},
                    .parameter = seed, .blobs = BLOBS_OWN_FIRST);
}
