/* Parses a body within the limits, and finds the place of a fault. */
#include "protocol/body.h"

#include <ctype.h>
#include <string.h>

#include "core/base/buf.h"
#include "protocol/json_arena.h"
#include "protocol/json_strings.h"
#include "protocol/limits.h"
#include "protocol/slips.h"

enum { EXCERPT_BEFORE = 40, EXCERPT_AFTER = 16 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct text {
    const char *bytes;
    size_t size;
};

static bool has_at(struct text text, size_t at, const char *word) {
    size_t length = strlen(word);
    return at + length <= text.size && memcmp(text.bytes + at, word, length) == 0;
}

static bool is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

static size_t skip_space(struct text text, size_t at) {
    while (at < text.size && isspace((unsigned char)text.bytes[at]))
        at++;
    return at;
}

static struct place place_at(struct text text, size_t offset) {
    struct place place = {.line = 1, .column = 1};
    for (size_t i = 0; i < offset; i++) {
        if (text.bytes[i] == '\n')
            place = (struct place){.line = place.line + 1, .column = 1};
        else
            place.column += !is_continuation(text.bytes[i]);
    }
    return place;
}

/* The parser has no limits to set, so they are checked beforehand. */
static bool within_limits(struct text text, struct diags *diags) {
    size_t depth = 0;
    size_t values = 1;
    for (size_t at = 0; at < text.size; at++) {
        char c = text.bytes[at];
        if (c == '"') {
            at = json_string_end(text.bytes, text.size, at);
        } else if (c == ',') {
            values++;
        } else if (c == '[' || c == '{') {
            size_t next = skip_space(text, at + 1);
            values += !has_at(text, next, "]") && !has_at(text, next, "}");
            depth++;
        } else if ((c == ']' || c == '}') && depth) {
            depth--;
        }
        if (depth > LIMIT_JSON_DEPTH) {
            diag_error(diags, DIAG_TOO_LARGE, place_at(text, at),
                       "the JSON may nest %d deep (limit `json_depth`)", LIMIT_JSON_DEPTH);
            return false;
        }
    }
    if (values > LIMIT_JSON_VALUES)
        diag_help(diags,
                  diag_error(diags, DIAG_TOO_LARGE, place_of(nullptr),
                             "the JSON may have %d values, not %zu (limit `json_values`)",
                             LIMIT_JSON_VALUES, values),
                  "a buffer's contents are one value as `base64`");
    return values <= LIMIT_JSON_VALUES;
}

/* The parser reports the end of the token that it stopped at. This backs up over a string, a word
 * or one character. */
static size_t fault_offset(struct text text, size_t end) {
    size_t at = 0;
    for (; at < end; at++) {
        size_t last = text.bytes[at] == '"' ? json_string_end(text.bytes, text.size, at) : at;
        if (last > at && last + 1 == end)
            return at;
        at = last;
    }
    for (at = end; at && isalnum((unsigned char)text.bytes[at - 1]);)
        at--;
    if (at < end || !at)
        return at;
    do
        at--;
    while (at && is_continuation(text.bytes[at]));
    return at;
}

/* The text around `at` on one line, with each run of blanks as one space. */
static const char *excerpt(struct arena *arena, struct text text, size_t at) {
    size_t from = at > EXCERPT_BEFORE ? at - EXCERPT_BEFORE : 0;
    while (from < at && is_continuation(text.bytes[from]))
        from++;
    struct buf out = {.arena = arena};
    for (size_t i = from; i < text.size; i++) {
        if (i >= at + EXCERPT_AFTER && (unsigned char)text.bytes[i] < 0x80)
            break;
        if (i >= at + EXCERPT_BEFORE)
            break;
        if ((unsigned char)text.bytes[i] > ' ')
            buf_putc(&out, text.bytes[i]);
        else if (out.length && out.bytes[out.length - 1] != ' ')
            buf_putc(&out, ' ');
    }
    return buf_text(&out);
}

static void report_fault(struct text text, size_t skipped, const json_error_t *error,
                         struct diags *diags) {
    enum json_error_code code = json_error_code(error);
    size_t end = error->position > 0 ? (size_t)error->position : 0;
    /* jansson takes a NUL for the end. */
    bool has_ended = code == json_error_premature_end_of_input && !memchr(text.bytes, 0, end);
    bool is_exact = has_ended || code == json_error_invalid_utf8 ||
                    strstr(error->text, "newline") || strstr(error->text, "control character");
    size_t at = is_exact ? end : fault_offset(text, end);
    struct place place = place_at(text, at);
    bool repeated = code == json_error_duplicate_key;
    struct diag *diag =
        diag_error(diags, repeated ? DIAG_BAD_REQUEST : DIAG_BAD_JSON, place,
                   "%s, at line %u, column %u (byte %zu): %s", error->text, place.line,
                   place.column, skipped + at, excerpt(diags->arena, text, at));
    char *ended = memcpy(arena_alloc(diags->arena, text.size + 1, 1), text.bytes, text.size);
    const char *cause = repeated ? "give each field once"
                                 : slips_in_json(diags->arena, ended, text.size, at, error);
    if (cause)
        diag_help(diags, diag, "%s", cause);
}

struct parsing {
    struct arena *arena;
    struct text text;
    json_t *tree;
    json_error_t error;
};

static void load(void *context) {
    struct parsing *parsing = context;
    parsing->tree = json_load_bulky(parsing->arena, parsing->text.bytes, parsing->text.size,
                                    JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &parsing->error);
}

json_t *body_parse(const char *bytes, size_t size, struct diags *diags) {
    struct text text = {bytes, size};
    size_t skipped = has_at(text, 0, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    text = (struct text){bytes + skipped, size - skipped};
    if (skip_space(text, 0) == text.size) {
        diag_help(
            diags, diag_error(diags, DIAG_BAD_JSON, place_of(nullptr), "the body is empty"),
            "curl -d @FILE sends an empty body when it can't read FILE, or FILE is in UTF-16");
        return nullptr;
    }
    if (!within_limits(text, diags))
        return nullptr;
    struct parsing parsing = {diags->arena, .text = text};
    if (!json_arena_try(diags->arena, load, &parsing))
        arena_run_out(diags->arena);
    if (!parsing.tree)
        report_fault(text, skipped, &parsing.error, diags);
    return parsing.tree;
}
