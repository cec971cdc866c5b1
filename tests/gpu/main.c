/* Usage: gpu-check [GROUP...]
 * Starts a daemon on one GPU, that of $PTXD_GPUS or else the first, and proves it there. */
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/check.h"

static const struct {
    const char *name;
    int (*run)(void);
} GROUPS[] = {{"device", check_device},
              {"recovery", check_recovery},
              {"examples", check_examples},
              {"programs", check_programs},
              {"instructions", check_instructions},
              {"timings", check_timings},
              {"round-trip", check_round_trip}};

struct daemon *ptxd;

long gpu_sm() {
    return strtol(text_at(get(ptxd, "/info")->json, "gpus/0/target") + strlen("sm_"), nullptr, 10);
}

bool gpu_fits(int least_sm, int most_sm) {
    return gpu_sm() >= least_sm && (!most_sm || gpu_sm() <= most_sm);
}

const char *checked_device() {
    const char *chosen = getenv("PTXD_CHECK_DEVICE");
    return chosen ? chosen : "gpu";
}

static int compare(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Says why, if the daemon has no GPU that works. */
static bool start_daemon() {
    const char *chosen = getenv("PTXD_GPUS");
    /* It compiles only this program's own sources, and a container may have no Landlock. */
    ptxd = daemon_start((struct daemon_options){
        .flags = FLAGS("--gpus", chosen ? chosen : "0", "--allow-unsandboxed", "--workers=2")});
    const char *state;
    WAIT_UNTIL((state = text_at(get(ptxd, "/info")->json, "gpus/0/state"),
                strcmp(state, "idle") == 0 || strcmp(state, "failed") == 0));
    printf("%s\n", dump(at(get(ptxd, "/info")->json, "gpus/0")));
    if (strcmp(state, "failed") == 0)
        puts("The GPU failed its probe. To see whether the runner's sandbox is the cause, try "
             "again with PTXD_GPU_UNCONFINED=1.");
    return strcmp(state, "idle") == 0;
}

static size_t find_group(const char *name) {
    size_t group = 0;
    while (group < COUNT_OF(GROUPS) && strcmp(GROUPS[group].name, name) != 0)
        group++;
    return group;
}

int main(int argc, char **argv) {
    bool wanted[COUNT_OF(GROUPS) + 1] = {};
    for (int i = 1; i < argc; i++)
        wanted[find_group(argv[i])] = true;
    if (wanted[COUNT_OF(GROUPS)]) {
        printf("Usage: gpu-check");
        for (size_t group = 0; group < COUNT_OF(GROUPS); group++)
            printf(" [%s]", GROUPS[group].name);
        putchar('\n');
        return 2;
    }
    (void)setvbuf(stdout, nullptr, _IOLBF, 0);
    double started_ms = clock_ms();
    /* Outside a test, cmocka's assertions would otherwise exit without a word. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    bool started = start_daemon();
    unsetenv("CMOCKA_TEST_ABORT");
    int failures = !started;
    for (size_t group = 0; started && group < COUNT_OF(GROUPS); group++)
        failures += argc == 1 || wanted[group] ? GROUPS[group].run() : 0;
    daemon_stop(ptxd);
    printf("gpu-check: %d failed, in %.0f s\n", failures, (clock_ms() - started_ms) / 1000);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
