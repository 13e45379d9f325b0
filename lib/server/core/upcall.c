#include "server/core/upcall.h"

#include "base/section.h"
#include "progress/defer.h"

#include <assert.h>

enum {
    BUCKETS = 256
};

/* An upcall is in its bucket until it is done. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list buckets[BUCKETS];
static uintptr_t last_ticket;

void *upcall_begin(struct upcall *upcall, void (*done)(struct upcall *))
{
    assert(!upcall->ticket);
    section_lock(&lock);
    if (++last_ticket == 0) /* which marks an idle upcall */
        last_ticket++;
    *upcall = (struct upcall){.done = done, .ticket = last_ticket};
    list_append(&buckets[upcall->ticket % BUCKETS], &upcall->node);
    section_unlock(&lock);
    return upcall_ticket(upcall);
}

static void conclude(struct task *task)
{
    struct upcall *upcall = CONTAINER_OF(task, struct upcall, task);

    section_lock(&lock);
    list_remove(&upcall->node);
    upcall->ticket = 0;
    section_unlock(&lock);

    /* `done` may free the upcall, or begin it again. */
    struct upcall answer = *upcall;
    upcall->done(upcall);
    arena_free(&answer.arena);
    if (answer.release)
        answer.release(answer.release_data);
}

struct host_release {
    pmix_release_cbfunc_t function;
    void *data;
};

static void run_release(void *argument)
{
    const struct host_release *release = argument;

    release->function(release->data);
}

/* Not on the spot: Slurm holds a lock in its callback that its release function takes too. If
 * memory is short, a leak is better than that deadlock. */
static void release_later(const struct upcall *answer)
{
    struct host_release release = {answer->release, answer->release_data};
    pmix_status_t status = progress_defer(run_release, &release, sizeof release);

    if (status != PMIX_SUCCESS && status != PMIX_ERR_NOMEM)
        run_release(&release); /* the server has ended */
}

static struct upcall *find_unanswered(uintptr_t ticket)
{
    struct list_walk walk = LIST_WALK(&buckets[ticket % BUCKETS], struct upcall, node);

    for (struct upcall *upcall; (upcall = list_walk_next(&walk));) {
        if (upcall->ticket == ticket && !upcall->answered)
            return upcall;
    }
    return NULL;
}

void upcall_answer(void *ticket, struct upcall answer)
{
    if (answer.status == PMIX_OPERATION_SUCCEEDED)
        answer.status = PMIX_SUCCESS;
    if (answer.arena.error != PMIX_SUCCESS)
        answer.status = answer.arena.error;

    section_lock(&lock);
    struct upcall *upcall = find_unanswered((uintptr_t)ticket);
    if (upcall) {
        upcall->answered = true;
        upcall->status = answer.status;
        upcall->has_results = answer.has_results && answer.arena.error == PMIX_SUCCESS;
        upcall->items = answer.items;
        upcall->arena = answer.arena;
        upcall->data = answer.data;
        upcall->size = answer.size;
        upcall->release = answer.release;
        upcall->release_data = answer.release_data;
        progress_post(&upcall->task, conclude);
    }
    section_unlock(&lock);

    if (!upcall) {
        arena_free(&answer.arena);
        if (answer.release)
            release_later(&answer);
    }
}

void upcall_ignore(pmix_status_t status, void *unused)
{
    (void)status;
    (void)unused;
}

void upcall_op(pmix_status_t status, void *ticket)
{
    upcall_answer(ticket, (struct upcall){.status = status});
}

void upcall_returned(void *ticket, pmix_status_t status)
{
    if (status != PMIX_SUCCESS)
        upcall_op(status, ticket);
}

void upcall_modex(pmix_status_t status, const char *data, size_t size, void *ticket,
                  pmix_release_cbfunc_t release, void *release_data)
{
    struct upcall answer = {.status = status, .release = release, .release_data = release_data};

    answer.data = data;
    if (data)
        answer.size = size;
    if (!release) /* the bytes are only lent for this call */
        answer.data = arena_copy(&answer.arena, PMIX_BYTE, data, answer.size);
    if (!answer.data)
        answer.size = 0;
    upcall_answer(ticket, answer);
}

void upcall_keep(struct upcall *answer, pmix_data_type_t type, const void *items, size_t count)
{
    answer->has_results = true;
    if (items)
        answer->items.items = arena_copy(&answer->arena, type, items, count);
    if (answer->items.items)
        answer->items.count = count;
}

struct infos upcall_given_infos(const struct upcall *upcall)
{
    return (struct infos){upcall->items.items, upcall->items.count};
}

void upcall_infos(pmix_status_t status, pmix_info_t *info, size_t count, void *ticket,
                  pmix_release_cbfunc_t release, void *release_data)
{
    struct upcall answer = {.status = status, .release = release, .release_data = release_data};

    upcall_keep(&answer, PMIX_INFO, info, count);
    upcall_answer(ticket, answer);
}

static struct upcall *take_any(size_t bucket)
{
    section_lock(&lock);
    struct upcall *upcall = LIST_POP_ITEM(&buckets[bucket], struct upcall, node);
    section_unlock(&lock);
    return upcall;
}

void upcalls_abandon(void)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct upcall *upcall; (upcall = take_any(i));) {
            progress_cancel(&upcall->task);
            upcall->status = PMIX_ERR_UNREACH;
            conclude(&upcall->task);
        }
    }
}
