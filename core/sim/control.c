/* Branches, calls and ends, and the instructions that a simulator has nothing to do for. */
#include <fenv.h>

#include "core/sim/machine.h"

enum {
    MOST_CALL_DEPTH = 1024,
    MOST_LOCAL_BYTES = 4 << 20,  /* of a thread */
    MOST_CALL_BYTES = 256 << 20, /* of a cluster, whose warps may all recurse at once */
};

void run_unsupported(struct machine *machine, const struct operation *op, lanes mask) {
    fault_raise(machine,
                (struct fault){DIAG_SIM_UNSUPPORTED, op, FIRST_LANE(mask), UNSUPPORTED_HELP},
                "reaches `%.200s`, which the simulator does not have", op->unsupported);
}

/* Time is a count of the operations so far. */
void run_read_clock(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask)
        op_row(machine, op, 0)[lane] = machine->steps >> op_row(machine, op, 1)[lane];
}

VECTORISED void run_add_offset(struct machine *machine, const struct operation *op, lanes mask) {
    row sums;
    memory_addresses(machine, op, 1, sums);
    row_put(op_row(machine, op, 0), sums, mask);
}

void run_negate(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask)
        op_row(machine, op, 0)[lane] = ~op_row(machine, op, 1)[lane] & 1;
}

void run_rounded(struct machine *machine, const struct operation *op, lanes mask) {
    static const int modes[] = {[ROUND_TO_ZERO] = FE_TOWARDZERO,
                                [ROUND_DOWN] = FE_DOWNWARD,
                                [ROUND_UP] = FE_UPWARD,
                                [ROUND_AWAY] = FE_TONEAREST};
    fesetround(modes[op->form->rounding]);
    op->form->family->run(machine, op, mask);
    fesetround(FE_TONEAREST);
}

static void jump(struct machine *machine, const struct operation *op, lanes mask, uint32_t target) {
    const struct operation *next = &machine->code.ops.items[target];
    if (machine->polled && next->rank <= op->rank) {
        machine->warp->yielded |= mask;
        machine->spins = true;
        machine->limit = 0;
    }
    if (mask == machine->active)
        machine->next = next;
    else
        strand_divert(machine, mask, next, machine->frame);
}

static void run_branch(struct machine *machine, const struct operation *op, lanes mask) {
    jump(machine, op, mask, op->targets[0]);
}

static void run_indexed_branch(struct machine *machine, const struct operation *op, lanes mask) {
    LANE_EACH (lane, mask) {
        uint32_t index = (uint32_t)op_row(machine, op, 0)[lane];
        if (index >= op->target_count)
            fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = lane},
                        "branches to target %u of a list of %u", index, op->target_count);
        jump(machine, op, LANE_BIT(lane), op->targets[index]);
    }
}

void *parcel_bytes(const struct machine *machine, const struct parcel *parcel, struct frame frame,
                   unsigned lane) {
    struct warp *warp = machine->warp;
    if (!parcel->in_memory)
        return lane_cell(machine, warp, frame, &parcel->slot, lane);
    return warp->stack + lane * warp->stack_bytes + frame.locals + parcel->slot.offset;
}

static void hand_over(const struct machine *machine, lanes mask, const parcel_vec *from,
                      struct frame from_frame, const parcel_vec *to, struct frame to_frame) {
    for (size_t i = 0; i < from->count && i < to->count; i++) {
        const struct parcel *sent = &from->items[i];
        const struct parcel *taken = &to->items[i];
        const unsigned char *source = parcel_bytes(machine, sent, from_frame, 0);
        unsigned char *target = parcel_bytes(machine, taken, to_frame, 0);
        size_t source_pitch = sent->in_memory ? machine->warp->stack_bytes : sizeof(uint64_t);
        size_t target_pitch = taken->in_memory ? machine->warp->stack_bytes : sizeof(uint64_t);
        size_t size = (size_t)wide_min(sent->bytes, taken->bytes);
        LANE_EACH (lane, mask)
            bytes_copy(target + lane * target_pitch, source + lane * source_pitch, size);
    }
}

static void enter(struct machine *machine, const struct operation *op, const struct routine *callee,
                  lanes mask) {
    struct frame caller = machine->frame;
    uint64_t align = callee->local_align;
    uint64_t locals = (caller.locals + op->routine->local_bytes + align - 1) / align * align;
    struct frame frame = {caller.rows + op->routine->rows, (uint32_t)locals};
    uint64_t depth = machine->banks[BANK_FRAME][FRAME_DEPTH][FIRST_LANE(mask)] + 1;
    machine->cluster->call_bytes += frame_cost(machine->warp, callee, frame);
    if (depth > MOST_CALL_DEPTH || locals + callee->local_bytes > MOST_LOCAL_BYTES ||
        machine->cluster->call_bytes > MOST_CALL_BYTES)
        fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = FIRST_LANE(mask)},
                    "overflows its stack, %llu calls deep", (unsigned long long)depth);
    frame_open(machine, callee, frame, mask);
    row *header = machine->warp->rows + frame.rows;
    uint64_t call = (uint64_t)(op - machine->code.ops.items);
    LANE_DO(lane, mask, header[FRAME_CALL][lane] = call);
    LANE_DO(lane, mask, header[FRAME_DEPTH][lane] = depth);
    LANE_DO(lane, mask, header[FRAME_CALLER][lane] = frame_bits(caller));
    hand_over(machine, mask, &op->call->arguments, caller, &callee->params, frame);
    strand_divert(machine, mask, &machine->code.ops.items[callee->first], frame);
}

static VECTORISED void run_call(struct machine *machine, const struct operation *op, lanes mask) {
    while (mask) {
        const uint64_t *addresses = op_row(machine, op, 0);
        uint64_t address = addresses[FIRST_LANE(mask)];
        uint64_t id = address - FUNCTION_ORIGIN;
        const struct routine *callee =
            id < machine->job->module->functions.count ? machine->code.routines[id] : nullptr;
        if (!callee || callee->function->is_entry)
            fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = FIRST_LANE(mask)},
                        "calls through a pointer that is not to a function");
        lanes alike = mask & row_matches(addresses, UINT64_MAX, address);
        mask &= ~alike;
        if (callee->function->is_defined)
            enter(machine, op, callee, alike);
        else
            library_call(machine, op, callee->function->name, alike);
    }
}

static void run_exit(struct machine *machine, const struct operation *op, lanes mask) {
    strand_divert(machine, mask, op, machine->frame);
    machine->warp->live &= ~mask;
    barriers_after_exit(machine);
}

const struct operation *frame_caller(const struct machine *machine, struct frame *frame,
                                     unsigned lane) {
    row *header = machine->warp->rows + frame->rows;
    memcpy(frame, &header[FRAME_CALLER][lane], sizeof *frame);
    return &machine->code.ops.items[header[FRAME_CALL][lane]];
}

VECTORISED void run_return(struct machine *machine, const struct operation *op, lanes mask) {
    if (!machine->frame.rows) {
        run_exit(machine, op, mask);
        return;
    }
    row *header = machine->banks[BANK_FRAME];
    while (mask) {
        unsigned lane = FIRST_LANE(mask);
        lanes alike = mask & row_matches(header[FRAME_CALL], UINT64_MAX, header[FRAME_CALL][lane]) &
                      row_matches(header[FRAME_CALLER], UINT64_MAX, header[FRAME_CALLER][lane]);
        mask &= ~alike;
        struct frame caller = machine->frame;
        const struct operation *call = frame_caller(machine, &caller, lane);
        hand_over(machine, alike, &op->routine->results, machine->frame, &call->call->results,
                  caller);
        strand_divert(machine, alike, call + 1, caller);
    }
}

static void run_trap(struct machine *machine, const struct operation *op, lanes mask) {
    fault_raise(machine, (struct fault){DIAG_FAULT, op, .lane = FIRST_LANE(mask)},
                "reaches a `trap`");
}

static void run_sleep(struct machine *machine, const struct operation *, lanes) {
    machine->polled |= POLL_SLEEP;
}

/* A loop with a fence may be waiting, even if its loads are plain. */
static void run_fence(struct machine *machine, const struct operation *, lanes) {
    machine->warp->knowledge.has_fenced = true;
    machine->polled |= POLL_MEMORY;
}

static void run_nothing(struct machine *, const struct operation *, lanes) {
}

const struct family sim_control_families[] = {
    {"bra", "uni", .run = run_branch},
    {"brx.idx", "uni", .run = run_indexed_branch},
    {"call", "uni", .run = run_call},
    {"ret", "uni", .run = run_return},
    {"exit", "", .run = run_exit},
    {"trap", "", .run = run_trap},
    {"nanosleep", "u32", .run = run_sleep},
    {"fence.proxy", "*", .run = run_nothing},
    {"fence", "*", .run = run_fence},
    {"membar", "*", .run = run_fence},
    /* Hints about caches and registers, and orders to other grids. */
    {"prefetch", "*", .run = run_nothing},
    {"prefetchu", "*", .run = run_nothing},
    {"cp.async.bulk.prefetch", "*", .run = run_nothing},
    {"discard", "*", .run = run_nothing},
    {"applypriority", "*", .run = run_nothing},
    {"createpolicy", "*", .run = run_nothing},
    {"setmaxnreg", "*", .run = run_nothing},
    {"griddepcontrol", "*", .run = run_nothing},
    {"pmevent", "*", .run = run_nothing},
    {0},
};
