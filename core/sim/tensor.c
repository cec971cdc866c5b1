#include "core/sim/tensor.h"

enum { CHUNK_BYTES = 16, LINE_BYTES = 128 };

static const struct launch_buffer *
mapped_buffer(struct machine *machine, const struct operation *op, unsigned lane, size_t slot) {
    const struct launch *launch = machine->launch;
    struct map_handle handle;
    memcpy(&handle,
           memory_at(machine, op, lane, memory_address(machine, op, slot, lane),
                     (struct demand){ISA_SPACE_GENERIC, INTENT_READ, TENSORMAP_BYTES, 1}),
           sizeof handle);
    if (handle.mark != MAP_MARK || handle.buffer >= launch->buffers.count ||
        launch->buffers.items[handle.buffer].passing != PASS_TENSORMAP)
        fault_raise(machine,
                    (struct fault){DIAG_FAULT, op, lane, "give the argument a `tensormap`"},
                    "copies through bytes that are no tensor map");
    return &launch->buffers.items[handle.buffer];
}

struct tile tile_of(struct machine *machine, const struct operation *op, unsigned lane,
                    size_t slot) {
    const struct launch_buffer *buffer = mapped_buffer(machine, op, lane, slot);
    const struct tensormap *map = &buffer->tensormap;
    struct fault fault = {DIAG_FAULT, op, .lane = lane};
    if (op->form->rank != buffer->rank)
        fault_raise(machine, fault, "gives %u coordinates, but the tensor map of %s has %u",
                    op->form->rank, buffer->label, buffer->rank);
    unsigned size = dtype_bytes(buffer->type);
    struct tile tile = {
        buffer, .contents = machine->memory.contents[buffer - machine->launch->buffers.items]};
    uint64_t bytes = size;
    for (uint32_t i = 0; i < buffer->rank; i++) {
        tile.origin[i] = (int32_t)op_row(machine, op, slot + buffer->rank - i)[lane];
        bytes *= map->box[i];
    }
    tile.bytes = (uint32_t)wide_min(bytes, UINT32_MAX);
    fault.code = DIAG_MISALIGNED;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a tensor map has rank 1 to 5 */
    if (tile.origin[buffer->rank - 1] * size % CHUNK_BYTES)
        fault_raise(machine, fault,
                    "copies a box whose first coordinate, %lld, is not at a multiple of %d bytes",
                    (long long)tile.origin[buffer->rank - 1], CHUNK_BYTES);
    fault = (struct fault){DIAG_SIM_UNSUPPORTED, op, lane, UNSUPPORTED_HELP};
    if (map->swizzle && map->box[buffer->rank - 1] * size != map->swizzle)
        fault_raise(machine, fault,
                    "copies a box that is narrower than its swizzle, which the simulator does not "
                    "have");
    return tile;
}

/* The row of the tensor that is row `index` of the box, or nullptr if that is outside it. */
static unsigned char *tensor_row(const struct tile *tile, uint32_t index) {
    const struct launch_buffer *buffer = tile->buffer;
    uint64_t offset = 0;
    uint64_t stride = buffer->shape[buffer->rank - 1] * dtype_bytes(buffer->type);
    for (uint32_t i = buffer->rank - 1; i-- > 0;) {
        uint64_t at = (uint64_t)(tile->origin[i] + index % buffer->tensormap.box[i]);
        if (at >= buffer->shape[i])
            return nullptr;
        offset += at * stride;
        stride *= buffer->shape[i];
        index /= buffer->tensormap.box[i];
    }
    return tile->contents + offset;
}

/* A box's rows start at a whole chunk of the tensor's, so only a chunk's end can be outside. */
void tile_copy(const struct tile *tile, unsigned char *image, uint64_t address, bool into_image) {
    const struct launch_buffer *buffer = tile->buffer;
    const struct tensormap *map = &buffer->tensormap;
    unsigned size = dtype_bytes(buffer->type);
    uint32_t last = buffer->rank - 1;
    unsigned char filler[CHUNK_BYTES] = {};
    for (unsigned i = 0; map->fills_nan && i < CHUNK_BYTES / size; i++)
        element_write(value_from_real(buffer->type, NAN), filler, i);
    uint64_t swizzled_bits = map->swizzle ? map->swizzle - 1 : 0;
    uint64_t row_bytes = buffer->shape[last] * size;
    for (uint32_t index = 0, offset = 0; offset < tile->bytes; index++) {
        unsigned char *line = tensor_row(tile, index);
        for (uint32_t i = 0; i < map->box[last] * size; i += CHUNK_BYTES, offset += CHUNK_BYTES) {
            uint64_t at = (uint64_t)(tile->origin[last] * size + i);
            size_t inside =
                line && at < row_bytes ? (size_t)wide_min(row_bytes - at, CHUNK_BYTES) : 0;
            unsigned char *own =
                image + (offset ^ ((address + offset) / LINE_BYTES * CHUNK_BYTES & swizzled_bits));
            if (into_image)
                memcpy(own, filler, CHUNK_BYTES);
            if (inside)
                bytes_copy(into_image ? own : line + at, into_image ? line + at : own, inside);
        }
    }
}
