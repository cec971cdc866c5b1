#include "core/tree/spell.h"

#include "core/tree/tree.h"

struct ast_expr *spell(struct arena *arena, const struct expr *expr) {
    struct place place = expr->place;
    /* args[0] stays free for bitcast's dtype. */
    struct ast_expr **args = ARENA_ARRAY(arena, struct ast_expr *, expr->count + 1) + 1;
    for (size_t i = 0; i < expr->count; i++)
        args[i] = spell(arena, expr->args[i]);
    const char *type = dtype_name(expr->type);
    switch (expr->op) {
    case OP_ERROR: return ast_new(arena, AST_ERROR, nullptr, nullptr, 0, place);
    case OP_CONST: return ast_number(arena, value_text(arena, expr_value(expr)), place);
    case OP_SYMBOL: return ast_new(arena, AST_NAME, expr->symbol->name, nullptr, 0, place);
    case OP_LOAD:
    case OP_ADDRESS: {
        struct ast_expr *element =
            ast_new(arena, AST_INDEX, expr->symbol->name, args, expr->count, place);
        return expr->op == OP_LOAD ? element : ast_operator(arena, OP_ADDRESS, &element, place);
    }
    case OP_CONVERT:
        return expr->exact && expr->type != DTYPE_BOOL
                   ? args[0]
                   : ast_new(arena, AST_CALL, type, args, 1, place);
    case OP_BITCAST:
        args[-1] = ast_new(arena, AST_NAME, type, nullptr, 0, place);
        return ast_new(arena, AST_CALL, op_info(expr->op)->spelling, args - 1, 2, place);
    default: break;
    }
    if (op_info(expr->op)->precedence == PRECEDENCE_PRIMARY)
        return ast_new(arena, AST_CALL, op_info(expr->op)->spelling, args, expr->count, place);
    struct ast_expr *operation = ast_operator(arena, expr->op, args, place);
    bool may_wrap = dtype_is_integer(expr->type) && !expr->exact && expr->op != OP_SELECT;
    return may_wrap ? ast_new(arena, AST_CALL, type, &operation, 1, place) : operation;
}

const char *spell_text(struct arena *arena, const struct expr *expr) {
    return ast_text(arena, spell(arena, expr));
}
