/* A warp's turn: which of its lanes run together, and for how long. The deepest call and the lowest
 * rank go first, which brings lanes together again. But lanes that spin, or that keep the warp for
 * long, yield to the others, so every thread makes progress. */
#include "core/sim/machine.h"

enum {
    TURN_STEPS = 4096,
    FAIR_STEPS = 16 * TURN_STEPS, /* a strand yields about once in this many */
};

uint64_t *lane_cell(const struct machine *machine, struct warp *warp, struct frame frame,
                    const struct slot *slot, unsigned lane) {
    row *const banks[BANK_COUNT] = {[BANK_CONSTANT] = machine->banks[BANK_CONSTANT],
                                    [BANK_FRAME] = warp->rows + frame.rows,
                                    [BANK_WARP] = warp->own_rows};
    return &banks[slot->bank][slot->row][lane];
}

VECTORISED void strand_divert(struct machine *machine, lanes mask, const struct operation *next,
                              struct frame frame) {
    struct warp *warp = machine->warp;
    LANE_DO(lane, mask, warp->next[lane] = next);
    LANE_DO(lane, mask, warp->frames[lane] = frame);
    machine->active &= ~mask;
    machine->limit = 0;
}

void strand_park(struct machine *machine, const struct operation *op, lanes mask) {
    strand_divert(machine, mask, op, machine->frame);
    machine->warp->parked |= mask;
}

VECTORISED void warp_unpark(struct machine *machine, struct warp *warp, lanes mask, bool past) {
    if (past)
        LANE_DO(lane, mask, warp->next[lane]++);
    warp->parked &= ~mask;
    warp->exchanging &= ~mask;
    warp->yielded &= ~mask;
    if (mask)
        machine->limit = 0;
}

static void grow_stack(struct machine *machine, size_t needed) {
    struct warp *warp = machine->warp;
    size_t size = needed + warp->stack_bytes;
    unsigned char *stack =
        memset(arena_alloc(machine->arena, LANES, size), UNSET_BYTE, LANES * size);
    for (unsigned lane = 0; warp->stack && lane < LANES; lane++)
        memcpy(stack + lane * size, warp->stack + lane * warp->stack_bytes, warp->stack_bytes);
    warp->stack = stack;
    warp->stack_bytes = size;
}

size_t frame_cost(const struct warp *warp, const struct routine *routine, struct frame frame) {
    size_t rows = (size_t)frame.rows + routine->rows;
    size_t bytes = frame.locals + routine->local_bytes;
    return (rows > warp->row_count ? (rows + warp->row_count) * sizeof(row) : 0) +
           (bytes > warp->stack_bytes ? (bytes + warp->stack_bytes) * LANES : 0);
}

void frame_open(struct machine *machine, const struct routine *routine, struct frame frame,
                lanes mask) {
    struct warp *warp = machine->warp;
    size_t needed = (size_t)frame.rows + routine->rows;
    if (needed > warp->row_count) {
        row *rows = ARENA_ARRAY(machine->arena, row, needed + warp->row_count);
        if (warp->row_count)
            memcpy(rows, warp->rows, warp->row_count * sizeof(row));
        warp->rows = rows;
        warp->row_count += needed;
        machine->banks[BANK_FRAME] = rows + machine->frame.rows;
    }
    if (!warp->stack || frame.locals + routine->local_bytes > warp->stack_bytes)
        grow_stack(machine, frame.locals + routine->local_bytes);
    uint64_t *locals = warp->rows[frame.rows + FRAME_LOCALS];
    LANE_DO(lane, mask, locals[lane] = LOCAL_ORIGIN + frame.locals);
}

/* Lower goes first. */
static uint64_t precedence(const struct warp *warp, unsigned lane) {
    return (uint64_t)~warp->frames[lane].rows << 32 | warp->next[lane]->rank;
}

/* The lanes that are at the same operation as this one, in the same frame. */
static lanes alongside(const struct warp *warp, unsigned leader) {
    uint64_t found = 0;
    uint64_t frame = frame_bits(warp->frames[leader]);
    LANE_ALL (lane)
        found |= (uint64_t)((((uintptr_t)warp->next[lane] ^ (uintptr_t)warp->next[leader]) |
                             (frame_bits(warp->frames[lane]) ^ frame)) == 0)
                 << lane;
    return (lanes)found;
}

static void pick_strand(struct machine *machine, lanes ready) {
    struct warp *warp = machine->warp;
    if (!(ready & ~warp->yielded))
        warp->yielded = 0;
    uint64_t best = UINT64_MAX;
    uint64_t second = UINT64_MAX;
    for (lanes left = ready & ~warp->yielded; left;) {
        unsigned lane = FIRST_LANE(left);
        lanes strand = ready & alongside(warp, lane);
        uint64_t own = precedence(warp, lane);
        left &= ~strand;
        if (own < best) {
            second = best;
            best = own;
            machine->active = strand;
        } else if (own > best && own < second) {
            second = own;
        }
    }
    machine->next = warp->next[FIRST_LANE(machine->active)];
    machine->frame = warp->frames[FIRST_LANE(machine->active)];
    machine->limit = second >> 32 == best >> 32 ? (uint32_t)second : UINT32_MAX;
    machine->banks[BANK_FRAME] = warp->rows + machine->frame.rows;
}

static lanes guarded(const struct machine *machine, const struct operation *op) {
    return machine->active &
           row_matches(machine->banks[BANK_FRAME][op->predicate], 1, op->guard == PTX_IF_TRUE);
}

static void run_strand(struct machine *machine, uint64_t last_step) {
    uint64_t first_step = machine->steps;
    uint64_t width = (uint64_t)__builtin_popcount(machine->active);
    do {
        const struct operation *op = machine->next++;
        lanes mask = op->guard == PTX_ALWAYS ? machine->active : guarded(machine, op);
        if (mask)
            op->run(machine, op, mask);
    } while (++machine->steps < last_step && machine->next->rank < machine->limit);
    machine->instructions += (machine->steps - first_step) * width;
}

VECTORISED void warp_take_turn(struct machine *machine, struct warp *warp) {
    machine->warp = warp;
    machine->cluster = warp->block->cluster;
    machine->banks[BANK_WARP] = warp->own_rows;
    machine->polled = 0;
    machine->spins = false;
    uint64_t last_step = machine->steps + TURN_STEPS;
    while (warp->live & ~warp->parked && !machine->spins && machine->steps < last_step) {
        pick_strand(machine, warp->live & ~warp->parked);
        run_strand(machine, last_step);
        if (machine->steps == last_step && ++warp->full_turns % (FAIR_STEPS / TURN_STEPS) == 0)
            warp->yielded |= machine->active;
        strand_divert(machine, machine->active, machine->next, machine->frame);
    }
}
