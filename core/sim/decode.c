/* From a module's functions to routines of operations. What the simulator does not know becomes an
 * operation that says so if it is ever reached. */
#include "core/sim/decoder.h"

enum { LOCAL_GAP_BYTES = 256 };

static void add_call(struct decoder *decoder, const struct ptx_operand *operands) {
    struct call call = {decode_parcels(decoder, operands[2].members, operands[2].index),
                        decode_parcels(decoder, operands[0].members, operands[0].index)};
    decode_operand(decoder, &operands[1], nullptr, false);
    decoder->op.call = arena_copy(decoder->arena, &call, sizeof call);
}

/* The targets are indices of instructions until the function is done. */
static void add_targets(struct decoder *decoder, const struct ptx_operand *label) {
    const struct ptx_label *labels = decoder->routine->function->labels.items;
    size_t count = 1;
    if (label->kind == PTX_LABEL && labels[label->index].targets.count) {
        count = labels[label->index].targets.count;
        label = labels[label->index].targets.items;
    }
    uint32_t *targets = ARENA_ARRAY(decoder->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        if (label[i].kind == PTX_LABEL)
            targets[i] = labels[label[i].index].at;
        else
            decode_unsupported(decoder, "a branch to no label");
    }
    decoder->op.targets = targets;
    decoder->op.target_count = (uint32_t)count;
}

static void begin_op(struct decoder *decoder, const struct ptx_instruction *instruction) {
    const struct form **known = &decoder->forms[instruction->opcode->id];
    if (!*known)
        *known = form_parse(decoder->arena, instruction->opcode->text);
    const struct form *form = *known;
    decoder->op = (struct operation){.form = form,
                                     .guard = instruction->guard,
                                     .routine = decoder->routine,
                                     .instruction = instruction};
    if (instruction->guard != PTX_ALWAYS)
        decoder->op.predicate = decoder->register_rows[instruction->predicate];
    decoder->spare_row = decoder->first_spare_row;
    decoder->slots.count = 0;
    if (!form->family) {
        decode_unsupported(decoder, instruction->opcode->text);
        return;
    }
    bool is_directed = form->rounding != ROUND_NEAREST && !form->to_integer;
    decoder->op.run =
        is_directed && form->family->traits & TRAIT_ROUNDS ? run_rounded : form->family->run;
    decoder->op.is_strong = form->family->traits & TRAIT_ATOMIC || form_is_ordered(form);
}

static void decode_instruction(struct decoder *decoder, const struct ptx_instruction *instruction) {
    begin_op(decoder, instruction);
    enum ptx_flow flow = instruction->opcode->flow;
    if (decoder->op.run == run_unsupported) {
        /* Its operands may be of any kind. */
    } else if (flow == PTX_FLOW_CALL) {
        add_call(decoder, instruction->operands);
    } else if (flow == PTX_FLOW_BRANCH || flow == PTX_FLOW_INDEXED) {
        if (flow == PTX_FLOW_INDEXED)
            decode_operand(decoder, &instruction->operands[0], nullptr, false);
        add_targets(decoder, &instruction->operands[instruction->operand_count - 1]);
    } else {
        decode_operands(decoder, instruction);
    }
    decoder->op.slot_count = (uint32_t)decoder->slots.count;
    while (decoder->slots.count < LEAST_SLOTS)
        VEC_PUSH(decoder->arena, &decoder->slots, (struct slot){});
    decoder->op.slots = arena_copy(decoder->arena, decoder->slots.items,
                                   decoder->slots.count * sizeof(struct slot));
    VEC_PUSH(decoder->arena, &decoder->code->ops, decoder->op);
}

static void add_local(struct decoder *decoder, const struct ptx_variable *variable) {
    struct routine *routine = decoder->routine;
    if (!variable_is_in_frame(decoder, variable))
        return;
    uint64_t align = variable->align ? variable->align : 1;
    uint64_t offset = (routine->local_bytes + align - 1) / align * align;
    decoder->local_offsets[variable->id] = offset;
    VEC_PUSH(decoder->arena, &routine->locals, (struct local){variable, offset});
    routine->local_align = (uint64_t)wide_max(routine->local_align, align);
    routine->local_bytes =
        offset + variable->bytes + (variable->space == ISA_SPACE_LOCAL ? LOCAL_GAP_BYTES : 0);
}

static void lay_out_frame(struct decoder *decoder) {
    struct routine *routine = decoder->routine;
    const struct ptx_function *function = routine->function;
    decoder->register_rows = ARENA_ARRAY(decoder->arena, uint32_t, function->registers.count);
    routine->rows = FRAME_HEADER_ROWS;
    for (size_t i = 0; i < function->registers.count; i++) {
        decoder->register_rows[i] = routine->rows;
        routine->rows += function->registers.items[i].type->bits > 64 ? 2 : 1;
    }
    decoder->first_spare_row = routine->rows;
    routine->local_align = sizeof(uwide);
    const ptx_operand_vec *const lists[] = {&function->params, &function->results};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (operand, lists[i])
            if (operand->kind == PTX_VARIABLE)
                add_local(decoder, operand->variable);
    VEC_EACH (variable, &function->variables)
        add_local(decoder, *variable);
}

static void decode_routine(struct decoder *decoder, struct routine *routine) {
    const struct ptx_function *function = routine->function;
    struct code *code = decoder->code;
    decoder->routine = routine;
    routine->first = (uint32_t)code->ops.count;
    lay_out_frame(decoder);
    if (!function->is_entry) {
        routine->params = decode_parcels(decoder, function->params.items, function->params.count);
        routine->results =
            decode_parcels(decoder, function->results.items, function->results.count);
    }
    uint32_t *op_of = ARENA_ARRAY(decoder->arena, uint32_t, function->instructions.count + 1);
    for (size_t i = 0; i < function->instructions.count; i++) {
        op_of[i] = (uint32_t)code->ops.count;
        decode_instruction(decoder, &function->instructions.items[i]);
    }
    op_of[function->instructions.count] = (uint32_t)code->ops.count;
    VEC_PUSH(decoder->arena, &code->ops, (struct operation){run_return, .routine = routine});
    struct operation *end = code->ops.items + code->ops.count;
    for (struct operation *op = &code->ops.items[routine->first]; op < end; op++)
        for (uint32_t i = 0; i < op->target_count; i++)
            op->targets[i] = op_of[op->targets[i]];
    code_mark_idioms(&code->ops.items[routine->first], end);
    code_rank(decoder->arena, code, routine);
}

static void relocate(struct decoder *decoder, const struct ptx_variable *variable) {
    const struct memory *memory = &decoder->machine->memory;
    unsigned char *bytes = memory_object_at(memory, memory->addresses[variable->id])->bytes;
    VEC_EACH (relocation, &variable->relocations) {
        const struct ptx_operand *to = &relocation->address;
        uint64_t address = to->kind == PTX_FUNCTION
                               ? decode_function_address(decoder, to->function)
                               : decode_variable_address(decoder, to->variable);
        address = (address + (uint64_t)to->value) >> relocation->first_byte * 8;
        memcpy(bytes + relocation->offset, &address,
               (size_t)wide_min(relocation->bytes, sizeof address));
    }
}

void code_decode(struct machine *machine, const struct ptx_function *entry) {
    const struct ptx_module *module = machine->job->module;
    struct arena *arena = machine->arena;
    struct code *code = &machine->code;
    struct decoder decoder = {machine,
                              arena,
                              code,
                              ARENA_ARRAY(arena, const struct form *, module->opcodes.count),
                              .constants.arena = arena,
                              .specials.arena = arena,
                              .local_offsets =
                                  ARENA_ARRAY(arena, uint64_t, module->variables.count)};
    code->routines = ARENA_ARRAY(arena, struct routine *, module->functions.count);
    decode_constant(&decoder, 0);
    decode_function_address(&decoder, entry);
    code->entry = code->routines[entry->id];
    for (size_t done = 0; done < decoder.routines.count || decoder.relocatable.count;) {
        if (decoder.relocatable.count)
            relocate(&decoder, decoder.relocatable.items[--decoder.relocatable.count]);
        else if (decoder.routines.items[done++]->function->is_defined)
            decode_routine(&decoder, decoder.routines.items[done - 1]);
    }
    /* A strand looks at the operation after the one that it has run. */
    VEC_PUSH(arena, &code->ops, (struct operation){});
}
