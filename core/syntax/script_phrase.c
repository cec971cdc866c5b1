/* The small parts that a script's kernels and statements are made of. */
#include "core/syntax/script_reader.h"

void skip_lines(struct lexer *lexer) {
    while (lexer->token.kind == TOKEN_NEWLINE || lexer_sees(lexer, ";"))
        lexer_next(lexer);
}

bool sees_assignment(const struct lexer *lexer) {
    struct lexer ahead = lexer_peek(lexer);
    return lexer_sees(&ahead, "=") || lexer_sees(&ahead, "[");
}

bool accept_keyword(struct lexer *lexer, const char *word) {
    return lexer_sees(lexer, word) && !sees_assignment(lexer) && lexer_accept(lexer, word);
}

struct ast_text read_word(struct lexer *lexer, const char *what,
                          const char *(*take)(struct lexer *)) {
    struct ast_text word = {nullptr, lexer->token.place};
    if (lexer->token.kind == TOKEN_NAME)
        word.text = take(lexer);
    else
        lexer_expected(lexer, what);
    return word;
}

struct ast_text read_name(struct lexer *lexer) {
    return read_word(lexer, "a name", lexer_take);
}

struct ast_dtype read_dtype(struct lexer *lexer) {
    struct ast_text name = read_word(lexer, "a dtype", lexer_take);
    return (struct ast_dtype){
        true, name.text ? dtype_require(name.text, name.place, lexer->diags) : DTYPE_ERROR,
        name.place};
}

/* exprs = "(" [expr {"," expr}] ")" */
ast_exprs read_exprs(struct lexer *lexer) {
    struct place place = lexer->token.place;
    lexer_expect(lexer, "(");
    ast_exprs list = parse_list(lexer, parse_expr, ")");
    list.place = place;
    return list;
}

/* one = "(" expr ")" */
struct ast_expr *read_one(struct lexer *lexer) {
    lexer_expect(lexer, "(");
    struct ast_expr *expr = parse_expr(lexer);
    lexer_expect(lexer, ")");
    return expr;
}

/* typed = name ":" dtype ["[" extents "]"] ["align" one] */
struct ast_decl *read_typed(struct lexer *lexer) {
    struct ast_decl *decl = ARENA_NEW(lexer->diags->arena, struct ast_decl);
    decl->name = read_name(lexer);
    decl->place = decl->name.place;
    lexer_expect(lexer, ":");
    decl->dtype = read_dtype(lexer);
    if (lexer_accept(lexer, "["))
        decl->shape = parse_list(lexer, parse_expr, "]");
    if (lexer_accept(lexer, "align"))
        decl->align = read_one(lexer);
    return decl;
}

bool sees_end_of_statement(const struct lexer *lexer) {
    return lexer->token.kind == TOKEN_NEWLINE || lexer->token.kind == TOKEN_END ||
           lexer_sees(lexer, ";") || lexer_sees(lexer, "}");
}
