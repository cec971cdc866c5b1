/* Readies NVRTC for precompiled headers, and carries out a recipe in one call of it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "server/compiler/attempt.h"
#include "server/compiler/pch/heap.h"
#include "server/compiler/pch/proof.h"
#include "server/compiler/toolkit.h"
#include "server/compiler/unit.h"

/* Address space only. All of CUB and cooperative groups take a quarter of it. */
enum { PCH_HEAP_BYTES = 1 << 30 };

/* Stops the compile once the file is written. What NVRTC would do and say at the end of the source,
 * it does in each compile that uses the file. */
#define THE_END "__ptxd_end_of_head"

void pch_set_scratch(const char *folder) {
    /* Changed in place, since NVRTC keeps the pointer that getenv() first gave it. */
    static char variable[sizeof "TMPDIR=" + PATH_MAX];
    (void)snprintf(variable, sizeof variable, "TMPDIR=%s", folder);
    putenv(variable);
}

void pch_reserve_heap(struct arena *arena, const char *scratch_folder) {
    pch_set_scratch(scratch_folder);
    heap_expect(PCH_HEAP_BYTES);
    nvrtc.SetPCHHeapSize(PCH_HEAP_BYTES);
    struct call call = {};
    VEC_PUSH(arena, &call.files, (struct compiler_header){UNIT_SOURCE_PATH, ""});
    VEC_PUSH(arena, &call.flags, "--no-cache");
    VEC_PUSH(arena, &call.flags, "--use-pch=/dev/null/absent.pch");
    attempt_call(arena, call);
    heap_take_over();
}

static bool is_in_library(struct log_place place) {
    return place.path && !text_after(place.path, UNIT_FOLDER);
}

/* A message about the head would be lost to every compile that skipped it. As in nvcc, though, no
 * user sees a warning that is a library's alone. */
static bool is_silent(const struct attempt *attempt) {
    bool ended = false;
    VEC_EACH (entry, &attempt->entries) {
        bool unseen = entry->severity == SEVERITY_WARNING && is_in_library(entry->place);
        VEC_EACH (step, &entry->trail)
            unseen &= is_in_library(step->from);
        ended = strstr(entry->text, THE_END) != nullptr;
        if (!unseen && !ended)
            return false;
    }
    return ended && !strstr(attempt->log, PROOF_POISON);
}

enum pch_verdict pch_make(struct arena *arena, const struct compiler_toolchain *toolchain,
                          const struct pch_recipe *recipe, const char *path) {
    bool is_proof = recipe->aside.count > 0;
    if (!recipe->files.count || (is_proof && proof_toolkit_names(arena, toolchain, recipe)))
        return PCH_IMPOSSIBLE;
    struct call call = {.needs_shims = true};
    const struct compiler_header *source = recipe->files.items;
    const char *ended = arena_printf(arena, "%s#error " THE_END "\n", source->text);
    VEC_EACH (file, &recipe->files)
        VEC_PUSH(arena, &call.files,
                 (struct compiler_header){file->name, file == source ? ended : file->text});
    VEC_EACH (flag, &recipe->flags)
        VEC_PUSH(arena, &call.flags, *flag);
    if (!is_proof)
        VEC_PUSH(arena, &call.flags, arena_printf(arena, "--create-pch=%s", path));
    struct attempt attempt = attempt_call(arena, call);
    if (attempt_lacked_resources(&attempt))
        return PCH_FAILED;
    return is_silent(&attempt) && (is_proof || attempt.made_pch) ? PCH_MADE : PCH_IMPOSSIBLE;
}
