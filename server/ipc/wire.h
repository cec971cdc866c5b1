/* The encoding of messages between ptxd's processes.
 *
 * A message type has one function, its codec, that names its fields in order. The same function
 * measures, writes and reads, so the two directions can't disagree. Reading trusts nothing: a fault
 * sticks, and texts and slices point into the message instead of being copied. */
#pragma once

#include <stdint.h>

#include "core/base/vec.h"
#include "server/ipc/blob.h"

struct wire;
typedef void wire_codec(struct wire *wire, void *message);

/* nullptr if there is no memory. */
struct blob *wire_encode(wire_codec *codec, const void *message);
struct slice wire_encode_in(struct arena *arena, wire_codec *codec, const void *message);

/* False if `bytes` are not exactly one such message. `arena` may be nullptr if it has no WIRE_VEC.
 */
bool wire_decode(struct arena *arena, wire_codec *codec, struct slice bytes, void *message);

/* For codecs. */
void wire_bytes(struct wire *wire, void *bytes, size_t size);
void wire_flag(struct wire *wire, bool *flag);
void wire_number(struct wire *wire, uint32_t *number);
void wire_ms(struct wire *wire, double *ms);
void wire_slice(struct wire *wire, struct slice *slice);
void wire_text(struct wire *wire, const char **text);
void wire_optional_text(struct wire *wire, const char **text);

/* An enum, a count or an index, which must be less than `end`. */
#define WIRE_BELOW(wire, field, end) \
    ((field) = (typeof(field))wire_below(wire, (uint32_t)(field), end))
uint32_t wire_below(struct wire *wire, uint32_t number, uint32_t end);

/* A VEC's count. The codec goes on to name each item. */
#define WIRE_VEC(wire, vec) \
    ((vec)->items = wire_items(wire, (vec)->items, &(vec)->count, sizeof(typeof(*(vec)->items))))
void *wire_items(struct wire *wire, void *items, size_t *count, size_t item_size);
