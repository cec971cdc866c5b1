/* The rows of `make bench`; `make bench ARGS=cub` runs those with that word in their names. Each
 * file of twins/ adds a row that compares it with the example of the same name. */
#include <stdlib.h>
#include <string.h>

#include "tests/bench/clients.h"
#include "tests/bench/features.h"
#include "tests/bench/findings.h"
#include "tests/bench/gpus.h"
#include "tests/bench/limits.h"
#include "tests/bench/routes.h"
#include "tests/bench/simulator.h"
#include "tests/bench/throughput.h"

enum { FEW_ROUNDS = 7, ROUNDS = 31, MANY_ROUNDS = 1001 };

static const struct daemon *ptxd;

static json_t *uncached(json_t *request) {
    return with(request, "{'cache': false}");
}

static json_t *source_file(const char *name) {
    const char *source = read_file(format("tests/bench/sources/%s.cu", name));
    assert_non_null(source);
    return cuda_request(source);
}

static void new_source(const char *name, int rounds, const char *goal) {
    json_t *request = source_file(name);
    measure((struct row){format("new CUDA source: %s", name), goal, rounds,
                         over_http(ptxd, "/compile", request), in_process(request)});
}

static void module_of_kernels() {
    enum { KERNELS = 32 };
    json_t *request = with(uncached(example("shift")), "{'kernel': []}");
    for (int i = 0; i < KERNELS; i++) {
        json_t *kernel = with(at(example("shift"), "kernel"), format("{'name': 'shift%d'}", i));
        json_object_set_new(at(kernel, "body/2"), "value", json_sprintf("v + %d", i + 1));
        json_array_append(at(request, "kernel"), kernel);
    }
    struct side module = over_http(ptxd, "/compile", request);
    module.per = KERNELS;
    measure(
        (struct row){"module of 32 JSON kernels, each", "10x", ROUNDS, module, twin_of("shift")});
}

static void check_example(const char *name, const char *goal) {
    measure((struct row){format("uncached /check: %s", name), goal, MANY_ROUNDS,
                         .ptxd = over_http(ptxd, "/check", uncached(example(name)))});
}

static void check_regions(int statements, const char *goal) {
    enum { STATEMENTS_IN_NEST = 5 };
    json_t *request = json("{'target': 'sm_90', 'cache': false, 'emit': ['regions'],"
                           " 'kernel': {'name': 'nests', 'block': [32], 'body': [], 'params': ["
                           "  {'name': 'A', 'dtype': 'float32', 'shape': [16384, 64]},"
                           "  {'name': 'B', 'dtype': 'float32', 'shape': [16384, 64]}]}}");
    for (int n = 0; n < statements / STATEMENTS_IN_NEST; n++)
        json_array_append(
            at(request, "kernel/body"),
            json(format(
                "{'scope': 'nest%d', 'body': [{'for': 'i', 'range': [8], 'body': ["
                " {'for': 'j', 'range': [2], 'body': [{'if': 'j * 32 + threadIdx.x < %d', 'then': ["
                "  {'set': 'B[%d + i, j * 32 + threadIdx.x]', 'value': 'A[%d + i, j * 32 + "
                "threadIdx.x]'}"
                "]}]}]}]}",
                n, 33 + n % 31, n * 8, n * 4)));
    measure((struct row){format("uncached /check with regions: %d statements", statements), goal,
                         ROUNDS, .ptxd = over_http(ptxd, "/check", request)});
}

static void front_memory(const char *name, const char *goal) {
    measure_note(
        name, format("%.1f MB", strtod(process_status(ptxd->pid, "VmRSS"), nullptr) / 1024), goal);
}

int main(int argc, char **argv) {
    /* Outside a test, cmocka's assertions would otherwise exit without a word. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    struct daemon *daemon = daemon_start((struct daemon_options){});
    ptxd = daemon;
    measure_begin(argc > 1 ? argv[1] : "");
    front_memory("front process, idle", "under 30 MB");
    new_source("saxpy", ROUNDS, "1x");
    new_source("texture", ROUNDS, "1x");
    new_source("halves", ROUNDS, "1x");
    new_source("cub_reduce", FEW_ROUNDS, "4x");
    new_source("cub_scan", FEW_ROUNDS, "4x");
    measure((struct row){"cache hit: matmul", "100x", ROUNDS,
                         over_http(ptxd, "/compile", example("matmul")), twin_of("matmul")});
    module_of_kernels();
    check_example("shift", "under 0.3");
    check_example("matmul", "under 3");
    check_regions(1000, nullptr);
    check_regions(10000, "under 50, and linear");
    measure_findings(daemon);
    front_memory("front process, after these rows", nullptr);
    measure_simulator(daemon);
    compare_routes(daemon);
    compare_clients(daemon);
    measure_features(daemon);
    daemon_stop(daemon);
    measure_throughput();
    measure_limits();
    measure_gpu_pool();
    return 0;
}
