/* A plain load or store has its buffer's own space and alignment, so it can only miss its bounds.
 */
#include "core/findings/triage.h"

/* Of a buffer whose size is no constant, only the start is known. */
static bool is_in_bounds(const struct expr *element) {
    if (!element->count)
        return true;
    struct facts index = element->args[0]->facts;
    return index.low >= 0 && (!symbol_has_constant_shape(element->symbol) ||
                              index.high < symbol_most_elements(element->symbol));
}

static void visit_expr(struct expr **slot, bool written, void *has_doubt) {
    struct expr *expr = *slot;
    *(bool *)has_doubt |= expr->op == OP_LOAD && !is_in_bounds(expr);
    for (size_t i = 0; i < expr->count; i++)
        visit_expr(&expr->args[i], written, has_doubt);
}

static void visit_operand(struct operand *operand, void *has_doubt) {
    *(bool *)has_doubt |= operand->spec->shape == ISA_ADDRESS || (operand->spec->flags & ISA_SIZE);
}

static void visit_stmt(struct stmt *stmt, void *has_doubt) {
    if (*(bool *)has_doubt)
        return;
    if (stmt->kind == STMT_PTX)
        operands_visit(stmt->instruction->operands, stmt->instruction->operand_count, visit_operand,
                       has_doubt);
    stmt_visit_exprs(stmt, visit_expr, has_doubt);
}

bool findings_are_possible(const kernel_vec *kernels) {
    bool has_doubt = false;
    VEC_EACH (kernel, kernels)
        block_visit(&(*kernel)->body, visit_stmt, &has_doubt);
    return has_doubt;
}
