/* Look-ups in segments of records. The bytes may be another process's, so each offset is checked as
 * it is followed, and each probe is bounded by the size of its table. */
#include "store/kv.h"
#include "store/kv_layout.h"

static const struct kv_header *header_of(const struct segment *segment)
{
    return (const struct kv_header *)segment->bytes;
}

static bool directory_fits(const struct segment *segment, uint64_t offset, uint32_t slots)
{
    return offset % KV_UNIT == 0 && offset <= segment->size &&
           slots <= (segment->size - offset) / sizeof(struct kv_pointer);
}

bool kv_segment_valid(const struct segment *segment)
{
    const struct kv_header *header = header_of(segment);

    return segment->size >= sizeof *header && header->magic == KV_MAGIC &&
           (header->version == KV_VERSION || header->version == KV_VERSION_AMENDED) &&
           header->header_size >= sizeof *header &&
           directory_fits(segment, header->ranks, header->rank_slots) &&
           directory_fits(segment, header->keys, header->key_slots);
}

static const struct kv_block *block_at(const struct segment *segment, uint32_t units)
{
    uint64_t offset = (uint64_t)units * KV_UNIT;
    if (offset + sizeof(struct kv_block) > segment->size)
        return NULL;

    const struct kv_block *block = (const struct kv_block *)(segment->bytes + offset);
    uint64_t size = sizeof *block + (uint64_t)block->slots * sizeof(struct kv_slot) + block->size;
    if (offset + size > segment->size)
        return NULL;
    return block;
}

const struct kv_block *kv_block_of(const struct segment *segment, uint32_t rank)
{
    const struct kv_header *header = header_of(segment);
    const struct kv_pointer *ranks = (const struct kv_pointer *)(segment->bytes + header->ranks);
    uint32_t at = kv_first_slot(rank, header->rank_slots);

    for (uint32_t left = header->rank_slots; left > 0 && ranks[at].block; left--) {
        if (ranks[at].name == rank)
            return block_at(segment, ranks[at].block);
        at = kv_next_slot(at, header->rank_slots);
    }
    return NULL;
}

static bool find_in_block(const struct kv_block *block, uint64_t seed, const char *key,
                          struct kv_entry *entry)
{
    const struct kv_slot *slots = (const struct kv_slot *)(block + 1);
    const char *record = kv_block_record(block);
    size_t key_size = strlen(key);
    uint64_t hash = hash_bytes(key, key_size, seed);
    uint32_t at = kv_first_slot((uint32_t)hash, block->slots);

    for (uint32_t left = block->slots; left > 0 && slots[at].key; left--) {
        const struct kv_slot *slot = &slots[at];

        if (slot->tag == kv_tag(hash) && slot->key_size == key_size &&
            (uint64_t)slot->key + key_size < block->size &&
            (uint64_t)slot->value + slot->size <= block->size &&
            memcmp(record + slot->key, key, key_size + 1) == 0) {
            *entry = (struct kv_entry){slot->scope, record + slot->key, record + slot->value,
                                       slot->size};
            return true;
        }
        at = kv_next_slot(at, block->slots);
    }
    return false;
}

static bool find_of_rank(const struct kv_stack *stack, pmix_rank_t rank, const char *key,
                         struct kv_entry *entry)
{
    for (size_t i = stack->depth; i-- > 0;) {
        const struct kv_block *block = kv_block_of(stack->segments[i], rank);

        if (!block)
            continue;
        if (find_in_block(block, header_of(stack->segments[i])->seed, key, entry))
            return true;
        if (!block->amends)
            return false;
    }
    return false;
}

/* The segment only names a rank that had the key: that rank's newest record has the value. */
static bool find_of_any(const struct kv_stack *stack, const struct segment *segment,
                        const char *key, struct kv_entry *entry)
{
    const struct kv_header *header = header_of(segment);
    const struct kv_pointer *keys = (const struct kv_pointer *)(segment->bytes + header->keys);
    uint32_t name = (uint32_t)hash_bytes(key, strlen(key), header->seed);
    uint32_t at = kv_first_slot(name, header->key_slots);

    for (uint32_t left = header->key_slots; left > 0 && keys[at].block; left--) {
        const struct kv_block *block = NULL;

        if (keys[at].name == name)
            block = block_at(segment, keys[at].block);
        if (block && find_of_rank(stack, block->rank, key, entry))
            return true;
        at = kv_next_slot(at, header->key_slots);
    }
    return false;
}

bool kv_stack_find(const struct kv_stack *stack, pmix_rank_t rank, const char *key,
                   struct kv_entry *entry)
{
    bool found = false;

    if (rank != PMIX_RANK_UNDEF)
        return find_of_rank(stack, rank, key, entry);
    /* A value that its scope hides gives way to any that shows. */
    for (size_t i = stack->depth; i-- > 0 && !(found && entry->size);)
        found |= find_of_any(stack, stack->segments[i], key, entry);
    return found;
}

bool kv_stack_record(const struct kv_stack *stack, pmix_rank_t rank, struct kv_record *record)
{
    for (size_t i = stack->depth; i-- > 0;) {
        const struct kv_block *block = kv_block_of(stack->segments[i], rank);

        if (block) {
            *record = (struct kv_record){rank, block->version, kv_block_record(block),
                                         .size = block->size};
            return true;
        }
    }
    return false;
}

size_t kv_stack_records(const struct kv_stack *stack, pmix_rank_t rank,
                        struct kv_record records[KV_STACK_DEPTH])
{
    size_t count = 0;

    for (size_t i = stack->depth; i-- > 0;) {
        const struct kv_block *block = kv_block_of(stack->segments[i], rank);

        if (!block)
            continue;
        records[count++] =
            (struct kv_record){rank, block->version, kv_block_record(block), .size = block->size};
        if (!block->amends)
            break;
    }
    return count;
}

bool kv_stack_is_amended(const struct kv_stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++) {
        if (header_of(stack->segments[i])->version == KV_VERSION_AMENDED)
            return true;
    }
    return false;
}

void kv_stack_free(struct kv_stack *stack)
{
    while (stack->depth > 0)
        segment_unref(stack->segments[--stack->depth]);
    *stack = (struct kv_stack){0};
}
