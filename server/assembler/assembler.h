/* One module of PTX through ptxas, for one target, in the calling process. */
#pragma once

#include "server/assembler/backend.h"
#include "server/compiler/compiler.h"

/* On failure, says why in *error. */
bool assembler_load(struct arena *arena, const struct backend *backend, const char **error);

/* Loads the better of the backends that are installed; or returns nullptr and says why in *error.
 */
const struct backend *assembler_load_best(struct arena *arena, const char **error);

/* Takes a job whose source is PTX and whose options are ptxas's flags. */
struct compiler_result assembler_run(struct arena *arena, const struct backend *backend,
                                     const struct compiler_job *job);

/* Generated PTX with another name after its `.target`. */
const char *assembler_retarget(struct arena *arena, const char *ptx, enum target target);
