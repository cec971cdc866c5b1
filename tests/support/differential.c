#include "tests/support/differential.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/evaluate.h"
#include "tests/support/generate.h"
#include "tests/support/run.h"
#include "tests/support/unit.h"

static json_t *base64_of(const struct symbol *param, const void *bytes) {
    return base64_json(bytes, (size_t)symbol_most_bytes(param));
}

/* nullptr if the kernel's result is undefined. Each buffer expects what the evaluation left in it.
 */
static json_t *evaluated_args(struct arena *arena, const char *script, uint64_t seed,
                              const int32_t *n) {
    struct kernel *kernel = checked_kernel(arena, script);
    void **before = random_arguments(arena, kernel, seed);
    struct evaluation after = {.kernel = kernel, .args = random_arguments(arena, kernel, seed)};
    if (n)
        *(int32_t *)before[0] = *(int32_t *)after.args[0] = *n;
    if (evaluate(&after))
        return nullptr;
    json_t *args = keep(json_array());
    for (size_t i = 0; i < kernel->params.count; i++) {
        const struct symbol *param = kernel->params.items[i];
        json_array_append_new(args,
                              param->kind == SYMBOL_PARAM
                                  ? json_integer(*(const int32_t *)before[i])
                                  : json_pack("{so so ss}", "base64", base64_of(param, before[i]),
                                              "expect_base64", base64_of(param, after.args[i]),
                                              "return", "base64"));
    }
    return args;
}

/* An expectation takes 0.0 for -0.0, so the bytes are compared too. nullptr if all is well. */
static const char *disagreement(const struct response *response, json_t *args) {
    size_t index;
    json_t *each;
    json_array_foreach (at(response->json, "diagnostics"), index, each)
        if (strcmp(text_at(each, "severity"), "error") == 0)
            return dump(each);
    json_array_foreach (args, index, each)
        if (json_is_object(each) &&
            !json_equal(at(each, "expect_base64"),
                        at(response->json, format("run/outputs/%zu/base64", index))))
            return format("the bytes of argument %zu differ", index);
    return nullptr;
}

static bool routes_agree(const struct daemon *daemon, const char *device, uint64_t seed,
                         const char *script, json_t *args) {
    json_t *request =
        run_on(device, json("{'target': 'sm_90', 'options': ['--fmad=false']}"), "'args': []");
    json_object_set_new(request, "script", json_string(script));
    json_object_set(at(request, "run"), "args", args);
    bool agree = true;
    for (int direct = 0; direct < 2; direct++) {
        const char *why = disagreement(compile(daemon, routed(request, direct)), args);
        if (why)
            (void)fprintf(stderr, "%s\nseed %llu, on the %s route: %s\n", script,
                          (unsigned long long)seed, direct ? "direct" : "NVRTC", why);
        agree &= !why;
    }
    return agree;
}

void assert_random_kernels_agree(const struct daemon *daemon, const char *device, uint64_t seeds) {
    uint64_t defined = 0;
    uint64_t failed = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct arena *arena = test_arena_new();
        const char *script = generate_kernel(arena, FLAVOUR_VALUES, seed);
        json_t *args = evaluated_args(arena, script, seed, nullptr);
        defined += args != nullptr;
        failed += args && !routes_agree(daemon, device, seed, script, args);
        arena_free(arena);
    }
    printf("random kernels: %llu of %llu agree on both routes\n",
           (unsigned long long)(defined - failed), (unsigned long long)defined);
    assert_int_equal(failed, 0);
    assert_true(defined > seeds / 3);
}

void assert_loops_agree(const struct daemon *daemon, const char *device) {
    static const char *const loops[] = {
        "for i in range(n) { s = s * 3 + A[i] }",
        "for i in range(t, n + t, 3) { s = s * 3 + A[i * 2 + 1] - A[90 - i]; B[t, i] = s }",
        "for i in range(-n, n) { if i >= 0 { let j = i + t; s = s * 3 + A[j * (n & 3)] } }",
        "for i in range(n, 0, -1) { s = s * 3 + A[i]; B[t, i] = s }",
        "for i in range(t, 20, n + 1) { var v: int32 = A[i]; v = v + i; B[t, i] = v }",
        "for i in range(int32(A[t] & 7), n + int32(A[t] & 3)) { s = s * 3 + A[A[i] & 255] }",
        "for r in range(2) unroll { for i in range(n) { let j = i * n % 9; s = s * 3 + A[j] } }",
        "for r in range(2) unroll { for i in range(n) { let j = i * 2 + r; s = s * A[j] + j } }",
        "for i in range(n) { let j = int32(s & 7); s = s * 3 + A[i + j] }",
        "for i in range(uint32(n)) { s = s * 3 + A[i + uint32(t)] }",
        "for i in range(int64(n) * 2) { scope inner { s = s * 3 + A[i] } }",
        "for i in range(-2147483647, n - 2147483647) { s = s * 3 + A[i + 2147483647] }",
        "for i in range(2147483647 - n, 2147483647) { s = s * 3 + A[2147483647 - i] }",
        "for i in range(n) { s = s * 3 + A[int32(uint8(i + 250))] }",
        "for i in range(n) { if A[i] & 1 { continue }; if i > 9 { break }; B[t, i] = A[i + 1] }",
        "for r in range(3) { for i in range(n) { s = s * 3 + A[r * n + i] }; B[t, r] = s }",
        "for i in range(n) { var v: u32; ptx ld.global.u32 v, addr(&A[i + t], 8); s = s * 3 + v }",
        "for i in range(n) { var v: uint32; ptx ld.u32 v, addr(&A[i + t], 8); s = s * 3 + v }",
    };
    static const int32_t lengths[] = {0, 1, 3, 4, 5, 7, 8, 16, 18, 39};
    bool agree = true;
    for (size_t i = 0; i < COUNT_OF(loops) * COUNT_OF(lengths); i++) {
        const char *script =
            format("kernel k(n: int32, A: uint32[256], B: uint32[4, 64]) block(4) grid(1) {"
                   " let t = threadIdx.x; var s: uint32; %s; B[t, 63] = s }",
                   loops[i / COUNT_OF(lengths)]);
        json_t *args = evaluated_args(scratch(), script, i, &lengths[i % COUNT_OF(lengths)]);
        if (!args)
            fail_msg("the result is undefined: %s", script);
        agree &= routes_agree(daemon, device, i, script, args);
    }
    assert_true(agree);
}
