/* The instruction table as JSON. Call these under json_arena_try(). */
#pragma once

#include <jansson.h>

#include "core/base/diag.h"

/* GET /instructions: every instruction's name, targets and syntax, and the special registers. */
json_t *instructions_list(struct arena *arena);

/* GET /instructions/NAME: the modifiers, rules and operands of each form of that instruction, and
 * of those whose names go on from it (`mbarrier`). If there is none, reports `unknown-instruction`
 * and returns nullptr. `name` may be any text. */
json_t *instructions_describe(const char *name, struct diags *diags);
