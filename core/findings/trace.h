/* One pass over a kernel, and the functions that it calls, that gives every address as a term. */
#pragma once

#include "core/findings/findings.h"
#include "core/findings/term.h"

struct known_launch {
    uint32_t grid[3];  /* the blocks that are known to exist */
    uint32_t block[3]; /* and the threads */
    bool grid_is_known[3];
    bool block_is_known;
};

/* An operand that is an address, or that counts bytes or columns. */
struct use {
    const struct ptx_instruction *instruction;
    const struct isa_operand *spec;
    uint32_t operand;
    const struct loop *loop;
    struct term *happens;
    struct term *subject;
    const struct ptx_instruction *call; /* the kernel's own that led here, or nullptr */
    /* Of an address. */
    struct term *bytes; /* nullptr for spec->address.bytes */
    unsigned alignment;
    bool is_second_row; /* of a matrix with a stride */
    /* Of a size: one that it must not exceed, or 0. */
    int64_t most;
};

struct trace {
    struct known_launch shape;
    VEC(struct use) uses;
    VEC(struct loop *) loops; /* by id, from 1 */
    size_t instructions;      /* how many were traced */
};

/* What the kernels of a module share. */
struct tracer;
struct tracer *tracer_new(const struct ptx_module *module, const struct findings_options *options);

struct trace trace_kernel(struct tracer *tracer, const struct ptx_function *kernel);
