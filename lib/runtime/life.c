/* The process is DOWN or UP. Each part has a count, of its Inits that await their Finalize.
 *
 *   State   Event                          What happens                                  Next
 *   DOWN    any Init                       the thread opens; that part starts, and       UP
 *                                          names the process
 *   DOWN    an Init that fails             all is undone                                 DOWN
 *   DOWN    any Finalize                   PMIX_ERR_INIT                                 DOWN
 *   UP      PMIx_server_init, no server    a late server starts beside the first part    UP
 *   UP      a tool becomes a launcher      a server starts, or a late one stays for good UP
 *   UP      an Init that conflicts         PMIX_ERR_BAD_PARAM (settings.h)               UP
 *   UP      any other Init                 its count goes up                             UP
 *   UP      a late server's last Finalize  that server stops                             UP
 *   UP      the last Finalize of all       parts stop, the thread is joined, and the     DOWN
 *                                          modules (self.h) clean up
 *   UP      any other Finalize             its count goes down                           UP
 *   UP      fork, in the child             the sockets are let go; every call fails      FORKED
 *
 * One lock is held throughout each transition, so no other state is ever seen here. */
#include "runtime/life.h"

#include "base/section.h"
#include "progress/progress.h"
#include "runtime/self.h"
#include "runtime/settings.h"
#include "wire/trace.h"

#include <assert.h>

enum state {
    STATE_DOWN,
    STATE_UP,
    STATE_FORKED
};

static struct {
    pthread_mutex_t lock;
    _Atomic enum state state; /* read without the lock in a forked child */
    unsigned counts[PART_COUNT];
    const struct part *running[PART_COUNT]; /* NULL for one that is not */
    bool server_is_late;
    bool has_settings[PART_COUNT];
    struct info_array settings[PART_COUNT];
} life = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The child has the parent's locks and no thread, so it can only stay out of the way. */
static void after_fork(void)
{
    if (life.state != STATE_UP)
        return;
    life.state = STATE_FORKED;
    self.role = ROLE_NONE;
    self.is_server = false;
    links_abandon();
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static pmix_status_t lock_life(struct section *section)
{
    if (life.state == STATE_FORKED)
        return PMIX_ERR_INIT;
    if (progress_is_current()) {
        /* The holder may be waiting for this very callback. */
        if (pthread_mutex_trylock(&life.lock) != 0)
            return PMIX_ERR_WOULD_BLOCK;
        *section = section_begin();
        return PMIX_SUCCESS;
    }
    if (section_is_open())
        return PMIX_ERR_WOULD_BLOCK;
    *section = section_begin_blocking();
    pthread_mutex_lock(&life.lock);
    return PMIX_SUCCESS;
}

static void unlock_life(struct section section)
{
    pthread_mutex_unlock(&life.lock);
    section_end(section);
}

static pmix_status_t start_part(const struct part *part, struct init_call *call)
{
    assert(!life.running[part->id]);

    pmix_status_t status = part->start(call);
    if (status == PMIX_SUCCESS)
        life.running[part->id] = part;
    return status;
}

static void forget_settings(enum part_id id)
{
    info_array_free(&life.settings[id]);
    life.has_settings[id] = false;
}

static pmix_status_t go_down(struct infos directives)
{
    pmix_status_t status = PMIX_SUCCESS;

    assert(!progress_is_current());
    for (int id = 0; id < PART_COUNT; id++) {
        forget_settings(id);
        if (!life.running[id])
            continue;

        pmix_status_t stopped = life.running[id]->stop(directives);
        if (status == PMIX_SUCCESS)
            status = stopped;
        life.running[id] = NULL;
    }
    self_close();
    progress_close();
    self_clear();
    life.server_is_late = false;
    life.state = STATE_DOWN;
    return status;
}

static pmix_status_t go_up(const struct part *part, struct init_call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool external = part->id != PART_TOOL && infos_flag(call->directives, PMIX_EXTERNAL_PROGRESS);

    pthread_once(&once, watch_forks);
    life.state = STATE_UP;
    trace_setup();
    progress_open(external);

    pmix_status_t status = PMIX_SUCCESS;
    if (external)
        status = progress_start(); /* so that there is a descriptor to poll */
    if (status == PMIX_SUCCESS)
        status = start_part(part, call);
    if (status != PMIX_SUCCESS)
        go_down((struct infos){0});
    return status;
}

static pmix_status_t add_late_server(struct init_call *call)
{
    pmix_status_t status = start_part(&part_server, call);

    if (status == PMIX_SUCCESS)
        life.server_is_late = true;
    return status;
}

static pmix_status_t remove_late_server(void)
{
    pmix_status_t status = part_server.stop((struct infos){0});

    part_server.detach();
    forget_settings(PART_SERVER);
    life.running[PART_SERVER] = NULL;
    life.server_is_late = false;
    return status;
}

/* All parts share the one loop. */
static bool agrees_on_progress(struct infos directives)
{
    if (!infos_find(directives, PMIX_EXTERNAL_PROGRESS))
        return true;
    return infos_flag(directives, PMIX_EXTERNAL_PROGRESS) == progress_is_external();
}

static pmix_status_t init_locked(const struct part *part, struct init_call *call)
{
    if (life.state == STATE_DOWN)
        return go_up(part, call);
    if (part->init_function && !agrees_on_progress(call->directives))
        return settings_refuse(part->init_function, PMIX_EXTERNAL_PROGRESS);
    if (part->id == PART_SERVER && !life.running[PART_SERVER])
        return add_late_server(call);
    if (part->init_again)
        return part->init_again(call);
    return PMIX_SUCCESS;
}

static pmix_status_t init_with_settings(const struct part *part, struct init_call *call)
{
    struct info_array *settings = &life.settings[part->id];
    pmix_status_t status;

    if (!part->init_function)
        return init_locked(part, call);
    if (life.has_settings[part->id]) {
        status = settings_check(settings, part->init_function, call->directives);
        if (status != PMIX_SUCCESS)
            return status;
        return init_locked(part, call);
    }
    status = settings_keep(settings, call->directives);
    if (status == PMIX_SUCCESS)
        status = init_locked(part, call);
    if (status == PMIX_SUCCESS)
        life.has_settings[part->id] = true;
    else
        forget_settings(part->id);
    return status;
}

pmix_status_t life_init(const struct part *part, struct init_call *call)
{
    struct section section;
    pmix_status_t status = lock_life(&section);

    if (status != PMIX_SUCCESS)
        return status;
    status = init_with_settings(part, call);
    if (status == PMIX_SUCCESS) {
        life.counts[part->id]++;
        if (call->name)
            *call->name = self.proc;
    }
    unlock_life(section);
    return status;
}

pmix_status_t life_add_launcher_locked(struct init_call *call)
{
    if (!self.is_tool)
        return PMIX_ERR_INIT;
    if (!life.running[PART_SERVER])
        return start_part(&part_server, call);
    life.server_is_late = false;
    return part_server.init_again(call);
}

pmix_status_t life_add_launcher(struct init_call *call)
{
    struct section section;
    pmix_status_t status = lock_life(&section);

    if (status != PMIX_SUCCESS)
        return status;
    status = life_add_launcher_locked(call);
    unlock_life(section);
    return status;
}

/* The count that a Finalize lowers, or NULL. A client's and a tool's stand in for each other, and a
 * launcher may end by its server's. */
static unsigned *count_for(enum part_id id)
{
    static const enum part_id stand_ins[PART_COUNT] = {
        [PART_CLIENT] = PART_TOOL,
        [PART_TOOL] = PART_CLIENT,
        [PART_SERVER] = PART_TOOL,
    };

    if (id == PART_SERVER && !life.running[PART_SERVER])
        return NULL;
    if (life.counts[id] > 0)
        return &life.counts[id];
    if (life.counts[stand_ins[id]] > 0)
        return &life.counts[stand_ins[id]];
    return NULL;
}

static unsigned total_count(void)
{
    return life.counts[PART_CLIENT] + life.counts[PART_TOOL] + life.counts[PART_SERVER];
}

static pmix_status_t finalize_locked(enum part_id id, struct infos directives)
{
    unsigned *count = count_for(id);

    if (!count)
        return PMIX_ERR_INIT;

    bool is_last = total_count() == 1;
    bool ends_late_server = id == PART_SERVER && life.server_is_late && *count == 1;
    if ((is_last || ends_late_server) && progress_is_current())
        return PMIX_ERR_WOULD_BLOCK; /* it would free what the callback's caller is using */

    (*count)--;
    if (is_last)
        return go_down(directives);
    if (ends_late_server)
        return remove_late_server();
    return PMIX_SUCCESS;
}

pmix_status_t life_finalize(const struct part *part, struct infos directives)
{
    struct section section;
    pmix_status_t status = lock_life(&section);

    if (status != PMIX_SUCCESS)
        return status;
    status = finalize_locked(part->id, directives);
    unlock_life(section);
    return status;
}
