#include "core/cuda/text.h"

#include <string.h>

enum { WIDTH = 110, INDENT = 2, CONTINUATION = 4 };

struct text text_new(struct arena *arena) {
    return (struct text){.buf = {.arena = arena}, .line = {.arena = arena}};
}

static void mark(struct text *text, struct place place, bool verbatim) {
    const struct source_span *last =
        text->map.count ? &text->map.items[text->map.count - 1] : nullptr;
    if (last && !last->verbatim && !verbatim && last->place.path == place.path &&
        last->place.line == place.line && last->place.column == place.column)
        return;
    VEC_PUSH(text->buf.arena, &text->map, (struct source_span){text->lines + 1, verbatim, place});
}

/* How much of `line` goes in `room` columns: up to a comma outside any string, if there is one. */
static size_t first_part(const char *line, size_t room) {
    size_t length = strnlen(line, room + 1);
    if (length <= room)
        return length;
    size_t cut = 0;
    bool quoted = false;
    for (length = 0; line[length] && (length < room || !cut); length++) {
        if (quoted && line[length] == '\\')
            length++;
        else if (line[length] == '"')
            quoted = !quoted;
        else if (!quoted && line[length] == ',' && line[length + 1] == ' ')
            cut = length + 1;
    }
    return cut ? cut : length;
}

void text_put(struct text *text, struct place place, const char *line) {
    static const char spaces[] = "                                                            ";
    mark(text, place, false);
    size_t indent = (size_t)text->depth * INDENT;
    if (indent > sizeof spaces - 1 - CONTINUATION)
        indent = sizeof spaces - 1 - CONTINUATION;
    bool is_comment = strncmp(line, "//", 2) == 0;
    for (size_t margin = indent; *line; margin = indent + CONTINUATION) {
        size_t length = is_comment ? strlen(line) : first_part(line, WIDTH - margin);
        buf_append(&text->buf, spaces, margin);
        buf_append(&text->buf, line, length);
        buf_putc(&text->buf, '\n');
        text->lines++;
        line += length + (line[length] == ' ');
    }
}

void text_line(struct text *text, struct place place, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text->line.length = 0;
    buf_vprintf(&text->line, format, args);
    va_end(args);
    text_put(text, place, buf_text(&text->line));
}

void text_gap(struct text *text) {
    if (text->buf.length < 2 || text->buf.bytes[text->buf.length - 2] == '\n')
        return;
    buf_putc(&text->buf, '\n');
    text->lines++;
}

void text_verbatim(struct text *text, struct place place, const char *lines) {
    mark(text, place, place.line != 0);
    while (*lines) {
        size_t length = strcspn(lines, "\r\n");
        buf_append(&text->buf, lines, length);
        buf_putc(&text->buf, '\n');
        text->lines++;
        lines += length;
        lines += strncmp(lines, "\r\n", 2) == 0 ? 2 : *lines != '\0';
    }
}

void text_append(struct text *text, const struct text *more) {
    VEC_EACH (span, &more->map)
        VEC_PUSH(text->buf.arena, &text->map,
                 (struct source_span){span->first_line + text->lines, span->verbatim, span->place});
    buf_append(&text->buf, more->buf.bytes, more->buf.length);
    text->lines += more->lines;
}

const char *text_quote(struct arena *arena, const char *bytes) {
    struct buf out = {.arena = arena};
    buf_putc(&out, '"');
    for (const char *c = bytes; *c; c++) {
        bool starts_trigraph = *c == '?' && c > bytes && c[-1] == '?';
        if (*c == '"' || *c == '\\' || starts_trigraph)
            buf_printf(&out, "\\%c", *c);
        else if (*c == '\n' || *c == '\t')
            buf_puts(&out, *c == '\n' ? "\\n" : "\\t");
        else if (*c >= ' ' && *c <= '~')
            buf_putc(&out, *c);
        else
            buf_printf(&out, "\\%03o", (unsigned char)*c);
    }
    buf_putc(&out, '"');
    return buf_text(&out);
}
