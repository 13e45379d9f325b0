/* Ranks on each release of OpenPMIx, under our server. They run programs/every_call.c. */
#include "support/cluster.h"
#include "support/openpmix.h"
#include "support/tools.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PMIXRUN "pmixrun --no-redirect "
#define OURS BUILD_DIR "/test/integration/openpmix/every_call"
#define ANY_HOSTS_PARTS "job_data values wire_up names events groups credentials clean_up"

enum {
    OTHER_USER = 4321,
    OTHER_GROUP = 4322,
};

static void set_up(void)
{
    confine_search();
}

TestSuite(clients, .init = set_up);

static const char *rank_on(enum openpmix release, char oldest, const char *parts)
{
    return textf("%s %c %s", openpmix_program(release, "every_call"), oldest, parts);
}

static const char *rank_alone_on(enum openpmix release, const char *parts)
{
    return rank_on(release, openpmix_version(release)[0], parts);
}

/* Writes ./rank, which runs rank 0 on the oldest release, and so on. The last is on our library. */
static int write_mixed_job(enum openpmix oldest, const char *parts)
{
    const char *script = "case $PMIX_RANK in\n";
    char major = openpmix_version(oldest)[0];
    int rank = 0;

    for (enum openpmix release = oldest; release < OPENPMIX_COUNT; release++)
        script = textf("%s%d) exec %s;;\n", script, rank++, rank_on(release, major, parts));
    write_text("rank",
               textf("%s%d) exec %s %c %s;;\nesac\n", script, rank, quoted(OURS), major, parts));
    return rank + 1;
}

static void check_done_on(const struct command *job, enum openpmix release, int ranks)
{
    const char *name = release == OPENPMIX_3 ? "" : "OpenPMIx ";

    CHECK_EQ(occurrences(job->out, textf("done on %s%s", name, openpmix_version(release))), ranks);
}

static void check_mixed_done(const struct command *job, enum openpmix oldest)
{
    for (enum openpmix release = oldest; release < OPENPMIX_COUNT; release++)
        check_done_on(job, release, 1);
    CHECK_EQ(occurrences(job->out, "is done on uvpmix"), 1);
}

Test(clients, each_release_makes_every_call_under_pmixrun)
{
    for (enum openpmix release = OPENPMIX_3; release < OPENPMIX_COUNT; release++) {
        struct command *job =
            RUN_OK(PMIXRUN "-n 3 %s", rank_alone_on(release, ANY_HOSTS_PARTS " query spawn"));

        check_done_on(job, release, 3);
        CHECK_STR(job->err, "");
        CHECK(access("doomed0", F_OK) != 0);
    }
}

/* 3.2 has no groups. */
Test(clients, releases_share_a_job_with_ours_across_nodes)
{
    for (enum openpmix oldest = OPENPMIX_3; oldest <= OPENPMIX_4; oldest++) {
        int ranks = write_mixed_job(oldest, ANY_HOSTS_PARTS " spawn");
        struct command *job =
            RUN_CLUSTER(.nodes = 2,
                        .jobs = {{.ranks = ranks, .command = "exec sh rank", .cyclic = oldest}});

        check_mixed_done(job, oldest);
        CHECK_STR(job->err, "");
    }
}

/* Its part in wire_up, by PMI-1. */
static const char pmi_rank[] =
    "ask() { echo \"cmd=$1\" >&$PMI_FD; read -r reply <&$PMI_FD; [[ $reply == *\"$2\"* ]] || exit; "
    "}\n"
    "ask 'init pmi_version=1 pmi_subversion=1' rc=0\n"
    "ask \"put kvsname=$PMIX_NAMESPACE key=card$PMI_RANK value=of-$PMI_RANK\" rc=0\n"
    "ask barrier_in barrier_out\n"
    "for ((rank = 0; rank < PMI_SIZE; rank++)); do\n"
    "    ask \"get kvsname=$PMIX_NAMESPACE key=card$rank\" value=of-$rank\n"
    "done\n"
    "ask barrier_in barrier_out\n"
    "ask finalize finalize_ack\n"
    "echo 'done by PMI'\n";

Test(clients, releases_share_a_job_with_pmi)
{
    int ranks = write_mixed_job(OPENPMIX_3, "wire_up");

    write_text("pmi", pmi_rank);

    struct command *job = RUN_OK(PMIXRUN "-n %d sh rank : -n 1 bash pmi", ranks);
    check_mixed_done(job, OPENPMIX_3);
    CHECK_CONTAINS(job->out, "done by PMI");
}

static pmix_status_t echo(const pmix_info_t info[], size_t count, pmix_info_cbfunc_t done,
                          void *context)
{
    pmix_info_t answer = TEXT_INFO("echo", find_info(info, count, "echo")->data.string);

    CHECK_EQ(find_info(info, count, PMIX_USERID)->data.uint32, getuid());
    CHECK_EQ(find_info(info, count, PMIX_GRPID)->data.uint32, getgid());
    done(PMIX_SUCCESS, &answer, 1, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_allocate(const pmix_proc_t *proc, pmix_alloc_directive_t directive,
                                 const pmix_info_t info[], size_t count, pmix_info_cbfunc_t done,
                                 void *context)
{
    (void)proc;
    CHECK_EQ(directive, PMIX_ALLOC_EXTEND);
    return echo(info, count, done, context);
}

static pmix_status_t on_control(const pmix_proc_t *proc, const pmix_proc_t targets[],
                                size_t target_count, const pmix_info_t info[], size_t count,
                                pmix_info_cbfunc_t done, void *context)
{
    CHECK(target_count == 1 && targets->rank == proc->rank);
    return echo(info, count, done, context);
}

static pmix_status_t on_monitor(const pmix_proc_t *proc, const pmix_info_t *monitor,
                                pmix_status_t code, const pmix_info_t info[], size_t count,
                                pmix_info_cbfunc_t done, void *context)
{
    (void)proc, (void)code;
    CHECK_STR(monitor->key, "hosts.own");
    return echo(info, count, done, context);
}

static void on_log(const pmix_proc_t *proc, const pmix_info_t data[], size_t data_count,
                   const pmix_info_t info[], size_t count, pmix_op_cbfunc_t done, void *context)
{
    (void)info, (void)count;
    CHECK_STR(find_info(data, data_count, PMIX_LOG_STDERR)->data.string,
              textf("logged by %u", proc->rank));
    mark(textf("log%u", proc->rank));
    done(PMIX_SUCCESS, context);
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status, const char text[],
                              pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t done,
                              void *context)
{
    (void)object, (void)done, (void)context;
    CHECK(status == 0 && count == 1 && procs->rank == proc->rank);
    CHECK_STR(text, "only asking");
    mark(textf("abort%u", proc->rank));
    return PMIX_OPERATION_SUCCEEDED;
}

static void answer_everything(pmix_server_module_t *module)
{
    module->allocate = on_allocate;
    module->job_control = on_control;
    module->monitor = on_monitor;
    module->log = on_log;
    module->abort = on_abort;
}

Test(clients, each_release_reaches_the_hosts_services_and_is_monitored)
{
    int ranks = write_mixed_job(OPENPMIX_3, "ask_host fall_silent");

    setenv("UVPMIX_TRACE", "1", 1);

    struct command *job = RUN_CLUSTER(.jobs = {{.ranks = ranks, .command = "exec sh rank"}},
                                      .edit_module = answer_everything);
    check_mixed_done(job, OPENPMIX_3);
    for (int rank = 0; rank < OPENPMIX_COUNT; rank++) {
        CHECK(marked(textf("log%d", rank)) && marked(textf("abort%d", rank)));
        CHECK_CONTAINS(job->err, textf("from job0:%d monitor #1 ", rank));
    }
}

Test(clients, each_release_takes_more_than_its_usual_largest_reply)
{
    check_mixed_done(RUN_OK(PMIXRUN "-n %d sh rank", write_mixed_job(OPENPMIX_3, "large_value")),
                     OPENPMIX_3);
}

Test(clients, a_death_fails_the_others_fence)
{
    int ranks = write_mixed_job(OPENPMIX_3, "lose_first");

    check_mixed_done(RUN_CLUSTER(.jobs = {{.ranks = ranks, .command = "exec sh rank"}}, .deaths = 1,
                                 .hides_deaths = true),
                     OPENPMIX_4);
}

Test(clients, show_in_pmixctl_with_their_pids)
{
    int ranks = write_mixed_job(OPENPMIX_3, "linger");

    /* pmixrun knows the pid of the shell, and only the server that of the rank. */
    struct command *job = command_start(PMIXRUN "-n %d sh -c 'sh rank; exit'", ranks);
    EVENTUALLY(strstr(RUN("pmixctl why | tr -s ' '")->out, " 1-4 0 - false -\n"));
    EVENTUALLY(command_printed(job, "rank 0 has"));

    const char *shown =
        RUN_OK(
            "pmixctl ps --json | python3 -c %s",
            quoted("import json, sys\n"
                   "for r in json.load(sys.stdin): print('rank', r['rank'], 'has pid', r['pid'])"))
            ->out;
    write_text("go", "");
    check_success_at(HERE, command_wait(job));
    write_text("printed", job->out);
    CHECK_STR(shown, RUN_OK("grep 'has pid' printed | sort")->out);
}

Test(clients, wait_in_init_for_a_debugger)
{
    int ranks = write_mixed_job(OPENPMIX_3, "linger");
    struct command *job = command_start(PMIXRUN "--stop-in-init -n %d sh rank", ranks);

    EVENTUALLY(occurrences(RUN("pmixctl ps")->out, " connected ") == OPENPMIX_COUNT);
    CHECK(!command_printed(job, "has pid"));
    write_text("go", "");
    RUN_OK("pmixctl release");
    check_mixed_done(check_success_at(HERE, command_wait(job)), OPENPMIX_3);
}

static void give_away(const pmix_proc_t *proc, char ***env)
{
    (void)env;
    CHECK_OK(PMIx_server_register_client(proc, OTHER_USER, OTHER_USER, NULL, NULL, NULL));
}

/* Only a member of the group may remove a file from that folder, and the host has not named it. */
Test(clients, root_cleans_up_with_the_ranks_own_groups)
{
    need_root();
    write_text("rank",
               textf("cd shared && exec setpriv --reuid %d --regid %d --groups %d ../%s",
                     OTHER_USER, OTHER_USER, OTHER_GROUP, rank_alone_on(OPENPMIX_4, "clean_up")));
    RUN_OK("chmod 755 . .. && install -d -m 770 -g %d shared", OTHER_GROUP);
    RUN_CLUSTER(.jobs = {{.ranks = 1, .command = "exec sh rank"}}, .before_fork = give_away);
    CHECK_EQ(count_entries("shared"), 0);
}

Test(clients, another_users_is_refused_whatever_it_claims)
{
    need_root();
    need("user namespaces", "setpriv --reuid 4321 unshare --map-root-user true");

    /* In its own user namespace it is root, and its hello says so. */
    const char *rank = rank_alone_on(OPENPMIX_4, "wire_up");
    RUN_OK("chmod 755 . ..");

    struct command *job =
        RUN(PMIXRUN "-n 1 setpriv --reuid %d unshare --map-root-user %s", OTHER_USER, rank);
    CHECK_EQ(job->status, 1);
    CHECK_CONTAINS(job->err, "belongs to uid 0, and this process has uid 4321\n");
    CHECK_CONTAINS(job->err, "PMIx_Init");
}

Test(clients, a_refused_rank_or_tool_fails_in_its_init)
{
    for (enum openpmix release = OPENPMIX_3; release < OPENPMIX_COUNT; release++) {
        const char *program = openpmix_program(release, "every_call");
        const char *rank = RUN(PMIXRUN "-n 1 env PMIX_RANK=7 %s 3", program)->err;
        const char *tool = RUN(PMIXRUN "-n 1 %s tool", program)->err;

        CHECK_CONTAINS(rank, "has no rank 7 on this node\n");
        CHECK_CONTAINS(rank, "PMIx_Init(");
        CHECK_CONTAINS(tool, ": it is a tool\n");
        CHECK_CONTAINS(tool, ": PMIx_tool_init(");
    }
}

Test(clients, a_sites_parameter_file_does_not_keep_them_out)
{
    int ranks = write_mixed_job(OPENPMIX_3, "wire_up");

    write_text("site", "gds = ^hash\npsec = munge\npsquash = native\n");
    check_mixed_done(
        RUN_OK("PMIX_MCA_mca_base_param_files=$PWD/site " PMIXRUN "-n %d sh rank", ranks),
        OPENPMIX_3);
}
