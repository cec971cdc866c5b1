/* A value of a request and its place, and the questions that every reader asks of one. Each
 * function reports what it refuses. One that is given an absent field returns the default. */
#pragma once

#include <jansson.h>

#include "core/number/value.h"

struct input {
    struct diags *diags;
    json_t *value; /* nullptr for an absent field */
    const struct path *path;
};

struct input input_member(struct input in, const char *key);
struct input input_item(struct input in, size_t index);

#define INPUT_ERROR(in, code, ...) diag_error((in).diags, code, place_of((in).path), __VA_ARGS__)
#define INPUT_REFUSE(in, ...) INPUT_ERROR(in, DIAG_BAD_REQUEST, __VA_ARGS__)

/* Returns `fits`, after reporting what was wanted if it is false. */
bool input_expect(struct input in, bool fits, const char *wanted);

/* Whether it is an object. Fields other than `fields`, which end with a nullptr, are reported too.
 */
bool input_object(struct input in, const char *const *fields);

/* nullptr if it is absent, or no string. */
const char *input_string(struct input in);

bool input_flag(struct input in, bool absent);
uint64_t input_count(struct input in, uint64_t least, uint64_t most, uint64_t absent);

/* The same, where `most` is the limit that /info has under the name `limit`. */
uint64_t input_limited(struct input in, uint64_t least, uint64_t most, const char *limit,
                       uint64_t absent);

/* The index among `choices`, which end with a nullptr. The first is the default. */
size_t input_choice(struct input in, const char *const *choices);

/* A dtype of numbers, or DTYPE_ERROR. */
enum dtype input_dtype(struct input in);

/* As json_read_number() takes it. */
bool input_number(struct input in, enum dtype type, struct value *value);
