/* nvcc's three ways to name GPUs, as a request's targets. */
#pragma once

#include "core/base/vec.h"

struct target_flags {
    string_vec arch;
    string_vec code;
    string_vec gencode;
};

/* Each target once. Exits if a -gencode is malformed; unknown names are left to the daemon. */
string_vec targets_from_flags(struct arena *arena, const struct target_flags *flags);

/* What the `.target` directive of `ptx` names, or nullptr. */
const char *target_of_ptx(struct arena *arena, const char *ptx);
