/* The input goes to every codec. What one accepts must encode to the same bytes again, and must be
 * safe for its receiver to use. */
#include <string.h>

#include "server/worker/compile_unit.h"
#include "server/worker/runnable.h"
#include "server/worker/shelf.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/service.h"
#include "tests/fuzz/target.h"

static const struct {
    wire_codec *codec;
    size_t size;
} MESSAGES[] = {
    {spawner_settings_codec, sizeof(struct spawner_settings)},
    {spawner_hello_codec, sizeof(struct spawner_hello)},
    {plan_order_codec, sizeof(struct plan_order)},
    {plan_codec, sizeof(struct plan)},
    {compile_order_codec, sizeof(struct compile_order)},
    {compiled_codec, sizeof(struct compiled)},
    {build_order_codec, sizeof(struct build_order)},
    {built_codec, sizeof(struct built)},
    {gpu_survey_codec, sizeof(struct gpu_survey)},
    {gpu_report_codec, sizeof(struct gpu_report)},
    {compile_unit_codec, sizeof(struct compile_unit)},
    {pch_recipe_codec, sizeof(struct pch_recipe)},
    {pch_report_codec, sizeof(struct pch_report)},
    {message_vec_codec, sizeof(message_vec)},
    {runnable_codec, sizeof(struct runnable)},
};

static const char BODY[] = "{\"target\":\"sm_90\",\"cuda\":\"a\\nb\",\"headers\":{\"a.h\":\"\"},"
                           "\"names\":[\"k\"],\"options\":[\"-DA\"],\"run\":{\"args\":[1],"
                           "\"grid\":[1],\"block\":[1]}}";

static void require_same_bytes(struct slice encoded, struct slice input) {
    REQUIRE(encoded.size == input.size && !memcmp(encoded.bytes, input.bytes, input.size));
}

/* Gives a planner what a compiler or a runner sent, and the front passed on unread. */
static void pass_on(struct arena *arena, struct slice messages, struct run_order run) {
    service_plan(arena, (struct slice){BODY, strlen(BODY)},
                 (struct plan_order){.outcome_count = 1,
                                     .outcomes = {{FATE_DONE, !messages.size, messages}},
                                     .run = run});
}

static void run(struct arena *arena, struct slice input) {
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++) {
        wire_codec *codec = MESSAGES[i].codec;
        void *message = arena_alloc(arena, 1, MESSAGES[i].size);
        if (!wire_decode(arena, codec, input, message))
            continue;
        require_same_bytes(wire_encode_in(arena, codec, message), input);
        if (codec == message_vec_codec)
            pass_on(arena, input, (struct run_order){});
        else if (codec == runnable_codec)
            pass_on(arena, (struct slice){}, (struct run_order){RUN_TO_BIND, .runnable = input});
    }
    if (diagnostics_decode(input, diags_new(arena)))
        pass_on(arena, (struct slice){}, (struct run_order){RUN_FAILED, .diagnostics = input});
    const struct launch *launch = launch_decode(arena, input);
    if (launch)
        service_run(arena, launch);
}

const struct fuzz_target messages_target = {"messages", FORM_BYTES, run};
