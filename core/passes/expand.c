/* Expands statements, and keeps expansion within its budget. */
#include <string.h>

#include "core/base/limits.h"
#include "core/passes/expander.h"

/* CUDA C++ Programming Guide, "Technical Specifications" */
enum { MOST_LOCAL_BYTES = 512 * 1024 };

/* Text is copied into the source wherever it is used, so it counts as operations too. */
enum { CHARACTERS_PER_OPERATION = 32 };

static bool spend(struct expander *expander, size_t *budget, size_t cost, struct place place) {
    if (expander->budget->exhausted)
        return false;
    if (*budget >= cost) {
        *budget -= cost;
        return true;
    }
    const struct stmt *loop = expander->outermost_unrolled;
    bool statements = budget == &expander->budget->statements;
    const char *things = statements ? "statements" : "operations";
    struct diag *diag = diag_error(
        expander->diags, DIAG_TOO_COMPLEX, loop ? loop->place : place,
        "once unrolled, a request may have %d %s (limit `unrolled_%s`)",
        statements ? LIMIT_UNROLLED_STATEMENTS : LIMIT_UNROLLED_OPERATIONS, things, things);
    if (loop)
        diag_help(expander->diags, diag, "leave this loop, or one inside it, rolled");
    expander->budget->exhausted = true;
    return false;
}

static size_t cost_of_text(const char *text) {
    return text ? strlen(text) / CHARACTERS_PER_OPERATION : 0;
}

static size_t cost_of_name(const struct symbol *symbol) {
    return symbol ? cost_of_text(symbol->name) : 0;
}

bool expand_afford(struct expander *expander, const struct expr *expr) {
    return spend(expander, &expander->budget->operations, 1 + cost_of_name(expr->symbol),
                 expr->place);
}

static bool afford_statement(struct expander *expander, const struct stmt *stmt) {
    size_t operations = cost_of_text(stmt->text) + cost_of_name(stmt->symbol);
    VEC_EACH (string, &stmt->strings)
        operations += cost_of_text(*string);
    return spend(expander, &expander->budget->statements, 1, stmt->place) &&
           spend(expander, &expander->budget->operations, operations, stmt->place);
}

/* A new symbol like `old`, which stands for it from here on. */
static struct symbol *renew(struct expander *expander, struct symbol *old) {
    struct symbol *symbol = arena_copy(expander->arena, old, sizeof *old);
    symbol->id = expander->kernel->symbol_count++;
    old->replacement = expr_symbol(expander->arena, symbol, old->place);
    return symbol;
}

static struct expr *add_let(struct expander *expander, const char *name, struct expr *value,
                            block *out, struct place place) {
    struct expr *use = stmt_add_let(expander->kernel, out, name, value, place);
    struct linear_reader reader = {.arena = expander->arena, .resolve = linear_through_lets};
    use->symbol->linear = linear_for_let(&reader, value);
    return use;
}

void expand_bind(struct expander *expander, struct symbol *symbol, struct expr *value, block *out,
                 struct place place) {
    bool is_alias = value->op == OP_SYMBOL && value->stable && symbol->kind == SYMBOL_AXIS;
    if (value->op == OP_ADDRESS) {
        /* The pointer goes to its uses, where its constant part can join an instruction's offset.
         */
        struct expr *index = value->args[0];
        if (index->count || !index->stable)
            index = add_let(expander, arena_printf(expander->arena, "%s_index", symbol->name),
                            index, out, place);
        symbol->replacement = expr_rebuild(expander->arena, value, &index);
    } else if (value->op == OP_CONST || value->op == OP_ERROR || is_alias) {
        symbol->replacement = value;
    } else {
        symbol->replacement = add_let(expander, symbol->name, value, out, place);
    }
}

struct expr *expand_freeze(struct expander *expander, struct expr *value,
                           const struct symbol *owner, const char *role, block *out) {
    if (value->stable || value->op == OP_ERROR)
        return value;
    return stmt_add_let(expander->kernel, out,
                        arena_printf(expander->arena, "%s_%s", owner->name, role), value,
                        owner->place);
}

static void check_allocation(struct expander *expander, const struct symbol *buffer,
                             struct place place) {
    wide bytes = symbol_most_bytes(buffer);
    if (!bytes)
        diag_error(expander->diags, DIAG_BAD_SIZE, place, "`%s` must have at least one element",
                   buffer->name);
    else if (buffer->space == SPACE_LOCAL && bytes > MOST_LOCAL_BYTES)
        diag_error(expander->diags, DIAG_BAD_SIZE, place,
                   "`%s` is larger than the %d KiB of local memory that a thread can have",
                   buffer->name, MOST_LOCAL_BYTES / 1024);
}

static void expand_alloc(struct expander *expander, const struct stmt *stmt, block *out) {
    struct symbol *buffer = renew(expander, stmt->symbol);
    buffer->shape = (expr_vec){};
    VEC_EACH (extent, &stmt->symbol->shape) {
        struct expr *value = expand_constant(expander, *extent, DIAG_BAD_SIZE);
        VEC_PUSH(expander->arena, &buffer->shape, value);
        if (value->op == OP_ERROR)
            stmt->symbol->replacement = value;
    }
    if (stmt->symbol->replacement->op == OP_ERROR)
        return;
    check_allocation(expander, buffer, stmt->place);
    if (buffer->space == SPACE_SHARED)
        VEC_PUSH(expander->arena, &expander->kernel->shared, buffer);
    else
        stmt_add(expander->arena, out, STMT_ALLOC, stmt->place)->symbol = buffer;
}

static void expand_view(struct expander *expander, struct symbol *old, block *out) {
    if (old->base->replacement->op == OP_ERROR) {
        old->replacement = old->base->replacement;
        return;
    }
    struct symbol *view = renew(expander, old);
    view->base = old->base->replacement->symbol;
    view->windows =
        arena_copy(expander->arena, old->windows, view->base->shape.count * sizeof(struct window));
    for (size_t i = 0; i < view->base->shape.count; i++)
        view->windows[i].origin = expand_freeze(
            expander, expand_expr(expander, old->windows[i].origin), view, "origin", out);
    if (view->base->kind == SYMBOL_VIEW)
        expand_look_through(expander, view);
}

static bool expand_scope(struct expander *expander, const struct stmt *stmt, block *out) {
    struct stmt *scope = stmt_add(expander->arena, out, STMT_BLOCK, stmt->place);
    scope->text = stmt->text;
    VEC_EACH (axis, &stmt->scope->axes)
        expand_bind(expander, axis->symbol, expand_expr(expander, axis->symbol->value),
                    &scope->body, stmt->place);
    VEC_EACH (view, &stmt->scope->views)
        expand_view(expander, *view, &scope->body);
    return expand_block(expander, &stmt->body, &scope->body);
}

static bool expand_if(struct expander *expander, const struct stmt *stmt, block *out) {
    struct expr *condition = expand_expr(expander, stmt->value);
    if (condition->op == OP_CONST)
        return expand_block(expander, condition->bits ? &stmt->body : &stmt->otherwise, out);
    struct stmt *copy = stmt_add(expander->arena, out, STMT_IF, stmt->place);
    copy->value = condition;
    bool goes_on = expand_block(expander, &stmt->body, &copy->body);
    goes_on |= expand_block(expander, &stmt->otherwise, &copy->otherwise);
    if (!copy->body.count && !copy->otherwise.count)
        out->count--;
    return goes_on;
}

static void expand_jump(struct expander *expander, const struct stmt *stmt, block *out) {
    struct stmt *copy = stmt_add(expander->arena, out, STMT_JUMP, stmt->place);
    const struct exit *exit =
        stmt->jump == JUMP_BREAK ? &expander->on_break : &expander->on_continue;
    copy->jump = stmt->jump;
    if (stmt->jump == JUMP_RETURN || !exit->block)
        return;
    copy->jump = JUMP_LEAVE;
    copy->leaves = exit->block;
    if (!exit->block->symbol)
        exit->block->symbol =
            symbol_new(expander->kernel, SYMBOL_LABEL, exit->label, DTYPE_ERROR, stmt->place);
}

static void expand_slot(struct expr **slot, bool, void *expander) {
    *slot = expand_expr(expander, *slot);
}

static struct stmt *expand_plainly(struct expander *expander, const struct stmt *stmt, block *out) {
    struct stmt *copy = arena_copy(expander->arena, stmt, sizeof *stmt);
    if (stmt->arguments.count) {
        copy->arguments.items = arena_copy(expander->arena, stmt->arguments.items,
                                           stmt->arguments.count * sizeof(struct argument));
        copy->arguments.capacity = copy->arguments.count;
    }
    stmt_visit_exprs(copy, expand_slot, expander);
    VEC_PUSH(expander->arena, out, copy);
    return copy;
}

static bool expand_statement(struct expander *expander, const struct stmt *stmt, block *out) {
    switch (stmt->kind) {
    case STMT_LET:
        expand_bind(expander, stmt->symbol, expand_expr(expander, stmt->value), out, stmt->place);
        break;
    case STMT_VAR:
        expand_plainly(expander, stmt, out)->symbol = renew(expander, stmt->symbol);
        break;
    case STMT_ALLOC: expand_alloc(expander, stmt, out); break;
    case STMT_SET:
    case STMT_CALL:
    case STMT_PRINTF: expand_plainly(expander, stmt, out); break;
    case STMT_IF: return expand_if(expander, stmt, out);
    case STMT_WHILE:
    case STMT_FOR: return expand_loop(expander, stmt, out);
    case STMT_JUMP: expand_jump(expander, stmt, out); return false;
    case STMT_PTX: expand_instruction(expander, stmt, out); break;
    case STMT_PRINT:
    case STMT_BLOCK:
        return expand_block(expander, &stmt->body,
                            &stmt_add(expander->arena, out, stmt->kind, stmt->place)->body);
    case STMT_SCOPE: return expand_scope(expander, stmt, out);
    }
    return true;
}

bool expand_block(struct expander *expander, const block *body, block *out) {
    VEC_EACH (stmt, body) {
        if (!afford_statement(expander, *stmt) || !expand_statement(expander, *stmt, out))
            return false;
    }
    return true;
}

/* CUDA's built-ins are unsigned, so each is read once into an int32: threadIdx.x into thread_x. */
static void expand_builtins(struct expander *expander, block *out) {
    static const char *const names[BUILTIN_COUNT][AXIS_COUNT] = {
        [BUILTIN_THREAD_IDX] = {"thread_x", "thread_y", "thread_z"},
        [BUILTIN_BLOCK_IDX] = {"block_x", "block_y", "block_z"},
        [BUILTIN_BLOCK_DIM] = {"block_dim_x", "block_dim_y", "block_dim_z"},
        [BUILTIN_GRID_DIM] = {"grid_dim_x", "grid_dim_y", "grid_dim_z"},
    };
    struct kernel *kernel = expander->kernel;
    for (enum builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
        for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
            struct symbol *symbol = kernel->builtins[builtin][axis];
            struct expr *value =
                simplify(expander->arena, expr_symbol(expander->arena, symbol, kernel->place));
            symbol->replacement =
                stmt_add_let(kernel, out, names[builtin][axis], value, kernel->place);
        }
    }
}

void expand_kernel(struct kernel *kernel, struct expansion_budget *budget, struct diags *diags) {
    struct expander expander = {
        .arena = kernel->arena, .kernel = kernel, .diags = diags, .budget = budget};
    VEC_EACH (param, &kernel->params)
        (*param)->replacement = expr_symbol(kernel->arena, *param, (*param)->place);
    block body = {};
    expand_builtins(&expander, &body);
    expand_block(&expander, &kernel->body, &body);
    kernel->body = body;
}
