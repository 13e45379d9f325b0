/* The facts and columns of a draft, and the steps from infos to a segment. */
#include "store/draft.h"

#include "base/diag.h"

#include <stdlib.h>

struct fact_name {
    uint32_t realm, subject;
    char key[PMIX_MAX_KEYLEN];
};

enum {
    NAME_HEAD = offsetof(struct fact_name, key)
};

void draft_fail(struct draft *draft, pmix_status_t error, const char *subject, const char *reason)
{
    if (draft->error != PMIX_SUCCESS || error == PMIX_SUCCESS)
        return;
    draft->error = error;
    if (reason && error != PMIX_ERR_NOMEM)
        diag("cannot register %s: %.*s %s", draft->source->nspace, PMIX_MAX_KEYLEN, subject,
             reason);
}

bool draft_append(struct draft *draft, struct buf *buf, const void *item, size_t size)
{
    if (draft->error == PMIX_SUCCESS && !buf_append(buf, item, size))
        draft->error = PMIX_ERR_NOMEM;
    return draft->error == PMIX_SUCCESS;
}

void *draft_alloc(struct draft *draft, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        draft_fail(draft, PMIX_ERR_NOMEM, NULL, NULL);
    return memory;
}

struct fact *fact_find(const struct draft *draft, uint32_t realm, uint32_t subject, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct fact_name name;

    name.realm = realm;
    name.subject = subject;
    memcpy(name.key, key, key_size);
    return map_get(&draft->fact_index, &name, NAME_HEAD + key_size);
}

uint32_t fact_number(const struct draft *draft, uint32_t realm, uint32_t subject, const char *key,
                     uint32_t otherwise)
{
    const struct fact *fact = fact_find(draft, realm, subject, key);
    int64_t number = -1;

    return fact && value_integer(&fact->value, &number) && number >= 0 && number <= UINT32_MAX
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

static struct fact *fact_add(struct draft *draft, uint32_t realm, uint32_t subject, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct fact *fact = draft->error == PMIX_SUCCESS ? malloc(sizeof *fact + key_size + 1) : NULL;

    if (fact) {
        *fact = (struct fact){.key_size = (uint32_t)key_size, .realm = realm, .subject = subject};
        memcpy(fact->key, key, key_size);
        fact->key[key_size] = '\0';
    }
    if (!fact || !map_put(&draft->fact_index, &fact->realm, NAME_HEAD + key_size, fact)) {
        draft_fail(draft, PMIX_ERR_NOMEM, NULL, NULL);
        free(fact);
        return NULL;
    }
    list_append(&draft->facts, &fact->link);
    return fact;
}

void fact_set(struct draft *draft, uint32_t realm, uint32_t subject, const char *key,
              const pmix_value_t *value, enum origin origin)
{
    struct fact *fact = fact_find(draft, realm, subject, key);

    if (!fact)
        fact = fact_add(draft, realm, subject, key);
    if (!fact || origin < fact->origin)
        return;
    fact->origin = origin;
    fact->value = *value;
    if (realm < REALM_COLUMN) {
        struct job_key name = job_key_of(fact->key, fact->key_size);
        uint32_t number = 0;
        pmix_data_type_t type = as_number(job_rule_of(&name), value, &number);

        if (type != PMIX_UNDEF)
            fact->value = job_number(type, number);
    }
}

void fact_default(struct draft *draft, uint32_t realm, uint32_t subject, const char *key,
                  uint32_t number)
{
    pmix_value_t value = job_number(PMIX_UINT32, number);

    if (number != JOB_NONE && !fact_find(draft, realm, subject, key))
        fact_set(draft, realm, subject, key, &value, FROM_US);
}

static void fact_free(struct draft *draft, struct fact *fact)
{
    map_remove(&draft->fact_index, &fact->realm, NAME_HEAD + fact->key_size);
    list_remove(&fact->link);
    free(fact);
}

void fact_drop(struct draft *draft, uint32_t realm, uint32_t subject, const char *key)
{
    struct fact *fact = fact_find(draft, realm, subject, key);

    if (fact)
        fact_free(draft, fact);
}

void facts_settle(struct draft *draft, uint32_t realm, uint32_t subject)
{
    for (struct list *at = list_first(&draft->facts), *next; at && subject != JOB_NONE; at = next) {
        struct fact *fact = CONTAINER_OF(at, struct fact, link);

        next = list_next(&draft->facts, at);
        if (fact->realm == realm && fact->subject == JOB_NONE) {
            fact_set(draft, realm, subject, fact->key, &fact->value, fact->origin);
            fact_free(draft, fact);
        }
    }
}

struct column *column_find(const struct draft *draft, const char *key)
{
    return map_get(&draft->column_index, key, strnlen(key, PMIX_MAX_KEYLEN));
}

struct column *column_for(struct draft *draft, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct column *column = column_find(draft, key);
    if (column)
        return column;

    column = calloc(1, sizeof *column + key_size + 1);
    if (!column ||
        !map_put(&draft->column_index, memcpy(column->key, key, key_size), key_size, column)) {
        draft_fail(draft, PMIX_ERR_NOMEM, NULL, NULL);
        free(column);
        return NULL;
    }

    struct job_key name = job_key_of(column->key, key_size);
    column->key_size = key_size;
    column->rule = job_rule_of(&name);
    list_append(&draft->columns, &column->link);
    return column;
}

static struct job_run *last_run(const struct column *column)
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

void column_add_run(struct draft *draft, struct column *column, struct job_run run)
{
    struct job_run *last = last_run(column);

    if (last && extend(last, &run))
        return;
    column->disordered |= last && run.ranks.first < last->ranks.first + last->ranks.count;
    draft_append(draft, &column->runs, &run, sizeof run);
}

/* A value that is the same as the one before shares its bytes. */
static struct job_run encode(struct draft *draft, const struct column *column,
                             const pmix_value_t *value)
{
    struct buf *values = &draft->values.buf;
    const struct job_run *last = last_run(column);
    size_t start = values->size;

    put_value(&draft->values, value);
    if (values->size > UINT32_MAX)
        writer_fail(&draft->values, PMIX_ERR_OUT_OF_RESOURCE);
    draft_fail(draft, draft->values.error, column->key, "has a value that cannot be stored");

    size_t size = values->size - start;
    if (last && last->type == PMIX_UNDEF && last->step == size && draft->error == PMIX_SUCCESS &&
        memcmp(values->bytes + last->value, values->bytes + start, size) == 0) {
        values->size = start;
        start = last->value;
    }
    return (struct job_run){.type = PMIX_UNDEF, .value = (uint32_t)start, .step = (uint32_t)size};
}

void column_add(struct draft *draft, struct column *column, pmix_rank_t rank,
                const pmix_value_t *value)
{
    struct job_run run = {0};

    run.type = as_number(column->rule, value, &run.value);
    if (run.type == PMIX_UNDEF)
        run = encode(draft, column, value);
    run.ranks = (struct job_span){rank, 1};
    column_add_run(draft, column, run);
}

void column_sort(struct draft *draft, struct column *column)
{
    if (!column->disordered)
        return;

    struct buf old = column->runs;
    const struct job_run *runs = (const struct job_run *)old.bytes;
    uint32_t *latest = draft_alloc(draft, draft->highest, sizeof *latest); /* 1 + a run's index */
    if (!latest)
        return;
    for (uint32_t i = 0; i < BUF_COUNT(old, struct job_run); i++) {
        for (uint32_t k = 0; k < runs[i].ranks.count; k++)
            latest[runs[i].ranks.first + k] = i + 1;
    }
    column->runs = (struct buf){0};
    for (uint32_t rank = 0; rank < draft->highest; rank++) {
        if (!latest[rank])
            continue;

        struct job_run run = runs[latest[rank] - 1];
        if (run.type != PMIX_UNDEF) {
            run.value += (rank - run.ranks.first) * run.step;
            run.step = 0;
        }
        run.ranks = (struct job_span){rank, 1};
        column_add_run(draft, column, run);
    }
    free(latest);
    buf_free(&old);
}

void column_drop(struct draft *draft, struct column *column)
{
    if (!column)
        return;
    map_remove(&draft->column_index, column->key, column->key_size);
    list_remove(&column->link);
    buf_free(&column->runs);
    free(column);
}

static void draft_free(struct draft *draft)
{
    for (struct list *at; (at = list_pop(&draft->facts));)
        free(CONTAINER_OF(at, struct fact, link));
    for (struct list *at; (at = list_pop(&draft->columns));)
        column_drop(draft, CONTAINER_OF(at, struct column, link));
    map_free(&draft->fact_index, NULL);
    map_free(&draft->column_index, NULL);
    if (draft->kept)
        items_free(PMIX_VALUE, draft->kept, job_count(draft->source->previous, TABLE_FACTS));
    buf_free(&draft->values.buf);
    buf_free(&draft->hostnames);
    buf_free(&draft->reports);
    buf_free(&draft->nodes);
    buf_free(&draft->names);
    buf_free(&draft->node_of);
    buf_free(&draft->members);
}

pmix_status_t job_build(const struct job_source *source, struct buf *out)
{
    struct draft draft = {
        .source = source, .here = JOB_NONE, .was_here = JOB_NONE, .header.session = JOB_NONE};

    if (source->foreign && !job_segment_sound(source->previous))
        return PMIX_ERR_UNPACK_FAILURE;
    draft_collect(&draft);
    if (draft.error == PMIX_SUCCESS)
        draft_place(&draft);
    if (draft.error == PMIX_SUCCESS)
        draft_complete(&draft);
    if (draft.error == PMIX_SUCCESS)
        draft_write(&draft, out);
    draft_free(&draft);
    return draft.error;
}
