/* Who waits for whom. Each test stops the daemon's only compiler, so that nothing depends on speed.
 */
#include <signal.h>

#include "tests/support/raw.h"

enum { QUEUE = 3 };

static int start(void **state) {
    *state = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", format("--queue=%d", QUEUE))});
    return 0;
}

static void hold(const struct daemon *daemon) {
    /* After an answer, the compiler is up and idle. */
    assert_accepted(compile(daemon, new_request()));
    daemon_signal(daemon, "ptxd-compiler", SIGSTOP);
}

static void let_go(const struct daemon *daemon) {
    daemon_signal(daemon, "ptxd-compiler", SIGCONT);
}

/* Returns the socket once the daemon has `compiles` waiting or running. */
static int enqueue(const struct daemon *daemon, const json_t *request, long compiles) {
    int client = raw_compile(daemon, request);
    WAIT_UNTIL(daemon_info(daemon, "compiles") == compiles);
    return client;
}

static json_t *for_targets(json_t *request, const char *targets) {
    return with(request, format("{'target': [%s]}", targets));
}

static void a_full_queue_refuses_compiles_and_nothing_else(void **state) {
    json_t *known = new_request();
    assert_accepted(compile(*state, known));
    hold(*state);
    int clients[1 + QUEUE];
    for (long i = 0; i <= QUEUE; i++)
        clients[i] = enqueue(*state, new_request(), i + 1);
    json_t *refused = new_request();
    struct response *response = compile(*state, refused);
    assert_rejected(response, 503, "busy", "");
    assert_contains(response->headers, "Retry-After: 1");
    assert_accepted(check(*state, example("shift")));
    assert_accepted(compile(*state, with(known, "{'werror': true}")));
    let_go(*state);
    for (size_t i = 0; i <= QUEUE; i++)
        assert_accepted(raw_finish(clients[i]));
    assert_accepted(compile(*state, refused));
}

static void identical_compiles_run_once_and_outlive_the_first_client(void **state) {
    hold(*state);
    json_t *request = new_request();
    int first = enqueue(*state, for_targets(request, "'sm_90', 'sm_75'"), 2);
    int second = enqueue(*state, for_targets(request, "'sm_90', 'sm_80'"), 3);
    close(first);
    WAIT_UNTIL(daemon_info(*state, "compiles") == 2);
    let_go(*state);
    json_t *answer = assert_accepted(raw_finish(second));
    assert_true(flag_at(answer, "cubins/0/cached"));
    assert_false(flag_at(answer, "cubins/1/cached"));
}

static void each_of_identical_requests_has_its_own_deadline(void **state) {
    hold(*state);
    json_t *request = new_request();
    int patient = enqueue(*state, request, 1);
    assert_rejected(compile(*state, with(request, "{'timeout_ms': 1}")), 422, "timeout",
                    "/timeout_ms");
    let_go(*state);
    assert_false(flag_at(assert_accepted(raw_finish(patient)), "cubins/0/cached"));
    assert_accepted(compile(*state, with(request, "{'timeout_ms': 1}")));
}

static void waiting_does_not_count_toward_a_deadline(void **state) {
    hold(*state);
    int running = enqueue(*state, new_request(), 1);
    int waiting = enqueue(*state, with(new_request(), "{'timeout_ms': 1}"), 2);
    usleep(50000);
    assert_false(raw_answered(waiting));
    let_go(*state);
    assert_accepted(raw_finish(running));
    assert_non_null(raw_finish(waiting)->json);
}

static void the_job_of_a_client_that_has_gone_is_dropped(void **state) {
    hold(*state);
    pid_t compiler = daemon_processes(*state, "ptxd-compiler").items[0];
    json_t *queued = new_request();
    int running = enqueue(*state, new_request(), 1);
    close(enqueue(*state, queued, 2));
    WAIT_UNTIL(daemon_info(*state, "compiles") == 1);
    close(running);
    WAIT_UNTIL(!process_lives(compiler));
    assert_false(flag_at(assert_accepted(compile(*state, queued)), "cubins/0/cached"));
}

static void many_targets_do_not_starve_a_later_request(void **state) {
    hold(*state);
    json_t *request = cuda_request(
        "#if __CUDA_ARCH__ == 860\n#include \"endless.h\"\n#endif\n__global__ void k() {}");
    json_object_set_new(request, "headers", json_pack("{ss}", "endless.h", endless_source()));
    int many = enqueue(*state, for_targets(request, "'sm_75', 'sm_80', 'sm_86'"), 3);
    int later = enqueue(*state, new_request(), 4);
    let_go(*state);
    assert_accepted(raw_finish(later));
    assert_false(raw_answered(many));
    close(many);
    WAIT_UNTIL(daemon_info(*state, "compiles") == 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_queue_refuses_compiles_and_nothing_else),
        cmocka_unit_test(identical_compiles_run_once_and_outlive_the_first_client),
        cmocka_unit_test(each_of_identical_requests_has_its_own_deadline),
        cmocka_unit_test(waiting_does_not_count_toward_a_deadline),
        cmocka_unit_test(the_job_of_a_client_that_has_gone_is_dropped),
        cmocka_unit_test(many_targets_do_not_starve_a_later_request),
    };
    return cmocka_run_group_tests(tests, start, daemon_teardown);
}
