/* A request's `kernel` or `script`, taken as far as source for the compiler. */
#pragma once

#include <jansson.h>

#include "core/base/buf.h"
#include "core/base/diag.h"
#include "core/base/source_map.h"
#include "core/findings/findings.h"
#include "core/lower/lower.h"
#include "core/run/entry.h"

enum emit {
    EMIT_PTX = 1 << 0,
    EMIT_REGIONS = 1 << 1,
    EMIT_KERNEL = 1 << 2,
    EMIT_SCRIPT = 1 << 3,
    EMIT_SASS = 1 << 4,
};

struct program_request {
    json_t *kernel;     /* the request's field, of any JSON type; or nullptr, and then */
    const char *script; /* its script */
    target_set targets;
    unsigned emit;
    string_vec options;            /* as options_check() spells them */
    struct findings_launch launch; /* what `run` adds to the kernels' own */
    bool direct;
    struct arithmetic arithmetic; /* for the direct route */
};

/* A kernel of the program, which the source defines under `symbol`. */
struct program_entry {
    const char *name;
    const char *symbol;
    size_t dynamic_shared_bytes;
    const struct kernel *kernel; /* only in the process that prepared the program */
};

struct program {
    /* CUDA C++, the same for every target, or PTX for the oldest; nullptr if there was an error. */
    const char *source;
    const struct ptx_module *plain_module; /* what `source` was printed from, if no loop is tuned */
    source_map map;
    bool has_prelude; /* the source holds C++ of the user's own */
    VEC(struct program_entry) entries;
    struct buf outputs; /* `,"launch":[..]` and what `emit` asked for, as fields of the response */
    double check_ms;
    double render_ms;
};

/* Reports every fault to `diags`. The result belongs to diags->arena.
 * Call it under arena_try(), with 8 MiB of stack. */
struct program program_prepare(const struct program_request *request, struct diags *diags);

/* Its kernels, as a run sees them. */
entry_vec program_run_entries(struct arena *arena, const struct program *program);
