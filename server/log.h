/* The daemon's log, on standard error. Writing to it never waits for whoever reads it: when the
 * reader falls too far behind, lines are dropped. No text of a request's body, and no secret, is
 * written to it. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "core/base/arena.h"

/* One line, from a literal format and at least one argument. */
#define LOG(format, ...) log_line("ptxd: " format, __VA_ARGS__)

/* One line with no prefix. Any thread may call it. */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* Between these, lines are buffered and a thread writes them. Only the front does this. */
void log_start();
void log_stop();

uint64_t log_dropped_lines();
