/* Constants, and arithmetic on them as the GPU does it. An integer is held as its number (a
 * uint128 as its bits), a float as the bits of its own format. */
#pragma once

#include "core/number/dtype.h"
#include "core/number/op.h"

struct value {
    enum dtype type;
    wide bits;
};

/* Rounds to the nearest, ties to even. `type` is a float. */
struct value value_from_real(enum dtype type, double real);
double value_real(struct value value);

/* Applies an operator, a function or a conversion to arguments typed as the checker types them.
 * False where the result is undefined (signed overflow, division by zero, a float out of an
 * integer's range), is a NaN, whose bits are the GPU's to choose, or needs its math library. */
bool value_apply(enum op op, enum dtype type, const struct value *args, struct value *result);

/* An integer in decimal; a finite float in the fewest digits that read back as the same. */
const char *value_text(struct arena *arena, struct value value);

wide wide_floordiv(wide a, wide b);
wide wide_gcd(wide a, wide b);

static inline wide wide_min(wide a, wide b) {
    return a < b ? a : b;
}

static inline wide wide_max(wide a, wide b) {
    return a > b ? a : b;
}

static inline bool wide_is_power_of_two(wide a) {
    return a > 0 && !(a & (a - 1));
}

static inline wide wide_abs(wide a) {
    return a < 0 ? -a : a;
}
