/* Ends a simulation with a diagnostic that names the thread and its place in the request. */
#include "core/sim/machine.h"

/* "3", or "(3, 1)": as many axes as the shape has. */
static const char *index_text(struct arena *arena, const uint32_t index[static 3],
                              const uint32_t shape[static 3]) {
    if (shape[2] > 1)
        return arena_printf(arena, "(%u, %u, %u)", index[0], index[1], index[2]);
    return shape[1] > 1 ? arena_printf(arena, "(%u, %u)", index[0], index[1])
                        : arena_printf(arena, "%u", index[0]);
}

const char *thread_name(const struct machine *machine, const struct warp *warp, unsigned lane) {
    uint32_t index[3];
    thread_index(machine, warp, lane, index);
    return arena_printf(machine->arena, "thread %s of block %s",
                        index_text(machine->arena, index, machine->launch->block),
                        index_text(machine->arena, warp->block->index, machine->launch->grid));
}

struct place op_place(const struct machine *machine, const struct operation *op) {
    const struct sim_job *job = machine->job;
    if (!op->instruction)
        return place_of(nullptr);
    return job->locate(job->context, (struct sim_site){op->routine->function, op->instruction});
}

const char *op_place_text(const struct machine *machine, const struct operation *op) {
    struct arena *arena = machine->arena;
    struct place place = op_place(machine, op);
    if (!place.path)
        return arena_printf(arena, "`%s`", op->instruction ? op->instruction->opcode->text : "ret");
    const char *pointer = path_pointer(arena, place.path);
    return place.line ? arena_printf(arena, "line %u of %s", place.line, pointer) : pointer;
}

const struct operation *fault_select(struct machine *machine, struct warp *warp, unsigned lane) {
    machine->warp = warp;
    machine->cluster = warp->block->cluster;
    machine->frame = warp->frames[lane];
    return warp->next[lane];
}

/* That of the operation, or else of the nearest call that led to it and has one. */
static struct place fault_place(const struct machine *machine, struct fault fault) {
    if (fault.code == DIAG_TIMEOUT)
        return place_of(
            path_key(machine->arena, path_key(machine->arena, nullptr, "run"), "timeout_ms"));
    const struct operation *op = fault.op;
    for (struct frame frame = machine->frame;;) {
        struct place place = op_place(machine, op);
        if (place.path || !frame.rows)
            return place.path ? place : machine->job->fallback;
        op = frame_caller(machine, &frame, fault.lane);
    }
}

void fault_raise(struct machine *machine, struct fault fault, const char *format, ...) {
    /* The first run had no fault, so sim.c blames the layout. */
    if (machine->scrambles && fault.code != DIAG_TIMEOUT)
        longjmp(machine->escape, 1);
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(machine->arena, format, args);
    va_end(args);
    struct diag *diag = diag_error(machine->diags, fault.code, fault_place(machine, fault), "%s %s",
                                   thread_name(machine, machine->warp, fault.lane), text);
    if (fault.help)
        diag_help(machine->diags, diag, "%s", fault.help);
    longjmp(machine->escape, 1);
}
