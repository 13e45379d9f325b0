/* What a job that has run out of time is waiting for. The library answers that on its own thread,
 * which never waits for the main one. */
#include "job/timeout.h"

#include "common/why.h"
#include "io/sink.h"

#include <stdlib.h>
#include <string.h>

void report_waiting(void)
{
    struct text report;
    pmix_status_t status = why_print(text_open(&report));
    char *text = text_close(&report);

    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        say("%s", line);
    if (status != PMIX_SUCCESS)
        say("cannot tell what it waits for: %s", PMIx_Error_string(status));
    free(text);
}
