/* Expands loops. An unrolled loop becomes its copies, and a bound one a let under a guard or, where
 * there are too few threads, a loop with their number as its stride. */
#include "core/passes/expander.h"

static struct exit new_exit(struct expander *expander, const struct stmt *loop, const char *word) {
    block nowhere = {};
    return (struct exit){stmt_add(expander->arena, &nowhere, STMT_BLOCK, loop->place),
                         arena_printf(expander->arena, "%s_%s", loop->symbol->name, word)};
}

/* Appends the exit's block if something leaves it, or else only its statements.
 * Returns whether control can come out, given whether it reaches the block's own end. */
static bool close_exit(struct expander *expander, struct exit exit, bool reaches_end, block *out) {
    if (exit.block->symbol) {
        VEC_PUSH(expander->arena, out, exit.block);
        return !expander->budget->exhausted;
    }
    VEC_EACH (stmt, &exit.block->body)
        VEC_PUSH(expander->arena, out, *stmt);
    exit.block->body.count = 0;
    return reaches_end;
}

/* The body once, where `continue` goes to its end. */
static bool expand_iteration(struct expander *expander, const struct stmt *stmt, struct exit next,
                             block *out) {
    expander->on_continue = next;
    return close_exit(expander, next, expand_block(expander, &stmt->body, &next.block->body), out);
}

static void mark_copy(struct stmt *stmt, void *) {
    stmt->is_copy = true;
}

static bool expand_unrolled(struct expander *expander, const struct stmt *stmt, block *out) {
    struct expr *begin = expand_constant(expander, stmt->loop->begin, DIAG_TYPE_MISMATCH);
    struct expr *end = expand_constant(expander, stmt->loop->end, DIAG_TYPE_MISMATCH);
    struct expr *step = expand_constant(expander, stmt->loop->step, DIAG_TYPE_MISMATCH);
    if (expr_is(step, 0))
        diag_error(expander->diags, DIAG_TYPE_MISMATCH, stmt->loop->step->place,
                   "a loop's step cannot be 0");
    if (begin->op == OP_ERROR || end->op == OP_ERROR || !step->bits || !stmt->body.count)
        return true;
    if (!expander->outermost_unrolled)
        expander->outermost_unrolled = stmt;
    struct exit done = new_exit(expander, stmt, "done");
    struct exit next = new_exit(expander, stmt, "next");
    expander->on_break = done;
    bool goes_on = true;
    for (wide i = begin->bits; goes_on && (step->bits > 0 ? i < end->bits : i > end->bits);
         i += step->bits) {
        stmt->symbol->replacement =
            expr_integer(expander->arena, stmt->symbol->type, i, stmt->place);
        if (next.block->symbol)
            next = new_exit(expander, stmt, "next");
        goes_on = expand_iteration(expander, stmt, next, &done.block->body);
    }
    if (expander->outermost_unrolled == stmt) {
        expander->outermost_unrolled = nullptr;
        block_visit(&done.block->body, mark_copy, nullptr);
    }
    return close_exit(expander, done, goes_on, out);
}

/* Appends a loop over `range`, and returns it with its body still empty. */
static struct stmt *add_loop(struct expander *expander, const struct stmt *stmt, struct loop range,
                             const char *name, block *out) {
    range.end = expand_freeze(expander, range.end, stmt->symbol, "end", out);
    range.step = expand_freeze(expander, range.step, stmt->symbol, "step", out);
    struct stmt *loop = stmt_add(expander->arena, out, STMT_FOR, stmt->place);
    loop->loop = arena_copy(expander->arena, &range, sizeof range);
    loop->symbol = symbol_new(expander->kernel, SYMBOL_COUNTER, name, range.end->type, stmt->place);
    loop->symbol->facts = loop_counter_facts(&range);
    return loop;
}

static block *add_guard(struct expander *expander, struct expr *condition, struct place place,
                        block *out) {
    if (expr_is(condition, 1))
        return out;
    struct stmt *guard = stmt_add(expander->arena, out, STMT_IF, place);
    guard->value = condition;
    return &guard->body;
}

/* The turns are the loop's iterations, counted from 0. Returns this thread's, and moves *out to
 * the block that runs for it. */
static struct expr *take_turn(struct expander *expander, const struct stmt *stmt, const char *name,
                              block **out) {
    const struct loop *loop = stmt->loop;
    struct loop turns = {.begin = expand_expr(expander, loop->first),
                         .end = expand_expr(expander, loop_trips(expander->arena, loop)),
                         .step = expand_expr(expander, loop->threads)};
    if (loop->active)
        *out = add_guard(expander, expand_expr(expander, loop->active), stmt->place, *out);
    if (!loop->covered) {
        struct stmt *strided = add_loop(expander, stmt, turns, name, *out);
        *out = &strided->body;
        return expr_symbol(expander->arena, strided->symbol, stmt->place);
    }
    struct expr *turn = stmt_add_let(expander->kernel, *out, name, turns.begin, stmt->place);
    if (!loop->full)
        *out =
            add_guard(expander, expand_binary(expander, OP_LT, turn, turns.end), stmt->place, *out);
    return turn;
}

static void expand_bound(struct expander *expander, const struct stmt *stmt, block *out) {
    struct arena *arena = expander->arena;
    struct symbol *counter = stmt->symbol;
    if (expr_is(stmt->loop->begin, 0) && expr_is(stmt->loop->step, 1)) {
        counter->replacement =
            expr_convert(arena, counter->type, take_turn(expander, stmt, counter->name, &out));
    } else {
        struct expr *begin = expand_freeze(expander, expand_expr(expander, stmt->loop->begin),
                                           counter, "begin", out);
        struct expr *step =
            expand_freeze(expander, expand_expr(expander, stmt->loop->step), counter, "step", out);
        struct expr *turn =
            take_turn(expander, stmt, arena_printf(arena, "%s_turn", counter->name), &out);
        struct expr *value =
            expand_binary(expander, OP_ADD, expand_binary(expander, OP_MUL, turn, step), begin);
        expand_bind(expander, counter, expr_convert(arena, counter->type, value), out, stmt->place);
    }
    expand_iteration(expander, stmt, new_exit(expander, stmt, "next"), out);
}

static void expand_rolled(struct expander *expander, const struct stmt *stmt, block *out) {
    struct stmt *loop;
    if (stmt->loop) {
        struct loop range = {.begin = expand_expr(expander, stmt->loop->begin),
                             .end = expand_expr(expander, stmt->loop->end),
                             .step = expand_expr(expander, stmt->loop->step)};
        loop = add_loop(expander, stmt, range, stmt->symbol->name, out);
        stmt->symbol->replacement = expr_symbol(expander->arena, loop->symbol, stmt->place);
    } else {
        loop = stmt_add(expander->arena, out, STMT_WHILE, stmt->place);
        loop->value = expand_expr(expander, stmt->value);
    }
    expander->on_break = expander->on_continue = (struct exit){};
    expand_block(expander, &stmt->body, &loop->body);
}

bool expand_loop(struct expander *expander, const struct stmt *stmt, block *out) {
    struct exit on_break = expander->on_break;
    struct exit on_continue = expander->on_continue;
    bool goes_on = true;
    if (stmt->loop && stmt->loop->unroll)
        goes_on = expand_unrolled(expander, stmt, out);
    else if (stmt->loop && stmt->loop->first)
        expand_bound(expander, stmt, out);
    else
        expand_rolled(expander, stmt, out);
    expander->on_break = on_break;
    expander->on_continue = on_continue;
    return goes_on;
}
