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

/* NULL if the kernel's result is undefined. Each buffer expects what the evaluation left in it. */
static json_t *evaluated_args(struct arena *arena, const char *script, uint64_t seed) {
    struct kernel *kernel = checked_kernel(arena, script);
    void **before = random_arguments(arena, kernel, seed);
    struct evaluation after = {.kernel = kernel, .args = random_arguments(arena, kernel, seed)};
    if (evaluate(&after))
        return NULL;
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

/* An expectation takes 0.0 for -0.0, so the bytes are compared too. NULL if all is well. */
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
    return NULL;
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
        json_t *args = evaluated_args(arena, script, seed);
        defined += args != NULL;
        failed += args && !routes_agree(daemon, device, seed, script, args);
        arena_free(arena);
    }
    printf("random kernels: %llu of %llu agree on both routes\n",
           (unsigned long long)(defined - failed), (unsigned long long)defined);
    assert_int_equal(failed, 0);
    assert_true(defined > seeds / 3);
}
