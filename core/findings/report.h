/* Puts faults into words: who does what, and how to mend it. */
#pragma once

#include "core/findings/search.h"

struct reporter {
    struct arena *arena;
    const struct findings_options *options;
    struct known_launch shape; /* of the kernel at hand */
    finding_vec findings;
    struct map places; /* those that have a finding, with its code */
};

/* False if the operand has such a finding already, as have all copies of unrolled code after the
 * first, or if there are as many findings as anyone reads. */
bool report_is_due(const struct reporter *reporter, enum diag_code code,
                   const struct ptx_instruction *instruction, uint32_t operand);

/* Sets the finding's place, and keeps it if it is due. */
void report_add(struct reporter *reporter, const struct ptx_instruction *instruction,
                uint32_t operand, struct finding finding);

void report_space(struct reporter *reporter, const struct witness *witness);
void report_bounds(struct reporter *reporter, const struct witness *witness);
void report_size(struct reporter *reporter, const struct witness *witness);

/* `other` is nullptr, or an access that cannot be aligned if the witness's is. */
void report_alignment(struct reporter *reporter, const struct witness *witness,
                      const struct witness *other);

/* rules.c: what is wrong with an instruction of parsed text whether or not it runs. */
void report_broken_rules(struct reporter *reporter, const struct ptx_module *module,
                         const struct ptx_function *function);
