/* Confines the calling process for good. */
#pragma once

#include <stdint.h>

#include "core/base/vec.h"

struct sandbox {
    string_vec readable;         /* files, and folders whose files may be read and listed */
    string_vec programs;         /* files that may be run */
    const char *unlisted_folder; /* one whose files may be read by name only; or nullptr */
    const char *scratch_folder; /* where plain files may be made, written and removed; or nullptr */
};

/* Lets the process grow by `memory_mb`, and bounds its stack and the files it writes. */
bool sandbox_limit(uint32_t memory_mb);

/* Applies as much as the machine allows, and returns whether that was all of it. */
bool sandbox_enter(const struct sandbox *sandbox);

/* The parts of that, for a GPU's runner, whose sandbox has another shape. */

/* Every right of Landlock's first version. Later ones cover calls that seccomp refuses. */
#define SANDBOX_FILE_RIGHTS (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1)

/* A ruleset that denies `rights` wherever no rule allows them, or -1. Enforcing it closes it. */
int sandbox_ruleset(uint64_t rights);
bool sandbox_allow_path(int ruleset, const char *path, uint64_t rights);
bool sandbox_enforce(int ruleset);

bool sandbox_drop_capabilities();
