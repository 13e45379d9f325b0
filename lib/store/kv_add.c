/* Adds records to a stack. One pass picks the records of the new segment, checks them and measures
 * it. A second streams them into it, so only the indexes are ever held twice. */
#include "store/kv.h"
#include "store/kv_layout.h"

#include <stdlib.h>
#include <time.h>

struct kv_pick {
    struct kv_record record;
    uint32_t size; /* as a plain record */
    uint32_t entries;
    uint32_t block; /* where it was written, in units */
    bool amends;
};

/* A pick that began as an amendment. It grows as the rank's older blocks are absorbed. */
struct amendment {
    uint32_t rank; /* first, as its key */
    uint32_t pick;
    struct buf joined; /* the pick's bytes, once it has grown */
};

/* One of the ranks that have a key, for a Get that names none. */
struct owner {
    uint32_t name, pick;
    bool hidden;
};

struct kv_plan {
    bool amends;   /* the records that are offered are amendments */
    bool flattens; /* it absorbs every segment */
    bool on_heap;
    struct kv_header header;
    struct buf picks;      /* newest first */
    struct map owners;     /* by key */
    struct map amendments; /* by rank */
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

static struct kv_pick *pick_at(const struct kv_plan *plan, size_t index)
{
    return (struct kv_pick *)plan->picks.bytes + index;
}

static uint32_t pick_count(const struct kv_plan *plan)
{
    return (uint32_t)(plan->picks.size / sizeof(struct kv_pick));
}

static bool note_owner(struct kv_plan *plan, const struct kv_entry *entry, uint32_t pick)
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
    *owner = (struct owner){(uint32_t)hash_bytes(entry->key, key_size, plan->header.seed), pick,
                            entry->size == 0};
    return true;
}

static uint32_t slots_for(uint32_t entries)
{
    return entries + entries / 2;
}

static size_t weight_of(const struct kv_pick *pick)
{
    return kv_block_size(slots_for(pick->entries), pick->size);
}

static pmix_status_t pick_record(struct kv_plan *plan, const struct kv_record *record, bool amends)
{
    struct kv_pick pick = {*record, .amends = amends};
    struct kv_walk walk = kv_walk_of(record);
    uint32_t index = pick_count(plan);

    for (struct kv_entry entry; kv_walk_next(&walk, &entry); pick.entries++) {
        if (!note_owner(plan, &entry, index))
            return PMIX_ERR_NOMEM;
    }
    if (walk.in.error != PMIX_SUCCESS)
        return PMIX_ERR_UNPACK_FAILURE;
    if (walk.plain_size > UINT32_MAX)
        return PMIX_ERR_OUT_OF_RESOURCE;

    pick.size = (uint32_t)walk.plain_size;
    plan->header.weight += weight_of(&pick);
    if (!buf_append(&plan->picks, &pick, sizeof pick))
        return PMIX_ERR_NOMEM;
    if (!amends)
        return PMIX_SUCCESS;

    struct amendment *amendment =
        map_ensure(&plan->amendments, &record->rank, sizeof record->rank, sizeof *amendment);
    if (!amendment)
        return PMIX_ERR_NOMEM;
    amendment->pick = index;
    return PMIX_SUCCESS;
}

static void amendment_free(void *value)
{
    struct amendment *amendment = value;

    buf_free(&amendment->joined);
    free(amendment);
}

static bool index_by_key(const struct kv_pick *pick, struct map *keys)
{
    struct kv_walk walk = kv_walk_of(&pick->record);

    for (struct kv_entry entry; kv_walk_next(&walk, &entry);) {
        if (!map_put(keys, entry.key, strlen(entry.key), keys))
            return false;
    }
    return true;
}

/* Gives a picked amendment the entries of the rank's next older block that it does not replace. */
static pmix_status_t join(struct kv_plan *plan, struct amendment *amendment,
                          const struct kv_block *older)
{
    struct kv_pick *pick = pick_at(plan, amendment->pick);
    struct reader in = reader_of(kv_block_record(older), older->size);
    struct writer joined = {0};
    struct map replaced = {0};

    plan->header.weight -= weight_of(pick);
    if (!index_by_key(pick, &replaced))
        writer_fail(&joined, PMIX_ERR_NOMEM);
    kv_record_write(&pick->record, &joined);
    for (struct kv_entry entry; joined.error == PMIX_SUCCESS && get_entry(&in, &entry);) {
        if (map_get(&replaced, entry.key, strlen(entry.key)))
            continue;
        put_entry(&joined, &entry);
        pick->entries++;
        if (!note_owner(plan, &entry, amendment->pick))
            writer_fail(&joined, PMIX_ERR_NOMEM);
    }
    map_free(&replaced, NULL);
    if (joined.buf.size > UINT32_MAX)
        writer_fail(&joined, PMIX_ERR_OUT_OF_RESOURCE);

    buf_free(&amendment->joined);
    amendment->joined = joined.buf;
    pick->record.bytes = joined.buf.bytes;
    pick->record.size = joined.buf.size;
    pick->record.names = NULL;
    pick->size = (uint32_t)joined.buf.size;
    pick->amends = older->amends;
    plan->header.weight += weight_of(pick);
    return joined.error;
}

/* A whole record replaces the rank's amendments, and the record below them. */
static void supersede(struct kv_plan *plan, const struct kv_stack *stack, uint32_t rank)
{
    for (size_t level = stack->depth; level-- > 0;) {
        const struct kv_block *block = kv_block_of(stack->segments[level], rank);

        if (!block)
            continue;
        plan->superseded[level] += kv_block_size(block->slots, block->size);
        if (!block->amends)
            return;
    }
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

        level_of(stack, records[i].rank, &old);
        if (slot->block && records[i].version <= records[slot->block - 1].version)
            continue;
        if (!slot->block && old && records[i].version <= old->version)
            continue;
        if (old && !slot->block && !plan->amends)
            supersede(plan, stack, records[i].rank);
        *slot = (struct kv_pointer){records[i].rank, i + 1};
    }
    for (uint32_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        if (rank_slot(plan->offered, plan->offered_slots, records[i].rank)->block == i + 1)
            status = pick_record(plan, &records[i], plan->amends);
    }
    return status;
}

static pmix_status_t absorb_block(struct kv_plan *plan, const struct kv_stack *stack, size_t level,
                                  const struct kv_block *block)
{
    struct amendment *amendment = map_get(&plan->amendments, &block->rank, sizeof block->rank);
    struct kv_record record = {block->rank, block->version, kv_block_record(block),
                               .size = block->size};
    const struct kv_block *newest = NULL;

    if (amendment && pick_at(plan, amendment->pick)->amends)
        return join(plan, amendment, block);
    if (rank_slot(plan->offered, plan->offered_slots, block->rank)->block)
        return PMIX_SUCCESS;
    if (level_of(stack, block->rank, &newest) != level)
        return PMIX_SUCCESS;
    return pick_record(plan, &record, block->amends);
}

/* Picks the records of one of our own segments that nothing has replaced. */
static pmix_status_t absorb(struct kv_plan *plan, const struct kv_stack *stack, size_t level)
{
    const char *bytes = stack->segments[level]->bytes;
    const struct kv_header *header = (const struct kv_header *)bytes;
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t at = header->header_size; at < header->ranks && status == PMIX_SUCCESS;) {
        const struct kv_block *block = (const struct kv_block *)(bytes + at);

        status = absorb_block(plan, stack, level, block);
        at += kv_block_size(block->slots, block->size);
    }
    return status;
}

static bool worth_absorbing(const struct kv_plan *plan, const struct kv_stack *stack, size_t level)
{
    const struct kv_header *header = (const struct kv_header *)stack->segments[level]->bytes;

    return plan->flattens || level + 1 == KV_STACK_DEPTH ||
           header->weight - plan->superseded[level] <= 2 * plan->header.weight;
}

/* Of two entries with one key, the later wins. */
static void index_record(const struct kv_pick *pick, const char *bytes, uint64_t seed,
                         struct kv_slot *slots)
{
    struct reader in = reader_of(bytes, pick->size);
    uint32_t slot_count = slots_for(pick->entries);

    memset(slots, 0, slot_count * sizeof *slots);
    for (struct kv_entry entry; get_entry(&in, &entry);) {
        size_t key_size = strlen(entry.key);
        uint64_t hash = hash_bytes(entry.key, key_size, seed);
        uint32_t at = kv_first_slot((uint32_t)hash, slot_count);

        while (slots[at].key &&
               (slots[at].tag != kv_tag(hash) || strcmp(bytes + slots[at].key, entry.key) != 0))
            at = kv_next_slot(at, slot_count);
        slots[at] = (struct kv_slot){
            .key = (uint32_t)(entry.key - bytes),
            .size = (uint32_t)entry.size,
            .key_size = (uint16_t)key_size,
            .scope = entry.scope,
            .tag = kv_tag(hash),
        };
        if (entry.size > 0)
            slots[at].value = (uint32_t)(entry.value - bytes);
    }
}

/* They are the record's own, or lie in `room` until the next call. */
static const char *plain_bytes(const struct kv_record *record, struct writer *room)
{
    if (!record->names)
        return record->bytes;
    room->buf.size = 0;
    kv_record_write(record, room);
    return room->buf.bytes;
}

static void write_blocks(const struct kv_plan *plan, struct kv_pointer *ranks,
                         struct segment_writer *out)
{
    static const char padding[KV_UNIT];
    size_t offset = sizeof plan->header;
    struct buf slots = {0};
    struct writer room = {0};

    for (size_t i = 0; i < pick_count(plan); i++) {
        struct kv_pick *pick = pick_at(plan, i);
        uint32_t slot_count = slots_for(pick->entries);
        struct kv_block block = {pick->record.version, pick->record.rank, slot_count, pick->size,
                                 pick->amends};
        const char *bytes = plain_bytes(&pick->record, &room);

        if (room.error != PMIX_SUCCESS ||
            !buf_reserve(&slots, slot_count * sizeof(struct kv_slot))) {
            out->failed = true;
            break;
        }
        index_record(pick, bytes, plan->header.seed, (struct kv_slot *)slots.bytes);
        segment_write(out, &block, sizeof block);
        segment_write(out, slots.bytes, slot_count * sizeof(struct kv_slot));
        segment_write(out, bytes, pick->size);
        segment_write(out, padding, -pick->size % KV_UNIT);
        pick->block = (uint32_t)(offset / KV_UNIT);
        *rank_slot(ranks, plan->header.rank_slots, block.rank) =
            (struct kv_pointer){block.rank, pick->block};
        offset += weight_of(pick);
    }
    buf_free(&slots);
    buf_free(&room.buf);
}

static void index_keys(const struct kv_plan *plan, struct kv_pointer *keys)
{
    size_t cursor = 0;

    for (const struct owner *owner; (owner = map_next(&plan->owners, &cursor));) {
        uint32_t at = kv_first_slot(owner->name, plan->header.key_slots);

        while (keys[at].block)
            at = kv_next_slot(at, plan->header.key_slots);
        keys[at] = (struct kv_pointer){owner->name, pick_at(plan, owner->pick)->block};
    }
}

static struct segment *write_segment(struct kv_plan *plan)
{
    struct kv_header *header = &plan->header;

    for (size_t i = 0; i < pick_count(plan); i++) {
        if (pick_at(plan, i)->amends)
            header->version = KV_VERSION_AMENDED;
    }
    header->rank_slots = 2 * pick_count(plan);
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
    if (pick_count(plan) == 0) /* an empty stack is flat */
        return PMIX_SUCCESS;
    if ((sizeof plan->header + plan->header.weight) / KV_UNIT > UINT32_MAX)
        return PMIX_ERR_OUT_OF_RESOURCE;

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

static pmix_status_t carry_out(struct kv_plan *plan, struct kv_stack *stack,
                               const struct kv_record *records, size_t count)
{
    struct timespec now;

    if (count > INT32_MAX)
        return PMIX_ERR_OUT_OF_RESOURCE;
    plan->on_heap = stack->on_heap;
    plan->header = (struct kv_header){KV_MAGIC, KV_VERSION, .header_size = sizeof plan->header};
    /* Unknown to whoever chose the keys. Those that collide under every seed stop at `owners`. */
    clock_gettime(CLOCK_MONOTONIC, &now);
    plan->header.seed = hash_mix((uint64_t)now.tv_sec, (uint64_t)now.tv_nsec);

    pmix_status_t status = pick_newer(plan, stack, records, (uint32_t)count);
    if (status == PMIX_SUCCESS && (plan->picks.size > 0 || plan->flattens))
        status = push(plan, stack);
    free(plan->offered);
    buf_free(&plan->picks);
    map_free(&plan->owners, free);
    map_free(&plan->amendments, amendment_free);
    return status;
}

pmix_status_t kv_stack_add(struct kv_stack *stack, const struct kv_record *records, size_t count)
{
    return carry_out(&(struct kv_plan){.amends = false}, stack, records, count);
}

pmix_status_t kv_stack_amend(struct kv_stack *stack, const struct kv_record *records, size_t count)
{
    return carry_out(&(struct kv_plan){.amends = true}, stack, records, count);
}

pmix_status_t kv_stack_flatten(struct kv_stack *stack)
{
    return carry_out(&(struct kv_plan){.flattens = true}, stack, NULL, 0);
}
