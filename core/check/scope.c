/* Checks a scope: its axes, views, declared regions and `init`. Whether a view stays inside its
 * buffer, and a body inside its regions, is for region analysis to say. */
#include "core/base/limits.h"
#include "core/check/checker.h"
#include "core/tree/spell.h"

/* Every value is read before any axis is named, so two axes can trade names with two loops. */
static void check_axes(struct checker *checker, const ast_decls *axes, struct scope *scope) {
    VEC_EACH (each, axes) {
        const struct ast_decl *ast = *each;
        struct expr *value = check_integer(checker, ast->value, "an axis");
        struct axis axis = {symbol_let(checker->kernel,
                                       check_name(checker, ast->name) ? ast->name.text : "?", value,
                                       ast->name.place),
                            check_integer(checker, ast->extent, "an extent"), ast->reduce};
        axis.symbol->kind = SYMBOL_AXIS;
        axis.symbol->linear = linear_for_let(&checker->forms, value);
        if (axis.extent->facts.high < 0)
            diag_error(checker->diags, DIAG_BAD_SIZE, axis.extent->place,
                       "an extent cannot be negative");
        VEC_PUSH(checker->arena, &scope->axes, axis);
    }
    size_t first = checker->bindings.count;
    VEC_EACH (axis, &scope->axes)
        check_declare_once(checker, axis->symbol, first);
}

static struct linear span_of(struct checker *checker, struct expr *low, struct expr *high) {
    struct linear from = linear_of(&checker->forms, low);
    struct linear to = linear_of(&checker->forms, high);
    return linear_difference(checker->arena, &to, &from, 0);
}

/* index = expr | expr ":" expr */
static bool check_span(struct checker *checker, struct ast_expr *ast, struct expr **low,
                       struct expr **high) {
    bool is_slice = ast->kind == AST_SLICE;
    *low = check_integer(checker, is_slice ? ast->args[0] : ast, "an index");
    *high = is_slice ? check_integer(checker, ast->args[1], "an index")
                     : expr_with(checker->arena, OP_ADD,
                                 expr_convert(checker->arena, DTYPE_INT64, *low), 1);
    if ((*low)->op == OP_ERROR || (*high)->op == OP_ERROR)
        return false;
    struct linear span = span_of(checker, *low, *high);
    if (!is_slice || span.terms.count || span.constant >= 0)
        return true;
    diag_help(checker->diags,
              diag_error(checker->diags, DIAG_SYNTAX, ast->place, "`%.80s` ends before it begins",
                         ast_text(checker->arena, ast)),
              "a:b runs from a to before b");
    return false;
}

/* region = name | name "[" indices "]". Its buffer is nullptr after a fault. */
static struct region check_region(struct checker *checker, struct ast_expr *ast) {
    struct region region = {.place = ast->place};
    if (ast->kind != AST_INDEX && ast->kind != AST_NAME) {
        if (ast->kind != AST_ERROR)
            diag_error(checker->diags, DIAG_SYNTAX, ast->place,
                       "a region is a buffer with an index or a range for each dimension, such as "
                       "A[i, 0:16]");
        return region;
    }
    struct symbol *buffer = check_indexed(checker, ast);
    if (!buffer)
        return region;
    region.low = ARENA_ARRAY(checker->arena, struct expr *, buffer->shape.count);
    region.high = ARENA_ARRAY(checker->arena, struct expr *, buffer->shape.count);
    bool ok = true;
    for (size_t i = 0; i < buffer->shape.count; i++) {
        region.low[i] = expr_integer(checker->arena, DTYPE_INT32, 0, ast->place);
        region.high[i] = buffer->shape.items[i];
        if (ast->kind == AST_INDEX)
            ok &= check_span(checker, ast->args[i], &region.low[i], &region.high[i]);
    }
    region.buffer = ok ? buffer : nullptr;
    return region;
}

static void check_declared(struct checker *checker, const ast_exprs *list,
                           struct declared_regions *declared) {
    size_t errors = checker->diags->errors;
    VEC_EACH (ast, list) {
        struct region region = check_region(checker, *ast);
        if (region.buffer)
            VEC_PUSH(checker->arena, &declared->list, region);
    }
    declared->given = list->given && checker->diags->errors == errors;
}

static bool is_one(const struct linear *form) {
    return !form->terms.count && form->constant == 1;
}

/* Pairs the region's dimensions with the view's, from the last. An extent of 1 on either side may
 * go without a partner. */
static bool match_shape(struct checker *checker, const struct linear *spans, struct symbol *view) {
    size_t left = view->base->shape.count;
    for (size_t own = view->shape.count; own > 0;) {
        struct linear extent = linear_of(&checker->forms, view->shape.items[own - 1]);
        wide difference = 0;
        if (left && linear_differs_by(&spans[left - 1], &extent, &difference) && !difference)
            view->windows[--left].dimension = (int)--own;
        else if (is_one(&extent))
            own--;
        else if (left && is_one(&spans[left - 1]))
            left--;
        else
            return false;
    }
    while (left && is_one(&spans[left - 1]))
        left--;
    return !left;
}

/* The extents of the region's ranges, which is the shape of a view that gives none. */
static expr_vec natural_shape(struct checker *checker, const struct ast_expr *of,
                              const struct linear *spans, size_t rank) {
    expr_vec shape = {};
    for (size_t i = 0; i < rank; i++) {
        struct facts facts = linear_facts(&spans[i]);
        enum dtype type = facts_within(facts, INT32_MIN, INT32_MAX) ? DTYPE_INT32 : DTYPE_INT64;
        if (of->kind == AST_NAME || of->args[i]->kind == AST_SLICE)
            VEC_PUSH(checker->arena, &shape,
                     linear_build(checker->arena, &spans[i], type, of->place));
    }
    return shape;
}

static void report_shape(struct checker *checker, const struct ast_decl *ast,
                         const expr_vec *natural) {
    struct buf shape = {.arena = checker->arena};
    VEC_EACH (extent, natural)
        buf_printf(&shape, "%s%s", shape.length ? ", " : "", spell_text(checker->arena, *extent));
    diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->shape.place,
               "the view's shape is not that of `%.80s`, which is [%s]",
               ast_text(checker->arena, ast->value), buf_text(&shape));
}

static bool check_view_depth(struct checker *checker, const struct region *region) {
    unsigned depth = 1;
    for (const struct symbol *under = region->buffer; under->kind == SYMBOL_VIEW;
         under = under->base)
        depth++;
    if (depth > LIMIT_STATEMENT_DEPTH)
        diag_error(checker->diags, DIAG_TOO_COMPLEX, region->place,
                   "views of views may be nested %d deep (limit `statement_depth`)",
                   LIMIT_STATEMENT_DEPTH);
    return depth <= LIMIT_STATEMENT_DEPTH;
}

static struct symbol *check_view(struct checker *checker, const struct ast_decl *ast) {
    struct region region = check_region(checker, ast->value);
    struct symbol *view = check_new_symbol(checker, SYMBOL_VIEW, ast->name, DTYPE_ERROR);
    bool ok = region.buffer && check_view_depth(checker, &region);
    VEC_EACH (each, &ast->shape) {
        struct expr *extent = check_integer(checker, *each, "an extent");
        ok &= extent->op != OP_ERROR;
        VEC_PUSH(checker->arena, &view->shape, extent);
    }
    if (!ok)
        return view;
    size_t rank = region.buffer->shape.count;
    struct linear *spans = ARENA_ARRAY(checker->arena, struct linear, rank);
    view->place = region.place;
    view->base = region.buffer;
    view->space = region.buffer->space;
    view->windows = ARENA_ARRAY(checker->arena, struct window, rank);
    for (size_t i = 0; i < rank; i++) {
        spans[i] = span_of(checker, region.low[i], region.high[i]);
        if (ast->value->kind == AST_INDEX && ast->value->args[i]->kind != AST_SLICE)
            spans[i] = (struct linear){.constant = 1};
        view->windows[i] = (struct window){region.low[i], -1};
    }
    expr_vec natural = natural_shape(checker, ast->value, spans, rank);
    if (!ast->shape.given)
        view->shape = natural;
    if (match_shape(checker, spans, view))
        view->type = region.buffer->type;
    else
        report_shape(checker, ast, &natural);
    return view;
}

static void check_init(struct checker *checker, const struct ast_stmt *ast, struct stmt *scope) {
    struct arena *arena = checker->arena;
    struct stmt *init = stmt_add(arena, &scope->body, STMT_IF, ast->otherwise.place);
    init->is_init = true;
    init->value = expr_integer(arena, DTYPE_BOOL, true, init->place);
    size_t reductions = 0;
    VEC_EACH (axis, &scope->scope->axes) {
        if (axis->reduce && ++reductions <= LIMIT_EXPRESSION_DEPTH)
            init->value = expr_binary(
                arena, OP_LOGICAL_AND, init->value,
                expr_with(arena, OP_EQ, expr_symbol(arena, axis->symbol, init->place), 0));
    }
    if (reductions > LIMIT_EXPRESSION_DEPTH)
        diag_error(checker->diags, DIAG_TOO_COMPLEX, init->place,
                   "`init` can test %d `reduce` axes (limit `expression_depth`)",
                   LIMIT_EXPRESSION_DEPTH);
    check_body(checker, &ast->otherwise, &init->body);
}

void check_scope(struct checker *checker, const struct ast_stmt *ast, block *out) {
    struct stmt *stmt = stmt_add(checker->arena, out, STMT_SCOPE, ast->place);
    struct scope *scope = ARENA_NEW(checker->arena, struct scope);
    stmt->text = ast->name.text;
    stmt->scope = scope;
    size_t outer = checker->bindings.count;
    check_axes(checker, &ast->axes, scope);
    VEC_EACH (each, &ast->views) {
        struct symbol *view = check_view(checker, *each);
        check_declare_once(checker, view, outer);
        if (view->type != DTYPE_ERROR)
            VEC_PUSH(checker->arena, &scope->views, view);
    }
    check_declared(checker, &ast->reads, &scope->reads);
    check_declared(checker, &ast->writes, &scope->writes);
    if (ast->otherwise.count)
        check_init(checker, ast, stmt);
    check_body(checker, &ast->body, &stmt->body);
    check_forget(checker, outer);
}
