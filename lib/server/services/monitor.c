/* Watching a peer for signs of life: its heartbeats, or changes to a file. Any other kind of
 * monitor is the host's. */
#include "base/limits.h"
#include "event/event.h"
#include "server/event/event.h"
#include "server/modules.h"
#include "server/services/run_as_user.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* No status, since those are never positive. */
enum {
    FOR_THE_HOST = 1
};

/* What is compared of a file. All zeros if it cannot be seen. */
struct sample {
    off_t size;
    struct timespec accessed, modified;
};

struct monitor {
    struct list node;
    struct watched *watched; /* NULL once it is cancelled, while a chore still has it */
    struct info_array directives;
    struct timer timer;
    uint64_t period_ms;
    int64_t drops, missed; /* periods that may pass with no sign, and that have */
    pmix_status_t code;
    bool beat;

    char *path; /* NULL for heartbeats */
    struct user_task user_task;
    bool looking, sampled;
    struct sample last, latest;
};

struct watched {
    struct peer *peer; /* first, as its key */
    struct list monitors;
    size_t count;
};

static struct map watched_peers;
static bool disabled; /* by the host, which then gets every monitor */

static struct monitor *monitor_next(const struct watched *watched, const struct monitor *monitor)
{
    struct list *node =
        watched ? list_next(&watched->monitors, monitor ? &monitor->node : &watched->monitors)
                : NULL;

    return node ? CONTAINER_OF(node, struct monitor, node) : NULL;
}

static void monitor_free(struct monitor *monitor)
{
    if (monitor->watched)
        monitor->watched->count--;
    monitor->watched = NULL;
    list_remove(&monitor->node);
    timer_stop(&monitor->timer);
    if (monitor->looking)
        return;
    info_array_free(&monitor->directives);
    free(monitor->user_task.rights.groups);
    free(monitor->path);
    free(monitor);
}

static const char *id_of(const struct monitor *monitor)
{
    return infos_string(info_array_view(&monitor->directives), PMIX_MONITOR_ID);
}

/* The alert's range and infos. The directives are in it, with the monitor's id. */
static struct event alert_of(const struct monitor *monitor)
{
    struct infos infos = info_array_view(&monitor->directives);
    int64_t range = infos_integer(infos, PMIX_RANGE, PMIX_RANGE_NAMESPACE);

    return (struct event){.range = range < 0 || range > UINT8_MAX   ? PMIX_RANGE_INVALID
                                   : range == PMIX_RANGE_PROC_LOCAL ? PMIX_RANGE_CUSTOM
                                                                    : (pmix_data_range_t)range,
                          .infos = infos};
}

static void raise_alert(const struct monitor *monitor)
{
    const struct peer *peer = monitor->watched->peer;
    struct event alert = alert_of(monitor);

    alert.source = peer->proc;
    server_raise_for(peer, monitor->code, alert.range, alert.infos);
    if (!infos_flag(alert.infos, PMIX_MONITOR_APP_CONTROL) &&
        !event_reaches(&alert, &server.proc, true))
        server_raise_for(peer, monitor->code, PMIX_RANGE_PROC_LOCAL, alert.infos);
}

/* One alert for each silence. */
static void judge(struct monitor *monitor, bool alive)
{
    if (alive)
        monitor->missed = 0;
    else if (monitor->missed++ == monitor->drops)
        raise_alert(monitor);
}

static void look(struct user_task *user_task)
{
    struct monitor *monitor = CONTAINER_OF(user_task, struct monitor, user_task);
    struct stat file;

    monitor->latest = stat(monitor->path, &file) == 0
                          ? (struct sample){file.st_size, file.st_atim, file.st_mtim}
                          : (struct sample){0};
}

static bool times_differ(struct timespec one, struct timespec other)
{
    return one.tv_sec != other.tv_sec || one.tv_nsec != other.tv_nsec;
}

/* The Standard types some signs as strings, whose text means nothing. */
static bool names_sign(struct infos directives, const char *key)
{
    return infos_flag(directives, key) ||
           (infos_find(directives, key) && infos_find(directives, key)->type != PMIX_BOOL);
}

/* With no sign named, a change of content is one. */
static bool has_changed(const struct monitor *monitor)
{
    struct infos directives = info_array_view(&monitor->directives);
    bool size = infos_flag(directives, PMIX_MONITOR_FILE_SIZE);
    bool access = names_sign(directives, PMIX_MONITOR_FILE_ACCESS);
    bool modify = names_sign(directives, PMIX_MONITOR_FILE_MODIFY) || (!size && !access);

    return (size && monitor->latest.size != monitor->last.size) ||
           (access && times_differ(monitor->latest.accessed, monitor->last.accessed)) ||
           (modify && times_differ(monitor->latest.modified, monitor->last.modified));
}

static void on_looked(struct user_task *user_task)
{
    struct monitor *monitor = CONTAINER_OF(user_task, struct monitor, user_task);

    monitor->looking = false;
    if (!monitor->watched) {
        monitor_free(monitor);
    } else if (user_task->worked) { /* our own failure is no fault of the peer's */
        judge(monitor, !monitor->sampled || has_changed(monitor));
        monitor->sampled = true;
        monitor->last = monitor->latest;
    }
}

static void start_looking(struct monitor *monitor)
{
    if (!monitor->looking)
        monitor->looking = user_task_start(&monitor->user_task) == PMIX_SUCCESS;
}

static void on_period(struct timer *timer)
{
    struct monitor *monitor = CONTAINER_OF(timer, struct monitor, timer);

    timer_start(timer, monitor->period_ms, on_period);
    if (monitor->path)
        start_looking(monitor);
    else
        judge(monitor, monitor->beat);
    monitor->beat = false;
}

static pmix_status_t configure(struct monitor *monitor, struct request *req, const char *path)
{
    struct infos given = req->directives;
    struct info_array *infos = &monitor->directives;
    pmix_data_array_t itself = {PMIX_PROC, 1, &req->peer->proc};
    int64_t seconds =
        infos_integer(given, path ? PMIX_MONITOR_FILE_CHECK_TIME : PMIX_MONITOR_HEARTBEAT_TIME, 0);

    monitor->drops =
        infos_integer(given, path ? PMIX_MONITOR_FILE_DROPS : PMIX_MONITOR_HEARTBEAT_DROPS, 0);
    if (seconds <= 0 || seconds > UINT32_MAX || monitor->drops < 0)
        return request_refuse(req, PMIX_ERR_BAD_PARAM,
                              "a monitor needs a period of one second or more");
    monitor->period_ms = (uint64_t)seconds * 1000;
    info_array_copy(infos, given);
    info_array_add(infos, PMIX_EVENT_AFFECTED_PROC, &req->peer->proc, PMIX_PROC);
    if (infos_integer(given, PMIX_RANGE, 0) == PMIX_RANGE_PROC_LOCAL)
        info_array_add(infos, PMIX_EVENT_CUSTOM_RANGE, &itself, PMIX_DATA_ARRAY);
    if (path) {
        info_array_add(infos, PMIX_MONITOR_FILE, path, PMIX_STRING);
        monitor->user_task = (struct user_task){rights_of(req->peer), look, &monitor->latest,
                                                sizeof monitor->latest, .done = on_looked};
        if (!(monitor->path = strdup(path)))
            return PMIX_ERR_NOMEM;
    }

    struct event alert = alert_of(monitor);
    return infos->error ? infos->error : event_check(&alert);
}

static pmix_status_t add_monitor(struct request *req, const char *path, pmix_status_t code)
{
    struct watched *watched =
        map_ensure(&watched_peers, &req->peer, sizeof req->peer, sizeof *watched);

    if (watched && (watched->count == LIMIT_MONITORS || req->budget.used > LIMIT_MONITOR_BYTES))
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct monitor *monitor = watched ? calloc(1, sizeof *monitor) : NULL;
    if (!monitor)
        return PMIX_ERR_NOMEM;
    monitor->watched = watched;
    monitor->code = code;
    if (code == PMIX_SUCCESS)
        monitor->code = path ? PMIX_MONITOR_FILE_ALERT : PMIX_MONITOR_HEARTBEAT_ALERT;
    list_append(&watched->monitors, &monitor->node);
    watched->count++;

    pmix_status_t status = support_check("PMIx_Process_monitor", req->directives);
    if (status == PMIX_SUCCESS)
        status = configure(monitor, req, path);
    if (status == PMIX_SUCCESS)
        status = timer_start(&monitor->timer, monitor->period_ms, on_period);
    if (status != PMIX_SUCCESS) {
        monitor_free(monitor);
        return status;
    }
    if (path)
        start_looking(monitor);
    return PMIX_OPERATION_SUCCEEDED;
}

/* A NULL id is every monitor. Returns whether there was any. */
static bool cancel(struct watched *watched, const char *id)
{
    bool any = false;

    for (struct monitor *monitor = monitor_next(watched, NULL), *next; monitor; monitor = next) {
        next = monitor_next(watched, monitor);
        if (!id || (id_of(monitor) && strcmp(id_of(monitor), id) == 0)) {
            monitor_free(monitor);
            any = true;
        }
    }
    return any;
}

static pmix_status_t serve(struct request *req, struct infos what, pmix_status_t code)
{
    struct watched *watched = map_get(&watched_peers, &req->peer, sizeof req->peer);
    struct infos cancelling = infos_find(what, PMIX_MONITOR_CANCEL) ? what : req->directives;
    const char *path = infos_string(what, PMIX_MONITOR_FILE);

    if (disabled)
        return FOR_THE_HOST;
    if ((infos_find(what, PMIX_SEND_HEARTBEAT) || infos_find(cancelling, PMIX_MONITOR_CANCEL)) &&
        support_check("PMIx_Process_monitor", req->directives) != PMIX_SUCCESS)
        return FOR_THE_HOST; /* which may know the directive that we do not */
    if (infos_find(what, PMIX_SEND_HEARTBEAT)) {
        for (struct monitor *monitor = NULL; (monitor = monitor_next(watched, monitor));)
            monitor->beat = true;
        return PMIX_OPERATION_SUCCEEDED;
    }
    if (infos_find(cancelling, PMIX_MONITOR_CANCEL)) {
        const char *id = infos_string(cancelling, PMIX_MONITOR_CANCEL);
        bool found = cancel(watched, id);

        req->flags = found || !id;
        if (server.host.monitor && !(found && id))
            return FOR_THE_HOST;
        return req->flags ? PMIX_OPERATION_SUCCEEDED : PMIX_ERR_NOT_FOUND;
    }
    if (infos_find(what, PMIX_MONITOR_HEARTBEAT))
        return add_monitor(req, NULL, code);
    if (!infos_find(what, PMIX_MONITOR_FILE))
        return FOR_THE_HOST;
    if (!path || *path != '/')
        return request_refuse(req, PMIX_ERR_BAD_PARAM, "a monitored file needs an absolute path");
    return add_monitor(req, path, code);
}

static pmix_status_t on_all_cancelled(struct request *req)
{
    (void)req;
    return PMIX_OPERATION_SUCCEEDED; /* whether or not the host had any */
}

static pmix_status_t on_monitor(struct request *req)
{
    size_t count = req->args.monitor.monitor.count;
    const pmix_info_t *what = req->args.monitor.monitor.items;
    pmix_status_t code = req->args.monitor.code;
    struct infos directives = req->directives;

    pmix_status_t status =
        count == 1 ? serve(req, (struct infos){what, 1}, code) : PMIX_ERR_BAD_PARAM;
    if (status != FOR_THE_HOST)
        return status;
    if (!server.host.monitor)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.monitor(
        &req->peer->proc, what, code, directives.items, directives.count, upcall_infos,
        request_ticket_then(req, req->flags ? on_all_cancelled : request_relay));
}

static void peer_closed(struct peer *peer)
{
    struct watched *watched = map_remove(&watched_peers, &peer, sizeof peer);

    cancel(watched, NULL);
    free(watched);
}

static pmix_status_t start(struct infos directives)
{
    disabled = infos_find(directives, PMIX_SERVER_ENABLE_MONITORING) &&
               !infos_flag(directives, PMIX_SERVER_ENABLE_MONITORING);
    return PMIX_SUCCESS;
}

static void stop(void)
{
    map_free(&watched_peers, NULL);
}

const struct module monitor_module = {
    .routes = ROUTES({CMD_MONITOR, on_monitor}),
    .start = start,
    .stop = stop,
    .peer_closed = peer_closed,
};
