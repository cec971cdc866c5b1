#include "protocol/json_number.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdckdint.h>
#include <string.h>
#include <strings.h>

#include "protocol/json_write.h"

/* Past this, a reader that holds numbers as doubles would lose digits. */
#define MOST_EXACT_INTEGER ((wide)1 << DBL_MANT_DIG)

/* Between these, a real is written with no exponent. */
#define LEAST_PLAIN_REAL 1e-4
#define MOST_PLAIN_REAL 1e15

struct integer {
    bool negative;
    uwide magnitude;
};

/* integer: ["-"] (DIGITS | "0x" HEX_DIGITS) */
static bool parse_integer(const char *text, struct integer *integer) {
    static const char digits[] = "0123456789abcdef";
    *integer = (struct integer){.negative = *text == '-'};
    text += integer->negative;
    unsigned base = strncasecmp(text, "0x", 2) == 0 ? 16 : 10;
    text += base == 16 ? 2 : 0;
    do {
        const char *digit = memchr(digits, tolower((unsigned char)*text), base);
        if (!digit || ckd_mul(&integer->magnitude, integer->magnitude, base) ||
            ckd_add(&integer->magnitude, integer->magnitude, digit - digits))
            return false;
    } while (*++text);
    return true;
}

static bool integer_from_json(const json_t *json, struct integer *integer) {
    if (json_is_string(json))
        return parse_integer(json_string_value(json), integer);
    wide number = json_is_integer(json) ? json_integer_value(json) : json_is_true(json);
    if (json_is_real(json)) {
        double real = json_real_value(json);
        if (real != floor(real) || fabs(real) >= 0x1p127)
            return false;
        number = (wide)real;
    }
    *integer = (struct integer){number < 0, (uwide)wide_abs(number)};
    return true;
}

static bool float_from_json(const json_t *json, enum dtype type, struct value *value) {
    static const struct {
        const char *word;
        double real;
    } words[] = {{"nan", NAN}, {"inf", INFINITY}, {"-inf", -INFINITY}};
    if (json_is_real(json)) {
        *value = value_from_real(type, json_real_value(json));
        return true;
    }
    for (size_t i = 0; json_is_string(json) && i < COUNT_OF(words); i++) {
        if (strcasecmp(json_string_value(json), words[i].word) == 0) {
            *value = value_from_real(type, words[i].real);
            return true;
        }
    }
    struct integer integer;
    if (!integer_from_json(json, &integer))
        return false;
    value_apply(OP_CONVERT, type, &(struct value){DTYPE_UINT128, (wide)integer.magnitude}, value);
    value->bits |= (wide)integer.negative << (dtype_bits(type) - 1);
    return true;
}

const char *json_read_number(struct arena *arena, const json_t *json, enum dtype type,
                             struct value *value) {
    if (json_is_array(json))
        return "expected a number, but found a list; data is flat, whatever its shape";
    if (json_is_object(json) || json_is_null(json))
        return "expected a number";
    if (dtype_is_float(type))
        return float_from_json(json, type, value)
                   ? nullptr
                   : "a string here is an integer, \"nan\", \"inf\" or \"-inf\"";
    struct integer integer;
    if (!integer_from_json(json, &integer))
        return arena_printf(arena, "expected an integer that fits in %s", dtype_name(type));
    *value =
        (struct value){type, (wide)(integer.negative ? -integer.magnitude : integer.magnitude)};
    if (type == DTYPE_UINT128)
        return integer.negative && integer.magnitude ? "a uint128 cannot be negative" : nullptr;
    if (integer.magnitude <= (uwide)(integer.negative ? -dtype_min(type) : dtype_max(type)))
        return nullptr;
    return arena_printf(arena, "this does not fit in %s, which is from %lld to %llu",
                        dtype_name(type), (long long)dtype_min(type),
                        (unsigned long long)dtype_max(type));
}

/* Writes digits until they tell `magnitude` from its neighbours (Steele and White, "How to Print
 * Floating-Point Numbers Accurately"). A search with printf and strtod takes ten times as long. */
static void write_plain_real(struct buf *out, double magnitude) {
    int exponent;
    uint64_t significand = (uint64_t)(frexp(magnitude, &exponent) * (double)MOST_EXACT_INTEGER);
    /* In fixed point, with half of the gap between two doubles as the unit. */
    int point = DBL_MANT_DIG + 1 - exponent;
    uwide one = (uwide)1 << point;
    uwide rest = (uwide)significand << 1;
    buf_put_number(out, (unsigned long long)(rest >> point));
    rest &= one - 1;
    char text[32] = ".";
    size_t length = 1;
    uwide margin = 1;
    do {
        rest *= 10;
        margin *= 10;
        text[length++] = (char)('0' + (rest >> point));
        rest &= one - 1;
    } while (rest >= margin && one - rest >= margin);
    text[length - 1] = (char)(text[length - 1] + (2 * rest > one));
    buf_append(out, text, length);
}

static void write_real(struct buf *out, double real) {
    double magnitude = fabs(real);
    if (!isfinite(real)) {
        buf_puts(out, isnan(real) ? "\"nan\"" : real < 0 ? "\"-inf\"" : "\"inf\"");
    } else if (magnitude == 0 || (magnitude >= LEAST_PLAIN_REAL && magnitude < MOST_PLAIN_REAL)) {
        if (signbit(real))
            buf_putc(out, '-');
        write_plain_real(out, magnitude);
    } else {
        buf_puts(out, value_text(out->arena, value_from_real(DTYPE_FLOAT64, real)));
    }
}

void json_write_number(struct buf *out, struct value value) {
    bool negative = dtype_is_signed(value.type) && value.bits < 0;
    uwide magnitude = (uwide)(negative ? -value.bits : value.bits);
    if (dtype_is_float(value.type)) {
        write_real(out, value_real(value));
    } else if (value.type == DTYPE_BOOL) {
        buf_puts(out, value.bits ? "true" : "false");
    } else if (magnitude > MOST_EXACT_INTEGER) {
        json_write_string(out, value_text(out->arena, value));
    } else {
        if (negative)
            buf_putc(out, '-');
        buf_put_number(out, (unsigned long long)magnitude);
    }
}
