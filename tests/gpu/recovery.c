/* Every way for a job to go wrong gives its own error, and is followed by a job that goes right. */
#include <signal.h>

#include "tests/gpu/check.h"

#define EIGHT_WORDS "{'dtype': 'int32', 'shape': [8]}"

enum { ROUNDS = 3 };

static const struct mishap {
    const char *entry;
    const char *run;
    const char *code;
    const char *pointer;
    const char *message;
} MISHAPS[] = {
    {"trip", "'args': []", "fault", "/run", "CUDA_ERROR_"},
    {"insist", "'args': [0]", "fault", "/run", "holds"},
    {"poke", "'args': [null, 1]", "fault", "/run", "CUDA_ERROR_ILLEGAL_ADDRESS"},
    {"poke", "'args': [" EIGHT_WORDS ", 8]", "out-of-bounds", "/run/args/0", "bytes 32 to 35"},
    {"poke", "'args': [" EIGHT_WORDS ", -2]", "out-of-bounds", "/run/args/0", "bytes -8 to -5"},
    {"copy", "'block': [12], 'args': [" EIGHT_WORDS ", " EIGHT_WORDS "]", "out-of-bounds",
     "/run/args/1", "past the end"},
    {"spin", "'args': [3600000000000], 'timeout_ms': 50", "timeout", "/run/timeout_ms", "50 ms"},
};

static void faults_and_hangs_harm_no_later_job(void **) {
    double waits_ms[ROUNDS * COUNT_OF(MISHAPS)];
    for (size_t i = 0; i < COUNT_OF(waits_ms); i++) {
        const struct mishap *mishap = &MISHAPS[i % COUNT_OF(MISHAPS)];
        json_t *error = assert_rejected(compile(ptxd, gpu_request(mishap->entry, mishap->run)), 422,
                                        mishap->code, mishap->pointer);
        assert_contains(text_at(error, "message"), mishap->message);
        waits_ms[i] = assert_gpu_works(ptxd)->ms;
    }
    printf("recovery: %zu of %zu; the next job took %.0f ms (median)\n", COUNT_OF(waits_ms),
           COUNT_OF(waits_ms), median_of(waits_ms, COUNT_OF(waits_ms)));
}

static void an_idle_runners_death_costs_no_job(void **) {
    assert_gpu_works(ptxd);
    daemon_signal(ptxd, "ptxd-runner", SIGKILL);
    assert_gpu_works(ptxd);
}

static void only_a_job_that_cannot_be_wiped_costs_a_runner(void **) {
    assert_gpu_works(ptxd);
    long runners = daemon_info(ptxd, "gpus/0/runners");
    assert_accepted(compile(ptxd, gpu_request("chatter", "'args': [1]")));
    assert_accepted(compile(ptxd, gpu_request("hoard", "'args': [" EIGHT_WORDS "]")));
    assert_gpu_works(ptxd);
    assert_int_equal(daemon_info(ptxd, "gpus/0/runners"), runners + 1);
}

int check_recovery() {
    const struct CMUnitTest checks[] = {
        cmocka_unit_test(faults_and_hangs_harm_no_later_job),
        cmocka_unit_test(an_idle_runners_death_costs_no_job),
        cmocka_unit_test(only_a_job_that_cannot_be_wiped_costs_a_runner),
    };
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}
