/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "base/map.h"

#include "base/hash.h"
#include "base/limits.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FIRST_CAPACITY = 8
};

static uint32_t hash_key(const void *key, size_t size)
{
    /* An address that ASLR moves, so that a peer cannot choose which slots its keys get. */
    static const char seed;

    return (uint32_t)hash_bytes(key, size, (uintptr_t)&seed);
}

/* The key's slot, or the empty one where it belongs. */
static struct map_slot *probe(const struct map *map, const void *key, size_t size, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

        if (!slot->value)
            return slot;
        if (slot->hash == hash && slot->key_size == size && memcmp(slot->key, key, size) == 0)
            return slot;
    }
}

/* Keys can be made to collide under every seed, and each would slow the search for the next. */
static bool is_crowded(const struct map *map, uint32_t hash)
{
    size_t mask = map->capacity - 1;
    size_t alike = 0;

    if (map->count < LIMIT_COLLIDING_KEYS)
        return false;
    for (size_t i = hash; map->slots[i & mask].value; i++) {
        if (map->slots[i & mask].hash == hash)
            alike++;
    }
    return alike >= LIMIT_COLLIDING_KEYS;
}

static bool grow(struct map *map)
{
    struct map grown = {.count = map->count};

    grown.capacity = MAX(map->capacity * 2, FIRST_CAPACITY);
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct map_slot *slot = &map->slots[i];

        if (slot->value)
            *probe(&grown, slot->key, slot->key_size, slot->hash) = *slot;
    }
    free(map->slots);
    *map = grown;
    return true;
}

void *map_get(const struct map *map, const void *key, size_t key_size)
{
    if (map->count == 0)
        return NULL;
    return probe(map, key, key_size, hash_key(key, key_size))->value;
}

bool map_put(struct map *map, const void *key, size_t key_size, void *value)
{
    uint32_t hash = hash_key(key, key_size);

    assert(value); /* NULL marks an empty slot */
    if (!map->count || !probe(map, key, key_size, hash)->value) {
        if (is_crowded(map, hash))
            return false;
        if (map->count >= map->capacity / 2 && !grow(map))
            return false;
        map->count++;
    }
    *probe(map, key, key_size, hash) = (struct map_slot){key, value, (uint32_t)key_size, hash};
    return true;
}

void *map_ensure(struct map *map, const void *key, size_t key_size, size_t size)
{
    void *value = map_get(map, key, key_size);

    if (value)
        return value;
    value = calloc(1, size);
    if (!value)
        return NULL;
    memcpy(value, key, key_size);
    if (map_put(map, value, key_size, value))
        return value;
    free(value);
    return NULL;
}

void *map_remove(struct map *map, const void *key, size_t key_size)
{
    if (!map->count)
        return NULL;

    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key, key_size, hash_key(key, key_size)) - map->slots);
    void *value = map->slots[hole].value;
    if (!value)
        return NULL;
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        size_t past_home = (i - map->slots[i].hash) & mask;
        size_t past_hole = (i - hole) & mask;

        /* An entry may move back as far as the slot that its hash names. */
        if (past_home >= past_hole) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;

        if (value)
            return value;
    }
    return NULL;
}

void map_free(struct map *map, void (*destroy)(void *))
{
    struct map old = *map;
    size_t cursor = 0;

    *map = (struct map){0};
    for (void *value; destroy && (value = map_next(&old, &cursor));)
        destroy(value);
    free(old.slots);
}
