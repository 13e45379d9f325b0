/* PMIx_Process_monitor. The server serves monitors of heartbeats and of files (monitor.h). Any
 * other kind is the host's. */
#include "server/modules.h"
#include "server/services/monitor.h"
#include "types/support.h"

static bool disabled; /* by the host, which then gets every request */

static pmix_status_t ask_host(struct request *req, handler_fn *then)
{
    const struct monitor_args *args = &req->args.monitor;

    if (!server.host.monitor)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.monitor(&req->peer->proc, args->monitor.items, args->code,
                               req->directives.items, req->directives.count, upcall_infos,
                               request_ticket_then(req, then));
}

static pmix_status_t on_all_cancelled(struct request *req)
{
    (void)req;
    return PMIX_OPERATION_SUCCEEDED; /* whether or not the host had any */
}

/* A NULL id is every monitor, the host's too. */
static pmix_status_t cancel(struct request *req, const char *id)
{
    bool found = monitors_cancel(req->peer, id);

    if (!id) {
        if (server.host.monitor)
            return ask_host(req, on_all_cancelled);
        return PMIX_OPERATION_SUCCEEDED;
    }
    if (found)
        return PMIX_OPERATION_SUCCEEDED;
    if (server.host.monitor)
        return ask_host(req, request_relay);
    return PMIX_ERR_NOT_FOUND;
}

static pmix_status_t add(struct request *req, const char *path)
{
    pmix_status_t status = monitor_start(req, path, req->args.monitor.code);

    if (status != PMIX_SUCCESS)
        return status;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t add_for_file(struct request *req, const char *path)
{
    if (!path || *path != '/')
        return request_refuse(req, PMIX_ERR_BAD_PARAM, "a monitored file needs an absolute path");
    return add(req, path);
}

static pmix_status_t on_monitor(struct request *req)
{
    struct infos what = req->args.monitor.monitor;

    if (what.count != 1)
        return PMIX_ERR_BAD_PARAM;
    if (disabled)
        return ask_host(req, request_relay);

    /* Callers put PMIX_MONITOR_CANCEL in either place. */
    struct infos cancelling = req->directives;
    if (infos_find(what, PMIX_MONITOR_CANCEL))
        cancelling = what;

    bool is_heartbeat = infos_find(what, PMIX_SEND_HEARTBEAT) != NULL;
    bool is_cancel = infos_find(cancelling, PMIX_MONITOR_CANCEL) != NULL;
    if (is_heartbeat || is_cancel) {
        /* The host may know a required directive that we do not. */
        if (support_check("PMIx_Process_monitor", req->directives) != PMIX_SUCCESS)
            return ask_host(req, request_relay);
    }
    if (is_heartbeat) {
        monitors_note_heartbeat(req->peer);
        return PMIX_OPERATION_SUCCEEDED;
    }
    if (is_cancel)
        return cancel(req, infos_string(cancelling, PMIX_MONITOR_CANCEL));
    if (infos_find(what, PMIX_MONITOR_HEARTBEAT))
        return add(req, NULL);
    if (infos_find(what, PMIX_MONITOR_FILE))
        return add_for_file(req, infos_string(what, PMIX_MONITOR_FILE));
    return ask_host(req, request_relay);
}

static pmix_status_t start(struct infos directives)
{
    disabled = infos_find(directives, PMIX_SERVER_ENABLE_MONITORING) &&
               !infos_flag(directives, PMIX_SERVER_ENABLE_MONITORING);
    return PMIX_SUCCESS;
}

const struct module monitor_module = {
    .routes = ROUTES({CMD_MONITOR, on_monitor}),
    .start = start,
    .stop = monitors_stop,
    .peer_closed = monitors_peer_closed,
};
