/* The direct route, `ptx` input and SASS, as a client sees them. */
#include <glob.h>
#include <signal.h>
#include <string.h>

#include "core/base/text.h"
#include "tests/support/client.h"

#define HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"
#define STORE_ONE(name)                             \
    ".visible .entry " name "(.param .u64 p) {\n"   \
    "  .reg .b64 a; ld.param.u64 a, [p]; // load\n" \
    "  st.global.u32 [a], 1;\n"                     \
    "}\n"

static json_t *ptx_request(const char *text) {
    return keep(json_pack("{ss ss}", "target", "sm_90", "ptx", text));
}

static json_t *direct_script(const char *script) {
    return keep(json_pack("{ss ss ss}", "target", "sm_90", "route", "direct", "script", script));
}

static json_t *direct_example(const char *name) {
    return with(example(name), "{'route': 'direct'}");
}

static json_t *assert_silent(const struct response *response) {
    json_t *answer = assert_accepted(response);
    assert_string_equal(dump(at(answer, "diagnostics")), "[]");
    return answer;
}

static void every_example_kernel_takes_both_routes(void **state) {
    glob_t files;
    assert_int_equal(glob("examples/*.json", 0, nullptr, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        json_t *request = keep(json_load_file(files.gl_pathv[i], 0, nullptr));
        json_object_del(request, "run");
        if (!at(request, "kernel") || at(request, "kernel/prelude"))
            continue;
        json_t *nvrtc = at(assert_silent(compile(*state, request)), "cubins/0/functions/0");
        json_t *direct = at(assert_silent(compile(*state, with(request, "{'route': 'direct'}"))),
                            "cubins/0/functions/0");
        assert_string_equal(text_at(direct, "symbol"), text_at(nvrtc, "symbol"));
        assert_int_equal(number_at(direct, "spill_bytes"), 0);
        assert_int_equal(number_at(direct, "shared_bytes"), number_at(nvrtc, "shared_bytes"));
        assert_int_equal(number_at(direct, "dynamic_shared_bytes"),
                         number_at(nvrtc, "dynamic_shared_bytes"));
    }
    globfree(&files);
}

static void each_target_gets_its_own_header_and_cache_entry(void **state) {
    json_t *request =
        with(direct_example("shift"), "{'emit': ['ptx'], 'target': ['sm_100f', 'sm_86']}");
    json_t *answer = assert_silent(compile(*state, request));
    assert_contains(text_at(answer, "source"), ".target sm_86\n");
    assert_contains(text_at(answer, "cubins/0/ptx"), ".target sm_100f\n");
    json_t *alone = assert_silent(compile(*state, with(request, "{'target': 'sm_100f'}")));
    assert_true(flag_at(alone, "cubins/0/cached"));
    assert_string_equal(text_at(alone, "cubins/0/sha256"), text_at(answer, "cubins/0/sha256"));
}

static void what_needs_cpp_is_refused_at_its_place(void **state) {
    struct response *response = check(
        *state, direct_script("kernel k(A: float32[2]) {\n  A[0] = 1 + exp(A[1])\n  call f(A)\n}"));
    json_t *first = assert_rejected(response, 422, "route-unsupported", "/script");
    assert_int_equal(number_at(first, "column"), 14);
    assert_int_equal(number_at(response->json, "diagnostics/1/line"), 3);
    static const char *const cases[][2] = {{"{'options': ['-lineinfo', '-G']}", "/options/1"},
                                           {"{'names': ['k']}", "/names"},
                                           {"{'headers': {'a.h': ''}}", "/headers"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_rejected(check(*state, with(direct_example("shift"), cases[i][0])), 422,
                        "route-unsupported", cases[i][1]);
    assert_rejected(check(*state, with(new_request(), "{'route': 'direct'}")), 422,
                    "route-unsupported", "/route");
    assert_rejected(check(*state, with(ptx_request(HEADER), "{'options': ['--use_fast_math']}")),
                    422, "route-unsupported", "/options/0");
}

static void options_reach_the_assembler(void **state) {
    json_t *open = with(direct_example("matmul"), "{'options': ['--maxrregcount=128']}");
    json_object_del(at(open, "kernel"), "block");
    json_t *function = at(assert_accepted(compile(*state, open)), "cubins/0/functions/0");
    assert_int_equal(number_at(function, "registers"), 128);
    assert_true(number_at(function, "spill_bytes") > 0);
}

static void the_assemblers_messages_point_into_the_request(void **state) {
    json_t *request = direct_script("\nkernel k(A: float64[2]) {\n  A[0] = A[1] * 3\n}");
    json_t *warning = assert_diagnostic(
        compile(*state, with(request, "{'options': ['-Xptxas=-warn-double-usage']}")), "compiler",
        "/script");
    assert_int_equal(number_at(warning, "line"), 3);
}

static void ptx_lists_its_kernels_in_order(void **state) {
    json_t *request = ptx_request(HEADER STORE_ONE("first") STORE_ONE("_Z6secondPi"));
    json_t *answer = assert_silent(compile(*state, with(request, "{'emit': ['ptx']}")));
    assert_string_equal(text_at(answer, "cubins/0/functions/0/name"), "first");
    assert_string_equal(text_at(answer, "cubins/0/functions/1/name"), "second");
    assert_true(number_at(answer, "cubins/0/functions/1/registers") > 0);
    assert_string_equal(text_at(answer, "cubins/0/ptx"), text_at(request, "ptx"));
    assert_null(at(assert_silent(check(*state, request)), "cubins"));
    assert_diagnostic(compile(*state, ptx_request(HEADER)), "no-kernels", "/ptx");
}

static void ptx_is_taken_as_people_save_it(void **state) {
    static const char *const changes[][2] = {
        {"\n", "\r\n"},        {"\n", "\r"},     {".version", "\ufeff.version"},
        {"load", "größe → a"}, {"  ", "\u00a0"}, {"// load\n", "\n#line 70 \"k.cu\"\n"}};
    const char *clean = HEADER STORE_ONE("k");
    const char *wanted =
        text_at(assert_silent(compile(*state, ptx_request(clean))), "cubins/0/sha256");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const char *text = text_replace(scratch(), clean, changes[i][0], changes[i][1]);
        assert_string_equal(
            text_at(assert_silent(compile(*state, ptx_request(text))), "cubins/0/sha256"), wanted);
        json_t *error = assert_rejected(
            check(*state, ptx_request(text_replace(scratch(), text, "st.global", "store"))), 422,
            "compiler", "/ptx");
        assert_int_equal(number_at(error, "line"), strchr(changes[i][1], '#') ? 7 : 6);
    }
}

static void faults_in_ptx_have_a_line(void **state) {
    json_t *newer = with(ptx_request(HEADER STORE_ONE("k")), "{'target': 'sm_75'}");
    json_t *error = assert_rejected(compile(*state, newer), 422, "needs-target", "/ptx");
    assert_int_equal(number_at(error, "line"), 2);
    const char *large = HEADER ".entry k() { .shared .b8 s[50000]; st.shared.u8 [s], 1; }";
    error = assert_rejected(compile(*state, ptx_request(large)), 422, "compiler", "/ptx");
    assert_int_equal(number_at(error, "line"), 4);
    assert_rejected(compile(*state, ptx_request("")), 422, "compiler", "/ptx");
}

static bool has_sass(const struct daemon *daemon) {
    return flag_at(get(daemon, "/info")->json, "sass");
}

static void an_assembler_short_of_memory_says_so(void **state) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* whose allocator ends the process where libc's returns nullptr */
#endif
    json_t *requests[] = {
        ptx_request(HEADER ".entry k() { .reg .b32 r<2000000000>; }"),
        cuda_request("__global__ void k() { asm(\".reg .b32 q<2000000000>;\"); }")};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        json_t *error =
            assert_rejected(compile(*state, requests[i]), 422, "compiler", i ? "/cuda" : "/ptx");
        assert_contains(text_at(error, "message"), "worker_memory_bytes");
    }
}

static void every_input_has_sass(void **state) {
    json_t *requests[] = {example("shift"), direct_example("shift"), new_request(),
                          ptx_request(HEADER STORE_ONE("k"))};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct response *response = compile(*state, with(requests[i], "{'emit': ['sass']}"));
        if (has_sass(*state))
            assert_contains(text_at(assert_silent(response), "cubins/0/sass"), " STG.E ");
        else
            assert_rejected(response, 422, "route-unsupported", "/emit");
    }
}

static void the_disassembler_is_confined_and_ends_at_the_deadline(void **state) {
    if (!has_sass(*state))
        skip();
    struct daemon *daemon = daemon_start((struct daemon_options){FLAGS("--workers=1"), nullptr});
    WAIT_UNTIL(daemon_processes(daemon, "ptxd-sass").count);
    pid_t standby = daemon_processes(daemon, "ptxd-sass").items[0];
    WAIT_UNTIL(strcmp(process_status(standby, "Seccomp"), "2") == 0);
    kill(standby, SIGSTOP);
    json_t *request = with(direct_example("shift"), "{'emit': ['sass']}");
    assert_rejected(compile(daemon, with(request, "{'timeout_ms': 300}")), 422, "timeout",
                    "/timeout_ms");
    WAIT_UNTIL(!process_status(standby, "Name"));
    assert_silent(compile(daemon, request));

    pid_t compiler = daemon_processes(daemon, "ptxd-compiler").items[0];
    assert_silent(compile(daemon, with(request, "{'target': 'sm_80'}")));
    assert_true(process_lives(compiler));
    daemon_stop(daemon);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_kernel_takes_both_routes),
        cmocka_unit_test(each_target_gets_its_own_header_and_cache_entry),
        cmocka_unit_test(what_needs_cpp_is_refused_at_its_place),
        cmocka_unit_test(options_reach_the_assembler),
        cmocka_unit_test(the_assemblers_messages_point_into_the_request),
        cmocka_unit_test(ptx_lists_its_kernels_in_order),
        cmocka_unit_test(ptx_is_taken_as_people_save_it),
        cmocka_unit_test(faults_in_ptx_have_a_line),
        cmocka_unit_test(an_assembler_short_of_memory_says_so),
        cmocka_unit_test(every_input_has_sass),
        cmocka_unit_test(the_disassembler_is_confined_and_ends_at_the_deadline),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
