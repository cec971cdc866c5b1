#include "server/compiler/unit.h"

#include <stdlib.h>

#include "core/base/buf.h"
#include "core/base/text.h"

static const char *clean_text(struct arena *arena, const char *text) {
    text = text_normalised(arena, text);
    size_t length = strlen(text);
    return length && text[length - 1] == '\n' ? text : arena_printf(arena, "%s\n", text);
}

/* The path of the header `name`, with each "." and ".." that can be resolved taken out. */
static const char *header_path(struct arena *arena, const char *name) {
    string_vec steps = {};
    for (char *rest = arena_printf(arena, "%s", name); rest;) {
        const char *step = strsep(&rest, "/\\");
        if (!strcmp(step, "..") && steps.count && strcmp(steps.items[steps.count - 1], "..") != 0)
            steps.count--;
        else if (*step && strcmp(step, ".") != 0)
            VEC_PUSH(arena, &steps, step);
    }
    struct buf path = {.arena = arena};
    buf_puts(&path, UNIT_HEADER_FOLDER);
    for (size_t i = 0; i < steps.count; i++)
        buf_printf(&path, "%s%s", i ? "/" : "", steps.items[i]);
    return buf_text(&path);
}

/* A name in quotes is looked for beside the file that includes it; any name, at the top. */
static const struct unit_file *resolve(const struct unit *unit, const struct unit_file *from,
                                       const char *name, bool quoted) {
    const char *own_name = text_after(from->path, UNIT_HEADER_FOLDER);
    if (quoted && own_name) {
        const char *beside = arena_printf(unit->arena, "%s/../%s", own_name, name);
        const struct unit_file *found = map_get(&unit->by_path, header_path(unit->arena, beside));
        if (found)
            return found;
    }
    return map_get(&unit->by_path, header_path(unit->arena, name));
}

static void add_include(struct unit *unit, struct unit_file *file, struct cpp_token token) {
    const char *name = arena_strndup(unit->arena, token.text + 1, token.length - 2);
    VEC_PUSH(unit->arena, &file->includes,
             (struct unit_include){.offset = (size_t)(token.text - file->text),
                                   .length = token.length,
                                   .name = name,
                                   .found = resolve(unit, file, name, token.text[0] == '"')});
}

static void find_directives(struct unit *unit, struct unit_file *file) {
    struct cpp_lexer lexer = {.at = file->text};
    struct cpp_token before = {};
    const char *last_hash = strrchr(file->text, '#');
    for (bool wanted_name = false; lexer.in_directive || (last_hash && lexer.at <= last_hash);) {
        struct cpp_token token = cpp_next(&lexer);
        if (token.kind == CPP_END)
            return;
        if (token.kind == CPP_HEADER_NAME)
            add_include(unit, file, token);
        unit->has_computed_include |= wanted_name && token.kind == CPP_NAME;
        if (before.kind == CPP_DIRECTIVE && (cpp_is(token, "line") || token.kind == CPP_LITERAL))
            VEC_PUSH(unit->arena, &file->line_directives, (size_t)(before.text - file->text));
        unit->has_line_directive |= file->line_directives.count != 0;
        wanted_name = lexer.wants_header_name;
        before = token;
    }
}

static void open_file(struct unit *unit, struct unit_file *file, const char *text) {
    struct arena *arena = unit->arena;
    file->text = clean_text(arena, text);
    file->code = arena_copy(arena, file->text, strlen(file->text) + 1);
    VEC_PUSH(arena, &file->lines, 0);
    for (const char *at = file->text; (at = strchr(at, '\n')); at++)
        VEC_PUSH(arena, &file->lines, (size_t)(at + 1 - file->text));
    void **slot = map_slot(&unit->by_path, file->path);
    if (*slot)
        unit->repeated = file;
    else
        *slot = file;
}

struct unit *unit_new(struct arena *arena, const struct compiler_job *job) {
    struct unit *unit = ARENA_NEW(arena, struct unit);
    *unit = (struct unit){.arena = arena,
                          .job = job,
                          .files = ARENA_ARRAY(arena, struct unit_file, job->headers.count + 1),
                          .file_count = job->headers.count + 1,
                          .by_path = {.arena = arena},
                          .shelf = job->shelf};
    unit->files[0].path = UNIT_SOURCE_PATH;
    open_file(unit, unit->files, job->source);
    for (size_t i = 0; i < job->headers.count; i++) {
        struct unit_file *file = &unit->files[i + 1];
        file->path = header_path(arena, job->headers.items[i].name);
        file->origin = COMPILER_ORIGIN_HEADER;
        file->index = i;
        open_file(unit, file, job->headers.items[i].text);
    }
    for (size_t i = 0; i < unit->file_count; i++)
        find_directives(unit, &unit->files[i]);
    return unit;
}

/* Passes over the rest of a directive. Returns its count of tokens. */
static size_t skip_directive(struct cpp_lexer *lexer) {
    size_t count = 0;
    for (; lexer->in_directive; count++) {
        if (cpp_next(lexer).kind == CPP_END)
            return 0;
    }
    return count - 1;
}

bool unit_stays_in_toolkit(const struct unit_include *include) {
    return !include->found && include->name[0] != '/' && !strstr(include->name, "..");
}

size_t unit_opening_length(const struct unit *unit) {
    const struct unit_file *source = unit->files;
    size_t length = 0;
    size_t includes = 0;
    struct cpp_lexer lexer = {.at = source->text};
    while (cpp_next(&lexer).kind == CPP_DIRECTIVE) {
        struct cpp_token word = cpp_next(&lexer);
        const char *rest = lexer.at;
        if (!cpp_is(word, "include define undef"))
            break;
        size_t tokens = skip_directive(&lexer);
        if (!cpp_is(word, "include"))
            continue;
        if (tokens != 1 || includes == source->includes.count)
            break;
        const struct unit_include *include = &source->includes.items[includes++];
        const char *name_at = source->text + include->offset;
        if (name_at < rest || name_at >= lexer.at || !unit_stays_in_toolkit(include))
            break;
        length = (size_t)(lexer.at - source->text);
    }
    return length;
}

const char *unit_option_macro(struct arena *arena, const char *option) {
    const char *macro = text_after(option, UNIT_DEFINE_OPTION);
    return macro ? arena_strndup(arena, macro, strcspn(macro, "=(")) : nullptr;
}

struct unit_edit unit_overwrite(const struct unit *unit, const struct unit_file *file, size_t start,
                                size_t end, const char *line) {
    struct buf text = {.arena = unit->arena};
    buf_puts(&text, line);
    for (size_t i = start; i < end; i++)
        if (file->text[i] == '\n')
            buf_putc(&text, '\n');
    return (struct unit_edit){file, start, end, buf_text(&text)};
}

static struct unit_edit cut_directive(const struct unit *unit, const struct unit_file *file,
                                      size_t start) {
    struct cpp_lexer lexer = {.at = file->text + start};
    cpp_next(&lexer);
    skip_directive(&lexer);
    return unit_overwrite(unit, file, start, (size_t)(lexer.at - file->text), "");
}

/* Equal places go by their texts, so that the order is the same everywhere. */
static int by_place(const void *left, const void *right) {
    const struct unit_edit *a = left;
    const struct unit_edit *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->end == b->end ? strcmp(a->text, b->text) : a->end < b->end ? -1 : 1;
}

const char *unit_render(const struct unit *unit, const struct unit_file *file, size_t from,
                        size_t to, const edit_vec *edits) {
    struct arena *arena = unit->arena;
    edit_vec all = {};
    VEC_EACH (edit, edits)
        if (edit->file == file)
            VEC_PUSH(arena, &all, *edit);
    VEC_EACH (include, &file->includes)
        if (include->found)
            VEC_PUSH(arena, &all,
                     (struct unit_edit){file, include->offset, include->offset + include->length,
                                        arena_printf(arena, "\"%s\"", include->found->path)});
    for (size_t i = 0; unit->has_real_lines && i < file->line_directives.count; i++)
        VEC_PUSH(arena, &all, cut_directive(unit, file, file->line_directives.items[i]));
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_place);
    struct buf out = {.arena = arena};
    VEC_EACH (edit, &all) {
        if (edit->start < from || edit->end > to)
            continue;
        buf_append(&out, file->code + from, edit->start - from);
        buf_puts(&out, edit->text);
        from = edit->end;
    }
    buf_append(&out, file->code + from, to - from);
    return buf_text(&out);
}

const struct unit *unit_with_real_lines(const struct unit *unit) {
    struct unit *copy = arena_copy(unit->arena, unit, sizeof *unit);
    copy->has_real_lines = true;
    return copy;
}

struct unit_place unit_find(const struct unit *unit, unit_matcher *matches, const void *context) {
    for (size_t i = 0; i < unit->file_count; i++) {
        const struct unit_file *file = &unit->files[i];
        struct cpp_lexer lexer = {.at = file->text};
        for (struct cpp_token token = cpp_next(&lexer); token.kind != CPP_END;) {
            struct cpp_token next = cpp_next(&lexer);
            if (matches(file, token, next, context))
                return unit_place_at(file, (size_t)(token.text - file->text));
            token = next;
        }
    }
    return (struct unit_place){};
}

struct unit_place unit_place_at(const struct unit_file *file, size_t offset) {
    size_t low = 0;
    for (size_t high = file->lines.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(file->lines.items[middle] <= offset ? &low : &high) = middle;
    }
    return (struct unit_place){file, (uint32_t)low + 1,
                               (uint32_t)(offset - file->lines.items[low]) + 1};
}

size_t unit_offset(struct unit_place place) {
    const size_t *starts = place.file->lines.items;
    size_t last_line = place.file->lines.count - 1;
    size_t line = place.line > last_line ? last_line : place.line ? place.line : 1;
    size_t offset = starts[line - 1] + (place.byte ? place.byte - 1 : 0);
    return offset < starts[line] ? offset : starts[line] - 1;
}
