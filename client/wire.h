/* Requests and answers, between trees and the bytes that travel. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "core/base/buf.h"

/* `run_args` is JSON text to send as `run.args`, or nullptr. */
const char *wire_write_request(struct arena *arena, json_t *request, const char *run_args);

/* The tree belongs to the body's arena; nullptr if the body is not JSON. A buffer's `data` becomes
 * a string of what stood between its brackets. */
json_t *wire_read_answer(const struct buf *body);

/* Hands `value`, which may be nullptr, to the arena, and returns it. */
json_t *arena_keep_json(struct arena *arena, json_t *value);

/* "" if the object has no such string. */
const char *field_text(const json_t *object, const char *key);

/* 0 if it has no such number. */
uint32_t field_number(const json_t *object, const char *key);
