/* Arithmetic on uint128 in two halves. Carries come from comparisons, since the carry flag may be
 * the user's, between an `add.cc` and its `addc`. */
#include "core/lower/lowerer.h"

#define WORD(coder, opcode, ...) COMPUTE(coder, DTYPE_UINT64, opcode, __VA_ARGS__)
#define TEST(coder, opcode, ...) COMPUTE(coder, DTYPE_BOOL, opcode, __VA_ARGS__)

struct ptx_operand wide_vector(const struct coder *coder, struct halves halves) {
    return coder_group(coder, PTX_VECTOR, PTX_OPERANDS(halves.low, halves.high));
}

struct halves wide_new(struct coder *coder) {
    struct ptx_operand low = coder_register(coder, nullptr, DTYPE_UINT64);
    return (struct halves){low, coder_register(coder, nullptr, DTYPE_UINT64)};
}

struct halves wide_split(struct coder *coder, struct ptx_operand value) {
    struct halves halves = wide_new(coder);
    EMIT(coder, "mov.b128", wide_vector(coder, halves), value);
    return halves;
}

struct ptx_operand wide_join(struct coder *coder, struct halves halves) {
    halves.low = coder_in_register(coder, DTYPE_UINT64, halves.low);
    halves.high = coder_in_register(coder, DTYPE_UINT64, halves.high);
    return COMPUTE(coder, DTYPE_UINT128, "mov.b128", wide_vector(coder, halves));
}

static struct halves each_half(struct coder *coder, const char *opcode, struct halves a,
                               struct halves b) {
    struct ptx_operand low = WORD(coder, opcode, a.low, b.low);
    return (struct halves){low, WORD(coder, opcode, a.high, b.high)};
}

static struct halves add_or_subtract(struct coder *coder, enum op op, struct halves a,
                                     struct halves b) {
    const char *opcode = op == OP_ADD ? "add.u64" : "sub.u64";
    struct halves result = each_half(coder, opcode, a, b);
    struct ptx_operand carries =
        TEST(coder, "setp.lt.u64", op == OP_ADD ? result.low : a.low, b.low);
    result.high = WORD(coder, opcode, result.high,
                       lower_conversion(coder, DTYPE_UINT64, DTYPE_BOOL, carries));
    return result;
}

static struct halves multiply(struct coder *coder, struct halves a, struct halves b) {
    struct ptx_operand high = WORD(coder, "mul.hi.u64", a.low, b.low);
    high = WORD(coder, "mad.lo.u64", a.low, b.high, high);
    high = WORD(coder, "mad.lo.u64", a.high, b.low, high);
    return (struct halves){WORD(coder, "mul.lo.u64", a.low, b.low), high};
}

/* PTX shifts by 64 or more to 0, and a count that has gone negative is such a one. */
struct halves wide_shift(struct coder *coder, enum op op, struct halves a,
                         struct ptx_operand count) {
    bool left = op == OP_SHL;
    const char *along = left ? "shl.b64" : "shr.u64";
    struct ptx_operand giver = left ? a.low : a.high;
    struct ptx_operand short_by = COMPUTE(coder, DTYPE_UINT32, "sub.u32", immediate(64), count);
    struct ptx_operand past = COMPUTE(coder, DTYPE_UINT32, "sub.u32", count, immediate(64));
    struct ptx_operand taker = WORD(coder, along, left ? a.high : a.low, count);
    taker =
        WORD(coder, "or.b64", taker, WORD(coder, left ? "shr.u64" : "shl.b64", giver, short_by));
    taker = WORD(coder, "or.b64", taker, WORD(coder, along, giver, past));
    giver = WORD(coder, along, giver, count);
    return left ? (struct halves){giver, taker} : (struct halves){taker, giver};
}

static struct ptx_operand is_less(struct coder *coder, struct halves a, struct halves b) {
    struct ptx_operand in_low = TEST(coder, "setp.lt.u64", a.low, b.low);
    in_low = TEST(coder, "setp.eq.and.u64", a.high, b.high, in_low);
    return TEST(coder, "setp.lt.or.u64", a.high, b.high, in_low);
}

static struct halves choose(struct coder *coder, struct ptx_operand condition, struct halves a,
                            struct halves b) {
    struct ptx_operand low = WORD(coder, "selp.u64", a.low, b.low, condition);
    return (struct halves){low, WORD(coder, "selp.u64", a.high, b.high, condition)};
}

static void move(struct coder *coder, struct halves to, struct halves from) {
    EMIT(coder, "mov.b64", to.low, from.low);
    EMIT(coder, "mov.b64", to.high, from.high);
}

static struct ptx_operand top_bit(struct coder *coder, struct ptx_operand word) {
    return WORD(coder, "shr.u64", word, immediate(63));
}

/* 2 * a + bit */
static struct halves shift_in(struct coder *coder, struct halves a, struct ptx_operand bit) {
    struct ptx_operand high =
        WORD(coder, "mad.lo.u64", a.high, immediate(2), top_bit(coder, a.low));
    return (struct halves){WORD(coder, "mad.lo.u64", a.low, immediate(2), bit), high};
}

/* Long division, a bit at a time: the dividend moves out of `digits` as the quotient moves in. */
static struct halves divide(struct coder *coder, bool wants_quotient, struct halves a,
                            struct halves b) {
    struct halves digits = wide_new(coder);
    struct halves rest = wide_new(coder);
    struct ptx_operand left = coder_register(coder, nullptr, DTYPE_UINT32);
    struct ptx_operand again = coder_label(coder, "divide");
    move(coder, digits, a);
    move(coder, rest, (struct halves){immediate(0), immediate(0)});
    EMIT(coder, "mov.b32", left, immediate(128));
    coder_place_label(coder, again);
    struct halves grown = shift_in(coder, rest, top_bit(coder, digits.high));
    struct ptx_operand too_small = is_less(coder, grown, b);
    move(coder, rest, choose(coder, too_small, grown, add_or_subtract(coder, OP_SUB, grown, b)));
    struct ptx_operand digit = WORD(coder, "selp.u64", immediate(0), immediate(1), too_small);
    move(coder, digits, shift_in(coder, digits, digit));
    EMIT(coder, "sub.u32", left, left, immediate(1));
    coder_branch(
        coder, coder_condition(coder, TEST(coder, "setp.ne.u32", left, immediate(0)), true), again);
    return wants_quotient ? digits : rest;
}

static struct ptx_operand compare(struct coder *coder, enum op op, struct halves a,
                                  struct halves b) {
    if (op == OP_EQ || op == OP_NE)
        return TEST(coder, op == OP_EQ ? "setp.eq.and.u64" : "setp.ne.or.u64", a.high, b.high,
                    TEST(coder, op == OP_EQ ? "setp.eq.u64" : "setp.ne.u64", a.low, b.low));
    struct ptx_operand less =
        op == OP_LT || op == OP_GE ? is_less(coder, a, b) : is_less(coder, b, a);
    return op == OP_LT || op == OP_GT ? less : TEST(coder, "not.pred", less);
}

static struct halves apply_binary(struct coder *coder, enum op op, struct halves a,
                                  struct halves b) {
    switch (op) {
    case OP_ADD:
    case OP_SUB: return add_or_subtract(coder, op, a, b);
    case OP_MUL: return multiply(coder, a, b);
    case OP_AND: return each_half(coder, "and.b64", a, b);
    case OP_XOR: return each_half(coder, "xor.b64", a, b);
    case OP_OR: return each_half(coder, "or.b64", a, b);
    case OP_MIN: return choose(coder, is_less(coder, a, b), a, b);
    case OP_MAX: return choose(coder, is_less(coder, a, b), b, a);
    default: return divide(coder, op == OP_DIV || op == OP_FLOORDIV, a, b);
    }
}

struct ptx_operand lower_wide(struct coder *coder, const struct expr *expr) {
    struct ptx_operand first = lower_expr(coder, expr->args[0]);
    if (expr->op == OP_ABS)
        return first;
    struct halves a = wide_split(coder, first);
    if (expr->count == 1) {
        struct ptx_operand word = immediate(expr->op == OP_NEGATE ? 0 : -1);
        return wide_join(coder, add_or_subtract(coder, OP_SUB, (struct halves){word, word}, a));
    }
    if (op_info(expr->op)->rule == RULE_SHIFT) {
        struct expr *count = expr_convert(coder->arena, DTYPE_UINT32, expr->args[1]);
        return wide_join(coder, wide_shift(coder, expr->op, a, lower_expr(coder, count)));
    }
    struct halves b = wide_split(coder, lower_expr(coder, expr->args[1]));
    return op_info(expr->op)->rule == RULE_COMPARISON
               ? compare(coder, expr->op, a, b)
               : wide_join(coder, apply_binary(coder, expr->op, a, b));
}
