/* The address checker: what can be proved wrong with a module's addresses before it runs.
 *
 * A finding has a witness: one thread, in one block and one iteration of each loop, for which every
 * condition around the instruction is known to hold. docs/findings.md has the rules. */
#pragma once

#include "core/ptx/module.h"

/* What a request says of the launch. Extents are 0 where it says nothing. */
struct findings_launch {
    const char *entry; /* nullptr for every kernel */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
};

enum findings_input {
    FINDINGS_LOWERED,     /* from a kernel tree, whose instructions have been checked */
    FINDINGS_ASSEMBLED,   /* from text that the assembler took, so that nothing is an error */
    FINDINGS_UNASSEMBLED, /* from text that it refused, or has not seen */
};

struct findings_options {
    enum findings_input input;
    target_set targets;
    struct findings_launch launch;
    /* What the user calls a variable or a function; nullptr if that is its name in the module. */
    const char *(*source_name)(struct arena *arena, const char *symbol);
};

struct finding {
    enum severity severity;
    enum diag_code code;
    struct place place;
    uint32_t call_line; /* of the kernel's call that led there; 0 if it is in the kernel itself */
    const char *message;
    const char *help;
};

typedef VEC(struct finding) finding_vec;

/* At most one for each code and place, in module->arena. Takes time in proportion to the module. */
finding_vec findings_check(const struct ptx_module *module, const struct findings_options *options);

/* Passes over any whose code `diags` has at the same place already. */
void findings_report(const finding_vec *findings, struct diags *diags);
