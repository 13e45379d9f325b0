/* Input at the limits works, and input past them is refused under a cap on memory and CPU time. The
 * limits of PMI, job maps, cpusets and the chapters are tested with those. */
#include "../../lib/base/limits.h"

#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/raw.h"

#include <pmix_tool.h>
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
    CHECK_STATUS(PMIx_Process_monitor(
                     &(pmix_info_t)FLAG(PMIX_MONITOR_HEARTBEAT), 1,
                     INFOS(INFO(PMIX_MONITOR_HEARTBEAT_TIME, PMIX_UINT32, uint32, 600), bulk), NULL,
                     NULL),
                 PMIX_ERR_OUT_OF_RESOURCE);
    exchange();
}

/* The caches forget, and the answers stay right. */
RANK_SCENARIO(overflow_the_caches)
{
    for (int i = 0; i < 2 * (LIMIT_CACHED_JOBS + LIMIT_CACHED_ANSWERS); i++) {
        char *name = textf("other%d", i % (LIMIT_CACHED_JOBS + LIMIT_CACHED_ANSWERS));
        pmix_info_t *results;
        size_t count;

        CHECK_STR(get_string(proc_of(name, 1), "word"), "far");
        CHECK_OK(
            PMIx_Query_info(&(pmix_query_t){.keys = (char *[]){name, NULL}}, 1, &results, &count));
        CHECK_STR(find_info(results, count, name)->data.string, "answer");
        PMIx_Info_free(results, count);
    }
}

RANK_SCENARIO(send_two_large_values)
{
    size_t size = LIMIT_REQUEST_BYTES / 2;
    pmix_info_t half = {"half", .value = {PMIX_BYTE_OBJECT, .data.bo = {zeros(size), size}}};

    CHECK_STATUS(PMIx_Publish(INFOS(half, half)), PMIX_ERR_OUT_OF_RESOURCE);
    exchange();
}

SCENARIO(refuse_calls)
{
    cap_memory_and_time(3 * LIMIT_REQUEST_BYTES >> 20);
    serve_one_client(send_two_large_values);
    cap_memory_and_time(64);
    serve_one_client(call_with_too_much);
    serve_one_client(register_too_much);
    serve_one_client(overflow_the_caches);
}

Test(limits, a_call_past_them_is_refused)
{
    RUN_OK("%s", scenario_command(refuse_calls));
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

SCENARIO(refuse_frames)
{
    cap_memory_and_time(64);
    serve_one_client(send_too_much);
}

Test(limits, a_frame_past_them_is_refused)
{
    RUN_OK("%s", scenario_command(refuse_frames));
}

RANK_SCENARIO(look_at_the_largest_job)
{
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
    CHECK_STATUS(PMIx_server_register_nspace(first->nspace, LIMIT_CLIENTS + 1, NULL, 0, NULL, NULL),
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

enum {
    CROWD = SANITIZED ? LIMIT_STRANGERS + 16 : 4096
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
