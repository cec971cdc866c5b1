/* Linear forms: an integer expression as a sum of multiples of atoms, and a constant.
 *
 * A form is mathematics, with no types and no wrap-around. Only operations that are `exact` are
 * taken apart; any other is an atom. */
#pragma once

#include "core/tree/expr.h"

struct term {
    struct expr *atom;
    wide factor; /* never 0 */
};

struct linear {
    VEC(struct term) terms;
    wide constant;
};

struct linear_reader {
    struct arena *arena;
    bool distribute; /* multiply sums out, with products of atoms as new atoms */
    /* The form that stands for an atom, or nullptr to keep it. May be nullptr. */
    const struct linear *(*resolve)(struct linear_reader *reader, struct expr *atom);
    void *context;
};

/* Forms longer than this are not worth carrying from a let to its uses. */
enum { LINEAR_FEW_TERMS = 16 };

struct linear linear_of(struct linear_reader *reader, struct expr *expr);

/* A resolver that gives symbol->linear, for a pass that notes there what its lets stand for. */
const struct linear *linear_through_lets(struct linear_reader *reader, struct expr *atom);

/* The form of a stable integer, to note in its let's symbol->linear; or nullptr. */
const struct linear *linear_for_let(struct linear_reader *reader, struct expr *value);

void linear_add_term(struct arena *arena, struct linear *form, struct expr *atom, wide factor);

/* *form += factor * more. Both must be small, or the factor 1 or -1. */
void linear_add(struct arena *arena, struct linear *form, const struct linear *more, wide factor);

/* a - b + constant */
struct linear linear_difference(struct arena *arena, const struct linear *a, const struct linear *b,
                                wide constant);

/* Whether every number in it is small enough for its product with another such to fit. */
bool linear_is_small(const struct linear *form);

/* Whether a - b is a constant, and which. */
bool linear_differs_by(const struct linear *a, const struct linear *b, wide *difference);

/* form = divisor * quotient + rest, with the terms that are multiples in the quotient. */
struct linear_split {
    struct linear quotient;
    struct linear rest;
};

struct linear_split linear_split(struct arena *arena, const struct linear *form, wide divisor);

struct facts linear_facts(const struct linear *form);

/* The form computed in `type`, term by term. The caller answers for overflow. */
struct expr *linear_build(struct arena *arena, const struct linear *form, enum dtype type,
                          struct place place);
