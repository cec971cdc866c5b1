/* Usage: fuzz-seeds FOLDER
 * Writes each target's first inputs to FOLDER/TARGET/. They are made from the examples, from the
 * strings in the tests, from random kernels, and from what NVRTC and the planner make of those. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "core/base/cpp_lexer.h"
#include "core/base/text.h"
#include "server/assembler/assembler.h"
#include "server/compiler/pch/use.h"
#include "server/worker/compile_unit.h"
#include "server/worker/runnable.h"
#include "tests/fuzz/require.h"
#include "tests/fuzz/service.h"
#include "tests/fuzz/target.h"
#include "tests/support/generate.h"
#include "tests/support/scratch.h"

enum {
    MOST_MEMORY_BYTES = 1 << 30,
    RANDOM_KERNELS = 60,
    SMALL_SOURCE_BYTES = 1500,
    COMPILED_STRINGS = 120
};

/* What the tests' fragments count on. */
static const char SCRIPT_HEAD[] =
    "kernel k(n: int32, u: uint32, x: float32, d: float64, raw: "
    "uint64, A: int32[8, 16], B: int32[n], W: uint32[64]) block(32) {";
static const char PTX_HEAD[] =
    ".version 8.7\n.target sm_90a\n.address_size 64\n.entry k(.param .u64 k_p) {\n"
    ".reg .pred q, doubt; .reg .b32 t, w, n, a, i, j, v, r<8>; .reg .b64 g, p, b, c;\n"
    ".shared .align 128 .b8 s[1024]; .local .align 16 .b8 l[32];\n"
    "mov.u32 t, %tid.x; mov.u32 w, s; cvta.shared.u64 g, s; ld.param.u64 p, [k_p];";

/* Each draws another form of message from ptxas. */
static const char *const PROVOCATIONS[] = {
    "__device__ int missing(); __global__ void k(int *p) { *p = missing(); }",
    "__global__ void k(int *p) { __shared__ int s[99999]; s[*p] = 1; *p = s[p[1]]; }",
    "__device__ void f() { asm(\"nope.b32 %r1;\"); } __global__ void k() { f(); }",
    "__global__ void k() { asm(\"setmaxnreg.inc.sync.aligned.u32 64;\"); }",
    "__global__ void __launch_bounds__(1024, 32) k(int *p) { *p = 1; }",
};

static const char *folder;
static string_vec sources; /* of C++, to compile once all is read */
static string_vec modules; /* of PTX, to assemble */

static struct slice slice_of(const char *text) {
    return (struct slice){text, strlen(text)};
}

static void add_bytes(const struct fuzz_target *target, struct slice bytes) {
    static unsigned count;
    if (!bytes.size)
        return;
    FILE *file = fopen(format("%s/%s/%u", folder, target->name, count++), "wb");
    REQUIRE(file && fwrite(bytes.bytes, bytes.size, 1, file) == 1 && !fclose(file));
}

static void add(const struct fuzz_target *target, const char *text) {
    add_bytes(target, slice_of(text));
}

static void add_message(wire_codec *codec, const void *message) {
    add_bytes(&messages_target, wire_encode_in(scratch(), codec, message));
}

static string_vec files_matching(const char *pattern) {
    glob_t found;
    REQUIRE(!glob(pattern, GLOB_BRACE, nullptr, &found));
    string_vec paths = {};
    for (size_t i = 0; i < found.gl_pathc; i++)
        VEC_PUSH(scratch(), &paths, format("%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static json_t *request_of(const char *input, json_t *value) {
    return keep(json_pack("{ss so s[sss]}", "target", "sm_90a", input, value, "emit", "regions",
                          "script", "kernel"));
}

/* With the script and the PTX that it leads to, and the messages on the way. */
static void add_request(json_t *request) {
    add(&request_target, dump(request));
    json_object_set_new(request, "route", json_string("direct"));
    json_object_set_new(request, "emit", json_pack("[s]", "script"));
    struct plan plan = service_plan(scratch(), slice_of(dump(request)), (struct plan_order){});
    json_t *answer = require_json(scratch(), "", plan.head, "}");
    if (!plan.target_count || !json_object_get(answer, "script"))
        return;
    add(&request_target, dump(request));
    add(&script_target, json_string_value(json_object_get(answer, "script")));
    add(&ptx_target, json_string_value(json_object_get(answer, "source")));
    add_bytes(&messages_target, plan.launch);
    add_bytes(&messages_target, plan.unit);
    add_message(plan_codec, &plan);
}

static void add_examples() {
    string_vec paths = files_matching("examples/*.json");
    VEC_EACH (path, &paths) {
        json_t *request = keep(json_load_file(*path, 0, nullptr));
        add_request(keep(json_deep_copy(request)));
        json_t *run =
            json_load_file(format("examples/runs/%s", text_last_part(*path, '/')), 0, nullptr);
        if (json_object_set_new(request, "run", run))
            continue;
        add_request(keep(json_deep_copy(request)));
        json_object_set_new(run, "device", json_string("gpu"));
        add_request(request);
    }
}

static void add_script(const char *script) {
    add(&script_target, script);
    json_t *text = json_string(script);
    if (text)
        add_request(request_of("script", text));
}

/* The tests write JSON with either kind of quote, and often only part of a request. */
static void add_json(const char *text) {
    text = text_replace(scratch(), text, "'", "\"");
    json_t *value = parse_or_null(text, strlen(text));
    if (!value) {
        text = format("{%s}", text);
        value = parse_or_null(text, strlen(text));
    }
    if (!json_is_object(value))
        return;
    add_request(request_of("kernel", json_deep_copy(value)));
    add_request(request_of("kernel", json_pack("{ss s[O]}", "name", "k", "body", value)));
    json_t *request = request_of("cuda", json_string("__global__ void k(float *p) {}"));
    json_object_set_new(request, "run", json_pack("{s[O]}", "args", value));
    add(&request_target, dump(request));
    json_object_set(request, "run", value);
    add(&request_target, dump(request));
    json_object_del(request, "run");
    json_object_update(request, value);
    add(&request_target, dump(request));
    add_request(value);
}

/* Guesses what it is. A wrong guess costs little: libFuzzer drops an input that shows it nothing.
 */
static void add_string(const char *text) {
    text = text_replace(scratch(), text, "`", "");
    const char *assigned = text_past(text, " = ");
    if (assigned)
        add(&expression_target, assigned);
    if (strstr(text, "':") || strstr(text, "\":")) {
        add_json(text);
    } else if (strstr(text, "__global__") || strstr(text, "#include") || strstr(text, "#define")) {
        add(&source_target, text);
        if (strstr(text, "__global__") && sources.count < COMPILED_STRINGS)
            VEC_PUSH(scratch(), &sources, text);
    } else if (text_after(text, "kernel ")) {
        add_script(text);
    } else if (strstr(text, ".entry") || strstr(text, ".func")) {
        VEC_PUSH(scratch(), &modules, text);
    } else if (assigned || strstr(text, "ptx ") || strstr(text, " {")) {
        add_script(format("%s\n%s\n}", SCRIPT_HEAD, text));
    }
    if (strchr(text, ';') && strchr(text, '.'))
        VEC_PUSH(scratch(), &modules, format("%s\n%s\n}", PTX_HEAD, text));
}

/* Adjacent literals are one string. Of the escapes, only \n has its meaning. */
static void add_strings_of(const char *code) {
    struct buf text = {.arena = scratch()};
    struct cpp_lexer lexer = {.at = code};
    for (struct cpp_token token; (token = cpp_next(&lexer)).kind != CPP_END;) {
        bool is_string = token.kind == CPP_LITERAL && *token.text == '"';
        for (const char *at = token.text + 1; is_string && at < token.text + token.length - 1; at++)
            buf_putc(&text, *at == '\\' && *++at == 'n' ? '\n' : *at);
        if (!is_string && text.length) {
            add_string(format("%s", buf_text(&text)));
            text = (struct buf){.arena = scratch()};
        }
    }
}

static void add_compile(const char *source) {
    struct compiler_job job = {
        .source = source, .users_cpp = true, .target = TARGET_90a, .want_cubin = true};
    struct attempt attempt =
        pch_attempt(unit_new(scratch(), &job), &(struct recipe){.line_info = true});
    add(&log_target,
        format("%s" PART_BREAK "%s" PART_BREAK "%s", attempt.log, source, attempt.ptx));
    add(&ptx_target, attempt.ptx);
    add_bytes(&cubin_target, (struct slice){attempt.cubin, attempt.cubin_size});
    struct runnable runnable = {.ptx = attempt.ptx};
    VEC_PUSH(scratch(), &runnable.functions,
             (struct compiler_function){.name = "k", .symbol = "k"});
    add_message(runnable_codec, &runnable);
}

static void add_assembly(const struct backend *backend, const char *ptx) {
    add(&ptx_target, ptx);
    struct assembly assembly = backend->assemble(scratch(), ptx, TARGET_90a, &(string_vec){});
    add(&log_target, format("%s" PART_BREAK PART_BREAK "%s", assembly.log, ptx));
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    /* A test's PTX declares billions of registers, and the assembler would make room for each. */
    setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_MEMORY_BYTES, MOST_MEMORY_BYTES});
    mkdir(argv[1], S_IRWXU);
    folder = realpath(argv[1], arena_alloc(scratch(), PATH_MAX, 1));
    for (size_t i = 0; fuzz_targets[i]; i++)
        mkdir(format("%s/%s", folder, fuzz_targets[i]->name), S_IRWXU);
    add_examples();
    for (uint64_t seed = 0; seed < RANDOM_KERNELS; seed++)
        add_script(generate_kernel(scratch(), (enum flavour)(seed % 3), seed));
    string_vec paths = files_matching("tests/{unit,e2e}/*.c");
    VEC_EACH (path, &paths)
        add_strings_of(read_file(*path));
    paths = files_matching("tests/*/*/*.cu");
    VEC_EACH (path, &paths) {
        const char *source = read_file(*path);
        add(&source_target, source);
        if (strlen(source) < SMALL_SOURCE_BYTES && !strstr(source, "#include"))
            VEC_PUSH(scratch(), &sources, source);
    }
    const char *error = nullptr;
    const struct backend *backend = assembler_load_best(scratch(), &error);
    if (!backend || !compiler_load(scratch(), &error))
        require_fail(__FILE__, __LINE__, error);
    VEC_EACH (module, &modules)
        add_assembly(backend, *module);
    for (size_t i = 0; i < COUNT_OF(PROVOCATIONS); i++)
        add_compile(PROVOCATIONS[i]);
    VEC_EACH (source, &sources)
        add_compile(*source);
    return EXIT_SUCCESS;
}
