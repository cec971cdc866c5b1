/* The barriers of a block and of a cluster (PTX ISA, "bar, barrier", "barrier.cluster" and "exit").
 * A warp arrives at a block's barrier, as 32 threads, once all its lanes that have not ended are
 * there. Threads that end count as arrived only at a barrier for all threads. */
#include "core/sim/machine.h"

static uint64_t reduction(const struct form *form, const uint32_t votes[static 2]) {
    return HAS(form, popc) ? votes[true] : HAS(form, and) ? !votes[false] : votes[true] != 0;
}

static void let_through(struct machine *machine, struct warp *warp, unsigned id) {
    const struct barrier *barrier = &warp->block->barriers[id];
    lanes waiting = warp->at_barrier[id];
    LANE_EACH (lane, barrier->votes[false] || barrier->votes[true] ? waiting : 0) {
        const struct operation *op = warp->next[lane];
        if (HAS(op->form, red))
            *lane_cell(machine, warp, warp->frames[lane], &op->slots[0], lane) =
                reduction(op->form, barrier->votes);
    }
    warp->at_barrier[id] = 0;
    warp->counted &= ~(1U << id);
    warp_unpark(machine, warp, waiting, true);
}

static void open_if_full(struct machine *machine, struct thread_block *own, unsigned id) {
    struct barrier *barrier = &own->barriers[id];
    if (!barrier->warps ||
        barrier->warps * LANES < (barrier->threads ? barrier->threads : own->live_warps * LANES))
        return;
    if (!barrier->threads)
        clock_join(machine, barrier->clock, own->exits);
    for (struct warp *warp = own->warps; warp < own->warps + machine->block_warps; warp++) {
        if (warp->counted >> id & 1) {
            clock_join(machine, warp->knowledge.clock, barrier->clock);
            let_through(machine, warp, id);
        }
    }
    *barrier = (struct barrier){.clock = barrier->clock};
}

static void count_if_whole(struct machine *machine, unsigned id) {
    struct warp *warp = machine->warp;
    struct barrier *barrier = &warp->block->barriers[id];
    if (warp->live && warp->at_barrier[id] == warp->live && !(warp->counted >> id & 1)) {
        clock_release(machine, warp, barrier->clock);
        barrier->warps++;
        if (HAS(warp->next[FIRST_LANE(warp->live)]->form, arrive))
            let_through(machine, warp, id);
        else
            warp->counted |= 1U << id;
    }
    open_if_full(machine, warp->block, id);
}

void barrier_wait(struct machine *machine, const struct operation *op, lanes mask, unsigned id,
                  uint32_t threads) {
    machine->warp->block->barriers[id].threads = threads;
    strand_park(machine, op, mask);
    machine->warp->at_barrier[id] |= mask;
    count_if_whole(machine, id);
}

/* Its operands are [result,] barrier [, threads] [, vote]. */
static void run_barrier(struct machine *machine, const struct operation *op, lanes mask) {
    bool reduces = HAS(op->form, red);
    unsigned first = FIRST_LANE(mask);
    uint32_t id = (uint32_t)op_row(machine, op, reduces)[first];
    uint32_t threads =
        op->slot_count == (reduces ? 4 : 2) ? (uint32_t)op_row(machine, op, reduces + 1)[first] : 0;
    struct fault fault = {DIAG_FAULT, op, .lane = first};
    if (id >= NAMED_BARRIERS)
        fault_raise(machine, fault, "names barrier %u, but there are only %d", id, NAMED_BARRIERS);
    if (threads % LANES)
        fault_raise(machine, fault, "gives a barrier %u threads, which is no multiple of %d",
                    threads, LANES);
    struct barrier *barrier = &machine->warp->block->barriers[id];
    LANE_EACH (lane, reduces ? mask : 0)
        barrier->votes[op_row(machine, op, op->slot_count - 1)[lane] & 1]++;
    barrier_wait(machine, op, mask, id, threads);
}

/* Those that are parked for a cluster's barrier are at none of the others. */
static lanes parked_for_cluster(const struct warp *warp) {
    lanes parked = warp->parked & ~warp->exchanging;
    for (unsigned id = 0; id < BARRIERS; id++)
        parked &= ~warp->at_barrier[id];
    return parked;
}

static void open_cluster_if_full(struct machine *machine) {
    struct cluster *cluster = machine->cluster;
    struct warp *end = cluster->warps + machine->cluster_warps;
    for (const struct warp *warp = cluster->warps; warp < end; warp++)
        if (warp->live & ~warp->in_cluster_barrier)
            return;
    for (unsigned rank = 0; rank < machine->cluster_blocks; rank++)
        clock_join(machine, cluster->barrier_clock, cluster->blocks[rank].exits);
    clock_join(machine, cluster->barrier_passed, cluster->barrier_clock);
    for (struct warp *warp = cluster->warps; warp < end; warp++) {
        warp->in_cluster_barrier = 0;
        warp_unpark(machine, warp, parked_for_cluster(warp), false);
    }
    cluster->has_arrivals = false;
}

static void run_cluster_arrive(struct machine *machine, const struct operation *, lanes mask) {
    clock_release(machine, machine->warp, machine->cluster->barrier_clock);
    machine->warp->in_cluster_barrier |= mask;
    machine->cluster->has_arrivals = true;
    open_cluster_if_full(machine);
}

static void run_cluster_wait(struct machine *machine, const struct operation *op, lanes mask) {
    struct warp *warp = machine->warp;
    if (mask & warp->in_cluster_barrier)
        strand_park(machine, op, mask & warp->in_cluster_barrier);
    clock_join(machine, warp->knowledge.clock, machine->cluster->barrier_passed);
}

void barriers_after_exit(struct machine *machine) {
    struct warp *warp = machine->warp;
    if (machine->cluster->shared_bytes)
        clock_release(machine, warp, warp->block->exits);
    warp->block->live_warps -= !warp->live;
    machine->cluster->live_warps -= !warp->live;
    warp_unpark(machine, warp, warp->exchanging, false);
    for (unsigned id = 0; id < BARRIERS; id++)
        if (warp->at_barrier[id] || warp->block->barriers[id].warps)
            count_if_whole(machine, id);
    if (machine->cluster->has_arrivals)
        open_cluster_if_full(machine);
}

/* "at barrier 1, for 64 threads" */
static const char *wait_text(const struct machine *machine, const struct warp *warp,
                             unsigned lane) {
    if (warp->exchanging & LANE_BIT(lane))
        return arena_printf(machine->arena, "in `%s` for the lanes 0x%08x of its warp",
                            warp->next[lane]->instruction->opcode->text, warp->members[lane]);
    for (unsigned id = 0; id < BARRIERS; id++) {
        uint32_t threads = warp->block->barriers[id].threads;
        if (!(warp->at_barrier[id] & LANE_BIT(lane)))
            continue;
        if (id >= NAMED_BARRIERS)
            return "for the four warps of its warpgroup";
        return threads ? arena_printf(machine->arena, "at barrier %u for %u threads", id, threads)
                       : arena_printf(machine->arena, "at barrier %u for its whole block", id);
    }
    return "at the cluster's barrier";
}

/* The story of a thread that waits elsewhere than `op`, or nullptr. */
static const char *other_wait_text(const struct machine *machine, const struct operation *op) {
    for (unsigned i = 0; i < machine->cluster_warps; i++) {
        const struct warp *warp = &machine->cluster->warps[i];
        LANE_EACH (lane, warp->live)
            if (warp->next[lane] != op)
                return arena_printf(
                    machine->arena, "%s waits %s, at %s", thread_name(machine, warp, lane),
                    wait_text(machine, warp, lane), op_place_text(machine, warp->next[lane]));
    }
    return nullptr;
}

void barriers_report_deadlock(struct machine *machine, struct cluster *cluster) {
    struct warp *warp = cluster->warps;
    while (!warp->live)
        warp++;
    unsigned lane = FIRST_LANE(warp->live);
    const struct operation *op = fault_select(machine, warp, lane);
    const char *other = other_wait_text(machine, op);
    fault_raise(machine, (struct fault){DIAG_DEADLOCK, op, .lane = lane}, "waits %s, but %s",
                wait_text(machine, warp, lane),
                other ? other : "no other thread is left that could come");
}

#define KINDS "cta aligned sync arrive red popc and or u32 pred"

const struct family sim_barrier_families[] = {
    {"bar", KINDS, run_barrier, TRAIT_BARRIER},
    {"barrier", KINDS, run_barrier, TRAIT_BARRIER},
    {"barrier.cluster.arrive", "release relaxed aligned", run_cluster_arrive, TRAIT_BARRIER},
    {"barrier.cluster.wait", "acquire aligned", run_cluster_wait, TRAIT_BARRIER},
    {0},
};
