#include "core/sim/product.h"

#include "core/run/bytes.h"
#include "core/sim/reals.h"

/* As real_widen() does it, but in 32 bits, of which a vector holds twice as many. */
static void take_reals(const struct type *type, const uint32_t tops[static LANES],
                       float elements[static LANES]) {
    struct real_format format = type->real;
    unsigned width = format.exponent + format.fraction;
    uint32_t largest = (uint32_t)real_largest(format);
    float scale = single_of((uint64_t)(2 * SINGLE_BIAS - real_bias(format)) << SINGLE_FRACTION);
    LANE_ALL (lane) {
        uint32_t magnitude = (tops[lane] & INT32_MAX) >> (31 - width);
        uint32_t bits =
            single_bits(single_of(magnitude << (SINGLE_FRACTION - format.fraction)) * scale);
        uint32_t special = (int32_t)magnitude > (int32_t)largest ? single_bits(INFINITY) : 0;
        elements[lane] = single_of(bits | special | (tops[lane] & 0x80000000));
    }
}

/* Each is first moved to the top of its word, where a tf32 is already. */
static void take_elements(const struct type *type, const uint64_t *values, unsigned at,
                          float elements[static LANES]) {
    unsigned spare = 32 - type->bits;
    uint32_t tops[LANES];
    LANE_ALL (lane)
        tops[lane] = (uint32_t)values[lane] << (spare - at);
    if (type->real.exponent)
        take_reals(type, tops, elements);
    else if (type->sign)
        LANE_ALL (lane)
            elements[lane] = (float)((int32_t)tops[lane] >> spare);
    else
        LANE_ALL (lane)
            elements[lane] = (float)(int32_t)(tops[lane] >> spare);
}

VECTORISED void factor_extend(struct factor *factor, const struct type *type,
                              const uint64_t *values) {
    unsigned count = 32 / type->bits;
    for (unsigned i = 0; i < count; i++) {
        float elements[LANES];
        float quads[QUAD][SIDE];
        take_elements(type, values, i * type->bits, elements);
        for (size_t line = 0; line < SIDE; line++)
#pragma GCC unroll 4
            for (size_t j = 0; j < QUAD; j++)
                quads[j][line] = elements[line * QUAD + j];
        for (unsigned j = 0; j < QUAD; j++)
            memcpy(factor->at[factor->depth + j * count + i], quads[j], sizeof quads[j]);
    }
    factor->depth += QUAD * count;
}

static void add_integers(const struct form *form, const float sums[static LANES],
                         const uint64_t *addends, uint64_t *results) {
    int64_t most = HAS(form, satfinite) ? INT32_MAX : INT64_MAX;
    LANE_ALL (lane) {
        int64_t total = (int64_t)(int32_t)sums[lane] + (int32_t)addends[lane];
        results[lane] = (uint64_t)(total > most ? most : total < -most - 1 ? -most - 1 : total);
    }
}

/* To the first or the second of the two elements that each lane has. */
static void add(const struct form *form, const float sums[static LANES], struct addend addend,
                unsigned element, row *results) {
    bool is_packed = addend.type->bits == 16;
    const uint64_t *addends = addend.registers[is_packed ? 0 : element];
    if (!form->type.real.exponent) {
        add_integers(form, sums, addends, results[element]);
    } else if (form->type.bits == 32 && !is_packed) {
        LANE_ALL (lane)
            results[element][lane] = single_result(sums[lane] + single_of(addends[lane]));
    } else {
        double totals[LANES];
        reals_take(addend.type->real, false, addends, is_packed ? 16 * element : 0, totals);
        LANE_ALL (lane)
            totals[lane] += sums[lane];
        bool packs = form->type.bits == 16;
        reals_give(form, false, totals, packs ? 16 * element : 0, results[packs ? 0 : element]);
    }
}

/* PTX leaves the order and the rounding of the sums open, but for at least single precision. */
VECTORISED void tile_multiply(const struct form *form, const struct factor *a,
                              const struct factor *b, float sign, struct addend addend,
                              row *results) {
    float sums[SIDE * SIDE] = {};
    for (unsigned k = 0; k < a->depth; k++)
#pragma GCC unroll 8
        for (size_t i = 0; i < SIDE; i++)
            for (size_t j = 0; j < SIDE; j++)
                sums[i * SIDE + j] += a->at[k][i] * b->at[k][j];
    float pairs[2][LANES];
    LANE_ALL (lane) {
        pairs[0][lane] = sign * sums[2 * lane];
        pairs[1][lane] = sign * sums[2 * lane + 1];
    }
    add(form, pairs[0], addend, 0, results);
    add(form, pairs[1], addend, 1, results);
}

VECTORISED void tile_spread(unsigned char *const lines[static SIDE], bool transposed,
                            uint64_t *values) {
    for (size_t i = 0; i < SIDE; i++)
#pragma GCC unroll 4
        for (size_t j = 0; j < QUAD; j++)
            values[i * QUAD + j] = transposed ? bytes_read(lines[2 * j] + 2 * i, 2) |
                                                    bytes_read(lines[2 * j + 1] + 2 * i, 2) << 16
                                              : bytes_read(lines[i] + 4 * j, 4);
}
