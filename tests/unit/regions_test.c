/* The regions of particular kernels, as text. The property test shows that none is too small. */
#include "tests/support/client.h"
#include "tests/support/prepare.h"
#include "tests/support/unit.h"

struct example {
    const char *body;
    const char *path; /* under "regions": 0 is the kernel, 1 its first scope */
    const char *boxes;
};

static void assert_boxes(struct prepared prepared, const struct example *example) {
    struct buf boxes = {.arena = prepared.diags->arena};
    json_t *list = at(at(prepared.outputs, "regions"), example->path);
    assert_non_null(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        buf_printf(&boxes, "%s%s", i ? "; " : "", json_string_value(json_array_get(list, i)));
    assert_string_equal(buf_text(&boxes), example->boxes);
}

static void check_examples(struct arena *arena, const struct example *examples, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_boxes(prepare_body(arena, examples[i].body), &examples[i]);
}

static void loops_and_conditions(void **state) {
    static const struct example examples[] = {
        {"for i in range(n) { B[i] = 0 }; B[0] = 1", "0/writes", "B[0:n]"},
        {"for i in range(n - 1, -1, -1) { B[i] = 0 }", "0/writes", "B[0:n]"},
        {"for i in range(1, n, 4) { B[i] = 0 }", "0/writes", "B[1 : floordiv(n - 2, 4) * 4 + 2]"},
        {"for i in range(n) { for j in range(i) { B[j] = 0 } }", "0/writes", "B[0 : n - 1]"},
        {"for i in range(8) { if i < n { B[i] = 0 } }", "0/writes", "B[0:min(n, 8)]"},
        {"for i in range(9) { for j in range(9) { if 3 * i + 5 * j == 7 { W[i] = 0 } } }",
         "0/writes", ""},
        {"for i in range(9) { if i != 0 && !(i > 6 || i == 6) { W[i] = 0 } }", "0/writes",
         "W[1:6]"},
        {"for i in range(64) { if i % 8 == 3 { A[i / 8, i % 8] = 0 } }", "0/writes", "A[0:8, 3]"},
        {"if threadIdx.x >= 20 { return }; W[threadIdx.x] = 0", "0/writes", "W[0:20]"},
        {"let inside = laneid < 4; W[0] = inside && B[threadIdx.x]", "0/reads", "B[0:4]"},
        {"for i in range(n) { W[0] = B[min(i + 1, n - 1)] }", "0/reads", "B[min(1, n - 1):n]"},
        {"for i in range(u) { if i > 0 { B[i - 1] = 0 } }", "0/writes", "B[0 : u - 1]"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void names_from_outside_stay(void **state) {
    static const struct example examples[] = {
        {"let b = n * 2; scope s { let c = b + 1; B[c + threadIdx.x] = 0 }", "1/writes",
         "B[b + threadIdx.x + 1]"},
        {"scope s { axis i: 8 = 3; for j in range(n) { B[i * n + j] = 0 } }", "1/writes",
         "B[i * n : i * n + n]"},
        {"scope s { A[B[n], 0] = 0 }", "1/writes", "A[B[n], 0]"},
        {"scope s { A[B[n], 0] = 0; B[n] = 1 }", "1/writes", "A[0:8, 0]; B[n]"},
        {"var v: int32; scope s { W[v] = 0 }", "1/writes", "W[v]"},
        {"var v: int32; scope s { W[v] = 0; v = 1 }", "1/writes", "W[0:64]"},
        {"scope s { let id = B[threadIdx.x]; for i in range(2) { let k = B[i]; if k < 5 { W[k] = 0 "
         "} } }",
         "1/writes", "W[0:5]"},
        {"shared t: int32[4]; scope s { local own: int32[4]; own[0] = t[1] }", "1/reads", "t[1]"},
        {"scope s { scope t { reads(W[0:9]); B[0] = W[1] } }", "1/reads", "W[0:9]"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void footprints(void **state) {
    static const struct example examples[] = {
        {"ptx st.global.v4.b32 &A[1, 4], {u, u, u, u}", "0/writes", "A[1, 4:8]"},
        {"ptx st.global.b32 addr(&A[1, 4], 128), u", "0/writes", "A[3, 4]"},
        {"ptx st.global.u8 addr(&W[2], -1), 0", "0/writes", "W[1]"},
        {"for i in range(3) unroll { ptx st.global.b32 addr(W, i * 16), u }", "0/writes", "W[0:9]"},
        {"ptx red.global.add.u32 &W[laneid], u", "0/reads", "W[0:32]"},
        {"ptx prefetch.global.L2 W", "0/may_read", ""},
        {"let p = &W[8]; ptx st.global.b32 n ? p : &W[3], u", "0/writes", "W[3:9]"},
        {"shared t: uint32[64]; scope s { ptx cp.async.bulk.global.shared::cta.bulk_group &W[4], "
         "t, 32 }",
         "1/writes", "W[4:12]"},
        {"shared t: uint32[64]; let a = shared_address(t); scope s { ptx st.shared.b32 a, u }",
         "1/opaque", "t[0:64]"},
        {"scope s { view row = A[2, 0:16]; call f(&row[3]) }", "1/may_write", "A[2, 0:16]"},
        {"print A", "0/reads", "A[0:8, 0:16]"},
    };
    check_examples(*state, examples, COUNT_OF(examples));
}

static void a_kernel_spans_its_grid(void **state) {
    static const char *const scripts[] = {
        "kernel k(n: int32, A: int32[n]) grid((n + 127) / 128) block(128) {\n"
        "let i = blockIdx.x * blockDim.x + threadIdx.x; if i < n { A[i] = 0 } }",
        "kernel k(n: int32, A: int32[n]) { A[blockIdx.x * blockDim.x + threadIdx.x] = 0 }",
        "kernel k(n: int32, A: int32[n]) grid(4) block(64) {\n"
        "for i in range(blockIdx.x * 64 + threadIdx.x, n, gridDim.x * 64) { A[i] = 0 } }",
        "kernel k(n: int32, A: int32[n]) { for i in range(n) bind(blockIdx.x, threadIdx.x) "
        "split(64) { A[i] = 0 } }",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_boxes(prepare_script(*state, scripts[i]),
                     &(struct example){.path = "0/writes", .boxes = "A[0:n]"});
}

static void tests_inside_tests_do_not_double_the_work(void **state) {
    assert_boxes(prepare_body(*state, format("W[int32(u%s)] = 0", repeat(" < u - 1", 60))),
                 &(struct example){.path = "0/writes", .boxes = "W[0:2]"});
}

int main() {
    const struct CMUnitTest tests[] = {ARENA_TEST(loops_and_conditions),
                                       ARENA_TEST(names_from_outside_stay), ARENA_TEST(footprints),
                                       ARENA_TEST(a_kernel_spans_its_grid),
                                       ARENA_TEST(tests_inside_tests_do_not_double_the_work)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
