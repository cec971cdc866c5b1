#include "tests/bench/simulator.h"

#include <math.h>
#include <stdlib.h>

#include "tests/bench/measure.h"
#include "tests/support/run.h"

enum { ROUNDS = 7 };

static double sample_run(const struct side *side, int) {
    return json_number_value(
        at(assert_accepted(compile(side->daemon, side->request)), "timings/run_ms"));
}

static void rate(const struct daemon *daemon, const char *kernel, json_t *request) {
    const char *name = format("simulator: %s, thread-instructions a second", kernel);
    if (!measure_wants(name))
        return;
    double count = (double)number_at(assert_accepted(compile(daemon, request)), "run/instructions");
    double ms;
    measure_sides(&(struct side){sample_run, daemon, .request = request}, 1, ROUNDS, &ms);
    measure_note(name, format("%.0f million", count / ms / 1e3), "200 million");
}

static json_t *source(const char *name, const char *fields) {
    return simulated(cuda_request(read_file(format("tests/bench/sources/%s.cu", name))), fields);
}

static double peak_mb(const struct daemon *daemon) {
    double most = 0;
    pid_vec simulators = daemon_processes(daemon, "ptxd-simulator");
    VEC_EACH (pid, &simulators)
        most = fmax(most, strtod(process_status(*pid, "VmHWM"), nullptr) / 1024);
    return most;
}

/* A new daemon, whose workers have no earlier peak. */
static void memory(int side) {
    const char *name = format("simulator: memory for a transpose of %d x %d", side, side);
    if (!measure_wants(name))
        return;
    struct daemon *daemon = daemon_start((struct daemon_options){});
    double idle_mb = peak_mb(daemon);
    assert_accepted(compile(
        daemon, simulated(example("transpose"), format("'args': [%d, %d, {}, {}]", side, side))));
    measure_note(name, format("%.1f MB", peak_mb(daemon) - idle_mb),
                 format("its buffers are %d MB", 2 * side * side * (int)sizeof(float) >> 20));
    daemon_stop(daemon);
}

void measure_simulator(const struct daemon *daemon) {
    const char *square = "{'dtype': 'float32', 'shape': [256, 256], 'fill': 'random'}";
    json_t *tiled = source("tiled_matmul", format("'grid': [16, 16], 'block': [16, 16], "
                                                  "'args': [%s, %s, %s, 256]",
                                                  square, square, square));
    rate(daemon, "tiled matmul", tiled);
    rate(daemon, "softmax",
         simulated(example("softmax"), "'args': [1024, {'fill': 'random'}, {}]"));
    rate(daemon, "transpose", simulated(example("transpose"), "'args': [1024, 1024, {}, {}]"));
    rate(daemon, "CUB radix sort",
         source("cub_sort", "'grid': [128], 'block': [128], "
                            "'args': [{'dtype': 'uint32', 'shape': [65536], 'fill': 'random'}]"));
    measure((struct row){"simulator: 256 x 256 x 256 matmul, tensor cores", "under 1000", ROUNDS,
                         .ptxd = over_http(daemon, "/compile", matmul_of_side(256))});
    measure((struct row){"simulator: 256 x 256 x 256 matmul, tiled float32", "under 1000", ROUNDS,
                         .ptxd = over_http(daemon, "/compile", tiled)});
    memory(1024);
    memory(4096);
}
