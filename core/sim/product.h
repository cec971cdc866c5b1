/* The product of 8 x 8 tiles that are spread over a warp, of which `mma`, `wmma` and `wgmma` are
 * all made (PTX ISA, "Warp Level Matrix Multiply-Accumulate"). In each register, four lanes in a
 * row hold a piece of one row of A or C, or of one column of B. */
#pragma once

#include "core/sim/form.h"

enum { QUAD = 4, SIDE = 8, MOST_DEPTH = 64 };

/* Eight rows of A, or eight columns of B. A float holds each element exactly, and each product. */
struct factor {
    float at[MOST_DEPTH][SIDE];
    unsigned depth; /* that is filled */
};

/* Adds the next register's elements to it. */
void factor_extend(struct factor *factor, const struct type *type, const uint64_t *values);

/* A tile of C or D, which takes two registers, or only the first if its elements have 16 bits. */
struct addend {
    const struct type *type;
    const uint64_t *registers[2];
};

static inline unsigned tile_registers(const struct type *type) {
    return type->bits / 16;
}

/* results = sign * a * b + addend, in the form's first type. */
void tile_multiply(const struct form *form, const struct factor *a, const struct factor *b,
                   float sign, struct addend addend, row *results);

/* A register, from 8 lines of 16 bytes. With `transposed`, its 16-bit elements go down them. */
void tile_spread(unsigned char *const lines[static SIDE], bool transposed, uint64_t *values);
