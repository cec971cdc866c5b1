/* Literals, typed as in C (C23 6.4.4), except that a float is a float32 unless its neighbour says.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/check/checker.h"

static bool has_prefix(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_float_text(const char *text) {
    return strpbrk(text, has_prefix(text, "0x") ? ".pP" : ".eE") != nullptr;
}

bool is_float_literal(const struct ast_expr *ast) {
    while (ast->kind == AST_OPERATOR && (ast->op == OP_NEGATE || ast->op == OP_PLUS))
        ast = ast->args[0];
    return ast->kind == AST_NUMBER && is_float_text(ast->text) &&
           !strchr("fF", strchr(ast->text, '\0')[-1]);
}

static struct expr *malformed(struct checker *checker, const struct ast_expr *ast) {
    struct diag *diag =
        diag_error(checker->diags, DIAG_SYNTAX, ast->place, "`%s` is not a number", ast->text);
    if (has_prefix(ast->text, "0f") || has_prefix(ast->text, "0d"))
        diag_help(checker->diags, diag, "for a float by its bits, write bitcast(%s, 0x%s)",
                  has_prefix(ast->text, "0f") ? "float32" : "float64", ast->text + 2);
    else if (*ast->text == '0' && !ast->text[strspn(ast->text, "0123456789")])
        diag_help(checker->diags, diag, "as in C, a leading 0 makes it octal");
    return expr_error(checker->arena, ast->place);
}

static struct expr *too_large(struct checker *checker, const struct ast_expr *ast,
                              enum dtype type) {
    struct diag *diag = diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->place,
                                   "`%s` is too large for %s", ast->text, dtype_name(type));
    if (type == DTYPE_FLOAT32)
        diag_help(checker->diags, diag, "write float64(%s)", ast->text);
    return expr_error(checker->arena, ast->place);
}

static struct expr *float_literal(struct checker *checker, const struct ast_expr *ast,
                                  enum dtype type) {
    char *suffix;
    double real = strtod(ast->text, &suffix);
    if (*suffix && strcasecmp(suffix, "f") != 0)
        return malformed(checker, ast);
    if (*suffix || type != DTYPE_FLOAT64) {
        type = DTYPE_FLOAT32;
        real = strtof(ast->text, nullptr);
    }
    if (isinf(real))
        return too_large(checker, ast, type);
    return expr_const(checker->arena, value_from_real(type, real), ast->place);
}

static bool is_integer_suffix(const char *suffix) {
    static const char *const suffixes[] = {"", "u", "l", "ll", "ul", "ull", "lu", "llu"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return true;
    }
    return false;
}

static struct expr *integer_literal(struct checker *checker, const struct ast_expr *ast) {
    bool binary = has_prefix(ast->text, "0b0") || has_prefix(ast->text, "0b1");
    char *suffix;
    errno = 0;
    wide number = strtoull(ast->text + (binary ? 2 : 0), &suffix, binary ? 2 : 0);
    if (!is_integer_suffix(suffix))
        return malformed(checker, ast);
    if (errno == ERANGE)
        return too_large(checker, ast, DTYPE_UINT64);
    bool is_unsigned = strpbrk(suffix, "uU") != nullptr;
    bool decimal = *ast->text != '0';
    enum dtype type = DTYPE_UINT64;
    if (!strpbrk(suffix, "lL") && number <= (decimal && !is_unsigned ? INT32_MAX : UINT32_MAX))
        type = is_unsigned || number > INT32_MAX ? DTYPE_UINT32 : DTYPE_INT32;
    else if (!is_unsigned && number <= INT64_MAX)
        type = DTYPE_INT64;
    return expr_integer(checker->arena, type, number, ast->place);
}

struct expr *check_number_literal(struct checker *checker, const struct ast_expr *ast,
                                  enum dtype floats) {
    if (ast->kind == AST_NUMBER)
        return is_float_text(ast->text) ? float_literal(checker, ast, floats)
                                        : integer_literal(checker, ast);
    struct expr *number = check_number_literal(checker, ast->args[0], floats);
    number->place = ast->place;
    return ast->op == OP_NEGATE ? expr_unary(checker->arena, OP_NEGATE, number) : number;
}
