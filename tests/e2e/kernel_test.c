/* What only the real compiler can say of the source that kernels become. */
#include <string.h>

#include "core/base/buf.h"
#include "tests/support/client.h"
#include "tests/support/generate.h"
#include "tests/support/unit.h"

static struct arena *arena;

static struct response *compile_script(void **state, const char *script, const char *fields) {
    json_t *request = json("{'target': 'sm_90a', 'werror': true, 'emit': ['ptx']}");
    json_object_set_new(request, "script", json_string(script));
    return compile(*state, with(request, fields));
}

static const char *ptx_of(void **state, const char *script, const char *fields) {
    return text_at(assert_accepted(compile_script(state, script, fields)), "cubins/0/ptx");
}

static const char *const awkward_names[] = {
    "class",        "new",         "int",
    "asm",          "this",        "true",
    "and",          "defined",     "main",
    "printf",       "assert",      "NULL",
    "min",          "sin",         "expf",
    "half",         "bitcast",     "shared_address",
    "threadIdx",    "laneid",      "thread_x",
    "warpSize",     "__half",      "__CUDA_ARCH__",
    "_Bool",        "cudaSuccess", "CUDART_VERSION",
    "NV_IS_DEVICE", "INFINITY",    "size_t",
    "dim3",         "std",         "WARP_SZ",
    "ptx_bar_sync", "linux",       "t",
    "i0",           "class_",      "malloc",
    "float4",       "norm",        "y0",
    "_x",           "a__b",
};

static void any_identifier_names_a_kernel_and_a_variable(void **state) {
    struct buf script = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(awkward_names); i++) {
        const char *name = awkward_names[i];
        buf_printf(
            &script,
            "kernel %s(%s: float16[2, 2]) { print %s; if 1 { var %s: uint32; ptx bar.sync %s\n"
            "  shared tile: float32[1]; tile[0] = sin(bitcast(float32, min(%s, "
            "shared_address(tile)))) } }\n",
            name, name, name, name, name, name);
    }
    json_t *functions =
        at(assert_accepted(compile_script(state, buf_text(&script), "{}")), "cubins/0/functions");
    assert_int_equal(json_array_size(functions), COUNT_OF(awkward_names));
    size_t index;
    json_t *function;
    json_array_foreach (functions, index, function) {
        const char *name = text_at(function, "name");
        if (!strcmp(name, "float4") || !strcmp(name, "_x") || !strcmp(name, "a__b") ||
            !strcmp(name, "class_"))
            assert_string_equal(text_at(function, "symbol"), name);
    }
}

static void macros_reach_the_prelude_and_nothing_else(void **state) {
    const char *script =
        "kernel k(N: int32, guard: int32, LOCAL: int32, HEADER: float16[1], out: int32[1]) {\n"
        "prelude \"\"\"\n#include \"h.h\"\n#define LOCAL 20\n"
        "__device__ void f(int *p, half *, int n) { *p = n + N + LOCAL + HEADER; }\n\"\"\"\n"
        "@guard ptx bar.sync 0\nlet f = N + LOCAL\ncall f(out, HEADER, f) }";
    assert_contains(
        ptx_of(state, script,
               "{'options': ['-DN=1', '-Dguard=2'], 'headers': {'h.h': '#define HEADER 300'}}"),
        ", 321;");
}

static void macros_leave_a_kernel_without_a_prelude_alone(void **state) {
    const char *script = "kernel k(out: int32[1]) { var y: int32 = 21\n"
                         "if y { var other: int32 = 100; out[0] = y + other } }";
    assert_contains(ptx_of(state, script, "{'options': ['-Dother=y']}"), ", 121;");
}

static void compiler_messages_land_in_the_request(void **state) {
    json_t *error =
        assert_rejected(compile(*state, json("{'target': 'sm_90', 'kernel': {'name': 'k', "
                                             "'prelude': '\\n\\n  oops;', 'body': []}}")),
                        422, "compiler", "/kernel/prelude");
    assert_int_equal(number_at(error, "line"), 3);
    assert_rejected(compile(*state, json("{'target': 'sm_90', 'kernel': {'name': 'k', 'body': "
                                         "[{'let': 'a', 'value': 1}, {'call': 'f'}]}}")),
                    422, "compiler", "/kernel/body/1");
    error = assert_rejected(
        compile_script(state, "kernel k() {\n prelude \"\"\"\n\n oops;\n\"\"\"\n}", "{}"), 422,
        "compiler", "/script");
    assert_int_equal(number_at(error, "line"), 4);
}

static void launch_bounds_reach_the_ptx(void **state) {
    const char *ptx = ptx_of(state, "kernel k() block(64, 2) cluster(2) min_blocks(3) {}", "{}");
    assert_contains(ptx, ".maxntid 128");
    assert_contains(ptx, ".minnctapersm 3");
    assert_contains(ptx, ".reqnctapercluster 2, 1, 1");
    assert_contains(ptx_of(state, "kernel k() block(128) max_registers(40) {}", "{}"),
                    ".maxnreg 40");
    assert_contains(ptx_of(state, "kernel k() block(1024) max_registers(255) {}", "{}"),
                    ".maxnreg 64");
}

static void static_shared_memory_fills_48_kib(void **state) {
    const char *script =
        "kernel k(n: int32, out: int32[1]) { shared a: uint8[3] align(1); shared b: float32[12287] "
        "align(1024); shared c: uint8[1] align(1)\n"
        "a[n] = 1; b[n] = 2; c[n] = 3; ptx bar.sync 0; out[0] = a[0] + b[0] + c[0] }";
    assert_int_equal(number_at(assert_accepted(compile_script(state, script, "{}")),
                               "cubins/0/functions/0/shared_bytes"),
                     49152);
}

/* With `werror`, the assembler's remark that it serialised the wgmma would fail this. */
static void accumulators_stay_put_until_their_wait(void **state) {
    const char *script =
        "kernel k(n: int32, a: uint64, b: uint64, out: float32[128, 4]) block(128) {\n"
        "local d: float32[4]\n"
        "for e in range(4) unroll { d[e] = out[threadIdx.x, e] * 2 }\n"
        "for i in range(n) {\n"
        "  ptx wgmma.fence.sync.aligned\n"
        "  ptx wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d[0], d[1], d[2], d[3]}, a, b, "
        "true, 1, 1, 0, 0\n"
        "  ptx wgmma.commit_group.sync.aligned\n"
        "}\n"
        "let late = n + 1\n"
        "ptx wgmma.wait_group.sync.aligned 0\n"
        "for e in range(4) unroll { out[threadIdx.x, e] = d[e] + late } }";
    const char *ptx = ptx_of(state, script, "{}");
    assert_true(strstr(ptx, "wgmma.wait_group") <
                strstr(strstr(ptx, "wgmma.mma_async"), "add.f32"));
}

static void random_kernels_compile_without_remarks(void **state) {
    for (uint64_t seed = 0; seed < generate_seed_count(12); seed++) {
        const char *script =
            generate_kernel(arena, seed % 4 ? FLAVOUR_VALUES : FLAVOUR_ACCESSES, seed);
        struct response *response = compile_script(
            state, script, seed % 2 ? "{'werror': false}" : "{'werror': false, 'target': 'sm_75'}");
        json_t *diagnostic;
        size_t index;
        json_array_foreach (at(response->json, "diagnostics"), index, diagnostic) {
            if (strcmp(text_at(diagnostic, "code"), "compiler") == 0 || response->status != 200)
                fail_generated(seed, script, text_at(diagnostic, "message"));
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_identifier_names_a_kernel_and_a_variable),
        cmocka_unit_test(macros_reach_the_prelude_and_nothing_else),
        cmocka_unit_test(macros_leave_a_kernel_without_a_prelude_alone),
        cmocka_unit_test(compiler_messages_land_in_the_request),
        cmocka_unit_test(launch_bounds_reach_the_ptx),
        cmocka_unit_test(static_shared_memory_fills_48_kib),
        cmocka_unit_test(accumulators_stay_put_until_their_wait),
        cmocka_unit_test(random_kernels_compile_without_remarks),
    };
    arena = test_arena_new();
    int failed = cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
    arena_free(arena);
    return failed;
}
