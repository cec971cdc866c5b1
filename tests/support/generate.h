/* Random kernels, as scripts. A seed always gives the same one, and every name in it is unique. */
#pragma once

#include <stdint.h>

#include "core/base/arena.h"

enum flavour {
    /* Loop nests, scopes and views with affine indices and conditions, and constant bounds. */
    FLAVOUR_AFFINE,
    /* The same with a parameter, variables, indirect and other indices, jumps and instructions. */
    FLAVOUR_ACCESSES,
    /* Arithmetic on every dtype, whose threads do not race: each writes only its own rows. */
    FLAVOUR_VALUES,
};

/* Its first parameter is `n: int32`, for a value from 1 to 5; the rest are buffers of constant
 * shape. The kernel may do what is undefined, which evaluate() detects. */
const char *generate_kernel(struct arena *arena, enum flavour flavour, uint64_t seed);

/* The next number of a SplitMix64 sequence. */
uint64_t generate_next(uint64_t *state);

/* One below `limit`, or 0 if that is 0. */
size_t random_below(uint64_t *state, size_t limit);

/* How many seeds a property test tries: `usual`, or what PTXD_SEEDS says. */
uint64_t generate_seed_count(uint64_t usual);

/* Shows the whole kernel, and fails the test. */
void fail_generated(uint64_t seed, const char *script, const char *why);
