/* pmixctl, under pmixrun and under a host that admits no tools. */
#include "support/cluster.h"
#include "support/tools.h"

#include <signal.h>
#include <sys/ptrace.h>

TestSuite(pmixctl, .init = confine_search);

/* Output with each run of spaces made one. */
static const char *ctl(const char *arguments)
{
    return RUN("set -o pipefail; pmixctl %s | tr -s ' '", arguments)->out;
}

/* The value of a Python expression over `d`, the output as JSON. */
static const char *json(const char *arguments, const char *expression)
{
    return RUN_OK("pmixctl --json %s | python3 -c %s", arguments,
                  quoted(textf("import json, sys; d = json.load(sys.stdin); print(%s, end='')",
                               expression)))
        ->out;
}

RANK_SCENARIO(rank_2_stays_out)
{
    put_string("odd\033key", "a\"b\n\033[2J\xff\xc3\xa9");
    CHECK_OK(PMIx_Commit());
    if (me.rank == 2)
        await_mark("done");
    barrier();
}

Test(pmixctl, names_the_rank_that_keeps_out_of_a_fence)
{
    struct command *job = command_start("pmixrun -n 4 %s", scenario_command(rank_2_stays_out));

    EVENTUALLY(strstr(ctl("why"), " 0-1,3 2 - false -\n"));
    CHECK_STR(json("why", "[(w['call'], *w['not_arrived'].values()) for w in d]"),
              "[('fence', '2')]");
    CHECK_STR(json("list", "[(j['pid'], j['ranks'], j['left']) for j in d]"),
              textf("[(%d, 4, 4)]", job->pid));
    EVENTUALLY(strcmp(json("ps", "[r['state'] for r in d if r['pid'] and r['cpus']]"),
                      "['waiting', 'waiting', 'connected', 'waiting']") == 0);
    CHECK_STR(ctl(textf("get %d PMIX_JOB_SIZE", job->pid)), "4\n");
    CHECK_CONTAINS(ctl("get"), "\npmix.job.size PMIX_UINT32 4\n");
    CHECK_CONTAINS(ctl("get -r 3"), "\nodd\\x1bkey PMIX_STRING a\"b\\x0a\\x1b[2J\\xff\xc3\xa9\n");
    CHECK_STR(json("get -r 3", "[ascii(k['value']) for k in d if k['key'] == 'odd\\x1bkey'][0]"),
              "'a\"b\\n\\x1b[2J\\ufffd\\xe9'");
    CHECK_EQ(RUN("pmixctl get -r 2 missing")->status, 1);
    CHECK_CONTAINS(RUN("pmixctl get -r 4")->err, "has no rank 4\n");
    CHECK_CONTAINS(ctl(textf("info --pid %d", job->pid)),
                   "PMIx_Spawn host PMIX_WDIR pmix.wdir PMIX_STRING\n");
    mark("done");
    check_success_at(HERE, command_wait(job));
}

Test(pmixctl, lends_its_words_to_pmixruns_timeout)
{
    const char *row = " 0-1,3 2 - false -\n";
    struct command *job =
        time_out_while_waiting(textf("-n 4 %s", scenario_command(rank_2_stays_out)), row);

    CHECK_CONTAINS(job->err, row);
    CHECK_CONTAINS(job->err, "pmixrun: JOB CALL SECONDS WAITING NOT ARRIVED");
    CHECK_CONTAINS(job->err, ": 3 ranks: 0-1,3\n");
    CHECK_CONTAINS(job->err, "pmixrun: PMIx_Fence in libpmix.so.2\n");
}

static struct command *start_sleepers(pid_t pids[2])
{
    struct command *job =
        command_start("pmixrun -n 2 sh -c 'echo $$ >new$PMIX_RANK; mv new$PMIX_RANK pid$PMIX_RANK; "
                      "exec sleep 600'");

    EVENTUALLY(access("pid0", F_OK) == 0 && access("pid1", F_OK) == 0);
    for (int i = 0; i < 2; i++)
        pids[i] = (pid_t)strtol(read_text(textf("pid%d", i)), NULL, 10);
    EVENTUALLY(strstr(ctl("stack"), ": 2 ranks: 0-1\n"));
    return job;
}

Test(pmixctl, stack_leaves_each_rank_as_it_was)
{
    pid_t pids[2];

    start_sleepers(pids);
    kill(pids[0], SIGSTOP);
    EVENTUALLY(process_stopped(pids[0]));
    CHECK_CONTAINS(RUN_OK("pmixctl stack")->out, "sleep");
    EVENTUALLY(process_stopped(pids[0]));
    CHECK(process_lives(pids[1]) && !process_stopped(pids[1]));
}

Test(pmixctl, stack_says_when_the_kernel_forbids_tracing)
{
    pid_t pids[2];

    start_sleepers(pids);
    CHECK_EQ(ptrace(PTRACE_SEIZE, pids[1], NULL, NULL), 0);

    struct command *run = RUN("pmixctl stack");
    CHECK_EQ(run->status, 1);
    CHECK_CONTAINS(run->out, ": rank 1\n    no stack: the kernel forbids tracing it");
    CHECK_CONTAINS(run->out, "nanosleep");
    CHECK_EQ(ptrace(PTRACE_INTERRUPT, pids[1], NULL, NULL), 0);
    EVENTUALLY(ptrace(PTRACE_DETACH, pids[1], NULL, NULL) == 0);
    CHECK_CONTAINS(RUN("env -u SLURM_JOB_ID pmixctl stack --all-nodes")->err, "Slurm allocation");
}

RANK_SCENARIO(wait_in_other_ways)
{
    pmix_pdata_t name = {.key = "service"};
    pmix_value_t *value;

    if (me.rank < 2)
        PMIx_Get(peer(4), "address", NULL, 0, &value);
    if (me.rank == 2)
        PMIx_Lookup(&name, 1, INFOS(INT_INFO(PMIX_WAIT, 0)));
    if (me.rank == 3)
        PMIx_Group_construct("pair", (pmix_proc_t[]){me, *peer(4)}, 2, NULL, 0, NULL, NULL);
    await_mark("never");
}

Test(pmixctl, shows_gets_lookups_and_groups_that_wait)
{
    command_start("pmixrun -n 5 %s : -n 1 sleep 600", scenario_command(wait_in_other_ways));
    EVENTUALLY(strstr(ctl("why"), " 0-1 4 - false address\n"));
    EVENTUALLY(strstr(ctl("why"), " 2 - - true service\n"));
    EVENTUALLY(strstr(ctl("why"), " 3 4 - false pair\n"));
    EVENTUALLY(strcmp(json("ps -r 5", "d[0]['state'], d[0]['command']"), "before-init sleep") == 0);
}

Test(pmixctl, follows_output_signals_and_watches)
{
    struct command *job =
        command_start("pmixrun --keep-going -n 2 sh -c 'trap \"seq 200000; exit\" USR1; touch "
                      "up$PMIX_RANK; while sleep 0.05; do echo tick >&2; done' >own");

    EVENTUALLY(access("up0", F_OK) == 0 && access("up1", F_OK) == 0);

    struct command *copy = command_start("pmixctl output -r 0 >copy");
    struct command *tagged = command_start("pmixctl output --tag --json -r 1");
    struct command *watch = command_start("pmixctl watch");
    EVENTUALLY(command_printed(copy, "tick") && command_printed(tagged, "1]<stderr>: tick\\n"));
    RUN_OK("pmixctl signal -r 1 KILL");
    EVENTUALLY(command_printed(watch, "PMIX_ERR_PROC_ABORTED_BY_SIG"));
    RUN_OK("pmixctl signal usr1");
    command_wait(job);
    check_success_at(HERE, command_wait(copy));
    check_success_at(HERE, command_wait(watch));
    RUN_OK("seq 200000 | cmp own && cmp own copy");
}

static void check_host_heard_nothing(void)
{
    CHECK_EQ(host_calls.tool_connected + host_calls.direct_modex + host_calls.notify_event, 0);
}

Test(pmixctl, tells_which_node_to_ask_without_troubling_the_host)
{
    struct command *run =
        cluster_start(&(struct cluster){.nodes = 2,
                                        .jobs = {{.ranks = 4, .scenario = rank_2_stays_out}},
                                        .before_finalize = check_host_heard_nothing});
    pid_t first = await_mark("node0"), second = await_mark("node1");

    EVENTUALLY(strstr(ctl(textf("why -p %d", first)), " 0-1 - 2-3 true -\nEvery rank of job0"));
    EVENTUALLY(strstr(ctl(textf("why -p %d", second)), " 3 2 0-1 false -\n"));
    CHECK_EQ(occurrences(ctl("ps job0"), "\njob0 "), 4);
    CHECK_EQ(RUN("pmixctl get -p %d -r 3 word", first)->status, 1);
    CHECK_CONTAINS(RUN("pmixctl signal -p %d TERM", first)->err, "admits no tools");
    CHECK_CONTAINS(RUN("pmixctl get")->err, "2 jobs fit");
    mark("done");
    check_success_at(HERE, command_wait(run));
}

SCENARIO(look_as_another_user)
{
    pmix_proc_t others = *proc_of("roots", PMIX_RANK_WILDCARD);
    pmix_value_t *value;

    CHECK_STATUS(PMIx_tool_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, "hosts"))),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_OK(PMIx_tool_init(NULL, INFOS(FLAG(UVPMIX_TOOL_READ_ONLY))));
    CHECK_EQ(get_number(proc_of("nobodys", PMIX_RANK_WILDCARD), PMIX_JOB_SIZE), 1);
    CHECK_STATUS(PMIx_Get(&others, PMIX_JOB_SIZE, NULL, 0, &value), PMIX_ERR_NOT_FOUND);
    CHECK_EQ(query_one(UVPMIX_QUERY_WAITING, NULL, 0)->data.darray->size, 0);
    CHECK_STATUS(PMIx_Abort(1, "no", &others, 1), PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_Notify_event(1, NULL, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_STATUS(PMIx_IOF_pull(NULL, 0, NULL, 0, PMIX_FWD_ALL_CHANNELS, NULL, NULL, NULL),
                 PMIX_ERR_NO_PERMISSIONS);
    CHECK_OK(PMIx_tool_finalize());
}

Test(pmixctl, shows_a_user_no_other_users_job)
{
    need_root();

    const char *nobody = as_nobody();
    cluster_start(&(struct cluster){
        .jobs = {{"roots", .ranks = 3, .scenario = rank_2_stays_out},
                 {"nobodys", .ranks = 1, .command = "sleep 600", .uid = 65534}},
        .admits_tools = true,
    });
    EVENTUALLY(strstr(ctl("why"), " 0-1 2 ") && strstr(ctl("ps"), "nobodys 0"));

    const char *shown =
        RUN_OK("for c in list ps why; do %s ./pmixctl $c || exit; done", nobody)->out;
    CHECK(occurrences(shown, "nobodys") == 3 && !strstr(shown, "roots"));
    CHECK_CONTAINS(RUN("%s ./pmixctl get roots", nobody)->err, "cannot get roots of nobodys");
    RUN_OK("%s ./program --scenario look_as_another_user", nobody);
}

SCENARIO(look_as_an_admitted_tool)
{
    CHECK_OK(PMIx_tool_init(NULL, NULL, 0));
    CHECK_EQ(query_one(UVPMIX_QUERY_WAITING, NULL, 0)->data.darray->size, 0);
    CHECK_EQ(query_one(UVPMIX_QUERY_JOBS, NULL, 0)->data.darray->size, 1);
    CHECK_OK(PMIx_tool_finalize());
}

static void allow_other_users(void *list)
{
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_ALLOW_FOREIGN_TOOLS, NULL, PMIX_BOOL));
}

Test(pmixctl, learns_no_more_of_other_users_by_being_admitted)
{
    need_root();

    const char *nobody = as_nobody();
    cluster_start(&(struct cluster){
        .jobs = {{"roots", .ranks = 3, .scenario = rank_2_stays_out},
                 {"nobodys", .ranks = 1, .command = "sleep 600", .uid = 65534}},
        .admits_tools = true,
        .edit_init = allow_other_users,
    });
    EVENTUALLY(strstr(ctl("why"), " 0-1 2 ") && strstr(ctl("ps"), "nobodys 0"));
    RUN_OK("%s ./program --scenario look_as_an_admitted_tool", nobody);
}

Test(pmixctl, explains_mistakes)
{
    static const struct {
        const char *arguments, *message;
        int status;
    } cases[] = {
        {"", "no command given", 2},
        {"$'a\\e'", "unknown command \"a\\x1b\"", 2},
        {"ps --frob", "unknown option --frob", 2},
        {"ps --json=1", "--json takes no value", 2},
        {"ps -J", "unknown option -J", 2},
        {"ps -r", "-r needs a value", 2},
        {"ps -r -1", "\"-1\" is not a rank", 2},
        {"why -r 1", "why takes no --rank", 2},
        {"signal", "usage: pmixctl signal [JOB] SIGNAL", 2},
        {"signal FOO", "\"FOO\" is not a signal", 2},
        {"why", "found no job of yours", 1},
        {"ps gone", "found no job \"gone\"", 1},
        {"list", "found no server", 0},
        {"info >/dev/full", "cannot write the output", 1},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct command *run = RUN("pmixctl %s", cases[i].arguments);

        CHECK_CONTAINS(run->err, textf("pmixctl: %s", cases[i].message));
        CHECK(run->status == cases[i].status && occurrences(run->err, "\n") == 1);
    }
    CHECK_STR(json("list", "d"), "[]");
    CHECK_STR(json("info", "'uvpmix' in d['version'], d['limits'][0]['value']"), "True 16777216");
}

Test(pmixctl, has_each_command_in_its_pages_and_completion)
{
    RUN_OK("cd %s && . tools/pmixctl/completion.bash && COMP_WORDS=(pmixctl '') COMP_CWORD=1 && "
           "_pmixctl && "
           "diff <(printf '%%s\\n' ${COMPREPLY[@]}) <(pmixctl --help | grep -oP '^  \\K[a-z]+') && "
           "for c in ${COMPREPLY[@]}; do grep -q \"^.BR\\? $c\" tools/pmixctl/pmixctl.1 && "
           "grep -q \"pmixctl $c\" docs/pmixctl.md || exit; done",
           quoted(SOURCE_DIR));
}

Test(pmixctl, has_each_option_in_its_pages_and_completion)
{
    RUN_OK("cd %s && . tools/pmixctl/completion.bash && COMP_WORDS=(pmixctl -) COMP_CWORD=1 && "
           "_pmixctl && diff <(printf '%%s\\n' ${COMPREPLY[@]}) "
           "<(pmixctl --help | grep -oP '^  (-.,|   ) \\K--[a-z-]+') && "
           "for o in ${COMPREPLY[@]}; do grep -q \"^.B.*-${o#--}\" tools/pmixctl/pmixctl.1 && "
           "grep -q -e $o docs/pmixctl.md || exit; done",
           quoted(SOURCE_DIR));
}
