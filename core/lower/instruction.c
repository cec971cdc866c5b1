/* A `ptx` statement becomes that one instruction. A var is its own register in it, so a false guard
 * leaves it alone, and nothing reads or copies what an asynchronous instruction is writing. */
#include "core/isa/notation.h"
#include "core/lower/lowerer.h"

/* A destination that the instruction cannot write by itself. */
struct write_back {
    const struct expr *target;
    struct ptx_operand address; /* of an element in memory */
    struct ptx_operand held;    /* the target's value, in a register of the usual kind */
    struct ptx_operand written; /* the same, or a .b8 register */
};

struct site {
    struct coder *coder;
    bool is_guarded;
    VEC(struct write_back) write_backs;
};

/* A register of the type's own width, which for a byte is not the usual one. */
static struct ptx_operand exact_register(struct coder *coder, const struct isa_type *type) {
    struct ptx_operand reg = coder_register(coder, nullptr, DTYPE_BOOL);
    if (type->class != ISA_PREDICATE)
        coder->function->registers.items[reg.index].type =
            &isa_find_sized_type(ISA_BITS, type->bits)->type;
    return reg;
}

/* Unless the instruction takes a wider register, a byte needs one of its own width. */
static struct ptx_operand fit_register(struct coder *coder, const struct operand *operand,
                                       struct ptx_operand held, bool is_read) {
    enum dtype type = operand->value->type;
    if (type == DTYPE_BOOL || dtype_bits(type) != 8 || (operand->spec->flags & ISA_WIDER))
        return held;
    struct ptx_operand byte = exact_register(coder, &operand->spec->type);
    if (is_read)
        EMIT(coder, "cvt.u8.u16", byte, held);
    return byte;
}

static struct ptx_operand lower_destination(struct site *site, const struct operand *operand) {
    struct coder *coder = site->coder;
    const struct expr *target = operand->value;
    bool is_read = site->is_guarded || (operand->spec->role & ISA_READ);
    struct write_back back = {.target = target};
    if (target->op == OP_LOAD) {
        back.address = lower_element(coder, target);
        back.held = coder_register(coder, nullptr, target->type);
        if (is_read)
            coder_assign(coder, back.held, target);
    } else {
        back.held = lower_expr(coder, target);
    }
    back.written = fit_register(coder, operand, back.held, is_read);
    if (target->op == OP_LOAD || back.written.index != back.held.index)
        VEC_PUSH(coder->arena, &site->write_backs, back);
    return back.written;
}

/* Where PTX has a register form, it takes a constant only as a whole number or a plain float. */
static bool takes_immediate(const struct operand *operand, struct ptx_operand value) {
    const struct isa_type *type = &operand->spec->type;
    if (operand->select || (operand->spec->flags & ISA_NO_IMMEDIATE) ||
        type->bits != dtype_bits(operand->value->type) || type->bits < 16)
        return false;
    if (value.kind != PTX_INTEGER)
        return type->class == ISA_FLOAT;
    return type->class == ISA_BITS || type->class == ISA_SIGNED || type->class == ISA_UNSIGNED;
}

static struct ptx_operand lower_source(struct coder *coder, const struct operand *operand,
                                       bool is_member) {
    struct ptx_operand value = lower_expr(coder, operand->value);
    if ((operand->spec->flags & ISA_IMMEDIATE) ||
        (value.kind != PTX_REGISTER && !is_member && takes_immediate(operand, value)))
        return value;
    return fit_register(coder, operand, coder_in_register(coder, operand->value->type, value),
                        true);
}

static struct ptx_operand lower_address(struct coder *coder, const struct operand *operand) {
    const struct expr *value = operand->value;
    struct ptx_operand address =
        operand_pointer(operand) ? lower_pointer_number(coder, value)
                                 : coder_in_register(coder, value->type, lower_expr(coder, value));
    if (!operand->spec->address.takes_offset)
        return coder_in_register(coder, value->type, address);
    return lower_offset(coder, value->type, address,
                        operand->offset ? (int64_t)operand->offset->bits : 0);
}

static struct ptx_operand lower_operand(struct site *site, const struct operand *operand,
                                        bool is_member);

static struct ptx_operand lower_members(struct site *site, const struct operand *operand) {
    struct ptx_operand *members =
        ARENA_ARRAY(site->coder->arena, struct ptx_operand, operand->member_count);
    for (size_t i = 0; i < operand->member_count; i++)
        members[i] = lower_operand(site, &operand->members[i], true);
    enum isa_shape shape = operand->spec->shape;
    if (shape == ISA_BRACKET && operand->member_count == 1) {
        members->is_address = true;
        return *members;
    }
    return (struct ptx_operand){.kind = shape == ISA_VECTOR ? PTX_VECTOR
                                        : shape == ISA_PAIR ? PTX_PAIR
                                                            : PTX_BRACKET,
                                .index = (uint32_t)operand->member_count,
                                .members = members};
}

static struct ptx_operand lower_operand(struct site *site, const struct operand *operand,
                                        bool is_member) {
    struct coder *coder = site->coder;
    struct ptx_operand lowered = {.kind = PTX_SINK};
    if (operand->members)
        return lower_members(site, operand);
    if (operand->special)
        lowered = coder_special(coder, operand->special);
    else if (operand->spec->shape == ISA_ADDRESS)
        lowered = lower_address(coder, operand);
    else if (operand->value)
        lowered = operand_is_written(operand) ? lower_destination(site, operand)
                                              : lower_source(coder, operand, is_member);
    else if (operand_is_narrow_sink(operand))
        lowered = exact_register(coder, &operand->spec->type);
    lowered.is_address = operand->spec->shape == ISA_ADDRESS && !is_member;
    lowered.select = operand->select;
    return lowered;
}

void lower_instruction(struct coder *coder, const struct stmt *stmt) {
    const struct instruction *instruction = stmt->instruction;
    size_t count = instruction->operand_count;
    struct condition guard =
        stmt->value ? lower_condition(coder, stmt->value, true) : (struct condition){};
    struct site site = {.coder = coder, .is_guarded = guard.guard != PTX_ALWAYS};
    struct ptx_operand *operands = ARENA_ARRAY(coder->arena, struct ptx_operand, count);
    struct place *places = ARENA_ARRAY(coder->arena, struct place, count);
    for (size_t i = 0; i < count; i++) {
        operands[i] = lower_operand(&site, &instruction->operands[i], false);
        places[i] = instruction->operands[i].place;
    }
    struct ptx_instruction *lowered =
        coder_emit(coder, guard, instruction->form->opcode, operands, count);
    lowered->operand_places = places;
    lowered->opcode->form = instruction->form;
    lowered->opcode->resolved = true;
    VEC_EACH (back, &site.write_backs) {
        if (back->written.index != back->held.index)
            EMIT(coder, "cvt.u16.u8", back->held, back->written);
        if (back->target->op == OP_LOAD)
            lower_store(coder, SPACE_LOCAL, back->target->type, back->address, back->held);
    }
}
