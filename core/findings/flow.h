/* A function's basic blocks, nested in their loops. */
#pragma once

#include "core/ptx/module.h"

typedef VEC(struct flow_block *) flow_block_vec;

struct flow_block {
    uint32_t index;
    uint32_t first; /* its instructions, up to but not including `end` */
    uint32_t end;
    flow_block_vec targets;  /* of the branch that ends it */
    struct flow_block *next; /* where it may fall through to, or nullptr */
    struct flow_block
        *header; /* of the innermost loop around it, not counting its own; or nullptr */
    bool is_header;
    /* Of a header: the rest of its loop, each after all that lead to it. An inner loop is there as
     * its header alone. */
    flow_block_vec members;
};

struct flow {
    size_t block_count;
    flow_block_vec members; /* as above, for the whole function; the entry is the first */
};

/* With no members if a loop has two ways in, loops nest too deep, or a label is missing. */
struct flow flow_of_function(struct arena *arena, const struct ptx_function *function);
