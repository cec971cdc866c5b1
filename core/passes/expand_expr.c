/* Expands expressions: new symbols for old, views resolved, and one flat index for each access. */
#include "core/base/limits.h"
#include "core/passes/expander.h"
#include "core/tree/spell.h"

static struct expr *converted(struct expander *expander, enum dtype type, struct expr *expr) {
    return expr->type == type
               ? expr
               : simplify(expander->arena, expr_convert(expander->arena, type, expr));
}

struct expr *expand_binary(struct expander *expander, enum op op, struct expr *a, struct expr *b) {
    enum dtype type = dtype_common(a->type, b->type);
    return simplify(expander->arena, expr_binary(expander->arena, op, converted(expander, type, a),
                                                 converted(expander, type, b)));
}

/* 64 bits for a buffer that can pass 2 GiB; otherwise 32, unless the index itself is wider. */
static struct expr *widen(struct expander *expander, const struct symbol *buffer,
                          struct expr *index) {
    bool large = symbol_most_bytes(buffer) > INT32_MAX;
    return converted(expander, large || dtype_bits(index->type) == 64 ? DTYPE_INT64 : DTYPE_INT32,
                     index);
}

/* Most indices of an unrolled kernel are constants, which need no tree built and folded. */
static struct expr *constant_index(struct expander *expander, const struct symbol *buffer,
                                   struct expr **indices, struct place place) {
    wide flat = 0;
    for (size_t i = 0; i < buffer->shape.count; i++) {
        const struct expr *extent = buffer->shape.items[i];
        if (indices[i]->op != OP_CONST || extent->op != OP_CONST)
            return nullptr;
        flat = flat * extent->bits + indices[i]->bits;
        if (wide_abs(flat) > INT32_MAX)
            return nullptr;
    }
    return expr_integer(expander->arena, DTYPE_INT32, flat, place);
}

static struct expr *flat_index(struct expander *expander, const struct symbol *buffer,
                               struct expr **indices, struct place place) {
    size_t rank = buffer->shape.count;
    if (rank <= 1)
        return rank ? indices[0] : expr_integer(expander->arena, DTYPE_INT32, 0, place);
    struct expr *known = constant_index(expander, buffer, indices, place);
    if (known)
        return known;
    struct expr *parts[LIMIT_RANK];
    struct expr *stride = nullptr;
    for (size_t i = rank; i-- > 0;) {
        struct expr *index = widen(expander, buffer, indices[i]);
        parts[i] = stride ? expand_binary(expander, OP_MUL, index, stride) : index;
        if (i) {
            struct expr *extent = widen(expander, buffer, buffer->shape.items[i]);
            stride = stride ? expand_binary(expander, OP_MUL, extent, stride) : extent;
        }
    }
    for (size_t i = 1; i < rank; i++)
        parts[0] = expand_binary(expander, OP_ADD, parts[0], parts[i]);
    return parts[0];
}

/* Where a view's `index` along the window's dimension lies in the view's buffer. */
static struct expr *through_window(struct expander *expander, const struct symbol *buffer,
                                   const struct window *window, struct expr *index) {
    return expand_binary(expander, OP_ADD, widen(expander, buffer, window->origin),
                         widen(expander, buffer, index));
}

void expand_look_through(struct expander *expander, struct symbol *view) {
    const struct symbol *between = view->base;
    size_t rank = between->base->shape.count;
    struct window *windows = arena_copy(expander->arena, between->windows, rank * sizeof *windows);
    for (struct window *outer = windows; outer < windows + rank; outer++) {
        if (outer->dimension < 0)
            continue;
        const struct window *own = &view->windows[outer->dimension];
        *outer = (struct window){through_window(expander, between->base, outer, own->origin),
                                 own->dimension};
    }
    view->base = between->base;
    view->windows = windows;
}

static struct expr *element_of(struct expander *expander, const struct expr *access,
                               struct symbol *buffer, struct expr **indices) {
    if (buffer->kind != SYMBOL_VIEW) {
        struct expr *index = flat_index(expander, buffer, indices, access->place);
        return expr_new(expander->arena, access->op, access->type, buffer, &index, 1,
                        access->place);
    }
    struct expr *in_base[LIMIT_RANK] = {};
    for (size_t i = 0; i < buffer->base->shape.count; i++) {
        const struct window *window = &buffer->windows[i];
        in_base[i] = window->origin;
        if (window->dimension >= 0)
            in_base[i] = through_window(expander, buffer->base, window, indices[window->dimension]);
    }
    return element_of(expander, access, buffer->base, in_base);
}

static struct expr *expand_access(struct expander *expander, const struct expr *expr) {
    struct expr *indices[LIMIT_RANK] = {};
    for (size_t i = 0; i < expr->count; i++)
        indices[i] = expand_expr(expander, expr->args[i]);
    struct expr *buffer = expr->symbol->replacement;
    return buffer->op == OP_ERROR ? buffer : element_of(expander, expr, buffer->symbol, indices);
}

/* The arm that a constant condition does not choose is not looked at: it may well be undefined. */
static struct expr *decided_by(struct expander *expander, const struct expr *expr,
                               struct expr *first) {
    if (first->op != OP_CONST)
        return nullptr;
    if (expr->op == OP_SELECT)
        return expand_expr(expander, expr->args[first->bits ? 1 : 2]);
    return (expr->op == OP_LOGICAL_AND && !first->bits) ||
                   (expr->op == OP_LOGICAL_OR && first->bits)
               ? first
               : nullptr;
}

struct expr *expand_expr(struct expander *expander, struct expr *expr) {
    if (!expand_afford(expander, expr))
        return expr_error(expander->arena, expr->place);
    if (expr->op == OP_LOAD || expr->op == OP_ADDRESS)
        return expand_access(expander, expr);
    if (expr->op == OP_SYMBOL)
        return expr->symbol->replacement;
    if (!expr->count)
        return expr;
    struct expr *args[3] = {expand_expr(expander, expr->args[0])};
    struct expr *decided = decided_by(expander, expr, args[0]);
    if (decided)
        return decided;
    for (size_t i = 1; i < expr->count; i++)
        args[i] = expand_expr(expander, expr->args[i]);
    return simplify(expander->arena, expr_rebuild(expander->arena, expr, args));
}

struct expr *expand_constant(struct expander *expander, struct expr *expr, enum diag_code code) {
    struct expr *value = expand_expr(expander, expr);
    if (value->op == OP_CONST || value->op == OP_ERROR)
        return value;
    diag_error(expander->diags, code, expr->place,
               "`%.80s` has no value: it overflows, divides by zero or shifts too far",
               spell_text(expander->arena, value));
    return expr_error(expander->arena, expr->place);
}
