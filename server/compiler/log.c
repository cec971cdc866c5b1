#include "server/compiler/log.h"

#include <ctype.h>

#include "core/base/text.h"

enum kind { KIND_NONE, KIND_ERROR, KIND_WARNING, KIND_NOTE, KIND_INFO };

static const struct label {
    const char *word;
    enum kind kind;
} labels[] = {
    {"error", KIND_ERROR},          {"catastrophic error", KIND_ERROR},
    {"internal error", KIND_ERROR}, {"command-line error", KIND_ERROR},
    {"fatal", KIND_ERROR},          {"warning", KIND_WARNING},
    {"advisory", KIND_WARNING},     {"note", KIND_NOTE},
    {"remark", KIND_INFO},          {"info", KIND_INFO},
};

/* origin: "ptxas " ["application ptx input, line " N "; "] | "nvrtc: " | "At end of source: "
 *       | PATH "(" N "): " | nothing */
static const char *parse_origin(struct arena *arena, const char *line, struct log_entry *entry) {
    const char *rest = text_after(line, "ptxas ");
    if (rest) {
        entry->from_assembler = true;
        const char *number = text_after(rest, "application ptx input, line ");
        if (!number)
            return rest;
        entry->ptx_line = text_take_number(&number);
        return number + strspn(number, "; ");
    }
    if ((rest = text_after(line, "At end of source: "))) {
        entry->place.line = UINT32_MAX;
        return rest;
    }
    for (const char *open = line; (open = strchr(open, '(')); open++) {
        const char *end = open + 1;
        uint32_t number = isdigit((unsigned char)*end) ? text_take_number(&end) : 0;
        if (end > open + 1 && (rest = text_after(end, "): "))) {
            entry->place.path = arena_strndup(arena, line, (size_t)(open - line));
            entry->place.line = number;
            return rest;
        }
    }
    rest = text_after(line, "nvrtc: ");
    return rest ? rest : line;
}

/* heading: origin LABEL [" #" N "-D"] ": " TEXT */
static enum kind parse_heading(struct arena *arena, const char *line, struct log_entry *entry) {
    const char *rest = parse_origin(arena, line, entry);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        size_t length = strlen(labels[i].word);
        if (strncasecmp(rest, labels[i].word, length) != 0)
            continue;
        entry->text = text_after(rest + length + strspn(rest + length, " #0123456789-D"), ": ");
        if (!entry->text)
            return KIND_NONE;
        bool is_loss = entry->from_assembler && strstr(entry->text, "Potential Performance Loss");
        return is_loss ? KIND_WARNING : labels[i].kind;
    }
    return KIND_NONE;
}

/* The byte that a caret line points to, or 0 if it is not one. Quoted source is indented by 2. */
static uint32_t caret_byte(const char *line) {
    size_t blanks = strspn(line, " \t");
    return blanks >= 2 && !strcmp(line + blanks, "^") ? (uint32_t)blanks - 1 : 0;
}

/* step: WHAT [" at line " N [" of " PATH]], where PATH is left out if it is the message's own. */
static struct log_step parse_step(struct arena *arena, const char *text, const char *own_path) {
    const char *last = nullptr;
    for (const char *found = text; (found = strstr(found, " at line ")); found++)
        last = found;
    if (!last)
        return (struct log_step){.what = text};
    struct log_step step = {.what = arena_strndup(arena, text, (size_t)(last - text))};
    last += strlen(" at line ");
    step.from.line = text_take_number(&last);
    const char *path = text_after(last, " of ");
    step.from.path = path ? path : own_path;
    return step;
}

struct parser {
    struct arena *arena;
    log_entries entries;
    struct log_entry *open; /* the entry that indented lines belong to, or nullptr */
    bool in_note;
    bool in_trail;
};

static void take_indented(struct parser *parser, const char *text) {
    const char *step = text_after(text, "detected during");
    if (step) {
        parser->in_trail = true;
        text = step + strspn(step, ": ");
    }
    if (!*text || strstr(text, "instantiation contexts not shown"))
        return;
    if (parser->in_trail)
        VEC_PUSH(parser->arena, &parser->open->trail,
                 parse_step(parser->arena, text, parser->open->place.path));
    else if (!parser->in_note)
        VEC_PUSH(parser->arena, &parser->open->details, text);
}

static void take_unindented(struct parser *parser, const char *line) {
    struct log_entry entry = {};
    enum kind kind = parse_heading(parser->arena, line, &entry);
    if (kind == KIND_ERROR || kind == KIND_WARNING) {
        entry.severity = kind == KIND_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING;
        VEC_PUSH(parser->arena, &parser->entries, entry);
        parser->open = &parser->entries.items[parser->entries.count - 1];
        parser->in_note = parser->in_trail = false;
    } else if (kind == KIND_NOTE && parser->open) {
        parser->in_note = true;
        VEC_PUSH(parser->arena, &parser->open->details, entry.text);
    } else {
        parser->open = nullptr;
    }
}

/* Where the quoted source is, if the lines from `first` on are the rest of a message that has
 * newlines in it, as a static_assert's may. Otherwise `first`. */
static size_t end_of_text(const string_vec *lines, size_t first) {
    enum { MOST_LINES = 20 };
    for (size_t i = first; i + 1 < lines->count && i < first + MOST_LINES; i++) {
        if (caret_byte(lines->items[i + 1]))
            return i;
    }
    return first;
}

log_entries log_parse(struct arena *arena, const char *log) {
    struct parser parser = {.arena = arena};
    /* NVRTC leaves out the newline after its warning about -Ofc with -G. */
    string_vec lines = text_lines(arena, text_replace(arena, log, "> option.", "> option.\n"));
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        uint32_t byte = i + 1 < lines.count ? caret_byte(lines.items[i + 1]) : 0;
        if (byte && text_after(line, "  ")) {
            if (parser.open && !parser.in_note) {
                parser.open->place.byte = byte;
                parser.open->excerpt = line + 2;
            }
            i++;
        } else if (*line == ' ') {
            if (parser.open)
                take_indented(&parser, line + strspn(line, " "));
        } else {
            take_unindented(&parser, line);
            if (!parser.open || parser.in_note ||
                !text_after(parser.open->text, "static assertion"))
                continue;
            for (size_t end = end_of_text(&lines, i + 1); i + 1 < end; i++)
                parser.open->text =
                    arena_printf(arena, "%s %s", parser.open->text, lines.items[i + 1]);
        }
    }
    return parser.entries;
}

bool log_ran_out_of_memory(const char *log) {
    return strcasestr(log, "out of memory") || strstr(log, "Memory allocation failure");
}
