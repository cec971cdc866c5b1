/* Every kernel is named after its request's number, and stores that number. */
#include "tests/stress/questions.h"

#include <openssl/evp.h>
#include <string.h>

#include "server/ipc/digest.h"
#include "tests/support/generate.h"

enum {
    /* Large enough to be no other constant of a cubin. */
    FIRST_NUMBER = 0x3a000001,
    HOT_KERNELS = 16,
    /* More of these than memory holds, so that they come back from the disk. */
    COLD_KERNELS = 512,
    BULKY_KIB = 256,
};

#define SCRIPT "\"script\":\"kernel k%u(out: uint32[1]) block(1) { out[0] = %u }\""
#define CUDA "extern \\\"C\\\" __global__ void k%u(unsigned *out) { *out = %u; }"
#define DIRECT "\"route\":\"direct\","

static void write_script(struct question *question, const char *fields) {
    question->body = arena_printf(question->arena, "{\"target\":\"sm_90\",%s" SCRIPT "}", fields,
                                  question->number, question->number);
}

static void write_cuda(struct question *question, const char *fields, const char *preface) {
    question->body = arena_printf(question->arena, "{%s,\"cuda\":\"%s" CUDA "\"}", fields, preface,
                                  question->number, question->number);
}

static void write_direct(struct question *question) {
    write_script(question, DIRECT);
}

static void write_hot(struct question *question) {
    question->number = FIRST_NUMBER - 1 - question->number % HOT_KERNELS;
    write_direct(question);
}

/* Spelled anew each time, so that it is planned. */
static void write_cold(struct question *question) {
    const char *fields = arena_printf(question->arena, DIRECT "\"timeout_ms\":%u,",
                                      500000 + question->number % 99991);
    question->number = FIRST_NUMBER - 1 - HOT_KERNELS - question->number % COLD_KERNELS;
    write_script(question, fields);
}

static void write_bare(struct question *question) {
    question->headers = "Accept: application/octet-stream\r\n";
    write_direct(question);
}

static void write_check(struct question *question) {
    question->path = "/check";
    write_script(question, "");
}

static void write_long_check(struct question *question) {
    write_check(question);
    question->body = arena_printf(question->arena, "%*s", BULKY_KIB << 10, question->body);
}

static void write_nvrtc(struct question *question) {
    write_cuda(question, "\"target\":\"sm_90\"", "");
}

static void write_two_targets(struct question *question) {
    write_cuda(question, "\"target\":[\"sm_90\",\"sm_80\"]", "");
}

static void write_bulky(struct question *question) {
    write_cuda(question, "\"target\":\"sm_90\"",
               arena_printf(question->arena, "__device__ int table[%d * 256] = {1};", BULKY_KIB));
}

static void write_wrong_cuda(struct question *question) {
    write_cuda(question, "\"target\":\"sm_90\"",
               arena_printf(question->arena, "int x = missing%u;", question->number));
}

static void write_endless(struct question *question) {
    write_cuda(question, "\"target\":\"sm_90\",\"timeout_ms\":20",
               "template <int N, int M> struct S { enum { v = S<N - 1, 2 * M>::v + "
               "S<N - 1, 2 * M + 1>::v }; };"
               "template <int M> struct S<0, M> { enum { v = 1 }; }; int x = S<28, 1>::v;");
}

static void write_run(struct question *question) {
    question->body = arena_printf(
        question->arena,
        "{\"target\":\"sm_90\"," DIRECT
        "\"script\":\"kernel k(n: uint32, out: uint32[1]) block(1) { out[0] = n + 1 }\","
        "\"run\":{\"device\":\"sim\",\"args\":[%u,{\"return\":\"data\"}]}}",
        question->number - 1);
}

static void write_unknown_field(struct question *question) {
    write_script(question, arena_printf(question->arena, "\"field%u\":1,", question->number));
}

static void write_bad_json(struct question *question) {
    question->body =
        arena_printf(question->arena, "{\"target\":%*s?}", (int)(question->number % 1000), "");
}

static void write_wrong_path(struct question *question) {
    question->path = arena_printf(question->arena, "/%u", question->number);
    write_direct(question);
}

static const char *text_or_none(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *first_of(const json_t *object, const char *key) {
    return json_array_get(json_object_get(object, key), 0);
}

static bool mentions_number(const struct question *question, const char *text) {
    return strstr(text, arena_printf(question->arena, "%u", question->number)) != nullptr;
}

static bool is_own_cubin(const struct question *question, const void *cubin, size_t size) {
    const char *name = arena_printf(question->arena, "k%u", question->number);
    return memmem(cubin, size, name, strlen(name)) &&
           memmem(cubin, size, &question->number, sizeof question->number);
}

static bool is_own_item(const struct question *question, const json_t *item, const char *target) {
    const char *data = text_or_none(item, "data");
    size_t length = strlen(data);
    unsigned char *cubin = arena_alloc(question->arena, length, 1);
    int padded = EVP_DecodeBlock(cubin, (const unsigned char *)data, (int)length);
    if (padded <= 0)
        return false;
    struct slice bytes = {cubin, (size_t)padded - (length - strcspn(data, "="))};
    struct digest digest = digest_of(&bytes, 1);
    char hex[DIGEST_HEX_SIZE];
    digest_hex(&digest, hex);
    return strcmp(text_or_none(item, "sha256"), hex) == 0 &&
           strcmp(text_or_none(item, "target"), target) == 0 &&
           mentions_number(question, text_or_none(first_of(item, "functions"), "name")) &&
           is_own_cubin(question, cubin, bytes.size);
}

static bool has_cubin(const struct question *question, const struct answer *answer) {
    return is_own_item(question, first_of(answer->json, "cubins"), "sm_90");
}

static bool has_two_cubins(const struct question *question, const struct answer *answer) {
    return has_cubin(question, answer) &&
           is_own_item(question, json_array_get(json_object_get(answer->json, "cubins"), 1),
                       "sm_80");
}

static bool is_bare_cubin(const struct question *question, const struct answer *answer) {
    return !answer->json && is_own_cubin(question, answer->body, answer->size);
}

static bool has_source(const struct question *question, const struct answer *answer) {
    return mentions_number(question, text_or_none(answer->json, "source"));
}

static bool has_output(const struct question *question, const struct answer *answer) {
    json_t *outputs = json_object_get(json_object_get(answer->json, "run"), "outputs");
    return json_integer_value(first_of(json_array_get(outputs, 1), "data")) == question->number;
}

static bool has_code(const struct answer *answer, const char *code) {
    return strcmp(text_or_none(first_of(answer->json, "diagnostics"), "code"), code) == 0;
}

static bool has_own_error(const struct question *question, const struct answer *answer) {
    return mentions_number(question,
                           text_or_none(first_of(answer->json, "diagnostics"), "message"));
}

static bool has_own_column(const struct question *question, const struct answer *answer) {
    json_t *column = json_object_get(first_of(answer->json, "diagnostics"), "column");
    return has_code(answer, "bad-json") &&
           json_integer_value(column) == (json_int_t)strcspn(question->body, "?") + 1;
}

static bool has_timed_out(const struct question *, const struct answer *answer) {
    return has_code(answer, "timeout");
}

const struct kind KINDS[] = {
    {"hit in memory", 400, 200, write_hot, has_cubin, .may_wait = true},
    {"hit on disk, or compile", 80, 200, write_cold, has_cubin, .may_wait = true},
    {"/check", 250, 200, write_check, has_source, .may_wait = false},
    {"/check, long body", 5, 200, write_long_check, has_source, .may_wait = false},
    {"direct compile", 50, 200, write_direct, has_cubin, .may_wait = true},
    {"direct compile, bare", 15, 200, write_bare, is_bare_cubin, .may_wait = true},
    {"NVRTC compile", 20, 200, write_nvrtc, has_cubin, .may_wait = true},
    {"NVRTC, two targets", 3, 200, write_two_targets, has_two_cubins, .may_wait = true},
    {"NVRTC, large cubin", 2, 200, write_bulky, has_cubin, .may_wait = true},
    {"NVRTC, error", 8, 422, write_wrong_cuda, has_own_error, .may_wait = true},
    {"NVRTC, out of time", 2, 422, write_endless, has_timed_out, .may_wait = true},
    {"simulator run", 80, 200, write_run, has_output, .may_wait = true},
    {"unknown field", 40, 400, write_unknown_field, has_own_error, .may_wait = false},
    {"bad JSON", 25, 400, write_bad_json, has_own_column, .may_wait = false},
    {"wrong path", 20, 404, write_wrong_path, has_own_error, .may_wait = false},
};

struct question question_numbered(struct arena *arena, uint32_t serial) {
    struct question question = {arena, KINDS, FIRST_NUMBER + serial, "/compile", .headers = ""};
    for (uint64_t lot = generate_next(&(uint64_t){serial}) % 1000; lot >= question.kind->share;
         question.kind++)
        lot -= question.kind->share;
    question.kind->write(&question);
    return question;
}

bool question_is_refused(const struct question *question, const struct answer *answer) {
    return question->kind->may_wait && answer->status == 503 && has_code(answer, "busy") &&
           strstr(answer->headers, "\r\nRetry-After: ") && strstr(answer->body, "queue");
}
