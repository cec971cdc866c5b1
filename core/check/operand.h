/* Instruction operands, in two steps: each is typed once, then tried against each signature. */
#pragma once

#include "core/check/checker.h"

/* An operand as the request gives it. */
struct given {
    struct ast_expr *ast;
    struct expr *value;  /* nullptr for `_`, a special register, and what has members */
    struct expr *offset; /* if it is addr(value, offset) */
    const struct isa_special *special;
    const char *select;
    struct given *members;
    size_t member_count;
};

struct given operand_read(struct checker *checker, struct ast_expr *ast);

/* Fills *operand, and reports to `diags` how `given` falls short of `spec`. */
void operand_match(struct checker *checker, struct diags *diags, const struct given *given,
                   const struct isa_operand *spec, struct operand *operand);
