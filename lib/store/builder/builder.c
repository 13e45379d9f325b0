/* The attributes and columns of a builder, and the steps from infos to a segment. */
#include "store/builder/builder.h"

#include "base/diag.h"

#include <stdlib.h>

struct attribute_name {
    uint32_t realm, subject;
    char key[PMIX_MAX_KEYLEN];
};

enum {
    NAME_HEAD = offsetof(struct attribute_name, key)
};

void builder_fail(struct job_builder *builder, pmix_status_t error, const char *subject,
                  const char *reason)
{
    if (builder->error != PMIX_SUCCESS || error == PMIX_SUCCESS)
        return;
    builder->error = error;
    if (reason && error != PMIX_ERR_NOMEM)
        diag("cannot register %s: %.*s %s", builder->source->nspace, PMIX_MAX_KEYLEN, subject,
             reason);
}

bool builder_append(struct job_builder *builder, struct buf *buf, const void *item, size_t size)
{
    if (builder->error == PMIX_SUCCESS && !buf_append(buf, item, size))
        builder->error = PMIX_ERR_NOMEM;
    return builder->error == PMIX_SUCCESS;
}

void *builder_alloc(struct job_builder *builder, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
    return memory;
}

struct builder_attribute *attribute_find(const struct job_builder *builder, uint32_t realm,
                                         uint32_t subject, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct attribute_name name;

    name.realm = realm;
    name.subject = subject;
    memcpy(name.key, key, key_size);
    return map_get(&builder->attribute_index, &name, NAME_HEAD + key_size);
}

uint32_t attribute_number(const struct job_builder *builder, uint32_t realm, uint32_t subject,
                          const char *key, uint32_t otherwise)
{
    const struct builder_attribute *attribute = attribute_find(builder, realm, subject, key);
    int64_t number = -1;

    return attribute && value_integer(&attribute->value, &number) && number >= 0 &&
                   number <= UINT32_MAX
               ? (uint32_t)number
               : otherwise;
}

/* Returns the type in which the value is kept as a number, or PMIX_UNDEF. That is the Standard's
 * type for its key if it fits, since Open MPI takes a value of any other for a missing one. */
static inline pmix_data_type_t as_number(const struct job_rule *rule, const pmix_value_t *value,
                                         uint32_t *number)
{
    pmix_data_type_t own = job_is_number(value->type) ? value->type : PMIX_UNDEF;
    pmix_data_type_t standard = rule ? rule->type : PMIX_UNDEF;
    int64_t wide = -1;

    if (own == PMIX_INT || own == PMIX_PID)
        wide = value->data.integer;
    else if (own != PMIX_UNDEF)
        wide = own == PMIX_UINT16 ? value->data.uint16 : value->data.uint32;
    else if (standard != PMIX_UNDEF && !value_integer(value, &wide))
        return PMIX_UNDEF;
    *number = (uint32_t)wide;
    return standard != PMIX_UNDEF && wide >= 0 &&
                   wide <= (standard == PMIX_UINT16 ? UINT16_MAX : UINT32_MAX)
               ? standard
               : own;
}

static struct builder_attribute *attribute_add(struct job_builder *builder, uint32_t realm,
                                               uint32_t subject, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct builder_attribute *attribute =
        builder->error == PMIX_SUCCESS ? malloc(sizeof *attribute + key_size + 1) : NULL;

    if (attribute) {
        *attribute = (struct builder_attribute){
            .key_size = (uint32_t)key_size, .realm = realm, .subject = subject};
        memcpy(attribute->key, key, key_size);
        attribute->key[key_size] = '\0';
    }
    if (!attribute ||
        !map_put(&builder->attribute_index, &attribute->realm, NAME_HEAD + key_size, attribute)) {
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
        free(attribute);
        return NULL;
    }
    list_append(&builder->attributes, &attribute->link);
    return attribute;
}

void attribute_set(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key,
                   const pmix_value_t *value, enum attribute_origin origin)
{
    struct builder_attribute *attribute = attribute_find(builder, realm, subject, key);

    if (!attribute)
        attribute = attribute_add(builder, realm, subject, key);
    if (!attribute || origin < attribute->origin)
        return;
    attribute->origin = origin;
    attribute->value = *value;
    if (realm < REALM_COLUMN) {
        struct job_key name = job_key_of(attribute->key, attribute->key_size);
        uint32_t number = 0;
        pmix_data_type_t type = as_number(job_rule_of(&name), value, &number);

        if (type != PMIX_UNDEF)
            attribute->value = job_number(type, number);
    }
}

void attribute_default(struct job_builder *builder, uint32_t realm, uint32_t subject,
                       const char *key, uint32_t number)
{
    pmix_value_t value = job_number(PMIX_UINT32, number);

    if (number != JOB_NONE && !attribute_find(builder, realm, subject, key))
        attribute_set(builder, realm, subject, key, &value, FROM_US);
}

static void attribute_free(struct job_builder *builder, struct builder_attribute *attribute)
{
    map_remove(&builder->attribute_index, &attribute->realm, NAME_HEAD + attribute->key_size);
    list_remove(&attribute->link);
    free(attribute);
}

void attribute_drop(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key)
{
    struct builder_attribute *attribute = attribute_find(builder, realm, subject, key);

    if (attribute)
        attribute_free(builder, attribute);
}

void attributes_settle(struct job_builder *builder, uint32_t realm, uint32_t subject)
{
    for (struct list *at = list_first(&builder->attributes), *next; at && subject != JOB_NONE;
         at = next) {
        struct builder_attribute *attribute = CONTAINER_OF(at, struct builder_attribute, link);

        next = list_next(&builder->attributes, at);
        if (attribute->realm == realm && attribute->subject == JOB_NONE) {
            attribute_set(builder, realm, subject, attribute->key, &attribute->value,
                          attribute->origin);
            attribute_free(builder, attribute);
        }
    }
}

struct builder_column *column_find(const struct job_builder *builder, const char *key)
{
    return map_get(&builder->column_index, key, strnlen(key, PMIX_MAX_KEYLEN));
}

struct builder_column *column_for(struct job_builder *builder, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct builder_column *column = column_find(builder, key);
    if (column)
        return column;

    column = calloc(1, sizeof *column + key_size + 1);
    if (!column ||
        !map_put(&builder->column_index, memcpy(column->key, key, key_size), key_size, column)) {
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
        free(column);
        return NULL;
    }

    struct job_key name = job_key_of(column->key, key_size);
    column->key_size = key_size;
    column->rule = job_rule_of(&name);
    list_append(&builder->columns, &column->link);
    return column;
}

static struct job_run *last_run(const struct builder_column *column)
{
    return column->runs.size ? (struct job_run *)(column->runs.bytes + column->runs.size) - 1
                             : NULL;
}

static inline bool extend(struct job_run *last, const struct job_run *run)
{
    if (run->ranks.first != last->ranks.first + last->ranks.count || run->ranks.count != 1 ||
        run->type != last->type)
        return false;
    if (run->type != PMIX_UNDEF && last->ranks.count == 1)
        last->step = run->value - last->value;
    if (run->value != last->value + (run->type == PMIX_UNDEF ? 0 : last->ranks.count * last->step))
        return false;
    last->ranks.count++;
    return true;
}

void column_add_run(struct job_builder *builder, struct builder_column *column, struct job_run run)
{
    struct job_run *last = last_run(column);

    if (last && extend(last, &run))
        return;
    column->disordered |= last && run.ranks.first < last->ranks.first + last->ranks.count;
    builder_append(builder, &column->runs, &run, sizeof run);
}

/* A value that is the same as the one before shares its bytes. */
static struct job_run encode(struct job_builder *builder, const struct builder_column *column,
                             const pmix_value_t *value)
{
    struct buf *values = &builder->values.buf;
    const struct job_run *last = last_run(column);
    size_t start = values->size;

    put_value(&builder->values, value);
    if (values->size > UINT32_MAX)
        writer_fail(&builder->values, PMIX_ERR_OUT_OF_RESOURCE);
    builder_fail(builder, builder->values.error, column->key, "has a value that cannot be stored");

    size_t size = values->size - start;
    if (last && last->type == PMIX_UNDEF && last->step == size && builder->error == PMIX_SUCCESS &&
        memcmp(values->bytes + last->value, values->bytes + start, size) == 0) {
        values->size = start;
        start = last->value;
    }
    return (struct job_run){.type = PMIX_UNDEF, .value = (uint32_t)start, .step = (uint32_t)size};
}

void column_add(struct job_builder *builder, struct builder_column *column, pmix_rank_t rank,
                const pmix_value_t *value)
{
    struct job_run run = {0};

    run.type = as_number(column->rule, value, &run.value);
    if (run.type == PMIX_UNDEF)
        run = encode(builder, column, value);
    run.ranks = (struct job_span){rank, 1};
    column_add_run(builder, column, run);
}

void column_sort(struct job_builder *builder, struct builder_column *column)
{
    if (!column->disordered)
        return;

    struct buf old = column->runs;
    const struct job_run *runs = (const struct job_run *)old.bytes;
    uint32_t *latest =
        builder_alloc(builder, builder->highest, sizeof *latest); /* 1 + a run's index */
    if (!latest)
        return;
    for (uint32_t i = 0; i < BUF_COUNT(old, struct job_run); i++) {
        for (uint32_t k = 0; k < runs[i].ranks.count; k++)
            latest[runs[i].ranks.first + k] = i + 1;
    }
    column->runs = (struct buf){0};
    for (uint32_t rank = 0; rank < builder->highest; rank++) {
        if (!latest[rank])
            continue;

        struct job_run run = runs[latest[rank] - 1];
        if (run.type != PMIX_UNDEF) {
            run.value += (rank - run.ranks.first) * run.step;
            run.step = 0;
        }
        run.ranks = (struct job_span){rank, 1};
        column_add_run(builder, column, run);
    }
    free(latest);
    buf_free(&old);
}

void column_drop(struct job_builder *builder, struct builder_column *column)
{
    if (!column)
        return;
    map_remove(&builder->column_index, column->key, column->key_size);
    list_remove(&column->link);
    buf_free(&column->runs);
    free(column);
}

static void builder_free(struct job_builder *builder)
{
    for (struct list *at; (at = list_pop(&builder->attributes));)
        free(CONTAINER_OF(at, struct builder_attribute, link));
    for (struct list *at; (at = list_pop(&builder->columns));)
        column_drop(builder, CONTAINER_OF(at, struct builder_column, link));
    map_free(&builder->attribute_index, NULL);
    map_free(&builder->column_index, NULL);
    if (builder->kept)
        items_free(PMIX_VALUE, builder->kept,
                   job_count(builder->source->previous, TABLE_ATTRIBUTES));
    buf_free(&builder->values.buf);
    buf_free(&builder->hostnames);
    buf_free(&builder->reports);
    buf_free(&builder->nodes);
    buf_free(&builder->names);
    buf_free(&builder->node_of);
    buf_free(&builder->app_runs);
}

pmix_status_t job_build(const struct job_source *source, struct buf *out)
{
    struct job_builder builder = {
        .source = source, .here = JOB_NONE, .was_here = JOB_NONE, .header.session = JOB_NONE};

    if (source->foreign && !job_segment_sound(source->previous))
        return PMIX_ERR_UNPACK_FAILURE;
    builder_collect(&builder);
    if (builder.error == PMIX_SUCCESS)
        builder_place(&builder);
    if (builder.error == PMIX_SUCCESS)
        builder_complete(&builder);
    if (builder.error == PMIX_SUCCESS)
        builder_write(&builder, out);
    builder_free(&builder);
    return builder.error;
}
