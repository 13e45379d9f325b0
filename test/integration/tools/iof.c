/* Forwarding input and output, under a host of the test's own and under pmixrun. */
#include "../../lib/base/limits.h"

#include "support/outcome.h"
#include "support/tools.h"

#include <signal.h>
#include <stdatomic.h>

#define OUT PMIX_FWD_STDOUT_CHANNEL
#define ERR PMIX_FWD_STDERR_CHANNEL

TestSuite(iof, .init = confine_search);

static atomic_int pulls, ends, last_channel;
static atomic_size_t total;
static const char *_Atomic seen = "";

static void collect(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                    pmix_byte_object_t *payload, pmix_info_t info[], size_t count)
{
    (void)id, (void)source;
    if (payload->size && total < 4096)
        seen = textf("%s%.*s|", seen, (int)payload->size, payload->bytes);
    total += payload->size;
    ends += find_info(info, count, PMIX_IOF_COMPLETE) != NULL;
    last_channel = channel;
}

static pmix_status_t grant(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                           size_t count, pmix_iof_channel_t channels, pmix_op_cbfunc_t done,
                           void *data)
{
    (void)channels, (void)done, (void)data;
    if (nprocs && strcmp(procs->nspace, "private") == 0)
        return PMIX_ERR_NO_PERMISSIONS;
    pulls += find_info(info, count, PMIX_IOF_STOP) ? -1 : 1;
    return PMIX_OPERATION_SUCCEEDED;
}

/* NULL ends the stream. */
static void deliver(const char *job, pmix_rank_t rank, pmix_iof_channel_t channel, const char *text)
{
    CHECK_OK(PMIx_server_IOF_deliver(proc_of(job, rank), channel,
                                     &(pmix_byte_object_t){(char *)text, text ? strlen(text) : 0},
                                     &(pmix_info_t)FLAG(PMIX_IOF_COMPLETE), !text, NULL, NULL));
}

static size_t pull(const char *job, pmix_info_t *info, size_t count)
{
    pmix_status_t id = PMIx_IOF_pull(proc_of(job, PMIX_RANK_WILDCARD), 1, info, count, OUT | ERR,
                                     collect, NULL, NULL);

    CHECK(id >= 0);
    return (size_t)id;
}

/* What two ranks' interleaved pieces come to. A bar follows each call of the handler. */
static const char *shown_with(pmix_info_t *info, size_t count)
{
    size_t id = pull("a/b", info, count);

    deliver("a/b", 0, OUT, "o");
    deliver("a/b", 1, ERR, "<e>\n");
    deliver("a/b", 0, OUT, "ne\ntw");
    CHECK_OK(PMIx_IOF_deregister(id, NULL, 0, NULL, NULL));
    EVENTUALLY(pulls == 0);
    total = 0;
    return atomic_exchange(&seen, "");
}

static void start_host(void)
{
    CHECK_OK(PMIx_server_init(&(pmix_server_module_t){.iof_pull = grant}, NULL, 0));
}

SCENARIO(format)
{
    start_host();
    CHECK_STR(shown_with(NULL, 0), "o|<e>\n|ne\ntw|");
    CHECK_STR(shown_with(INFOS(FLAG(PMIX_IOF_TAG_OUTPUT))),
              "[a/b,1]<stderr>: <e>\n|[a/b,0]<stdout>: one\n|[a/b,0]<stdout>: tw|");
    CHECK_CONTAINS(shown_with(INFOS(FLAG(PMIX_IOF_TAG_FULLNAME_OUTPUT))), "[a/b,0]<stdout>: one");
    CHECK_STR(shown_with(INFOS(FLAG(PMIX_IOF_RANK_OUTPUT), FLAG(PMIX_IOF_OUTPUT_RAW))),
              "[0] o|[1] <e>\n|ne\n[0] tw|");
    CHECK_CONTAINS(shown_with(INFOS(FLAG(PMIX_IOF_XML_OUTPUT))),
                   "<stderr nspace=\"a/b\" rank=\"1\">&#60;e&#62;&#10;</stderr>\n|");
    CHECK_EQ(occurrences(shown_with(INFOS(FLAG(PMIX_IOF_TIMESTAMP_OUTPUT))), "[20"), 3);
    CHECK_STR(shown_with(INFOS(COUNT_INFO(PMIX_IOF_BUFFERING_SIZE, 5))), "one\ntw|<e>\n|");

    CHECK_STR(shown_with(
                  INFOS(TEXT_INFO(PMIX_IOF_OUTPUT_TO_DIRECTORY, "logs"), FLAG(PMIX_IOF_FILE_ONLY))),
              "");
    CHECK_STR(read_text("logs/a_b/rank.0/stdout"), "one\ntw");
    CHECK_STR(read_text("logs/a_b/rank.1/stderr"), "<e>\n");
    CHECK_CONTAINS(shown_with(INFOS(TEXT_INFO(PMIX_IOF_OUTPUT_TO_FILE, "run"))), "one");
    CHECK_STR(read_text("run.a_b.1.stderr"), "<e>\n");
    write_text("all-a_b.stdout", "an earlier run");
    shown_with(INFOS(TEXT_INFO(PMIX_IOF_OUTPUT_TO_FILE, "all-%n"), FLAG(PMIX_IOF_FILE_PATTERN),
                     FLAG(PMIX_IOF_MERGE_STDERR_STDOUT), FLAG(PMIX_IOF_LOCAL_OUTPUT)));
    CHECK_STR(read_text("all-a_b.stdout"), "<e>\none\ntw");
    shown_with(INFOS(TEXT_INFO(PMIX_IOF_OUTPUT_TO_FILE, "all-a_b.stdout/x")));

    pull("slow",
         INFOS(COUNT_INFO(PMIX_IOF_BUFFERING_SIZE, 99), COUNT_INFO(PMIX_IOF_BUFFERING_TIME, 1)));
    deliver("slow", 0, OUT, "a");
    EVENTUALLY(strcmp(seen, "a|") == 0);
    CHECK_STATUS(PMIx_IOF_pull(proc_of("private", 0), 1, NULL, 0, OUT, collect, NULL, NULL),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_IOF_pull(NULL, 0, NULL, 0, PMIX_FWD_STDIN_CHANNEL, collect, NULL, NULL),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_IOF_deregister(99, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(
        PMIx_IOF_push(proc_of("job", 0), 1, &(pmix_byte_object_t){"x", 1}, NULL, 0, NULL, NULL),
        PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_server_finalize());
}

Test(iof, formats_output_and_writes_files)
{
    struct command *run = RUN_OK("%s", scenario_command(format));

    CHECK_STR(run->out, "<e>\none\ntw");
    CHECK_EQ(occurrences(run->err, "uvpmix: cannot forward output to all-a_b.stdout/x"), 1);
}

static const char *kept_of(const char *job, pmix_info_t *info, size_t count)
{
    ends = 0;
    total = 0;
    CHECK_OK(PMIx_server_register_nspace(proc_of(job, 0)->nspace, 0, info, count, NULL, NULL));
    deliver(job, 0, OUT, "123");
    deliver(job, 0, OUT, "456");
    deliver(job, 0, OUT, NULL);
    pull(job, NULL, 0);
    EVENTUALLY(ends == 1);
    return atomic_exchange(&seen, "");
}

SCENARIO(cache)
{
    start_host();
    CHECK_STR(kept_of("whole", NULL, 0), "123|456|");
    CHECK_STR(kept_of("first", INFOS(COUNT_INFO(PMIX_IOF_CACHE_SIZE, 4))), "123|4|");
    CHECK_STR(
        kept_of("last", INFOS(COUNT_INFO(PMIX_IOF_CACHE_SIZE, 4), FLAG(PMIX_IOF_DROP_OLDEST))),
        "3|456|");
    CHECK_STR(kept_of("both", INFOS(COUNT_INFO(PMIX_IOF_CACHE_SIZE, 4), FLAG(PMIX_IOF_DROP_OLDEST),
                                    FLAG(PMIX_IOF_DROP_NEWEST))),
              "123|4|");
    CHECK_OK(PMIx_server_finalize());
}

Test(iof, keeps_a_bounded_amount_for_a_late_pull)
{
    RUN_OK("%s", scenario_command(cache));
}

/* That many bytes, with no newline. */
static void flood(const char *job, pmix_rank_t rank, size_t size, bool ends_with_them)
{
    static char block[LIMIT_IOF_CACHE_BYTES];

    for (size_t piece; size > 0; size -= piece) {
        piece = size < sizeof block ? size : sizeof block;
        CHECK_OK(PMIx_server_IOF_deliver(
            proc_of(job, rank), OUT, &(pmix_byte_object_t){block, piece},
            &(pmix_info_t)FLAG(PMIX_IOF_COMPLETE), ends_with_them && piece == size, NULL, NULL));
    }
}

/* Pulls, and ends the stream. Returns the bytes that came. */
static size_t pull_to_the_end(const char *job)
{
    total = 0;
    ends = 0;
    pull(job, NULL, 0);
    deliver(job, 0, ERR, NULL);
    EVENTUALLY(last_channel == ERR);
    last_channel = 0;
    return total;
}

static void ask_for_cache(const char *job, pmix_info_t directive)
{
    CHECK_OK(PMIx_server_register_nspace(proc_of(job, 0)->nspace, 0, &directive, 1, NULL, NULL));
}

SCENARIO(overflow_the_cache)
{
    int fit = LIMIT_IOF_SERVER_BYTES / LIMIT_IOF_CACHE_BYTES, jobs = SANITIZED ? fit + 4 : 4 * fit;

    cap_memory_and_time(2 * LIMIT_IOF_SERVER_BYTES >> 20);
    start_host();
    CHECK_STATUS(PMIx_server_IOF_deliver(proc_of("plain", 0), OUT,
                                         &(pmix_byte_object_t){"", LIMIT_VALUE_BYTES + 1}, NULL, 0,
                                         NULL, NULL),
                 PMIX_ERR_OUT_OF_RESOURCE);
    flood("plain", 0, (size_t)jobs * LIMIT_IOF_CACHE_BYTES, false);
    CHECK_EQ(pull_to_the_end("plain"), LIMIT_IOF_CACHE_BYTES);

    ask_for_cache("greedy", (pmix_info_t)COUNT_INFO(PMIX_IOF_CACHE_SIZE, UINT32_MAX));
    flood("greedy", 0, 2 * LIMIT_IOF_JOB_BYTES, false);
    CHECK_EQ(pull_to_the_end("greedy"), LIMIT_IOF_JOB_BYTES);

    /* The ends of streams are all kept, and the bytes that came with them are not. */
    ask_for_cache("wide", (pmix_info_t)FLAG(PMIX_IOF_DROP_OLDEST));
    for (int rank = 0; rank < jobs; rank++)
        flood("wide", (pmix_rank_t)rank, LIMIT_IOF_CACHE_BYTES, true);
    CHECK_EQ(pull_to_the_end("wide"), LIMIT_IOF_CACHE_BYTES);
    CHECK_EQ(ends, jobs + 1);

    ask_for_cache("another user's", (pmix_info_t)COUNT_INFO(PMIX_USERID, getuid() + 1));
    flood("another user's", 0, LIMIT_IOF_CACHE_BYTES, false);
    for (int job = 0; job < jobs; job++)
        flood(textf("%d", job), 0, LIMIT_IOF_CACHE_BYTES, false);
    CHECK_EQ(pull_to_the_end("another user's"), LIMIT_IOF_CACHE_BYTES);
    CHECK_EQ(pull_to_the_end(textf("%d", jobs - fit - 2)), 0);
    CHECK_EQ(pull_to_the_end(textf("%d", jobs - fit + 2)), LIMIT_IOF_CACHE_BYTES);
    CHECK_OK(PMIx_server_finalize());
}

Test(iof, drops_unpulled_output_past_the_limits)
{
    RUN_OK("%s", scenario_command(overflow_the_cache));
}

/* The handler hears of a second stream at once, and so of all that was given out before. */
static void expect_held_up_to(const char *job, size_t size, pmix_info_t directive)
{
    total = 0;
    ends = 0;
    pull(job, &directive, 1);
    flood(job, 0, size - 1, false);
    deliver(job, 1, OUT, NULL);
    EVENTUALLY(ends == 1);
    CHECK_EQ(total, 0);
    flood(job, 0, 1, false);
    EVENTUALLY(total == size);
}

SCENARIO(hold_too_much)
{
    cap_memory_and_time(2 * LIMIT_IOF_SERVER_BYTES >> 20);
    start_host();
    expect_held_up_to("line", LIMIT_IOF_LINE_BYTES,
                      (pmix_info_t)FLAG(PMIX_IOF_MERGE_STDERR_STDOUT));
    expect_held_up_to("buffer", LIMIT_IOF_JOB_BYTES,
                      (pmix_info_t)COUNT_INFO(PMIX_IOF_BUFFERING_SIZE, UINT32_MAX));
    CHECK_OK(PMIx_server_finalize());
}

Test(iof, gives_out_a_line_or_a_buffer_that_reaches_its_limit)
{
    RUN_OK("%s", scenario_command(hold_too_much));
}

static void on_registered(pmix_status_t status, size_t id, void *outcome)
{
    CHECK_EQ(id, 0);
    outcome_op(status, outcome);
}

static pmix_proc_t spawn_cat(void)
{
    pmix_proc_t cat = {.rank = 0};

    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_WAIT_FOR_CONNECTION))));
    CHECK_OK(PMIx_Spawn(INFOS(FLAG(PMIX_FWD_STDOUT), INFO(PMIX_FWD_STDIN, PMIX_PROC_RANK, rank, 0)),
                        &(pmix_app_t){.cmd = "cat", .maxprocs = 1}, 1, cat.nspace));
    return cat;
}

SCENARIO(push_by_hand)
{
    pmix_proc_t cat = spawn_cat();
    struct outcome pulled = {0}, pushed = {0}, closed = {0};

    CHECK_OK(PMIx_IOF_pull(&cat, 1, NULL, 0, OUT, collect, on_registered, &pulled));
    CHECK_OK(outcome_await(&pulled));
    CHECK_OK(
        PMIx_IOF_push(&cat, 1, &(pmix_byte_object_t){"ping", 4}, NULL, 0, outcome_op, &pushed));
    CHECK_OK(outcome_await(&pushed));
    CHECK_OK(PMIx_IOF_push(&cat, 1, NULL, INFOS(FLAG(PMIX_IOF_COMPLETE)), NULL, NULL));
    EVENTUALLY(ends == 1);
    CHECK_STR(seen, "ping|");
    CHECK_OK(PMIx_IOF_deregister(0, NULL, 0, outcome_op, &closed));
    CHECK_OK(outcome_await(&closed));
    CHECK_OK(PMIx_tool_finalize());
}

SCENARIO(push_own_input)
{
    pmix_proc_t cat = spawn_cat();

    CHECK(PMIx_IOF_pull(&cat, 1, INFOS(FLAG(PMIX_IOF_LOCAL_OUTPUT)), OUT, collect, NULL, NULL) >=
          0);
    CHECK_OK(PMIx_IOF_push(&cat, 1, NULL, INFOS(FLAG(PMIX_IOF_PUSH_STDIN)), NULL, NULL));
    EVENTUALLY(ends == 1);
    CHECK_OK(PMIx_tool_finalize());
}

Test(iof, carries_a_tools_input_through_a_job_and_back)
{
    struct command *host = command_start("pmixrun -n 1 sleep 600");

    RUN_OK("%s", scenario_command(push_by_hand));
    RUN_OK("seq 100000 >in && %s <in >out && cmp in out", scenario_command(push_own_input));
    RUN_OK("set -o pipefail; cat in | %s | cmp in", scenario_command(push_own_input));
    CHECK(!command_printed(host, "ping"));
}

SCENARIO(redirect_and_die)
{
    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_WAIT_FOR_CONNECTION))));
    CHECK(PMIx_IOF_pull(NULL, 0, NULL, 0, OUT, collect, NULL, NULL) >= 0);
    EVENTUALLY(total > 0);
    die();
}

Test(iof, gives_output_back_when_its_tool_dies)
{
    struct command *job = command_start("pmixrun -n 1 sh -c 'while sleep 0.02; do test -e later && "
                                        "echo later || echo early; done'");

    CHECK_EQ(RUN("%s", scenario_command(redirect_and_die))->status, 128 + SIGKILL);
    write_text("later", "");
    EVENTUALLY(command_printed(job, "later"));
}
