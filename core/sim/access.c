/* Loads, stores and atomics, and the conversion of addresses.
 *
 * Flags and locks in memory order threads more readily here than the PTX ISA says: a strong store,
 * an exchange and a compare-and-swap release, and every strong read acquires all that was released.
 * Other atomics release only after a fence, since a counter or a histogram orders nothing. */
#include "core/sim/machine.h"

/* A b128 is in two slots. */
static unsigned slot_bytes(const struct form *form) {
    return form->type.bits > 64 ? 8 : form->type.bits * form->type.count / 8;
}

static struct demand demand_of(const struct form *form, enum intent intent) {
    uint64_t size = form->count * form->type.count * form->type.bits / 8;
    return (struct demand){form->space, intent, size, size};
}

static void acquire(struct machine *machine) {
    clock_join(machine, machine->warp->knowledge.clock, machine->cluster->flags);
}

static void release(struct machine *machine) {
    clock_release(machine, machine->warp, machine->cluster->flags);
}

/* Only generic and shared addresses can be those of a race. */
static bool may_be_shared(const struct form *form) {
    return form->space == ISA_SPACE_GENERIC || generic_base(form->space) == GENERIC_SHARED;
}

/* Calls `move` with `size` as a constant. */
#define WITH_SIZE(size, move, ...)        \
    ((size) == 4   ? move(4, __VA_ARGS__) \
     : (size) == 8 ? move(8, __VA_ARGS__) \
     : (size) == 2 ? move(2, __VA_ARGS__) \
                   : move(1, __VA_ARGS__))

static inline void load_row(unsigned size, uint64_t *out, lanes mask,
                            unsigned char *const bytes[static LANES], unsigned offset,
                            uint64_t sign) {
    LANE_DO(lane, mask, out[lane] = (bytes_read(bytes[lane] + offset, size) ^ sign) - sign);
}

/* In order, so that of two lanes with one address the later wins. */
static inline void store_row(unsigned size, const uint64_t *in, lanes mask,
                             unsigned char *const bytes[static LANES], unsigned offset) {
    LANE_EACH (lane, mask)
        bytes_write(bytes[lane] + offset, in[lane], size);
}

/* A kernel's parameter, or a constant: the same bytes for every lane. */
static void load_uniform(struct machine *machine, const struct operation *op, lanes mask) {
    struct demand demand = demand_of(op->form, INTENT_READ);
    const unsigned char *bytes = memory_at(machine, op, FIRST_LANE(mask),
                                           memory_address(machine, op, op->first_count, 0), demand);
    unsigned size = slot_bytes(op->form);
    uint64_t sign = op->form->type.sign;
    for (unsigned i = 0; i * size < demand.size; i++) {
        uint64_t *out = op_row(machine, op, i);
        uint64_t value = (bytes_read(bytes + i * size, size) ^ sign) - sign;
        LANE_DO(lane, mask, out[lane] = value);
    }
}

static VECTORISED void run_load(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    if (op->slots[op->first_count].bank == BANK_CONSTANT &&
        (form->space == ISA_SPACE_PARAM || form->space == ISA_SPACE_CONST)) {
        load_uniform(machine, op, mask);
        return;
    }
    struct demand demand = demand_of(form, INTENT_READ);
    unsigned char *bytes[LANES];
    memory_reach(machine, op, mask, op->first_count, demand, bytes);
    if (form_is_ordered(form))
        acquire(machine);
    if (form_is_ordered(form) || HAS(form, cv))
        machine->polled |= POLL_MEMORY;
    if (may_be_shared(form) && !op->is_speculative)
        race_read_lanes(machine, op, mask, bytes, demand.size, 0);
    unsigned size = slot_bytes(form);
    for (unsigned i = 0; i * size < demand.size; i++)
        WITH_SIZE(size, load_row, op_row(machine, op, i), mask, bytes, i * size, form->type.sign);
}

/* Lays each lane's part of the slots from `first` on end to end. */
static void gather(const struct machine *machine, const struct operation *op, size_t first,
                   uint64_t total, struct lane_value values[static LANES]) {
    unsigned size = slot_bytes(op->form);
    for (unsigned i = 0; i * size < total; i++) {
        const uint64_t *in = op_row(machine, op, first + i);
        for (unsigned lane = 0; lane < LANES; lane++)
            memcpy(values[lane].bytes + i * size, &in[lane], sizeof(uint64_t));
    }
}

static VECTORISED void run_store(struct machine *machine, const struct operation *op, lanes mask) {
    struct demand demand = demand_of(op->form, INTENT_WRITE);
    unsigned char *bytes[LANES];
    memory_reach(machine, op, mask, 0, demand, bytes);
    if (!op->is_strong && !may_be_shared(op->form)) {
        unsigned size = slot_bytes(op->form);
        for (unsigned i = 0; i * size < demand.size; i++)
            WITH_SIZE(size, store_row, op_row(machine, op, 1 + i), mask, bytes, i * size);
        return;
    }
    struct lane_value values[LANES];
    gather(machine, op, 1, demand.size, values);
    LANE_EACH (lane, op->is_strong ? mask : 0)
        machine->signals += !bytes_equal(bytes[lane], values[lane].bytes, demand.size);
    race_write_lanes(machine, op, mask, bytes, values, demand.size);
    if (op->is_strong)
        release(machine);
}

static uint64_t reduce_reals(const struct form *form, uint64_t old, uint64_t operand,
                             bool flushes) {
    struct real_format format = form->type.real;
    double x = real_decode(format, flushes ? real_flush(format, old) : old);
    double y = real_decode(format, flushes ? real_flush(format, operand) : operand);
    double real = HAS(form, add) ? x + y : form_extreme(form, x, y, HAS(form, max));
    uint64_t bits = real_encode(format, real);
    return flushes ? real_flush(format, bits) : bits;
}

uint64_t form_reduce(const struct form *form, uint64_t old, uint64_t operand, bool is_global) {
    const struct type *type = &form->type;
    if (type->real.exponent)
        return reduce_reals(form, old, operand, is_global && type->bits == 32);
    old &= type->mask;
    operand &= type->mask;
    if (HAS(form, add))
        return old + operand;
    if (HAS(form, min) || HAS(form, max))
        return (type_key(type, old) > type_key(type, operand)) == HAS(form, max) ? old : operand;
    if (HAS(form, inc))
        return old >= operand ? 0 : old + 1;
    if (HAS(form, dec))
        return !old || old > operand ? operand : old - 1;
    return HAS(form, and) ? old & operand : HAS(form, or) ? old | operand : old ^ operand;
}

void form_reduce_bytes(const struct form *form, const unsigned char *old, unsigned char *operand,
                       size_t size, bool is_global) {
    unsigned width = form->type.bits / 8;
    for (size_t at = 0; at < size; at += width) {
        uint64_t result = form_reduce(form, bytes_read(old + at, width),
                                      bytes_read(operand + at, width), is_global);
        bytes_write(operand + at, result, width);
    }
}

/* Turns the operand in `value` into what is to be written. */
static void work_out(const struct form *form, const unsigned char *old, struct lane_value *value,
                     const struct lane_value *replacement, size_t size, bool is_global) {
    if (HAS(form, cas))
        bytes_copy(value->bytes, bytes_equal(old, value->bytes, size) ? replacement->bytes : old,
                   size);
    else if (!HAS(form, exch))
        form_reduce_bytes(form, old, value->bytes, size, is_global);
}

static VECTORISED void run_atomic(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    unsigned results = *form->family->name == 'a' ? op->first_count : 0;
    struct demand demand = demand_of(form, INTENT_UPDATE);
    unsigned char *bytes[LANES];
    memory_reach(machine, op, mask, results, demand, bytes);
    if (results)
        acquire(machine);
    unsigned width = slot_bytes(form);
    struct lane_value values[LANES];
    struct lane_value replacements[LANES];
    gather(machine, op, results + 1, demand.size, values);
    if (HAS(form, cas))
        gather(machine, op, results + 1 + demand.size / width, demand.size, replacements);
    lanes changers = 0;
    LANE_EACH (lane, mask) {
        work_out(form, bytes[lane], &values[lane], &replacements[lane], demand.size,
                 !race_is_shared(machine->cluster, bytes[lane]));
        for (unsigned i = 0; i < results; i++)
            op_row(machine, op, i)[lane] = bytes_read(bytes[lane] + i * width, width);
        changers |= (lanes)!bytes_equal(bytes[lane], values[lane].bytes, demand.size) << lane;
        race_write(machine, op, lane, bytes[lane], values[lane].bytes, demand.size, 0);
    }
    machine->signals += changers != 0;
    if (results && changers != mask)
        machine->polled |= POLL_MEMORY;
    if (changers && (HAS(form, cas) || HAS(form, exch) || HAS(form, release) ||
                     HAS(form, acq_rel) || machine->warp->knowledge.has_fenced))
        release(machine);
}

static bool is_in_space(const struct machine *machine, enum isa_space space, uint64_t address) {
    enum isa_space found = memory_space_of(machine, address);
    return found == space || (space == ISA_SPACE_SHARED_CLUSTER && found == ISA_SPACE_SHARED) ||
           (space == ISA_SPACE_GLOBAL && found == ISA_SPACE_PARAM);
}

/* The same place in the shared memory of the block of that rank. */
static uint64_t map_to_rank(const struct machine *machine, const struct form *form,
                            uint64_t address, uint32_t rank) {
    uint64_t base = form->space == ISA_SPACE_GENERIC ? GENERIC_SHARED : 0;
    uint64_t tag =
        rank == machine->warp->block->rank ? 0 : (uint64_t)wide_min(rank, MOST_CLUSTER_BLOCKS) + 1;
    return base + (tag << SHARED_BITS) + (address - base) % (1 << SHARED_BITS);
}

static uint64_t rank_of(const struct machine *machine, const struct form *form, uint64_t address) {
    uint64_t base = form->space == ISA_SPACE_GENERIC ? GENERIC_SHARED : 0;
    uint32_t tag = (uint32_t)(address - base) >> SHARED_BITS;
    return tag ? tag - 1 : machine->warp->block->rank;
}

/* An address of a window has 32 bits. */
static inline uint64_t to_generic(const struct form *form, uint64_t address) {
    uint64_t base = generic_base(form->space);
    return base + (address & (base ? UINT32_MAX : UINT64_MAX));
}

LANEWISE(to_generic, to_generic(form, a))
LANEWISE(to_generic_object, memory_widen(a))
LANEWISE(from_generic, a - generic_base(form->space))
LANEWISE(isspacep, is_in_space(machine, form->space, a))
LANEWISE(mapa, map_to_rank(machine, form, a, (uint32_t)b))
LANEWISE(getctarank, rank_of(machine, form, a))

#define SHARED "shared shared::cta shared::cluster "
#define SPACES SHARED "global local const param param::entry param::func "
#define ORDERS "relaxed acquire release acq_rel cta cluster gpu sys L2::cache_hint "
#define DATA "v2 v4 v8 b16 b32 b64 b128 u32 u64 s32 s64 f32 f64 "
#define ACCESS                                                                                   \
    SPACES ORDERS DATA "b8 u8 s8 u16 s16 weak volatile mmio ca cg cs lu cv nc wb wt L2::64B "    \
                       "L2::128B L2::256B L1::evict_normal L1::evict_unchanged L1::evict_first " \
                       "L1::evict_last L1::no_allocate L2::evict_normal L2::evict_first "        \
                       "L2::evict_last"
#define UPDATE                                                                                \
    SHARED ORDERS DATA "global and or xor add inc dec min max exch cas noftz f16 f16x2 bf16 " \
                       "bf16x2"

const struct family sim_access_families[] = {
    {"ld", ACCESS, run_load, TRAIT_LOAD},
    {"ldu", ACCESS, run_load, TRAIT_LOAD},
    {"st", ACCESS, .run = run_store},
    {"atom", UPDATE, run_atomic, TRAIT_ATOMIC},
    {"red", UPDATE, run_atomic, TRAIT_ATOMIC},
    {"cvta", "const param param::entry u64", .run = run_to_generic_object},
    {"cvta", SPACES "u64", .run = run_to_generic},
    {"cvta.to", SPACES "u64", .run = run_from_generic},
    {"isspacep", SPACES, .run = run_isspacep},
    {"mapa", "shared::cluster u32 u64 s32 s64", .run = run_mapa},
    {"getctarank", "shared::cluster u32 u64 s32 s64", .run = run_getctarank},
    {0},
};
