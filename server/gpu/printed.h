/* Captures what the driver writes for a kernel: printf on standard output, and the text of a failed
 * assert on standard error. */
#pragma once

#include "core/run/launch.h"

/* What the runner's own kernel prints before and after a job's. The driver's buffer drops text
 * without a word, so a missing mark is the only sign of a loss. */
#define PRINTED_MARK "<ptxd:5f0c9e>"

/* Points both streams at files in memory that cannot grow. */
bool printed_open();

/* Sets the outcome's `printed` and `printed_truncated` from what has come since printed_discard().
 * With `marked`, that should be between two marks. */
void printed_take(struct arena *arena, bool marked, struct outcome *outcome);

/* The first line on standard error, or "". */
const char *printed_complaint(struct arena *arena);

void printed_discard();
