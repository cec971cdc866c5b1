/* Checks `while` and `for`. A bound loop only notes here what it asks of the launch. */
#include <string.h>

#include "core/base/suggest.h"
#include "core/check/checker.h"

static void check_loop_body(struct checker *checker, const struct ast_stmt *ast,
                            struct stmt *stmt) {
    const struct loop *outer = checker->loop;
    checker->loop = stmt->loop;
    checker->loop_depth++;
    check_body(checker, &ast->body, &stmt->body);
    checker->loop_depth--;
    checker->loop = outer;
}

/* range = [end] | [begin, end] | [begin, end, step] */
static struct loop *check_range(struct checker *checker, const struct ast_stmt *ast) {
    struct arena *arena = checker->arena;
    const ast_exprs *range = &ast->args;
    struct expr *parts[] = {expr_integer(arena, DTYPE_INT32, 0, ast->place),
                            expr_error(arena, ast->place),
                            expr_integer(arena, DTYPE_INT32, 1, ast->place)};
    if (range->count >= 1 && range->count <= 3) {
        for (size_t i = 0; i < range->count; i++)
            parts[range->count == 1 ? 1 : i] =
                ast->unroll
                    ? check_constant(checker, range->items[i], "the range of an unrolled loop")
                    : check_integer(checker, range->items[i], "a loop's range");
    } else if (range->given) {
        diag_error(checker->diags, DIAG_BAD_REQUEST, range->place,
                   "a range is [end], [begin, end] or [begin, end, step]");
    }
    if (expr_is(parts[2], 0)) {
        diag_error(checker->diags, DIAG_TYPE_MISMATCH, parts[2]->place,
                   "a loop's step cannot be 0");
        parts[2] = expr_error(arena, ast->place);
    }
    enum dtype type = dtype_common(dtype_common(parts[0]->type, parts[1]->type), parts[2]->type);
    /* An unsigned counter could neither start below 0 nor count down through it. */
    if (dtype_is_unsigned(type) &&
        (parts[0]->facts.low < 0 || parts[1]->facts.low < 0 || parts[2]->facts.low < 0))
        type = DTYPE_INT64;
    if (parts[0]->op == OP_ERROR || parts[1]->op == OP_ERROR || parts[2]->op == OP_ERROR)
        type = DTYPE_ERROR;
    struct loop loop = {.begin = expr_convert(arena, type, parts[0]),
                        .end = expr_convert(arena, type, parts[1]),
                        .step = expr_convert(arena, type, parts[2]),
                        .unroll = ast->unroll};
    return arena_copy(arena, &loop, sizeof loop);
}

static bool check_axis(struct checker *checker, const struct ast_text *name,
                       struct launch_axis *found) {
    struct suggestion closest = {.wanted = name->text};
    for (enum builtin builtin = BUILTIN_THREAD_IDX; builtin <= BUILTIN_BLOCK_IDX; builtin++) {
        for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
            const char *candidate = checker->kernel->builtins[builtin][axis]->name;
            suggestion_offer(&closest, candidate);
            if (strcmp(candidate, name->text) != 0)
                continue;
            if (checker->bound[builtin][axis]) {
                diag_error(checker->diags, DIAG_BAD_LAUNCH, name->place,
                           "%s is bound twice: by this loop or one around it already", name->text);
                return false;
            }
            checker->bound[builtin][axis] = name;
            *found = (struct launch_axis){builtin, axis};
            return true;
        }
    }
    suggestion_help(
        &closest, checker->diags,
        diag_error(checker->diags, DIAG_UNKNOWN_NAME, name->place,
                   "a loop can be bound to the x, y or z of threadIdx or blockIdx, not to `%s`",
                   name->text));
    return false;
}

static bool check_bind_fields(struct checker *checker, const struct ast_stmt *ast) {
    struct diags *diags = checker->diags;
    if (ast->bind.given && (ast->bind.count < 1 || ast->bind.count > 2))
        diag_error(diags, DIAG_BAD_LAUNCH, ast->bind.place,
                   "`bind` takes one axis, or two with `split`");
    else if (ast->split && ast->bind.count != 2)
        diag_help(diags,
                  diag_error(diags, DIAG_BAD_LAUNCH, ast->split->place,
                             "`split` divides a loop between two axes"),
                  "bind it to blockIdx.x and threadIdx.x");
    else if (!ast->split && ast->bind.count == 2)
        diag_error(diags, DIAG_BAD_LAUNCH, ast->bind.place,
                   "a loop bound to two axes needs `split`, the iterations on the second");
    else if (ast->bind.given && ast->unroll)
        diag_error(diags, DIAG_BAD_LAUNCH, ast->bind.place,
                   "a loop cannot be both bound and unrolled");
    else
        return ast->bind.given;
    return false;
}

/* Marks the axes that it finds as bound, and counts them in `bound`. */
static void check_bind(struct checker *checker, const struct ast_stmt *ast,
                       struct bound_loop *bound) {
    struct arena *arena = checker->arena;
    if (!check_bind_fields(checker, ast))
        return;
    VEC_EACH (name, &ast->bind)
        bound->count += check_axis(checker, name, &bound->axes[bound->count]);
    struct expr *trips = loop_trips(arena, bound->loop);
    if (bound->count != ast->bind.count || trips->op == OP_ERROR)
        return;
    bound->extents[0] = trips;
    if (ast->split) {
        unsigned split = check_count(checker, ast->split, "`split`", 1, INT32_MAX, DIAG_BAD_LAUNCH);
        bound->extents[0] =
            expr_with(arena, OP_DIV, expr_with(arena, OP_ADD, trips, split - 1), split);
        bound->extents[1] = expr_integer(arena, DTYPE_INT32, split, ast->split->place);
    }
    bound->loop->first = trips; /* marks it as bound until the launch is settled */
    VEC_PUSH(arena, &checker->bound_loops, *bound);
}

static void check_for(struct checker *checker, const struct ast_stmt *ast, struct stmt *stmt) {
    stmt->loop = check_range(checker, ast);
    stmt->symbol = check_new_symbol(checker, SYMBOL_COUNTER, ast->name, stmt->loop->end->type);
    stmt->symbol->facts = loop_counter_facts(stmt->loop);
    stmt->symbol->constant = ast->unroll;
    struct bound_loop bound = {.loop = stmt->loop, .place = ast->bind.place};
    check_bind(checker, ast, &bound);

    size_t outer = checker->bindings.count;
    check_declare(checker, stmt->symbol);
    check_loop_body(checker, ast, stmt);
    check_forget(checker, outer);
    for (size_t i = 0; i < bound.count; i++)
        /* NOLINTNEXTLINE(*ArrayBound): check_bind_fields() allows two axes */
        checker->bound[bound.axes[i].builtin][bound.axes[i].axis] = nullptr;
}

void check_loop(struct checker *checker, const struct ast_stmt *ast, block *out) {
    struct stmt *stmt =
        stmt_add(checker->arena, out, ast->kind == AST_FOR ? STMT_FOR : STMT_WHILE, ast->place);
    if (ast->kind == AST_FOR) {
        check_for(checker, ast, stmt);
        return;
    }
    stmt->value = check_converted(checker, ast->subject, DTYPE_BOOL);
    check_loop_body(checker, ast, stmt);
}
