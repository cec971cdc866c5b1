#include "core/sim/reals.h"

VECTORISED void reals_take(struct real_format format, bool flushes, const uint64_t *bits,
                           unsigned at, double reals[static LANES]) {
    row own;
    LANE_ALL (lane)
        own[lane] = bits[lane] >> at;
    if (flushes)
        LANE_ALL (lane)
            own[lane] = real_flush(format, own[lane]);
    if (format.fraction == DOUBLE_FRACTION)
        memcpy(reals, own, sizeof own);
    else if (format.fraction == SINGLE_FRACTION)
        LANE_ALL (lane)
            reals[lane] = single_of(own[lane]);
    else
        LANE_ALL (lane)
            reals[lane] = real_widen(format, own[lane]);
}

static double clamped(const struct form *form, double real) {
    if (HAS(form, sat))
        return real > 1 ? 1 : real > 0 ? real : 0;
    return real <= 0 ? 0 : real;
}

static void encode(const struct form *form, const double reals[static LANES], row bits) {
    struct real_format format = form->type.real;
    enum rounding rounding = form->rounding;
    bool finite = HAS(form, satfinite);
    if (format.fraction == DOUBLE_FRACTION)
        memcpy(bits, reals, sizeof(row));
    else if (format.fraction == SINGLE_FRACTION)
        LANE_ALL (lane)
            bits[lane] = single_result((float)reals[lane]);
    else if (rounding == ROUND_NEAREST)
        LANE_ALL (lane)
            bits[lane] = real_narrow(format, reals[lane], ROUND_NEAREST, finite);
    else
        LANE_ALL (lane)
            bits[lane] = real_narrow(format, reals[lane], rounding, finite);
}

VECTORISED void reals_give(const struct form *form, bool flushes, const double reals[static LANES],
                           unsigned at, uint64_t *bits) {
    struct real_format format = form->type.real;
    double kept[LANES];
    if (HAS(form, sat) || HAS(form, relu)) {
        LANE_ALL (lane)
            kept[lane] = clamped(form, reals[lane]);
        reals = kept;
    }
    row own;
    encode(form, reals, own);
    if (flushes)
        LANE_ALL (lane)
            own[lane] = real_flush(format, own[lane]);
    /* A tf32 lies at the top of its register. */
    unsigned padding = form->type.bits - 1 - format.exponent - format.fraction;
    if (at)
        LANE_ALL (lane)
            bits[lane] |= own[lane] << at;
    else
        LANE_ALL (lane)
            bits[lane] = own[lane] << padding;
}
