/* One arena for each request: allocate freely, release everything with one call.
 *
 * Allocation never returns nullptr. When the arena's budget or the machine's memory runs out,
 * control leaves through the innermost arena_try(), so code under it needs no failure paths of its
 * own and must hang whatever else it owns on arena_defer(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct arena;

/* nullptr if there is no memory even for the arena itself. */
struct arena *arena_new(size_t budget_bytes);
void arena_free(struct arena *arena);

/* An arena for what is soon thrown away, which keeps a long job inside the processor's caches. It
 * draws on its parent's budget, runs out as its parent does, and is freed with it. */
struct arena *arena_scratch(struct arena *parent);
void arena_clear(struct arena *scratch);

/* Runs work(context); false if the arena ran out on the way. Running out elsewhere aborts. */
bool arena_try(struct arena *arena, void (*work)(void *context), void *context);

/* For an allocation that failed elsewhere, as in a library: leaves as if the arena had run out. */
[[noreturn]] void arena_run_out(struct arena *arena);

/* arena_free() calls release(resource), latest first. If this call runs out, it releases at once.
 */
void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource);

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
