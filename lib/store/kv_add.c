/* Adds records to a stack. One pass picks the records of the new segment, checks them and measures
 * it. A second streams them into it, so only the indexes are ever held twice. */
#include "store/kv.h"
#include "store/kv_layout.h"

#include <stdlib.h>
#include <time.h>

struct kv_pick {
    const char *bytes;
    uint64_t version;
    uint32_t rank, size, slots;
};

/* One of the ranks that have a key, for a Get that names none. */
struct owner {
    uint32_t name, block;
    bool hidden;
};

struct kv_plan {
    bool on_heap;
    struct kv_header header;
    struct buf picks;  /* newest first */
    struct map owners; /* by key */
    /* For each rank that was offered: 1 + the index of its newest record, as a `block`. */
    struct kv_pointer *offered;
    uint32_t offered_slots;
    uint64_t superseded[KV_STACK_DEPTH]; /* the weight that each segment loses */
};

/* The rank's slot, or the empty one where it belongs. */
static struct kv_pointer *rank_slot(struct kv_pointer *table, uint32_t slots, uint32_t rank)
{
    uint32_t at = kv_first_slot(rank, slots);

    while (table[at].block && table[at].name != rank)
        at = kv_next_slot(at, slots);
    return &table[at];
}

/* The level of the rank's newest block, or the stack's depth if it has none. */
static size_t level_of(const struct kv_stack *stack, uint32_t rank, const struct kv_block **block)
{
    for (size_t level = stack->depth; level-- > 0;) {
        *block = kv_block_of(stack->segments[level], rank);
        if (*block)
            return level;
    }
    return stack->depth;
}

static bool note_owner(struct kv_plan *plan, const struct kv_entry *entry, uint32_t block)
{
    size_t key_size = strlen(entry->key);
    struct owner *owner = map_get(&plan->owners, entry->key, key_size);

    if (owner && !owner->hidden)
        return true;
    if (!owner) {
        owner = malloc(sizeof *owner);
        if (!owner || !map_put(&plan->owners, entry->key, key_size, owner)) {
            free(owner);
            return false;
        }
    }
    *owner = (struct owner){(uint32_t)hash_bytes(entry->key, key_size, plan->header.seed), block,
                            entry->size == 0};
    return true;
}

static pmix_status_t pick_record(struct kv_plan *plan, const struct kv_record *record)
{
    uint64_t block = (sizeof plan->header + plan->header.weight) / KV_UNIT;
    struct reader in = reader_of(record->bytes, record->size);
    uint32_t entries = 0;

    if (block > UINT32_MAX || record->size > UINT32_MAX)
        return PMIX_ERR_OUT_OF_RESOURCE;
    for (struct kv_entry entry; get_entry(&in, &entry); entries++) {
        if (!note_owner(plan, &entry, (uint32_t)block))
            return PMIX_ERR_NOMEM;
    }
    if (in.error != PMIX_SUCCESS)
        return PMIX_ERR_UNPACK_FAILURE;

    struct kv_pick pick = {record->bytes, record->version, record->rank, (uint32_t)record->size,
                           entries + entries / 2};
    plan->header.weight += kv_block_size(pick.slots, pick.size);
    if (!buf_append(&plan->picks, &pick, sizeof pick))
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t pick_newer(struct kv_plan *plan, const struct kv_stack *stack,
                                const struct kv_record *records, uint32_t count)
{
    pmix_status_t status = PMIX_SUCCESS;

    plan->offered_slots = 2 * count + 1;
    plan->offered = calloc(plan->offered_slots, sizeof *plan->offered);
    if (!plan->offered)
        return PMIX_ERR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        struct kv_pointer *slot = rank_slot(plan->offered, plan->offered_slots, records[i].rank);
        const struct kv_block *old = NULL;
        size_t level = level_of(stack, records[i].rank, &old);

        if (slot->block && records[i].version <= records[slot->block - 1].version)
            continue;
        if (!slot->block && old && records[i].version <= old->version)
            continue;
        if (old && !slot->block)
            plan->superseded[level] += kv_block_size(old->slots, old->size);
        *slot = (struct kv_pointer){records[i].rank, i + 1};
    }
    for (uint32_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        if (rank_slot(plan->offered, plan->offered_slots, records[i].rank)->block == i + 1)
            status = pick_record(plan, &records[i]);
    }
    return status;
}

/* Picks the records of one of our own segments that nothing has replaced. */
static pmix_status_t absorb(struct kv_plan *plan, const struct kv_stack *stack, size_t level)
{
    const char *bytes = stack->segments[level]->bytes;
    const struct kv_header *header = (const struct kv_header *)bytes;
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t at = header->header_size; at < header->ranks && status == PMIX_SUCCESS;) {
        const struct kv_block *block = (const struct kv_block *)(bytes + at);
        const struct kv_block *newest = NULL;

        if (!rank_slot(plan->offered, plan->offered_slots, block->rank)->block &&
            level_of(stack, block->rank, &newest) == level)
            status = pick_record(plan, &(struct kv_record){block->rank, block->version,
                                                           kv_block_record(block), block->size});
        at += kv_block_size(block->slots, block->size);
    }
    return status;
}

static bool worth_absorbing(const struct kv_plan *plan, const struct kv_stack *stack, size_t level)
{
    const struct kv_header *header = (const struct kv_header *)stack->segments[level]->bytes;

    return level + 1 == KV_STACK_DEPTH ||
           header->weight - plan->superseded[level] <= 2 * plan->header.weight;
}

/* Of two entries with one key, the later wins. */
static void index_record(const struct kv_pick *pick, uint64_t seed, struct kv_slot *slots)
{
    struct reader in = reader_of(pick->bytes, pick->size);

    memset(slots, 0, pick->slots * sizeof *slots);
    for (struct kv_entry entry; get_entry(&in, &entry);) {
        size_t key_size = strlen(entry.key);
        uint64_t hash = hash_bytes(entry.key, key_size, seed);
        uint32_t at = kv_first_slot((uint32_t)hash, pick->slots);

        while (slots[at].key && (slots[at].tag != kv_tag(hash) ||
                                 strcmp(pick->bytes + slots[at].key, entry.key) != 0))
            at = kv_next_slot(at, pick->slots);
        slots[at] = (struct kv_slot){
            .key = (uint32_t)(entry.key - pick->bytes),
            .size = (uint32_t)entry.size,
            .key_size = (uint16_t)key_size,
            .scope = entry.scope,
            .tag = kv_tag(hash),
        };
        if (entry.size > 0)
            slots[at].value = (uint32_t)(entry.value - pick->bytes);
    }
}

static void write_blocks(const struct kv_plan *plan, struct kv_pointer *ranks,
                         struct segment_writer *out)
{
    static const char padding[KV_UNIT];
    const struct kv_pick *picks = (const struct kv_pick *)plan->picks.bytes;
    size_t offset = sizeof plan->header;
    struct buf slots = {0};

    for (size_t i = 0; i < plan->picks.size / sizeof *picks; i++) {
        const struct kv_pick *pick = &picks[i];
        struct kv_block block = {pick->version, pick->rank, pick->slots, pick->size, 0};

        if (!buf_reserve(&slots, pick->slots * sizeof(struct kv_slot))) {
            out->failed = true;
            break;
        }
        index_record(pick, plan->header.seed, (struct kv_slot *)slots.bytes);
        segment_write(out, &block, sizeof block);
        segment_write(out, slots.bytes, pick->slots * sizeof(struct kv_slot));
        segment_write(out, pick->bytes, pick->size);
        segment_write(out, padding, -pick->size % KV_UNIT);
        *rank_slot(ranks, plan->header.rank_slots, pick->rank) =
            (struct kv_pointer){pick->rank, (uint32_t)(offset / KV_UNIT)};
        offset += kv_block_size(pick->slots, pick->size);
    }
    buf_free(&slots);
}

static void index_keys(const struct kv_plan *plan, struct kv_pointer *keys)
{
    size_t cursor = 0;

    for (const struct owner *owner; (owner = map_next(&plan->owners, &cursor));) {
        uint32_t at = kv_first_slot(owner->name, plan->header.key_slots);

        while (keys[at].block)
            at = kv_next_slot(at, plan->header.key_slots);
        keys[at] = (struct kv_pointer){owner->name, owner->block};
    }
}

static struct segment *write_segment(struct kv_plan *plan)
{
    struct kv_header *header = &plan->header;

    header->rank_slots = (uint32_t)(2 * (plan->picks.size / sizeof(struct kv_pick)));
    header->key_slots = (uint32_t)(2 * plan->owners.count);
    header->ranks = sizeof *header + header->weight;
    header->keys = header->ranks + header->rank_slots * sizeof(struct kv_pointer);

    size_t slots = (size_t)header->rank_slots + header->key_slots;
    struct kv_pointer *directories = calloc(slots, sizeof *directories);
    if (!directories)
        return NULL;

    size_t size = header->ranks + slots * sizeof *directories;
    struct segment_writer out;
    if (plan->on_heap)
        out = segment_start_on_heap(size);
    else
        out = segment_start(size);
    segment_write(&out, header, sizeof *header);
    write_blocks(plan, directories, &out);
    index_keys(plan, directories + header->rank_slots);
    segment_write(&out, directories, slots * sizeof *directories);
    free(directories);
    return segment_finish(&out);
}

static pmix_status_t push(struct kv_plan *plan, struct kv_stack *stack)
{
    size_t kept = stack->depth;

    for (; kept > 0 && worth_absorbing(plan, stack, kept - 1); kept--) {
        pmix_status_t status = absorb(plan, stack, kept - 1);

        if (status != PMIX_SUCCESS)
            return status;
    }
    free(plan->offered);
    plan->offered = NULL;

    struct segment *segment = write_segment(plan);
    if (!segment)
        return PMIX_ERR_NOMEM;
    while (stack->depth > kept) {
        segment_unref(stack->segments[--stack->depth]);
        stack->segments[stack->depth] = NULL;
    }
    stack->segments[stack->depth++] = segment;
    return PMIX_SUCCESS;
}

pmix_status_t kv_stack_add(struct kv_stack *stack, const struct kv_record *records, size_t count)
{
    struct kv_plan plan = {
        .on_heap = stack->on_heap,
        .header = {.magic = KV_MAGIC, .version = KV_VERSION, .header_size = sizeof plan.header},
    };
    struct timespec now;

    if (count > INT32_MAX)
        return PMIX_ERR_OUT_OF_RESOURCE;
    /* Unknown to whoever chose the keys. Those that collide under every seed stop at `owners`. */
    clock_gettime(CLOCK_MONOTONIC, &now);
    plan.header.seed = hash_mix((uint64_t)now.tv_sec, (uint64_t)now.tv_nsec);

    pmix_status_t status = pick_newer(&plan, stack, records, (uint32_t)count);
    if (status == PMIX_SUCCESS && plan.picks.size > 0)
        status = push(&plan, stack);
    free(plan.offered);
    buf_free(&plan.picks);
    map_free(&plan.owners, free);
    return status;
}
