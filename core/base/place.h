/* Places in a request. A path is a chain of keys and indices, spelled out as an RFC 6901 pointer
 * only when a diagnostic needs it. */
#pragma once

#include <stdint.h>

#include "core/base/arena.h"

/* nullptr is the request itself. */
struct path {
    const struct path *parent;
    const char *key; /* nullptr for an item of a list */
    size_t index;
};

/* Lines and columns count characters from 1 inside the string at `path`; 0 means the whole value.
 */
struct place {
    const struct path *path;
    uint32_t line;
    uint32_t column;
};

/* `key` must outlive the path. */
const struct path *path_key(struct arena *arena, const struct path *parent, const char *key);
const struct path *path_index(struct arena *arena, const struct path *parent, size_t index);
const char *path_pointer(struct arena *arena, const struct path *path);

static inline struct place place_of(const struct path *path) {
    return (struct place){.path = path};
}
