/* Elements of buffers, and their first contents. GPUs are little-endian, as are the hosts that
 * NVRTC runs on. */
#include <string.h>

#include "core/number/real.h"
#include "core/run/launch.h"

struct value element_read(enum dtype type, const void *contents, uint64_t index) {
    struct value value = {.type = type};
    memcpy(&value.bits, (const char *)contents + index * dtype_bytes(type), dtype_bytes(type));
    value.bits = type == DTYPE_BOOL ? value.bits != 0 : dtype_wrap(type, value.bits);
    return value;
}

void element_write(struct value value, void *contents, uint64_t index) {
    unsigned size = dtype_bytes(value.type);
    memcpy((char *)contents + index * size, &value.bits, size);
}

/* The generator's output number `index`, counted from 0. */
static uint64_t splitmix64(uint64_t seed, uint64_t index) {
    uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

static void fill_floats(const struct launch_buffer *buffer, void *contents) {
    for (uint64_t i = 0, count = launch_elements(buffer); i < count; i++) {
        double real = buffer->fill.kind == FILL_IOTA
                          ? (double)i
                          : (double)(splitmix64(buffer->fill.seed, i) >> 40) * 0x1p-23 - 1;
        if (buffer->type == DTYPE_FLOAT32)
            ((float *)contents)[i] = (float)real;
        else if (buffer->type == DTYPE_FLOAT64)
            ((double *)contents)[i] = real;
        else if (buffer->type == DTYPE_FLOAT16)
            ((uint16_t *)contents)[i] = (uint16_t)real_encode(REAL_HALF, real);
        else
            ((uint16_t *)contents)[i] = (uint16_t)real_encode(REAL_BRAIN, real);
    }
}

static void fill_integers(const struct launch_buffer *buffer, void *contents) {
    bool counts = buffer->fill.kind == FILL_IOTA;
    unsigned size = dtype_bytes(buffer->type);
    for (uint64_t i = 0, count = launch_elements(buffer); i < count; i++) {
        uwide number = counts ? i : splitmix64(buffer->fill.seed, i);
        if (buffer->type == DTYPE_BOOL)
            number = counts ? number != 0 : number & 1;
        if (size == sizeof(uint32_t))
            ((uint32_t *)contents)[i] = (uint32_t)number;
        else if (size == sizeof(uint8_t))
            ((uint8_t *)contents)[i] = (uint8_t)number;
        else
            memcpy((char *)contents + i * size, &number, size);
    }
}

static void fill_value(const struct launch_buffer *buffer, char *contents) {
    if (!buffer->fill.bytes) {
        memset(contents, 0, buffer->bytes);
        return;
    }
    uint64_t done = dtype_bytes(buffer->type);
    memcpy(contents, buffer->fill.bytes, done);
    for (; done < buffer->bytes; done *= 2)
        memcpy(contents + done, contents, (size_t)wide_min(done, buffer->bytes - done));
}

void launch_fill(const struct launch_buffer *buffer, void *contents) {
    if (!buffer->bytes)
        return;
    switch (buffer->fill.kind) {
    case FILL_VALUE: fill_value(buffer, contents); break;
    case FILL_BYTES: memcpy(contents, buffer->fill.bytes, buffer->bytes); break;
    case FILL_IOTA:
    case FILL_RANDOM:
        (dtype_is_float(buffer->type) ? fill_floats : fill_integers)(buffer, contents);
        break;
    }
}
