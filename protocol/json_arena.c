#include "protocol/json_arena.h"

#include <jansson.h>
#include <stdlib.h>

/* jansson's allocator has no context of its own. */
static thread_local struct arena *current;

static void *allocate(size_t size) {
    return current ? arena_alloc(current, size, 1) : malloc(size);
}

static void release(void *bytes) {
    if (!current)
        free(bytes);
}

/* Before any thread starts, since it holds for the whole process. */
[[gnu::constructor]] static void install_allocator() {
    json_set_alloc_funcs(allocate, release);
}

bool json_arena_try(struct arena *arena, void (*work)(void *context), void *context) {
    struct arena *outer = current;
    current = arena;
    bool fitted = arena_try(arena, work, context);
    current = outer;
    return fitted;
}
