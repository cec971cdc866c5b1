/* Types expressions: names and elements here, operators and functions in their own files. */
#include "core/check/checker.h"

static const char *describe_dtype(struct arena *arena, enum dtype type) {
    return arena_printf(arena, dtype_is_signed(type) ? "an %s" : "a %s", dtype_name(type));
}

const char *describe(struct checker *checker, const struct expr *expr) {
    if (expr->type != DTYPE_POINTER)
        return describe_dtype(checker->arena, expr->type);
    enum space space = expr_pointee(expr)->space;
    return space == SPACE_PARAM
               ? "a tensormap"
               : arena_printf(checker->arena, "a pointer into %s memory", space_name(space));
}

struct diag *check_mismatch(struct checker *checker, const struct ast_expr *ast,
                            const struct expr *expr, const char *wanted) {
    if (expr->op == OP_ERROR)
        return nullptr;
    struct diag *diag =
        diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->place, "%s, but `%.80s` is %s", wanted,
                   ast_text(checker->arena, ast), describe(checker, expr));
    if (expr->op == OP_ADDRESS && expr->symbol->space != SPACE_PARAM)
        diag_help(checker->diags, diag,
                  "%s[..] is an element and &%s[..] points to it; there is no pointer arithmetic",
                  expr->symbol->name, expr->symbol->name);
    return diag;
}

static bool holds_elements(const struct symbol *symbol) {
    return symbol->kind == SYMBOL_BUFFER || symbol->kind == SYMBOL_VIEW;
}

static struct expr *element(struct checker *checker, enum op op, struct symbol *buffer,
                            struct expr *const *indices, struct place place) {
    enum dtype type = op == OP_LOAD || buffer->type == DTYPE_ERROR ? buffer->type : DTYPE_POINTER;
    return expr_new(checker->arena, op, type, buffer, indices, buffer->shape.count, place);
}

static struct expr *check_first_element(struct checker *checker, struct symbol *buffer,
                                        struct place place) {
    struct expr **zeros = ARENA_ARRAY(checker->arena, struct expr *, buffer->shape.count);
    for (size_t i = 0; i < buffer->shape.count; i++)
        zeros[i] = expr_integer(checker->arena, DTYPE_INT32, 0, place);
    return element(checker, OP_ADDRESS, buffer, zeros, place);
}

static struct expr *check_named(struct checker *checker, struct ast_expr *ast) {
    bool truth = ast_is_name(ast, "true");
    if (truth || ast_is_name(ast, "false")) {
        bool hidden = map_get(&checker->names, ast->text);
        bool from_json = !ast->place.line;
        /* No name hides JSON's own boolean, so its spelling in the canonical forms must differ. */
        if (hidden && from_json)
            ast->text = truth ? "!0" : "!1";
        if (!hidden || from_json)
            return expr_integer(checker->arena, DTYPE_BOOL, truth, ast->place);
    }
    struct symbol *symbol = check_lookup(checker, ast->text, ast->place);
    if (!symbol)
        return expr_error(checker->arena, ast->place);
    return holds_elements(symbol) ? check_first_element(checker, symbol, ast->place)
                                  : expr_symbol(checker->arena, symbol, ast->place);
}

struct symbol *check_indexed(struct checker *checker, const struct ast_expr *ast) {
    struct symbol *buffer = check_lookup(checker, ast->text, ast->place);
    if (!buffer || buffer->type == DTYPE_ERROR)
        return nullptr;
    if (!holds_elements(buffer) || buffer->space == SPACE_PARAM) {
        struct diag *diag =
            diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->place, "`%s` is %s, not a buffer",
                       ast->text, describe_dtype(checker->arena, buffer->type));
        if (buffer->kind == SYMBOL_PARAM)
            diag_help(checker->diags, diag, "a parameter is a buffer if it has a shape");
        if (buffer->type == DTYPE_POINTER)
            diag_help(checker->diags, diag, "a scope's view is a window that can be indexed");
        return nullptr;
    }
    size_t rank = buffer->shape.count;
    if (ast->kind == AST_INDEX && ast->count != rank) {
        diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->place, "`%s` takes %zu %s, not %zu",
                   ast->text, rank, rank == 1 ? "index" : "indices", ast->count);
        return nullptr;
    }
    return buffer;
}

static struct expr *check_element(struct checker *checker, enum op op, const struct ast_expr *ast,
                                  struct place place) {
    struct symbol *buffer = check_indexed(checker, ast);
    struct expr **indices = ARENA_ARRAY(checker->arena, struct expr *, ast->count);
    for (size_t i = 0; i < ast->count; i++)
        indices[i] = check_integer(checker, ast->args[i], "an index");
    return buffer ? element(checker, op, buffer, indices, place)
                  : expr_error(checker->arena, place);
}

static struct expr *check_address(struct checker *checker, struct ast_expr *ast) {
    struct ast_expr *of = ast->args[0];
    if (of->kind == AST_INDEX)
        return check_element(checker, OP_ADDRESS, of, ast->place);
    struct expr *value = check_expr(checker, of);
    if (of->kind == AST_NAME && value->op == OP_ADDRESS)
        return value;
    diag_help(checker->diags,
              check_mismatch(checker, of, value, "only an element of a buffer has an address"),
              "allocate a local buffer in place of a variable");
    return expr_error(checker->arena, ast->place);
}

static struct expr *misplaced(struct checker *checker, const struct ast_expr *ast,
                              enum diag_code code, const char *message) {
    diag_error(checker->diags, code, ast->place, "%s", message);
    return expr_error(checker->arena, ast->place);
}

struct expr *check_expr(struct checker *checker, struct ast_expr *ast) {
    switch (ast->kind) {
    case AST_ERROR: break;
    case AST_NUMBER: return check_number_literal(checker, ast, DTYPE_FLOAT32);
    case AST_NAME: return check_named(checker, ast);
    case AST_OPERATOR:
        return ast->op == OP_ADDRESS ? check_address(checker, ast)
                                     : check_operator(checker, ast->op, ast);
    case AST_CALL: return check_function(checker, ast);
    case AST_INDEX: return check_element(checker, OP_LOAD, ast, ast->place);
    case AST_SLICE:
        return misplaced(checker, ast, DIAG_SYNTAX,
                         "a range of indices is for views and regions only");
    case AST_SPECIAL:
        return misplaced(
            checker, ast, DIAG_BAD_OPERAND,
            "a special register can only be a whole operand; read it into a var with `mov`");
    case AST_VECTOR:
    case AST_PAIR:
    case AST_BRACKET:
    case AST_SELECTOR:
        return misplaced(checker, ast, DIAG_BAD_OPERAND, "a single value must stand here");
    }
    return expr_error(checker->arena, ast->place);
}

struct expr *check_beside(struct checker *checker, struct ast_expr *ast, enum dtype neighbour) {
    return is_float_literal(ast) ? check_number_literal(checker, ast, neighbour)
                                 : check_expr(checker, ast);
}

struct expr *check_converted(struct checker *checker, struct ast_expr *ast, enum dtype type) {
    struct expr *value = check_beside(checker, ast, type == DTYPE_ERROR ? DTYPE_FLOAT64 : type);
    if (dtype_is_number(value->type))
        return expr_convert(checker->arena, type, value);
    check_mismatch(checker, ast, value,
                   type == DTYPE_BOOL ? "a condition must be a number"
                                      : "a number must stand here");
    return expr_error(checker->arena, ast->place);
}

struct expr *check_integer(struct checker *checker, struct ast_expr *ast, const char *what) {
    struct expr *value = check_expr(checker, ast);
    if (dtype_is_ranged(value->type))
        return expr_convert(checker->arena, dtype_promote(value->type), value);
    check_mismatch(checker, ast, value,
                   arena_printf(checker->arena, "%s must be an integer%s", what,
                                value->type == DTYPE_UINT128 ? " of at most 64 bits" : ""));
    return expr_error(checker->arena, ast->place);
}

struct expr *check_constant(struct checker *checker, struct ast_expr *ast, const char *what) {
    struct expr *value = check_integer(checker, ast, what);
    if (value->constant)
        return value;
    diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->place,
               "%s must be a constant, but `%.80s` is not", what, ast_text(checker->arena, ast));
    return expr_error(checker->arena, ast->place);
}

unsigned check_count(struct checker *checker, struct ast_expr *ast, const char *what, unsigned low,
                     unsigned high, enum diag_code code) {
    struct expr *value = check_constant(checker, ast, what);
    if (value->op == OP_CONST && facts_within(value->facts, low, high))
        return (unsigned)value->bits;
    if (value->op != OP_ERROR)
        diag_error(checker->diags, code, ast->place,
                   "%s must be a number from %u to %u, not `%.80s`", what, low, high,
                   ast_text(checker->arena, ast));
    return low;
}
