/* ptxc's commands, outputs, diagnostics and exit statuses, against a real daemon. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>

#include "tests/support/workspace.h"

#define SCRIPT(value) "kernel k(out: int32[32]) {\n    out[0] = " value "\n}\n"

static void assert_cubin(const char *name) {
    assert_non_null(contents(name));
    assert_memory_equal(contents(name), "\177ELF", 4);
}

static void each_kind_of_file_compiles(void **state) {
    put("a.json", dump(example("shift")));
    put("b.cu", STORES("1"));
    put("c.ptxs", SCRIPT("1"));
    expect(0, "ptxc -ptx -arch compute_89 b.cu -o d.ptx");
    assert_string_equal(expect(0, "ptxc compile -odir out a.json b.cu c.ptxs d.ptx")->err, "");
    assert_string_equal(expect(0, "ls out")->out, "a.cubin\nb.cubin\nc.cubin\nd.cubin\n");
    assert_contains(expect(0, "ptxc --json d.ptx")->out, "\"target\":\"sm_89\"");
    assert_contains(expect(0, "ptxc -x cu - -o - <b.cu | head -c 4")->out, "\177ELF");
    assert_contains(expect(0, "sha256sum out/a.cubin")->out,
                    text_at(compile(*state, example("shift"))->json, "cubins/0/sha256"));
    assert_contains(expect(0, "ptxc info")->out, " sm_90a ");
}

static void nvccs_flags_reach_the_compiler(void **) {
    put("k.cu", "template <int N> __global__ void k(int *p) { *p = N + F(A, B) + __CUDA_ARCH__; }");
    assert_stores("-D A=1,B=2 '-DF(a,b)=a*10+b' -std c++20 -Xptxas -O2 -maxrregcount 32 "
                  "--gpu-architecture=sm_86 --name 'k<5000>' k.cu",
                  5872);
    put("k.cu", STORES("1"));
    put("x.cubin", "stale");
    expect(0, "ptxc -gencode arch=compute_80,code=sm_80 k.cu -o x.cubin "
              "'-gencode=arch=compute_90,code=[sm_90,compute_90]'");
    assert_string_equal(expect(0, "ls *.cubin")->out, "x.sm_80.cubin\nx.sm_90.cubin\n");
}

static void a_wrong_command_line_exits_with_2(void **) {
    put("k.cu", STORES("1"));
    put("sub/k.cu", STORES("2"));
    static const char *const cases[][2] = {
        {"", "no input file"},
        {"absent.cu", "cannot read absent.cu"},
        {"k.txt", "-x"},
        {"k.cu -o", "-o needs a value"},
        {"k.cu \u2013arch=sm_90", "typographic dash"},
        {"k.cu -c", "use nvcc"},
        {"k.cu --no-spill", "did you mean --no-spills?"},
        {"k.cu --use_fast_mat", "--use_fast_math"},
        {"k.cu -arch=sm_91", "ptxc: error: unknown target"},
        {"k.cu -gencode sm_90", "-gencode takes"},
        {"k.cu --max-registers many", "whole number"},
        {"k.cu sub/k.cu", "would both write k.cubin"},
        {"k.cu -o k.cu", "it is an input"},
        {"k.cu -o absent/k.cubin", "cannot write absent/k.cubin"},
        {"k.cu -o - >/dev/full", "standard output"},
        {"run k.cu --arg '{fill}'", "is not JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(expect(2, format("ptxc %s", cases[i][0]))->err, cases[i][1]);
    assert_string_equal(expect(0, "ls")->out, "k.cu\nsub\n");
}

static void an_output_is_whole_or_untouched(void **) {
    put("k.cu", STORES("1"));
    put("k.cubin", "old");
    expect(2, "ulimit -f 1; ptxc k.cu");
    expect(2, "ptxc k.cu -MD -MF absent/k.d");
    expect(1, "ptxc k.cu -Dp=+");
    assert_string_equal(contents("k.cubin"), "old");
    assert_string_equal(expect(0, "ls -A")->out, "k.cu\nk.cubin\n");
    expect(0, "mkfifo pipe && { cat pipe >piped & ptxc k.cu -o pipe; } && wait && test -p pipe");
    assert_cubin("piped");
}

static void a_signal_leaves_no_temporary_file(void **) {
    enum { TRIES = 3 };
    put("k.cu", "__device__ int t[1 << 20] = {1};\n" STORES("t[*p]"));
    int watch = inotify_init1(IN_CLOEXEC);
    inotify_add_watch(watch, workspace(), IN_CREATE);
    for (int i = 0; i < TRIES; i++) {
        struct process *ptxc =
            process_start((struct process){FLAGS("ptxc", "k.cu"), .folder = workspace()});
        char events[4096];
        assert_int_equal(poll(&(struct pollfd){watch, .events = POLLIN}, 1, HANG_SECONDS * 1000),
                         1);
        kill(ptxc->pid, SIGTERM);
        assert_true(read(watch, events, sizeof events) > 0);
        process_wait(ptxc);
        assert_string_equal(expect(0, "ls -A")->out, "k.cu\nk.cubin\n");
    }
    close(watch);
}

static void what_windows_allows_gets_a_message_that_names_it(void **) {
    put("sub/a.h", "");
    put("a.cu", "#include \"sub\\a.h\"\n");
    put("b.cu", "__device__ int caf\xe9 = 1;\n");
    assert_contains(expect(1, "ptxc a.cu")->err, "write / between folders");
    assert_contains(expect(1, "ptxc b.cu")->err, "not UTF-8");
}

static void one_bad_file_stops_no_other_and_reports_come_in_order(void **) {
    put("a.cu", STORES("first"));
    put("b.cu", STORES("1"));
    put("c.ptxs", SCRIPT("second"));
    const char *said = expect(1, "ptxc a.cu b.cu c.ptxs")->err;
    assert_contains(strstr(said, "a.cu:1:45: error: "), "c.ptxs:2:14: error: ");
    assert_null(strchr(said, '\033'));
    assert_string_equal(expect(0, "ls *.cubin")->out, "b.cubin\n");
    expect(0, "rm b.cubin && ptxc check b.cu && test ! -e b.cubin");
    assert_contains(expect(1, "TERM=xterm script -qec 'ptxc a.cu b.cu' /dev/null")->out,
                    "[0/2] a.cu");
}

static void a_pointer_becomes_a_line_and_column_of_the_json_file(void **) {
    put("k.json", "\xef\xbb\xbf{\"target\": \"sm_90\", \"cuda\": \"#include \\\"d/a.h\\\"\",\r\n"
                  " \"headers\": {\"]\": \"\\\"\\\\\", \"d\\/\\u0061.h\":\r\n"
                  "\"//\\r\\n\\t/* \\u00e9\\ud83d\\ude00é\\\\ */ int x = nope;\"}}");
    assert_contains(expect(1, "ptxc k.json")->err, "k.json:3:46: error: identifier \"nope\"");
    put("k.json",
        "{\"target\": \"sm_90\", \"kernel\": {\"name\": \"k\", \"params\": [], \"body\": [\n"
        "  {\"let\": \"a\", \"value\": 1},\n  {\"let\": \"b\", \"value\": \"a + c\"}]}}");
    assert_contains(expect(1, "ptxc check k.json")->err, "k.json:3:30: error: ");
    put("k.json", "{\n  \"target\": \"sm_90\",\n}");
    assert_contains(expect(1, "ptxc k.json")->err, "k.json:3:1: error: ");
    put("k.json", format("{\"cuda\": \"%s@\"}", repeat(" ", 5000)));
    assert_in_range(strlen(expect(1, "ptxc k.json")->err), 100, 1000);
}

static void diagnostics_come_as_annotations_and_as_sarif(void **) {
    put("src/a,b.cu", "#error 100% \033[2J\n");
    struct process *ran =
        expect(1, "cd src && GITHUB_WORKSPACE=.. ptxc check --format github a,b.cu");
    assert_contains(ran->out, "::error title=compiler,file=src/a%2Cb.cu,line=1,col=2::");
    assert_contains(ran->out, "100%25");
    assert_null(strchr(ran->err, '\033'));
    const char *out = expect(1, "ptxc check --format=sarif $PWD/src/a,b.cu")->out;
    json_t *result = at(parse_or_null(out, strlen(out)), "runs/0/results/0");
    json_t *place = at(result, "locations/0/physicalLocation");
    assert_string_equal(text_at(result, "level"), "error");
    assert_string_equal(text_at(place, "artifactLocation/uri"), "src/a%2Cb.cu");
    assert_int_equal(number_at(place, "region/startLine"), 1);
}

static void a_budget_fails_the_build_at_the_kernels_name(void **) {
    put("k.cu", "// wide\n__global__ void wide(float *p) {\n  float v[48];\n"
                "  for (int i = 0; i < 48; i++) v[i] = ((volatile float *)p)[i];\n"
                "  for (int i = 0; i < 48; i++) ((volatile float *)p)[i] = v[47 - i];\n}\n");
    const char *out = expect(0, "ptxc --json --no-spills k.cu -o /dev/null")->out;
    long used = number_at(parse_or_null(out, strlen(out)), "cubins/0/functions/0/registers");
    assert_contains(expect(1, format("ptxc --max-registers %ld k.cu", used - 1))->err,
                    format("k.cu:2:17: error: `wide` on sm_75 uses %ld registers", used));
    assert_contains(expect(1, "ptxc check --no-spills -maxrregcount=24 k.cu")->err, "of spills");
    assert_null(contents("k.cubin"));
    assert_contains(expect(0, format("ptxc --max-registers %ld -Xptxas -v k.cu", used))->err,
                    format("note: `wide` on sm_75 uses %ld registers", used));
}

static void a_run_prints_its_results_or_fails_at_its_line(void **) {
    put("k.cu", "__global__ void scale(float a, float *p) {\n    p[threadIdx.x] *= a;\n"
                "    if (!threadIdx.x) printf(\"hello\");\n}\n");
    const char *line =
        "ptxc run k.cu --device sim --grid 1 --arg 2.5 --arg '{\"dtype\": \"float32\", "
        "\"shape\": [4], \"fill\": \"iota\", \"return\": \"data\"}' --block";
    assert_string_equal(expect(0, format("%s 4", line))->out,
                        "hello\nargument 1: 0.0 2.5 5.0 7.5\n");
    assert_contains(expect(1, format("%s 5", line))->err, "k.cu:2:");
    put("k.json",
        "{\"script\": \"kernel k(out: int32[1]) { out[0] = 7 }\", \"run\": {\n"
        "  \"device\": \"sim\", \"grid\": [1], \"block\": [1], \"args\": [{\"expect\": [8]}]}}");
    assert_contains(expect(1, "ptxc run k.json")->err, "k.json:2:");
    expect(0, "test ! -e k.cubin && ptxc k.json && test -e k.cubin");
}

static void buffers_come_back_exactly(void **) {
    put("k.ptxs", "kernel k(x: float64[3], y: uint8[3]) block(1) { x[1] = 1 + x[0] / 1073741824; "
                  "x[2] = x[0] / (x[0] - 1) }");
    const char *line = "ptxc run --device sim k.ptxs --arg '{\"fill\": 1, \"return\": \"data\"}'";
    assert_string_equal(
        expect(0, format("%s --arg '{\"base64\": \"AQID\", \"return\": \"base64\"}'", line))->out,
        "argument 0: 1.0 1.0000000009313226 inf\nargument 1: AQID\n");
    assert_contains(expect(2, line)->err, "give --arg for each");
}

static void short_floats_stay_short_enough_for_a_request(void **) {
    enum { COUNT = 900000 };
    put("k.json", format("{\"script\": \"kernel k(x: float64[%d]) block(1) {}\", \"run\": {"
                         "\"device\": \"sim\", \"args\": [{\"data\": [%s0.1], \"expect\": 0.1}]}}",
                         COUNT, repeat("0.1,", COUNT - 1)));
    expect(0, "ptxc run k.json");
}

static void too_little_memory_is_an_error(void **) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its shadow memory is past any limit */
#endif
    put("k.cu", format("%s//%s\n", STORES("1"), repeat("x", 4 << 20)));
    int mib = 8;
    for (struct process *ptxc;
         (ptxc = shell(workspace(), format("ulimit -d %d; ptxc k.cu", mib << 10)))->status;
         mib += 4)
        assert_contains(assert_exit(ptxc, 2)->err, "out of memory");
    assert_true(mib > 8);
    assert_cubin("k.cubin");
}

int main() {
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(each_kind_of_file_compiles),
        WORKSPACE_TEST(nvccs_flags_reach_the_compiler),
        WORKSPACE_TEST(a_wrong_command_line_exits_with_2),
        WORKSPACE_TEST(an_output_is_whole_or_untouched),
        WORKSPACE_TEST(a_signal_leaves_no_temporary_file),
        WORKSPACE_TEST(what_windows_allows_gets_a_message_that_names_it),
        WORKSPACE_TEST(one_bad_file_stops_no_other_and_reports_come_in_order),
        WORKSPACE_TEST(a_pointer_becomes_a_line_and_column_of_the_json_file),
        WORKSPACE_TEST(diagnostics_come_as_annotations_and_as_sarif),
        WORKSPACE_TEST(a_budget_fails_the_build_at_the_kernels_name),
        WORKSPACE_TEST(a_run_prints_its_results_or_fails_at_its_line),
        WORKSPACE_TEST(buffers_come_back_exactly),
        WORKSPACE_TEST(short_floats_stay_short_enough_for_a_request),
        WORKSPACE_TEST(too_little_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, daemon_setup, daemon_teardown);
}
