/* Whole kernels on the GPU: random ones, and those that the simulator's own tests pass. */
#include <string.h>

#include "tests/gpu/check.h"
#include "tests/support/differential.h"
#include "tests/support/generate.h"
#include "tests/support/run.h"

static const struct source {
    const char *name;
    int least_sm;
    int most_sm;
} SOURCES[] = {{"async", .least_sm = 90}, {.name = "calls"},       {.name = "cub"},
               {.name = "images"},        {.name = "progress"},    {"matrices", .least_sm = 90},
               {"wgmma", 90, 90},         {"wmma", .least_sm = 80}};

static void random_kernels_give_their_values(void **) {
    assert_random_kernels_agree(ptxd, checked_device(), generate_seed_count(500));
    assert_loops_agree(ptxd, checked_device());
}

static void try_source(void **state) {
    const struct source *source = *state;
    if (!gpu_fits(source->least_sm, source->most_sm))
        skip();
    struct source_runs runs = source_runs(source->name);
    json_t *request = with(cuda_request(runs.source), "{'target': 'native'}");
    size_t failed = 0;
    VEC_EACH (run, &runs.list) {
        if (run->blame)
            continue;
        struct response *response = compile(ptxd, run_on(checked_device(), request, run->fields));
        if (response->status != 200)
            printf("%s\n%s\n", run->fields, dump(at(response->json, "diagnostics")));
        failed += response->status != 200;
    }
    assert_int_equal(failed, 0);
}

int check_programs() {
    struct CMUnitTest checks[COUNT_OF(SOURCES) + 1] = {
        cmocka_unit_test(random_kernels_give_their_values)};
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        checks[i + 1] =
            (struct CMUnitTest){SOURCES[i].name, try_source, .initial_state = (void *)&SOURCES[i]};
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}
