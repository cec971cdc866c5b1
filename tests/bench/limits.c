#include "tests/bench/limits.h"

#include <math.h>
#include <stdlib.h>

#include "tests/bench/measure.h"
#include "tests/support/limit_cases.h"

/* NAN if one of them has ended, as a planner does once it has grown large. */
static double peak_mb(const pid_vec *planners) {
    double most = 0;
    VEC_EACH (pid, planners) {
        const char *peak = process_status(*pid, "VmHWM");
        if (!peak)
            return NAN;
        most = fmax(most, strtod(peak, nullptr) / 1024);
    }
    return most;
}

/* A new daemon, whose workers have no earlier peak. */
static void measure_refusal(const struct limit_case *test, const char *name) {
    enum { PLANNERS = 2 };
    struct daemon *daemon = limit_daemon_start();
    pid_vec planners;
    WAIT_UNTIL((planners = daemon_processes(daemon, "ptxd-planner")).count == PLANNERS);
    struct response *response = limit_check(daemon, test, 1);
    assert_contains(
        text_at(assert_rejected(response, test->status, test->code, nullptr), "message"),
        test->limit);
    double mb = peak_mb(&planners);
    measure_note(name, format("%.1f", response->ms),
                 isnan(mb) ? "under 1000; the planner retired"
                           : format("under 1000; the planner peaked at %.0f MB", mb));
    daemon_stop(daemon);
}

void measure_limits() {
    for (const struct limit_case *test = LIMIT_CASES; test < LIMIT_CASES + LIMIT_CASE_COUNT;
         test++) {
        const char *name = format("refusal past %s%s%s", test->limit, test->what ? ", " : "",
                                  test->what ? test->what : "");
        if (measure_wants(name))
            measure_refusal(test, name);
    }
}
