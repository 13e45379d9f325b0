/* The limits of a tool's search and of the trace, under a cap on memory and CPU time. */
#include "../../lib/base/limits.h"

#include "support/mock_host.h"
#include "support/tools.h"

#include <dirent.h>
#include <signal.h>
#include <sys/stat.h>

TestSuite(limits, .init = confine_search);

SCENARIO(host)
{
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_NSPACE, scenario_args[0]),
                                          TEXT_INFO(PMIX_SERVER_TMPDIR, scenario_args[1]),
                                          FLAG(PMIX_SERVER_TOOL_SUPPORT))));
    mark(scenario_args[0]);
    pause();
}

static pid_t start_host(const char *name, const char *folder)
{
    RUN_OK("mkdir -p %s", folder);
    command_start("%s %s %s", scenario_command(host), name, folder);
    return await_mark(name);
}

static pmix_status_t look_for(pmix_info_t choice, const char *folder)
{
    pmix_status_t status = PMIx_tool_init(
        &me, INFOS(choice, FLAG(UVPMIX_TOOL_READ_ONLY), TEXT_INFO(PMIX_SERVER_TMPDIR, folder)));

    if (status == PMIX_SUCCESS)
        CHECK_OK(PMIx_tool_finalize());
    return status;
}

#define NAMED(name) (pmix_info_t) TEXT_INFO(PMIX_SERVER_NSPACE, name)

SCENARIO(search_deep)
{
    cap_memory_and_time(64);
    CHECK_OK(look_for(NAMED("deep"), "top/d"));
    CHECK_STATUS(look_for(NAMED("deep"), "top"), PMIX_ERR_UNREACH);
}

Test(limits, a_search_goes_only_so_deep)
{
    const char *folder = "top/d";

    for (int i = 0; i < LIMIT_SEARCH_DEPTH; i++)
        folder = textf("%s/d", folder);
    start_host("deep", folder);
    RUN_OK("%s", scenario_command(search_deep));
}

/* With one folder too many, the server moves to the one that a search comes to last. */
SCENARIO(search_wide)
{
    cap_memory_and_time(64);
    for (int i = 1; i < LIMIT_SEARCH_FOLDERS; i++)
        CHECK(mkdir(textf("top/%d", i), 0700) == 0);
    CHECK_OK(look_for(NAMED("wide"), "top"));

    CHECK(mkdir("top/one more", 0700) == 0 && rename("top/home", "home") == 0);
    CHECK(mkdir("top/home", 0700) == 0);

    DIR *top = opendir("top");
    const char *last = NULL;
    for (const struct dirent *entry; (entry = readdir(top));)
        last = entry->d_name[0] == '.' ? last : textf("top/%s", entry->d_name);
    closedir(top);
    CHECK(rename(scenario_args[0], textf("%s/uvpmix.moved", last)) == 0);
    CHECK_OK(look_for(NAMED("wide"), last));
    CHECK_STATUS(look_for(NAMED("wide"), "top"), PMIX_ERR_UNREACH);
}

Test(limits, a_search_enters_only_so_many_folders)
{
    start_host("wide", "top/home");
    RUN_OK("%s home/$(ls top/home)", scenario_command(search_wide));
}

SCENARIO(search_past_a_stopped_server)
{
    double began = seconds_now();

    cap_memory_and_time(64);
    CHECK_OK(look_for(NAMED(scenario_args[0]), "top"));
    CHECK(seconds_now() - began > LIMIT_SEARCH_SECONDS - 1);
    CHECK(seconds_now() - began < LIMIT_HELLO_SECONDS);
}

Test(limits, a_search_passes_over_a_server_that_does_not_answer)
{
    pid_t a = start_host("a", "top"), b = start_host("b", "top"), first = a < b ? a : b;

    kill(first, SIGSTOP);
    EVENTUALLY(process_stopped(first));
    RUN_OK("%s %s", scenario_command(search_past_a_stopped_server), first == a ? "b" : "a");
}

SCENARIO(read_long_files)
{
    pmix_info_t file = TEXT_INFO(PMIX_TOOL_ATTACHMENT_FILE, "copy");
    const char *text = read_text(scenario_args[0]);

    cap_memory_and_time(64);
    write_text("copy", textf("%*s", LIMIT_RENDEZVOUS_BYTES, text));
    CHECK_OK(look_for(file, "top"));
    write_text("copy", textf("%*s", LIMIT_RENDEZVOUS_BYTES + 1, text));
    CHECK_STATUS(look_for(file, "top"), PMIX_ERR_BAD_PARAM);
    CHECK(truncate("copy", 1 << 30) == 0);
    CHECK_STATUS(look_for(file, "top"), PMIX_ERR_BAD_PARAM);
}

Test(limits, a_long_file_is_no_rendezvous_file)
{
    start_host("a", "top");
    CHECK_EQ(occurrences(RUN_OK("%s top/*/rendezvous", scenario_command(read_long_files))->err,
                         "cannot use copy: it is too long for a rendezvous file\n"),
             2);
}

RANK_SCENARIO(commit_many_keys)
{
    for (int round = 0; round < 8; round++) {
        for (int key = 0; key < 1000; key++)
            put_string(textf("key%d", key), "value");
        CHECK_OK(PMIx_Commit());
    }
}

SCENARIO(serve_a_slurm_step)
{
    cap_memory_and_time(64);
    CHECK_OK(PMIx_server_init(NULL, INFOS(TEXT_INFO(PMIX_SERVER_TMPDIR, "spool/step"))));
    CHECK_OK(mock_register("slurm.pmix.1.0"));
    await_client(start_client(proc_of("slurm.pmix.1.0", 0), commit_many_keys));
    CHECK_OK(PMIx_server_finalize());
}

#define LOG "spool/uvpmix-trace.log"

Test(limits, the_trace_cuts_long_lines_and_stops_when_its_log_is_full)
{
    const char *step = textf("PMIX_DEBUG=1 %s", scenario_command(serve_a_slurm_step));
    int room = 2 * LIMIT_TRACE_LINE_BYTES;

    need_root(); /* there is no log if the step's user owns the folder above */
    RUN_OK("mkdir -m 755 spool spool/step && truncate -s %d " LOG, LIMIT_TRACE_LOG_BYTES - room);
    RUN_OK("%s", step);

    const char *added = RUN_OK("tail -c +%d " LOG, LIMIT_TRACE_LOG_BYTES - room + 1)->out;
    CHECK_EQ(occurrences(added, "...\n"), 2);
    CHECK_STR(strstr(added, "uvpmix: the log is full"),
              "uvpmix: the log is full, and this step's trace ends\n");

    RUN_OK("%s && test $(wc -c <" LOG ".old) -gt %d", step, LIMIT_TRACE_LOG_BYTES);
    CHECK_EQ(occurrences(read_text(LOG), "...\n"), 8);
    CHECK_EQ(atoi(RUN_OK("wc -L <" LOG)->out), LIMIT_TRACE_LINE_BYTES + strlen("..."));
}
