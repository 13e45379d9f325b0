/* Following jobs to their end, by asking their servers again and again. */
#include "follow.h"

#include "common/query.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

#include <poll.h>
#include <unistd.h>

enum {
    POLL_MS = 200
};

/* That thread blocks SIGPIPE, so it must end the program itself. */
void flush_or_exit(FILE *out)
{
    if (fflush(out) != 0 || ferror(out))
        _exit(EXIT_FAILURE);
}

static bool has_ranks_left(struct attributes list)
{
    for (size_t i = 0; i < list.count; i++) {
        if (attribute_number(attributes_at(list, i), UVPMIX_RANKS_LEFT) > 0)
            return true;
    }
    return false;
}

static bool is_running(const struct job *job)
{
    const char *name = NULL; /* every job of its server, even one that starts later */
    pmix_value_t found;

    if (options.job)
        name = job->name;
    if (PMIx_tool_set_server(&job->server, NULL, 0) != PMIX_SUCCESS)
        return false;

    pmix_status_t status = ask_about(UVPMIX_QUERY_JOBS, name, &found);
    bool running = status == PMIX_ERR_TIMEOUT || has_ranks_left(attributes_of(&found));
    PMIx_Value_destruct(&found);
    return running;
}

static bool any_is_running(void)
{
    for (size_t i = 0; i < job_count; i++) {
        if (is_running(&jobs[i]))
            return true;
    }
    return false;
}

/* No event tells of a job's end under every host. */
void await_end(void)
{
    while (any_is_running())
        poll(NULL, 0, POLL_MS);
    poll(NULL, 0, POLL_MS); /* for its last output and events */
}
