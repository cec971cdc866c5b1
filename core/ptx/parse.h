/* From PTX text to a module, in one pass. This judges nothing: that is the assembler's job. */
#pragma once

#include "core/ptx/module.h"

/* Never nullptr, but see module.unread. Places are lines and columns at `path`. */
struct ptx_module *ptx_parse(struct arena *arena, const char *text, const struct path *path);
