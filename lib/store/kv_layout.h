/* The bytes of a segment of records, as docs/formats-segments.md describes them: a header, a block
 * for each rank, a directory of the blocks, and a directory of the keys. */
#ifndef STORE_KV_LAYOUT_H
#define STORE_KV_LAYOUT_H

#include "base/hash.h"

enum {
    KV_MAGIC = 0x766b7675, /* "uvkv" */
    KV_VERSION = 1,
    KV_VERSION_AMENDED = 2, /* some block is an amendment */
    KV_UNIT = 8,            /* blocks are aligned to this, and found by multiples of it */
};

struct kv_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t seed;
    uint64_t weight;      /* the bytes of all blocks */
    uint64_t ranks, keys; /* where the two directories start */
    uint32_t rank_slots, key_slots;
};

/* The slots of its entries follow, and then the record. */
struct kv_block {
    uint64_t version;
    uint32_t rank, slots, size;
    uint32_t amends; /* 1 for an amendment */
};

/* Offsets count from the record's start. No key is at 0, so that marks an empty slot. */
struct kv_slot {
    uint32_t key, value, size;
    uint16_t key_size;
    uint8_t scope, tag;
};

/* A slot of a directory. Its name is a rank, or the low half of a key's hash. */
struct kv_pointer {
    uint32_t name;
    uint32_t block; /* in units; 0 if the slot is empty */
};

/* Every table is probed linearly from here. */
static inline uint32_t kv_first_slot(uint32_t name, uint32_t slots)
{
    return (uint32_t)((uint64_t)(name * 0x9e3779b1U) * slots >> 32);
}

static inline uint32_t kv_next_slot(uint32_t slot, uint32_t slots)
{
    if (slot + 1 == slots)
        return 0;
    return slot + 1;
}

static inline uint8_t kv_tag(uint64_t hash)
{
    return (uint8_t)(hash >> 56);
}

static inline size_t kv_block_size(uint32_t slots, size_t size)
{
    return sizeof(struct kv_block) + slots * sizeof(struct kv_slot) +
           (size + KV_UNIT - 1) / KV_UNIT * KV_UNIT;
}

static inline const char *kv_block_record(const struct kv_block *block)
{
    return (const char *)(block + 1) + block->slots * sizeof(struct kv_slot);
}

struct segment;

/* NULL if the segment has no sound block for the rank. */
const struct kv_block *kv_block_of(const struct segment *segment, uint32_t rank);

#endif
