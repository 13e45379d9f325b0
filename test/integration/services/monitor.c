/* Heartbeats and files that the server watches. Periods are whole seconds, so these take a few. */
#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <string.h>
#include <unistd.h>

enum {
    STALLED = 7001
};

static const char *_Atomic alerts = "";

static void on_alert(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t *results, size_t nresults,
                     pmix_event_notification_cbfunc_fn_t done, void *chain)
{
    const char *name = find_info(info, count, PMIX_MONITOR_ID)->data.string;

    (void)id, (void)results, (void)nresults;
    CHECK_EQ(find_info(info, count, PMIX_EVENT_AFFECTED_PROC)->data.proc->rank, source->rank);
    CHECK_EQ(code == PMIX_MONITOR_FILE_ALERT, find_info(info, count, PMIX_MONITOR_FILE) != NULL);
    alerts = textf("%s%s ", alerts, name);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, chain);
}

static void listen_for_alerts(void)
{
    pmix_status_t codes[] = {STALLED, PMIX_MONITOR_FILE_ALERT};

    CHECK(PMIx_Register_event_handler(codes, 2, NULL, 0, on_alert, NULL, NULL) >= 0);
}

static pmix_status_t watch_beats(const char *id, int drops, pmix_info_t extra)
{
    return PMIx_Process_monitor(&(pmix_info_t)FLAG(PMIX_MONITOR_HEARTBEAT), STALLED,
                                INFOS(TEXT_INFO(PMIX_MONITOR_ID, id),
                                      INT_INFO(PMIX_MONITOR_HEARTBEAT_TIME, 1),
                                      INT_INFO(PMIX_MONITOR_HEARTBEAT_DROPS, drops), extra),
                                NULL, NULL);
}

static pmix_status_t cancel(const char *id)
{
    return PMIx_Process_monitor(&(pmix_info_t)TEXT_INFO(PMIX_MONITOR_CANCEL, id), 0, NULL, 0, NULL,
                                NULL);
}

static bool beat_until(const char *id)
{
    PMIx_Heartbeat();
    return strstr(alerts, id);
}

/* Rank 0 beats, under a monitor that would go off before rank 1's last one. */
RANK_SCENARIO(beat_or_stall)
{
    pmix_info_t own = FLAG(PMIX_MONITOR_APP_CONTROL);

    listen_for_alerts();
    barrier();
    if (me.rank == 0) {
        CHECK_OK(watch_beats("lively", 1, own));
        EVENTUALLY(beat_until("slow"));
    } else {
        CHECK_OK(watch_beats("cancelled", 1, own));
        CHECK_OK(cancel("cancelled"));
        CHECK_STATUS(cancel("cancelled"), PMIX_ERR_NOT_FOUND);
        CHECK_OK(watch_beats("quick", 0, (pmix_info_t)FLAG("anything")));
        CHECK_OK(watch_beats(
            "private", 1,
            (pmix_info_t)INFO(PMIX_RANGE, PMIX_DATA_RANGE, range, PMIX_RANGE_PROC_LOCAL)));
        CHECK_OK(watch_beats("slow", 2, own));
        EVENTUALLY(strstr(alerts, "slow"));
    }
    CHECK_STR(alerts, me.rank == 0 ? "quick slow " : "quick private slow ");
    CHECK_OK(cancel(NULL));
}

static void host_heard_what_was_left_to_it(void)
{
    CHECK_STR(alerts, this_node == 1 ? "quick private " : "");
}

Test(monitor, a_rank_that_stops_beating_is_reported_once_across_nodes)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = beat_or_stall}},
                .after_init = listen_for_alerts, .before_finalize = host_heard_what_was_left_to_it);
}

static void watch_file(const char *name, int drops, const char *sign)
{
    pmix_info_t what = TEXT_INFO(PMIX_MONITOR_FILE, textf("%s/%s", test_folder(), name));
    pmix_info_t directives[] = {TEXT_INFO(PMIX_MONITOR_ID, name),
                                INT_INFO(PMIX_MONITOR_FILE_CHECK_TIME, 1),
                                INT_INFO(PMIX_MONITOR_FILE_DROPS, drops), FLAG(""),
                                INFO(PMIX_MONITOR_FILE_MODIFY, PMIX_BOOL, flag,
                                     strcmp(sign, PMIX_MONITOR_FILE_MODIFY) == 0)};
    struct outcome outcome = {0};

    PMIx_Load_key(directives[3].key, sign);
    CHECK_OK(PMIx_Process_monitor_nb(&what, PMIX_SUCCESS, directives, 5, outcome_infos, &outcome));
    CHECK_OK(outcome_await(&outcome));
}

RANK_SCENARIO(watch_files)
{
    listen_for_alerts();
    watch_file("growing", 1, PMIX_MONITOR_FILE_SIZE);
    watch_file("rewritten", 1, PMIX_MONITOR_FILE_MODIFY);
    watch_file("closed/growing", 1, PMIX_MONITOR_FILE_SIZE);
    watch_file("touched", 1, PMIX_MONITOR_FILE_SIZE);
    watch_file("still", 2, PMIX_MONITOR_FILE_ACCESS);
    EVENTUALLY(strstr(alerts, "still"));
    CHECK_STR(alerts, cluster.parameter ? "closed/growing touched still " : "touched still ");
}

static void check_files(uid_t uid)
{
    RUN_OK("cd %s && mkdir -m 700 closed && touch still touched", quoted(test_folder()));
    command_start("cd %s; while sleep 0.05; do echo >>growing; echo >>closed/growing; "
                  "echo >rewritten; : >touched; done",
                  quoted(test_folder()));
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = watch_files, .uid = uid}}, .parameter = uid);
}

Test(monitor, a_file_that_stops_changing_is_reported)
{
    check_files(0);
}

Test(monitor, sees_only_files_that_the_client_may)
{
    need_root();
    check_files(65534);
}

static pmix_status_t monitor_heat(const pmix_proc_t *who, const pmix_info_t *what,
                                  pmix_status_t code, const pmix_info_t info[], size_t count,
                                  pmix_info_cbfunc_t done, void *context)
{
    CHECK(who && find_info(info, count, PMIX_USERID));
    CHECK_STR(what->key, code == STALLED ? "heat" : PMIX_MONITOR_CANCEL);
    done(code == STALLED ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, NULL, 0, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void use_monitor(pmix_server_module_t *module)
{
    module->monitor = cluster.parameter ? monitor_heat : NULL;
}

RANK_SCENARIO(ask_for_others)
{
    pmix_info_t patient = INT_INFO(PMIX_MONITOR_HEARTBEAT_TIME, 3600);

    CHECK_STATUS(PMIx_Process_monitor(&(pmix_info_t)FLAG("heat"), STALLED, NULL, 0, NULL, NULL),
                 cluster.parameter ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(watch_beats("", 0, (pmix_info_t)INT_INFO(PMIX_MONITOR_HEARTBEAT_TIME, 0)),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Process_monitor(&(pmix_info_t)TEXT_INFO(PMIX_MONITOR_FILE, "relative"), 0,
                                      INFOS(INT_INFO(PMIX_MONITOR_FILE_CHECK_TIME, 1)), NULL, NULL),
                 PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Process_monitor(NULL, 0, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM);
    for (int i = 0; i <= 64; i++)
        CHECK_STATUS(watch_beats("", 0, patient), i < 64 ? PMIX_SUCCESS : PMIX_ERR_OUT_OF_RESOURCE);
    CHECK_OK(cancel(NULL));
    CHECK_OK(watch_beats("", 0, patient));
}

static void disable_monitoring(void *list)
{
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_ENABLE_MONITORING, &(bool){false}, PMIX_BOOL));
}

RANK_SCENARIO(ask_for_beats)
{
    CHECK_STATUS(watch_beats("", 0, (pmix_info_t)FLAG("anything")), PMIX_ERR_NOT_SUPPORTED);
}

Test(monitor, none_is_the_librarys_if_the_host_says_so)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = ask_for_beats}}, .edit_module = use_monitor,
                .edit_init = disable_monitoring);
}

Test(monitor, other_kinds_are_the_hosts_and_bad_ones_are_refused)
{
    for (long has_upcall = 0; has_upcall < 2; has_upcall++)
        RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = ask_for_others}}, .edit_module = use_monitor,
                    .parameter = has_upcall);
}

RANK_SCENARIO(require_what_nobody_honours)
{
    pmix_info_t unknown = FLAG("pmix.unheard.of");
    pmix_info_t cleanup[] = {TEXT_INFO(PMIX_REGISTER_CLEANUP, textf("%s/file", test_folder())),
                             TEXT_INFO(PMIX_JOB_CTRL_ID, "id")};

    unknown.flags = cleanup[1].flags = PMIX_INFO_REQD;
    CHECK_STATUS(
        PMIx_Process_monitor(&(pmix_info_t)FLAG(PMIX_SEND_HEARTBEAT), 0, &unknown, 1, NULL, NULL),
        PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Process_monitor(&(pmix_info_t)TEXT_INFO(PMIX_MONITOR_CANCEL, "id"), 0,
                                      &unknown, 1, NULL, NULL),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Job_control(&me, 1, cleanup, 2, NULL, NULL), PMIX_ERR_NOT_SUPPORTED);
}

Test(monitor, refuses_required_directives_in_calls_that_never_reach_the_host)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = require_what_nobody_honours}});
}
