#include "core/syntax/ast.h"

#include <string.h>

#include "core/base/limits.h"

bool ast_check_depth(unsigned depth, struct place place, struct diags *diags) {
    if (depth > LIMIT_STATEMENT_DEPTH)
        diag_error(diags, DIAG_TOO_COMPLEX, place,
                   "statements may be nested %d deep (limit `statement_depth`)",
                   LIMIT_STATEMENT_DEPTH);
    return depth <= LIMIT_STATEMENT_DEPTH;
}

struct ast_expr *ast_new(struct arena *arena, enum ast_kind kind, const char *text,
                         struct ast_expr *const *args, size_t count, struct place place) {
    struct ast_expr *expr = arena_alloc(arena, 1, sizeof *expr + count * sizeof(struct ast_expr *));
    *expr =
        (struct ast_expr){.kind = kind, .place = place, .text = text, .depth = 1, .count = count};
    for (size_t i = 0; i < count; i++) {
        expr->args[i] = args[i];
        if (args[i]->depth >= expr->depth)
            expr->depth = args[i]->depth + 1;
    }
    return expr;
}

struct ast_expr *ast_operator(struct arena *arena, enum op op, struct ast_expr *const *args,
                              struct place place) {
    struct ast_expr *expr =
        ast_new(arena, AST_OPERATOR, nullptr, args, op_info(op)->arguments, place);
    expr->op = op;
    return expr;
}

struct ast_expr *ast_number(struct arena *arena, const char *text, struct place place) {
    bool negative = *text == '-';
    struct ast_expr *number = ast_new(arena, AST_NUMBER, text + negative, nullptr, 0, place);
    return negative ? ast_operator(arena, OP_NEGATE, &number, place) : number;
}

bool ast_is_name(const struct ast_expr *expr, const char *name) {
    return expr->kind == AST_NAME && strcmp(expr->text, name) == 0;
}

bool ast_is_call(const struct ast_expr *expr, const char *name) {
    return expr->kind == AST_CALL && strcmp(expr->text, name) == 0;
}

static enum precedence precedence_of(const struct ast_expr *expr) {
    return expr->kind == AST_OPERATOR ? op_info(expr->op)->precedence : PRECEDENCE_PRIMARY;
}

static void print_grouped(struct buf *out, const struct ast_expr *expr, bool grouped) {
    if (grouped)
        buf_putc(out, '(');
    ast_print(out, expr);
    if (grouped)
        buf_putc(out, ')');
}

/* Where C needs no parentheses but a reader does: around anything inside a bit operation but the
 * same operation, around a comparison inside another, and around && inside ||. */
static bool is_easily_misread(const struct ast_expr *parent, const struct ast_expr *child) {
    enum precedence outer = precedence_of(parent);
    enum precedence inner = precedence_of(child);
    if (inner >= PRECEDENCE_UNARY)
        return false;
    if (outer == PRECEDENCE_SHIFT)
        return true;
    if (outer >= PRECEDENCE_OR && outer <= PRECEDENCE_AND)
        return inner != outer;
    if (op_info(parent->op)->rule == RULE_COMPARISON)
        return inner <= PRECEDENCE_SHIFT;
    return outer == PRECEDENCE_LOGICAL_OR && inner == PRECEDENCE_LOGICAL_AND;
}

static void print_operator(struct buf *out, const struct ast_expr *expr) {
    enum precedence own = precedence_of(expr);
    const char *spelling = op_info(expr->op)->spelling;
    struct ast_expr *const *args = expr->args;
    if (own == PRECEDENCE_UNARY) {
        buf_puts(out, spelling);
        print_grouped(out, args[0], precedence_of(args[0]) <= own);
    } else if (own == PRECEDENCE_SELECT) {
        print_grouped(out, args[0], precedence_of(args[0]) == own);
        buf_puts(out, " ? ");
        print_grouped(out, args[1], precedence_of(args[1]) == own);
        buf_puts(out, " : ");
        ast_print(out, args[2]);
    } else {
        print_grouped(out, args[0],
                      precedence_of(args[0]) < own || is_easily_misread(expr, args[0]));
        buf_putc(out, ' ');
        buf_puts(out, spelling);
        buf_putc(out, ' ');
        print_grouped(out, args[1],
                      precedence_of(args[1]) <= own || is_easily_misread(expr, args[1]));
    }
}

static void print_slice(struct buf *out, const struct ast_expr *slice) {
    bool plain = slice->args[0]->kind != AST_OPERATOR && slice->args[1]->kind != AST_OPERATOR;
    print_grouped(out, slice->args[0], precedence_of(slice->args[0]) == PRECEDENCE_SELECT);
    buf_puts(out, plain ? ":" : " : ");
    print_grouped(out, slice->args[1], precedence_of(slice->args[1]) == PRECEDENCE_SELECT);
}

void ast_print_list(struct buf *out, struct ast_expr *const *exprs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i)
            buf_puts(out, ", ");
        ast_print(out, exprs[i]);
    }
}

static void print_enclosed(struct buf *out, const char *head, const char brackets[static 2],
                           const struct ast_expr *expr) {
    buf_puts(out, head);
    buf_putc(out, brackets[0]);
    ast_print_list(out, expr->args, expr->count);
    if (expr->kind == AST_SELECTOR)
        buf_printf(out, ", %s", expr->text);
    buf_putc(out, brackets[1]);
}

void ast_print(struct buf *out, const struct ast_expr *expr) {
    switch (expr->kind) {
    case AST_ERROR: buf_puts(out, "..."); break;
    case AST_NUMBER:
    case AST_NAME:
    case AST_SPECIAL: buf_puts(out, expr->text); break;
    case AST_OPERATOR: print_operator(out, expr); break;
    case AST_CALL: print_enclosed(out, expr->text, "()", expr); break;
    case AST_INDEX: print_enclosed(out, expr->text, "[]", expr); break;
    case AST_SLICE: print_slice(out, expr); break;
    case AST_VECTOR: print_enclosed(out, "", "{}", expr); break;
    case AST_PAIR: print_enclosed(out, "pair", "()", expr); break;
    case AST_BRACKET: print_enclosed(out, "", "[]", expr); break;
    case AST_SELECTOR: print_enclosed(out, "select", "()", expr); break;
    }
}

const char *ast_text(struct arena *arena, const struct ast_expr *expr) {
    struct buf out = {.arena = arena};
    ast_print(&out, expr);
    return buf_text(&out);
}
