/* A warp's floats of any format, as doubles. Each choice that an opcode makes is made once for the
 * row, which leaves loops that become vector code. */
#pragma once

#include "core/sim/form.h"

/* The element at bit `at` of each lane. With `flushes`, a subnormal is a zero. */
void reals_take(struct real_format format, bool flushes, const uint64_t *bits, unsigned at,
                double reals[static LANES]);

/* Clamps and rounds them to the form's first type, and puts them at bit `at` of each lane, above
 * what is there unless that is 0. A float32 is rounded in the host's mode. */
void reals_give(const struct form *form, bool flushes, const double reals[static LANES],
                unsigned at, uint64_t *bits);
