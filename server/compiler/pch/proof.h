/* Half of the proof that a head never looks at the macros that were set aside from it. */
#pragma once

#include "server/compiler/pch/pch.h"

/* A macro without parameters, which the other half calls with two wherever a name is expanded. */
#define PROOF_POISON "__ptxd_poison"

/* Whether any header that a head could include tests, defines or undefines one of them. */
bool proof_toolkit_names(struct arena *arena, const struct compiler_toolchain *toolchain,
                         const struct pch_recipe *proof);
