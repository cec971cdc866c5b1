/* Types calls inside expressions: conversions and the built-in functions. */
#include "core/base/suggest.h"
#include "core/check/checker.h"

bool check_argument_count(struct checker *checker, const struct ast_expr *call, size_t count) {
    if (call->count != count)
        diag_error(checker->diags, DIAG_TYPE_MISMATCH, call->place,
                   "`%s` takes %zu argument%s, not %zu", call->text, count, count == 1 ? "" : "s",
                   call->count);
    return call->count == count;
}

/* A pointer's or a handle's bits are a uint64. */
static struct expr *as_bits(struct checker *checker, struct expr *value) {
    return dtype_is_number(value->type) ? value
                                        : expr_new(checker->arena, OP_BITCAST, DTYPE_UINT64,
                                                   nullptr, &value, 1, value->place);
}

static struct expr *check_conversion(struct checker *checker, const struct ast_expr *ast,
                                     enum dtype type) {
    if (type != DTYPE_UINT64)
        return check_converted(checker, ast->args[0], type);
    return expr_convert(checker->arena, type, as_bits(checker, check_expr(checker, ast->args[0])));
}

static struct expr *check_bitcast(struct checker *checker, const struct ast_expr *ast) {
    const struct ast_expr *name = ast->args[0];
    enum dtype type =
        check_number_dtype(checker, (struct ast_dtype){true,
                                                       dtype_require(ast_text(checker->arena, name),
                                                                     name->place, checker->diags),
                                                       name->place});
    struct expr *value =
        as_bits(checker, check_beside(checker, ast->args[1], dtype_float(dtype_bits(type))));
    if (type == DTYPE_ERROR)
        return expr_error(checker->arena, ast->place);
    if (value->type == type)
        return value;
    if (type == DTYPE_BOOL || value->type == DTYPE_BOOL ||
        dtype_bits(type) != dtype_bits(value->type)) {
        check_mismatch(checker, ast->args[1], value,
                       type == DTYPE_BOOL
                           ? "only a bool can be taken for a bool"
                           : arena_printf(checker->arena, "bitcast to %s takes a number of %u bits",
                                          dtype_name(type), dtype_bits(type)));
        return expr_error(checker->arena, ast->place);
    }
    bool is_conversion = dtype_is_integer(type) && dtype_is_integer(value->type);
    return expr_new(checker->arena, is_conversion ? OP_CONVERT : OP_BITCAST, type, nullptr, &value,
                    1, ast->place);
}

static struct expr *check_shared_address(struct checker *checker, const struct ast_expr *ast) {
    struct expr *pointer = check_expr(checker, ast->args[0]);
    if (pointer->type == DTYPE_POINTER && expr_pointee(pointer)->space == SPACE_SHARED)
        return expr_new(checker->arena, OP_SHARED_ADDRESS, DTYPE_UINT32, nullptr, &pointer, 1,
                        ast->place);
    if (pointer->op != OP_ERROR)
        diag_error(checker->diags, DIAG_ADDRESS_SPACE, pointer->place,
                   "`shared_address` takes a pointer into shared memory, not %s",
                   describe(checker, pointer));
    return expr_error(checker->arena, ast->place);
}

static void report_stray_addr(struct checker *checker, const struct ast_expr *ast) {
    enum diag_code code = checker->stray_addr;
    const char *message = "addr() means nothing outside an instruction";
    const char *help = "write it in the `args` of a `ptx` statement; elsewhere, point with &A[i]";
    if (code == DIAG_OFFSET_NESTED) {
        message = "addr() does not nest";
        help = "add the two offsets: addr(base, a + b)";
    } else if (code == DIAG_OFFSET_UNSUPPORTED) {
        message = "addr() must be the whole of an address operand";
        help = "move the arithmetic into its first argument";
    }
    diag_help(checker->diags, diag_error(checker->diags, code, ast->place, "%s", message), "%s",
              help);
}

static void report_unknown_function(struct checker *checker, const struct ast_expr *ast) {
    struct diag *diag = diag_error(checker->diags, DIAG_UNKNOWN_NAME, ast->place,
                                   "there is no function `%s`", ast->text);
    struct suggestion closest = {.wanted = ast->text};
    suggestion_offer(&closest, "addr");
    for (enum op op = 0; op < OP_COUNT; op++) {
        if (op_info(op)->precedence == PRECEDENCE_PRIMARY)
            suggestion_offer(&closest, op_info(op)->spelling);
    }
    if (!closest.best)
        closest.best = dtype_suggest(ast->text);
    if (!suggestion_help(&closest, checker->diags, diag))
        diag_help(checker->diags, diag,
                  "a function of the prelude is reached by a `call` statement");
}

struct expr *check_function(struct checker *checker, struct ast_expr *ast) {
    enum op op = op_find_function(ast->text);
    enum dtype type = dtype_find(ast->text);
    if (op != OP_ERROR) {
        if (check_argument_count(checker, ast, op_info(op)->arguments))
            return op == OP_BITCAST          ? check_bitcast(checker, ast)
                   : op == OP_SHARED_ADDRESS ? check_shared_address(checker, ast)
                                             : check_operator(checker, op, ast);
    } else if (dtype_is_number(type)) {
        if (check_argument_count(checker, ast, 1))
            return check_conversion(checker, ast, type);
    } else if (ast_is_call(ast, "addr")) {
        report_stray_addr(checker, ast);
    } else if (ast_is_call(ast, "access")) {
        diag_error(checker->diags, DIAG_SYNTAX, ast->place,
                   "access() must be a whole argument of a `call`");
    } else {
        report_unknown_function(checker, ast);
    }
    return expr_error(checker->arena, ast->place);
}
