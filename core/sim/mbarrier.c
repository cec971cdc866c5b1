/* The mbarrier (PTX ISA, "mbarrier"). Its eight bytes of shared memory hold a mark and the index of
 * its state, which is kept apart. A wait never blocks: it fails, and its loop yields. */
#include "core/sim/machine.h"

enum { MOST_COUNT = (1 << 20) - 1, MARK = 0x7261626d };

struct mbarrier {
    const unsigned char *bytes;
    unsigned agent; /* of the copies that complete on it */
    uint32_t phase;
    int64_t expected;
    int64_t pending;
    int64_t bytes_due;
    epoch *arrivals; /* the clock of all so far, */
    epoch *passed;   /* and of those in phases that are over */
};

struct handle {
    uint32_t mark;
    uint32_t index;
};

unsigned char *mbarrier_bytes(struct machine *machine, const struct operation *op, unsigned lane,
                              size_t slot, enum isa_space space) {
    uint64_t size = sizeof(struct handle);
    unsigned char *bytes = memory_at(machine, op, lane, memory_address(machine, op, slot, lane),
                                     (struct demand){space, INTENT_UPDATE, size, size});
    if (!race_is_shared(machine->cluster, bytes))
        fault_raise(machine, (struct fault){DIAG_ADDRESS_SPACE, op, .lane = lane},
                    "uses an mbarrier that is not in shared memory");
    return bytes;
}

struct mbarrier *mbarrier_at(struct machine *machine, const struct operation *op, unsigned lane,
                             unsigned char *bytes) {
    const struct cluster *cluster = machine->cluster;
    struct handle handle;
    memcpy(&handle, bytes, sizeof handle);
    race_poll(machine, op, lane, bytes, sizeof handle);
    if (handle.mark != MARK || handle.index >= cluster->mbarriers.count ||
        cluster->mbarriers.items[handle.index]->bytes != bytes)
        fault_raise(machine,
                    (struct fault){DIAG_FAULT, op, lane,
                                   "put a barrier between `mbarrier.init` and other threads' use"},
                    "uses the mbarrier at %s, which is not initialised",
                    memory_shared_text(machine, bytes));
    return cluster->mbarriers.items[handle.index];
}

static struct mbarrier *operand(struct machine *machine, const struct operation *op, unsigned lane,
                                size_t slot) {
    return mbarrier_at(machine, op, lane, mbarrier_bytes(machine, op, lane, slot, op->form->space));
}

static uint32_t find_or_add(struct machine *machine, const unsigned char *bytes) {
    struct cluster *cluster = machine->cluster;
    uint32_t index = 0;
    while (index < cluster->mbarriers.count && cluster->mbarriers.items[index]->bytes != bytes)
        index++;
    if (index == cluster->mbarriers.count) {
        struct mbarrier added = {bytes, index % COPY_AGENTS, .arrivals = clock_new(machine),
                                 .passed = clock_new(machine)};
        VEC_PUSH(machine->arena, &cluster->mbarriers,
                 arena_copy(machine->arena, &added, sizeof added));
    }
    return index;
}

static void run_init(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask) {
        unsigned char *bytes = mbarrier_bytes(machine, op, lane, 0, op->form->space);
        uint32_t count = (uint32_t)op_row(machine, op, 1)[lane];
        if (!count || count > MOST_COUNT)
            fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = lane},
                        "gives an mbarrier the count %u, which is not from 1 to %d", count,
                        MOST_COUNT);
        struct handle handle = {MARK, find_or_add(machine, bytes)};
        race_write(machine, op, lane, bytes, &handle, sizeof handle, 0);
        struct mbarrier *mbarrier = machine->cluster->mbarriers.items[handle.index];
        mbarrier->expected = mbarrier->pending = count;
        mbarrier->bytes_due = mbarrier->phase = 0;
    }
}

static void run_invalidate(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask)
        memset(mbarrier_bytes(machine, op, lane, 0, op->form->space), UNSET_BYTE,
               sizeof(struct handle));
}

void mbarrier_complete_bytes(struct machine *machine, struct mbarrier *mbarrier, int64_t bytes) {
    machine->signals++;
    mbarrier->bytes_due -= bytes;
    if (mbarrier->pending || mbarrier->bytes_due)
        return;
    mbarrier->phase++;
    mbarrier->pending = mbarrier->expected;
    clock_join(machine, mbarrier->passed, mbarrier->arrivals);
}

void mbarrier_arrive(struct machine *machine, const struct operation *op, unsigned lane,
                     struct mbarrier *mbarrier, uint32_t count) {
    if (count > mbarrier->pending)
        fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = lane},
                    "makes %u arrivals at the mbarrier at %s, whose phase lacks only %lld", count,
                    memory_shared_text(machine, mbarrier->bytes), (long long)mbarrier->pending);
    mbarrier->pending -= count;
    mbarrier_complete_bytes(machine, mbarrier, 0);
}

epoch mbarrier_stamp(struct machine *machine, struct mbarrier *mbarrier) {
    epoch *time = &machine->cluster->shadow.copy_times[mbarrier->agent];
    *time += 2 * EPOCH_TICK;
    mbarrier->arrivals[*time % EPOCH_TICK] = *time;
    return *time - EPOCH_TICK;
}

/* The state that it gives back is the phase, with the pending count above it. */
static void run_arrive(struct machine *machine, const struct operation *op, lanes mask) {
    const struct mbarrier *released = nullptr;
    LANE_EACH (lane, mask) {
        struct mbarrier *mbarrier = operand(machine, op, lane, 1);
        if (!released || mbarrier != released)
            clock_release(machine, machine->warp, mbarrier->arrivals);
        released = mbarrier;
        uint32_t given = (uint32_t)op_row(machine, op, 2)[lane];
        uint32_t count = op->slot_count < 3 || HAS(op->form, expect_tx) ? 1 : given;
        op_row(machine, op, 0)[lane] = (uint64_t)mbarrier->pending << 32 | mbarrier->phase;
        mbarrier->bytes_due += HAS(op->form, expect_tx) ? given : 0;
        mbarrier->expected -= HAS(op->form, arrive_drop) ? count : 0;
        mbarrier_arrive(machine, op, lane, mbarrier, count);
    }
}

static void run_count_bytes(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask) {
        int64_t bytes = (uint32_t)op_row(machine, op, 1)[lane];
        mbarrier_complete_bytes(machine, operand(machine, op, lane, 0),
                                HAS(op->form, expect_tx) ? -bytes : bytes);
    }
}

static void run_wait(struct machine *machine, const struct operation *op, lanes mask) {
    const struct mbarrier *mbarrier = nullptr;
    const struct mbarrier *acquired = nullptr;
    uint64_t latest = 0;
    LANE_EACH (lane, mask) {
        uint64_t address = memory_address(machine, op, 1, lane);
        if (!mbarrier || address != latest)
            mbarrier = operand(machine, op, lane, 1);
        latest = address;
        uint32_t difference = mbarrier->phase ^ (uint32_t)op_row(machine, op, 2)[lane];
        bool is_over = HAS(op->form, parity) ? difference & 1 : difference != 0;
        op_row(machine, op, 0)[lane] = is_over;
        if (!is_over) {
            machine->polled |= POLL_MBARRIER;
            machine->failed_wait =
                (struct failed_wait){mbarrier, op, machine->warp, lane, machine->frame};
        } else if (mbarrier != acquired) {
            clock_join(machine, machine->warp->knowledge.clock, mbarrier->passed);
            acquired = mbarrier;
        }
    }
}

void mbarrier_report_deadlock(struct machine *machine) {
    struct failed_wait wait = machine->failed_wait;
    const struct mbarrier *mbarrier = wait.mbarrier;
    fault_select(machine, wait.warp, wait.lane);
    machine->frame = wait.frame;
    fault_raise(machine,
                (struct fault){DIAG_DEADLOCK, wait.op, wait.lane,
                               mbarrier->bytes_due
                                   ? "the bytes of `expect_tx` must be those that the copies bring"
                                   : nullptr},
                "waits for phase %u of the mbarrier at %s, which lacks %lld of %lld arrivals and "
                "%lld bytes, and no thread is left that could bring them",
                mbarrier->phase, memory_shared_text(machine, mbarrier->bytes),
                (long long)mbarrier->pending, (long long)mbarrier->expected,
                (long long)mbarrier->bytes_due);
}

LANEWISE(pending_count, a >> 32)

#define WORDS "b64 shared shared::cta shared::cluster relaxed acquire release cta cluster "

const struct family sim_mbarrier_families[] = {
    {"mbarrier.init", WORDS, .run = run_init},
    {"mbarrier.inval", WORDS, .run = run_invalidate},
    {"mbarrier.arrive", WORDS "expect_tx noComplete", run_arrive, TRAIT_BARRIER},
    {"mbarrier.arrive_drop", WORDS "expect_tx noComplete", run_arrive, TRAIT_BARRIER},
    {"mbarrier.expect_tx", WORDS, .run = run_count_bytes},
    {"mbarrier.complete_tx", WORDS, .run = run_count_bytes},
    {"mbarrier.test_wait", WORDS "parity", run_wait, TRAIT_BARRIER},
    {"mbarrier.try_wait", WORDS "parity", run_wait, TRAIT_BARRIER},
    {"mbarrier.pending_count", "b64", .run = run_pending_count},
    {0},
};
