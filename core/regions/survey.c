/* Facts about buffers that hold whatever the indices: whose address escapes, and what is written.
 */
#include "core/regions/walk.h"

struct expr *survey_followed(const struct symbol *pointer) {
    return pointer->value->op == OP_ADDRESS && pointer->value->stable ? pointer->value : nullptr;
}

/* Marks what `expr` points into, if `escaping`, and what any number inside it is the address of. */
static void mark_escapes(struct survey *survey, const struct expr *expr, bool escaping) {
    if (expr->type == DTYPE_POINTER && escaping && expr->op != OP_SELECT)
        survey->escapes[symbol_root(expr_pointee(expr))->id] = true;
    for (size_t i = 0; i < expr->count; i++)
        mark_escapes(survey, expr->args[i], escaping || expr->type != DTYPE_POINTER);
}

static void mark_slot(struct expr **slot, bool, void *survey) {
    mark_escapes(survey, *slot, false);
}

static void mark_operand(struct operand *operand, void *survey) {
    if (operand->value)
        mark_escapes(survey, operand_pointer(operand) ? operand_pointer(operand) : operand->value,
                     false);
}

static void mark_statement(struct stmt *stmt, void *survey) {
    if (stmt->instruction)
        operands_visit(stmt->instruction->operands, stmt->instruction->operand_count, mark_operand,
                       survey);
    else if (stmt->kind == STMT_LET && stmt->value->type == DTYPE_POINTER)
        mark_escapes(survey, stmt->value, !survey_followed(stmt->symbol));
    else
        stmt_visit_exprs(stmt, mark_slot, survey);
}

struct survey survey_new(struct kernel *kernel, struct arena *scratch, struct solver *solver) {
    struct survey survey = {.arena = scratch,
                            .kernel = kernel,
                            .solver = solver,
                            .meanings =
                                ARENA_ARRAY(kernel->arena, struct meaning, kernel->symbol_count),
                            .escapes = ARENA_ARRAY(kernel->arena, bool, kernel->symbol_count)};
    block_visit(&kernel->body, mark_statement, &survey);
    VEC_EACH (param, &kernel->params) {
        if (survey.escapes[(*param)->id])
            VEC_PUSH(kernel->arena, &survey.escaped, *param);
    }
    return survey;
}

static void note_written(struct walk *walk, struct symbol *symbol) {
    walk->survey->meanings[symbol_root(symbol)->id].written_in = walk->number;
}

/* Any use of a pointer counts as a write through it. */
static void note_writes(struct expr **slot, bool written, void *walk) {
    struct expr *expr = *slot;
    if (expr->type == DTYPE_POINTER)
        note_written(walk, expr_pointee(expr));
    else if (written && expr->symbol)
        note_written(walk, expr->symbol);
    for (size_t i = 0; i < expr->count; i++)
        note_writes(&expr->args[i], false, walk);
}

static void note_statement(struct stmt *stmt, void *walk) {
    stmt_visit_exprs(stmt, note_writes, walk);
}

bool walk_writes(struct walk *walk, struct symbol *symbol) {
    if (!walk->knows_writes)
        block_visit(walk->scope ? &walk->scope->body : &walk->survey->kernel->body, note_statement,
                    walk);
    walk->knows_writes = true;
    size_t id = symbol_root(symbol)->id;
    return walk->survey->escapes[id] || walk->survey->meanings[id].written_in == walk->number;
}
