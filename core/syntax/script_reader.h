/* What the files of the script's reader share. */
#pragma once

#include "core/syntax/parse.h"

/* script_phrase.c */

void skip_lines(struct lexer *lexer);
bool sees_end_of_statement(const struct lexer *lexer);

/* Whether `=` or `[` follows the token, which is then no keyword. */
bool sees_assignment(const struct lexer *lexer);
bool accept_keyword(struct lexer *lexer, const char *word);

/* With no text after a fault. `take` is lexer_take() or lexer_take_qualified(). */
struct ast_text read_word(struct lexer *lexer, const char *what,
                          const char *(*take)(struct lexer *));
struct ast_text read_name(struct lexer *lexer);
struct ast_dtype read_dtype(struct lexer *lexer);
ast_exprs read_exprs(struct lexer *lexer);
struct ast_expr *read_one(struct lexer *lexer);
struct ast_decl *read_typed(struct lexer *lexer);

/* script_statement.c */

struct ast_stmt *read_statement(struct lexer *lexer);

/* script_read.c */

/* Reads one line that `owner` may have before its first statement; false if none comes next. */
typedef bool heading_reader(struct lexer *lexer, void *owner);

/* `heading` may be nullptr. */
ast_body read_block(struct lexer *lexer, heading_reader *heading, void *owner);
