/* The standard and toolkit headers, and the names that need no header. */
#include "tests/unit/compiler_fixture.h"

static void c_headers_have_the_right_values(void **) {
    struct compiler_job job = cuda_job(
        "#include <assert.h>\n#include <float.h>\n#include <inttypes.h>\n#include <limits.h>\n"
        "#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"
        "#include <stdio.h>\n#include <stdlib.h>\n#include \"string.h\"\n"
        "static_assert(INT64_MAX == 0x7fffffffffffffff && UINT16_MAX == 0xffff);\n"
        "static_assert(INT_MIN == -0x7fffffff - 1 && sizeof(UINT64_C(1)) == 8);\n"
        "static_assert(FLT_MAX == 0x1.fffffep127f && FLT_EPSILON == 0x1p-23f);\n"
        "static_assert(DBL_MIN == 0x1p-1022 && DBL_MAX == 0x1.fffffffffffffp1023);\n"
        "static_assert(M_PI == 0x1.921fb54442d18p1 && M_LN2 == 0x1.62e42fefa39efp-1);\n"
        "static_assert(offsetof(int4, z) == 8 && INFINITY > FLT_MAX);\n"
        "__global__ void k(uint64_t *p) { assert(p); printf(\"%\" PRIu64, *p); }\n");
    /* nvcc gives this symbol too: on Linux, uint64_t is unsigned long. */
    assert_string_equal(compile_clean(job).functions.items[0].symbol, "_Z1kPm");
}

static void light_headers_work_in_every_dialect(void **) {
    const char *const dialects[] = {"--std=c++03", "--std=c++11", "--std=c++20"};
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct compiler_job job = cuda_job(
            "#include <cassert>\n#include <cfloat>\n#include <climits>\n#include <cmath>\n"
            "#include <cstddef>\n#include <cstdint>\n#include <cstdio>\n#include <cstring>\n"
            "using namespace std;\n" KERNEL("*p = std::sqrt(*p) + exp(*p) + std::uint8_t(3);"));
        VEC_PUSH(arena, &job.options, dialects[i]);
        compile_clean(job);
    }
}

static void cpp_headers_give_std_names(void **) {
    compile_clean(cuda_job(
        "#include <algorithm>\n#include <array>\n#include <bit>\n#include <cmath>\n"
        "#include <complex>\n#include <concepts>\n#include <functional>\n#include <limits>\n"
        "#include <initializer_list>\n#include <memory>\n#include <numbers>\n#include <numeric>\n"
        "#include <optional>\n#include <span>\n#include <tuple>\n#include <type_traits>\n"
        "#include <utility>\n#include <variant>\n"
        "using namespace std;\n"
        "struct Own {};\n"
        "namespace std { template <> struct numeric_limits<Own> { enum { digits = 3 }; }; }\n"
        "static_assert(std::is_same_v<std::make_unsigned_t<int64_t>, size_t>);\n"
        "static_assert(std::gcd(12, 18) == 6 && std::numeric_limits<Own>::digits == 3);\n"
        "static_assert(std::is_same_v<decltype(std::fmax(1.f, 2.0)), double>);\n"
        "__global__ void k(float *p) {\n"
        "    auto [a, b] = std::make_tuple(p[0], 2);\n"
        "    std::array<float, 2> both{a, p[1]};\n"
        "    *p = std::clamp(std::get<1>(both), 0.f, sqrt(a)) + std::sqrt(b) + min(b, 1) +\n"
        "         std::abs(std::exp(std::complex<float>(a, 1)));\n"
        "}\n"));
}

static void toolkit_headers_compile_together(void **) {
    struct compiler_result result = compile_clean(
        cuda_job("#include <cooperative_groups.h>\n#include <cub/cub.cuh>\n#include <cuda.h>\n"
                 "#include <cuda/barrier>\n#include <cuda_pipeline.h>\n#include <cuda_runtime.h>\n"
                 "#include <mma.h>\n#include <thrust/complex.h>\n#include <thrust/extrema.h>\n"
                 "#include <thrust/random.h>\n"
                 "__global__ void k(const __grid_constant__ CUtensorMap map, uint64_t *p) {\n"
                 "    using Reduce = cub::BlockReduce<uint64_t, 128>;\n"
                 "    __shared__ Reduce::TempStorage storage;\n"
                 "    *p = Reduce(storage).Sum(thrust::max(p[threadIdx.x], p[0]));\n"
                 "}\n"));
    assert_int_equal(result.functions.count, 1); /* not CUB's own EmptyKernel */
}

static void names_that_nvcc_declares_need_no_include(void **) {
    struct compiler_job job =
        cuda_job(KERNEL("uint i = INT_MAX % 7; int64_t j = SCALE; p[i] = -INFINITY; p[j] = NAN;"
                        "p[2] = std::sqrt(p[3]) * M_PI + std::numeric_limits<float>::min();"));
    VEC_PUSH(arena, &job.options, "--define-macro=SCALE=CHAR_BIT");
    assert_has(compile_clean(job).ptx, "-8388608"); /* the bits of minus infinity */
}

static void a_users_own_definitions_stand(void **) {
    const char *const openings[] = {
        "typedef unsigned long long uint64_t;\nusing uint = short;\n#define INFINITY 77\n",
        "typedef float uint64_t, uint;\nconstexpr int INFINITY = 77;\n",
        "struct uint64_t {};\nenum { uint, INFINITY = 77 };\n",
        "#ifndef INFINITY\n#define INFINITY 77\n#endif\n",
        "#ifdef _WIN32\ntypedef unsigned uint;\n#endif\n#define INFINITY (uint)77\n",
        "#include \"stdint.h\"\n#define INFINITY OWN\n",
        "#include <cuda/std/cstdint>\ntypedef unsigned long long uint64_t;\n#define INFINITY 77\n",
    };
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        struct compiler_job job = cuda_job(
            arena_printf(arena, "%s__global__ void k(int *p) { *p = INFINITY; }", openings[i]));
        if (strstr(job.source, "OWN"))
            add_header(&job, "stdint.h", "typedef char uint32_t;\n#define OWN 77");
        assert_has(compile_clean(job).ptx, ", 77;");
    }
}

static void a_second_try_keeps_the_names_that_were_right(void **) {
    compile_clean(cuda_job("#include <cuda/std/cstdint>\n"
                           "typedef unsigned long long uint64_t; " KERNEL("*p = INFINITY;")));
}

static void generated_source_gets_no_names(void **) {
    struct compiler_job job = cuda_job(KERNEL("*p = INFINITY;"));
    job.generated = true;
    job.users_cpp = false;
    assert_has(first_message(job, SEVERITY_ERROR).text, "\"INFINITY\" is undefined");
}

/* Each of these is missing under --minimal. */
static void the_runtime_is_there_for_source_that_uses_it(void **) {
    const char *const sources[] = {
        KERNEL("*p = tex1Dfetch<float>(0, 0);"),
        KERNEL("surf2Dwrite(*p, 0, 0, 0);"),
        KERNEL("*p = cudaSuccess;"),
        KERNEL("*p = sizeof(CUuuid);"),
        KERNEL("*p = MINOR_VERSION;"),
        KERNEL("*p = cu\\\ndaSuccess;"),
        "#define JOIN(a, b) a##b\n" KERNEL("*p = JOIN(c, udaSuccess);"),
        "#ifndef cudaTextureType2D\n#error\n#endif\n" KERNEL(""),
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        compile_clean(cuda_job(sources[i]));
}

static void the_short_cut_for_light_source_keeps_its_code(void **) {
    const char *source = "#include <cuda_fp16.h>\n" KERNEL("*p = __half2float(hsin(*p)) / p[1];");
    const char *with_runtime = arena_printf(arena, "%stypedef cudaError_t unused;", source);
    assert_string_equal(compile_clean(cuda_job(source)).ptx,
                        compile_clean(cuda_job(with_runtime)).ptx);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_headers_have_the_right_values),
        cmocka_unit_test(light_headers_work_in_every_dialect),
        cmocka_unit_test(cpp_headers_give_std_names),
        cmocka_unit_test(toolkit_headers_compile_together),
        cmocka_unit_test(names_that_nvcc_declares_need_no_include),
        cmocka_unit_test(a_users_own_definitions_stand),
        cmocka_unit_test(a_second_try_keeps_the_names_that_were_right),
        cmocka_unit_test(generated_source_gets_no_names),
        cmocka_unit_test(the_runtime_is_there_for_source_that_uses_it),
        cmocka_unit_test(the_short_cut_for_light_source_keeps_its_code),
    };
    return cmocka_run_group_tests(tests, load_compiler, free_arena);
}
