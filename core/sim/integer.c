/* Integer arithmetic (PTX ISA, "Integer Arithmetic Instructions", and "Extended-Precision"). */
#include "core/sim/machine.h"

static uint64_t saturated(wide value) {
    return (uint64_t)wide_max(INT32_MIN, wide_min(value, INT32_MAX));
}

static uint64_t high_half(const struct type *type, uint64_t a, uint64_t b) {
    return (uint64_t)((uwide)type_number(type, a) * (uwide)type_number(type, b) >> type->bits);
}

/* A high half is bits 16 to 47. */
static uint64_t product24(const struct form *form, uint64_t a, uint64_t b) {
    struct type narrow = {.mask = (1 << 24) - 1, .sign = form->type.sign >> 8};
    return type_extend(&narrow, a) * type_extend(&narrow, b) >> (HAS(form, hi) ? 16 : 0);
}

static uint64_t add_saturating(const struct form *form, uint64_t a, uint64_t b) {
    return HAS(form, sat) ? saturated(type_number(&form->type, a) + type_number(&form->type, b))
                          : a + b;
}

/* PTX leaves the result of a division by zero to the machine. Here it is all ones. */
static uint64_t divide(const struct type *type, uint64_t a, uint64_t b, bool remainder) {
    a = type_extend(type, a);
    b = type_extend(type, b);
    if (!b)
        return UINT64_MAX;
    if (!type->sign)
        return remainder ? a % b : a / b;
    if (b == UINT64_MAX)
        return remainder ? 0 : -a;
    return (uint64_t)(remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

static inline uint64_t extreme(const struct form *form, uint64_t a, uint64_t b, bool greater) {
    const struct type *type = &form->type;
    uint64_t chosen = (type_key(type, a) > type_key(type, b)) == greater ? a : b;
    return HAS(form, relu) && chosen & type->sign ? 0 : chosen & type->mask;
}

static inline uint64_t extremes(const struct form *form, uint64_t a, uint64_t b, bool greater) {
    uint64_t low = extreme(form, a, b, greater);
    return form->type.count == 1 ? low : low | extreme(form, a >> 16, b >> 16, greater) << 16;
}

/* `a` has `count` elements, and `b` has bytes. */
static uint64_t dot_product(const struct form *form, uint64_t a, uint64_t b, unsigned count) {
    unsigned width = 32 / count;
    struct type of_a = {.mask = (1U << width) - 1, .sign = form->type.sign >> (32 - width)};
    struct type of_b = {.mask = UINT8_MAX, .sign = form->source.sign >> 24};
    uint64_t sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += type_extend(&of_a, a >> i * width) * type_extend(&of_b, b >> i * 8);
    return sum;
}

/* Of `count` elements in each. With .add their sum, or else each in its place. */
static uint64_t differences(const struct form *form, uint64_t a, uint64_t b, uint64_t c,
                            unsigned count) {
    unsigned width = 32 / count;
    struct type of_a = {.mask = (1U << width) - 1, .sign = form->source.sign >> (32 - width)};
    struct type of_b = {.mask = of_a.mask, .sign = form->third.sign >> (32 - width)};
    wide most = HAS(form, sat) ? of_a.mask >> (form->type.sign != 0) : INT32_MAX;
    uint64_t packed = 0;
    for (unsigned at = 0; at < 32; at += width) {
        wide distance = wide_abs(type_number(&of_a, a >> at) - type_number(&of_b, b >> at));
        c += (uint64_t)distance;
        packed |= ((uint64_t)wide_min(distance, most) & of_a.mask) << at;
    }
    return HAS(form, add) ? c : packed;
}

LANEWISE(add, a + b)
LANEWISE(add_pairs, ((a + b) & 0xffff) | ((a & 0xffff0000) + (b & 0xffff0000)))
LANEWISE(add_sat, add_saturating(form, a, b))
LANEWISE(sub, a - b)
LANEWISE(sub_sat, saturated(type_number(&form->type, a) - type_number(&form->type, b)))
LANEWISE(mad_lo, (a * b) + c)
LANEWISE(mad_hi, add_saturating(form, high_half(&form->type, a, b), c))
LANEWISE(mad_wide, (type_extend(&form->type, a) * type_extend(&form->type, b)) + c)
LANEWISE(mad24, add_saturating(form, product24(form, a, b), c))
LANEWISE(sad, c + (type_key(&form->type, a) < type_key(&form->type, b) ? b - a : a - b))
LANEWISE(div, divide(&form->type, a, b, false))
LANEWISE(rem, divide(&form->type, a, b, true))
LANEWISE(abs, (a & form->type.sign) ? -a : a)
LANEWISE(neg, -a)
LANEWISE(min, extremes(form, a, b, false))
LANEWISE(max, extremes(form, a, b, true))
LANEWISE(vabsdiff2, differences(form, a, b, c, 2))
LANEWISE(vabsdiff4, differences(form, a, b, c, 4))
LANEWISE(dp4a, c + dot_product(form, a, b, 4))
LANEWISE(dp2a, c + dot_product(form, a, HAS(form, hi) ? b >> 16 : b, 2))

/* The instructions that take the carry flag have a `c` at the end of their name. A subtraction adds
 * the complement, so it sets the flag when it does not borrow: NVRTC's own 128-bit division reads
 * it with `addc`. */
static void run_carrying(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    const char *name = form->family->name;
    bool subtracts = *name == 's';
    uint64_t *carry = machine->banks[BANK_WARP][WARP_CARRY];
    LANE_EACH (lane, mask) {
        uint64_t a = op_row(machine, op, 1)[lane];
        uint64_t b = op_row(machine, op, 2)[lane];
        if (*name == 'm') {
            a = HAS(form, hi) ? high_half(&form->type, a, b) : a * b;
            b = op_row(machine, op, 3)[lane];
        }
        uint64_t carried = name[3] == 'c' ? carry[lane] : subtracts;
        uwide result =
            (uwide)(a & form->type.mask) + ((subtracts ? ~b : b) & form->type.mask) + carried;
        op_row(machine, op, 0)[lane] = (uint64_t)result;
        if (HAS(form, cc))
            carry[lane] = (uint64_t)(result >> form->type.bits) & 1;
    }
}

#define INTEGERS "u16 u32 u64 s16 s32 s64"

/* A multiplication is a `mad` whose missing operand is 0. */
const struct family sim_integer_families[] = {
    {"add", INTEGERS, .run = run_add},
    {"add", "u16x2 s16x2", .run = run_add_pairs},
    {"add.sat", "s32", .run = run_add_sat},
    {"sub", INTEGERS, .run = run_sub},
    {"sub.sat", "s32", .run = run_sub_sat},
    {"mul.lo", INTEGERS, .run = run_mad_lo},
    {"mul.hi", INTEGERS, .run = run_mad_hi},
    {"mul.wide", INTEGERS, .run = run_mad_wide},
    {"mad.lo", INTEGERS, .run = run_mad_lo},
    {"mad.hi", "sat " INTEGERS, .run = run_mad_hi},
    {"mad.wide", INTEGERS, .run = run_mad_wide},
    {"mul24", "hi lo u32 s32", .run = run_mad24},
    {"mad24", "hi lo sat u32 s32", .run = run_mad24},
    {"sad", INTEGERS, .run = run_sad},
    {"div", INTEGERS, .run = run_div},
    {"rem", INTEGERS, .run = run_rem},
    {"abs", INTEGERS, .run = run_abs},
    {"neg", INTEGERS, .run = run_neg},
    {"min", "relu u16x2 s16x2 " INTEGERS, .run = run_min},
    {"max", "relu u16x2 s16x2 " INTEGERS, .run = run_max},
    {"vabsdiff2", "sat add u32 s32", .run = run_vabsdiff2},
    {"vabsdiff4", "sat add u32 s32", .run = run_vabsdiff4},
    {"dp4a", "u32 s32", .run = run_dp4a},
    {"dp2a", "hi lo u32 s32", .run = run_dp2a},
    {"add.cc", INTEGERS, .run = run_carrying},
    {"sub.cc", INTEGERS, .run = run_carrying},
    {"mad.cc", "hi lo " INTEGERS, .run = run_carrying},
    {"addc", "cc " INTEGERS, .run = run_carrying},
    {"subc", "cc " INTEGERS, .run = run_carrying},
    {"madc", "cc hi lo " INTEGERS, .run = run_carrying},
    {0},
};
