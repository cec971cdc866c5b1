/* The input is C++ and its headers, a.h, b.h and so on. Taking out host code may only blank text:
 * every other byte keeps its line and column. A compile starts with the head that is split off. */
#include "core/base/text.h"
#include "server/compiler/host_code.h"
#include "server/compiler/pch/outline.h"
#include "server/compiler/pch/split.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

enum { MOST_HEADERS = 8, MOST_ERRORS = 100 /* where NVRTC stops */ };

static void require_only_blanked(const struct unit *unit) {
    for (const struct unit_file *file = unit->files; file < unit->files + unit->file_count;
         file++) {
        REQUIRE(strlen(file->code) == strlen(file->text));
        for (size_t i = 0; file->text[i]; i++)
            REQUIRE(file->code[i] == file->text[i] ||
                    (file->text[i] != '\n' && strchr(" ;", file->code[i])));
    }
}

static void check_tokens(const char *text) {
    struct cpp_lexer lexer = {.at = text};
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END; text = lexer.at)
        REQUIRE(token.text >= text && lexer.at > text && token.text + token.length <= lexer.at);
    REQUIRE(!*lexer.at);
}

/* In place of NVRTC, a name's length decides what is said of it. */
static log_entries probe(const struct unit *unit) {
    static const char *const verdicts[] = {
        nullptr, nullptr, "A namespace scope variable without memory space annotations",
        "identifier is undefined", "host functions are not allowed in JIT mode"};
    log_entries entries = {};
    for (const struct unit_file *file = unit->files; file < unit->files + unit->file_count;
         file++) {
        struct cpp_lexer lexer = {.at = file->text};
        for (struct cpp_token token; (token = cpp_next_code(&lexer)).kind != CPP_END;) {
            const char *verdict = verdicts[token.length % COUNT_OF(verdicts)];
            struct unit_place place = unit_place_at(file, (size_t)(token.text - file->text));
            if (token.kind == CPP_NAME && verdict && entries.count < MOST_ERRORS)
                VEC_PUSH(unit->arena, &entries,
                         (struct log_entry){.severity = SEVERITY_ERROR,
                                            .text = verdict,
                                            .place = {file->path, place.line, place.byte}});
        }
    }
    return entries;
}

static void run(struct arena *arena, struct slice input) {
    string_vec parts = fuzz_parts(arena, input);
    struct compiler_job job = {.source = parts.items[0], .users_cpp = true};
    for (size_t i = 1; i < parts.count && i <= MOST_HEADERS; i++)
        VEC_PUSH(arena, &job.headers,
                 (struct compiler_header){arena_printf(arena, "%c.h", (int)('a' + i - 1)),
                                          parts.items[i]});
    VEC_PUSH(arena, &job.options, "--define-macro=N=4");

    struct unit *unit = unit_new(arena, &job);
    check_tokens(unit->files->text);
    struct survey survey = survey_unit(unit);
    struct recipe recipe = recipe_choose(unit, &survey);
    log_entries entries = probe(unit);
    if (host_code_suspected(unit, &entries) && host_code_remove(unit, &entries))
        host_code_template_launch(unit);
    const struct unit *renumbered = unit_with_real_lines(unit);
    require_only_blanked(renumbered);
    struct outline outline = outline_unit(renumbered, &recipe);
    recipe.has_preface = outline.has_preface;
    recipe.preface_length = outline.length;
    splitter *const kinds[] = {split_toolkit_head, split_literal_head};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct split split = kinds[i](renumbered, &recipe, input.size % 2);
        REQUIRE(!split.head.files.count ||
                text_after(split.call.files.items->text, split.head.files.items->text));
    }
}

const struct fuzz_target source_target = {"source", FORM_TEXT, run};
