/* PTX's tokens, read straight from the text. */
#include <ctype.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/ptx/parser.h"

static bool continues_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

bool scan_starts_name(const char *text) {
    if (*text == '%')
        return continues_name(text[1]);
    return continues_name(*text) && !isdigit((unsigned char)*text);
}

static void start_line(struct parser *parser, const char *start) {
    parser->line++;
    parser->line_start = start;
}

static const char *skip_comment(struct parser *parser, const char *at) {
    for (; *at && !(at[0] == '*' && at[1] == '/'); at++) {
        if (*at == '\n')
            start_line(parser, at + 1);
    }
    return *at ? at + 2 : at;
}

/* A line that starts with `#` is what a preprocessor left behind. */
void scan_blanks(struct parser *parser) {
    const char *at = parser->at;
    for (;;) {
        if (*at == '\n')
            start_line(parser, ++at);
        else if (*at == ' ' || (*at >= '\t' && *at <= '\r'))
            at++;
        else if (*at == '#' || (at[0] == '/' && at[1] == '/'))
            at += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*')
            at = skip_comment(parser, at + 2);
        else
            break;
    }
    parser->at = at;
}

static void advance(struct parser *parser, size_t length) {
    parser->at += length;
    scan_blanks(parser);
}

struct place scan_place(const struct parser *parser) {
    return (struct place){parser->path, parser->line,
                          (uint32_t)(parser->at - parser->line_start) + 1};
}

void scan_fail(struct parser *parser, const char *why) {
    if (!parser->module->unread) {
        parser->module->unread = why;
        parser->module->unread_place = scan_place(parser);
    }
    parser->at += strlen(parser->at);
}

bool scan_enter(struct parser *parser) {
    if (++parser->nesting > LIMIT_EXPRESSION_DEPTH)
        scan_fail(parser, "it nests too deeply");
    return !parser->module->unread;
}

bool scan_char(struct parser *parser, char c) {
    if (*parser->at != c)
        return false;
    advance(parser, 1);
    return true;
}

bool scan_keyword(struct parser *parser, const char *keyword) {
    size_t length = 0;
    while (keyword[length] && keyword[length] == parser->at[length])
        length++;
    if (keyword[length] || continues_name(parser->at[length]))
        return false;
    advance(parser, length);
    return true;
}

struct word scan_name(struct parser *parser) {
    struct word word = {parser->at, scan_starts_name(parser->at)};
    while (word.length && continues_name(word.text[word.length]))
        word.length++;
    advance(parser, word.length);
    return word;
}

struct word scan_dotted(struct parser *parser) {
    if (parser->at[0] != '.' || !continues_name(parser->at[1]))
        return (struct word){parser->at, 0};
    const char *start = parser->at + 1;
    const char *end = start;
    while (continues_name(*end) || (end[0] == ':' && end[1] == ':'))
        end += *end == ':' ? 2 : 1;
    advance(parser, (size_t)(end - parser->at));
    return (struct word){start, (size_t)(end - start)};
}

void scan_expect(struct parser *parser, char c) {
    if (!scan_char(parser, c) && !parser->module->unread)
        scan_fail(parser, arena_printf(parser->arena, "expected `%c`", c));
}

struct word scan_expect_name(struct parser *parser) {
    struct word word = scan_name(parser);
    if (!word.length)
        scan_fail(parser, "expected a name");
    return word;
}

const char *scan_new_name(struct parser *parser) {
    struct word word = scan_expect_name(parser);
    return word_text(parser, word);
}

/* With both quotes; 0 if no whole string starts here. */
static size_t string_length(const char *at) {
    size_t length = *at == '"' ? 1 + strcspn(at + 1, "\"\n") : 0;
    return length && at[length] == '"' ? length + 1 : 0;
}

const char *scan_string(struct parser *parser) {
    size_t length = string_length(parser->at);
    if (!length) {
        scan_fail(parser, "expected a string");
        return "";
    }
    const char *text = arena_strndup(parser->arena, parser->at + 1, length - 2);
    advance(parser, length);
    return text;
}

struct word scan_past(struct parser *parser, char end) {
    const char *start = parser->at;
    while (*parser->at && *parser->at != end) {
        size_t string = *parser->at == '"' ? string_length(parser->at) : 0;
        advance(parser, string ? string : 1);
    }
    struct word word = {start, (size_t)(parser->at - start)};
    scan_expect(parser, end);
    return word;
}

bool word_is(struct word word, const char *text) {
    return strncmp(word.text, text, word.length) == 0 && !text[word.length];
}

const char *word_text(const struct parser *parser, struct word word) {
    return arena_strndup(parser->arena, word.text, word.length);
}
