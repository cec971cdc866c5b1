/* Every limit of /info is in docs/limits.md with its value, and has a test on both sides. */
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "tests/support/limit_cases.h"
#include "tests/support/run.h"

/* The limits that take more than one request to /check, each with the test that holds it. */
static const struct {
    const char *limit;
    const char *program;
    const char *test;
} ELSEWHERE[] = {
    {"diagnostics", "limits", "diagnostics_stop_at_the_limit"},
    {"region_steps", "limits", "regions_get_coarser_past_the_limit"},
    {"run_stdout_bytes", "limits", "printing_stops_at_the_limit"},
    {"default_timeout_ms", "limits", "a_compile_has_a_default_deadline"},
    {"worker_memory_bytes", "limits", "a_worker_out_of_memory_says_so_and_goes_on"},
    {"check_timeout_ms", "worker", "checking_has_a_deadline"},
    {"output_bytes", "worker", "output_has_a_limit"},
    {"queue", "queue", "a_full_queue_refuses_compiles_and_nothing_else"},
    {"pending_bytes", "http", "unfinished_uploads_have_a_limit"},
    {"connections", "http", "connections_past_the_limit_wait_their_turn"},
    {"cache_bytes", "cache", "the_least_recently_used_result_goes_first"},
    {"disk_cache_bytes", "disk_cache", "the_least_recently_used_entries_make_room"},
    {"pch_bytes", "pch", "files_stay_within_the_budget_and_go_with_their_daemon"},
};

/* Of a daemon with no flags. */
static json_t *default_limits() {
    static json_t *limits;
    if (!limits) {
        struct daemon *daemon = daemon_start((struct daemon_options){});
        limits = at(get(daemon, "/info")->json, "limits");
        daemon_stop(daemon);
    }
    return limits;
}

/* "16 MiB" or "4,096" */
static long documented_value(const char *cell) {
    char *unit;
    long value = strtol(text_replace(scratch(), cell, ",", ""), &unit, 10);
    return value << (text_after(unit, " GiB") ? 30 : text_after(unit, " MiB") ? 20 : 0);
}

static void the_docs_have_the_limits_of_info(void **) {
    json_t *documented = keep(json_object());
    string_vec lines = text_lines(scratch(), read_file("docs/limits.md"));
    VEC_EACH (line, &lines) {
        const char *name = text_after(*line, "| `");
        if (name)
            json_object_set_new(documented, format("%.*s", (int)strcspn(name, "`"), name),
                                json_integer(documented_value(text_past(name, "| "))));
    }
    const char *limit;
    json_t *value;
    json_object_foreach (default_limits(), limit, value)
        if (!json_equal(value, json_object_get(documented, limit)))
            fail_msg("docs/limits.md needs a row that gives `%s` as %s", limit, dump(value));
    assert_int_equal(json_object_size(documented), json_object_size(default_limits()));
}

static bool has_a_test(const char *limit) {
    for (size_t i = 0; i < LIMIT_CASE_COUNT; i++)
        if (strcmp(LIMIT_CASES[i].limit, limit) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(ELSEWHERE); i++) {
        if (strcmp(ELSEWHERE[i].limit, limit) != 0)
            continue;
        const char *source = read_file(format("tests/e2e/%s_test.c", ELSEWHERE[i].program));
        return source && strstr(source, format("(%s)", ELSEWHERE[i].test));
    }
    return false;
}

static void every_limit_has_a_test(void **) {
    const char *limit;
    json_t *value;
    json_object_foreach (default_limits(), limit, value)
        if (!has_a_test(limit))
            fail_msg("`%s` needs a case in limit_cases.c, or a test in ELSEWHERE", limit);
}

static void assert_names_limit(json_t *error, const char *limit) {
    assert_contains(text_at(error, "message"), format("(limit `%s`)", limit));
}

static void each_holds_on_both_sides(void **state) {
    for (const struct limit_case *test = LIMIT_CASES; test < LIMIT_CASES + LIMIT_CASE_COUNT;
         test++) {
        print_message("%s %s\n", test->limit, test->what ? test->what : "");
        struct response *within = limit_check(*state, test, 0);
        if (test->never_valid)
            assert_rejected(within, 400, "bad-request", nullptr);
        else
            assert_accepted(within);
        struct response *past = limit_check(*state, test, 1);
        json_t *error = assert_rejected(past, test->status, test->code, nullptr);
        assert_int_equal(json_array_size(at(past->json, "diagnostics")), 1);
        assert_non_null(text_after(text_at(error, "pointer"), test->pointer));
        assert_names_limit(error, test->limit);
    }
}

static json_t *script_request(const char *script) {
    return keep(json_pack("{ssssss}", "target", "sm_90", "route", "direct", "script", script));
}

static void diagnostics_stop_at_the_limit(void **state) {
    size_t most = (size_t)daemon_info(*state, "limits/diagnostics");
    for (size_t faults = most; faults <= most + 1; faults++) {
        const char *script = format("kernel k() {\n%s}", repeat("let x = nope\n", faults));
        json_t *answer = check(*state, script_request(script))->json;
        assert_int_equal(json_array_size(at(answer, "diagnostics")), most);
    }
}

/* Each access in a nest of eight loops and conditions takes many steps. */
static const char *box_after(const struct daemon *daemon, int hard_accesses) {
    enum { DEPTH = 8 };
    const char *nest = "";
    const char *sum = "0";
    for (int i = 1; i <= DEPTH; i++) {
        sum = format("%s + %d * i%d", sum, 2 * i + 1, i);
        nest = format("%sfor i%d in range(i%d, 50) { if %s != 77 {\n", nest, i, i - 1, sum);
    }
    for (int i = 0; i < hard_accesses; i++)
        nest = format("%sB[%d * i%d - i%d + 99] = 1\n", nest, i + 1, DEPTH, i % DEPTH + 1);
    json_t *request = script_request(
        format("kernel k(B: int32[9999], C: int32[100]) { let i0 = 0\nscope hard { %s %s }\n"
               "scope easy { for i in range(100) { if 2 * i < 14 { C[i] = 1 } } } }",
               nest, repeat("} }", DEPTH)));
    return text_at(assert_accepted(check(daemon, with(request, "{'emit': ['regions']}"))),
                   "regions/2/writes/0");
}

static void regions_get_coarser_past_the_limit(void **state) {
    assert_string_equal(box_after(*state, 1), "C[0:7]");
    assert_string_equal(box_after(*state, 200), "C[0:100]");
}

static void printing_stops_at_the_limit(void **state) {
    enum { LINE_BYTES = 1024 };
    long most = daemon_info(*state, "limits/run_stdout_bytes");
    json_t *request = script_request(
        format("kernel k(past: bool) block(1) { for i in range(%ld) { print \"%s\" }\n"
               "if past { print \"\" } }",
               most / LINE_BYTES, repeat("x", LINE_BYTES - 1)));
    for (int past = 0; past <= 1; past++) {
        json_t *answer =
            assert_accepted(compile(*state, simulated(request, format("'args': [%d]", past))));
        assert_int_equal(strlen(text_at(answer, "run/stdout")), most);
        assert_int_equal(flag_at(answer, "run/stdout_truncated"), past);
    }
}

static void a_compile_has_a_default_deadline(void **) {
    struct daemon *daemon = daemon_start(
        (struct daemon_options){.flags = FLAGS("--workers=1", "--pch-mb=0", "--timeout-ms=50")});
    assert_contains(text_at(assert_rejected(compile(daemon, cuda_request(endless_source())), 422,
                                            "timeout", "/timeout_ms"),
                            "message"),
                    "50 ms");
    assert_accepted(compile(daemon, with(new_request(), "{'timeout_ms': 600000}")));
    daemon_stop(daemon);
}

static void a_worker_out_of_memory_says_so_and_goes_on(void **) {
    struct daemon *daemon = daemon_start((struct daemon_options){
        .flags = FLAGS("--workers=1", "--pch-mb=0", "--worker-memory-mb=64")});
    const char *buffer = "kernel k(n: int32, A: int8[n]) block(1) { A[n - 1] = 1 }";
    const char *const bodies[] = {
        /* while it parses, between tokens and within one; while it unrolls; while it runs */
        format("[%s{}]", repeat("{},", 1000000)),
        format("[%s\"%s\"]", repeat("{},", 100000), repeat("0123456789abcdef", 1000000)),
        dump(script_request(
            "kernel k(A: int32[8]) { for i in range(190000) unroll { A[i % 8] = i } }")),
        dump(simulated(script_request(buffer), "'args': [100000000, {}]")),
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_names_limit(
            assert_rejected(post(daemon, "/compile", bodies[i]), 422, "too-complex", ""),
            "worker_memory_bytes");
        assert_accepted(
            compile(daemon, simulated(script_request(buffer), "'args': [10000000, {}]")));
    }
    daemon_stop(daemon);
}

static int start_daemon(void **state) {
    *state = limit_daemon_start();
    return 0;
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_docs_have_the_limits_of_info),
        cmocka_unit_test(every_limit_has_a_test),
        cmocka_unit_test(each_holds_on_both_sides),
        cmocka_unit_test(diagnostics_stop_at_the_limit),
        cmocka_unit_test(regions_get_coarser_past_the_limit),
        cmocka_unit_test(printing_stops_at_the_limit),
        cmocka_unit_test(a_compile_has_a_default_deadline),
        cmocka_unit_test(a_worker_out_of_memory_says_so_and_goes_on),
    };
    return cmocka_run_group_tests(tests, start_daemon, daemon_teardown);
}
