/* Reads and writes registers and operands on the path at hand. */

#include "core/findings/tracer.h"

struct term *trace_unknown(struct tracer *tracer, unsigned bits) {
    struct term **unknown = &tracer->unknowns[bits];
    if (!*unknown || (*unknown)->newest_loop != (tracer->loop ? tracer->loop->id : 0))
        *unknown = term_unknown(tracer->arena, bits, tracer->loop);
    return *unknown;
}

static const struct isa_type *type_of(const struct tracer *tracer, uint32_t index) {
    return tracer->frame->function->registers.items[index].type;
}

static unsigned bits_of(const struct tracer *tracer, uint32_t index) {
    unsigned bits = type_of(tracer, index)->bits;
    return bits ? MIN(bits, ALL_BITS) : ALL_BITS;
}

/* What a loop wrote is of use after it only in its last iteration. */
struct term *register_on_any_path(struct tracer *tracer, uint32_t index) {
    const struct slot *slot = &tracer->frame->slots[index];
    if (!slot->value)
        return trace_unknown(tracer, bits_of(tracer, index));
    struct term *value =
        slot->otherwise ? term_select(tracer->arena, slot->when->term, slot->value, slot->otherwise)
                        : slot->value;
    for (const struct loop *loop = slot->loop; loop && loop->left; loop = loop->parent)
        value =
            term_gate(tracer->arena, term_both(tracer->arena, loop->entered, loop->left), value);
    return value;
}

struct term *register_read(struct tracer *tracer, uint32_t index) {
    const struct slot *slot = &tracer->frame->slots[index];
    return slot->value && path_implies(tracer->path, slot->when)
               ? slot->value
               : register_on_any_path(tracer, index);
}

/* In a loop, a register with no value yet may have one from an earlier iteration. */
static void register_write(struct tracer *tracer, uint32_t index, struct term *value) {
    struct slot *slot = &tracer->frame->slots[index];
    if (slot->when != tracer->path)
        slot->otherwise =
            slot->value || tracer->loop ? register_on_any_path(tracer, index) : nullptr;
    slot->value = value;
    slot->when = tracer->path;
    slot->loop = tracer->loop;
}

static struct term *read_whole(struct tracer *tracer, const struct ptx_operand *operand) {
    if (operand->select || operand->is_minus)
        return nullptr;
    if (operand->kind == PTX_SPECIAL)
        return kernel_special(tracer, operand->special);
    if (operand->kind == PTX_VARIABLE && !operand->is_generic)
        return kernel_variable(tracer, operand->variable);
    return operand->kind == PTX_REGISTER ? register_read(tracer, operand->index) : nullptr;
}

struct term *trace_read(struct tracer *tracer, const struct ptx_operand *operand, unsigned bits) {
    struct arena *arena = tracer->arena;
    if (operand->kind == PTX_INTEGER)
        return term_constant(arena, operand->value, bits);
    struct term *term = read_whole(tracer, operand);
    if (!term)
        return trace_unknown(tracer, bits);
    if (operand->value && term->bits > 1)
        term = term_with_constant(arena, DO_ADD, true, term, operand->value);
    term = term_resize(arena, term, bits, false);
    return operand->is_not && bits == 1 ? term_not(arena, term) : term;
}

struct term *trace_guard(struct tracer *tracer, const struct ptx_instruction *instruction) {
    if (instruction->guard == PTX_ALWAYS)
        return tracer->yes;
    struct ptx_operand guard = {.kind = PTX_REGISTER,
                                .index = instruction->predicate,
                                .is_not = instruction->guard == PTX_IF_FALSE};
    return trace_read(tracer, &guard, 1);
}

/* `value` is nullptr if it is unknown. */
void trace_write(struct tracer *tracer, const struct ptx_instruction *instruction,
                 const struct ptx_operand *operand, struct term *value, bool is_signed) {
    if (operand->kind != PTX_REGISTER)
        return;
    unsigned bits = bits_of(tracer, operand->index);
    const struct isa_type *type = type_of(tracer, operand->index);
    if (type->class > ISA_SIGNED || type->bits > ALL_BITS) /* never an address */
        return;
    value = value && !operand->select ? term_resize(tracer->arena, value, bits, is_signed)
                                      : trace_unknown(tracer, bits);
    if (instruction->guard != PTX_ALWAYS)
        value = term_select(tracer->arena, trace_guard(tracer, instruction), value,
                            register_read(tracer, operand->index));
    register_write(tracer, operand->index, value);
}
