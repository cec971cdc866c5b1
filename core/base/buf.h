/* Text or bytes that grow in an arena. Start with `struct buf out = {.arena = arena}`. */
#pragma once

#include "core/base/arena.h"

struct buf {
    struct arena *arena;
    char *bytes;
    size_t length;
    size_t capacity;
};

/* Adds `length` bytes for the caller to write, and returns them. A NUL follows them. */
char *buf_extend(struct buf *buf, size_t length);

void buf_append(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char c);
void buf_put_number(struct buf *buf, unsigned long long number);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes `words` as prose: "a", "a or b", "a, b or c". */
void buf_list(struct buf *buf, const char *const *words, size_t count, const char *conjunction);

/* The contents with a NUL after them; valid until the next append. */
const char *buf_text(const struct buf *buf);
