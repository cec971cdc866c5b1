/* Settings, starting and stopping. */
#include <signal.h>
#include <stdlib.h>

#include "tests/support/raw.h"

static void explains_itself(void **) {
    assert_daemon_exits(FLAGS("--help"), 0, "PTXD_CACHE_DIR");
    assert_daemon_exits(FLAGS("--version"), 0, "ptxd 0.");
}

static void refuses_wrong_settings(void **) {
    assert_daemon_exits(FLAGS("--worker", "2"), 2, "did you mean --workers?");
    assert_daemon_exits(FLAGS("--workers"), 2, "needs a value");
    assert_daemon_exits(FLAGS("--workers=0"), 2, "from 1 to");
    assert_daemon_exits(FLAGS("--queue", "-1"), 2, "whole number");
    assert_daemon_exits(FLAGS("--allow-unsandboxed=maybe"), 2, "true or false");
    assert_daemon_exits(FLAGS("--listen", "8080"), 1, "HOST:PORT");
}

static void set_variables() {
    setenv("PTXD_WORKERS", "1", true);
    setenv("PTXD_QUEUE", "5", true);
    setenv("PTXD_MAX_TIMEOUT_MS", "20", true);
}

static void reads_the_environment_and_lets_flags_win(void **) {
    struct daemon *daemon =
        daemon_start((struct daemon_options){FLAGS("--queue", "7"), set_variables});
    assert_int_equal(daemon_info(daemon, "workers"), 1);
    assert_int_equal(daemon_info(daemon, "limits/queue"), 7);
    json_t *error =
        assert_rejected(compile(daemon, cuda_request(endless_source())), 422, "timeout", nullptr);
    assert_contains(text_at(error, "message"), "20 ms");
    assert_daemon_exits(FLAGS("--listen", format("127.0.0.1:%d", daemon->port)), 1,
                        "already in use");
    daemon_stop(daemon);
}

/* A daemon that has been told to stop while *client's compile is held up in *compiler. */
static struct daemon *start_draining(int *client, pid_t *compiler) {
    struct daemon *daemon = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    *compiler = daemon_processes(daemon, "ptxd-compiler").items[0];
    kill(*compiler, SIGSTOP);
    *client = raw_compile(daemon, new_request());
    WAIT_UNTIL(daemon_info(daemon, "compiles") == 1);
    kill(daemon->pid, SIGTERM);
    WAIT_UNTIL(get(daemon, "/health")->status != 200);
    return daemon;
}

static void sigterm_lets_accepted_requests_finish(void **) {
    int client;
    pid_t compiler;
    struct daemon *daemon = start_draining(&client, &compiler);
    WAIT_UNTIL(get(daemon, "/health")->status == 0);
    kill(compiler, SIGCONT);
    assert_accepted(raw_finish(client));
    assert_int_equal(daemon_wait(daemon, nullptr), 0);
    assert_false(process_lives(compiler));
}

static void a_second_signal_tells_them_to_retry(void **) {
    int client;
    pid_t compiler;
    daemon_stop(start_draining(&client, &compiler));
    assert_rejected(raw_finish(client), 503, "busy", "");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explains_itself),
        cmocka_unit_test(refuses_wrong_settings),
        cmocka_unit_test(reads_the_environment_and_lets_flags_win),
        cmocka_unit_test(sigterm_lets_accepted_requests_finish),
        cmocka_unit_test(a_second_signal_tells_them_to_retry),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
