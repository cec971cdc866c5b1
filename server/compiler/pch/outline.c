#include "server/compiler/pch/outline.h"

#include "core/base/text.h"
#include "server/compiler/pch/preamble.h"
#include "server/compiler/pch/split.h"

/* With its headers. A recipe passes through the front, which hashes it. */
enum { MOST_PREFACE_BYTES = 2 << 20 };

struct reader {
    const struct unit *unit;
    struct cpp_lexer lexer;
    struct map included; /* by name: the toolkit's headers that cost nothing more */
    bool *is_reached;    /* for each file */
    size_t header_bytes;
    size_t includes; /* how many of the source's are behind */
    int conditionals;
    int brackets;
    bool has_costly; /* since the preface last grew */
    struct outline so_far;
};

static void visit(struct reader *reader, const struct unit_include *include) {
    const struct unit_file *header = include->found;
    if (!header) {
        const struct compiler_header *shim = shim_find(include->name);
        reader->has_costly |=
            !(shim && shim_is_light(shim)) && map_add(&reader->included, include->name);
    } else if (!reader->is_reached[header - reader->unit->files]) {
        reader->is_reached[header - reader->unit->files] = true;
        reader->header_bytes += strlen(header->code);
        VEC_PUSH(reader->unit->arena, &reader->so_far.headers, header);
    }
}

static void follow(struct reader *reader, const struct unit_include *include) {
    size_t next = reader->so_far.headers.count;
    visit(reader, include);
    for (; next < reader->so_far.headers.count; next++)
        VEC_EACH (nested, &reader->so_far.headers.items[next]->includes)
            visit(reader, nested);
}

static void read_directive(struct reader *reader, struct cpp_token hash) {
    struct arena *arena = reader->unit->arena;
    const struct unit_file *source = reader->unit->files;
    struct cpp_lexer *lexer = &reader->lexer;
    struct cpp_token keyword = cpp_next(lexer);
    struct cpp_token operand = lexer->in_directive ? cpp_next(lexer) : keyword;
    while (lexer->in_directive && cpp_next(lexer).kind != CPP_END)
        continue;
    reader->so_far.length = (size_t)(lexer->at - source->code);
    reader->conditionals += cpp_is(keyword, "if ifdef ifndef") - cpp_is(keyword, "endif");
    if (cpp_is(keyword, "define") && operand.kind == CPP_NAME && !reader->conditionals)
        VEC_PUSH(arena, &reader->so_far.defines,
                 (struct macro){arena_strndup(arena, operand.text, operand.length), hash.text,
                                .end = lexer->at - 1});
    while (reader->includes < source->includes.count &&
           source->includes.items[reader->includes].offset < reader->so_far.length)
        follow(reader, &source->includes.items[reader->includes++]);
}

/* A preface ends after a directive that is outside all conditionals and brackets. Should that be in
 * the middle of a declaration after all, NVRTC compiles it all the same, and makes no file of it.
 */
struct outline outline_unit(const struct unit *unit, const struct recipe *recipe) {
    const struct unit_file *source = unit->files;
    if (!unit->job->users_cpp || unit->has_computed_include || source->line_directives.count)
        return (struct outline){};
    struct reader reader = {unit,
                            {.at = source->code},
                            split_toolkit_headers(unit, recipe),
                            .is_reached = ARENA_ARRAY(unit->arena, bool, unit->file_count)};
    size_t opening = unit_opening_length(unit);
    struct outline outline = {.has_preface = recipe->implicit.is_heavy};
    while (reader.includes < source->includes.count || reader.has_costly) {
        struct cpp_token token = cpp_next(&reader.lexer);
        if (token.kind == CPP_PUNCTUATOR)
            reader.brackets += cpp_is(token, "( {") - cpp_is(token, ") }");
        if (token.kind == CPP_DIRECTIVE)
            read_directive(&reader, token);
        size_t length = (size_t)(reader.lexer.at - source->code);
        if (token.kind == CPP_END || length + reader.header_bytes > MOST_PREFACE_BYTES)
            break;
        if (token.kind == CPP_DIRECTIVE && !reader.conditionals && !reader.brackets &&
            (reader.has_costly || length <= opening)) {
            reader.so_far.has_preface = outline.has_preface || reader.has_costly;
            outline = reader.so_far;
            reader.has_costly = false;
        }
    }
    outline.has_preface &= outline.length >= opening &&
                           !preamble_is_doubtful(source->code, source->code + outline.length);
    return outline;
}
