/* A scheduler has many nodes, and may give or take them one at a time. So the infos are found by
 * an index, with an entry for each of their names, and their order means nothing. */
#include "server/nspace/resource_table.h"

#include "base/hash.h"
#include "base/list.h"
#include "base/map.h"
#include "types/info_array.h"

#include <pmix.h>

enum {
    NAMES = 2
};

/* Keys of which there may be several, and the keys inside that tell one from another. */
static const struct resource_identity {
    const char *key, *names[NAMES];
} identities[] = {
    {PMIX_NODE_INFO_ARRAY, {PMIX_HOSTNAME, PMIX_NODEID}},
    {PMIX_FABRIC_DEVICE, {PMIX_DEVICE_ID, PMIX_FABRIC_DEVICE_NAME}},
};

/* Only a hint: the info that it leads to is checked. */
struct index_entry {
    uint64_t label;
    size_t at;
};

static struct info_array table;
static struct map table_index; /* by label */

static const struct resource_identity *identity_of(const pmix_info_t *info)
{
    for (size_t i = 0; i < COUNT_OF(identities); i++) {
        if (PMIx_Check_key(info->key, identities[i].key))
            return &identities[i];
    }
    return NULL;
}

static bool is_node(const pmix_info_t *info)
{
    return PMIx_Check_key(info->key, PMIX_NODE_INFO_ARRAY) && value_infos(&info->value).count;
}

static bool stands_for_all(const pmix_info_t *given)
{
    return identity_of(given) && value_infos(&given->value).count == 0;
}

/* An id is the same in any integer type. */
static bool same_name(const pmix_value_t *one, const pmix_value_t *other)
{
    int64_t id, other_id;

    if (value_integer(one, &id) && value_integer(other, &other_id))
        return id == other_id;
    return PMIx_Value_compare((pmix_value_t *)one, (pmix_value_t *)other) == PMIX_EQUAL;
}

/* The same key, and for a node or a device the same one. */
static bool is_about(const pmix_info_t *given, const pmix_info_t *held)
{
    const struct resource_identity *identity = identity_of(given);

    if (!PMIx_Check_key(given->key, held->key))
        return false;
    for (size_t i = 0; identity && i < NAMES; i++) {
        const pmix_value_t *name = infos_find(value_infos(&given->value), identity->names[i]);
        const pmix_value_t *its = infos_find(value_infos(&held->value), identity->names[i]);

        if (name && its)
            return same_name(name, its);
    }
    return !identity;
}

/* A hash of the info's key and of one of its names. 0 if it lacks that name. */
static uint64_t label_of(const pmix_info_t *info, size_t which)
{
    const struct resource_identity *identity = identity_of(info);
    uint64_t hash = hash_bytes(info->key, strnlen(info->key, PMIX_MAX_KEYLEN), which);
    if (!identity && which > 0)
        return 0; /* its key is its only name */
    if (!identity)
        return hash;

    struct infos inner = value_infos(&info->value);
    const char *key = identity->names[which];
    const char *text = infos_string(inner, key);
    if (text)
        return hash_bytes(text, strlen(text), hash);
    if (!infos_find(inner, key))
        return 0;
    return hash_mix(hash, (uint64_t)infos_integer(inner, key, 0));
}

static bool add_to_index(const pmix_info_t *info, size_t at)
{
    for (size_t which = 0; which < NAMES; which++) {
        uint64_t label = label_of(info, which);

        if (label == 0)
            continue;

        struct index_entry *entry = map_ensure(&table_index, &label, sizeof label, sizeof *entry);
        if (!entry)
            return false;
        entry->at = at;
    }
    return true;
}

static struct index_entry *index_entry_of(const pmix_info_t *info, size_t which)
{
    uint64_t label = label_of(info, which);

    return map_get(&table_index, &label, sizeof label);
}

/* Where the info is that `given` is about, going by one name. The count if there is none. */
static size_t find_by(const pmix_info_t *given, size_t which)
{
    const struct index_entry *found = index_entry_of(given, which);

    if (found && found->at < table.count && is_about(given, &table.items[found->at]))
        return found->at;
    return table.count;
}

static size_t find(const pmix_info_t *given)
{
    size_t at = find_by(given, 0);

    if (at == table.count)
        at = find_by(given, 1);
    return at;
}

/* The last info takes its place. */
static void drop(size_t at)
{
    for (size_t which = 0; which < NAMES; which++) {
        const struct index_entry *found = index_entry_of(&table.items[at], which);

        if (found && found->at == at)
            free(map_remove(&table_index, &found->label, sizeof found->label));
    }
    PMIx_Info_destruct(&table.items[at]);
    table.items[at] = table.items[--table.count];
    if (at < table.count)
        add_to_index(&table.items[at], at);
}

/* Lends a nested array for editing, until close_nested. */
static struct info_array open_nested(const pmix_info_t *info)
{
    struct infos inner = value_infos(&info->value);

    return (struct info_array){(pmix_info_t *)inner.items, inner.count, inner.count, 0};
}

static void close_nested(pmix_info_t *info, struct info_array inner)
{
    info->value.data.darray->array = inner.items;
    info->value.data.darray->size = inner.count;
}

/* In place of the info `at`, which is the count for a new one. */
static void add(struct info_array *held, size_t at, const pmix_info_t *given)
{
    size_t count = held->count;

    if (at < count && is_node(given)) {
        struct info_array attributes = open_nested(&held->items[at]);
        struct infos added = value_infos(&given->value);

        for (size_t i = 0; i < added.count; i++) {
            size_t old = 0;

            while (old < attributes.count && !is_about(&added.items[i], &attributes.items[old]))
                old++;
            add(&attributes, old, &added.items[i]);
        }
        close_nested(&held->items[at], attributes);
        info_array_fail(held, attributes.error);
        return;
    }
    info_array_copy(held, (struct infos){given, 1});
    if (held->error == PMIX_SUCCESS && at < count) {
        PMIx_Info_destruct(&held->items[at]);
        held->items[at] = held->items[--held->count];
    } else if (held->error != PMIX_SUCCESS && held->count > count) {
        info_array_remove(held, count);
    }
}

pmix_status_t resource_table_add(const pmix_info_t *given)
{
    size_t at = find(given), twin = find_by(given, 1);

    if (stands_for_all(given) && given->value.type == PMIX_DATA_ARRAY)
        return PMIX_SUCCESS;
    table.error = PMIX_SUCCESS;
    /* It has been known by each of its names apart, and is one from now on. */
    if (twin < table.count && twin != at) {
        if (is_node(given))
            add(&table, at, &table.items[twin]);
        if (table.error != PMIX_SUCCESS)
            return table.error;
        drop(twin);
        at = find(given);
    }
    if (!add_to_index(given, at))
        return PMIX_ERR_NOMEM;
    add(&table, at, given);
    return table.error;
}

static bool names_device(const pmix_info_t *given)
{
    return PMIx_Check_key(given->key, PMIX_DEVICE_ID) ||
           PMIx_Check_key(given->key, PMIX_FABRIC_DEVICE_NAME);
}

static bool names_node(const pmix_info_t *given)
{
    return PMIx_Check_key(given->key, PMIX_HOSTNAME) || PMIx_Check_key(given->key, PMIX_NODEID);
}

/* A node that is only named goes whole. */
static bool lists_attributes(const pmix_info_t *given)
{
    struct infos attributes = value_infos(&given->value);

    while (attributes.count && names_node(&attributes.items[attributes.count - 1]))
        attributes.count--;
    return is_node(given) && attributes.count > 0;
}

static bool strip(pmix_info_t *held, const pmix_info_t *given, size_t *taken);

static void strip_inside(pmix_info_t *holder, const pmix_info_t *given, size_t *taken)
{
    struct info_array inner = open_nested(holder);

    for (size_t at = inner.count; at-- > 0;) {
        if (strip(&inner.items[at], given, taken)) {
            info_array_remove(&inner, at);
            close_nested(holder, inner);
        }
    }
}

/* Takes out of an info what `given` is about, or returns true if the info itself has to go. */
static bool strip(pmix_info_t *held, const pmix_info_t *given, size_t *taken)
{
    bool goes;

    if (stands_for_all(given))
        goes = PMIx_Check_key(given->key, held->key);
    else
        goes = is_about(given, held);

    if (names_device(given) && PMIx_Check_key(held->key, PMIX_FABRIC_DEVICE)) {
        const pmix_value_t *name = infos_find(value_infos(&held->value), given->key);

        goes = name && same_name(name, &given->value);
    } else if (names_device(given) && !goes) {
        strip_inside(held, given, taken);
    } else if (goes && lists_attributes(given)) {
        struct infos attributes = value_infos(&given->value);

        for (size_t i = 0; i < attributes.count; i++) {
            if (!names_node(&attributes.items[i]))
                strip_inside(held, &attributes.items[i], taken);
        }
        goes = false;
    }
    if (goes)
        ++*taken;
    return goes;
}

static void strip_at(size_t at, const pmix_info_t *given, size_t *taken)
{
    if (at < table.count && strip(&table.items[at], given, taken))
        drop(at);
}

size_t resource_table_remove(const pmix_info_t *given)
{
    size_t taken = 0;

    /* A device may be inside any info, and its name may be that of many. */
    if (names_device(given) || (identity_of(given) && !is_node(given))) {
        for (size_t at = table.count; at-- > 0;)
            strip_at(at, given, &taken);
    } else {
        for (size_t which = 0; which < NAMES; which++)
            strip_at(find_by(given, which), given, &taken);
    }
    return taken;
}

struct infos resource_table_infos(void)
{
    return info_array_view(&table);
}

void resource_table_free(void)
{
    info_array_free(&table);
    map_free(&table_index, free);
}
