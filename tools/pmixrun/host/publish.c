/* Publish, Lookup and Unpublish: checks their directives, and passes each on to the table, or to
 * join/ if it concerns another pmixrun. */
#include "host/publish.h"

#include "host/lookup.h"
#include "host/names.h"
#include "host/upcall.h"
#include "join/ports.h"
#include "join/shared_names.h"

#include <stdlib.h>

static pmix_status_t check_directives(const struct upcall *call)
{
    static const char *const known[] = {
        PMIX_RANGE,          PMIX_PERSISTENCE,   PMIX_WAIT, PMIX_TIMEOUT, PMIX_ACCESS_PERMISSIONS,
        PMIX_ACCESS_USERIDS, PMIX_ACCESS_GRPIDS, NULL};
    int64_t range = upcall_number(call, PMIX_RANGE, PMIX_RANGE_UNDEF);
    int64_t persistence = upcall_number(call, PMIX_PERSISTENCE, PMIX_PERSIST_APP);

    if (range < 0 || range > PMIX_RANGE_PROC_LOCAL)
        return PMIX_ERR_BAD_PARAM;
    if (persistence < 0 || persistence > PMIX_PERSIST_SESSION)
        return PMIX_ERR_BAD_PARAM;
    if (upcall_number(call, PMIX_TIMEOUT, 0) < 0)
        return PMIX_ERR_BAD_PARAM;
    if (range == PMIX_RANGE_CUSTOM || range == PMIX_RANGE_RM)
        return PMIX_ERR_NOT_SUPPORTED;
    if (upcall_demands_more(call, known))
        return PMIX_ERR_NOT_SUPPORTED;
    return PMIX_SUCCESS;
}

/* Returns false for a list that is no array: ignoring it would open the name to everyone. */
static bool copy_lists(struct infos *access, const pmix_info_t *info, size_t count)
{
    static const char *const keys[] = {PMIX_ACCESS_USERIDS, PMIX_ACCESS_GRPIDS};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const pmix_info_t *list = info_find(info, count, keys[i]);

        if (!list)
            continue;
        if (!info_array(list))
            return false;
        infos_add(access, keys[i], info_array(list), PMIX_DATA_ARRAY);
    }
    return true;
}

static bool copy_access(struct infos *access, const struct upcall *call)
{
    const pmix_info_t *wrapped = upcall_info(call, PMIX_ACCESS_PERMISSIONS);

    if (wrapped) {
        const pmix_data_array_t *inner = info_array(wrapped);

        if (!inner || inner->type != PMIX_INFO || !copy_lists(access, inner->array, inner->size))
            return false;
    }
    return copy_lists(access, call->info, call->info_count);
}

static pmix_status_t publish_one(const struct upcall *call, const pmix_info_t *info)
{
    int64_t range = upcall_number(call, PMIX_RANGE, PMIX_RANGE_UNDEF);

    if (range == PMIX_RANGE_UNDEF)
        range = PMIX_RANGE_SESSION;

    struct name *name = name_add(info->key, (pmix_data_range_t)range, &call->caller);
    if (!name)
        return PMIX_ERR_DUPLICATE_KEY;
    name->persistence = (pmix_persistence_t)upcall_number(call, PMIX_PERSISTENCE, PMIX_PERSIST_APP);
    if (!copy_access(&name->access, call))
        return PMIX_ERR_BAD_PARAM;
    return PMIx_Value_xfer(&name->value, &info->value);
}

/* Data and directives come in one array. All of the data is published, or none. */
void serve_publish(const struct upcall *call)
{
    const struct name *newest_before = names_newest();
    pmix_status_t status = check_directives(call);

    if (status == PMIX_SUCCESS && ports_forward_publish(call))
        return;
    for (size_t i = 0; i < call->info_count && status == PMIX_SUCCESS; i++) {
        if (!is_reserved(call->info[i].key))
            status = publish_one(call, &call->info[i]);
    }
    if (status != PMIX_SUCCESS)
        names_roll_back(newest_before);
    /* The keys last only until the answer. */
    for (size_t i = 0; i < call->info_count && status == PMIX_SUCCESS; i++)
        lookups_wake(call->info[i].key);
    upcall_answer(call, status);
}

void serve_lookup(const struct upcall *call)
{
    pmix_status_t status = call->keys ? check_directives(call) : PMIX_ERR_BAD_PARAM;

    if (status != PMIX_SUCCESS)
        upcall_fail_lookup(call, status);
    else if (!ports_take_lookup(call))
        shared_names_look_up(call);
}

static pmix_status_t unpublish(const struct upcall *call)
{
    pmix_data_range_t range = (pmix_data_range_t)upcall_number(call, PMIX_RANGE, PMIX_RANGE_UNDEF);
    pmix_status_t status = PMIX_SUCCESS;

    if (!call->keys) {
        names_withdraw(NULL, range, &call->caller);
        return PMIX_SUCCESS;
    }
    for (char **key = call->keys; *key; key++) {
        if (!names_withdraw(*key, range, &call->caller))
            status = PMIX_ERR_NOT_FOUND;
    }
    return status;
}

void serve_unpublish(const struct upcall *call)
{
    pmix_status_t status = check_directives(call);

    if (status == PMIX_SUCCESS)
        status = unpublish(call);
    upcall_answer(call, status);
}

void names_forget_process(const pmix_proc_t *gone)
{
    names_expire(gone, false);
    lookups_cancel(gone);
}

void names_forget_application(const pmix_proc_t *gone)
{
    names_expire(gone, true);
    lookups_cancel(gone);
}

void names_close(void)
{
    lookups_cancel(&(pmix_proc_t){0});
}
