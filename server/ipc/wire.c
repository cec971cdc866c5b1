/* Fields in the machine's own byte order, since both ends are the same program. */
#include "server/ipc/wire.h"

#include <string.h>

constexpr int LONGEST_MS = 1000000000;

struct wire {
    struct arena *arena;
    const char *in; /* set when reading */
    char *out;      /* set when writing; with neither, the message is being measured */
    size_t size;    /* of `in` */
    size_t at;
    bool failed;
};

/* A codec that writes stores back only what a field already held. */
static size_t run_writer(wire_codec *codec, const void *message, char *out) {
    struct wire wire = {};
    wire.out = out;
    codec(&wire, (void *)message);
    return wire.at;
}

struct blob *wire_encode(wire_codec *codec, const void *message) {
    struct blob *blob = blob_new(run_writer(codec, message, nullptr));
    if (blob)
        run_writer(codec, message, blob->bytes);
    return blob;
}

struct slice wire_encode_in(struct arena *arena, wire_codec *codec, const void *message) {
    char *bytes = arena_alloc(arena, run_writer(codec, message, nullptr), 1);
    return (struct slice){bytes, run_writer(codec, message, bytes)};
}

bool wire_decode(struct arena *arena, wire_codec *codec, struct slice bytes, void *message) {
    struct wire wire = {.arena = arena, .in = bytes.size ? bytes.bytes : "", .size = bytes.size};
    codec(&wire, message);
    return !wire.failed && wire.at == wire.size;
}

/* The next `size` bytes of the message being read, or nullptr. */
static const char *take(struct wire *wire, size_t size) {
    wire->failed |= size > wire->size - wire->at;
    if (wire->failed)
        return nullptr;
    wire->at += size;
    return wire->in + wire->at - size;
}

static void put(struct wire *wire, const void *bytes, size_t size) {
    if (wire->out && size)
        memcpy(wire->out + wire->at, bytes, size);
    wire->at += size;
}

void wire_bytes(struct wire *wire, void *bytes, size_t size) {
    if (!wire->in) {
        put(wire, bytes, size);
        return;
    }
    const char *taken = take(wire, size);
    if (taken)
        memcpy(bytes, taken, size);
    else
        memset(bytes, 0, size);
}

void wire_number(struct wire *wire, uint32_t *number) {
    wire_bytes(wire, number, sizeof *number);
}

uint32_t wire_below(struct wire *wire, uint32_t number, uint32_t end) {
    wire_number(wire, &number);
    wire->failed |= number >= end;
    return number < end ? number : 0;
}

void wire_flag(struct wire *wire, bool *flag) {
    *flag = wire_below(wire, !wire->in && *flag, 2);
}

void wire_ms(struct wire *wire, double *ms) {
    wire_bytes(wire, ms, sizeof *ms);
    wire->failed |= !(*ms >= 0 && *ms <= LONGEST_MS);
}

void wire_slice(struct wire *wire, struct slice *slice) {
    uint32_t size = (uint32_t)slice->size;
    wire_number(wire, &size);
    if (!wire->in) {
        put(wire, slice->bytes, size);
        return;
    }
    const char *taken = take(wire, size);
    *slice = (struct slice){taken, taken ? size : 0};
}

void wire_optional_text(struct wire *wire, const char **text) {
    struct slice slice = {};
    if (!wire->in && *text)
        slice = (struct slice){*text, strlen(*text) + 1};
    wire_slice(wire, &slice);
    if (!wire->in)
        return;
    const char *bytes = slice.bytes;
    wire->failed |= slice.size && strnlen(bytes, slice.size) != slice.size - 1;
    *text = slice.size && !wire->failed ? bytes : nullptr;
}

void wire_text(struct wire *wire, const char **text) {
    wire_optional_text(wire, text);
    wire->failed |= !*text;
}

void *wire_items(struct wire *wire, void *items, size_t *count, size_t item_size) {
    uint32_t number = (uint32_t)*count;
    wire_number(wire, &number);
    if (!wire->in)
        return items;
    /* Each item takes at least one number, so a false count can't ask for much memory. */
    wire->failed |= number > (wire->size - wire->at) / sizeof number;
    *count = wire->failed ? 0 : number;
    return arena_alloc(wire->arena, *count, item_size);
}
