/* `mma`, and the instructions that move its tiles. */
#include "core/sim/machine.h"
#include "core/sim/product.h"

enum { ROW_BYTES = 16 };

/* The reverse of tile_spread(). */
static void collect(uint16_t matrix[SIDE][SIDE], const uint64_t *values, bool transposed) {
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (unsigned half = 0; half < 2; half++) {
            unsigned along = lane % QUAD * 2 + half;
            *(transposed ? &matrix[along][lane / QUAD] : &matrix[lane / QUAD][along]) =
                (uint16_t)(values[lane] >> 16 * half);
        }
    }
}

/* Each of the first lanes has the address of a row. Returns those lanes. */
static lanes reach_rows(struct machine *machine, const struct operation *op, size_t slot,
                        enum intent intent, unsigned char *rows[static LANES]) {
    lanes suppliers = ALL_LANES >> (LANES - SIDE * op->form->count);
    memory_reach(machine, op, suppliers, slot,
                 (struct demand){op->form->space, intent, ROW_BYTES, ROW_BYTES}, rows);
    LANE_EACH (lane, op->form->space == ISA_SPACE_GENERIC ? suppliers : 0)
        if (!race_is_shared(machine->cluster, rows[lane]))
            fault_raise(machine, (struct fault){DIAG_ADDRESS_SPACE, op, .lane = lane},
                        "gives `%s` an address that is not in shared memory",
                        op->instruction->opcode->text);
    return suppliers;
}

static void run_load(struct machine *machine, const struct operation *op, lanes mask) {
    if (!warp_converge(machine, op, mask))
        return;
    unsigned char *rows[LANES];
    lanes suppliers = reach_rows(machine, op, op->first_count, INTENT_READ, rows);
    race_read_lanes(machine, op, suppliers, rows, ROW_BYTES, 0);
    for (unsigned i = 0; i < op->form->count; i++)
        tile_spread(rows + i * SIDE, HAS(op->form, trans), op_row(machine, op, i));
    clock_meet(machine, ALL_LANES);
}

static void run_store(struct machine *machine, const struct operation *op, lanes mask) {
    if (!warp_converge(machine, op, mask))
        return;
    unsigned char *rows[LANES];
    reach_rows(machine, op, 0, INTENT_WRITE, rows);
    for (unsigned i = 0; i < op->form->count; i++) {
        uint16_t matrix[SIDE][SIDE];
        collect(matrix, op_row(machine, op, 1 + i), HAS(op->form, trans));
        for (unsigned j = 0; j < SIDE; j++)
            race_write(machine, op, i * SIDE + j, rows[i * SIDE + j], matrix[j], ROW_BYTES, 0);
    }
    clock_meet(machine, ALL_LANES);
}

static void run_transpose(struct machine *machine, const struct operation *op, lanes mask) {
    if (!warp_converge(machine, op, mask))
        return;
    uint16_t matrix[SIDE][SIDE];
    collect(matrix, op_row(machine, op, 1), true);
    LANE_ALL (lane)
        op_row(machine, op, 0)[lane] = bytes_read((const unsigned char *)matrix + 4 * lane, 4);
}

static void run_multiply(struct machine *machine, const struct operation *op, lanes mask) {
    if (!warp_converge(machine, op, mask))
        return;
    const struct form *form = op->form;
    unsigned halves = form->rows / SIDE;
    struct factor a[2];
    struct factor b;
    a[0].depth = a[1].depth = b.depth = 0;
    size_t slot = op->first_count;
    while (a[0].depth < form->depth)
        for (unsigned half = 0; half < halves; half++)
            factor_extend(&a[half], &form->source, op_row(machine, op, slot++));
    while (b.depth < form->depth)
        factor_extend(&b, &form->third, op_row(machine, op, slot++));
    /* A result may be in the register of another tile's addend. */
    row results[4];
    unsigned width = tile_registers(&form->type);
    for (unsigned half = 0; half < halves; half++, slot += width)
        tile_multiply(
            form, &a[half], &b, 1,
            (struct addend){&form->type,
                            {op_row(machine, op, slot), op_row(machine, op, slot + width - 1)}},
            results + half * width);
    for (unsigned i = 0; i < op->first_count; i++)
        memcpy(op_row(machine, op, i), results[i], sizeof(row));
}

#define MATRICES "x1 x2 x4 trans shared shared::cta"

const struct family sim_matrix_families[] = {
    {"ldmatrix.sync.aligned.m8n8.b16", MATRICES, .run = run_load},
    {"stmatrix.sync.aligned.m8n8.b16", MATRICES, .run = run_store},
    {"movmatrix.sync.aligned.m8n8.trans.b16", "", .run = run_transpose},
    {"mma.sync.aligned.row.col",
     "m8n8k16 m8n8k32 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 satfinite f16 bf16 tf32 e4m3 e5m2 "
     "f32 s4 u4 s8 u8 s32",
     .run = run_multiply},
    {0},
};
