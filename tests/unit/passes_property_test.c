/* No pass changes a result: random kernels give the same bytes before and after all of them. */
#include <string.h>

#include "core/passes/passes.h"
#include "tests/support/evaluate.h"
#include "tests/support/generate.h"
#include "tests/support/unit.h"

/* False if the kernel's result is undefined to begin with. */
static bool compare(struct arena *arena, enum flavour flavour, uint64_t seed) {
    const char *script = generate_kernel(arena, flavour, seed);
    struct kernel *kernel = checked_kernel(arena, script);
    struct evaluation before = {.kernel = kernel, .args = random_arguments(arena, kernel, seed)};
    if (evaluate(&before))
        return false;

    struct diags *diags = diags_new(arena);
    kernel_vec kernels = {&kernel, 1, 1};
    passes_check(&kernels, TARGET_BIT(TARGET_90), diags);
    assert_int_equal(diags->errors, 0);
    passes_improve(&kernels);
    struct evaluation after = {
        .kernel = kernel, .args = random_arguments(arena, kernel, seed), .speculates = true};
    const char *fault = evaluate(&after);
    if (fault)
        fail_generated(seed, script, fault);
    for (size_t i = 0; i < kernel->params.count; i++) {
        const struct symbol *param = kernel->params.items[i];
        if (memcmp(before.args[i], after.args[i], (size_t)symbol_most_bytes(param)) != 0)
            fail_generated(seed, script,
                           arena_printf(arena, "the passes change `%s`", param->name));
    }
    return true;
}

static void compare_many(enum flavour flavour, uint64_t seeds) {
    uint64_t defined = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct arena *arena = test_arena_new();
        defined += compare(arena, flavour, seed);
        arena_free(arena);
    }
    assert_true(defined > seeds / 2);
}

static void values_are_kept(void **) {
    compare_many(FLAVOUR_VALUES, generate_seed_count(1500));
}

static void addresses_are_kept(void **) {
    compare_many(FLAVOUR_ACCESSES, generate_seed_count(700));
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_kept),
                                       cmocka_unit_test(addresses_are_kept)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
