/* A fault is a changed immediate offset, or a changed state space in the opcode. */
#include "tests/sweep/plant.h"

#include <string.h>

#include "core/base/text.h"
#include "tests/support/scratch.h"

static const struct {
    const char *name;
    enum diag_code code;
    enum isa_space space;
    const char *word; /* of the opcode, and its replacement */
    const char *replacement;
} kinds[] = {
    [PLANT_SHARED_MISALIGNED] = {"shared address off by half its alignment", DIAG_MISALIGNED,
                                 ISA_SPACE_SHARED, nullptr, nullptr},
    [PLANT_GLOBAL_MISALIGNED] = {"global address off by half its alignment", DIAG_MISALIGNED,
                                 ISA_SPACE_GLOBAL, nullptr, nullptr},
    [PLANT_PAST_THE_END] = {"shared address off by all shared memory", DIAG_OUT_OF_BOUNDS,
                            ISA_SPACE_SHARED, nullptr, nullptr},
    [PLANT_GLOBAL_FOR_SHARED] = {".global for .shared", DIAG_ADDRESS_SPACE, ISA_SPACE_SHARED,
                                 ".shared.", ".global."},
    [PLANT_GENERIC_FOR_SHARED] = {".shared left out", DIAG_ADDRESS_SPACE, ISA_SPACE_SHARED,
                                  ".shared.", "."},
    [PLANT_SHARED_FOR_GLOBAL] = {".shared for .global", DIAG_ADDRESS_SPACE, ISA_SPACE_GLOBAL,
                                 ".global.", ".shared."},
};

struct site {
    struct ptx_instruction *at;
    struct ptx_instruction faulty;
};

typedef VEC(struct site) site_vec;

const char *plant_name(enum plant_kind kind) {
    return kinds[kind].name;
}

static int64_t shared_bytes(const struct ptx_function *kernel) {
    uint64_t bytes = 0;
    VEC_EACH (variable, &kernel->variables)
        bytes += (*variable)->space == ISA_SPACE_SHARED ? (*variable)->bytes : 0;
    return (int64_t)(bytes + 127) / 128 * 128;
}

/* False if the instruction cannot take that fault in operand `index`. */
static bool spoil(struct ptx_module *module, const struct ptx_function *kernel,
                  enum plant_kind kind, uint32_t index, struct ptx_instruction *instruction) {
    const struct isa_signature *signature = ptx_signature(module, kernel, instruction);
    const struct isa_operand *spec = signature ? &signature->operands[index] : nullptr;
    if (!spec || spec->shape != ISA_ADDRESS || spec->address.space != kinds[kind].space)
        return false;
    if (kinds[kind].word) {
        const char *right = instruction->opcode->text;
        const char *wrong =
            text_replace(scratch(), right, kinds[kind].word, kinds[kind].replacement);
        bool stays_right =
            kind == PLANT_GENERIC_FOR_SHARED && instruction->operands[index].kind == PTX_VARIABLE;
        instruction->opcode = ptx_opcode(module, wrong, strlen(wrong));
        return !stays_right && strcmp(right, wrong) != 0 && ptx_form(module, instruction->opcode);
    }
    struct ptx_operand *operands =
        arena_copy(scratch(), instruction->operands, instruction->operand_count * sizeof *operands);
    int64_t offset =
        kind == PLANT_PAST_THE_END ? shared_bytes(kernel) : spec->address.alignment / 2;
    operands[index].value += offset;
    instruction->operands = operands;
    return offset;
}

static site_vec find_sites(struct ptx_module *module, const struct ptx_function *kernel,
                           enum plant_kind kind) {
    site_vec sites = {};
    VEC_EACH (instruction, &kernel->instructions) {
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            struct site site = {instruction, *instruction};
            if (spoil(module, kernel, kind, i, &site.faulty))
                VEC_PUSH(scratch(), &sites, site);
        }
    }
    return sites;
}

static bool is_caught(struct ptx_module module, const struct findings_options *options,
                      const struct site *site, enum diag_code code) {
    struct ptx_instruction right = *site->at;
    *site->at = site->faulty;
    module.arena = arena_new(SIZE_MAX);
    finding_vec findings = findings_check(&module, options);
    bool caught = false;
    VEC_EACH (finding, &findings)
        caught |= finding->code == code && finding->place.line == right.place.line;
    arena_free(module.arena);
    *site->at = right;
    return caught;
}

void plant_faults(struct ptx_module *module, const struct findings_options *options, size_t most,
                  struct tally tallies[static PLANT_KIND_COUNT]) {
    VEC(struct ptx_function *) kernels = {};
    VEC_EACH (opcode, &module->opcodes) /* now, as the checks' arenas do not last */
        ptx_form(module, *opcode);
    VEC_EACH (function, &module->functions) {
        if ((*function)->is_entry)
            VEC_PUSH(scratch(), &kernels, *function);
        (*function)->is_entry = false;
    }
    VEC_EACH (kernel, &kernels) {
        (*kernel)->is_entry = true; /* so that it alone is traced */
        for (enum plant_kind kind = 0; kind < PLANT_KIND_COUNT; kind++) {
            site_vec sites = find_sites(module, *kernel, kind);
            size_t count = sites.count < most ? sites.count : most;
            for (size_t i = 0; i < count; i++) {
                const struct site *site = &sites.items[(2 * i + 1) * sites.count / (2 * count)];
                tallies[kind].planted++;
                tallies[kind].caught += is_caught(*module, options, site, kinds[kind].code);
            }
        }
        (*kernel)->is_entry = false;
    }
}
