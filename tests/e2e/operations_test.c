/* The log, the metrics, draining behind a balancer, and the built-in pages. */
#include <signal.h>
#include <string.h>

#include "tests/support/process.h"
#include "tests/support/raw.h"

static struct response *compile_with_id(const struct daemon *daemon, const char *id) {
    return send_http(daemon,
                     (struct http_request){.path = "/compile",
                                           .body = dump(example("shift")),
                                           .headers = FLAGS(format("X-Request-Id: %s", id))});
}

static json_t *log_line_of(const struct daemon *daemon, const struct response *response) {
    const char *id = strstr(response->headers, "X-Request-Id: ") + strlen("X-Request-Id: ");
    const char *field = format("\"id\":\"%.*s\"", (int)strcspn(id, "\r"), id);
    const char *line;
    WAIT_UNTIL((line = strstr(daemon_log(daemon), field)) && strchr(line, '\n'));
    while (*line != '{')
        line--;
    return parse_or_null(line, strcspn(line, "\n"));
}

static void each_request_is_logged_and_counted(void **state) {
    struct response *fresh = compile_with_id(*state, "job-7.a");
    json_t *line = log_line_of(*state, fresh);
    assert_string_equal(text_at(line, "id"), "job-7.a");
    assert_string_equal(text_at(line, "route"), "/compile");
    assert_int_equal(number_at(line, "status"), 200);
    assert_int_equal(number_at(line, "bytes_out"), fresh->size);
    assert_int_equal(number_at(line, "cached"), 0);
    line = log_line_of(*state, compile_with_id(*state, "a\",\"status\":\"1"));
    assert_int_equal(strlen(text_at(line, "id")), 16);
    assert_int_equal(number_at(line, "cached"), 1);
    assert_string_equal(text_at(log_line_of(*state, get(*state, "/%22%0a")), "route"), "other");

    assert_int_equal(daemon_metric(*state, "requests_total{route=\"/compile\",status=\"200\"}"), 2);
    assert_int_equal(daemon_metric(*state, "requests_total{route=\"other\",status=\"404\"}"), 1);
    assert_int_equal(
        daemon_metric(*state, "request_duration_seconds_bucket{route=\"/compile\",le=\"+Inf\"}"),
        2);
    assert_int_equal(daemon_metric(*state, "cubins_total{cached=\"true\"}"), 1);
    assert_int_equal(daemon_metric(*state, "compiles_total{outcome=\"passed\"}"), 1);
}

static void log_to_a_pipe_that_nobody_reads() {
    int ends[2];
    if (pipe(ends) == 0)
        dup2(ends[1], STDERR_FILENO);
}

static void a_log_that_nobody_reads_stalls_nothing(void **) {
    int port;
    close(listen_on_free_port(&port));
    struct daemon *daemon = daemon_launch(
        (struct daemon_options){FLAGS("--workers=1", format("--listen=127.0.0.1:%d", port)),
                                log_to_a_pipe_that_nobody_reads});
    daemon->port = port;
    WAIT_UNTIL(get(daemon, "/health")->status == 200);
    /* Enough lines to fill the pipe and both of the daemon's buffers. */
    const char *request =
        format("GET /health HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: %s\r\n", repeat("x", 64));
    const char *batch =
        format("%s%sConnection: close\r\n\r\n", repeat(format("%s\r\n", request), 200), request);
    WAIT_UNTIL(raw_finish(raw_send(daemon, batch)) &&
               daemon_metric(daemon, "log_dropped_lines_total") > 0);
    /* The spawner logs a worker's death, and must still replace it. */
    pid_t compiler = daemon_processes(daemon, "ptxd-compiler").items[0];
    kill(compiler, SIGTERM);
    WAIT_UNTIL(!process_lives(compiler));
    assert_accepted(compile(daemon, new_request()));
    daemon_stop(daemon);
}

static void it_serves_while_a_balancer_notices_the_drain(void **) {
    struct daemon *daemon = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", "--drain-delay-ms=600000")});
    kill(daemon->pid, SIGTERM);
    WAIT_UNTIL(get(daemon, "/health")->status == 503);
    struct response *response = compile(daemon, new_request());
    assert_accepted(response);
    assert_contains(response->headers, "Connection: close");
    daemon_stop(daemon);
}

static void clients_in_the_backlog_get_an_answer(void **) {
    struct daemon *daemon = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    int clients[50];
    kill(daemon->pid, SIGSTOP);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = raw_compile(daemon, example("shift"));
    kill(daemon->pid, SIGTERM);
    kill(daemon->pid, SIGCONT);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_accepted(raw_finish(clients[i]));
    assert_int_equal(daemon_wait(daemon, nullptr), 0);
}

static void the_api_document_has_the_daemons_own_tables(void **state) {
    struct response *response = get(*state, "/openapi.json");
    json_t *schemas = at(response->json, "components/schemas");
    assert_true(json_equal(at(schemas, "Target/enum"), at(get(*state, "/info")->json, "targets")));
    assert_string_equal(text_at(schemas, "Statement/oneOf/0/required/0"), "let");
    assert_contains(dump(at(schemas, "Dtype")), "\"bf16\"");
    assert_contains(dump(at(schemas, "Code")), "\"misaligned\"");
    for (const char *link = response->body; (link = strstr(link, "\"#/"));) {
        link += strlen("\"#/");
        assert_non_null(at(response->json, format("%.*s", (int)strcspn(link, "\""), link)));
    }
}

static void the_playground_holds_the_examples_and_may_fetch_nothing(void **state) {
    struct response *page = get(*state, "/");
    assert_contains(page->headers, "Content-Security-Policy: default-src 'none'");
    const char *examples = strchr(strstr(page->body, "id=\"examples\""), '{');
    json_t *texts = parse_or_null(examples, strcspn(examples, "<"));
    assert_string_equal(text_at(texts, "cuda_saxpy"), read_file("examples/cuda_saxpy.json"));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_request_is_logged_and_counted),
        cmocka_unit_test(a_log_that_nobody_reads_stalls_nothing),
        cmocka_unit_test(it_serves_while_a_balancer_notices_the_drain),
        cmocka_unit_test(clients_in_the_backlog_get_an_answer),
        cmocka_unit_test(the_api_document_has_the_daemons_own_tables),
        cmocka_unit_test(the_playground_holds_the_examples_and_may_fetch_nothing),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
