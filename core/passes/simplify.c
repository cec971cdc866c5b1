#include "core/passes/simplify.h"

#include "core/tree/tree.h"

bool linear_sums_fit(const struct linear *form, enum dtype type, wide highest) {
    if (!linear_is_small(form))
        return false;
    wide below = 0;
    wide above = 0;
    VEC_EACH (term, &form->terms) {
        struct facts facts = linear_facts(&(struct linear){.terms = {term, 1, 1}});
        if (wide_abs(term->factor) > dtype_max(type) ||
            !facts_within(term->atom->facts, dtype_min(type), dtype_max(type)))
            return false;
        if (term->factor < 0 && -facts.low > dtype_max(type))
            return false;
        below += wide_min(facts.low, 0);
        above += wide_max(facts.high, 0);
    }
    /* A part of the sum is the whole less the other parts, and those are at least `below`. */
    above = wide_min(above, highest - form->constant - below);
    return below + wide_min(form->constant, 0) >= dtype_min(type) &&
           above + wide_max(form->constant, 0) <= dtype_max(type) &&
           wide_abs(form->constant) <= dtype_max(type);
}

/* In the type of `like`; nullptr if that is not safe. */
static struct expr *build(struct arena *arena, const struct linear *form, const struct expr *like) {
    if (!linear_sums_fit(form, like->type, linear_facts(form).high))
        return nullptr;
    return linear_build(arena, form, like->type, like->place);
}

/* False if no part of `a` is a multiple of the divisor. */
static bool split_multiples(struct arena *arena, struct expr *a, wide divisor,
                            struct linear_split *split) {
    struct linear form =
        linear_of(&(struct linear_reader){.arena = arena, .resolve = linear_through_lets}, a);
    *split = linear_split(arena, &form, divisor);
    return linear_is_small(&form) && (split->quotient.terms.count || split->quotient.constant);
}

static struct expr *with_left(struct arena *arena, const struct expr *expr, struct expr *left) {
    struct expr *args[] = {left, expr->args[1]};
    return expr_rebuild(arena, expr, args);
}

/* Whether the operation rounds down for a dividend of these facts. */
static bool rounds_down(const struct expr *expr, struct facts dividend) {
    return dividend.low >= 0 || (expr->op != OP_DIV && expr->op != OP_MOD);
}

/* What `expr` divides by, rounding down; 0 if it is no such division. */
static wide floor_divisor(const struct expr *expr) {
    bool divides = expr->op == OP_DIV || expr->op == OP_FLOORDIV || expr->op == OP_SHR;
    if (!divides || expr->args[1]->op != OP_CONST || !rounds_down(expr, expr->args[0]->facts))
        return 0;
    wide number = expr->args[1]->bits;
    if (expr->op == OP_SHR)
        return number >= 0 && number < dtype_bits(expr->type) ? (wide)1 << number : 0;
    return wide_max(number, 0);
}

/* (divisor * q + r) / divisor is q + r / divisor. That pays if r / divisor is known; otherwise only
 * the constant is taken out, so that the copies of an unrolled loop share one division. */
static struct expr *simplify_quotient(struct arena *arena, struct expr *expr) {
    wide divisor = floor_divisor(expr);
    struct linear_split split;
    if (divisor == 1)
        return expr->args[0];
    if (!divisor || !split_multiples(arena, expr->args[0], divisor, &split))
        return expr;
    struct facts known = linear_facts(&split.rest);
    wide whole = wide_floordiv(known.low, divisor);
    if (whole == wide_floordiv(known.high, divisor)) {
        split.quotient.constant += whole;
        struct expr *sum = build(arena, &split.quotient, expr);
        return sum ? sum : expr;
    }
    struct linear dividend = {};
    linear_add(arena, &dividend, &(struct linear){.terms = split.quotient.terms}, divisor);
    linear_add(arena, &dividend, &split.rest, 1);
    struct expr *rest = split.quotient.constant ? build(arena, &dividend, expr) : nullptr;
    if (!rest || !rounds_down(expr, rest->facts))
        return expr;
    struct term quotient = {with_left(arena, expr, rest), 1};
    struct expr *sum =
        build(arena, &(struct linear){{&quotient, 1, 1}, split.quotient.constant}, expr);
    return sum ? sum : expr;
}

/* The left argument without its multiples of `modulus`, which make no difference to `user`. */
static struct expr *reduced(struct arena *arena, const struct expr *user, wide modulus) {
    struct linear_split split;
    struct expr *a = user->args[0];
    if (!rounds_down(user, a->facts))
        return a;
    if (split_multiples(arena, a, modulus, &split)) {
        struct expr *rest = build(arena, &split.rest, a);
        a = rest && rounds_down(user, rest->facts) ? rest : a;
    }
    struct expr *inner = a->op == OP_SYMBOL && a->symbol->linear ? a->symbol->value : a;
    wide divisor = floor_divisor(inner);
    if (divisor < 2 || wide_max(divisor, modulus) > INT32_MAX)
        return a;
    struct expr *dividend = reduced(arena, inner, divisor * modulus);
    struct expr *quotient = dividend == inner->args[0] ? a : with_left(arena, inner, dividend);
    return rounds_down(user, quotient->facts) ? quotient : a;
}

/* The operation keeps an argument that is below `kept`. */
static struct expr *simplify_remainder(struct arena *arena, struct expr *expr, wide modulus,
                                       wide kept) {
    struct expr *a = reduced(arena, expr, modulus);
    if (facts_within(a->facts, 0, kept - 1))
        return a;
    return a == expr->args[0] ? expr : with_left(arena, expr, a);
}

static struct expr *simplify_mask(struct arena *arena, struct expr *expr, wide mask) {
    if (!(~expr->args[0]->facts.zeros & ~(uint64_t)mask))
        return expr->args[0];
    if (mask <= 0)
        return expr;
    wide modulus = (wide)1 << (64 - __builtin_clzll((uint64_t)mask));
    return simplify_remainder(arena, expr, modulus, mask + 1 == modulus ? modulus : 0);
}

/* (a + 1) + 2 is a + 3, and (a * 2) * 4 is a * 8. */
static struct expr *merge_constants(struct arena *arena, struct expr *expr) {
    struct expr *inner = expr->args[0];
    bool is_sum = expr->op != OP_MUL;
    bool alike = is_sum ? inner->op == OP_ADD || inner->op == OP_SUB : inner->op == OP_MUL;
    if (!alike || !expr->exact || !inner->exact || inner->args[1]->op != OP_CONST ||
        wide_abs(inner->args[1]->bits) > INT32_MAX)
        return expr;
    wide first = inner->op == OP_SUB ? -inner->args[1]->bits : inner->args[1]->bits;
    wide second = expr->op == OP_SUB ? -expr->args[1]->bits : expr->args[1]->bits;
    struct term term = {inner->args[0], is_sum ? 1 : first * second};
    struct linear form = {.terms = {&term, 1, 1}, .constant = is_sum ? first + second : 0};
    if (!term.factor ||
        wide_max(wide_abs(form.constant), wide_abs(term.factor)) > dtype_max(expr->type))
        return expr;
    return linear_build(arena, &form, expr->type, expr->place);
}

/* The right argument is a constant. */
static struct expr *simplify_by_constant(struct arena *arena, struct expr *expr, wide number) {
    struct expr *a = expr->args[0];
    switch (expr->op) {
    case OP_ADD:
    case OP_SUB: return number == 0 ? a : merge_constants(arena, expr);
    case OP_MUL: return number == 1 ? a : merge_constants(arena, expr);
    case OP_OR:
    case OP_XOR:
    case OP_SHL: return number == 0 ? a : expr;
    case OP_SHR:
    case OP_DIV:
    case OP_FLOORDIV: return simplify_quotient(arena, expr);
    case OP_MOD:
    case OP_FLOORMOD: return number > 0 ? simplify_remainder(arena, expr, number, number) : expr;
    case OP_AND: return simplify_mask(arena, expr, number);
    default: return expr;
    }
}

/* Rounding down is C's own division where nothing is negative, and a shift or a mask for 2^n. */
static struct expr *simplify_floor(struct arena *arena, struct expr *expr) {
    struct expr *a = expr->args[0];
    struct expr *b = expr->args[1];
    bool divides = expr->op == OP_FLOORDIV;
    if (dtype_is_unsigned(expr->type) || (a->facts.low >= 0 && b->facts.low >= 0))
        return expr_binary(arena, divides ? OP_DIV : OP_MOD, a, b);
    if (b->op != OP_CONST || !wide_is_power_of_two(b->bits))
        return expr;
    return divides ? expr_with(arena, OP_SHR, a, facts_trailing_zeros(b->facts))
                   : expr_with(arena, OP_AND, a, b->bits - 1);
}

static bool commutes(enum op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_AND || op == OP_OR || op == OP_XOR;
}

static struct expr *simplify_binary(struct arena *arena, struct expr *expr) {
    struct expr *a = expr->args[0];
    struct expr *b = expr->args[1];
    if (a->op == OP_CONST && b->op != OP_CONST && commutes(expr->op))
        return simplify(arena, expr_binary(arena, expr->op, b, a));
    if ((expr->op == OP_MIN || expr->op == OP_MAX) &&
        (a->facts.high <= b->facts.low || b->facts.high <= a->facts.low))
        return (a->facts.high <= b->facts.low) == (expr->op == OP_MIN) ? a : b;
    return b->op == OP_CONST && a->op != OP_CONST ? simplify_by_constant(arena, expr, b->bits)
                                                  : expr;
}

static struct expr *simplify_convert(struct arena *arena, struct expr *expr) {
    struct expr *inner = expr->args[0];
    if (inner->op != OP_CONVERT || !inner->exact || inner->type == DTYPE_BOOL ||
        !dtype_is_ranged(expr->type))
        return expr;
    return expr_convert(arena, expr->type, inner->args[0]);
}

static struct expr *simplify_top(struct arena *arena, struct expr *expr) {
    struct expr *const *args = expr->args;
    if (expr->op == OP_FLOORDIV || expr->op == OP_FLOORMOD) {
        struct expr *plain = simplify_floor(arena, expr);
        if (plain != expr)
            return simplify(arena, plain);
    }
    switch (expr->op) {
    case OP_SELECT: return args[0]->op == OP_CONST ? args[args[0]->bits ? 1 : 2] : expr;
    /* A constant that decides the result shows in its facts, so any left here is neutral. */
    case OP_LOGICAL_AND:
    case OP_LOGICAL_OR:
        return args[0]->op == OP_CONST ? args[1] : args[1]->op == OP_CONST ? args[0] : expr;
    case OP_NOT: return args[0]->op == OP_NOT ? args[0]->args[0] : expr;
    case OP_ABS: return dtype_is_unsigned(expr->type) || args[0]->facts.low >= 0 ? args[0] : expr;
    case OP_CONVERT: return simplify_convert(arena, expr);
    default:
        return expr->count == 2 && dtype_is_ranged(args[0]->type) && dtype_is_ranged(args[1]->type)
                   ? simplify_binary(arena, expr)
                   : expr;
    }
}

static struct expr *settle(struct arena *arena, struct expr *expr) {
    bool known =
        expr->op != OP_CONST && dtype_is_ranged(expr->type) && expr->facts.low == expr->facts.high;
    return known ? expr_integer(arena, expr->type, expr->facts.low, expr->place) : expr;
}

struct expr *simplify(struct arena *arena, struct expr *expr) {
    expr = settle(arena, expr);
    return expr->count ? settle(arena, simplify_top(arena, expr)) : expr;
}
