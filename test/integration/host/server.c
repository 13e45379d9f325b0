/* The host's side: starting and ending a server, registering, and calls made inside the host. */
#include "support/cluster.h"
#include "support/outcome.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE(ranks) INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, ranks)

static void register_one(const pmix_proc_t *proc)
{
    CHECK_STATUS(PMIx_server_register_nspace(proc->nspace, 1, INFOS(SIZE(1)), NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED);
    CHECK_STATUS(PMIx_server_register_client(proc, getuid(), getgid(), (void *)proc, NULL, NULL),
                 PMIX_OPERATION_SUCCEEDED);
}

RANK_SCENARIO(pass_through)
{
    barrier();
}

SCENARIO(come_and_go)
{
    const char *tmpdir = getenv("TMPDIR");
    int descriptors = 0;

    write_text(textf("%s/theirs", tmpdir), "");
    for (int round = 0; round < 3; round++) {
        CHECK_OK(PMIx_server_init(NULL, NULL, 0));
        CHECK(PMIx_Initialized());
        CHECK_EQ(count_entries(tmpdir), 2);
        register_one(proc_of("job", 0));
        await_client(start_client(proc_of("job", 0), pass_through));
        CHECK_OK(PMIx_server_finalize());
        CHECK_EQ(count_entries(tmpdir), 1);
        CHECK(round == 0 || count_descriptors(getpid()) == descriptors);
        descriptors = count_descriptors(getpid());
    }
    EVENTUALLY(SANITIZED || count_threads(getpid()) == 1);
    CHECK_STATUS(PMIx_server_register_nspace(me.nspace, 1, NULL, 0, NULL, NULL), PMIX_ERR_INIT);
}

Test(server, starts_again_and_removes_only_what_it_made)
{
    RUN_OK("%s", scenario_command(come_and_go));
}

SCENARIO(start_nowhere)
{
    CHECK_STATUS(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_TMPDIR, "/no/where"))),
                 PMIX_ERR_NOT_FOUND);
    CHECK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_TMPDIR, "/proc"))) != PMIX_SUCCESS);
    CHECK_STATUS(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SINGLETON, "no-rank"))),
                 PMIX_ERR_BAD_PARAM);
    CHECK(!PMIx_Initialized());
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SINGLETON, "lone.job.0"))));
    await_client(start_client(proc_of("lone.job", 0), pass_through));
    CHECK_OK(PMIx_server_finalize());
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

Test(server, says_why_it_cannot_start)
{
    const char *errors = RUN_OK("%s", scenario_command(start_nowhere))->err;

    CHECK_CONTAINS(errors,
                   "cannot use the temporary folder /no/where: No such file or directory\n");
    CHECK_CONTAINS(errors, "cannot make a folder in /proc: ");
}

SCENARIO(register_after_the_start)
{
    const pmix_proc_t *proc = proc_of("job", 0);
    struct outcome steps[4] = {0};

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    int descriptors = count_descriptors(getpid());
    pid_t child = start_client(proc, pass_through);
    EVENTUALLY(count_descriptors(getpid()) > descriptors);
    CHECK_STATUS(PMIx_server_register_client(proc, getuid(), getgid(), NULL, outcome_op, &steps[0]),
                 PMIX_SUCCESS);
    CHECK_STATUS(PMIx_server_register_nspace(proc->nspace, 1, NULL, 0, outcome_op, &steps[1]),
                 PMIX_SUCCESS);
    await_client(child);
    PMIx_server_deregister_client(proc, outcome_op, &steps[2]);
    PMIx_server_deregister_nspace(proc->nspace, outcome_op, &steps[3]);
    for (int i = 0; i < 4; i++)
        CHECK_STATUS(outcome_await(&steps[i]), PMIX_SUCCESS);
    CHECK_OK(PMIx_server_finalize());
}

Test(server, holds_a_client_that_connects_before_it_is_registered)
{
    RUN_OK("%s", scenario_command(register_after_the_start));
}

SCENARIO(read_inside_the_host)
{
    const pmix_proc_t *job = proc_of("job", PMIX_RANK_WILDCARD), *daemon = proc_of("daemons", 3);
    pmix_value_t address = {PMIX_STRING, .data.string = "there"}, *all;

    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "daemons"))));
    CHECK_OK(PMIx_server_register_nspace(daemon->nspace, 1, INFOS(FLAG(PMIX_REGISTER_NODATA)), NULL,
                                         NULL));
    CHECK_STATUS(PMIx_Get(daemon, "address", NULL, 0, &all), PMIX_ERR_NOT_FOUND);
    CHECK_OK(PMIx_Store_internal(daemon, "address", &address));
    CHECK_STR(get_string(daemon, "address"), "there");
    CHECK_OK(PMIx_Get(daemon, NULL, NULL, 0, &all));
    CHECK_EQ(all->data.darray->size, 1);
    PMIx_Value_free(all, 1);

    CHECK_OK(PMIx_server_register_nspace(job->nspace, 0, INFOS(SIZE(4)), NULL, NULL));
    CHECK_STR(get_string(job, PMIX_SERVER_NSPACE), "daemons");
    CHECK_OK(PMIx_server_register_nspace(job->nspace, -1, INFOS(TEXT_INFO(PMIX_JOBID, "more")),
                                         NULL, NULL));
    CHECK_EQ(get_number(job, PMIX_JOB_SIZE), 4);
    CHECK_STR(get_string(job, PMIX_JOBID), "more");
    PMIx_server_deregister_nspace(job->nspace, NULL, NULL);
    CHECK_STATUS(PMIx_Get(job, PMIX_JOB_SIZE, NULL, 0, &all), PMIX_ERR_NOT_FOUND);
    CHECK_OK(PMIx_server_register_nspace(job->nspace, 0, INFOS(SIZE(8)), NULL, NULL));
    CHECK_EQ(get_number(job, PMIX_JOB_SIZE), 8);
    CHECK_STATUS(PMIx_Get(job, PMIX_JOBID, NULL, 0, &all), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Fence(job, 1, NULL, 0), PMIX_ERR_INVALID_OPERATION);
    CHECK_OK(PMIx_server_finalize());
}

Test(server, stores_and_gets_inside_the_host_and_follows_its_registrations)
{
    RUN_OK("%s", scenario_command(read_inside_the_host));
}

static pmix_status_t admit_by_name(const pmix_proc_t *proc, void *object, pmix_info_t info[],
                                   size_t count, pmix_op_cbfunc_t done, void *context)
{
    pmix_value_t *value;

    CHECK(PMIx_Check_procid(proc, object));
    CHECK(find_info(info, count, PMIX_PROC_PID)->data.pid > 0);
    CHECK_EQ(get_number(proc, PMIX_JOB_SIZE), 1);
    CHECK_STATUS(PMIx_Get(proc, "never", NULL, 0, &value), PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Get(proc, "never", INFOS(INT_INFO(PMIX_TIMEOUT, 0)), &value),
                 PMIX_ERR_WOULD_BLOCK);
    CHECK_STATUS(PMIx_server_finalize(), PMIX_ERR_WOULD_BLOCK);
    done(strcmp(proc->nspace, "good") == 0 ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS, context);
    return PMIX_SUCCESS;
}

static pmix_status_t remove_at_once(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                    void *context)
{
    (void)object;
    PMIx_server_deregister_nspace(proc->nspace, NULL, NULL);
    done(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

SCENARIO(be_refused)
{
    CHECK(PMIx_Init(NULL, NULL, 0) != PMIX_SUCCESS);
}

SCENARIO(call_from_upcalls)
{
    pmix_server_module_t module = {.client_connected2 = admit_by_name,
                                   .client_finalized = remove_at_once};

    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    register_one(proc_of("good", 0));
    register_one(proc_of("bad", 0));
    await_client(start_client(proc_of("good", 0), pass_through));
    await_client(start_client(proc_of("good", 0), be_refused));
    await_client(start_client(proc_of("bad", 0), be_refused));
    CHECK_OK(PMIx_server_finalize());
}

Test(server, is_called_from_inside_its_upcalls)
{
    const char *errors = RUN_OK("%s", scenario_command(call_from_upcalls))->err;

    CHECK_CONTAINS(errors, "rank 0 of good has ended");
    CHECK_CONTAINS(errors, "the host has refused this process");
}

static pmix_lookup_cbfunc_t late_answer;
static void *_Atomic late_context;

static pmix_status_t answer_too_late(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                                     size_t count, pmix_lookup_cbfunc_t done, void *context)
{
    (void)proc;
    CHECK_STR(keys[0], "door");
    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, getuid());
    CHECK_EQ(count, 2);
    late_answer = done;
    late_context = context;
    return PMIX_SUCCESS;
}

RANK_SCENARIO(be_cut_off)
{
    pmix_pdata_t door = {.key = "door"};

    CHECK_STATUS(PMIx_Publish(INFOS(TEXT_INFO("door", "red"))), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Unpublish(NULL, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Abort(1, NULL, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Lookup(&door, 1, INFOS(INFO(PMIX_USERID, PMIX_UINT32, uint32, 4321))),
                 PMIX_ERR_LOST_CONNECTION);
}

static void on_modex(pmix_status_t status, char *data, size_t size, void *outcome)
{
    CHECK(!data && size == 0);
    outcome_op(status, outcome);
}

SCENARIO(finalize_with_work_open)
{
    pmix_server_module_t module = {.lookup = answer_too_late};
    struct outcome inquiry = {0};

    CHECK_OK(PMIx_server_init(&module, NULL, 0));
    register_one(proc_of("job", 0));
    CHECK_OK(PMIx_server_dmodex_request(proc_of("unborn", 0), on_modex, &inquiry));
    pid_t child = start_client(proc_of("job", 0), be_cut_off);
    EVENTUALLY(late_context);
    CHECK_OK(PMIx_server_finalize());
    CHECK(inquiry.calls == 1 && inquiry.status == PMIX_ERR_NOT_FOUND);
    late_answer(PMIX_SUCCESS, NULL, 0, late_context);
    await_client(child);
}

Test(server, ends_with_work_open_and_survives_a_late_answer)
{
    RUN_OK("%s", scenario_command(finalize_with_work_open));
}

SCENARIO(find_no_room)
{
    await_mark("full");
    for (int i = 0; i < 3; i++)
        CHECK_STATUS(PMIx_Init(NULL, NULL, 0), PMIX_ERR_OUT_OF_RESOURCE);
}

SCENARIO(run_out_of_descriptors)
{
    struct rlimit limit;
    int last = -1;

    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max < 2000 ? limit.rlim_max : 2000;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    register_one(proc_of("job", 0));

    pid_t child = start_client(proc_of("job", 0), find_no_room);
    int marker = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int fd; (fd = fcntl(marker, F_DUPFD_CLOEXEC, 0)) >= 0;)
        last = fd;
    mark("full");
    await_client(child);
    for (int i = 0; i < 100; i++)
        close(last - i);
    await_client(start_client(proc_of("job", 0), pass_through));
    CHECK_OK(PMIx_server_finalize());
}

Test(server, refuses_with_the_reason_when_out_of_descriptors_and_recovers_on_high_ones)
{
    CHECK_CONTAINS(RUN_OK("%s", scenario_command(run_out_of_descriptors))->err,
                   "the server has run out of file descriptors");
}
