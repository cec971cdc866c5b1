/* The allow-list of options: what it takes, what it refuses, and that NVRTC takes what it gives. */
#include "tests/unit/compiler_fixture.h"

#include "core/base/buf.h"
#include "protocol/options.h"

/* `items` are separated by "|". */
static struct options check(const char *items, struct diags *diags) {
    string_vec given = {};
    for (char *rest = arena_printf(arena, "%s", items); rest;)
        VEC_PUSH(arena, &given, strsep(&rest, "|"));
    return options_check(&given, diags);
}

static struct options check_allowed(const char *items) {
    struct diags *diags = diags_new(arena);
    struct options options = check(items, diags);
    VEC_EACH (diag, &diags->list)
        fail_msg("%s", (*diag)->message);
    return options;
}

static void spellings_are_normalised(void **) {
    const char *const cases[][2] = {
        {"-DN=4|-D|M=a b|-D K|-D=J|--define-macro=F(x)=x|-UN",
         "--define-macro=N=4|--define-macro=M=a b|--define-macro=K|--define-macro=J|"
         "--define-macro=F(x)=x|--undefine-macro=N|"},
        {"-std=c++20|--std|c++17|-std c++14", "--std=c++20|--std=c++17|--std=c++14|"},
        {"-use_fast_math|--use-fast-math|-fmad=false",
         "--use_fast_math|--use_fast_math|--fmad=false|"},
        {"-lineinfo|-G|-Ofc=max", "--generate-line-info|--device-debug|--Ofast-compile=max|"},
        {"-maxrregcount|64|-diag-suppress=177,550", "--maxrregcount=64|--diag-suppress=177,550|"},
        {"-Xptxas|-v,-O2|--ptxas-options=-dlcm=cg -warn-spills",
         "--ptxas-options=--opt-level=2|--ptxas-options=--def-load-cache=cg|"
         "--ptxas-options=--warn-on-spills|"},
        {"-O3|-g|--expt-relaxed-constexpr|-Xcompiler|-fPIC|-Xptxas -v", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct options options = check_allowed(cases[i][0]);
        struct buf flags = {.arena = arena};
        VEC_EACH (flag, &options.flags)
            buf_printf(&flags, "%s|", *flag);
        assert_string_equal(buf_text(&flags), cases[i][1]);
        assert_false(options.werror);
    }
}

static void flags_remember_their_items(void **) {
    struct options options = check_allowed("-O3|-D|N|-Xptxas=-O1,-w|-Werror|all-warnings");
    assert_int_equal(options.items.count, 3);
    assert_memory_equal(options.items.items, ((size_t[]){1, 3, 3}), 3 * sizeof(size_t));
    assert_true(options.werror);
}

static void the_rest_is_refused_at_its_item_with_help(void **) {
    const char *const cases[][2] = {
        {"-I/", "`headers`"},
        {"-I|include", "`headers`"},
        {"--pre-include=a.h", "`headers`"},
        {"-arch=sm_80", "`target`"},
        {"-dlto", "whole cubins"},
        {"--create-pch=x", "by itself"},
        {"--time=times.csv", "docs/cuda.md"},
        {"-Xnvvm=-g", "docs/cuda.md"},
        {"--split-compile=2", "one core"},
        {"-Xptxas=--options-file=flags", "docs/cuda.md"},
        {"-Xptxas|-v,--gpu-name=sm_80", "docs/cuda.md"},
        {"-Xptxas=-O2;-h", "from 0 to 3"},
        {"-Xptxas", "assembler's options"},
        {"kernel.cu", "docs/cuda.md"},
        {"", "docs/cuda.md"},
        {"-", "docs/cuda.md"},
        {"--use_fastmath", "`--use_fast_math`"},
        {"-std=c++26", "c++17 or c++20"},
        {"--fmad", "true or false"},
        {"--maxrregcount=-1", "from 0 to"},
        {"--maxrregcount=99999999999999999999", "from 0 to"},
        {"--diag-suppress=1,", "commas"},
        {"-G -lineinfo", "item of its own"},
        {"-DA=1 -DB=2", "item of its own"},
        {"-DA=1\n#include <a.h>", "one line"},
        {"-DA=1\\", "one line"},
        {"-D", "-DNAME"},
        {"-D1A", "-DNAME"},
        {"-UA=1", "name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct diags *diags = diags_new(arena);
        struct options options = check(arena_printf(arena, "-w|%s", cases[i][0]), diags);
        assert_int_equal(options.flags.count, 1);
        assert_int_equal(diags->list.count, 1);
        assert_int_equal(diags->list.items[0]->code, DIAG_OPTION_NOT_ALLOWED);
        assert_string_equal(diags->list.items[0]->pointer, "/options/1");
        assert_has(diags->list.items[0]->help, cases[i][1]);
    }
}

static void nvrtc_takes_every_flag(void **) {
    const char *const groups[] = {
        "-DA|-UB|-std=c++20|-lineinfo|-Ofc=min|-maxrregcount=64|-use_fast_math|-restrict",
        "-G|-dopt=on|-ftz=true|-prec-sqrt=false|-prec-div=false|-fmad=false|-jtd=50|-minimal",
        "-extra-device-vectorization|-device-stack-protector=true|-default-device|-device-float128",
        "-diag-error=177|-diag-suppress=550|-diag-warn=20|-w|-Xptxas=-O1,-dlcm=cg,-dscm=wt,-w",
        "-Xptxas=-flcm=cv,-fscm=cs,-regUsageLevel=3,-maxrregcount=40,-disable-optimizer-consts",
        "-Xptxas=-warn-spills,-warn-lmem-usage,-warn-double-usage,--suppress-stack-size-warning",
        "-Xptxas=--allow-expensive-optimizations=false",
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct compiler_job job = cuda_job(KERNEL("*p += 1;"));
        job.target = TARGET_100;
        job.options = check_allowed(groups[i]).flags;
        assert_in_range(compile_clean(job).functions.items[0].registers, 1, 64);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_are_normalised),
        cmocka_unit_test(flags_remember_their_items),
        cmocka_unit_test(the_rest_is_refused_at_its_item_with_help),
        cmocka_unit_test(nvrtc_takes_every_flag),
    };
    return cmocka_run_group_tests(tests, load_compiler, free_arena);
}
