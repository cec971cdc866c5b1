/* Textures and surfaces (CUDA C++ Programming Guide, "Texture Fetching" and "Surface Memory"). */
#include "core/sim/machine.h"

constexpr int AXES = 3;
constexpr int CHANNELS = 4;
constexpr int WEIGHT_STEPS = 256;

/* The image that a lane names, and the slots of its coordinates. */
struct view {
    const struct launch_buffer *buffer;
    unsigned char *contents;
    int64_t extents[AXES];
    size_t coordinates;
    size_t layer; /* if it has layers, which are its last axis */
    size_t texel_bytes;
};

/* An image has 0 for an axis that it lacks. */
static int64_t extent_of(uint32_t texels) {
    return texels ? texels : 1;
}

static struct view view_of(struct machine *machine, const struct operation *op, unsigned lane,
                           size_t slot, enum passing passing) {
    const struct form *form = op->form;
    const char *kind = passing == PASS_TEXTURE ? "texture" : "surface";
    uint64_t index = op_row(machine, op, slot)[lane] - IMAGE_MARK;
    struct fault fault = {DIAG_FAULT, op, .lane = lane};
    if (index >= machine->launch->buffers.count ||
        machine->launch->buffers.items[index].passing != passing) {
        fault.help = arena_printf(machine->arena, "give the argument a `%s`", kind);
        fault_raise(machine, fault, "uses a handle that is no %s", kind);
    }
    const struct launch_buffer *buffer = &machine->launch->buffers.items[index];
    const struct image *image = &buffer->image;
    if (image->cubemap)
        fault_raise(machine, (struct fault){DIAG_SIM_UNSUPPORTED, op, lane, UNSUPPORTED_HELP},
                    "uses a cubemap, which the simulator does not have");
    unsigned rank = 1U + (image->height != 0) + (image->depth && !image->layered);
    if (rank != form->rank || image->layered != form->is_layered)
        fault_raise(machine, fault, "uses `%s` on %s, which is a %s%uD %s",
                    op->instruction->opcode->text, buffer->label, image->layered ? "layered " : "",
                    rank, kind);
    return (struct view){
        buffer,
        machine->memory.contents[index],
        {extent_of(image->width), extent_of(image->height), extent_of(image->depth)},
        slot + 1 + form->is_layered,
        slot + 1,
        (size_t)image->channels * dtype_bytes(buffer->type)};
}

static int64_t clamp(int64_t index, int64_t extent) {
    return index < 0 ? 0 : index < extent ? index : extent - 1;
}

static unsigned char *row_at(const struct view *view, const int64_t at[static AXES]) {
    return view->contents +
           (size_t)((at[2] * view->extents[1] + at[1]) * view->extents[0]) * view->texel_bytes;
}

/* -1 is the border. */
static int64_t address_texel(enum image_address mode, int64_t index, int64_t extent) {
    if (index == clamp(index, extent))
        return index;
    int64_t folded = index - (int64_t)wide_floordiv(index, 2 * extent) * 2 * extent;
    switch (mode) {
    case IMAGE_CLAMP: return clamp(index, extent);
    case IMAGE_WRAP: return folded < extent ? folded : folded - extent;
    case IMAGE_MIRROR: return folded < extent ? folded : 2 * extent - 1 - folded;
    case IMAGE_BORDER: break;
    }
    return -1;
}

/* The two texels on an axis that a coordinate lies between, and the weight of the second. */
struct span {
    int64_t texels[2];
    double weight;
};

static struct span span_of(const struct image *image, const struct type *type, uint64_t bits,
                           int64_t extent) {
    if (!type->real.exponent)
        return (struct span){.texels[0] = address_texel(IMAGE_BORDER, (int32_t)bits, extent)};
    double place =
        isnan(single_of(bits)) ? 0 : single_of(bits) * (image->normalized ? (double)extent : 1);
    place = fmax(-0x1p52, fmin(place, 0x1p52));
    if (image->linear)
        place = floor((place - 0.5) * WEIGHT_STEPS + 0.5) / WEIGHT_STEPS;
    int64_t first = (int64_t)floor(place);
    return (struct span){{address_texel(image->address, first, extent),
                          address_texel(image->address, first + 1, extent)},
                         place - (double)first};
}

/* A float is a float32's bits, whatever its own width. */
static uint64_t read_channel(const struct view *view, const int64_t at[static AXES],
                             unsigned channel) {
    if (at[0] < 0 || at[1] < 0 || at[2] < 0)
        return 0;
    struct value value = element_read(
        view->buffer->type, row_at(view, at) + (size_t)at[0] * view->texel_bytes, channel);
    return value.type == DTYPE_FLOAT16
               ? single_result((float)real_widen(REAL_HALF, (uint64_t)value.bits))
               : (uint64_t)value.bits;
}

static uint64_t sample(const struct view *view, const struct span spans[static AXES],
                       unsigned channel) {
    if (channel >= view->buffer->image.channels)
        return 0;
    if (!view->buffer->image.linear)
        return read_channel(
            view, (int64_t[]){spans[0].texels[0], spans[1].texels[0], spans[2].texels[0]}, channel);
    double sum = 0;
    for (unsigned corner = 0; corner < 1 << AXES; corner++) {
        int64_t at[AXES];
        double weight = 1;
        for (unsigned axis = 0; axis < AXES; axis++) {
            at[axis] = spans[axis].texels[corner >> axis & 1];
            weight *= corner >> axis & 1 ? spans[axis].weight : 1 - spans[axis].weight;
        }
        sum += weight > 0 ? weight * single_of(read_channel(view, at, channel)) : 0;
    }
    return single_result((float)sum);
}

/* An image has one level, so `.level` changes nothing. */
static void run_fetch(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    if (op->instruction->operand_count > 2U + HAS(form, level))
        fault_raise(
            machine, (struct fault){DIAG_SIM_UNSUPPORTED, op, FIRST_LANE(mask), UNSUPPORTED_HELP},
            "gives `tex` an offset or a depth to compare, which the simulator does not have");
    LANE_EACH (lane, mask) {
        struct view view = view_of(machine, op, lane, op->first_count, PASS_TEXTURE);
        struct span spans[AXES] = {};
        for (unsigned axis = 0; axis < form->rank; axis++)
            spans[axis] =
                span_of(&view.buffer->image, &form->source,
                        op_row(machine, op, view.coordinates + axis)[lane], view.extents[axis]);
        if (form->is_layered)
            spans[2].texels[0] =
                clamp((uint32_t)op_row(machine, op, view.layer)[lane], view.extents[2]);
        /* After the channels comes whether the texel is resident. */
        for (unsigned i = 0; i < op->first_count; i++)
            op_row(machine, op, i)[lane] = i < CHANNELS ? sample(&view, spans, i) : true;
    }
}

/* The first coordinate counts bytes. nullptr for an access that `.zero` drops. */
static unsigned char *surface_bytes(struct machine *machine, const struct operation *op,
                                    unsigned lane, size_t slot) {
    const struct form *form = op->form;
    struct view view = view_of(machine, op, lane, slot, PASS_SURFACE);
    int64_t size = form->count * form->type.bits / 8;
    int64_t at[AXES] = {};
    for (unsigned axis = 0; axis < form->rank; axis++)
        at[axis] = (int32_t)op_row(machine, op, view.coordinates + axis)[lane];
    if (form->is_layered)
        at[2] = (uint32_t)op_row(machine, op, view.layer)[lane];
    if (at[0] % size)
        fault_raise(machine,
                    (struct fault){DIAG_MISALIGNED, op, lane, "a surface's x counts bytes"},
                    "reaches byte %lld of a row of %s, which is not a multiple of %lld",
                    (long long)at[0], view.buffer->label, (long long)size);
    int64_t across = view.extents[0] * (int64_t)view.texel_bytes / size;
    int64_t within[AXES] = {clamp(at[0] / size, across) * size, clamp(at[1], view.extents[1]),
                            clamp(at[2], view.extents[2])};
    if (across && (HAS(form, clamp) || memcmp(at, within, sizeof at) == 0))
        return row_at(&view, within) + within[0];
    if (!HAS(form, zero))
        fault_raise(machine, (struct fault){DIAG_OUT_OF_BOUNDS, op, .lane = lane},
                    "reaches (%lld, %lld, %lld), which is outside the surface of %s",
                    (long long)at[0], (long long)at[1], (long long)at[2], view.buffer->label);
    return nullptr;
}

static void run_load(struct machine *machine, const struct operation *op, lanes mask) {
    unsigned size = op->form->type.bits / 8;
    LANE_EACH (lane, mask) {
        const unsigned char *bytes = surface_bytes(machine, op, lane, op->first_count);
        for (unsigned i = 0; i < op->form->count; i++)
            op_row(machine, op, i)[lane] = bytes ? bytes_read(bytes + i * size, size) : 0;
    }
}

static void run_store(struct machine *machine, const struct operation *op, lanes mask) {
    unsigned size = op->form->type.bits / 8;
    LANE_EACH (lane, mask) {
        unsigned char *bytes = surface_bytes(machine, op, lane, 0);
        for (unsigned i = 0; bytes && i < op->form->count; i++)
            bytes_write(bytes + i * size, op_row(machine, op, op->first_count + i)[lane], size);
    }
}

#define GEOMETRIES "1d 2d 3d a1d a2d "
#define SURFACE GEOMETRIES "v2 v4 b8 b16 b32 b64 trap clamp zero ca cg cs cv wb wt"

const struct family sim_image_families[] = {
    {"tex.v4", GEOMETRIES "base level u32 s32 f32", .run = run_fetch},
    {"suld.b", SURFACE, .run = run_load},
    {"sust.b", SURFACE, .run = run_store},
    {0},
};
