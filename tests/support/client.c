/* One libcurl handle for the whole program. */
#include "tests/support/client.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"

static size_t collect(const char *bytes, size_t size, size_t count, void *out) {
    buf_append(out, bytes, size * count);
    return size * count;
}

static CURL *fresh_handle() {
    static CURL *curl;
    if (!curl)
        curl = curl_easy_init();
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)HANG_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect);
    return curl;
}

struct response *send_http(const struct daemon *daemon, struct http_request request) {
    struct buf headers = {.arena = scratch()};
    struct buf body = {.arena = scratch()};
    struct curl_slist *extra = nullptr;
    for (const char *const *header = request.headers; header && *header; header++)
        extra = curl_slist_append(extra, *header);
    CURL *curl = fresh_handle();
    curl_easy_setopt(curl, CURLOPT_URL,
                     format("%s://127.0.0.1:%d%s", daemon->certificate ? "https" : "http",
                            daemon->port, request.path));
    curl_easy_setopt(curl, CURLOPT_CAINFO, daemon->certificate);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, extra);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &headers);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    if (request.body) {
        size_t size = request.size ? request.size : strlen(request.body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body);
    }
    double started_ms = clock_ms();
    CURLcode outcome = curl_easy_perform(curl);
    struct response response = {0, buf_text(&headers), buf_text(&body), body.length,
                                .ms = clock_ms() - started_ms};
    if (outcome == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
    curl_slist_free_all(extra);
    response.json = parse_or_null(response.body, response.size);
    return arena_copy(scratch(), &response, sizeof response);
}

struct response *get(const struct daemon *daemon, const char *path) {
    return send_http(daemon, (struct http_request){.path = path});
}

struct response *post(const struct daemon *daemon, const char *path, const char *body) {
    return send_http(daemon, (struct http_request){.path = path, .body = body});
}

struct response *compile(const struct daemon *daemon, const json_t *request) {
    return post(daemon, "/compile", dump(request));
}

struct response *check(const struct daemon *daemon, const json_t *request) {
    return post(daemon, "/check", dump(request));
}

json_t *json(const char *text) {
    char *quoted = format("%s", text);
    for (char *c = quoted; (c = strchr(c, '\''));)
        *c = '"';
    json_error_t error;
    json_t *value = json_loads(quoted, JSON_DECODE_ANY, &error);
    if (!value)
        fail_msg("%s in %s", error.text, quoted);
    return keep(value);
}

json_t *cuda_request(const char *source) {
    return keep(json_pack("{ssss}", "target", "sm_90", "cuda", source));
}

json_t *new_request() {
    static unsigned count;
    return cuda_request(format("__global__ void numbered(int *out) { *out = %u; }", count++));
}

json_t *bulky_request(int number, int kib) {
    return cuda_request(format("__device__ int table[%d * 256] = {%d};\n"
                               "__global__ void k(int *out) { *out = table[*out]; }",
                               kib, number));
}

const char *endless_source() {
    enum { DOUBLINGS = 60 };
    const char *source = "#define M0\n";
    for (int i = 1; i <= DOUBLINGS; i++)
        source = format("%s#define M%d M%d M%d\n", source, i, i - 1, i - 1);
    return format("%sM%d\n", source, DOUBLINGS);
}

json_t *example(const char *name) {
    return keep(json_load_file(format("examples/%s.json", name), 0, nullptr));
}

json_t *with(json_t *request, const char *fields) {
    json_t *copy = keep(json_copy(request));
    assert_int_equal(json_object_update(copy, json(fields)), 0);
    return copy;
}

json_t *at(json_t *root, const char *path) {
    char *rest = format("%s", path);
    for (const char *step; root && (step = strsep(&rest, "/"));)
        root = json_is_array(root) ? json_array_get(root, strtoul(step, nullptr, 10))
                                   : json_object_get(root, step);
    return root;
}

static json_t *require(json_t *root, const char *path, bool found) {
    if (!found)
        fail_msg("nothing of the right type at %s in %.2000s", path, dump(root));
    return at(root, path);
}

const char *text_at(json_t *root, const char *path) {
    return json_string_value(require(root, path, json_is_string(at(root, path))));
}

long number_at(json_t *root, const char *path) {
    return (long)json_integer_value(require(root, path, json_is_integer(at(root, path))));
}

bool flag_at(json_t *root, const char *path) {
    return json_is_true(require(root, path, json_is_boolean(at(root, path))));
}

static void assert_status(const struct response *response, long status) {
    if (response->status != status)
        fail_msg("expected status %ld, got %ld: %.2000s", status, response->status, response->body);
    assert_int_equal(flag_at(response->json, "ok"), status == 200);
    assert_true(json_is_array(at(response->json, "diagnostics")));
    assert_true(json_is_number(at(response->json, "timings/total_ms")));
}

json_t *assert_accepted(const struct response *response) {
    assert_status(response, 200);
    return response->json;
}

json_t *assert_diagnostic(const struct response *response, const char *code, const char *pointer) {
    json_t *diagnostics = at(response->json, "diagnostics");
    for (size_t i = 0; i < json_array_size(diagnostics); i++) {
        json_t *each = json_array_get(diagnostics, i);
        if (strcmp(text_at(each, "code"), code) == 0 &&
            (!pointer || strcmp(text_at(each, "pointer"), pointer) == 0))
            return each;
    }
    fail_msg("no %s at %s in %.2000s", code, pointer ? pointer : "any place", response->body);
    return nullptr;
}

json_t *assert_rejected(const struct response *response, long status, const char *code,
                        const char *pointer) {
    assert_status(response, status);
    return assert_diagnostic(response, code, pointer);
}

bool is_cached(const struct daemon *daemon, const json_t *request) {
    return flag_at(assert_accepted(compile(daemon, request)), "cubins/0/cached");
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("no `%s` in: %.2000s", part, text);
}
