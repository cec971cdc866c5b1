/* The kernel is a stack of layers, generated both as a script and as CUDA C++. The daemon turns the
 * script into the other kinds of input. */
#include "tests/bench/features.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/base/target.h"
#include "tests/bench/measure.h"
#include "tests/support/process.h"

enum { ROUNDS = 5, LARGER = 10, LAYERS = 3, TARGETS_ASKED = 2, HEADERS = 40 };
enum { BUFFER_BYTES = 1 << 20, LISTED_NUMBERS = 100000 };

static const struct daemon *ptxd;
static const char *folder;

static json_t *as_script(int scale) {
    struct buf text = {.arena = scratch()};
    buf_puts(&text, "kernel layers(n: int32, w: float32[64, 1024], x: float32[65536])"
                    " block(128) {\n"
                    "shared tile: float32[128]\n"
                    "let i = blockIdx.x * 128 + threadIdx.x\n"
                    "var v: float32 = x[i]\n");
    for (int layer = 0; layer < LAYERS * scale; layer++)
        buf_printf(&text,
                   "scope layer%d {\n"
                   "tile[threadIdx.x] = v; ptx bar.sync 0\n"
                   "for k in range(n) { v = fma(tile[(threadIdx.x + k) & 127], w[%d, k], v) }\n"
                   "v = max(v, %d.0); ptx bar.sync 0\n"
                   "}\n",
                   layer, layer, layer);
    buf_puts(&text, "x[i] = v\n}\n");
    return keep(json_pack("{ssss}", "target", "sm_90", "script", buf_text(&text)));
}

static json_t *as_cuda(int scale) {
    struct buf text = {.arena = scratch()};
    buf_puts(&text, "extern \"C\" __global__ void __launch_bounds__(128)\n"
                    "layers(int n, float *w, float *x) {\n"
                    "__shared__ float tile[128];\n"
                    "const int i = blockIdx.x * 128 + threadIdx.x;\n"
                    "float v = x[i];\n");
    for (int layer = 0; layer < LAYERS * scale; layer++)
        buf_printf(&text,
                   "tile[threadIdx.x] = v; __syncthreads();\n"
                   "for (int k = 0; k < n; k++)\n"
                   "  v = fmaf(tile[(threadIdx.x + k) & 127], w[%d * 1024 + k], v);\n"
                   "v = fmaxf(v, %d.0f); __syncthreads();\n",
                   layer, layer);
    buf_puts(&text, "x[i] = v;\n}\n");
    return cuda_request(buf_text(&text));
}

/* A request whose `field` is that `output` of the script's answer. */
static json_t *converted(int scale, const char *field, const char *output) {
    json_t *request = with(as_script(scale), "{'route': 'direct', 'emit': ['kernel']}");
    return keep(json_pack("{sssO}", "target", "sm_90", field,
                          at(assert_accepted(check(ptxd, request)), output)));
}

static json_t *as_kernel(int scale) {
    return converted(scale, "kernel", "kernel");
}

static json_t *as_ptx(int scale) {
    return converted(scale, "ptx", "source");
}

static json_t *with_headers(int scale) {
    json_t *headers = keep(json_object());
    struct buf source = {.arena = scratch()};
    for (int i = 0; i < HEADERS * scale; i++) {
        json_object_set_new(
            headers, format("part%d.h", i),
            json_sprintf("template <class T> __device__ T part%d(T x) { return x * %d; }\n", i, i));
        buf_printf(&source, "#include \"part%d.h\"\n", i);
    }
    buf_puts(&source, text_at(as_cuda(1), "cuda"));
    json_t *request = cuda_request(buf_text(&source));
    json_object_set(request, "headers", headers);
    return request;
}

static json_t *with_targets(int scale) {
    json_t *request = with(as_kernel(1), "{'target': []}");
    for (int i = 0; i < TARGETS_ASKED * scale; i++)
        json_array_append_new(at(request, "target"),
                              json_string(target_info((enum target)i)->name));
    return request;
}

/* One thread that touches one element, so that the time is the buffer's. */
static json_t *running_on(json_t *buffer) {
    json_t *request =
        json("{'target': 'sm_90', 'cache': true, 'run': {'device': 'sim', 'args': []},"
             " 'cuda': '__global__ void k(float *x) { x[0] = 1; }'}");
    json_array_append(at(request, "run/args"), with(buffer, "{'dtype': 'float32'}"));
    return request;
}

static json_t *numbers_in(int scale) {
    json_t *buffer = json("{'data': []}");
    for (int i = 0; i < LISTED_NUMBERS * scale; i++)
        json_array_append_new(at(buffer, "data"), json_real(i % 4096 / 16.0));
    return running_on(buffer);
}

static json_t *bytes_in(int scale) {
    size_t size = (size_t)BUFFER_BYTES * (size_t)scale;
    return running_on(keep(json_pack("{ss}", "base64", repeat("AACA", size / 12 * 4))));
}

static json_t *returning(const char *form, int elements) {
    return running_on(
        json(format("{'shape': [%d], 'fill': 'random', 'return': '%s'}", elements, form)));
}

static json_t *numbers_out(int scale) {
    return returning("data", LISTED_NUMBERS * scale);
}

static json_t *bytes_out(int scale) {
    return returning("base64", BUFFER_BYTES / (int)sizeof(float) * scale);
}

static json_t *simulated(int scale) {
    return with(as_kernel(1),
                format("{'cache': true, 'run': {'device': 'sim', 'grid': [%d], 'args':"
                       " [32, {'fill': 'random'}, {}]}}",
                       16 * scale));
}

#define DIRECT "'route': 'direct'"

static const struct feature {
    const char *name;
    const char *command; /* ptxc's */
    json_t *(*request)(int scale);
    const char *fields;
    bool has_baseline; /* as_cuda() is the same work */
} FEATURES[] = {
    {"kernel", "compile", as_kernel, "", true},
    {"kernel, direct", "compile", as_kernel, DIRECT, true},
    {"script", "compile", as_script, "", true},
    {"cuda", "compile", as_cuda, "", true},
    {"ptx", "compile", as_ptx, "", true},
    {"cuda, 40 headers", "compile", with_headers, "", false},
    {"2 targets", "compile", with_targets, "", false},
    {"2 targets, direct", "compile", with_targets, DIRECT, false},
    {"emit ptx", "compile", as_kernel, "'emit': ['ptx']", true},
    {"emit sass", "compile", as_kernel, "'emit': ['sass']", false},
    {"check kernel", "check", as_kernel, "", false},
    {"check script", "check", as_script, "", false},
    {"check cuda", "check", as_cuda, "", false},
    {"check ptx", "check", as_ptx, "", false},
    {"check, emit regions", "check", as_kernel, "'emit': ['regions']", false},
    {"check, emit kernel", "check", as_script, "'emit': ['kernel']", false},
    {"check, emit script", "check", as_kernel, "'emit': ['script']", false},
    {"run, 16 blocks", "run", simulated, "", false},
    {"run, 100,000 numbers in", "run", numbers_in, "", false},
    {"run, 100,000 numbers out", "run", numbers_out, "", false},
    {"run, 1 MiB in", "run", bytes_in, "", false},
    {"run, 1 MiB out", "run", bytes_out, "", false},
};

static double sample_ptxc(const struct side *side, int) {
    return measure_process(folder, side->path, side->request);
}

static void print_feature_at(const struct feature *feature, int scale) {
    json_t *request = with(feature->request(scale), format("{%s}", feature->fields));
    if (!at(request, "cache"))
        request = with(request, "{'cache': false}");
    write_file(folder, "request.json", dump(request));
    json_t *arguments = json(format("['%s', 'request.json'%s]", feature->command,
                                    at(request, "emit") ? ", '--json'" : ""));
    const char *path = strcmp(feature->command, "check") == 0 ? "/check" : "/compile";
    const struct side sides[] = {over_http(ptxd, path, request),
                                 {sample_ptxc, ptxd, ptxc_path(), .request = arguments},
                                 in_process(as_cuda(scale))};
    double ms[COUNT_OF(sides)];
    measure_sides(sides, COUNT_OF(sides) - !feature->has_baseline, ROUNDS, ms);
    printf(" %9.2f %9.2f %9s", ms[0], ms[1],
           feature->has_baseline ? format("%.2fx", ms[2] / ms[0]) : "");
}

/* From the start of a daemon with empty caches to its first cubin. */
static double sample_cold_start(const struct side *side, int) {
    double started_ms = clock_ms();
    struct daemon *daemon = daemon_launch((struct daemon_options){});
    while (!daemon_has_port(daemon))
        usleep(500);
    assert_accepted(compile(daemon, side->request));
    double ms = clock_ms() - started_ms;
    daemon_stop(daemon);
    return ms;
}

static void measure_cold_start(const char *name, json_t *request) {
    measure((struct row){format("features: cold start, %s", name), nullptr, ROUNDS,
                         .ptxd = {sample_cold_start, .request = request}});
}

void measure_features(const struct daemon *daemon) {
    ptxd = daemon;
    folder = make_folder();
    setenv("PTXD_URL", url_of(daemon->port), true);
    bool has_heading = false;
    for (const struct feature *each = FEATURES; each < FEATURES + COUNT_OF(FEATURES); each++) {
        if (!measure_wants(format("features: %s", each->name)))
            continue;
        if (!has_heading)
            printf("\n%-26s %9s %9s %9s %9s %9s %9s\n", "features, median ms", "HTTP", "ptxc",
                   "speed-up", "10x: HTTP", "ptxc", "speed-up");
        has_heading = true;
        printf("%-26s", each->name);
        print_feature_at(each, 1);
        print_feature_at(each, LARGER);
        printf("\n");
        (void)fflush(stdout);
    }
    remove_tree(folder);
    measure_cold_start("to a cubin by NVRTC", as_script(1));
    measure_cold_start("to a direct cubin", with(as_script(1), "{" DIRECT "}"));
}
