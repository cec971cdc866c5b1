/* Binary floating-point formats of any width, to and from double, in every rounding mode.
 * Nothing here branches on a number, so that a loop over many can become vector code. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

struct real_format {
    unsigned fraction;
    unsigned exponent;   /* 0 for a type that is no float */
    bool lacks_infinity; /* its largest exponent holds numbers, and one NaN */
};

#define REAL_HALF ((struct real_format){10, 5, false})
#define REAL_BRAIN ((struct real_format){7, 8, false})

enum rounding { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY };

enum { DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023, SINGLE_FRACTION = 23, SINGLE_BIAS = 127 };

static inline double double_of(uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline uint64_t double_bits(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline float single_of(uint64_t bits) {
    float real;
    memcpy(&real, &(uint32_t){(uint32_t)bits}, sizeof real);
    return real;
}

static inline uint32_t single_bits(float real) {
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline uint64_t real_sign(struct real_format format) {
    return (uint64_t)1 << (format.exponent + format.fraction);
}

/* The field of the exponent, which is also the bits of an infinity. */
static inline uint64_t real_infinity(struct real_format format) {
    return real_sign(format) - ((uint64_t)1 << format.fraction);
}

/* What a GPU gives for a NaN narrower than a double. */
static inline uint64_t real_nan(struct real_format format) {
    return real_sign(format) - 1;
}

/* The bits of a float32 that an instruction has worked out. */
static inline uint32_t single_result(float real) {
    uint32_t bits = single_bits(real);
    return (int32_t)(bits & INT32_MAX) > 0x7f800000 ? INT32_MAX : bits;
}

/* A subnormal becomes a zero of its sign. */
static inline uint64_t real_flush(struct real_format format, uint64_t bits) {
    return bits & (real_sign(format) | -(uint64_t)((bits & real_infinity(format)) != 0));
}

/* The bits of the largest number. */
static inline int64_t real_largest(struct real_format format) {
    return (int64_t)(format.lacks_infinity ? real_nan(format) : real_infinity(format)) - 1;
}

static inline int64_t real_bias(struct real_format format) {
    return ((int64_t)1 << (format.exponent - 1)) - 1;
}

/* From a format that is narrower than a double. Ignores the bits above it. */
static inline double real_widen(struct real_format format, uint64_t bits) {
    uint64_t magnitude = bits & real_nan(format);
    uint64_t sign = bits >> (format.exponent + format.fraction) << 63;
    /* With its fields moved into a double's, only the bias is wrong. */
    double real = double_of(magnitude << (DOUBLE_FRACTION - format.fraction)) *
                  double_of((uint64_t)(2 * DOUBLE_BIAS - real_bias(format)) << DOUBLE_FRACTION);
    uint64_t is_special = -(uint64_t)((int64_t)magnitude > real_largest(format));
    return double_of(sign | double_bits(real) | (is_special & double_bits(INFINITY)));
}

/* To such a format. With `finite`, an infinity and what is too large become the largest number. */
static inline uint64_t real_narrow(struct real_format format, double real, enum rounding rounding,
                                   bool finite) {
    uint64_t negative = double_bits(real) >> 63;
    int64_t bits = (int64_t)(double_bits(real) & INT64_MAX);
    int64_t infinity = (int64_t)double_bits(INFINITY);
    int64_t field = (int64_t)((uint64_t)bits >> DOUBLE_FRACTION);
    uint64_t one = (uint64_t)1 << DOUBLE_FRACTION;
    uint64_t digits = ((uint64_t)bits & (one - 1)) | (-(uint64_t)(field != 0) & one);
    /* How far its exponent is above the least; a subnormal loses as many more digits as below. */
    int64_t above = field - DOUBLE_BIAS + real_bias(format) - 1;
    int64_t below = above < 0 ? -above : 0;
    int64_t wanted = DOUBLE_FRACTION - (int64_t)format.fraction + below;
    uint64_t shift = (uint64_t)(wanted < 62 ? wanted : 62);
    uint64_t dropped = ~(UINT64_MAX << shift);
    bool is_near = rounding == ROUND_NEAREST || rounding == ROUND_AWAY;
    uint64_t outward = rounding == ROUND_TO_ZERO ? 0 : negative ^ (rounding == ROUND_UP);
    uint64_t push = !is_near                 ? dropped & -outward
                    : rounding == ROUND_AWAY ? dropped / 2 + 1
                                             : dropped / 2 + (digits >> shift & 1);
    /* The leading one, and a carry out of rounding, add themselves to the exponent's field. */
    uint64_t magnitude =
        ((uint64_t)(above + below) << format.fraction) + ((digits + push) >> shift);
    uint64_t overflows = (is_near | outward | (uint64_t)(bits == infinity)) & !finite;
    uint64_t most = (uint64_t)real_largest(format) + overflows;
    magnitude = (int64_t)magnitude > real_largest(format) ? most : magnitude;
    uint64_t result = negative << (format.exponent + format.fraction) | magnitude;
    return bits > infinity ? real_nan(format) : result;
}

/* The same for any format. */
static inline double real_decode(struct real_format format, uint64_t bits) {
    if (format.fraction == SINGLE_FRACTION)
        return single_of(bits);
    return format.fraction == DOUBLE_FRACTION ? double_of(bits) : real_widen(format, bits);
}

static inline uint64_t real_encode(struct real_format format, double real) {
    return format.fraction == DOUBLE_FRACTION ? double_bits(real)
                                              : real_narrow(format, real, ROUND_NEAREST, false);
}
