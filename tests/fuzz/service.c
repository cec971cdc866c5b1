#include "tests/fuzz/service.h"

#include <string.h>

#include "server/worker/plan.h"
#include "server/worker/worker.h"
#include "tests/fuzz/require.h"

enum { STATUS_OK = 200, LONGEST_SIMULATION_MS = 10, MOST_BUFFER_BYTES = 1 << 14 };

static void check_answer(struct arena *arena, const struct plan *plan) {
    json_t *answer = require_json(arena, "", plan->head, "}");
    size_t errors = 0;
    size_t i;
    json_t *diag;
    json_array_foreach (json_object_get(answer, "diagnostics"), i, diag) {
        const char *pointer = json_string_value(json_object_get(diag, "pointer"));
        REQUIRE(pointer && json_is_string(json_object_get(diag, "message")));
        errors += !strcmp(json_string_value(json_object_get(diag, "severity")), "error");
    }
    REQUIRE(json_is_true(json_object_get(answer, "ok")) == !errors);
    REQUIRE((plan->status == STATUS_OK) == !errors);
}

struct plan service_plan(struct arena *arena, struct slice body, struct plan_order order) {
    static const struct worker_setup setup = {
        .settings = {.pch_dir = "pch", .max_timeout_ms = LONGEST_SIMULATION_MS},
        .has_disassembler = true,
        .sandboxed = true};
    order.native = TARGET_90;
    order.libraries = "";
    struct task task = {.setup = &setup,
                        .arena = arena,
                        .order = wire_encode_in(arena, plan_order_codec, &order),
                        .payload = body};
    plan_task(&task);
    struct plan plan = {};
    REQUIRE(wire_decode(arena, plan_codec, task.result, &plan));
    check_answer(arena, &plan);
    return plan;
}

void service_run(struct arena *arena, const struct launch *launch) {
    unsigned char *params = arena_copy(arena, launch->param_bytes, launch->param_size);
    VEC_EACH (param, &launch->params)
        memset(params + param->offset, 0, param->size);
    struct outcome outcome = {.contents = ARENA_ARRAY(arena, void *, launch->buffers.count)};
    void **contents = outcome.contents;
    VEC_EACH (buffer, &launch->buffers) {
        memset(params + buffer->param_offset, 0,
               buffer->passing == PASS_TENSORMAP ? TENSORMAP_BYTES : sizeof(uint64_t));
        if (buffer->bytes > MOST_BUFFER_BYTES)
            return;
        *contents = arena_alloc(arena, buffer->bytes, 1);
        launch_fill(buffer, *contents++);
    }
    outcome_judge(launch, &outcome, diags_new(arena));
    struct buf fields = {.arena = arena};
    run_write(&fields, RUN_GPU, launch, &outcome);
    require_json(arena, "{\"ok\":true", (struct slice){fields.bytes, fields.length}, "}");
}
