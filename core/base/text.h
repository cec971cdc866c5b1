/* Small questions about C strings. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/base/vec.h"

/* What follows `prefix` in `text`; nullptr if `text` does not start with it. */
static inline const char *text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) ? nullptr : text + length;
}

/* What follows the first `part` in `text`, or nullptr. */
static inline const char *text_past(const char *text, const char *part) {
    const char *found = strstr(text, part);
    return found ? found + strlen(part) : nullptr;
}

/* What follows the last `separator`; all of `text` if there is none. */
static inline const char *text_last_part(const char *text, char separator) {
    const char *last = strrchr(text, separator);
    return last ? last + 1 : text;
}

static inline const char *text_skip_byte_order_mark(const char *text) {
    const char *unmarked = text_after(text, "\xef\xbb\xbf");
    return unmarked ? unmarked : text;
}

/* A copy with no byte order mark, and LF for each kind of line end. */
const char *text_normalised(struct arena *arena, const char *text);

/* Reads the decimal number at *text, after any blanks, and moves past it. 0 if there is none. */
uint32_t text_take_number(const char **text);

/* A copy of each line, without its newline. */
string_vec text_lines(struct arena *arena, const char *text);

const char *text_replace(struct arena *arena, const char *text, const char *old, const char *new);

/* Whether `word` is in `words`, which are separated by spaces. */
bool text_is_among(const char *word, size_t length, const char *words);

/* The bytes of the character, or 0 if they are not well-formed (RFC 3629, section 4). */
size_t text_character_length(const char *character);

/* Valid UTF-8 of about `most` bytes at most: a bad byte becomes "?", and what is cut "...". */
const char *text_presentable(struct arena *arena, const char *text, size_t most);
