#include "core/syntax/script_string.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/base/text.h"

static const char escape_letters[] = "\"\\nrt";
static const char escape_meanings[] = "\"\\\n\r\t";

/* A line end right after the opening quotes is not part of the text; the others become LF. */
static struct ast_text read_raw(struct arena *arena, struct token token) {
    const char *text =
        arena_strndup(arena, token.start + strlen(RAW_QUOTE), token.length - 2 * strlen(RAW_QUOTE));
    text = text_replace(arena, text_replace(arena, text, "\r\n", "\n"), "\r", "\n");
    bool starts_below = *text == '\n';
    return (struct ast_text){text + starts_below,
                             {token.place.path, token.place.line + starts_below, 1}};
}

/* The character that the escape at *at stands for, moving past it; 0 if it is none. */
static char read_escape(const char **at) {
    char letter = *(*at)++;
    const char *simple = strchr(escape_letters, letter);
    if (simple)
        return escape_meanings[simple - escape_letters];
    if (letter != 'x' || (*at)[0] < '0' || (*at)[0] > '7' || !isxdigit((unsigned char)(*at)[1]))
        return 0;
    char digits[] = {(*at)[0], (*at)[1], '\0'};
    *at += 2;
    return (char)strtol(digits, nullptr, 16);
}

static struct ast_text read_quoted(struct lexer *lexer) {
    struct token token = lexer->token;
    struct buf text = {.arena = lexer->diags->arena};
    for (const char *at = token.start + 1; at < token.start + token.length - 1 && !lexer->failed;) {
        char c = *at++;
        if (c == '\\')
            c = read_escape(&at);
        if (!c)
            lexer_fail(lexer, DIAG_SYNTAX,
                       "a string's escapes are \\\", \\\\, \\n, \\r, \\t and \\x01 to \\x7f");
        buf_putc(&text, c);
    }
    return (struct ast_text){buf_text(&text), token.place};
}

struct ast_text script_read_string(struct lexer *lexer) {
    if (lexer->token.kind != TOKEN_STRING) {
        lexer_expected(lexer, "a string");
        return (struct ast_text){};
    }
    bool raw = text_after(lexer->token.start, RAW_QUOTE) != nullptr;
    struct ast_text text = raw ? read_raw(lexer->diags->arena, lexer->token) : read_quoted(lexer);
    lexer_next(lexer);
    return text;
}

void script_write_string(struct buf *out, const char *text) {
    buf_putc(out, '"');
    for (; *text; text++) {
        const char *simple = strchr(escape_meanings, *text);
        if (simple)
            buf_printf(out, "\\%c", escape_letters[simple - escape_meanings]);
        else if (iscntrl((unsigned char)*text))
            buf_printf(out, "\\x%02x", (unsigned)*text);
        else
            buf_putc(out, *text);
    }
    buf_putc(out, '"');
}

void script_write_lines(struct buf *out, const char *text) {
    if (strchr(text, '\n') && !strchr(text, '\r') && !strstr(text, RAW_QUOTE) &&
        text[strlen(text) - 1] != '"')
        buf_printf(out, "%s\n%s%s", RAW_QUOTE, text, RAW_QUOTE);
    else
        script_write_string(out, text);
}
