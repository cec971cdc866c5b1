#include "protocol/input.h"

#include "core/base/suggest.h"
#include "protocol/json_number.h"

struct input input_member(struct input in, const char *key) {
    return (struct input){in.diags, json_object_get(in.value, key),
                          path_key(in.diags->arena, in.path, key)};
}

struct input input_item(struct input in, size_t index) {
    return (struct input){in.diags, json_array_get(in.value, index),
                          path_index(in.diags->arena, in.path, index)};
}

bool input_expect(struct input in, bool fits, const char *wanted) {
    static const char *const found[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "a boolean",
        [JSON_FALSE] = "a boolean",  [JSON_NULL] = "null",
    };
    if (!fits)
        INPUT_REFUSE(in, "expected %s, but found %s", wanted, found[json_typeof(in.value)]);
    return fits;
}

static size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

bool input_object(struct input in, const char *const *fields) {
    if (!input_expect(in, json_is_object(in.value), "an object"))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (in.value, key, value)
        choose_word(in.diags, DIAG_BAD_REQUEST, place_of(input_member(in, key).path), "field", key,
                    fields, count_words(fields));
    return true;
}

const char *input_string(struct input in) {
    return in.value && input_expect(in, json_is_string(in.value), "a string")
               ? json_string_value(in.value)
               : nullptr;
}

bool input_flag(struct input in, bool absent) {
    return in.value && input_expect(in, json_is_boolean(in.value), "true or false")
               ? json_is_true(in.value)
               : absent;
}

uint64_t input_limited(struct input in, uint64_t least, uint64_t most, const char *limit,
                       uint64_t absent) {
    if (!in.value || !input_expect(in, json_is_number(in.value), "an integer"))
        return absent;
    struct value count = {};
    if (!json_read_number(in.diags->arena, in.value, DTYPE_UINT64, &count) && count.bits >= least &&
        count.bits <= most)
        return (uint64_t)count.bits;
    INPUT_REFUSE(in, "expected an integer from %llu to %llu%s", (unsigned long long)least,
                 (unsigned long long)most,
                 limit ? arena_printf(in.diags->arena, " (limit `%s`)", limit) : "");
    return absent;
}

uint64_t input_count(struct input in, uint64_t least, uint64_t most, uint64_t absent) {
    return input_limited(in, least, most, nullptr, absent);
}

size_t input_choice(struct input in, const char *const *choices) {
    const char *word = input_string(in);
    if (!word)
        return 0;
    size_t count = count_words(choices);
    size_t chosen = choose_word(in.diags, DIAG_BAD_REQUEST, place_of(in.path), in.path->key, word,
                                choices, count);
    return chosen < count ? chosen : 0;
}

enum dtype input_dtype(struct input in) {
    const char *name = input_string(in);
    if (!name)
        return DTYPE_ERROR;
    if (dtype_is_number(dtype_find(name)))
        return dtype_find(name);
    struct diag *diag = INPUT_REFUSE(in, "`%.80s` is no dtype of numbers", name);
    const char *meant = dtype_suggest(name);
    if (!meant || !dtype_is_number(dtype_find(meant)))
        diag_help(in.diags, diag,
                  "use bool, int8 to int64, uint8 to uint128, float16, bfloat16, float32 or "
                  "float64");
    else
        suggestion_help(&(struct suggestion){.best = meant}, in.diags, diag);
    return DTYPE_ERROR;
}

bool input_number(struct input in, enum dtype type, struct value *value) {
    const char *fault = json_read_number(in.diags->arena, in.value, type, value);
    if (fault)
        INPUT_REFUSE(in, "%s", fault);
    return !fault;
}
