/* A hash table from byte strings to pointers. All zeros is an empty map. The map borrows each
 * key, which therefore usually lives inside its value. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
    const void *key;
    void *value;
    uint32_t key_size, hash;
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, const void *key, size_t key_size);
/* Adds or replaces, key included. The value is not NULL. Only adding can fail: for want of memory,
 * or past LIMIT_COLLIDING_KEYS. */
bool map_put(struct map *map, const void *key, size_t key_size, void *value);
/* For values that start with their key. One that is missing is added: `size` bytes from malloc,
 * zero after the key. NULL if memory is short. */
void *map_ensure(struct map *map, const void *key, size_t key_size, size_t size);
/* Returns the value, or NULL if there was none. */
void *map_remove(struct map *map, const void *key, size_t key_size);
/* Walks the values from a cursor of 0 until NULL. The map must not change meanwhile. */
void *map_next(const struct map *map, size_t *cursor);
/* Empties the map, and then passes each value to `destroy` unless that is NULL. */
void map_free(struct map *map, void (*destroy)(void *));

#endif
