/* Precompiled headers change nothing but the time. Each case is compared with a daemon that has
 * none. */
#include <glob.h>
#include <signal.h>

#include "tests/support/client.h"

#define FP16 "#include <cuda_fp16.h>\n"
#define BF16 "#include <cuda_bf16.h>\n"
#define KERNEL(value) "__global__ void k(__half *out) { *out = __float2half(" value "); }\n"

static struct daemon *plain;

static int start(void **state) {
    plain = daemon_start((struct daemon_options){.flags = FLAGS("--workers=1", "--pch-mb=0")});
    return daemon_setup(state);
}

static int stop(void **state) {
    daemon_stop(plain);
    return daemon_teardown(state);
}

static long total(const struct daemon *daemon, const char *name) {
    return daemon_info(daemon, format("precompiled_headers/%s", name));
}

/* The answer to a fresh compile, without its timings, once any builds that it caused are over. */
static json_t *compile_and_settle(const struct daemon *daemon, json_t *request) {
    json_t *answer = compile(daemon, with(request, "{'cache': false, 'emit': ['ptx']}"))->json;
    json_object_del(answer, "timings");
    WAIT_UNTIL(total(daemon, "building") == 0);
    return answer;
}

/* Compiles once and compares. Returns whether a precompiled header was used, and worked. */
static bool compare(const struct daemon *daemon, json_t *request) {
    long uses = total(daemon, "uses");
    long files = total(daemon, "files");
    json_t *answer = compile_and_settle(daemon, request);
    json_t *wanted = compile_and_settle(plain, request);
    assert_string_equal(dump(at(answer, "diagnostics")), dump(at(wanted, "diagnostics")));
    assert_true(json_equal(answer, wanted));
    return total(daemon, "uses") > uses && total(daemon, "files") == files;
}

/* Returns the answer. */
static json_t *assert_precompiled(const struct daemon *daemon, json_t *request) {
    json_t *answer = compile_and_settle(daemon, request);
    assert_true(compare(daemon, request));
    return answer;
}

static json_t *with_header(json_t *request, const char *name, const char *text) {
    json_t *copy = keep(json_deep_copy(request));
    json_object_update_recursive(copy, keep(json_pack("{s{ss}}", "headers", name, text)));
    return copy;
}

static json_t *cub_request(const char *name, int threads) {
    return with(cuda_request(format("#include <cub/block/block_reduce.cuh>\n"
                                    "__global__ void %s(int *data) {\n"
                                    "    using Reduce = cub::BlockReduce<int, THREADS>;\n"
                                    "    __shared__ Reduce::TempStorage room;\n"
                                    "    *data = Reduce(room).Sum(data[threadIdx.x]);\n}\n",
                                    name)),
                format("{'options': ['-DTHREADS=%d']}", threads));
}

static void a_new_cub_kernel_uses_the_headers_of_an_earlier_one(void **state) {
    assert_true(flag_at(compile_and_settle(*state, cub_request("first", 64)), "ok"));
    assert_true(compare(*state, cub_request("second", 128)));
}

static void globals_keep_their_order(void **state) {
    assert_precompiled(
        *state, cuda_request("#include <cub/block/block_reduce.cuh>\n"
                             "__global__ void k(int *p) { *p = cuda::std::is_same_v<int, int>; }"));
}

static void real_openings_share_one_header(void **state) {
    assert_precompiled(*state, cuda_request(FP16 BF16 KERNEL("1")));
    long bytes = total(*state, "bytes");
    json_t *const requests[] = {
        cuda_request("\xef\xbb\xbf/* Licence\r\n */\r\n#include <cuda_fp16.h> // why\r\n  #  "
                     "include <cuda_bf16.h>\r\n" KERNEL("__LINE__")),
        cuda_request("#define TILE \\\n 16\n" FP16
                     "#define SCALE(x) (x * TILE)\n" BF16 KERNEL("SCALE(2)")),
        with(cuda_request("#ifndef TILE\n#define TILE 16\n#endif\n" FP16 BF16 KERNEL("TILE")),
             "{'options': ['-DTILE=8', '-maxrregcount=32']}"),
        with_header(cuda_request(FP16 "#include \"knob.h\"\n" BF16 KERNEL("KNOB")), "knob.h",
                    "#pragma once\n#define KNOB 3"),
        with_header(
            cuda_request("#include \"common.h\"\n#include \"common.h\"\n" KERNEL("three()")),
            "common.h",
            "#ifndef COMMON_H\n#define COMMON_H\n" FP16 BF16
            "__device__ int three() { int idle; return 3; }\n#endif\n"),
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_true(flag_at(assert_precompiled(*state, requests[i]), "ok"));
    assert_int_equal(total(*state, "bytes"), bytes);
}

static void standard_headers_may_be_included_again(void **state) {
    const char *includes = "#include <stdint.h>\n#include <type_traits>\n#include <vector>\n";
    const char *source = format("%sconstexpr bool yes = std::is_integral_v<int>;\n%s"
                                "__global__ void k(uint32_t *out) { *out = yes; }",
                                includes, includes);
    assert_true(flag_at(assert_precompiled(*state, cuda_request(source)), "ok"));
}

static void values_and_a_requests_headers_are_never_stale(void **state) {
    json_t *request = cuda_request("#include \"knob.h\"\n" FP16 KERNEL("KNOB + OFFSET_BY"));
    for (int round = 0; round < 3; round++) {
        json_t *varied =
            with(with_header(request, "knob.h", format("#define KNOB %d\n", 100 * round)),
                 format("{'options': ['-DOFFSET_BY=%d']}", round));
        assert_int_equal(compare(*state, varied), round > 0);
    }
}

static void messages_keep_their_places(void **state) {
    json_t *const requests[] = {
        cuda_request("// one\n" FP16 "\n" KERNEL("missing")),
        cuda_request(FP16 "__global__ void k() { asm(\"nonsense;\"); }"),
        cuda_request("#define CUDA_NO_HALF_X 1\n" FP16 "#define CUDA_NO_HALF_X 2\n" KERNEL("1")),
        with(cuda_request(FP16 "#define OFFSET_BY 2\n" KERNEL("OFFSET_BY")),
             "{'options': ['-DOFFSET_BY=1']}"),
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        compile_and_settle(*state, requests[i]);
        assert_non_null(at(assert_precompiled(*state, requests[i]), "diagnostics/0"));
    }
}

static void debug_information_is_the_same(void **state) {
    json_t *request =
        cuda_request("// one\n" FP16 "namespace { __device__ int hidden; }\n" KERNEL("hidden++"));
    assert_precompiled(*state, with(request, "{'options': ['-G']}"));
    assert_precompiled(*state, with(request, "{'options': ['-lineinfo'], 'target': 'sm_80'}"));
}

static void a_macro_that_the_toolkit_looks_at_is_not_set_aside(void **state) {
    json_t *const requests[] = {
        /* Tested with #if defined. */
        with_header(cuda_request("#include \"a.h\"\n" FP16
                                 "__global__ void k(__half *p) { *p = p[1] + p[2]; }"),
                    "a.h",
                    "#define __CUDA_NO_HALF_OPERATORS__\n#define __CUDA_NO_HALF_CONVERSIONS__\n"),
        /* Expanded. */
        with(cuda_request(FP16 "__global__ void k(__half *p) { *p = renamed(1); }"),
             "{'options': ['-Dhsin=renamed']}"),
        /* Defined by the toolkit, so the second include is not reached. */
        cuda_request(FP16 "#ifndef CUDART_ONE_FP16\n" BF16 "#endif\n__nv_bfloat16 *p;"),
    };
    for (size_t i = 0; i < 4 * COUNT_OF(requests); i++)
        compare(*state, requests[i / 4]);
    /* The header that holds the value takes its place. */
    assert_true(compare(*state, requests[1]));
}

static void a_preface_is_precompiled_when_it_comes_again(void **state) {
    const char *const prefaces[] = {
        "#if __CUDA_ARCH__ >= 800 && !defined(USE_ROCM)\n" FP16 "#endif\n",
        "#include \"a.h\"\nstatic __device__ int idle;\n" FP16,
        "#define WIDTH 4\n#define TWICE (KNOB * 2)\nstruct row { int at[WIDTH]; };\n" FP16,
    };
    for (size_t i = 0; i < COUNT_OF(prefaces); i++) {
        long files = 0;
        for (int round = 0; round < 3; round++) {
            json_t *request = with_header(
                with(
                    cuda_request(format("#define KNOB %d\n%s" KERNEL("KNOB + OFFSET_BY + __LINE__"),
                                        round, prefaces[i])),
                    format("{'options': ['-lineinfo', '-DOFFSET_BY=%d']}", round)),
                "a.h", "#pragma once\nstruct early {};");
            assert_true(round == 2 ? compare(*state, request)
                                   : flag_at(compile_and_settle(*state, request), "ok"));
            files = round ? files : total(*state, "files");
        }
        assert_int_equal(total(*state, "files"), files + 1);
    }
}

static void a_preface_is_never_stale(void **state) {
    const char *source =
        "#include \"a.h\"\n#ifdef WIDE\n#define B 2\n#else\n#define B 1\n#endif\n" FP16 KERNEL(
            "a + B");
    json_t *request = with_header(cuda_request(source), "a.h", "constexpr int a = 10;");
    compile_and_settle(*state, request);
    assert_precompiled(*state, request);
    compare(*state, with_header(request, "a.h", "constexpr int a = 20;"));
    compare(*state, with(request, "{'options': ['-DWIDE']}"));
}

static void each_compile_of_a_source_with_host_code_has_a_header(void **state) {
    json_t *request = cuda_request(FP16 KERNEL("1") "int main() { k<<<1, 1>>>(nullptr); }");
    compile_and_settle(*state, request);
    compile_and_settle(*state, request);
    long uses = total(*state, "uses");
    assert_true(compare(*state, request));
    assert_int_equal(total(*state, "uses"), uses + 2);
}

static void no_header_moves_above_code(void **state) {
    json_t *request =
        with_header(cuda_request("#include \"a.h\"\n" FP16), "a.h", "__device__ __half early;");
    assert_false(flag_at(assert_precompiled(*state, request), "ok"));
    assert_false(
        flag_at(assert_precompiled(*state, cuda_request("// \\\\\n" FP16 KERNEL("1"))), "ok"));
}

static size_t count_files(const char *pattern) {
    glob_t found;
    glob(pattern, 0, nullptr, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void files_stay_within_the_budget_and_go_with_their_daemon(void **) {
    const char *folder = make_folder();
    const char *files = format("%s/*/*/*.pch", folder);
    struct daemon_options options = {
        .flags = FLAGS("--workers=1", "--cache-dir", folder, "--pch-mb=20")};
    struct daemon *killed = daemon_start(options);
    const char *const targets[] = {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90"};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        compile_and_settle(
            killed, with(cuda_request(FP16 KERNEL("1")), format("{'target': '%s'}", targets[i])));
    assert_in_range(total(killed, "bytes"), 1, 20 << 20);
    assert_in_range(count_files(files), 1, COUNT_OF(targets) - 1);

    struct daemon *neighbour = daemon_start(options);
    assert_true(compare(killed, cuda_request(FP16 KERNEL("2"))));
    kill(killed->pid, SIGKILL);
    daemon_wait(killed, nullptr);
    daemon_stop(daemon_start(options));
    assert_int_equal(count_files(files), 0);
    assert_precompiled(neighbour, cuda_request(FP16 KERNEL("3")));
    daemon_stop(neighbour);
    assert_int_equal(count_files(format("%s/ptxd-pch-*", folder)), 0);
    remove_tree(folder);
}

static void a_file_that_is_lost_or_stale_is_built_again(void **state) {
    const struct daemon *daemon = *state;
    json_t *lost = with(cuda_request(FP16 KERNEL("1")), "{'target': 'sm_86'}");
    assert_precompiled(daemon, lost);
    glob_t found;
    assert_int_equal(glob(format("%s/ptxd/*/*/*.pch", daemon->folder), 0, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    assert_false(compare(daemon, lost));
    assert_precompiled(daemon, lost);

    json_t *stale = with(lost, "{'target': 'sm_89'}");
    assert_precompiled(daemon, stale);
    pid_vec compilers = daemon_processes(daemon, "ptxd-compiler");
    daemon_signal(daemon, "ptxd-spawner", SIGKILL);
    VEC_EACH (pid, &compilers)
        WAIT_UNTIL(!process_lives(*pid));
    compare(daemon, stale);
    assert_precompiled(daemon, stale);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_cub_kernel_uses_the_headers_of_an_earlier_one),
        cmocka_unit_test(globals_keep_their_order),
        cmocka_unit_test(real_openings_share_one_header),
        cmocka_unit_test(standard_headers_may_be_included_again),
        cmocka_unit_test(values_and_a_requests_headers_are_never_stale),
        cmocka_unit_test(messages_keep_their_places),
        cmocka_unit_test(debug_information_is_the_same),
        cmocka_unit_test(a_macro_that_the_toolkit_looks_at_is_not_set_aside),
        cmocka_unit_test(a_preface_is_precompiled_when_it_comes_again),
        cmocka_unit_test(a_preface_is_never_stale),
        cmocka_unit_test(each_compile_of_a_source_with_host_code_has_a_header),
        cmocka_unit_test(no_header_moves_above_code),
        cmocka_unit_test(files_stay_within_the_budget_and_go_with_their_daemon),
        cmocka_unit_test(a_file_that_is_lost_or_stale_is_built_again),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
