/* What the lowering writes for a statement, and that either assembler takes it. */
#include <string.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "core/ptx/parse.h"
#include "core/ptx/print.h"
#include "protocol/direct_options.h"
#include "protocol/program.h"
#include "server/assembler/assembler.h"
#include "tests/support/client.h"
#include "tests/support/generate.h"
#include "tests/support/unit.h"

static struct program lower_script(struct arena *arena, const char *script, enum target target,
                                   const char *flags) {
    struct diags *diags = diags_new(arena);
    string_vec words = {};
    for (char *word, *rest = arena_printf(arena, "%s", flags);
         (word = strsep(&rest, " ")) && *word;)
        VEC_PUSH(arena, &words, word);
    struct options options = options_check(&words, diags);
    struct program_request request = {.script = script,
                                      .targets = TARGET_BIT(target),
                                      .direct = true,
                                      .arithmetic =
                                          direct_options_read(&options, false, diags).arithmetic};
    struct program program = program_prepare(&request, diags);
    VEC_EACH (diag, &diags->list) {
        if ((*diag)->severity == SEVERITY_ERROR)
            fail_msg("%s in\n%s", (*diag)->message, script);
    }
    return program;
}

static const char *lower_body(struct arena *arena, const char *body, const char *flags) {
    const char *script = arena_printf(
        arena,
        "kernel k(n: int32, u: uint32, x: float32, y: float32, F: float32[64], A: int32[64]) "
        "block(32) {\n%s\n}",
        body);
    return lower_script(arena, script, TARGET_90a, flags).source;
}

static struct compiler_result assemble(struct arena *arena, const struct backend *backend,
                                       const char *ptx, enum target target) {
    struct compiler_job job = {.source = ptx, .generated = true, .target = target};
    struct compiler_result result = assembler_run(arena, backend, &job);
    if (!result.ok)
        fail_msg("line %u: %s", result.messages.items->line, result.messages.items->text);
    return result;
}

static const struct backend *best_backend(struct arena *arena) {
    const char *error;
    const struct backend *backend = assembler_load_best(arena, &error);
    assert_non_null(backend);
    return backend;
}

static void statements_become_few_instructions(void **state) {
    static const char *const cases[][2] = {
        {"let row = n * 3\nA[row + 2] = row", "+8], %row;"},
        {"var v: int32 = n\nv = v * n + 1\nA[0] = v", "mad.lo.s32 %v, %v, %n, 1;"},
        {"var v: int32 = n\nlet old = v\nv = 2\nA[v] = old",
         "mov.b32 %old, %v;\n    mov.b32 %v, 2;"},
        {"A[0] = u / 3", "mul.hi.u32 %r0, %u, 2863311531;\n    shr.u32 %r1, %r0, 1;"},
        {"A[0] = threadIdx.x / 7", "%thread_x, 613566757;\n    st.global"},
        {"A[0] = n < 64 ? A[n] : 0", "bra $chosen;\n    mul.wide.s32"},
        {"for i in range(4) { A[i] = n }", "mov.b32 %i, 0;\n    mov.b64 %A_at, %A;\n$for_i:"},
        {"for i in range(n) { A[i + 1] = 7 }",
         "st.global.s32 [%A_at+4], 7;\n    add.u64 %A_at, %A_at, 4;"},
        {"for i in range(n) { A[i] = 7 }", "add.s32 %i, %i, 4;"},
        {"for i in range(n) { A[i * n] = 7; if x < y { break } }", "add.s32 %i, %i, 1;"},
        {"for i in range(0u, u, 3u) { A[i] = 7 }", "mul.wide.u32 %rd0, %i, 4;"},
        {"var v: int32 = 7\n@(!(x < y)) ptx ld.global.s32 v, addr(A, -4)\nA[0] = v",
         "@!%p0 ld.global.s32 %v, [%A+-4];"},
        {"@false ptx trap", "mov.pred %p0, 0;\n    @%p0 trap;"},
        {"let tid = n * 3\nlet r0 = n * 5\nA[tid] = r0", "%tid_1, %r0_;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(lower_body(*state, cases[i][0], ""), cases[i][1]);
}

static void options_choose_the_instructions(void **state) {
    static const char *const cases[][4] = {
        {"", "fma.rn.f32", "div.rn.f32", "sqrt.rn.f32"},
        {"--fmad=false", "mul.rn.f32", "add.rn.f32", "div.rn.f32"},
        {"--use_fast_math", "fma.rn.ftz.f32", "div.approx.ftz.f32", "sqrt.approx.ftz.f32"},
        {"--prec-div=false --ftz=true", "fma.rn.ftz.f32", "div.full.ftz.f32", "sqrt.rn.ftz.f32"},
        {"--prec-div=true --ftz=false --use_fast_math", "fma.rn.f32", "div.rn.f32",
         "sqrt.approx.f32"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *ptx = lower_body(*state, "F[0] = sqrt(x * y + x) / y", cases[i][0]);
        for (size_t k = 1; k < COUNT_OF(cases[i]); k++)
            assert_contains(ptx, cases[i][k]);
    }
}

static void the_module_knows_what_the_tree_knew(void **state) {
    const struct ptx_module *module =
        lower_script(
            *state,
            "kernel k(n: int32, A: int32[8, 4] align(64), B: int32[n]) grid(3, n) block(32) {\n"
            "shared big: int32[16384] align(128)\nshared small: int32[4]\n"
            "small[0] = big[1]\n}",
            TARGET_90, "")
            .plain_module;
    const struct ptx_function *kernel = module->functions.items[0];
    assert_int_equal(kernel->params.items[1].variable->pointee->bytes, 128);
    assert_int_equal(kernel->params.items[1].variable->pointee->align, 64);
    assert_int_equal(kernel->params.items[2].variable->pointee->bytes, 0);
    assert_int_equal(kernel->grid[0], 3);
    assert_int_equal(kernel->grid[1], 0);
    assert_int_equal(ptx_directive(kernel, "reqntid")->values[0], 32);
    assert_int_equal(kernel->variables.items[1]->pool_offset, 65536);
    const struct ptx_instruction *load =
        &kernel->instructions.items[kernel->instructions.count - 3];
    assert_int_equal(load->place.line, 4);
    assert_int_equal(load->place.column, 12);
}

/* Every conversion, every operator on uint128, and a print of every dtype. */
static const char *script_of_every_dtype(struct arena *arena) {
    struct buf head = {.arena = arena};
    struct buf body = {.arena = arena};
    for (enum dtype to = DTYPE_BOOL; to <= DTYPE_FLOAT64; to++) {
        buf_printf(&head, "x%d: %s, X%d: %s[32], ", to, dtype_name(to), to, dtype_name(to));
        buf_printf(&body, "print x%d\n", to);
        for (enum dtype from = DTYPE_BOOL; from <= DTYPE_FLOAT64; from++)
            buf_printf(&body, "X%d[%d] = x%d\n", to, from, from);
    }
    static const char *const operators[] = {"+", "-", "*", "/", "%", "<<", ">>", "^", "<=", "!="};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        buf_printf(&body, "W[%zu] = -W[%zu] %s W[15]\n", i, i, operators[i]);
    return arena_printf(arena, "kernel k(%sW: uint128[16]) {\n%s}", buf_text(&head),
                        buf_text(&body));
}

static void every_dtype_assembles_for_old_and_new_targets(void **state) {
    static const enum target targets[] = {TARGET_75, TARGET_120};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        assemble(*state, best_backend(*state),
                 lower_script(*state, script_of_every_dtype(*state), targets[i], "").source,
                 targets[i]);
}

static void random_kernels_assemble_and_read_back(void **state) {
    for (uint64_t seed = 0; seed < generate_seed_count(20); seed++) {
        const char *script =
            generate_kernel(*state, seed % 2 ? FLAVOUR_VALUES : FLAVOUR_ACCESSES, seed);
        const char *ptx = lower_script(*state, script, TARGET_90, "").source;
        assemble(*state, best_backend(*state), ptx, TARGET_90);
        const struct ptx_module *module = ptx_parse(*state, ptx, nullptr);
        assert_null(module->unread);
        assemble(*state, best_backend(*state), ptx_print(module).text, TARGET_90);
    }
}

static void the_linker_counts_the_registers_of_what_is_called(void **state) {
    const char *error;
    assert_true(assembler_load(*state, &jit_link_backend, &error));
    const char *ptx = lower_body(*state,
                                 "shared S: float64[64]\nS[n] = n\nptx bar.sync 0\n"
                                 "F[0] = sqrt(S[1]) / S[u]",
                                 "");
    struct compiler_function *kernel =
        assemble(*state, &jit_link_backend, ptx, TARGET_90a).functions.items;
    const char *linked =
        strstr(jit_link_backend.assemble(*state, ptx, TARGET_90a, &(string_vec){}).log,
               "\ninfo    : used ");
    assert_contains(linked, arena_printf(*state, ": used %u registers", kernel->registers));
    assert_int_equal(kernel->shared_bytes, 512);
}

static void a_division_leaves_setmaxnreg_alone_in_a_whole_program(void **state) {
    if (access(tools_path(*state, ptx_compiler_backend.library), F_OK) != 0)
        skip();
    const char *script = "kernel k(F: float32[2]) block(128) max_registers(168) {\n"
                         "ptx setmaxnreg.inc.sync.aligned.u32 232\nF[0] = F[0] / F[1]\n}";
    const char *ptx = lower_script(*state, script, TARGET_90a, "").source;
    assert_int_equal(assemble(*state, best_backend(*state), ptx, TARGET_90a).messages.count, 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(statements_become_few_instructions),
        ARENA_TEST(options_choose_the_instructions),
        ARENA_TEST(the_module_knows_what_the_tree_knew),
        ARENA_TEST(every_dtype_assembles_for_old_and_new_targets),
        ARENA_TEST(random_kernels_assemble_and_read_back),
        ARENA_TEST(the_linker_counts_the_registers_of_what_is_called),
        ARENA_TEST(a_division_leaves_setmaxnreg_alone_in_a_whole_program),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
