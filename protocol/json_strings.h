/* The strings in JSON text. jansson reads them a byte at a time, at some 60 MB a second, which
 * would be most of the time of a request that brings a buffer in base64. */
#pragma once

#include <jansson.h>

#include "core/base/arena.h"

/* Where the string that opens at `quote` closes, or `size`. */
size_t json_string_end(const char *text, size_t size, size_t quote);

/* json_loadb(), but long strings that need no decoding are copied whole. `flags` must reject
 * duplicates. Call it under json_arena_try(). */
json_t *json_load_bulky(struct arena *arena, const char *text, size_t size, size_t flags,
                        json_error_t *error);
