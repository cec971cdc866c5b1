/* Loops whose early exit NVRTC 13.0 drops unless it is given an option (server/compiler/attempt.c).
 */
#include "tests/support/run.h"

static void an_early_exit_survives_unrolling(void **state) {
    json_t *request = cuda_request("__global__ void k(int *out, int n, int step) {\n"
                                   "  for (int x = 0; x < 6; x += step) {\n"
                                   "    const int limit = x - 1;\n"
                                   "    for (int i = 0; i < n; ++i) {\n"
                                   "      out[i] += 1;\n"
                                   "      if (!(i + x - 3 > limit)) break;\n"
                                   "    }\n"
                                   "    out[5] += x;\n"
                                   "  }\n"
                                   "}\n");
    const char *run = "'args': [{'dtype': 'int32', 'expect': [3, 0, 0, 0, 0, 6]}, 5, 2]";
    assert_accepted(compile(*state, simulated(request, run)));
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_early_exit_survives_unrolling)};
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
