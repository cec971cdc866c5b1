/* A module as the simulator runs it: a flat list of operations, each with the function that carries
 * it out for a warp.
 *
 * Every operand is a row of 32 lanes of 64 bits, constants too. Only the bits of a register's own
 * width count, so an operation that would see the others has to cut them off. */
#pragma once

#include "core/sim/form.h"
#include "core/sim/sim.h"

enum bank { BANK_CONSTANT, BANK_FRAME, BANK_WARP, BANK_COUNT };

/* The first rows of a function's frame. Its registers follow. */
enum { FRAME_LOCALS, FRAME_CALL, FRAME_CALLER, FRAME_DEPTH, FRAME_HEADER_ROWS };

/* The first of a warp's own rows. The special registers follow. */
enum { WARP_SINK, WARP_CARRY, WARP_FIXED_ROWS };

/* One scalar of an operand. A zeroed one is the constant 0. */
struct slot {
    uint32_t row;
    uint8_t bank;
    bool is_narrow; /* an address in a 32-bit register */
    int64_t offset; /* of an address */
};

/* An argument or a result: a register, a constant, or bytes in the frame. */
struct parcel {
    struct slot slot;
    bool in_memory; /* at slot.offset */
    uint32_t bytes;
};

typedef VEC(struct parcel) parcel_vec;

/* Bytes of a frame. */
struct local {
    const struct ptx_variable *variable;
    uint64_t offset;
};

struct routine {
    const struct ptx_function *function;
    uint32_t first; /* of its operations */
    uint32_t rows;
    uint64_t local_bytes;
    uint64_t local_align;
    VEC(struct local) locals; /* in the order of their offsets */
    parcel_vec params;
    parcel_vec results;
};

struct call {
    parcel_vec arguments;
    parcel_vec results;
};

/* An operation has at least this many slots, the spare ones being 0. */
enum { LEAST_SLOTS = 6 };

struct operation {
    handler *run;
    const struct form *form;
    const struct slot *slots; /* the operands, with vectors spread out */
    uint32_t slot_count;
    uint32_t first_count; /* how many of them the first operand has */
    enum ptx_guard guard;
    uint32_t predicate;  /* a row of the frame */
    uint32_t rank;       /* of lanes that have parted, those at the lower rank go first */
    bool is_strong;      /* atomic, volatile or the like: two such accesses do not race */
    bool is_speculative; /* a load that the compiler moved out of its condition */
    const struct routine *routine;
    const struct ptx_instruction *instruction; /* nullptr for the return at a function's end */
    uint32_t *targets;                         /* of a branch, as indices of operations */
    uint32_t target_count;
    const struct call *call;
    const char *unsupported; /* what the simulator does not have, or nullptr */
};

/* As special.c numbers them. */
struct special {
    unsigned kind;
    unsigned axis;
};

struct constant {
    row lanes;
};

struct code {
    VEC(struct operation) ops;
    VEC(struct constant) constants;
    VEC(struct special) specials; /* those that it reads, in the order of their rows */
    struct routine *
        *routines; /* by a function's id; nullptr for those that the entry cannot reach */
    const struct routine *entry;
};

/* Decodes the entry and what it can reach, and has memory.c lay out the variables that they use. */
void code_decode(struct machine *machine, const struct ptx_function *entry);

/* Sets the rank of each of a routine's operations, which are the last of the code. */
void code_rank(struct arena *arena, struct code *code, const struct routine *routine);

/* Finds the loads among a routine's operations that are not to be taken for races. */
void code_mark_idioms(struct operation *first, struct operation *end);
