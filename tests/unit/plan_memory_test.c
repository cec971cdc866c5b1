/* Fails each allocation of a planner's job in turn. The job must unwind and leave nothing behind.
 *
 * The arena is compiled into this file with chunks of no size, so that every object, jansson's
 * among them, is a calloc of its own. OpenSSL is the only other part that allocates. */
#include <limits.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

#include "core/isa/grammar.h"
#include "server/worker/plan.h"
#include "server/worker/runnable.h"
#include "server/worker/worker.h"
#include "tests/support/run.h"

static long countdown; /* the allocation that takes it to 0 fails */
static long live_chunks;

static void *chunk_calloc(size_t count, size_t size) {
    if (--countdown == 0)
        return nullptr;
    live_chunks++;
    return calloc(count, size);
}

static void chunk_free(void *bytes) {
    live_chunks -= bytes != nullptr;
    free(bytes);
}

#define CHUNK_BYTES 0
#define calloc chunk_calloc
#define free chunk_free
#include "core/base/arena.c" // NOLINT(bugprone-suspicious-include)
#undef calloc
#undef free

static void *crypto_malloc(size_t size, const char *, int) {
    return --countdown == 0 ? nullptr : malloc(size);
}

static void *crypto_realloc(void *bytes, size_t size, const char *, int) {
    return --countdown == 0 ? nullptr : realloc(bytes, size);
}

static void crypto_free(void *bytes, const char *, int) {
    free(bytes);
}

static const struct plan_order FIRST_VISIT = {.native = TARGET_COUNT, .libraries = ""};

struct trial {
    const char *head; /* of the answer; nullptr if the job ran out */
    bool struck;      /* it came as far as the failing allocation */
};

static struct trial try_plan(const char *body, struct slice order, long failing) {
    static const struct worker_setup setup = {.settings = {.max_timeout_ms = 60000},
                                              .sandboxed = true};
    long chunks_before = live_chunks;
    countdown = failing;
    struct task task = {&setup, arena_new(SIZE_MAX), order, .payload = {body, strlen(body)}};
    bool done = task.arena && arena_try(task.arena, plan_task, &task);
    struct trial trial = {.struck = countdown <= 0};
    countdown = 0;
    long chunks_of_job = live_chunks - chunks_before;
    if (done) {
        struct plan plan = {};
        assert_true(wire_decode(nullptr, plan_codec, task.result, &plan));
        trial.head = arena_strndup(scratch(), plan.head.bytes, plan.head.size);
    }
    long chunks_left = live_chunks - chunks_of_job;
    arena_free(task.arena);
    assert_int_equal(live_chunks, chunks_left);
    return trial;
}

static void fail_each(const char *body, struct plan_order order, const char *expected) {
    enum { FEW = 10 };
    struct slice encoded = wire_encode_in(scratch(), plan_order_codec, &order);
    const char *whole = try_plan(body, encoded, LONG_MAX).head;
    assert_contains(whole, expected);
    long failing = 0;
    struct trial trial;
    do {
        trial = try_plan(body, encoded, ++failing);
        if (trial.head || !trial.struck)
            assert_string_equal(trial.head ? trial.head : "out of memory", whole);
    } while (trial.struck);
    assert_true(failing > FEW);
}

static struct plan_order simulation(const struct runnable *runnable) {
    struct plan_order order = FIRST_VISIT;
    order.outcome_count = 1;
    order.outcomes[0].ok = true;
    order.run.stage = RUN_TO_BIND;
    if (runnable)
        order.run.runnable = wire_encode_in(scratch(), runnable_codec, runnable);
    return order;
}

static void a_kernel_with_every_output(void **) {
    fail_each(dump(with(example("shift"), "{'emit': ['regions', 'kernel', 'script']}")),
              FIRST_VISIT, "\"regions\":");
}

static void a_script_on_the_simulator(void **) {
    json_t *request = json(
        "{'target': 'sm_90', 'route': 'direct', 'script': 'kernel k(A: float32[2], B: int8[3]) "
        "block(2) { scope s { A[threadIdx.x] = B[2] * 0.1 }; print B[0] }'}");
    fail_each(dump(simulated(request, "'args': [{'data': [1, 2], 'return': 'data'},"
                                      " {'base64': 'AQ ID', 'return': 'base64'}]")),
              simulation(nullptr), "\"AQID\"");
}

static void a_launch_for_a_gpu(void **) {
    fail_each(dump(with(example("shift"), "{'run': {'args': [{'fill': 'iota'}, {'expect': 1}]}}")),
              FIRST_VISIT, "\"ok\":true");
}

static void cuda_before_and_after_its_compile(void **) {
    const char *body =
        dump(with(cuda_request("#include \"a.h\"\ntemplate <int N> __global__ void k() {}"),
                  "{'headers': {'a.h': '#include <cuda_fp16.h>'}, 'names': ['k<1>'],"
                  " 'options': ['-DN=1', '-Xptxas', '-O2,-v'], 'run': {'args': [{'struct': 8}]}}"));
    fail_each(body, FIRST_VISIT, "\"ok\":true");
    struct plan_order timed_out = FIRST_VISIT;
    timed_out.outcome_count = 1;
    timed_out.outcomes[0].fate = FATE_TIMED_OUT;
    fail_each(body, timed_out, "\"timeout\"");
}

static void ptx_that_faults_on_the_simulator(void **) {
    struct runnable runnable = {
        .ptx = ".version 9.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p) {\n"
               ".reg .b64 a;\nld.param.u64 a, [p];\nst.global.u32 [a+4], 1;\nret;\n}"};
    VEC_PUSH(scratch(), &runnable.functions,
             (struct compiler_function){.name = "k", .symbol = "k"});
    json_t *request = keep(json_pack("{ssss}", "target", "sm_90", "ptx", runnable.ptx));
    fail_each(dump(simulated(request, "'args': [{'dtype': 'int32', 'shape': [1]}]")),
              simulation(&runnable), "\"out-of-bounds\"");
}

static void requests_with_faults(void **) {
    fail_each("{\"target\": [1.5, \"a string that outgrows the parser's first buffer\"],}",
              FIRST_VISIT, "trailing comma");
    fail_each(
        dump(json("{'target': 'SM90', 'optons': [], 'script': 'kernel k() { x = \u22121 }'}")),
        FIRST_VISIT, "typographic dash");
}

int main() {
    if (!CRYPTO_set_mem_functions(crypto_malloc, crypto_realloc, crypto_free))
        return EXIT_FAILURE;
    isa_grammar(); /* as the spawner does before any job */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_with_every_output),
        cmocka_unit_test(a_script_on_the_simulator),
        cmocka_unit_test(a_launch_for_a_gpu),
        cmocka_unit_test(cuda_before_and_after_its_compile),
        cmocka_unit_test(ptx_that_faults_on_the_simulator),
        cmocka_unit_test(requests_with_faults),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
