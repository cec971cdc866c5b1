/* Building a module, and reading it against the instruction table. */
#include "core/ptx/module.h"

#include <string.h>

struct ptx_module *ptx_module_new(struct arena *arena) {
    struct ptx_module module = {.arena = arena, .address_bits = 64, .opcode_by_text.arena = arena};
    return arena_copy(arena, &module, sizeof module);
}

struct ptx_function *ptx_add_function(struct ptx_module *module, const char *name) {
    struct ptx_function *function = ARENA_NEW(module->arena, struct ptx_function);
    function->name = name;
    function->id = (uint32_t)module->functions.count;
    VEC_PUSH(module->arena, &module->functions, function);
    return function;
}

struct ptx_variable *ptx_add_variable(struct ptx_module *module, struct ptx_variable variable) {
    variable.id = (uint32_t)module->variables.count;
    struct ptx_variable *added = arena_copy(module->arena, &variable, sizeof variable);
    VEC_PUSH(module->arena, &module->variables, added);
    return added;
}

struct ptx_operand ptx_add_register(struct ptx_module *module, struct ptx_function *function,
                                    const char *name, const struct isa_type *type) {
    VEC_PUSH(module->arena, &function->registers, (struct ptx_register){name, type});
    return (struct ptx_operand){.kind = PTX_REGISTER,
                                .index = (uint32_t)function->registers.count - 1};
}

static enum ptx_flow flow_of(const char *text) {
    static const struct {
        const char *name;
        enum ptx_flow flow;
    } flows[] = {{"bra", PTX_FLOW_BRANCH}, {"brx", PTX_FLOW_INDEXED}, {"call", PTX_FLOW_CALL},
                 {"ret", PTX_FLOW_RETURN}, {"exit", PTX_FLOW_EXIT},   {"trap", PTX_FLOW_EXIT}};
    size_t length = strcspn(text, ".");
    for (size_t i = 0; i < COUNT_OF(flows); i++) {
        if (strncmp(flows[i].name, text, length) == 0 && !flows[i].name[length])
            return flows[i].flow;
    }
    return PTX_FLOW_NEXT;
}

struct ptx_opcode *ptx_opcode(struct ptx_module *module, const char *text, size_t length) {
    void **slot = map_slot_bytes(&module->opcode_by_text, text, length);
    if (!*slot) {
        struct ptx_opcode *opcode = *slot = ARENA_NEW(module->arena, struct ptx_opcode);
        opcode->text = arena_strndup(module->arena, text, length);
        opcode->id = (uint32_t)module->opcodes.count;
        opcode->flow = flow_of(opcode->text);
        opcode->resolved = opcode->flow != PTX_FLOW_NEXT && opcode->flow != PTX_FLOW_EXIT;
        VEC_PUSH(module->arena, &module->opcodes, opcode);
    }
    return *slot;
}

const struct ptx_directive *ptx_directive(const struct ptx_function *function, const char *name) {
    VEC_EACH (directive, &function->directives) {
        if (strcmp(directive->name, name) == 0)
            return directive;
    }
    return nullptr;
}

const struct isa_instruction *ptx_form(const struct ptx_module *module, struct ptx_opcode *opcode) {
    if (!opcode->resolved)
        opcode->form = isa_look_up(module->arena, opcode->text);
    opcode->resolved = true;
    return opcode->form;
}

/* Signatures of one shape differ in a register's width, and ptxas is the judge of those. */
enum fit { FIT_NONE, FIT_SHAPE, FIT_EXACT };

static enum fit fit_operands(const struct ptx_function *function,
                             const struct ptx_operand *operands, const struct isa_operand *specs,
                             size_t count, bool in_bracket);

static enum fit fit_operand(const struct ptx_function *function, const struct ptx_operand *operand,
                            const struct isa_operand *spec, bool in_bracket) {
    if (ptx_has_members(operand)) {
        enum isa_shape shape = operand->kind == PTX_VECTOR ? ISA_VECTOR
                               : operand->kind == PTX_PAIR ? ISA_PAIR
                                                           : ISA_BRACKET;
        if (spec->shape != shape || spec->member_count != operand->index)
            return FIT_NONE;
        return fit_operands(function, operand->members, spec->members, spec->member_count,
                            shape == ISA_BRACKET);
    }
    if (spec->shape == ISA_BRACKET)
        return operand->is_address && spec->member_count == 1 ? FIT_EXACT : FIT_NONE;
    if (spec->shape == ISA_ADDRESS)
        return operand->is_address || in_bracket ? FIT_EXACT : FIT_NONE;
    if (spec->shape != ISA_VALUE || operand->is_address)
        return FIT_NONE;
    if (operand->kind != PTX_REGISTER)
        return spec->type.class == ISA_PREDICATE ? FIT_SHAPE : FIT_EXACT;
    return function->registers.items[operand->index].type->bits == spec->type.bits ? FIT_EXACT
                                                                                   : FIT_SHAPE;
}

static enum fit fit_operands(const struct ptx_function *function,
                             const struct ptx_operand *operands, const struct isa_operand *specs,
                             size_t count, bool in_bracket) {
    enum fit worst = FIT_EXACT;
    for (size_t i = 0; i < count && worst != FIT_NONE; i++) {
        enum fit fit = fit_operand(function, &operands[i], &specs[i], in_bracket);
        worst = fit < worst ? fit : worst;
    }
    return worst;
}

const struct isa_signature *ptx_signature(const struct ptx_module *module,
                                          const struct ptx_function *function,
                                          const struct ptx_instruction *instruction) {
    const struct isa_instruction *form = ptx_form(module, instruction->opcode);
    const struct isa_signature *best = nullptr;
    enum fit best_fit = FIT_NONE;
    for (size_t i = 0; form && i < form->signature_count && best_fit != FIT_EXACT; i++) {
        const struct isa_signature *signature = &form->signatures[i];
        if (signature->operand_count != instruction->operand_count)
            continue;
        enum fit fit = fit_operands(function, instruction->operands, signature->operands,
                                    signature->operand_count, false);
        if (fit > best_fit) {
            best = signature;
            best_fit = fit;
        }
    }
    return best;
}
