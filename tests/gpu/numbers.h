/* Operands for single instructions: how to draw them, and when two results are the same. */
#pragma once

#include "core/isa/isa.h"

enum number_range {
    NUMBERS_ANY,      /* with many corners: ties, subnormals, overflows, NaNs */
    NUMBERS_MODERATE, /* floats from 1/4 to 4, where every approximation is good */
    NUMBERS_WHOLE,    /* floats -2, -1, 1 and 2, whose sums of products are exact in any order */
};

/* The contents of a register, in the low bits. */
uint64_t number_draw(struct isa_type type, enum number_range range, uint64_t *state);

/* All NaNs count as one. With NUMBERS_MODERATE, floats need only be close. */
bool numbers_agree(struct isa_type type, enum number_range range, uint64_t a, uint64_t b);
