/* What is served from the cache, and what never is. */
#include <signal.h>
#include <string.h>

#include "tests/support/client.h"

static void a_repeated_body_needs_no_worker(void **state) {
    json_t *request = cuda_request("__global__ void repeated() { int idle; }");
    json_t *first = assert_accepted(compile(*state, request));
    daemon_signal(*state, "ptxd-planner", SIGSTOP);
    json_t *again = assert_accepted(compile(*state, request));
    daemon_signal(*state, "ptxd-planner", SIGCONT);
    assert_false(flag_at(first, "cubins/0/cached"));
    assert_true(flag_at(again, "cubins/0/cached"));
    assert_true(json_real_value(at(first, "timings/compile_ms")) > 0);
    assert_true(json_real_value(at(again, "timings/compile_ms")) == 0);
    assert_string_equal(text_at(again, "diagnostics/0/code"), "compiler");
    json_object_set(first, "timings", at(again, "timings"));
    json_object_set(at(first, "cubins/0"), "cached", json_true());
    assert_true(json_equal(first, again));
    assert_null(at(assert_accepted(check(*state, request)), "cubins"));
}

static void a_long_body_is_known_by_all_of_its_bytes(void **state) {
    enum { PLACES = 3, STRETCH = 200000 };
    for (int place = 0; place < PLACES; place++) {
        char *source = format("//%s", repeat("x", PLACES * STRETCH));
        source[(place + 1) * STRETCH] = 'y';
        assert_false(is_cached(*state, cuda_request(source)));
        daemon_signal(*state, "ptxd-planner", SIGSTOP);
        json_t *again = assert_accepted(compile(*state, cuda_request(source)));
        daemon_signal(*state, "ptxd-planner", SIGCONT);
        assert_true(strcmp(text_at(again, "source"), source) == 0);
    }
}

static void the_key_is_the_content(void **state) {
    json_t *request = with(new_request(), "{'options': ['-DA=1'], 'headers': {'a.h': ''}}");
    assert_false(is_cached(*state, request));
    assert_true(is_cached(*state, with(request, "{'timeout_ms': 1, 'options': ['-D', 'A=1']}")));
    const char *const changes[] = {"{'options': ['-DA=2']}",   "{'headers': {'a.h': ' '}}",
                                   "{'headers': {'b.h': ''}}", "{'names': ['numbered']}",
                                   "{'emit': ['ptx']}",        "{'target': 'sm_90a'}"};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_false(is_cached(*state, with(request, changes[i])));
    json_t *both =
        assert_accepted(compile(*state, with(request, "{'target': ['sm_80', 'sm_90']}")));
    assert_false(flag_at(both, "cubins/0/cached"));
    assert_true(flag_at(both, "cubins/1/cached"));
}

static void cached_messages_are_placed_in_each_request(void **state) {
    const char *kernel = "{'name': 'k', 'params': [], 'body': [{'call': 'f', 'args': []}],"
                         " 'prelude': '\\n__device__ void f() { int idle; }'}";
    struct response *alone =
        compile(*state, json(format("{'target': 'sm_90', 'kernel': %s}", kernel)));
    assert_int_equal(number_at(assert_diagnostic(alone, "compiler", "/kernel/prelude"), "line"), 2);
    struct response *listed =
        compile(*state, json(format("{'target': 'sm_90', 'kernel': [%s]}", kernel)));
    assert_true(flag_at(listed->json, "cubins/0/cached"));
    assert_int_equal(number_at(assert_diagnostic(listed, "compiler", "/kernel/0/prelude"), "line"),
                     2);
}

static void cache_false_compiles_afresh(void **state) {
    json_t *request = new_request();
    assert_false(is_cached(*state, request));
    for (int round = 0; round < 2; round++)
        assert_false(is_cached(*state, with(request, "{'cache': false}")));
    assert_true(is_cached(*state, request));
}

static void source_that_reads_the_clock_is_not_cached(void **state) {
    json_t *request = cuda_request("__global__ void k(char *out) { *out = WHEN[7]; }");
    const char *const ways[] = {"{'options': ['-DWHEN=__TIME__']}",
                                "{'options': ['-DWHEN=__DATE__']}"};
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++)
        assert_false(is_cached(*state, with(request, ways[i / 2])));
}

static void the_least_recently_used_result_goes_first(void **) {
    /* A result takes 7/3 of its cubin, so three of these fit and four do not. */
    enum { KIB = 120 };
    struct daemon *daemon = daemon_start((struct daemon_options){
        .flags = FLAGS("--workers=1", "--cache-mb=1", "--disk-cache-mb=0")});
    for (int number = 1; number <= 3; number++)
        assert_false(is_cached(daemon, bulky_request(number, KIB)));
    assert_true(is_cached(daemon, bulky_request(1, KIB)));
    assert_false(is_cached(daemon, bulky_request(4, KIB)));
    for (int round = 0; round < 2; round++)
        assert_false(is_cached(daemon, bulky_request(5, 1024)));
    assert_true(is_cached(daemon, bulky_request(1, KIB)));
    assert_false(is_cached(daemon, bulky_request(2, KIB)));
    daemon_stop(daemon);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_body_needs_no_worker),
        cmocka_unit_test(a_long_body_is_known_by_all_of_its_bytes),
        cmocka_unit_test(the_key_is_the_content),
        cmocka_unit_test(cached_messages_are_placed_in_each_request),
        cmocka_unit_test(cache_false_compiles_afresh),
        cmocka_unit_test(source_that_reads_the_clock_is_not_cached),
        cmocka_unit_test(the_least_recently_used_result_goes_first),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
