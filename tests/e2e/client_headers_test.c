/* ptxc finds local headers where nvcc would, and drops into a build. */
#include "tests/support/workspace.h"

static void a_quoted_name_is_beside_its_includer_and_then_in_each_folder_in_order(void **) {
    put("src/k.cu", "#include \"a.h\"\n#include <b.h>\n#include \"sub/c.h\"\n" STORES("A + B + C"));
    put("src/a.h", "#define A 1000\n");
    put("src/b.h", "#error angle brackets do not look here\n");
    put("one/a.h", "#define C 3\n");
    put("one/b.h", "#define B 200\n");
    put("two/b.h", "#define B 500\n");
    put("two/sub/c.h", "#include \"../../one/a.h\"\n");
    assert_stores("-Ione -I two src/k.cu", 1203);
    assert_stores("-Itwo,one src/k.cu", 1503);
    assert_stores("-isystem one -Itwo src/k.cu", 1503);
}

static void a_header_that_is_sent_is_not_found_where_nvcc_would_miss_it(void **) {
    put("k.cu", "#include \"a.h\"\n#include \"sub/b.h\"\n");
    put("a.h", "");
    put("sub/b.h", "\n#include \"a.h\"\n");
    const char *said = expect(1, "ptxc k.cu")->err;
    assert_contains(said, "sub/b.h:2:");
    assert_contains(said, "add its folder with -I");
}

static void cycles_and_links_lead_to_one_file(void **) {
    put("k.cu",
        "#include \"a.h\"\n#include \"link/../d/b.h\"\n#include \"link/b.h\"\n" STORES("b"));
    put("a.h", "#pragma once\n#include \"d/b.h\"\n");
    put("d/b.h", "#pragma once\n#include \"../a.h\"\nconstexpr int b = 77;\n");
    expect(0, "ln -s d link");
    assert_stores("k.cu", 77);
}

static void only_the_arm_that_is_taken_counts(void **) {
    put("k.cu",
        "#if defined OTHER\n#include \"absent.h\"\n#elif defined WIDE\n#include \"wide.h\"\n"
        "#elif __has_include(\"a.h\") && !__has_include(<a.h>)\n#include \"a.h\"\n#endif\n"
        "// #include \"comment.h\"\n" STORES("A"));
    put("a.h", "#define A 41\n");
    put("comment.h", "");
    put("wide.h", "\xff\xfe/");
    assert_stores("-MD k.cu", 41);
    assert_string_equal(contents("k.d"), "-: k.cu \\\n  wide.h \\\n  a.h\n");
    assert_contains(expect(1, "ptxc -DWIDE k.cu")->err, "UTF-16");
    assert_contains(expect(1, "ptxc -DOTHER k.cu")->err, "k.cu:2:");
}

static void a_macro_may_spell_the_name(void **) {
    put("src/k.cu", "#define TEXT(x) #x\n#define NAME(n) TEXT(tile_##n.h)\n#include CONFIG\n"
                    "#include NAME(8)\n" STORES("A + TILE"));
    put("src/tile_8.h", "#define TILE 8\n");
    put("inc/config.h", "#include \"deep.h\"\n");
    put("inc/deep.h", "#define A 300\n");
    assert_stores("-Iinc '-DCONFIG=<config.h>' -MD -MF deps src/k.cu", 308);
    assert_contains(contents("deps"), "inc/config.h \\\n  inc/deep.h \\\n  src/tile_8.h\n");
    assert_stores("-DCONFIG=\\\"../inc/config.h\\\" src/k.cu", 308);
    assert_stores("-DCONFIG=\\\"$PWD/inc/config.h\\\" src/k.cu", 308);
    assert_stores("-DCONFIG=\\\"./../inc/config.h\\\" src/k.cu", 308);
    assert_contains(expect(1, "ptxc -DCONFIG=\\\"absent.h\\\" src/k.cu")->err, "src/k.cu:3:");
}

static void a_macros_header_comes_before_the_daemons_of_that_name(void **) {
    put("k.cu", "#define OWN \"mma.h\"\n#include OWN\n#include GIVEN\n" STORES("A + B"));
    put("mma.h", "#define A 600\n");
    put("math.h", "#define B 7\n");
    assert_stores("-I. '-DGIVEN=<math.h>' k.cu", 607);
}

static void a_macro_that_could_mean_two_files_is_refused(void **) {
    put("k.cu", "#include PART\n#include \"sub/a.h\"\n");
    put("sub/a.h", "#include PART\n");
    put("part.h", "");
    put("sub/part.h", "");
    assert_contains(expect(1, "ptxc -DPART=\\\"part.h\\\" k.cu")->err, "two folders");
}

static void messages_name_the_users_paths_and_lines(void **) {
    put("first.h", "constexpr int twice = 1;\n");
    put("my inc/a.h", "// é\n\tconstexpr float /* é */ twice = 2;\n");
    put("k.cu", "#include <a.h>\n\n" STORES("nope"));
    const char *said = expect(1, "ptxc -include first.h -I 'my inc' k.cu")->err;
    assert_contains(said, "my inc/a.h:2:26: error: ");
    assert_contains(said, " of first.h)\n    2 | \tconstexpr float /* é */ twice = 2;\n"
                          "      | \t                        ^\n");
    assert_contains(said, "k.cu:3:45: error: ");
    put("k.cu", "\n" STORES("twice * 900 + __LINE__"));
    assert_stores("-include first.h k.cu", 902);
}

static void line_information_names_the_real_file(void **) {
    put("k.cu", "\n" STORES("1"));
    const char *ptx = expect(0, "ptxc -lineinfo -ptx k.cu -o -")->out;
    assert_contains(ptx, format("\"%s/k.cu\"", workspace()));
    assert_contains(ptx, ".loc\t1 2 ");
}

static void files_as_editors_save_them_give_the_same_code(void **) {
    put("k.cu", "\xef\xbb\xbf#include \"a.h\"\r\n// caf\xe9\r\n" STORES("A"));
    put("a.h", "\xef\xbb\xbf#define A \\\r\n 19\r#include \"b.h\"");
    put("b.h", "");
    assert_stores("k.cu", 19);
    put("b.h", "\n__device__ char word[] = \"caf\xe9\";");
    assert_contains(expect(1, "ptxc k.cu")->err, "b.h:2:");
}

static void this_machines_toolkit_is_not_sent(void **) {
    put("k.cu", "#include <cuda_fp16.h>\n#include <stdint.h>\n" STORES("sizeof(__half)"));
    assert_stores("-I" PTXD_TOOLKIT "/include -I/usr/include -MD -MT x k.cu", 2);
    assert_string_equal(contents("k.d"), "x: k.cu\n");
}

static void a_checkout_in_another_place_is_a_hit(void **) {
    put("a/k.cu", "#include <a.h>\n" STORES("A"));
    put("a/inc/a.h", "#define A 5150\n");
    expect(0, "cp -r a b && ptxc -I$PWD/a/inc $PWD/a/k.cu");
    assert_contains(expect(0, "ptxc --json -I$PWD/b/inc $PWD/b/k.cu")->out, "\"cached\":true");
}

static void make_rebuilds_when_a_header_changes_or_goes(void **) {
    put("Makefile", "NVCC = nvcc\n%.cubin: %.cu\n\t$(NVCC) -cubin -O3 -std=c++17 -ccbin g++ "
                    "-Xcompiler -fPIC -gencode arch=compute_90,code=sm_90 -MD -MP $< -o $@\n"
                    "-include k.d\n");
    put("k.cu", "#include \"odd $#name.h\"\n" STORES("1"));
    put("odd $#name.h", "");
    expect(0, "touch -d '2 minutes ago' *.cu *.h && make NVCC=ptxc k.cubin && make -q k.cubin");
    expect(1, "touch -d '1 minute ago' k.cubin && touch odd* && make -q k.cubin");
    put("k.cu", STORES("2"));
    expect(0, "rm odd* && make NVCC=ptxc k.cubin");
    assert_string_equal(contents("k.d"), "k.cubin: k.cu\n");
    assert_string_equal(expect(0, "ptxc -M k.cu")->out, "k.cubin: k.cu\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(a_quoted_name_is_beside_its_includer_and_then_in_each_folder_in_order),
        WORKSPACE_TEST(a_header_that_is_sent_is_not_found_where_nvcc_would_miss_it),
        WORKSPACE_TEST(cycles_and_links_lead_to_one_file),
        WORKSPACE_TEST(only_the_arm_that_is_taken_counts),
        WORKSPACE_TEST(a_macro_may_spell_the_name),
        WORKSPACE_TEST(a_macros_header_comes_before_the_daemons_of_that_name),
        WORKSPACE_TEST(a_macro_that_could_mean_two_files_is_refused),
        WORKSPACE_TEST(messages_name_the_users_paths_and_lines),
        WORKSPACE_TEST(line_information_names_the_real_file),
        WORKSPACE_TEST(files_as_editors_save_them_give_the_same_code),
        WORKSPACE_TEST(this_machines_toolkit_is_not_sent),
        WORKSPACE_TEST(a_checkout_in_another_place_is_a_hit),
        WORKSPACE_TEST(make_rebuilds_when_a_header_changes_or_goes),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
