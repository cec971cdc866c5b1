/* Follows #include into the request's own headers, and #ifndef on macros that the request itself
 * defines or leaves undefined, which covers include guards and default values. It stops at the
 * first thing that it can't be sure of, and at any code: moving a toolkit header above a
 * declaration could change what either means. Stopping only costs speed. */
#include "server/compiler/pch/preamble.h"

#include "core/base/buf.h"
#include "core/base/cpp_lexer.h"
#include "core/base/text.h"

/* Far more than real preambles have. They bound the stack, and the size of a recipe. */
enum { MOST_STEPS = 1024, MOST_HEADER_VISITS = 64, LONGEST_DIRECTIVE = 4096 };

static const char *const DOUBTFUL[] = {"\?\?/",    "\?\?=",  "\?\?'",  "\\ ",    "\\\t", "\\\\\n",
                                       "\\\n\\\n", "*\\\n/", "/\\\n*", "/\\\n/", "%:"};

struct scanner {
    const struct unit *unit;
    const struct map *predefined;
    struct map defined;
    struct map once; /* headers that have said `#pragma once` */
    size_t visits;
    step_vec steps;
};

struct cursor {
    const struct unit_file *file;
    struct cpp_lexer lexer;
    size_t open_conditionals;
};

/* directive: "#" keyword operand ... newline */
struct directive {
    struct cpp_token keyword;
    struct cpp_token operand;
    size_t operands;
    struct step step; /* all but its kind and name */
};

static bool scan_file(struct scanner *scanner, const struct unit_file *file);

bool preamble_is_doubtful(const char *from, const char *to) {
    for (size_t i = 0; i < COUNT_OF(DOUBTFUL); i++)
        if (memmem(from, (size_t)(to - from), DOUBTFUL[i], strlen(DOUBTFUL[i])))
            return true;
    return false;
}

/* False at code, at the end of the file, or in doubt. */
static bool read_directive(struct arena *arena, struct cursor *cursor,
                           struct directive *directive) {
    const char *from = cursor->lexer.at;
    struct cpp_token token = cpp_next(&cursor->lexer);
    if (token.kind != CPP_DIRECTIVE)
        return false;
    const char *text = cursor->file->text;
    *directive =
        (struct directive){.step = {.file = cursor->file,
                                    .start = (size_t)(token.text - text),
                                    .nested = cursor->open_conditionals ||
                                              cursor->file->origin == COMPILER_ORIGIN_HEADER}};
    struct buf line = {.arena = arena};
    buf_putc(&line, '#');
    for (size_t count = 0;; count++) {
        const char *end = token.text + token.length;
        token = cpp_next(&cursor->lexer);
        if (token.kind == CPP_DIRECTIVE_END || token.kind == CPP_END)
            break;
        /* A splice alone would join two tokens into one. */
        if (text_after(end, "\\\n") && token.text == end + 2)
            return false;
        buf_printf(&line, "%s%.*s", token.text == end ? "" : " ", (int)token.length, token.text);
        if (count < 2)
            *(count ? &directive->operand : &directive->keyword) = token;
        directive->operands = count;
    }
    directive->step.directive = buf_text(&line);
    directive->step.end = (size_t)(token.text - text);
    return token.kind != CPP_END && directive->keyword.kind == CPP_NAME &&
           line.length <= LONGEST_DIRECTIVE && !preamble_is_doubtful(from, cursor->lexer.at);
}

static bool add_step(struct scanner *scanner, const struct directive *directive,
                     enum step_kind kind, const char *name) {
    struct step step = directive->step;
    step.kind = kind;
    step.name = name;
    VEC_PUSH(scanner->unit->arena, &scanner->steps, step);
    return scanner->steps.count < MOST_STEPS;
}

static bool is_defined(const struct scanner *scanner, const char *name) {
    return map_get(scanner->predefined, name) || map_get(&scanner->defined, name);
}

static const struct unit_include *include_at(const struct unit_file *file, struct cpp_token name) {
    VEC_EACH (include, &file->includes)
        if (file->text + include->offset == name.text)
            return include;
    return nullptr;
}

static bool follow_include(struct scanner *scanner, const struct directive *directive) {
    const struct unit_include *include = include_at(directive->step.file, directive->operand);
    if (!include || directive->operands != 1)
        return false;
    if (include->found)
        return ++scanner->visits <= MOST_HEADER_VISITS &&
               (map_get(&scanner->once, include->found->path) ||
                scan_file(scanner, include->found));
    return unit_stays_in_toolkit(include) && !strchr(include->name, '>') &&
           add_step(scanner, directive, STEP_INCLUDE, include->name);
}

/* Passes over a group that holds only directives, up to its #endif. */
static bool skip_group(struct arena *arena, struct cursor *cursor) {
    struct directive directive;
    for (size_t depth = 1; depth;) {
        if (!read_directive(arena, cursor, &directive) ||
            (depth == 1 && cpp_is(directive.keyword, "else elif elifdef elifndef")))
            return false;
        depth += cpp_is(directive.keyword, "if ifdef ifndef");
        depth -= cpp_is(directive.keyword, "endif");
    }
    return true;
}

static bool follow(struct scanner *scanner, struct cursor *cursor,
                   const struct directive *directive) {
    struct arena *arena = scanner->unit->arena;
    if (cpp_is(directive->keyword, "include"))
        return follow_include(scanner, directive);
    if (cpp_is(directive->keyword, "endif"))
        return cursor->open_conditionals-- > 0;
    if (directive->operand.kind != CPP_NAME)
        return false;
    const char *name = arena_strndup(arena, directive->operand.text, directive->operand.length);
    if (cpp_is(directive->keyword, "define"))
        return !is_defined(scanner, name) && map_add(&scanner->defined, name) &&
               add_step(scanner, directive, STEP_DEFINE, name);
    if (directive->operands != 1)
        return false;
    if (cpp_is(directive->keyword, "pragma") && cpp_is(directive->operand, "once")) {
        map_add(&scanner->once, cursor->file->path);
        return true;
    }
    if (!cpp_is(directive->keyword, "ifndef"))
        return false;
    if (is_defined(scanner, name))
        return add_step(scanner, directive, STEP_DEFINED, name) && skip_group(arena, cursor);
    cursor->open_conditionals++;
    return add_step(scanner, directive, STEP_UNDEFINED, name);
}

/* Returns whether the whole file was followed. */
static bool scan_file(struct scanner *scanner, const struct unit_file *file) {
    struct cursor cursor = {file, .lexer.at = file->text};
    for (struct directive directive;;) {
        struct cpp_lexer ahead = cursor.lexer;
        if (cpp_next(&ahead).kind == CPP_END)
            return !cursor.open_conditionals && !preamble_is_doubtful(cursor.lexer.at, ahead.at);
        if (!read_directive(scanner->unit->arena, &cursor, &directive) ||
            !follow(scanner, &cursor, &directive))
            return false;
    }
}

step_vec preamble_scan(const struct unit *unit, const struct map *predefined) {
    struct scanner scanner = {unit, predefined, .defined.arena = unit->arena,
                              .once.arena = unit->arena};
    scan_file(&scanner, unit->files);
    return scanner.steps;
}
