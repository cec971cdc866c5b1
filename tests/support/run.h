/* Requests that run kernels. */
#pragma once

#include "tests/support/client.h"

/* A copy of `request` with a `run` of these fields, in which ' stands for ". On the "gpu", its
 * target is "native". */
json_t *run_on(const char *device, json_t *request, const char *fields);
json_t *simulated(json_t *request, const char *fields);

/* A new reference. */
json_t *base64_json(const void *bytes, size_t size);

/* A source in tests/e2e/runs/ says in comments what is to be run, and which line the simulator is
 * to blame for what:
 *
 *     // run ENTRY: the fields of `run`
 *     // ENTRY: code: part of the message
 */
struct source_run {
    const char *fields;
    const char *blame; /* the second kind of comment, in the source; or nullptr */
};

struct source_runs {
    const char *source;
    VEC(struct source_run) list;
};

struct source_runs source_runs(const char *name);

/* A request from examples/, with its `run` from examples/runs/. */
json_t *example_with_run(const char *name);

/* The same for the matmul, with matrices of `side` rows, a multiple of 128. */
json_t *matmul_of_side(int side);

/* example_with_run(), but the two matrix products have SMALL_SIDE rows. */
enum { SMALL_SIDE = 256 };
json_t *small_example(const char *name);

/* A copy of a request for a kernel, on the direct route or the other. */
json_t *routed(json_t *request, bool direct);
