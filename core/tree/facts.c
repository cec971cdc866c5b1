#include "core/tree/facts.h"

#include <stdckdint.h>

/* Beyond any dtype's range, yet safe to add and subtract. */
#define HUGE_BOUND ((wide)1 << 100)

static uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* The smallest 2^n - 1 that is at least `value`. */
static uint64_t filled(wide value) {
    if (value > UINT64_MAX)
        return UINT64_MAX;
    return value > 0 ? UINT64_MAX >> __builtin_clzll((uint64_t)value) : 0;
}

struct facts facts_range(wide low, wide high) {
    if (low == high)
        return (struct facts){low, high, ~(uint64_t)low};
    return (struct facts){low, high, low >= 0 ? ~filled(high) : 0};
}

struct facts facts_of_type(enum dtype type) {
    return dtype_is_ranged(type) ? facts_range(dtype_min(type), dtype_max(type))
                                 : facts_range(-HUGE_BOUND, HUGE_BOUND);
}

struct facts facts_join(struct facts a, struct facts b) {
    return (struct facts){wide_min(a.low, b.low), wide_max(a.high, b.high), a.zeros & b.zeros};
}

unsigned facts_trailing_zeros(struct facts facts) {
    return facts.zeros == UINT64_MAX ? 64 : (unsigned)__builtin_ctzll(~facts.zeros);
}

static struct facts with_zeros(struct facts facts, uint64_t zeros) {
    facts.zeros |= zeros;
    return facts;
}

static wide product(wide a, wide b) {
    if (a == (int32_t)a && b == (int64_t)b)
        return a * b;
    wide result;
    if (ckd_mul(&result, a, b))
        return (a < 0) == (b < 0) ? HUGE_BOUND : -HUGE_BOUND;
    return wide_max(-HUGE_BOUND, wide_min(result, HUGE_BOUND));
}

static wide quotient(wide a, wide b) {
    return a / b;
}

/* The range of a function that is monotonic in each argument. */
static struct facts corners(wide (*apply)(wide, wide), struct facts a, struct facts b) {
    wide w = apply(a.low, b.low);
    wide x = apply(a.low, b.high);
    wide y = apply(a.high, b.low);
    wide z = apply(a.high, b.high);
    return facts_range(wide_min(wide_min(w, x), wide_min(y, z)),
                       wide_max(wide_max(w, x), wide_max(y, z)));
}

static wide largest_magnitude(struct facts facts) {
    return wide_max(wide_abs(facts.low), wide_abs(facts.high));
}

static uint64_t shared_low_zeros(struct facts a, struct facts b) {
    return low_bits(facts_trailing_zeros(facts_join(a, b)));
}

static bool is_power_of_two(struct facts facts) {
    return facts.low == facts.high && facts.low <= UINT64_MAX && wide_is_power_of_two(facts.low);
}

static struct facts multiply(struct facts a, struct facts b) {
    uint64_t zeros = low_bits(facts_trailing_zeros(a) + facts_trailing_zeros(b));
    if (is_power_of_two(b))
        zeros |= a.zeros << __builtin_ctzll((uint64_t)b.low);
    return with_zeros(corners(product, a, b), zeros);
}

static struct facts divide(enum op op, struct facts a, struct facts b) {
    if (b.low <= 0 && b.high >= 0) {
        wide most = largest_magnitude(a);
        return facts_range(a.low >= 0 && b.low >= 0 ? 0 : -most, most);
    }
    return corners(op == OP_DIV ? quotient : wide_floordiv, a, b);
}

/* `%` takes the sign of a, floormod that of b. */
static struct facts remainder_of(enum op op, struct facts a, struct facts b) {
    wide most = wide_max(largest_magnitude(b) - 1, 0);
    struct facts range = facts_range(b.low < 0 ? -most : 0, b.high > 0 ? most : 0);
    if (op == OP_MOD || (a.low >= 0 && b.low >= 0))
        range =
            facts_range(wide_max(-most, wide_min(a.low, 0)), wide_min(most, wide_max(a.high, 0)));
    return with_zeros(range, shared_low_zeros(a, b));
}

static struct facts shift(enum op op, enum dtype type, struct facts a, struct facts count) {
    wide least = wide_max(count.low, 0);
    wide most = wide_min(count.high, dtype_bits(type) - 1);
    if (least > most)
        return facts_range(-HUGE_BOUND, HUGE_BOUND);
    struct facts factor = facts_range((wide)1 << least, (wide)1 << most);
    if (op == OP_SHL)
        return multiply(a, with_zeros(factor, low_bits((unsigned)least)));
    return with_zeros(corners(wide_floordiv, a, factor), least == most ? a.zeros >> least : 0);
}

static struct facts bitwise(enum op op, enum dtype type, struct facts a, struct facts b) {
    struct facts any = facts_of_type(type);
    if (op == OP_AND) {
        wide high = wide_min(a.low >= 0 ? a.high : any.high, b.low >= 0 ? b.high : any.high);
        return with_zeros(a.low >= 0 || b.low >= 0 ? facts_range(0, high) : any, a.zeros | b.zeros);
    }
    if (a.low >= 0 && b.low >= 0)
        any = facts_range(op == OP_OR ? wide_max(a.low, b.low) : 0,
                          wide_min(a.high + b.high, any.high));
    return with_zeros(any, a.zeros & b.zeros);
}

static struct facts truth(bool always, bool never) {
    return facts_range(always, !never);
}

/* The result over unbounded integers. */
static struct facts mathematical(enum op op, enum dtype type, const struct facts *args) {
    struct facts a = args[0];
    struct facts b = args[op_info(op)->arguments > 1 && op != OP_BITCAST];
    bool same = a.low == a.high && b.low == b.high && a.low == b.low;
    bool apart = a.high < b.low || b.high < a.low;
    switch (op) {
    case OP_BITCAST: return a;
    case OP_CONVERT:
        return type == DTYPE_BOOL ? truth(a.low > 0 || a.high < 0, !a.low && !a.high) : a;
    case OP_NEGATE: return with_zeros(facts_range(-a.high, -a.low), shared_low_zeros(a, a));
    case OP_COMPLEMENT: return facts_range(-a.high - 1, -a.low - 1);
    case OP_ADD:
        return with_zeros(facts_range(a.low + b.low, a.high + b.high),
                          facts_disjoint(a, b) ? a.zeros & b.zeros : shared_low_zeros(a, b));
    case OP_SUB:
        return with_zeros(facts_range(a.low - b.high, a.high - b.low), shared_low_zeros(a, b));
    case OP_MUL: return is_power_of_two(a) ? multiply(b, a) : multiply(a, b);
    case OP_DIV:
    case OP_FLOORDIV: return divide(op, a, b);
    case OP_MOD:
    case OP_FLOORMOD: return remainder_of(op, a, b);
    case OP_SHL:
    case OP_SHR: return shift(op, type, a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(op, type, a, b);
    case OP_LT: return truth(a.high < b.low, a.low >= b.high);
    case OP_LE: return truth(a.high <= b.low, a.low > b.high);
    case OP_GT: return truth(a.low > b.high, a.high <= b.low);
    case OP_GE: return truth(a.low >= b.high, a.high < b.low);
    case OP_EQ: return truth(same, apart);
    case OP_NE: return truth(apart, same);
    case OP_NOT: return truth(!a.high, a.low);
    case OP_LOGICAL_AND: return truth(a.low && b.low, !a.high || !b.high);
    case OP_LOGICAL_OR: return truth(a.low || b.low, !a.high && !b.high);
    case OP_SELECT: return facts_join(b, args[2]);
    case OP_MIN:
        return (struct facts){wide_min(a.low, b.low), wide_min(a.high, b.high), a.zeros & b.zeros};
    case OP_MAX:
        return (struct facts){wide_max(a.low, b.low), wide_max(a.high, b.high), a.zeros & b.zeros};
    case OP_ABS: return facts_range(wide_max(0, wide_max(a.low, -a.high)), largest_magnitude(a));
    default: return facts_of_type(type);
    }
}

static bool overflow_is_undefined(enum op op, enum dtype type) {
    return dtype_is_signed(type) && (op == OP_ADD || op == OP_SUB || op == OP_MUL ||
                                     op == OP_NEGATE || op == OP_ABS || op_divides(op));
}

struct facts facts_apply(enum op op, enum dtype type, const struct facts *args, bool *exact) {
    struct facts result = mathematical(op, type, args);
    struct facts any = facts_of_type(type);
    bool sometimes_fits = result.low <= any.high && result.high >= any.low;
    *exact = facts_within(result, any.low, any.high) ||
             (overflow_is_undefined(op, type) && sometimes_fits);
    if (!*exact)
        return with_zeros(any, result.zeros & low_bits(dtype_bits(type) - 1));
    wide low = wide_max(result.low, any.low);
    wide high = wide_min(result.high, any.high);
    if (low >= 0)
        high = wide_max(low, wide_min(high, UINT64_MAX - (wide)result.zeros));
    return with_zeros(facts_range(low, high), result.zeros);
}
