/* What a kernel starts with: its threads and blocks, its variables and its arguments. */
#include <string.h>

#include "core/findings/tracer.h"

enum {
    WARP = 32,
    SHARED_START_BITS = 7, /* a block's shared memory starts at a multiple of 128 bytes */
};

static bool is_launched(const struct tracer *tracer) {
    const struct findings_options *options = tracer->options;
    const char *entry = options->launch.entry, *symbol = tracer->kernel->name;
    return !entry || strcmp(entry, symbol) == 0 ||
           (options->source_name && !strcmp(entry, options->source_name(tracer->arena, symbol)));
}

static struct known_launch find_shape(const struct tracer *tracer) {
    const struct ptx_function *kernel = tracer->kernel;
    struct findings_launch launch = {};
    if (tracer->is_launched)
        launch = tracer->options->launch;
    const struct ptx_directive *required = ptx_directive(kernel, "reqntid");
    const struct ptx_directive *most = ptx_directive(kernel, "maxntid");
    const uint32_t *block = required ? required->values : launch.block;
    struct known_launch shape = {.block = {WARP, 1, 1}, .block_is_known = block[0]};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t blocks = kernel->grid[axis] ? kernel->grid[axis] : launch.grid[axis];
        shape.grid_is_known[axis] = blocks;
        shape.grid[axis] = MIN(MAX(blocks, 1), INT32_MAX);
        if (shape.block_is_known)
            shape.block[axis] = MIN(MAX(block[axis], 1), UINT16_MAX);
    }
    if (most && !shape.block_is_known) {
        uint32_t threads = 1;
        for (unsigned axis = 0; axis < 3; axis++)
            threads *= MIN(MAX(most->values[axis], 1), WARP);
        shape.block[0] = MIN(threads, WARP);
    }
    return shape;
}

static struct term *coordinate(struct tracer *tracer, unsigned first, unsigned axis) {
    const struct known_launch *shape = &tracer->trace.shape;
    if ((first == THREAD_X ? shape->block : shape->grid)[axis] == 1)
        return term_constant(tracer->arena, 0, 32);
    return term_new(tracer->arena,
                    (struct term){.kind = TERM_COORDINATE, .bits = 32, .constant = first + axis});
}

/* Rows of a whole number of warps do not move a thread's lane. */
static struct term *find_lane(struct tracer *tracer) {
    struct arena *arena = tracer->arena;
    struct term *index = coordinate(tracer, THREAD_X, 0);
    uint32_t stride = 1;
    for (unsigned axis = 1; axis < 3; axis++) {
        stride = stride * tracer->trace.shape.block[axis - 1] % WARP;
        struct term *rows = coordinate(tracer, THREAD_X, axis);
        if (stride)
            index = term_binary(arena, DO_ADD, false, index,
                                term_with_constant(arena, DO_MULTIPLY, false, rows, stride));
    }
    return term_with_constant(arena, DO_AND, false, index, WARP - 1);
}

static unsigned kept_align_bits(const struct ptx_variable *variable) {
    bool takes_room = variable->space == ISA_SPACE_SHARED && !variable->pool;
    return takes_room ? trailing_zeros(variable->bytes) : ALL_BITS;
}

unsigned kernel_common_align_bits(const struct ptx_module *module) {
    unsigned bits = SHARED_START_BITS;
    VEC_EACH (each, &module->variables) {
        if (!(*each)->owner || !(*each)->owner->is_entry)
            bits = MIN(bits, kept_align_bits(*each));
    }
    return bits;
}

static void mark_mentioned(struct tracer *tracer, const struct ptx_operand *operands,
                           size_t count) {
    for (const struct ptx_operand *operand = operands; count--; operand++) {
        if (ptx_has_members(operand))
            mark_mentioned(tracer, operand->members, operand->index);
        else if (operand->kind == PTX_VARIABLE && operand->variable->owner == tracer->kernel &&
                 operand->variable->space == ISA_SPACE_SHARED && !operand->variable->pool)
            tracer->ends[operand->variable->id] = operand->variable->bytes;
    }
}

/* ptxas 13.0 starts shared memory with those of the kernel's own variables that any instruction
 * mentions, in the order of their declarations. */
static void lay_out_shared(struct tracer *tracer) {
    if (tracer->module->target_options.count) /* debugging */
        return;
    VEC_EACH (instruction, &tracer->kernel->instructions)
        mark_mentioned(tracer, instruction->operands, instruction->operand_count);
    uint64_t end = 0;
    VEC_EACH (each, &tracer->kernel->variables) {
        uint64_t align = MAX((*each)->align, 1);
        if (tracer->ends[(*each)->id])
            end = tracer->ends[(*each)->id] = (end + align - 1) / align * align + (*each)->bytes;
    }
}

void kernel_start(struct tracer *tracer) {
    tracer->is_launched = is_launched(tracer);
    tracer->trace.shape = find_shape(tracer);
    tracer->lane = find_lane(tracer);
    lay_out_shared(tracer);
    tracer->shared_align_bits = tracer->common_align_bits;
    VEC_EACH (each, &tracer->kernel->variables)
        tracer->shared_align_bits = MIN(tracer->shared_align_bits, kept_align_bits(*each));
}

/* The first block is the first of its cluster. */
static struct term *zero_in_first_block(struct tracer *tracer) {
    struct arena *arena = tracer->arena;
    struct term *is_first = tracer->yes;
    for (unsigned axis = 0; axis < 3; axis++)
        is_first = term_both(
            arena, is_first,
            term_with_constant(arena, DO_EQUAL, false, coordinate(tracer, BLOCK_X, axis), 0));
    return term_gate(arena, is_first, term_constant(arena, 0, 32));
}

static bool is_named(const char *name, size_t length, const char *wanted) {
    return strncmp(name, wanted, length) == 0 && !wanted[length];
}

/* nullptr if it is unknown. */
struct term *kernel_special(struct tracer *tracer, const struct isa_special *special) {
    const struct known_launch *shape = &tracer->trace.shape;
    const char *name = special->name;
    size_t length = strcspn(name, ".");
    if (is_named(name, length, "%laneid"))
        return tracer->lane;
    if (is_named(name, length, "%cluster_ctarank") || is_named(name, length, "%cluster_ctaid") ||
        is_named(name, length, "%clusterid"))
        return zero_in_first_block(tracer);
    unsigned axis = name[length] ? (unsigned)(name[length + 1] - 'x') : 3;
    if (axis >= 3)
        return nullptr;
    if (is_named(name, length, "%tid"))
        return coordinate(tracer, THREAD_X, axis);
    if (is_named(name, length, "%ctaid"))
        return coordinate(tracer, BLOCK_X, axis);
    if (is_named(name, length, "%ntid") && shape->block_is_known)
        return term_constant(tracer->arena, shape->block[axis], 32);
    if (is_named(name, length, "%nctaid") && shape->grid_is_known[axis])
        return term_constant(tracer->arena, shape->grid[axis], 32);
    return nullptr;
}

/* Pointers are compared by their origins, so each origin is made once. */
static struct term *pointer_to(struct tracer *tracer, struct origin origin, enum form form,
                               int64_t offset) {
    const int64_t key[] = {origin.variable->id, offset, form};
    void **slot = map_slot_bytes(&tracer->pointers, key, sizeof key);
    if (!*slot)
        *slot =
            term_new(tracer->arena,
                     (struct term){.kind = TERM_POINTER,
                                   .bits = ALL_BITS,
                                   .constant = form,
                                   .origin = arena_copy(tracer->arena, &origin, sizeof origin)});
    return *slot;
}

static unsigned align_bits_of(unsigned align) {
    return trailing_zeros(MAX(align, 1));
}

/* Where the order of shared variables is not known, each still starts at a sum of the others'
 * sizes. */
struct term *kernel_variable(struct tracer *tracer, const struct ptx_variable *variable) {
    struct origin origin = {variable, variable->space, align_bits_of(variable->align),
                            .has_start = true, .bytes = variable->bytes};
    uint64_t end = tracer->ends[variable->id];
    if (variable->space == ISA_SPACE_SHARED && !variable->pool)
        origin.align_bits =
            MAX(origin.align_bits, end ? SHARED_START_BITS : tracer->shared_align_bits);
    origin.position = end ? end - variable->bytes : 0;
    if (variable->space == ISA_SPACE_SHARED && !variable->bytes && tracer->is_launched)
        origin.bytes = tracer->options->launch.shared_bytes;
    return pointer_to(tracer, origin, FORM_WINDOW, 0);
}

/* The 64 bits at `offset` in one of the kernel's parameters. */
struct term *kernel_argument(struct tracer *tracer, const struct ptx_variable *param,
                             int64_t offset) {
    struct origin origin = {param, ISA_SPACE_GLOBAL, .bytes = 0};
    if (!param->pointee)
        return pointer_to(tracer, origin, FORM_ARGUMENT, offset);
    origin.align_bits = align_bits_of(param->pointee->align);
    origin.has_start = tracer->options->input == FINDINGS_LOWERED;
    origin.bytes = param->pointee->bytes;
    return pointer_to(tracer, origin, FORM_GENERIC, offset);
}
