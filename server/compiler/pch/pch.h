/* Precompiled headers, as the process around the compiler sees them: it keeps them on a shelf, and
 * has others make those that are missing. They change nothing but the time that a compile takes. */
#pragma once

#include "server/compiler/compiler.h"

/* How to precompile the head of a job (split.h), or to prove that a job may use such a head. It is
 * all that NVRTC gets, so it serves every job that has an equal recipe. */
struct pch_recipe {
    header_vec files; /* the source first; none if there is no such recipe */
    string_vec flags;
    const char *libraries;
    string_vec aside; /* the macros that a proof is about; empty in a head */
};

/* A job may use `shared` once `proof` has passed, or if there is no proof; and `exact` always. */
struct pch_recipes {
    struct pch_recipe proof;
    struct pch_recipe shared;
    struct pch_recipe exact;
    bool may_be_rare; /* so they are worth making only when asked for again */
};

struct pch_shelf {
    /* The absolute path of a file that the job may use, or nullptr. */
    const char *(*find)(struct pch_shelf *shelf, const struct pch_recipes *recipes, bool *is_exact);
    /* NVRTC would not take the file that was found last. */
    void (*reject)(struct pch_shelf *shelf);
};

/* Where NVRTC keeps a temporary file while it makes or uses a precompiled header. */
void pch_set_scratch(const char *folder);

/* A precompiled header is tied to the address of a heap that NVRTC maps when it first needs it.
 * Call this before forking the processes that are to share headers. */
void pch_reserve_heap(struct arena *arena, const char *scratch_folder);

enum pch_verdict {
    PCH_MADE,
    PCH_IMPOSSIBLE,
    PCH_FAILED, /* for want of memory or disk */
};

/* Writes a head to `path`, or checks a proof. The file works in any fork of the process that called
 * compiler_load(), and is a dump of this one's memory. */
enum pch_verdict pch_make(struct arena *arena, const struct compiler_toolchain *toolchain,
                          const struct pch_recipe *recipe, const char *path);
