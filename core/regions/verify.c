/* Holds views to their buffers and bodies to their declared regions. One walk spans the whole
 * kernel, and a fault is reported only if some iteration of some thread is sure to commit it. */
#include "core/regions/regions.h"
#include "core/regions/walk.h"
#include "core/tree/spell.h"

/* What it costs to hold one access against one declared region. */
enum { STEPS_PER_REGION = 8 };

/* A region in the indices of the buffer under all views, with both ends included. */
struct allowed {
    struct access first;
    struct access last;
};

typedef VEC(struct allowed *) allowed_vec;

struct declaration {
    const struct stmt *scope;
    enum access_kind kind;
    struct map by_buffer; /* of allowed_vec */
    struct map exempt; /* the scope's own buffers, and for `reads` those that its `init` writes */
};

struct verifier {
    struct diags *diags;
    VEC(struct declaration) around;
};

/* index < low or index > high, in some dimension */
static struct formula outside(struct walk *walk, const struct access *access,
                              const struct allowed *allowed) {
    struct algebra *algebra = &walk->oracle.algebra;
    struct formula any = {};
    for (size_t i = 0; i < access->buffer->shape.count; i++) {
        any = formula_or(
            algebra, any,
            formula_compare(algebra, access->indices[i], OP_LT, allowed->first.indices[i]));
        any = formula_or(
            algebra, any,
            formula_compare(algebra, access->indices[i], OP_GT, allowed->last.indices[i]));
    }
    return any;
}

static void allow(struct walk *walk, struct declaration *declaration, struct allowed allowed) {
    walk_through_own_views(walk, &allowed.first);
    walk_through_own_views(walk, &allowed.last);
    void **slot =
        map_slot_bytes(&declaration->by_buffer, &allowed.first.buffer->id, sizeof(size_t));
    *slot = *slot ? *slot : ARENA_NEW(walk->survey->arena, allowed_vec);
    VEC_PUSH(walk->survey->arena, (allowed_vec *)*slot,
             arena_copy(walk->survey->arena, &allowed, sizeof allowed));
}

static void report_undeclared(struct walk *walk, const struct declaration *declaration,
                              const struct access *access, bool is_listed) {
    const struct verifier *verifier = walk->owner;
    const char *list = access->kind == ACCESS_READ ? "reads" : "writes";
    struct diag *diag =
        diag_warning(verifier->diags, DIAG_UNDECLARED_ACCESS, access->place,
                     "this %s `%s`%s the `%s` of scope `%.80s`", list, access->buffer->name,
                     is_listed ? " outside" : ", which is not among", list,
                     declaration->scope->text ? declaration->scope->text : "");
    diag_help(verifier->diags, diag, "\"emit\": [\"regions\"] shows what the scope really %s",
              list);
}

static void check_access(struct walk *walk, const struct access *access) {
    struct verifier *verifier = walk->owner;
    VEC_EACH (declaration, &verifier->around) {
        if (!access->direct || declaration->kind != access->kind ||
            map_get_bytes(&declaration->exempt, &access->buffer->id, sizeof(size_t)))
            continue;
        static const allowed_vec none;
        const allowed_vec *regions =
            map_get_bytes(&declaration->by_buffer, &access->buffer->id, sizeof(size_t));
        struct formula outside_all = formula_true();
        VEC_EACH (allowed, regions ? regions : &none) {
            outside_all.loose |= !solver_spend(walk->oracle.solver, STEPS_PER_REGION);
            if (outside_all.loose || !outside_all.cases.count)
                break;
            outside_all =
                formula_and(&walk->oracle.algebra, outside_all, outside(walk, access, *allowed));
        }
        if (query_certain(&walk->oracle, access->context, outside_all))
            report_undeclared(walk, declaration, access, regions != nullptr);
    }
}

static void check_view(struct walk *walk, const struct context *context,
                       const struct symbol *view) {
    const struct verifier *verifier = walk->owner;
    struct algebra *algebra = &walk->oracle.algebra;
    for (size_t i = 0; i < view->base->shape.count; i++) {
        const struct window *window = &view->windows[i];
        struct expr *extent = view->base->shape.items[i];
        struct linear origin = walk->survey->meanings[view->id].origins[i];
        struct linear end =
            window->dimension < 0
                ? form_offset(origin, 1)
                : algebra_plus(algebra, origin, 1,
                               walk_form(walk, view->shape.items[window->dimension]));
        bool before = query_certain(&walk->oracle, context,
                                    formula_compare(algebra, origin, OP_LT, form_constant(0)));
        if (before || query_certain(&walk->oracle, context,
                                    formula_compare(algebra, end, OP_GT, walk_form(walk, extent))))
            diag_error(verifier->diags, DIAG_OUT_OF_BOUNDS, view->place,
                       "the view `%s` %s of `%s` in dimension %zu, whose extent is %.80s",
                       view->name, before ? "begins before the start" : "goes past the end",
                       view->base->name, i, spell_text(algebra->arena, extent));
    }
}

static void check_axis(struct walk *walk, const struct context *context, const struct axis *axis) {
    const struct verifier *verifier = walk->owner;
    struct algebra *algebra = &walk->oracle.algebra;
    struct linear value = walk->survey->meanings[axis->symbol->id].form;
    if (axis->symbol->type != DTYPE_ERROR &&
        query_certain(
            &walk->oracle, context,
            formula_or(algebra, formula_compare(algebra, value, OP_LT, form_constant(0)),
                       formula_compare(algebra, value, OP_GE, walk_form(walk, axis->extent)))))
        diag_help(verifier->diags,
                  diag_warning(verifier->diags, DIAG_OUT_OF_BOUNDS, axis->symbol->value->place,
                               "the axis `%s` leaves its extent, %.80s", axis->symbol->name,
                               spell_text(algebra->arena, axis->extent)),
                  "put the scope under an `if`, or widen the extent");
}

static void exempt(struct declaration *declaration, struct symbol *buffer) {
    *map_slot_bytes(&declaration->exempt, &symbol_root(buffer)->id, sizeof(size_t)) = buffer;
}

static void exempt_allocated(struct stmt *stmt, void *declaration) {
    if (stmt->kind == STMT_ALLOC)
        exempt(declaration, stmt->symbol);
}

static void exempt_written(struct expr **slot, bool written, void *declaration) {
    struct expr *expr = *slot;
    if (written && expr->op == OP_LOAD)
        exempt(declaration, expr->symbol);
    else if (expr->count == 1 && expr->args[0]->type == DTYPE_POINTER)
        exempt(declaration, expr_pointee(expr->args[0]));
    else if (expr->type == DTYPE_POINTER)
        exempt(declaration, expr_pointee(expr));
}

static void exempt_initialised(struct stmt *stmt, void *declaration) {
    stmt_visit_exprs(stmt, exempt_written, declaration);
}

static void declare(struct walk *walk, const struct stmt *scope, enum access_kind kind) {
    struct verifier *verifier = walk->owner;
    struct arena *arena = walk->survey->arena;
    struct declaration declaration = {scope, kind, {.arena = arena}, {.arena = arena}};
    VEC_EACH (region, &walk_declared_regions(scope, kind)->list) {
        struct allowed allowed = {.first.buffer = region->buffer, .last.buffer = region->buffer};
        for (size_t i = 0; i < region->buffer->shape.count; i++) {
            allowed.first.indices[i] = walk_form(walk, region->low[i]);
            allowed.last.indices[i] = form_offset(walk_form(walk, region->high[i]), -1);
        }
        allow(walk, &declaration, allowed);
    }
    block_visit(&scope->body, exempt_allocated, &declaration);
    if (kind == ACCESS_READ && scope->body.count && scope->body.items[0]->is_init)
        block_visit(&scope->body.items[0]->body, exempt_initialised, &declaration);
    VEC_PUSH(arena, &verifier->around, declaration);
}

static void enter_scope(struct walk *walk, const struct stmt *scope,
                        const struct context *context) {
    VEC_EACH (axis, &scope->scope->axes)
        check_axis(walk, context, axis);
    VEC_EACH (view, &scope->scope->views)
        check_view(walk, context, *view);
    for (enum access_kind kind = ACCESS_READ; kind <= ACCESS_WRITE; kind++) {
        if (walk_declared_regions(scope, kind)->given)
            declare(walk, scope, kind);
    }
}

static void leave_scope(struct walk *walk, const struct stmt *scope) {
    struct verifier *verifier = walk->owner;
    while (verifier->around.count &&
           verifier->around.items[verifier->around.count - 1].scope == scope)
        verifier->around.count--;
}

static void note_claims(struct stmt *stmt, void *found) {
    const struct scope *scope = stmt->scope;
    *(bool *)found |= scope && (scope->axes.count || scope->views.count || scope->reads.given ||
                                scope->writes.given);
}

void regions_verify(const kernel_vec *kernels, struct diags *diags) {
    struct arena *scratch = arena_scratch(diags->arena);
    struct solver *solver = nullptr;
    VEC_EACH (kernel, kernels) {
        bool has_claims = false;
        block_visit(&(*kernel)->body, note_claims, &has_claims);
        if (!has_claims)
            continue;
        solver = solver ? solver : solver_new(diags->arena, LIMIT_REGION_STEPS);
        struct survey survey = survey_new(*kernel, scratch, solver);
        struct verifier verifier = {.diags = diags};
        walk_run(&(struct walk){.survey = &survey,
                                .seeks_proof = true,
                                .found = check_access,
                                .enter = enter_scope,
                                .leave = leave_scope,
                                .owner = &verifier});
        arena_clear(scratch);
    }
}
