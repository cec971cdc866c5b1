/* Whatever an ELF file's headers say, its sections and its symbols' names lie inside it. */
#include "server/gpu/cubin.h"

#include <string.h>

#include "tests/fuzz/require.h"
#include "tests/fuzz/target.h"

static bool is_inside(struct slice part, struct slice whole) {
    uintptr_t offset = (uintptr_t)part.bytes - (uintptr_t)whole.bytes;
    return offset <= whole.size && part.size <= whole.size - offset;
}

static void run(struct arena *arena, struct slice cubin) {
    struct slice section = cubin_section(cubin, ".nv.info");
    REQUIRE(section.bytes ? is_inside(section, cubin) : !section.size);
    cubin_symbol_vec symbols = cubin_symbols(arena, cubin);
    VEC_EACH (symbol, &symbols)
        REQUIRE(!*symbol->name ||
                is_inside((struct slice){symbol->name, strlen(symbol->name) + 1}, cubin));
}

const struct fuzz_target cubin_target = {"cubin", FORM_BYTES, run};
