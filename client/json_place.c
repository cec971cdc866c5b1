/* jansson keeps no positions, so this walks the text again. It is known to be valid. */
#include "client/json_place.h"

#include <jansson.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/text.h"

/* Commas and colons say nothing about where one is in valid JSON. */
static const char *skip_between(const char *at) {
    return at + strspn(at, " \t\n,:");
}

static const char *skip_string(const char *at) {
    for (at = strpbrk(at + 1, "\"\\"); *at != '"';)
        at = strpbrk(at + 2, "\"\\");
    return at + 1;
}

static const char *skip_value(const char *at) {
    if (!strchr("\"[{", *at))
        return at + strcspn(at, " \t\n,]}");
    size_t depth = 0;
    do {
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (depth);
    return at;
}

static bool spells(const char *quote, const char *key) {
    json_t *string =
        json_loadb(quote, (size_t)(skip_string(quote) - quote), JSON_DECODE_ANY, nullptr);
    bool same = string && !strcmp(json_string_value(string), key);
    json_decref(string);
    return same;
}

/* The member or item `key` of the value at `at`, or nullptr. */
static const char *find_child(const char *at, const char *key) {
    bool is_object = *at == '{';
    if (!is_object && *at != '[')
        return nullptr;
    size_t items_before = strtoul(key, nullptr, 10);
    for (at = skip_between(at + 1); *at != '}' && *at != ']'; at = skip_between(skip_value(at))) {
        bool found = is_object ? spells(at, key) : items_before-- == 0;
        at = is_object ? skip_between(skip_string(at)) : at;
        if (found)
            return at;
    }
    return nullptr;
}

static bool is_escape(const char *at, char letter, const char *code) {
    return *at == '\\' && (at[1] == letter || (at[1] == 'u' && !strncasecmp(at + 2, code, 4)));
}

/* Past one character of a string: plain, an escape, or the two escapes of a surrogate pair. */
static const char *skip_character(const char *at) {
    enum { UNIT_ESCAPE = sizeof "\\u0000" - 1 };
    if (at[0] == '\\' && at[1] == 'u')
        return at + UNIT_ESCAPE * (strchr("dD", at[2]) && strchr("89abAB", at[3]) ? 2 : 1);
    if (at[0] == '\\')
        return at + 2;
    do
        at++;
    while (is_continuation_byte(*at));
    return at;
}

static const char *find_in_string(const char *quote, uint32_t line, uint32_t column) {
    const char *at = quote + 1;
    if (text_after(at, "\xef\xbb\xbf") || is_escape(at, '\0', "feff"))
        at = skip_character(at);
    while (line > 1 && *at != '"') {
        const char *next = skip_character(at);
        line -= is_escape(at, 'n', "000a") ||
                (is_escape(at, 'r', "000d") && !is_escape(next, 'n', "000a"));
        at = next;
    }
    for (; column > 1 && *at != '"'; column--)
        at = skip_character(at);
    return at;
}

const char *pointer_key(struct arena *arena, const char *step) {
    return text_replace(arena, text_replace(arena, step, "~1", "/"), "~0", "~");
}

/* Moves *at as far along `pointer` as it leads. False if that is not all the way. */
static bool follow(struct arena *arena, const char **at, const char *pointer) {
    for (char *steps = *pointer ? arena_printf(arena, "%s", pointer + 1) : nullptr; steps;) {
        const char *child = find_child(*at, pointer_key(arena, strsep(&steps, "/")));
        if (!child)
            return false;
        *at = child;
    }
    return true;
}

struct location json_locate(struct arena *arena, const struct document *document,
                            const char *pointer, uint32_t line, uint32_t column) {
    const char *at = skip_between(document->text);
    bool in_string = follow(arena, &at, pointer) && line && *at == '"';
    return document_locate(document, in_string ? find_in_string(at, line, column) : at);
}

const char *json_text_at(struct arena *arena, const struct document *document,
                         const char *pointer) {
    const char *at = skip_between(document->text);
    return follow(arena, &at, pointer) ? arena_strndup(arena, at, (size_t)(skip_value(at) - at))
                                       : nullptr;
}
