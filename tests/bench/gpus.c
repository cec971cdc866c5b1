#include "tests/bench/gpus.h"

#include "tests/bench/measure.h"
#include "tests/support/gpu.h"
#include "tests/support/raw.h"

#define BUSY_ROW "stand-in GPUs: 4 under load, time busy"
#define TRIP_ROW "stand-in GPUs: round trip of a cached run"

/* Long enough to hold a gap that is left for TVM. */
constexpr int LOAD_MS = 10000;
constexpr int CLIENTS = 16;
constexpr int TRIPS = 501;

static double busy_ms(const struct machine *machine) {
    double total = 0;
    for (int i = 0; i < MACHINE_GPUS; i++)
        total += (double)machine->gpus[i].busy_ns / 1e6;
    return total;
}

static void measure_load(const struct machine *machine, const struct daemon *daemon) {
    json_t *request = gpu_request("spin", "'args': [50000000]");
    int clients[CLIENTS];
    assert_accepted(compile(daemon, request));
    double before_ms = busy_ms(machine);
    double started_ms = clock_ms();
    for (size_t i = 0; i < CLIENTS; i++)
        clients[i] = raw_compile(daemon, request);
    for (size_t i = 0; clock_ms() < started_ms + LOAD_MS; i = (i + 1) % CLIENTS) {
        assert_accepted(raw_finish(clients[i]));
        clients[i] = raw_compile(daemon, request);
    }
    for (size_t i = 0; i < CLIENTS; i++)
        assert_accepted(raw_finish(clients[i]));
    double share = (busy_ms(machine) - before_ms) / MACHINE_GPUS / (clock_ms() - started_ms);
    measure_note(BUSY_ROW, format("%.1f%%", 100 * share), "over 95%");
}

void measure_gpu_pool() {
    if (!measure_wants(BUSY_ROW) && !measure_wants(TRIP_ROW))
        return;
    struct stand_in *stand_in = stand_in_new((int[]){90, 90, 90, 90, 0});
    struct daemon *daemon = stand_in_daemon(nullptr);
    json_t *shift = with(example("shift"), "{'run': {'args': [{}, {'return': 'data'}]}}");
    measure((struct row){TRIP_ROW, nullptr, TRIPS, .ptxd = over_http(daemon, "/compile", shift)});
    if (measure_wants(BUSY_ROW))
        measure_load(stand_in->machine, daemon);
    daemon_stop(daemon);
    stand_in_free(stand_in);
}
