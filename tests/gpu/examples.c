/* Every example, on each of its routes, against a plain calculation and against the simulator. */
#include <math.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "core/run/launch.h"
#include "tests/gpu/check.h"
#include "tests/support/run.h"

#define INPUT(seed) "'fill': 'random', 'seed': " #seed
#define OUTPUT "'return': 'base64'"
#define SQUARE "'dtype': 'float16', 'shape': [256, 256]"
#define TILED(rows) SQUARE ", 'tensormap': {'box': [" #rows ", 64], 'swizzle': 128}"

enum { MOST_ELEMENTS = 100000, MOST_COMPARED = 5000 };

/* Element `index` of a buffer that is filled as INPUT(seed). */
static double input(enum dtype type, uint64_t seed, size_t index) {
    static void *filled[DTYPE_COUNT][3];
    if (!filled[type][seed]) {
        struct launch_buffer buffer = {.type = type,
                                       .bytes = (uint64_t)MOST_ELEMENTS * dtype_bytes(type),
                                       .fill = {FILL_RANDOM, .seed = seed}};
        launch_fill(&buffer, filled[type][seed] = arena_alloc(scratch(), buffer.bytes, 1));
    }
    return value_real(element_read(type, filled[type][seed], index));
}

static double x(size_t index) {
    return input(DTYPE_FLOAT32, 1, index);
}

static double shift(size_t i) {
    return (double)i + 5;
}

static double saxpy(size_t i) {
    return 2 * x(i) + input(DTYPE_FLOAT32, 2, i);
}

static double row_max(size_t row) {
    double best = -INFINITY;
    for (size_t i = 0; i < 1000; i++)
        best = fmax(best, x(row * 1000 + i));
    return best;
}

static double total(size_t) {
    double sum = 0;
    for (size_t i = 0; i < 100000; i++)
        sum += x(i);
    return sum;
}

static double softmax(size_t i) {
    double sum = 0;
    for (size_t j = 0; j < 1024; j++)
        sum += exp(x(i / 1024 * 1024 + j));
    return exp(x(i)) / sum;
}

static double transpose(size_t i) {
    return x(i % 50 * 70 + i / 50);
}

static double blur(size_t i) {
    double sum = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            wide row = wide_min(wide_max((int)(i / 40) + dy, 0), 29);
            wide column = wide_min(wide_max((int)(i % 40) + dx, 0), 39);
            sum += x((size_t)(row * 40 + column)) * (2 - dx * dx) * (2 - dy * dy) / 16;
        }
    }
    return sum;
}

static double product(size_t i, bool b_is_transposed) {
    const size_t size = SMALL_SIDE;
    double sum = 0;
    for (size_t k = 0; k < size; k++)
        sum += input(DTYPE_FLOAT16, 1, i / size * size + k) *
               input(DTYPE_FLOAT16, 2, b_is_transposed ? i % size * size + k : k * size + i % size);
    return sum;
}

static double matmul(size_t i) {
    return product(i, false);
}

static double wgmma(size_t i) {
    return product(i, true);
}

/* In each `run`, exactly one argument is returned. */
static const struct trial {
    const char *name;
    const char *run;
    enum dtype type;
    double (*expected)(size_t index);
    double tolerance;
    int least_sm;
    int most_sm;
} TRIALS[] = {
    {"shift", "'args': [{'fill': 'iota'}, {" OUTPUT "}]", DTYPE_UINT32, .expected = shift},
    {"cuda_saxpy",
     "'entry': 'saxpy<float>', 'grid': [4], 'block': [256], 'args': [2,"
     " {'dtype': 'float32', 'shape': [1000], " INPUT(
         1) "},"
            " {'dtype': 'float32', 'shape': [1000], " INPUT(2) ", " OUTPUT "}, 1000]",
     DTYPE_FLOAT32, saxpy, .tolerance = 1e-6},
    {"cuda_row_max",
     "'grid': [8], 'block': [128], 'args': [{'dtype': 'float32', 'shape': [8, 1000], " INPUT(
         1) "},"
            " {'dtype': 'float32', 'shape': [8], " OUTPUT "}]",
     DTYPE_FLOAT32, .expected = row_max},
    {"reduce", "'args': [100000, {" INPUT(1) "}, {" OUTPUT "}]", DTYPE_FLOAT32, total,
     .tolerance = 1e-2},
    {"softmax", "'args': [4, {" INPUT(1) "}, {" OUTPUT "}]", DTYPE_FLOAT32, softmax,
     .tolerance = 1e-7},
    {"transpose", "'args': [50, 70, {" INPUT(1) "}, {" OUTPUT "}]", DTYPE_FLOAT32,
     .expected = transpose},
    {"blur",
     "'args': [{'dtype': 'float32', 'shape': [30, 40], 'texture': {}, " INPUT(
         1) "}, 30, 40, {" OUTPUT "}]",
     DTYPE_FLOAT32, blur, .tolerance = 1e-6},
    {"matmul", "'args': [{" INPUT(1) "}, {" INPUT(2) "}, {" OUTPUT "}]", DTYPE_FLOAT16, matmul,
     0.02, .least_sm = 80},
    {"wgmma",
     "'args': [{" TILED(64) ", " INPUT(1) "}, {" TILED(128) ", " INPUT(2) "}, {" OUTPUT "}]",
     DTYPE_FLOAT32, wgmma, 0.01, .least_sm = 90, .most_sm = 90},
};

struct output {
    unsigned char *bytes;
    size_t count;
};

static struct output returned(const struct trial *trial, const struct response *response) {
    json_t *outputs = at(assert_accepted(response), "run/outputs");
    const char *text = "";
    for (size_t i = 0; i < json_array_size(outputs); i++)
        if (at(outputs, format("%zu/base64", i)))
            text = text_at(outputs, format("%zu/base64", i));
    struct output output = {arena_alloc(scratch(), strlen(text) + 1, 1),
                            strcspn(text, "=") * 3 / 4 / dtype_bytes(trial->type)};
    assert_true(EVP_DecodeBlock(output.bytes, (const unsigned char *)text, (int)strlen(text)) > 0);
    return output;
}

static double element(const struct trial *trial, struct output output, size_t index) {
    struct value value = element_read(trial->type, output.bytes, index);
    return dtype_is_float(trial->type) ? value_real(value) : (double)value.bits;
}

static void compare(const struct trial *trial, size_t index, double got, double want,
                    const char *source) {
    if (!(fabs(got - want) <= trial->tolerance))
        fail_msg("element %zu is %.9g, and %s gives %.9g", index, got, source, want);
}

static void try_route(const struct trial *trial, json_t *request) {
    request = run_on(checked_device(), with(request, "{'target': 'native'}"), trial->run);
    struct output got = returned(trial, compile(ptxd, request));
    for (size_t i = 0; i < got.count; i += got.count / MOST_COMPARED | 1)
        compare(trial, i, element(trial, got, i), trial->expected(i), "a plain calculation");
    struct output want = returned(trial, compile(ptxd, simulated(request, trial->run)));
    for (size_t i = 0; i < got.count; i++)
        compare(trial, i, element(trial, got, i), element(trial, want, i), "the simulator");
}

static void try_example(void **state) {
    const struct trial *trial = *state;
    if (!gpu_fits(trial->least_sm, trial->most_sm))
        skip();
    json_t *request = small_example(trial->name);
    try_route(trial, request);
    if (!at(request, "cuda"))
        try_route(trial, with(request, "{'route': 'direct'}"));
}

/* Those of examples/runs/, which a GPU gets at their full size. */
static void examples_meet_their_own_expectations(void **) {
    for (const struct trial *trial = TRIALS; trial < TRIALS + COUNT_OF(TRIALS); trial++) {
        if (!gpu_fits(trial->least_sm, trial->most_sm))
            continue;
        json_t *request = strcmp(checked_device(), "gpu") == 0 ? example_with_run(trial->name)
                                                               : small_example(trial->name);
        request = with(request, "{'target': 'native'}");
        json_object_set_new(at(request, "run"), "device", json_string(checked_device()));
        assert_accepted(compile(ptxd, request));
    }
}

int check_examples() {
    struct CMUnitTest checks[COUNT_OF(TRIALS) + 1] = {
        cmocka_unit_test(examples_meet_their_own_expectations)};
    for (size_t i = 0; i < COUNT_OF(TRIALS); i++)
        checks[i + 1] =
            (struct CMUnitTest){TRIALS[i].name, try_example, .initial_state = (void *)&TRIALS[i]};
    return cmocka_run_group_tests(checks, nullptr, nullptr);
}
