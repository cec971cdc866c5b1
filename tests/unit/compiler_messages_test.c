/* Where the compiler's messages land, and what they say. */
#include "tests/unit/compiler_fixture.h"

#include "core/base/buf.h"
#include "core/base/limits.h"

#define BAD_HELPER(name)                             \
    "__device__ __forceinline__ void " name "() {\n" \
    "    asm volatile(\"bogus.b32;\");\n"            \
    "}\n"

static struct compiler_message first_error(const char *source) {
    return first_message(cuda_job(source), SEVERITY_ERROR);
}

static void columns_count_characters(void **) {
    assert_place(first_error("\n__global__ void k() {\n\t/* \xc3\xa9\xe2\x82\xac */ nope; }"),
                 COMPILER_ORIGIN_SOURCE, 0, 3, 11);
}

static void implicit_names_do_not_move_lines(void **) {
    assert_place(first_error("#include <stdio.h> /* two\nlines */\n"
                             "__global__ void k(uint *p) {\n*p = nope; }"),
                 COMPILER_ORIGIN_SOURCE, 0, 4, 6);
}

static void a_message_in_a_header_names_it(void **) {
    struct compiler_job job = cuda_job("#include \"sub/copy (1).h\"\n");
    add_header(&job, "other.h", "");
    add_header(&job, "sub/copy (1).h", "\xef\xbb\xbf// one\r\nint int;");
    assert_place(first_message(job, SEVERITY_ERROR), COMPILER_ORIGIN_HEADER, 1, 2, 5);
}

static void line_directives_hold_for_the_code_and_not_for_messages(void **) {
    struct compiler_job job = cuda_job("#line 700 \"other.cu\"\n"
                                       "__global__ void k(int *p) { *p = __LINE__;\n"
                                       "# 5 \"third.cu\"\n"
                                       "int unused; }");
    assert_place(first_message(job, SEVERITY_WARNING), COMPILER_ORIGIN_SOURCE, 0, 4, 5);
    assert_has(compiler_run(arena, &job).ptx, ", 700;");
}

static void real_lines_neither_add_errors_nor_hide_them(void **) {
    const char *const faults[] = {"__device__ int x = nope;", "static_assert(__LINE__ != 701);"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct compiler_job job = cuda_job(arena_printf(
            arena, "#line 700 \"a\\\nb\"\nstatic_assert(__LINE__ == 700);\n%s\n", faults[i]));
        struct compiler_result result = compiler_run(arena, &job);
        assert_int_equal(result.messages.count, 1);
        assert_int_equal(result.messages.items[0].line, 4);
    }
}

static void an_error_in_the_toolkit_lands_on_the_use(void **) {
    struct compiler_message message =
        first_error("#include <array>\n__global__ void k(std::array<int, 2> a) {\n"
                    "    std::get<5>(a) = 1;\n}\n");
    assert_int_equal(message.line, 3);
    assert_has(message.text, "\nin cuda/std/");
    assert_null(strstr(message.text, "/proc"));
}

static void an_error_while_including_lands_on_the_include(void **) {
    struct compiler_message message =
        first_error("#include <stdio.h>\n#define __half2 1\n#include <cuda_fp16.h>\n");
    assert_place(message, COMPILER_ORIGIN_SOURCE, 0, 3, 10);
    assert_has(message.text, "in cuda_fp16.h");
}

static void notes_and_candidates_join_their_message(void **) {
    struct compiler_job job = cuda_job("__device__ void f(int);\n__device__ void f(float);\n"
                                       "template <class T> __device__ void g(T t) { f(t); }\n"
                                       "__global__ void k() { g(1.0); }");
    struct compiler_result result = compiler_run(arena, &job);
    assert_int_equal(result.messages.count, 1);
    assert_place(result.messages.items[0], COMPILER_ORIGIN_SOURCE, 0, 3, 45);
    assert_has(result.messages.items[0].text, "\"f(float)\" (declared at line 2)");
    assert_has(result.messages.items[0].text, "[with T=double]\" at line 4");

    job.generated = true;
    assert_null(strstr(first_message(job, SEVERITY_ERROR).text, "line"));
}

static void an_open_brace_is_reported_at_the_end(void **) {
    assert_place(first_error("__global__ void k() {\n  return;"), COMPILER_ORIGIN_SOURCE, 0, 2, 10);
}

static void the_assemblers_errors_land_on_the_asm(void **) {
    struct compiler_job job = cuda_job("#include \"a.h\"\n" KERNEL("bad();"));
    add_header(&job, "a.h", "#line 40\n" BAD_HELPER("bad"));
    struct compiler_message message = first_message(job, SEVERITY_ERROR);
    assert_place(message, COMPILER_ORIGIN_HEADER, 0, 3, 5);
    assert_has(message.text, "bogus");
}

static void in_generated_source_they_land_on_each_call(void **) {
    struct compiler_job job =
        cuda_job(BAD_HELPER("ptx_bogus_b32")
                     BAD_HELPER("in_prelude") "extern \"C\" __global__ void k(float *p) {\n"
                                              "    ptx_bogus_b32();\n"
                                              "    *p = 1;\n"
                                              "    ptx_bogus_b32();\n"
                                              "    in_prelude();\n"
                                              "}\n");
    job.generated = true;
    struct compiler_result result = compiler_run(arena, &job);
    const uint32_t lines[] = {8, 10, 5};
    assert_int_equal(result.messages.count, COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(result.messages.items[i].line, lines[i]);
}

static void a_message_about_a_kernel_lands_on_its_name(void **) {
    struct compiler_message message =
        first_error(KERNEL("") "namespace ns { __global__ void big(int *p) {\n"
                               "    __shared__ int s[20000]; s[*p] = 1; *p = s[p[1]]; } }");
    assert_place(message, COMPILER_ORIGIN_SOURCE, 0, 2, 32);
    assert_has(message.text, "'ns::big' uses too much shared data");
    assert_has(message.help, "extern __shared__");
}

static void a_loss_of_performance_is_a_warning(void **) {
    struct compiler_job job =
        cuda_job("\n" KERNEL("asm volatile(\"setmaxnreg.inc.sync.aligned.u32 64;\");"));
    job.target = TARGET_90a;
    struct compiler_message message = first_message(job, SEVERITY_WARNING);
    assert_has(message.text, "Potential Performance Loss");
    assert_int_equal(message.line, 2);
}

static void a_bad_name_is_blamed(void **) {
    const char *const names[] = {"k<nope>",   "k<",        "k<int>\n#error pasted",
                                 "k<int> \\", "k<int> /*", " "};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct compiler_job job = cuda_job("template <class T> __global__ void k() {}");
        VEC_PUSH(arena, &job.names, "k<float>");
        VEC_PUSH(arena, &job.names, names[i]);
        struct compiler_message message = first_message(job, SEVERITY_ERROR);
        assert_int_equal(message.origin, COMPILER_ORIGIN_NAME);
        assert_int_equal(message.index, 1);
        assert_null(strstr(message.text, "pasted"));
    }
}

static void a_bad_option_is_blamed(void **) {
    struct compiler_job job = cuda_job(KERNEL(""));
    VEC_PUSH(arena, &job.options, "--define-macro=N=1");
    VEC_PUSH(arena, &job.options, "--define-macro=F(=1");
    assert_place(first_message(job, SEVERITY_ERROR), COMPILER_ORIGIN_OPTION, 1, 0, 0);
}

static void common_slips_get_help(void **) {
    const char *const cases[][2] = {
        {KERNEL("*p = threadidx.x;"), "`threadIdx`"},
        {KERNEL("float total = 1; *p = totl;"), "`total`"},
        {KERNEL("half h;"), "<cuda_fp16.h>"},
        {KERNEL("*p = rand();"), "host code"},
        {KERNEL("*p = \u22121;"), "outside ASCII"},
        {"#include \"util.h\"", "`headers`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_has(first_error(cases[i][0]).help, cases[i][1]);
}

static void a_users_text_stays_text(void **) {
    struct compiler_job job =
        cuda_job("static_assert(false, \"one\\nptxas error   : two \\xff\\xc3\");");
    struct compiler_result result = compiler_run(arena, &job);
    assert_int_equal(result.messages.count, 1);
    assert_has(result.messages.items[0].text, "one ptxas error   : two ?\?\"");
    assert_int_equal(result.messages.items[0].column, 1);
}

static void messages_are_bounded_and_keep_the_error(void **) {
    struct buf source = {.arena = arena};
    for (int i = 0; i < 2 * LIMIT_DIAGNOSTICS; i++)
        buf_printf(&source, "#warning %05000d\n", i);
    buf_puts(&source, "static_assert(false, \"last\");\n");
    struct compiler_job job = cuda_job(buf_text(&source));
    struct compiler_result result = compiler_run(arena, &job);
    assert_in_range(result.messages.count, 2, LIMIT_DIAGNOSTICS);
    assert_in_range(strlen(result.messages.items[0].text), 100, 2100);
    assert_has(result.messages.items[result.messages.count - 1].text, "last");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_count_characters),
        cmocka_unit_test(implicit_names_do_not_move_lines),
        cmocka_unit_test(a_message_in_a_header_names_it),
        cmocka_unit_test(line_directives_hold_for_the_code_and_not_for_messages),
        cmocka_unit_test(real_lines_neither_add_errors_nor_hide_them),
        cmocka_unit_test(an_error_in_the_toolkit_lands_on_the_use),
        cmocka_unit_test(an_error_while_including_lands_on_the_include),
        cmocka_unit_test(notes_and_candidates_join_their_message),
        cmocka_unit_test(an_open_brace_is_reported_at_the_end),
        cmocka_unit_test(the_assemblers_errors_land_on_the_asm),
        cmocka_unit_test(in_generated_source_they_land_on_each_call),
        cmocka_unit_test(a_message_about_a_kernel_lands_on_its_name),
        cmocka_unit_test(a_loss_of_performance_is_a_warning),
        cmocka_unit_test(a_bad_name_is_blamed),
        cmocka_unit_test(a_bad_option_is_blamed),
        cmocka_unit_test(common_slips_get_help),
        cmocka_unit_test(a_users_text_stays_text),
        cmocka_unit_test(messages_are_bounded_and_keep_the_error),
    };
    return cmocka_run_group_tests(tests, load_compiler, free_arena);
}
