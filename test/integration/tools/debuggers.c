/* What debuggers and other programs that were written for OpenPMIx expect. */
#include "support/dynamics.h"

#include <pmix_server.h>
#include <pmix_tool.h>
#include <signal.h>
#include <sys/wait.h>

RANK_SCENARIO(asks_about_itself)
{
    const pmix_proc_t *job = peer(PMIX_RANK_WILDCARD);
    const char *ocean = textf("%s:0 %s:1", me.nspace, me.nspace);
    const char *ice = textf("%s:2", me.nspace);

    CHECK_EQ(get_number(peer(PMIX_RANK_INVALID), PMIX_RANK), me.rank);
    CHECK_STR(get_string(&me, PMIX_SERVER_URI), textf("unix:%s", getenv("UVPMIX_SERVER")));
    CHECK_STR(at_hand(job, PMIX_SERVER_URI), get_string(&me, PMIX_SERVER_URI));
    CHECK_STR(get_text(&me, PMIX_MYSERVER_URI, NULL, 0), "PMIX_ERR_NOT_FOUND");
    CHECK_STR(get_text(job, PMIX_PSET_MEMBERS, NULL, 0),
              ((const char *[]){ocean, ocean, ice, "PMIX_ERR_NOT_FOUND"})[me.rank]);
    CHECK_STR(get_text(job, PMIX_PSET_MEMBERS,
                       INFOS(FLAG(PMIX_OPTIONAL), TEXT_INFO(PMIX_PSET_NAME, "ice"))),
              ice);
}

Test(expected_keys, are_there_for_a_rank)
{
    const char *rank = scenario_command(asks_about_itself);

    RUN_OK("pmixrun -n 2 --pset ocean %s : -n 1 --pset ice %s : -n 1 %s", rank, rank, rank);
}

SCENARIO(host_asks_about_itself)
{
    pmix_value_t *value;

    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "host"))));
    CHECK_OK(PMIx_Get(NULL, PMIX_PROCID, NULL, 0, &value));
    CHECK_STR(value->data.proc->nspace, "host");
    me = *value->data.proc;
    PMIx_Value_free(value, 1);
    CHECK_OK(PMIx_Get(&me, PMIX_TOPOLOGY2, NULL, 0, &value));
    CHECK(value->type == PMIX_TOPO && value->data.topo->topology);
    PMIx_Value_free(value, 1);
    CHECK_STR(get_string(&me, PMIX_MYSERVER_URI), query_text(PMIX_SERVER_URI, NULL, 0));
    CHECK_STATUS(PMIx_Spawn(NULL, 0, &(pmix_app_t){.cmd = "true"}, 1, NULL),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_server_finalize());
}

Test(expected_keys, are_there_for_a_host)
{
    RUN_OK("%s", scenario_command(host_asks_about_itself));
}

RANK_SCENARIO(launched_child)
{
    pmix_value_t *parent;

    CHECK_EQ(job_size(), 3);
    CHECK_EQ(get_number(&me, PMIX_APPNUM), me.rank / 2);
    CHECK_OK(PMIx_Get(&me, PMIX_PARENT_ID, NULL, 0, &parent));
    CHECK_STR(parent->data.proc->nspace, "launcher");
    PMIx_Value_free(parent, 1);
    CHECK_STR(getenv("SET"), "by a directive");
    CHECK((getenv("OWN") != NULL) == (me.rank == 2));
    barrier();
    mark(textf("ran%u", me.rank));
}

static pmix_status_t spawn_one(pmix_app_t app, pmix_info_t *info, size_t count)
{
    return PMIx_Spawn(info, count, &app, 1, NULL);
}

SCENARIO(launcher_without_server)
{
    pmix_app_t apps[] = {scenario_app(launched_child, 2), scenario_app(launched_child, 1)};
    pmix_info_t set = {PMIX_SET_ENVAR,
                       .value = {PMIX_ENVAR, .data.envar = {"SET", "by a directive", 0}}};
    pmix_app_t nothing = {.cmd = "true"};
    pmix_nspace_t job;

    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_LAUNCHER), FLAG(PMIX_TOOL_DO_NOT_CONNECT),
                                       TEXT_INFO(PMIX_TOOL_NSPACE, "launcher"))));
    CHECK_CONTAINS(get_string(&me, PMIX_MYSERVER_URI), "unix:/");
    LISTEN_FOR(PMIX_EVENT_JOB_END);
    apps[1].env = (char *[]){"OWN=1", NULL};
    CHECK_OK(PMIx_Spawn(&set, 1, apps, 2, job));
    EVENTUALLY(strstr(journal_text(), job));
    for (int rank = 0; rank < 3; rank++)
        await_mark(textf("ran%d", rank));

    CHECK_STATUS(spawn_one((pmix_app_t){.cmd = "./missing"}, NULL, 0), PMIX_ERR_JOB_EXE_NOT_FOUND);
    CHECK_STATUS(spawn_one((pmix_app_t){.cmd = "/"}, NULL, 0), PMIX_ERR_JOB_APP_NOT_EXECUTABLE);
    CHECK_STATUS(spawn_one(nothing, INFOS(TEXT_INFO(PMIX_WDIR, "missing"))),
                 PMIX_ERR_JOB_WDIR_NOT_FOUND);
    CHECK_STATUS(spawn_one(nothing, &(pmix_info_t){PMIX_HOST, .flags = PMIX_INFO_REQD}, 1),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK(waitpid(-1, NULL, WNOHANG) < 0);

    /* This one ends when its keepalive pipe closes. */
    int status;
    char *argv[] = {"bash", "-c", "! read -r -u $PMIX_KEEPALIVE_PIPE", NULL};
    CHECK_OK(spawn_one((pmix_app_t){.argv = argv}, NULL, 0));
    CHECK_OK(PMIx_tool_finalize());
    CHECK(wait(&status) > 0 && status == 0);
}

Test(launcher, with_no_server_starts_programs_itself)
{
    RUN_OK("%s", scenario_command(launcher_without_server));
}

SCENARIO(debugger_that_leaves)
{
    char *rank = "test -z \"$PMIX_KEEPALIVE_PIPE\" && : >started && exec sleep 600";
    char *argv[] = {"pmixrun", "-n", "1", "sh", "-c", rank, NULL};
    int status;

    CHECK_OK(PMIx_tool_init(&me, INFOS(FLAG(PMIX_LAUNCHER), FLAG(PMIX_TOOL_DO_NOT_CONNECT))));
    CHECK_OK(spawn_one((pmix_app_t){.argv = argv}, NULL, 0));
    EVENTUALLY(access("started", F_OK) == 0);
    CHECK_OK(PMIx_tool_finalize());
    CHECK(wait(&status) > 0 && WIFEXITED(status));
    CHECK_EQ(WEXITSTATUS(status), 128 + SIGHUP);
}

Test(launcher, takes_its_pmixrun_with_it)
{
    CHECK_STR(RUN_OK("%s", scenario_command(debugger_that_leaves))->err,
              "pmixrun: the tool that started pmixrun has gone; ending the job\n");
}

Test(launcher, a_keepalive_pipe_that_is_none_is_passed_over)
{
    RUN_OK("for fd in 0 7 99 x; do PMIX_KEEPALIVE_PIPE=$fd pmixrun -n 1 true 7</dev/null || exit; "
           "done");
}

RANK_SCENARIO(debugger_daemon)
{
    pmix_value_t *target;

    CHECK_OK(PMIx_Get(peer(PMIX_RANK_WILDCARD), PMIX_DEBUG_TARGET, NULL, 0, &target));
    CHECK_STR(target->data.proc->nspace, getenv("TARGET"));
    PMIx_Value_free(target, 1);
    CHECK_STR(textf("%u", job_size()), getenv("DAEMONS"));
}

static pmix_status_t spawn_daemons(int expected, pmix_info_t *info, size_t count)
{
    pmix_app_t app = scenario_app(debugger_daemon, 0);
    pmix_info_t role = FLAG(PMIX_DEBUGGER_DAEMONS);

    app.env = (char *[]){(char *)textf("TARGET=%s", me.nspace),
                         (char *)textf("DAEMONS=%d", expected), NULL};
    app.info = &role;
    app.ninfo = 1;
    return spawn_one(app, info, count);
}

RANK_SCENARIO(debugs_itself)
{
    pmix_info_t job = INFO(PMIX_DEBUG_TARGET, PMIX_PROC, proc, (void *)peer(PMIX_RANK_WILDCARD));
    pmix_info_t one = INFO(PMIX_DEBUG_TARGET, PMIX_PROC, proc, &me);
    pmix_info_t per_rank = INFO(PMIX_DEBUG_DAEMONS_PER_PROC, PMIX_UINT16, uint16, 3);
    pmix_info_t per_node = INFO(PMIX_DEBUG_DAEMONS_PER_NODE, PMIX_UINT16, uint16, 1);

    if (me.rank != 0)
        return;
    CHECK_OK(spawn_daemons(2, &job, 1));
    CHECK_OK(spawn_daemons(3, INFOS(one, per_rank)));
    CHECK_OK(spawn_daemons(1, INFOS(TEXT_INFO(PMIX_DEBUG_JOB, me.nspace), per_node)));
    CHECK_STATUS(spawn_daemons(0, INFOS(TEXT_INFO(PMIX_DEBUG_JOB, "none"))), PMIX_ERR_NOT_FOUND);
}

Test(daemons, know_their_target_and_are_counted_by_it)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(debugs_itself));
}
