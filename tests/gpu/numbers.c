#include "tests/gpu/numbers.h"

#include "core/base/text.h"
#include "core/number/real.h"
#include "tests/support/generate.h"

/* Its exponent is 0 for a type that is no float. A tf32 is drawn and read as the float32 that holds
 * it. */
static struct real_format format_of(struct isa_type type) {
    static const struct {
        const char *prefix;
        struct real_format format;
    } reals[] = {{"f64", {52, 11, false}}, {"f32", {23, 8, false}}, {"tf32", {23, 8, false}},
                 {"f16", {10, 5, false}},  {"bf16", {7, 8, false}}, {"e5m2", {2, 5, false}},
                 {"e4m3", {3, 4, true}}};
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        if (text_after(type.name, reals[i].prefix))
            return reals[i].format;
    return (struct real_format){};
}

static unsigned width_of(struct real_format format) {
    return 1 + format.exponent + format.fraction;
}

static uint64_t low_bits(unsigned count) {
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static uint64_t draw_integer(unsigned bits, uint64_t *state) {
    uint64_t any = generate_next(state);
    uint64_t power = (uint64_t)1 << random_below(state, bits < 64 ? bits : 64);
    uint64_t top = low_bits(bits) / 2;
    const uint64_t choices[] = {0,         1,           UINT64_MAX,    top,   top + 1,
                                any % 70,  any % 33,    any % 300,     power, -power,
                                power - 1, any,         any,           any,   any,
                                any,       any % power, -(any % power)};
    return choices[random_below(state, COUNT_OF(choices))];
}

static uint64_t draw_fraction(struct real_format format, uint64_t *state) {
    uint64_t any = generate_next(state);
    uint64_t power = (uint64_t)1 << random_below(state, format.fraction);
    /* Ties where a conversion cuts the fraction short. */
    const unsigned kept[] = {0, 1, 2, 3, 7, 10, 23};
    uint64_t half =
        (uint64_t)1 << format.fraction >> kept[random_below(state, COUNT_OF(kept))] >> 1;
    const uint64_t choices[] = {0,   0,  1, UINT64_MAX, power, any & -power, (any & -half) | half,
                                any, any};
    return choices[random_below(state, COUNT_OF(choices))] & low_bits(format.fraction);
}

static uint64_t draw_exponent(struct real_format format, uint64_t *state) {
    int64_t bias = real_bias(format);
    int64_t any = (int64_t)random_below(state, (size_t)1 << 20);
    /* The ends of this format, of the integers, and of the narrower formats. */
    const int64_t choices[] = {0,
                               1,
                               2 * bias,
                               2 * bias + 1,
                               bias,
                               bias + any % 5 - 2,
                               bias + any % 5 - 2,
                               bias + any % 44 - 26,
                               bias + any % 66,
                               bias + 126 + any % 3,
                               bias - 152 + any % 28,
                               any};
    return (uint64_t)choices[random_below(state, COUNT_OF(choices))] & low_bits(format.exponent);
}

static uint64_t draw_real(struct real_format format, enum number_range range, uint64_t *state) {
    uint64_t bias = (uint64_t)real_bias(format);
    uint64_t exponent = range == NUMBERS_ANY        ? draw_exponent(format, state)
                        : range == NUMBERS_MODERATE ? bias - 2 + random_below(state, 4)
                                                    : bias + random_below(state, 2);
    uint64_t fraction = range == NUMBERS_WHOLE ? 0 : draw_fraction(format, state);
    uint64_t sign = random_below(state, 2) * (low_bits(format.exponent) + 1);
    return (sign | exponent) << format.fraction | fraction;
}

uint64_t number_draw(struct isa_type type, enum number_range range, uint64_t *state) {
    struct real_format format = format_of(type);
    if (type.class == ISA_PREDICATE)
        return random_below(state, 2);
    if (!format.exponent)
        return draw_integer(type.bits, state) & low_bits(type.bits);
    uint64_t number = 0;
    for (unsigned at = 0; at < type.bits && at < 64; at += width_of(format))
        number |= draw_real(format, range, state) << at;
    return number;
}

static bool reals_agree(struct real_format format, enum number_range range, uint64_t a,
                        uint64_t b) {
    double x = real_decode(format, a);
    double y = real_decode(format, b);
    double tolerance = ldexp(1 + fabs(y), -(int)(format.fraction / 3 + 2));
    return a == b || (isnan(x) && isnan(y)) ||
           (range == NUMBERS_MODERATE && fabs(x - y) < tolerance);
}

bool numbers_agree(struct isa_type type, enum number_range range, uint64_t a, uint64_t b) {
    struct real_format format = format_of(type);
    if (a == b || !format.exponent)
        return a == b;
    uint64_t mask = low_bits(width_of(format));
    bool agree = true;
    for (unsigned at = 0; at < 64; at += width_of(format))
        agree &= reals_agree(format, range, a >> at & mask, b >> at & mask);
    return agree;
}
