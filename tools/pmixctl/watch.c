/* watch: events as they come. */
#include "commands.h"
#include "common/query.h"
#include "common/value.h"
#include "follow.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

#include <time.h>

static bool concerns_choice(const pmix_proc_t *source, struct attributes attributes)
{
    const pmix_value_t *affected = attribute_find(attributes, PMIX_EVENT_AFFECTED_PROC);

    if (!options.job)
        return true;
    if (affected && affected->type == PMIX_PROC && affected->data.proc)
        source = affected->data.proc;
    for (size_t i = 0; i < job_count; i++) {
        if (strcmp(source->nspace, jobs[i].name) == 0 ||
            strcmp(source->nspace, jobs[i].server.nspace) == 0)
            return true;
    }
    return false;
}

/* What stands around the source and the infos, in the two forms of a line. */
struct event_form {
    const char *before_infos;
    const char *after_infos;
};

static struct event_form print_event_head(pmix_status_t code)
{
    time_t seconds = time(NULL);
    struct tm now = {0};
    char stamp[32] = "";

    localtime_r(&seconds, &now);
    if (options.json) {
        strftime(stamp, sizeof stamp, "%FT%T%z", &now);
        printf("{\"time\": \"%s\", \"event\": \"%s\", \"code\": %d, \"source\": ", stamp,
               PMIx_Error_string(code), code);
        return (struct event_form){", \"infos\": ", "}"};
    }
    strftime(stamp, sizeof stamp, "%T", &now);
    printf("%s  %s (%d) from ", stamp, PMIx_Error_string(code), code);
    return (struct event_form){"  ", ""};
}

static void print_event(pmix_status_t code, const pmix_proc_t *source, struct attributes attributes)
{
    pmix_data_array_t infos = {PMIX_INFO, attributes.count, (void *)attributes.items};
    struct event_form form = print_event_head(code);

    print_value(stdout, &(pmix_value_t){PMIX_PROC, .data.proc = (pmix_proc_t *)source},
                options.json);
    fputs(form.before_infos, stdout);
    print_value(stdout, &(pmix_value_t){PMIX_DATA_ARRAY, .data.darray = &infos}, options.json);
    puts(form.after_infos);
    flush_or_exit(stdout);
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t *results, size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    (void)id, (void)results, (void)result_count;
    if (concerns_choice(source, (struct attributes){info, count}))
        print_event(code, source, (struct attributes){info, count});
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

void run_watch(void)
{
    choose_jobs();
    for (size_t i = 0; i < job_count; i++)
        job_attach(&jobs[i], true);

    pmix_status_t status = PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL);
    if (status < 0)
        quit(EXIT_FAILURE, "cannot watch: %s", PMIx_Error_string(status));
    await_end();
}
