/* `make gpu-check` on the stand-in driver. That tests the runner's side of each of its checks, and
 * that the checks fail when they should. */
#include <stdlib.h>
#include <string.h>

#include "server/gpu/context.h"
#include "server/gpu/printed.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"
#include "tests/support/run.h"

static int setup(void **state) {
    *state = stand_in_new((int[]){90, 0});
    return 0;
}

static int teardown(void **state) {
    stand_in_free(*state);
    return 0;
}

static struct process *gpu_check(const char *group) {
    const char *program = getenv("PTXD_GPU_CHECK");
    return process_wait(process_start(
        (struct process){.words = FLAGS(program ? program : "build/gpu-check", group),
                         .environment = FLAGS("PTXD_GPUS=0", "PTXD_PCH_MB=0", "PTXD_SEEDS=12")}));
}

static struct process *check_on_simulator(const char *group) {
    setenv("PTXD_CHECK_DEVICE", "sim", true);
    struct process *check = gpu_check(group);
    unsetenv("PTXD_CHECK_DEVICE");
    return assert_exit(check, 0);
}

static void arguments_launches_and_printing_work(void **) {
    struct process *check = assert_exit(gpu_check("device"), 0);
    assert_contains(check->out, "70000 of 70000 lines arrived");
    assert_contains(check->out, "131071 of 135000 lines arrived");
    assert_null(strstr(check->out, "SKIPPED"));
}

static void faults_are_recovered_from(void **) {
    assert_contains(assert_exit(gpu_check("recovery"), 0)->out, "recovery: 21 of 21");
}

static void a_gpu_that_fails_its_probe_fails_the_check(void **state) {
    struct stand_in *stand_in = *state;
    stand_in->machine->gpus[0].ailment = AILMENT_WRONG_RESULTS;
    assert_contains(assert_exit(gpu_check("device"), 1)->out, "wrong result");
}

/* The stand-in does not play the examples' kernels, so each leaves its output at zero. */
static void wrong_results_of_examples_are_caught(void **) {
    struct process *check = assert_exit(gpu_check("examples"), 1);
    const char *said = format("%s%s", check->out, check->err);
    int caught = 0;
    for (const char *at = said; (at = strstr(at, "and a plain calculation gives")); at++)
        caught++;
    assert_int_equal(caught, 9);
}

static void right_results_of_examples_pass(void **) {
    assert_contains(check_on_simulator("examples")->out, "[       OK ] wgmma");
}

static void instructions_are_compared(void **) {
    assert_contains(check_on_simulator("instructions")->out, "agree in 1024 threads each");
    assert_contains(assert_exit(gpu_check("instructions"), 1)->out, "of 1024 threads, such as");
}

static void a_difference_from_local_timings_is_caught(void **state) {
    struct stand_in *stand_in = *state;
    stand_in->machine->local_extra_ns = (KERNEL_NS + COLD_CACHE_NS) / 100;
    struct process *check = assert_exit(gpu_check("timings"), 1);
    assert_contains(check->out, "differs from a local run by 0.990%");
    assert_contains(check->out, "[       OK ] the_matmul_is_as_fast_as_its_twin");
}

static void the_round_trip_is_measured(void **) {
    assert_contains(gpu_check("round-trip")->out, "round trip: ");
}

/* The stand-in takes the runner's own PTX on trust, so the assembler and the simulator judge it. */
static void the_runners_own_kernels_work(void **) {
    struct daemon *daemon = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    json_t *request = json("{'target': ['sm_75', 'sm_90', 'sm_120'], 'werror': true}");
    json_object_set_new(request, "ptx", json_string(context_ptx));
    json_t *cubin;
    size_t index;
    json_t *cubins = at(assert_accepted(compile(daemon, request)), "cubins");
    json_array_foreach (cubins, index, cubin) {
        assert_int_equal(json_array_size(at(cubin, "functions")), OWN_COUNT);
        assert_contains(dump(at(cubin, "functions")), "\"stack_bytes\":1024");
    }
    const char *const runs[] = {
        "'entry': 'ptxd_probe', 'grid': [2], 'block': [2], 'args': [{'dtype': 'int32', 'expect': "
        "[0, 3, 6, 9]}, 3]",
        "'entry': 'ptxd_gate', 'args': [{'dtype': 'int32', 'data': [7]}, 7]",
        "'entry': 'ptxd_wipe_shared', 'block': [256], 'shared_bytes': 65536",
        "'entry': 'ptxd_wipe_local', 'block': [32], 'args': [{'dtype': 'int32', 'expect': [0]}, "
        "1024]"};
    request = with(request, "{'target': 'sm_90'}");
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_accepted(compile(daemon, simulated(request, runs[i])));
    json_t *marked = assert_accepted(compile(daemon, simulated(request, "'entry': 'ptxd_mark'")));
    assert_string_equal(text_at(marked, "run/stdout"), PRINTED_MARK);
    daemon_stop(daemon);
}

#define STAND_IN_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main() {
    const struct CMUnitTest tests[] = {
        STAND_IN_TEST(arguments_launches_and_printing_work),
        STAND_IN_TEST(faults_are_recovered_from),
        STAND_IN_TEST(a_gpu_that_fails_its_probe_fails_the_check),
        STAND_IN_TEST(wrong_results_of_examples_are_caught),
        STAND_IN_TEST(right_results_of_examples_pass),
        STAND_IN_TEST(instructions_are_compared),
        STAND_IN_TEST(a_difference_from_local_timings_is_caught),
        STAND_IN_TEST(the_round_trip_is_measured),
        cmocka_unit_test(the_runners_own_kernels_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
