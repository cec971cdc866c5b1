#include "core/base/buf.h"

#include <stdio.h>
#include <string.h>

/* Makes room for `more` bytes and a NUL. */
static void reserve(struct buf *buf, size_t more) {
    if (more < buf->capacity - buf->length)
        return;
    size_t capacity = buf->length + more + buf->capacity + 32;
    char *moved = arena_alloc(buf->arena, capacity, 1);
    if (buf->length)
        memcpy(moved, buf->bytes, buf->length);
    buf->bytes = moved;
    buf->capacity = capacity;
}

char *buf_extend(struct buf *buf, size_t length) {
    reserve(buf, length);
    buf->length += length;
    buf->bytes[buf->length] = '\0';
    return buf->bytes + buf->length - length;
}

void buf_append(struct buf *buf, const void *bytes, size_t length) {
    if (length)
        memcpy(buf_extend(buf, length), bytes, length);
}

void buf_puts(struct buf *buf, const char *text) {
    buf_append(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, char c) {
    *buf_extend(buf, 1) = c;
}

void buf_put_number(struct buf *buf, unsigned long long number) {
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    buf_append(buf, digits + first, sizeof digits - first);
}

void buf_vprintf(struct buf *buf, const char *format, va_list args) {
    for (size_t needed = 0;;) {
        reserve(buf, needed);
        size_t room = buf->capacity - buf->length;
        va_list again;
        va_copy(again, args);
        needed = (size_t)vsnprintf(buf->bytes + buf->length, room, format, again);
        va_end(again);
        if (needed < room) {
            buf->length += needed;
            return;
        }
    }
}

void buf_printf(struct buf *buf, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_list(struct buf *buf, const char *const *words, size_t count, const char *conjunction) {
    for (size_t i = 0; i < count; i++) {
        if (i && i + 1 == count)
            buf_printf(buf, " %s ", conjunction);
        else if (i)
            buf_puts(buf, ", ");
        buf_puts(buf, words[i]);
    }
}

const char *buf_text(const struct buf *buf) {
    return buf->bytes ? buf->bytes : "";
}
