/* Every feature, uncached, through HTTP and through ptxc, at a usual size and at ten times that. */
#pragma once

#include "tests/support/daemon.h"

void measure_features(const struct daemon *daemon);
