/* Input at the limits works, and input past them is refused under a cap on memory and CPU time. The
 * limits of PMI, job maps, cpusets and the chapters are tested with those. */
#include "../../lib/base/limits.h"

#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/raw.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SIZE(ranks) INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, ranks)

enum {
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1
};

/* Children inherit it. CPU time, unlike the clock's, does not depend on the machine's load. */
static void cap(rlim_t mebibytes)
{
    CHECK(setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}) == 0);
    CHECK(SANITIZED ||
          setrlimit(RLIMIT_DATA, &(struct rlimit){mebibytes << 20, mebibytes << 20}) == 0);
}

static void serve_one(scenario_fn *client)
{
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)&mock_module, NULL, 0));
    CHECK_OK(mock_register("job0"));
    await_client(start_client(proc_of("job0", 0), client));
    CHECK_OK(PMIx_server_finalize());
}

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

SCENARIO(refuse_calls)
{
    cap(64);
    serve_one(call_with_too_much);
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
    cap(64);
    serve_one(send_too_much);
}

Test(limits, a_frame_past_them_is_refused)
{
    RUN_OK("%s", scenario_command(refuse_frames));
}

RANK_SCENARIO(look_at_the_largest_job)
{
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

    cap(192); /* registering takes four bytes for each rank, for a moment */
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

static void on_news(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                    size_t count, pmix_info_t results[], size_t result_count,
                    pmix_event_notification_cbfunc_fn_t done, void *context)
{
    (void)id, (void)code, (void)source, (void)info, (void)count, (void)results, (void)result_count;
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

RANK_SCENARIO(ignore_events)
{
    size_t size = 1 << 20;
    pmix_info_t bulk = {"bulk", .value = {PMIX_BYTE_OBJECT, .data.bo = {zeros(size), size}}};

    if (me.rank == 0) {
        CHECK(PMIx_Register_event_handler(&(pmix_status_t){NEWS}, 1, NULL, 0, on_news, NULL,
                                          NULL) >= 0);
        CHECK_OK(PMIx_Commit()); /* so the server knows of the handler */
        mark("listening");
        await_mark("sent");
        CHECK_STATUS(PMIx_Commit(), PMIX_ERR_LOST_CONNECTION);
        return;
    }
    pid_t deaf = await_mark("listening");
    kill(deaf, SIGSTOP);
    for (size_t sent = 0; sent < 2 * LIMIT_QUEUED_BYTES; sent += size) {
        struct outcome told = {0};

        CHECK_OK(PMIx_Notify_event(NEWS, &me, PMIX_RANGE_LOCAL, &bulk, 1, outcome_op, &told));
        CHECK_OK(outcome_await(&told));
    }
    mark("sent");
    kill(deaf, SIGCONT);
    CHECK_OK(PMIx_Fence(&me, 1, NULL, 0));
}

static void cap_above_the_queue(void)
{
    cap(3 * LIMIT_QUEUED_BYTES >> 20);
}

Test(limits, a_peer_that_never_reads_its_events_is_dropped_alone)
{
    CHECK_CONTAINS(RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = ignore_events}},
                               .after_init = cap_above_the_queue)
                       ->err,
                   "it does not read what is sent to it");
}

/* Each reply brings a new segment, which stays open in the server until it is sent. */
SCENARIO(pin_segments)
{
    static char commit[100000] = "\x04\x02\x00\xc0\xc3\x01\x03\xa2k\0\xc6\x00\x01\x00\x00";
    int fd = greet(), most = 0;

    while (send_frame(fd, commit, sizeof commit) && send_frame(fd, BYTES(GET_AT_ONCE))) {
        int open = count_descriptors(getppid());

        most = open > most ? open : most;
        CHECK(most < LIMIT_QUEUED_SEGMENTS + 32);
    }
    CHECK(most > LIMIT_QUEUED_SEGMENTS / 2);
}

SCENARIO(serve_a_hoarder)
{
    serve_one(pin_segments);
}

Test(limits, a_peer_that_never_reads_cannot_use_up_the_servers_descriptors)
{
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(serve_a_hoarder))->err, "it does not read");
}

/* To the server, a process that is killed is a connection that ends after some byte. */
SCENARIO(die_after_each_byte)
{
    static const struct {
        const char *body;
        uint32_t size;
    } life[] = {
        {BYTES(HELLO)}, {BYTES(COMMIT)}, {BYTES(COLLECT)}, {BYTES(GET_AT_ONCE)}, {BYTES(FINALIZE)}};
    char bytes[256], *end = bytes;
    int descriptors = count_descriptors(getppid());

    for (size_t i = 0; i < sizeof life / sizeof *life; i++)
        end = mempcpy(mempcpy(end, &life[i].size, 4), life[i].body, life[i].size);
    for (size_t cut = 0; bytes + cut <= end; cut++) {
        int fd = dial();

        CHECK(send_bytes(fd, bytes, cut));
        close(fd);
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        exchange();
        CHECK_STR(get_string(peer(1), "word"), "far");
        CHECK_OK(PMIx_Finalize(NULL, 0));
    }
    EVENTUALLY(count_descriptors(getppid()) <= descriptors);
}

SCENARIO(serve_the_dying)
{
    serve_one(die_after_each_byte);
}

Test(limits, a_client_that_dies_after_any_byte_leaves_nothing_behind)
{
    RUN_OK("%s", scenario_command(serve_the_dying));
}
