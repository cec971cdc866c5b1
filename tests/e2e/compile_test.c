/* What /compile and /check answer. */
#include <openssl/evp.h>
#include <string.h>

#include "server/ipc/digest.h"
#include "tests/support/client.h"

static const char STORE[] = "extern \"C\" __global__ void store(int *out) { *out = 1; }";

static void gives_a_cubin_with_its_checksum(void **state) {
    json_t *answer = assert_accepted(compile(*state, cuda_request(STORE)));
    assert_string_equal(text_at(answer, "source"), STORE);
    assert_string_equal(text_at(answer, "cubins/0/target"), "sm_90");
    assert_null(at(answer, "diagnostics/0"));
    assert_null(at(answer, "cubins/0/ptx"));

    struct response *bare = send_http(
        *state, (struct http_request){.path = "/compile",
                                      .body = dump(cuda_request(STORE)),
                                      .headers = FLAGS("Accept: application/octet-stream")});
    assert_contains(bare->headers, "Content-Type: application/octet-stream");
    assert_memory_equal(bare->body, "\177ELF", 4);
    unsigned char *base64 = arena_alloc(scratch(), 2, bare->size);
    EVP_EncodeBlock(base64, (const unsigned char *)bare->body, (int)bare->size);
    assert_string_equal(text_at(answer, "cubins/0/data"), (char *)base64);
    struct digest digest;
    EVP_Digest(bare->body, bare->size, digest.bytes, nullptr, EVP_sha256(), nullptr);
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        assert_memory_equal(text_at(answer, "cubins/0/sha256") + 2 * i,
                            format("%02x", digest.bytes[i]), 2);
}

static void compiles_a_kernel_and_names_it_as_the_user_did(void **state) {
    json_t *answer = assert_accepted(compile(
        *state, json("{'target': 'sm_90', 'emit': ['ptx', 'script'], 'kernel': {'name': 'main', "
                     "'block': [32],"
                     " 'params': [{'name': 'out', 'dtype': 'int32', 'shape': [32]}], 'body': ["
                     "  {'alloc': 'big', 'dtype': 'int32', 'shape': [16384], 'space': 'shared'},"
                     "  {'set': 'out[threadIdx.x]', 'value': 'big[threadIdx.x]'}]}}")));
    json_t *function = at(answer, "cubins/0/functions/0");
    assert_string_equal(text_at(function, "name"), "main");
    assert_string_not_equal(text_at(function, "symbol"), "main");
    assert_true(number_at(function, "registers") > 0);
    assert_int_equal(number_at(function, "dynamic_shared_bytes"), 65536);
    assert_contains(text_at(answer, "cubins/0/ptx"), text_at(function, "symbol"));
    assert_contains(text_at(answer, "script"), "big");
}

static void keeps_the_order_of_targets_and_drops_repeats(void **state) {
    json_t *request = with(new_request(), "{'target': ['sm_120', 'sm_75', 'sm_120', 'sm_90a']}");
    json_t *answer = assert_accepted(compile(*state, request));
    assert_int_equal(json_array_size(at(answer, "cubins")), 3);
    assert_string_equal(text_at(answer, "cubins/0/target"), "sm_120");
    assert_string_equal(text_at(answer, "cubins/1/target"), "sm_75");
    assert_string_equal(text_at(answer, "cubins/2/target"), "sm_90a");
    assert_string_not_equal(text_at(answer, "cubins/0/data"), text_at(answer, "cubins/1/data"));
}

static void says_once_what_several_targets_say(void **state) {
    json_t *request = cuda_request("__global__ void k() { int idle; }\n"
                                   "#if __CUDA_ARCH__ < 900\n#error too old\n#endif\n");
    struct response *response =
        compile(*state, with(request, "{'target': ['sm_80', 'sm_90', 'sm_75']}"));
    assert_rejected(response, 422, "compiler", "/cuda");
    assert_int_equal(json_array_size(at(response->json, "diagnostics")), 2);
    assert_null(strstr(text_at(response->json, "diagnostics/0/message"), "(for sm_"));
    assert_contains(text_at(response->json, "diagnostics/1/message"),
                    "too old (for sm_80 and sm_75)");
    assert_int_equal(json_array_size(at(response->json, "cubins")), 1);
    assert_string_equal(text_at(response->json, "cubins/0/target"), "sm_90");
}

static void places_messages_in_headers_and_names(void **state) {
    json_t *request =
        with(cuda_request("#include \"a/b.h\"\n"), "{'headers': {'a/b.h': '\\n\\nint int;'}}");
    json_t *error = assert_rejected(compile(*state, request), 422, "compiler", "/headers/a~1b.h");
    assert_int_equal(number_at(error, "line"), 3);
    request = with(cuda_request(STORE), "{'names': ['store', 'absent']}");
    assert_rejected(compile(*state, request), 422, "compiler", "/names/1");
}

static void werror_fails_a_warning_and_withholds_the_cubin(void **state) {
    json_t *request = cuda_request("__global__ void k() { int idle; }");
    struct response *lenient = compile(*state, request);
    assert_string_equal(text_at(assert_accepted(lenient), "diagnostics/0/severity"), "warning");
    const char *const ways[] = {"{'werror': true}", "{'options': ['-Werror', 'all-warnings']}"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct response *strict = compile(*state, with(request, ways[i]));
        assert_string_equal(text_at(assert_rejected(strict, 422, "compiler", "/cuda"), "severity"),
                            "error");
        assert_null(at(strict->json, "cubins"));
    }
}

static void check_assembles_nothing(void **state) {
    json_t *answer =
        assert_accepted(check(*state, with(example("shift"), "{'run': {'args': [{}, {}]}}")));
    assert_contains(text_at(answer, "source"), "ld.global.b32");
    assert_null(at(answer, "cubins"));
    assert_null(at(assert_accepted(check(*state, cuda_request(STORE))), "cubins"));
    assert_rejected(check(*state, cuda_request("__global__ void k() { nope(); }")), 422, "compiler",
                    "/cuda");
}

static void a_run_is_refused_with_the_cubins(void **state) {
    struct response *gpu = compile(*state, with(example("shift"), "{'run': {'args': [{}, {}]}}"));
    assert_rejected(gpu, 501, "no-gpu", "/run");
    assert_non_null(at(gpu->json, "cubins/0/data"));
    assert_rejected(compile(*state, with(cuda_request("nonsense"), "{'run': {}}")), 422, "compiler",
                    "/cuda");
}

static void native_needs_a_gpu(void **state) {
    assert_rejected(compile(*state, with(example("shift"), "{'target': 'native'}")), 501, "no-gpu",
                    "/target");
}

static void any_text_comes_back_as_it_was(void **state) {
    const char *source = format("%s // \"\\ \t\001\177 \u00e9\u20ac\U0001f600\r\n", STORE);
    assert_string_equal(text_at(assert_accepted(compile(*state, cuda_request(source))), "source"),
                        source);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_a_cubin_with_its_checksum),
        cmocka_unit_test(compiles_a_kernel_and_names_it_as_the_user_did),
        cmocka_unit_test(keeps_the_order_of_targets_and_drops_repeats),
        cmocka_unit_test(says_once_what_several_targets_say),
        cmocka_unit_test(places_messages_in_headers_and_names),
        cmocka_unit_test(werror_fails_a_warning_and_withholds_the_cubin),
        cmocka_unit_test(check_assembles_nothing),
        cmocka_unit_test(a_run_is_refused_with_the_cubins),
        cmocka_unit_test(native_needs_a_gpu),
        cmocka_unit_test(any_text_comes_back_as_it_was),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
