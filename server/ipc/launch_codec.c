/* A launch on its way from a planner to a runner. The runner holds the GPU and serves everyone, so
 * reading makes sure of each size and offset that it goes on to use. */
#include <string.h>

#include "server/ipc/gpu_messages.h"

/* A field of numbers alone, of which any value will do. */
#define WIRE_PLAIN(wire, field) wire_bytes(wire, &(field), sizeof(field))

/* nullptr, or `size` bytes. */
static void optional_bytes_codec(struct wire *wire, const void **bytes, size_t size) {
    struct slice slice = {*bytes, *bytes ? size : 0};
    wire_slice(wire, &slice);
    *bytes = slice.size && slice.size == size ? slice.bytes : nullptr;
}

static void image_codec(struct wire *wire, struct image *image) {
    wire_number(wire, &image->width);
    wire_number(wire, &image->height);
    wire_number(wire, &image->depth);
    wire_number(wire, &image->channels);
    wire_flag(wire, &image->layered);
    wire_flag(wire, &image->cubemap);
    wire_flag(wire, &image->linear);
    wire_flag(wire, &image->normalized);
    WIRE_BELOW(wire, image->address, IMAGE_BORDER + 1);
}

static void buffer_codec(struct wire *wire, struct launch_buffer *buffer) {
    wire_text(wire, &buffer->label);
    WIRE_BELOW(wire, buffer->type, DTYPE_TEXTURE);
    WIRE_BELOW(wire, buffer->rank, LIMIT_RANK + 1);
    wire_bytes(wire, buffer->shape, buffer->rank * sizeof buffer->shape[0]);
    WIRE_PLAIN(wire, buffer->bytes);
    wire_number(wire, &buffer->align);
    WIRE_BELOW(wire, buffer->fill.kind, FILL_RANDOM + 1);
    optional_bytes_codec(wire, &buffer->fill.bytes,
                         buffer->fill.kind == FILL_BYTES ? buffer->bytes
                                                         : dtype_bytes(buffer->type));
    WIRE_PLAIN(wire, buffer->fill.seed);
    WIRE_BELOW(wire, buffer->passing, PASS_SURFACE + 1);
    wire_number(wire, &buffer->param_offset);
    WIRE_PLAIN(wire, buffer->tensormap.box);
    wire_number(wire, &buffer->tensormap.swizzle);
    wire_flag(wire, &buffer->tensormap.fills_nan);
    image_codec(wire, &buffer->image);
    wire_flag(wire, &buffer->expect.is_uniform);
    optional_bytes_codec(wire, &buffer->expect.bytes,
                         buffer->expect.is_uniform ? dtype_bytes(buffer->type) : buffer->bytes);
    WIRE_PLAIN(wire, buffer->expect.rtol);
    WIRE_PLAIN(wire, buffer->expect.atol);
    WIRE_BELOW(wire, buffer->returning, RETURN_BASE64 + 1);
}

struct placed_launch {
    struct launch launch;
    string_vec pointers; /* each buffer's path */
};

static void placed_launch_codec(struct wire *wire, void *message) {
    struct placed_launch *placed = message;
    struct launch *launch = &placed->launch;
    wire_text(wire, &launch->symbol);
    WIRE_PLAIN(wire, launch->grid);
    WIRE_PLAIN(wire, launch->block);
    WIRE_PLAIN(wire, launch->cluster);
    wire_number(wire, &launch->shared_bytes);
    WIRE_VEC(wire, &launch->params);
    VEC_EACH (param, &launch->params)
        WIRE_PLAIN(wire, *param);
    struct slice params = {launch->param_bytes, launch->param_size};
    wire_slice(wire, &params);
    launch->param_bytes = params.bytes;
    launch->param_size = (uint32_t)params.size;
    WIRE_VEC(wire, &launch->args);
    VEC_EACH (arg, &launch->args) {
        WIRE_BELOW(wire, arg->kind, ARG_STRUCT + 1);
        wire_number(wire, &arg->field_count);
    }
    WIRE_VEC(wire, &launch->buffers);
    VEC_EACH (buffer, &launch->buffers)
        buffer_codec(wire, buffer);
    WIRE_VEC(wire, &placed->pointers);
    VEC_EACH (pointer, &placed->pointers)
        wire_text(wire, pointer);
    wire_number(wire, &launch->timeout_ms);
    wire_number(wire, &launch->repeat);
    wire_flag(wire, &launch->reset);
    wire_flag(wire, &launch->flush);
}

struct slice launch_encode(struct arena *arena, const struct launch *launch) {
    struct placed_launch placed = {.launch = *launch};
    VEC_EACH (buffer, &launch->buffers)
        VEC_PUSH(arena, &placed.pointers, path_pointer(arena, buffer->path));
    return wire_encode_in(arena, placed_launch_codec, &placed);
}

/* No key on the way to a buffer has an escape in it. */
static const struct path *path_from(struct arena *arena, const char *pointer) {
    const struct path *path = nullptr;
    while (*pointer++ == '/') {
        size_t length = strcspn(pointer, "/");
        path = path_key(arena, path, arena_strndup(arena, pointer, length));
        pointer += length;
    }
    return path;
}

/* Whether `count` extents of the buffer's elements make up exactly its bytes. */
static bool is_filled_by(const struct launch_buffer *buffer, const uint64_t *extents,
                         size_t count) {
    const wide too_many = ((wide)LIMIT_RUN_BUFFERS_MIB << 20) + 1;
    wide bytes = dtype_bytes(buffer->type);
    for (size_t i = 0; i < count; i++)
        bytes = wide_min(bytes * extents[i], too_many);
    return bytes == buffer->bytes && bytes < too_many;
}

static bool is_sound_buffer(const struct launch *launch, const struct launch_buffer *buffer) {
    const struct image *image = &buffer->image;
    const uint64_t texels[] = {image->width, image->height ? image->height : 1,
                               image->depth ? image->depth : 1, image->channels};
    bool is_image = buffer->passing == PASS_TEXTURE || buffer->passing == PASS_SURFACE;
    uint64_t passed_bytes = buffer->passing == PASS_TENSORMAP ? TENSORMAP_BYTES : sizeof(uint64_t);
    return dtype_is_number(buffer->type) && is_filled_by(buffer, buffer->shape, buffer->rank) &&
           (!is_image || is_filled_by(buffer, texels, COUNT_OF(texels))) &&
           (buffer->fill.kind != FILL_BYTES || buffer->fill.bytes || !buffer->bytes) &&
           buffer->param_offset + passed_bytes <= launch->param_size;
}

/* There is one for each parameter and each field of a struct, and a buffer for each that is one. */
static bool are_sound_args(const struct launch *launch) {
    uint64_t awaited = launch->params.count;
    size_t buffers = 0;
    VEC_EACH (arg, &launch->args) {
        if (!awaited--)
            return false;
        awaited += arg->kind == ARG_STRUCT ? arg->field_count : 0;
        buffers += arg->kind == ARG_BUFFER;
    }
    return !awaited && buffers == launch->buffers.count;
}

static bool is_sound(const struct launch *launch) {
    bool sound = are_sound_args(launch);
    VEC_EACH (param, &launch->params)
        sound &= (uint64_t)param->offset + param->size <= launch->param_size;
    VEC_EACH (buffer, &launch->buffers)
        sound &= is_sound_buffer(launch, buffer);
    return sound;
}

struct launch *launch_decode(struct arena *arena, struct slice bytes) {
    struct placed_launch *placed = ARENA_NEW(arena, struct placed_launch);
    if (!wire_decode(arena, placed_launch_codec, bytes, placed) ||
        placed->pointers.count != placed->launch.buffers.count || !is_sound(&placed->launch))
        return nullptr;
    for (size_t i = 0; i < placed->pointers.count; i++)
        placed->launch.buffers.items[i].path = path_from(arena, placed->pointers.items[i]);
    return &placed->launch;
}
