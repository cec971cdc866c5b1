/* A speed-up of 33x over a compile is 3% of it. */
#include "tests/bench/findings.h"

#include "core/base/buf.h"
#include "core/findings/findings.h"
#include "core/ptx/parse.h"
#include "tests/bench/measure.h"

enum { ROUNDS = 15 };

/* All that a worker adds to a compile: it parses the PTX, and checks it. */
static double sample_checker(const struct side *side, int) {
    const char *ptx = text_at(side->request, "ptx");
    double started_ms = clock_ms();
    struct arena *arena = arena_new(SIZE_MAX);
    struct ptx_module *module = ptx_parse(arena, ptx, nullptr);
    assert_null(module->unread);
    struct findings_options options = {FINDINGS_ASSEMBLED, .targets = TARGET_BIT(TARGET_90)};
    assert_int_equal(findings_check(module, &options).count, 0);
    arena_free(arena);
    return clock_ms() - started_ms;
}

static struct side checker_of(const struct daemon *daemon, const char *ptx, double per) {
    return (struct side){sample_checker, daemon, .request = keep(json_pack("{ss}", "ptx", ptx)),
                         .per = per};
}

static void against_compile(const struct daemon *daemon, const char *name) {
    json_t *request = with(cuda_request(read_file(format("tests/bench/twins/%s.cu", name))),
                           format("{'target': '%s'}", text_at(example(name), "target")));
    json_t *answer = assert_accepted(compile(daemon, with(request, "{'emit': ['ptx']}")));
    measure((struct row){format("address checker: %s", name), "33x", ROUNDS,
                         checker_of(daemon, text_at(answer, "cubins/0/ptx"), 0),
                         in_process(request)});
}

/* Loops of ten instructions, whose store only its guard keeps in bounds: each takes a search. */
static void with_instructions(const struct daemon *daemon, int count) {
    struct buf ptx = {.arena = scratch()};
    buf_puts(&ptx, ".version 8.0 .target sm_90 .address_size 64 .entry k() .reqntid 256 {\n"
                   ".reg .pred p; .reg .b32 t, i, j, a, v; .shared .align 4 .b8 s[4096];\n");
    for (int n = 0; n < count / 10; n++)
        buf_printf(&ptx,
                   "mov.u32 t, %%tid.x; mov.u32 i, 0;\nL%d: mad.lo.s32 j, i, 256, t;\n"
                   "mov.u32 a, s; mad.lo.s32 a, j, 4, a; setp.lt.u32 p, j, %d;\n"
                   "@p st.shared.b32 [a], t;\nadd.s32 i, i, 1; setp.lt.u32 p, i, 5; @p bra L%d;\n",
                   n, 900 + n % 100, n);
    buf_puts(&ptx, "}\n");
    measure((struct row){format("address checker: %d instructions, per 1000", count), "the same",
                         ROUNDS, .ptxd = checker_of(daemon, buf_text(&ptx), count / 1000.0)});
}

void measure_findings(const struct daemon *daemon) {
    static const char *const twins[] = {"shift", "reduce", "softmax", "matmul"};
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        against_compile(daemon, twins[i]);
    for (int count = 1000; count <= 100000; count *= 10)
        with_instructions(daemon, count);
}
