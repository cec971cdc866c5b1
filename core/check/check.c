#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/check/checker.h"

/* All parameters are named before any shape is read, so an extent may use a later one. */
static void check_params(struct checker *checker, const ast_decls *params) {
    symbol_vec *symbols = &checker->kernel->params;
    for (size_t i = 0; i < params->count; i++) {
        struct symbol *symbol = check_param(checker, params->items[i]);
        VEC_PUSH(checker->arena, symbols, symbol);
        check_declare_once(checker, symbol, 0);
    }
    for (size_t i = 0; i < params->count; i++)
        check_param_shape(checker, params->items[i], symbols->items[i]);
}

static struct kernel *check_kernel(struct checker checker, const struct ast_kernel *ast) {
    struct kernel *kernel = ARENA_NEW(checker.arena, struct kernel);
    *kernel = (struct kernel){
        .arena = checker.arena,
        .name = check_name(&checker, ast->name) ? ast->name.text : nullptr,
        .place = ast->place,
        .prelude = ast->prelude.text ? text_skip_byte_order_mark(ast->prelude.text) : nullptr,
        .prelude_place = ast->prelude.place};
    checker.kernel = kernel;
    check_params(&checker, &ast->params);
    check_launch(&checker, ast);
    check_body(&checker, &ast->body, &kernel->body);
    check_launch_finish(&checker, ast);
    return kernel;
}

/* The first statement that `room` does not cover, or nullptr. */
static const struct ast_stmt *first_in_excess(const ast_body *body, size_t *room) {
    VEC_EACH (stmt, body) {
        if (!*room)
            return *stmt;
        --*room;
        const struct ast_stmt *excess = first_in_excess(&(*stmt)->body, room);
        excess = excess ? excess : first_in_excess(&(*stmt)->otherwise, room);
        if (excess)
            return excess;
    }
    return nullptr;
}

/* Counting is far cheaper than checking, so a module that is too large is refused first. */
static bool check_size(const ast_module *module, struct diags *diags) {
    if (module->count > LIMIT_KERNELS) {
        diag_error(diags, DIAG_TOO_COMPLEX, module->items[LIMIT_KERNELS]->place,
                   "a request may have %d kernels (limit `kernels`)", LIMIT_KERNELS);
        return false;
    }
    size_t room = LIMIT_UNROLLED_STATEMENTS;
    VEC_EACH (kernel, module) {
        const struct ast_stmt *excess = first_in_excess(&(*kernel)->body, &room);
        if (excess) {
            diag_error(diags, DIAG_TOO_COMPLEX, excess->place,
                       "a request may have %d statements (limit `unrolled_statements`)",
                       LIMIT_UNROLLED_STATEMENTS);
            return false;
        }
    }
    return true;
}

kernel_vec check_module(const ast_module *module, target_set targets, struct diags *diags) {
    if (!check_size(module, diags))
        return (kernel_vec){};
    struct arena *arena = diags->arena;
    struct map instructions = {.arena = arena};
    struct map names = {.arena = arena};
    const struct checker fresh = {
        .arena = arena,
        .diags = diags,
        .targets = targets,
        .instructions = &instructions,
        .names = {.arena = arena},
        .forms = {.arena = arena, .distribute = true, .resolve = linear_through_lets},
        .stray_addr = DIAG_OFFSET_UNCONSUMED,
    };
    kernel_vec kernels = {};
    VEC_EACH (ast, module) {
        struct kernel *kernel = check_kernel(fresh, *ast);
        if (kernel->name && !map_add(&names, kernel->name))
            diag_error(diags, DIAG_DUPLICATE_NAME, (*ast)->name.place, "two kernels are named `%s`",
                       kernel->name);
        VEC_PUSH(arena, &kernels, kernel);
    }
    return kernels;
}
