/* Requests that run on the simulator. */
#pragma once

#include "tests/support/client.h"

/* A copy of `request` with a `run` of these fields, in which ' stands for ", on the simulator. */
json_t *simulated(json_t *request, const char *fields);

/* A request from examples/, with its `run` from examples/runs/. */
json_t *example_with_run(const char *name);

/* The same for the matmul, with matrices of `side` rows, a multiple of 128. */
json_t *matmul_of_side(int side);

/* example_with_run(), but the two matrix products have SMALL_SIDE rows. */
enum { SMALL_SIDE = 256 };
json_t *small_example(const char *name);

/* A copy of a request for a kernel, on the direct route or the other. */
json_t *routed(json_t *request, bool direct);
