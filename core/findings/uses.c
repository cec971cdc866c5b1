/* Notes each address and size of an instruction, with what the table asks of it. */
#include <stdlib.h>
#include <string.h>

#include "core/findings/tracer.h"

enum { MATRIX_ROW_ALIGNMENT = 16 };

static struct term *read_numbered(struct tracer *tracer, const struct use *use, unsigned number,
                                  unsigned bits) {
    return trace_read(tracer, &use->instruction->operands[number - 1], bits);
}

/* A variable's name stands for its generic address where the instruction wants one. */
static struct term *read_address(struct tracer *tracer, const struct ptx_operand *operand,
                                 enum isa_space space) {
    bool is_window = space != ISA_SPACE_GENERIC && space != ISA_SPACE_GLOBAL;
    struct term *address = trace_read(tracer, operand, ALL_BITS);
    if (operand->kind == PTX_VARIABLE && space == ISA_SPACE_GENERIC)
        return term_apply(
            tracer->arena,
            (struct operation){DO_TO_GENERIC, ALL_BITS, .space = operand->variable->space}, address,
            nullptr);
    return is_window && operand->kind == PTX_INTEGER ? term_resize(tracer->arena, address, 32, true)
                                                     : address;
}

static void require(struct tracer *tracer, struct use *use, struct term *condition) {
    use->happens = term_both(tracer->arena, use->happens, condition);
}

/* sm_75 wants a valid address from every lane, even from those whose address it has no use for. */
static void require_lanes(struct tracer *tracer, struct use *use) {
    unsigned lanes = use->spec->address.lanes;
    if (lanes && lanes < 32 && !(tracer->options->targets & TARGET_BIT(TARGET_75)))
        require(tracer, use,
                term_with_constant(tracer->arena, DO_LESS, false, tracer->lane, lanes));
}

/* The rows of a wmma matrix lie `stride` elements apart. The opcode ends with their type. */
static void add_second_row(struct tracer *tracer, struct use use,
                           const struct isa_signature *signature) {
    size_t count = signature->operand_count;
    if (strcmp(signature->operands[count - 1].name, "stride") != 0)
        return;
    const char *type = strrchr(use.instruction->opcode->text, '.');
    unsigned long bits = strtoul(type + strcspn(type, "123456789"), nullptr, 10);
    if (bits < 8)
        return;
    struct arena *arena = tracer->arena;
    struct term *stride =
        term_resize(arena, read_numbered(tracer, &use, (unsigned)count, 32), ALL_BITS, false);
    use.subject = term_with_constant(arena, DO_MULTIPLY, false, stride, (int64_t)bits / 8);
    use.alignment = MATRIX_ROW_ALIGNMENT;
    use.is_second_row = true;
    VEC_PUSH(arena, &tracer->trace.uses, use);
}

static void add_address(struct tracer *tracer, struct use use, const struct ptx_operand *operand,
                        const struct isa_signature *signature) {
    struct arena *arena = tracer->arena;
    const struct isa_address *address = &use.spec->address;
    if (address->space == ISA_SPACE_TENSOR || address->space == ISA_SPACE_PARAM ||
        operand->value != (int32_t)operand->value ||
        (address->access == ISA_NO_ACCESS && address->alignment == 1))
        return;
    use.subject = read_address(tracer, operand, address->space);
    use.alignment = address->alignment;
    require_lanes(tracer, &use);
    if (address->size_operand)
        use.bytes = read_numbered(tracer, &use, address->size_operand, 32);
    if (address->alignment_operand) {
        const struct term *size = read_numbered(tracer, &use, address->alignment_operand, 32);
        if (term_is(size, 8) || term_is(size, 16))
            use.alignment = (unsigned)size->constant;
        /* A copy that reads no bytes only fills with zeros. */
        require(tracer, &use,
                term_not(arena, term_with_constant(arena, DO_EQUAL, false, use.bytes, 0)));
    }
    if (address->unless_operand)
        require(tracer, &use,
                term_not(arena, read_numbered(tracer, &use, address->unless_operand, 1)));
    VEC_PUSH(arena, &tracer->trace.uses, use);
    if (!address->bytes && !address->size_operand)
        add_second_row(tracer, use, signature);
}

/* Of cp.async's two sizes, the second must not exceed the first. */
static void add_size(struct tracer *tracer, struct use use) {
    const struct ptx_operand *operand = &use.instruction->operands[use.operand];
    use.subject = trace_read(tracer, operand, use.spec->type.bits);
    if (use.operand && (use.spec[-1].flags & ISA_SIZE) && operand[-1].kind == PTX_INTEGER)
        use.most = operand[-1].value;
    VEC_PUSH(tracer->arena, &tracer->trace.uses, use);
}

void uses_collect(struct tracer *tracer, const struct ptx_instruction *instruction,
                  const struct isa_signature *signature) {
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const struct isa_operand *spec = &signature->operands[i];
        const struct ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == PTX_BRACKET) {
            spec = spec->members;
            operand = operand->members;
        }
        bool is_size = (spec->flags & ISA_SIZE) && !(spec->flags & ISA_IMMEDIATE);
        if (spec->shape != ISA_ADDRESS && !is_size)
            continue;
        struct use use = {instruction, spec, i, tracer->loop, .happens = tracer->path->term};
        for (const struct frame *frame = tracer->frame; frame->call; frame = frame->caller)
            use.call = frame->call;
        require(tracer, &use, trace_guard(tracer, instruction));
        if (is_size)
            add_size(tracer, use);
        else
            add_address(tracer, use, operand, signature);
    }
}
