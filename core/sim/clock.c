/* What comes before what: the clocks that race.c reads. */
#include "core/sim/machine.h"

/* A clock has a multiple of this many entries, which are joined as one vector. */
enum { CLOCK_STEP = 4 };

static size_t agent_count(const struct machine *machine) {
    return (machine->cluster_warps + COPY_AGENTS + CLOCK_STEP - 1) / CLOCK_STEP * CLOCK_STEP;
}

epoch *clock_new(const struct machine *machine) {
    return ARENA_ARRAY(machine->arena, epoch, agent_count(machine));
}

static void join(epoch *into, const epoch *from, size_t count) {
    for (; count; count -= CLOCK_STEP, into += CLOCK_STEP, from += CLOCK_STEP) {
        INDEPENDENT
        for (size_t i = 0; i < CLOCK_STEP; i++)
            into[i] = into[i] < from[i] ? from[i] : into[i];
    }
}

VECTORISED void clock_join(const struct machine *machine, epoch *into, const epoch *from) {
    join(into, from, agent_count(machine));
}

void clock_release(const struct machine *machine, struct warp *warp, epoch *into) {
    struct knowledge *knowledge = &warp->knowledge;
    clock_join(machine, into, knowledge->clock);
    knowledge->now += EPOCH_TICK;
    into[knowledge->now % EPOCH_TICK] = knowledge->now;
}

VECTORISED void clock_meet(struct machine *machine, lanes group) {
    struct knowledge *knowledge = &machine->warp->knowledge;
    knowledge->now += EPOCH_TICK;
    if (group == machine->warp->live) {
        knowledge->clock[knowledge->now % EPOCH_TICK] = knowledge->now;
        return;
    }
    epoch known[LANES] = {};
    LANE_EACH (lane, group) {
        join(known, knowledge->met[lane], LANES);
        known[lane] = knowledge->now;
    }
    LANE_EACH (lane, group)
        memcpy(knowledge->met[lane], known, sizeof known);
}

void shadow_init(const struct machine *machine, struct cluster *cluster) {
    enum { WIDEST_GRAIN_BITS = 4 };
    struct shadow *shadow = &cluster->shadow;
    shadow->grain_bits = WIDEST_GRAIN_BITS;
    shadow->cells =
        ARENA_ARRAY(machine->arena, struct cell, cluster->shared_bytes >> shadow->grain_bits);
    for (unsigned i = 0; i < COPY_AGENTS; i++)
        shadow->copy_times[i] = machine->cluster_warps + i;
    for (unsigned i = 0; i < machine->cluster_warps; i++)
        cluster->warps[i].knowledge = (struct knowledge){
            i, clock_new(machine), arena_alloc(machine->arena, LANES, sizeof(epoch[LANES])),
            .owed = clock_new(machine)};
}

void shadow_restart(const struct machine *machine, struct cluster *cluster) {
    epoch *start = cluster->warps[0].knowledge.clock;
    for (unsigned i = 0; i < machine->cluster_warps; i++) {
        start[i] = cluster->warps[i].knowledge.now += EPOCH_TICK;
        cluster->warps[i].knowledge.has_fenced = false;
    }
    memcpy(start + machine->cluster_warps, cluster->shadow.copy_times,
           sizeof cluster->shadow.copy_times);
    for (unsigned i = 1; i < machine->cluster_warps; i++)
        memcpy(cluster->warps[i].knowledge.clock, start, agent_count(machine) * sizeof *start);
}
