/* Conversion between types (PTX ISA, "cvt"). An integer result is extended to its whole register.
 */
#include "core/sim/machine.h"
#include "core/sim/reals.h"

static uint64_t clamp_integer(const struct type *type, wide value) {
    return (uint64_t)wide_max(-(wide)type->sign, wide_min(value, type->mask - type->sign));
}

/* Only a float32 is ever flushed. */
static bool flushes(const struct form *form, const struct type *type) {
    return HAS(form, ftz) && type->real.fraction == SINGLE_FRACTION;
}

/* For a narrower float, what a double cannot hold is kept in its last digit. */
static inline double real_from_integer(const struct form *form, uint64_t bits) {
    bits = type_extend(&form->source, bits);
    bool negative = form->source.sign && (int64_t)bits < 0;
    uint64_t magnitude = negative ? -bits : bits;
    if (form->type.bits < 64 && magnitude >> (DOUBLE_FRACTION + 1)) {
        enum { DROPPED = 1 << (63 - DOUBLE_FRACTION) };
        magnitude = (magnitude - magnitude % DROPPED) | (magnitude % DROPPED ? DROPPED : 0);
        return negative ? -(double)magnitude : (double)magnitude;
    }
    /* Compilers convert an unsigned number with arithmetic that can make a zero negative. */
    return negative || !(bits >> 63) ? (double)(int64_t)bits : (double)bits;
}

static inline double whole(enum rounding rounding, double real) {
    if (rounding == ROUND_DOWN || rounding == ROUND_UP)
        return rounding == ROUND_DOWN ? floor(real) : ceil(real);
    return rounding == ROUND_TO_ZERO ? trunc(real) : nearbyint(real);
}

static inline uint64_t integer_from_real(const struct form *form, double real) {
    const struct type *type = &form->type;
    if (isnan(real))
        return type->bits == 64 || form->source.bits == 64
                   ? type_extend(type, type->mask - type->mask / 2)
                   : 0;
    if (fabs(real) < 0x1p62)
        return clamp_integer(type, (int64_t)real);
    return clamp_integer(type, (wide)fmax(-0x1p65, fmin(real, 0x1p65)));
}

static uint64_t pack_integers(const struct form *form, uint64_t a, uint64_t b, uint64_t c) {
    const struct type *type = &form->type;
    uint64_t high = clamp_integer(type, (int32_t)a) & type->mask;
    uint64_t low = clamp_integer(type, (int32_t)b) & type->mask;
    return (c << type->bits | high) << type->bits | low;
}

LANEWISE(resize, type_extend(&form->type, type_extend(&form->source, a)))
LANEWISE(saturate, clamp_integer(&form->type, type_number(&form->source, a)))
LANEWISE(pack, pack_integers(form, a, b, c))

/* Element `index` of the source. Of two operands, the first is the upper one. */
static void take(const struct machine *machine, const struct operation *op, lanes mask,
                 unsigned index, double reals[static LANES]) {
    const struct form form = *op->form;
    bool is_packed = form.source.count == 2;
    const uint64_t *bits = op_row(machine, op, is_packed ? 1 : form.type.count - index);
    if (!form.source.real.exponent) {
        LANE_ALL (lane)
            reals[lane] = real_from_integer(&form, bits[lane]);
        return;
    }
    reals_take(form.source.real, flushes(&form, &form.source), bits,
               is_packed ? index * form.source.bits : 0, reals);
    LANE_EACH (lane, form.to_integer ? mask : 0)
        reals[lane] = whole(form.rounding, reals[lane]);
}

static VECTORISED void run_convert(struct machine *machine, const struct operation *op,
                                   lanes mask) {
    const struct form form = *op->form;
    uint64_t *out = op_row(machine, op, 0);
    double reals[LANES];
    take(machine, op, mask, 0, reals);
    if (!form.type.real.exponent) {
        LANE_EACH (lane, mask)
            out[lane] = integer_from_real(&form, reals[lane]);
        return;
    }
    row packed;
    reals_give(&form, flushes(&form, &form.type), reals, 0, packed);
    if (form.type.count == 2) {
        take(machine, op, mask, 1, reals);
        reals_give(&form, false, reals, form.type.bits, packed);
    }
    row_put(out, packed, mask);
}

#define INTEGERS "u8 u16 u32 u64 s8 s16 s32 s64"

const struct family sim_convert_families[] = {
    {"cvt", INTEGERS, .run = run_resize},
    {"cvt.sat", INTEGERS, .run = run_saturate},
    {"cvt",
     "rn rz rm rp rna rni rzi rmi rpi ftz relu satfinite f16 f16x2 bf16 bf16x2 tf32 f32 f64 "
     "e4m3x2 e5m2x2 sat " INTEGERS,
     run_convert, TRAIT_ROUNDS},
    {"cvt.pack", "sat u2 s2 u4 s4 b32 " INTEGERS, .run = run_pack},
    {0},
};
