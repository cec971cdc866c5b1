/* The HTTP surface: pages, headers, sizes and clients that behave oddly. */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "protocol/limits.h"
#include "tests/support/process.h"
#include "tests/support/raw.h"

static struct response *check_with(const struct daemon *daemon, const char *const *headers) {
    return send_http(daemon, (struct http_request){.path = "/check",
                                                   .body = dump(example("shift")),
                                                   .headers = headers});
}

static void info_shows_the_toolchain_and_every_limit(void **state) {
    json_t *info = get(*state, "/info")->json;
    assert_contains(text_at(info, "nvrtc"), "13.");
    assert_contains(dump(at(info, "targets")), "\"sm_90a\"");
    assert_string_equal(dump(at(info, "gpus")), "[]");
    assert_true(flag_at(info, "sandbox"));
#define ASSERT_SHOWN(constant, name, value) \
    assert_int_equal(number_at(info, "limits/" name), value);
    SERVICE_LIMITS(ASSERT_SHOWN)
    CORE_LIMITS(ASSERT_SHOWN)
}

static void serves_the_instruction_table(void **state) {
    assert_contains(get(*state, "/instructions")->body, "\"ldmatrix\"");
    struct response *one = get(*state, "/instructions/cp.async");
    assert_int_equal(one->status, 200);
    assert_contains(dump(one->json), "shared");
    assert_rejected(get(*state, "/instructions/ldmatrx"), 404, "unknown-instruction", nullptr);
}

static void a_wrong_path_or_method_says_what_is_right(void **state) {
    const char *const paths[] = {"/x", "/compiles", "/compile/x", "/health%00x", "/%ff%22"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_contains(
            text_at(assert_rejected(get(*state, paths[i]), 404, "bad-request", ""), "help"),
            "/compile");
    struct response *response = get(*state, "/compile");
    assert_rejected(response, 405, "bad-request", "");
    assert_contains(response->headers, "Allow: POST");
    assert_contains(post(*state, "/info", "{}")->headers, "Allow: GET");
}

static void other_sites_are_refused(void **state) {
    const struct daemon *daemon = *state;
    const char *const foreign[] = {"Origin: https://example.com", "Origin: null",
                                   "Origin: http://127.0.0.1:1", "Host: example.com",
                                   "Host: localhost.example.com"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        assert_rejected(check_with(daemon, FLAGS(foreign[i])), 403, "forbidden", "");
    assert_rejected(check_with(daemon, FLAGS("Host: example.com", "Origin: http://example.com")),
                    403, "forbidden", "");
    const char *const own[] = {"Host: LOCALHOST:1", "Host: [::1]:1",
                               format("Origin: http://127.0.0.1:%d", daemon->port)};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        assert_accepted(check_with(daemon, FLAGS(own[i])));
}

static void a_proxy_may_have_its_name_allowed(void **) {
    struct daemon *daemon = daemon_start((struct daemon_options){
        .flags = FLAGS("--workers=1", "--allow-hosts", "a.example, b.example")});
    assert_accepted(check_with(daemon, FLAGS("Host: b.example:443")));
    assert_rejected(check_with(daemon, FLAGS("Host: b.exam")), 403, "forbidden", "");
    daemon_stop(daemon);
}

static void unclear_framing_is_refused(void **state) {
    const char *const requests[] = {
        "POST /check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nContent-Length: "
        "3\r\n\r\n{}",
        "POST /check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5\r\nTransfer-Encoding: "
        "chunked\r\n\r\n0\r\n\r\n",
        "GET /health HTTP/1.1\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_contains(text_at(assert_rejected(raw_finish(raw_send(*state, requests[i])), 400,
                                                "bad-request", ""),
                                "message"),
                        "Host");
    assert_int_equal(raw_finish(raw_send(*state, "GET /health HTTP/1.0\r\n\r\n"))->status, 200);
}

/* A request, padded to one byte over the limit. */
static const char *oversized_body() {
    return format("%-*s", LIMIT_BODY_BYTES + 1, dump(example("shift")));
}

static void the_body_has_a_limit_however_it_is_sent(void **state) {
    const char *const *const ways[] = {FLAGS("Expect: 100-continue"), FLAGS("Expect:"),
                                       FLAGS("Transfer-Encoding: chunked")};
    struct http_request request = {.path = "/check", .body = oversized_body()};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        request.headers = ways[i];
        request.size = LIMIT_BODY_BYTES;
        assert_accepted(send_http(*state, request));
        request.size++;
        assert_rejected(send_http(*state, request), 413, "too-large", "");
    }
}

static void unfinished_uploads_have_a_limit(void **state) {
    const char *all_but_one =
        format("POST /check HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%.*s",
               LIMIT_BODY_BYTES, LIMIT_BODY_BYTES - 1, oversized_body());
    int uploads[LIMIT_PENDING_BYTES / LIMIT_BODY_BYTES];
    for (size_t i = 0; i < COUNT_OF(uploads); i++) {
        assert_accepted(check_with(*state, nullptr));
        uploads[i] = raw_send(*state, all_but_one);
    }
    WAIT_UNTIL(check_with(*state, nullptr)->status == 503);
    for (size_t i = 0; i < COUNT_OF(uploads); i++)
        close(uploads[i]);
    WAIT_UNTIL(check_with(*state, nullptr)->status == 200);
}

static void unread_answers_have_a_limit_even_from_the_cache(void **state) {
    enum { CUBIN_KIB = 8 << 10 };
    json_t *request = bulky_request(1, CUBIN_KIB);
    assert_false(is_cached(*state, request));
    /* A result holds its cubin twice, once in base64. */
    int readers[LIMIT_PENDING_BYTES / (2 * CUBIN_KIB << 10)];
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        readers[i] = raw_compile(*state, request);
    WAIT_UNTIL(check_with(*state, nullptr)->status == 503);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        close(readers[i]);
    WAIT_UNTIL(check_with(*state, nullptr)->status == 200);
}

static void need_many_descriptors() {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    if (files.rlim_max < 2 * LIMIT_CONNECTIONS || setrlimit(RLIMIT_NOFILE, &files) != 0)
        skip();
}

static void connections_past_the_limit_wait_their_turn(void **) {
    need_many_descriptors();
    const char *health = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";
    /* libcurl has the first connection. */
    struct daemon *daemon = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1")});
    int *open = ARENA_ARRAY(scratch(), int, LIMIT_CONNECTIONS);
    for (size_t i = 0; i < LIMIT_CONNECTIONS; i++)
        open[i] = raw_send(daemon, health);
    WAIT_UNTIL(raw_answered(open[LIMIT_CONNECTIONS - 2]));
    assert_int_equal(get(daemon, "/health")->status, 200);
    assert_false(raw_answered(open[LIMIT_CONNECTIONS - 1]));
    close(open[0]);
    WAIT_UNTIL(raw_answered(open[LIMIT_CONNECTIONS - 1]));
    for (size_t i = 1; i < LIMIT_CONNECTIONS; i++)
        close(open[i]);
    daemon_stop(daemon);
}

static long status_for(const struct daemon *daemon, const char *token) {
    return raw_finish(raw_send(daemon, format("GET /info HTTP/1.0\r\n"
                                              "Authorization: Bearer %s\r\n\r\n",
                                              token)))
        ->status;
}

static void neither_a_token_nor_a_stranger_takes_every_connection(void **state) {
    enum { SHARE = LIMIT_CONNECTIONS / 4 * 3 };
    need_many_descriptors();
    const char *folder = ((const struct daemon *)*state)->folder;
    write_file(folder, "tokens", "greedy\nmodest\n");
    struct daemon *daemon = daemon_start((struct daemon_options){
        .flags = FLAGS("--workers=1", format("--token-file=%s/tokens", folder))});
    int *open = ARENA_ARRAY(scratch(), int, LIMIT_CONNECTIONS);
    for (size_t i = 0; i < SHARE; i++) {
        if (i == SHARE - 1)
            assert_int_equal(status_for(daemon, "greedy"), 200);
        open[i] = raw_send(daemon, "GET /health HTTP/1.1\r\nHost: localhost\r\n"
                                   "Authorization: Bearer greedy\r\n\r\n");
    }
    for (size_t i = 0; i < SHARE; i++)
        WAIT_UNTIL(raw_answered(open[i]));
    assert_int_equal(status_for(daemon, "greedy"), 503);
    for (size_t i = SHARE; i < LIMIT_CONNECTIONS; i++)
        open[i] = raw_send(daemon, "GET /");
    assert_int_equal(status_for(daemon, "modest"), 200);
    assert_int_equal(status_for(daemon, "greedy"), 503);
    for (size_t i = 0; i < LIMIT_CONNECTIONS; i++)
        close(open[i]);
    WAIT_UNTIL(status_for(daemon, "greedy") == 200);
    daemon_stop(daemon);
}

static void a_client_that_has_only_stopped_sending_is_answered(void **state) {
    daemon_signal(*state, "ptxd-compiler", SIGSTOP);
    int client = raw_compile(*state, new_request());
    shutdown(client, SHUT_WR);
    WAIT_UNTIL(daemon_info(*state, "compiles") == 1);
    daemon_signal(*state, "ptxd-compiler", SIGCONT);
    assert_accepted(raw_finish(client));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(info_shows_the_toolchain_and_every_limit),
        cmocka_unit_test(serves_the_instruction_table),
        cmocka_unit_test(a_wrong_path_or_method_says_what_is_right),
        cmocka_unit_test(other_sites_are_refused),
        cmocka_unit_test(a_proxy_may_have_its_name_allowed),
        cmocka_unit_test(unclear_framing_is_refused),
        cmocka_unit_test(the_body_has_a_limit_however_it_is_sent),
        cmocka_unit_test(unfinished_uploads_have_a_limit),
        cmocka_unit_test(unread_answers_have_a_limit_even_from_the_cache),
        cmocka_unit_test(connections_past_the_limit_wait_their_turn),
        cmocka_unit_test(neither_a_token_nor_a_stranger_takes_every_connection),
        cmocka_unit_test(a_client_that_has_only_stopped_sending_is_answered),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
