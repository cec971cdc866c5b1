/* Comparison and selection, at every precision. */
#include "core/sim/machine.h"
#include "core/sim/reals.h"

/* 1 in each lane whose elements at bit `at` are in one of the orders of `relation`, or else 0. */
static void compare(const struct form *form, unsigned relation, const uint64_t *a,
                    const uint64_t *b, unsigned at, row truths) {
    const struct type type = form->source;
    uint64_t less = (relation & IS_LESS) != 0;
    uint64_t equal = (relation & IS_EQUAL) != 0;
    uint64_t greater = (relation & IS_GREATER) != 0;
    if (!type.real.exponent) {
        LANE_ALL (lane) {
            int64_t x = (int64_t)(type_key(&type, a[lane]) + (uint64_t)INT64_MIN);
            int64_t y = (int64_t)(type_key(&type, b[lane]) + (uint64_t)INT64_MIN);
            truths[lane] = x < y ? less : x > y ? greater : equal;
        }
        return;
    }
    uint64_t unordered = (relation & IS_UNORDERED) != 0;
    double x[LANES];
    double y[LANES];
    reals_take(type.real, HAS(form, ftz), a, at, x);
    reals_take(type.real, HAS(form, ftz), b, at, y);
    LANE_ALL (lane) {
        uint64_t truth = x[lane] < y[lane] ? less : unordered;
        truth = x[lane] > y[lane] ? greater : truth;
        truths[lane] = x[lane] == y[lane] ? equal : truth;
    }
}

/* The comparison of the operands from `slot` on, and its boolean operation with the next one. */
static void judge(const struct machine *machine, const struct operation *op, size_t slot,
                  unsigned relation, unsigned at, row truths) {
    const struct form *form = op->form;
    compare(form, relation, op_row(machine, op, slot), op_row(machine, op, slot + 1), at, truths);
    const uint64_t *c = op_row(machine, op, slot + 2);
    if (HAS(form, and))
        LANE_ALL (lane)
            truths[lane] &= c[lane];
    else if (HAS(form, or))
        LANE_ALL (lane)
            truths[lane] |= c[lane];
    else if (HAS(form, xor))
        LANE_ALL (lane)
            truths[lane] ^= c[lane];
}

/* The second predicate is the opposite, or else the comparison of the upper halves. */
static VECTORISED void run_setp(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    bool is_packed = form->source.count == 2;
    row first;
    judge(machine, op, 2, form->relation, 0, first);
    if (op->slots[1].bank != BANK_WARP) {
        row second;
        judge(machine, op, 2, is_packed ? form->relation : ~form->relation, is_packed ? 16 : 0,
              second);
        row_put(op_row(machine, op, 1), second, mask);
    }
    row_put(op_row(machine, op, 0), first, mask);
}

/* True is 1.0 in a float, and all ones in an integer. */
static void run_set(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    uint64_t truth = form->type.real.exponent  ? real_encode(form->type.real, 1)
                     : form->source.count == 2 ? UINT16_MAX
                                               : UINT32_MAX;
    row packed = {};
    for (unsigned at = 0; at < 16 * form->source.count; at += 16) {
        row truths;
        judge(machine, op, 1, form->relation, at, truths);
        LANE_ALL (lane)
            packed[lane] |= truth << at & ones_if(truths[lane]);
    }
    row_put(op_row(machine, op, 0), packed, mask);
}

static void run_slct(struct machine *machine, const struct operation *op, lanes mask) {
    row truths;
    compare(op->form, IS_EQUAL | IS_GREATER, op_row(machine, op, 3), (row){}, 0, truths);
    LANE_EACH (lane, mask)
        op_row(machine, op, 0)[lane] = op_row(machine, op, truths[lane] ? 1 : 2)[lane];
}

LANEWISE(selp, b ^ ((a ^ b) & ones_if(c & 1)))

#define SCALARS "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64"
#define COMPARISONS                                                                     \
    "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz f16 " \
    "f16x2 bf16 bf16x2 " SCALARS

const struct family sim_compare_families[] = {
    {"setp", COMPARISONS, run_setp, TRAIT_PAIR},
    {"set", COMPARISONS, .run = run_set},
    {"selp", SCALARS, .run = run_selp},
    {"slct", "ftz " SCALARS, .run = run_slct},
    {0},
};
