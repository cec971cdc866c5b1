/* Random kernels, held to a plain evaluation of their trees before any pass. */
#pragma once

#include "tests/support/client.h"

/* Runs each on both routes, on "sim" or "gpu". Seeds whose result is undefined are passed over. */
void assert_random_kernels_agree(const struct daemon *daemon, const char *device, uint64_t seeds);

/* The same for loops that the direct route tunes, at lengths that leave each remainder. */
void assert_loops_agree(const struct daemon *daemon, const char *device);
