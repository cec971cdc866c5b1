/* Address findings as users meet them: at their own line, for every kind of input. */
#include <string.h>

#include "tests/support/client.h"

struct source {
    const char *code; /* nullptr for right code */
    const char *part; /* of the message */
    const char *target;
    const char *body; /* the fault is on the line marked HERE */
};

#define HERE " // here\n"
#define OPENING                                                                      \
    "#define WINDOW(p) unsigned(__cvta_generic_to_shared(p))\n"                      \
    "__device__ __noinline__ void put(float *to, int i) { to[i] = 1; } // callee\n"  \
    "__global__ void k(float *in, float *out, int n) { const int t = threadIdx.x;\n" \
    "__shared__ __align__(128) float s[256]; s[t] = in[t]; __syncthreads();\n"

static const struct source sources[] = {
    {"misaligned", "thread 1 reads s+20", "sm_80", "*(float4 *)out = *(float4 *)&s[t * 5];" HERE},
    {"misaligned", "cannot both be aligned", "sm_100",
     "((float4 *)out)[t] = *(float4 *)(in + t * 6);" HERE},
    {"misaligned", "8-byte", "sm_90",
     "asm volatile(\"mbarrier.init.shared.b64 [%0], 1;\" ::\"r\"(WINDOW(s + 33)));" HERE},
    {"out-of-bounds", "s+1024", "sm_90", "for (int i = t; i <= 256; i += 32)\n s[i] = in[i];" HERE},
    {"out-of-bounds", "before its start", "sm_100", "out[t] = s[t - 1];" HERE},
    {"out-of-bounds", "local arrays", "sm_90",
     "float l[8]; for (int i = 0; i < 8; i++) l[i] = in[i];\n out[t] = l[t % 9];" HERE},
    {"address-space", "generic pointer", "sm_90",
     "asm volatile(\"cp.async.ca.shared.global [%0], [%1], 4;\" ::\"r\"((unsigned)(size_t)s), "
     "\"l\"(in));" HERE},
    {"address-space", "32-bit register", "sm_80",
     "asm volatile(\"st.b32 [%0], 1;\" ::\"r\"(WINDOW(s)));" HERE},
    {"address-space", "32-bit register", "sm_90",
     "asm volatile(\"st.b32 [%0], 1;\" ::\"r\"(WINDOW(s)));" HERE},
    {"bad-size", "not 8", "sm_80",
     "asm volatile(\"cp.async.cg.shared.global [%0], [%1], 8;\" ::\"r\"(WINDOW(s)), "
     "\"l\"(in));" HERE},
    {"bad-size", "not 48", "sm_100a",
     "asm volatile(\"tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;\" ::\"r\"(n), "
     "\"r\"(48));" HERE},
    {"offset-range", "4294967296", "sm_90",
     "asm volatile(\"st.global.b32 [%0+4294967296], 1;\" ::\"l\"(out));" HERE},
    {"needs-target", "sm_90a", "sm_100a", "asm volatile(\"wgmma.fence.sync.aligned;\");" HERE},
    {nullptr, nullptr, "sm_90", "if (t > 0) out[t] = s[t - 1]; if (t < n) out[n] = s[t * 100];\n"},
    {nullptr, nullptr, "sm_100",
     "for (int d = 128; d; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); } put(s, t);\n"},
};

static json_t *request_for(const char *body) {
    return cuda_request(format("%s%s__syncthreads(); out[99] = s[n]; }", OPENING, body));
}

static long line_of(const char *text, const char *mark) {
    long line = 1;
    for (const char *end = strstr(text, mark); text < end; text++)
        line += *text == '\n';
    return line;
}

static json_t *assert_only(const struct response *response, const char *code, const char *pointer) {
    json_t *found = assert_diagnostic(response, code, pointer);
    if (at(response->json, "diagnostics/1"))
        fail_msg("more than one diagnostic: %s", dump(at(response->json, "diagnostics")));
    assert_non_null(at(found, "help"));
    return found;
}

static void cuda_faults_are_said_once_at_their_line(void **state) {
    for (const struct source *each = sources; each < sources + COUNT_OF(sources); each++) {
        json_t *request = with(request_for(each->body), format("{'target': '%s'}", each->target));
        struct response *compiled = compile(*state, request), *checked = check(*state, request);
        assert_string_equal(dump(at(compiled->json, "diagnostics")),
                            dump(at(checked->json, "diagnostics")));
        assert_int_equal(compiled->status, checked->status);
        if (!each->code) {
            assert_string_equal(dump(at(assert_accepted(compiled), "diagnostics")), "[]");
            continue;
        }
        json_t *found = assert_only(compiled, each->code, "/cuda");
        assert_contains(text_at(found, "message"), each->part);
        assert_int_equal(number_at(found, "line"), line_of(text_at(request, "cuda"), HERE));
    }
}

static void a_called_function_is_checked_with_its_arguments(void **state) {
    json_t *request = request_for("put(s, t + 225); put(s, 0);");
    json_t *found = assert_only(compile(*state, request), "out-of-bounds", "/cuda");
    assert_contains(text_at(found, "message"), "thread 31 writes 4 bytes at s+1024");
    assert_int_equal(number_at(found, "line"), line_of(text_at(request, "cuda"), "// callee"));
    assert_contains(text_at(found, "message"), "in the call at line 5");

    request = with(request_for("out[t] = __ldg(s + t);"), "{'options': ['-G']}");
    assert_int_equal(
        number_at(assert_only(compile(*state, request), "address-space", "/cuda"), "line"), 5);
}

static void a_header_s_fault_names_the_call(void **state) {
    json_t *request = cuda_request("#include \"a.h\"\n__global__ void k() {\n"
                                   "__shared__ double s[8]; clear(s);\nclear((char *)s + 4); }");
    json_object_set_new(request, "headers",
                        json_pack("{ss}", "a.h",
                                  "void clear(void *p) {\n"
                                  "asm volatile(\"st.b64 [%0], 0;\" ::\"l\"(p)); }"));
    json_t *found = assert_only(compile(*state, request), "misaligned", "/headers/a.h");
    assert_int_equal(number_at(found, "line"), 2);
    assert_contains(text_at(found, "message"), "in the call at line 4");
}

/* The two requests differ only in what is known of the launch, which NVRTC never sees. */
static void findings_follow_the_launch_and_leave_the_cubin_alone(void **state) {
    json_t *clean = request_for("out[t] = s[t * 2];");
    json_t *wide = with(clean, "{'run': {'grid': [1], 'block': [256], 'args': [null, null, 0]}}");
    json_t *answer = assert_accepted(compile(*state, clean));
    assert_null(at(answer, "diagnostics/0"));
    for (int round = 0; round < 2; round++) {
        json_array_set_new(at(wide, "run/grid"), 0, json_integer(1 + round));
        struct response *response = compile(*state, wide);
        assert_contains(text_at(assert_diagnostic(response, "out-of-bounds", "/cuda"), "message"),
                        "thread 128 ");
        assert_int_equal(flag_at(response->json, "cubins/0/cached"), round);
        assert_string_equal(text_at(response->json, "cubins/0/sha256"),
                            text_at(answer, "cubins/0/sha256"));
    }
    assert_rejected(compile(*state, with(wide, "{'werror': true}")), 422, "out-of-bounds", "/cuda");
}

/* Holds the checker's idea of the layout to the assembler's own. */
static void shared_variables_lie_where_the_checker_says(void **state) {
    json_t *request = cuda_request(
        "__global__ void k(int *out) { __shared__ char a[5]; __shared__ int b[3], c[8];\n"
        "asm volatile(\"st.shared.b8 [%0], 1;\" ::\"l\"(__cvta_generic_to_shared(a)));\n"
        "asm volatile(\"st.shared.b8 [%0], 2;\" ::\"l\"(__cvta_generic_to_shared(b)));\n"
        "asm volatile(\"st.shared.b64 [%0], 0;\" ::\"l\"(__cvta_generic_to_shared(c))); }");
    struct response *response =
        compile(*state, with(request, "{'target': 'sm_80', 'emit': ['sass']}"));
    assert_contains(text_at(assert_only(response, "misaligned", "/cuda"), "message"),
                    "c starts at byte 20 ");
    assert_contains(text_at(response->json, "cubins/0/sass"), "STS.64 [0x14]");
}

static json_t *kernel_with(const char *statements) {
    return json(format("{'target': 'sm_90', 'kernel': {'name': 'k', 'block': [64], 'grid': [4],"
                       " 'params': [{'name': 'x', 'dtype': 'float32', 'shape': [250]}],"
                       " 'body': [%s]}}",
                       statements));
}

static void kernels_get_the_same_on_every_route(void **state) {
    json_t *request = kernel_with("{'for': 'i', 'range': [8], 'unroll': true, 'body': ["
                                  " {'set': 'x[blockIdx.x * 64 + threadIdx.x]', 'value': 'i'}]}");
    struct response *responses[] = {check(*state, request), compile(*state, request),
                                    compile(*state, with(request, "{'route': 'direct'}"))};
    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        assert_accepted(responses[i]);
        json_t *found = assert_only(responses[i], "out-of-bounds", nullptr);
        assert_contains(text_at(found, "pointer"), "/kernel/body/0/body/0");
        assert_string_equal(text_at(found, "message"), "thread 58 of block 3 writes 4 bytes at "
                                                       "x+1000, past the end of its 1000 bytes");
    }
    assert_rejected(check(*state, with(request, "{'werror': true}")), 422, "out-of-bounds",
                    nullptr);

    json_t *emitted = check(*state, with(request, "{'emit': ['script']}"))->json;
    json_t *script = keep(json_pack("{ss sO}", "target", "sm_90", "script", at(emitted, "script")));
    assert_int_equal(
        number_at(assert_only(check(*state, script), "out-of-bounds", "/script"), "line"),
        line_of(text_at(script, "script"), "x[blockIdx.x"));
}

static void what_only_cpp_computes_is_unknown(void **state) {
    json_t *request = kernel_with("{'set': 'x[int32(exp(x[0])) + 999]', 'value': 0},"
                                  "{'set': 'x[0]', 'value': 'exp(x[threadIdx.x * 4])'}");
    assert_only(check(*state, request), "out-of-bounds", "/kernel/body/1/value");

    request = kernel_with("{'var': 'i', 'dtype': 'int32', 'value': 999},"
                          "{'call': 'reset', 'args': ['i', 'x', 'threadIdx.x']},"
                          "{'set': 'x[i]', 'value': 'x[threadIdx.x * 4]'}");
    json_object_set_new(at(request, "kernel"), "prelude",
                        json_string("void reset(int &i, float *, int) { i = 0; }"));
    assert_only(compile(*state, request), "out-of-bounds", "/kernel/body/2/value");
}

static void a_kernel_s_size_is_reported_once(void **state) {
    static const char *const sizes[] = {"40", "size"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        json_t *request =
            kernel_with(format("{'var': 'size', 'dtype': 'uint32', 'value': 40},"
                               "{'ptx': 'cp.async.bulk.prefetch.L2.global', 'args': ['x', '%s']}",
                               sizes[i]));
        struct response *response = check(*state, request);
        assert_diagnostic(response, "bad-size", "/kernel/body/1/args/1");
        assert_null(at(response->json, "diagnostics/1"));
    }
}

static json_t *ptx_with(const char *instruction) {
    return keep(json_pack("{ss ss}", "target", "sm_90", "ptx",
                          format(".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n"
                                 ".reg .b64 v; .shared .align 8 .b8 s[8];\n  %s\n}",
                                 instruction)));
}

static void ptx_text_is_checked(void **state) {
    struct response *response = compile(*state, ptx_with("ld.shared.b64 v, [s+8];"));
    assert_accepted(response);
    json_t *found = assert_only(response, "out-of-bounds", "/ptx");
    assert_int_equal(number_at(found, "line"), 6);
    assert_int_equal(number_at(found, "column"), 3);

    response = check(*state, ptx_with("fence.proxy.async;"));
    assert_int_equal(response->status, 422);
    assert_contains(text_at(assert_only(response, "needs-target", "/ptx"), "help"), "`.target`");

    response = compile(*state, ptx_with("ld.global.b64 v, [s];"));
    assert_string_equal(text_at(assert_only(response, "address-space", "/ptx"), "severity"),
                        "error");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_faults_are_said_once_at_their_line),
        cmocka_unit_test(a_called_function_is_checked_with_its_arguments),
        cmocka_unit_test(a_header_s_fault_names_the_call),
        cmocka_unit_test(findings_follow_the_launch_and_leave_the_cubin_alone),
        cmocka_unit_test(shared_variables_lie_where_the_checker_says),
        cmocka_unit_test(kernels_get_the_same_on_every_route),
        cmocka_unit_test(what_only_cpp_computes_is_unknown),
        cmocka_unit_test(a_kernel_s_size_is_reported_once),
        cmocka_unit_test(ptx_text_is_checked),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
