/* A job's source and headers as the files of a translation unit.
 *
 * NVRTC matches the name in an #include against its in-memory headers as a plain string, whoever
 * includes it. So "../a.h" would miss, and a request's "reduce.h" would replace the toolkit's. The
 * request's files therefore get absolute paths, and its includes are rewritten to them. */
#pragma once

#include "core/base/cpp_lexer.h"
#include "server/compiler/shims.h"

#define UNIT_SOURCE_PATH "/request/source.cu"
#define UNIT_HEADER_FOLDER "/request/headers/"

struct unit_include {
    size_t offset; /* of the header's name, with its delimiters */
    size_t length;
    const char *name;
    const struct unit_file *found; /* NULL if it is not the request's */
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
    string_vec options; /* for NVRTC: the job's, until a precompiled header changes them */
    const char *prefix; /* goes before the source's first line */
    const struct unit_file *repeated; /* a header with the path of an earlier one */
    bool has_line_directive;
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

/* The files as NVRTC gets them, the source first. `inserted` goes after the source's opening, and
 * does not count as lines. */
header_vec unit_render(const struct unit *unit, const char *inserted);

/* Overwrites all but the newlines with spaces. */
void unit_blank(char *code, size_t length);

/* The same unit with every #line blanked, so that NVRTC counts the real lines. */
const struct unit *unit_with_real_lines(const struct unit *unit);

/* The first token that matches; with no file if there is none. */
typedef bool unit_matcher(const struct unit_file *file, struct cpp_token token,
                          struct cpp_token next, const void *context);
struct unit_place unit_find(const struct unit *unit, unit_matcher *matches, const void *context);

struct unit_place unit_place_at(const struct unit_file *file, size_t offset);

/* Where the place is in its file's text; the nearest such offset if it lies outside. */
size_t unit_offset(struct unit_place place);
