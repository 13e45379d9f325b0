/* Requests that the host serves: job control, allocations and sessions. */
#include "support/cluster.h"
#include "support/outcome.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

/* Answers with a line that says what the host was asked. */
static pmix_status_t answer(const char *line, const pmix_info_t *info, size_t count,
                            pmix_info_cbfunc_t done, void *context)
{
    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, getuid());
    if (find_info(info, count, "silence"))
        return PMIX_SUCCESS;
    done(find_info(info, count, "refusal") ? PMIX_ERR_NO_PERMISSIONS : PMIX_SUCCESS,
         INFOS(TEXT_INFO("line", line)), context, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t control(const pmix_proc_t *who, const pmix_proc_t targets[], size_t ntargets,
                             const pmix_info_t info[], size_t count, pmix_info_cbfunc_t done,
                             void *context)
{
    CHECK(!find_info(info, count, PMIX_REGISTER_CLEANUP));
    return answer(textf("%u: %s to %d", who->rank, info[0].key, ntargets ? (int)targets->rank : -1),
                  info, count, done, context);
}

static pmix_status_t allocate(const pmix_proc_t *who, pmix_alloc_directive_t directive,
                              const pmix_info_t info[], size_t count, pmix_info_cbfunc_t done,
                              void *context)
{
    return answer(textf("%u: allocation %u", who->rank, directive), info, count, done, context);
}

static pmix_status_t session(const pmix_proc_t *who, uint32_t id, const pmix_info_t info[],
                             size_t count, pmix_info_cbfunc_t done, void *context)
{
    return answer(textf("%u: session %u", who->rank, id), info, count, done, context);
}

static void serve_all(pmix_server_module_t *module)
{
    module->job_control = control;
    module->allocate = allocate;
    module->session_control = session;
}

static void state_module_size(void *list)
{
    CHECK_OK(PMIx_Info_list_add(list, UVPMIX_MODULE_SIZE, &(size_t){sizeof(pmix_server_module_t)},
                                PMIX_SIZE));
}

static pmix_info_t *results;
static size_t nresults;

static void expect_line(const char *line)
{
    CHECK_EQ(nresults, 1);
    CHECK_STR(results->value.data.string, textf("%u: %s", me.rank, line));
    PMIx_Info_free(results, nresults);
}

RANK_SCENARIO(ask_host)
{
    struct outcome paused = {0}, extended = {0}, controlled = {0};

    CHECK_OK(PMIx_Job_control(peer(1), 1,
                              INFOS(TEXT_INFO(PMIX_REGISTER_CLEANUP, textf("%s/x", test_folder())),
                                    INT_INFO(PMIX_JOB_CTRL_SIGNAL, SIGUSR1),
                                    INFO(PMIX_USERID, PMIX_UINT32, uint32, 12345)),
                              &results, &nresults));
    expect_line(PMIX_JOB_CTRL_SIGNAL " to 1");
    CHECK_STATUS(PMIx_Job_control(NULL, 0, INFOS(FLAG("refusal")), &results, &nresults),
                 PMIX_ERR_NO_PERMISSIONS);
    expect_line("refusal to -1");
    CHECK_OK(
        PMIx_Job_control_nb(NULL, 0, INFOS(FLAG(PMIX_JOB_CTRL_PAUSE)), outcome_infos, &paused));
    CHECK_OK(outcome_await(&paused));
    CHECK_STATUS(PMIx_Job_control(NULL, 0, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM);

    CHECK_OK(PMIx_Allocation_request(PMIX_ALLOC_NEW, NULL, 0, &results, &nresults));
    expect_line("allocation 1");
    CHECK_OK(PMIx_Allocation_request_nb(PMIX_ALLOC_EXTEND, NULL, 0, outcome_infos, &extended));
    CHECK_OK(outcome_await(&extended));
    CHECK_STR(extended.text, textf("%u: allocation 2", me.rank));
    CHECK_STATUS(PMIx_Allocation_request(
                     PMIX_ALLOC_NEW, INFOS(FLAG("silence"), INT_INFO(PMIX_TIMEOUT, 1)), NULL, NULL),
                 PMIX_ERR_TIMEOUT);

    CHECK_OK(PMIx_Session_control(9, NULL, 0, outcome_infos, &controlled));
    CHECK_OK(outcome_await(&controlled));
    CHECK_STR(controlled.text, textf("%u: session 9", me.rank));
    CHECK_STATUS(PMIx_Session_control(9, INFOS(FLAG("refusal")), NULL, NULL),
                 PMIX_ERR_NO_PERMISSIONS);
}

Test(control, reaches_the_host_with_the_kernels_uid)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = ask_host}}, .edit_module = serve_all,
                .edit_init = state_module_size);
}

static pmix_status_t control_and_doom(const char *action, const char *file)
{
    pmix_info_t infos[] = {FLAG(""),
                           TEXT_INFO(PMIX_REGISTER_CLEANUP, textf("%s/%s", test_folder(), file))};

    PMIx_Load_key(infos[0].key, action);
    if (strcmp(action, "silence") == 0)
        return PMIx_Job_control_nb(&me, 1, infos, 2, NULL, NULL);
    return PMIx_Job_control(&me, 1, infos, 2, NULL, NULL);
}

RANK_SCENARIO(doom_files)
{
    CHECK_OK(control_and_doom("consent", "agreed"));
    CHECK_STATUS(control_and_doom("refusal", "refused"), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(control_and_doom("refusal", "a,relative"), PMIX_ERR_BAD_PARAM);
    CHECK_OK(control_and_doom("silence", "unanswered"));
}

Test(control, registers_clean_up_whatever_the_host_says_to_the_rest)
{
    RUN_OK("touch %s/{agreed,refused,unanswered,unnamed}", quoted(test_folder()));
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = doom_files}}, .edit_module = serve_all);
    CHECK_STR(RUN_OK("cd ..; echo *ed")->out, "unnamed\n");
}

RANK_SCENARIO(ask_in_vain)
{
    CHECK_STATUS(PMIx_Job_control(NULL, 0, INFOS(FLAG(PMIX_JOB_CTRL_KILL)), NULL, NULL),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(
        PMIx_Job_control(NULL, 0,
                         INFOS(FLAG(PMIX_JOB_CTRL_KILL),
                               TEXT_INFO(PMIX_REGISTER_CLEANUP, textf("%s/kept", test_folder()))),
                         NULL, NULL),
        PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Allocation_request(PMIX_ALLOC_NEW, NULL, 0, NULL, NULL),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Session_control(1, NULL, 0, NULL, NULL), PMIX_ERR_NOT_SUPPORTED);
}

static void serve_none(pmix_server_module_t *module)
{
    module->job_control = NULL;
}

Test(control, is_not_supported_without_the_upcall)
{
    RUN_OK("touch %s/kept", quoted(test_folder()));
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = ask_in_vain}}, .edit_module = serve_none);
    CHECK_EQ(access(textf("%s/kept", test_folder()), F_OK), 0);
}

RANK_SCENARIO(signal_a_peer)
{
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    barrier();
    if (me.rank == 0)
        CHECK_OK(PMIx_Job_control(peer(1), 1, INFOS(INT_INFO(PMIX_JOB_CTRL_SIGNAL, SIGUSR1)), NULL,
                                  NULL));
    else
        CHECK_EQ(sigtimedwait(&wanted, NULL, &(struct timespec){(time_t)patience, 0}), SIGUSR1);
}

Test(control, signals_a_rank_under_pmixrun)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(signal_a_peer));
}
