/* A group's shares are kept as the entries that a Put of each would have made: one under its key,
 * and one with the group's context id as its qualifier. */
#include "server/transport/openpmix/shares.h"

#include "base/limits.h"
#include "base/list.h"
#include "openpmix/values.h"
#include "store/qualified.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct shared_group {
    unsigned references;
    struct budget budget;
    struct map members; /* by their names */
    int64_t context_id; /* or NO_CONTEXT_ID */
    struct buf source;  /* what it was made from, while it is `newest` */
};

struct member {
    pmix_proc_t proc; /* first, as its key */
    struct kv_table entries;
};

enum {
    NO_CONTEXT_ID = -1
};

/* The members of a group are replied to one after another. */
static struct shared_group *newest;

/* With no stray bytes after the namespace, so that it can be a key. */
static pmix_proc_t name_of(const pmix_proc_t *proc)
{
    pmix_proc_t name = {.rank = proc->rank};

    memcpy(name.nspace, proc->nspace, strnlen(proc->nspace, PMIX_MAX_NSLEN));
    return name;
}

static void member_free(void *value)
{
    struct member *member = value;

    kv_table_free(&member->entries);
    free(member);
}

static void set_newest(struct shared_group *group)
{
    if (newest)
        buf_free(&newest->source);
    newest = group;
}

static void group_unref(struct shared_group *group)
{
    if (--group->references > 0)
        return;
    if (group == newest)
        set_newest(NULL);
    map_free(&group->members, member_free);
    budget_refund(&group->budget, group->budget.used);
    free(group);
}

/* Frees the value. */
static pmix_status_t add_entry(struct member *member, const char *key, struct writer *value)
{
    struct kv_entry entry = {PMIX_GLOBAL, key, value->buf.bytes, value->buf.size};
    pmix_status_t status = value->error;

    if (status == PMIX_SUCCESS)
        status = kv_table_set(&member->entries, &entry);
    buf_free(&value->buf);
    return status;
}

static pmix_status_t add_info(struct member *member, const pmix_info_t *info, int64_t context_id)
{
    pmix_info_t parts[] = {
        *info,
        {PMIX_GROUP_CONTEXT_ID, .value = {PMIX_SIZE, .data.size = (size_t)context_id}},
    };
    pmix_data_array_t array = {PMIX_INFO, COUNT_OF(parts), parts};
    struct writer plain = {0};
    struct writer qualified = {0};
    pmix_key_t key;

    put_value(&plain, &info->value);

    pmix_status_t status = add_entry(member, info->key, &plain);
    if (status != PMIX_SUCCESS || context_id == NO_CONTEXT_ID)
        return status;
    put_qualified(&qualified, key, &(pmix_value_t){PMIX_DATA_ARRAY, .data.darray = &array});
    return add_entry(member, key, &qualified);
}

static struct member *obtain_member(struct shared_group *group, const pmix_proc_t *proc)
{
    pmix_proc_t name = name_of(proc);

    if (!budget_charge(&group->budget, sizeof(struct member)))
        return NULL;

    struct member *member = map_ensure(&group->members, &name, sizeof name, sizeof *member);
    if (member)
        member->entries.budget = &group->budget;
    return member;
}

static void read_member(struct shared_group *group, struct reader *in)
{
    pmix_proc_t proc = {0};
    size_t count;

    get_item(in, PMIX_PROC, &proc);

    pmix_info_t *infos = get_items(in, PMIX_INFO, &count);
    struct member *member = obtain_member(group, &proc);
    if (!member)
        reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    for (size_t i = 0; member && i < count && in->error == PMIX_SUCCESS; i++) {
        if (infos[i].key[0])
            in->error = add_info(member, &infos[i], group->context_id);
    }
    items_free(PMIX_INFO, infos, count);
}

static pmix_status_t group_create(struct bytes source, int64_t context_id, struct budget *budget,
                                  struct shared_group **created)
{
    struct shared_group *group = calloc(1, sizeof *group);
    struct reader in = reader_of(source.items, source.count);

    if (!group)
        return PMIX_ERR_NOMEM;
    group->references = 1;
    group->budget = (struct budget){.limit = LIMIT_PEER_BYTES, .parent = budget};
    group->context_id = context_id;
    set_newest(group);

    /* They may be anything that a rank has sent. */
    in.budget = &(struct budget){.limit = LIMIT_PEER_BYTES};
    if (!buf_append(&group->source, source.items, source.count))
        reader_fail(&in, PMIX_ERR_NOMEM);
    while (reader_more(&in))
        read_member(group, &in);

    if (in.error == PMIX_SUCCESS)
        *created = group;
    else
        group_unref(group);
    return in.error;
}

static bool is_newest(struct bytes source, int64_t context_id)
{
    return newest && newest->context_id == context_id && newest->source.size == source.count &&
           memcmp(newest->source.bytes, source.items, source.count) == 0;
}

pmix_status_t shares_add(struct shares *shares, const struct group_results *results,
                         struct budget *budget)
{
    int64_t context_id = infos_integer(results->results, PMIX_GROUP_CONTEXT_ID, NO_CONTEXT_ID);
    struct shared_group *group = newest;
    pmix_status_t status = PMIX_SUCCESS;

    if (results->shares.count == 0)
        return PMIX_SUCCESS;
    if (!buf_reserve(&shares->groups, sizeof(struct shared_group *)))
        return PMIX_ERR_NOMEM;

    if (is_newest(results->shares, context_id))
        group->references++;
    else
        status = group_create(results->shares, context_id, budget, &group);
    if (status == PMIX_SUCCESS)
        buf_append(&shares->groups, &group, sizeof(struct shared_group *));
    return status;
}

static size_t group_count(const struct shares *shares)
{
    return shares->groups.size / sizeof(struct shared_group *);
}

static struct shared_group *group_at(const struct shares *shares, size_t index)
{
    return ((struct shared_group **)shares->groups.bytes)[index];
}

static const struct kv_entry *find(const struct shares *shares, const struct get_args *get)
{
    const struct kv_entry *entry = NULL;

    if (!get->key || group_count(shares) == 0)
        return NULL;

    pmix_proc_t name = name_of(&get->proc);
    for (size_t i = group_count(shares); i > 0 && !entry; i--) {
        const struct member *member =
            map_get(&group_at(shares, i - 1)->members, &name, sizeof name);

        if (member)
            entry = kv_table_find(&member->entries, get->key);
    }
    return entry;
}

bool shares_answer(const struct shares *shares, const struct get_args *get)
{
    return find(shares, get) != NULL;
}

void shares_put(struct openpmix_writer *out, const struct shares *shares,
                const struct get_args *get)
{
    const struct kv_entry *entry = find(shares, get);

    if (entry)
        openpmix_put_entry(out, entry);
}

void shares_free(struct shares *shares)
{
    for (size_t i = 0; i < group_count(shares); i++)
        group_unref(group_at(shares, i));
    buf_free(&shares->groups);
}
