/* What runs is the very PTX that the cubin was made from. NVRTC's has no line numbers, so only
 * after a fault is the source compiled once more, with them. */
#include "server/worker/simulate.h"

#include <string.h>

#include "core/base/clock.h"
#include "core/ptx/parse.h"
#include "core/sim/sim.h"
#include "server/worker/explain.h"

struct locator {
    const struct simulation *simulation;
    struct arena *arena;
    struct compiler_trace trace;
    const struct ptx_module *traced; /* nullptr until a fault needs it */
    double tracing_ms;
};

/* Line numbers hardly change the code, so the twin is as many instructions of its kind in. */
static const struct ptx_instruction *find_twin(const struct ptx_function *function,
                                               struct sim_site site) {
    size_t earlier = 0;
    for (const struct ptx_instruction *each = site.function->instructions.items;
         each < site.instruction; each++)
        earlier += each->opcode == site.instruction->opcode;
    VEC_EACH (each, &function->instructions)
        if (strcmp(each->opcode->text, site.instruction->opcode->text) == 0 && earlier-- == 0)
            return each;
    return nullptr;
}

/* Code that belongs to no line, such as a hoisted load, goes with what follows it. */
static struct place place_of_twin(const struct locator *locator,
                                  const struct ptx_function *function, struct sim_site site) {
    const struct ptx_instruction *twin = find_twin(function, site);
    const struct ptx_instruction *end = function->instructions.items + function->instructions.count;
    while (twin && twin + 1 < end && (!twin->loc || !twin->loc->line))
        twin++;
    struct compiler_message message =
        compiler_trace_find(&locator->trace, twin ? twin->place.line : 0);
    const struct simulation *simulation = locator->simulation;
    return message.line
               ? explain_place(locator->arena, simulation->request, simulation->map, &message)
               : place_of(nullptr);
}

static struct place locate(void *context, struct sim_site site) {
    struct locator *locator = context;
    const struct simulation *simulation = locator->simulation;
    if (!simulation->job)
        return source_map_find(simulation->map, site.instruction->place.line,
                               site.instruction->place.column);
    if (!locator->traced) {
        double started_ms = clock_ms();
        locator->trace = compiler_trace(locator->arena, simulation->job);
        locator->traced = ptx_parse(locator->arena, locator->trace.ptx, nullptr);
        locator->tracing_ms = clock_ms() - started_ms;
    }
    VEC_EACH (function, &locator->traced->functions)
        if (!locator->traced->unread && strcmp((*function)->name, site.function->name) == 0)
            return place_of_twin(locator, *function, site);
    return place_of(nullptr);
}

double simulate(const struct simulation *simulation, struct buf *out, struct diags *diags) {
    struct arena *arena = diags->arena;
    struct locator locator = {simulation, .arena = arena};
    struct sim_job job = {simulation->module, simulation->launch, locate, &locator,
                          place_of(path_key(arena, nullptr, request_input(simulation->request)))};
    double started_ms = clock_ms();
    struct outcome outcome = sim_run(&job, diags);
    double run_ms = clock_ms() - started_ms - locator.tracing_ms;
    outcome_judge(simulation->launch, &outcome, diags);
    run_write(out, RUN_SIMULATOR, simulation->launch, &outcome);
    return run_ms;
}
