#include "core/base/vec.h"

#include <string.h>

/* Most arrays of large items only ever get one. */
enum { LARGE_ITEM_BYTES = 32 };

void *vec_grow(struct arena *arena, const void *items, size_t *capacity, size_t item_size) {
    size_t larger = *capacity ? *capacity * 2 : item_size > LARGE_ITEM_BYTES ? 1 : 2;
    void *moved = arena_alloc(arena, larger, item_size);
    if (*capacity)
        memcpy(moved, items, *capacity * item_size);
    *capacity = larger;
    return moved;
}
