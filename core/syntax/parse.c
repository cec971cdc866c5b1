#include "core/syntax/parse.h"

#include "core/base/limits.h"

struct ast_expr *parse_error(struct lexer *lexer) {
    return ast_new(lexer->diags->arena, AST_ERROR, nullptr, nullptr, 0, lexer->token.place);
}

static void fail_too_deep(struct lexer *lexer) {
    diag_help(lexer->diags,
              lexer_fail(lexer, DIAG_TOO_COMPLEX,
                         "an expression may be %d operations deep (limit `expression_depth`)",
                         LIMIT_EXPRESSION_DEPTH),
              "name parts of it with `let`");
}

/* Guards the stack: false, after a report, if there is too much nesting. */
static bool parse_enter(struct lexer *lexer) {
    /* Printing may add a pair of parentheses to each operation, and that must parse again. */
    if (lexer->depth >= 3 * LIMIT_EXPRESSION_DEPTH)
        fail_too_deep(lexer);
    lexer->depth += !lexer->failed;
    return !lexer->failed;
}

static struct ast_expr *parse_leave(struct lexer *lexer, struct ast_expr *parsed) {
    lexer->depth--;
    lexer_count(lexer, &lexer->operations, LIMIT_UNROLLED_OPERATIONS, "operations");
    if (parsed->depth > LIMIT_EXPRESSION_DEPTH)
        fail_too_deep(lexer);
    return parsed;
}

static enum op operator_seen(const struct lexer *lexer, unsigned arguments) {
    if (lexer->token.kind != TOKEN_PUNCTUATION || strchr(",)]", *lexer->token.start))
        return OP_ERROR;
    for (enum op op = OP_ADDRESS; op < OP_SELECT; op++) {
        const struct op_info *info = op_info(op);
        if (*info->spelling == *lexer->token.start && info->arguments == arguments &&
            lexer_sees(lexer, info->spelling))
            return op;
    }
    return OP_ERROR;
}

/* In a script, a line that ends in an operator goes on. */
static void pass_operator(struct lexer *lexer) {
    do
        lexer_next(lexer);
    while (lexer->token.kind == TOKEN_NEWLINE);
}

ast_exprs parse_list(struct lexer *lexer, struct ast_expr *(*item)(struct lexer *),
                     const char *close) {
    ast_exprs list = {.given = true, .place = lexer->token.place};
    if (lexer_accept(lexer, close))
        return list;
    do
        VEC_PUSH(lexer->diags->arena, &list, item(lexer));
    while (lexer_accept(lexer, ","));
    if (!lexer_accept(lexer, close))
        lexer_expected(lexer, arena_printf(lexer->diags->arena, "`,` or `%s`", close));
    return list;
}

/* index = expr [":" expr] */
static struct ast_expr *parse_index(struct lexer *lexer) {
    struct ast_expr *ends[2] = {parse_expr(lexer)};
    if (!lexer_accept(lexer, ":"))
        return ends[0];
    ends[1] = parse_expr(lexer);
    return ast_new(lexer->diags->arena, AST_SLICE, nullptr, ends, 2, ends[0]->place);
}

/* named = name | name "(" exprs ")" | name "[" indices "]" */
static struct ast_expr *parse_named(struct lexer *lexer) {
    struct place place = lexer->token.place;
    const char *name = lexer_take(lexer);
    enum ast_kind kind = AST_NAME;
    ast_exprs args = {};
    if (lexer_accept(lexer, "(")) {
        kind = AST_CALL;
        args = parse_list(lexer, parse_expr, ")");
    } else if (lexer_accept(lexer, "[")) {
        kind = AST_INDEX;
        args = parse_list(lexer, parse_index, "]");
    }
    return ast_new(lexer->diags->arena, kind, name, args.items, args.count, place);
}

/* group = "(" expr ")" */
static struct ast_expr *parse_group(struct lexer *lexer, struct place place) {
    struct ast_expr *inner = parse_expr(lexer);
    lexer_expect(lexer, ")");
    inner->place = place;
    lexer->operations--; /* the caller counts it again */
    bool is_type = inner->kind == AST_NAME && dtype_suggest(inner->text);
    if (is_type && !lexer->script &&
        (lexer_sees(lexer, "(") || lexer->token.kind == TOKEN_NUMBER ||
         lexer->token.kind == TOKEN_NAME))
        diag_help(lexer->diags, lexer_expected(lexer, "an operator"),
                  "a conversion is written %s(x)", dtype_suggest(inner->text));
    return inner;
}

/* primary = number | named | "%" name | group */
static struct ast_expr *parse_primary(struct lexer *lexer) {
    struct arena *arena = lexer->diags->arena;
    struct place place = lexer->token.place;
    if (lexer->token.kind == TOKEN_NUMBER)
        return ast_number(arena, lexer_take(lexer), place);
    if (lexer->token.kind == TOKEN_NAME)
        return parse_named(lexer);
    if (lexer_accept(lexer, "("))
        return parse_group(lexer, place);
    if (lexer_accept(lexer, "%") && lexer->token.kind == TOKEN_NAME)
        return ast_new(arena, AST_SPECIAL, arena_printf(arena, "%%%s", lexer_take(lexer)), nullptr,
                       0, place);
    lexer_expected(lexer, "a value");
    return parse_error(lexer);
}

/* unary = ("-" | "+" | "!" | "~" | "&") unary | primary */
struct ast_expr *parse_unary(struct lexer *lexer) {
    if (!parse_enter(lexer))
        return parse_error(lexer);
    enum op op = operator_seen(lexer, 1);
    if (op == OP_ERROR)
        return parse_leave(lexer, parse_primary(lexer));
    struct place place = lexer->token.place;
    lexer_next(lexer);
    struct ast_expr *operand = parse_unary(lexer);
    return parse_leave(lexer, ast_operator(lexer->diags->arena, op, &operand, place));
}

/* binary = unary {operator unary}, with operators that bind tighter than `above` */
static struct ast_expr *parse_binary(struct lexer *lexer, enum precedence above) {
    struct ast_expr *left = parse_unary(lexer);
    for (;;) {
        enum op op = operator_seen(lexer, 2);
        if (op_info(op)->precedence <= above || !parse_enter(lexer))
            return left;
        pass_operator(lexer);
        struct ast_expr *args[] = {left, parse_binary(lexer, op_info(op)->precedence)};
        left = parse_leave(lexer, ast_operator(lexer->diags->arena, op, args, left->place));
    }
}

/* expr = binary ["?" expr ":" expr] */
struct ast_expr *parse_expr(struct lexer *lexer) {
    struct ast_expr *args[3] = {parse_binary(lexer, PRECEDENCE_SELECT)};
    if (!lexer_sees(lexer, "?") || !parse_enter(lexer))
        return args[0];
    pass_operator(lexer);
    args[1] = parse_expr(lexer);
    if (!lexer_sees(lexer, ":"))
        lexer_expected(lexer, "`:`");
    pass_operator(lexer);
    args[2] = parse_expr(lexer);
    return parse_leave(lexer, ast_operator(lexer->diags->arena, OP_SELECT, args, args[0]->place));
}

static struct ast_expr *parse_members(struct lexer *lexer, enum ast_kind kind, const char *close,
                                      struct place place) {
    ast_exprs members = parse_list(lexer, parse_operand, close);
    const char *text = nullptr;
    if ((kind == AST_PAIR || kind == AST_SELECTOR) && members.count != 2)
        lexer_fail(lexer, DIAG_SYNTAX, "`%s` has two members",
                   kind == AST_PAIR ? "pair" : "select");
    else if (kind == AST_SELECTOR && members.items[1]->kind != AST_NAME)
        lexer_fail(lexer, DIAG_SYNTAX, "what `select` selects is a name, such as b0");
    else if (kind == AST_SELECTOR)
        text = members.items[--members.count]->text;
    return ast_new(lexer->diags->arena, kind, text, members.items, members.count, place);
}

/* operand = "{" operands "}" | "[" operands "]" | "pair" "(" operands ")"
 *         | "select" "(" operand "," name ")" | expr */
struct ast_expr *parse_operand(struct lexer *lexer) {
    struct place place = lexer->token.place;
    if (!parse_enter(lexer))
        return parse_error(lexer);
    if (lexer_sees(lexer, "{")) {
        lexer->brackets++; /* these braces hold a list, not a block */
        lexer_next(lexer);
        return parse_leave(lexer, parse_members(lexer, AST_VECTOR, "}", place));
    }
    if (lexer_accept(lexer, "["))
        return parse_leave(lexer, parse_members(lexer, AST_BRACKET, "]", place));
    struct lexer ahead = lexer_peek(lexer);
    bool is_pair = lexer_sees(lexer, "pair");
    if ((is_pair || lexer_sees(lexer, "select")) && lexer_accept(&ahead, "(")) {
        *lexer = ahead;
        return parse_leave(lexer,
                           parse_members(lexer, is_pair ? AST_PAIR : AST_SELECTOR, ")", place));
    }
    lexer->depth--;
    return parse_expr(lexer);
}

struct ast_expr *parse_expr_text(const char *text, const struct path *path, struct diags *diags) {
    struct lexer lexer = lexer_start(text, path, false, diags);
    struct ast_expr *expr = parse_expr(&lexer);
    if (lexer.token.kind != TOKEN_END)
        lexer_expected(&lexer, "an operator");
    return lexer.failed ? parse_error(&lexer) : expr;
}
