/* From operands to slots. One that is no plain row, such as `!p`, is worked out into a spare
 * register by an operation of its own. */
#include "core/sim/decoder.h"

struct slot decode_unsupported(struct decoder *decoder, const char *what) {
    if (decoder->op.run != run_unsupported)
        decoder->op.unsupported = what;
    decoder->op.run = run_unsupported;
    return (struct slot){};
}

struct slot decode_constant(struct decoder *decoder, uint64_t bits) {
    void **known = map_slot_bytes(&decoder->constants, &bits, sizeof bits);
    if (!*known) {
        struct constant filled;
        for (unsigned lane = 0; lane < LANES; lane++)
            filled.lanes[lane] = bits;
        struct slot slot = {.row = (uint32_t)decoder->code->constants.count};
        VEC_PUSH(decoder->arena, &decoder->code->constants, filled);
        *known = arena_copy(decoder->arena, &slot, sizeof slot);
    }
    return *(struct slot *)*known;
}

/* Adds an operation before the instruction's own, and returns the slot of its result. */
static struct slot prepare(struct decoder *decoder, handler *run, struct slot from) {
    struct slot slots[LEAST_SLOTS] = {{decoder->spare_row++, .bank = BANK_FRAME}, from};
    struct operation op = {run, decoder->op.form, arena_copy(decoder->arena, slots, sizeof slots),
                           .routine = decoder->routine, .instruction = decoder->op.instruction};
    VEC_PUSH(decoder->arena, &decoder->code->ops, op);
    decoder->routine->rows = (uint32_t)wide_max(decoder->routine->rows, decoder->spare_row);
    return slots[0];
}

static struct slot special(struct decoder *decoder, const char *name) {
    if (special_is_clock(name))
        return prepare(decoder, run_read_clock,
                       decode_constant(decoder, strstr(name, "_hi") ? 32 : 0));
    uint64_t reserved =
        strcmp(name, "%reserved_smem_offset_1") == 0 ? memory_reserved(decoder->machine) : 0;
    if (reserved)
        return decode_constant(decoder, reserved);
    struct special found;
    if (!special_find(name, &found))
        return decode_unsupported(decoder, name);
    void **known = map_slot(&decoder->specials, name);
    if (!*known) {
        struct slot slot = {WARP_FIXED_ROWS + (uint32_t)decoder->code->specials.count,
                            .bank = BANK_WARP};
        VEC_PUSH(decoder->arena, &decoder->code->specials, found);
        *known = arena_copy(decoder->arena, &slot, sizeof slot);
    }
    return *(struct slot *)*known;
}

uint64_t decode_function_address(struct decoder *decoder, const struct ptx_function *function) {
    struct routine **routine = &decoder->code->routines[function->id];
    if (!*routine) {
        *routine = arena_copy(decoder->arena, &(struct routine){.function = function},
                              sizeof(struct routine));
        VEC_PUSH(decoder->arena, &decoder->routines, *routine);
    }
    return FUNCTION_ORIGIN + function->id;
}

uint64_t decode_variable_address(struct decoder *decoder, const struct ptx_variable *variable) {
    if (!decoder->machine->memory.addresses[variable->id] && variable->relocations.count)
        VEC_PUSH(decoder->arena, &decoder->relocatable, variable);
    return memory_place(decoder->machine, variable);
}

bool variable_is_in_frame(const struct decoder *decoder, const struct ptx_variable *variable) {
    return variable->owner && !decoder->machine->memory.addresses[variable->id] &&
           (variable->space == ISA_SPACE_LOCAL || variable->space == ISA_SPACE_PARAM);
}

static struct slot variable_slot(struct decoder *decoder, const struct ptx_operand *operand) {
    const struct ptx_variable *variable = operand->variable;
    bool in_frame = variable_is_in_frame(decoder, variable);
    bool is_generic = operand->is_generic ||
                      (operand->is_address && decoder->op.form->space == ISA_SPACE_GENERIC);
    uint64_t offset = (uint64_t)operand->value +
                      (is_generic ? generic_base(in_frame ? ISA_SPACE_LOCAL : variable->space) : 0);
    if (in_frame)
        return (struct slot){FRAME_LOCALS, BANK_FRAME,
                             .offset = (int64_t)(offset + decoder->local_offsets[variable->id])};
    uint64_t address = decode_variable_address(decoder, variable);
    return address ? decode_constant(decoder, address + offset)
                   : decode_unsupported(decoder, variable->name);
}

/* A float literal takes the width of its operand. */
static struct slot literal(struct decoder *decoder, const struct ptx_operand *operand,
                           const struct isa_operand *spec) {
    uint64_t bits = (uint64_t)operand->value;
    unsigned width = spec ? spec->type.bits : decoder->op.form->source.bits;
    bool is_float = spec ? spec->type.class == ISA_FLOAT : decoder->op.form->source.real.exponent;
    if (operand->kind == PTX_FLOAT64 && width == 32)
        bits = single_bits((float)double_of(bits));
    else if (operand->kind == PTX_FLOAT32 && width == 64 && is_float)
        bits = double_bits(single_of(bits));
    else if (operand->kind != PTX_INTEGER && width < 32)
        return decode_unsupported(decoder, "a float literal in a narrow operand");
    return decode_constant(decoder, width == 1 ? bits != 0 : bits);
}

static unsigned register_bits(const struct decoder *decoder, const struct ptx_operand *operand) {
    return decoder->routine->function->registers.items[operand->index].type->bits;
}

static struct slot scalar(struct decoder *decoder, const struct ptx_operand *operand,
                          const struct isa_operand *spec) {
    switch (operand->kind) {
    case PTX_REGISTER:
        return (struct slot){decoder->register_rows[operand->index], BANK_FRAME,
                             register_bits(decoder, operand) <= 32, operand->value};
    case PTX_INTEGER:
    case PTX_FLOAT32:
    case PTX_FLOAT64: return literal(decoder, operand, spec);
    case PTX_VARIABLE: return variable_slot(decoder, operand);
    case PTX_FUNCTION:
        return decode_constant(decoder, decode_function_address(decoder, operand->function));
    case PTX_SPECIAL: return special(decoder, operand->special->name);
    case PTX_SINK: return (struct slot){WARP_SINK, .bank = BANK_WARP};
    case PTX_UNKNOWN: return decode_unsupported(decoder, operand->name);
    case PTX_LABEL:
    case PTX_VECTOR:
    case PTX_PAIR:
    case PTX_BRACKET:
    case PTX_LIST: break;
    }
    return decode_unsupported(decoder, "a label or a vector as a value");
}

void decode_operand(struct decoder *decoder, const struct ptx_operand *operand,
                    const struct isa_operand *spec, bool is_first) {
    if (ptx_has_members(operand)) {
        for (uint32_t i = 0; i < operand->index; i++)
            decode_operand(decoder, &operand->members[i], spec ? &spec->members[i] : nullptr,
                           is_first);
        return;
    }
    if (operand->select || operand->is_minus || (operand->kind == PTX_SINK && !is_first))
        decode_unsupported(decoder, decoder->op.instruction->opcode->text);
    struct slot slot = scalar(decoder, operand, spec);
    if (slot.offset && !operand->is_address)
        slot = prepare(decoder, run_add_offset, slot);
    if (operand->is_not)
        slot = prepare(decoder, run_negate, slot);
    VEC_PUSH(decoder->arena, &decoder->slots, slot);
    if (operand->kind == PTX_REGISTER && register_bits(decoder, operand) > 64)
        VEC_PUSH(decoder->arena, &decoder->slots, (struct slot){slot.row + 1, .bank = BANK_FRAME});
}

void decode_operands(struct decoder *decoder, const struct ptx_instruction *instruction) {
    const struct isa_signature *signature =
        ptx_signature(decoder->machine->job->module, decoder->routine->function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        decode_operand(decoder, &instruction->operands[i],
                       signature ? &signature->operands[i] : nullptr, i == 0);
        if (i == 0 && decoder->slots.count == 1 && decoder->op.form->family->traits & TRAIT_PAIR)
            VEC_PUSH(decoder->arena, &decoder->slots, (struct slot){WARP_SINK, .bank = BANK_WARP});
        if (i == 0)
            decoder->op.first_count = (uint32_t)decoder->slots.count;
    }
}

parcel_vec decode_parcels(struct decoder *decoder, const struct ptx_operand *operands,
                          size_t count) {
    parcel_vec list = {};
    for (const struct ptx_operand *operand = operands; count--; operand++) {
        bool in_memory =
            operand->kind == PTX_VARIABLE && variable_is_in_frame(decoder, operand->variable);
        if (operand->kind == PTX_REGISTER && register_bits(decoder, operand) > 64)
            decode_unsupported(decoder, "a 128-bit register in a call");
        VEC_PUSH(
            decoder->arena, &list,
            (struct parcel){scalar(decoder, operand, nullptr), in_memory,
                            in_memory ? (uint32_t)operand->variable->bytes : sizeof(uint64_t)});
    }
    return list;
}
