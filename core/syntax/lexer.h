/* Tokens of expressions and of scripts. After the first fault the lexer gives only TOKEN_END, so
 * parsers unwind by themselves and report nothing more until lexer_recover(). */
#pragma once

#include <string.h>

#include "core/base/diag.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NEWLINE, /* in a script, outside parentheses and square brackets */
    TOKEN_NAME,    /* with any dots inside: threadIdx.x */
    TOKEN_NUMBER,
    TOKEN_STRING, /* in a script; with its quotes */
    TOKEN_PUNCTUATION,
};

#define RAW_QUOTE "\"\"\""

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
    struct place place;
};

struct lexer {
    struct diags *diags;
    bool script;
    bool failed;
    struct token token; /* the next one to be used */
    const char *at;     /* just past it */
    struct place place; /* of `at` */
    unsigned brackets;  /* open ones, inside which a line may continue */
    unsigned depth;     /* of the parser's recursion in an expression */
    unsigned blocks;    /* and in statements */
    size_t statements;  /* read so far */
    size_t operations;
};

/* `text` is the string at `path`. */
struct lexer lexer_start(const char *text, const struct path *path, bool script,
                         struct diags *diags);
void lexer_next(struct lexer *lexer);

/* A lexer of its own, one token further on. */
struct lexer lexer_peek(const struct lexer *lexer);

static inline bool lexer_sees(const struct lexer *lexer, const char *text) {
    const struct token *token = &lexer->token;
    return token->length && *token->start == *text && token->length == strlen(text) &&
           memcmp(token->start, text, token->length) == 0;
}

bool lexer_accept(struct lexer *lexer, const char *text);
void lexer_expect(struct lexer *lexer, const char *text);

/* The token's text, as a string of its own; moves on. */
const char *lexer_take(struct lexer *lexer);

/* The same for a name that runs on over `::`, as opcodes and C++ names do. */
const char *lexer_take_qualified(struct lexer *lexer);

/* Fails over a fault that is reported already. */
void lexer_abandon(struct lexer *lexer);

/* Reports a fault at the token. Returns nullptr if one is pending already. */
struct diag *lexer_fail(struct lexer *lexer, enum diag_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Counts one more of `things`. Past `most` it fails, and leaves nothing to recover to. */
void lexer_count(struct lexer *lexer, size_t *count, size_t most, const char *things);

/* Reports "expected WHAT, but found ...". */
struct diag *lexer_expected(struct lexer *lexer, const char *what);

/* Goes on after a fault, at the end of the statement that starts at `statement`: past any block
 * that it opens, and before a brace that closes the block around it. Lines before the fault's are
 * not parsed again. */
void lexer_recover(struct lexer *lexer, struct token statement);

bool is_identifier(const char *text);
