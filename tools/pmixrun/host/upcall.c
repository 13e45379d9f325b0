/* Carries upcalls from the library's thread to the main thread, in order, and their answers back.
 */
#include "host/upcall.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static STAILQ_HEAD(, upcall) posted = STAILQ_HEAD_INITIALIZER(posted);
static size_t posted_count;
static bool closed;
static uv_async_t wakeup;

static struct upcall *take(void)
{
    pthread_mutex_lock(&lock);

    struct upcall *call = STAILQ_FIRST(&posted);

    if (call) {
        STAILQ_REMOVE_HEAD(&posted, link);
        posted_count--;
    }
    pthread_mutex_unlock(&lock);
    return call;
}

static size_t count_posted(void)
{
    pthread_mutex_lock(&lock);

    size_t count = posted_count;

    pthread_mutex_unlock(&lock);
    return count;
}

/* Returns whether it was a slow one. */
static bool serve_next(void)
{
    struct upcall *call = take();
    bool slow = call->slow;

    call->serve(call);
    free(call);
    return slow;
}

/* Busy clients must not keep the loop from reaping ranks and reading their output. So upcalls that
 * are posted meanwhile wait for the next turn, as do those behind a slow one. */
static void on_wakeup(uv_async_t *handle)
{
    for (size_t left = count_posted(); left > 0; left--) {
        if (serve_next()) {
            uv_async_send(handle);
            return;
        }
    }
}

void upcalls_open(void)
{
    int error = uv_async_init(uv_default_loop(), &wakeup, on_wakeup);

    if (error)
        die(EXIT_FAILURE, "cannot start the event loop: %s", uv_strerror(error));
}

struct upcall *upcall_copy(const struct upcall *call)
{
    struct upcall *copy = allocate(1, sizeof(*copy));

    *copy = *call;
    return copy;
}

pmix_status_t upcall_post(const struct upcall *call)
{
    struct upcall *copy = upcall_copy(call);

    pthread_mutex_lock(&lock);

    bool accepted = !closed;

    if (accepted) {
        STAILQ_INSERT_TAIL(&posted, copy, link);
        posted_count++;
        uv_async_send(&wakeup);
    }
    pthread_mutex_unlock(&lock);
    if (accepted)
        return PMIX_SUCCESS;
    free(copy);
    return PMIX_ERR_UNREACH;
}

void upcalls_close(void)
{
    pthread_mutex_lock(&lock);
    closed = true;
    pthread_mutex_unlock(&lock);
    while (count_posted() > 0)
        serve_next();
}

const pmix_info_t *upcall_info(const struct upcall *call, const char *key)
{
    return info_find(call->info, call->info_count, key);
}

int64_t upcall_number(const struct upcall *call, const char *key, int64_t otherwise)
{
    const pmix_info_t *info = upcall_info(call, key);
    int64_t number;

    if (!info)
        return otherwise;
    if (!info_number(info, &number) || number < 0)
        return -1;
    return number;
}

void upcall_fail_lookup(const struct upcall *call, pmix_status_t status)
{
    call->done.lookup(status, NULL, 0, call->cbdata);
}

void upcall_answer_modex(const struct upcall *call, pmix_status_t status,
                         const pmix_byte_object_t *data)
{
    struct buffer copy = {0};

    if (data)
        buffer_append(&copy, data->bytes, data->size);
    call->done.modex(status, copy.bytes, copy.size, call->cbdata, free, copy.bytes);
}

void upcall_answer(const struct upcall *call, pmix_status_t status)
{
    if (call->done.op)
        call->done.op(status, call->cbdata);
}

static void release_infos(void *infos)
{
    infos_free(infos);
    free(infos);
}

void upcall_answer_infos(const struct upcall *call, pmix_status_t status, struct infos *results)
{
    struct infos *lent = allocate(1, sizeof(*lent));

    *lent = *results;
    *results = (struct infos){0};
    call->done.info(status, lent->items, lent->count, call->cbdata, release_infos, lent);
}

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

bool upcall_demands_more(const struct upcall *call, const char *const *known)
{
    for (size_t i = 0; i < call->info_count; i++) {
        const pmix_info_t *info = &call->info[i];

        if (!PMIX_INFO_IS_REQUIRED(info) || PMIX_INFO_WAS_PROCESSED(info))
            continue;
        if (call->infos_have_data && !is_reserved(info->key))
            continue;
        if (!is_among(info->key, known))
            return true;
    }
    return false;
}
