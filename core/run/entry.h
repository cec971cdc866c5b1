/* What can be launched, and what it demands of a launch: a kernel of a tree, whose parameters have
 * dtypes and shapes, or an entry of a PTX module, whose parameters have little more than sizes. */
#pragma once

#include "core/ptx/module.h"
#include "core/run/launch.h"
#include "core/tree/tree.h"

struct entry_param {
    const char *label; /* for messages: "`dst`", or "argument 1" */
    struct launch_param at;
    const struct symbol *symbol; /* of a kernel's; otherwise nullptr, and then: */
    const struct isa_type *type; /* nullptr for a struct or another array of bytes */
};

struct entry {
    const char *name; /* as the user spells it */
    const char *symbol;
    const struct kernel *kernel; /* or nullptr */
    VEC(struct entry_param) params;
    uint32_t param_size;
    /* Each is 0 where the entry leaves it open. */
    uint32_t block[3];
    uint32_t cluster[3];
    uint32_t most_threads;
    uint32_t most_cluster_blocks;
    bool needs_cluster;
    uint64_t static_shared_bytes;
    uint64_t dynamic_shared_bytes;
};

typedef VEC(struct entry) entry_vec;

struct entry entry_of_kernel(const struct kernel *kernel, const char *symbol);

/* Each is named by its symbol. `static_shared_bytes` counts only a function's own variables, so a
 * caller that has the assembler's figure puts it in. */
entry_vec entries_of_module(const struct ptx_module *module);

/* Evaluates an extent of a kernel's grid or of a parameter's shape, with the scalars that are in
 * `param_bytes`. False if its value is undefined. */
bool entry_evaluate(const struct entry *entry, const void *param_bytes, const struct expr *extent,
                    wide *value);
