#include "core/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef CHUNK_BYTES /* at 0, each object is an allocation of its own, which a test can fail */
#define CHUNK_BYTES ((size_t)64 * 1024)
#endif

enum { ALIGNMENT = alignof(max_align_t) };

/* Unused bytes after each object, where AddressSanitizer sees an overrun. */
#ifdef __SANITIZE_ADDRESS__
enum { SPARE_BYTES = 1 };
#else
enum { SPARE_BYTES = 0 };
#endif

struct chunk {
    struct chunk *next;
    size_t size;
    max_align_t bytes[];
};

struct cleanup {
    struct cleanup *next;
    void (*release)(void *resource);
    void *resource;
};

struct arena {
    struct chunk *chunks;
    struct chunk *current; /* the one that small objects come from */
    char *free_at;
    size_t free_bytes;
    struct cleanup *cleanups;
    struct arena *root; /* itself, unless it is scratch; only the root has the next two */
    size_t budget_bytes;
    jmp_buf *escape;
};

struct arena *arena_new(size_t budget_bytes) {
    struct arena *arena = calloc(1, sizeof *arena);
    if (arena)
        *arena = (struct arena){.root = arena, .budget_bytes = budget_bytes};
    return arena;
}

static void release_all_but(struct arena *arena, struct chunk *kept) {
    for (; arena->cleanups; arena->cleanups = arena->cleanups->next)
        arena->cleanups->release(arena->cleanups->resource);
    for (struct chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk != kept) {
            arena->root->budget_bytes += chunk->size;
            free(chunk);
        }
    }
    arena->chunks = kept;
}

void arena_free(struct arena *arena) {
    if (arena)
        release_all_but(arena, nullptr);
    free(arena);
}

static void release_scratch(void *scratch) {
    release_all_but(scratch, nullptr);
}

struct arena *arena_scratch(struct arena *parent) {
    struct arena *scratch = ARENA_NEW(parent, struct arena);
    scratch->root = parent->root;
    arena_defer(parent, release_scratch, scratch);
    return scratch;
}

void arena_clear(struct arena *scratch) {
    struct chunk *kept = scratch->current;
    release_all_but(scratch, kept);
    if (!kept)
        return;
    size_t used = kept->size - scratch->free_bytes;
    ASAN_UNPOISON_MEMORY_REGION(kept->bytes, used);
    memset(kept->bytes, 0, used);
    ASAN_POISON_MEMORY_REGION(kept->bytes, used);
    kept->next = nullptr;
    scratch->free_at = (char *)kept->bytes;
    scratch->free_bytes = kept->size;
}

bool arena_try(struct arena *arena, void (*work)(void *context), void *context) {
    jmp_buf escape;
    jmp_buf *outer = arena->escape;
    if (setjmp(escape)) {
        arena->escape = outer;
        return false;
    }
    arena->escape = &escape;
    work(context);
    arena->escape = outer;
    return true;
}

[[noreturn]] void arena_run_out(struct arena *arena) {
    if (!arena->root->escape)
        abort();
    longjmp(*arena->root->escape, 1);
}

/* Zeroed. Doing that for a chunk at a time is far cheaper than for each small object. */
static char *add_chunk(struct arena *arena, size_t size) {
    struct chunk *chunk =
        size <= arena->root->budget_bytes ? calloc(1, sizeof *chunk + size) : nullptr;
    if (!chunk)
        return nullptr;
    arena->root->budget_bytes -= size;
    chunk->size = size;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    return (char *)chunk->bytes;
}

/* A large object gets a chunk of its own, and any other starts the next one. */
static char *carve_anew(struct arena *arena, size_t padded) {
    if (padded > CHUNK_BYTES / 4)
        return add_chunk(arena, padded);
    char *fresh = add_chunk(arena, CHUNK_BYTES);
    if (fresh) {
        arena->current = arena->chunks;
        arena->free_at = fresh + padded;
        arena->free_bytes = CHUNK_BYTES - padded;
    }
    return fresh;
}

static inline void *alloc_or_null(struct arena *arena, size_t count, size_t size) {
    size_t total;
    if (ckd_mul(&total, count, size) || total > (size_t)-1 / 2)
        return nullptr;
    size_t padded = (total + (total ? SPARE_BYTES : 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    char *bytes = arena->free_at;
    if (padded <= arena->free_bytes) {
        arena->free_at += padded;
        arena->free_bytes -= padded;
    } else {
        bytes = carve_anew(arena, padded);
    }
    if (bytes)
        ASAN_UNPOISON_MEMORY_REGION(bytes, total);
    return bytes;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
    void *bytes = alloc_or_null(arena, count, size);
    if (!bytes)
        arena_run_out(arena);
    return bytes;
}

void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource) {
    struct cleanup *cleanup = alloc_or_null(arena, 1, sizeof *cleanup);
    if (!cleanup) {
        release(resource);
        arena_run_out(arena);
    }
    *cleanup = (struct cleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc(arena, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length) {
    length = strnlen(text, length);
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args) {
    char small[256];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (length < 0)
        arena_run_out(arena);
    size_t size = (size_t)length + 1;
    if (size <= sizeof small)
        return arena_copy(arena, small, size);
    char *text = arena_alloc(arena, size, 1);
    (void)vsnprintf(text, size, format, args);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}
