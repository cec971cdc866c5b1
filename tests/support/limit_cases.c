#include "tests/support/limit_cases.h"

#include "core/base/buf.h"
#include "core/base/text.h"
#include "protocol/limits.h"

#define TARGET "\"target\": \"sm_90\", \"cache\": false"
#define CUDA TARGET ", \"cuda\": \"__global__ void k() {}\""
#define EMPTY_KERNEL TARGET ", \"script\": \"kernel k() {}\""

static const char *times(const char *text, long count) {
    return repeat(text, (size_t)count);
}

/* `before`N`after` for each N below `count`, with commas between. */
static const char *numbered(const char *before, const char *after, long count) {
    struct buf out = {.arena = scratch()};
    for (long i = 0; i < count; i++)
        buf_printf(&out, "%s%s%ld%s", i ? "," : "", before, i, after);
    return buf_text(&out);
}

static const char *script(const char *body) {
    return format("{" TARGET ", \"script\": \"kernel k(u: uint32, W: uint32[64]) { %s }\"}", body);
}

/* A kernel of one buffer, and a run whose argument has `fields`. */
static const char *buffer(const char *dtype, long elements, const char *fields) {
    return format("{" TARGET ", \"script\": \"kernel k(A: %s[%ld]) {}\", "
                  "\"run\": {\"device\": \"sim\", \"args\": [{%s}]}}",
                  dtype, elements, fields);
}

static const char *cuda_args(const char *args) {
    return format("{" CUDA ", \"run\": {\"device\": \"sim\", \"args\": [%s]}}", args);
}

/* The body */

static const char *body_bytes(long bytes) {
    return format("%-*s", (int)bytes, "{" EMPTY_KERNEL "}");
}

static const char *json_depth(long depth) {
    return format("%s%s", times("[", depth), times("]", depth));
}

static const char *json_values(long values) {
    enum { OTHER_VALUES = 9 };
    long elements = values - OTHER_VALUES;
    return buffer("int8", elements, format("\"data\": [%s1]", times("1,", elements - 1)));
}

/* Fields */

static const char *options(long count) {
    return format("{" EMPTY_KERNEL ", \"options\": [%s]}", numbered("\"-DM", "\"", count));
}

static const char *assembler_options(long count) {
    return format("{" EMPTY_KERNEL ", \"options\": [\"-Xptxas=-O2\", \"-Xptxas=%s\"]}",
                  times("-v,", count - 1));
}

static const char *headers(long count) {
    return format("{" EMPTY_KERNEL ", \"headers\": {%s}}", numbered("\"", ".h\": \"\"", count));
}

static const char *names(long count) {
    return format("{" EMPTY_KERNEL ", \"names\": [%s]}", numbered("\"f<", ">\"", count));
}

static const char *targets(long count) {
    return format("{\"script\": \"kernel k() {}\", \"target\": [%s\"sm_80\"]}",
                  times("\"sm_90\",", count - 1));
}

static const char *header_name(long bytes) {
    return format("{" EMPTY_KERNEL ", \"headers\": {\"%s\": \"\"}}", times("h", bytes));
}

static const char *timeout(long ms) {
    return format("{" EMPTY_KERNEL ", \"timeout_ms\": %ld}", ms);
}

/* Kernels */

static const char *script_depth(long depth) {
    return script(format("%sW[0] = 1%s", times("if u { ", depth - 1), times(" }", depth - 1)));
}

static const char *kernel_depth(long depth) {
    return format("{" TARGET
                  ", \"kernel\": {\"name\": \"k\", \"body\": [%s{\"jump\": \"return\"}%s]}}",
                  times("{\"if\": 1, \"then\": [", depth - 1), times("]}", depth - 1));
}

static const char *view_depth(long depth) {
    struct buf views = {.arena = scratch()};
    for (long i = 1; i < depth; i++)
        buf_printf(&views, "; view v%ld = v%ld", i, i - 1);
    return script(format("scope s { view v0 = W%s }", buf_text(&views)));
}

static const char *chain_depth(long depth) {
    return script(format("W[0] = %su", times("u * ", depth - 1)));
}

static const char *bracket_depth(long depth) {
    return script(format("W[0] = %su%s", times("u ^ (", depth - 1), times(")", depth - 1)));
}

static const char *kernels(long count) {
    return format("{" TARGET ", \"kernel\": [%s]}",
                  numbered("{\"name\": \"k", "\", \"body\": []}", count));
}

/* In a branch that is never taken, so that unrolling does not count them. */
static const char *written_statements(long count) {
    return script(format("if false { %s}", times("return; ", count - 1)));
}

static const char *reduce_axes(long count) {
    const char *axes = text_replace(scratch(), numbered("reduce r", ": 2 = u", count), ",", "; ");
    return script(format("scope s { %s; init { W[0] = 0 } }", axes));
}

static const char *unrolled_statements(long count) {
    enum { OTHER_STATEMENTS = 2 }; /* the loop, and the declaration of `laneid` */
    return script(format("for i in range(%ld) unroll { let y = i }", count - OTHER_STATEMENTS));
}

static const char *unrolled_operations(long count) {
    enum { OTHER_OPERATIONS = 14 /* the range, and `laneid` */, IN_EACH_COPY = 100 };
    count -= OTHER_OPERATIONS;
    return script(format("%sfor i in range(%ld) unroll { let y = ~(%si) }",
                         times("let x = u; ", count % IN_EACH_COPY), count / IN_EACH_COPY,
                         times("i ^ ", IN_EACH_COPY / 2 - 1)));
}

static const char *rank(long extents) {
    return script(format("local t: int32[%s1]", times("1, ", extents - 1)));
}

static const char *name_length(long length) {
    return script(format("let %s = 1", times("a", length)));
}

/* Runs */

static const char *run_timeout(long ms) {
    return format("{" EMPTY_KERNEL ", \"run\": {\"timeout_ms\": %ld}}", ms);
}

static const char *run_repeat(long launches) {
    return format("{" EMPTY_KERNEL ", \"run\": {\"repeat\": %ld}}", launches);
}

static const char *run_rank(long extents) {
    return cuda_args(format("{\"dtype\": \"int8\", \"shape\": [%s1]}", times("1, ", extents - 1)));
}

static const char *run_buffers(long mib) {
    return buffer("int32", (mib << 20) / 4, "");
}

static const char *returned_base64(long bytes) {
    return buffer("int8", (bytes * 3 + 3) / 4, "\"return\": \"base64\"");
}

/* As many elements as fit in the limit, and one more for each byte past it. */
static const char *returned_data(long bytes) {
    enum { ELEMENT_BYTES = 25 };
    return buffer("int8",
                  LIMIT_RUN_RETURNED_BYTES / ELEMENT_BYTES + bytes - LIMIT_RUN_RETURNED_BYTES,
                  "\"return\": \"data\"");
}

static const char *struct_bytes(long bytes) {
    return cuda_args(format("{\"struct\": %ld}", bytes));
}

static const char *argument_bytes(long bytes) {
    return cuda_args(format("%s1", times("1,", bytes - 1)));
}

static const char *struct_depth(long depth) {
    return cuda_args(format("%snull%s",
                            times("{\"struct\": 8, \"fields\": [{\"offset\": 0, \"arg\": ", depth),
                            times("}]}", depth)));
}

#define BAD_REQUEST .status = 400, .code = "bad-request"
#define TOO_LARGE .status = 413, .code = "too-large"
#define TOO_COMPLEX .status = 422, .code = "too-complex"

const struct limit_case LIMIT_CASES[] = {
    {"body_bytes", nullptr, body_bytes, TOO_LARGE, ""},
    {"json_depth", nullptr, json_depth, TOO_LARGE, "", .never_valid = true},
    {"json_values", nullptr, json_values, TOO_LARGE, ""},
    {"list_items", "options", options, TOO_LARGE, "/options"},
    {"list_items", "-Xptxas", assembler_options, TOO_LARGE, "/options/1"},
    {"list_items", "headers", headers, TOO_LARGE, "/headers"},
    {"list_items", "names", names, TOO_LARGE, "/names"},
    {"list_items", "targets", targets, TOO_LARGE, "/target"},
    {"header_name_bytes", nullptr, header_name, TOO_LARGE, "/headers"},
    {"timeout_ms", "compile", timeout, BAD_REQUEST, "/timeout_ms"},
    {"timeout_ms", "run", run_timeout, BAD_REQUEST, "/run/timeout_ms"},
    {"statement_depth", "script", script_depth, TOO_COMPLEX, "/script"},
    {"statement_depth", "JSON", kernel_depth, TOO_COMPLEX, "/kernel/body/0/then/0"},
    {"statement_depth", "views", view_depth, TOO_COMPLEX, "/script"},
    {"expression_depth", "a chain", chain_depth, TOO_COMPLEX, "/script"},
    {"expression_depth", "parentheses", bracket_depth, TOO_COMPLEX, "/script"},
    {"expression_depth", "reduce axes", reduce_axes, TOO_COMPLEX, "/script"},
    {"kernels", nullptr, kernels, TOO_COMPLEX, "/kernel/10000"},
    {"unrolled_statements", "written", written_statements, TOO_COMPLEX, "/script"},
    {"unrolled_statements", "a loop", unrolled_statements, TOO_COMPLEX, "/script"},
    {"unrolled_operations", nullptr, unrolled_operations, TOO_COMPLEX, "/script"},
    {"name_length", nullptr, name_length, TOO_COMPLEX, "/script"},
    {"rank", "kernel", rank, TOO_COMPLEX, "/script"},
    {"rank", "run", run_rank, BAD_REQUEST, "/run/args/0/shape"},
    {"run_repeat", nullptr, run_repeat, BAD_REQUEST, "/run/repeat"},
    {"run_buffers_mib", nullptr, run_buffers, TOO_LARGE, "/run/args/0"},
    {"run_returned_bytes", "base64", returned_base64, TOO_LARGE, "/run/args/0/return"},
    {"run_returned_bytes", "data", returned_data, TOO_LARGE, "/run/args/0/return"},
    {"run_param_bytes", "a struct", struct_bytes, BAD_REQUEST, "/run/args/0/struct"},
    {"run_param_bytes", "all", argument_bytes, TOO_LARGE, "/run/args"},
    {"run_struct_depth", nullptr, struct_depth, BAD_REQUEST, "/run/args/0/fields/0/arg"},
};

const size_t LIMIT_CASE_COUNT = COUNT_OF(LIMIT_CASES);

struct daemon *limit_daemon_start() {
    return daemon_start((struct daemon_options){.flags = FLAGS("--workers=1", "--pch-mb=0",
                                                               "--worker-memory-mb=1024",
                                                               "--check-timeout-ms=120000")});
}

struct response *limit_check(const struct daemon *daemon, const struct limit_case *test,
                             long past) {
    return post(daemon, "/check",
                test->body(daemon_info(daemon, format("limits/%s", test->limit)) + past));
}
