/* The rules that a kernel tree is held to before it is lowered, for modules that were parsed. */
#include <inttypes.h>

#include "core/findings/report.h"

struct inspection {
    struct reporter *reporter;
    const struct ptx_module *module;
    const struct ptx_function *function;
    const struct ptx_instruction *instruction;
    target_set targets;
    struct diags *said; /* by the table */
};

static bool may_be_refused(const struct inspection *at) {
    return at->reporter->options->input == FINDINGS_UNASSEMBLED;
}

/* Makes a finding of what the table has just said, if anything. */
static void adopt(struct inspection *at, uint32_t operand, const char *help) {
    if (!at->said->list.count)
        return;
    const struct diag *diag = at->said->list.items[0];
    report_add(at->reporter, at->instruction, operand,
               (struct finding){diag->severity, diag->code, .message = diag->message,
                                .help = diag->help ? diag->help : help});
    at->said = diags_new(at->reporter->arena);
}

/* The assembler holds instructions to the text's own `.target`, which may be older than the GPU. */
static void check_targets(struct inspection *at, const char *what, target_set supported) {
    if ((at->targets & supported) == at->targets ||
        !report_is_due(at->reporter, DIAG_NEEDS_TARGET, at->instruction, 0))
        return;
    isa_check_targets(what, supported, at->targets, place_of(nullptr), at->said);
    struct diag *diag = at->said->list.items[0];
    if (at->targets != at->reporter->options->targets)
        diag_help(at->said, diag, "%s; the target meant is the one in `.target`", diag->help);
    adopt(at, 0, nullptr);
}

static void check_offset(struct inspection *at, uint32_t index) {
    const struct ptx_operand *operand = &at->instruction->operands[index];
    if (!operand->is_address || operand->kind == PTX_INTEGER ||
        operand->value == (int32_t)operand->value)
        return;
    report_add(at->reporter, at->instruction, index,
               (struct finding){
                   SEVERITY_WARNING, DIAG_OFFSET_RANGE,
                   .message = arena_printf(at->reporter->arena,
                                           "the offset %" PRId64 " of `%s` does not fit in int32",
                                           operand->value, at->instruction->opcode->text),
                   .help = "add it to the address in a 64-bit register"});
}

static void check_width(struct inspection *at, uint32_t index, const struct isa_operand *spec) {
    const struct ptx_operand *operand = &at->instruction->operands[index];
    enum isa_space space = spec->address.space;
    if (spec->shape != ISA_ADDRESS || operand->kind != PTX_REGISTER ||
        (space != ISA_SPACE_GENERIC && space != ISA_SPACE_GLOBAL) ||
        at->function->registers.items[operand->index].type->bits >= at->module->address_bits)
        return;
    bool is_generic = space == ISA_SPACE_GENERIC;
    /* For older targets the assembler only warns. */
    bool fails = may_be_refused(at) && (at->reporter->options->targets & TARGETS_FROM(TARGET_90));
    report_add(
        at->reporter, at->instruction, index,
        (struct finding){
            fails ? SEVERITY_ERROR : SEVERITY_WARNING, DIAG_ADDRESS_SPACE,
            .message = arena_printf(at->reporter->arena,
                                    "operand `%s` of `%s` is a 64-bit %s address, but it is given "
                                    "a 32-bit register",
                                    spec->name, at->instruction->opcode->text,
                                    is_generic ? "generic" : "global"),
            .help = is_generic ? "for a shared address add .shared to the instruction; otherwise "
                                 "pass the pointer in 64 bits (\"l\" in inline asm)"
                               : "pass the pointer in 64 bits (\"l\" in inline asm)"});
}

static void check_assembly(struct inspection *at, const struct isa_signature *signature) {
    const struct ptx_instruction *instruction = at->instruction;
    const struct isa_instruction *form = instruction->opcode->form;
    target_set supported = signature ? signature->targets : 0;
    for (size_t i = 0; form && i < form->signature_count; i++) {
        if (!signature || form->signatures[i].operand_count == instruction->operand_count)
            supported |= form->signatures[i].targets;
    }
    if (supported)
        check_targets(at, instruction->opcode->text, supported);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == PTX_SPECIAL)
            check_targets(at, operand->special->name, operand->special->targets);
        if (!signature || operand->kind != PTX_INTEGER ||
            !(signature->operands[i].flags & ISA_SIZE))
            continue;
        isa_check_constant(form, &signature->operands[i], operand->value, place_of(nullptr),
                           at->said);
        adopt(at, i, "use one of those sizes");
    }
}

static bool has_address(const struct ptx_instruction *instruction) {
    bool found = false;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        found |= instruction->operands[i].is_address;
    return found;
}

void report_broken_rules(struct reporter *reporter, const struct ptx_module *module,
                         const struct ptx_function *function) {
    struct inspection at = {reporter, module, function, .said = diags_new(reporter->arena)};
    enum target written;
    at.targets = module->target && target_find(module->target, &written)
                     ? TARGET_BIT(written)
                     : reporter->options->targets;
    VEC_EACH (instruction, &function->instructions) {
        if (!may_be_refused(&at) && !has_address(instruction))
            continue;
        at.instruction = instruction;
        const struct isa_signature *signature = ptx_signature(module, function, instruction);
        if (may_be_refused(&at))
            check_assembly(&at, signature);
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            check_offset(&at, i);
            if (signature)
                check_width(&at, i, &signature->operands[i]);
        }
    }
}
