/* Turns a finished draft into a segment: the header, text and encoded values, and then the tables.
 * This is where each rank's node is folded into deals. */
#include "store/draft.h"

#include <stdlib.h>

struct output {
    struct draft *draft;
    struct writer bytes;
    struct buf tables[TABLE_COUNT];
};

/* NULL after an error. */
static void *zeroed_table(struct output *out, enum job_table table, size_t size)
{
    struct buf *buf = &out->tables[table];

    if (!buf_reserve(buf, size)) {
        draft_fail(out->draft, PMIX_ERR_NOMEM, NULL, NULL);
        return NULL;
    }
    buf->size = size;
    return memset(buf->bytes, 0, size);
}

static uint32_t write_bytes(struct output *out, const void *bytes, size_t size)
{
    uint32_t offset = (uint32_t)out->bytes.buf.size;

    draft_append(out->draft, &out->bytes.buf, bytes, size);
    return offset;
}

static uint32_t write_text(struct output *out, const char *text)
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

/* The longest deal that starts at the rank. While ranks are folded, a node's `first_hand` holds
 * 1 + the index of its latest hand. */
static struct job_deal find_deal(struct output *out, struct job_node *nodes, uint32_t first)
{
    const struct draft *draft = out->draft;
    const uint32_t *node_of = (const uint32_t *)draft->node_of.bytes;
    uint32_t end = BUF_COUNT(draft->node_of, uint32_t), rank = first;
    struct job_deal deal = {
        .block = block_at(node_of, first, end),
        .first_hand = BUF_COUNT(out->tables[TABLE_HANDS], struct job_hand),
    };

    for (; rank < end && node_of[rank]; rank += deal.block) {
        uint32_t node = draft_node(draft, node_of[rank] - 1)->position;
        struct job_hand hand = {node, BUF_COUNT(out->tables[TABLE_DEALS], struct job_deal),
                                nodes[node].size};

        if (nodes[node].first_hand > deal.first_hand || block_at(node_of, rank, end) != deal.block)
            break;
        draft_append(out->draft, &out->tables[TABLE_HANDS], &hand, sizeof hand);
        nodes[node].first_hand = deal.first_hand + ++deal.hands;
        nodes[node].hands++;
    }
    for (uint32_t round = rank - first; rank < end && node_of[rank] == node_of[rank - round];)
        rank++;
    deal.ranks = (struct job_span){first, rank - first};
    return deal;
}

static void count_deal(const struct job_deal *deal, const struct job_hand *hands,
                       struct job_node *nodes)
{
    uint32_t round = deal->block * deal->hands;
    uint32_t rest = round ? deal->ranks.count % round : 0;

    for (uint32_t i = 0; round && i < deal->hands; i++) {
        uint32_t extra = rest < deal->block ? rest : deal->block;

        nodes[hands[deal->first_hand + i].node].size +=
            deal->ranks.count / round * deal->block + extra;
        rest -= extra;
    }
}

static void index_hands(struct output *out, struct job_node *nodes, uint32_t node_count)
{
    const struct job_hand *hands = (const struct job_hand *)out->tables[TABLE_HANDS].bytes;
    uint32_t count = BUF_COUNT(out->tables[TABLE_HANDS], struct job_hand), next = 0;
    uint32_t *index = zeroed_table(out, TABLE_NODE_HANDS, count * sizeof *index);

    for (uint32_t i = 0; i < node_count; i++) {
        nodes[i].first_hand = next;
        next += nodes[i].hands;
        nodes[i].hands = 0;
    }
    for (uint32_t i = 0; index && i < count; i++) {
        struct job_node *node = &nodes[hands[i].node];

        index[node->first_hand + node->hands++] = i;
    }
}

static void write_placement(struct output *out)
{
    struct draft *draft = out->draft;
    uint32_t count = BUF_COUNT(draft->nodes, struct node);
    struct job_node *nodes = zeroed_table(out, TABLE_NODES, count * sizeof *nodes);
    if (!nodes)
        return;

    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = draft_node(draft, i);

        nodes[node->position].name = node->name ? write_text(out, node->name) : 0;
        nodes[node->position].id = node->id;
    }
    for (uint32_t rank = 0; rank < BUF_COUNT(draft->node_of, uint32_t);) {
        if (draft_node_of(draft, rank) == JOB_NONE) {
            rank++;
            continue;
        }

        struct job_deal deal = find_deal(out, nodes, rank);
        if (!draft_append(draft, &out->tables[TABLE_DEALS], &deal, sizeof deal))
            return;
        count_deal(&deal, (const struct job_hand *)out->tables[TABLE_HANDS].bytes, nodes);
        rank += deal.ranks.count;
    }
    buf_free(&draft->node_of);
    index_hands(out, nodes, count);
}

static void write_fact(struct output *out, const struct fact *from)
{
    struct draft *draft = out->draft;
    const struct job_node *nodes = (const struct job_node *)out->tables[TABLE_NODES].bytes;
    struct job_fact fact = {
        .key_size = (uint16_t)from->key_size,
        .realm = (uint8_t)from->realm,
        .given = from->origin >= FROM_PREVIOUS,
        .subject =
            from->realm == REALM_NODE ? draft_node(draft, from->subject)->position : from->subject,
    };

    if (from->realm < REALM_COLUMN && job_is_number(from->value.type)) {
        fact.type = from->value.type;
        fact.value = fact.type == PMIX_UINT16 ? from->value.data.uint16 : from->value.data.uint32;
    } else if (from->realm < REALM_COLUMN) {
        fact.value = (uint32_t)out->bytes.buf.size;
        put_value(&out->bytes, &from->value);
        draft_fail(draft, out->bytes.error, from->key, "has a value that cannot be stored");
        fact.size = (uint32_t)out->bytes.buf.size - fact.value;
    } else {
        const struct node *node = draft_node(draft, from->value.data.uint32);

        fact.value = node->position;
        if (node->name && strncmp(node->name, from->key, from->key_size) == 0 &&
            from->realm == REALM_NAME && !node->name[from->key_size])
            fact.key = nodes[node->position].name;
    }
    if (!fact.key)
        fact.key = write_text(out, from->key);
    draft_append(draft, &out->tables[TABLE_FACTS], &fact, sizeof fact);
}

static void write_column(struct output *out, const struct column *column)
{
    const struct job_run *runs = (const struct job_run *)column->runs.bytes;
    struct job_fact fact = {
        .key = write_text(out, column->key),
        .key_size = (uint16_t)column->key_size,
        .realm = REALM_COLUMN,
        .given = true,
        .value = BUF_COUNT(out->tables[TABLE_RUNS], struct job_run),
        .size = BUF_COUNT(column->runs, struct job_run),
    };

    for (uint32_t i = 0; i < fact.size; i++) {
        struct job_run run = runs[i];

        if (run.type == PMIX_UNDEF)
            run.value = write_bytes(out, out->draft->values.buf.bytes + run.value, run.step);
        draft_append(out->draft, &out->tables[TABLE_RUNS], &run, sizeof run);
    }
    draft_append(out->draft, &out->tables[TABLE_FACTS], &fact, sizeof fact);
}

static void index_facts(struct output *out)
{
    const struct job_fact *facts = (const struct job_fact *)out->tables[TABLE_FACTS].bytes;
    uint32_t count = BUF_COUNT(out->tables[TABLE_FACTS], struct job_fact);
    uint32_t slot_count = 4 * count; /* most look-ups miss, and should do so at the first slot */
    uint32_t *slots = zeroed_table(out, TABLE_SLOTS, slot_count * sizeof *slots);

    for (uint32_t i = 0; i < count && out->draft->error == PMIX_SUCCESS; i++) {
        struct job_key key = job_key_of(out->bytes.buf.bytes + facts[i].key, facts[i].key_size);
        uint32_t at = job_first_slot(&key, facts[i].realm, facts[i].subject, slot_count);

        while (slots[at])
            at = at + 1 == slot_count ? 0 : at + 1;
        slots[at] = i + 1;
    }
}

static void write_tables(struct output *out)
{
    static const char zeros[sizeof(uint32_t)];

    write_bytes(out, zeros, -out->bytes.buf.size % sizeof zeros);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        struct buf *table = &out->tables[i];

        out->draft->header.tables[i] = (struct job_table_place){
            .offset = write_bytes(out, table->bytes, table->size),
            .count = (uint32_t)(table->size / job_item_sizes[i]),
            .item_size = job_item_sizes[i],
        };
        buf_free(table);
    }
    write_bytes(out, zeros, 1);
    if (out->bytes.buf.size > UINT32_MAX)
        draft_fail(out->draft, PMIX_ERR_OUT_OF_RESOURCE, "its data", "is past the limit of 4 GiB");
}

void draft_write(struct draft *draft, struct buf *bytes)
{
    struct output out = {.draft = draft, .tables[TABLE_MEMBERS] = draft->members};
    struct job_header *header = &draft->header;

    draft->members = (struct buf){0};
    header->magic = JOB_MAGIC;
    header->version = JOB_VERSION;
    header->header_size = sizeof *header;
    header->this_node = draft_node(draft, draft->here)->position;
    write_bytes(&out, header, sizeof *header);
    header->nspace = write_text(&out, draft->source->nspace);
    write_placement(&out);
    for (struct list *at = list_first(&draft->facts); at && draft->error == PMIX_SUCCESS;
         at = list_next(&draft->facts, at)) {
        const struct fact *fact = CONTAINER_OF(at, struct fact, link);

        if (fact->realm != REALM_SCRATCH)
            write_fact(&out, fact);
    }
    for (struct list *at = list_first(&draft->columns); at; at = list_next(&draft->columns, at))
        write_column(&out, CONTAINER_OF(at, struct column, link));
    index_facts(&out);
    write_tables(&out);
    if (draft->error != PMIX_SUCCESS) {
        buf_free(&out.bytes.buf);
        return;
    }
    memcpy(out.bytes.buf.bytes, header, sizeof *header);
    buf_free(bytes);
    *bytes = out.bytes.buf;
}
