/* A key can be published once in each range, and a reader takes the narrowest one that it may see.
 * On one machine the local, session and global ranges all reach everybody. */
#include "host/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static const pmix_data_range_t narrowest_first[] = {
    PMIX_RANGE_PROC_LOCAL, PMIX_RANGE_NAMESPACE, PMIX_RANGE_LOCAL,
    PMIX_RANGE_SESSION,    PMIX_RANGE_GLOBAL,
};

static void *tree;
static TAILQ_HEAD(name_list, name) names = TAILQ_HEAD_INITIALIZER(names);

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
    if (order == 0)
        order = compare_in_range(a->range, &a->publisher, &b->publisher);
    return order;
}

static struct name *find(const char *key, pmix_data_range_t range, const pmix_proc_t *proc)
{
    struct name probe = {.key = key, .range = range, .publisher = *proc};
    struct name **found = tfind(&probe, &tree, compare_names);

    return found ? *found : NULL;
}

struct name *name_add(const char *key, pmix_data_range_t range, const pmix_proc_t *publisher)
{
    if (find(key, range, publisher))
        return NULL;

    struct name *name = allocate(1, sizeof(*name));

    name->key = text_copy(key);
    name->range = range;
    name->publisher = *publisher;
    must(tsearch(name, &tree, compare_names));
    TAILQ_INSERT_TAIL(&names, name, link);
    return name;
}

void name_remove(struct name *name)
{
    tdelete(name, &tree, compare_names);
    TAILQ_REMOVE(&names, name, link);
    PMIx_Value_destruct(&name->value);
    infos_free(&name->access);
    free((char *)name->key);
    free(name);
}

struct name *names_newest(void)
{
    return TAILQ_LAST(&names, name_list);
}

void names_roll_back(const struct name *kept)
{
    while (names_newest() != kept)
        name_remove(names_newest());
}

static bool lists(const pmix_data_array_t *ids, int64_t id)
{
    if (ids->type != PMIX_UINT32 && ids->type != PMIX_UINT && ids->type != PMIX_INT)
        return false;
    for (size_t i = 0; i < ids->size; i++) {
        if (((const uint32_t *)ids->array)[i] == id)
            return true;
    }
    return false;
}

static bool may_read(const struct name *name, const struct name_reader *reader)
{
    for (size_t i = 0; i < name->access.count; i++) {
        const pmix_info_t *list = &name->access.items[i];
        bool of_users = strcmp(list->key, PMIX_ACCESS_USERIDS) == 0;

        if (lists(info_array(list), of_users ? reader->uid : reader->gid))
            return true;
    }
    return name->access.count == 0;
}

struct name *names_find(const char *key, const struct name_reader *reader, bool *forbidden)
{
    for (size_t i = 0; i < COUNT_OF(narrowest_first); i++) {
        struct name *name = find(key, narrowest_first[i], reader->proc);

        if (!name || compare_in_range(reader->range, &name->publisher, reader->proc) != 0)
            continue;
        if (may_read(name, reader))
            return name;
        *forbidden = true;
    }
    return NULL;
}

static bool withdraw(struct name *name, pmix_data_range_t range, const pmix_proc_t *publisher)
{
    if (!name || !same_proc(&name->publisher, publisher))
        return false;
    if (range != PMIX_RANGE_UNDEF && range != name->range)
        return false;
    name_remove(name);
    return true;
}

bool names_withdraw(const char *key, pmix_data_range_t range, const pmix_proc_t *publisher)
{
    bool found = false;
    struct name *next;

    if (key) {
        for (size_t i = 0; i < COUNT_OF(narrowest_first); i++)
            found |= withdraw(find(key, narrowest_first[i], publisher), range, publisher);
        return found;
    }
    for (struct name *name = TAILQ_FIRST(&names); name; name = next) {
        next = TAILQ_NEXT(name, link);
        found |= withdraw(name, range, publisher);
    }
    return found;
}

/* A name goes when its persistence says so, or when nobody is left in its range. */
static bool ends_with(const struct name *name, bool whole_application)
{
    if (name->persistence == PMIX_PERSIST_PROC || name->range == PMIX_RANGE_PROC_LOCAL)
        return true;
    if (name->persistence == PMIX_PERSIST_APP || name->range == PMIX_RANGE_NAMESPACE)
        return whole_application;
    return false;
}

void names_expire(const pmix_proc_t *gone, bool whole_application)
{
    struct name *next;

    for (struct name *name = TAILQ_FIRST(&names); name; name = next) {
        next = TAILQ_NEXT(name, link);
        if (ends_with(name, whole_application) && proc_matches(gone, &name->publisher))
            name_remove(name);
    }
}
