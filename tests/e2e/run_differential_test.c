/* Random kernels give the same bytes on the direct route, on the NVRTC route, and by a plain
 * evaluation of their tree before any pass. PTXD_SEEDS=N tries more of them. */
#include "tests/support/differential.h"
#include "tests/support/generate.h"
#include "tests/support/run.h"

static void values_agree(void **state) {
    assert_random_kernels_agree(*state, "sim", generate_seed_count(40));
}

static void loops_agree(void **state) {
    assert_loops_agree(*state, "sim");
}

/* Left to itself, NVRTC 13.0 unrolls the inner loop and loses its `break`. */
static void an_early_exit_survives_the_optimiser(void **state) {
    json_t *request = simulated(
        json("{'target': 'sm_90', 'script': 'kernel k(n: int32, step: int32, out: int32[6]) "
             "block(1) {"
             " var x: int32; while x < 6 { let limit = x - 1;"
             " for i in range(n) { out[i] = out[i] + 1; if !(i + x - 3 > limit) { break } };"
             " out[5] = out[5] + x; x = x + step } }'}"),
        "'args': [4, 1, {'expect': [6, 0, 0, 0, 0, 15]}]");
    assert_accepted(compile(*state, request));
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_agree),
                                       cmocka_unit_test(loops_agree),
                                       cmocka_unit_test(an_early_exit_survives_the_optimiser)};
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
