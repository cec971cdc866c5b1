/* jansson crashes if an allocation fails within a token, and its builders drop what they cannot
 * add. Under json_arena_try(), an allocation that fails unwinds past it instead. */
#pragma once

#include "core/base/arena.h"

/* arena_try(), during which this thread's JSON values come from `arena` and are never freed.
 * Afterwards they may be read, but neither changed nor released. */
bool json_arena_try(struct arena *arena, void (*work)(void *context), void *context);
