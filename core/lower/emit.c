/* Registers, labels and instructions. The passes have shared what the tree can name; this shares
 * what only PTX has, such as an index scaled to bytes. */
#include <assert.h>
#include <string.h>

#include "core/lower/lowerer.h"

enum { MOST_SOURCES = 3 };

struct computation {
    const struct stretch *stretch; /* nullptr if its register is gone */
    struct ptx_operand result;
    struct ptx_operand *destination; /* in its instruction */
};

const char *lower_type_name(enum dtype type) {
    static const char *const names[DTYPE_COUNT] = {
        [DTYPE_BOOL] = "pred",    [DTYPE_INT8] = "s8",     [DTYPE_INT16] = "s16",
        [DTYPE_INT32] = "s32",    [DTYPE_INT64] = "s64",   [DTYPE_UINT8] = "u8",
        [DTYPE_UINT16] = "u16",   [DTYPE_UINT32] = "u32",  [DTYPE_UINT64] = "u64",
        [DTYPE_UINT128] = "b128", [DTYPE_FLOAT16] = "b16", [DTYPE_BFLOAT16] = "b16",
        [DTYPE_FLOAT32] = "f32",  [DTYPE_FLOAT64] = "f64", [DTYPE_TEXTURE] = "u64",
        [DTYPE_SURFACE] = "u64",
    };
    return names[type];
}

static const char *dotted(struct arena *arena, const char *opcode, const char *word) {
    char *text = arena_alloc(arena, strlen(opcode) + strlen(word) + 2, 1);
    stpcpy(stpcpy(stpcpy(text, opcode), "."), word);
    return text;
}

const char *opcode_typed(const struct coder *coder, const char *opcode, enum dtype type) {
    return dotted(coder->arena, opcode, lower_type_name(type));
}

const char *opcode_untyped(const struct coder *coder, const char *opcode, enum dtype type) {
    return dotted(coder->arena, opcode, coder->lowerer->register_types[type]->name);
}

struct ptx_operand coder_group(const struct coder *coder, enum ptx_kind kind,
                               const struct ptx_operand *members, size_t count) {
    return (struct ptx_operand){.kind = kind,
                                .index = (uint32_t)count,
                                .members =
                                    arena_copy(coder->arena, members, count * sizeof *members)};
}

struct ptx_operand coder_register(struct coder *coder, const char *name, enum dtype type) {
    VEC_PUSH(coder->arena, &coder->is_mutable, true);
    return ptx_add_register(coder->lowerer->module, coder->function, name,
                            coder->lowerer->register_types[type]);
}

struct ptx_operand coder_label(struct coder *coder, const char *name) {
    VEC_PUSH(coder->arena, &coder->function->labels,
             (struct ptx_label){.name = arena_printf(coder->arena, "$%s", name), .at = UINT32_MAX});
    return (struct ptx_operand){.kind = PTX_LABEL,
                                .index = (uint32_t)coder->function->labels.count - 1};
}

struct ptx_operand coder_need_label(struct coder *coder, struct ptx_operand *label,
                                    const char *name) {
    if (label->kind != PTX_LABEL)
        *label = coder_label(coder, name);
    return *label;
}

void coder_place_label(struct coder *coder, struct ptx_operand label) {
    if (label.kind == PTX_LABEL)
        coder->function->labels.items[label.index].at =
            (uint32_t)coder->function->instructions.count;
    coder->latest = nullptr;
}

struct ptx_instruction *coder_emit(struct coder *coder, struct condition condition,
                                   const char *opcode, const struct ptx_operand *operands,
                                   size_t count) {
    struct ptx_function *function = coder->function;
    VEC_PUSH(coder->arena, &function->instructions,
             (struct ptx_instruction){
                 .opcode = ptx_opcode(coder->lowerer->module, opcode, strlen(opcode)),
                 .operands = arena_copy(coder->arena, operands, count * sizeof *operands),
                 .operand_count = (uint32_t)count,
                 .guard = condition.guard,
                 .predicate = condition.predicate,
                 .place = coder->place});
    coder->latest = nullptr;
    return &function->instructions.items[function->instructions.count - 1];
}

void coder_branch(struct coder *coder, struct condition condition, struct ptx_operand label) {
    coder_emit(coder, condition, "bra", &label, 1);
}

static bool is_mutable(const struct coder *coder, struct ptx_operand value) {
    return value.kind == PTX_REGISTER && coder->is_mutable.items[value.index];
}

/* Where the same computation is noted, or nullptr if its sources, or the memory at one, may change.
 */
static void **find_computation(struct coder *coder, const char *opcode,
                               const struct ptx_operand *sources, size_t count) {
    uint64_t key[1 + 2 * MOST_SOURCES] = {
        ptx_opcode(coder->lowerer->module, opcode, strlen(opcode))->id};
    for (size_t i = 0; i < count; i++) {
        if (is_mutable(coder, sources[i]) || sources[i].is_address ||
            sources[i].kind > PTX_VARIABLE)
            return nullptr;
        uint32_t which =
            sources[i].kind == PTX_VARIABLE ? sources[i].variable->id : sources[i].index;
        key[1 + 2 * i] = (uint64_t)sources[i].kind << 32 | which;
        key[2 + 2 * i] = (uint64_t)sources[i].value;
    }
    return map_slot_bytes(&coder->computed, key, (1 + 2 * count) * sizeof *key);
}

struct ptx_operand coder_compute(struct coder *coder, enum dtype type, const char *opcode,
                                 const struct ptx_operand *sources, size_t count) {
    assert(count <= MOST_SOURCES);
    void **slot = find_computation(coder, opcode, sources, count);
    const struct computation *known = slot ? *slot : nullptr;
    if (known && known->stretch && !known->stretch->ended)
        return known->result;
    struct ptx_operand operands[1 + MOST_SOURCES] = {coder_register(coder, nullptr, type)};
    coder->is_mutable.items[operands[0].index] = false;
    memcpy(operands + 1, sources, count * sizeof *sources);
    const struct ptx_instruction *instruction =
        coder_emit(coder, (struct condition){}, opcode, operands, 1 + count);
    struct computation made = {coder->stretch, operands[0],
                               (struct ptx_operand *)instruction->operands};
    coder->latest = arena_copy(coder->arena, &made, sizeof made);
    if (slot)
        *slot = coder->latest;
    return made.result;
}

void stretch_begin(struct coder *coder) {
    struct stretch *inner = ARENA_NEW(coder->arena, struct stretch);
    inner->outer = coder->stretch;
    coder->stretch = inner;
}

void stretch_end(struct coder *coder) {
    coder->stretch->ended = true;
    coder->stretch = coder->stretch->outer;
}

static const char *move_opcode(const struct coder *coder, enum dtype type) {
    return dtype_is_float(type) ? opcode_typed(coder, "mov", type)
                                : opcode_untyped(coder, "mov", type);
}

struct ptx_operand coder_in_register(struct coder *coder, enum dtype type,
                                     struct ptx_operand value) {
    if (value.kind != PTX_REGISTER)
        return COMPUTE(coder, type, move_opcode(coder, type), value);
    int64_t offset = value.value;
    value.value = 0;
    return offset ? COMPUTE(coder, type, opcode_typed(coder, "add", type), value, immediate(offset))
                  : value;
}

struct ptx_operand coder_keep(struct coder *coder, const char *name, enum dtype type,
                              struct ptx_operand value) {
    if (is_mutable(coder, value))
        value = COMPUTE(coder, type, move_opcode(coder, type), value);
    if (value.kind == PTX_REGISTER && !coder->function->registers.items[value.index].name)
        coder->function->registers.items[value.index].name = name;
    return value;
}

/* If the value comes from a new temporary that nothing else has read, `to` takes its place. */
void coder_assign(struct coder *coder, struct ptx_operand to, const struct expr *expr) {
    size_t known = coder->function->registers.count;
    struct ptx_operand value = lower_expr(coder, expr);
    if (value.kind == PTX_REGISTER && value.value)
        value = coder_in_register(coder, lower_held_as(expr), value);
    struct computation *latest = coder->latest;
    if (latest && value.kind == PTX_REGISTER && value.index == latest->result.index &&
        value.index >= known) {
        *latest->destination = to;
        latest->stretch = nullptr;
        coder->latest = nullptr;
        coder->function->registers.count--;
        coder->is_mutable.count--;
    } else {
        EMIT(coder, move_opcode(coder, lower_held_as(expr)), to, value);
    }
}

struct condition coder_condition(struct coder *coder, struct ptx_operand predicate, bool wanted) {
    if (predicate.kind == PTX_INTEGER && (predicate.value != 0) == wanted)
        return (struct condition){};
    return (struct condition){wanted ? PTX_IF_TRUE : PTX_IF_FALSE,
                              coder_in_register(coder, DTYPE_BOOL, predicate).index};
}
