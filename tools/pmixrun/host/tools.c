/* Tools such as pmixctl and debuggers: who is admitted, and the output that they pull. The library
 * is given output only while someone wants it, and only as fast as it takes it. */
#include "host/tools.h"

#include "host/upcall.h"
#include "io/output.h"
#include "job/job.h"
#include "job/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FULL_BYTES = 1 << 20
};

struct pull {
    TAILQ_ENTRY(pull) link;
    pmix_proc_t source;
    pmix_iof_channel_t channels;
    bool redirect;
};

static TAILQ_HEAD(, pull) pulls = TAILQ_HEAD_INITIALIZER(pulls);
static size_t undelivered;

/* A tool may bring its own name, but not one of this session's. */
static pmix_status_t name_tool(const struct upcall *call, pmix_proc_t *tool)
{
    static unsigned long count;
    const char *nspace = info_text(upcall_info(call, PMIX_NSPACE));
    int64_t rank = 0;

    if (!nspace || !*nspace) {
        snprintf(tool->nspace, sizeof(tool->nspace), "%s-tool@%lu", session.name, ++count);
        return PMIX_SUCCESS;
    }
    if (job_find(nspace) || strcmp(nspace, session.name) == 0)
        return PMIX_ERR_EXISTS;
    info_number(upcall_info(call, PMIX_RANK), &rank);
    PMIx_Load_procid(tool, nspace, (pmix_rank_t)rank);
    return PMIX_SUCCESS;
}

/* A tool can start programs, so it must be the same user, or root. The library takes the user from
 * the kernel. */
void serve_tool(const struct upcall *call)
{
    pmix_proc_t tool = {0};
    int64_t uid = upcall_number(call, PMIX_USERID, -1);
    pmix_status_t status = PMIX_ERR_NO_PERMISSIONS;

    if (uid == geteuid() || uid == 0)
        status = name_tool(call, &tool);
    call->done.tool(status, &tool, call->cbdata);
}

static void pull_start(const struct pull *wanted)
{
    struct pull *pull = allocate(1, sizeof(*pull));

    *pull = *wanted;
    TAILQ_INSERT_TAIL(&pulls, pull, link);
}

/* The library does not say whose pull ends. Of those that fit, a redirection goes first: output
 * that is shown twice is better than output that is lost. */
static void pull_stop(const struct pull *ended)
{
    struct pull *found = NULL;

    for (struct pull *pull = TAILQ_FIRST(&pulls); pull; pull = TAILQ_NEXT(pull, link)) {
        if (!same_proc(&pull->source, &ended->source) || pull->channels != ended->channels)
            continue;
        if (!found || pull->redirect)
            found = pull;
    }
    if (found)
        TAILQ_REMOVE(&pulls, found, link);
    free(found);
}

static bool wants_redirect(const struct upcall *call)
{
    const pmix_info_t *redirect = upcall_info(call, PMIX_IOF_REDIRECT);

    if (redirect)
        return info_true(redirect);
    return !info_true(upcall_info(call, PMIX_IOF_COPY));
}

static bool names_unknown_job(const struct upcall *call)
{
    for (size_t i = 0; i < call->proc_count; i++) {
        if (call->procs[i].nspace[0] && !job_find(call->procs[i].nspace))
            return true;
    }
    return false;
}

void serve_pull(const struct upcall *call)
{
    void (*change)(const struct pull *) = pull_start;
    struct pull pull = {
        .channels = (pmix_iof_channel_t)call->code,
        .redirect = wants_redirect(call),
    };

    if (info_true(upcall_info(call, PMIX_IOF_STOP))) {
        change = pull_stop;
    } else if (names_unknown_job(call)) {
        upcall_answer(call, PMIX_ERR_NOT_FOUND);
        return;
    }
    /* No processes mean all of them, as an empty source does. */
    if (call->proc_count == 0)
        change(&pull);
    for (size_t i = 0; i < call->proc_count; i++) {
        pull.source = call->procs[i];
        change(&pull);
    }
    upcall_answer(call, PMIX_SUCCESS);
}

static void serve_delivered(const struct upcall *call)
{
    undelivered -= call->count;
    output_resume();
}

/* On the library's thread. */
static void on_delivered(pmix_status_t status, void *cost)
{
    (void)status;
    upcall_post(&(struct upcall){.serve = serve_delivered, .count = *(size_t *)cost});
    free(cost);
}

bool tools_deliver(const pmix_proc_t *source, pmix_iof_channel_t channel, const char *bytes,
                   size_t size, bool always)
{
    bool wanted = always;
    bool redirected = false;

    for (const struct pull *pull = TAILQ_FIRST(&pulls); pull; pull = TAILQ_NEXT(pull, link)) {
        if (pull->channels & channel && proc_matches(&pull->source, source)) {
            wanted = true;
            redirected |= pull->redirect;
        }
    }
    if (!wanted)
        return false;

    pmix_byte_object_t payload = {.bytes = (char *)bytes, .size = size};
    pmix_info_t complete = {.key = PMIX_IOF_COMPLETE, .value = {PMIX_BOOL, .data.flag = true}};
    size_t charge = size + sizeof(complete);
    size_t *cost = allocate(1, sizeof(*cost));
    pmix_status_t status;

    *cost = charge;
    if (size > 0)
        status = PMIx_server_IOF_deliver(source, channel, &payload, NULL, 0, on_delivered, cost);
    else
        status =
            PMIx_server_IOF_deliver(source, channel, &payload, &complete, 1, on_delivered, cost);
    if (status != PMIX_SUCCESS) {
        free(cost);
        return false;
    }
    undelivered += charge;
    return redirected;
}

bool tools_full(void)
{
    return undelivered >= FULL_BYTES;
}

bool tools_idle(void)
{
    return undelivered == 0;
}
