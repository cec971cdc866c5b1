/* Integer division. ptxas treats a constant divisor like any other, at some twenty instructions or
 * a call, so that becomes a multiplication here (Granlund and Montgomery, "Division by Invariant
 * Integers using Multiplication"). The dividend's range often allows the shortest form. */
#include "core/lower/lowerer.h"

/* Operations on integers of one type. */
struct divider {
    struct coder *coder;
    enum dtype type;
    int bits;
};

static struct ptx_operand apply(const struct divider *divider, const char *opcode,
                                struct ptx_operand a, struct ptx_operand b) {
    return COMPUTE(divider->coder, divider->type,
                   opcode_typed(divider->coder, opcode, divider->type), a, b);
}

static struct ptx_operand apply_to_bits(const struct divider *divider, const char *opcode,
                                        struct ptx_operand a, struct ptx_operand b) {
    return COMPUTE(divider->coder, divider->type,
                   opcode_untyped(divider->coder, opcode, divider->type), a, b);
}

static struct ptx_operand number(const struct divider *divider, wide value) {
    return immediate((int64_t)dtype_wrap(divider->type, value));
}

static struct ptx_operand shift_right(const struct divider *divider, struct ptx_operand a,
                                      int count) {
    return count ? apply(divider, "shr", a, immediate(count)) : a;
}

/* The least n for which 2^n is at least `value`. */
static int ceiling_log2(uwide value) {
    return value > 1 ? 64 - __builtin_clzll((uint64_t)(value - 1)) : 0;
}

/* x / divisor is (x * factor) >> (bits + shift). */
struct reciprocal {
    uwide factor; /* 0 if it would need one bit more than a register has */
    int shift;
};

/* The factor is rounded up, and holds for as long as that error times x stays below one. */
static struct reciprocal find_reciprocal(int bits, uwide divisor, uwide largest) {
    for (int shift = 0; shift < ceiling_log2(divisor); shift++) {
        uwide one = (uwide)1 << (bits + shift);
        uwide factor = one / divisor + 1;
        if ((factor * divisor - one) * largest < one)
            return (struct reciprocal){factor, shift};
    }
    return (struct reciprocal){};
}

/* The divisor is no power of two. */
static struct ptx_operand divide_unsigned(const struct divider *divider, struct ptx_operand a,
                                          uwide largest, uwide divisor) {
    int log = ceiling_log2(divisor);
    struct reciprocal reciprocal = find_reciprocal(divider->bits, divisor, largest);
    if (reciprocal.factor)
        return shift_right(divider,
                           apply(divider, "mul.hi", a, number(divider, (wide)reciprocal.factor)),
                           reciprocal.shift);
    /* The factor's top bit stands for `a` itself, which is added in halves so as not to overflow.
     */
    uwide lower_bits = ((((uwide)1 << log) - divisor) << divider->bits) / divisor + 1;
    struct ptx_operand part = apply(divider, "mul.hi", a, number(divider, (wide)lower_bits));
    struct ptx_operand half = shift_right(divider, apply(divider, "sub", a, part), 1);
    return shift_right(divider, apply(divider, "add", half, part), log - 1);
}

/* Shifts round down, so a negative dividend is put right to round toward zero. */
static struct ptx_operand divide_signed(const struct divider *divider, struct ptx_operand a,
                                        uwide largest, uwide divisor) {
    struct ptx_operand sign = shift_right(divider, a, divider->bits - 1);
    if (wide_is_power_of_two((wide)divisor)) {
        struct ptx_operand bias =
            apply_to_bits(divider, "and", sign, number(divider, (wide)divisor - 1));
        return shift_right(divider, apply(divider, "add", a, bias), ceiling_log2(divisor));
    }
    struct reciprocal reciprocal = find_reciprocal(divider->bits, divisor, largest);
    struct ptx_operand factor = number(divider, (wide)reciprocal.factor);
    struct ptx_operand high = apply(divider, "mul.hi", a, factor);
    if (factor.value < 0)
        high = apply(divider, "add", high, a);
    return apply(divider, "sub", shift_right(divider, high, reciprocal.shift), sign);
}

/* C's quotient or remainder. */
static struct ptx_operand divide(const struct divider *divider, const struct expr *expr,
                                 struct ptx_operand a, struct ptx_operand b, bool wants_quotient) {
    struct coder *coder = divider->coder;
    wide divisor = expr->args[1]->op == OP_CONST ? expr->args[1]->bits : 0;
    if (!divisor)
        return apply(divider, wants_quotient ? "div" : "rem", a,
                     coder_in_register(coder, divider->type, b));
    struct facts dividend = expr->args[0]->facts;
    uwide largest = (uwide)wide_max(wide_abs(dividend.low), wide_abs(dividend.high));
    struct ptx_operand quotient =
        (dtype_is_signed(divider->type) ? divide_signed : divide_unsigned)(
            divider, a, largest, (uwide)wide_abs(divisor));
    if (wants_quotient)
        return divisor > 0 ? quotient : apply(divider, "sub", immediate(0), quotient);
    return COMPUTE(coder, divider->type, opcode_typed(coder, "mad.lo", divider->type), quotient,
                   number(divider, -wide_abs(divisor)), a);
}

/* C's result, stepped down where the remainder and the divisor differ in sign. */
static struct ptx_operand divide_floored(const struct divider *divider, const struct expr *expr,
                                         struct ptx_operand a, struct ptx_operand b) {
    struct coder *coder = divider->coder;
    struct ptx_operand rest = divide(divider, expr, a, b, false);
    struct ptx_operand steps; /* -1 or 0 */
    if (expr->args[1]->facts.low > 0) {
        steps = shift_right(divider, rest, divider->bits - 1);
    } else {
        steps = shift_right(divider, apply_to_bits(divider, "xor", rest, b), divider->bits - 1);
        steps = COMPUTE(coder, divider->type, opcode_typed(coder, "selp", divider->type), steps,
                        immediate(0), lower_conversion(coder, DTYPE_BOOL, divider->type, rest));
    }
    if (expr->op == OP_FLOORDIV)
        return apply(divider, "add", divide(divider, expr, a, b, true), steps);
    return apply(divider, "add", rest, apply_to_bits(divider, "and", b, steps));
}

struct ptx_operand lower_division(struct coder *coder, const struct expr *expr) {
    bool wants_quotient = expr->op == OP_DIV || expr->op == OP_FLOORDIV;
    bool floors = expr->op == OP_FLOORDIV || expr->op == OP_FLOORMOD;
    bool is_natural = expr->args[0]->facts.low >= 0 && expr->args[1]->facts.low >= 0;
    unsigned bits = dtype_bits(expr->type);
    struct divider divider = {coder, dtype_integer(bits, !is_natural), (int)bits};
    struct ptx_operand a = lower_expr(coder, expr->args[0]);
    struct ptx_operand b = lower_expr(coder, expr->args[1]);
    wide divisor = expr->args[1]->op == OP_CONST ? expr->args[1]->bits : 0;
    if (wide_is_power_of_two(divisor) && (is_natural || floors))
        return wants_quotient ? shift_right(&divider, a, ceiling_log2((uwide)divisor))
                              : apply_to_bits(&divider, "and", a, number(&divider, divisor - 1));
    return floors && !is_natural ? divide_floored(&divider, expr, a, b)
                                 : divide(&divider, expr, a, b, wants_quotient);
}
