/* Tokens, fairness between them, and TLS. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/process.h"
#include "tests/support/raw.h"

#define TOKENS "\xEF\xBB\xBF# the team\r\nfirst-token\r\n\r\n  second-token  # CI\r\n"

enum { QUEUE = 3 };

static const char *folder;

static int start(void **state) {
    folder = make_folder();
    write_file(folder, "tokens", TOKENS);
    *state = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", format("--queue=%d", QUEUE),
                                               format("--token-file=%s/tokens", folder))});
    return 0;
}

static int stop(void **state) {
    remove_tree(folder);
    return daemon_teardown(state);
}

static struct response *get_as(const struct daemon *daemon, const char *path,
                               const char *authorization) {
    return send_http(
        daemon, (struct http_request){
                    .path = path, .headers = FLAGS(format("Authorization: %s", authorization))});
}

static void only_three_pages_are_open(void **state) {
    const char *const open[] = {"/health", "/openapi.json", "/"};
    for (size_t i = 0; i < COUNT_OF(open); i++)
        assert_int_equal(get(*state, open[i])->status, 200);
    const char *const closed[] = {"/info", "/metrics", "/instructions/ld", "/health/x", "/nothing"};
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        assert_rejected(get(*state, closed[i]), 401, "unauthorized", "");
    assert_rejected(check(*state, example("shift")), 401, "unauthorized", "");
    assert_contains(compile(*state, example("shift"))->headers, "WWW-Authenticate: Bearer");
}

static void a_token_must_be_exact_and_is_never_logged(void **state) {
    const char *const wrong[] = {"Bearer",
                                 "Bearer first-toke",
                                 "Bearer first-token2",
                                 "first-token",
                                 "Basic first-token",
                                 "Bearer # the team",
                                 "Bearer FIRST-TOKEN"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(get_as(*state, "/info", wrong[i])->status, 401);
    assert_int_equal(get_as(*state, "/first-token", "Bearer first-token")->status, 404);
    assert_int_equal(get_as(*state, "/info", "bearer  second-token")->status, 200);
    WAIT_UNTIL(strstr(daemon_log(*state), "\"client\":4"));
    assert_null(strstr(daemon_log(*state), "-toke"));
}

static void sighup_reads_the_tokens_again(void **state) {
    struct daemon *daemon = *state;
    write_file(folder, "tokens", "two words\n");
    kill(daemon->pid, SIGHUP);
    WAIT_UNTIL(strstr(daemon_log(daemon), "tokens:1: a token is"));
    assert_int_equal(get_as(daemon, "/info", "Bearer first-token")->status, 200);
    write_file(folder, "tokens", "second-token\nthird-token");
    kill(daemon->pid, SIGHUP);
    WAIT_UNTIL(get_as(daemon, "/info", "Bearer third-token")->status == 200);
    assert_int_equal(get_as(daemon, "/info", "Bearer first-token")->status, 401);
}

/* Returns the socket once the daemon has `compiles` waiting or running. */
static int enqueue(const struct daemon *daemon, const char *token, const char *source,
                   long compiles) {
    const char *body = dump(cuda_request(source));
    int client = raw_send(daemon, format("POST /compile HTTP/1.1\r\nHost: localhost\r\n"
                                         "Authorization: Bearer %s\r\nConnection: close\r\n"
                                         "Content-Length: %zu\r\n\r\n%s",
                                         token, strlen(body), body));
    WAIT_UNTIL(number_at(get_as(daemon, "/info", "Bearer first-token")->json, "compiles") ==
               compiles);
    return client;
}

static void a_flood_from_one_token_starves_no_other(void **state) {
    int flood[1 + QUEUE];
    for (long i = 0; i <= QUEUE; i++)
        flood[i] = enqueue(*state, "first-token", format("%s// %ld", endless_source(), i), i + 1);
    const char *source = "__global__ void k() {}";
    assert_rejected(raw_finish(enqueue(*state, "first-token", source, 1 + QUEUE)), 503, "busy", "");
    int other = enqueue(*state, "second-token", source, 2 + QUEUE);
    close(flood[0]);
    assert_accepted(raw_finish(other));
    for (size_t i = 1; i <= QUEUE; i++) {
        assert_false(raw_answered(flood[i]));
        close(flood[i]);
    }
}

static void a_daemon_that_would_be_open_does_not_start(void **) {
    assert_daemon_exits(FLAGS("--listen=0.0.0.0:0"), 1, "needs --token-file");
    assert_daemon_exits(FLAGS("--token-file=/dev/null"), 1, "holds no token");
    assert_daemon_exits(FLAGS(format("--token-file=%s/missing", folder)), 1, "No such file");
    assert_exit(shell(folder, "printf 'a\\000b\\000' > wide"), 0);
    assert_daemon_exits(FLAGS(format("--token-file=%s/wide", folder)), 1, "UTF-16");
    assert_daemon_exits(FLAGS("--tls-cert=/dev/null"), 2, "go together");
    assert_daemon_exits(FLAGS("--tls-cert=/dev/null", "--tls-key=/dev/null"), 1, "in PEM");
}

static void it_speaks_tls(void **) {
    assert_exit(shell(folder, "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
                              " -subj /CN=ptxd -addext subjectAltName=IP:127.0.0.1"
                              " -keyout key.pem -out cert.pem"),
                0);
    struct daemon *daemon = daemon_launch((struct daemon_options){
        .flags = FLAGS("--workers=1", format("--tls-cert=%s/cert.pem", folder),
                       format("--tls-key=%s/key.pem", folder))});
    WAIT_UNTIL(daemon_has_port(daemon));
    daemon->certificate = format("%s/cert.pem", folder);
    assert_false(is_cached(daemon, with(bulky_request(1, 100), format("{'headers': {'a.h': '%s'}}",
                                                                      repeat(" ", 200000)))));
    assert_int_equal(get(&(struct daemon){.port = daemon->port}, "/health")->status, 0);
    daemon_stop(daemon);
}

#define WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main() {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(only_three_pages_are_open),
        WITH_DAEMON(a_token_must_be_exact_and_is_never_logged),
        WITH_DAEMON(sighup_reads_the_tokens_again),
        WITH_DAEMON(a_flood_from_one_token_starves_no_other),
        WITH_DAEMON(a_daemon_that_would_be_open_does_not_start),
        WITH_DAEMON(it_speaks_tls),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
