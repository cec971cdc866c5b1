#include "server/compiler/locate.h"

#include "core/base/cpp_lexer.h"
#include "core/base/text.h"
#include "server/compiler/functions.h"

struct unit_place locate_own(const struct unit *unit, struct log_place place) {
    const struct unit_file *file = place.path ? map_get(&unit->by_path, place.path) : unit->files;
    if (!file || !place.line)
        return (struct unit_place){};
    if (place.line >= file->lines.count) /* the end of the file */
        return unit_place_at(file, strlen(file->text) - 1);
    return (struct unit_place){file, place.line, place.byte};
}

/* In generated source, an instruction's helper is nobody's text, so its caller stands for it. */
static bool is_helper(const struct unit *unit, const struct ptx_frame *frame) {
    return unit->job->generated && frame->function &&
           (!unit->job->users_cpp || strstr(frame->function, "ptx_"));
}

static struct unit_place locate_ptx(const struct unit *unit, const struct ptx_lines *lines,
                                    const struct log_entry *entry) {
    const char *callee = text_after(entry->text, "Unresolved extern function '");
    uint32_t line =
        callee ? ptx_lines_using(lines, arena_strndup(unit->arena, callee, strcspn(callee, "'")))
               : entry->ptx_line;
    ptx_frames frames = ptx_lines_find(lines, line);
    VEC_EACH (frame, &frames) {
        struct unit_place place = locate_own(unit, frame->place);
        if (place.file && !is_helper(unit, frame))
            return place;
    }
    return (struct unit_place){};
}

static bool names_function(const struct unit_file *, struct cpp_token token, struct cpp_token next,
                           const void *name) {
    return token.kind == CPP_NAME && cpp_is(token, name) && cpp_is(next, "( <");
}

/* Where the source first has the word that `message` quotes, as in "'setmaxnreg' ignored". */
static struct unit_place locate_quoted(const struct unit *unit, const char *message) {
    const char *quoted = text_past(message, " '");
    size_t length = quoted ? strcspn(quoted, "'") : 0;
    for (size_t i = 0; length && i < unit->file_count; i++) {
        const char *text = unit->files[i].text;
        const char *found = memmem(text, strlen(text), quoted, length);
        if (found)
            return unit_place_at(&unit->files[i], (size_t)(found - text));
    }
    return (struct unit_place){};
}

/* For the assembler's messages that name a function, or an instruction, and no line. */
static struct unit_place locate_symbol(const struct unit *unit, const char *message) {
    static const char *const signs[] = {"function '", "for entry ", "kernel '"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *symbol = text_past(message, signs[i]);
        if (!symbol)
            continue;
        const char *name = functions_readable_name(
            unit->arena, arena_strndup(unit->arena, symbol, strcspn(symbol, "' ")));
        char *plain = arena_strndup(unit->arena, name, strcspn(name, "<"));
        return unit_find(unit, names_function, text_last_part(text_last_part(plain, ' '), ':'));
    }
    return locate_quoted(unit, message);
}

/* The place of an earlier declaration, from "(declared at line N of PATH)". */
static struct unit_place locate_declaration(const struct unit *unit,
                                            const struct log_entry *entry) {
    const char *rest = text_past(entry->text, "(declared at line ");
    if (!rest)
        return (struct unit_place){};
    struct log_place place = {.line = text_take_number(&rest)};
    const char *path = text_after(rest, " of ");
    place.path = path ? arena_strndup(unit->arena, path, strcspn(path, ")")) : entry->place.path;
    return locate_own(unit, place);
}

struct unit_place locate_entry(const struct unit *unit, const struct ptx_lines *lines,
                               const struct log_entry *entry) {
    struct unit_place place = locate_own(unit, entry->place);
    for (size_t i = 0; !place.file && i < entry->trail.count; i++)
        place = locate_own(unit, entry->trail.items[i].from);
    if (!place.file && lines)
        place = locate_ptx(unit, lines, entry);
    if (!place.file && lines && entry->finding)
        place = locate_ptx(unit, lines,
                           &(struct log_entry){.text = "", .ptx_line = entry->finding->call_line});
    if (!place.file && entry->from_assembler)
        place = locate_symbol(unit, entry->text);
    if (!place.file && entry->severity == SEVERITY_ERROR)
        place = locate_declaration(unit, entry);
    return place;
}

/* How well `#include <name>` explains the file at `path`: it is that file, or in its library. */
static int likeness(struct arena *arena, const char *name, const char *path) {
    const char *library = arena_printf(arena, "/%.*s", (int)strcspn(name, "/."), name);
    const struct compiler_header *shim = shim_find(name);
    if (strstr(path, name))
        return 4;
    if (strstr(path, library))
        return 3;
    return shim && shim_is_light(shim) ? 1 : 2;
}

struct unit_place locate_include(const struct unit *unit, const char *path) {
    struct unit_place best = {};
    int best_likeness = 0;
    for (size_t i = 0; i < unit->file_count; i++) {
        VEC_EACH (include, &unit->files[i].includes) {
            int found = include->found ? 0 : likeness(unit->arena, include->name, path);
            if (found > best_likeness) {
                best = unit_place_at(&unit->files[i], include->offset);
                best_likeness = found;
            }
        }
    }
    return best;
}
