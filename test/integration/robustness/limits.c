/* Input at the limits works, and input past them is refused under a cap on memory and CPU time. The
 * limits of PMI, output and clean-up are tested with those; see also limits_tools.c, deadlines.c
 * and bad_peers.c. */
#include "../../lib/base/limits.h"

#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/raw.h"

#include <assert.h>
#include <hwloc.h>
#include <pmix_tool.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE(ranks) INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, ranks)

/* They take no memory. */
static char *zeros(size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(bytes != MAP_FAILED);
    return bytes;
}

RANK_SCENARIO(send_the_largest_value)
{
    size_t size = SANITIZED ? LIMIT_VALUE_BYTES / 16 : LIMIT_VALUE_BYTES;
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {calloc(1, size), size}}, *got;

    value.data.bo.bytes[size - 1] = 'z';
    if (me.rank == 0)
        CHECK_OK(PMIx_Put(PMIX_GLOBAL, "bulk", &value));
    exchange();
    if (me.rank == 1) {
        CHECK_OK(PMIx_Get(peer(0), "bulk", NULL, 0, &got));
        CHECK_EQ(PMIx_Value_compare(got, &value), PMIX_EQUAL);
        PMIx_Value_free(got, 1);
    }
    PMIx_Value_destruct(&value);
}

Test(limits, the_largest_value_reaches_another_node)
{
    patience *= 3;
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = send_the_largest_value}});
}

static pmix_value_t nested(int depth)
{
    pmix_value_t value = {PMIX_STRING, .data.string = "core"};

    while (depth-- > 0) {
        pmix_info_t *info = keep(malloc(sizeof *info));
        pmix_data_array_t *array = keep(malloc(sizeof *array));

        *info = (pmix_info_t){"layer", .value = value};
        *array = (pmix_data_array_t){PMIX_INFO, 1, info};
        value = (pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array};
    }
    return value;
}

RANK_SCENARIO(send_the_deepest_value)
{
    pmix_info_t deepest = {"onion", .value = nested(LIMIT_NESTING)};
    pmix_value_t *got;

    CHECK_OK(PMIx_Put(PMIX_GLOBAL, "onion", &deepest.value));
    exchange();
    CHECK_OK(PMIx_Get(peer(1 - me.rank), "onion", NULL, 0, &got));
    CHECK_EQ(PMIx_Value_compare(got, &deepest.value), PMIX_EQUAL);
    PMIx_Value_free(got, 1);
    CHECK_OK(PMIx_Publish(&deepest, 1));
}

Test(limits, the_deepest_value_reaches_another_node_and_the_host)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = send_the_deepest_value}});
}

RANK_SCENARIO(call_with_too_much)
{
    size_t size = LIMIT_VALUE_BYTES + 1;
    pmix_info_t past[] = {
        {"bulk", .value = {PMIX_BYTE_OBJECT, .data.bo = {zeros(size), size}}},
        {"onion", .value = nested(LIMIT_NESTING + 1)},
        {"loop", .value = nested(1)},
    };
    pmix_info_t *innermost = past[2].value.data.darray->array;

    innermost->value = past[2].value;
    for (size_t i = 0; i < sizeof past / sizeof *past; i++) {
        CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, past[i].key, &past[i].value), PMIX_ERR_OUT_OF_RESOURCE);
        CHECK_STATUS(PMIx_Publish(&past[i], 1), PMIX_ERR_OUT_OF_RESOURCE);
    }

    pmix_query_t *queries = keep(calloc(LIMIT_QUERY_KEYS + 1, sizeof *queries));
    char **keys = keep(calloc(LIMIT_QUERY_KEYS + 2, sizeof *keys));
    pmix_info_t *results;
    for (int i = 0; i <= LIMIT_QUERY_KEYS; i++) {
        keys[i] = "question";
        queries[i].keys = &keys[LIMIT_QUERY_KEYS];
    }
    CHECK_STATUS(PMIx_Query_info(queries, LIMIT_QUERY_KEYS + 1, &results, &size),
                 PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_STATUS(PMIx_Query_info(&(pmix_query_t){.keys = keys}, 1, &results, &size),
                 PMIX_ERR_OUT_OF_RESOURCE);
    exchange();
}

static pmix_status_t watch_beats(pmix_info_t extra)
{
    return PMIx_Process_monitor(
        &(pmix_info_t)FLAG(PMIX_MONITOR_HEARTBEAT), 1,
        INFOS(INFO(PMIX_MONITOR_HEARTBEAT_TIME, PMIX_UINT32, uint32, 600), extra), NULL, NULL);
}

RANK_SCENARIO(register_too_much)
{
    static pmix_status_t codes[LIMIT_EVENT_CODES + 1];
    pmix_info_t bulk = {"bulk", .value = {PMIX_BYTE_OBJECT, .data.bo = {zeros(LIMIT_MONITOR_BYTES),
                                                                        LIMIT_MONITOR_BYTES}}};

    for (int i = 0; i <= LIMIT_EVENT_CODES; i++)
        codes[i] = i + 1;
    CHECK(PMIx_Register_event_handler(codes, LIMIT_EVENT_CODES, NULL, 0, pass_over_event, NULL,
                                      NULL) >= 0);
    CHECK_STATUS(PMIx_Register_event_handler(codes + LIMIT_EVENT_CODES, 1, NULL, 0, pass_over_event,
                                             NULL, NULL),
                 PMIX_ERR_OUT_OF_RESOURCE);
    for (int i = 0; i <= LIMIT_IOF_PULLS; i++) {
        pmix_status_t status =
            PMIx_IOF_pull(&me, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, pass_over_output, NULL, NULL);

        CHECK(i < LIMIT_IOF_PULLS ? status >= 0 : status == PMIX_ERR_OUT_OF_RESOURCE);
    }
    CHECK_STATUS(watch_beats(bulk), PMIX_ERR_OUT_OF_RESOURCE);
    for (int i = 0; i <= LIMIT_MONITORS; i++)
        CHECK_STATUS(watch_beats((pmix_info_t)FLAG("small")),
                     i < LIMIT_MONITORS ? PMIX_SUCCESS : PMIX_ERR_OUT_OF_RESOURCE);
    exchange();
}

/* The cache forgets, and the answers stay right. */
RANK_SCENARIO(overflow_the_caches)
{
    for (int i = 0; i < 2 * (LIMIT_CACHED_JOBS + 8); i++) {
        char *name = textf("other%d", i % (LIMIT_CACHED_JOBS + 8));

        CHECK_STR(get_string(proc_of(name, 1), "word"), "far");
    }
}

RANK_SCENARIO(send_two_large_values)
{
    size_t size = LIMIT_REQUEST_BYTES / 2;
    pmix_info_t half = {"half", .value = {PMIX_BYTE_OBJECT, .data.bo = {zeros(size), size}}};

    CHECK_STATUS(PMIx_Publish(INFOS(half, half)), PMIX_ERR_OUT_OF_RESOURCE);
    exchange();
}

RANK_SCENARIO(name_too_many_cpus)
{
    pmix_cpuset_t cpuset = {0};
    pmix_info_t info = {"cpus", .value = {PMIX_PROC_CPUSET, .data.cpuset = &cpuset}};
    pmix_locality_t locality;

    CHECK_STATUS(PMIx_Parse_cpuset_string(textf("hwloc:%d", LIMIT_CPUS), &cpuset),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(
        PMIx_Get_relative_locality("hwloc:HT0", textf("hwloc:HT%d", LIMIT_CPUS), &locality),
        PMIX_ERR_BAD_PARAM);
    CHECK_OK(
        PMIx_Get_relative_locality("hwloc:HT0", textf("hwloc:HT%d", LIMIT_CPUS - 1), &locality));
    CHECK_OK(PMIx_Parse_cpuset_string(textf("hwloc:%d", LIMIT_CPUS - 1), &cpuset));

    CHECK(hwloc_bitmap_set(cpuset.bitmap, 8 * LIMIT_BITMAP_BYTES - 1) == 0);
    CHECK_OK(PMIx_Publish(&info, 1));
    CHECK(hwloc_bitmap_set(cpuset.bitmap, 8 * LIMIT_BITMAP_BYTES) == 0);
    CHECK_STATUS(PMIx_Put(PMIX_GLOBAL, info.key, &info.value), PMIX_ERR_OUT_OF_RESOURCE);
    PMIx_Cpuset_destruct(&cpuset);
}

SCENARIO(refuse_calls)
{
    cap_memory_and_time(3 * LIMIT_REQUEST_BYTES >> 20);
    serve_one_client(send_two_large_values);
    cap_memory_and_time(64);
    serve_one_client(call_with_too_much);
    serve_one_client(register_too_much);
    serve_one_client(overflow_the_caches);
    serve_one_client(name_too_many_cpus);
}

Test(limits, a_call_past_them_is_refused)
{
    RUN_OK("%s", scenario_command(refuse_calls));
}

enum {
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1,
    LARGE_EVENT = 1 << 20,
};

static void raise_event(pmix_data_range_t range, int number, size_t size)
{
    pmix_info_t bulk = {"bulk", .value = {PMIX_BYTE_OBJECT, .data.bo = {zeros(size), size}}};

    CHECK_OK(
        PMIx_Notify_event(NEWS, NULL, range, INFOS(INT_INFO("number", number), bulk), NULL, NULL));
}

/* Twice as many as are kept. They count down to 0. */
static void raise_too_many(pmix_data_range_t range, size_t size)
{
    size_t fit = size < LARGE_EVENT ? LIMIT_CACHED_EVENTS : LIMIT_CACHED_EVENT_BYTES / size;

    for (int number = 2 * (int)fit; number > 0; number--)
        raise_event(range, number, size);
    raise_event(range, -1, LIMIT_CACHED_EVENT_BYTES + 1);
    raise_event(range, 0, size);
}

static atomic_int next_event;

static void count_down(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                       size_t count, pmix_info_t results[], size_t result_count,
                       pmix_event_notification_cbfunc_fn_t done, void *context)
{
    CHECK_EQ(find_info(info, count, "number")->data.integer, next_event--);
    pass_over_event(id, code, source, info, count, results, result_count, done, context);
}

/* The job's data gives the events' size, and says whether the host has raised them. */
RANK_SCENARIO(listen_late)
{
    size_t size = (size_t)get_number(peer(PMIX_RANK_WILDCARD), "size");

    if (get_number(peer(PMIX_RANK_WILDCARD), "own"))
        raise_too_many(PMIX_RANGE_PROC_LOCAL, size);
    /* Each takes a little more than its bulk. */
    next_event =
        size < LARGE_EVENT ? LIMIT_CACHED_EVENTS - 1 : (int)(LIMIT_CACHED_EVENT_BYTES / size) - 2;
    CHECK(PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1, NULL, 0, count_down, NULL, NULL) >=
          0);
    EVENTUALLY(next_event < 0);
}

SCENARIO(keep_events)
{
    const pmix_proc_t *rank = proc_of("job0", 0);

    cap_memory_and_time(8 * LIMIT_CACHED_EVENT_BYTES >> 20);
    for (int round = 0; round < 4; round++) {
        int own = round / 2, size = round % 2 ? LARGE_EVENT : 1;

        CHECK_OK(PMIx_server_init(NULL, NULL, 0));
        CHECK_OK(PMIx_server_register_nspace(
            rank->nspace, 1, INFOS(INT_INFO("own", own), INT_INFO("size", size)), NULL, NULL));
        CHECK_OK(PMIx_server_register_client(rank, getuid(), getgid(), NULL, NULL, NULL));
        if (!own)
            raise_too_many(PMIX_RANGE_LOCAL, (size_t)size);
        await_client(start_client(rank, listen_late));
        CHECK_OK(PMIx_server_finalize());
    }
}

Test(limits, a_server_and_a_rank_keep_only_the_newest_events)
{
    RUN_OK("%s", scenario_command(keep_events));
}

static void log_topic(const char *text, int topic)
{
    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDOUT, text)),
                      INFOS(FLAG(PMIX_LOG_AGG), TEXT_INFO(PMIX_LOG_KEY, "help"),
                            TEXT_INFO(PMIX_LOG_VAL, textf("%d", topic)))));
}

RANK_SCENARIO(log_many_topics)
{
    for (int i = 0; i <= LIMIT_LOG_TOPICS; i++) {
        log_topic("first\n", i);
        log_topic("repeated\n", i);
    }
    for (int i = 0; i <= LIMIT_LOG_TOPICS; i++)
        log_topic("forgotten\n", i);
}

/* The mock host has a rank 1 for any job that the server asks it about. */
static bool counts_as_ended(int job)
{
    pmix_value_t *value = NULL;
    pmix_status_t status = PMIx_Get(proc_of(textf("ended%d", job), 1), "word",
                                    INFOS(INT_INFO(PMIX_TIMEOUT, 0)), &value);

    PMIx_Value_free(value, 1);
    CHECK(status == PMIX_SUCCESS || status == PMIX_ERR_NOT_FOUND);
    return status == PMIX_ERR_NOT_FOUND;
}

SCENARIO(forget_the_past)
{
    int job = 0;

    cap_memory_and_time(64);
    serve_one_client(log_many_topics);
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    for (int i = 0; i <= LIMIT_ENDED_JOBS; i++) {
        const char *name = proc_of(textf("ended%d", i), 0)->nspace;

        CHECK_OK(PMIx_server_register_nspace(name, 1, INFOS(SIZE(2)), NULL, NULL));
        PMIx_server_deregister_nspace(name, NULL, NULL);
    }
    CHECK(counts_as_ended(LIMIT_ENDED_JOBS));
    while (counts_as_ended(job))
        job++;
    CHECK(job < LIMIT_ENDED_JOBS);
    CHECK_OK(PMIx_server_finalize());
}

Test(limits, a_server_forgets_topics_and_ended_jobs)
{
    const char *out = RUN_OK("%s", scenario_command(forget_the_past))->out;

    CHECK_EQ(occurrences(out, "first"), LIMIT_LOG_TOPICS + 1);
    CHECK_EQ(occurrences(out, "repeated"), 0);
    CHECK(occurrences(out, "forgotten") > 0);
}

static void expect_no_room(int fd, const char *request, size_t size)
{
    struct frame reply;

    ask(fd, request, size, BYTES("\x08\x04\xe3"), &reply);
    CHECK(holds(&reply, BYTES("past a limit")));
}

/* What the library's own client would never send. */
SCENARIO(send_too_much)
{
    static const char start[] = "\x08\x04\x00\xc0", layer[] = "\x01\xa2k\0\x00\x27\xc3\x18";
    size_t size = 8 << 20;
    char *request = keep(calloc(1, size)), *end = mempcpy(request, BYTES(start));
    int fd = greet();

    /* As infos, these few bytes would take more than LIMIT_PEER_BYTES. */
    memcpy(end, BYTES("\xce\x00\x70\x00\x00"));
    expect_no_room(fd, request, size);
    while (end + sizeof layer < request + size)
        end = mempcpy(end, BYTES(layer));
    expect_no_room(fd, request, size);

    CHECK(send_bytes(fd, &(uint32_t){LIMIT_REQUEST_BYTES + LIMIT_HELLO_BYTES + 1}, 4));
    await_close(fd);
    fd = dial();
    CHECK(send_bytes(fd, &(uint32_t){LIMIT_HELLO_BYTES + 1}, 4));
    await_close(fd);
    close(greet());
}

SCENARIO(dial_too_often)
{
    int oldest = dial(), second = dial();

    for (int i = 2; i <= LIMIT_UNAUTHENTICATED_PEERS; i++)
        dial();
    await_close(oldest);
    CHECK_EQ(poll(&(struct pollfd){second, POLLIN, 0}, 1, 0), 0);
    close(greet());
}

SCENARIO(refuse_frames)
{
    cap_memory_and_time(64);
    serve_one_client(dial_too_often);
    serve_one_client(send_too_much);
}

Test(limits, a_frame_past_them_is_refused)
{
    RUN_OK("%s", scenario_command(refuse_frames));
}

RANK_SCENARIO(look_at_the_largest_job)
{
    static_assert(LIMIT_RANKS > LIMIT_GROUP_MEMBERS, "the job is too large for a group");
    CHECK_STATUS(PMIx_Group_construct("all", peer(PMIX_RANK_WILDCARD), 1, NULL, 0, NULL, NULL),
                 PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_EQ(job_size(), LIMIT_RANKS);
    CHECK_STR(get_string(peer(LIMIT_RANKS - 1), PMIX_HOSTNAME), "far4095");
    CHECK_EQ(get_number(peer(LIMIT_RANKS - 1), PMIX_LOCAL_RANK), 4095);
    exchange();
    CHECK_STR(get_string(peer(1), "word"), "far");
}

/* Rank 0 is alone on this node. */
SCENARIO(register_the_largest_job)
{
    const pmix_proc_t *first = proc_of("largest", 0);
    char *nodes = keep(calloc(4097, 16)), *ranks = keep(calloc(4097, 32));
    char *nodes_end = stpcpy(nodes, "here"), *ranks_end = stpcpy(ranks, "0");

    cap_memory_and_time(192); /* registering takes four bytes for each rank, for a moment */
    for (unsigned node = 0; node < 4096; node++) {
        nodes_end += sprintf(nodes_end, ",far%u", node);
        ranks_end += sprintf(ranks_end, ";%u-%u", node ? node * 4096 : 1, node * 4096 + 4095);
    }
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module,
                              INFOS(TEXT_INFO(PMIX_HOSTNAME, "here"))));
    CHECK_STATUS(
        PMIx_server_register_nspace(first->nspace, 1, INFOS(SIZE(LIMIT_RANKS + 1)), NULL, NULL),
        PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_OK(PMIx_server_register_nspace(proc_of("full", 0)->nspace, LIMIT_LOCAL_RANKS, NULL, 0,
                                         NULL, NULL));
    CHECK_STATUS(
        PMIx_server_register_nspace(first->nspace, LIMIT_LOCAL_RANKS + 1, NULL, 0, NULL, NULL),
        PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_OK(PMIx_server_register_nspace(
        first->nspace, 1, INFOS(TEXT_INFO(PMIX_NODE_MAP, nodes), TEXT_INFO(PMIX_PROC_MAP, ranks)),
        NULL, NULL));
    CHECK_OK(PMIx_server_register_client(first, getuid(), getgid(), NULL, NULL, NULL));
    await_client(start_client(first, look_at_the_largest_job));
    CHECK_OK(PMIx_server_finalize());
}

Test(limits, the_largest_job_runs_in_little_memory)
{
    RUN_OK("%s", scenario_command(register_the_largest_job));
}

static pmix_status_t register_nodes(const char *nodes)
{
    return PMIx_server_register_nspace(proc_of("job", 0)->nspace, 0,
                                       INFOS(TEXT_INFO(PMIX_NODE_MAP, nodes)), NULL, NULL);
}

SCENARIO(name_too_many_nodes)
{
    const char *longest = textf("%0*d", LIMIT_NODE_NAME, 0);
    char *list = keep(malloc(2 * LIMIT_NODES + 2));
    pmix_data_array_t node = {PMIX_INFO, 1,
                              &(pmix_info_t)TEXT_INFO(PMIX_HOSTNAME, textf("n%s", longest))};

    cap_memory_and_time(64);
    for (size_t i = 0; i <= LIMIT_NODES; i++)
        memcpy(list + 2 * i, i < LIMIT_NODES ? "n," : "n", 2);

    const char *const past[] = {
        list,
        textf("pmix[n[1:0-%u]]", LIMIT_NODES),
        textf("n%s", longest),
        textf("pmix[%s[1:0-9]]", longest),
        textf("pmix[%s[%d:1-%u]]", longest, LIMIT_NODE_NAME, LIMIT_NODES),
        textf("pmix[n[%d:0-%u]]", LIMIT_NODE_NAME - 1, LIMIT_NODES),
    };
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    for (size_t i = 0; i < sizeof past / sizeof *past; i++)
        CHECK_STATUS(register_nodes(past[i]), PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_STATUS(PMIx_server_register_nspace(
                     proc_of("job", 0)->nspace, 0,
                     INFOS(INFO(PMIX_NODE_INFO_ARRAY, PMIX_DATA_ARRAY, darray, &node)), NULL, NULL),
                 PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_OK(register_nodes(longest));
    CHECK_OK(PMIx_server_finalize());
}

Test(limits, a_node_map_past_them_is_refused)
{
    RUN_OK("%s", scenario_command(name_too_many_nodes));
}

enum {
    CROWD = SANITIZED ? LIMIT_UNAUTHENTICATED_PEERS + 16 : 4096
};

static _Noreturn void join_crowd(int rank)
{
    setenv("PMIX_RANK", textf("%d", rank), 1);
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    put_string("word", textf("%d", rank));
    exchange();
    CHECK_EQ(atoi(get_string(peer(CROWD - 1 - me.rank), "word")), CROWD - 1 - rank);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    _exit(EXIT_SUCCESS);
}

SCENARIO(become_a_crowd)
{
    static pid_t ranks[CROWD];

    for (int rank = 0; rank < CROWD; rank++) {
        ranks[rank] = fork();
        CHECK(ranks[rank] >= 0);
        if (ranks[rank] == 0)
            join_crowd(rank);
    }
    for (int rank = 0; rank < CROWD; rank++)
        await_client(ranks[rank]);
}

static pmix_status_t admit_all_at_once(const pmix_proc_t *proc, void *object, pmix_info_t info[],
                                       size_t ninfo, pmix_op_cbfunc_t done, void *context)
{
    static void *waiting[CROWD];
    static int count;

    (void)proc, (void)object, (void)info, (void)ninfo;
    waiting[count++] = context;
    for (int i = 0; count == CROWD && i < count; i++)
        done(PMIX_SUCCESS, waiting[i]);
    return PMIX_SUCCESS;
}

SCENARIO(serve_a_crowd)
{
    pmix_server_module_t module = {.client_connected2 = admit_all_at_once};
    const pmix_proc_t *first = proc_of("crowd", 0);

    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    CHECK_OK(PMIx_server_register_nspace(first->nspace, CROWD, INFOS(SIZE(CROWD)), NULL, NULL));
    for (pmix_rank_t rank = 0; rank < CROWD; rank++)
        CHECK_OK(PMIx_server_register_client(proc_of("crowd", rank), getuid(), getgid(), NULL, NULL,
                                             NULL));
    await_client(start_client(first, become_a_crowd));
    CHECK_OK(PMIx_server_finalize());
}

Test(limits, thousands_of_clients_wait_for_a_slow_host_and_exchange_data)
{
    if (RUN("ulimit -n %d -u %d", 2 * CROWD, 2 * CROWD)->status != 0)
        cr_skip_test("needs %d descriptors and processes", 2 * CROWD);
    patience *= 3;
    RUN_OK("ulimit -n %d; %s", 2 * CROWD, scenario_command(serve_a_crowd));
}
