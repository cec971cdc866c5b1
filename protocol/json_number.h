/* Numbers of every dtype, to and from JSON. */
#pragma once

#include <jansson.h>

#include "core/base/buf.h"
#include "core/number/value.h"

/* Converts a number, a boolean, or a number written as a string. Returns nullptr, or the reason why
 * not. */
const char *json_read_number(struct arena *arena, const json_t *json, enum dtype type,
                             struct value *value);

/* Exactly: a float32 reads back as the double that it equals. What a JSON number cannot hold
 * becomes a string. */
void json_write_number(struct buf *out, struct value value);
