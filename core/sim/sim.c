/* Takes the grid through the machine, a cluster at a time, and gives the warps turns in rounds. */
#include "core/base/clock.h"
#include "core/sim/machine.h"

enum {
    /* Rounds of polling memory in vain, after which another cluster may be what they wait for. */
    ROUNDS_BEFORE_ADMITTING = 64,
    MOST_RESIDENT_BYTES = 256 << 20,
    /* Rounds of nothing but failed waits on mbarriers. No loop that gives up tries this often. */
    ROUNDS_BEFORE_DEADLOCK = 20000,
    STEPS_BETWEEN_CLOCKS = 4096,
};

struct scheduler {
    struct machine machine;
    VEC(struct cluster *) clusters; /* those in use, then the spare ones */
    size_t resident;
    uint64_t started;
    uint64_t total;
    unsigned vain_rounds;
    unsigned stuck_rounds;
    double deadline_ms;
    uint64_t next_clock_step;
};

static struct cluster *cluster_new(struct machine *machine) {
    struct arena *arena = machine->arena;
    size_t shared_bytes = machine->memory.shared_bytes;
    struct cluster *cluster = ARENA_NEW(arena, struct cluster);
    *cluster = (struct cluster){ARENA_ARRAY(arena, struct thread_block, machine->cluster_blocks),
                                ARENA_ARRAY(arena, struct warp, machine->cluster_warps),
                                .shared = arena_alloc(arena, machine->cluster_blocks, shared_bytes),
                                .shared_bytes = machine->cluster_blocks * shared_bytes,
                                .flags = clock_new(machine),
                                .barrier_clock = clock_new(machine),
                                .barrier_passed = clock_new(machine)};
    for (unsigned rank = 0; rank < machine->cluster_blocks; rank++) {
        struct thread_block *own = &cluster->blocks[rank];
        *own = (struct thread_block){
            cluster, rank, .warps = &cluster->warps[rank * machine->block_warps],
            .shared = cluster->shared + rank * shared_bytes, .exits = clock_new(machine)};
        for (unsigned i = 0; i < BARRIERS; i++)
            own->barriers[i].clock = clock_new(machine);
        for (unsigned i = 0; i < machine->block_warps; i++) {
            own->warps[i] =
                (struct warp){own, i,
                              .own_rows = ARENA_ARRAY(
                                  arena, row, WARP_FIXED_ROWS + machine->code.specials.count)};
            specials_fill(machine, &own->warps[i], true);
        }
    }
    shadow_init(machine, cluster);
    return cluster;
}

static void start_warp(struct machine *machine, struct warp *warp) {
    const uint32_t *shape = machine->launch->block;
    unsigned threads = shape[0] * shape[1] * shape[2] - warp->index * LANES;
    machine->warp = warp;
    machine->frame = (struct frame){};
    /* What the last block never waited for. */
    for (enum series series = 0; series < SERIES_COUNT; series++)
        flights_land(machine, series, ALL_LANES, -1, warp->knowledge.now);
    warp->live = threads < LANES ? LANE_BIT(threads) - 1 : ALL_LANES;
    warp->yielded = warp->in_cluster_barrier = 0;
    frame_open(machine, machine->code.entry, machine->frame, warp->live);
    strand_divert(machine, warp->live, &machine->code.ops.items[machine->code.entry->first],
                  machine->frame);
    specials_fill(machine, warp, false);
}

static void start_cluster(struct scheduler *scheduler) {
    struct machine *machine = &scheduler->machine;
    if (scheduler->resident == scheduler->clusters.count)
        VEC_PUSH(machine->arena, &scheduler->clusters, cluster_new(machine));
    struct cluster *cluster = scheduler->clusters.items[scheduler->resident++];
    for (unsigned rank = 0; rank < machine->cluster_blocks; rank++) {
        struct thread_block *own = &cluster->blocks[rank];
        uint64_t outer = scheduler->started;
        for (unsigned axis = 0, inner = rank; axis < 3; axis++) {
            uint32_t extent = machine->cluster_shape[axis];
            uint32_t clusters = machine->launch->grid[axis] / extent;
            own->index[axis] = (uint32_t)(outer % clusters) * extent + inner % extent;
            outer /= clusters;
            inner /= extent;
        }
        own->live_warps = machine->block_warps;
        for (unsigned i = 0; i < BARRIERS; i++)
            own->barriers[i] = (struct barrier){.clock = own->barriers[i].clock};
    }
    for (unsigned i = 0; i < machine->cluster_warps; i++)
        start_warp(machine, &cluster->warps[i]);
    cluster->live_warps = machine->cluster_warps;
    memset(cluster->shared, UNSET_BYTE, cluster->shared_bytes);
    shadow_restart(machine, cluster);
    scheduler->started++;
    scheduler->vain_rounds = 0;
}

static bool has_room_for_cluster(const struct scheduler *scheduler) {
    const struct machine *machine = &scheduler->machine;
    const struct cluster *first = scheduler->clusters.items[0];
    size_t warp_bytes = first->warps->row_count * sizeof(row) + first->warps->stack_bytes * LANES +
                        sizeof(struct warp) + sizeof(epoch[LANES][LANES]);
    size_t bytes = machine->cluster_warps * warp_bytes + first->shared_bytes +
                   (first->shared_bytes >> first->shadow.grain_bits) * sizeof(struct cell);
    return scheduler->started < scheduler->total &&
           scheduler->resident * bytes < MOST_RESIDENT_BYTES;
}

static void watch_clock(struct scheduler *scheduler, struct warp *warp) {
    struct machine *machine = &scheduler->machine;
    if (machine->steps < scheduler->next_clock_step)
        return;
    scheduler->next_clock_step = machine->steps + STEPS_BETWEEN_CLOCKS;
    if (clock_ms() < scheduler->deadline_ms)
        return;
    lanes ready = warp->live & ~warp->parked;
    unsigned lane = FIRST_LANE(ready & warp->yielded ? ready & warp->yielded : ready);
    uint64_t done = (scheduler->started - scheduler->resident) * machine->cluster_blocks;
    const char *help =
        done ? arena_printf(machine->arena,
                            "%llu of %llu blocks had ended; give the simulator a smaller problem, "
                            "or raise `run.timeout_ms`",
                            (unsigned long long)done,
                            (unsigned long long)scheduler->total * machine->cluster_blocks)
             : "no block had ended; look for a loop that never does, or raise `run.timeout_ms`";
    const struct operation *op = fault_select(machine, warp, lane);
    fault_raise(machine, (struct fault){DIAG_TIMEOUT, op, lane, help},
                "was still running after %u ms, at %s", machine->launch->timeout_ms,
                op_place_text(machine, op));
}

/* What the turns of a round came to. */
struct round {
    bool polled_memory;
    bool only_waited; /* on mbarriers */
};

static void run_cluster(struct scheduler *scheduler, struct cluster *cluster, struct round *round) {
    struct machine *machine = &scheduler->machine;
    bool ran = false;
    for (struct warp *warp = cluster->warps; warp < cluster->warps + machine->cluster_warps;
         warp++) {
        if (!(warp->live & ~warp->parked))
            continue;
        watch_clock(scheduler, warp);
        warp_take_turn(machine, warp);
        ran = true;
        round->polled_memory |= (machine->polled & POLL_MEMORY) != 0;
        round->only_waited &=
            machine->spins && (machine->polled | POLL_SLEEP) == (POLL_MBARRIER | POLL_SLEEP);
    }
    if (!ran)
        barriers_report_deadlock(machine, cluster);
}

static void run_round(struct scheduler *scheduler) {
    struct machine *machine = &scheduler->machine;
    struct cluster **clusters = scheduler->clusters.items;
    struct round round = {.only_waited = true};
    uint64_t signals = machine->signals;
    for (size_t i = 0; i < scheduler->resident; i++) {
        struct cluster *cluster = clusters[i];
        run_cluster(scheduler, cluster, &round);
        if (!cluster->live_warps) {
            clusters[i] = clusters[--scheduler->resident];
            clusters[scheduler->resident] = cluster;
            machine->signals++;
        }
    }
    bool is_quiet = machine->signals == signals;
    scheduler->vain_rounds = is_quiet ? scheduler->vain_rounds + round.polled_memory : 0;
    scheduler->stuck_rounds = is_quiet && round.only_waited ? scheduler->stuck_rounds + 1 : 0;
    if (scheduler->stuck_rounds == ROUNDS_BEFORE_DEADLOCK)
        mbarrier_report_deadlock(machine);
}

static void run_grid(struct scheduler *scheduler) {
    while (scheduler->resident || scheduler->started < scheduler->total) {
        if (!scheduler->resident ||
            (scheduler->vain_rounds >= ROUNDS_BEFORE_ADMITTING && has_room_for_cluster(scheduler)))
            start_cluster(scheduler);
        run_round(scheduler);
    }
}

static void set_up(struct scheduler *scheduler, const struct ptx_function *entry) {
    struct machine *machine = &scheduler->machine;
    const struct launch *launch = machine->launch;
    unsigned threads = 1;
    scheduler->total = machine->cluster_blocks = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        machine->cluster_shape[axis] = launch->cluster[0] ? launch->cluster[axis] : 1;
        machine->cluster_blocks *= machine->cluster_shape[axis];
        scheduler->total *= launch->grid[axis] / machine->cluster_shape[axis];
        threads *= launch->block[axis];
    }
    machine->block_warps = (threads + LANES - 1) / LANES;
    machine->cluster_warps = machine->cluster_blocks * machine->block_warps;
    memory_lay_out(machine, entry);
    code_decode(machine, entry);
    machine->banks[BANK_CONSTANT] = &machine->code.constants.items->lanes;
}

static const struct ptx_function *find_entry(const struct sim_job *job, struct diags *diags) {
    const struct ptx_module *module = job->module;
    const char *lack = module->unread;
    if (!lack && module->address_bits != 64)
        lack = "its addresses are not of 64 bits";
    VEC_EACH (function, &module->functions)
        if (!lack && (*function)->is_defined && strcmp((*function)->name, job->launch->symbol) == 0)
            return *function;
    diag_error(diags, DIAG_SIM_UNSUPPORTED, job->fallback, "the simulator cannot read the PTX: %s",
               lack ? lack : "the entry is not in it");
    return nullptr;
}

static bool run_without_fault(struct scheduler *scheduler) {
    if (setjmp(scheduler->machine.escape))
        return false;
    run_grid(scheduler);
    return true;
}

static struct outcome run_to_the_end(struct scheduler *scheduler) {
    struct machine *machine = &scheduler->machine;
    bool ended = run_without_fault(scheduler);
    return (struct outcome){ended ? machine->memory.contents : nullptr, buf_text(&machine->printed),
                            machine->printed_truncated, .instructions = machine->instructions};
}

static bool agree(const struct launch *launch, const struct outcome *one,
                  const struct outcome *other) {
    for (size_t i = 0; other->contents && i < launch->buffers.count; i++)
        if (memcmp(one->contents[i], other->contents[i], launch->buffers.items[i].bytes) != 0)
            return false;
    return other->contents && strcmp(one->printed, other->printed) == 0;
}

/* Runs it again with wmma's other layout, in the time that is left. */
static bool holds_for_any_layout(struct scheduler *again, const struct ptx_function *entry,
                                 const struct machine *first, const struct outcome *outcome) {
    struct diags *diags = first->diags;
    size_t errors = diags->errors;
    again->machine.scrambles = true;
    set_up(again, entry);
    struct outcome other = run_to_the_end(again);
    if (agree(first->launch, outcome, &other))
        return true;
    struct place place = op_place(first, first->first_wmma);
    if (diags->errors == errors)
        diag_help(diags,
                  diag_error(diags, DIAG_SIM_UNSUPPORTED, place.path ? place : first->job->fallback,
                             "the result depends on which thread holds which element of a `wmma` "
                             "fragment, and that is unspecified"),
                  "treat all of a fragment's elements alike, or pass it through memory; `mma.sync` "
                  "has a known layout");
    return false;
}

struct outcome sim_run(const struct sim_job *job, struct diags *diags) {
    const struct ptx_function *entry = find_entry(job, diags);
    if (!entry)
        return (struct outcome){};
    struct scheduler scheduler = {.machine = {.job = job,
                                              .launch = job->launch,
                                              .arena = diags->arena,
                                              .diags = diags,
                                              .printed.arena = diags->arena}};
    struct scheduler again = scheduler;
    set_up(&scheduler, entry);
    scheduler.deadline_ms = again.deadline_ms = clock_ms() + job->launch->timeout_ms;
    struct outcome outcome = run_to_the_end(&scheduler);
    if (outcome.contents && scheduler.machine.first_wmma &&
        !holds_for_any_layout(&again, entry, &scheduler.machine, &outcome))
        outcome.contents = nullptr;
    return outcome;
}
