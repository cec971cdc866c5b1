/* Floating-point arithmetic at every precision (PTX ISA, "Floating-Point Instructions" and "Half
 * Precision"). It is done in double, under the instruction's rounding mode, and rounded again:
 * a double has enough digits that this is never wrong, but for fma. The `.approx` instructions give
 * the rounded true value, which is within their stated error. */
#include "core/sim/machine.h"
#include "core/sim/reals.h"

/* Leaves its result in the first row. */
typedef void arithmetic(const struct form *form, lanes mask, double rows[static 3][LANES]);

static VECTORISED void work_out(struct machine *machine, const struct operation *op, lanes mask,
                                arithmetic *apply) {
    const struct form *form = op->form;
    row packed;
    unsigned at = 0;
    do {
        double rows[3][LANES];
        reals_take(form->type.real, HAS(form, ftz), op_row(machine, op, 1), at, rows[0]);
        for (unsigned i = 2; i < op->slot_count; i++)
            reals_take(form->type.real, HAS(form, ftz), op_row(machine, op, i), at, rows[i - 1]);
        apply(form, mask, rows);
        reals_give(form, HAS(form, ftz), rows[0], at, packed);
    } while ((at += form->type.bits) < form->type.count * form->type.bits);
    row_put(op_row(machine, op, 0), packed, mask);
}

/* Defines run_NAME for an expression in the doubles X, Y and Z. */
#define X rows[0][lane]
#define Y rows[1][lane]
#define Z rows[2][lane]
#define ARITHMETIC(name, expression)                                                          \
    static VECTORISED void apply_##name(const struct form *form, lanes mask,                  \
                                        double rows[static 3][LANES]) {                       \
        (void)form;                                                                           \
        LANE_DO(lane, mask, X = (expression));                                                \
    }                                                                                         \
    static void run_##name(struct machine *machine, const struct operation *op, lanes mask) { \
        work_out(machine, op, mask, apply_##name);                                            \
    }

/* The product of narrower numbers is exact. An inexact sum is made odd, so that rounding it again
 * to the nearest cannot take it for a tie. */
static inline double fused_to_odd(double x, double y, double z) {
    double product = x * y;
    double sum = product + z;
    double part = sum - product;
    uint64_t lost = double_bits((product - (sum - part)) + (z - part));
    uint64_t bits = double_bits(sum);
    int64_t size = (int64_t)(lost & INT64_MAX);
    uint64_t is_inexact = (uint64_t)(size != 0) & (uint64_t)(size < (int64_t)double_bits(INFINITY));
    return double_of((bits - ((lost ^ bits) >> 63 & is_inexact)) | is_inexact);
}

double form_extreme(const struct form *form, double x, double y, bool greater) {
    bool negative = (signbit(x) != 0) != (signbit(y) != 0);
    x = HAS(form, abs) ? fabs(x) : x;
    y = HAS(form, abs) ? fabs(y) : y;
    if (HAS(form, NaN) && isunordered(x, y))
        return NAN;
    bool is_above = x == y ? !signbit(x) : x > y;
    double chosen = isnan(y) || (!isnan(x) && is_above == greater) ? x : y;
    return HAS(form, xorsign) && negative ? -chosen : chosen;
}

/* x times the reciprocal, which is flushed to zero for the largest y. */
static double divide_roughly(double x, double y) {
    return fabs(y) > 0x1p126 ? x * copysign(0, y) : x / y;
}

/* Most of any kernel's floats need no more than the host's own arithmetic. */
LANEWISE(add_singles, single_result(single_of(a) + single_of(b)))
LANEWISE(sub_singles, single_result(single_of(a) - single_of(b)))
LANEWISE(mul_singles, single_result(single_of(a) * single_of(b)))
LANEWISE(fma_singles, single_result(fmaf(single_of(a), single_of(b), single_of(c))))
LANEWISE(add_doubles, double_bits(double_of(a) + double_of(b)))
LANEWISE(sub_doubles, double_bits(double_of(a) - double_of(b)))
LANEWISE(mul_doubles, double_bits(double_of(a) * double_of(b)))
LANEWISE(fma_doubles, double_bits(fma(double_of(a), double_of(b), double_of(c))))

ARITHMETIC(add, X + Y)
ARITHMETIC(sub, X - Y)
ARITHMETIC(mul, (X * Y))
ARITHMETIC(fma_nearest, fused_to_odd(X, Y, Z))
ARITHMETIC(fma_directed, (X * Y) + Z)
ARITHMETIC(abs_flushed, fabs(X))
ARITHMETIC(neg_flushed, -X)
ARITHMETIC(div, X / Y)
ARITHMETIC(div_approx, divide_roughly(X, Y))
ARITHMETIC(rcp, 1 / X)
ARITHMETIC(sqrt, sqrt(X))
ARITHMETIC(rsqrt, 1 / sqrt(X))
ARITHMETIC(sin, sin(X))
ARITHMETIC(cos, cos(X))
ARITHMETIC(lg2, log2(X))
ARITHMETIC(ex2, exp2(X))
ARITHMETIC(tanh, tanh(X))
ARITHMETIC(min2, form_extreme(form, X, Y, false))
ARITHMETIC(max2, form_extreme(form, X, Y, true))
ARITHMETIC(min3, form_extreme(form, form_extreme(form, X, Y, false), Z, false))
ARITHMETIC(max3, form_extreme(form, form_extreme(form, X, Y, true), Z, true))

static void run_fma(struct machine *machine, const struct operation *op, lanes mask) {
    (op->form->rounding == ROUND_NEAREST ? run_fma_nearest : run_fma_directed)(machine, op, mask);
}

static void run_min(struct machine *machine, const struct operation *op, lanes mask) {
    (op->slot_count == 3 ? run_min2 : run_min3)(machine, op, mask);
}

static void run_max(struct machine *machine, const struct operation *op, lanes mask) {
    (op->slot_count == 3 ? run_max2 : run_max3)(machine, op, mask);
}

/* The sign of each element. */
static inline uint64_t signs(const struct type *type) {
    uint64_t sign = real_sign(type->real);
    return sign | sign << (type->count - 1) * type->bits;
}

/* A zero counts as normal. */
static bool test_class(const struct form *form, uint64_t bits) {
    double real = real_decode(form->type.real, bits);
    bool is_subnormal = real != 0 && !(bits & real_infinity(form->type.real));
    if (HAS(form, finite) || HAS(form, normal))
        return isfinite(real) && !(HAS(form, normal) && is_subnormal);
    if (HAS(form, number) || HAS(form, notanumber))
        return (isnan(real) != 0) == HAS(form, notanumber);
    return HAS(form, infinite) ? isinf(real) != 0 : is_subnormal;
}

LANEWISE(abs, a & ~signs(&form->type))
LANEWISE(neg, a ^ signs(&form->type))
LANEWISE(copysign, b ^ ((a ^ b) & signs(&form->type)))
LANEWISE(testp, test_class(form, a))

#define ROUNDINGS "rn rz rm rp"

/* An opcode with types from both of these mixes precisions, which no row allows. */
#define WIDE ROUNDINGS " ftz sat f32 f32x2 f64"
#define NARROW ROUNDINGS " ftz sat relu f16 f16x2 bf16 bf16x2"
#define ANY "ftz f16 f16x2 bf16 bf16x2 f32 f64"

const struct family sim_floating_families[] = {
    {"add.f32", "rn", .run = run_add_singles},
    {"sub.f32", "rn", .run = run_sub_singles},
    {"mul.f32", "rn", .run = run_mul_singles},
    {"fma.f32", "rn", .run = run_fma_singles},
    {"add.f64", ROUNDINGS, run_add_doubles, TRAIT_ROUNDS},
    {"sub.f64", ROUNDINGS, run_sub_doubles, TRAIT_ROUNDS},
    {"mul.f64", ROUNDINGS, run_mul_doubles, TRAIT_ROUNDS},
    {"fma.f64", ROUNDINGS, run_fma_doubles, TRAIT_ROUNDS},
    {"mad.f64", ROUNDINGS, run_fma_doubles, TRAIT_ROUNDS},
    {"add", WIDE, run_add, TRAIT_ROUNDS},
    {"sub", WIDE, run_sub, TRAIT_ROUNDS},
    {"mul", WIDE, run_mul, TRAIT_ROUNDS},
    {"fma", WIDE, run_fma, TRAIT_ROUNDS},
    {"mad", WIDE, run_fma, TRAIT_ROUNDS},
    {"add", NARROW, run_add, TRAIT_ROUNDS},
    {"sub", NARROW, run_sub, TRAIT_ROUNDS},
    {"mul", NARROW, run_mul, TRAIT_ROUNDS},
    {"fma", NARROW, run_fma, TRAIT_ROUNDS},
    {"div", "full " WIDE, run_div, TRAIT_ROUNDS},
    {"rcp", "approx " WIDE, run_rcp, TRAIT_ROUNDS},
    {"sqrt", "approx " WIDE, run_sqrt, TRAIT_ROUNDS},
    {"div.approx", ANY, .run = run_div_approx},
    {"rsqrt.approx", ANY, .run = run_rsqrt},
    {"sin.approx", ANY, .run = run_sin},
    {"cos.approx", ANY, .run = run_cos},
    {"lg2.approx", ANY, .run = run_lg2},
    {"ex2.approx", ANY, .run = run_ex2},
    {"tanh.approx", ANY, .run = run_tanh},
    {"min", "NaN xorsign abs " ANY, .run = run_min},
    {"max", "NaN xorsign abs " ANY, .run = run_max},
    {"abs.ftz", ANY, .run = run_abs_flushed},
    {"neg.ftz", ANY, .run = run_neg_flushed},
    {"abs", ANY, .run = run_abs},
    {"neg", ANY, .run = run_neg},
    {"copysign", ANY, .run = run_copysign},
    {"testp", "finite infinite number notanumber normal subnormal f32 f64", .run = run_testp},
    {0},
};
