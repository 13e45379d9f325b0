/* Monitors. Once a period each asks whether there has been a sign of life, and counts the periods
 * without one. A file is sampled with its peer's rights, away from the progress thread, so a
 * monitor that is cancelled meanwhile is freed only when its sample comes back. */
#include "server/services/monitor.h"

#include "base/limits.h"
#include "event/event.h"
#include "server/event/event.h"
#include "server/services/file_sample.h"
#include "server/services/run_as_user.h"
#include "types/support.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct monitored_peer {
    struct peer *peer; /* first, as its key */
    struct list monitors;
    size_t count;
};

struct monitor {
    struct list node;
    struct monitored_peer *owner; /* NULL once it is cancelled */
    struct info_array infos;      /* the alert's: the directives, and what it is about */
    pmix_status_t code;           /* the alert's */
    struct timer timer;
    uint64_t period_ms;
    int64_t drops;  /* periods that may pass with no sign */
    int64_t missed; /* and that have */

    bool had_heartbeat; /* in this period */

    char *path; /* NULL for heartbeats */
    struct user_task sampling;
    bool is_sampling;
    bool has_previous;
    struct file_sample previous;
    struct file_sample latest;
};

static struct map monitored_peers; /* by peer */

static void monitor_free(struct monitor *monitor)
{
    assert(!monitor->owner && !monitor->is_sampling);
    info_array_free(&monitor->infos);
    rights_free(&monitor->sampling.rights);
    free(monitor->path);
    free(monitor);
}

static void monitor_cancel(struct monitor *monitor)
{
    monitor->owner->count--;
    monitor->owner = NULL;
    list_remove(&monitor->node);
    timer_stop(&monitor->timer);
    if (!monitor->is_sampling)
        monitor_free(monitor);
}

static pmix_data_range_t alert_range(struct infos directives)
{
    int64_t range = infos_integer(directives, PMIX_RANGE, PMIX_RANGE_NAMESPACE);

    if (range < 0 || range > UINT8_MAX)
        return PMIX_RANGE_INVALID;
    /* Raised in the server, that range would be the host. The infos name the peer instead. */
    if (range == PMIX_RANGE_PROC_LOCAL)
        return PMIX_RANGE_CUSTOM;
    return (pmix_data_range_t)range;
}

static struct event alert_of(const struct monitor *monitor)
{
    struct infos infos = info_array_view(&monitor->infos);

    return (struct event){monitor->code, monitor->owner->peer->proc, alert_range(infos),
                          .infos = infos};
}

static void raise_alert(const struct monitor *monitor)
{
    const struct peer *peer = monitor->owner->peer;
    struct event alert = alert_of(monitor);

    server_raise_for(peer, alert.code, alert.range, alert.infos);
    if (infos_flag(alert.infos, PMIX_MONITOR_APP_CONTROL))
        return;
    /* It is for the host to act, so that must hear even if it is out of the range. */
    if (!event_reaches(&alert, &server.proc, true))
        server_raise_for(peer, alert.code, PMIX_RANGE_PROC_LOCAL, alert.infos);
}

/* One alert for each silence. */
static void count_period(struct monitor *monitor, bool had_sign)
{
    if (had_sign) {
        monitor->missed = 0;
        return;
    }
    if (monitor->missed == monitor->drops)
        raise_alert(monitor);
    monitor->missed++;
}

static void take_sample(struct user_task *sampling)
{
    struct monitor *monitor = CONTAINER_OF(sampling, struct monitor, sampling);

    monitor->latest = file_sample_take(monitor->path);
}

static void on_sampled(struct user_task *sampling)
{
    struct monitor *monitor = CONTAINER_OF(sampling, struct monitor, sampling);
    struct infos directives = info_array_view(&monitor->infos);

    monitor->is_sampling = false;
    if (!monitor->owner) {
        monitor_free(monitor);
        return;
    }
    if (!sampling->worked) /* our own failure is no fault of the peer's */
        return;
    if (monitor->has_previous)
        count_period(monitor,
                     file_samples_differ(&monitor->previous, &monitor->latest, directives));
    monitor->has_previous = true;
    monitor->previous = monitor->latest;
}

static void start_sampling(struct monitor *monitor)
{
    if (!monitor->is_sampling)
        monitor->is_sampling = user_task_start(&monitor->sampling) == PMIX_SUCCESS;
}

static void on_period(struct timer *timer)
{
    struct monitor *monitor = CONTAINER_OF(timer, struct monitor, timer);

    timer_start(timer, monitor->period_ms, on_period);
    if (monitor->path)
        start_sampling(monitor);
    else
        count_period(monitor, monitor->had_heartbeat);
    monitor->had_heartbeat = false;
}

/* What differs between the two kinds of monitor. */
struct monitor_kind {
    const char *period_key;
    const char *drops_key;
    pmix_status_t alert;
};

static const struct monitor_kind heartbeat_kind = {
    PMIX_MONITOR_HEARTBEAT_TIME, PMIX_MONITOR_HEARTBEAT_DROPS, PMIX_MONITOR_HEARTBEAT_ALERT};
static const struct monitor_kind file_kind = {PMIX_MONITOR_FILE_CHECK_TIME, PMIX_MONITOR_FILE_DROPS,
                                              PMIX_MONITOR_FILE_ALERT};

static pmix_status_t set_up_file(struct monitor *monitor, const char *path)
{
    info_array_add(&monitor->infos, PMIX_MONITOR_FILE, path, PMIX_STRING);
    monitor->sampling = (struct user_task){
        .rights = rights_of(monitor->owner->peer),
        .work = take_sample,
        .result = &monitor->latest,
        .result_size = sizeof monitor->latest,
        .done = on_sampled,
    };
    monitor->path = strdup(path);
    if (!monitor->path)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t configure(struct monitor *monitor, struct request *req, const char *path)
{
    const struct monitor_kind *kind = &heartbeat_kind;
    pmix_data_array_t itself = {PMIX_PROC, 1, &req->peer->proc};

    if (path)
        kind = &file_kind;
    if (monitor->code == PMIX_SUCCESS)
        monitor->code = kind->alert;

    int64_t seconds = infos_integer(req->directives, kind->period_key, 0);
    monitor->drops = infos_integer(req->directives, kind->drops_key, 0);
    if (seconds <= 0 || seconds > UINT32_MAX || monitor->drops < 0)
        return request_refuse(req, PMIX_ERR_BAD_PARAM,
                              "a monitor needs a period of one second or more");
    monitor->period_ms = (uint64_t)seconds * 1000;

    info_array_copy(&monitor->infos, req->directives);
    info_array_add(&monitor->infos, PMIX_EVENT_AFFECTED_PROC, &req->peer->proc, PMIX_PROC);
    if (infos_integer(req->directives, PMIX_RANGE, 0) == PMIX_RANGE_PROC_LOCAL)
        info_array_add(&monitor->infos, PMIX_EVENT_CUSTOM_RANGE, &itself, PMIX_DATA_ARRAY);
    if (path && set_up_file(monitor, path) != PMIX_SUCCESS)
        return PMIX_ERR_NOMEM;
    if (monitor->infos.error != PMIX_SUCCESS)
        return monitor->infos.error;

    struct event alert = alert_of(monitor);
    return event_check(&alert);
}

pmix_status_t monitor_start(struct request *req, const char *path, pmix_status_t code)
{
    struct monitored_peer *owner =
        map_ensure(&monitored_peers, &req->peer, sizeof req->peer, sizeof *owner);

    if (!owner)
        return PMIX_ERR_NOMEM;
    if (owner->count == LIMIT_MONITORS || req->budget.used > LIMIT_MONITOR_BYTES)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor)
        return PMIX_ERR_NOMEM;
    monitor->owner = owner;
    monitor->code = code;
    list_append(&owner->monitors, &monitor->node);
    owner->count++;

    pmix_status_t status = support_check("PMIx_Process_monitor", req->directives);
    if (status == PMIX_SUCCESS)
        status = configure(monitor, req, path);
    if (status == PMIX_SUCCESS)
        status = timer_start(&monitor->timer, monitor->period_ms, on_period);
    if (status != PMIX_SUCCESS) {
        monitor_cancel(monitor);
        return status;
    }
    if (path)
        start_sampling(monitor);
    return PMIX_SUCCESS;
}

static struct list_walk walk_monitors_of(const struct peer *peer)
{
    const struct monitored_peer *owner = map_get(&monitored_peers, &peer, sizeof peer);

    if (!owner)
        return (struct list_walk){0};
    return LIST_WALK(&owner->monitors, struct monitor, node);
}

void monitors_note_heartbeat(const struct peer *peer)
{
    struct list_walk walk = walk_monitors_of(peer);

    for (struct monitor *monitor; (monitor = list_walk_next(&walk));)
        monitor->had_heartbeat = true;
}

static bool has_id(const struct monitor *monitor, const char *id)
{
    const char *own = infos_string(info_array_view(&monitor->infos), PMIX_MONITOR_ID);

    return own && strcmp(own, id) == 0;
}

bool monitors_cancel(const struct peer *peer, const char *id)
{
    struct list_walk walk = walk_monitors_of(peer);
    bool found = false;

    for (struct monitor *monitor; (monitor = list_walk_next(&walk));) {
        if (!id || has_id(monitor, id)) {
            monitor_cancel(monitor);
            found = true;
        }
    }
    return found;
}

void monitors_peer_closed(struct peer *peer)
{
    monitors_cancel(peer, NULL);
    free(map_remove(&monitored_peers, &peer, sizeof peer));
}

void monitors_stop(void)
{
    map_free(&monitored_peers, NULL);
}
