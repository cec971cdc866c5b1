/* The two sides take turns, so that whatever else the machine is doing slows both alike. */
#include "tests/bench/measure.h"

#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "core/base/text.h"

#define COLUMNS "%-46s %10s %10s %9s  %s\n"

enum { WARM_UP_ROUNDS = 2 };

static const char *only;

static const char *source_for(const struct side *side, int round) {
    return text_replace(scratch(), text_at(side->request, "cuda"), "VARIANT",
                        format("%d", round + 2));
}

static double sample_http(const struct side *side, int round) {
    json_t *request = keep(json_copy(side->request));
    if (at(request, "cuda"))
        json_object_set_new(request, "cuda", json_string(source_for(side, round)));
    struct response *response = post(side->daemon, side->path, dump(request));
    assert_accepted(response);
    return response->ms;
}

static double sample_nvrtc(const struct side *side, int round) {
    /* Without --no-cache, a machine with a driver would time the driver's cache. */
    const char *options[] = {format("-arch=%s", text_at(side->request, "target")), "--no-cache",
                             "-I" PTXD_TOOLKIT "/include", "-I" PTXD_TOOLKIT "/include/cccl"};
    const char *source = source_for(side, round);
    double started_ms = clock_ms();
    nvrtcProgram program;
    size_t size = 0;
    assert_int_equal(nvrtcCreateProgram(&program, source, "twin.cu", 0, nullptr, nullptr),
                     NVRTC_SUCCESS);
    assert_int_equal(nvrtcCompileProgram(program, COUNT_OF(options), options), NVRTC_SUCCESS);
    nvrtcGetCUBINSize(program, &size);
    assert_int_equal(nvrtcGetCUBIN(program, arena_alloc(scratch(), size, 1)), NVRTC_SUCCESS);
    nvrtcDestroyProgram(&program);
    return clock_ms() - started_ms;
}

struct side over_http(const struct daemon *daemon, const char *path, json_t *request) {
    return (struct side){sample_http, daemon, path, .request = request};
}

struct side in_process(json_t *request) {
    return (struct side){sample_nvrtc, .request = request};
}

/* Not process_start(): its fork() would add the time to copy this large process. */
double measure_process(const char *folder, const char *program, json_t *arguments) {
    size_t count = json_array_size(arguments);
    const char **words = ARENA_ARRAY(scratch(), const char *, count + 2);
    words[0] = program;
    for (size_t i = 0; i < count; i++)
        words[i + 1] = json_string_value(json_array_get(arguments, i));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    double started_ms = clock_ms();
    pid_t pid;
    int status;
    assert_int_equal(posix_spawnp(&pid, program, &actions, nullptr, (char *const *)words, environ),
                     0);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    double ms = clock_ms() - started_ms;
    assert_int_equal(status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return ms;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double measure_quantile(double *samples, size_t count, double fraction) {
    qsort(samples, count, sizeof *samples, by_value);
    size_t rank = (size_t)(fraction * (double)count);
    return samples[rank < count ? rank : count - 1];
}

void measure_begin(const char *filter) {
    only = filter;
    printf(COLUMNS, "median ms", "ptxd", "NVRTC", "speed-up", "goal");
}

static void print_row(const char *name, const char *ptxd, const char *baseline, const char *ratio,
                      const char *goal) {
    printf(COLUMNS, name, ptxd, baseline, ratio, goal ? goal : "");
    (void)fflush(stdout);
}

void measure_note(const char *name, const char *figure, const char *goal) {
    print_row(name, figure, "", "", goal);
}

bool measure_wants(const char *name) {
    return strstr(name, only) != nullptr;
}

void measure_sides(const struct side *sides, size_t count, int rounds, double *medians) {
    double *samples = ARENA_ARRAY(scratch(), double, count *(size_t)rounds);
    for (int round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
        size_t slot = round < WARM_UP_ROUNDS ? 0 : (size_t)(round - WARM_UP_ROUNDS);
        for (size_t i = 0; i < count; i++) {
            samples[i * (size_t)rounds + slot] = sides[i].sample(&sides[i], round);
            if (round < WARM_UP_ROUNDS && sides[i].daemon)
                WAIT_UNTIL(daemon_info(sides[i].daemon, "precompiled_headers/building") == 0);
        }
    }
    for (size_t i = 0; i < count; i++)
        medians[i] = measure_quantile(samples + i * (size_t)rounds, (size_t)rounds, 0.5) /
                     (sides[i].per > 0 ? sides[i].per : 1);
}

void measure(struct row row) {
    if (!measure_wants(row.name))
        return;
    double medians[2] = {};
    measure_sides((struct side[]){row.ptxd, row.baseline}, row.baseline.sample ? 2 : 1, row.rounds,
                  medians);
    double ptxd_ms = medians[0];
    double baseline_ms = medians[1];
    if (row.baseline.sample)
        print_row(row.name, format("%.3f", ptxd_ms), format("%.3f", baseline_ms),
                  format("%.2fx", baseline_ms / ptxd_ms), row.goal);
    else
        measure_note(row.name, format("%.3f", ptxd_ms), row.goal);
}
