/* What a job that has run out of time is waiting for, and where its ranks are. The library answers
 * on its own thread, which never waits for the main one. */
#include "job/timeout.h"

#include "common/query.h"
#include "common/stacks.h"
#include "common/why.h"
#include "io/sink.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

static void print_stacks(FILE *out)
{
    struct stacks stacks = {0};
    pmix_value_t answer;

    ask(UVPMIX_QUERY_JOBS, NULL, &answer);
    for (size_t i = 0; i < attributes_of(&answer).count; i++) {
        const char *job = attribute_text(attributes_at(attributes_of(&answer), i), PMIX_NSPACE);

        stacks_capture(&stacks, job, getpid(), PMIX_RANK_WILDCARD);
    }
    stacks_print(&stacks, false, out);
    stacks_free(&stacks);
    PMIx_Value_destruct(&answer);
}

void report_waiting(void)
{
    struct text report;
    pmix_status_t status = why_print(text_open(&report));

    print_stacks(report.out);

    char *text = text_close(&report);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        say("%s", line);
    if (status != PMIX_SUCCESS)
        say("cannot tell what it waits for: %s", PMIx_Error_string(status));
    free(text);
}
