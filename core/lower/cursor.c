/* A cursor is a pointer into global memory that moves with a loop's counter. The assembler does not
 * know that an index cannot wrap, so it would widen the index anew in each copy of a loop that it
 * unrolls. A cursor's steps become the offsets of those copies. */
#include "core/lower/lowerer.h"

/* Each cursor holds two registers; and lets can spell an index of any size in few lines. */
enum { MOST_CURSORS = 8, MOST_NODES = 64 };

/* An integer in the n-th iteration is first + n * change, modulo 2^64. */
struct progression {
    struct expr *first;  /* nullptr if it is no such thing */
    struct expr *change; /* nullptr for 0 */
};

struct search {
    struct coder *coder;
    const struct stmt *loop;
    cursor_vec cursors;
    int nodes_left;
};

static bool is_lowered(const struct search *search, const struct symbol *symbol) {
    return symbol != search->loop->symbol && search->coder->values[symbol->id].kind != PTX_UNKNOWN;
}

static bool is_invariant(struct search *search, const struct expr *expr) {
    bool invariant = expr->stable && !expr->risky && --search->nodes_left > 0 &&
                     (!expr->symbol || is_lowered(search, expr->symbol));
    for (size_t i = 0; invariant && i < expr->count; i++)
        invariant = is_invariant(search, expr->args[i]);
    return invariant;
}

static struct expr *widened(const struct search *search, struct expr *expr) {
    return expr_convert(search->coder->arena, DTYPE_UINT64, expr);
}

static struct expr *sum(struct arena *arena, enum op op, struct expr *a, struct expr *b) {
    if (!b || expr_is(b, 0))
        return a;
    if (!a || expr_is(a, 0))
        return op == OP_ADD ? b : expr_unary(arena, OP_NEGATE, b);
    return expr_binary(arena, op, a, b);
}

static struct expr *product(struct arena *arena, struct expr *a, struct expr *factor) {
    if (!a || expr_is(a, 0))
        return a;
    return expr_is(a, 1) ? factor : expr_binary(arena, OP_MUL, a, factor);
}

static struct progression combine(struct arena *arena, enum op op, struct progression a,
                                  struct progression b) {
    if (!a.first || !b.first || (op == OP_MUL && a.change && b.change))
        return (struct progression){};
    if (op != OP_MUL)
        return (struct progression){sum(arena, op, a.first, b.first),
                                    sum(arena, op, a.change, b.change)};
    struct progression moving = a.change ? a : b;
    struct expr *factor = a.change ? b.first : a.first;
    return (struct progression){product(arena, moving.first, factor),
                                product(arena, moving.change, factor)};
}

/* Only exact operations are taken apart, so it holds in each iteration that evaluates `expr`. */
static struct progression progression_of(struct search *search, struct expr *expr) {
    struct arena *arena = search->coder->arena;
    const struct stmt *loop = search->loop;
    if (!dtype_is_ranged(expr->type) || !expr->stable || --search->nodes_left <= 0)
        return (struct progression){};
    if (is_invariant(search, expr))
        return (struct progression){.first = widened(search, expr)};
    /* `first` is computed before the loop, where the counter holds its first value. */
    if (expr->op == OP_SYMBOL && expr->symbol == loop->symbol)
        return (struct progression){
            widened(search, loop->loop->begin->op == OP_CONST ? loop->loop->begin : expr),
            widened(search, loop->loop->step)};
    if (expr->op == OP_SYMBOL && expr->symbol->kind == SYMBOL_LET)
        return progression_of(search, expr->symbol->value);
    if (expr->exact && expr->op == OP_CONVERT)
        return progression_of(search, expr->args[0]);
    if (!expr->exact || (expr->op != OP_ADD && expr->op != OP_SUB && expr->op != OP_MUL))
        return (struct progression){};
    struct progression a = progression_of(search, expr->args[0]);
    return combine(arena, expr->op, a, progression_of(search, expr->args[1]));
}

static const struct cursor *find(const cursor_vec *cursors, const struct symbol *base,
                                 const struct expr *index) {
    VEC_EACH (cursor, cursors)
        if (cursor->base == base && expr_equal(cursor->index, index))
            return cursor;
    return nullptr;
}

static struct expr *consider(struct expr *access, void *context) {
    struct search *search = context;
    if ((access->op != OP_LOAD && access->op != OP_ADDRESS) ||
        search->cursors.count == MOST_CURSORS || expr_pointee(access)->space != SPACE_GLOBAL ||
        !is_lowered(search, access->symbol))
        return access;
    struct expr *index = lower_varying_part(access->args[0], &(uint64_t){});
    if (find(&search->cursors, access->symbol, index))
        return access;
    search->nodes_left = MOST_NODES;
    struct progression progression = progression_of(search, index);
    if (progression.change)
        VEC_PUSH(search->coder->arena, &search->cursors,
                 (struct cursor){access->symbol, index, progression.first,
                                 .change = progression.change});
    return access;
}

static void search_slot(struct expr **slot, bool, void *context) {
    const struct search *search = context;
    expr_rewrite(search->coder->arena, *slot, consider, context);
}

static void search_statement(struct stmt *stmt, void *context) {
    stmt_visit_exprs(stmt, search_slot, context);
}

static void note_loop(struct stmt *stmt, void *context) {
    *(bool *)context |= stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE;
}

/* The counter's own overflow is undefined only if it is signed. */
static bool may_wrap(const struct stmt *loop) {
    const struct symbol *counter = loop->symbol;
    return !dtype_is_ranged(counter->type) ||
           (dtype_is_unsigned(counter->type) &&
            counter->facts.high + loop->loop->step->facts.high > dtype_max(counter->type));
}

cursor_vec cursors_start(struct coder *coder, const struct stmt *loop) {
    struct search search = {coder, .loop = loop};
    bool has_inner_loop = false;
    block_visit(&loop->body, note_loop, &has_inner_loop);
    if (!has_inner_loop && !may_wrap(loop))
        block_visit(&loop->body, search_statement, &search);
    VEC_EACH (cursor, &search.cursors) {
        struct expr *first = expr_new(coder->arena, OP_ADDRESS, DTYPE_POINTER, cursor->base,
                                      &cursor->first, 1, loop->place);
        const struct symbol *buffer = expr_pointee(first);
        cursor->pointer =
            coder_register(coder, arena_printf(coder->arena, "%s_at", buffer->name), DTYPE_UINT64);
        coder_assign(coder, cursor->pointer, first);
        cursor->step = lower_expr(
            coder, expr_with(coder->arena, OP_MUL, cursor->change, dtype_bytes(buffer->type)));
        coder->is_mutable.items[cursor->pointer.index] = false;
    }
    return search.cursors;
}

const struct ptx_operand *cursor_pointer(const struct coder *coder, const struct symbol *base,
                                         const struct expr *index) {
    const struct cursor *cursor = find(&coder->cursors, base, index);
    return cursor ? &cursor->pointer : nullptr;
}
