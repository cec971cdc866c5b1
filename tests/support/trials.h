/* Instructions that are made from the table, with modifiers and operands at random. */
#pragma once

#include "core/isa/match.h"

struct trial {
    const struct isa_entry *entry;
    struct isa_match match;
    const char *opcode;
    const struct isa_signature *signature;
    const struct isa_special *special; /* the source operand, or nullptr */
    bool with_offset;
    bool with_guard;
    enum target target;      /* what the kernel is compiled for */
    uint64_t seed;           /* picks the kernel's dtypes, constants and selectors */
    struct verdict *verdict; /* for the user of the trial to define */
};

typedef VEC(struct trial) trial_vec;

/* A sample has a trial for each form; otherwise there are four for each modifier of each. */
trial_vec make_trials(struct arena *arena, uint64_t seed, bool sample);

/* One of the constants that the operand allows. */
int64_t pick_constant(const struct isa_operand *operand, uint64_t *state);

/* A trial as PTX. The i-th of `registers` is in the register rBITS_i. */
struct trial_line {
    const char *text;
    VEC(const struct isa_operand *) registers;
};

struct trial_line trial_line(struct arena *arena, const struct trial *trial);

/* A module up to the declarations of those registers, which end its fourth line. `head` follows
 * the name of its kernel, `k`. */
const char *trial_module_start(struct arena *arena, enum target target, const char *head);
