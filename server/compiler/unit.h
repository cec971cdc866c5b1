/* A job's source and headers as the files of a translation unit.
 *
 * NVRTC matches the name in an #include against its in-memory headers as a plain string, whoever
 * includes it. So "../a.h" would miss, and a request's "reduce.h" would replace the toolkit's. The
 * request's files therefore get absolute paths, and its includes are rewritten to them. */
#pragma once

#include "core/base/cpp_lexer.h"
#include "server/compiler/shims.h"

#define UNIT_FOLDER "/request/"
#define UNIT_SOURCE_PATH UNIT_FOLDER "source.cu"
#define UNIT_HEADER_FOLDER UNIT_FOLDER "headers/"

#define UNIT_DEFINE_OPTION "--define-macro="

struct unit_include {
    size_t offset; /* of the header's name, with its delimiters */
    size_t length;
    const char *name;
    const struct unit_file *found; /* nullptr if it is not the request's */
};

struct unit_file {
    const char *path;
    enum compiler_origin origin;
    size_t index;
    const char *text;  /* with no BOM, and every line ending in "\n" */
    char *code;        /* a copy for NVRTC, in which parts may be overwritten with blanks */
    VEC(size_t) lines; /* where each starts, and then where the text ends */
    VEC(struct unit_include) includes;
    VEC(size_t) line_directives; /* where each #line starts */
};

struct unit {
    struct arena *arena;
    const struct compiler_job *job;
    struct unit_file *files; /* the source, then each header */
    size_t file_count;
    struct map by_path;
    struct pch_shelf *shelf;          /* the job's, unless it must not be used */
    const struct unit_file *repeated; /* a header with the path of an earlier one */
    bool has_line_directive;
    bool has_real_lines;       /* #line is not rendered */
    bool has_computed_include; /* #include MACRO */
};

/* A place in the unit. Lines and bytes count from 1, and 0 is unknown. */
struct unit_place {
    const struct unit_file *file;
    uint32_t line;
    uint32_t byte;
};

struct unit *unit_new(struct arena *arena, const struct compiler_job *job);

/* Whether it can only lead to a toolkit header or a shim. */
bool unit_stays_in_toolkit(const struct unit_include *include);

/* Of the source's opening run of toolkit includes and macros, up to the last include. */
size_t unit_opening_length(const struct unit *unit);

/* The macro that one of a job's options defines, or nullptr. */
const char *unit_option_macro(struct arena *arena, const char *option);

/* Text that takes the place of a part of a file. */
struct unit_edit {
    const struct unit_file *file;
    size_t start;
    size_t end;
    const char *text;
};

typedef VEC(struct unit_edit) edit_vec;

/* An edit to `line` and the part's newlines, so that later lines keep their numbers. */
struct unit_edit unit_overwrite(const struct unit *unit, const struct unit_file *file, size_t start,
                                size_t end, const char *line);

/* A part of the file as NVRTC gets it. Edits that lie outside it are passed over. */
const char *unit_render(const struct unit *unit, const struct unit_file *file, size_t from,
                        size_t to, const edit_vec *edits);

/* The same unit with every #line left out, so that NVRTC counts the real lines. */
const struct unit *unit_with_real_lines(const struct unit *unit);

/* The first token that matches; with no file if there is none. */
typedef bool unit_matcher(const struct unit_file *file, struct cpp_token token,
                          struct cpp_token next, const void *context);
struct unit_place unit_find(const struct unit *unit, unit_matcher *matches, const void *context);

struct unit_place unit_place_at(const struct unit_file *file, size_t offset);

/* Where the place is in its file's text; the nearest such offset if it lies outside. */
size_t unit_offset(struct unit_place place);
