/* Runs on the simulator, through the daemon. */
#include <glob.h>
#include <signal.h>
#include <string.h>

#include "core/base/text.h"
#include "tests/support/run.h"

static void assert_blamed(const struct response *response, const char *source, const char *mark) {
    long line = 1;
    for (const char *at = source; at < mark; at++)
        line += *at == '\n';
    const char *code = strchr(mark, ':') + 2;
    const char *part = strchr(code, ':') + 2;
    assert_rejected(response, 422, format("%.*s", (int)(part - 2 - code), code), "/cuda");
    json_t *diagnostics = at(response->json, "diagnostics");
    json_t *error = json_array_get(diagnostics, json_array_size(diagnostics) - 1);
    assert_contains(text_at(error, "message"), format("%.*s", (int)strcspn(part, "\n"), part));
    assert_int_equal(number_at(error, "line"), line);
}

static void run_source(const struct daemon *daemon, const char *name, const char *fields) {
    struct source_runs runs = source_runs(name);
    VEC_EACH (run, &runs.list) {
        json_t *request = simulated(with(cuda_request(runs.source), fields), run->fields);
        if (run->blame)
            assert_blamed(compile(daemon, request), runs.source, run->blame);
        else
            assert_accepted(compile(daemon, request));
    }
}

static void cub_gives_right_answers(void **state) {
    run_source(*state, "cub", "{}");
}

static void threads_that_wait_make_progress_and_do_not_race(void **state) {
    run_source(*state, "progress", "{}");
}

static void calls_reach_every_space(void **state) {
    run_source(*state, "calls", "{}");
    run_source(*state, "calls", "{'target': 'sm_120', 'options': ['-G']}");
}

static void copies_land_at_their_waits(void **state) {
    run_source(*state, "async", "{}");
}

static void matrices_have_their_layouts(void **state) {
    run_source(*state, "matrices", "{}");
    run_source(*state, "wgmma", "{'target': 'sm_90a'}");
}

static void wmma_multiplies_and_no_layout_is_relied_on(void **state) {
    run_source(*state, "wmma", "{}");
}

static void images_are_read_and_written(void **state) {
    run_source(*state, "images", "{}");
}

static void faults_name_the_thread_and_the_line(void **state) {
    run_source(*state, "faults", "{}");
}

static void every_example_meets_its_expectations(void **state) {
    glob_t files;
    assert_int_equal(glob("examples/runs/*.json", 0, nullptr, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *file = text_last_part(files.gl_pathv[i], '/');
        const char *name = format("%.*s", (int)strcspn(file, "."), file);
        json_t *request = small_example(name);
        assert_contains(dump(at(request, "run")), "\"expect\"");
        assert_accepted(compile(*state, request));
        if (at(request, "kernel"))
            assert_accepted(compile(*state, routed(request, true)));
    }
    globfree(&files);
}

/* The example's own run has all ones, which would hide a wrong layout. */
static void the_matmul_multiplies(void **state) {
    enum { SIDE = 128 };
    json_t *args = json("[{'data': []}, {'data': []}, {'expect': []}]");
    for (int i = 0; i < SIDE * SIDE; i++) {
        int sum = 0;
        for (int k = 0; k < SIDE; k++)
            sum += ((i / SIDE * SIDE + k) % 7 - 3) * ((k * SIDE + i % SIDE) % 5 - 2);
        json_array_append_new(at(args, "0/data"), json_integer(i % 7 - 3));
        json_array_append_new(at(args, "1/data"), json_integer(i % 5 - 2));
        json_array_append_new(at(args, "2/expect"), json_integer(sum));
    }
    json_t *request = matmul_of_side(SIDE);
    json_object_set(at(request, "run"), "args", args);
    for (int direct = 0; direct < 2; direct++)
        assert_accepted(compile(*state, routed(request, direct)));
}

static void a_kernels_fault_is_at_its_statement_on_both_routes(void **state) {
    json_t *request =
        simulated(json("{'target': 'sm_90', 'kernel': {'name': 'k', 'block': [8], 'params': ["
                       " {'name': 'x', 'dtype': 'int32', 'shape': [8]}], 'body': ["
                       " {'print_text': 'before'}, {'var': 'v', 'dtype': 'int32'},"
                       " {'if': 'threadIdx.x > 2', 'then': ["
                       "  {'ptx': 'ld.global.b32', 'args': ['v', '&x[x[threadIdx.x]]']}]},"
                       " {'set': 'x[v]', 'value': 0}]}}"),
                  "'args': [{'data': [0, 0, 9, 0, 0, 8, 0, 0]}]");
    for (int direct = 0; direct < 2; direct++) {
        struct response *response = compile(*state, routed(request, direct));
        json_t *error = assert_rejected(response, 422, "out-of-bounds", nullptr);
        assert_contains(text_at(error, "pointer"), "/kernel/body/2/then/0");
        assert_contains(text_at(error, "message"), "thread 5 of block 0 reads 4 bytes at offset 32 "
                                                   "of `x`, which has 32");
        assert_null(at(response->json, "run/outputs"));
        assert_string_equal(text_at(response->json, "cubins/0/sha256"),
                            text_at(assert_accepted(compile(
                                        *state, routed(json(text_replace(scratch(), dump(request),
                                                                         "9,0,0,8", "0,0,0,0")),
                                                       direct))),
                                    "cubins/0/sha256"));
    }
}

static void buffers_in_dynamic_shared_memory_keep_their_bounds(void **state) {
    json_t *request = json("{'target': 'sm_90', 'script': 'kernel k(x: int32[2]) block(1) {"
                           " shared a: int32[9001]; shared b: int32[9001];"
                           " b[x[0]] = 5; a[x[1]] = 6; x[0] = a[x[0]] + b[x[0]] }'}");
    for (int direct = 0; direct < 2; direct++) {
        request = routed(request, direct);
        assert_accepted(compile(
            *state, simulated(request, "'args': [{'data': [9000, 9000], 'expect': [11, 9000]}]")));
        json_t *error =
            assert_rejected(compile(*state, simulated(request, "'args': [{'data': [0, 9001]}]")),
                            422, "out-of-bounds", nullptr);
        assert_contains(text_at(error, "message"), "offset 36004 of `a`, which has 36004");
    }
}

static void ptx_input_runs_and_is_blamed_by_line(void **state) {
    json_t *request = json("{'target': 'sm_90', 'ptx': '.version 8.0\\n.target sm_90\\n"
                           ".address_size 64\\n.entry k(.param .u32 n) {\\n.reg .b32 r;\\n"
                           "ld.param.u32 r, [n];\\nL: .branchtargets A, B;\\nbrx.idx r, L;\\n"
                           "A: ret;\\nB: trap;\\n}'}");
    assert_accepted(compile(*state, simulated(request, "'args': [0]")));
    json_t *error =
        assert_rejected(compile(*state, simulated(request, "'args': [1]")), 422, "fault", "/ptx");
    assert_int_equal(number_at(error, "line"), 10);
    assert_rejected(compile(*state, simulated(request, "'args': [1, 2]")), 400, "bad-request",
                    "/run/args");
}

static void printing_is_cs_and_has_a_limit(void **state) {
    json_t *request = cuda_request(
        "__global__ void k(int n) { for (int i = 0; i < n; i++)"
        " printf(\"%-3d|%5.2f|%llx|%c|%.2s|%*u|%hhd|%%|%n\\n\", -i, 2.5, ~0ull, 'x', \"abc\", 3, 7,"
        " 255); }");
    json_t *answer = assert_accepted(compile(*state, simulated(request, "'args': [1]")));
    assert_string_equal(text_at(answer, "run/stdout"),
                        "0  | 2.50|ffffffffffffffff|x|ab|  7|-1|%|%n\n");
    assert_false(flag_at(answer, "run/stdout_truncated"));
    answer = assert_accepted(compile(*state, simulated(request, "'args': [30000]")));
    assert_int_equal(strlen(text_at(answer, "run/stdout")),
                     daemon_info(*state, "limits/run_stdout_bytes"));
    assert_true(flag_at(answer, "run/stdout_truncated"));
}

static void a_runaway_loop_is_named(void **state) {
    json_t *request = cuda_request("__global__ void k(volatile int *x) {\n  while (!*x) {}\n}");
    json_t *error = assert_rejected(
        compile(*state, simulated(request, "'timeout_ms': 20, 'args': [{'dtype': 'int32', "
                                           "'shape': [1]}]")),
        422, "timeout", "/run/timeout_ms");
    assert_contains(text_at(error, "message"), "thread 0 of block 0 was still running after 20 ms, "
                                               "at line 2 of /cuda");
}

static void only_the_compile_is_cached(void **state) {
    json_t *request = example_with_run("shift");
    json_object_set_new(at(request, "run"), "repeat", json_integer(3));
    for (int i = 0; i < 2; i++) {
        struct response *response = compile(*state, request);
        assert_non_null(at(assert_accepted(response), "timings/run_ms"));
        assert_true(!i || flag_at(response->json, "cubins/0/cached"));
        assert_diagnostic(response, "sim-unsupported", "/run/repeat");
        assert_null(at(response->json, "run/kernel_us"));
    }
}

static void simulations_hold_up_no_compile(void **state) {
    daemon_signal(*state, "ptxd-simulator", SIGSTOP);
    assert_accepted(compile(*state, new_request()));
    daemon_signal(*state, "ptxd-simulator", SIGKILL);
    assert_accepted(compile(*state, example_with_run("shift")));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cub_gives_right_answers),
        cmocka_unit_test(threads_that_wait_make_progress_and_do_not_race),
        cmocka_unit_test(calls_reach_every_space),
        cmocka_unit_test(copies_land_at_their_waits),
        cmocka_unit_test(matrices_have_their_layouts),
        cmocka_unit_test(wmma_multiplies_and_no_layout_is_relied_on),
        cmocka_unit_test(images_are_read_and_written),
        cmocka_unit_test(faults_name_the_thread_and_the_line),
        cmocka_unit_test(every_example_meets_its_expectations),
        cmocka_unit_test(the_matmul_multiplies),
        cmocka_unit_test(a_kernels_fault_is_at_its_statement_on_both_routes),
        cmocka_unit_test(buffers_in_dynamic_shared_memory_keep_their_bounds),
        cmocka_unit_test(ptx_input_runs_and_is_blamed_by_line),
        cmocka_unit_test(printing_is_cs_and_has_a_limit),
        cmocka_unit_test(a_runaway_loop_is_named),
        cmocka_unit_test(only_the_compile_is_cached),
        cmocka_unit_test(simulations_hold_up_no_compile),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
