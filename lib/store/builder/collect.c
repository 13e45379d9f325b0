/* One walk over what the host gave, however it is nested. Slurm gives an array for every rank of
 * the job, so that path does little besides reading them. */
#include "store/builder/collect.h"

#include "base/limits.h"
#include "store/builder/attributes.h"
#include "store/builder/columns.h"
#include "store/builder/recall.h"

#include <stdlib.h>

enum {
    GUESSES = 32, /* see struct info_walk */
    AHEAD = 3,    /* see prefetch */
};

/* The arrays around an info. */
struct info_nesting {
    enum job_realm realm; /* of the innermost */
    uint32_t session, app;
    struct infos node;
    unsigned depth;
};

struct info_walk {
    struct job_builder *builder;
    enum attribute_origin origin;
    uint32_t apps; /* arrays of them so far */
    struct builder_column *hostnames;
    uint32_t last_hostname;
    /* Each rank's array tends to list the keys of the one before, in the same order. */
    struct builder_column *guesses[GUESSES];
};

static void walk_infos(struct info_walk *walk, struct infos infos, struct info_nesting context);

static bool is_key(const pmix_info_t *info, const char *key)
{
    return strncmp(info->key, key, PMIX_MAX_KEYLEN) == 0;
}

/* Ranks stay on a node or move to the next, so most names are found without a hash. */
static uint32_t hostname_index(struct info_walk *walk, const char *name)
{
    struct job_builder *builder = walk->builder;
    const char **names = (const char **)builder->hostnames.bytes;
    uint32_t count = BUF_COUNT(builder->hostnames, char *);

    for (uint32_t i = walk->last_hostname; i < count && i <= walk->last_hostname + 1; i++) {
        if (strcmp(names[i], name) == 0) {
            walk->last_hostname = i;
            return i;
        }
    }
    walk->last_hostname = attribute_number(builder, REALM_SCRATCH, JOB_NONE, name, count);
    if (walk->last_hostname == count &&
        builder_append(builder, &builder->hostnames, &name, sizeof name))
        attribute_default(builder, REALM_SCRATCH, JOB_NONE, name, count);
    return walk->last_hostname;
}

static void add_to_column(struct info_walk *walk, struct builder_column *column, pmix_rank_t rank,
                          const pmix_value_t *value)
{
    if (!column)
        return;
    if (column != walk->hostnames) {
        column_add(walk->builder, column, rank, value);
        return;
    }
    if (value->type != PMIX_STRING || !value->data.string || !*value->data.string)
        return;

    uint32_t index = hostname_index(walk, value->data.string);
    column_add_run(walk->builder, column, (struct job_run){{rank, 1}, PMIX_UINT32, index, 0});
}

/* An array inside that of a node or an application need not repeat which. */
static void add_implied(struct info_walk *walk, struct infos infos, pmix_rank_t rank,
                        const char *key, const pmix_value_t *value)
{
    if (value && !infos_find(infos, key))
        add_to_column(walk, column_for(walk->builder, key), rank, value);
}

/* Returns the info that names the rank, or NULL. */
static const pmix_info_t *find_rank(struct infos infos, int64_t *rank, const char **nspace)
{
    for (const pmix_info_t *info = infos.items; info < infos.items + infos.count; info++) {
        if (is_key(info, PMIX_RANK) && value_integer(&info->value, rank))
            return info;
        if (is_key(info, PMIX_PROCID) && info->value.type == PMIX_PROC && info->value.data.proc) {
            *rank = info->value.data.proc->rank;
            *nspace = info->value.data.proc->nspace;
            return info;
        }
    }
    return NULL;
}

static bool is_other_job(const struct info_walk *walk, const char *nspace)
{
    return nspace && *nspace && strncmp(nspace, walk->builder->source->nspace, PMIX_MAX_NSLEN) != 0;
}

static void add_rank(struct info_walk *walk, struct infos infos, const pmix_info_t *name,
                     pmix_rank_t rank, const struct info_nesting *context)
{
    struct job_builder *builder = walk->builder;

    builder->described++;
    if (rank >= builder->highest)
        builder->highest = rank + 1;
    for (size_t i = 0; i < infos.count; i++) {
        const pmix_info_t *info = &infos.items[i];
        struct builder_column **guess = &walk->guesses[i % GUESSES];

        if (info == name)
            continue;
        if (!*guess || memcmp(info->key, (*guess)->key, (*guess)->key_size + 1) != 0)
            *guess = column_for(builder, info->key);
        add_to_column(walk, *guess, rank, &info->value);
    }
    if (context->app != JOB_NONE) {
        pmix_value_t app = job_number(PMIX_UINT32, context->app);

        add_implied(walk, infos, rank, PMIX_APPNUM, &app);
    }
    if (context->node.count > 0) {
        add_implied(walk, infos, rank, PMIX_HOSTNAME, infos_find(context->node, PMIX_HOSTNAME));
        add_implied(walk, infos, rank, PMIX_NODEID, infos_find(context->node, PMIX_NODEID));
    }
}

static void walk_rank(struct info_walk *walk, struct infos infos, struct info_nesting context)
{
    const char *nspace = NULL;
    int64_t rank = -1;

    if (infos.count == 0)
        return;

    const pmix_info_t *name = find_rank(infos, &rank, &nspace);
    if (is_other_job(walk, nspace))
        return;
    context.realm = REALM_JOB;
    if (rank == PMIX_RANK_WILDCARD)
        walk_infos(walk, infos, context);
    else if (!name || rank < 0 || rank >= PMIX_RANK_VALID)
        builder_fail(walk->builder, PMIX_ERR_BAD_PARAM, PMIX_PROC_INFO_ARRAY, "names no rank");
    else if (rank >= LIMIT_RANKS)
        builder_fail(walk->builder, PMIX_ERR_OUT_OF_RESOURCE, PMIX_PROC_INFO_ARRAY,
                     "is past the limit on ranks");
    else
        add_rank(walk, infos, name, (pmix_rank_t)rank, &context);
}

static void walk_node(struct info_walk *walk, struct infos infos, struct info_nesting context)
{
    struct node_report report = {infos, walk->origin, context.app != JOB_NONE};

    builder_append(walk->builder, &walk->builder->reports, &report, sizeof report);
    context.realm = REALM_NODE;
    context.node = infos;
    walk_infos(walk, infos, context);
}

static void walk_app(struct info_walk *walk, struct infos infos, struct info_nesting context)
{
    context.realm = REALM_APP;
    context.app = builder_id_in(infos, PMIX_APPNUM, walk->apps++);

    pmix_value_t number = job_number(PMIX_UINT32, context.app);
    attribute_set(walk->builder, REALM_APP, context.app, PMIX_APPNUM, &number, walk->origin);
    walk_infos(walk, infos, context);
}

static void walk_job(struct info_walk *walk, struct infos infos, struct info_nesting context)
{
    if (is_other_job(walk, infos_string(infos, PMIX_NSPACE)))
        return;
    if (context.session != JOB_NONE) {
        pmix_value_t id = job_number(PMIX_UINT32, context.session);

        attribute_set(walk->builder, REALM_SESSION, JOB_NONE, PMIX_SESSION_ID, &id, walk->origin);
    }
    context.realm = REALM_JOB;
    walk_infos(walk, infos, context);
}

static void walk_session(struct info_walk *walk, struct infos infos, struct info_nesting context)
{
    context.realm = REALM_SESSION;
    context.session = builder_id_in(infos, PMIX_SESSION_ID, JOB_NONE);
    /* The first is the job's, unless something says otherwise. */
    if (context.session != JOB_NONE)
        attribute_default(walk->builder, REALM_SCRATCH, walk->origin, PMIX_SESSION_ID,
                          context.session);
    walk_infos(walk, infos, context);
}

static void add_attribute(struct info_walk *walk, const pmix_info_t *info,
                          const struct info_nesting *context)
{
    enum job_realm realm = context->realm;
    uint32_t subject = context->session;

    if (realm == REALM_NODE || is_key(info, PMIX_REGISTER_NODATA))
        return;
    if (realm == REALM_JOB) {
        struct job_key key = job_key_of(info->key, strnlen(info->key, PMIX_MAX_KEYLEN));
        const struct job_rule *rule = job_rule_of(&key);

        if (rule && rule->realm != REALM_DEFAULT)
            realm = rule->realm;
        subject = JOB_NONE; /* outside any array, its subject is settled later */
        if (realm == REALM_JOB)
            subject = 0;
    } else if (realm == REALM_APP) {
        subject = context->app;
    }
    attribute_set(walk->builder, realm, subject, info->key, &info->value, walk->origin);
}

static const pmix_data_array_t *array_at(struct infos infos, size_t index)
{
    if (index >= infos.count || infos.items[index].value.type != PMIX_DATA_ARRAY)
        return NULL;
    return infos.items[index].value.data.darray;
}

/* An info is 552 bytes, of which we read the two ends, and a rank's are three pointers away. So
 * each level is fetched some ranks ahead of the next, or the walk would wait on memory. Unless this
 * is inlined, gcc takes it for a function with no effect. */
__attribute__((always_inline)) static inline void prefetch(struct infos infos, size_t index)
{
    const pmix_data_array_t *array = array_at(infos, index + AHEAD);

    if (index + 3 * AHEAD < infos.count) {
        __builtin_prefetch(infos.items[index + 3 * AHEAD].key);
        __builtin_prefetch(&infos.items[index + 3 * AHEAD].value);
        __builtin_prefetch(array_at(infos, index + 2 * AHEAD));
    }
    if (!array || array->type != PMIX_INFO || !array->array)
        return;
    for (size_t i = 0; i < array->size && i < GUESSES; i++) {
        __builtin_prefetch(((const pmix_info_t *)array->array)[i].key);
        __builtin_prefetch(&((const pmix_info_t *)array->array)[i].value);
    }
}

/* An empty array may be of any type. */
static bool holds_infos(const pmix_value_t *value)
{
    if (value->type != PMIX_DATA_ARRAY)
        return false;
    if (!value->data.darray || value->data.darray->size == 0)
        return true;
    return value_infos(value).count > 0;
}

static void walk_infos(struct info_walk *walk, struct infos infos, struct info_nesting context)
{
    static const struct {
        const char *key;
        void (*walk)(struct info_walk *walk, struct infos infos, struct info_nesting context);
    } arrays[] = {
        {PMIX_PROC_INFO_ARRAY, walk_rank},       {PMIX_NODE_INFO_ARRAY, walk_node},
        {PMIX_APP_INFO_ARRAY, walk_app},         {PMIX_JOB_INFO_ARRAY, walk_job},
        {PMIX_SESSION_INFO_ARRAY, walk_session},
    };

    if (++context.depth > LIMIT_NESTING)
        builder_fail(walk->builder, PMIX_ERR_OUT_OF_RESOURCE, "an array",
                     "is past the limit on nesting");
    for (size_t i = 0; i < infos.count && walk->builder->error == PMIX_SUCCESS; i++) {
        const pmix_info_t *info = &infos.items[i];
        size_t kind = 0;

        prefetch(infos, i);
        while (kind < COUNT_OF(arrays) && !is_key(info, arrays[kind].key))
            kind++;
        if (kind == COUNT_OF(arrays))
            add_attribute(walk, info, &context);
        else if (!holds_infos(&info->value))
            builder_fail(walk->builder, PMIX_ERR_BAD_PARAM, info->key, "is no data array of infos");
        else
            arrays[kind].walk(walk, value_infos(&info->value), context);
    }
}

static void choose_session(struct job_builder *builder)
{
    const struct segment *previous = builder->source->previous;
    uint32_t id = attribute_number(builder, REALM_SCRATCH, FROM_SHARED, PMIX_SESSION_ID, JOB_NONE);

    id = attribute_number(builder, REALM_SCRATCH, FROM_HOST, PMIX_SESSION_ID, id);
    if (previous && job_header(previous)->session != JOB_NONE)
        id = job_header(previous)->session;
    builder->header.session =
        attribute_number(builder, REALM_SESSION, JOB_NONE, PMIX_SESSION_ID, id);
    attributes_settle(builder, REALM_SESSION, builder->header.session);
}

static void sort_columns(struct job_builder *builder)
{
    struct list_walk walk = columns_walk(builder);

    for (struct builder_column *column; (column = list_walk_next(&walk));) {
        if (builder->error == PMIX_SUCCESS)
            column_sort(builder, column);
    }
}

static void check_size(struct job_builder *builder)
{
    const struct builder_attribute *size = attribute_find(builder, REALM_JOB, 0, PMIX_JOB_SIZE);
    int64_t number = -1;

    if (size && (!value_integer(&size->value, &number) || number < 0))
        builder_fail(builder, PMIX_ERR_BAD_PARAM, PMIX_JOB_SIZE, "is no number of ranks");
    else if (number > LIMIT_RANKS || builder->source->local_count > LIMIT_RANKS)
        builder_fail(builder, PMIX_ERR_OUT_OF_RESOURCE, "the job", "is past the limit on ranks");
}

void builder_collect(struct job_builder *builder)
{
    const struct job_source *source = builder->source;
    struct info_nesting top = {.realm = REALM_JOB, .session = JOB_NONE, .app = JOB_NONE};
    struct info_walk walk = {builder, FROM_SHARED, .hostnames = column_for(builder, PMIX_HOSTNAME)};

    walk_infos(&walk, source->shared, top);
    recall_job(builder);
    walk.origin = FROM_HOST;
    walk.apps = 0;
    walk_infos(&walk, source->infos, top);

    /* A rank's own name needs no keeping. */
    column_drop(builder, column_find(builder, PMIX_RANK));
    column_drop(builder, column_find(builder, PMIX_NSPACE));
    column_drop(builder, column_find(builder, PMIX_PROCID));
    sort_columns(builder);
    choose_session(builder);
    check_size(builder);
}
