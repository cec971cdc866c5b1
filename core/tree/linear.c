#include "core/tree/linear.h"

#include <string.h>

#include "core/tree/tree.h"

/* Past this many terms, what is left of a sum stays whole: each new term searches the others. */
enum { MOST_TERMS = 64 };

static bool is_small(wide number) {
    return wide_abs(number) <= (wide)1 << 50;
}

bool linear_is_small(const struct linear *form) {
    bool small = is_small(form->constant);
    VEC_EACH (term, &form->terms)
        small &= is_small(term->factor);
    return small;
}

static struct term *find_term(const struct linear *form, const struct expr *atom) {
    VEC_EACH (term, &form->terms) {
        if (term->atom->hash == atom->hash && expr_equal(term->atom, atom))
            return term;
    }
    return nullptr;
}

void linear_add_term(struct arena *arena, struct linear *form, struct expr *atom, wide factor) {
    struct term *term = find_term(form, atom);
    if (!term) {
        if (factor)
            VEC_PUSH(arena, &form->terms, (struct term){atom, factor});
        return;
    }
    term->factor += factor;
    if (!term->factor) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): `term` is one of the items */
        size_t after = --form->terms.count - (size_t)(term - form->terms.items);
        memmove(term, term + 1, after * sizeof *term);
    }
}

void linear_add(struct arena *arena, struct linear *form, const struct linear *more, wide factor) {
    VEC_EACH (term, &more->terms)
        linear_add_term(arena, form, term->atom, term->factor * factor);
    form->constant += more->constant * factor;
}

struct linear linear_difference(struct arena *arena, const struct linear *a, const struct linear *b,
                                wide constant) {
    struct linear difference = {.constant = constant};
    linear_add(arena, &difference, a, 1);
    linear_add(arena, &difference, b, -1);
    return difference;
}

bool linear_differs_by(const struct linear *a, const struct linear *b, wide *difference) {
    if (a->terms.count != b->terms.count)
        return false;
    VEC_EACH (term, &a->terms) {
        const struct term *other = find_term(b, term->atom);
        if (!other || other->factor != term->factor)
            return false;
    }
    *difference = a->constant - b->constant;
    return true;
}

static void gather(struct linear_reader *reader, struct linear *form, struct expr *expr,
                   wide factor);

static void gather_atom(struct linear_reader *reader, struct linear *form, struct expr *atom,
                        wide factor) {
    const struct linear *meaning = reader->resolve ? reader->resolve(reader, atom) : nullptr;
    if (meaning && (wide_abs(factor) == 1 || linear_is_small(meaning)))
        linear_add(reader->arena, form, meaning, factor);
    else
        linear_add_term(reader->arena, form, atom, factor);
}

/* *form += factor * a * b, multiplied out; false if that would be long or large. */
static bool gather_product(struct linear_reader *reader, struct linear *form,
                           const struct expr *product, wide factor) {
    struct arena *arena = reader->arena;
    struct linear a = linear_of(reader, product->args[0]);
    struct linear b = linear_of(reader, product->args[1]);
    if (!linear_is_small(&a) || !linear_is_small(&b) ||
        a.terms.count * b.terms.count > LINEAR_FEW_TERMS)
        return false;
    struct linear result = {.constant = -a.constant * b.constant};
    linear_add(arena, &result, &a, b.constant);
    linear_add(arena, &result, &b, a.constant);
    VEC_EACH (x, &a.terms) {
        VEC_EACH (y, &b.terms) {
            bool swap = x->atom->hash > y->atom->hash;
            struct expr *first = expr_convert(arena, DTYPE_INT64, swap ? y->atom : x->atom);
            struct expr *second = expr_convert(arena, DTYPE_INT64, swap ? x->atom : y->atom);
            gather_atom(reader, &result, expr_binary(arena, OP_MUL, first, second),
                        x->factor * y->factor);
        }
    }
    if (!linear_is_small(&result))
        return false;
    linear_add(arena, form, &result, factor);
    return true;
}

static bool gather_scaled(struct linear_reader *reader, struct linear *form, struct expr *expr,
                          wide factor, wide scale) {
    if (!is_small(scale) || !is_small(factor * scale))
        return false;
    gather(reader, form, expr, factor * scale);
    return true;
}

/* False, with nothing added, if `expr` is an atom. */
static bool gather_parts(struct linear_reader *reader, struct linear *form, struct expr *expr,
                         wide factor) {
    struct expr *a = expr->args[0];
    struct expr *b = expr->args[expr->count - 1];
    switch (expr->op) {
    case OP_CONVERT:
    case OP_BITCAST: return expr->type != DTYPE_BOOL && gather_scaled(reader, form, a, factor, 1);
    case OP_NEGATE: return gather_scaled(reader, form, a, factor, -1);
    case OP_COMPLEMENT: form->constant -= factor; return gather_scaled(reader, form, a, factor, -1);
    case OP_SHL:
        return b->op == OP_CONST && gather_scaled(reader, form, a, factor, (wide)1 << b->bits);
    case OP_MUL:
        if (a->op == OP_CONST || b->op == OP_CONST)
            return gather_scaled(reader, form, a->op == OP_CONST ? b : a, factor,
                                 a->op == OP_CONST ? a->bits : b->bits);
        return reader->distribute && gather_product(reader, form, expr, factor);
    case OP_OR:
    case OP_XOR:
    case OP_ADD:
    case OP_SUB:
        if ((expr->op == OP_OR || expr->op == OP_XOR) && !facts_disjoint(a->facts, b->facts))
            return false;
        gather(reader, form, a, factor);
        gather(reader, form, b, expr->op == OP_SUB ? -factor : factor);
        return true;
    default: return false;
    }
}

/* *form += factor * expr, for a small factor. */
static void gather(struct linear_reader *reader, struct linear *form, struct expr *expr,
                   wide factor) {
    if (expr->op == OP_CONST && dtype_is_ranged(expr->type))
        form->constant += factor * expr->bits;
    else if (!expr->exact || form->terms.count >= MOST_TERMS ||
             !gather_parts(reader, form, expr, factor))
        gather_atom(reader, form, expr, factor);
}

struct linear linear_of(struct linear_reader *reader, struct expr *expr) {
    struct linear form = {};
    gather(reader, &form, expr, 1);
    return form;
}

const struct linear *linear_through_lets(struct linear_reader *, struct expr *atom) {
    return atom->op == OP_SYMBOL ? atom->symbol->linear : nullptr;
}

const struct linear *linear_for_let(struct linear_reader *reader, struct expr *value) {
    if (!value->stable || !dtype_is_ranged(value->type) || value->type == DTYPE_BOOL)
        return nullptr;
    struct linear form = linear_of(reader, value);
    return form.terms.count <= LINEAR_FEW_TERMS ? arena_copy(reader->arena, &form, sizeof form)
                                                : nullptr;
}

struct linear_split linear_split(struct arena *arena, const struct linear *form, wide divisor) {
    struct linear_split split = {.quotient.constant = form->constant / divisor,
                                 .rest.constant = form->constant % divisor};
    VEC_EACH (term, &form->terms) {
        bool multiple = term->factor % divisor == 0;
        VEC_PUSH(arena, multiple ? &split.quotient.terms : &split.rest.terms,
                 (struct term){term->atom, multiple ? term->factor / divisor : term->factor});
    }
    return split;
}

struct facts linear_facts(const struct linear *form) {
    if (!linear_is_small(form))
        return facts_of_type(DTYPE_ERROR);
    wide low = form->constant;
    wide high = form->constant;
    VEC_EACH (term, &form->terms) {
        struct facts atom = term->atom->facts;
        if (!dtype_is_ranged(term->atom->type) || !facts_within(atom, INT64_MIN, UINT64_MAX))
            return facts_of_type(DTYPE_ERROR);
        low += term->factor * (term->factor > 0 ? atom.low : atom.high);
        high += term->factor * (term->factor > 0 ? atom.high : atom.low);
    }
    return facts_range(low, high);
}

/* sum + factor * part; either may be nullptr, for 0 and for 1. */
static struct expr *add_multiple(struct arena *arena, struct expr *sum, struct expr *part,
                                 wide factor, enum dtype type, struct place place) {
    bool subtract = sum && factor < 0 && -factor <= dtype_max(type);
    struct expr *number = expr_integer(arena, type, subtract ? -factor : factor, place);
    if (part)
        part = expr_convert(arena, type, part);
    if (!part)
        part = number;
    else if (expr_is(number, -1))
        part = expr_unary(arena, OP_NEGATE, part);
    else if (!expr_is(number, 1))
        part = expr_binary(arena, OP_MUL, part, number);
    return sum ? expr_binary(arena, subtract ? OP_SUB : OP_ADD, sum, part) : part;
}

struct expr *linear_build(struct arena *arena, const struct linear *form, enum dtype type,
                          struct place place) {
    struct expr *sum = nullptr;
    VEC_EACH (term, &form->terms) {
        if (term->factor > 0)
            sum = add_multiple(arena, sum, term->atom, term->factor, type, place);
    }
    bool constant_leads = !sum && (form->constant > 0 || !form->terms.count);
    if (constant_leads)
        sum = add_multiple(arena, sum, nullptr, form->constant, type, place);
    VEC_EACH (term, &form->terms) {
        if (term->factor < 0)
            sum = add_multiple(arena, sum, term->atom, term->factor, type, place);
    }
    if (form->constant && !constant_leads)
        sum = add_multiple(arena, sum, nullptr, form->constant, type, place);
    return sum;
}
