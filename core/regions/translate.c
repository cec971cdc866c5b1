/* From the kernel's expressions to forms and formulas, as one walk sees them. */
#include "core/regions/walk.h"

enum { MOST_OPEN_CHOICES = 4 };

bool walk_declared(const struct walk *walk, const struct symbol *symbol) {
    return walk->survey->meanings[symbol->id].declared_in == walk->number;
}

struct meaning *walk_declare(struct walk *walk, const struct symbol *symbol) {
    struct meaning *meaning = &walk->survey->meanings[symbol->id];
    meaning->declared_in = walk->number;
    return meaning;
}

struct linear walk_form(struct walk *walk, struct expr *expr) {
    struct linear form = linear_of(&walk->reader, expr);
    bool usable = form.terms.count <= SOLVER_COLUMNS;
    VEC_EACH (term, &form.terms)
        usable &= term->atom->op == OP_SYMBOL && term->atom->symbol->kind == SYMBOL_UNKNOWN;
    return usable ? form : algebra_anything(&walk->oracle.algebra, expr->facts);
}

void walk_through_view(struct walk *walk, struct access *access) {
    struct algebra *algebra = &walk->oracle.algebra;
    const struct symbol *view = access->buffer;
    struct access outer = *access;
    outer.buffer = view->base;
    for (size_t i = 0; i < view->base->shape.count; i++) {
        const struct window *window = &view->windows[i];
        if (walk_declared(walk, view))
            outer.indices[i] = walk->survey->meanings[view->id].origins[i];
        else /* What it was computed from may have changed since. */
            outer.indices[i] = window->origin->stable
                                   ? walk_form(walk, window->origin)
                                   : algebra_anything(algebra, window->origin->facts);
        if (window->dimension >= 0)
            outer.indices[i] =
                algebra_plus(algebra, outer.indices[i], 1, access->indices[window->dimension]);
    }
    *access = outer;
}

void walk_through_own_views(struct walk *walk, struct access *access) {
    while (access->buffer->kind == SYMBOL_VIEW && walk_declared(walk, access->buffer))
        walk_through_view(walk, access);
}

struct access walk_element(struct walk *walk, const struct expr *element) {
    struct access access = {.direct = true, .place = element->place, .buffer = element->symbol};
    for (size_t i = 0; i < element->count; i++)
        access.indices[i] = walk_form(walk, element->args[i]);
    walk_through_own_views(walk, &access);
    return access;
}

/* An indirect index keeps its name if it is the same all through the walk. */
static struct linear translate_load(struct walk *walk, struct expr *load) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct access access = walk_element(walk, load);
    size_t rank = access.buffer->shape.count;
    bool named =
        !walk_declared(walk, symbol_root(access.buffer)) && !walk_writes(walk, access.buffer);
    struct expr *any_indices[LIMIT_RANK];
    for (size_t i = 0; i < rank; i++) {
        named &= form_is_named(&access.indices[i]);
        any_indices[i] = load;
    }
    if (!named)
        return algebra_anything(algebra, load->facts);
    return algebra_apply(algebra,
                         expr_new(algebra->arena, OP_LOAD, load->type, access.buffer, any_indices,
                                  rank, load->place),
                         access.indices);
}

static struct linear translate_symbol(struct walk *walk, struct expr *use) {
    struct symbol *symbol = use->symbol;
    bool declared = walk_declared(walk, symbol);
    if (symbol->kind == SYMBOL_VAR && (declared || walk_writes(walk, symbol)))
        return algebra_anything(&walk->oracle.algebra, use->facts);
    if (declared)
        return walk->survey->meanings[symbol->id].form;
    /* A built-in's range was not settled when this use was checked. */
    return algebra_apply(&walk->oracle.algebra,
                         expr_symbol(walk->survey->arena, symbol, use->place), nullptr);
}

/* An operation that may wrap around is its exact result, modulo the size of its type. */
static struct linear translate_wrapping(struct algebra *algebra, const struct expr *expr,
                                        const struct linear *args) {
    struct linear exact = args[0];
    if (expr->op == OP_ADD || expr->op == OP_SUB)
        exact = algebra_plus(algebra, args[0], expr->op == OP_ADD ? 1 : -1, args[1]);
    else if (expr->op != OP_CONVERT)
        exact = algebra_scaled(algebra, args[0],
                               expr->op == OP_NEGATE ? -1
                               : expr->op == OP_MUL  ? args[1].constant
                                                     : (wide)1 << (args[1].constant & 31));
    wide lowest = dtype_min(expr->type);
    struct linear size = form_constant((wide)1 << dtype_bits(expr->type));
    return form_offset(algebra_binary(algebra, OP_FLOORMOD, form_offset(exact, -lowest), size),
                       lowest);
}

static bool may_wrap(const struct expr *expr) {
    bool is_linear = expr->op == OP_ADD || expr->op == OP_SUB || expr->op == OP_NEGATE ||
                     expr->op == OP_CONVERT ||
                     ((expr->op == OP_MUL || expr->op == OP_SHL) && expr->args[1]->op == OP_CONST);
    return is_linear && !expr->exact && dtype_bits(expr->type) <= 32;
}

static struct linear translate_choice(struct walk *walk, struct expr *condition, struct linear a,
                                      struct linear b) {
    /* Each choice inside the condition multiplies the cases of every question about this one. */
    struct formula when[] = {formula_true(), formula_true()};
    when[0].loose = when[1].loose = true;
    if (walk->open_choices < MOST_OPEN_CHOICES) {
        walk->open_choices++;
        when[0] = walk_formula(walk, condition, true, &when[1]);
        walk->open_choices--;
    }
    return algebra_choice(&walk->oracle.algebra, when, a, b);
}

static bool is_test(const struct expr *expr) {
    enum op_rule rule = op_info(expr->op)->rule;
    return rule == RULE_COMPARISON || rule == RULE_LOGIC ||
           (expr->op == OP_CONVERT && expr->type == DTYPE_BOOL);
}

static struct linear translate(struct walk *walk, struct expr *atom) {
    struct algebra *algebra = &walk->oracle.algebra;
    bool ranged = dtype_is_ranged(atom->type);
    if (ranged && atom->op == OP_SYMBOL)
        return translate_symbol(walk, atom);
    for (size_t i = 0; i < atom->count; i++)
        ranged &= dtype_is_ranged(atom->args[i]->type);
    if (!ranged || !solver_spend(walk->oracle.solver, 1))
        return algebra_anything(algebra, atom->facts);
    if (atom->op == OP_LOAD)
        return translate_load(walk, atom);
    if (is_test(atom))
        return translate_choice(walk, atom, form_constant(1), form_constant(0));
    if (atom->op == OP_SELECT)
        return translate_choice(walk, atom->args[0], walk_form(walk, atom->args[1]),
                                walk_form(walk, atom->args[2]));
    struct linear args[2] = {};
    bool named = true;
    for (size_t i = 0; i < atom->count; i++) {
        args[i] = walk_form(walk, atom->args[i]);
        named &= form_is_named(&args[i]);
    }
    return may_wrap(atom) && !named ? translate_wrapping(algebra, atom, args)
                                    : algebra_apply(algebra, atom, args);
}

static const struct linear *resolve(struct linear_reader *reader, struct expr *atom) {
    struct walk *walk = reader->context;
    if (atom->op == OP_SYMBOL && atom->symbol->kind == SYMBOL_UNKNOWN)
        return nullptr;
    if (atom->op == OP_SYMBOL && atom->symbol->kind != SYMBOL_VAR && dtype_is_ranged(atom->type) &&
        walk_declared(walk, atom->symbol))
        return &walk->survey->meanings[atom->symbol->id].form;
    return algebra_keep(&walk->oracle.algebra, translate(walk, atom));
}

void walk_prepare(struct walk *walk) {
    struct arena *arena = walk->survey->arena;
    walk->number = ++walk->survey->walks;
    walk->oracle = (struct oracle){.algebra = {.arena = arena, .made = {.arena = arena}},
                                   .solver = walk->survey->solver,
                                   .maxima = {.arena = arena}};
    walk->reader = (struct linear_reader){
        .arena = arena, .distribute = true, .resolve = resolve, .context = walk};
}

static enum op opposite(enum op comparison) {
    static const enum op opposites[OP_COUNT] = {[OP_LT] = OP_GE, [OP_GE] = OP_LT, [OP_GT] = OP_LE,
                                                [OP_LE] = OP_GT, [OP_EQ] = OP_NE, [OP_NE] = OP_EQ};
    return opposites[comparison];
}

struct formula walk_formula(struct walk *walk, struct expr *condition, bool holds,
                            struct formula *otherwise) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct expr *const *args = condition->args;
    if (condition->op == OP_NOT)
        return walk_formula(walk, args[0], !holds, otherwise);
    if (op_info(condition->op)->rule == RULE_LOGIC) {
        bool needs_both = (condition->op == OP_LOGICAL_AND) == holds;
        struct formula not_second;
        struct formula first = walk_formula(walk, args[0], holds, otherwise);
        struct formula second =
            walk_formula(walk, args[1], holds, otherwise ? &not_second : nullptr);
        if (otherwise)
            *otherwise = (needs_both ? formula_or : formula_and)(algebra, *otherwise, not_second);
        return (needs_both ? formula_and : formula_or)(algebra, first, second);
    }
    if (condition->op == OP_ERROR || (is_test(condition) && !dtype_is_ranged(args[0]->type))) {
        struct formula unknown = formula_true();
        unknown.loose = true;
        if (otherwise)
            *otherwise = unknown;
        return unknown;
    }
    bool compares = op_info(condition->op)->rule == RULE_COMPARISON;
    enum op op = compares ? condition->op : OP_NE;
    op = holds ? op : opposite(op);
    struct linear left = walk_form(walk, is_test(condition) ? args[0] : condition);
    struct linear right = compares ? walk_form(walk, args[1]) : form_constant(0);
    if (otherwise)
        *otherwise = formula_compare(algebra, left, opposite(op), right);
    return formula_compare(algebra, left, op, right);
}
