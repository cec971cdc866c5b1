/* Unknowns, and the definitions that tie an operation's unknown to its arguments. */
#include "core/regions/algebra.h"

#include "core/base/buf.h"

enum { DEEPEST_NAME = 200 }; /* in operations: a longer name helps nobody */

static const struct place nowhere;

struct unknown *algebra_unknown(struct algebra *algebra, struct facts facts, struct linear *form) {
    struct unknown *unknown = ARENA_NEW(algebra->arena, struct unknown);
    unknown->symbol = (struct symbol){
        .kind = SYMBOL_UNKNOWN, .type = DTYPE_INT64, .id = algebra->unknowns++, .facts = facts};
    unknown->exact = true;
    struct term term = {expr_symbol(algebra->arena, &unknown->symbol, nowhere), 1};
    *form = (struct linear){.terms = {arena_copy(algebra->arena, &term, sizeof term), 1, 1}};
    return unknown;
}

const struct linear *algebra_keep(struct algebra *algebra, struct linear form) {
    return arena_copy(algebra->arena, &form, sizeof form);
}

static void bound_by_facts(struct algebra *algebra, struct unknown *unknown) {
    unknown->low = algebra_keep(algebra, form_constant(unknown->symbol.facts.low));
    unknown->high = algebra_keep(algebra, form_constant(unknown->symbol.facts.high));
}

struct linear algebra_anything(struct algebra *algebra, struct facts facts) {
    struct linear form;
    struct unknown *unknown = algebra_unknown(algebra, facts, &form);
    unknown->exact = false;
    bound_by_facts(algebra, unknown);
    return form;
}

struct linear algebra_plus(struct algebra *algebra, struct linear a, wide factor, struct linear b) {
    if (wide_abs(factor) != 1 &&
        !(linear_is_small(&b) && linear_is_small(&(struct linear){.constant = factor})))
        return algebra_anything(algebra, facts_of_type(DTYPE_ERROR));
    struct linear sum = {};
    linear_add(algebra->arena, &sum, &a, 1);
    linear_add(algebra->arena, &sum, &b, factor);
    return sum;
}

struct linear algebra_scaled(struct algebra *algebra, struct linear a, wide factor) {
    return algebra_plus(algebra, form_constant(0), factor, a);
}

bool form_is_named(const struct linear *form) {
    VEC_EACH (term, &form->terms) {
        if (!unknown_of(term)->name)
            return false;
    }
    return true;
}

struct expr *algebra_name(struct algebra *algebra, const struct linear *form, enum dtype type) {
    const struct unknown *only = form->terms.count == 1 && form->terms.items->factor == 1
                                     ? unknown_of(form->terms.items)
                                     : nullptr;
    if (only && only->sides && form->constant && type == DTYPE_INT64 &&
        only->name->op != OP_CONST) {
        /* min(n, 8) reads better than min(n - 1, 7) + 1. */
        struct linear a = form_offset(only->sides[0], form->constant);
        struct linear b = form_offset(only->sides[1], form->constant);
        return expr_binary(algebra->arena, only->name->op, algebra_name(algebra, &a, type),
                           algebra_name(algebra, &b, type));
    }
    struct linear named = {.constant = form->constant};
    VEC_EACH (term, &form->terms)
        VEC_PUSH(algebra->arena, &named.terms, (struct term){unknown_of(term)->name, term->factor});
    return linear_build(algebra->arena, &named, type, nowhere);
}

/* nullptr unless every argument is named. */
static struct expr *name_operation(struct algebra *algebra, const struct expr *like,
                                   const struct linear *args) {
    struct expr **names = ARENA_ARRAY(algebra->arena, struct expr *, like->count);
    for (size_t i = 0; i < like->count; i++) {
        if (!form_is_named(&args[i]) || !linear_is_small(&args[i]))
            return nullptr;
        names[i] = algebra_name(algebra, &args[i],
                                like->op == OP_LOAD ? DTYPE_INT64 : like->args[i]->type);
    }
    struct expr *name = expr_rebuild(algebra->arena, like, names);
    return expr_size(name, DEEPEST_NAME) <= DEEPEST_NAME ? name : nullptr;
}

static struct formula where(struct algebra *algebra, struct formula condition, struct linear result,
                            struct linear value) {
    return formula_and(algebra, condition, formula_compare(algebra, result, OP_EQ, value));
}

static struct formula either(struct algebra *algebra, const struct formula when[static 2],
                             struct linear result, struct linear a, struct linear b) {
    return formula_or(algebra, where(algebra, when[0], result, a),
                      where(algebra, when[1], result, b));
}

static struct formula between(struct algebra *algebra, wide low, struct linear form, wide high) {
    return formula_and(algebra, formula_compare(algebra, form, OP_GE, form_constant(low)),
                       formula_compare(algebra, form, OP_LE, form_constant(high)));
}

/* The remainder of a floor division lies in [0, divisor), that of C's on the dividend's side of 0.
 */
static struct formula define_quotient(struct algebra *algebra, struct linear result,
                                      struct linear a, wide divisor, bool rounds_down) {
    struct linear rest = algebra_plus(algebra, a, -divisor, result);
    struct formula down = between(algebra, 0, rest, divisor - 1);
    if (rounds_down)
        return down;
    return formula_or(
        algebra, formula_and(algebra, formula_compare(algebra, a, OP_GE, form_constant(0)), down),
        formula_and(algebra, formula_compare(algebra, a, OP_LT, form_constant(0)),
                    between(algebra, 1 - divisor, rest, 0)));
}

/* What an operation divides by, if it is a division or a remainder in any disguise; or 0. */
static wide divisor_of(const struct expr *like, const struct linear *args) {
    wide number = like->count == 2 && !args[1].terms.count ? args[1].constant : 0;
    if (number <= 0 || number > (wide)1 << 32)
        return 0;
    if (like->op == OP_SHR)
        return number < 32 ? (wide)1 << number : 0;
    if (like->op == OP_AND)
        return number & (number + 1) ? 0 : number + 1;
    return op_divides(like->op) ? number : 0;
}

struct linear algebra_binary(struct algebra *algebra, enum op op, struct linear a,
                             struct linear b) {
    static struct symbol any_symbol = {
        .kind = SYMBOL_UNKNOWN, .type = DTYPE_INT64, .facts = {INT64_MIN, INT64_MAX, 0}};
    struct expr *any = expr_symbol(algebra->arena, &any_symbol, nowhere);
    struct expr *like =
        expr_new(algebra->arena, op, DTYPE_INT64, nullptr, (struct expr *[]){any, any}, 2, nowhere);
    return algebra_apply(algebra, like, (struct linear[]){a, b});
}

static bool is_remainder(enum op op) {
    return op == OP_MOD || op == OP_FLOORMOD || op == OP_AND;
}

static bool rounds_down(enum op op, const struct linear *dividend) {
    return (op != OP_DIV && op != OP_MOD) || linear_facts(dividend).low >= 0;
}

/* False if the operation is none that linear inequalities can describe. */
static bool define(struct algebra *algebra, const struct expr *like, const struct linear *args,
                   struct linear result, struct formula *definition) {
    wide divisor = divisor_of(like, args);
    struct linear a = args[0];
    if (divisor && is_remainder(like->op)) {
        struct linear quotient = algebra_binary(
            algebra, rounds_down(like->op, &a) ? OP_FLOORDIV : OP_DIV, a, form_constant(divisor));
        *definition =
            formula_compare(algebra, result, OP_EQ, algebra_plus(algebra, a, -divisor, quotient));
    } else if (divisor) {
        *definition = define_quotient(algebra, result, a, divisor, rounds_down(like->op, &a));
    } else if (like->op == OP_MIN || like->op == OP_MAX || like->op == OP_ABS) {
        struct linear b = like->op == OP_ABS ? algebra_scaled(algebra, a, -1) : args[1];
        struct formula when[] = {
            formula_compare(algebra, a, like->op == OP_MIN ? OP_LE : OP_GE, b),
            formula_compare(algebra, a, like->op == OP_MIN ? OP_GT : OP_LT, b)};
        *definition = either(algebra, when, result, a, b);
    } else {
        return false;
    }
    return true;
}

static struct facts facts_of_operation(const struct expr *like, const struct linear *args) {
    if (like->op == OP_LOAD || like->op == OP_SYMBOL)
        return like->facts;
    struct facts of_args[3] = {};
    for (size_t i = 0; i < like->count; i++) {
        struct facts own = like->args[i]->facts;
        struct facts found = linear_facts(&args[i]);
        bool overlap = found.low <= own.high && own.low <= found.high;
        of_args[i] = overlap
                         ? facts_range(wide_max(own.low, found.low), wide_min(own.high, found.high))
                         : own;
    }
    return facts_apply(like->op, like->type, of_args, &(bool){false});
}

static struct linear make(struct algebra *algebra, const struct expr *like,
                          const struct linear *args) {
    struct linear result;
    struct unknown *unknown = algebra_unknown(algebra, facts_of_operation(like, args), &result);
    unknown->name =
        like->op == OP_SYMBOL ? (struct expr *)like : name_operation(algebra, like, args);
    if (like->op == OP_MIN || like->op == OP_MAX)
        unknown->sides = arena_copy(algebra->arena, args, 2 * sizeof *args);
    struct formula definition;
    if (like->count && like->op != OP_LOAD && define(algebra, like, args, result, &definition)) {
        unknown->definition = arena_copy(algebra->arena, &definition, sizeof definition);
    } else {
        unknown->exact = false;
        bound_by_facts(algebra, unknown);
    }
    return result;
}

/* Takes the multiples of the divisor out first: (8 * i + j) / 8 is i for a j below 8. */
static bool divide_plainly(struct algebra *algebra, const struct expr *like,
                           const struct linear *args, struct linear *result) {
    wide divisor = divisor_of(like, args);
    if (!divisor || !rounds_down(like->op, &args[0]))
        return false;
    struct linear_split split = linear_split(algebra->arena, &args[0], divisor);
    struct facts rest = linear_facts(&split.rest);
    wide whole = wide_floordiv(rest.low, divisor);
    if (whole == wide_floordiv(rest.high, divisor)) {
        *result = is_remainder(like->op) ? form_offset(split.rest, -whole * divisor)
                                         : form_offset(split.quotient, whole);
        return true;
    }
    if (!split.quotient.terms.count || form_is_named(&args[0]))
        return false;
    *result = algebra_binary(algebra, is_remainder(like->op) ? OP_FLOORMOD : OP_FLOORDIV,
                             split.rest, form_constant(divisor));
    if (!is_remainder(like->op))
        *result = algebra_plus(algebra, split.quotient, 1, *result);
    return true;
}

struct linear algebra_apply(struct algebra *algebra, const struct expr *like,
                            const struct linear *args) {
    struct linear result;
    if (divide_plainly(algebra, like, args, &result))
        return result;
    struct buf key = {.arena = algebra->arena};
    wide head[] = {like->op << 8 | like->type, (wide)(uintptr_t)like->symbol};
    buf_append(&key, head, sizeof head);
    for (size_t i = 0; i < like->count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is a form for each argument */
        buf_append(&key, (wide[]){args[i].constant, (wide)args[i].terms.count}, sizeof(wide[2]));
        VEC_EACH (term, &args[i].terms)
            buf_append(&key, (wide[]){(wide)term->atom->symbol->id, term->factor}, sizeof(wide[2]));
    }
    const struct linear *made = map_get_bytes(&algebra->made, key.bytes, key.length);
    if (made)
        return *made;
    result = make(algebra, like, args);
    *map_slot_bytes(&algebra->made, key.bytes, key.length) = (void *)algebra_keep(algebra, result);
    return result;
}

struct linear algebra_choice(struct algebra *algebra, const struct formula when[static 2],
                             struct linear a, struct linear b) {
    struct linear result;
    struct unknown *unknown =
        algebra_unknown(algebra, facts_join(linear_facts(&a), linear_facts(&b)), &result);
    struct formula definition = either(algebra, when, result, a, b);
    unknown->definition = arena_copy(algebra->arena, &definition, sizeof definition);
    return result;
}
