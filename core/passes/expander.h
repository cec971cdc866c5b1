/* What expansion's files share. Expansion copies the tree: each declaration that it passes gets a
 * new symbol, noted in the old one's `replacement`, so each copy of a loop's body has its own. */
#pragma once

#include "core/passes/passes.h"
#include "core/passes/simplify.h"

/* Where a jump goes in a loop that expansion has taken apart: the end of a block. */
struct exit {
    struct stmt *block;
    const char *label;
};

struct expander {
    struct arena *arena;
    struct kernel *kernel;
    struct diags *diags;
    struct expansion_budget *budget;
    const struct stmt *outermost_unrolled;
    /* Of the innermost loop; no block where C's own jump will do. */
    struct exit on_break;
    struct exit on_continue;
};

/* expand.c */

/* False once control cannot reach the end of `out`, or the budget is spent. */
bool expand_block(struct expander *expander, const block *body, block *out);

/* Charges one node to the budget; false once that is spent. */
bool expand_afford(struct expander *expander, const struct expr *expr);

/* Makes `symbol` stand for a value that is expanded already, with a let if one is needed. */
void expand_bind(struct expander *expander, struct symbol *symbol, struct expr *value, block *out,
                 struct place place);

/* `value` as it is now, whatever is assigned later: if need be, in a let named OWNER_ROLE. */
struct expr *expand_freeze(struct expander *expander, struct expr *value,
                           const struct symbol *owner, const char *role, block *out);

/* expand_expr.c */

struct expr *expand_expr(struct expander *expander, struct expr *expr);

/* An expression that the checker found constant: an OP_CONST, or an OP_ERROR after a report. */
struct expr *expand_constant(struct expander *expander, struct expr *expr, enum diag_code code);

/* Makes a view of an expanded view look straight on the buffer, as that one does. */
void expand_look_through(struct expander *expander, struct symbol *view);

/* expr_binary(), simplified. */
struct expr *expand_binary(struct expander *expander, enum op op, struct expr *a, struct expr *b);

/* expand_loop.c and expand_instruction.c */

bool expand_loop(struct expander *expander, const struct stmt *stmt, block *out);
void expand_instruction(struct expander *expander, const struct stmt *stmt, block *out);
