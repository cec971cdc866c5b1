/* The terms that region analysis reasons in: linear forms over unknowns, and formulas of them.
 *
 * An unknown is either named, when it can be written in terms of what lies outside the scope at
 * hand, or spanned, when a region must cover all of its values. An operation that is not linear
 * becomes an unknown with a formula that defines it. */
#pragma once

#include "core/tree/linear.h"
#include "core/tree/tree.h"

/* Holds if every form is at least 0. */
typedef VEC(struct linear) conjunction;

/* Holds if any case does. Zeroed, it is false. */
struct formula {
    VEC(conjunction) cases;
    bool loose; /* it may hold where the truth does not */
};

struct unknown {
    struct symbol symbol;     /* first, so that an atom's symbol leads here */
    struct expr *name;        /* nullptr if spanned */
    bool exact;               /* it takes every value that its bounds and definition allow */
    const struct linear *low; /* over named unknowns alone; nullptr if there is none */
    const struct linear *high;
    const struct linear *sides;       /* the two arguments of a min() or max(); or nullptr */
    const struct formula *definition; /* or nullptr */
};

struct algebra {
    struct arena *arena;
    struct map made; /* operations that have their unknown already */
    size_t unknowns;
};

static inline struct unknown *unknown_of(const struct term *term) {
    return (struct unknown *)term->atom->symbol;
}

/* A spanned unknown that is bounded by nothing yet, and *form, which is just it. */
struct unknown *algebra_unknown(struct algebra *algebra, struct facts facts, struct linear *form);

/* A spanned unknown of which only the facts are known. */
struct linear algebra_anything(struct algebra *algebra, struct facts facts);

struct linear algebra_plus(struct algebra *algebra, struct linear a, wide factor, struct linear b);
struct linear algebra_scaled(struct algebra *algebra, struct linear a, wide factor);
const struct linear *algebra_keep(struct algebra *algebra, struct linear form);

static inline struct linear form_constant(wide number) {
    return (struct linear){.constant = number};
}

static inline struct linear form_offset(struct linear form, wide number) {
    form.constant += number;
    return form;
}

bool form_is_named(const struct linear *form);

/* A named form as an expression of the kernel's. */
struct expr *algebra_name(struct algebra *algebra, const struct linear *form, enum dtype type);

/* `like`'s operation on these arguments, in `like`'s types, with its buffer if it is a load. */
struct linear algebra_apply(struct algebra *algebra, const struct expr *like,
                            const struct linear *args);

/* OP_FLOORDIV, OP_FLOORMOD, OP_MIN or OP_MAX, over unbounded integers. */
struct linear algebra_binary(struct algebra *algebra, enum op op, struct linear a, struct linear b);

/* `a` where the first formula holds, and `b` where the second does. */
struct linear algebra_choice(struct algebra *algebra, const struct formula when[static 2],
                             struct linear a, struct linear b);

struct formula formula_true();

/* `op` is a comparison. */
struct formula formula_compare(struct algebra *algebra, struct linear a, enum op op,
                               struct linear b);
struct formula formula_and(struct algebra *algebra, struct formula a, struct formula b);
struct formula formula_or(struct algebra *algebra, struct formula a, struct formula b);
