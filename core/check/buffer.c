/* Parameters and allocations: their dtypes, shapes and alignment. */
#include <string.h>

#include "core/base/limits.h"
#include "core/check/checker.h"

enum {
    DEFAULT_ALIGN = 16,
    MOST_ALIGN = 1 << 16,
};

enum dtype check_number_dtype(struct checker *checker, struct ast_dtype dtype) {
    if (dtype_is_number(dtype.type) || dtype.type == DTYPE_ERROR)
        return dtype.type;
    diag_error(checker->diags, DIAG_TYPE_MISMATCH, dtype.place,
               "only a parameter with no shape can be a %s", dtype_name(dtype.type));
    return DTYPE_ERROR;
}

static unsigned check_align(struct checker *checker, struct ast_expr *ast, enum dtype type) {
    if (!ast)
        return DEFAULT_ALIGN;
    unsigned least = dtype_bytes(type);
    unsigned align = check_count(checker, ast, "`align`", least, MOST_ALIGN, DIAG_BAD_SIZE);
    if (!(align & (align - 1)))
        return align;
    diag_error(checker->diags, DIAG_BAD_SIZE, ast->place, "`align` must be a power of two, not %u",
               align);
    return least;
}

/* The extents of an allocation are constants; those of a parameter may use scalar parameters. */
static void check_shape(struct checker *checker, const ast_exprs *shape, struct symbol *buffer) {
    if (shape->count > LIMIT_RANK) {
        diag_error(checker->diags, DIAG_TOO_COMPLEX, shape->place,
                   "a buffer may have %d dimensions (limit `rank`)", LIMIT_RANK);
        buffer->type = DTYPE_ERROR;
        return;
    }
    bool is_param = buffer->space == SPACE_GLOBAL;
    expr_vec extents = {};
    VEC_EACH (ast, shape) {
        struct expr *extent =
            (is_param ? check_integer : check_constant)(checker, *ast, "an extent");
        if (is_param && extent->op != OP_ERROR && !in_parameters(checker, extent)) {
            diag_error(checker->diags, DIAG_TYPE_MISMATCH, extent->place,
                       "an extent can only use scalar parameters");
            extent = expr_error(checker->arena, extent->place);
        } else if (extent->facts.high < 0) {
            diag_error(checker->diags, DIAG_BAD_SIZE, extent->place,
                       "an extent cannot be negative");
        }
        VEC_PUSH(checker->arena, &extents, extent);
    }
    buffer->shape = extents;
    if (is_param && symbol_has_constant_shape(buffer) && symbol_most_bytes(buffer) > INT64_MAX)
        diag_error(checker->diags, DIAG_BAD_SIZE, shape->place,
                   "`%s` has more bytes than a 64-bit offset can reach", buffer->name);
}

struct symbol *check_param(struct checker *checker, const struct ast_decl *param) {
    enum dtype type =
        param->shape.given ? check_number_dtype(checker, param->dtype) : param->dtype.type;
    bool is_buffer = param->shape.given || type == DTYPE_TENSORMAP;
    struct symbol *symbol =
        check_new_symbol(checker, is_buffer ? SYMBOL_BUFFER : SYMBOL_PARAM, param->name, type);
    symbol->space = param->shape.given ? SPACE_GLOBAL : SPACE_PARAM;
    symbol->align =
        type == DTYPE_TENSORMAP ? TENSORMAP_ALIGN : check_align(checker, param->align, type);
    if (param->align && !param->shape.given)
        diag_error(checker->diags, DIAG_BAD_REQUEST, param->align->place,
                   "`align` is for a parameter with a `shape`");
    return symbol;
}

void check_param_shape(struct checker *checker, const struct ast_decl *param,
                       struct symbol *symbol) {
    if (param->shape.given)
        check_shape(checker, &param->shape, symbol);
}

void check_alloc(struct checker *checker, const struct ast_stmt *ast, block *out) {
    enum dtype type = check_number_dtype(checker, ast->dtype);
    struct symbol *buffer = check_new_symbol(checker, SYMBOL_BUFFER, ast->name, type);
    buffer->space =
        ast->space.text && strcmp(ast->space.text, "shared") == 0 ? SPACE_SHARED : SPACE_LOCAL;
    buffer->align = check_align(checker, ast->align, type);
    check_shape(checker, &ast->shape, buffer);
    if (!ast->space.text || !ast->shape.given)
        buffer->type = DTYPE_ERROR;
    stmt_add(checker->arena, out, STMT_ALLOC, ast->place)->symbol = buffer;
    check_declare(checker, buffer);
}
