#include "core/syntax/lexer.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

enum { MOST_QUOTED_BYTES = 60 };

static const char no_break_space[] = "\xc2\xa0";

static bool starts_name(char c) {
    return isalpha((unsigned char)c) || c == '_';
}

static bool continues_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool continues_character(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

bool is_identifier(const char *text) {
    if (!starts_name(*text))
        return false;
    while (continues_name(*text))
        text++;
    return !*text;
}

/* A line ends with LF, CRLF or CR. */
static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static void advance(struct lexer *lexer, size_t bytes) {
    for (const char *end = lexer->at + bytes; lexer->at < end; lexer->at++) {
        if (ends_line(lexer->at)) {
            lexer->place.line++;
            lexer->place.column = 1;
        } else if (!continues_character(*lexer->at)) {
            lexer->place.column++;
        }
    }
}

static void skip_space(struct lexer *lexer) {
    for (;;) {
        const char *at = lexer->at;
        if (lexer->script && *at == '#')
            advance(lexer, strcspn(at, "\r\n"));
        else if (*at == no_break_space[0] && text_after(at, no_break_space))
            advance(lexer, strlen(no_break_space));
        else if (isspace((unsigned char)*at) &&
                 !(lexer->script && !lexer->brackets && ends_line(at)))
            advance(lexer, 1);
        else
            return;
    }
}

static size_t name_length(const char *at) {
    size_t length = 0;
    while (continues_name(at[length]) || (at[length] == '.' && continues_name(at[length + 1])))
        length++;
    return length;
}

/* Anything that C's preprocessor takes for a number, so that `12abc` is one bad number. */
static size_t number_length(const char *at) {
    const char *exponents = at[0] == '0' && tolower((unsigned char)at[1]) == 'x' ? "pP" : "eE";
    size_t length = 1;
    while (continues_name(at[length]) || at[length] == '.' ||
           ((at[length] == '+' || at[length] == '-') && strchr(exponents, at[length - 1])))
        length++;
    return length;
}

/* 0 if the string is not closed. */
static size_t string_length(const char *at) {
    if (text_after(at, RAW_QUOTE)) {
        const char *end = strstr(at + strlen(RAW_QUOTE), RAW_QUOTE);
        return end ? (size_t)(end - at) + strlen(RAW_QUOTE) : 0;
    }
    size_t length = 1;
    for (bool escaped = false; !strchr("\r\n", at[length]); length++) {
        if (at[length] == '"' && !escaped)
            return length + 1;
        escaped = at[length] == '\\' && !escaped;
    }
    return 0;
}

/* Two-character operators of C and Python are tokens too, to be refused by name. Any other
 * character is a token of its own. */
static size_t punctuation_length(const char *at) {
    static const char pairs[] = "<<>><=>===!=&&||++--+=-=*=/=%=&=|=^=**///*";
    for (const char *pair = pairs; *pair && ispunct((unsigned char)at[1]); pair += 2) {
        if (at[0] == pair[0] && at[1] == pair[1])
            return 2;
    }
    size_t length = 1;
    while (continues_character(at[length]))
        length++;
    return length;
}

static struct token scan(const struct lexer *lexer) {
    const char *at = lexer->at;
    struct token token = {TOKEN_END, at, 0, lexer->place};
    if (!*at || lexer->failed)
        return token;
    if (ends_line(at)) {
        token.kind = TOKEN_NEWLINE;
        token.length = 1;
    } else if (starts_name(*at)) {
        token.kind = TOKEN_NAME;
        token.length = name_length(at);
    } else if (isdigit((unsigned char)at[*at == '.'])) {
        token.kind = TOKEN_NUMBER;
        token.length = number_length(at);
    } else {
        token.length = *at == '"' && lexer->script ? string_length(at) : 0;
        token.kind = token.length ? TOKEN_STRING : TOKEN_PUNCTUATION;
        if (!token.length) /* A string that is left open is not searched again from each quote. */
            token.length = *at == '"' ? strcspn(at, "\r\n") : punctuation_length(at);
    }
    return token;
}

void lexer_next(struct lexer *lexer) {
    if (lexer_sees(lexer, "(") || lexer_sees(lexer, "["))
        lexer->brackets++;
    else if (lexer->brackets &&
             (lexer_sees(lexer, ")") || lexer_sees(lexer, "]") || lexer_sees(lexer, "}")))
        lexer->brackets--;
    skip_space(lexer);
    lexer->token = scan(lexer);
    advance(lexer, lexer->token.length);
}

struct lexer lexer_peek(const struct lexer *lexer) {
    struct lexer ahead = *lexer;
    lexer_next(&ahead);
    return ahead;
}

struct lexer lexer_start(const char *text, const struct path *path, bool script,
                         struct diags *diags) {
    struct lexer lexer = {.diags = diags,
                          .script = script,
                          .at = text_skip_byte_order_mark(text),
                          .place = {path, 1, 1}};
    lexer_next(&lexer);
    return lexer;
}

bool lexer_accept(struct lexer *lexer, const char *text) {
    if (!lexer_sees(lexer, text))
        return false;
    lexer_next(lexer);
    return true;
}

void lexer_expect(struct lexer *lexer, const char *text) {
    if (!lexer_accept(lexer, text))
        lexer_expected(lexer, arena_printf(lexer->diags->arena, "`%s`", text));
}

const char *lexer_take(struct lexer *lexer) {
    const char *text = arena_strndup(lexer->diags->arena, lexer->token.start, lexer->token.length);
    lexer_next(lexer);
    return text;
}

const char *lexer_take_qualified(struct lexer *lexer) {
    while (text_after(lexer->at, "::")) {
        size_t more = 2 + name_length(lexer->at + 2);
        lexer->token.length += more;
        advance(lexer, more);
    }
    return lexer_take(lexer);
}

void lexer_abandon(struct lexer *lexer) {
    lexer->failed = true;
    lexer->token.kind = TOKEN_END;
    lexer->token.length = 0;
}

struct diag *lexer_fail(struct lexer *lexer, enum diag_code code, const char *format, ...) {
    if (lexer->failed)
        return nullptr;
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(lexer->diags->arena, format, args);
    va_end(args);
    lexer_abandon(lexer);
    return diag_error(lexer->diags, code, lexer->token.place, "%s", message);
}

void lexer_count(struct lexer *lexer, size_t *count, size_t most, const char *things) {
    if (++*count <= most)
        return;
    lexer_fail(lexer, DIAG_TOO_COMPLEX, "a request may have %zu %s (limit `unrolled_%s`)", most,
               things, things);
    lexer->at += strlen(lexer->at);
}

/* What someone who typed this token probably meant. */
static const char *advice(const struct lexer *lexer) {
    static const struct {
        const char *token;
        const char *help;
    } habits[] = {
        {"=", "an expression cannot assign; `==` compares"},
        {"++", "an expression cannot assign; write `x + 1`"},
        {"--", "an expression cannot assign; write `x - 1`, or `- -x` to negate twice"},
        {"**", "write pow(a, b)"},
        {"//", "floordiv(a, b) rounds down; in a script, a comment starts with #"},
        {"/*", "in a script, a comment starts with #"},
        {"and", "write &&"},
        {"or", "write ||"},
        {"[", "only a buffer can be indexed, with all its indices in one bracket: A[i, j]"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        if (lexer_sees(lexer, habits[i].token))
            return habits[i].help;
    }
    if (lexer->token.kind == TOKEN_PUNCTUATION && *lexer->token.start == '"')
        return "a string is for scripts only, and closes on its own line";
    if ((unsigned char)*lexer->token.start >= 0x80)
        return "names and operators are ASCII; an editor may have replaced a quote or a minus sign";
    return nullptr;
}

static const char *describe(struct arena *arena, struct token token) {
    if (token.kind == TOKEN_END || token.kind == TOKEN_NEWLINE)
        return token.kind == TOKEN_END ? "the text ends here" : "the line ends here";
    if (token.kind == TOKEN_STRING)
        return "found a string";
    const char *text = arena_strndup(arena, token.start, token.length);
    return arena_printf(arena, "found `%s`", text_presentable(arena, text, MOST_QUOTED_BYTES));
}

struct diag *lexer_expected(struct lexer *lexer, const char *what) {
    if (lexer->failed)
        return nullptr;
    const char *found = describe(lexer->diags->arena, lexer->token);
    const char *help = advice(lexer);
    struct diag *diag = lexer_fail(lexer, DIAG_SYNTAX, "expected %s, but %s", what, found);
    if (diag)
        diag->help = help;
    return diag;
}

void lexer_recover(struct lexer *lexer, struct token statement) {
    uint32_t fault_line = lexer->token.place.line;
    lexer->failed = false;
    lexer->at = statement.start;
    lexer->place = statement.place;
    for (size_t braces = 0;;) {
        lexer->brackets = 0;
        lexer->token.length = 0;
        lexer_next(lexer);
        bool closes = lexer_sees(lexer, "}");
        /* After a bracket that was left open, the fault's own line is the next statement. */
        bool ends = lexer->token.kind == TOKEN_NEWLINE && lexer->place.line >= fault_line;
        if (lexer->token.kind == TOKEN_END ||
            (!braces && lexer->token.start != statement.start && (closes || ends)))
            return;
        braces += lexer_sees(lexer, "{");
        braces -= closes && braces;
    }
}
