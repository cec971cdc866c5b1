/* Nearly all of a large message is cubins and buffers, which ptxc only passes on. So they stay
 * text, and jansson sees a number in the place of each. */
#include "client/wire.h"

#include <stdlib.h>

#include "core/base/text.h"

/* An answer spells any integer past 2^53 as a string, so none can be taken for one of these. */
#define FIRST_STAND_IN (1LL << 60)

const char *wire_write_request(struct arena *arena, json_t *request, const char *run_args) {
    if (run_args)
        json_object_set_new(json_object_get(request, "run"), "args", json_integer(FIRST_STAND_IN));
    char *text = json_dumps(request, JSON_COMPACT);
    arena_defer(arena, free, text);
    if (!run_args)
        return text;
    const char *stand_in = arena_printf(arena, "\"args\":%lld", FIRST_STAND_IN);
    const char *at = strstr(text, stand_in);
    struct buf whole = {.arena = arena};
    buf_append(&whole, text, (size_t)(at - text) + strlen("\"args\":"));
    buf_puts(&whole, run_args);
    buf_puts(&whole, at + strlen(stand_in));
    return buf_text(&whole);
}

struct span {
    const char *start;
    size_t length;
};

typedef VEC(struct span) span_vec;

/* The end of the string with no escape or the flat list that opens at `value`; or else nullptr. */
static const char *end_of_plain(const char *value) {
    if (*value != '"' && *value != '[')
        return nullptr;
    const char *end = value + 1 + strcspn(value + 1, *value == '"' ? "\"\\" : "]\\[{");
    return *end == '"' || *end == ']' ? end : nullptr;
}

/* Inside a string each quote follows a backslash, so `"data":` can't be a part of one. */
static const char *hide_bulk(struct arena *arena, const char *text, span_vec *hidden) {
    struct buf rest = {.arena = arena};
    const char *copied = text;
    for (const char *at = text; (at = strchr(at, '"')); at++) {
        const char *value = text_after(at, "\"data\":");
        value = value ? value : text_after(at, "\"base64\":");
        const char *end = value ? end_of_plain(value) : nullptr;
        if (!end)
            continue;
        buf_append(&rest, copied, (size_t)(value - copied));
        buf_put_number(&rest, FIRST_STAND_IN + hidden->count);
        VEC_PUSH(arena, hidden, (struct span){value + 1, (size_t)(end - value - 1)});
        at = end;
        copied = end + 1;
    }
    buf_puts(&rest, copied);
    return buf_text(&rest);
}

static void restore_bulk(json_t *tree, const span_vec *hidden) {
    for (size_t i = 0; i < json_array_size(tree); i++)
        restore_bulk(json_array_get(tree, i), hidden);
    const char *key;
    json_t *value;
    json_object_foreach (tree, key, value) {
        size_t index = (size_t)json_integer_value(value) - FIRST_STAND_IN;
        if (index < hidden->count)
            json_object_set_new(
                tree, key,
                json_stringn_nocheck(hidden->items[index].start, hidden->items[index].length));
        else
            restore_bulk(value, hidden);
    }
}

json_t *wire_read_answer(const struct buf *body) {
    span_vec hidden = {};
    json_t *tree =
        json_loads(hide_bulk(body->arena, buf_text(body), &hidden), JSON_ALLOW_NUL, nullptr);
    restore_bulk(tree, &hidden);
    return arena_keep_json(body->arena, tree);
}

static void release_json(void *value) {
    json_decref(value);
}

json_t *arena_keep_json(struct arena *arena, json_t *value) {
    arena_defer(arena, release_json, value);
    return value;
}

const char *field_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint32_t field_number(const json_t *object, const char *key) {
    return (uint32_t)json_integer_value(json_object_get(object, key));
}
