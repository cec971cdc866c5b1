/* A hash map from byte strings to pointers, in an arena. Start with `{.arena = arena}`. */
#pragma once

#include "core/base/arena.h"

struct map {
    struct arena *arena;
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* The key's value, or nullptr. */
void *map_get_bytes(const struct map *map, const void *key, size_t length);
void *map_get(const struct map *map, const char *key);

/* Where the key's value is kept: nullptr at first. Copies a new key. Valid until the next new key.
 */
void **map_slot_bytes(struct map *map, const void *key, size_t length);
void **map_slot(struct map *map, const char *key);

/* Uses the map as a set: true if `key` was not in it before. */
bool map_add(struct map *map, const char *key);
