/* Turns a finished builder into a segment: the header, text and encoded values, and then the
 * tables. This is where each rank's node is folded into block-cyclic runs. */
#include "store/builder/write.h"

#include "store/builder/attributes.h"
#include "store/builder/columns.h"
#include "store/builder/nodes.h"

#include <assert.h>
#include <stdlib.h>

struct segment_parts {
    struct job_builder *builder;
    struct writer bytes;
    struct buf tables[TABLE_COUNT];
};

/* NULL after an error. */
static void *zeroed_table(struct segment_parts *out, enum job_table table, size_t size)
{
    struct buf *buf = &out->tables[table];

    if (!buf_reserve(buf, size)) {
        builder_fail(out->builder, PMIX_ERR_NOMEM, NULL, NULL);
        return NULL;
    }
    buf->size = size;
    return memset(buf->bytes, 0, size);
}

static uint32_t write_bytes(struct segment_parts *out, const void *bytes, size_t size)
{
    uint32_t offset = (uint32_t)out->bytes.buf.size;

    builder_append(out->builder, &out->bytes.buf, bytes, size);
    return offset;
}

static uint32_t write_text(struct segment_parts *out, const char *text)
{
    return write_bytes(out, text, strlen(text) + 1);
}

static uint32_t block_at(const uint32_t *node_of, uint32_t rank, uint32_t end)
{
    uint32_t next = rank + 1;

    while (next < end && node_of[next] == node_of[rank])
        next++;
    return next - rank;
}

/* The longest run that starts at the rank. While ranks are folded, a node's `first_share` holds
 * 1 + the index of its latest share. */
static struct job_cyclic_run find_run(struct segment_parts *out, struct job_node *nodes,
                                      uint32_t first)
{
    const struct job_builder *builder = out->builder;
    const uint32_t *node_of = (const uint32_t *)builder->node_of.bytes;
    uint32_t end = BUF_COUNT(builder->node_of, uint32_t), rank = first;
    struct job_cyclic_run run = {
        .block = block_at(node_of, first, end),
        .first_share = BUF_COUNT(out->tables[TABLE_SHARES], struct job_node_share),
    };

    for (; rank < end && node_of[rank]; rank += run.block) {
        uint32_t node = builder_node(builder, node_of[rank] - 1)->position;
        struct job_node_share share = {
            node, BUF_COUNT(out->tables[TABLE_CYCLIC_RUNS], struct job_cyclic_run),
            nodes[node].size};

        if (nodes[node].first_share > run.first_share || block_at(node_of, rank, end) != run.block)
            break;
        builder_append(out->builder, &out->tables[TABLE_SHARES], &share, sizeof share);
        run.shares++;
        nodes[node].first_share = run.first_share + run.shares;
        nodes[node].shares++;
    }
    for (uint32_t round = rank - first; rank < end && node_of[rank] == node_of[rank - round];)
        rank++;
    run.ranks = (struct job_span){first, rank - first};
    return run;
}

/* Adds the run's ranks to the sizes of its nodes. */
static void count_run(const struct job_cyclic_run *run, const struct job_node_share *shares,
                      struct job_node *nodes)
{
    uint32_t round = run->block * run->shares;

    if (round == 0)
        return;

    uint32_t in_whole_rounds = run->ranks.count / round * run->block;
    uint32_t rest = run->ranks.count % round;
    for (uint32_t i = 0; i < run->shares; i++) {
        uint32_t in_last_round = run->block;

        if (in_last_round > rest)
            in_last_round = rest;
        nodes[shares[run->first_share + i].node].size += in_whole_rounds + in_last_round;
        rest -= in_last_round;
    }
}

static void index_shares(struct segment_parts *out, struct job_node *nodes, uint32_t node_count)
{
    const struct job_node_share *shares =
        (const struct job_node_share *)out->tables[TABLE_SHARES].bytes;
    uint32_t count = BUF_COUNT(out->tables[TABLE_SHARES], struct job_node_share), next = 0;
    uint32_t *index = zeroed_table(out, TABLE_SHARES_BY_NODE, count * sizeof *index);

    for (uint32_t i = 0; i < node_count; i++) {
        nodes[i].first_share = next;
        next += nodes[i].shares;
        nodes[i].shares = 0;
    }
    for (uint32_t i = 0; index && i < count; i++) {
        struct job_node *node = &nodes[shares[i].node];

        index[node->first_share + node->shares++] = i;
    }
}

static void write_placement(struct segment_parts *out)
{
    struct job_builder *builder = out->builder;
    uint32_t count = builder_node_count(builder);
    struct job_node *nodes = zeroed_table(out, TABLE_NODES, count * sizeof *nodes);
    if (!nodes)
        return;

    for (uint32_t i = 0; i < count; i++) {
        const struct builder_node *node = builder_node(builder, i);

        if (node->name)
            nodes[node->position].name = write_text(out, node->name);
        nodes[node->position].id = node->id;
    }
    for (uint32_t rank = 0; rank < BUF_COUNT(builder->node_of, uint32_t);) {
        if (builder_node_of(builder, rank) == JOB_NONE) {
            rank++;
            continue;
        }

        struct job_cyclic_run run = find_run(out, nodes, rank);
        if (!builder_append(builder, &out->tables[TABLE_CYCLIC_RUNS], &run, sizeof run))
            return;
        count_run(&run, (const struct job_node_share *)out->tables[TABLE_SHARES].bytes, nodes);
        rank += run.ranks.count;
    }
    buf_free(&builder->node_of);
    index_shares(out, nodes, count);
}

static void write_attribute(struct segment_parts *out, const struct builder_attribute *from)
{
    struct job_builder *builder = out->builder;
    const struct job_node *nodes = (const struct job_node *)out->tables[TABLE_NODES].bytes;
    struct job_attribute attribute = {
        .key_size = (uint16_t)from->key_size,
        .realm = (uint8_t)from->realm,
        .given = from->origin >= FROM_PREVIOUS,
        .subject = from->subject,
    };

    if (from->realm == REALM_NODE)
        attribute.subject = builder_node(builder, from->subject)->position;
    if (from->realm < REALM_COLUMN && job_is_number(from->value.type)) {
        attribute.type = from->value.type;
        if (attribute.type == PMIX_UINT16)
            attribute.value = from->value.data.uint16;
        else
            attribute.value = from->value.data.uint32;
    } else if (from->realm < REALM_COLUMN) {
        attribute.value = (uint32_t)out->bytes.buf.size;
        put_value(&out->bytes, &from->value);
        builder_fail(builder, out->bytes.error, from->key, "has a value that cannot be stored");
        attribute.size = (uint32_t)out->bytes.buf.size - attribute.value;
    } else {
        const struct builder_node *node = builder_node(builder, from->value.data.uint32);

        attribute.value = node->position;
        if (node->name && strncmp(node->name, from->key, from->key_size) == 0 &&
            from->realm == REALM_NAME && !node->name[from->key_size])
            attribute.key = nodes[node->position].name;
    }
    if (!attribute.key)
        attribute.key = write_text(out, from->key);
    builder_append(builder, &out->tables[TABLE_ATTRIBUTES], &attribute, sizeof attribute);
}

static void write_column(struct segment_parts *out, const struct builder_column *column)
{
    const struct job_run *runs = (const struct job_run *)column->runs.bytes;
    struct job_attribute attribute = {
        .key = write_text(out, column->key),
        .key_size = (uint16_t)column->key_size,
        .realm = REALM_COLUMN,
        .given = true,
        .value = BUF_COUNT(out->tables[TABLE_RUNS], struct job_run),
        .size = BUF_COUNT(column->runs, struct job_run),
    };

    for (uint32_t i = 0; i < attribute.size; i++) {
        struct job_run run = runs[i];

        if (run.type == PMIX_UNDEF)
            run.value = write_bytes(out, out->builder->values.buf.bytes + run.value, run.step);
        builder_append(out->builder, &out->tables[TABLE_RUNS], &run, sizeof run);
    }
    builder_append(out->builder, &out->tables[TABLE_ATTRIBUTES], &attribute, sizeof attribute);
}

static void write_attributes(struct segment_parts *out)
{
    struct list_walk walk = attributes_walk(out->builder);

    for (const struct builder_attribute *attribute; (attribute = list_walk_next(&walk));) {
        if (attribute->realm != REALM_SCRATCH && out->builder->error == PMIX_SUCCESS)
            write_attribute(out, attribute);
    }
    walk = columns_walk(out->builder);
    for (const struct builder_column *column; (column = list_walk_next(&walk));)
        write_column(out, column);
}

static void index_attributes(struct segment_parts *out)
{
    const struct job_attribute *attributes =
        (const struct job_attribute *)out->tables[TABLE_ATTRIBUTES].bytes;
    uint32_t count = BUF_COUNT(out->tables[TABLE_ATTRIBUTES], struct job_attribute);
    uint32_t slot_count = 4 * count; /* most look-ups miss, and should do so at the first slot */
    uint32_t *slots = zeroed_table(out, TABLE_SLOTS, slot_count * sizeof *slots);

    for (uint32_t i = 0; i < count && out->builder->error == PMIX_SUCCESS; i++) {
        struct job_key key =
            job_key_of(out->bytes.buf.bytes + attributes[i].key, attributes[i].key_size);
        uint32_t at = job_first_slot(&key, attributes[i].realm, attributes[i].subject, slot_count);

        while (slots[at])
            at = job_next_slot(at, slot_count);
        slots[at] = i + 1;
    }
}

static void write_tables(struct segment_parts *out)
{
    static const char zeros[sizeof(uint32_t)];

    write_bytes(out, zeros, -out->bytes.buf.size % sizeof zeros);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        struct buf *table = &out->tables[i];

        out->builder->header.tables[i] = (struct job_table_place){
            .offset = write_bytes(out, table->bytes, table->size),
            .count = (uint32_t)(table->size / job_item_sizes[i]),
            .item_size = job_item_sizes[i],
        };
        buf_free(table);
    }
    write_bytes(out, zeros, 1);
    if (out->bytes.buf.size > UINT32_MAX)
        builder_fail(out->builder, PMIX_ERR_OUT_OF_RESOURCE, "its data",
                     "is past the limit of 4 GiB");
}

void builder_write(struct job_builder *builder, struct buf *bytes)
{
    struct segment_parts out = {.builder = builder, .tables[TABLE_APP_RUNS] = builder->app_runs};
    struct job_header *header = &builder->header;

    assert(builder->here < builder_node_count(builder));
    builder->app_runs = (struct buf){0};
    header->magic = JOB_MAGIC;
    header->version = JOB_VERSION;
    header->header_size = sizeof *header;
    header->this_node = builder_node(builder, builder->here)->position;
    write_bytes(&out, header, sizeof *header);
    header->nspace = write_text(&out, builder->source->nspace);
    write_placement(&out);
    write_attributes(&out);
    index_attributes(&out);
    write_tables(&out);
    if (builder->error != PMIX_SUCCESS) {
        buf_free(&out.bytes.buf);
        return;
    }
    memcpy(out.bytes.buf.bytes, header, sizeof *header);
    buf_free(bytes);
    *bytes = out.bytes.buf;
}
