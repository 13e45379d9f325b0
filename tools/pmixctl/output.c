/* output: a copy of a job's output as it comes. */
#include "commands.h"
#include "follow.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

#include <unistd.h>

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                      pmix_byte_object_t *payload, pmix_info_t info[], size_t count)
{
    bool is_output = channel == PMIX_FWD_STDOUT_CHANNEL;
    FILE *out = stdout;

    (void)id, (void)info, (void)count;
    if (!options.json) {
        if (!is_output)
            out = stderr;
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

void run_output(void)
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
