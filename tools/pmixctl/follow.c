/* watch and output. The library's thread prints, while the main one waits for the jobs to end. */
#include "pmixctl.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

enum {
    LOOK_MS = 200
};

/* The reader has gone. That thread blocks SIGPIPE, so it must end the program itself. */
static void flush_or_exit(FILE *out)
{
    if (fflush(out) != 0 || ferror(out))
        _exit(EXIT_FAILURE);
}

static bool is_running(const struct job *job)
{
    pmix_value_t found = {0};

    if (PMIx_tool_set_server(&job->server, NULL, 0) == PMIX_SUCCESS &&
        ask_about(UVPMIX_QUERY_JOBS, options.job ? job->name : NULL, &found) == PMIX_ERR_TIMEOUT)
        return true;

    bool running = false;
    for (size_t i = 0; i < facts_of(&found).count; i++)
        running |= fact_number(facts_of(&facts_of(&found).items[i].value), UVPMIX_RANKS_LEFT) > 0;
    PMIx_Value_destruct(&found);
    return running;
}

/* No event tells of a job's end under every host. Its last words come during one more round. */
static void await_end(void)
{
    for (bool running = true; running; poll(NULL, 0, LOOK_MS)) {
        running = false;
        for (size_t i = 0; i < job_count && !running; i++)
            running = is_running(&jobs[i]);
    }
}

static bool concerns_choice(const pmix_proc_t *source, struct facts facts)
{
    const pmix_value_t *affected = fact(facts, PMIX_EVENT_AFFECTED_PROC);

    if (affected && affected->type == PMIX_PROC && affected->data.proc)
        source = affected->data.proc;
    for (size_t i = 0; options.job && i < job_count; i++) {
        if (strcmp(source->nspace, jobs[i].name) == 0 ||
            strcmp(source->nspace, jobs[i].server.nspace) == 0)
            return true;
    }
    return !options.job;
}

static void print_event(pmix_status_t code, const pmix_proc_t *source, struct facts facts)
{
    pmix_data_array_t infos = {PMIX_INFO, facts.count, (void *)facts.items};
    bool json = options.json;
    char stamp[32] = "";
    struct tm now;

    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(stamp, sizeof stamp, json ? "%FT%T%z" : "%T", &now);
    printf(json ? "{\"time\": \"%s\", \"event\": \"%s\", \"code\": %d, \"source\": "
                : "%s  %s (%d) from ",
           stamp, PMIx_Error_string(code), code);
    print_value(stdout, &(pmix_value_t){PMIX_PROC, .data.proc = (pmix_proc_t *)source}, json);
    fputs(json ? ", \"infos\": " : "  ", stdout);
    print_value(stdout, &(pmix_value_t){PMIX_DATA_ARRAY, .data.darray = &infos}, json);
    puts(json ? "}" : "");
    flush_or_exit(stdout);
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t *results, size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    (void)id, (void)results, (void)result_count;
    if (concerns_choice(source, (struct facts){info, count}))
        print_event(code, source, (struct facts){info, count});
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

void watch(void)
{
    choose_jobs();
    for (size_t i = 0; i < job_count; i++)
        visit(&jobs[i], true);

    pmix_status_t status = PMIx_Register_event_handler(NULL, 0, NULL, 0, on_event, NULL, NULL);
    if (status < 0)
        quit(EXIT_FAILURE, "cannot watch: %s", PMIx_Error_string(status));
    await_end();
}

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                      pmix_byte_object_t *payload, pmix_info_t info[], size_t count)
{
    bool is_output = channel == PMIX_FWD_STDOUT_CHANNEL;
    FILE *out = is_output || options.json ? stdout : stderr;

    (void)id, (void)info, (void)count;
    if (!options.json) {
        fwrite(payload->bytes, 1, payload->size, out);
    } else if (payload->size) {
        fputs("{\"job\": ", out);
        print_json(out, source->nspace, strlen(source->nspace));
        printf(", \"rank\": %u, \"stream\": \"%s\", \"text\": ", source->rank,
               is_output ? "stdout" : "stderr");
        print_json(out, payload->bytes, payload->size);
        puts("}");
    }
    flush_or_exit(out);
}

void output(void)
{
    const struct job *job = choose_one_job(false);
    pmix_proc_t ranks = chosen_ranks(job);
    /* Lines are kept whole, but a prompt or a progress bar shows after a second. */
    pmix_info_t how[] = {
        {PMIX_IOF_COPY, .value = {PMIX_BOOL, .data.flag = true}},
        {PMIX_IOF_OUTPUT_RAW, .value = {PMIX_BOOL, .data.flag = false}},
        {PMIX_IOF_BUFFERING_TIME, .value = {PMIX_UINT32, .data.uint32 = 1}},
        {PMIX_IOF_TAG_OUTPUT, .value = {PMIX_BOOL, .data.flag = options.tag}},
    };
    pmix_status_t status =
        PMIx_IOF_pull(&ranks, 1, how, COUNT_OF(how),
                      PMIX_FWD_STDOUT_CHANNEL | PMIX_FWD_STDERR_CHANNEL, on_output, NULL, NULL);

    if (status < 0)
        quit(EXIT_FAILURE, "the host does not forward the output of %s: %s", job->name,
             PMIx_Error_string(status));
    if (isatty(STDERR_FILENO))
        fputs("pmixctl: following the job's output; Ctrl-C leaves it running\n", stderr);
    options.job = job->name;
    await_end();
}
