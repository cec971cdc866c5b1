/* `wgmma` (PTX ISA, "Asynchronous Warpgroup Level Matrix Multiply-Accumulate"). Each warp works out
 * its 16 rows at once, but its reads of shared memory count as in flight until the wait. The four
 * warps meet at that wait, since on a GPU none is done before the others. */
#include "core/sim/machine.h"
#include "core/sim/product.h"

enum { LINE_BYTES = 16, SWIZZLED_BYTES = 128, FIELD_MASK = 0x3fff };

/* "Matrix Descriptor Format". Its offsets lead from one 8 x 16-byte tile to the next. */
struct descriptor {
    uint32_t start;
    uint32_t leading;
    uint32_t stride;
    uint32_t pitch; /* from one line of a tile to the next, which is also the swizzle's width */
    bool transposed;
};

static struct descriptor descriptor_of(struct machine *machine, const struct operation *op,
                                       size_t slot, bool transposed) {
    static const uint32_t pitches[] = {LINE_BYTES, 128, 64, 32};
    uint64_t bits = op_row(machine, op, slot)[0];
    struct fault fault = {DIAG_SIM_UNSUPPORTED, op, 0, UNSUPPORTED_HELP};
    if (bits >> 49 & 7)
        fault_raise(machine, fault,
                    "gives a descriptor a base offset, which the simulator does not have");
    if (machine->memory.shared_pages > DESCRIBED_PAGES)
        fault_raise(
            machine, fault,
            "has more shared variables than the simulator can fit where a descriptor reaches");
    return (struct descriptor){
        (bits & FIELD_MASK) * LINE_BYTES, (bits >> 16 & FIELD_MASK) * LINE_BYTES,
        (bits >> 32 & FIELD_MASK) * LINE_BYTES, pitches[bits >> 62], transposed};
}

/* The tile that has the 8 rows or columns of `group`, and the first or second half of the depth. */
static uint32_t tile_offset(const struct descriptor *matrix, unsigned group, unsigned half) {
    unsigned abreast = matrix->pitch / LINE_BYTES;
    if (abreast == 1)
        return group * matrix->stride + half * matrix->leading;
    if (!matrix->transposed)
        return group * matrix->stride + half * LINE_BYTES;
    return group % abreast * LINE_BYTES + group / abreast * matrix->leading + half * matrix->stride;
}

static void read_factor(struct machine *machine, const struct operation *op,
                        const struct descriptor *matrix, unsigned group, const struct type *type,
                        struct factor *factor) {
    const lanes owners = LANE_BIT(2 * SIDE) - 1;
    row addresses = {};
    for (unsigned half = 0; half < 2; half++) {
        uint32_t address = matrix->start + tile_offset(matrix, group, half);
        for (unsigned line = 0; line < SIDE; line++, address += matrix->pitch)
            addresses[half * SIDE + line] =
                address ^ (address / SWIZZLED_BYTES * LINE_BYTES & (matrix->pitch - 1));
    }
    unsigned char *lines[LANES];
    memory_reach_each(machine, op, owners, addresses,
                      (struct demand){ISA_SPACE_SHARED, INTENT_READ, LINE_BYTES, LINE_BYTES},
                      lines);
    race_read_lanes(machine, op, owners, lines, LINE_BYTES, race_in_flight(machine->warp));
    LANE_EACH (lane, owners)
        flight_begin(machine, SERIES_WGMMA, lane, lines[lane], LINE_BYTES);
    factor->depth = 0;
    for (unsigned half = 0; half < 2; half++) {
        row values;
        tile_spread(lines + half * SIDE, matrix->transposed, values);
        factor_extend(factor, type, values);
    }
}

/* An operand that the opcode may lack. */
static int32_t immediate(const struct machine *machine, const struct operation *op, size_t slot) {
    return slot < op->slot_count ? (int32_t)op_row(machine, op, slot)[0] : 0;
}

/* Its operands are d, a, b, scale-d [, scale-a, scale-b [, [trans-a,] trans-b]]. */
static void run_multiply(struct machine *machine, const struct operation *op, lanes mask) {
    if (!warp_converge(machine, op, mask))
        return;
    const struct form *form = op->form;
    bool a_is_described = op->instruction->operands[1].kind != PTX_VECTOR;
    size_t b_slot = op->first_count + (a_is_described ? 1 : 4);
    struct factor a[2];
    a[0].depth = a[1].depth = 0;
    for (unsigned i = 0; !a_is_described && i < 4; i++)
        factor_extend(&a[i % 2], &form->source, op_row(machine, op, op->first_count + i));
    for (unsigned i = 0; a_is_described && i < 2; i++) {
        struct descriptor matrix =
            descriptor_of(machine, op, op->first_count, immediate(machine, op, b_slot + 4));
        read_factor(machine, op, &matrix, machine->warp->index % GROUP_WARPS * 2 + i, &form->source,
                    &a[i]);
    }
    struct descriptor matrix =
        descriptor_of(machine, op, b_slot, immediate(machine, op, b_slot + 4 + a_is_described));
    bool adds = immediate(machine, op, b_slot + 1) & 1;
    float sign = immediate(machine, op, b_slot + 2) == immediate(machine, op, b_slot + 3) ? 1 : -1;
    unsigned width = tile_registers(&form->type);
    const uint64_t *zeros = slot_row(machine, &(struct slot){});
    for (unsigned group = 0, slot = 0; group < form->columns / SIDE; group++) {
        struct factor b;
        read_factor(machine, op, &matrix, group, &form->third, &b);
        for (unsigned i = 0; i < 2; i++, slot += width) {
            const uint64_t *const d[] = {op_row(machine, op, slot),
                                         op_row(machine, op, slot + width - 1)};
            row results[2];
            tile_multiply(form, &a[i], &b, sign,
                          (struct addend){&form->type, {adds ? d[0] : zeros, adds ? d[1] : zeros}},
                          results);
            for (unsigned j = 0; j < width; j++)
                memcpy(op_row(machine, op, slot + j), results[j], sizeof(row));
        }
    }
}

static void run_fence(struct machine *machine, const struct operation *op, lanes mask) {
    warp_converge(machine, op, mask);
}

static void run_commit(struct machine *machine, const struct operation *op, lanes mask) {
    if (warp_converge(machine, op, mask))
        flights_commit(machine, SERIES_WGMMA, mask);
}

static void run_wait(struct machine *machine, const struct operation *op, lanes mask) {
    if (!warp_converge(machine, op, mask))
        return;
    flights_land(machine, SERIES_WGMMA, mask, immediate(machine, op, 0),
                 machine->warp->knowledge.now);
    barrier_wait(machine, op, mask, NAMED_BARRIERS + machine->warp->index / GROUP_WARPS,
                 GROUP_WARPS * LANES);
}

const struct family sim_wgmma_families[] = {
    {"wgmma.mma_async.sync", "aligned SHAPE satfinite f16 bf16 tf32 e4m3 e5m2 f32 s8 u8 s32",
     .run = run_multiply},
    {"wgmma.fence.sync", "aligned", .run = run_fence},
    {"wgmma.commit_group.sync", "aligned", .run = run_commit},
    {"wgmma.wait_group.sync", "aligned", run_wait, TRAIT_BARRIER},
    {0},
};
