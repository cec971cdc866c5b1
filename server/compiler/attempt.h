/* One call of NVRTC. Most jobs take one; a failure may take more, to mend or to explain it. */
#pragma once

#include "server/compiler/compiler.h"
#include "server/compiler/log.h"

struct call {
    header_vec files; /* the source first */
    bool needs_shims;
    string_vec flags;
    string_vec names;
    bool assembles; /* as the flags say */
};

struct attempt {
    bool ok;
    bool out_of_memory;
    bool made_pch;
    const char *status; /* NVRTC's name for how it ended */
    const char *log;
    log_entries entries;
    const char *ptx; /* also when only the assembler failed; empty if there is none */
    const void *cubin;
    size_t cubin_size;
    string_vec symbols; /* on success, for each of the call's names */
};

struct attempt attempt_call(struct arena *arena, struct call call);

/* Whether it may have failed for want of memory or disk, or of NVRTC's temporary file. */
bool attempt_lacked_resources(const struct attempt *attempt);

/* ptxas tells only its process's stderr that an allocation failed, and logs just that it aborted.
 * If that is the only error, says so in its place and returns true. */
bool attempt_explain_silent_abort(log_entries *entries);
