#include "core/regions/query.h"

#include <string.h>

#include "core/base/buf.h"

enum { OBJECTIVE = SOLVER_COLUMNS - 1, MOST_SPLITS = 64 };

/* One conjunction, with the bounds and one case of the definition of each unknown in it. */
struct setup {
    struct problem problem;
    struct term columns[OBJECTIVE];
    size_t width;
    column_set spanned;
    bool rough;
};

struct question {
    struct oracle *oracle;
    bool opens_named; /* bounds and definitions of named unknowns are added too */
    size_t splits;
    /* Sees each setup, and returns false to stop. */
    bool (*ask)(struct question *question, struct setup *setup);
    const struct assumption *assumed;
    struct row objective;
    int sign;
    struct maximum maximum;
};

static void setup_clear(struct setup *setup) {
    problem_clear(&setup->problem);
    setup->width = 0;
    setup->spanned = 0;
    setup->rough = false;
}

static size_t find_column(const struct setup *setup, const struct term *term) {
    size_t column = 0;
    while (column < setup->width && setup->columns[column].atom->symbol != term->atom->symbol)
        column++;
    return column;
}

/* False if the form has too many unknowns, or too large a factor. */
static bool to_row(struct setup *setup, const struct linear *form, struct row *row) {
    *row = (struct row){.constant = form->constant};
    VEC_EACH (term, &form->terms) {
        size_t column = find_column(setup, term);
        if (column == OBJECTIVE || wide_abs(term->factor) > INT64_MAX)
            return false;
        if (column == setup->width) {
            setup->columns[setup->width++] = (struct term){term->atom, 1};
            setup->spanned |= (column_set)!unknown_of(term)->name << column;
        }
        row->factors[column] = (int64_t)term->factor;
        row->columns |= (column_set)1 << column;
    }
    return true;
}

static struct linear to_form(struct oracle *oracle, const struct setup *setup,
                             const struct row *row) {
    struct linear form = {.constant = row->constant};
    for (size_t i = 0; i < setup->width; i++)
        linear_add_term(oracle->algebra.arena, &form, setup->columns[i].atom, row->factors[i]);
    return form;
}

static void require(struct setup *setup, const struct linear *form) {
    struct row row;
    if (to_row(setup, form, &row))
        problem_add(&setup->problem, &row);
    else
        setup->problem.lossy = true;
}

/* sign * (column - limit) >= 0 */
static void require_bound(struct setup *setup, size_t column, int sign,
                          const struct linear *limit) {
    struct row row;
    if (!limit)
        return;
    if (!to_row(setup, limit, &row)) {
        setup->problem.lossy = true;
        return;
    }
    for (size_t i = 0; i < setup->width; i++)
        row.factors[i] *= -sign;
    row.constant *= -sign;
    row.factors[column] += sign;
    row.columns |= (column_set)1 << column;
    problem_add(&setup->problem, &row);
}

static bool open_columns(struct question *question, struct setup *setup, size_t column);

static bool split_on(struct question *question, struct setup *setup, size_t column,
                     const struct formula *definition) {
    VEC_EACH (each, &definition->cases) {
        struct setup branch;
        problem_copy(&branch.problem, &setup->problem);
        memcpy(branch.columns, setup->columns, sizeof *setup - offsetof(struct setup, columns));
        VEC_EACH (form, each)
            require(&branch, form);
        if (!open_columns(question, &branch, column + 1))
            return false;
    }
    return true;
}

/* Adds what is known of each column from `column` on, which may bring more columns, then asks. */
static bool open_columns(struct question *question, struct setup *setup, size_t column) {
    for (; column < setup->width && !setup->problem.contradicted; column++) {
        const struct unknown *unknown = unknown_of(&setup->columns[column]);
        if (unknown->name && !question->opens_named)
            continue;
        const struct formula *definition = unknown->definition;
        bool affordable = definition && (definition->cases.count <= 1 ||
                                         question->splits + definition->cases.count <= MOST_SPLITS);
        setup->rough |= !unknown->name &&
                        (!unknown->exact || (definition && (!affordable || definition->loose)));
        require_bound(setup, column, 1, unknown->low);
        require_bound(setup, column, -1, unknown->high);
        if (definition && (!affordable || definition->loose)) {
            require_bound(setup, column, 1,
                          &(struct linear){.constant = unknown->symbol.facts.low});
            require_bound(setup, column, -1,
                          &(struct linear){.constant = unknown->symbol.facts.high});
        }
        if (affordable) {
            question->splits += definition->cases.count - 1;
            return split_on(question, setup, column, definition);
        }
    }
    solver_spend(question->oracle->solver, setup->problem.count);
    return setup->problem.contradicted || question->ask(question, setup);
}

static bool ask_about(struct question *question, const conjunction *all) {
    struct setup setup;
    setup_clear(&setup);
    VEC_EACH (form, all)
        require(&setup, form);
    return open_columns(question, &setup, 0);
}

static bool is_impossible(struct question *question, struct setup *setup) {
    return solver_satisfiable(question->oracle->solver, &setup->problem) == ANSWER_NO;
}

static bool may_hold(struct oracle *oracle, const conjunction *all) {
    struct question question = {.oracle = oracle, .opens_named = true, .ask = is_impossible};
    return !all->count || !solver_spend(oracle->solver, 1) || !ask_about(&question, all);
}

struct formula query_possible(struct oracle *oracle, struct formula conditions) {
    struct formula possible = {.loose = conditions.loose};
    VEC_EACH (each, &conditions.cases) {
        if (may_hold(oracle, each))
            VEC_PUSH(oracle->algebra.arena, &possible.cases, *each);
    }
    return possible;
}

bool query_proves(struct oracle *oracle, struct linear form, const struct assumption *some,
                  const struct assumption *more) {
    struct facts facts = linear_facts(&form);
    if (facts.low >= 0 || facts.high < 0)
        return facts.low >= 0;
    conjunction all = {};
    for (; some; some = some->next)
        VEC_PUSH(oracle->algebra.arena, &all, some->form);
    for (; more; more = more->next)
        VEC_PUSH(oracle->algebra.arena, &all, more->form);
    conjunction assumed = all;
    VEC_PUSH(oracle->algebra.arena, &all,
             algebra_plus(&oracle->algebra, form_constant(-1), -1, form));
    /* Assumptions that contradict each other would prove anything. */
    return !may_hold(oracle, &all) && may_hold(oracle, &assumed);
}

static bool has_named(const struct setup *setup) {
    return setup->spanned != ((column_set)1 << setup->width) - 1;
}

static bool is_uncertain(struct question *question, struct setup *setup) {
    struct oracle *oracle = question->oracle;
    struct problem *problem = &setup->problem;
    if (setup->rough)
        return true;
    if (!has_named(setup))
        return solver_satisfiable(oracle->solver, problem) != ANSWER_YES;
    solver_eliminate(oracle->solver, problem, setup->spanned, SHADOW_DARK);
    bool certain = !problem->contradicted && !problem->lossy;
    for (size_t i = 0; i < problem->count && certain; i++)
        certain = query_proves(oracle, to_form(oracle, setup, &problem->rows[i]), question->assumed,
                               nullptr);
    return !certain;
}

bool query_certain(struct oracle *oracle, const struct context *context,
                   struct formula conditions) {
    if (!conditions.cases.count)
        return false;
    conditions = formula_and(&oracle->algebra, context->conditions, conditions);
    for (size_t i = 0;
         i < conditions.cases.count && !conditions.loose && solver_spend(oracle->solver, 1); i++) {
        struct question question = {
            .oracle = oracle, .ask = is_uncertain, .assumed = context->assumed};
        if (!ask_about(&question, &conditions.cases.items[i]))
            return true;
    }
    return false;
}

struct linear query_minimum_of(struct oracle *oracle, struct linear a, struct linear b,
                               const struct assumption *assumed, int sign) {
    if (query_proves(oracle, algebra_plus(&oracle->algebra, b, -1, a), assumed, nullptr))
        return a;
    if (query_proves(oracle, algebra_plus(&oracle->algebra, a, -1, b), assumed, nullptr))
        return b;
    struct algebra *algebra = &oracle->algebra;
    return algebra_scaled(algebra,
                          algebra_binary(algebra, sign > 0 ? OP_MIN : OP_MAX,
                                         algebra_scaled(algebra, a, sign),
                                         algebra_scaled(algebra, b, sign)),
                          sign);
}

static struct linear divided(struct algebra *algebra, struct linear form, wide divisor, int sign) {
    struct linear dividend =
        sign > 0 ? form : algebra_plus(algebra, form_constant(divisor - 1), -1, form);
    return algebra_scaled(
        algebra, algebra_binary(algebra, OP_FLOORDIV, dividend, form_constant(divisor)), sign);
}

/* What must hold of the names for there to be any solution. Each bound is right without it, so it
 * may be assumed in choosing among them. */
static const struct assumption *with_residue(struct oracle *oracle, const struct setup *setup,
                                             const struct problem *projected,
                                             const struct assumption *assumed) {
    for (const struct row *row = projected->rows; row < projected->rows + projected->count; row++) {
        if (!row->factors[OBJECTIVE])
            assumed = arena_copy(oracle->algebra.arena,
                                 &(struct assumption){to_form(oracle, setup, row), assumed},
                                 sizeof *assumed);
    }
    return assumed;
}

/* Projects the spanned columns away, which leaves the objective's bounds in named terms. */
static bool note_maximum(struct question *question, struct setup *setup) {
    struct oracle *oracle = question->oracle;
    struct problem projected;
    struct row at_most_objective = question->objective;
    at_most_objective.factors[OBJECTIVE] = -1;
    at_most_objective.columns |= (column_set)1 << OBJECTIVE;
    problem_copy(&projected, &setup->problem);
    problem_add(&projected, &at_most_objective);
    bool exact = solver_eliminate(oracle->solver, &projected, setup->spanned, SHADOW_REAL);
    if (projected.contradicted || (!exact && is_impossible(question, setup)))
        return true;
    bool found = false;
    struct linear least = {};
    for (const struct row *row = projected.rows; row < projected.rows + projected.count; row++) {
        if (!row->factors[OBJECTIVE])
            continue;
        struct linear bound = to_form(oracle, setup, row);
        if (row->factors[OBJECTIVE] != -1)
            bound = divided(&oracle->algebra, bound, -row->factors[OBJECTIVE], question->sign);
        if (!bound.terms.count && !exact)
            bound.constant = solver_maximum(oracle->solver, &setup->problem, question->objective,
                                            bound.constant);
        least = found ? query_minimum_of(oracle, least, bound,
                                         with_residue(oracle, setup, &projected, question->assumed),
                                         question->sign)
                      : bound;
        found = true;
    }
    bool wrapped_around = wide_abs(least.constant) >= INT32_MAX / 2;
    question->maximum.rough |= setup->rough || projected.lossy || wrapped_around;
    question->maximum.unbounded |= !found || !form_is_named(&least);
    VEC_PUSH(oracle->algebra.arena, &question->maximum.values, least);
    return true;
}

/* Whether a condition may say something of the unknown, itself or through a definition. */
static bool is_constrained(const struct context *context, const struct unknown *unknown) {
    VEC_EACH (each, &context->conditions.cases) {
        VEC_EACH (form, each) {
            VEC_EACH (term, &form->terms) {
                const struct unknown *other = unknown_of(term);
                if (other == unknown || (!other->name && other->definition))
                    return true;
            }
        }
    }
    return false;
}

/* The maximum of a form that has spanned unknowns alone, and no constant. */
static struct maximum solve_maximum(struct oracle *oracle, const struct context *context,
                                    const struct linear *form, int sign) {
    struct question question = {
        .oracle = oracle, .ask = note_maximum, .sign = sign, .assumed = context->assumed};
    VEC_EACH (each, &context->conditions.cases) {
        struct setup setup;
        setup_clear(&setup);
        if (!solver_spend(oracle->solver, 1) || !to_row(&setup, form, &question.objective))
            return (struct maximum){.unbounded = true};
        VEC_EACH (condition, each) {
            if (!form_is_named(condition))
                require(&setup, condition);
        }
        open_columns(&question, &setup, 0);
    }
    return question.maximum;
}

/* Where nothing ties the unknowns together, each goes to the end of its own range. */
static bool maximize_apart(struct oracle *oracle, const struct context *context,
                           const struct linear *form, struct maximum *maximum) {
    struct linear sum = {.constant = form->constant};
    VEC_EACH (term, &form->terms) {
        const struct unknown *unknown = unknown_of(term);
        const struct linear *end = term->factor > 0 ? unknown->high : unknown->low;
        if (unknown->name) {
            linear_add_term(oracle->algebra.arena, &sum, term->atom, term->factor);
        } else if (end && !unknown->definition && !is_constrained(context, unknown) &&
                   linear_is_small(end) && linear_is_small(form)) {
            linear_add(oracle->algebra.arena, &sum, end, term->factor);
            maximum->rough |= !unknown->exact;
        } else {
            return false;
        }
    }
    VEC_PUSH(oracle->algebra.arena, &maximum->values, sum);
    return true;
}

/* Statements in one context mostly differ in the named part of their indices, so answers are kept.
 */
static const struct maximum *remembered_maximum(struct oracle *oracle,
                                                const struct context *context,
                                                const struct linear *form, int sign) {
    struct buf key = {.arena = oracle->algebra.arena};
    buf_append(&key, &context, sizeof(const struct context *));
    buf_putc(&key, (char)sign);
    VEC_EACH (term, &form->terms)
        buf_append(&key, (wide[]){(wide)term->atom->symbol->id, term->factor}, sizeof(wide[2]));
    void **slot = map_slot_bytes(&oracle->maxima, key.bytes, key.length);
    if (!*slot) {
        struct maximum maximum = solve_maximum(oracle, context, form, sign);
        *slot = arena_copy(oracle->algebra.arena, &maximum, sizeof maximum);
    }
    return *slot;
}

struct maximum query_maximum(struct oracle *oracle, const struct context *context,
                             struct linear form, int sign) {
    struct arena *arena = oracle->algebra.arena;
    form = sign > 0 ? form : algebra_scaled(&oracle->algebra, form, sign);
    struct maximum maximum = {};
    if (form_is_named(&form)) {
        VEC_PUSH(arena, &maximum.values, form);
        return maximum;
    }
    if (maximize_apart(oracle, context, &form, &maximum))
        return maximum;
    struct linear named = {.constant = form.constant};
    struct linear spanned = {};
    wide scale = 0;
    VEC_EACH (term, &form.terms) {
        VEC_PUSH(arena, unknown_of(term)->name ? &named.terms : &spanned.terms, *term);
        scale = unknown_of(term)->name ? scale : wide_gcd(scale, term->factor);
    }
    VEC_EACH (term, &spanned.terms)
        term->factor /= scale;
    const struct maximum *part = remembered_maximum(oracle, context, &spanned, sign);
    maximum = (struct maximum){.unbounded = part->unbounded, .rough = part->rough};
    VEC_EACH (value, &part->values) {
        struct linear whole = algebra_plus(&oracle->algebra, named, scale, *value);
        maximum.unbounded |= !form_is_named(&whole);
        VEC_PUSH(arena, &maximum.values, whole);
    }
    return maximum;
}
