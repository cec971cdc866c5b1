/* Integer arithmetic on ranges and on low bits, as PTX defines it: everything wraps. */
#include "core/findings/estimate.h"

#include "core/number/value.h"

struct span {
    wide low;
    wide high;
};

static const struct span everything = {-((wide)1 << 100), (wide)1 << 100};

struct estimate estimate_constant(int64_t number) {
    return (struct estimate){.low = number,
                             .high = number,
                             .residue = (uint64_t)number,
                             .known = ALL_BITS,
                             .knowable = ALL_BITS};
}

struct estimate estimate_unknown(unsigned bits) {
    int64_t high = bits == 1 ? 1 : (int64_t)low_bits(UINT64_MAX, bits - 1);
    return (struct estimate){.low = bits == 1 ? 0 : -high - 1, .high = high};
}

struct estimate estimate_range(int64_t low, int64_t high, uint32_t varies) {
    return low == high ? estimate_constant(low)
                       : (struct estimate){
                             .low = low, .high = high, .varies = varies, .knowable = ALL_BITS};
}

struct estimate estimate_join(struct estimate a, struct estimate b, uint32_t varies,
                              unsigned bits) {
    struct estimate both = a;
    if (a.origin != b.origin || a.form != b.form || a.is_moved != b.is_moved) {
        both = estimate_unknown(bits);
        both.origin = varies ? &origin_mixed : nullptr;
    } else {
        both.low = MIN(a.low, b.low);
        both.high = MAX(a.high, b.high);
        both.known = (uint8_t)MIN(MIN(a.known, b.known), trailing_zeros(a.residue ^ b.residue));
        both.residue = low_bits(a.residue, both.known);
        both.is_remote |= b.is_remote;
    }
    both.knowable = varies ? MAX(a.knowable, b.knowable) : both.known;
    both.varies = varies;
    return both;
}

static struct span span_of(struct estimate value, unsigned bits, bool is_signed) {
    wide modulus = (wide)1 << bits;
    if (is_signed || value.low >= 0)
        return (struct span){value.low, value.high};
    return value.high < 0 ? (struct span){value.low + modulus, value.high + modulus}
                          : (struct span){0, modulus - 1};
}

static struct span span_product(struct span a, struct span b) {
    wide corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return (struct span){MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
                         MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3]))};
}

static struct span span_quotient(struct span a, struct span b) {
    if (b.low <= 0)
        return everything;
    return (struct span){MIN(a.low / b.low, a.low / b.high), MAX(a.high / b.low, a.high / b.high)};
}

static struct span span_remainder(struct span a, struct span b) {
    if (b.low <= 0)
        return everything;
    if (b.low == b.high && a.low / b.low == a.high / b.low)
        return (struct span){a.low % b.low, a.high % b.low};
    return (struct span){a.low < 0 ? 1 - b.high : 0, MAX(0, MIN(a.high, b.high - 1))};
}

/* The bits that are the same over a range come before the first in which its ends differ. */
static uint64_t changing_bits(struct estimate value) {
    uint64_t differing = (uint64_t)(value.low ^ value.high);
    uint64_t changing = differing ? UINT64_MAX >> __builtin_clzll(differing) : 0;
    return changing & ~low_bits(UINT64_MAX, value.known);
}

/* Which bits are surely set, and which may be. */
struct bit_bounds {
    uint64_t surely;
    uint64_t maybe;
};

static struct bit_bounds bit_bounds_of(struct estimate value) {
    uint64_t changing = changing_bits(value);
    uint64_t sample = ((uint64_t)value.low & ~low_bits(UINT64_MAX, value.known)) | value.residue;
    return (struct bit_bounds){sample & ~changing, sample | changing};
}

static struct bit_bounds combine_bits(enum action action, struct estimate a, struct estimate b) {
    struct bit_bounds x = bit_bounds_of(a), y = bit_bounds_of(b);
    if (action == DO_AND)
        return (struct bit_bounds){x.surely & y.surely, x.maybe & y.maybe};
    if (action == DO_OR)
        return (struct bit_bounds){x.surely | y.surely, x.maybe | y.maybe};
    uint64_t changing = (x.surely ^ x.maybe) | (y.surely ^ y.maybe);
    return (struct bit_bounds){(x.surely ^ y.surely) & ~changing, (x.surely ^ y.surely) | changing};
}

static struct span span_bitwise(enum action action, struct estimate a, struct estimate b) {
    struct bit_bounds bounds = combine_bits(action, a, b);
    if ((int64_t)(bounds.surely ^ bounds.maybe) < 0)
        return everything;
    struct span span = {(int64_t)bounds.surely, (int64_t)bounds.maybe};
    if (a.low >= 0 && action == DO_AND)
        span.high = MIN(span.high, a.high);
    else if (a.low >= 0 && b.low >= 0)
        span.high = MIN(span.high, (wide)a.high + b.high);
    return span;
}

static struct span span_truth(bool always, bool never) {
    return (struct span){always, !never};
}

static bool surely_differ(struct estimate a, struct estimate b) {
    return a.high < b.low || b.high < a.low ||
           low_bits(a.residue ^ b.residue, MIN(a.known, b.known));
}

/* Before wrapping. A left shift has become a multiplication if its count is exact. */
static struct span span_result(struct operation operation, struct estimate a, struct estimate b) {
    enum action action = operation.action;
    bool ignores_sign = action == DO_ADD || action == DO_SUBTRACT || action == DO_MULTIPLY;
    unsigned bits = operation.from_bits;
    struct span x = span_of(a, bits, operation.is_signed || ignores_sign);
    struct span y = span_of(b, bits, operation.is_signed || ignores_sign);
    switch (action) {
    case DO_ADD: return (struct span){x.low + y.low, x.high + y.high};
    case DO_SUBTRACT: return (struct span){x.low - y.high, x.high - y.low};
    case DO_MULTIPLY: return span_product(x, y);
    case DO_MULTIPLY_HIGH:
        if (x.high > INT64_MAX && y.high > INT64_MAX)
            return everything;
        x = span_product(x, y);
        return (struct span){x.low >> bits, x.high >> bits};
    case DO_DIVIDE: return span_quotient(x, y);
    case DO_REMAINDER: return span_remainder(x, y);
    case DO_AND:
    case DO_OR:
    case DO_XOR: return span_bitwise(action, a, b);
    case DO_SHIFT_LEFT:
        if (b.low < 0 || b.high >= 32)
            return everything;
        return span_product(x, (struct span){(wide)1 << b.low, (wide)1 << b.high});
    case DO_SHIFT_RIGHT:
        y = span_of(b, 32, false);
        y = (struct span){MIN(y.low, bits), MIN(y.high, bits)};
        return (struct span){MIN(x.low >> y.low, x.low >> y.high),
                             MAX(x.high >> y.low, x.high >> y.high)};
    case DO_MINIMUM: return (struct span){MIN(x.low, y.low), MIN(x.high, y.high)};
    case DO_MAXIMUM: return (struct span){MAX(x.low, y.low), MAX(x.high, y.high)};
    case DO_LESS: return span_truth(x.high < y.low, x.low >= y.high);
    case DO_EQUAL: return span_truth(a.low == b.high && a.high == b.low, surely_differ(a, b));
    case DO_RESIZE:
    case DO_TAKE_OFFSET: return x;
    case DO_TO_GENERIC:
    case DO_TO_WINDOW:
    case DO_IS_IN_SPACE:
    case DO_TO_REMOTE: break;
    }
    return everything;
}

struct low_part {
    uint64_t residue;
    unsigned known;
    unsigned knowable;
};

static unsigned zero_bits(struct estimate value) {
    return MIN(value.known, trailing_zeros(value.residue));
}

/* A factor that is 0 somewhere in the set makes the product exact there. */
static unsigned knowable_of_product(struct estimate a, struct estimate b) {
    bool may_vanish = b.low <= 0 && b.high >= 0 && !estimate_is_blind(b);
    return may_vanish ? ALL_BITS : a.knowable + zero_bits(b);
}

static struct low_part low_bitwise(enum action action, struct estimate a, struct estimate b) {
    struct bit_bounds bounds = combine_bits(action, a, b);
    uint64_t changing = bounds.surely ^ bounds.maybe;
    unsigned knowable = MIN(a.knowable, b.knowable);
    return (struct low_part){bounds.surely, trailing_zeros(changing),
                             low_bits(changing, knowable) == changing ? ALL_BITS : knowable};
}

static struct low_part low_result(struct operation operation, struct estimate a,
                                  struct estimate b) {
    unsigned known = MIN(a.known, b.known), knowable = MIN(a.knowable, b.knowable);
    struct low_part none = {.knowable = knowable == ALL_BITS ? ALL_BITS : 0};
    switch (operation.action) {
    case DO_ADD: return (struct low_part){a.residue + b.residue, known, knowable};
    case DO_SUBTRACT: return (struct low_part){a.residue - b.residue, known, knowable};
    case DO_MULTIPLY:
        return (struct low_part){a.residue * b.residue,
                                 MIN(a.known + zero_bits(b), b.known + zero_bits(a)),
                                 MIN(knowable_of_product(a, b), knowable_of_product(b, a))};
    case DO_REMAINDER:
        return b.low <= 0 ? none
                          : (struct low_part){a.residue, MIN(a.known, zero_bits(b)), none.knowable};
    case DO_AND:
    case DO_OR:
    case DO_XOR: return low_bitwise(operation.action, a, b);
    case DO_SHIFT_LEFT: return (struct low_part){0, zero_bits(a), none.knowable};
    case DO_SHIFT_RIGHT:
        if (!estimate_is_exact(b) || b.low < 0 || b.low >= a.known || estimate_is_exact(a))
            return none;
        return (struct low_part){a.residue >> b.low, a.known - (unsigned)b.low, none.knowable};
    case DO_MINIMUM:
    case DO_MAXIMUM:
        return (struct low_part){a.residue, MIN(known, trailing_zeros(a.residue ^ b.residue)),
                                 none.knowable};
    case DO_RESIZE:
    case DO_TAKE_OFFSET:
        return (struct low_part){a.residue, MIN(a.known, operation.from_bits), knowable};
    case DO_MULTIPLY_HIGH:
    case DO_DIVIDE:
    case DO_LESS:
    case DO_EQUAL:
    case DO_TO_GENERIC:
    case DO_TO_WINDOW:
    case DO_IS_IN_SPACE:
    case DO_TO_REMOTE: break;
    }
    return none;
}

static struct estimate wrap(struct span span, unsigned bits) {
    struct estimate value = estimate_unknown(bits);
    if (span.low >= value.low && span.high <= value.high)
        return (struct estimate){.low = (int64_t)span.low, .high = (int64_t)span.high};
    int64_t low = sign_extend((uint64_t)span.low, bits);
    int64_t high = sign_extend((uint64_t)span.high, bits);
    if (bits > 1 && span.high - ((wide)1 << bits) < span.low && low <= high)
        return (struct estimate){.low = low, .high = high};
    return value;
}

struct estimate estimate_apply_to_numbers(struct operation operation, struct estimate a,
                                          struct estimate b) {
    unsigned bits = operation.bits;
    if (operation.action == DO_SHIFT_LEFT && estimate_is_exact(b)) {
        operation.action = DO_MULTIPLY;
        b = estimate_constant((uint32_t)b.low < bits ? (int64_t)(UINT64_C(1) << b.low) : 0);
    }
    struct estimate result = wrap(span_result(operation, a, b), bits);
    if (estimate_is_exact(result))
        return estimate_constant(result.low);
    struct low_part part = low_result(operation, a, b);
    if (part.known >= bits)
        return estimate_constant(sign_extend(part.residue, bits));
    unsigned knowable = MAX(part.knowable, part.known);
    result.known = (uint8_t)part.known;
    result.residue = low_bits(part.residue, part.known);
    result.varies = knowable > part.known ? MAX(a.varies, b.varies) : 0;
    result.knowable = (uint8_t)(!result.varies     ? part.known
                                : knowable >= bits ? ALL_BITS
                                                   : knowable);
    return result;
}
