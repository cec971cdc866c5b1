/* Growable arrays in an arena. A zeroed one is empty. Growing moves the items. */
#pragma once

#include "core/base/arena.h"

#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

typedef VEC(const char *) string_vec;

/* `vec` points to the array, and is evaluated more than once. The item is evaluated first, so
 * computing it may itself push to `vec`. */
#define VEC_PUSH(arena, vec, ...)                                                         \
    do {                                                                                  \
        typeof((vec)->items[0]) pushed_ = (__VA_ARGS__);                                  \
        if (!(vec)->items || (vec)->count == (vec)->capacity)                             \
            (vec)->items =                                                                \
                vec_grow(arena, (vec)->items, &(vec)->capacity, sizeof(typeof(pushed_))); \
        (vec)->items[(vec)->count++] = pushed_;                                           \
    } while (0)

/* Declares `item`, which points to each item in turn. */
#define VEC_EACH(item, vec)                              \
    for (typeof((vec)->items[0]) *(item) = (vec)->items; \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

void *vec_grow(struct arena *arena, const void *items, size_t *capacity, size_t item_size);
