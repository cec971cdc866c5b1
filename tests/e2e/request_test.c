/* Bodies that are not JSON, fields that are wrong, and sources that were mangled on their way. */
#include <string.h>

#include "core/base/text.h"
#include "tests/support/client.h"

static void bad_json_names_its_cause(void **state) {
    static const struct {
        const char *body;
        const char *help;
    } cases[] = {
        {"", "can't read FILE"},
        {" \n", "can't read FILE"},
        {"k.json", "file's name"},
        {"```json\n{}\n```", "Markdown"},
        {"@examples/shift.json", "file's name"},
        {"\xff\xfe{", "UTF-16"},
        {"\x1f\x8b\x08", "gzip"},
        {"--------123\r\nContent-Disposition: form-data", "not -F"},
        {"'{target: sm_90}'", "shell"},
        {"__global__ void k() {}", "\"cuda\": \"...\""},
        {"// top\n.version 9.0", "\"ptx\": \"...\""},
        {"# top\nkernel k() {}", "\"script\": \"...\""},
        {"{", "UTF-16"},
        {"{\\rtf1}", "rich text"},
        {"%7B%7D", "URL-encoded"},
        {"{\\\"a\\\": 1}", "escaped once too often"},
        {"{}\r\n\x1a", "Ctrl-Z"},
        {"\ufeff\ufeff{}", "stray byte order mark"},
        {"{\u200b}", "U+200B"},
        {"{\"a\": 1\n \"b\": 2}", "comma or a colon is missing"},
        {"{\"a\": \"extern \"C\" x\"}", "quote inside it"},
        {"{\"a\": [0x40]}", "number is plain"},
        {"{\"a\": .5}", "number is plain"},
        {"{\"a\": -Infinity}", "no NaN"},
        {"{\"a\": \"\\udce9\"}", "surrogate"},
        {"{} // end", "comments"},
        {"{\"a\": 1,\n}", "trailing comma"},
        {"{\"a\": [1, ]}", "trailing comma"},
        {"{\"a\": 1 // why\n}", "comments"},
        {"/* top */ {}", "comments"},
        {"{'a': 1}", "double quotes"},
        {"{\u201ca\u201d: 1}", "straight double quotes"},
        {"{target: 1}", "need double quotes"},
        {"{\"a\": sm_90}", "need double quotes"},
        {"{\"a\":\u00a01}", "no-break space"},
        {"{\"a\": True}", "true, false and null"},
        {"{\"a\": NaN}", "no NaN"},
        {"{\"a\": \"x\ny\"}", "raw newline"},
        {"{\"a\": \"x\ty\"}", "raw newline or tab"},
        {"{\"a\": \"C:\\dir\"}", "backslash"},
        {"{\"a\": \"caf\xe9\"}", "UTF-8"},
        {"{\"a\": \"\\u0000\"}", "NUL"},
        {"{\"a\": 18446744073709551615}", "as a string"},
        {"{\"a\": [1", "ends early"},
        {"{} {}", "one request"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *error =
            assert_rejected(post(*state, "/compile", cases[i].body), 400, "bad-json", "");
        assert_contains(text_at(error, "help"), cases[i].help);
    }
}

static void a_nul_in_the_body_is_named(void **state) {
    const char *const bodies[] = {"{ \0}", "{ }\0", "{\0}\0"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        struct response *response = send_http(
            *state, (struct http_request){.path = "/check", .body = bodies[i], .size = 4});
        assert_contains(text_at(assert_rejected(response, 400, "bad-json", ""), "help"),
                        i < 2 ? "NUL byte" : "UTF-16");
    }
}

static void bad_json_has_a_place_and_an_excerpt(void **state) {
    const char *body = "\xef\xbb\xbf{\"target\": \"sm_90\",\n  \"\u00e9\": oops}";
    json_t *error = assert_rejected(post(*state, "/check", body), 400, "bad-json", "");
    assert_int_equal(number_at(error, "line"), 2);
    assert_int_equal(number_at(error, "column"), 8);
    assert_contains(text_at(error, "message"), format("byte %td", strstr(body, "oops") - body));
    assert_contains(text_at(error, "message"), "\"sm_90\", \"\u00e9\": oops}");
}

static void a_byte_order_mark_is_passed_over(void **state) {
    assert_accepted(post(*state, "/check", format("\xef\xbb\xbf%s\r\n", dump(example("shift")))));
}

static void a_repeated_field_is_refused(void **state) {
    struct response *response = post(*state, "/check", "{\"cuda\": \"\", \"cuda\": \"\"}");
    assert_contains(text_at(assert_rejected(response, 400, "bad-request", nullptr), "message"),
                    "cuda");
}

static void all_faults_come_in_one_answer(void **state) {
    struct response *response = compile(
        *state,
        json("{'target': ['SM90', 7, 'sm_70'], 'optons': [], 'werror': 'yes', 'emit': ['pxt'],"
             " 'options': ['-I/usr'], 'headers': {'a.h': 1}, 'names': ['a\\nb'], 'route': 'fast',"
             " 'cache': 0, 'run': {'device': 'cpu'},"
             " 'kernel': {'name': 'k', 'params': [], 'body': [{'let': 'x', 'value': 'nope'}]},"
             " 'cuda': ''}"));
    assert_contains(text_at(assert_rejected(response, 400, "unknown-target", "/target/0"), "help"),
                    "`sm_90`?");
    assert_contains(text_at(assert_diagnostic(response, "unknown-target", "/target/2"), "help"),
                    "sm_75");
    assert_contains(text_at(assert_diagnostic(response, "bad-request", "/optons"), "help"),
                    "`options`?");
    assert_contains(text_at(assert_diagnostic(response, "bad-request", "/emit/0"), "help"),
                    "`ptx`");
    const char *const places[] = {"/target/1", "/werror", "/headers/a.h", "/names/0",
                                  "/route",    "/cache",  "/run/device",  "/cuda"};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        assert_diagnostic(response, "bad-request", places[i]);
    assert_diagnostic(response, "option-not-allowed", "/options/0");
    assert_diagnostic(response, "unknown-name", "/kernel/body/0/value");
}

static void a_request_needs_an_input_and_a_target(void **state) {
    struct response *empty = post(*state, "/compile", "{}");
    assert_rejected(empty, 400, "bad-request", "");
    assert_int_equal(json_array_size(at(empty->json, "diagnostics")), 2);
    assert_rejected(post(*state, "/compile", "[]"), 400, "bad-request", "");
    assert_rejected(compile(*state, with(new_request(), "{'target': []}")), 400, "bad-request",
                    "/target");
    assert_rejected(compile(*state, with(new_request(), "{'emit': ['regions']}")), 400,
                    "bad-request", "/emit");
}

static void brackets_in_strings_do_not_nest(void **state) {
    const char *brackets = repeat("[", 2 * (size_t)daemon_info(*state, "limits/json_depth"));
    assert_rejected(post(*state, "/check", format("[\"\\\\\", \"\\\"%s\"]", brackets)), 400,
                    "bad-request", "");
}

static void a_deadline_is_positive(void **state) {
    assert_rejected(check(*state, with(example("shift"), "{'timeout_ms': 0}")), 400, "bad-request",
                    "/timeout_ms");
}

static void a_whole_number_may_have_a_point(void **state) {
    const char *kernel =
        "{'target': 'sm_90', 'kernel': {'name': 'k', 'block': [32#], 'grid': [2#], 'min_blocks': "
        "1#,"
        " 'params': [{'name': 'A', 'dtype': 'float32', 'shape': [64#], 'align': 32#}],"
        " 'body': [{'for': 'i', 'range': [0#, 64#], 'body': [{'let': 'x', 'value': 3.0}, {'set': "
        "'A[i]', 'value': 'x / 2'}]}]}}";
    json_t *plain = assert_accepted(check(*state, json(text_replace(scratch(), kernel, "#", ""))));
    json_t *pointed =
        assert_accepted(check(*state, json(text_replace(scratch(), kernel, "#", ".0"))));
    assert_string_equal(text_at(pointed, "source"), text_at(plain, "source"));
    assert_contains(text_at(plain, "source"), "1.5f");
    assert_rejected(check(*state, json(text_replace(scratch(), kernel, "#", ".5"))), 422,
                    "type-mismatch", "/kernel/params/0/shape/0");
}

static void a_mangled_source_names_its_cause(void **state) {
    static const struct {
        const char *field;
        const char *text;
        const char *help;
    } cases[] = {
        {"script", "kernel k() {}\r\n\x1a", "Ctrl-Z"},
        {"script", "\ufeff# caf\u00e9\r\nkernel k() {\r\n  print \"\u00e9\"; \u200breturn }",
         "U+200B"},
        {"script", "\u00ef\u00bb\u00bfkernel k() {}", "read as Latin-1"},
        {"script", "# top kernel k() {}", "all one line"},
        {"script", "kernel k() {\\n}", "escaped once too often"},
        {"cuda", "__global__ void k() {\n\u00a0 return;\n}", "no-break space"},
        {"cuda", "__global__ void k() {\n printf(\u201chi\u201d);\n}", "curly quote"},
        {"cuda", "```cuda\n__global__ void k() {}\n```\n", "Markdown"},
        {"cuda", "src/kernel.cu", "file's name"},
        {"cuda", "__global__ void k() {} // next: __global__ void j() {}", "all one line"},
        {"cuda", "__global__ void k() { // why return; }", "all one line"},
        {"ptx", "// top .version 9.0 .target sm_90", "all one line"},
        {"ptx", "kernel.ptx", "file's name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *request =
            keep(json_pack("{ssss}", "target", "sm_90", cases[i].field, cases[i].text));
        assert_contains(dump(at(compile(*state, request)->json, "diagnostics/0")), cases[i].help);
    }
    json_t *request =
        with(cuda_request("#include \"a/b.h\""), "{'headers': {'a/b.h': 'int x = \u22121;'}}");
    assert_contains(
        text_at(assert_rejected(check(*state, request), 422, "compiler", "/headers/a~1b.h"),
                "help"),
        "typographic dash");
}

static void a_source_on_one_line_may_have_a_comment(void **state) {
    const char *source = "__global__ void k() { printf(\"//\"); } __global__ void j() {} // two";
    assert_string_equal(dump(at(compile(*state, cuda_request(source))->json, "diagnostics")), "[]");
    source = "__global__ void k() { printf(\"a;\\n\"); nope(); } // one";
    assert_null(strstr(compile(*state, cuda_request(source))->body, "line break"));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_json_names_its_cause),
        cmocka_unit_test(a_nul_in_the_body_is_named),
        cmocka_unit_test(bad_json_has_a_place_and_an_excerpt),
        cmocka_unit_test(a_byte_order_mark_is_passed_over),
        cmocka_unit_test(a_repeated_field_is_refused),
        cmocka_unit_test(all_faults_come_in_one_answer),
        cmocka_unit_test(a_request_needs_an_input_and_a_target),
        cmocka_unit_test(brackets_in_strings_do_not_nest),
        cmocka_unit_test(a_deadline_is_positive),
        cmocka_unit_test(a_whole_number_may_have_a_point),
        cmocka_unit_test(a_mangled_source_names_its_cause),
        cmocka_unit_test(a_source_on_one_line_may_have_a_comment),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
