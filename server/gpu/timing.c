#include "server/gpu/timing.h"

#include "core/base/clock.h"
#include "server/gpu/printed.h"

constexpr int WARM_UP_MS = 25;
constexpr int CLOCK_READING_MS = 100;

/* In microseconds. Behind the gate, the events and the kernel run with no wait for the host. */
static double launch_timed(const struct timing *timing) {
    struct context *context = timing->context;
    printed_discard();
    if (timing->kernel->launch->reset)
        memory_reset(timing->memory);
    if (timing->kernel->launch->flush)
        context_flush_cache(context);
    context_close_gate(context);
    DRIVER(EventRecord(context->start, nullptr));
    kernel_launch(timing->kernel, timing->memory->params);
    DRIVER(EventRecord(context->stop, nullptr));
    context_open_gate(context);
    DRIVER(CtxSynchronize());
    float ms = 0;
    DRIVER(EventElapsedTime(&ms, context->start, context->stop));
    return ms * 1e3;
}

void timing_measure(struct arena *arena, const struct timing *timing, struct outcome *outcome,
                    struct conditions *conditions) {
    uint32_t repeat = timing->kernel->launch->repeat;
    double warm_ms = clock_ms() + WARM_UP_MS;
    do
        launch_timed(timing);
    while (driver_ok() && clock_ms() < warm_ms);
    double next_reading_ms = 0;
    for (uint32_t i = 0; driver_ok() && i < repeat; i++) {
        VEC_PUSH(arena, &outcome->samples_us, launch_timed(timing));
        if (i + 1 == repeat || clock_ms() >= next_reading_ms) {
            monitor_read_clocks(conditions);
            next_reading_ms = clock_ms() + CLOCK_READING_MS;
        }
    }
    if (!driver_ok())
        outcome->samples_us.count = 0;
}
