/* PMIX_DEBUG_STOP_IN_INIT: waiting in Init until a debugger raises PMIX_DEBUGGER_RELEASE. The
 * server keeps that event, so one that comes before this rank does is not lost. */
#include "client/core/debugger.h"

#include "client/core/call.h"
#include "client/data/cache.h"
#include "progress/progress.h"

#include <pmix_tool.h>
#include <semaphore.h>

static bool was_released; /* a later round of Init goes straight on */
static sem_t woken;
static _Atomic pmix_status_t cause;

static bool is_to_stop(void)
{
    struct job_query query = {
        .key = PMIX_DEBUG_STOP_IN_INIT,
        .rank = self.proc.rank,
        .self = self.proc.rank,
        .nodeid = JOB_NONE,
        .app = JOB_NONE,
        .session = JOB_NONE,
    };
    struct cache_query lookup = {self.proc.nspace, query, PMIX_SCOPE_UNDEF};
    pmix_value_t value;

    if (cache_lookup(&lookup, &value, &(bool){false}) != PMIX_SUCCESS)
        return false;

    bool stops = value_names_proc(&value, &self.proc);
    PMIx_Value_destruct(&value);
    return stops;
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t ninfo, pmix_info_t *results, size_t nresults,
                     pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    (void)id, (void)source, (void)info, (void)ninfo, (void)results, (void)nresults;
    if (code == PMIX_DEBUGGER_RELEASE || !PMIx_tool_is_connected()) {
        atomic_compare_exchange_strong(&cause, &(pmix_status_t){PMIX_SUCCESS}, code);
        sem_post(&woken);
    }
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

/* Only so that `pmixctl why` can tell. */
static void tell_server(bool held)
{
    struct link_request request = {.command = CMD_HOLD, .args.hold.held = held};

    client_wait_op(&request);
}

pmix_status_t hold_for_debugger(void)
{
    pmix_status_t codes[] = {PMIX_DEBUGGER_RELEASE, PMIX_ERR_LOST_CONNECTION};

    if (was_released || !is_to_stop())
        return PMIX_SUCCESS;
    sem_init(&woken, 0, 0);
    cause = PMIX_SUCCESS;

    pmix_status_t id =
        PMIx_Register_event_handler(codes, COUNT_OF(codes), NULL, 0, on_event, NULL, NULL);
    if (id < 0)
        return id;

    const pmix_info_t infos[] = {
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
        {PMIX_BREAKPOINT, .value = {PMIX_STRING, .data.string = (char[]){"pmix-init"}}},
    };
    tell_server(true);
    PMIx_Notify_event(PMIX_READY_FOR_DEBUG, NULL, PMIX_RANGE_RM, infos, COUNT_OF(infos), NULL,
                      NULL);
    while (!progress_await(&woken, -1))
        continue; /* a signal came, as when a debugger attaches */
    PMIx_Deregister_event_handler((size_t)id, NULL, NULL);
    tell_server(false);
    if (cause != PMIX_DEBUGGER_RELEASE)
        return cause;
    was_released = true;
    return PMIX_SUCCESS;
}
