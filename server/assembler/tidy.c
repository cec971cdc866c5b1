#include "server/assembler/tidy.h"

#include <ctype.h>

#include "core/base/text.h"

/* The bytes of the invisible character that `text` starts with, or 0. */
static size_t blank_length(const char *text) {
    static const char *const blanks[] = {"\ufeff", "\u00a0", "\u200b", "\u202f", "\u3000"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        if (text_after(text, blanks[i]))
            return strlen(blanks[i]);
    }
    return 0;
}

static bool is_line_marker(const char *at) {
    at += 1 + strspn(at + 1, " \t");
    return isdigit((unsigned char)*at) || text_after(at, "line ");
}

/* The bytes of the comment or the string that `at` starts, or 0. */
static size_t free_text_length(const char *at) {
    if (text_after(at, "//"))
        return strcspn(at, "\n");
    if (*at == '"') {
        size_t length = 1 + strcspn(at + 1, "\"\n");
        return length + (at[length] == '"');
    }
    if (!text_after(at, "/*"))
        return 0;
    const char *end = text_past(at + 2, "*/");
    return end ? (size_t)(end - at) : strlen(at);
}

const char *tidy_ptx(struct arena *arena, const char *text) {
    char *tidied = arena_copy(arena, text, strlen(text) + 1);
    for (char *at = tidied; (at = strchr(at, '\r')); at++)
        *at = at[1] == '\n' ? ' ' : '\n';
    for (char *at = tidied; *at;) {
        while (*at && isascii(*at) && *at != '/' && *at != '"' && *at != '#')
            at++;
        if (!*at)
            break;
        size_t length = free_text_length(at);
        for (size_t i = 0; i < length; i++)
            at[i] = isascii(at[i]) ? at[i] : '?';
        if (!length) {
            length = *at == '#' && is_line_marker(at) ? strcspn(at, "\n")
                     : isascii(*at)                   ? 0
                                                      : blank_length(at);
            memset(at, ' ', length);
        }
        at += length ? length : 1;
    }
    return tidied;
}
