#include "core/base/text.h"

#include <stdlib.h>

#include "core/base/buf.h"

uint32_t text_take_number(const char **text) {
    char *end = nullptr;
    uint32_t number = (uint32_t)strtoul(*text, &end, 10);
    *text = end;
    return number;
}

string_vec text_lines(struct arena *arena, const char *text) {
    string_vec lines = {};
    char *rest = arena_copy(arena, text, strlen(text) + 1);
    while (rest)
        VEC_PUSH(arena, &lines, strsep(&rest, "\n"));
    return lines;
}

const char *text_replace(struct arena *arena, const char *text, const char *old, const char *new) {
    struct buf out = {.arena = arena};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buf_append(&out, text, (size_t)(found - text));
        buf_puts(&out, new);
    }
    if (!out.bytes)
        return text;
    buf_puts(&out, text);
    return buf_text(&out);
}

const char *text_normalised(struct arena *arena, const char *text) {
    text = text_replace(arena, text_skip_byte_order_mark(text), "\r\n", "\n");
    return text_replace(arena, text, "\r", "\n");
}

bool text_is_among(const char *word, size_t length, const char *words) {
    const char *end = strchr(words, '\0');
    for (const char *at = words; length && (at = memchr(at, *word, (size_t)(end - at))); at++)
        if ((at == words || at[-1] == ' ') && (size_t)(end - at) >= length &&
            (at[length] == ' ' || !at[length]) && !memcmp(at, word, length))
            return !memchr(word, ' ', length);
    return false;
}

size_t text_character_length(const char *character) {
    const unsigned char *text = (const unsigned char *)character;
    if (text[0] < 0x80)
        return 1;
    unsigned lowest = text[0] == 0xe0 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    unsigned highest = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    if (text[0] < 0xc2 || text[0] > 0xf4 || text[1] < lowest || text[1] > highest)
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

const char *text_presentable(struct arena *arena, const char *text, size_t most) {
    struct buf out = {.arena = arena};
    while (*text && out.length < most) {
        size_t length = text_character_length(text);
        buf_append(&out, length ? text : "?", length ? length : 1);
        text += length ? length : 1;
    }
    if (*text)
        buf_puts(&out, "...");
    return buf_text(&out);
}
