/* How ptxc bears a service that is busy, broken or not ptxd. The test plays that service. Each case
 * runs with a bare URL and with one that has a path. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/support/workspace.h"

#define TOKEN "the-secret-token"
#define ANSWER(status, rest) "HTTP/1.1 " status "\r\nConnection: close\r\n" rest
#define CHECKED ANSWER("200 OK", "\r\n{\"ok\": true, \"diagnostics\": []}")
#define BUSY ANSWER("503 Busy", "Retry-After: 0\r\n\r\n")

static const char *const PATHS[] = {"", "/behind/a/proxy"};

static bool has_caller(int listener, int wait_ms) {
    return poll(&(struct pollfd){listener, .events = POLLIN}, 1, wait_ms) == 1;
}

/* Returns the request, which ends with the brace of its body. */
static const char *answer_on(int fd, const char *answer) {
    enum { ROOM = 4096 };
    char *request = arena_alloc(scratch(), ROOM + 1, 1);
    for (size_t length = 0; !length || request[length - 1] != '}'; length = strlen(request))
        assert_true(read(fd, request + length, ROOM - length) > 0);
    assert_int_equal(write(fd, answer, strlen(answer)), strlen(answer));
    return request;
}

static int accept_caller(int listener) {
    assert_true(has_caller(listener, HANG_SECONDS * 1000));
    return accept(listener, nullptr, nullptr);
}

/* ptxc must ask once for each of `answers`, send its token only there, and exit with `status`. */
static void converse(const char *flags, const char *const *answers, int status, const char *said) {
    put("k.cu", "#include CONFIG\n");
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        int port;
        int other_port;
        int listener = listen_on_free_port(&port);
        int other = listen_on_free_port(&other_port);
        const char *elsewhere = url_of(other_port);
        struct process *ptxc = process_start((struct process){
            FLAGS("sh", "-c", format("ptxc %s k.cu", flags)), workspace(),
            .environment = FLAGS(format("PTXD_URL=%s%s", url_of(port), PATHS[i]),
                                 "PTXD_TOKEN=" TOKEN "\r\n", format("http_proxy=%s", elsewhere),
                                 format("all_proxy=%s", elsewhere), "no_proxy=", "NO_PROXY=")});
        for (const char *const *answer = answers; *answer; answer++) {
            const char *text = strstr(*answer, "Location: ")
                                   ? format("%s%s\r\n\r\n", *answer, elsewhere)
                                   : *answer;
            int fd = accept_caller(listener);
            assert_contains(answer_on(fd, text), "\r\nAuthorization: Bearer " TOKEN "\r\n");
            close(fd);
        }
        assert_exit(process_wait(ptxc), status);
        assert_contains(ptxc->err, said);
        assert_null(strstr(format("%s%s", ptxc->out, ptxc->err), TOKEN));
        assert_false(has_caller(listener, 0) || has_caller(other, 0));
        close(listener);
        close(other);
    }
    assert_null(contents("k.cubin"));
}

static void a_busy_or_broken_answer_is_tried_again(void **) {
    converse("check",
             FLAGS(BUSY, "", ANSWER("200 OK", "Content-Length: 99\r\n\r\n{\"ok\""), CHECKED), 0,
             "");
}

static void patience_has_an_end(void **) {
    converse("--retry-for 5", FLAGS(ANSWER("503 Busy", "Retry-After: 60\r\n\r\n")), 3, "503");
    converse("", FLAGS("", "", "", ""), 3, "no answer from ptxd at http://127.0.0.1:");
}

static void files_share_a_connection_to_a_daemon_that_was_slow_to_start(void **) {
    enum { PAST_THREE_RETRIES_US = 800000 };
    int port;
    int listener = bind_free_port(&port);
    put("k.cu", "");
    struct process *ptxc = process_start((struct process){
        FLAGS("ptxc", "check", "-j1", "--retry-for=60", "--url", url_of(port), "k.cu", "k.cu"),
        .folder = workspace()});
    usleep(PAST_THREE_RETRIES_US);
    assert_int_equal(listen(listener, 1), 0);
    int fd = accept_caller(listener);
    for (int i = 0; i < 2; i++)
        answer_on(fd, "HTTP/1.1 200 OK\r\nContent-Length: 18\r\n\r\n{\"diagnostics\":[]}");
    assert_exit(process_wait(ptxc), 0);
    close(fd);
    close(listener);
}

static void a_redirect_is_not_followed(void **) {
    converse("", FLAGS(ANSWER("307 Moved", "Location: ")), 3, "no redirect");
}

static void an_answer_without_a_cubin_is_the_services_fault(void **) {
    converse("", FLAGS(ANSWER("200 OK", "\r\n<html>")), 3, "check the URL");
    converse("", FLAGS(CHECKED), 3, "has no cubin");
    converse("",
             FLAGS(ANSWER("401 No", "\r\n{\"diagnostics\": [{\"severity\": \"error\", "
                                    "\"code\": \"unauthorized\", \"message\": \"no\"}]}")),
             3, "set PTXD_TOKEN");
}

static void the_service_cannot_ask_for_a_file_outside_the_folders(void **) {
    put("private/key", "");
    json_t *missing = json("{'diagnostics': [{'pointer': '/cuda'}]}");
    json_object_set_new(at(missing, "diagnostics/0"), "message",
                        json_sprintf("cannot open source file \"%s/private/key\"", workspace()));
    converse("", FLAGS(format(ANSWER("422 No", "\r\n%s"), dump(missing))), 1, "private/key");
}

static void https_needs_a_certificate_that_is_trusted(void **) {
    expect(0, "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key "
              "-out cert -subj /CN=ptxd -addext subjectAltName=IP:127.0.0.1");
    struct daemon *daemon = daemon_launch((struct daemon_options){
        .flags = FLAGS("--workers=1", format("--tls-cert=%s/cert", workspace()),
                       format("--tls-key=%s/key", workspace()))});
    const char *url = format("$(grep -o 'https://127.0.0.1:[0-9]*' %s/log)", daemon->folder);
    WAIT_UNTIL(shell(nullptr, format("test -n \"%s\"", url))->status == 0);
    put("k.cu", STORES("443"));
    assert_contains(expect(3, format("no_proxy=127.0.0.1 ptxc k.cu --url %s", url))->err,
                    "certificate");
    expect(0, format("no_proxy=127.0.0.1 PTXD_CACERT=cert ptxc k.cu --url %s", url));
    daemon_stop(daemon);
}

static void a_silent_or_absent_service_exits_with_3(void **) {
    int port;
    int listener = listen_on_free_port(&port);
    for (size_t i = 0; i < COUNT_OF(PATHS); i++)
        expect(3, format("ptxc info --wait 1 --url %s%s", url_of(port), PATHS[i]));
    shutdown(listener, SHUT_RDWR);
    assert_contains(expect(3, format("ptxc info --url 127.0.0.1:%d", port))->err,
                    "help: start ptxd");
    close(listener);
}

static void a_secret_in_the_wrong_place_is_refused_and_not_shown(void **) {
    put("tokens", TOKEN "\n" TOKEN "2\n");
    static const char *const lines[] = {
        "ptxc info --url http://user:" TOKEN "@${PTXD_URL#http://}",
        "ptxc info --token=" TOKEN,
        "ptxc info --token-file tokens",
        "PTXD_TOKEN='" TOKEN "\r\nX-Injected: 1' ptxc info",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_null(strstr(expect(2, lines[i])->err, TOKEN));
}

int main() {
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(a_busy_or_broken_answer_is_tried_again),
        WORKSPACE_TEST(patience_has_an_end),
        WORKSPACE_TEST(files_share_a_connection_to_a_daemon_that_was_slow_to_start),
        WORKSPACE_TEST(a_redirect_is_not_followed),
        WORKSPACE_TEST(an_answer_without_a_cubin_is_the_services_fault),
        WORKSPACE_TEST(the_service_cannot_ask_for_a_file_outside_the_folders),
        WORKSPACE_TEST(https_needs_a_certificate_that_is_trusted),
        WORKSPACE_TEST(a_silent_or_absent_service_exits_with_3),
        WORKSPACE_TEST(a_secret_in_the_wrong_place_is_refused_and_not_shown),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
