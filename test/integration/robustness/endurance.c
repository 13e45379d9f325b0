/* Many jobs on one server, and many rounds in one job, leave memory, mappings, descriptors and
 * files as they were after the first few. */
#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"

#include <ftw.h>
#include <malloc.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WARM_UP = 1000, /* fills the caches of events */
    NEWS = PMIX_EXTERNAL_ERR_BASE - 1,
};

struct usage {
    long heap, resident_kib, mappings, descriptors, files;
};

static long files_seen;

static int count_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)path, (void)status, (void)kind, (void)walk;
    files_seen++;
    return 0;
}

static struct usage usage_now(void)
{
    struct mallinfo2 heap = mallinfo2();

    files_seen = 0;
    CHECK_EQ(nftw(getenv("TMPDIR"), count_file, 8, FTW_PHYS), 0);
    return (struct usage){(long)(heap.uordblks + heap.hblkhd), private_kib(getpid()),
                          count_mappings(getpid()), count_descriptors(getpid()), files_seen};
}

/* The slack is for what is in flight. Of the heap, it is under one small block for each round. */
static void check_flat(struct usage before)
{
    struct usage now = usage_now();

    printf("%s: heap %+ld bytes, resident %+ld KiB, mappings %+ld, descriptors %+ld\n", reporter,
           now.heap - before.heap, now.resident_kib - before.resident_kib,
           now.mappings - before.mappings, now.descriptors - before.descriptors);
    CHECK(now.descriptors <= before.descriptors + 2);
    CHECK_EQ(now.files, before.files);
    if (SANITIZED)
        return;
    CHECK(now.heap <= before.heap + 128L * 1024);
    CHECK(now.resident_kib <= before.resident_kib + 2048);
    CHECK(now.mappings <= before.mappings + 8);
}

static void check_word(pmix_rank_t rank, const char *start)
{
    pmix_proc_t proc;
    pmix_value_t *value;

    PMIx_Load_procid(&proc, me.nspace, rank);
    CHECK_OK(PMIx_Get(&proc, "word", NULL, 0, &value));
    CHECK(strncmp(value->data.string, start, strlen(start)) == 0);
    PMIx_Value_free(value, 1);
}

/* Every so often it is long enough for a segment in shared memory. */
static const char *put_word(long round)
{
    static char word[100000], start[32];
    int length = sprintf(start, "%ld:", round);

    memset(word, 0, sizeof start + 1);
    if (round % 16 == 1)
        memset(word, '-', sizeof word - 1);
    memcpy(word, start, (size_t)length);
    put_string("word", word);
    return start;
}

static long job_count(void)
{
    return long_run() ? 100000 : SANITIZED ? WARM_UP + 200 : WARM_UP + 9000;
}

static void use_the_rest(void)
{
    pmix_proc_t job;
    struct outcome told = {0};

    PMIx_Load_procid(&job, me.nspace, PMIX_RANK_WILDCARD);
    CHECK_OK(PMIx_Connect(&job, 1, NULL, 0));
    CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("door", "red"))));
    CHECK_OK(PMIx_Notify_event(NEWS, &me, PMIX_RANGE_SESSION, NULL, 0, outcome_op, &told));
    CHECK_OK(outcome_await(&told));
}

/* Starting a process would take longer than all the rest, so this one is a rank of each job. */
SCENARIO(join_every_job)
{
    static char nspace[64];
    struct usage before = {0};

    strcpy(nspace, "PMIX_NAMESPACE=");
    putenv(nspace);
    for (long job = 0; job < job_count(); job++) {
        if (job == WARM_UP)
            before = usage_now();
        sprintf(nspace, "PMIX_NAMESPACE=job%ld", job);
        CHECK_OK(PMIx_Init(&me, NULL, 0));
        const char *word = put_word(job);
        if (job % 2)
            exchange();
        check_word(0, word);
        check_word(1, "far");
        if (job % 50 == 0 || job < WARM_UP)
            use_the_rest();
        CHECK_OK(PMIx_Finalize(NULL, 0));
    }
    check_flat(before);
}

static sem_t job_ended;

static pmix_status_t end_job(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                             void *context)
{
    (void)proc, (void)object;
    done(PMIX_SUCCESS, context);
    sem_post(&job_ended);
    return PMIX_SUCCESS;
}

SCENARIO(serve_many_jobs)
{
    pmix_server_module_t module = mock_module;
    struct usage before = {0};

    sem_init(&job_ended, 0, 0);
    module.client_finalized = end_job;
    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    pid_t client = start_client(proc_of("job0", 0), join_every_job);
    for (long job = 0; job < job_count(); job++) {
        pmix_nspace_t nspace;

        if (job == WARM_UP)
            before = usage_now();
        sprintf(nspace, "job%ld", job);
        CHECK_OK(mock_register(nspace));
        sem_wait(&job_ended);
        PMIx_server_deregister_nspace(nspace, NULL, NULL);
    }
    await_client(client);
    check_flat(before);
    CHECK_OK(PMIx_server_finalize());
}

static void show(const struct command *command)
{
    cr_log_info("%s", command->out);
}

Test(endurance, of_a_server_through_many_jobs)
{
    patience *= long_run() ? 10 : 2;
    show(RUN_OK("%s", scenario_command(serve_many_jobs)));
}

RANK_SCENARIO(exchange_again_and_again)
{
    long rounds = SANITIZED && !long_run() ? WARM_UP + 200 : 10000;
    struct usage before = {0};

    for (long round = 0; round < rounds; round++) {
        if (round == WARM_UP) {
            before = usage_now();
            mark("warm");
        }
        const char *word = put_word(round);
        exchange();
        check_word((me.rank + 1) % 4, word);
        barrier();
    }
    check_flat(before);
}

static struct usage node_before;

static void measure_node(void)
{
    await_mark("warm");
    node_before = usage_now();
}

static void check_node(void)
{
    check_flat(node_before);
    /* Each counts the other's files too, which go when that one finalizes. */
    mark(textf("checked%d", this_node));
    await_mark(textf("checked%d", !this_node));
}

Test(endurance, of_a_job_through_many_rounds)
{
    patience *= 3;
    show(RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = exchange_again_and_again}},
                     .while_running = measure_node, .before_finalize = check_node));
}
