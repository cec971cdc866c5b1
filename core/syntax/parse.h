/* The parser of expressions and operands. What does not parse is reported as `syntax`. */
#pragma once

#include "core/syntax/ast.h"
#include "core/syntax/lexer.h"

/* All of the string at `path`; AST_ERROR after a report. */
struct ast_expr *parse_expr_text(const char *text, const struct path *path, struct diags *diags);

/* As much as is one expression; its result means nothing if the lexer has failed. */
struct ast_expr *parse_expr(struct lexer *lexer);
struct ast_expr *parse_unary(struct lexer *lexer);
struct ast_expr *parse_operand(struct lexer *lexer); /* of an instruction, in a script */

/* An AST_ERROR at the token, to stand for what could not be read. */
struct ast_expr *parse_error(struct lexer *lexer);

/* Items with commas between them, up to and with the token `close`. */
ast_exprs parse_list(struct lexer *lexer, struct ast_expr *(*item)(struct lexer *),
                     const char *close);
