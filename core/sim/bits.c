/* Moves, logic, shifts and fields of bits (PTX ISA, "Logic and Shift Instructions" and others). */
#include "core/sim/machine.h"

static uint64_t low_ones(uint64_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* How many bits it takes to write the number. */
static unsigned width_of(uint64_t bits) {
    return bits ? 64 - (unsigned)__builtin_clzll(bits) : 0;
}

/* A negative number is shifted as its complement, which brings ones in. */
static inline uint64_t shift_right(const struct type *type, uint64_t a, uint64_t count) {
    uint64_t fill = ones_if((a & type->sign) != 0);
    return ((((a ^ fill) & type->mask) >> (count & 63)) & ones_if(count >> 6 == 0)) ^ fill;
}

static inline uint64_t clamp_or_wrap(const struct form *form, uint64_t count) {
    uint64_t excess = count & (HAS(form, clamp) ? 0xffffffe0 : 0);
    return excess ? 32 : count & 31;
}

/* To shift left by a count is to shift right by 32 less that. */
static uint64_t funnel_shift(const struct form *form, uint64_t a, uint64_t b, uint64_t c) {
    uint64_t both = b << 32 | (uint32_t)a;
    uint64_t count = clamp_or_wrap(form, c);
    uint64_t leftward = ones_if(HAS(form, l));
    return both >> ((count ^ leftward) + (leftward & 33));
}

static uint64_t look_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
    uint64_t result = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; i++)
        result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c) & ones_if(table >> i & 1);
    return result;
}

static uint64_t find_top(const struct form *form, uint64_t a) {
    unsigned width = width_of((a & form->type.sign ? ~a : a) & form->type.mask);
    if (!width)
        return UINT32_MAX;
    return HAS(form, shiftamt) ? form->type.bits - width : width - 1;
}

static uint64_t find_nth(uint64_t mask, uint32_t base, int32_t offset) {
    int64_t left = offset < 0 ? -(int64_t)offset : offset;
    for (uint32_t at = base; at < 32; at += offset < 0 ? UINT32_MAX : 1) {
        if (mask >> at & 1 && left-- <= 1)
            return at;
        if (!offset)
            break;
    }
    return UINT32_MAX;
}

static uint64_t reverse(uint64_t bits, unsigned width) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < width; i++)
        reversed = reversed << 1 | (bits >> i & 1);
    return reversed;
}

/* The low `length` bits, extended as the type says. */
static uint64_t extend_field(const struct type *type, uint64_t bits, uint64_t length) {
    uint64_t mask = low_ones(length);
    return type_extend(&(struct type){.mask = mask, .sign = type->sign ? mask - mask / 2 : 0},
                       bits);
}

static uint64_t insert_field(uint64_t field, uint64_t into, uint8_t position, uint8_t length) {
    if (position >= 64)
        return into;
    uint64_t mask = low_ones(length) << position;
    return (into & ~mask) | (field << position & mask);
}

/* A mode is a table of four controls. */
static uint64_t control_of_mode(const struct form *form, uint64_t c) {
    uint64_t table = HAS(form, f4e)   ? 0x6543543243213210
                     : HAS(form, b4e) ? 0x0123701267015670
                     : HAS(form, rc8) ? 0x3333222211110000
                     : HAS(form, ecl) ? 0x3333322232113210
                     : HAS(form, ecr) ? 0x3210221011100000
                                      : 0x3232101032321010;
    return table >> 16 * (c & 3);
}

/* Each 4 bits of the control pick one of the eight bytes; 8 more, its sign. */
static uint64_t permute(uint64_t a, uint64_t b, uint64_t control) {
    uint64_t both = b << 32 | (a & UINT32_MAX);
    uint64_t result = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++, control >>= 4) {
        uint64_t byte = both >> 8 * (control & 7);
        uint64_t sign = ones_if(byte >> 7 & 1);
        result |= ((byte ^ ((byte ^ sign) & ones_if(control >> 3 & 1))) & 0xff) << 8 * i;
    }
    return result;
}

LANEWISE(and, (a & b))
LANEWISE(or, a | b)
LANEWISE(xor, a ^ b)
LANEWISE(not, a ^ form->type.mask)
LANEWISE(cnot, !(a & form->type.mask))
LANEWISE(lop3, look_up(a, b, c, d))
LANEWISE(shl, a << (b & 63) & ones_if((b & 0xffffffc0) == 0))
LANEWISE(shr, shift_right(&form->type, a, b &UINT32_MAX))
LANEWISE(shf, funnel_shift(form, a, b, c))
LANEWISE(popc, (uint64_t)__builtin_popcountll(a & form->type.mask))
LANEWISE(clz, form->type.bits - width_of(a & form->type.mask))
LANEWISE(bfind, find_top(form, a))
LANEWISE(fns, find_nth(a, (uint32_t)b, (int32_t)c))
LANEWISE(brev, reverse(a, form->type.bits))
LANEWISE(bfe, extend_field(&form->type, shift_right(&form->type, a, (uint8_t)b), (uint8_t)c))
LANEWISE(bfi, insert_field(a, b, (uint8_t)c, (uint8_t)d))
LANEWISE(szext, extend_field(&form->type, a, clamp_or_wrap(form, b)))
LANEWISE(bmsk, low_ones(clamp_or_wrap(form, b)) << clamp_or_wrap(form, a))
LANEWISE(prmt, permute(a, b, c))
LANEWISE(prmt_mode, permute(a, b, control_of_mode(form, c)))

/* Packs, unpacks, or moves a vector: either side is the same bits in pieces of one size. */
static VECTORISED void run_move(struct machine *machine, const struct operation *op, lanes mask) {
    if (op->slot_count == 2) {
        row_put(op_row(machine, op, 0), op_row(machine, op, 1), mask);
        return;
    }
    unsigned total = op->form->count * op->form->type.bits;
    unsigned outs = op->first_count;
    unsigned ins = op->slot_count - outs;
    uint64_t piece = low_ones(total / ins);
    row words[2] = {};
    for (unsigned i = 0, at = 0; i < ins; i++, at += total / ins) {
        const uint64_t *in = op_row(machine, op, outs + i);
        LANE_ALL (lane)
            words[at / 64 % 2][lane] |= (in[lane] & piece) << at % 64;
    }
    for (unsigned i = 0, at = 0; i < outs; i++, at += total / outs) {
        row values;
        LANE_ALL (lane)
            values[lane] = words[at / 64 % 2][lane] >> at % 64;
        row_put(op_row(machine, op, i), values, mask);
    }
}

#define BITS "b16 b32 b64"

const struct family sim_bits_families[] = {
    {"mov", "v2 v4 pred b128 u16 u32 u64 s16 s32 s64 f32 f64 " BITS, .run = run_move},
    {"and", "pred " BITS, .run = run_and},
    {"or", "pred " BITS, .run = run_or},
    {"xor", "pred " BITS, .run = run_xor},
    {"not", "pred " BITS, .run = run_not},
    {"cnot", BITS, .run = run_cnot},
    {"lop3", "b32", .run = run_lop3},
    {"shl", BITS, .run = run_shl},
    {"shr", "u16 u32 u64 s16 s32 s64 " BITS, .run = run_shr},
    {"shf", "l r clamp wrap b32", .run = run_shf},
    {"popc", BITS, .run = run_popc},
    {"clz", BITS, .run = run_clz},
    {"bfind", "shiftamt u32 u64 s32 s64", .run = run_bfind},
    {"fns", "b32", .run = run_fns},
    {"brev", BITS, .run = run_brev},
    {"bfe", "u32 u64 s32 s64", .run = run_bfe},
    {"bfi", BITS, .run = run_bfi},
    {"szext", "clamp wrap u32 s32", .run = run_szext},
    {"bmsk", "clamp wrap b32", .run = run_bmsk},
    {"prmt", "b32", .run = run_prmt},
    {"prmt", "b32 f4e b4e rc8 ecl ecr rc16", .run = run_prmt_mode},
    {0},
};
