/* The symbol table of a cubin, which is an ELF file. */
#pragma once

#include "core/base/vec.h"
#include "server/ipc/blob.h"

struct cubin_symbol {
    const char *name;
    bool defined;     /* otherwise the driver supplies it, as it does vprintf and malloc */
    bool is_variable; /* in global or constant memory */
};

typedef VEC(struct cubin_symbol) cubin_symbol_vec;

/* The first section of this name. Its `bytes` are nullptr if there is none, or if it takes no room
 * in the file. Nothing outside `cubin` is read, whatever its headers say. */
struct slice cubin_section(struct slice cubin, const char *name);

cubin_symbol_vec cubin_symbols(struct arena *arena, struct slice cubin);
