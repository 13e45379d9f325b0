/* PMIx_Log: the standard streams, syslog and the host. */
#include "support/cluster.h"
#include "support/mock_host.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#define TOPIC(name)                                                                                \
    FLAG(PMIX_LOG_AGG), TEXT_INFO(PMIX_LOG_KEY, "help.txt"), TEXT_INFO(PMIX_LOG_VAL, name)
#define AT_NOON INFO(PMIX_LOG_TIMESTAMP, PMIX_TIME, time, 43200), FLAG(PMIX_LOG_TIMESTAMP_OUTPUT)

static const pmix_info_t required_record = {
    PMIX_LOG_JOB_RECORD, PMIX_INFO_REQD, {PMIX_BOOL, .data.flag = true}};

SCENARIO(write_streams)
{
    struct outcome outcome = {0};

    PMIx_Init(&me, NULL, 0);
    CHECK_OK(
        PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDOUT, "%s out\n"), TEXT_INFO(PMIX_LOG_STDERR, "err\n")),
                 NULL, 0));
    CHECK_OK(
        PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_GLOBAL_SYSLOG, "-"), TEXT_INFO(PMIX_LOG_STDOUT, "once\n"),
                       TEXT_INFO(PMIX_LOG_STDERR, "twice\n")),
                 INFOS(FLAG(PMIX_LOG_ONCE), FLAG(PMIX_LOG_TAG_OUTPUT), AT_NOON)));
    CHECK_OK(PMIx_Log_nb(INFOS(TEXT_INFO(PMIX_LOG_STDOUT, "a<b\n")),
                         INFOS(FLAG(PMIX_LOG_XML_OUTPUT)), outcome_op, &outcome));
    CHECK_OK(outcome_await(&outcome));
    CHECK_STATUS(PMIx_Log(INFOS(FLAG(PMIX_LOG_JOB_RECORD)), NULL, 0), PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(
        PMIx_Log(INFOS(FLAG(PMIX_LOG_JOB_RECORD), TEXT_INFO(PMIX_LOG_STDERR, "part\n")), NULL, 0),
        PMIX_ERR_PARTIAL_SUCCESS);
    CHECK_STATUS(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "never\n"), required_record), NULL, 0),
                 PMIX_ERR_NOT_SUPPORTED);
    for (int again = 0; again < 2; again++)
        CHECK_STATUS(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "never\n")),
                              INFOS(TOPIC("refused"), required_record)),
                     PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Log(INFOS(FLAG(PMIX_LOG_STDERR)), NULL, 0), PMIX_ERR_BAD_PARAM);
    CHECK_STATUS(PMIx_Log(NULL, 0, NULL, 0), PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(log, writes_the_callers_own_streams)
{
    const char *launchers[] = {"pmixrun -n 1", ""};

    for (size_t i = 0; i < 2; i++) {
        struct command *run = RUN_OK("%s %s", launchers[i], scenario_command(write_streams));

        CHECK_STR(run->out, "%s out\n1970-01-01T12:00:00Z [stdout] once\n"
                            "<stdout>a&#60;b&#10;</stdout>\n");
        CHECK_STR(run->err, "err\npart\n");
    }
}

/* As Open MPI 5 reports an error. */
SCENARIO(complain_and_leave)
{
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "common\n")), INFOS(TOPIC("common"))));
    barrier();
    if (me.rank != 0) {
        CHECK_OK(PMIx_Finalize(NULL, 0));
        return;
    }
    CHECK_OK(PMIx_Log_nb(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "last words\n")), INFOS(TOPIC("other")),
                         NULL, NULL));
    _exit(3);
}

Test(log, says_a_topic_once_and_before_the_rank_can_exit)
{
    struct command *run = RUN("pmixrun -n 4 %s", scenario_command(complain_and_leave));

    CHECK_EQ(run->status, 3);
    CHECK_EQ(occurrences(run->err, "common\n"), 1);
    CHECK_EQ(occurrences(run->err, "last words\n"), 1);
}

static atomic_int logged;

static void log_or_refuse(const pmix_proc_t *who, const pmix_info_t data[], size_t ndata,
                          const pmix_info_t directives[], size_t count, pmix_op_cbfunc_t done,
                          void *context)
{
    bool wanted = find_info(data, ndata, PMIX_LOG_STDERR);

    CHECK(who && find_info(directives, count, PMIX_USERID));
    logged += wanted;
    done(wanted ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED, context);
}

static void use_log(pmix_server_module_t *module)
{
    module->log = log_or_refuse;
}

RANK_SCENARIO(log_through_host)
{
    struct outcome taken = {0}, refused = {0};

    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "hidden")), INFOS(TOPIC("one"))));
    CHECK_OK(PMIx_Log_nb(INFOS(TEXT_INFO(PMIX_LOG_STDERR, "hidden")), NULL, 0, outcome_op, &taken));
    CHECK_OK(
        PMIx_Log_nb(INFOS(TEXT_INFO(PMIX_LOG_STDOUT, "shown")), NULL, 0, outcome_op, &refused));
    CHECK_OK(outcome_await(&taken));
    CHECK_OK(outcome_await(&refused));
}

static void host_logged_three(void)
{
    CHECK_EQ(logged, 3);
}

Test(log, goes_to_a_host_that_takes_it)
{
    struct command *run = RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = log_through_host}},
                                      .edit_module = use_log, .before_finalize = host_logged_three);

    CHECK_STR(run->out, "shownshown");
    CHECK_STR(run->err, "");
}

/* In a mount namespace of its own, where it plays the syslog daemon. */
SCENARIO(write_syslog)
{
    struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    int daemon = socket(AF_UNIX, SOCK_DGRAM, 0);
    char first[512] = "", second[512] = "";

    CHECK_EQ(mount("none", "/dev", "tmpfs", 0, NULL), 0);
    CHECK_EQ(bind(daemon, (struct sockaddr *)&address, sizeof address), 0);
    PMIx_Init(&me, NULL, 0);
    CHECK_STATUS(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_LOCAL_SYSLOG, "never")), &required_record, 1),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_SYSLOG, "100%n sure")), NULL, 0));
    CHECK_OK(PMIx_Log(
        INFOS(TEXT_INFO(PMIX_LOG_LOCAL_SYSLOG, "note")),
        INFOS(INT_INFO(PMIX_LOG_SYSLOG_PRI, LOG_NOTICE), FLAG(PMIX_LOG_GENERATE_TIMESTAMP))));
    CHECK(recv(daemon, first, sizeof first - 1, MSG_DONTWAIT) > 0);
    CHECK(recv(daemon, second, sizeof second - 1, MSG_DONTWAIT) > 0);
    CHECK_CONTAINS(first, textf("<%d>", LOG_USER | LOG_ERR));
    CHECK_CONTAINS(first, textf("%s:0: 100%%n sure", me.nspace));
    CHECK_CONTAINS(second, textf("<%d>", LOG_USER | LOG_NOTICE));
    CHECK_CONTAINS(second, "Z note");
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(log, reaches_syslog)
{
    need("root, to make a mount namespace", "unshare --mount true");
    RUN_OK("unshare --mount --propagation private %s", scenario_command(write_syslog));
}

RANK_SCENARIO(log_globally)
{
    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_GLOBAL_SYSLOG, "from a rank")), NULL, 0));
}

SCENARIO(be_a_gateway)
{
    struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    int daemon = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    pmix_info_t roles[] = {FLAG(PMIX_SERVER_GATEWAY), FLAG(PMIX_SERVER_SCHEDULER)};
    char first[512] = "", second[512] = "";

    CHECK_EQ(mount("none", "/dev", "tmpfs", 0, NULL), 0);
    CHECK_EQ(bind(daemon, (struct sockaddr *)&address, sizeof address), 0);
    roles[0].flags = roles[1].flags = PMIX_INFO_REQD;
    CHECK_OK(PMIx_server_init(NULL, roles, 2));
    CHECK_OK(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_GLOBAL_SYSLOG, "from afar")), NULL, 0));
    CHECK_OK(mock_register("job0"));
    await_client(start_client(proc_of("job0", 0), log_globally));
    CHECK_OK(PMIx_server_finalize());
    CHECK(recv(daemon, first, sizeof first - 1, MSG_DONTWAIT) > 0);
    CHECK(recv(daemon, second, sizeof second - 1, MSG_DONTWAIT) > 0);
    CHECK_CONTAINS(first, "from afar");
    CHECK_CONTAINS(second, "job0:0: from a rank");

    CHECK_OK(PMIx_server_init(NULL, NULL, 0));
    CHECK_STATUS(PMIx_Log(INFOS(TEXT_INFO(PMIX_LOG_GLOBAL_SYSLOG, "never")), NULL, 0),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_OK(PMIx_server_finalize());
}

Test(log, a_gateway_writes_the_global_syslog)
{
    need("root, to make a mount namespace", "unshare --mount true");
    RUN_OK("unshare --mount --propagation private %s", scenario_command(be_a_gateway));
}
