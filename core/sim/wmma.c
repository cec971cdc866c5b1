/* `wmma`, whose fragments have a layout that the PTX ISA does not tell. Here they have that of
 * `mma`. A launch that used one is then run again with every element somewhere else (sim.c), so a
 * kernel that counts on any layout is found out. */
#include "core/sim/machine.h"
#include "core/sim/product.h"

enum { MOST_REGISTERS = 8, MOST_ELEMENTS = 512, MOST_LINE_BYTES = 128, LINE_ALIGN = 16 };

enum role { ROLE_A, ROLE_B, ROLE_C };

/* A matrix as tiles: `lines` rows of A or C, or columns of B, each of `length` elements. */
struct fragment {
    enum role role;
    const struct type *type;
    bool is_column_major;
    unsigned lines;
    unsigned length;
    unsigned registers; /* that hold it once */
    unsigned copies;    /* a float16 A or B fills 8 registers, whatever its shape */
};

static struct fragment fragment_of(const struct form *form, enum role role, const struct type *type,
                                   bool is_column_major) {
    struct fragment fragment = {role, type, is_column_major,
                                .lines = role == ROLE_B ? form->columns : form->rows,
                                .length = role == ROLE_C ? form->columns : form->depth};
    fragment.registers = fragment.lines * fragment.length * type->bits / (32 * LANES);
    bool repeats = role != ROLE_C && type->real.exponent == REAL_HALF.exponent;
    fragment.copies = repeats ? MOST_REGISTERS / fragment.registers : 1;
    return fragment;
}

/* A fragment's elements, one to a word: each lane's first, then each lane's second, and so on. */
struct elements {
    uint32_t bits[MOST_ELEMENTS];
};

static unsigned elements_per_lane(const struct fragment *fragment) {
    return fragment->lines * fragment->length / LANES;
}

/* Leaves the bits above each element as they are. */
static void unpack(const struct fragment *fragment, row *registers, struct elements *elements) {
    for (unsigned nth = 0, at = 0; nth < elements_per_lane(fragment);
         nth++, at += fragment->type->bits) {
        uint32_t *own = elements->bits + nth * LANES;
        LANE_ALL (lane)
            own[lane] = (uint32_t)registers[at / 32][lane] >> at % 32;
    }
}

static void pack(const struct fragment *fragment, const struct elements *elements, row *registers) {
    uint32_t mask = (uint32_t)fragment->type->mask;
    memset(registers, 0, fragment->registers * sizeof(row));
    for (unsigned nth = 0, at = 0; nth < elements_per_lane(fragment);
         nth++, at += fragment->type->bits) {
        const uint32_t *own = elements->bits + nth * LANES;
        LANE_ALL (lane)
            registers[at / 32][lane] |= (own[lane] & mask) << at % 32;
    }
}

/* To or from the second layout, in which no two kinds of fragment agree. Each step permutes the
 * numbers below a power of two. */
static VECTORISED void scramble(const struct fragment *fragment, row *registers, bool undoes) {
    unsigned count = fragment->lines * fragment->length;
    unsigned kind = fragment->role + 3U * (fragment->role != ROLE_C && fragment->is_column_major) +
                    fragment->type->bits + fragment->lines;
    struct elements from;
    struct elements to;
    unpack(fragment, registers, &from);
    for (unsigned i = 0; i < count; i++) {
        unsigned other = (i * 37 + kind * 11) & (count - 1);
        other = (other ^ other >> 3) * 29 & (count - 1);
        to.bits[undoes ? i : other] = from.bits[undoes ? other : i];
    }
    pack(fragment, &to, registers);
}

/* Returns the slot after the fragment. Each layout trusts another of the copies. */
static size_t fragment_take(const struct machine *machine, const struct operation *op, size_t slot,
                            const struct fragment *fragment, row *registers) {
    size_t end = slot + fragment->copies * fragment->registers;
    size_t first = machine->scrambles ? end - fragment->registers : slot;
    memcpy(registers[0], op_row(machine, op, first), sizeof(row));
    for (unsigned i = 1; i < fragment->registers; i++)
        memcpy(registers[i], op_row(machine, op, first + i), sizeof(row));
    if (machine->scrambles)
        scramble(fragment, registers, true);
    return end;
}

static void fragment_give(const struct machine *machine, const struct operation *op,
                          const struct fragment *fragment, row *registers) {
    if (machine->scrambles)
        scramble(fragment, registers, false);
    for (unsigned i = 0; i < fragment->copies * fragment->registers; i++)
        memcpy(op_row(machine, op, i), registers[i % fragment->registers], sizeof(row));
}

static bool begin(struct machine *machine, const struct operation *op, lanes mask) {
    machine->first_wmma = machine->first_wmma ? machine->first_wmma : op;
    return warp_converge(machine, op, mask);
}

/* The matrix in memory, as strips of elements that are next to each other. */
struct strips {
    bool cross_lines;
    lanes owners; /* each strip counts as a lane's access */
    unsigned size;
    unsigned char *bytes[LANES];
};

static struct strips reach(struct machine *machine, const struct operation *op, size_t slot,
                           const struct fragment *fragment, enum intent intent) {
    struct strips strips = {.cross_lines = fragment->is_column_major != (fragment->role == ROLE_B)};
    unsigned length = strips.cross_lines ? fragment->lines : fragment->length;
    unsigned width = fragment->type->bits / 8;
    strips.owners = ALL_LANES >> (LANES - fragment->lines * fragment->length / length);
    strips.size = length * width;
    bool has_stride = op->instruction->operand_count == 3;
    const uint64_t *strides = op_row(machine, op, op->slot_count - 1);
    row addresses;
    memory_addresses(machine, op, slot, addresses);
    uint64_t start = addresses[0];
    lanes others = ~row_matches(addresses, UINT64_MAX, start) |
                   (has_stride ? ~row_matches(strides, UINT32_MAX, strides[0]) : 0);
    if (others)
        fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = FIRST_LANE(others)},
                    "gives `wmma` another address or stride than the first lane of its warp");
    if (memory_space_of(machine, start) == ISA_SPACE_LOCAL)
        fault_raise(machine, (struct fault){DIAG_ADDRESS_SPACE, op, .lane = 0},
                    "gives `wmma` a matrix in local memory");
    int64_t pitch = has_stride ? (int64_t)(int32_t)strides[0] * width : strips.size;
    LANE_ALL (lane)
        addresses[lane] = start + lane * (uint64_t)pitch;
    uint64_t align = strips.size < LINE_ALIGN ? strips.size : LINE_ALIGN;
    memory_reach_each(machine, op, strips.owners, addresses,
                      (struct demand){op->form->space, intent, strips.size, align}, strips.bytes);
    return strips;
}

/* Copies between the strips and the elements, in tiles as `mma` has them. */
static inline void move(const struct fragment *fragment, const struct strips *strips,
                        struct elements *elements, unsigned size, bool stores) {
    unsigned run = fragment->role == ROLE_C ? 2 : 4 / size; /* that a lane has of each tile */
    unsigned groups = fragment->lines / SIDE;
    uint32_t *element = elements->bits;
    for (unsigned nth = 0; nth < elements_per_lane(fragment); nth++) {
        unsigned first_line = nth / run % groups * SIDE;
        unsigned first = nth / run / groups * QUAD * run + nth % run;
        for (unsigned line = first_line; line < first_line + SIDE; line++) {
#pragma GCC unroll 4
            for (unsigned i = 0; i < QUAD; i++, element++) {
                unsigned along = first + i * run;
                unsigned char *bytes = strips->cross_lines ? strips->bytes[along] + line * size
                                                           : strips->bytes[line] + along * size;
                if (stores)
                    bytes_write(bytes, *element, size);
                else
                    *element = (uint32_t)bytes_read(bytes, size);
            }
        }
    }
}

static VECTORISED void load(struct machine *machine, const struct operation *op, lanes mask,
                            enum role role) {
    if (!begin(machine, op, mask))
        return;
    const struct form *form = op->form;
    const struct fragment fragment = fragment_of(form, role, &form->type, form->is_column_major[0]);
    const struct strips strips = reach(machine, op, op->first_count, &fragment, INTENT_READ);
    race_read_lanes(machine, op, strips.owners, strips.bytes, strips.size, 0);
    struct elements elements;
    if (form->type.bits == 16) /* the usual size gets code of its own */
        move(&fragment, &strips, &elements, 2, false);
    else
        move(&fragment, &strips, &elements, form->type.bits / 8, false);
    row registers[MOST_REGISTERS];
    pack(&fragment, &elements, registers);
    fragment_give(machine, op, &fragment, registers);
    clock_meet(machine, ALL_LANES);
}

static void run_load_a(struct machine *machine, const struct operation *op, lanes mask) {
    load(machine, op, mask, ROLE_A);
}

static void run_load_b(struct machine *machine, const struct operation *op, lanes mask) {
    load(machine, op, mask, ROLE_B);
}

static void run_load_c(struct machine *machine, const struct operation *op, lanes mask) {
    load(machine, op, mask, ROLE_C);
}

static void run_store(struct machine *machine, const struct operation *op, lanes mask) {
    if (!begin(machine, op, mask))
        return;
    const struct form *form = op->form;
    struct fragment fragment = fragment_of(form, ROLE_C, &form->type, form->is_column_major[0]);
    struct strips strips = reach(machine, op, 0, &fragment, INTENT_WRITE);
    row registers[MOST_REGISTERS];
    fragment_take(machine, op, 1, &fragment, registers);
    unsigned char image[LANES][MOST_LINE_BYTES];
    struct strips staged = strips;
    LANE_ALL (lane)
        staged.bytes[lane] = image[lane];
    struct elements elements;
    unpack(&fragment, registers, &elements);
    move(&fragment, &staged, &elements, form->type.bits / 8, true);
    LANE_EACH (lane, strips.owners)
        race_write(machine, op, lane, strips.bytes[lane], image[lane], strips.size, 0);
    clock_meet(machine, ALL_LANES);
}

static size_t take_factors(const struct machine *machine, const struct operation *op, size_t slot,
                           struct fragment fragment, struct factor *factors) {
    row registers[MOST_REGISTERS];
    slot = fragment_take(machine, op, slot, &fragment, registers);
    unsigned groups = fragment.lines / SIDE;
    for (unsigned group = 0; group < groups; group++) {
        factors[group].depth = 0;
        for (unsigned i = group; i < fragment.registers; i += groups)
            factor_extend(&factors[group], fragment.type, registers[i]);
    }
    return slot;
}

/* An opcode for float16 names only the types of D and C. */
static void run_multiply(struct machine *machine, const struct operation *op, lanes mask) {
    if (!begin(machine, op, mask))
        return;
    const struct form *form = op->form;
    const struct type half = {16, 1, UINT16_MAX, .real = REAL_HALF};
    bool is_half = !form->third.bits;
    struct factor a[QUAD];
    struct factor b[QUAD];
    size_t slot = op->first_count;
    slot = take_factors(
        machine, op, slot,
        fragment_of(form, ROLE_A, is_half ? &half : &form->source, form->is_column_major[0]), a);
    slot = take_factors(
        machine, op, slot,
        fragment_of(form, ROLE_B, is_half ? &half : &form->third, form->is_column_major[1]), b);
    struct fragment c = fragment_of(form, ROLE_C, is_half ? &form->source : &form->type, false);
    struct fragment d = fragment_of(form, ROLE_C, &form->type, false);
    row addends[MOST_REGISTERS];
    row results[MOST_REGISTERS];
    fragment_take(machine, op, slot, &c, addends);
    unsigned groups = form->rows / SIDE;
    for (unsigned tile = 0; tile < groups * form->columns / SIDE; tile++) {
        row *own = addends + tile * tile_registers(c.type);
        tile_multiply(form, &a[tile % groups], &b[tile / groups], 1,
                      (struct addend){c.type, {own[0], own[1]}},
                      results + tile * tile_registers(d.type));
    }
    fragment_give(machine, op, &d, results);
}

#define SHAPED \
    "sync aligned row col m16n16k16 m8n32k16 m32n8k16 m16n16k8 f16 bf16 tf32 f32 s8 u8 s32 "
#define MOVED SHAPED "global shared shared::cta"

const struct family sim_wmma_families[] = {
    {"wmma.load.a", MOVED, .run = run_load_a},
    {"wmma.load.b", MOVED, .run = run_load_b},
    {"wmma.load.c", MOVED, .run = run_load_c},
    {"wmma.store.d", MOVED, .run = run_store},
    {"wmma.mma", SHAPED "satfinite", .run = run_multiply},
    {0},
};
