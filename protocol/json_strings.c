#include "protocol/json_strings.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/base/vec.h"

enum { LEAST_LIFTED_BYTES = 4096 };

size_t json_string_end(const char *text, size_t size, size_t quote) {
    const char *end = text + size;
    for (const char *at = text + quote; (at = memchr(at + 1, '"', (size_t)(end - at - 1)));) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return (size_t)(at - text);
    }
    return size;
}

/* A value that jansson gets as "". */
struct lifted {
    size_t ordinal; /* among all the text's strings, keys too */
    const char *bytes;
    size_t size;
};

struct lifting {
    VEC(struct lifted) strings;
    size_t restored;
    size_t ordinal;
};

/* In blocks of one size, which become vector code. The last overlaps the one before it. */
static bool needs_no_decoding(const char *bytes, size_t size) {
    unsigned char odd = 0;
    for (size_t at = 0; at < size && !odd; at += LEAST_LIFTED_BYTES) {
        const char *block =
            bytes + (at + LEAST_LIFTED_BYTES < size ? at : size - LEAST_LIFTED_BYTES);
        for (size_t i = 0; i < LEAST_LIFTED_BYTES; i++)
            odd |= (block[i] < ' ') | (block[i] > '~') | (block[i] == '\\');
    }
    return !odd;
}

static bool follows_a_colon(const char *text, size_t quote) {
    while (quote && text[quote - 1] == ' ')
        quote--;
    return quote && text[quote - 1] == ':';
}

/* Leaves in `rest` the text without them; or nothing, if there are none. */
static void lift(struct lifting *lifting, const char *text, size_t size, struct buf *rest) {
    size_t copied = 0;
    size_t ordinal = 0;
    for (const char *at = text; (at = memchr(at, '"', (size_t)(text + size - at))); ordinal++) {
        size_t quote = (size_t)(at - text);
        size_t end = json_string_end(text, size, quote);
        if (end == size)
            break;
        struct lifted string = {ordinal, at + 1, end - quote - 1};
        at = text + end + 1;
        if (string.size < LEAST_LIFTED_BYTES || !follows_a_colon(text, quote) ||
            !needs_no_decoding(string.bytes, string.size))
            continue;
        VEC_PUSH(rest->arena, &lifting->strings, string);
        buf_append(rest, text + copied, quote + 1 - copied);
        copied = end;
    }
    if (copied)
        buf_append(rest, text + copied, size - copied);
}

/* An object keeps its members in the order of the text. */
static void restore(struct lifting *lifting, json_t *value) {
    if (json_is_string(value) && lifting->restored < lifting->strings.count) {
        const struct lifted *next = &lifting->strings.items[lifting->restored];
        if (next->ordinal == lifting->ordinal++) {
            json_string_setn_nocheck(value, next->bytes, next->size);
            lifting->restored++;
        }
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        restore(lifting, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        lifting->ordinal++;
        restore(lifting, json_object_iter_value(at));
    }
}

json_t *json_load_bulky(struct arena *arena, const char *text, size_t size, size_t flags,
                        json_error_t *error) {
    struct lifting lifting = {};
    struct buf rest = {.arena = arena};
    lift(&lifting, text, size, &rest);
    json_t *tree = rest.length ? json_loadb(rest.bytes, rest.length, flags, error) : nullptr;
    restore(&lifting, tree);
    /* A fault's position must be one in the whole text. */
    return tree ? tree : json_loadb(text, size, flags, error);
}
