/* A body through the planner, and on to its run as far as that needs no compiler. */
#include <string.h>

#include "core/ptx/parse.h"
#include "server/worker/compile_unit.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/service.h"
#include "tests/fuzz/target.h"

static bool is_same(struct slice a, struct slice b) {
    return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

static void run(struct arena *arena, struct slice body) {
    struct plan plan = service_plan(arena, body, (struct plan_order){});
    if (!plan.target_count)
        return;
    struct compile_unit unit = {};
    REQUIRE(wire_decode(arena, compile_unit_codec, plan.unit, &unit));
    bool is_direct = unit.is_ptx && unit.job.generated;
    REQUIRE(!is_direct || !ptx_parse(arena, unit.job.source, nullptr)->unread);
    if (plan.launch.size) {
        const struct launch *launch = launch_decode(arena, plan.launch);
        REQUIRE(launch);
        service_run(arena, launch);
    }
    /* Explaining and running rely on a second visit that plans the same. */
    struct plan_order second = {};
    if (is_direct && plan.device == RUN_SIMULATOR)
        second.run.stage = RUN_TO_BIND;
    struct plan again = service_plan(arena, body, second);
    REQUIRE(is_same(again.unit, plan.unit));
    REQUIRE(second.run.stage == RUN_TO_BIND || is_same(again.head, plan.head));
}

const struct fuzz_target request_target = {"request", FORM_JSON, run};
