#include "core/base/map.h"

#include <stdint.h>
#include <string.h>

struct map_slot {
    const void *key;
    uint32_t length;
    uint32_t hash;
    void *value;
};

static uint32_t hash_bytes(const unsigned char *bytes, size_t length) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = length;
    for (; length >= sizeof hash; bytes += sizeof hash, length -= sizeof hash) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    while (length--)
        hash = (hash ^ *bytes++) * odd;
    return (uint32_t)((hash * odd) >> 32);
}

/* The slot that holds the key, or the empty one where it belongs. */
static struct map_slot *probe(const struct map *map, const void *key, size_t length,
                              uint32_t hash) {
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key ||
            (slot->hash == hash && slot->length == length && memcmp(slot->key, key, length) == 0))
            return slot;
    }
}

static void grow(struct map *map) {
    struct map larger = *map;
    larger.capacity = map->capacity ? map->capacity * 2 : 8;
    larger.slots = ARENA_ARRAY(map->arena, struct map_slot, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        const struct map_slot *slot = &map->slots[i];
        if (slot->key)
            *probe(&larger, slot->key, slot->length, slot->hash) = *slot;
    }
    *map = larger;
}

void *map_get_bytes(const struct map *map, const void *key, size_t length) {
    return map->count ? probe(map, key, length, hash_bytes(key, length))->value : nullptr;
}

void *map_get(const struct map *map, const char *key) {
    return map_get_bytes(map, key, strlen(key));
}

void **map_slot_bytes(struct map *map, const void *key, size_t length) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint32_t hash = hash_bytes(key, length);
    struct map_slot *slot = probe(map, key, length, hash);
    if (!slot->key) {
        *slot =
            (struct map_slot){arena_copy(map->arena, key, length), (uint32_t)length, hash, nullptr};
        map->count++;
    }
    return &slot->value;
}

void **map_slot(struct map *map, const char *key) {
    return map_slot_bytes(map, key, strlen(key));
}

bool map_add(struct map *map, const char *key) {
    void **slot = map_slot(map, key);
    bool fresh = !*slot;
    *slot = map;
    return fresh;
}
