/* The CUDA C++ that kernels become. */
#include <string.h>

#include "tests/support/client.h"
#include "tests/support/prepare.h"
#include "tests/support/unit.h"

struct example {
    const char *kernel;
    const char *source;
};

static void check_bodies(struct arena *arena, const struct example *examples, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_contains(assert_clean(prepare_body(arena, examples[i].kernel)).program.source,
                        examples[i].source);
}

static void constants_fold_as_in_c(void **state) {
    static const struct example examples[] = {
        {"B[0] = -7 / 2", "= -3;"},
        {"B[0] = -7 % 2", "= -1;"},
        {"B[0] = floordiv(-7, 2) * 10 + floormod(-7, 2)", "= -39;"},
        {"B[0] = -1 < 1u", "= 0;"},
        {"B[0] = -1 < 1ll", "= 1;"},
        {"B[0] = 1 << 31", "= -2147483647 - 1;"},
        {"B[0] = -8 >> 1", "= -4;"},
        {"B[0] = 0xffffffff / 2 - 010 - 0b11", "= 2147483636;"},
        {"B[0] = int8(200) + uint8(-1)", "= 199;"},
        {"B[0] = 2 + 3 * 4 == 14 & 1 ? 5 : 6", "= 5;"},
        {"B[0] = 0 && 1 / 0", "= 0;"},
        {"B[0] = bitcast(uint16, float16(65519.0))", "= 31743;"},
        {"B[0] = bitcast(uint16, float16(65520.0))", "= 31744;"},
        {"B[0] = bitcast(uint16, float16(3e-8))", "= 1;"},
        {"B[0] = bitcast(uint16, bfloat16(16842753))", "= 19329;"},
        {"B[0] = uint128(-1) >> 127", "= 1;"},
    };
    check_bodies(*state, examples, COUNT_OF(examples));
}

static void a_float_literal_is_as_wide_as_its_neighbour(void **state) {
    static const struct example examples[] = {
        {"var v: float32 = x * 0.1", "x * 0.1f;"},
        {"var v: float64 = d * -0.1", "d * -0.1;"},
        {"var v: float64 = 0.1", "v = 0.1;"},
        {"var v: float64 = 0.1f", "v = 0.10000000149011612;"},
        {"var v: float64 = min(0.1, d)", "fmin(0.1, d)"},
        {"var v: float64 = x + 0.1", "double(x + 0.1f)"},
        {"var v: float16 = d", "half(round_to_odd(d))"},
    };
    check_bodies(*state, examples, COUNT_OF(examples));
}

static void offsets_take_only_what_cannot_wrap(void **state) {
    static const struct example examples[] = {
        {"ptx st.global.b32 &B[n + 4], u", "_addr0_p16(&B[n], u);"},
        {"let i = n + 4; ptx st.global.b32 addr(&B[i], -16), u", "ptx_st_global_b32(&B[n], u);"},
        {"let p = &B[n - 1]; ptx st.global.b32 addr(p, 12), u", "_addr0_p8(&B[n], u);"},
        {"ptx st.global.b32 &B[u + 4], u", "ptx_st_global_b32(&B[u + 4u], u);"},
        {"ptx st.global.b32 &B[u % 8 + 4], u", "_addr0_p16(&B[u % 8u], u);"},
        {"ptx st.global.b32 &B[(n << 1) + 4], u", "_addr0_p16(&B[int(unsigned(n) << 1)], u);"},
        {"ptx st.global.b32 &B[n + 1000000000], u", "ptx_st_global_b32(&B["},
    };
    check_bodies(*state, examples, COUNT_OF(examples));
}

static void what_could_fault_stays_under_its_guard(void **state) {
    static const struct example examples[] = {
        {"@(n > 0) ptx st.global.b32 W, B[0]", "t ? B[0] : 0"},
        {"for i in range(n) { if u { B[i] = W[64 / u] } }",
         "    if (u != 0) {\n      B[i] = int(W[64u / u]);"},
        {"for i in range(n) { if u { W[i] = W[B[0]] } }", "W[i] = W[B[0]];"},
        {"for i in range(n) { W[i + n] = 0 }", "W_base = &W[n];\n  for ("},
    };
    check_bodies(*state, examples, COUNT_OF(examples));
}

static void control_flow(void **state) {
    static const struct example examples[] = {
        {"for i in range(n, 0, -2) { B[i] = 0 }", "for (int i = n; i > 0; i += -2) {"},
        {"for i in range(u, 0, -1) { B[i] = 0 }",
         "for (long long i = static_cast<long long>(u); i > 0ll; --i) {"},
        {"for i in range(B[0]) { B[0] = i }", "const int i_end = B[0];"},
        {"for i in range(0, 9, n) { B[i] = 0 }", "n > 0 ? i < 9 : i > 9"},
        {"for i in range(9) unroll { if i == 1 { break }; B[i] = 7 }; B[9] = 8",
         "B[0] = 7;\n    goto i_done_"},
        {"let y = n + u; if n { let y = y * y; W[0] = y }", "const unsigned y_1 = y * y;"},
        {"local t: int32[2, 2]; t[1, 0] = n; B[0] = t[1, 0]", "int t_1_0 = n;"},
        {"local t: int32[2, 2]; t[1, n] = n", "__align__(16) int t[2 * 2];"},
    };
    check_bodies(*state, examples, COUNT_OF(examples));
}

static void large_buffers_are_indexed_in_64_bits(void **state) {
    assert_contains(
        prepare_script(*state,
                       "kernel k(i: int32, j: int32, A: float32[16383, 32768]) { A[i, j] = 0 }")
            .program.source,
        "A[i * 32768 + j]");
    assert_contains(
        prepare_script(*state,
                       "kernel k(i: int32, j: int32, A: float32[16385, 32768]) { A[i, j] = 0 }")
            .program.source,
        "A[static_cast<long long>(i) * 32768ll + static_cast<long long>(j)]");
}

static void assert_launch(struct arena *arena, const char *script, const char *launch,
                          const char *source) {
    struct prepared prepared = assert_clean(prepare_script(arena, script));
    json_t *found = at(prepared.outputs, "launch/0");
    assert_true(json_equal(at(found, "grid"), at(json(launch), "0")));
    assert_true(json_equal(at(found, "block"), at(json(launch), "1")));
    assert_contains(prepared.program.source, source);
}

static void bound_loops_supply_the_launch(void **state) {
    assert_launch(*state,
                  "kernel k(n: int32, A: int32[n]) { for i in range(n) bind(blockIdx.x, "
                  "threadIdx.x) split(128) { A[i] = 0 } }",
                  "[['(n + 127) / 128', 1, 1], [128, 1, 1]]",
                  "const int i = block_x * 128 + thread_x;\n  if (i < n) {");
    assert_launch(*state,
                  "kernel k(A: int32[256]) { for i in range(256) bind(blockIdx.y, threadIdx.x) "
                  "split(128) { A[i] = 0 } }",
                  "[[1, 2, 1], [128, 1, 1]]", "thread_x;\n  A[i] = 0;");
    assert_launch(
        *state,
        "kernel k(A: int32[64]) grid(1) { for i in range(8) bind(threadIdx.x) { A[i] = 1 }\n"
        "for j in range(64) bind(threadIdx.x) { A[j] = 2 } }",
        "[[1, 1, 1], [64, 1, 1]]", "if (thread_x < 8) {");
    assert_launch(*state,
                  "kernel k(A: int32[99]) grid(1) block(32) { for i in range(99) bind(threadIdx.x) "
                  "{ A[i] = 0 } }",
                  "[[1, 1, 1], [32, 1, 1]]", "for (int i = thread_x; i < 99; i += 32) {");
    assert_launch(*state,
                  "kernel k(A: int32[5]) block(1) cluster(2) { for i in range(5) bind(blockIdx.x) "
                  "{ A[i] = 0 } }",
                  "[[6, 1, 1], [1, 1, 1]]", "if (block_x < 5) {");
}

static void shared_memory_is_static_up_to_48_kib(void **state) {
    const char *fits = "shared a: uint8[3]; shared b: float32[12284] align(1024); a[0] = b[0]";
    assert_int_equal(
        assert_clean(prepare_body(*state, fits)).program.entries.items[0].dynamic_shared_bytes, 0);
    struct prepared past = assert_clean(prepare_body(
        *state, "shared a: uint8[3]; shared b: float32[12288] align(1024); a[0] = b[0]"));
    assert_int_equal(past.program.entries.items[0].dynamic_shared_bytes, 49155);
    assert_contains(past.program.source,
                    "extern __shared__ __align__(1024) unsigned char k_shared0[];");
    assert_contains(past.program.source, "(k_shared1 + 49152);");
}

static void text_stays_text(void **state) {
    struct prepared prepared = assert_clean(prepare_body(
        *state, "scope \"a\\n#error \\\\\" { print \"%n \\\" \\\\ ?\?/ \\n \xc3\xa9\" }"));
    assert_contains(prepared.program.source, "// scope \"a\\n#error \\\\\"\n");
    assert_contains(prepared.program.source,
                    "printf(\"%s\\n\", \"%n \\\" \\\\ ?\\?/ \\n \\303\\251\");");
}

static void lines_lead_back_to_statements(void **state) {
    struct program program =
        assert_clean(prepare_body(*state, "B[0] = 1\n\nif n {\n  B[1] = 22\n}")).program;
    uint32_t line = 1;
    for (const char *c = program.source; c < strstr(program.source, "= 22;"); c++)
        line += *c == '\n';
    struct place place = source_map_find(&program.map, line, 7);
    assert_int_equal(place.line, 5);
    assert_int_equal(place.column, 3);
}

int main() {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(constants_fold_as_in_c),
        ARENA_TEST(a_float_literal_is_as_wide_as_its_neighbour),
        ARENA_TEST(offsets_take_only_what_cannot_wrap),
        ARENA_TEST(what_could_fault_stays_under_its_guard),
        ARENA_TEST(control_flow),
        ARENA_TEST(large_buffers_are_indexed_in_64_bits),
        ARENA_TEST(bound_loops_supply_the_launch),
        ARENA_TEST(shared_memory_is_static_up_to_48_kib),
        ARENA_TEST(text_stays_text),
        ARENA_TEST(lines_lead_back_to_statements),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
