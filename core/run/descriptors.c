/* What a tensor map, a texture and a surface ask of their buffer (cuda.h: cuTensorMapEncodeTiled,
 * cuArray3DCreate and cuTexObjectCreate). */
#include "core/run/rules.h"

enum { TENSORMAP_GRAIN = 16, MOST_BOX_EXTENT = 256, CUBE_FACES = 6, MOST_LAYERS = 2048 };

#define REFUSE(...) diag_error(diags, DIAG_BAD_REQUEST, place_of(path), __VA_ARGS__)

static void check_box(const struct launch_buffer *buffer, const struct path *path,
                      struct diags *diags) {
    const struct tensormap *map = &buffer->tensormap;
    for (uint32_t i = 0; i < buffer->rank; i++)
        if (map->box[i] > MOST_BOX_EXTENT)
            REFUSE("an extent of the box can be at most %d, not %u", MOST_BOX_EXTENT, map->box[i]);
    uint64_t row = (uint64_t)map->box[buffer->rank - 1] * dtype_bytes(buffer->type);
    if (row % TENSORMAP_GRAIN)
        REFUSE("the box's last extent must make a multiple of %d bytes, not %llu", TENSORMAP_GRAIN,
               (unsigned long long)row);
    if (map->swizzle && row > map->swizzle)
        REFUSE("the box's last extent makes %llu bytes, which is more than the swizzle's %u",
               (unsigned long long)row, map->swizzle);
}

void tensormap_check(const struct launch_buffer *buffer, const struct path *path,
                     struct diags *diags) {
    if (buffer->type == DTYPE_UINT128)
        REFUSE("a tensormap's elements have at most 8 bytes");
    if (!buffer->bytes)
        REFUSE("a tensormap's buffer cannot be empty");
    uint64_t row = buffer->shape[buffer->rank - 1] * dtype_bytes(buffer->type);
    if (buffer->rank > 1 && row % TENSORMAP_GRAIN)
        REFUSE("a tensormap's rows must be a multiple of %d bytes, and these have %llu",
               TENSORMAP_GRAIN, (unsigned long long)row);
    if (buffer->tensormap.fills_nan && !dtype_is_float(buffer->type))
        REFUSE("\"oob_fill\": \"nan\" needs a float dtype, not %s", dtype_name(buffer->type));
    check_box(buffer, path_key(diags->arena, path, "box"), diags);
}

static void check_sampling(const struct launch_buffer *buffer, const struct path *path,
                           struct diags *diags) {
    const struct image *image = &buffer->image;
    enum dtype type = buffer->type;
    if (dtype_bytes(type) > sizeof(float) || type == DTYPE_BOOL || type == DTYPE_BFLOAT16)
        REFUSE("a texture or a surface holds float16, float32 or integers of up to 32 bits, not %s",
               dtype_name(type));
    if (image->linear && !dtype_is_float(type))
        REFUSE("a linear filter needs a float dtype, not %s", dtype_name(type));
    if (image->address != IMAGE_CLAMP && !image->normalized)
        REFUSE("an `address` other than \"clamp\" needs \"normalized\": true");
}

/* The buffer's extents in texels, innermost first; returns how many there are, or 0. Channels are
 * a last dimension of their own, or else divide the last one. */
static uint32_t texel_extents(const struct launch_buffer *buffer, uint64_t extents[LIMIT_RANK]) {
    uint32_t channels = buffer->image.channels;
    uint32_t rank = buffer->rank;
    if (!rank || buffer->shape[rank - 1] % channels)
        return 0;
    bool apart = channels > 1 && rank > 1 && buffer->shape[rank - 1] == channels;
    rank -= apart;
    for (uint32_t i = 0; i < rank; i++)
        extents[i] = buffer->shape[rank - 1 - i];
    extents[0] /= apart ? 1 : channels;
    return rank;
}

/* Makes `extents` width, height and depth. Returns nullptr, or the shape that is needed instead. */
static const char *arrange(const struct image *image, uint32_t rank, uint64_t extents[LIMIT_RANK]) {
    if (image->cubemap && image->layered) {
        bool fits = rank == 4 ? extents[2] == CUBE_FACES : rank == 3 && !(extents[2] % CUBE_FACES);
        extents[2] *= rank == 4 ? extents[3] : 1;
        return fits && extents[0] == extents[1] ? nullptr : "[layers, 6, side, side]";
    }
    if (image->cubemap)
        return rank == 3 && extents[2] == CUBE_FACES && extents[0] == extents[1]
                   ? nullptr
                   : "[6, side, side]";
    if (image->layered && rank == 2) {
        extents[2] = extents[1];
        extents[1] = 0;
    }
    if (image->layered)
        return rank == 2 || rank == 3 ? nullptr : "[layers, width] or [layers, height, width]";
    return rank >= 1 && rank <= 3 ? nullptr : "[width], [height, width] or [depth, height, width]";
}

/* CUDA C++ Programming Guide, "Technical Specifications". */
static void check_extents(const struct launch_buffer *buffer, const uint64_t extents[LIMIT_RANK],
                          const struct path *path, struct diags *diags) {
    static const char *const names[] = {"width", "height", "depth"};
    static const uint32_t flat[] = {131072, 65536, 0};
    static const uint32_t narrow[] = {32768, 32768, MOST_LAYERS};
    static const uint32_t solid[] = {16384, 16384, 16384};
    const struct image *image = &buffer->image;
    bool is_line_surface = buffer->passing == PASS_SURFACE && !extents[1];
    const uint32_t *most = image->layered || image->cubemap || is_line_surface ? narrow
                           : extents[2]                                        ? solid
                                                                               : flat;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (extents[i] > most[i])
            REFUSE("its %s can be at most %u, not %llu", names[i], most[i],
                   (unsigned long long)extents[i]);
}

void image_lay_out(struct launch_buffer *buffer, const struct path *path, struct diags *diags) {
    struct image *image = &buffer->image;
    check_sampling(buffer, path, diags);
    uint64_t extents[LIMIT_RANK] = {};
    const char *needed = arrange(image, texel_extents(buffer, extents), extents);
    if (needed)
        REFUSE("the buffer's shape must be %s%s", needed,
               image->channels > 1 ? ", with the channels after it" : "");
    else if (!buffer->bytes)
        REFUSE("the buffer of a texture or a surface cannot be empty");
    else
        check_extents(buffer, extents, path, diags);
    image->width = (uint32_t)extents[0];
    image->height = (uint32_t)extents[1];
    image->depth = (uint32_t)extents[2];
}
