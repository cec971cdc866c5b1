#include "core/number/value.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/number/real.h"

static struct real_format half_format(enum dtype type) {
    return type == DTYPE_FLOAT16 ? REAL_HALF : REAL_BRAIN;
}

struct value value_from_real(enum dtype type, double real) {
    if (dtype_is_half(type))
        return (struct value){type, real_encode(half_format(type), real)};
    if (type == DTYPE_FLOAT32)
        return (struct value){type, single_result((float)real)};
    return (struct value){type, isnan(real) ? INT64_MAX : double_bits(real)};
}

double value_real(struct value value) {
    uint64_t bits = (uint64_t)value.bits;
    if (dtype_is_half(value.type))
        return real_widen(half_format(value.type), bits);
    return value.type == DTYPE_FLOAT32 ? single_of(bits) : double_of(bits);
}

wide wide_floordiv(wide a, wide b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

wide wide_gcd(wide a, wide b) {
    while (a) {
        wide rest = b % a;
        b = a;
        a = rest;
    }
    return wide_abs(b);
}

/* Keeps 53 bits, the last of them set if any was lost, so that one more rounding is right. */
static double sticky_real(uwide magnitude) {
    int dropped = 0;
    for (; magnitude >> DBL_MANT_DIG; dropped++)
        magnitude = (magnitude >> 1) | (magnitude & 1);
    return ldexp((double)magnitude, dropped);
}

static struct value float_from_integer(enum dtype type, struct value from) {
    bool negative = dtype_is_signed(from.type) && from.bits < 0;
    uwide magnitude = (uwide)(negative ? -from.bits : from.bits);
    double real = type == DTYPE_FLOAT64 ? (double)magnitude : sticky_real(magnitude);
    return value_from_real(type, negative ? -real : real);
}

static bool convert(struct value from, struct value *result) {
    enum dtype type = result->type;
    if (!dtype_is_float(from.type)) {
        if (dtype_is_float(type))
            *result = float_from_integer(type, from);
        else
            result->bits = type == DTYPE_BOOL ? from.bits != 0 : dtype_wrap(type, from.bits);
        return true;
    }
    double real = value_real(from);
    if (type == DTYPE_BOOL) {
        result->bits = real != 0;
        return true;
    }
    if (dtype_is_float(type)) {
        *result = value_from_real(type, real);
        return !isnan(real);
    }
    if (!(fabs(real) < 0x1p127))
        return false;
    result->bits = (wide)real;
    return dtype_is_signed(type)
               ? result->bits == dtype_wrap(type, result->bits)
               : result->bits >= 0 && result->bits == dtype_wrap(type, result->bits);
}

/* `order` is -1, 0 or 1. */
static bool compare(enum op op, int order) {
    if (op == OP_EQ || op == OP_NE)
        return (order == 0) == (op == OP_EQ);
    if (op == OP_LT || op == OP_GE)
        return (order < 0) == (op == OP_LT);
    return (order > 0) == (op == OP_GT);
}

static bool apply_float(enum op op, const struct value *args, struct value *result) {
    double a = value_real(args[0]);
    double b = op_info(op)->arguments > 1 ? value_real(args[1]) : 0;
    if (op_info(op)->rule == RULE_COMPARISON) {
        result->bits = isunordered(a, b) ? op == OP_NE : compare(op, (a > b) - (a < b));
        return true;
    }
    /* A double has enough digits that rounding its result again to float32 is never wrong. */
    double real = NAN;
    switch (op) {
    case OP_NEGATE: real = -a; break;
    case OP_ABS: real = fabs(a); break;
    case OP_ADD: real = a + b; break;
    case OP_SUB: real = a - b; break;
    case OP_MUL: real = a * b; break;
    case OP_DIV: real = a / b; break;
    case OP_SQRT: real = sqrt(a); break;
    case OP_MIN: real = a == b && signbit(a) ? a : fmin(b, a); break;
    case OP_MAX: real = a == b && signbit(b) ? a : fmax(b, a); break;
    default: break;
    }
    *result = value_from_real(result->type, real);
    return !isnan(real);
}

static bool divide(enum op op, enum dtype type, wide a, wide b, wide *result) {
    if (b == 0 || (dtype_is_signed(type) && b == -1 && a == dtype_min(type)))
        return false;
    uwide quotient = (uwide)a / (uwide)b;
    if (dtype_is_signed(type))
        quotient = (uwide)(op == OP_DIV || op == OP_MOD ? a / b : wide_floordiv(a, b));
    *result = (wide)(op == OP_DIV || op == OP_FLOORDIV ? quotient : (uwide)a - quotient * (uwide)b);
    return true;
}

static bool apply_integer(enum op op, const struct value *args, struct value *result) {
    enum dtype type = args[0].type;
    bool is_signed = dtype_is_signed(type);
    wide a = args[0].bits;
    wide b = op_info(op)->arguments > 1 ? args[1].bits : 0;
    int order = is_signed ? (a > b) - (a < b) : ((uwide)a > (uwide)b) - ((uwide)a < (uwide)b);
    if (op_info(op)->rule == RULE_COMPARISON) {
        result->bits = compare(op, order);
        return true;
    }
    if (op_divides(op))
        return divide(op, type, a, b, &result->bits);
    if (op_info(op)->rule == RULE_SHIFT && (b < 0 || b >= dtype_bits(type)))
        return false;
    wide exact = 0;
    switch (op) {
    case OP_NEGATE: exact = (wide)(0 - (uwide)a); break;
    case OP_ABS: exact = is_signed ? wide_abs(a) : a; break;
    case OP_ADD: exact = (wide)((uwide)a + (uwide)b); break;
    case OP_SUB: exact = (wide)((uwide)a - (uwide)b); break;
    case OP_MUL: exact = (wide)((uwide)a * (uwide)b); break;
    case OP_SHL: exact = dtype_wrap(type, (wide)((uwide)a << b)); break;
    case OP_SHR: exact = is_signed ? a >> b : (wide)((uwide)a >> b); break;
    case OP_COMPLEMENT: exact = ~a; break;
    case OP_NOT: exact = !a; break;
    case OP_AND:
    case OP_LOGICAL_AND: exact = a & b; break;
    case OP_OR:
    case OP_LOGICAL_OR: exact = a | b; break;
    case OP_XOR: exact = a ^ b; break;
    case OP_MIN: exact = order < 0 ? a : b; break;
    case OP_MAX: exact = order > 0 ? a : b; break;
    default: return false;
    }
    result->bits = dtype_wrap(type, exact);
    return !is_signed || result->bits == exact;
}

bool value_apply(enum op op, enum dtype type, const struct value *args, struct value *result) {
    *result = (struct value){.type = type};
    if (op == OP_CONVERT)
        return convert(args[0], result);
    if (op == OP_BITCAST) {
        result->bits = dtype_wrap(type, args[0].bits);
        return true;
    }
    if (op == OP_SELECT) {
        *result = args[args[0].bits ? 1 : 2];
        return true;
    }
    return dtype_is_float(args[0].type) ? apply_float(op, args, result)
                                        : apply_integer(op, args, result);
}

static const char *integer_text(struct arena *arena, struct value value) {
    bool negative = value.type != DTYPE_UINT128 && value.bits < 0;
    char digits[48];
    char *start = digits + sizeof digits;
    uwide rest = negative ? 0 - (uwide)value.bits : (uwide)value.bits;
    for (; rest > UINT64_MAX; rest /= 10)
        *--start = (char)('0' + rest % 10);
    uint64_t low = (uint64_t)rest;
    do {
        *--start = (char)('0' + low % 10);
        low /= 10;
    } while (low);
    if (negative)
        *--start = '-';
    return arena_strndup(arena, start, (size_t)(digits + sizeof digits - start));
}

enum { FLOAT_TEXT_BYTES = 32 };

static bool reads_back(char text[static FLOAT_TEXT_BYTES], int digits, struct value value) {
    double real = value_real(value);
    (void)snprintf(text, FLOAT_TEXT_BYTES, "%.*g", digits, real);
    return (value.type == DTYPE_FLOAT64 ? strtod(text, nullptr) : strtof(text, nullptr)) == real;
}

const char *value_text(struct arena *arena, struct value value) {
    if (!dtype_is_float(value.type))
        return integer_text(arena, value);
    double real = value_real(value);
    if (real == floor(real) && fabs(real) < 1e9)
        return arena_printf(arena, "%.1f", real);
    char text[FLOAT_TEXT_BYTES];
    /* If the digits that the type always keeps are too few, so is any smaller number of them. */
    int kept = value.type == DTYPE_FLOAT64 ? DBL_DIG : FLT_DIG;
    int digits = reads_back(text, kept, value) ? 1 : kept + 1;
    while (!reads_back(text, digits, value) && digits < DBL_DECIMAL_DIG)
        digits++;
    return arena_printf(arena, strpbrk(text, ".en") ? "%s" : "%s.0", text);
}
