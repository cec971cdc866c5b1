/* A loop is tested at its foot, and before it is entered unless that must pass. */
#include "core/lower/lowerer.h"

/* The assembler unrolls a loop of unknown length four times, and so does NVRTC before it. */
enum { COPIES = 4, MOST_COPIED_NODES = 96, MOST_COPIED_STEP = 1 << 20 };

static bool surely_runs(const struct loop *loop) {
    struct facts begin = loop->begin->facts;
    struct facts end = loop->end->facts;
    return (loop->step->facts.low >= 0 && begin.high < end.low) ||
           (loop->step->facts.high < 0 && begin.low > end.high);
}

/* Returns the condition for going round again. */
static struct expr *enter_for(struct coder *coder, const struct stmt *stmt) {
    const struct symbol *symbol = stmt->symbol;
    struct ptx_operand counter = coder_register(coder, symbol->name, symbol->type);
    coder_assign(coder, counter, stmt->loop->begin);
    coder->values[symbol->id] = counter;
    return loop_condition(coder->arena, stmt->loop,
                          expr_symbol(coder->arena, stmt->symbol, stmt->place));
}

static void lower_iteration(struct coder *coder, const struct stmt *stmt) {
    lower_apart(coder, &stmt->body);
    coder->place = stmt->place;
    coder_place_label(coder, coder->on_continue);
    VEC_EACH (cursor, &coder->cursors)
        EMIT(coder, "add.u64", cursor->pointer, cursor->pointer, cursor->step);
}

/* The counter moves once for all copies, or the assembler would not unroll them further. Until
 * then, what is computed from it can be reused. */
static void lower_counted(struct coder *coder, const struct stmt *stmt, int copies) {
    struct ptx_operand *value = &coder->values[stmt->symbol->id];
    const struct ptx_operand counter = *value;
    const struct expr *step = stmt->loop->step;
    enum dtype type = stmt->symbol->type;
    const char *add = opcode_typed(coder, "add", type);
    coder->is_mutable.items[counter.index] = false;
    stretch_begin(coder);
    for (int copy = 0; copy < copies; copy++) {
        if (copy)
            *value = COMPUTE(coder, type, add, counter, immediate((int64_t)step->bits * copy));
        lower_iteration(coder, stmt);
    }
    stretch_end(coder);
    coder->is_mutable.items[counter.index] = true;
    *value = counter;
    EMIT(coder, add, counter, counter,
         copies > 1 ? immediate((int64_t)step->bits * copies) : lower_expr(coder, step));
}

static void lower_cycle(struct coder *coder, const struct stmt *stmt, struct ptx_operand top,
                        int copies, const struct expr *goes_on) {
    coder_place_label(coder, top);
    stretch_begin(coder);
    if (stmt->loop)
        lower_counted(coder, stmt, copies);
    else
        lower_iteration(coder, stmt);
    lower_branch(coder, goes_on, true, top);
    stretch_end(coder);
}

static void weigh_expr(struct expr **slot, bool, void *weight) {
    *(size_t *)weight += expr_size(*slot, MOST_COPIED_NODES);
}

/* Jumps, buffers and a kernel's own instructions are each lowered once. */
static void weigh_statement(struct stmt *stmt, void *weight) {
    if (stmt->kind == STMT_LET || stmt->kind == STMT_VAR || stmt->kind == STMT_SET ||
        stmt->kind == STMT_IF || (stmt->kind == STMT_BLOCK && !stmt->symbol))
        stmt_visit_exprs(stmt, weigh_expr, weight);
    else
        *(size_t *)weight += MOST_COPIED_NODES + 1;
}

/* The assembler does better by itself where it knows the length. */
static bool gains_by_copies(const struct coder *coder, const struct stmt *stmt) {
    const struct loop *loop = stmt->loop;
    if (!coder->cursors.count || loop->step->op != OP_CONST || loop->step->bits < 1 ||
        loop->step->bits > MOST_COPIED_STEP ||
        (loop->begin->op == OP_CONST && loop->end->op == OP_CONST) ||
        loop->end->facts.high - loop->begin->facts.low < loop->step->bits * COPIES * COPIES)
        return false;
    size_t weight = 0;
    block_visit(&stmt->body, weigh_statement, &weight);
    return weight <= MOST_COPIED_NODES;
}

/* Runs the iterations COPIES at a time, and leaves the last few for the cycle at `rest`. */
static void lower_copies(struct coder *coder, const struct stmt *stmt, struct ptx_operand rest,
                         const struct expr *goes_on) {
    struct arena *arena = coder->arena;
    wide ahead = stmt->loop->step->bits * (COPIES - 1);
    enum dtype type = stmt->symbol->type;
    struct expr *end = expr_binary(arena, OP_MAX, stmt->loop->end,
                                   expr_integer(arena, type, dtype_min(type) + ahead, stmt->place));
    struct expr *all_fit =
        expr_binary(arena, OP_LT, expr_symbol(arena, stmt->symbol, stmt->place),
                    expr_binary(arena, OP_SUB, end, expr_integer(arena, type, ahead, stmt->place)));
    lower_branch(coder, all_fit, false, rest);
    stretch_begin(coder);
    lower_cycle(coder, stmt,
                coder_label(coder, arena_printf(arena, "for_%s_x%d", stmt->symbol->name, COPIES)),
                COPIES, all_fit);
    lower_branch(coder, goes_on, false, coder_need_label(coder, &coder->on_break, "done"));
    stretch_end(coder);
}

void lower_loop(struct coder *coder, const struct stmt *stmt) {
    struct ptx_operand on_break = coder->on_break;
    struct ptx_operand on_continue = coder->on_continue;
    coder->on_break = coder->on_continue = NO_LABEL;
    const struct expr *goes_on = stmt->loop ? enter_for(coder, stmt) : stmt->value;
    if (!(stmt->loop ? surely_runs(stmt->loop) : expr_is(goes_on, 1)))
        lower_branch(coder, goes_on, false, coder_need_label(coder, &coder->on_break, "done"));
    stretch_begin(coder);
    if (stmt->loop && coder->lowerer->loops == LOOPS_TUNED)
        coder->cursors = cursors_start(coder, stmt);
    coder->lowerer->has_tuned_loop |= coder->cursors.count > 0;
    struct ptx_operand top = coder_label(
        coder, stmt->loop ? arena_printf(coder->arena, "for_%s", stmt->symbol->name) : "while");
    bool is_copied = stmt->loop && gains_by_copies(coder, stmt);
    if (is_copied)
        lower_copies(coder, stmt, top, goes_on);
    size_t first = coder->function->instructions.count;
    lower_cycle(coder, stmt, top, 1, goes_on);
    if (is_copied)
        coder->function->instructions.items[first].pragma = "\"nounroll\"";
    coder->cursors.count = 0;
    stretch_end(coder);
    coder_place_label(coder, coder->on_break);
    coder->on_break = on_break;
    coder->on_continue = on_continue;
}
