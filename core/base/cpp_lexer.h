/* Splits C++ into tokens without preprocessing it: both arms of an #if are seen, and no macro is
 * expanded. That is enough to find includes, names and the extent of a function. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum cpp_token_kind {
    CPP_END,
    CPP_NAME,
    CPP_LITERAL,
    CPP_PUNCTUATOR,    /* one character, or `::` or `##` */
    CPP_DIRECTIVE,     /* the `#` that opens one */
    CPP_DIRECTIVE_END, /* its newline */
    CPP_HEADER_NAME,   /* with its quotes or angle brackets */
};

struct cpp_token {
    enum cpp_token_kind kind;
    bool in_directive;
    const char *text;
    size_t length;
};

/* Start with `{.at = text}`. Lines end in a bare "\n". */
struct cpp_lexer {
    const char *at;
    bool mid_line;
    bool in_directive;
    bool wants_header_name;
};

struct cpp_token cpp_next(struct cpp_lexer *lexer);

/* The next token that is no part of a directive. */
struct cpp_token cpp_next_code(struct cpp_lexer *lexer);

/* Whether the token is one of `words`, which are separated by spaces. */
bool cpp_is(struct cpp_token token, const char *words);
