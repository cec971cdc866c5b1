/* Walks statements. A nullptr context stands for a place that is never reached. */
#include "core/regions/walk.h"

static const struct context *new_context(struct walk *walk, struct formula conditions,
                                         const struct assumption *assumed) {
    struct context context = {conditions, assumed};
    return conditions.cases.count ? arena_copy(walk->survey->arena, &context, sizeof context)
                                  : nullptr;
}

const struct context *walk_narrow(struct walk *walk, const struct context *context,
                                  struct formula condition) {
    if (!context)
        return nullptr;
    struct formula both = formula_and(&walk->oracle.algebra, context->conditions, condition);
    return new_context(walk, query_possible(&walk->oracle, both), context->assumed);
}

const struct context *walk_branch(struct walk *walk, const struct context *context,
                                  struct expr *condition, bool holds) {
    return context ? walk_narrow(walk, context, walk_formula(walk, condition, holds, nullptr))
                   : nullptr;
}

/* The same place, which perhaps not everything that meets its conditions reaches. */
static const struct context *in_doubt(struct walk *walk, const struct context *context) {
    if (!context || context->conditions.loose)
        return context;
    struct formula conditions = context->conditions;
    conditions.loose = true;
    return new_context(walk, conditions, context->assumed);
}

static bool is_in_parameters(const struct expr *expr) {
    bool only = !expr->symbol || expr->symbol->kind == SYMBOL_PARAM;
    for (size_t i = 0; i < expr->count; i++)
        only &= is_in_parameters(expr->args[i]);
    return only;
}

/* A counter from 0 on, while stride * counter <= room. */
static struct linear count_up(struct walk *walk, const struct context **context, wide stride,
                              struct linear room) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct facts facts = linear_facts(&room);
    if (facts.high < 0)
        *context = nullptr;
    if (!*context || (facts.low >= 0 && facts.high < stride))
        return form_constant(0);
    static const struct linear zero;
    struct linear counter;
    struct unknown *unknown =
        algebra_unknown(algebra, facts_range(0, facts.high / stride), &counter);
    unknown->low = &zero;
    struct linear last = stride == 1 || !form_is_named(&room)
                             ? room
                             : algebra_binary(algebra, OP_FLOORDIV, room, form_constant(stride));
    if (!form_is_named(&last)) {
        *context = walk_narrow(
            walk, *context,
            formula_compare(algebra, algebra_scaled(algebra, counter, stride), OP_LE, room));
        return counter;
    }
    unknown->high = algebra_keep(algebra, last);
    /* A range that parameters set is taken as non-empty. One that an outer loop sets is often
     * empty in that loop's first iteration, and nothing is concluded from it. */
    if (facts.low < 0 && is_in_parameters(algebra_name(algebra, &room, DTYPE_INT64))) {
        struct assumption runs = {room, (*context)->assumed};
        *context = new_context(walk, (*context)->conditions,
                               arena_copy(algebra->arena, &runs, sizeof runs));
    } else if (facts.low < 0) {
        *context =
            walk_narrow(walk, *context, formula_compare(algebra, room, OP_GE, form_constant(0)));
    }
    return counter;
}

struct linear walk_span(struct walk *walk, const struct context **context, struct linear low,
                        struct linear high) {
    struct algebra *algebra = &walk->oracle.algebra;
    return algebra_plus(algebra, low, 1,
                        count_up(walk, context, 1, algebra_plus(algebra, high, -1, low)));
}

static void touch(struct walk *walk, const struct context *context, const struct expr *element,
                  enum access_kind kind) {
    struct access access = walk_element(walk, element);
    access.kind = kind;
    access.context = context;
    walk->found(walk, &access);
}

/* In a chain of `&&`, each operand's guard is all that came before it, and is read anew. */
static const struct context *under_guard(struct walk *walk, const struct context *context,
                                         struct expr *guard, bool holds) {
    enum { LARGEST_GUARD = 128 };
    return expr_size(guard, LARGEST_GUARD) > LARGEST_GUARD
               ? in_doubt(walk, context)
               : walk_branch(walk, context, guard, holds);
}

void walk_reads(struct walk *walk, const struct context *context, struct expr *expr) {
    if (!context || !expr->risky)
        return;
    for (size_t i = 0; i < expr->count; i++) {
        bool is_lazy = i && (expr->op == OP_SELECT || op_info(expr->op)->rule == RULE_LOGIC);
        bool holds = expr->op == OP_SELECT ? i == 1 : expr->op == OP_LOGICAL_AND;
        if (expr->args[i]->risky)
            walk_reads(walk, is_lazy ? under_guard(walk, context, expr->args[0], holds) : context,
                       expr->args[i]);
    }
    if (expr->op == OP_LOAD)
        touch(walk, context, expr, ACCESS_READ);
}

void walk_assigns(struct walk *walk, const struct context *context, struct expr *target) {
    if (target->op != OP_LOAD)
        return;
    for (size_t i = 0; i < target->count; i++)
        walk_reads(walk, context, target->args[i]);
    touch(walk, context, target, ACCESS_WRITE);
}

static void bind(struct walk *walk, const struct context *context, const struct symbol *symbol) {
    walk_reads(walk, context, symbol->value);
    struct linear form =
        dtype_is_ranged(symbol->type) ? walk_form(walk, symbol->value) : form_constant(0);
    walk_declare(walk, symbol)->form = form;
}

static struct linear counter_of(struct walk *walk, const struct context **context,
                                const struct stmt *stmt) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct linear begin = walk_form(walk, stmt->loop->begin);
    struct linear end = walk_form(walk, stmt->loop->end);
    struct linear step = walk_form(walk, stmt->loop->step);
    struct facts steps = linear_facts(&step);
    struct linear up = form_offset(algebra_plus(algebra, end, -1, begin), -1);
    if (steps.low >= 0 || steps.high <= 0) {
        /* A step that is not a constant may land anywhere in the range. */
        wide stride = step.terms.count ? 1 : wide_max(wide_abs(step.constant), 1);
        struct linear turn =
            count_up(walk, context, stride,
                     steps.low >= 0 ? up : algebra_plus(algebra, form_constant(-2), -1, up));
        if (step.terms.count)
            *context = in_doubt(walk, *context);
        return algebra_plus(algebra, begin, steps.low >= 0 ? stride : -stride, turn);
    }
    struct linear counter = algebra_anything(algebra, stmt->symbol->facts);
    struct formula rising = formula_and(algebra, formula_compare(algebra, begin, OP_LE, counter),
                                        formula_compare(algebra, counter, OP_LT, end));
    struct formula falling = formula_and(algebra, formula_compare(algebra, begin, OP_GE, counter),
                                         formula_compare(algebra, counter, OP_GT, end));
    *context = walk_narrow(walk, *context, formula_or(algebra, rising, falling));
    return counter;
}

/* Each returns what holds after the statement: `context` itself, unless a jump changed that. */
static const struct context *walk_block(struct walk *walk, const struct context *context,
                                        const block *body);

static const struct context *walk_loop(struct walk *walk, const struct context *context,
                                       const struct stmt *stmt) {
    const struct context *inside = context;
    if (stmt->loop) {
        walk_reads(walk, context, stmt->loop->begin);
        walk_reads(walk, context, stmt->loop->end);
        walk_reads(walk, context, stmt->loop->step);
        struct linear counter = counter_of(walk, &inside, stmt);
        walk_declare(walk, stmt->symbol)->form = counter;
    } else {
        walk_reads(walk, context, stmt->value);
        inside = walk_branch(walk, context, stmt->value, true);
    }
    unsigned jumps = walk->seeks_proof ? block_jumps(&stmt->body) : 0;
    walk_block(walk, jumps & ~(1U << JUMP_CONTINUE) ? in_doubt(walk, inside) : inside, &stmt->body);
    return jumps & 1U << JUMP_RETURN ? in_doubt(walk, context) : context;
}

static const struct context *walk_if(struct walk *walk, const struct context *context,
                                     const struct stmt *stmt) {
    walk_reads(walk, context, stmt->value);
    const struct context *then = walk_branch(walk, context, stmt->value, true);
    bool is_own_init = stmt->is_init && walk->scope && stmt == walk->scope->body.items[0];
    walk->in_own_init |= is_own_init;
    const struct context *after_then = walk_block(walk, then, &stmt->body);
    walk->in_own_init &= !is_own_init;
    if (after_then == then && !stmt->otherwise.count)
        return context;
    const struct context *otherwise = walk_branch(walk, context, stmt->value, false);
    const struct context *after_otherwise = walk_block(walk, otherwise, &stmt->otherwise);
    if (after_then == then && after_otherwise == otherwise)
        return context;
    if (!after_then || !after_otherwise)
        return after_then ? after_then : after_otherwise;
    struct formula either =
        formula_or(&walk->oracle.algebra, after_then->conditions, after_otherwise->conditions);
    return either.loose ? in_doubt(walk, context) : new_context(walk, either, context->assumed);
}

static void declare_views(struct walk *walk, const struct context *context,
                          const struct scope *scope) {
    VEC_EACH (each, &scope->views) {
        const struct symbol *view = *each;
        struct linear *origins =
            ARENA_ARRAY(walk->survey->arena, struct linear, view->base->shape.count);
        for (size_t i = 0; i < view->base->shape.count; i++) {
            walk_reads(walk, context, view->windows[i].origin);
            origins[i] = walk_form(walk, view->windows[i].origin);
        }
        walk_declare(walk, view)->origins = origins;
    }
}

static const struct context *walk_scope(struct walk *walk, const struct context *context,
                                        const struct stmt *stmt) {
    VEC_EACH (axis, &stmt->scope->axes)
        bind(walk, context, axis->symbol);
    declare_views(walk, context, stmt->scope);
    walk->enter(walk, stmt, context);
    context = walk_block(walk, context, &stmt->body);
    walk->leave(walk, stmt);
    return context;
}

static const struct context *walk_statement(struct walk *walk, const struct context *context,
                                            const struct stmt *stmt) {
    switch (stmt->kind) {
    case STMT_LET: bind(walk, context, stmt->symbol); break;
    case STMT_VAR:
        walk_reads(walk, context, stmt->value);
        walk_declare(walk, stmt->symbol);
        break;
    case STMT_ALLOC: walk_declare(walk, stmt->symbol); break;
    case STMT_SET:
        walk_reads(walk, context, stmt->value);
        walk_assigns(walk, context, stmt->target);
        break;
    case STMT_IF: return walk_if(walk, context, stmt);
    case STMT_WHILE:
    case STMT_FOR: return walk_loop(walk, context, stmt);
    case STMT_JUMP: return nullptr;
    case STMT_PTX: walk_instruction(walk, context, stmt); break;
    case STMT_CALL:
    case STMT_PRINTF: walk_call(walk, context, stmt); break;
    case STMT_PRINT:
    case STMT_BLOCK: return walk_block(walk, context, &stmt->body);
    case STMT_SCOPE: return walk_scope(walk, context, stmt);
    }
    return context;
}

static const struct context *walk_block(struct walk *walk, const struct context *context,
                                        const block *body) {
    for (size_t i = 0; i < body->count && context; i++)
        context = walk_statement(walk, context, body->items[i]);
    return context;
}

/* Says what blockDim or gridDim is along one axis, and for a kernel spans threadIdx or blockIdx.
 * `extent` is nullptr where the launch is left open. */
static void declare_axis(struct walk *walk, const struct context **context, enum builtin index,
                         unsigned axis, const struct linear *extent) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct kernel *kernel = walk->survey->kernel;
    const struct symbol *position = kernel->builtins[index][axis];
    const struct symbol *size =
        kernel->builtins[index == BUILTIN_THREAD_IDX ? BUILTIN_BLOCK_DIM : BUILTIN_GRID_DIM][axis];
    if (extent || !walk->scope)
        walk_declare(walk, size)->form = extent ? *extent : algebra_anything(algebra, size->facts);
    if (walk->scope)
        return;
    struct linear surely = form_constant(index == BUILTIN_THREAD_IDX && axis == 0 ? WARP_SIZE : 1);
    walk_declare(walk, position)->form =
        extent || walk->seeks_proof
            ? count_up(walk, context, 1, form_offset(extent ? *extent : surely, -1))
            : algebra_anything(algebra, position->facts);
}

/* Within its scope, an axis is taken to lie inside its extent. */
static void bound_axes(struct walk *walk) {
    struct algebra *algebra = &walk->oracle.algebra;
    VEC_EACH (axis, &walk->scope->scope->axes) {
        struct linear name =
            walk_form(walk, expr_symbol(algebra->arena, axis->symbol, axis->symbol->place));
        struct linear extent = walk_form(walk, axis->extent);
        struct formula inside =
            formula_and(algebra, formula_compare(algebra, name, OP_GE, form_constant(0)),
                        formula_compare(algebra, name, OP_LT, extent));
        if (axis->extent->stable && form_is_named(&extent))
            unknown_of(name.terms.items)->definition =
                arena_copy(algebra->arena, &inside, sizeof inside);
    }
}

void walk_run(struct walk *walk) {
    const struct kernel *kernel = walk->survey->kernel;
    walk_prepare(walk);
    const struct context *context = new_context(walk, formula_true(), nullptr);
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        struct linear threads = form_constant(kernel->block[axis]);
        struct linear blocks =
            kernel->grid[axis] ? walk_form(walk, kernel->grid[axis]) : form_constant(0);
        declare_axis(walk, &context, BUILTIN_THREAD_IDX, axis,
                     kernel->block[axis] ? &threads : nullptr);
        declare_axis(walk, &context, BUILTIN_BLOCK_IDX, axis,
                     kernel->grid[axis] ? &blocks : nullptr);
    }
    if (walk->scope) {
        bound_axes(walk);
        declare_views(walk, context, walk->scope->scope);
    }
    walk_block(walk, context, walk->scope ? &walk->scope->body : &kernel->body);
}
