#include "protocol/slips.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/cpp_lexer.h"
#include "core/base/text.h"

#define BLANKS " \t\r\n"

enum { LONGEST_FILE_NAME = 255 };

static const char lost_line_breaks[] =
    "the text is all one line, so a comment runs to its end; in JSON a line break is \\n, since "
    "`curl -d` deletes real ones";

static bool is_curly_quote(const char *at) {
    return text_after(at, "\u2018") || text_after(at, "\u2019") || text_after(at, "\u201c") ||
           text_after(at, "\u201d");
}

/* For a character that no language here takes outside strings and comments; else nullptr. */
static const char *slip_in_character(struct arena *arena, const char *at) {
    size_t length = text_character_length(at);
    if (!length || isprint((unsigned char)*at) || isspace((unsigned char)*at))
        return nullptr;
    unsigned code = (unsigned char)*at & (length == 1 ? 0x7fU : 0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)at[i] & 0x3fU);
    if (is_curly_quote(at))
        return "this is a curly quote; strings take straight double quotes";
    if (text_after(at, "\u00ef\u00bb\u00bf"))
        return "this is a byte order mark that was read as Latin-1; read the file as UTF-8";
    if (code == 0x2212 || (code >= 0x2010 && code <= 0x2015))
        return "this is a typographic dash; replace it with `-`";
    switch (code) {
    case 0: return "this is a NUL byte; delete it";
    case 0x1a: return "this is a Ctrl-Z, which ended files in DOS; delete it";
    case 0xa0: return "this is a no-break space; replace it with a plain one";
    case 0xfeff: return "this is a stray byte order mark; delete it";
    default:
        return arena_printf(arena, "this is U+%04X, which may be invisible; retype it in ASCII",
                            code);
    }
}

static bool is_file_name(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (text[length] && strchr("@./\\:~_- ", text[length])))
        length++;
    return !text[length] && length <= LONGEST_FILE_NAME && strchr(text, '.');
}

static const char *slip_in_markdown(const char *text) {
    return text_after(text + strspn(text, BLANKS), "```")
               ? "the text is inside a Markdown fence; remove the lines with ```"
               : nullptr;
}

/* JSON */

/* Why the body as a whole is something other than JSON. */
static const char *slip_in_body(struct arena *arena, const char *body, size_t size) {
    static const struct {
        const char *sign;
        const char *field;
    } sources[] = {{"__global__", "cuda"}, {".version", "ptx"}, {"kernel ", "script"}};
    const char *first = body + strspn(body, BLANKS);
    if (text_after(body, "\xff\xfe") || text_after(body, "\xfe\xff") ||
        (strlen(body) < 2 && size > 1))
        return "the body is UTF-16 or UTF-32; save the file as UTF-8";
    if (strcmp(body, "{") == 0)
        return "the body ends early; `curl -d` does that to a file in UTF-16, so save it as UTF-8";
    if (text_after(body, "\x1f\x8b"))
        return "the body is compressed with gzip; send it uncompressed";
    if (text_after(body, "{\\rtf"))
        return "the body is rich text; save the file as plain text";
    if (text_after(body, "--"))
        return "the body is a multipart form; use curl -d @FILE, not -F";
    if (text_after(body, "%7B"))
        return "the body is URL-encoded; send the JSON as it is";
    if (*first == '\'')
        return "the shell passed the quotes on; put the request in a file and use curl -d @FILE";
    if (*first == '{' || *first == '[')
        return nullptr;
    if (is_file_name(body))
        return "the body is a file's name, not its contents; write curl -d @FILE";
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (strstr(body, sources[i].sign) && !strstr(body, "\"target\""))
            return arena_printf(
                arena, "source goes in a request: {\"target\": \"sm_90\", \"%s\": \"...\"}",
                sources[i].field);
    return slip_in_markdown(body);
}

static const char *slip_in_string(const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    if (code == json_error_invalid_utf8)
        return "the body is not UTF-8; save the file as UTF-8";
    if (code == json_error_null_character || code == json_error_null_byte_in_key)
        return "a string can't hold a NUL character; was a file in UTF-16 read as UTF-8?";
    if (strstr(error->text, "unexpected newline") || strstr(error->text, "control character"))
        return "a string can't hold a raw newline or tab; write \\n or \\t, or close it with a "
               "straight double quote";
    if (strstr(error->text, "invalid escape"))
        return "write a backslash in a string as \\\\";
    if (strstr(error->text, "invalid Unicode"))
        return "this is half of a surrogate pair; was a file read in the wrong encoding?";
    return nullptr;
}

/* Why the token at `at` is out of place. */
static const char *slip_in_token(const char *body, const char *at) {
    const char *end = at;
    while (end > body && isspace((unsigned char)end[-1]))
        end--;
    char before = end > body ? end[-1] : '\0';
    const char *unsigned_at = at + (*at == '-');
    if (text_after(at, "//") || text_after(at, "/*") || *at == '#')
        return "JSON has no comments";
    if ((*at == '}' || *at == ']') && before == ',')
        return "JSON allows no trailing comma";
    if (*at == '\'')
        return "JSON strings take straight double quotes";
    if (*at == '\\')
        return "the JSON is escaped once too often; remove the backslashes";
    if (text_after(at, "True") || text_after(at, "False") || text_after(at, "None"))
        return "JSON spells these true, false and null";
    if (strncasecmp(unsigned_at, "nan", 3) == 0 || strncasecmp(unsigned_at, "inf", 3) == 0)
        return "JSON has no NaN or Infinity; in a buffer, write \"nan\", \"inf\" or \"-inf\"";
    if (*at == '"' || *at == '{' || *at == '[')
        return before && strchr("{[,:", before) ? nullptr
                                                : "a comma or a colon is missing before this";
    if (before == '"' && end == at)
        return "the string ends here; write a quote inside it as \\\", or close the one before";
    if (isalpha((unsigned char)*at))
        return "names and strings need double quotes";
    if (isdigit((unsigned char)*at) || isdigit((unsigned char)before) || *at == '.' || *at == '+')
        return "a JSON number is plain, like 64 or 0.5, with commas between; write anything else "
               "as a string";
    return nullptr;
}

const char *slips_in_json(struct arena *arena, const char *body, size_t size, size_t at,
                          const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    const char *help = slip_in_body(arena, body, size);
    help = help ? help : slip_in_string(error);
    help = help || at == size ? help : slip_in_character(arena, body + at);
    if (help)
        return help;
    if (code == json_error_premature_end_of_input)
        return "the body ends early: a bracket or a quote is not closed";
    if (code == json_error_numeric_overflow)
        return "write a number this large as a string";
    if (code == json_error_end_of_input_expected && !strchr("/#", body[at]))
        return "a body is one request, with nothing after its closing brace";
    return slip_in_token(body, body + at);
}

/* Sources */

static bool is_one_line(const char *text) {
    const char *end = text + strcspn(text, "\r\n");
    return !end[strspn(end, BLANKS)];
}

/* The diagnostic's character, or the end of the text if it has none. */
static const char *character_at(const char *text, const struct diag *diag) {
    if (!diag->column)
        return text + strlen(text);
    for (uint32_t line = 1; *text && line < diag->line; text++)
        line += *text == '\n';
    for (uint32_t column = 1; *text && column < diag->column; column++)
        text += text_character_length(text);
    return text;
}

static const char *slip_in_source(struct arena *arena, const char *text, const char *comment_mark,
                                  const struct diag *diag) {
    const char *at = character_at(text, diag);
    const char *help = *at ? slip_in_character(arena, at) : nullptr;
    if (help)
        return help;
    if (is_file_name(text) && !strchr(text, ' '))
        return "this is a file's name; send its contents, as `ptxc FILE` does";
    if (!is_one_line(text))
        return slip_in_markdown(text);
    const char *comment = strstr(text, comment_mark);
    bool is_in_comment =
        comment && comment <= at && (diag->column || diag->code == DIAG_NO_KERNELS);
    if (text_after(at, "\\n") || (is_in_comment && strstr(comment, "\\n")))
        return "the line breaks are escaped once too often; in JSON write \\n, not \\\\n";
    return is_in_comment ? lost_line_breaks : nullptr;
}

/* The source or the header that the diagnostic points at, or nullptr. */
static const char *text_of(struct arena *arena, const struct request *request,
                           const struct diag *diag) {
    if (!strcmp(diag->pointer,
                path_pointer(arena, path_key(arena, nullptr, request_input(request)))))
        return request->cuda ? request->cuda : request->ptx ? request->ptx : request->script;
    const struct path *headers = path_key(arena, nullptr, "headers");
    if (text_after(diag->pointer, "/headers/"))
        VEC_EACH (header, &request->headers)
            if (!strcmp(diag->pointer, path_pointer(arena, path_key(arena, headers, header->name))))
                return header->text;
    return nullptr;
}

void slips_explain(const struct request *request, struct diags *diags) {
    VEC_EACH (each, &diags->list) {
        struct diag *diag = *each;
        bool is_unread = diag->code == DIAG_SYNTAX || diag->code == DIAG_COMPILER;
        if (diag->code != DIAG_NO_KERNELS && !(is_unread && diag->severity == SEVERITY_ERROR))
            continue;
        const char *text = text_of(diags->arena, request, diag);
        const char *help = text ? slip_in_source(diags->arena, text_normalised(diags->arena, text),
                                                 request->script ? "#" : "//", diag)
                                : nullptr;
        diag->help = help ? help : diag->help;
        return;
    }
}

void slips_check_cuda(const char *source, struct diags *diags) {
    if (!is_one_line(source) || !strstr(source, "//"))
        return;
    const char *rest = source;
    struct cpp_lexer lexer = {.at = source};
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;)
        rest = token.text + token.length;
    if (strstr(rest, "__global__"))
        diag_help(diags,
                  diag_warning(diags, DIAG_SYNTAX,
                               place_of(path_key(diags->arena, nullptr, "cuda")),
                               "a kernel is inside a comment"),
                  "%s", lost_line_breaks);
}
