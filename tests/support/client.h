/* Talks to a daemon with libcurl, and asserts on its answers.
 *
 *     json_t *request = cuda_request("__global__ void k() { nope(); }");
 *     struct response *response = compile(daemon, with(request, "{'target': 'sm_80'}"));
 *     json_t *error = assert_rejected(response, 422, "compiler", "/cuda");
 *     assert_int_equal(number_at(error, "line"), 1);
 */
#pragma once

#include "tests/support/daemon.h"

struct response {
    long status; /* 0 if there was no answer */
    const char *headers;
    const char *body;
    size_t size;
    json_t *json; /* nullptr if the body is not JSON */
    double ms;    /* from the first byte sent to the last received */
};

struct http_request {
    const char *method; /* nullptr for POST with a body and GET without */
    const char *path;
    const char *body;
    size_t size;                /* 0 for the length of `body` */
    const char *const *headers; /* ends with nullptr; or nullptr */
};

/* Keeps its connection open from one call to the next. */
struct response *send_http(const struct daemon *daemon, struct http_request request);
struct response *get(const struct daemon *daemon, const char *path);
struct response *post(const struct daemon *daemon, const char *path, const char *body);
struct response *compile(const struct daemon *daemon, const json_t *request);
struct response *check(const struct daemon *daemon, const json_t *request);

/* JSON from text in which ' stands for ". */
json_t *json(const char *text);

/* {"target": "sm_90", "cuda": source} */
json_t *cuda_request(const char *source);

/* A request for a small CUDA kernel that this program has not asked for before. */
json_t *new_request();

/* One whose cubin holds this many KiB. */
json_t *bulky_request(int number, int kib);

/* Source that keeps a compiler busy for years, in little memory. */
const char *endless_source();

/* A request from examples/, by its name without ".json". */
json_t *example(const char *name);

/* A copy of `request` with the fields of json(`fields`) set. */
json_t *with(json_t *request, const char *fields);

/* The value at a path such as "cubins/0/sha256", or nullptr. The typed ones fail instead. */
json_t *at(json_t *root, const char *path);
const char *text_at(json_t *root, const char *path);
long number_at(json_t *root, const char *path);
bool flag_at(json_t *root, const char *path);

/* Status 200 and `ok`. Returns the answer. */
json_t *assert_accepted(const struct response *response);

/* Returns the first diagnostic with this code, at this pointer unless that is nullptr. */
json_t *assert_diagnostic(const struct response *response, const char *code, const char *pointer);

/* That, with this status and not `ok`. */
json_t *assert_rejected(const struct response *response, long status, const char *code,
                        const char *pointer);

/* Compiles it, which must succeed. */
bool is_cached(const struct daemon *daemon, const json_t *request);

void assert_contains(const char *text, const char *part);
