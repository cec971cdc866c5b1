/* Traces one instruction: notes its uses, and gives each register that it writes a term. */
#include "core/findings/tracer.h"

static void list_registers(struct tracer *tracer, const struct ptx_operand *operand) {
    if (operand->is_address || operand->kind == PTX_BRACKET)
        return;
    if (operand->kind == PTX_REGISTER)
        VEC_PUSH(tracer->arena, &tracer->written, operand->index);
    for (uint32_t i = 0; ptx_has_members(operand) && i < operand->index; i++)
        list_registers(tracer, &operand->members[i]);
}

static bool is_written(const struct isa_operand *spec) {
    return spec->member_count ? is_written(spec->members) : spec->role & ISA_WRITE;
}

/* nullptr if the instruction has one that is understood here. */
static const struct isa_signature *foreign_signature(struct tracer *tracer,
                                                     const struct ptx_instruction *instruction) {
    return meaning_of(tracer, instruction->opcode)->kind
               ? nullptr
               : ptx_signature(tracer->module, tracer->frame->function, instruction);
}

/* What neither the table nor meaning.c knows may write any register that it names. */
static void list_written(struct tracer *tracer, const struct ptx_instruction *instruction,
                         const struct isa_signature *signature) {
    enum ptx_flow flow = instruction->opcode->flow;
    bool only_first = flow == PTX_FLOW_CALL || meaning_of(tracer, instruction->opcode)->kind;
    tracer->written.count = 0;
    for (uint32_t i = 0; flow != PTX_FLOW_INDEXED && i < instruction->operand_count; i++) {
        if (signature ? is_written(&signature->operands[i]) : !only_first || i == 0)
            list_registers(tracer, &instruction->operands[i]);
    }
}

void instruction_list_written(struct tracer *tracer, const struct ptx_instruction *instruction) {
    list_written(tracer, instruction, foreign_signature(tracer, instruction));
}

static void forget_written(struct tracer *tracer, const struct ptx_instruction *instruction,
                           const struct isa_signature *signature) {
    list_written(tracer, instruction, signature);
    VEC_EACH (index, &tracer->written)
        trace_write(tracer, instruction,
                    &(struct ptx_operand){.kind = PTX_REGISTER, .index = *index}, nullptr, false);
}

static struct slot *argument_slot(struct tracer *tracer, const struct frame *frame,
                                  const struct ptx_variable *variable, int64_t offset) {
    const int64_t key[] = {(int64_t)(intptr_t)frame, variable->id, tracer->calls_into[variable->id],
                           offset};
    void **slot = map_slot_bytes(&tracer->arguments, key, sizeof key);
    if (!*slot)
        *slot = ARENA_NEW(tracer->arena, struct slot);
    return *slot;
}

/* Its index, or else their count. They are declared in a row. */
static size_t find_among(const ptx_operand_vec *params, const struct ptx_variable *param) {
    if (!params->count || params->items[0].kind != PTX_VARIABLE)
        return params->count;
    size_t index = param->id - params->items[0].variable->id;
    return index < params->count && params->items[index].variable == param ? index : params->count;
}

/* A called function's parameters and results are its caller's variables. nullptr if they are not.
 */
static struct slot *parameter_slot(struct tracer *tracer, const struct ptx_variable *param,
                                   int64_t offset) {
    const struct frame *frame = tracer->frame;
    size_t as_param = find_among(&frame->function->params, param);
    size_t as_result = find_among(&frame->function->results, param);
    bool is_param = as_param < frame->function->params.count;
    if (!is_param && as_result == frame->function->results.count)
        return argument_slot(tracer, frame, param, offset);
    if (!frame->call)
        return nullptr;
    const struct ptx_operand *passed = is_param ? &frame->call->operands[2].members[as_param]
                                                : &frame->call->operands[0].members[as_result];
    return passed->kind == PTX_VARIABLE
               ? argument_slot(tracer, frame->caller, passed->variable, offset)
               : nullptr;
}

/* nullptr if it is unknown. A value counts only where every thread has come by its store. */
static struct term *load_parameter(struct tracer *tracer, const struct ptx_variable *param,
                                   int64_t offset, unsigned bits) {
    const ptx_operand_vec *params = &tracer->kernel->params;
    if (find_among(params, param) < params->count)
        return bits == ALL_BITS ? kernel_argument(tracer, param, offset) : nullptr;
    const struct slot *slot = parameter_slot(tracer, param, offset);
    return slot && slot->value && slot->value->bits >= bits &&
                   path_implies(tracer->path, slot->when)
               ? term_resize(tracer->arena, slot->value, bits, false)
               : nullptr;
}

static void store_parameter(struct tracer *tracer, const struct ptx_variable *param, int64_t offset,
                            struct term *value) {
    struct slot *slot = parameter_slot(tracer, param, offset);
    if (slot)
        *slot = (struct slot){value, .when = tracer->path};
}

static bool move_parameters(struct tracer *tracer, const struct meaning *meaning,
                            const struct ptx_instruction *instruction) {
    bool stores = meaning->kind == MEANS_STORE_PARAMETER;
    const struct ptx_operand *address = &instruction->operands[!stores];
    const struct ptx_operand *data = &instruction->operands[stores];
    if (address->kind != PTX_VARIABLE)
        return false;
    bool is_vector = data->kind == PTX_VECTOR;
    for (uint32_t i = 0; i < (is_vector ? data->index : 1); i++) {
        const struct ptx_operand *piece = is_vector ? &data->members[i] : data;
        int64_t offset = (int64_t)((uint64_t)address->value + i * meaning->bits / 8);
        if (stores)
            store_parameter(tracer, address->variable, offset,
                            instruction->guard ? nullptr
                                               : trace_read(tracer, piece, meaning->bits));
        else
            trace_write(tracer, instruction, piece,
                        load_parameter(tracer, address->variable, offset, meaning->bits),
                        meaning->is_signed);
    }
    return true;
}

/* mov.b64 {low, high}, a */
static bool unpack(struct tracer *tracer, const struct meaning *meaning,
                   const struct ptx_instruction *instruction) {
    const struct ptx_operand *halves = instruction->operands;
    if (halves->index != 2 || meaning->bits < 16)
        return false;
    struct arena *arena = tracer->arena;
    unsigned bits = meaning->bits / 2;
    struct term *whole = trace_read(tracer, &instruction->operands[1], meaning->bits);
    struct term *high = term_with_constant(arena, DO_SHIFT_RIGHT, false, whole, bits);
    trace_write(tracer, instruction, &halves->members[0], term_resize(arena, whole, bits, false),
                false);
    trace_write(tracer, instruction, &halves->members[1], high, false);
    return true;
}

/* Any member of the mask may be elected, so code that is wrong for the first is wrong. */
static bool elect(struct tracer *tracer, const struct ptx_instruction *instruction) {
    const struct term *mask = trace_read(tracer, &instruction->operands[1], 32);
    const struct ptx_operand *results = instruction->operands;
    if (results->kind != PTX_PAIR || mask->kind != TERM_CONSTANT)
        return false;
    struct term *leader =
        term_constant(tracer->arena, trailing_zeros((uint64_t)mask->constant), 32);
    trace_write(tracer, instruction, &results->members[0], leader, false);
    trace_write(tracer, instruction, &results->members[1],
                term_binary(tracer->arena, DO_EQUAL, false, tracer->lane, leader), false);
    return true;
}

/* False if its results are unknown. */
static bool write_results(struct tracer *tracer, const struct meaning *meaning,
                          const struct ptx_instruction *instruction) {
    const struct ptx_operand *result = instruction->operands;
    if (!meaning->kind || instruction->operand_count != meaning->operands)
        return false;
    if (meaning->kind == MEANS_LOAD_PARAMETER || meaning->kind == MEANS_STORE_PARAMETER)
        return move_parameters(tracer, meaning, instruction);
    if (meaning->kind == MEANS_ELECT)
        return elect(tracer, instruction);
    if (meaning->kind == MEANS_MOVE && result->kind == PTX_VECTOR)
        return unpack(tracer, meaning, instruction);
    struct term *value = arithmetic_result(tracer, meaning, instruction);
    if (!value || (ptx_has_members(result) && result->kind != PTX_PAIR))
        return false;
    if (result->kind == PTX_PAIR) {
        bool is_opposite = meaning->kind == MEANS_COMPARE && meaning->operands == 3;
        trace_write(tracer, instruction, &result->members[1],
                    is_opposite ? term_not(tracer->arena, value) : nullptr, false);
        result = result->members;
    }
    trace_write(tracer, instruction, result, value, meaning->result_is_signed);
    return true;
}

void instruction_trace(struct tracer *tracer, const struct ptx_instruction *instruction) {
    if (write_results(tracer, meaning_of(tracer, instruction->opcode), instruction))
        return;
    const struct isa_signature *signature = foreign_signature(tracer, instruction);
    if (signature)
        uses_collect(tracer, instruction, signature);
    forget_written(tracer, instruction, signature);
}
