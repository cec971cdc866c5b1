/* Holds each access to shared memory against the ones that its cells remember. */
#include "core/sim/machine.h"

/* The access that is being made. */
struct visit {
    struct machine *machine;
    const struct operation *op;
    unsigned lane;
    bool writes;
    const epoch *clock;
    struct touch touch;
    bool is_noted; /* a strong read is not, since the write that it polls for is no race */
};

static unsigned agent_of(epoch time) {
    return time % EPOCH_TICK;
}

static bool is_in_flight(const struct touch *touch) {
    return touch->epoch >= EPOCH_IN_FLIGHT;
}

epoch race_in_flight(const struct warp *warp) {
    return EPOCH_IN_FLIGHT + agent_of(warp->knowledge.now);
}

bool race_is_shared(const struct cluster *cluster, const unsigned char *bytes) {
    return (uintptr_t)bytes - (uintptr_t)cluster->shared < cluster->shared_bytes;
}

static struct cell *cell_of(const struct cluster *cluster, const unsigned char *bytes) {
    return &cluster->shadow.cells[(size_t)(bytes - cluster->shared) >> cluster->shadow.grain_bits];
}

static size_t grain_of(const struct machine *machine) {
    return (size_t)1 << machine->cluster->shadow.grain_bits;
}

/* Splits the cells, if an access of `size` bytes would cover only part of one. */
static inline void fit_grain(struct machine *machine, size_t size) {
    struct shadow *shadow = &machine->cluster->shadow;
    unsigned bits = (unsigned)__builtin_ctzll(size);
    if (bits >= shadow->grain_bits)
        return;
    size_t count = machine->cluster->shared_bytes >> bits;
    struct cell *cells = ARENA_ARRAY(machine->arena, struct cell, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = shadow->cells[i >> (shadow->grain_bits - bits)];
    shadow->cells = cells;
    shadow->grain_bits = bits;
}

static struct visit visit_of(struct machine *machine, const struct operation *op, unsigned lane,
                             bool writes, epoch stamp) {
    const struct knowledge *knowledge = &machine->warp->knowledge;
    return (struct visit){machine,
                          op,
                          lane,
                          writes,
                          knowledge->clock,
                          {stamp ? stamp : knowledge->now, LANE_BIT(lane),
                           (uint32_t)(op - machine->code.ops.items) & INT32_MAX, false},
                          !op->is_strong};
}

/* The quick test, which is enough after a barrier. */
static bool is_past(const epoch *clock, const struct touch *touch) {
    return touch->epoch < clock[agent_of(touch->epoch)];
}

static bool is_own_warps(const struct visit *visit, const struct touch *touch) {
    return !is_in_flight(touch) &&
           agent_of(touch->epoch) == agent_of(visit->machine->warp->knowledge.now);
}

/* The lanes of the touch that the visit does not come after. */
static lanes rivals(const struct visit *visit, const struct touch *touch) {
    if (is_past(visit->clock, touch) ||
        (visit->op->is_strong && visit->machine->code.ops.items[touch->op].is_strong))
        return 0;
    if (!is_own_warps(visit, touch))
        return touch->lanes;
    lanes found = 0;
    LANE_EACH (other, touch->lanes & ~LANE_BIT(visit->lane))
        if (touch->epoch >= visit->machine->warp->knowledge.met[visit->lane][other])
            found |= LANE_BIT(other);
    return found;
}

[[noreturn]] static void report(const struct visit *visit, const unsigned char *bytes,
                                const struct touch *touch, bool wrote) {
    struct machine *machine = visit->machine;
    const struct operation *other = &machine->code.ops.items[touch->op];
    const char *what = arena_printf(machine->arena, "%s %s", visit->writes ? "writes" : "reads",
                                    memory_shared_text(machine, bytes));
    const char *where = op_place_text(machine, other);
    struct fault fault = {DIAG_RACE, visit->op, .lane = visit->lane};
    unsigned agent = agent_of(touch->epoch);
    if (agent >= machine->cluster_warps) {
        fault.help = "wait for the phase of the mbarrier that the copy completes";
        fault_raise(machine, fault, "%s, but has not waited for the copy at %s, which writes it",
                    what, where);
    }
    const char *who =
        thread_name(machine, &machine->cluster->warps[agent], FIRST_LANE(rivals(visit, touch)));
    if (is_in_flight(touch) && other->form->depth) {
        fault.help = "commit it, and wait for it with `wgmma.wait_group`";
        fault_raise(machine, fault, "%s before the `wgmma` that %s began at %s was waited for",
                    what, who, where);
    }
    if (is_in_flight(touch)) {
        fault.help = HAS(other->form, bulk)
                         ? "commit the copy, and wait for it with `cp.async.bulk.wait_group`"
                         : "commit the copy and wait for it with `cp.async.wait_group`; other "
                           "threads then need a barrier too";
        fault_raise(machine, fault, "%s before the copy that %s began at %s was waited for", what,
                    who, where);
    }
    fault.help = is_own_warps(visit, touch)
                     ? "a warp's lanes need not run in step: put `bar.warp.sync` (__syncwarp) or a "
                       "barrier between the two"
                     : "put a barrier, such as `bar.sync` (__syncthreads), between the two";
    fault_raise(machine, fault, "%s, which %s %s at %s, and nothing orders the two", what, who,
                wrote ? "wrote" : "read", where);
}

[[gnu::noinline]] static void check_read(struct visit *visit, unsigned lane,
                                         const unsigned char *bytes, const struct touch *write) {
    visit->lane = lane;
    bool took_part = is_own_warps(visit, write) && write->lanes & LANE_BIT(visit->lane);
    if (!took_part && !write->is_agreed && rivals(visit, write))
        report(visit, bytes, write, true);
}

static inline void set_touch(struct touch *touch, epoch time, unsigned lane, uint32_t op) {
    touch->epoch = time;
    touch->lanes = LANE_BIT(lane);
    touch->op = op & INT32_MAX;
    touch->is_agreed = false;
}

static inline void note_read(struct cell *cell, epoch time, unsigned lane, uint32_t op) {
    struct touch *latest = &cell->reads[0];
    if (latest->epoch == time) {
        latest->lanes |= LANE_BIT(lane);
        return;
    }
    if (agent_of(latest->epoch ^ time) || is_in_flight(latest))
        cell->reads[1] = *latest;
    set_touch(latest, time, lane, op);
}

/* One cell for each lane: the one `skipped` bytes past its own. */
static void read_cells(struct visit *visit, lanes mask, unsigned char *const bytes[static LANES],
                       size_t skipped) {
    const struct cluster *cluster = visit->machine->cluster;
    uintptr_t shared = (uintptr_t)cluster->shared;
    size_t shared_bytes = cluster->shared_bytes;
    unsigned grain_bits = cluster->shadow.grain_bits;
    struct cell *cells = cluster->shadow.cells + (skipped >> grain_bits);
    const epoch *clock = visit->clock;
    bool is_noted = visit->is_noted;
    epoch time = visit->touch.epoch;
    uint32_t op = visit->touch.op;
    LANE_EACH (lane, mask) {
        size_t offset = (uintptr_t)bytes[lane] - shared;
        if (offset >= shared_bytes)
            continue;
        struct cell *cell = &cells[offset >> grain_bits];
        if (__builtin_expect(!is_past(clock, &cell->write), false))
            check_read(visit, lane, bytes[lane] + skipped, &cell->write);
        if (is_noted)
            note_read(cell, time, lane, op);
    }
}

static void read_bytes(struct visit *visit, lanes mask, unsigned char *const bytes[static LANES],
                       size_t size) {
    fit_grain(visit->machine, size);
    for (size_t done = 0; done < size; done += grain_of(visit->machine))
        read_cells(visit, mask, bytes, done);
}

static bool any_shared(const struct cluster *cluster, lanes mask,
                       unsigned char *const bytes[static LANES]) {
    LANE_EACH (lane, mask)
        if (race_is_shared(cluster, bytes[lane]))
            return true;
    return false;
}

VECTORISED void race_read_lanes(struct machine *machine, const struct operation *op, lanes mask,
                                unsigned char *const bytes[static LANES], size_t size,
                                epoch stamp) {
    if (!any_shared(machine->cluster, mask, bytes))
        return;
    struct visit visit = visit_of(machine, op, 0, false, stamp);
    read_bytes(&visit, mask, bytes, size);
}

static void read_range(struct visit visit, const unsigned char *bytes, size_t size) {
    if (!size || !race_is_shared(visit.machine->cluster, bytes))
        return;
    unsigned char *each[LANES];
    each[visit.lane] = (unsigned char *)bytes;
    read_bytes(&visit, LANE_BIT(visit.lane), each, size);
}

void race_read(struct machine *machine, const struct operation *op, unsigned lane,
               const unsigned char *bytes, size_t size, epoch stamp) {
    read_range(visit_of(machine, op, lane, false, stamp), bytes, size);
}

void race_poll(struct machine *machine, const struct operation *op, unsigned lane,
               const unsigned char *bytes, size_t size) {
    struct visit visit = visit_of(machine, op, lane, false, 0);
    visit.is_noted = false;
    read_range(visit, bytes, size);
}

/* Threads may write the same value with nothing between them, and the order makes no difference. */
[[gnu::noinline]] static void write_cell(const struct visit *visit, struct cell *cell,
                                         const unsigned char *bytes, const unsigned char *value,
                                         size_t size) {
    struct touch *write = &cell->write;
    bool contested = rivals(visit, write) != 0;
    if ((contested || write->is_agreed) && memcmp(bytes, value, size) == 0) {
        if (write->epoch == visit->touch.epoch && !is_in_flight(write)) {
            write->lanes |= visit->touch.lanes;
        } else {
            *write = visit->touch;
            write->is_agreed = true;
        }
        return;
    }
    if (contested)
        report(visit, bytes, write, true);
    for (size_t i = 0; i < COUNT_OF(cell->reads); i++)
        if (rivals(visit, &cell->reads[i]))
            report(visit, bytes, &cell->reads[i], false);
    *write = visit->touch;
}

/* In the past, the lane's own, or by the same atomic. */
static inline bool is_settled(const struct visit *visit, unsigned lane, const struct touch *touch) {
    return is_past(visit->clock, touch) || (!visit->is_noted && touch->op == visit->touch.op) ||
           (touch->epoch == visit->machine->warp->knowledge.now && touch->lanes == LANE_BIT(lane));
}

static inline void write_lane(struct visit *visit, unsigned lane, unsigned char *bytes,
                              const unsigned char *value, size_t size) {
    const struct cluster *cluster = visit->machine->cluster;
    const epoch *clock = visit->clock;
    size_t grain = grain_of(visit->machine);
    struct cell *cell = race_is_shared(cluster, bytes) ? cell_of(cluster, bytes) : nullptr;
    for (size_t done = 0; cell && done < size; done += grain, cell++) {
        if (is_settled(visit, lane, &cell->write) && !cell->write.is_agreed &&
            is_settled(visit, lane, &cell->reads[0]) && is_past(clock, &cell->reads[1])) {
            set_touch(&cell->write, visit->touch.epoch, lane, visit->touch.op);
        } else {
            visit->lane = lane;
            visit->touch.lanes = LANE_BIT(lane);
            write_cell(visit, cell, bytes + done, value + done, grain);
        }
    }
    bytes_copy(bytes, value, size);
}

VECTORISED void race_write_lanes(struct machine *machine, const struct operation *op, lanes mask,
                                 unsigned char *const bytes[static LANES],
                                 const struct lane_value *values, size_t size) {
    if (any_shared(machine->cluster, mask, bytes))
        fit_grain(machine, size);
    struct visit visit = visit_of(machine, op, 0, true, 0);
    LANE_EACH (lane, mask)
        write_lane(&visit, lane, bytes[lane], values[lane].bytes, size);
}

VECTORISED void race_write(struct machine *machine, const struct operation *op, unsigned lane,
                           unsigned char *bytes, const void *value, size_t size, epoch stamp) {
    if (size && race_is_shared(machine->cluster, bytes))
        fit_grain(machine, size);
    struct visit visit = visit_of(machine, op, lane, true, stamp);
    write_lane(&visit, lane, bytes, value, size);
}

void race_land(struct cluster *cluster, unsigned lane, const unsigned char *bytes, size_t size,
               epoch stamp) {
    for (struct cell *cell = cell_of(cluster, bytes); cell < cell_of(cluster, bytes + size);
         cell++) {
        struct touch *const touches[] = {&cell->write, &cell->reads[0], &cell->reads[1]};
        for (size_t i = 0; i < COUNT_OF(touches); i++) {
            if (is_in_flight(touches[i])) {
                touches[i]->epoch = stamp;
                touches[i]->lanes = LANE_BIT(lane);
            }
        }
    }
}
