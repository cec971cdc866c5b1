/* The state of a simulation.
 *
 * Each lane of a warp has its own next operation. The lanes that are at the same one, in the same
 * frame, run together as a strand, until they part, park or meet others. Clusters run one at a
 * time, unless one waits for another. A launch without clusters has one for each block. */
#pragma once

#include <setjmp.h>

#include "core/base/buf.h"
#include "core/sim/code.h"
#include "core/sim/memory.h"
#include "core/sim/race.h"

enum {
    NAMED_BARRIERS = 16,
    GROUP_WARPS = 4,
    BARRIERS = NAMED_BARRIERS + 8, /* the others are one for each warpgroup */
    UNSET_BYTE = 0xff, /* fills shared and local memory at first, and makes any float a NaN */
};

#define UNSUPPORTED_HELP "docs/running.md lists what it has; the rest needs \"device\": \"gpu\""

/* Where a call's rows and local memory begin. */
struct frame {
    uint32_t rows;
    uint32_t locals;
};

static inline uint64_t frame_bits(struct frame frame) {
    uint64_t bits;
    memcpy(&bits, &frame, sizeof bits);
    return bits;
}

/* Asynchronous instructions count their groups in these series. */
enum series { SERIES_PLAIN, SERIES_BULK, SERIES_WGMMA, SERIES_COUNT };

struct flight {
    const unsigned char *bytes;
    uint32_t size;
    uint32_t lane;
    uint64_t group;
};

struct flights {
    VEC(struct flight) open;
    uint64_t groups[LANES]; /* that each lane has committed */
};

struct warp {
    struct thread_block *block;
    unsigned index; /* in its block */
    lanes live;
    lanes parked;  /* they wait at their next operation */
    lanes yielded; /* they have had their turn, so the others go first */
    unsigned full_turns;
    const struct operation *next[LANES];
    struct frame frames[LANES];
    row *rows;
    size_t row_count;
    row *own_rows;
    unsigned char *stack; /* the local memory of one lane after another */
    size_t stack_bytes;   /* of each */

    lanes exchanging; /* parked for others of the warp, who are their `members` */
    lanes members[LANES];
    lanes at_barrier[BARRIERS];
    unsigned counted; /* bits of the barriers that it has reached as a whole, and waits at */
    lanes in_cluster_barrier; /* they have arrived, and not all others have */
    struct flights flights[SERIES_COUNT];
    struct knowledge knowledge;
};

struct barrier {
    uint32_t warps;    /* that have arrived */
    uint32_t threads;  /* that it waits for; 0 for all */
    uint32_t votes[2]; /* of bar.red: false and true */
    epoch *clock;
};

struct thread_block {
    struct cluster *cluster;
    unsigned rank; /* in its cluster */
    uint32_t index[3];
    struct warp *warps;
    unsigned live_warps;
    unsigned char *shared;
    struct barrier barriers[BARRIERS];
    epoch *exits; /* what threads did before they ended */
};

struct cluster {
    struct thread_block *blocks;
    struct warp *warps; /* of one block after another */
    unsigned live_warps;
    unsigned char *shared; /* likewise */
    size_t shared_bytes;
    struct shadow shadow;
    epoch *flags;          /* what has been released through flags and locks in memory */
    epoch *barrier_clock;  /* of arrivals at the cluster's barrier, */
    epoch *barrier_passed; /* and of those in phases that are over */
    bool has_arrivals;     /* in its current phase */
    VEC(struct mbarrier *) mbarriers;
    size_t call_bytes; /* that its warps have allocated for calls */
};

/* Why a loop may be waiting for another thread. */
enum poll { POLL_MEMORY = 1, POLL_MBARRIER = 2, POLL_SLEEP = 4 };

struct failed_wait {
    const struct mbarrier *mbarrier;
    const struct operation *op;
    struct warp *warp;
    unsigned lane;
    struct frame frame;
};

struct machine {
    /* The running strand */
    const struct operation *next;
    lanes active;
    uint32_t limit; /* it stops before an operation of this rank or more */
    struct frame frame;
    row *banks[BANK_COUNT];
    struct warp *warp;
    struct cluster *cluster;

    /* The warp's turn */
    unsigned polled; /* of enum poll */
    bool spins;      /* it has polled, and gone back to poll again */

    struct failed_wait failed_wait; /* the latest */
    uint64_t signals;               /* counts the changes that a poll could be waiting for */
    uint64_t steps;                 /* operations, each of a strand */
    uint64_t instructions;

    const struct operation *first_wmma; /* that has run, or nullptr */
    bool scrambles;                     /* this is the second run, with wmma's other layout */

    const struct sim_job *job;
    const struct launch *launch;
    struct arena *arena;
    struct diags *diags;
    struct code code;
    struct memory memory;
    uint32_t cluster_shape[3];
    unsigned cluster_blocks;
    unsigned block_warps;
    unsigned cluster_warps;
    unsigned char *staging; /* for a bulk copy */
    struct buf printed;
    bool printed_truncated;
    jmp_buf escape;
};

static inline uint64_t *slot_row(const struct machine *machine, const struct slot *slot) {
    return machine->banks[slot->bank][slot->row];
}

static inline uint64_t *op_row(const struct machine *machine, const struct operation *op,
                               size_t slot) {
    return slot_row(machine, &op->slots[slot]);
}

static inline uint64_t slot_address(struct slot slot, uint64_t base) {
    return (base + (uint64_t)slot.offset) & (slot.is_narrow ? UINT32_MAX : UINT64_MAX);
}

/* The value of an address operand, in one lane and in all. */
static inline uint64_t memory_address(const struct machine *machine, const struct operation *op,
                                      size_t slot, unsigned lane) {
    return slot_address(op->slots[slot], op_row(machine, op, slot)[lane]);
}

static inline void memory_addresses(const struct machine *machine, const struct operation *op,
                                    size_t slot, row addresses) {
    const struct slot own = op->slots[slot];
    const uint64_t *bases = slot_row(machine, &own);
    LANE_ALL (lane)
        addresses[lane] = slot_address(own, bases[lane]);
}

/* A lane's part of an operand, in any frame of any warp. */
uint64_t *lane_cell(const struct machine *machine, struct warp *warp, struct frame frame,
                    const struct slot *slot, unsigned lane);

/* Defines the handler run_NAME, which sets the first operand in each lane to `expression`. That may
 * use `form`, and the other operands as `a`, `b`, `c` and `d`. */
#define LANEWISE(name, expression)                                                             \
    static inline uint64_t lane_##name(const struct machine *machine, const struct form *form, \
                                       const uint64_t *const in[4], size_t lane) {             \
        uint64_t a = in[0][lane], b = in[1][lane], c = in[2][lane], d = in[3][lane];           \
        (void)machine, (void)form, (void)a, (void)b, (void)c, (void)d;                         \
        return (expression);                                                                   \
    }                                                                                          \
    static VECTORISED void run_##name(struct machine *machine, const struct operation *op,     \
                                      lanes mask) {                                            \
        const struct form form = *op->form;                                                    \
        uint64_t *out = op_row(machine, op, 0);                                                \
        const uint64_t *const in[] = {op_row(machine, op, 1), op_row(machine, op, 2),          \
                                      op_row(machine, op, 3), op_row(machine, op, 4)};         \
        LANE_DO(lane, mask, out[lane] = lane_##name(machine, &form, in, lane));                \
    }

/* strand.c */

/* Runs the warp until all its lanes are parked or gone, it spins, or its time is up. */
void warp_take_turn(struct machine *machine, struct warp *warp);

/* Each takes lanes out of the running strand, which then stops. */
void strand_divert(struct machine *machine, lanes mask, const struct operation *next,
                   struct frame frame);
void strand_park(struct machine *machine, const struct operation *op, lanes mask);

/* Parked lanes go on: past their operation, or to try it again. */
void warp_unpark(struct machine *machine, struct warp *warp, lanes mask, bool past);

/* Makes room for a routine's frame in the running warp, and fills in its first row. */
void frame_open(struct machine *machine, const struct routine *routine, struct frame frame,
                lanes mask);

/* What that would have to allocate. */
size_t frame_cost(const struct warp *warp, const struct routine *routine, struct frame frame);

/* fault.c */

struct fault {
    enum diag_code code;
    const struct operation *op;
    unsigned lane;    /* of the running warp */
    const char *help; /* or nullptr */
};

/* Reports the thread's name with the text after it, and ends the simulation. */
[[noreturn]] void fault_raise(struct machine *machine, struct fault fault, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* "thread (3, 1) of block 2" */
const char *thread_name(const struct machine *machine, const struct warp *warp, unsigned lane);

/* It has no path if the request has no place for it. */
struct place op_place(const struct machine *machine, const struct operation *op);

/* "/kernel/body/2", or "line 7 of /cuda" */
const char *op_place_text(const struct machine *machine, const struct operation *op);

/* Makes `warp` the running one, stopped at the next operation of `lane`, and returns that. */
const struct operation *fault_select(struct machine *machine, struct warp *warp, unsigned lane);

/* special.c */

/* False if the simulator does not have it. */
bool special_find(const char *name, struct special *special);
bool special_is_clock(const char *name);

/* Sets the warp's special registers: all of them, or those that differ from block to block. */
void specials_fill(const struct machine *machine, struct warp *warp, bool all);
void thread_index(const struct machine *machine, const struct warp *warp, unsigned lane,
                  uint32_t index[static 3]);

/* control.c */

/* What the decoder puts in by itself. */
handler run_unsupported, run_return, run_read_clock, run_add_offset, run_negate, run_rounded;

/* Where a lane of the running warp has the parcel. */
void *parcel_bytes(const struct machine *machine, const struct parcel *parcel, struct frame frame,
                   unsigned lane);

/* Makes `frame` that of a lane's caller, and returns the call. */
const struct operation *frame_caller(const struct machine *machine, struct frame *frame,
                                     unsigned lane);

/* library.c */

/* Calls a function that the module leaves to the driver. */
void library_call(struct machine *machine, const struct operation *op, const char *name,
                  lanes mask);

/* collective.c */

/* Whether the whole warp is running `op`. If not, the lanes in `mask` wait for the others. */
bool warp_converge(struct machine *machine, const struct operation *op, lanes mask);

/* barrier.c */

/* The lanes go on once `threads` have come, or with 0 the whole block. */
void barrier_wait(struct machine *machine, const struct operation *op, lanes mask, unsigned id,
                  uint32_t threads);

/* Lets go of whoever was waiting only for lanes of the running warp that have just ended. */
void barriers_after_exit(struct machine *machine);

/* Reports why the cluster's threads, which are all parked, wait. */
[[noreturn]] void barriers_report_deadlock(struct machine *machine, struct cluster *cluster);

/* mbarrier.c */

/* The one whose bytes these are. A fault if it has not been initialised. */
struct mbarrier *mbarrier_at(struct machine *machine, const struct operation *op, unsigned lane,
                             unsigned char *bytes);
unsigned char *mbarrier_bytes(struct machine *machine, const struct operation *op, unsigned lane,
                              size_t slot, enum isa_space space);

/* The epoch of a copy that only a wait for the barrier's current phase orders. */
epoch mbarrier_stamp(struct machine *machine, struct mbarrier *mbarrier);
void mbarrier_complete_bytes(struct machine *machine, struct mbarrier *mbarrier, int64_t bytes);
void mbarrier_arrive(struct machine *machine, const struct operation *op, unsigned lane,
                     struct mbarrier *mbarrier, uint32_t count);

/* Reports the latest failed wait as one that never ends. */
[[noreturn]] void mbarrier_report_deadlock(struct machine *machine);

/* flight.c, for the running warp */

void flight_begin(struct machine *machine, enum series series, unsigned lane,
                  const unsigned char *bytes, uint32_t size);
void flights_commit(struct machine *machine, enum series series, lanes mask);

/* Lands what the lanes in `mask` began, but for their latest `spared` groups and the open one;
 * with -1, those too. */
void flights_land(struct machine *machine, enum series series, lanes mask, int64_t spared,
                  epoch stamp);
