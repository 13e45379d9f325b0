/* What clients say of themselves (Init, Finalize, Abort), and what they and tools ask to have done
 * to others (signals, pausing, killing). */
#include "host/control.h"

#include "host/events.h"
#include "host/publish.h"
#include "host/registration.h"
#include "host/upcall.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/supervisor.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The topology is handed over only now. Its discovery so overlaps the ranks' own start, and a
 * program that never calls Init does not pay for it. */
void serve_connected(const struct upcall *call)
{
    struct rank *rank = rank_find(&call->caller);

    if (!rank || rank->process == PROCESS_DONE) {
        upcall_answer(call, PMIX_ERR_NOT_FOUND);
        return;
    }
    upcall_answer(call, job_share_topology(rank->job));
    supervisor_rank_connected(rank);
}

void serve_finalized(const struct upcall *call)
{
    struct rank *rank = rank_find(&call->caller);

    if (rank)
        supervisor_rank_finalized(rank);
}

void serve_lost(const struct upcall *call)
{
    struct rank *rank = rank_find(&call->caller);

    if (rank)
        supervisor_rank_lost(rank);
    else
        serve_tool_gone(call);
}

/* A tool belongs to no job, and so is an application by itself. */
void serve_tool_gone(const struct upcall *call)
{
    if (!job_find(call->caller.nspace))
        names_forget_application(&call->caller);
}

void serve_ready(const struct upcall *call)
{
    struct rank *rank = rank_find(&call->caller);

    if (rank)
        announce_ready(rank, call->message);
    free((char *)call->message);
}

struct order {
    int signal;
    bool ends;     /* SIGKILL follows if need be */
    int exit_code; /* of an abort */
};

static void order_rank(const struct order *order, struct rank *rank)
{
    if (!order->ends) {
        rank_signal(rank, order->signal);
        return;
    }
    rank->commanded = true;
    if (!rank->ordered_code)
        rank->ordered_code = order->exit_code;
    supervisor_end_rank(rank, order->signal);
}

static void carry_out(const struct order *order, const pmix_proc_t *target)
{
    struct job *job = job_find(target->nspace);

    if (target->rank != PMIX_RANK_WILDCARD) {
        order_rank(order, &job->ranks[target->rank]);
        return;
    }
    for (uint32_t i = 0; i < job->size; i++)
        order_rank(order, &job->ranks[i]);
}

/* No targets mean the caller's own job. Nothing is done unless every target exists. */
static pmix_status_t give_order(const struct upcall *call, const struct order *order)
{
    const pmix_proc_t *targets = call->procs;
    size_t count = call->proc_count;
    pmix_proc_t own_job;

    if (count == 0) {
        PMIx_Load_procid(&own_job, call->caller.nspace, PMIX_RANK_WILDCARD);
        targets = &own_job;
        count = 1;
    }
    for (size_t i = 0; i < count; i++) {
        const struct job *job = job_find(targets[i].nspace);

        if (!job)
            return PMIX_ERR_NOT_FOUND;
        if (targets[i].rank != PMIX_RANK_WILDCARD && targets[i].rank >= job->size)
            return PMIX_ERR_NOT_FOUND;
    }
    for (size_t i = 0; i < count; i++)
        carry_out(order, &targets[i]);
    return PMIX_SUCCESS;
}

/* A failure must not read as success because only 8 bits get through. */
static int exit_code_of_abort(int status)
{
    if (status != 0 && (status & 0xff) == 0)
        return EXIT_FAILURE;
    return status & 0xff;
}

/* The caller frees it. */
static char *describe_abort(const struct upcall *call)
{
    /* Open MPI 4 says "N/A" when it has nothing to say. */
    if (!call->message || !*call->message || strcmp(call->message, "N/A") == 0)
        return text_format("status %d", call->code);
    return text_format("status %d: %s", call->code, call->message);
}

static bool targets_caller(const struct upcall *call)
{
    for (size_t i = 0; i < call->proc_count; i++) {
        if (proc_matches(&call->procs[i], &call->caller))
            return true;
    }
    return call->proc_count == 0;
}

void serve_abort(const struct upcall *call)
{
    struct rank *rank = rank_find(&call->caller);
    bool aborts_itself = rank && targets_caller(call);
    char *details = describe_abort(call);
    struct order order = {
        .signal = SIGTERM, .ends = true, .exit_code = exit_code_of_abort(call->code)};

    if (aborts_itself) {
        char *cause = text_format("aborted with %s", details);

        supervisor_rank_aborted(rank, order.exit_code, cause);
        free(cause);
    }

    pmix_status_t status = give_order(call, &order);

    if (status == PMIX_SUCCESS && !aborts_itself) {
        char *name = rank ? rank_name(rank) : text_copy("a tool");

        say_at(VERBOSITY_NORMAL, "%s aborted other processes with %s", name, details);
        free(name);
    }
    free(details);
    upcall_answer(call, status);
}

const char *const job_control_directives[] = {PMIX_JOB_CTRL_SIGNAL,
                                              PMIX_JOB_CTRL_KILL,
                                              PMIX_JOB_CTRL_TERMINATE,
                                              PMIX_JOB_CTRL_PAUSE,
                                              PMIX_JOB_CTRL_RESUME,
                                              PMIX_JOB_CTRL_ID,
                                              PMIX_TIMEOUT,
                                              NULL};

static pmix_status_t read_order(const struct upcall *call, struct order *order)
{
    static const struct {
        const char *key;
        struct order order;
    } orders[] = {
        {PMIX_JOB_CTRL_KILL, {.signal = SIGKILL, .ends = true}},
        {PMIX_JOB_CTRL_TERMINATE, {.signal = SIGTERM, .ends = true}},
        {PMIX_JOB_CTRL_PAUSE, {.signal = SIGSTOP}},
        {PMIX_JOB_CTRL_RESUME, {.signal = SIGCONT}},
    };
    const pmix_info_t *signal = upcall_info(call, PMIX_JOB_CTRL_SIGNAL);
    int64_t number;

    if (upcall_demands_more(call, job_control_directives))
        return PMIX_ERR_NOT_SUPPORTED;
    if (signal) {
        if (!info_number(signal, &number) || number < 0 || number >= NSIG)
            return PMIX_ERR_BAD_PARAM;
        *order = (struct order){.signal = (int)number};
        return PMIX_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (info_true(upcall_info(call, orders[i].key))) {
            *order = orders[i].order;
            return PMIX_SUCCESS;
        }
    }
    return PMIX_ERR_NOT_SUPPORTED;
}

void serve_job_control(const struct upcall *call)
{
    struct order order;
    pmix_status_t status = read_order(call, &order);

    if (status == PMIX_SUCCESS)
        status = give_order(call, &order);
    upcall_answer_infos(call, status, &(struct infos){0});
}
