/* From a request's `run` to a launch, and from an outcome to the answer, with no device between. */
#include <string.h>

#include "core/ptx/parse.h"
#include "protocol/program.h"
#include "protocol/run.h"
#include "tests/support/client.h"

#define KERNEL(params, more) "{'name': 'k', 'params': [" params "], " more "'body': []}"
#define ENTRY(params, more) ".version 9.0\n.target sm_90\n.entry k(" params ")" more "{ret;}"

static const char *const SAXPY =
    KERNEL("{'name': 'x', 'dtype': 'float32', 'shape': ['n', 2]}, {'name': 'n', 'dtype': 'int32'}",
           "'grid': ['(n + 1) / 2'], 'block': [2], ");
static const char *const POINTER = ENTRY(".param .u64 p", "");

static struct arena *arena;
static struct diags *diags;

static entry_vec entries_of(const char *program) {
    if (*program == '.')
        return entries_of_module(ptx_parse(arena, program, nullptr));
    struct program prepared = program_prepare(
        &(struct program_request){.kernel = json(program), .targets = TARGET_BIT(TARGET_90)},
        diags);
    assert_int_equal(diags->errors, 0);
    return program_run_entries(arena, &prepared);
}

static const struct launch *try_bind(const char *program, const char *run) {
    diags = diags_new(arena);
    entry_vec entries = entries_of(program);
    struct run_request request = run_read(json(run), path_key(arena, nullptr, "run"), 60000, diags);
    return diags->errors ? nullptr : run_bind(&request, &entries, TARGET_90, diags);
}

static const struct launch *bind_run(const char *program, const char *run) {
    const struct launch *launch = try_bind(program, run);
    if (!launch)
        fail_msg("%s: %s", run, diags->list.items[0]->message);
    return launch;
}

static void assert_refused(const char *program, const char *run, const char *pointer,
                           const char *part) {
    if (try_bind(program, run))
        fail_msg("%s was accepted", run);
    assert_string_equal(diags->list.items[0]->pointer, pointer);
    assert_contains(diags->list.items[0]->message, part);
}

static const char *one_buffer(const char *fields) {
    return arena_printf(arena, "{'args': [{%s}]}", fields);
}

/* The answer of a device that does nothing. */
static const char *answer(const struct launch *launch) {
    struct outcome outcome = {.contents = ARENA_ARRAY(arena, void *, launch->buffers.count)};
    for (size_t i = 0; i < launch->buffers.count; i++) {
        outcome.contents[i] = arena_alloc(arena, launch->buffers.items[i].bytes, 1);
        launch_fill(&launch->buffers.items[i], outcome.contents[i]);
    }
    outcome_judge(launch, &outcome, diags);
    struct buf out = {.arena = arena};
    run_write(&out, RUN_SIMULATOR, launch, &outcome);
    return buf_text(&out);
}

static void shapes_and_the_grid_follow_from_the_scalars(void **) {
    const struct launch *launch = bind_run(SAXPY, "{'args': [{}, 5], 'block': [9]}");
    assert_int_equal(launch->buffers.items[0].bytes, 40);
    assert_memory_equal(launch->grid, ((uint32_t[]){3, 1, 1}), sizeof launch->grid);
    assert_memory_equal(launch->block, ((uint32_t[]){2, 1, 1}), sizeof launch->block);
    assert_int_equal(launch->param_size, 12);
    assert_int_equal(element_read(DTYPE_INT32, launch->param_bytes, 2).bits, 5);
    assert_int_equal(bind_run(SAXPY, "{'args': [null, 5]}")->buffers.count, 0);
}

static void a_kernel_refuses_wrong_arguments(void **) {
    const char *const cases[][3] = {
        {"[{}]", "", "takes 2 arguments"},
        {"[3, 1]", "/0", "is a buffer"},
        {"[{}, {}]", "/1", "is a scalar"},
        {"[{}, null]", "/1", "is a scalar"},
        {"[{}, 1.5]", "/1", "expected an integer"},
        {"[{}, 2147483648]", "/1", "does not fit"},
        {"[{}, {'dtype': 'float32', 'value': 1}]", "/1/dtype", "is int32"},
        {"[{}, -1]", "/0", "negative"},
        {"[{}, 0]", "", "the x of the grid"},
        {"[{}, 2147483647]", "/0", "MiB together"},
        {"[{'return': 'data'}, 30000000]", "/0/return", "bytes of JSON"},
        {"[{'dtype': 'int32'}, 1]", "/0/dtype", "of float32"},
        {"[{'shape': [2]}, 1]", "/0/shape", "is [1, 2]"},
        {"[{'data': [1]}, 1]", "/0/data", "has 2 elements"},
        {"[{'data': [[1, 2]]}, 1]", "/0/data/0", "flat"},
        {"[{'expect_base64': 'AAAA'}, 1]", "/0/expect_base64", "has 8 bytes"},
        {"[{'base64': 'AAAA-AAAAAA='}, 1]", "/0/base64", "not base64"},
        {"[{'base64': 'AAAAAAAAAAA'}, 1]", "/0/base64", "not base64"},
        {"[{'base64': 'AA==AAAAAAA='}, 1]", "/0/base64", "not base64"},
        {"[{'base64': 'AAAAAAAAA==='}, 1]", "/0/base64", "not base64"},
        {"[{'data': [1, 2], 'fill': 1}, 1]", "/0/fill", "not both"},
        {"[{'fill': 'itoa'}, 1]", "/0/fill", "a string here"},
        {"[{'seed': 1}, 1]", "/0/seed", "random"},
        {"[{'rtol': 1}, 1]", "/0/rtol", "expect"},
        {"[{'retrun': 'data'}, 1]", "/0/retrun", "unknown field"},
        {"[{'texture': {}}, 1]", "/0/texture", "is no texture"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(SAXPY, arena_printf(arena, "{'args': %s}", cases[i][0]),
                       arena_printf(arena, "/run/args%s", cases[i][1]), cases[i][2]);
}

static void an_entry_takes_what_has_its_sizes(void **) {
    const char *entry = ENTRY(".param .u8 a, .param .f32 b, .param .u32 c, "
                              ".param .align 8 .b8 s[24]",
                              "");
    const struct launch *launch = bind_run(
        entry, "{'args': [true, 2, -1, {'struct': 24, 'fields': ["
               "{'offset': 16, 'arg': {'dtype': 'float16', 'value': 1}},"
               "{'offset': 8, 'arg': {'dtype': 'int8', 'data': [7], 'return': 'data'}}]}]}");
    const uint32_t words[] = {1, 0x40000000, 0xffffffff, 0, 0, 0, 0, 0, 0x3c00, 0};
    assert_int_equal(launch->param_size, sizeof words);
    assert_memory_equal(launch->param_bytes, words, sizeof words);
    assert_int_equal(launch->buffers.items[0].param_offset, 24);
    assert_contains(answer(launch), "\"outputs\":[null,null,null,{\"fields\":[null,{\"sha256\":"
                                    "\"ca358758f6d27e6cf45272937977a748fd88391db679ceda7dc7bf1f00"
                                    "5ee879\",\"data\":[7]}]}]");
    const char *const cases[][3] = {
        {"256, 0, 0, {'struct': 24}", "0", "does not fit"},
        {"0, {'dtype': 'int32', 'value': 1}, 0, {'struct': 24}", "1/dtype", "is a float"},
        {"0, 0, {'dtype': 'int8', 'shape': [1]}, {'struct': 24}", "2", "has 4 bytes"},
        {"0, 0, 0, 3", "3", "bare number"},
        {"0, 0, 0, {'struct': 16}", "3/struct", "has 24 bytes"},
        {"0, 0, 0, {'struct': 24, 'fields': [{'offset': 20, 'arg': null}]}", "3/fields/0/arg",
         "ends after 4"},
        {"0, 0, 0, {'struct': 24, 'fields': [{'offset': 0, 'arg': null}, "
         "{'offset': 7, 'arg': null}]}",
         "3/fields/1/offset", "overlaps"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(entry, arena_printf(arena, "{'args': [%s]}", cases[i][0]),
                       arena_printf(arena, "/run/args/%s", cases[i][1]), cases[i][2]);
}

static void launches_keep_the_drivers_rules(void **) {
    const char *plain = ENTRY("", "");
    bind_run(plain,
             "{'block': [1024], 'grid': [4, 65535], 'cluster': [4], 'shared_bytes': 232448}");
    assert_refused(plain, "{'block': [32, 33]}", "/run/block", "more than the 1024");
    assert_refused(plain, "{'grid': [1, 65536]}", "/run/grid", "at most 65535");
    assert_refused(plain, "{'grid': [0]}", "/run/grid/0", "from 1");
    assert_refused(plain, "{'grid': [3], 'cluster': [2]}", "/run/grid", "multiple");
    assert_refused(plain, "{'shared_bytes': 232449}", "/run/shared_bytes", "sm_90");
    assert_refused(plain, "{'timeout_ms': 60001}", "/run/timeout_ms", "to 60000");
    assert_refused(plain, "{'entry': 'j'}", "/run/entry", "no kernel");
    assert_refused(ENTRY("", ".maxntid 64"), "{'block': [65]}", "/run/block", "launch bounds");
    assert_refused(ENTRY("", ".reqntid 64"), "{'block': [32]}", "/run/block", "[64, 1, 1]");
    assert_int_equal(bind_run(ENTRY("", ".reqntid 64"), "{}")->block[0], 64);
    const char *two = ENTRY("", "") ".entry j() {ret;}";
    assert_refused(two, "{}", "/run", "needs an `entry`");
    assert_string_equal(bind_run(two, "{'entry': 'j'}")->symbol, "j");
}

static void fills_come_back_exactly(void **) {
    const char *const cases[][2] = {
        {"'dtype': 'int8', 'shape': [3], 'fill': -2", "[-2,-2,-2]"},
        {"'dtype': 'bool', 'shape': [3], 'fill': 'iota'", "[false,true,true]"},
        {"'dtype': 'bfloat16', 'shape': [2], 'fill': 'iota'", "[0.0,1.0]"},
        {"'dtype': 'uint64', 'shape': [2], 'fill': 'random', 'seed': 1234567",
         "[\"6457827717110365317\",\"3203168211198807973\"]"},
        {"'dtype': 'float32', 'shape': [], 'fill': 'random'", "[0.76662158966064453]"},
        {"'dtype': 'float16', 'data': [0.1, 'nan', '-inf', -0.0, 2049]",
         "[0.0999755859375,\"nan\",\"-inf\",-0.0,2048.0]"},
        {"'dtype': 'int64', 'data': ['-9007199254740993', 9007199254740992, '0xff']",
         "[\"-9007199254740993\",9007199254740992,255]"},
        {"'dtype': 'uint128', 'data': ['340282366920938463463374607431768211455']",
         "[\"340282366920938463463374607431768211455\"]"},
        {"'dtype': 'uint16', 'base64': 'AQAC\\nAA=='", "[1,2]"},
        {"'dtype': 'int32', 'shape': [0]", "[]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *run = one_buffer(arena_printf(arena, "%s, 'return': 'data'", cases[i][0]));
        const char *text = arena_printf(arena, "{%s}", answer(bind_run(POINTER, run)) + 1);
        assert_true(json_equal(at(json(text), "run/outputs/0/data"), json(cases[i][1])));
    }
    assert_contains(answer(bind_run(POINTER, one_buffer("'dtype': 'uint16', 'data': [1, 2], "
                                                        "'return': 'base64'"))),
                    "\"base64\":\"AQACAA==\"");
}

static void a_mismatch_shows_the_count_the_first_and_the_worst(void **) {
    answer(bind_run(POINTER, one_buffer("'dtype': 'float32', 'data': ['nan', 'inf', 0, 110], "
                                        "'expect': ['nan', 'inf', -0.0, 100], 'rtol': 0.05, "
                                        "'atol': 5")));
    assert_int_equal(diags->errors, 0);
    answer(bind_run(POINTER, one_buffer("'dtype': 'float32', 'data': [1], 'expect': ['inf'], "
                                        "'rtol': 1")));
    assert_int_equal(diags->errors, 1);
    answer(bind_run(POINTER, one_buffer("'dtype': 'float32', 'data': ['inf'], 'expect': 'inf'")));
    assert_int_equal(diags->errors, 0);
    answer(bind_run(POINTER, one_buffer("'dtype': 'int8', 'data': [7, 7, 6], 'expect': 7")));
    assert_contains(diags->list.items[0]->message, "in 1 of 3 elements");
    answer(bind_run(POINTER, one_buffer("'dtype': 'uint8', 'shape': [2, 2], 'fill': 'iota', "
                                        "'expect': [1, 3, 2, 200], 'atol': 1")));
    assert_string_equal(diags->list.items[0]->pointer, "/run/args/0");
    assert_string_equal(diags->list.items[0]->message,
                        "argument 0 is not as expected in 2 of 4 elements; the first is [0, 1], "
                        "which is 1 instead of 3, and the worst is [1, 1], which is 3 instead of "
                        "200");
}

static void descriptors_keep_the_drivers_rules(void **) {
    const char *map = KERNEL("{'name': 'm', 'dtype': 'tensormap'}", "");
    const char *const cases[][3] = {
        {"[8, 64], 'tensormap': {'box': [8, 64], 'swizzle': 128, 'oob_fill': 'nan'}"},
        {"[8, 64]", "", "needs a `box`"},
        {"[8, 64], 'tensormap': {'box': [8, 4]}", "/tensormap/box", "multiple of 16"},
        {"[8, 64], 'tensormap': {'box': [257, 8]}", "/tensormap/box", "at most 256"},
        {"[8, 64], 'tensormap': {'box': [8, 64], 'swizzle': 64}", "/tensormap/box", "swizzle"},
        {"[8, 12], 'tensormap': {'box': [8, 8]}", "/tensormap", "rows"},
        {"[3, 6, 8, 8, 4], 'texture': {'channels': 4, 'layered': true, 'cubemap': true}"},
        {"[6, 8, 4], 'texture': {'cubemap': true}", "/texture", "[6, side, side]"},
        {"[8], 'texture': {'address': 'wrap'}", "/texture", "normalized"},
        {"[65537, 8], 'texture': {}", "/texture", "at most 65536"},
        {"[8], 'surface': {'filter': 'linear'}", "/surface/filter", "unknown field"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *run =
            one_buffer(arena_printf(arena, "'dtype': 'float16', 'shape': %s", cases[i][0]));
        const char *program = strstr(run, "texture") || strstr(run, "surface") ? POINTER : map;
        if (cases[i][1])
            assert_refused(program, run, arena_printf(arena, "/run/args/0%s", cases[i][1]),
                           cases[i][2]);
        else
            bind_run(program, run);
    }
    struct image image =
        bind_run(POINTER, one_buffer("'dtype': 'uint8', 'shape': [3, 10], 'surface': "
                                     "{'channels': 2, 'layered': true}"))
            ->buffers.items[0]
            .image;
    assert_true(image.width == 5 && image.height == 0 && image.depth == 3);
}

static void samples_are_summed_up(void **) {
    struct outcome outcome = {};
    for (int i = 10; i > 0; i--)
        VEC_PUSH(arena, &outcome.samples_us, i);
    struct buf out = {.arena = arena};
    run_write(&out, RUN_GPU, bind_run(ENTRY("", ""), "{'repeat': 10}"), &outcome);
    assert_contains(buf_text(&out), "\"kernel_us\":{\"median\":5.500,\"min\":1.000,\"p90\":9.000,"
                                    "\"samples\":[10.000,9.000,");
}

int main() {
    arena = scratch();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_and_the_grid_follow_from_the_scalars),
        cmocka_unit_test(a_kernel_refuses_wrong_arguments),
        cmocka_unit_test(an_entry_takes_what_has_its_sizes),
        cmocka_unit_test(launches_keep_the_drivers_rules),
        cmocka_unit_test(fills_come_back_exactly),
        cmocka_unit_test(a_mismatch_shows_the_count_the_first_and_the_worst),
        cmocka_unit_test(descriptors_keep_the_drivers_rules),
        cmocka_unit_test(samples_are_summed_up),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
