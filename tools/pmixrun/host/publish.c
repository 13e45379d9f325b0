/* The name service: Publish, Lookup and Unpublish. A key can be published once in each range, and
 * a lookup takes the narrowest one that it may see. On one machine the local, session and global
 * ranges all reach everybody. */
#include "host/publish.h"

#include "host/upcall.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct name {
    TAILQ_ENTRY(name) link;
    const char *key;
    pmix_data_range_t range;
    pmix_proc_t publisher;
    pmix_persistence_t persistence;
    pmix_value_t value;
    struct infos access; /* lists of users and groups; empty for anyone */
};

/* A lookup that waits for its keys. */
struct waiter {
    uv_timer_t timer;
    TAILQ_ENTRY(waiter) link;
    struct upcall call;
    size_t wanted;
};

static const pmix_data_range_t narrowest_first[] = {
    PMIX_RANGE_PROC_LOCAL, PMIX_RANGE_NAMESPACE, PMIX_RANGE_LOCAL,
    PMIX_RANGE_SESSION,    PMIX_RANGE_GLOBAL,
};

static void *tree;
static TAILQ_HEAD(name_list, name) names = TAILQ_HEAD_INITIALIZER(names);
static TAILQ_HEAD(, waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);

/* Compares as much of two processes as the range tells apart. */
static int compare_in_range(pmix_data_range_t range, const pmix_proc_t *a, const pmix_proc_t *b)
{
    if (range == PMIX_RANGE_PROC_LOCAL && a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (range == PMIX_RANGE_PROC_LOCAL || range == PMIX_RANGE_NAMESPACE)
        return strcmp(a->nspace, b->nspace);
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    const struct name *a = left;
    const struct name *b = right;
    int order = strcmp(a->key, b->key);

    if (order == 0)
        order = a->range - b->range;
    return order ? order : compare_in_range(a->range, &a->publisher, &b->publisher);
}

static struct name *find(const char *key, pmix_data_range_t range, const pmix_proc_t *proc)
{
    struct name probe = {.key = key, .range = range, .publisher = *proc};
    struct name **found = tfind(&probe, &tree, compare_names);

    return found ? *found : NULL;
}

static void name_remove(struct name *name)
{
    tdelete(name, &tree, compare_names);
    TAILQ_REMOVE(&names, name, link);
    PMIx_Value_destruct(&name->value);
    infos_free(&name->access);
    free((char *)name->key);
    free(name);
}

/* -1 if the directive is there and is no number, or a negative one. */
static int64_t directive(const struct upcall *call, const char *key, int64_t otherwise)
{
    const pmix_info_t *info = upcall_info(call, key);
    int64_t number;

    if (!info)
        return otherwise;
    return info_number(info, &number) && number >= 0 ? number : -1;
}

static pmix_status_t check_directives(const struct upcall *call)
{
    static const char *const known[] = {
        PMIX_RANGE,          PMIX_PERSISTENCE,   PMIX_WAIT, PMIX_TIMEOUT, PMIX_ACCESS_PERMISSIONS,
        PMIX_ACCESS_USERIDS, PMIX_ACCESS_GRPIDS, NULL};
    int64_t range = directive(call, PMIX_RANGE, PMIX_RANGE_UNDEF);
    int64_t persistence = directive(call, PMIX_PERSISTENCE, PMIX_PERSIST_APP);

    if (range < 0 || range > PMIX_RANGE_PROC_LOCAL || persistence < 0 ||
        persistence > PMIX_PERSIST_SESSION || directive(call, PMIX_TIMEOUT, 0) < 0)
        return PMIX_ERR_BAD_PARAM;
    if (range == PMIX_RANGE_CUSTOM || range == PMIX_RANGE_RM || upcall_demands_more(call, known))
        return PMIX_ERR_NOT_SUPPORTED;
    return PMIX_SUCCESS;
}

static pmix_data_range_t range_of(const struct upcall *call)
{
    return (pmix_data_range_t)directive(call, PMIX_RANGE, PMIX_RANGE_UNDEF);
}

static const pmix_data_array_t *array_of(const pmix_info_t *info)
{
    return info->value.type == PMIX_DATA_ARRAY ? info->value.data.darray : NULL;
}

static bool lists(const pmix_data_array_t *ids, int64_t id)
{
    if (ids->type != PMIX_UINT32 && ids->type != PMIX_UINT && ids->type != PMIX_INT)
        return false;
    for (size_t i = 0; i < ids->size; i++)
        if (((const uint32_t *)ids->array)[i] == id)
            return true;
    return false;
}

/* The library puts the caller's true user and group among the directives. */
static bool may_read(const struct name *name, const struct upcall *call)
{
    for (size_t i = 0; i < name->access.count; i++) {
        const pmix_info_t *list = &name->access.items[i];
        bool of_users = strcmp(list->key, PMIX_ACCESS_USERIDS) == 0;

        if (lists(array_of(list), directive(call, of_users ? PMIX_USERID : PMIX_GRPID, -1)))
            return true;
    }
    return name->access.count == 0;
}

static struct name *find_visible(const char *key, const struct upcall *call, bool *forbidden)
{
    for (size_t i = 0; i < COUNT_OF(narrowest_first); i++) {
        struct name *name = find(key, narrowest_first[i], &call->caller);

        if (!name || compare_in_range(range_of(call), &name->publisher, &call->caller) != 0)
            continue;
        if (may_read(name, call))
            return name;
        *forbidden = true;
    }
    return NULL;
}

static size_t count_visible(const struct upcall *call)
{
    size_t count = 0;
    bool forbidden;

    for (char **key = call->keys; *key; key++)
        count += find_visible(*key, call, &forbidden) != NULL;
    return count;
}

static void answer_lookup(const struct upcall *call)
{
    size_t asked = (size_t)PMIx_Argv_count(call->keys);
    pmix_pdata_t *found = allocate(asked, sizeof(*found));
    size_t count = 0;
    bool forbidden = false;

    for (size_t i = 0; i < asked; i++) {
        struct name *name = find_visible(call->keys[i], call, &forbidden);

        if (!name)
            continue;
        found[count].proc = name->publisher;
        PMIx_Load_key(found[count].key, name->key);
        must_succeed(PMIx_Value_xfer(&found[count++].value, &name->value));
        if (name->persistence == PMIX_PERSIST_FIRST_READ)
            name_remove(name);
    }

    pmix_status_t status = count == asked ? PMIX_SUCCESS : PMIX_ERR_PARTIAL_SUCCESS;

    if (count == 0)
        status = forbidden ? PMIX_ERR_NO_PERMISSIONS : PMIX_ERR_NOT_FOUND;
    call->done.lookup(status, count ? found : NULL, count, call->cbdata);
    for (size_t i = 0; i < count; i++)
        PMIx_Value_destruct(&found[i].value);
    free(found);
}

static void on_waiter_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void waiter_finish(struct waiter *waiter, pmix_status_t status)
{
    if (status == PMIX_SUCCESS)
        answer_lookup(&waiter->call);
    else
        waiter->call.done.lookup(status, NULL, 0, waiter->call.cbdata);
    TAILQ_REMOVE(&waiters, waiter, link);
    uv_close((uv_handle_t *)&waiter->timer, on_waiter_closed);
}

static void on_waiter_timeout(uv_timer_t *timer)
{
    waiter_finish(timer->data, PMIX_ERR_TIMEOUT);
}

/* The Standard makes PMIX_WAIT a count, with 0 for all. Open MPI gives a bool. */
static size_t keys_to_wait_for(const struct upcall *call)
{
    const pmix_info_t *wait = upcall_info(call, PMIX_WAIT);
    int64_t all = PMIx_Argv_count(call->keys);
    int64_t count;

    if (info_number(wait, &count))
        return (size_t)(count > 0 && count < all ? count : all);
    return info_true(wait) ? (size_t)all : 0;
}

void serve_lookup(const struct upcall *call)
{
    pmix_status_t status = call->keys ? check_directives(call) : PMIX_ERR_BAD_PARAM;
    size_t wanted = keys_to_wait_for(call);

    if (status != PMIX_SUCCESS) {
        call->done.lookup(status, NULL, 0, call->cbdata);
        return;
    }
    if (wanted == 0 || count_visible(call) >= wanted) {
        answer_lookup(call);
        return;
    }

    struct waiter *waiter = allocate(1, sizeof(*waiter));
    int64_t seconds = directive(call, PMIX_TIMEOUT, 0);

    *waiter = (struct waiter){.timer.data = waiter, .call = *call, .wanted = wanted};
    TAILQ_INSERT_TAIL(&waiters, waiter, link);
    uv_timer_init(uv_default_loop(), &waiter->timer);
    uv_update_time(uv_default_loop());
    if (seconds > 0 && seconds <= INT32_MAX)
        uv_timer_start(&waiter->timer, on_waiter_timeout, (uint64_t)seconds * 1000, 0);
}

static void wake_waiters(void)
{
    struct waiter *next;

    for (struct waiter *waiter = TAILQ_FIRST(&waiters); waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (count_visible(&waiter->call) >= waiter->wanted)
            waiter_finish(waiter, PMIX_SUCCESS);
    }
}

/* Returns false for a list that is no array: ignoring it would open the name to everyone. */
static bool copy_lists(struct infos *access, const pmix_info_t *info, size_t count)
{
    static const char *const keys[] = {PMIX_ACCESS_USERIDS, PMIX_ACCESS_GRPIDS};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const pmix_info_t *list = info_find(info, count, keys[i]);

        if (list && !array_of(list))
            return false;
        if (list)
            infos_add(access, keys[i], array_of(list), PMIX_DATA_ARRAY);
    }
    return true;
}

static bool copy_access(struct infos *access, const struct upcall *call)
{
    const pmix_info_t *wrapped = upcall_info(call, PMIX_ACCESS_PERMISSIONS);
    const pmix_data_array_t *inner = wrapped ? array_of(wrapped) : NULL;

    if (wrapped &&
        (!inner || inner->type != PMIX_INFO || !copy_lists(access, inner->array, inner->size)))
        return false;
    return copy_lists(access, call->info, call->info_count);
}

static pmix_status_t name_add(const struct upcall *call, const pmix_info_t *info)
{
    pmix_data_range_t range = range_of(call) ? range_of(call) : PMIX_RANGE_SESSION;

    if (find(info->key, range, &call->caller))
        return PMIX_ERR_DUPLICATE_KEY;

    struct name *name = allocate(1, sizeof(*name));

    name->key = text_copy(info->key);
    name->range = range;
    name->publisher = call->caller;
    name->persistence = (pmix_persistence_t)directive(call, PMIX_PERSISTENCE, PMIX_PERSIST_APP);
    must(tsearch(name, &tree, compare_names));
    TAILQ_INSERT_TAIL(&names, name, link);
    if (!copy_access(&name->access, call))
        return PMIX_ERR_BAD_PARAM;
    return PMIx_Value_xfer(&name->value, &info->value);
}

/* Data and directives come in one array. All of the data is published, or none. */
void serve_publish(const struct upcall *call)
{
    pmix_status_t status = check_directives(call);
    struct name *last_before = TAILQ_LAST(&names, name_list);

    for (size_t i = 0; i < call->info_count && status == PMIX_SUCCESS; i++)
        if (!is_reserved(call->info[i].key))
            status = name_add(call, &call->info[i]);
    while (status != PMIX_SUCCESS && TAILQ_LAST(&names, name_list) != last_before)
        name_remove(TAILQ_LAST(&names, name_list));
    upcall_answer(call, status);
    wake_waiters();
}

static bool withdraw(struct name *name, const struct upcall *call)
{
    if (!name || !same_proc(&name->publisher, &call->caller) ||
        (range_of(call) != PMIX_RANGE_UNDEF && range_of(call) != name->range))
        return false;
    name_remove(name);
    return true;
}

static pmix_status_t unpublish(const struct upcall *call)
{
    pmix_status_t status = PMIX_SUCCESS;
    struct name *next;

    for (struct name *name = call->keys ? NULL : TAILQ_FIRST(&names); name; name = next) {
        next = TAILQ_NEXT(name, link);
        withdraw(name, call);
    }
    for (char **key = call->keys; key && *key; key++) {
        bool found = false;

        for (size_t i = 0; i < COUNT_OF(narrowest_first); i++)
            found |= withdraw(find(*key, narrowest_first[i], &call->caller), call);
        if (!found)
            status = PMIX_ERR_NOT_FOUND;
    }
    return status;
}

void serve_unpublish(const struct upcall *call)
{
    pmix_status_t status = check_directives(call);

    upcall_answer(call, status == PMIX_SUCCESS ? unpublish(call) : status);
}

static void fail_waiters(const pmix_proc_t *gone)
{
    struct waiter *next;

    for (struct waiter *waiter = TAILQ_FIRST(&waiters); waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (proc_matches(gone, &waiter->call.caller))
            waiter_finish(waiter, PMIX_ERR_UNREACH);
    }
}

/* A name goes when its persistence says so, or when nobody is left in its range. */
static void forget(const pmix_proc_t *gone, bool whole_job)
{
    struct name *next;

    for (struct name *name = TAILQ_FIRST(&names); name; name = next) {
        bool with_proc =
            name->persistence == PMIX_PERSIST_PROC || name->range == PMIX_RANGE_PROC_LOCAL;
        bool with_job =
            name->persistence == PMIX_PERSIST_APP || name->range == PMIX_RANGE_NAMESPACE;

        next = TAILQ_NEXT(name, link);
        if ((with_proc || (with_job && whole_job)) && proc_matches(gone, &name->publisher))
            name_remove(name);
    }
    fail_waiters(gone);
}

void names_forget_process(const pmix_proc_t *gone)
{
    forget(gone, false);
}

void names_forget_application(const pmix_proc_t *gone)
{
    forget(gone, true);
}

void names_close(void)
{
    fail_waiters(&(pmix_proc_t){0});
}
