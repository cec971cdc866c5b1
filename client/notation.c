#include "client/notation.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "protocol/version.h"

/* A longer line, as in JSON that is all on one, is cut to this many characters around the caret. */
enum { EXCERPT_WIDTH = 160 };

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define MAGENTA "\033[1;35m"
#define PLAIN "\033[0m"

void put_printable(struct buf *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        buf_putc(out, iscntrl((unsigned char)text[i]) && text[i] != '\t' ? '?' : text[i]);
}

static const char *skip_characters(const char *at, size_t count) {
    while (count-- && *at && *at != '\n')
        do
            at++;
        while (is_continuation_byte(*at));
    return at;
}

static void put_excerpt(struct buf *out, struct location location, bool colour) {
    const char *line =
        location.document ? document_line(location.document, location.line) : nullptr;
    if (!line || !*line)
        return;
    size_t before = location.column ? location.column - 1 : 0;
    size_t cut = before >= EXCERPT_WIDTH ? before - EXCERPT_WIDTH / 2 : 0;
    const char *from = skip_characters(line, cut);
    const char *to = skip_characters(from, EXCERPT_WIDTH);
    buf_printf(out, "%5u | %s", location.line, cut ? "..." : "");
    put_printable(out, from, (size_t)(to - from));
    buf_puts(out, *to && *to != '\n' ? "...\n" : "\n");
    if (!location.column)
        return;
    buf_printf(out, "%*s | %s", snprintf(nullptr, 0, "%5u", location.line), "", cut ? "   " : "");
    for (const char *caret = skip_characters(line, before); from < caret; from++)
        if (!is_continuation_byte(*from))
            buf_putc(out, *from == '\t' ? '\t' : ' ');
    buf_puts(out, colour ? GREEN "^" PLAIN "\n" : "^\n");
}

static void put_lines(struct buf *out, const char *label, const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        buf_printf(out, "      = %s", label);
        put_printable(out, text, length);
        buf_putc(out, '\n');
        text += length + (text[length] == '\n');
    }
}

void note_as_text(struct buf *out, const struct note *note, bool colour) {
    struct location location = note->location;
    const char *origin = location.document ? location.document->path : "ptxc";
    buf_puts(out, colour ? BOLD : "");
    put_printable(out, origin, strlen(origin));
    if (location.line)
        buf_printf(out, ":%u", location.line);
    if (location.line && location.column)
        buf_printf(out, ":%u", location.column);
    const char *tint = *note->severity == 'e' ? RED : *note->severity == 'w' ? MAGENTA : BOLD;
    buf_printf(out, ": %s%s:%s ", colour ? tint : "", note->severity, colour ? PLAIN : "");
    size_t headline = strcspn(note->message, "\n");
    put_printable(out, note->message, headline);
    if (*note->code && strcmp(note->code, "compiler") != 0)
        buf_printf(out, " [%s]", note->code);
    buf_putc(out, '\n');
    put_excerpt(out, location, colour);
    put_lines(out, "", note->message + headline + (note->message[headline] == '\n'));
    put_lines(out, "help: ", note->help);
}

/* A review tool wants a path from the repository's root, whichever folder the build ran in. That is
 * $GITHUB_WORKSPACE, or else the working directory. A file outside it has an absolute path. */
static const char *repository_path(struct arena *arena, const char *path) {
    const char *workspace = getenv("GITHUB_WORKSPACE");
    char *root = realpath(workspace ? workspace : ".", nullptr);
    char *real = realpath(path, nullptr);
    const char *inside =
        root && real ? text_after(real, arena_printf(arena, "%s/", root)) : nullptr;
    path = arena_printf(arena, "%s", inside ? inside : real ? real : path);
    free(root);
    free(real);
    return path;
}

static const char *full_message(struct arena *arena, const struct note *note) {
    return as_utf8(arena, arena_printf(arena, "%s%s%s", note->message,
                                       *note->help ? "\nhelp: " : "", note->help));
}

static void put_escaped(struct buf *out, const char *text, const char *special) {
    for (const char *c = text; *c; c++) {
        if (strchr(special, *c))
            buf_printf(out, "%%%02X", (unsigned char)*c);
        else
            buf_putc(out, *c);
    }
}

void note_as_annotation(struct buf *out, const struct note *note) {
    static const char in_property[] = "%\r\n:,";
    struct location location = note->location;
    buf_printf(out, "::%s title=", strcmp(note->severity, "note") ? note->severity : "notice");
    put_escaped(out, *note->code ? note->code : "ptxc", in_property);
    if (location.document) {
        buf_puts(out, ",file=");
        put_escaped(out, repository_path(out->arena, location.document->path), in_property);
    }
    if (location.line)
        buf_printf(out, ",line=%u", location.line);
    if (location.line && location.column)
        buf_printf(out, ",col=%u", location.column);
    buf_puts(out, "::");
    put_escaped(out, full_message(out->arena, note), "%\r\n");
    buf_putc(out, '\n');
}

static const char *uri_of(struct arena *arena, const char *path) {
    struct buf uri = {.arena = arena};
    buf_puts(&uri, *path == '/' ? "file://" : "");
    for (const char *c = path; *c; c++) {
        if (isalnum((unsigned char)*c) || strchr("/-._~", *c))
            buf_putc(&uri, *c);
        else
            buf_printf(&uri, "%%%02X", (unsigned char)*c);
    }
    return buf_text(&uri);
}

json_t *note_as_sarif(struct arena *arena, const struct note *note) {
    struct location location = note->location;
    json_t *result =
        json_pack("{ss ss s{ss}}", "ruleId", *note->code ? note->code : "ptxc", "level",
                  note->severity, "message", "text", full_message(arena, note));
    if (!location.document)
        return result;
    json_t *region =
        location.line ? json_pack("{sI sI}", "startLine", (json_int_t)location.line, "startColumn",
                                  (json_int_t)(location.column ? location.column : 1))
                      : nullptr;
    const char *uri = uri_of(arena, repository_path(arena, location.document->path));
    json_object_set_new(result, "locations",
                        json_pack("[{s{s{ss} so*}}]", "physicalLocation", "artifactLocation", "uri",
                                  uri, "region", region));
    return result;
}

json_t *sarif_log(json_t *results, bool completed) {
    return json_pack("{ss s[{s{s{ss ss}} s[{sb}] ss so}]}", "version", "2.1.0", "runs", "tool",
                     "driver", "name", "ptxc", "version", PTXD_VERSION, "invocations",
                     "executionSuccessful", completed, "columnKind", "unicodeCodePoints", "results",
                     results);
}
