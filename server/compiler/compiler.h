/* One translation unit through NVRTC, for one target, in the calling process. */
#pragma once

#include "core/findings/findings.h"

struct compiler_header {
    const char *name;
    const char *text;
};

typedef VEC(struct compiler_header) header_vec;

struct compiler_job {
    const char *source;
    bool generated; /* ptxd rendered it from a kernel tree */
    bool users_cpp; /* some of it is the user's own C++: `cuda` or a prelude */
    header_vec headers;
    string_vec names;
    string_vec options;    /* as options_check() spells them */
    const char *libraries; /* the snapshot of mounted headers (libraries.h), or nullptr */
    enum target target;
    bool want_cubin; /* false stops at PTX */
    bool want_ptx;
    struct findings_launch launch; /* for the address checker, which skips generated source */
    struct pch_shelf *shelf;       /* of precompiled headers (pch/pch.h), or nullptr */
};

enum compiler_origin {
    COMPILER_ORIGIN_SOURCE,
    COMPILER_ORIGIN_HEADER, /* headers[index] */
    COMPILER_ORIGIN_NAME,   /* names[index] */
    COMPILER_ORIGIN_OPTION, /* options[index] */
};

/* A message from inside a toolkit header is placed at the job's own line that led there. */
struct compiler_message {
    enum severity severity;
    enum diag_code code;
    enum compiler_origin origin;
    size_t index;
    uint32_t line; /* as in struct place */
    uint32_t column;
    const char *text; /* valid UTF-8, with no path of the server's in it */
    const char *help; /* or nullptr */
};

struct compiler_function {
    const char *name; /* one of the job's names, or else the function's name in the source */
    const char *symbol;
    uint32_t registers;
    uint32_t shared_bytes;
    uint32_t spill_bytes;
    uint32_t stack_bytes;
};

struct compiler_result {
    bool ok;
    bool transient; /* do not cache it: it read the clock, or lacked memory or libraries */
    const void *cubin;
    size_t cubin_size;
    const char *ptx;
    VEC(struct compiler_function) functions;
    VEC(struct compiler_message) messages;
};

struct compiler_toolchain {
    const char *version;  /* of NVRTC */
    string_vec sources;   /* the files and folders that results depend on; for cache keys */
    const char *builtins; /* the library that holds the text of NVRTC's built-in header */
    string_vec readable;  /* the folders that compiles read, which a sandbox must leave open */
};

/* Loads NVRTC and compiles once, so that later compiles open nothing outside `readable`.
 * Moves the process's working directory into the toolkit, where it has to stay.
 * On failure, returns nullptr and says why in *error. */
const struct compiler_toolchain *compiler_load(struct arena *arena, const char **error);

/* The same job gives the same result in any process, unless its source asks for the time. */
struct compiler_result compiler_run(struct arena *arena, const struct compiler_job *job);

/* A job's PTX with line numbers in it, to tell where its instructions came from. */
struct compiler_trace {
    const char *ptx; /* empty if the job did not compile */
    const struct unit *unit;
    const struct ptx_lines *lines;
};

struct compiler_trace compiler_trace(struct arena *arena, const struct compiler_job *job);

/* A message with no text, at the job's line that a line of the PTX came from; or with line 0. */
struct compiler_message compiler_trace_find(const struct compiler_trace *trace, uint32_t ptx_line);
