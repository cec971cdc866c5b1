/* A request's own files, host code among them, and what comes out of a compile. */
#include "tests/unit/compiler_fixture.h"

static void includes_resolve_as_on_a_file_system(void **) {
    struct compiler_job job = cuda_job("#include <sub/a.h>\n#include \"./sub/../sub/a.h\"\n"
                                       "#if !__has_include(\"c.h\") || __has_include(\"d.h\")\n"
                                       "#error\n#endif\n"
                                       "__global__ void k(int *p) { *p = B + C + TOP; }");
    add_header(&job, "./sub/a.h",
               "#pragma once\nstruct once {};\n"
               "#include \"b.h\"\n#include \"../c.h\"\n#include \"top.h\"");
    add_header(&job, "b.h", "#error the one beside a.h comes first");
    add_header(&job, "sub/b.h", "#define B 100");
    add_header(&job, "c.h", "#define C 20");
    add_header(&job, "top.h", "#define TOP 3");
    assert_has(compile_clean(job).ptx, ", 123;");
}

static void a_macro_may_name_a_header(void **) {
    struct compiler_job job = cuda_job("#include CONFIG\n__global__ void k(int *p) { *p = N; }");
    VEC_PUSH(arena, &job.options, "--define-macro=CONFIG=\"float.h\"");
    add_header(&job, "float.h", "#define N 456");
    assert_has(compile_clean(job).ptx, ", 456;");
}

static void a_header_does_not_replace_the_toolkits_own(void **) {
    struct compiler_job job = cuda_job("#include <cuda_fp16.h>\n" KERNEL("*p = half(2.f);"));
    add_header(&job, "cuda_fp16.hpp", "#error cuda_fp16.h includes a file of this name");
    compile_clean(job);
}

static void two_headers_cannot_share_a_path(void **) {
    struct compiler_job job = cuda_job(KERNEL(""));
    add_header(&job, "a.h", "");
    add_header(&job, "./a.h", "");
    assert_place(first_message(job, SEVERITY_ERROR), COMPILER_ORIGIN_HEADER, 1, 0, 0);
}

static void text_that_only_looks_like_an_include_stays(void **) {
    struct compiler_job job =
        cuda_job("/* \n#include \"a.h\" */ // \\\n#include \"a.h\"\n"
                 "constexpr int n = 1'000; constexpr char quote = '\"';\n"
                 "static_assert(sizeof(R\"x()\"\n#include \"a.h\")x\") == 18);\n"
                 "#include \"a.h\"\n" KERNEL("*p = n + quote + once;"));
    add_header(&job, "a.h", "constexpr int once = 1;");
    compile_clean(job);
}

static void assert_same_cubin(struct compiler_result a, struct compiler_result b) {
    assert_int_equal(a.cubin_size, b.cubin_size);
    assert_memory_equal(a.cubin, b.cubin, a.cubin_size);
}

static void files_from_windows_give_the_same_cubin(void **) {
    struct compiler_job clean = cuda_job("#include \"a.h\"\n" KERNEL("*p = N;"));
    add_header(&clean, "a.h", "#define N \\\n 5\n");
    struct compiler_job saved =
        cuda_job("\xef\xbb\xbf#include \"a.h\"\r\n" KERNEL("*p = N;") "// end");
    add_header(&saved, "a.h", "\xef\xbb\xbf#define N \\\r\n 5");
    assert_same_cubin(compile_clean(clean), compile_clean(saved));
}

static void cubins_repeat_and_hold_no_path_of_the_server(void **) {
    const char *const options[] = {"--generate-line-info", "--device-debug"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct compiler_job job =
            cuda_job("#include <cuda_fp16.h>\n"
                     "namespace { __global__ void k(half *p) { assert(p); *p = hsin(*p); } }\n");
        VEC_PUSH(arena, &job.options, options[i]);
        VEC_PUSH(arena, &job.names, "k");
        struct compiler_result result = compile_clean(job);
        assert_same_cubin(result, compile_clean(job));
        const char *toolkit = toolchain->readable.items[0];
        assert_null(memmem(result.cubin, result.cubin_size, toolkit, strlen(toolkit)));
        assert_null(strstr(result.ptx, toolkit));
        assert_false(result.transient);
    }
}

static void source_that_reads_the_clock_is_transient(void **) {
    assert_true(compile_clean(cuda_job(KERNEL("*p = __TIME__[7];"))).transient);
}

static const char device_part[] =
    "constexpr int twice(int n) { return 2 * n; }\n"
    "struct Shape { virtual void print(); float x; };\n"
    "__global__ void add(float *p) { p[twice(threadIdx.x)] += sizeof(Shape); }\n";

static const char host_part[] =
    "#include <iostream>\n#include <vector>\n"
    "std::vector<float> table;\n"
    "static float *on_device;\n"
    "struct Timer {\n"
    "    cudaEvent_t event;\n"
    "    Timer() : event{} { cudaEventCreate(&event); }\n"
    "    ~Timer() { cudaEventDestroy(event); }\n"
    "    int operator()() const { return rand(); }\n"
    "    float read();\n"
    "};\n"
    "float Timer::read() { return rand(); }\n"
    "__host__ void fill(std::vector<float> &all) { for (auto &x : all) x = rand(); }\n"
    "static void wait(std::chrono::seconds time) {}\n"
    "int main() {\n"
    "#define BLOCKS 4\n"
    "    cudaMalloc(&on_device, 64);\n"
    "    add<<<BLOCKS, 32>>>(on_device);\n"
    "    std::cout << \"}\" << std::endl;\n"
    "}\n"
    "static_assert(BLOCKS == 4);\n";

static void a_whole_program_gives_its_kernels(void **) {
    const char *program = arena_printf(arena, "%s%s", device_part, host_part);
    assert_string_equal(compile_clean(cuda_job(program)).ptx,
                        compile_clean(cuda_job(device_part)).ptx);
}

static void errors_in_kernels_are_reported_beside_host_code(void **) {
    const char *program =
        arena_printf(arena, "#define ENTRY __global__\nENTRY void bad() { nope; }\n%s%s",
                     device_part, host_part);
    struct compiler_job job = cuda_job(program);
    struct compiler_result result = compiler_run(arena, &job);
    assert_false(result.ok);
    assert_int_equal(result.messages.count, 1);
    assert_place(result.messages.items[0], COMPILER_ORIGIN_SOURCE, 0, 2, 20);
}

static void a_kernel_cannot_call_what_was_left_out(void **) {
    struct compiler_job job = cuda_job("int noise() { return rand(); }\n" KERNEL("*p = noise();"));
    for (int assemble = 0; assemble <= 1; assemble++) {
        job.want_cubin = assemble;
        struct compiler_message message = first_message(job, SEVERITY_ERROR);
        assert_place(message, COMPILER_ORIGIN_SOURCE, 0, 2, 1);
        assert_has(message.help, "__device__");
    }
}

static void a_slip_in_device_code_does_not_pass_for_host_code(void **) {
    const char *const sources[] = {
        "__globa__ void lost(float *p) { *p = 1; }\nint main() { cudaFree(0); }\n",
        "void lost(float *p) { p[threadIdx.x] = nope; }\nint main() { cudaFree(0); }\n",
        "float helper(float x) { return x * nope; }\n",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct compiler_job job = cuda_job(arena_printf(arena, "%s" KERNEL(""), sources[i]));
        assert_int_equal(first_message(job, SEVERITY_ERROR).line, 1);
    }
}

static void a_macro_that_also_makes_a_kernel_is_not_removed(void **) {
    struct compiler_job job =
        cuda_job("#define BOTH(k) __global__ void k() {} void go() { cudaFree(0); }\n"
                 "BOTH(lost);\n" KERNEL(""));
    assert_int_equal(first_message(job, SEVERITY_ERROR).line, 2);
}

static void line_directives_do_not_mislead_the_removal(void **) {
    const char *kernel = "__global__ void k(int *p) { int x;\n    x = 5;\n    *p = x; }\n";
    const char *program =
        arena_printf(arena, "%s#line 2\nint on_host;\nint main() { cudaFree(0); }\n", kernel);
    assert_string_equal(compile_clean(cuda_job(program)).ptx, compile_clean(cuda_job(kernel)).ptx);
}

static void a_template_launched_from_the_host_is_pointed_out(void **) {
    struct compiler_job job = cuda_job(KERNEL("") "template <int N> __global__ void t() {}\n"
                                                  "int main() { t<4><<<1, 1>>>(); }");
    struct compiler_message message = first_message(job, SEVERITY_WARNING);
    assert_int_equal(message.line, 3);
    assert_has(message.help, "`names`");
}

static void functions_have_readable_names(void **) {
    struct compiler_job job =
        cuda_job("template <class T, int N> __global__ void add(T *) {}\n"
                 "template __global__ void add<int, 1>(int *);\n"
                 "namespace ns { __global__ void one(void (*)(int)) {} }\n"
                 "__global__ void two(int) {}\n__global__ void two(float) {}\n" KERNEL(""));
    VEC_PUSH(arena, &job.names, "add<size_t,4>");
    VEC_PUSH(arena, &job.names, "add<unsigned long, 2 + 2>");
    struct compiler_result result = compile_clean(job);
    const char *const names[] = {"add<size_t,4>",
                                 "add<unsigned long, 2 + 2>",
                                 "add<int, 1>",
                                 "ns::one",
                                 "two(int)",
                                 "two(float)",
                                 "k"};
    assert_int_equal(result.functions.count, COUNT_OF(names));
    struct map found = {.arena = arena};
    VEC_EACH (function, &result.functions) {
        map_add(&found, function->name);
        assert_in_range(function->registers, 1, 32);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_non_null(map_get(&found, names[i]));
    assert_string_equal(result.functions.items[0].symbol, "_Z3addImLi4EEvPT_");
    assert_string_equal(result.functions.items[1].symbol, "_Z3addImLi4EEvPT_");
}

static void functions_have_their_own_resources(void **) {
    struct compiler_job job = cuda_job(
        "__global__ void tile(int *p) { __shared__ int s[100]; s[*p] = 1; *p = s[p[1]]; }\n"
        "__global__ void __maxnreg__(24) crowded(volatile float *p) {\n"
        "    float v[64];\n"
        "    _Pragma(\"unroll\") for (int i = 0; i < 64; i++) v[i] = p[i];\n"
        "    _Pragma(\"unroll\") for (int i = 0; i < 64; i++) p[i] = v[63 - i];\n"
        "}\n");
    const struct compiler_function *functions = compile_clean(job).functions.items;
    assert_int_equal(functions[0].shared_bytes, 400);
    assert_int_equal(functions[0].spill_bytes, 0);
    assert_int_equal(functions[1].shared_bytes, 0);
    assert_int_equal(functions[1].registers, 24);
    assert_in_range(functions[1].spill_bytes, 4 * (64 - 24), 1024);
    assert_in_range(functions[1].stack_bytes, 4 * (64 - 24), 1024);
}

static void no_kernels_is_a_warning_with_or_without_a_cubin(void **) {
    struct compiler_job job = cuda_job("template <class T> __global__ void k(T *) {}");
    for (int assemble = 0; assemble <= 1; assemble++) {
        job.want_cubin = assemble;
        assert_int_equal(first_message(job, SEVERITY_WARNING).code, DIAG_NO_KERNELS);
    }
}

static void every_target_compiles(void **) {
    TARGET_EACH (target, TARGETS_ALL) {
        struct compiler_job job = cuda_job(KERNEL("*p = 1;"));
        job.target = target;
        struct compiler_result result = compile_clean(job);
        assert_has(result.ptx, arena_printf(arena, ".target %s\n", target_info(target)->name));
        assert_memory_equal(result.cubin, "\177ELF", 4);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_resolve_as_on_a_file_system),
        cmocka_unit_test(a_macro_may_name_a_header),
        cmocka_unit_test(a_header_does_not_replace_the_toolkits_own),
        cmocka_unit_test(two_headers_cannot_share_a_path),
        cmocka_unit_test(text_that_only_looks_like_an_include_stays),
        cmocka_unit_test(files_from_windows_give_the_same_cubin),
        cmocka_unit_test(cubins_repeat_and_hold_no_path_of_the_server),
        cmocka_unit_test(source_that_reads_the_clock_is_transient),
        cmocka_unit_test(a_whole_program_gives_its_kernels),
        cmocka_unit_test(errors_in_kernels_are_reported_beside_host_code),
        cmocka_unit_test(a_kernel_cannot_call_what_was_left_out),
        cmocka_unit_test(a_slip_in_device_code_does_not_pass_for_host_code),
        cmocka_unit_test(a_macro_that_also_makes_a_kernel_is_not_removed),
        cmocka_unit_test(line_directives_do_not_mislead_the_removal),
        cmocka_unit_test(a_template_launched_from_the_host_is_pointed_out),
        cmocka_unit_test(functions_have_readable_names),
        cmocka_unit_test(functions_have_their_own_resources),
        cmocka_unit_test(no_kernels_is_a_warning_with_or_without_a_cubin),
        cmocka_unit_test(every_target_compiles),
    };
    return cmocka_run_group_tests(tests, load_compiler, free_arena);
}
