/* A .loc covers the instructions after it. Its `inlined_at` repeats the file, line and column of an
 * earlier .loc, which is the caller's (PTX ISA, "Debugging Directives"). */
#include "server/compiler/ptx_lines.h"

#include "core/base/buf.h"
#include "core/base/text.h"

struct position {
    uint32_t file;
    uint32_t line;
    uint32_t column;
};

struct loc {
    struct position position;
    const char *function_label;
    const struct loc *caller;
};

struct ptx_lines {
    struct arena *arena;
    string_vec texts;
    VEC(const struct loc *) loc_of_line;
    struct map latest_loc; /* by position */
    struct map paths;      /* by file number */
    struct map strings;    /* by label; each a struct buf */
};

static struct position parse_position(const char *text) {
    struct position position;
    position.file = text_take_number(&text);
    position.line = text_take_number(&text);
    position.column = text_take_number(&text);
    return position;
}

/* loc: ".loc" position [", function_name " LABEL ", inlined_at " position] */
static const struct loc *add_loc(struct ptx_lines *lines, const char *text) {
    struct loc *loc = ARENA_NEW(lines->arena, struct loc);
    loc->position = parse_position(text);
    const char *label = text_past(text, "function_name ");
    const char *call = text_past(text, "inlined_at ");
    if (label && call) {
        struct position from = parse_position(call);
        loc->function_label = arena_strndup(lines->arena, label, strcspn(label, ","));
        loc->caller = map_get_bytes(&lines->latest_loc, &from, sizeof from);
    }
    *map_slot_bytes(&lines->latest_loc, &loc->position, sizeof loc->position) = loc;
    return loc;
}

/* file: ".file" NUMBER "\"" PATH "\"" */
static void add_file(struct ptx_lines *lines, const char *text) {
    uint32_t number = text_take_number(&text);
    text += strspn(text, " \t\"");
    *map_slot_bytes(&lines->paths, &number, sizeof number) =
        arena_strndup(lines->arena, text, strcspn(text, "\""));
}

static void add_bytes(struct buf *string, const char *text) {
    do
        buf_putc(string, (char)text_take_number(&text));
    while (*text++ == ',');
}

struct ptx_lines *ptx_lines_new(struct arena *arena, const char *ptx) {
    struct ptx_lines *lines = ARENA_NEW(arena, struct ptx_lines);
    lines->arena = lines->latest_loc.arena = lines->paths.arena = lines->strings.arena = arena;
    const struct loc *loc = nullptr;
    struct buf *string = nullptr;
    lines->texts = text_lines(arena, ptx);
    VEC_EACH (each, &lines->texts) {
        const char *text = *each + strspn(*each, " \t");
        if (text_after(text, ".loc\t")) {
            loc = add_loc(lines, text + strlen(".loc"));
        } else if (text_after(text, ".file\t")) {
            add_file(lines, text + strlen(".file"));
        } else if (text_after(text, "$L__info_string")) {
            string = arena_copy(arena, &(struct buf){.arena = arena}, sizeof *string);
            *map_slot_bytes(&lines->strings, text, strcspn(text, ":")) = string;
        } else if (string && text_after(text, ".b8 ")) {
            add_bytes(string, text + strlen(".b8 "));
        } else if (strstr(text, ".entry ") || strstr(text, ".func ")) {
            loc = nullptr;
        }
        VEC_PUSH(arena, &lines->loc_of_line, loc);
    }
    return lines;
}

uint32_t ptx_lines_using(const struct ptx_lines *lines, const char *symbol) {
    for (uint32_t i = 0; i < lines->texts.count; i++) {
        if (lines->loc_of_line.items[i] && strstr(lines->texts.items[i], symbol))
            return i + 1;
    }
    return 0;
}

ptx_frames ptx_lines_find(const struct ptx_lines *lines, uint32_t line) {
    ptx_frames frames = {};
    if (!line || line > lines->loc_of_line.count)
        return frames;
    for (const struct loc *loc = lines->loc_of_line.items[line - 1]; loc; loc = loc->caller) {
        const struct position *position = &loc->position;
        const char *path = map_get_bytes(&lines->paths, &position->file, sizeof position->file);
        const struct buf *function =
            loc->function_label ? map_get(&lines->strings, loc->function_label) : nullptr;
        if (path && position->line)
            VEC_PUSH(lines->arena, &frames,
                     (struct ptx_frame){{path, position->line, 0},
                                        function ? buf_text(function) : nullptr});
    }
    return frames;
}
