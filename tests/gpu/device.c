/* Each kind of argument and launch, printing, repeats, and what one job can see of another. */
#include <string.h>

#include "core/base/limits.h"
#include "tests/gpu/check.h"

#define WORDS(count) "'dtype': 'int32', 'shape': [" #count "]"

static json_t *run(const char *entry, const char *fields) {
    return assert_accepted(compile(ptxd, gpu_request(entry, fields)));
}

static void results_are_returned_and_judged(void **) {
    json_t *answer = run("add", "'grid': [2], 'block': [2], 'args': [{" WORDS(
                                    4) ", 'fill': 'iota', 'return': 'data'}, 7]");
    assert_string_equal(dump(at(answer, "run/outputs/0/data")), "[7,8,9,10]");
    assert_string_equal(text_at(answer, "run/device"), "gpu");
    assert_non_null(at(answer, "timings/lock_wait_ms"));
    assert_non_null(at(answer, "timings/run_ms"));
    struct response *wrong =
        compile(ptxd, gpu_request("add", "'args': [{" WORDS(1) ", 'expect': [2]}, 1]"));
    assert_rejected(wrong, 422, "mismatch", "/run/args/0");
    assert_non_null(at(wrong->json, "run/outputs/0/sha256"));
    assert_non_null(at(wrong->json, "cubins/0/data"));
}

static void a_buffer_may_outgrow_the_warm_pool(void **) {
    run("copy", "'args': [{" WORDS(9000000) ", 'fill': 3}, {" WORDS(1) ", 'expect': [3]}]");
}

static void large_shared_memory_needs_no_asking(void **) {
    run("measure", "'shared_bytes': 60000, 'args': [{" WORDS(2) ", 'expect': [60000, 1]}]");
}

static void clusters_launch(void **) {
    if (gpu_sm() < 90)
        skip();
    run("measure", "'grid': [4, 2], 'cluster': [2, 2], 'shared_bytes': 4, 'args': [{" WORDS(
                       2) ", 'expect': [4, 4]}]");
}

static void textures_are_sampled(void **) {
    run("sample", "'block': [3, 2], 'args': ["
                  " {'dtype': 'float32', 'shape': [2, 3], 'fill': 'iota', 'texture': {}},"
                  " {'dtype': 'float32', 'shape': [6], 'expect': [1, 2, 2, 4, 5, 5]}]");
}

static void surfaces_are_written(void **) {
    run("paint", "'block': [2, 2], 'repeat': 2, 'args': [{'dtype': 'int32', 'shape': [2, 3],"
                 " 'fill': 'iota', 'surface': {}, 'expect': [100, 101, 2, 103, 104, 5]}]");
}

static void tensor_maps_load_tiles(void **) {
    if (gpu_sm() < 90)
        skip();
    run("load_tile", "'args': [{'dtype': 'int32', 'shape': [6, 16], 'fill': 'iota', 'tensormap': "
                     "{'box': [2, 4]}},"
                     " 8, 1, {" WORDS(8) ", 'expect': [24, 25, 26, 27, 40, 41, 42, 43]}]");
}

static void printing_is_captured_once(void **) {
    json_t *answer = run("chatter", "'args': [3], 'repeat': 4");
    assert_string_equal(text_at(answer, "run/stdout"), "0\n1\n2\n");
    assert_false(flag_at(answer, "run/stdout_truncated"));
    assert_string_equal(text_at(assert_gpu_works(ptxd)->json, "run/stdout"), "");
}

/* The driver's buffer may or may not hold this many lines; the flag must tell which. */
static void lost_printing_is_flagged(void **) {
    for (int lines = 5000; lines <= 200000; lines += 65000) {
        json_t *answer = run("chatter", format("'args': [%d], 'timeout_ms': 60000", lines));
        const char *text = text_at(answer, "run/stdout");
        int arrived = 0;
        for (const char *c = text; *c; c++)
            arrived += *c == '\n';
        printf("printf: %d of %d lines arrived\n", arrived, lines);
        assert_true(strlen(text) <= LIMIT_RUN_STDOUT_BYTES);
        assert_int_equal(flag_at(answer, "run/stdout_truncated"), arrived < lines);
    }
}

static void repeats_start_from_the_first_contents(void **) {
    json_t *answer = run("once", "'args': [{" WORDS(1) ", 'expect': [1]}], 'repeat': 5");
    assert_int_equal(json_array_size(at(answer, "run/kernel_us/samples")), 5);
    printf("conditions: %s\n", dump(at(answer, "run/gpu")));
    struct response *unreset =
        compile(ptxd, gpu_request("once", "'args': [{" WORDS(1) "}], 'repeat': 5, 'reset': false"));
    assert_contains(text_at(assert_rejected(unreset, 422, "fault", "/run"), "message"), "timed");
    assert_null(at(unreset->json, "run/kernel_us"));
}

static void variables_start_afresh(void **) {
    for (int round = 0; round < 2; round++)
        run("tally", "'args': [{" WORDS(1) ", 'expect': [1]}]");
}

static void no_job_sees_anothers_data(void **) {
    const char *shape = "'grid': [512], 'block': [256]";
    const char *const leavers[][2] = {
        {"snoop",
         format("%s, 'args': [{" WORDS(200000) ", 'fill': 987654321}, 987654321, 1]", shape)},
        {"add", "'args': [{" WORDS(9000000) ", 'fill': 987654321}, 0]"},
        {"add", "'args': [{" WORDS(20000) ", 'fill': 987654321}, 0], 'repeat': 1"},
        {"paint",
         "'args': [{'dtype': 'int32', 'shape': [8, 8], 'fill': 987654321, 'surface': {}}]"}};
    for (size_t i = 0; i < COUNT_OF(leavers); i++) {
        run(leavers[i][0], leavers[i][1]);
        run("snoop", format("%s, 'args': [{" WORDS(1) ", 'expect': [0]}, 987654321, 0]", shape));
    }
}

int check_device() {
    const struct CMUnitTest checks[] = {
        cmocka_unit_test(results_are_returned_and_judged),
        cmocka_unit_test(a_buffer_may_outgrow_the_warm_pool),
        cmocka_unit_test(large_shared_memory_needs_no_asking),
        cmocka_unit_test(clusters_launch),
        cmocka_unit_test(textures_are_sampled),
        cmocka_unit_test(surfaces_are_written),
        cmocka_unit_test(tensor_maps_load_tiles),
        cmocka_unit_test(printing_is_captured_once),
        cmocka_unit_test(lost_printing_is_flagged),
        cmocka_unit_test(repeats_start_from_the_first_contents),
        cmocka_unit_test(variables_start_afresh),
        cmocka_unit_test(no_job_sees_anothers_data),
    };
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}
