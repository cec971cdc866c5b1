/* Names for the printer. Each thing keeps its own unless that is taken, and then gains a number. */
#pragma once

#include "core/base/buf.h"
#include "core/ptx/module.h"

/* A temporary is %r7 or the like, by its type, and each such family is declared in one line. */
struct family {
    const struct isa_type *type;
    const char *stem; /* "%r" */
    uint32_t count;
    VEC(const char *) named; /* the registers of this type that are no temporaries */
};

struct spellings {
    const struct ptx_module *module;
    struct map module_names;
    const char **variables; /* by id */
    struct buf scratch;
    /* Of the latest function: */
    struct map function_names;
    const char **registers;
    const char **labels;
    VEC(struct family) families;
};

struct spellings spell_module(const struct ptx_module *module);
void spell_function(struct spellings *spellings, const struct ptx_function *function);
