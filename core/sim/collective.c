/* Exchanges among the lanes of a warp. Each lane waits until all its members that have not ended
 * are at an instruction of the same form, though not always at the same one. Whoever comes last
 * does the exchange for all. Each one also orders its members' accesses, as it does on a GPU. */
#include "core/sim/machine.h"

struct exchange {
    struct machine *machine;
    const struct operation *op;
    lanes members;
    lanes waiting; /* those that are parked, each at an operation of its own */
};

/* A slot of each member. `spare` may be used to hold them. */
static const uint64_t *take(const struct exchange *exchange, size_t slot, row spare) {
    struct machine *machine = exchange->machine;
    struct warp *warp = machine->warp;
    const uint64_t *own = op_row(machine, exchange->op, slot);
    if (!exchange->waiting)
        return own;
    memcpy(spare, own, sizeof(row));
    LANE_EACH (lane, exchange->waiting)
        spare[lane] =
            *lane_cell(machine, warp, warp->frames[lane], &warp->next[lane]->slots[slot], lane);
    return spare;
}

static void give(const struct exchange *exchange, size_t slot, const row values) {
    struct machine *machine = exchange->machine;
    struct warp *warp = machine->warp;
    uint64_t *own = op_row(machine, exchange->op, slot);
    LANE_DO(lane, exchange->members & ~exchange->waiting, own[lane] = values[lane]);
    LANE_EACH (lane, exchange->waiting)
        *lane_cell(machine, warp, warp->frames[lane], &warp->next[lane]->slots[slot], lane) =
            values[lane];
}

static void give_all(const struct exchange *exchange, size_t slot, uint64_t value) {
    row values;
    for (unsigned lane = 0; lane < LANES; lane++)
        values[lane] = value;
    give(exchange, slot, values);
}

static void shuffle(const struct exchange *exchange) {
    const struct form form = *exchange->op->form;
    row spares[3];
    const uint64_t *a = take(exchange, 2, spares[0]);
    const uint64_t *b = take(exchange, 3, spares[1]);
    const uint64_t *c = take(exchange, 4, spares[2]);
    row values;
    row in_range;
    LANE_EACH (lane, exchange->members) {
        int own = (int)lane;
        int distance = b[lane] & 31;
        int segment = c[lane] >> 8 & 31;
        int bound = (own & segment) | ((int)(c[lane] & 31) & ~segment);
        int source = HAS(&form, up)     ? own - distance
                     : HAS(&form, down) ? own + distance
                     : HAS(&form, bfly) ? own ^ distance
                                        : (own & segment) | (distance & ~segment);
        in_range[lane] = HAS(&form, up) ? source >= bound : source <= bound;
        values[lane] = a[in_range[lane] ? source : own];
    }
    give(exchange, 0, values);
    give(exchange, 1, in_range);
}

static void vote(const struct exchange *exchange) {
    const struct form *form = exchange->op->form;
    row spare;
    lanes ayes = exchange->members & row_matches(take(exchange, 1, spare), 1, 1);
    bool all = ayes == exchange->members;
    give_all(exchange, 0,
             HAS(form, ballot) ? ayes
             : HAS(form, all)  ? all
             : HAS(form, any)  ? ayes != 0
                               : all || !ayes);
}

static void match(const struct exchange *exchange) {
    lanes members = exchange->members;
    uint64_t mask = exchange->op->form->type.mask;
    row spare;
    const uint64_t *values = take(exchange, 2, spare);
    if (HAS(exchange->op->form, all)) {
        bool all = !(members & ~row_matches(values, mask, values[FIRST_LANE(members)]));
        give_all(exchange, 0, all ? members : 0);
        give_all(exchange, 1, all);
        return;
    }
    row peers;
    for (lanes left = members; left;) {
        lanes alike = left & row_matches(values, mask, values[FIRST_LANE(left)]);
        LANE_EACH (lane, alike)
            peers[lane] = alike;
        left &= ~alike;
    }
    give(exchange, 0, peers);
}

static void reduce(const struct exchange *exchange) {
    row spare;
    const uint64_t *values = take(exchange, 1, spare);
    uint64_t result = values[FIRST_LANE(exchange->members)];
    LANE_EACH (lane, exchange->members & (exchange->members - 1))
        result = form_reduce(exchange->op->form, result, values[lane], false);
    give_all(exchange, 0, result);
}

static void elect(const struct exchange *exchange) {
    row elected = {};
    elected[FIRST_LANE(exchange->members)] = true;
    give_all(exchange, 0, FIRST_LANE(exchange->members));
    give(exchange, 1, elected);
}

static void synchronise(const struct exchange *) {
}

static void wait_for_members(struct machine *machine, const struct operation *op, lanes mask,
                             lanes members) {
    strand_park(machine, op, mask);
    machine->warp->exchanging |= mask;
    LANE_EACH (lane, mask)
        machine->warp->members[lane] = members;
}

static lanes waiting_alike(const struct warp *warp, const struct operation *op, lanes members) {
    lanes found = 0;
    LANE_EACH (lane, warp->exchanging)
        if (warp->members[lane] == members && warp->next[lane]->form == op->form)
            found |= LANE_BIT(lane);
    return found;
}

/* The mask of members is always the last operand. */
static void gather(struct machine *machine, const struct operation *op, lanes mask,
                   void (*carry_out)(const struct exchange *exchange)) {
    struct warp *warp = machine->warp;
    const uint64_t *masks = op_row(machine, op, op->slot_count - 1);
    while (mask) {
        lanes named = (lanes)masks[FIRST_LANE(mask)];
        lanes here = mask & row_matches(masks, ALL_LANES, named);
        mask &= ~here;
        if (here & ~named)
            fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = FIRST_LANE(here & ~named)},
                        "is not among the members, 0x%08x, of its own `%s`", named,
                        op->instruction->opcode->text);
        struct exchange exchange = {machine, op, named & warp->live,
                                    waiting_alike(warp, op, named)};
        if (exchange.members != (here | exchange.waiting)) {
            wait_for_members(machine, op, here, named);
            continue;
        }
        carry_out(&exchange);
        clock_meet(machine, exchange.members);
        warp_unpark(machine, warp, exchange.waiting, true);
    }
}

bool warp_converge(struct machine *machine, const struct operation *op, lanes mask) {
    struct warp *warp = machine->warp;
    if (mask == ALL_LANES) {
        clock_meet(machine, ALL_LANES);
        return true;
    }
    if (warp->live != ALL_LANES)
        fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = FIRST_LANE(mask)},
                    "reaches `%s`, which needs all 32 lanes, in a warp that has only %d",
                    op->instruction->opcode->text, __builtin_popcount(warp->live));
    wait_for_members(machine, op, mask, ALL_LANES);
    LANE_EACH (lane, ALL_LANES)
        if (!(warp->exchanging & LANE_BIT(lane)) || warp->next[lane] != op ||
            warp->frames[lane].rows != machine->frame.rows)
            return false;
    warp_unpark(machine, warp, ALL_LANES, false);
    return false;
}

#define COLLECTIVE(name)                                                                   \
    static VECTORISED void run_##name(struct machine *machine, const struct operation *op, \
                                      lanes mask) {                                        \
        gather(machine, op, mask, name);                                                   \
    }

COLLECTIVE(shuffle)
COLLECTIVE(vote)
COLLECTIVE(match)
COLLECTIVE(reduce)
COLLECTIVE(elect)
COLLECTIVE(synchronise)

static void run_activemask(struct machine *machine, const struct operation *op, lanes mask) {
    give_all(&(struct exchange){machine, op, .members = mask}, 0, mask);
}

const struct family sim_collective_families[] = {
    {"shfl.sync", "up down bfly idx b32", run_shuffle, TRAIT_PAIR},
    {"vote.sync", "all any uni ballot pred b32", .run = run_vote},
    {"match.sync", "all any b32 b64", run_match, TRAIT_PAIR},
    {"redux.sync", "add min max and or xor u32 s32 b32", .run = run_reduce},
    {"elect.sync", "", run_elect, TRAIT_PAIR},
    {"bar.warp.sync", "", run_synchronise, TRAIT_BARRIER},
    {"activemask", "b32", .run = run_activemask},
    {0},
};
