/* Formulas in disjunctive normal form. One that would grow too large is weakened, and marked loose.
 */
#include "core/regions/algebra.h"

enum { MOST_CASES = 64, MOST_INEQUALITIES = 48, MOST_IN_ALL_CASES = 768 };

struct formula formula_true() {
    static conjunction always;
    return (struct formula){.cases = {&always, 1, 1}};
}

static bool is_true(const struct formula *formula) {
    return formula->cases.count == 1 && !formula->cases.items[0].count;
}

/* form >= 0 */
static struct formula at_least_zero(struct algebra *algebra, struct linear form) {
    struct facts facts = linear_facts(&form);
    if (facts.high < 0)
        return (struct formula){};
    if (!form.terms.count)
        return formula_true();
    conjunction one = {arena_copy(algebra->arena, &form, sizeof form), 1, 1};
    return (struct formula){.cases = {arena_copy(algebra->arena, &one, sizeof one), 1, 1}};
}

struct formula formula_compare(struct algebra *algebra, struct linear a, enum op op,
                               struct linear b) {
    if (op == OP_EQ)
        return formula_and(algebra, formula_compare(algebra, a, OP_GE, b),
                           formula_compare(algebra, a, OP_LE, b));
    if (op == OP_NE)
        return formula_or(algebra, formula_compare(algebra, a, OP_LT, b),
                          formula_compare(algebra, a, OP_GT, b));
    bool above = op == OP_GT || op == OP_GE;
    return at_least_zero(algebra,
                         linear_difference(algebra->arena, above ? &a : &b, above ? &b : &a,
                                           op == OP_GT || op == OP_LT ? -1 : 0));
}

/* Of two inequalities that differ only in their constants, the stronger one stays. */
static void add_inequality(struct algebra *algebra, conjunction *all, const struct linear *form) {
    VEC_EACH (other, all) {
        wide difference;
        if (linear_differs_by(form, other, &difference)) {
            other->constant += wide_min(difference, 0);
            return;
        }
    }
    VEC_PUSH(algebra->arena, all, *form);
}

static size_t count_inequalities(const struct formula *formula) {
    size_t count = 0;
    VEC_EACH (each, &formula->cases)
        count += each->count;
    return count;
}

struct formula formula_and(struct algebra *algebra, struct formula a, struct formula b) {
    a.loose = b.loose = a.loose || b.loose;
    if (is_true(&a) || is_true(&b))
        return is_true(&a) ? b : a;
    size_t size = count_inequalities(&a) * b.cases.count + count_inequalities(&b) * a.cases.count;
    if (a.cases.count * b.cases.count > MOST_CASES || size > MOST_IN_ALL_CASES) {
        a.loose = true;
        return a;
    }
    struct formula both = {.loose = a.loose};
    VEC_EACH (x, &a.cases) {
        VEC_EACH (y, &b.cases) {
            conjunction all = {.capacity = x->count + y->count};
            all.items = ARENA_ARRAY(algebra->arena, struct linear, all.capacity);
            VEC_EACH (form, x)
                VEC_PUSH(algebra->arena, &all, *form);
            VEC_EACH (form, y) {
                both.loose |= all.count >= MOST_INEQUALITIES;
                if (all.count < MOST_INEQUALITIES)
                    add_inequality(algebra, &all, form);
            }
            VEC_PUSH(algebra->arena, &both.cases, all);
        }
    }
    return both;
}

struct formula formula_or(struct algebra *algebra, struct formula a, struct formula b) {
    a.loose = b.loose = a.loose || b.loose;
    if (!a.cases.count || is_true(&b))
        return b;
    if (!b.cases.count || is_true(&a))
        return a;
    struct formula either = {.loose = a.loose};
    if (a.cases.count + b.cases.count > MOST_CASES) {
        either = formula_true();
        either.loose = true;
        return either;
    }
    VEC_EACH (each, &a.cases)
        VEC_PUSH(algebra->arena, &either.cases, *each);
    VEC_EACH (each, &b.cases)
        VEC_PUSH(algebra->arena, &either.cases, *each);
    return either;
}
