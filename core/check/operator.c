/* Types operators and the built-in functions that follow an op_rule, with C's conversions. */
#include "core/check/checker.h"

/* Checks float literals last, since a float64 among the others makes them float64 too. */
static void check_neighbours(struct checker *checker, struct ast_expr *const *asts, size_t count,
                             struct expr **values) {
    enum dtype floats = DTYPE_FLOAT32;
    for (size_t i = 0; i < count; i++) {
        values[i] = is_float_literal(asts[i]) ? nullptr : check_expr(checker, asts[i]);
        if (values[i] && (values[i]->type == DTYPE_FLOAT64 || values[i]->type == DTYPE_ERROR))
            floats = DTYPE_FLOAT64;
    }
    for (size_t i = 0; i < count; i++) {
        if (!values[i])
            values[i] = check_number_literal(checker, asts[i], floats);
    }
}

static bool check_argument(struct checker *checker, enum op op, const struct ast_expr *ast,
                           const struct expr *value) {
    enum op_rule rule = op_info(op)->rule;
    bool integers = rule == RULE_INTEGERS || rule == RULE_SHIFT;
    if (dtype_is_number(value->type) && !(integers && dtype_is_float(value->type)))
        return true;
    check_mismatch(checker, ast, value,
                   arena_printf(checker->arena, "`%s` takes %s", op_info(op)->spelling,
                                integers ? "integers" : "numbers"));
    return false;
}

static bool are_alike_pointers(const struct expr *a, const struct expr *b) {
    return a->type == DTYPE_POINTER && b->type == DTYPE_POINTER &&
           expr_pointee(a)->space == expr_pointee(b)->space &&
           expr_pointee(a)->type == expr_pointee(b)->type;
}

static struct expr *check_select(struct checker *checker, const struct ast_expr *ast) {
    struct arena *arena = checker->arena;
    struct expr *condition = check_converted(checker, ast->args[0], DTYPE_BOOL);
    struct expr *arms[2];
    check_neighbours(checker, ast->args + 1, 2, arms);
    enum dtype type = arms[0]->type;
    if (dtype_is_number(type) && dtype_is_number(arms[1]->type)) {
        if (type != DTYPE_BOOL || arms[1]->type != DTYPE_BOOL)
            type = dtype_common(type, arms[1]->type);
    } else if (type == DTYPE_POINTER ? !are_alike_pointers(arms[0], arms[1])
                                     : type != arms[1]->type) {
        if (type != DTYPE_ERROR && arms[1]->type != DTYPE_ERROR)
            diag_error(checker->diags, DIAG_TYPE_MISMATCH, ast->args[2]->place,
                       "`?:` chooses between numbers, or pointers to one dtype in one space, but "
                       "here between %s and %s",
                       describe(checker, arms[0]), describe(checker, arms[1]));
        return expr_error(arena, ast->place);
    }
    return expr_select(arena, condition, expr_convert(arena, type, arms[0]),
                       expr_convert(arena, type, arms[1]));
}

struct expr *check_operator(struct checker *checker, enum op op, struct ast_expr *ast) {
    if (op == OP_SELECT)
        return check_select(checker, ast);
    struct arena *arena = checker->arena;
    struct expr *args[3] = {};
    check_neighbours(checker, ast->args, ast->count, args);
    enum op_rule rule = op_info(op)->rule;
    enum dtype type = rule == RULE_FLOATS ? DTYPE_FLOAT32 : DTYPE_INT32;
    bool ok = true;
    for (size_t i = 0; i < ast->count; i++) {
        ok &= check_argument(checker, op, ast->args[i], args[i]);
        type = dtype_common(type, args[i]->type);
    }
    if (!ok)
        return expr_error(arena, ast->place);
    if (ast->count == 2 && rule != RULE_FLOATS)
        return expr_binary(arena, op, args[0], args[1]);
    if (rule == RULE_LOGIC)
        type = DTYPE_BOOL;
    for (size_t i = 0; i < ast->count; i++)
        args[i] = expr_convert(arena, type, args[i]);
    return op == OP_PLUS ? args[0]
                         : expr_new(arena, op, type, nullptr, args, ast->count, ast->place);
}
