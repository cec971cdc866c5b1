/* Asynchronous copies. The bytes move at once, but they count as in flight until the wait that the
 * copy needs, and any access to them before that is a race. So a copy is only ever seen to land at
 * its wait. */
#include "core/sim/tensor.h"

enum { BULK_ALIGN = 16, TILE_ALIGN = 128, MOST_COPY_BYTES = 16 };

static unsigned char *bytes_at(struct machine *machine, const struct operation *op, unsigned lane,
                               size_t slot, struct demand demand) {
    return memory_at(machine, op, lane, memory_address(machine, op, slot, lane), demand);
}

static enum series series_of(const struct operation *op) {
    return HAS(op->form, bulk) ? SERIES_BULK : SERIES_PLAIN;
}

static void run_commit(struct machine *machine, const struct operation *op, lanes mask) {
    flights_commit(machine, series_of(op), mask);
}

static void run_wait(struct machine *machine, const struct operation *op, lanes mask) {
    struct knowledge *knowledge = &machine->warp->knowledge;
    if (HAS(op->form, wait_all))
        run_commit(machine, op, mask);
    flights_land(machine, series_of(op), mask, (uint32_t)op_row(machine, op, 0)[0], knowledge->now);
    clock_join(machine, knowledge->clock, knowledge->owed);
}

/* The mbarrier takes over the lanes' copies. Without .noinc, an increment offsets the arrival. */
static void run_hand_to_mbarrier(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask) {
        struct mbarrier *mbarrier =
            mbarrier_at(machine, op, lane, mbarrier_bytes(machine, op, lane, 0, op->form->space));
        epoch stamp = mbarrier_stamp(machine, mbarrier);
        flights_land(machine, series_of(op), LANE_BIT(lane), -1, stamp);
        machine->warp->knowledge.owed[stamp % EPOCH_TICK] = stamp + EPOCH_TICK;
        if (HAS(op->form, noinc))
            mbarrier_arrive(machine, op, lane, mbarrier, 1);
    }
}

/* How much of the source is read. The operand after the size says so, or says to ignore it all. */
static uint32_t source_bytes(struct machine *machine, const struct operation *op, unsigned lane,
                             uint32_t size) {
    if (op->slot_count - HAS(op->form, cache_hint) < 4)
        return size;
    const struct ptx_operand *operand = &op->instruction->operands[3];
    uint32_t value = (uint32_t)op_row(machine, op, 3)[lane];
    if (operand->kind == PTX_REGISTER &&
        op->routine->function->registers.items[operand->index].type->class == ISA_PREDICATE)
        return value ? 0 : size;
    if (value > size)
        fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = lane},
                    "copies %u bytes from a source of %u, which may not be the larger", size,
                    value);
    return value;
}

static void run_copy(struct machine *machine, const struct operation *op, lanes mask) {
    uint32_t size = (uint32_t)wide_min(op_row(machine, op, 2)[0], MOST_COPY_BYTES);
    unsigned char *to[LANES];
    memory_reach(machine, op, mask, 0, (struct demand){op->form->space, INTENT_WRITE, size, size},
                 to);
    uint32_t taken[LANES];
    lanes whole = 0;
    LANE_EACH (lane, mask) {
        taken[lane] = source_bytes(machine, op, lane, size);
        whole |= (lanes)(taken[lane] == size) << lane;
    }
    unsigned char *from[LANES];
    memory_reach(machine, op, whole, 1, (struct demand){ISA_SPACE_GLOBAL, INTENT_READ, size, size},
                 from);
    LANE_EACH (lane, mask) {
        unsigned char value[MOST_COPY_BYTES] = {};
        if (whole & LANE_BIT(lane))
            bytes_copy(value, from[lane], size);
        else if (taken[lane])
            memcpy(value,
                   bytes_at(machine, op, lane, 1,
                            (struct demand){ISA_SPACE_GLOBAL, INTENT_READ, taken[lane], size}),
                   taken[lane]);
        race_write(machine, op, lane, to[lane], value, size, race_in_flight(machine->warp));
        flight_begin(machine, SERIES_PLAIN, lane, to[lane], size);
    }
}

/* Bulk copies */

static uint32_t bulk_size(struct machine *machine, const struct operation *op, unsigned lane) {
    uint32_t size = (uint32_t)op_row(machine, op, 2)[lane];
    if (size % BULK_ALIGN)
        fault_raise(machine, (struct fault){DIAG_MISALIGNED, op, .lane = lane},
                    "copies %u bytes in bulk, which is not a multiple of %d", size, BULK_ALIGN);
    return size;
}

/* Room for as much as a block's shared memory holds. */
static unsigned char *staging(struct machine *machine) {
    if (!machine->staging)
        machine->staging = arena_alloc(machine->arena, machine->memory.shared_bytes, 1);
    return machine->staging;
}

struct delivery {
    unsigned char *to;
    const unsigned char *value;
    uint32_t size;
    size_t mbarrier_slot; /* the mask of a multicast follows it */
};

/* The same place in the block of another rank. */
static unsigned char *in_block(struct machine *machine, const unsigned char *bytes, unsigned rank) {
    size_t offset = (size_t)(bytes - machine->cluster->shared) % machine->memory.shared_bytes;
    return machine->cluster->blocks[rank].shared + offset;
}

static void deliver_once(struct machine *machine, const struct operation *op, unsigned lane,
                         struct delivery delivery, unsigned char *signal) {
    struct mbarrier *mbarrier = mbarrier_at(machine, op, lane, signal);
    race_write(machine, op, lane, delivery.to, delivery.value, delivery.size,
               mbarrier_stamp(machine, mbarrier));
    mbarrier_complete_bytes(machine, mbarrier, delivery.size);
}

static void deliver(struct machine *machine, const struct operation *op, unsigned lane,
                    struct delivery delivery) {
    unsigned char *signal =
        mbarrier_bytes(machine, op, lane, delivery.mbarrier_slot, op->form->space);
    if (!HAS(op->form, multicast)) {
        deliver_once(machine, op, lane, delivery, signal);
        return;
    }
    LANE_EACH (rank, (uint16_t)op_row(machine, op, delivery.mbarrier_slot + 1)[lane]) {
        if (rank >= machine->cluster_blocks || !machine->cluster->blocks[rank].live_warps)
            fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = lane},
                        "multicasts to the block of rank %u, which is not running", rank);
        delivery.to = in_block(machine, delivery.to, rank);
        deliver_once(machine, op, lane, delivery, in_block(machine, signal, rank));
    }
}

static void run_bulk_load(struct machine *machine, const struct operation *op, lanes mask) {
    const struct form *form = op->form;
    LANE_EACH (lane, mask) {
        uint32_t size = bulk_size(machine, op, lane);
        unsigned char *to = bytes_at(machine, op, lane, 0,
                                     (struct demand){form->space, INTENT_WRITE, size, BULK_ALIGN});
        const unsigned char *from =
            bytes_at(machine, op, lane, 1,
                     (struct demand){form->source_space, INTENT_READ, size, BULK_ALIGN});
        race_poll(machine, op, lane, from, size);
        deliver(machine, op, lane,
                (struct delivery){to, memcpy(staging(machine), from, size), size, 3});
    }
}

static unsigned char *begin_reading(struct machine *machine, const struct operation *op,
                                    unsigned lane, size_t slot, uint32_t size, unsigned align) {
    unsigned char *from = bytes_at(machine, op, lane, slot,
                                   (struct demand){ISA_SPACE_SHARED, INTENT_READ, size, align});
    race_read(machine, op, lane, from, size, race_in_flight(machine->warp));
    flight_begin(machine, SERIES_BULK, lane, from, size);
    return from;
}

static void run_bulk_store(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask) {
        uint32_t size = bulk_size(machine, op, lane);
        unsigned char *to =
            bytes_at(machine, op, lane, 0,
                     (struct demand){ISA_SPACE_GLOBAL, INTENT_WRITE, size, BULK_ALIGN});
        unsigned char *value = begin_reading(machine, op, lane, 1, size, BULK_ALIGN);
        if (HAS(op->form, reduce)) {
            value = memcpy(staging(machine), value, size);
            form_reduce_bytes(op->form, to, value, size, true);
        }
        memcpy(to, value, size);
    }
}

static void run_tensor_load(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask) {
        struct tile tile = tile_of(machine, op, lane, 1);
        unsigned char *to =
            bytes_at(machine, op, lane, 0,
                     (struct demand){op->form->space, INTENT_WRITE, tile.bytes, TILE_ALIGN});
        tile_copy(&tile, staging(machine), memory_address(machine, op, 0, lane), true);
        deliver(machine, op, lane,
                (struct delivery){to, staging(machine), tile.bytes, 2 + op->form->rank});
    }
}

static void run_tensor_store(struct machine *machine, const struct operation *op, lanes mask) {
    size_t slot = op->first_count;
    LANE_EACH (lane, mask) {
        struct tile tile = tile_of(machine, op, lane, 0);
        tile_copy(&tile, begin_reading(machine, op, lane, slot, tile.bytes, TILE_ALIGN),
                  memory_address(machine, op, slot, lane), false);
    }
}

#define SHARED "shared shared::cta L2::cache_hint "
#define LOAD SHARED "shared::cluster global multicast::cluster "
#define TILED "1d 2d 3d 4d 5d tile"

const struct family sim_copy_families[] = {
    {"cp.async.global", SHARED "ca cg L2::64B L2::128B L2::256B", .run = run_copy},
    {"cp.async.commit_group", "bulk", .run = run_commit},
    {"cp.async.wait_group", "bulk read", .run = run_wait},
    {"cp.async.wait_all", "", .run = run_wait},
    {"cp.async.mbarrier.arrive", SHARED "noinc b64", .run = run_hand_to_mbarrier},
    {"cp.async.bulk.mbarrier::complete_tx::bytes", LOAD, .run = run_bulk_load},
    {"cp.async.bulk.global.bulk_group",
     SHARED "reduce and or xor add inc dec min max noftz f16 bf16 b32 u32 s32 b64 u64 s64 f32 f64",
     .run = run_bulk_store},
    {"cp.async.bulk.tensor.mbarrier::complete_tx::bytes", LOAD TILED, .run = run_tensor_load},
    {"cp.async.bulk.tensor.global.bulk_group", SHARED TILED, .run = run_tensor_store},
    {0},
};
