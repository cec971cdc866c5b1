/* Each sample is one process on one small file, from its start to its end. sccache does not cache
 * `-cubin`, so it gets `-c`, which costs the same once it is a hit. */
#include "tests/bench/clients.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/support/process.h"

#define COLUMNS "%-46s %10s %10s %9s  %s\n"

enum { ROUNDS = 15 };

static const char *folder;

/* `side->path` is the program, and its request is the list of its arguments. */
static double time_process(const struct side *side, int variant) {
    const char *source = read_file("tests/bench/sources/saxpy.cu");
    write_file(folder, "k.cu", text_replace(scratch(), source, "VARIANT", format("%d", variant)));
    return measure_process(folder, side->path, side->request);
}

static double sample_new(const struct side *side, int round) {
    return time_process(side, 5000 + round);
}

static double sample_same(const struct side *side, int) {
    return time_process(side, 1);
}

static void compare(const char *name, const char *goal, struct side ptxc, struct side other) {
    double ms[2];
    measure_sides((struct side[]){ptxc, other}, other.sample ? 2 : 1, ROUNDS, ms);
    printf(COLUMNS, name, format("%.3f", ms[0]), other.sample ? format("%.3f", ms[1]) : "absent",
           other.sample ? format("%.2fx", ms[1] / ms[0]) : "", goal);
}

static bool is_installed(const char *program) {
    return shell(folder, format("command -v %s", program))->status == 0;
}

/* With a server of its own, which is not the user's. */
static void compare_with_sccache(struct side ptxc) {
    struct side sccache = {.path = "sccache",
                           .request = json("['nvcc', '-arch=sm_90', '-c', 'k.cu', '-o', 'k.o']")};
    int port;
    close(listen_on_free_port(&port));
    setenv("SCCACHE_SERVER_PORT", format("%d", port), true);
    setenv("SCCACHE_DIR", format("%s/sccache", folder), true);
    sccache.sample = is_installed("sccache") && is_installed("nvcc") ? sample_same : nullptr;
    compare("ptxc, a hit; sccache nvcc, a hit", "under 10 ms", ptxc, sccache);
    if (sccache.sample) {
        const char *hits = text_past(shell(folder, "sccache --stop-server")->out, "Cache hits");
        assert_true(hits && text_take_number(&hits) >= ROUNDS);
    }
}

void compare_clients(const struct daemon *daemon) {
    if (!measure_wants("ptxc nvcc sccache"))
        return;
    folder = make_folder();
    printf("\n" COLUMNS, "whole processes, median ms", "ptxc", "other", "speed-up", "goal");
    json_t *arguments = json("['-arch=sm_90', '-cubin', 'k.cu', '-o', 'k.cubin']");
    struct side ptxc = {sample_new, daemon, ptxc_path(), .request = arguments};
    struct side nvcc = {is_installed("nvcc") ? sample_new : nullptr, .path = "nvcc",
                        .request = arguments};
    setenv("PTXD_URL", url_of(daemon->port), true);
    compare("ptxc, a new file; nvcc", "8x", ptxc, nvcc);
    ptxc.sample = sample_same;
    compare_with_sccache(ptxc);
    remove_tree(folder);
}
