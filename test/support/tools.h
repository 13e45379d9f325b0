/* For tests of tools. */
#ifndef SUPPORT_TOOLS_H
#define SUPPORT_TOOLS_H

#include "support/peers.h"
#include "support/scenario.h"

#include <pmix_tool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

#define PID_INFO(number) INFO(PMIX_SERVER_PIDINFO, PMIX_PID, pid, number)
#define COUNT_INFO(name, number) INFO(name, PMIX_UINT32, uint32, number)

/* Keeps the searches of this test to its own servers: by a network of its own if it may have one,
 * and otherwise by their folder. */
static inline void confine_search(void)
{
    char before[64] = "", after[64] = "";

    test_folder();
    CHECK(readlink("/proc/thread-self/ns/net", before, sizeof before - 1) > 0);
    isolate_network();
    CHECK(readlink("/proc/thread-self/ns/net", after, sizeof after - 1) > 0);
    if (strcmp(before, after) == 0)
        setenv("PMIX_SERVER_TMPDIR", getenv("TMPDIR"), 1);
}

/* The first result of a query of one key, which lives until the next. */
static inline const pmix_value_t *query_one(const char *key, pmix_info_t *qualifiers, size_t count)
{
    static pmix_info_t *results;
    static size_t found;

    PMIx_Info_free(results, found);
    CHECK_OK(PMIx_Query_info(&(pmix_query_t){(char *[]){(char *)key, NULL}, qualifiers, count}, 1,
                             &results, &found));
    return &results[0].value;
}

/* Runs pmixrun into a time limit that passes while `pmixctl why` shows the row, and squeezes the
 * spaces of its errors. A busy machine may not get that far in time. Such a run proves nothing, so
 * it is repeated with a longer limit, whatever pmixrun has said in it. */
static inline struct command *time_out_while_waiting(const char *arguments, const char *row)
{
    struct command *run = NULL;
    bool in_time = false;

    for (int seconds = 1; !in_time; seconds *= 2) {
        CHECK(seconds <= 32);
        run = command_start("exec pmixrun --timeout %d %s", seconds, arguments);
        EVENTUALLY(command_printed(run, "time limit") ||
                   strstr(RUN("pmixctl why --pid %d | tr -s ' '", (int)run->pid)->out, row));
        in_time = !command_printed(run, "time limit");
        command_wait(run);
    }
    write_text("errors", run->err);
    keep(run->err);
    run->err = RUN_OK("tr -s ' ' <errors")->out;
    return run;
}

/* Copies pmixctl and this test's program to where every user can run them. Returns the start of a
 * command line, which goes on with `./pmixctl` or `./program`. */
static inline const char *as_nobody(void)
{
    RUN_OK("install \"$(command -v pmixctl)\" pmixctl && install /proc/%d/exe program", getpid());
    return textf(AS_NOBODY " env LD_PRELOAD=%s/libpmix.so.2 ASAN_OPTIONS=verify_asan_link_order=0",
                 public_library_folder());
}

#endif
