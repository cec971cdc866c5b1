#include "core/tree/expr.h"

#include "core/base/limits.h"
#include "core/tree/tree.h"

enum { MOST_OPERATOR_ARGUMENTS = 3 };

static uint32_t mix(uint32_t hash, uint64_t word) {
    return (uint32_t)(((hash ^ word) * 0x9e3779b97f4a7c15) >> 32);
}

static struct expr *allocate(struct arena *arena, enum op op, enum dtype type, size_t count,
                             struct place place) {
    struct expr *expr = arena_alloc(arena, 1, sizeof *expr + count * sizeof(struct expr *));
    expr->op = op;
    expr->type = type;
    expr->hash = mix(op, (uint64_t)type << 8);
    expr->place = place;
    expr->count = count;
    return expr;
}

struct expr *expr_error(struct arena *arena, struct place place) {
    struct expr *expr = allocate(arena, OP_ERROR, DTYPE_ERROR, 0, place);
    expr->constant = true;
    expr->facts = facts_of_type(DTYPE_ERROR);
    return expr;
}

struct expr *expr_const(struct arena *arena, struct value value, struct place place) {
    struct expr *expr = allocate(arena, OP_CONST, value.type, 0, place);
    expr->constant = expr->stable = true;
    expr->bits = value.bits;
    expr->hash = mix(expr->hash, (uint64_t)value.bits);
    expr->facts = dtype_is_ranged(value.type) ? facts_range(value.bits, value.bits)
                                              : facts_of_type(value.type);
    return expr;
}

struct expr *expr_integer(struct arena *arena, enum dtype type, wide number, struct place place) {
    return expr_const(arena, (struct value){type, dtype_wrap(type, number)}, place);
}

/* A use of such a let counts as equal to the let's value, though not to a use of another let:
 * comparing two chains of lets could take exponential time. */
static bool is_transparent(const struct expr *expr) {
    return expr->op == OP_SYMBOL && expr->symbol->kind == SYMBOL_LET && expr->symbol->value->stable;
}

struct expr *expr_symbol(struct arena *arena, struct symbol *symbol, struct place place) {
    if (symbol->type == DTYPE_ERROR)
        return expr_error(arena, place);
    if (symbol->kind == SYMBOL_LET && symbol->value->op == OP_CONST)
        return expr_const(arena, expr_value(symbol->value), place);
    struct expr *expr = allocate(arena, OP_SYMBOL, symbol->type, 0, place);
    expr->constant = symbol->constant;
    expr->stable = symbol->kind != SYMBOL_VAR;
    expr->symbol = symbol;
    expr->hash = is_transparent(expr) ? symbol->value->hash : mix(expr->hash, symbol->id);
    expr->facts = symbol->facts;
    return expr;
}

static struct expr *fold(struct arena *arena, enum op op, enum dtype type, struct expr *const *args,
                         size_t count, struct place place) {
    struct value values[MOST_OPERATOR_ARGUMENTS];
    for (size_t i = 0; i < count; i++) {
        if (args[i]->op != OP_CONST)
            return nullptr;
        values[i] = expr_value(args[i]);
    }
    struct value result;
    return value_apply(op, type, values, &result) ? expr_const(arena, result, place) : nullptr;
}

static struct facts derive_facts(struct expr *expr) {
    struct facts facts[MOST_OPERATOR_ARGUMENTS];
    bool ranged = !expr->symbol && dtype_is_ranged(expr->type);
    for (size_t i = 0; i < expr->count && ranged; i++) {
        ranged = dtype_is_ranged(expr->args[i]->type);
        facts[i] = expr->args[i]->facts;
    }
    return ranged ? facts_apply(expr->op, expr->type, facts, &expr->exact)
                  : facts_of_type(expr->type);
}

static bool may_divide_badly(const struct expr *expr) {
    if (!op_divides(expr->op) || dtype_is_float(expr->type))
        return false;
    return expr->args[1]->facts.low <= 0 && expr->args[1]->facts.high >= -1;
}

struct expr *expr_new(struct arena *arena, enum op op, enum dtype type, struct symbol *buffer,
                      struct expr *const *args, size_t count, struct place place) {
    bool broken = type == DTYPE_ERROR;
    for (size_t i = 0; i < count; i++)
        broken |= args[i]->op == OP_ERROR;
    if (broken)
        return expr_error(arena, place);
    struct expr *expr = buffer ? nullptr : fold(arena, op, type, args, count, place);
    if (expr)
        return expr;

    expr = allocate(arena, op, type, count, place);
    expr->symbol = buffer;
    expr->hash = mix(expr->hash, buffer ? buffer->id : 0);
    /* The math library's results are known only on the GPU. */
    expr->constant = !buffer && (op_info(op)->rule != RULE_FLOATS || op == OP_SQRT);
    expr->stable = op != OP_LOAD;
    for (size_t i = 0; i < count; i++) {
        expr->args[i] = args[i];
        expr->hash = mix(expr->hash, (uint64_t)args[i]->hash << 16);
        expr->constant &= args[i]->constant;
        expr->stable &= args[i]->stable;
        expr->risky |= args[i]->risky;
    }
    expr->risky |= op == OP_LOAD || may_divide_badly(expr);
    expr->facts = derive_facts(expr);
    return expr;
}

struct expr *expr_rebuild(struct arena *arena, const struct expr *expr, struct expr *const *args) {
    return expr_new(arena, expr->op, expr->type, expr->symbol, args, expr->count, expr->place);
}

struct expr *expr_convert(struct arena *arena, enum dtype type, struct expr *a) {
    return a->type == type ? a : expr_new(arena, OP_CONVERT, type, nullptr, &a, 1, a->place);
}

struct expr *expr_unary(struct arena *arena, enum op op, struct expr *a) {
    return expr_new(arena, op, a->type, nullptr, &a, 1, a->place);
}

struct expr *expr_select(struct arena *arena, struct expr *condition, struct expr *a,
                         struct expr *b) {
    struct expr *args[] = {condition, a, b};
    return expr_new(arena, OP_SELECT, a->type, nullptr, args, 3, condition->place);
}

struct expr *expr_binary(struct arena *arena, enum op op, struct expr *a, struct expr *b) {
    enum op_rule rule = op_info(op)->rule;
    enum dtype type = rule == RULE_LOGIC   ? DTYPE_BOOL
                      : rule == RULE_SHIFT ? dtype_promote(a->type)
                                           : dtype_common(a->type, b->type);
    struct expr *args[] = {
        expr_convert(arena, type, a),
        expr_convert(arena, rule == RULE_SHIFT ? dtype_promote(b->type) : type, b),
    };
    return expr_new(arena, op, rule == RULE_COMPARISON ? DTYPE_BOOL : type, nullptr, args, 2,
                    a->place);
}

struct expr *expr_with(struct arena *arena, enum op op, struct expr *a, wide number) {
    enum dtype type = number == dtype_wrap(DTYPE_INT32, number) ? DTYPE_INT32 : DTYPE_INT64;
    return expr_binary(arena, op, a, expr_integer(arena, type, number, a->place));
}

struct expr *expr_rewrite(struct arena *arena, struct expr *expr,
                          struct expr *(*rewrite)(struct expr *node, void *context),
                          void *context) {
    struct expr *args[LIMIT_RANK];
    bool changed = false;
    for (size_t i = 0; i < expr->count; i++) {
        args[i] = expr_rewrite(arena, expr->args[i], rewrite, context);
        changed |= args[i] != expr->args[i];
    }
    return rewrite(changed ? expr_rebuild(arena, expr, args) : expr, context);
}

size_t expr_size(const struct expr *expr, size_t most) {
    size_t size = 1;
    for (size_t i = 0; i < expr->count && size <= most; i++)
        size += expr_size(expr->args[i], most - size);
    return size;
}

bool expr_equal(const struct expr *a, const struct expr *b) {
    if (a == b)
        return true;
    if (a->hash == b->hash && is_transparent(a) != is_transparent(b))
        return is_transparent(a) ? expr_equal(a->symbol->value, b)
                                 : expr_equal(a, b->symbol->value);
    if (a->hash != b->hash || a->op != b->op || a->type != b->type || a->bits != b->bits ||
        a->symbol != b->symbol || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    }
    return true;
}

bool expr_is_register(const struct expr *expr) {
    if (expr->op == OP_LOAD)
        return expr->symbol->space == SPACE_LOCAL && expr->args[0]->op == OP_CONST;
    return expr->op == OP_SYMBOL && expr->symbol->kind == SYMBOL_VAR;
}

struct symbol *expr_pointee(const struct expr *pointer) {
    while (pointer->op == OP_SELECT)
        pointer = pointer->args[1];
    return pointer->symbol->type == DTYPE_POINTER ? pointer->symbol->base : pointer->symbol;
}
