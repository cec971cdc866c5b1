/* The figures that ptxd promises on a GPU. Sides of a comparison take turns, so that a drift in
 * clocks or temperature falls on both. */
#include <math.h>

#include "tests/gpu/check.h"

/* Constant data draws less power than random data, so the clocks are steadier. */
#define MATRIX "{'dtype': 'float16', 'shape': [2560, 2560], 'fill': 1}"
#define MATMUL_RUN                                                                  \
    "{'target': 'native', 'run': {'grid': [20, 20], 'block': [128], 'repeat': 200," \
    " 'reset': false, 'args': [" MATRIX ", " MATRIX ", " MATRIX "]}}"

enum { TURNS = 3, TRIPS = 501 };

static json_t *matmul_twin() {
    return with(cuda_request(read_file("tests/bench/twins/matmul.cu")), MATMUL_RUN);
}

static double remote_median_us(json_t *request) {
    return json_number_value(at(assert_accepted(compile(ptxd, request)), "run/kernel_us/median"));
}

static void timings_are_those_of_a_local_run(void **) {
    json_t *requests[] = {gpu_request("spin", "'args': [200000], 'repeat': 100"),
                          gpu_request("add",
                                      "'grid': [4096], 'block': [256], 'repeat': 200, 'args': ["
                                      " {'dtype': 'int32', 'shape': [1048576]}, 1]"),
                          gpu_sm() >= 80 ? matmul_twin() : nullptr};
    double gaps[TURNS * COUNT_OF(requests)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        json_t *request = requests[i / TURNS];
        if (!request)
            continue;
        double remote = remote_median_us(request);
        double local = local_median_us(request);
        printf("kernel_us: %.3f through ptxd, %.3f locally\n", remote, local);
        gaps[count++] = 100 * fabs(remote / local - 1);
    }
    double gap = median_of(gaps, count);
    printf("kernel_us differs from a local run by %.3f%% (median; goal: under 0.2%%)\n", gap);
    assert_true(gap < 0.2);
}

static void the_matmul_is_as_fast_as_its_twin(void **) {
    if (gpu_sm() < 80)
        skip();
    json_t *kernel = with(example("matmul"), MATMUL_RUN);
    json_t *requests[] = {matmul_twin(), kernel, with(kernel, "{'route': 'direct'}")};
    double us[COUNT_OF(requests)][TURNS];
    for (size_t turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < COUNT_OF(requests); i++)
            us[i][turn] = remote_median_us(requests[i]);
    double twin = median_of(us[0], TURNS);
    double nvrtc = median_of(us[1], TURNS) / twin;
    double direct = median_of(us[2], TURNS) / twin;
    printf("matmul.cu takes %.1f us; the NVRTC route %.3f times that, and the direct route %.3f "
           "(goal: under 1.02)\n",
           twin, nvrtc, direct);
    assert_true(nvrtc < 1.02 && direct < 1.02);
}

int check_timings() {
    const struct CMUnitTest checks[] = {cmocka_unit_test(timings_are_those_of_a_local_run),
                                        cmocka_unit_test(the_matmul_is_as_fast_as_its_twin)};
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}

static void a_cached_kernel_comes_back_quickly(void **) {
    json_t *request =
        with(example("shift"),
             "{'target': 'native', 'run': {'args': [{'fill': 'iota'}, {'return': 'data'}]}}");
    double whole_ms[TRIPS];
    double run_ms[TRIPS];
    for (size_t i = 0; i < TRIPS; i++) {
        struct response *response = compile(ptxd, request);
        whole_ms[i] = response->ms;
        run_ms[i] = json_number_value(at(assert_accepted(response), "timings/run_ms"));
    }
    double whole = median_of(whole_ms, TRIPS);
    printf("round trip: %.3f ms, of which the run takes %.3f (medians; goal: under 2)\n", whole,
           median_of(run_ms, TRIPS));
    assert_true(whole < 2);
}

int check_round_trip() {
    const struct CMUnitTest checks[] = {cmocka_unit_test(a_cached_kernel_comes_back_quickly)};
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}
