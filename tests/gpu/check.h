/* The groups of `make gpu-check`. Each talks to `ptxd`, and returns how many of its checks failed.
 */
#pragma once

#include "tests/support/gpu.h"

extern struct daemon *ptxd;

int check_device();
int check_recovery();
int check_examples();
int check_programs();
int check_instructions();
int check_timings();
int check_round_trip();

/* "gpu"; or with PTXD_CHECK_DEVICE=sim the simulator in its place, which tests the checks. */
const char *checked_device();

/* The compute capability of the GPU: 90 for 9.0. */
long gpu_sm();

/* Whether it is in this range, in which 0 is no bound. */
bool gpu_fits(int least_sm, int most_sm);

/* The median time of a launch in microseconds, by the runner's method but with no daemon: in a
 * process that is forked from this one. `request` is `cuda` with a `run`. */
double local_median_us(json_t *request);

double median_of(double *values, size_t count);
